"""One labelling of the points, after its unassigned ones were dealt with."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Indexes, Integers
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._labels.containers import as_container, encode, shape_of
from fastcluster_metrics._labels.numbering import compact
from fastcluster_metrics._labels.pairing import warn_if_fractional
from fastcluster_metrics._labels.values import Label
from fastcluster_metrics._table.tally import Axis
from fastcluster_metrics._table.unassigned import Rule, unassigned_positions


class Partition(NamedTuple):
    clusters: Indexes  # of each point; `n_clusters` for one that was dropped
    sizes: Integers
    coverage: float = 1.0
    names: Callable[[], list[Label | None]] = list  # of all but the anonymous singletons

    @property
    def n_clusters(self) -> int:
        return len(self.sizes)

    @property
    def n_items(self) -> int:
        return int(self.sizes.sum())

    def without(self, dropped: Any) -> "Partition":
        """The same clusters, some perhaps empty, without the points of a mask."""
        clusters = np.where(dropped, np.int32(self.n_clusters), self.clusters)
        return Partition(clusters, np.bincount(clusters, minlength=self.n_clusters + 1)[:-1])


def flat_labels(labels: Any, n_points: int) -> Any:
    container = as_container(labels, "labels")
    if shape_of(container) == (n_points, 1):
        container = container.reshape(-1)
    if shape_of(container) != (n_points,):
        raise ArgumentError(
            f"X has {n_points} points, but labels has shape {shape_of(container)}. Give one label "
            "for each row of X."
        )
    return container


def partition_of(
    labels: Any,
    n_points: int,
    noise: Label | None = None,
    rule: Rule = "raise",
    title: str = "labels",
) -> Partition:
    labelling = compact(encode(flat_labels(labels, n_points), "labels"))
    warn_if_fractional([labelling.fractional], [title])
    sizes = np.bincount(labelling.codes)
    axis = Axis.of_codes(np.arange(len(sizes)), labelling.null, labelling.decode)
    out = unassigned_positions(axis, noise, "noise")
    n_unassigned = int(sizes[out].sum())
    if n_unassigned and rule == "raise":
        raise ValueError(
            f"labels leaves {n_unassigned:,} of the {n_points:,} points unassigned (null, or the "
            "noise label). The indices depend on how they count, so choose "
            "unassigned='drop', 'singletons' or 'cluster', which all but the drop-ins take."
        )
    clusters = labelling.codes
    if out:
        sizes, ranks = np.delete(sizes, out), np.ones(len(sizes), np.int32)
        ranks[out] = 0
        ranks = ranks.cumsum(dtype=np.int32) - 1
        ranks[out] = len(sizes)
        clusters = ranks[clusters]
    if n_unassigned and rule == "cluster":
        sizes = np.append(sizes, n_unassigned)
    elif n_unassigned and rule == "singletons":
        clusters[clusters == len(sizes)] += np.arange(n_unassigned, dtype=np.int32)
        sizes = np.append(sizes, np.ones(n_unassigned, np.int64))

    def names() -> list[Label | None]:
        labels = [None] * axis.has_nulls + axis.labels.tolist()
        named = [label for place, label in enumerate(labels) if place not in out]
        return [*named, noise] if n_unassigned and rule == "cluster" else named

    partition = Partition(clusters, sizes, 1 - n_unassigned / n_points, names)
    if not 1 < partition.n_clusters < partition.n_items:
        raise ValueError(
            f"Number of labels is {partition.n_clusters} for {partition.n_items} points, but an "
            "internal index needs at least 2 clusters, and fewer clusters than points."
        )
    return partition
