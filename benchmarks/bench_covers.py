"""Overlapping clusters, and the reduced NMI."""

from functools import cache

import clustering_mi
import measure
import networkit
import pytest
import workloads
from pytest import approx
from report import Row, figure, verdict

import fastcluster_metrics as fcm

N_ITEMS, N_CLUSTERS = 300_000, 15_000
OPTIONS = {"unassigned": "keep", "n_items": N_ITEMS}
covers = cache(workloads.covers)


def networkit_onmi(*both):
    built = [networkit.Cover(N_ITEMS) for _ in both]
    for cover, clusters in zip(built, both, strict=True):
        cover.setUpperBound(len(clusters))
        for cluster, members in enumerate(clusters):
            for member in members:
                cover.addToSubset(cluster, member)
    distance = networkit.community.OverlappingNMIDistance()
    return 1 - distance.getDissimilarity(networkit.Graph(N_ITEMS), *built)


@pytest.mark.parametrize(("metrics", "faster"), [("onmi", 8), ("all", 2)])
def test_from_lists(metrics, faster, race):
    true, pred = covers(N_ITEMS, N_CLUSTERS)
    ours, theirs = race(
        f"`covers(300_000, 15_000)`, {'all four' if metrics == 'all' else metrics}",
        lambda: fcm.evaluate_overlapping(true, pred, metrics=metrics, **OPTIONS),
        {"NetworKit's onmi": lambda: networkit_onmi(true, pred)},
        faster=faster,
    )
    assert ours["onmi"] == approx(theirs, abs=1e-10)


def test_memory(rows):
    peak = measure.peak_megabytes_of(
        "import workloads, fastcluster_metrics as fcm\n"
        f"both = workloads.covers({N_ITEMS}, {N_CLUSTERS})\n"
        f"fcm.evaluate_overlapping(*both, metrics='all', **{OPTIONS})"
    )
    target = verdict("under 1,000 MB", peak < 1000)
    rows.append(Row("The same, peak of the whole process", f"{figure(peak)} MB", "", "", target))
    assert peak < 1000


def test_reduced_nmi(race):
    true, pred = workloads.labels(1_000_000, 1000, "uniform")
    ours, theirs = race(
        "1,000,000 items in 1,000 clusters, reduced_nmi",
        lambda: fcm.evaluate(true, pred, metrics="reduced_nmi"),
        {"clustering-mi": lambda: clustering_mi.normalized_mutual_information(pred, true)},
    )
    assert ours["reduced_nmi"] == approx(theirs, abs=1e-6)
