"""What error bars cost beside the scores alone."""

import math
from functools import cache

import measure
import numpy as np
import pytest
import workloads
from pytest import approx
from report import Row, figure, verdict

import fastcluster_metrics as fcm


@cache
def two_runs(name):
    """The second run errs on other items than the first, which makes the most distinct triples."""
    true, a = workloads.labels(*workloads.LABELS[name])
    rng = np.random.default_rng(1)
    b = np.where(rng.random(len(true)) < 0.2, rng.permutation(true), true)
    return true, a, rng.permutation(workloads.LABELS[name][1]).astype(np.int32)[b]


@pytest.mark.parametrize(
    ("name", "within"), [("small", None), ("dense", 2), ("skewed", None), ("sparse", 4)]
)
def test_intervals(name, within, race):
    true, pred, _ = two_runs(name)
    found, scores = race(
        f"{name}, `intervals` over items",
        lambda: fcm.intervals(true, pred, unit="items"),
        {"our `evaluate`": lambda: fcm.evaluate(true, pred)},
        rounds=7 if name == "sparse" else 30,
        within=within,
    )
    assert {metric: bar.value for metric, bar in found.items()} == scores
    right = math.sqrt(scores["acc"] * (1 - scores["acc"]) / (len(true) - 1))
    assert found["acc"].standard_error == approx(right, rel=1e-7)


@pytest.mark.parametrize("name", workloads.LABELS)
def test_compare(name, race):
    true, a, b = two_runs(name)
    found, of_a = race(
        f"{name}, `compare` over items",
        lambda: fcm.compare(true, a, b, unit="items"),
        {"our `intervals`": lambda: fcm.intervals(true, a, unit="items")},
        rounds=7 if name == "sparse" else 30,
        within=3,
    )
    assert found["ari"].value == of_a["ari"].value - fcm.evaluate(true, b)["ari"]


@pytest.mark.parametrize(
    ("name", "unit"), [("dense", "clusters"), ("dense", "groups"), ("sparse", "clusters")]
)
@pytest.mark.filterwarnings("ignore:A few true clusters")
def test_folds(name, unit, race):
    true, pred, _ = two_runs(name)
    groups = np.arange(len(true)) // 10_000 if unit == "groups" else None
    found, scores = race(
        f"{name}, `intervals` over {'1,000 ' * (unit == 'groups')}{unit}",
        lambda: fcm.intervals(true, pred, unit=unit, groups=groups),
        {"our `evaluate`": lambda: fcm.evaluate(true, pred)},
        rounds=3,
    )
    assert found["ami"].value == scores["ami"]


@pytest.mark.parametrize("function", [fcm.intervals, fcm.compare])
def test_memory_follows_the_cells(function, rows):
    labels = two_runs("dense")[: 2 + (function is fcm.compare)]
    function(*labels, unit="items")
    few, many = (
        measure.transient_bytes(lambda own=own: function(*own, unit="items"))[1]
        for own in (labels, [np.tile(x, 5) for x in labels])
    )
    workload, met = f"dense five times over, memory of `{function.__name__}`", many < 1.2 * few
    beside, result = f"dense once, {figure(few / 1e6)} MB", f"{figure(many / few)} x the memory"
    rows.append(
        Row(workload, f"{figure(many / 1e6)} MB", beside, result, verdict("no growth", met))
    )
