"""One labelling of the points, after its unassigned ones were dealt with."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError, NothingToScoreError
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.labelling import Labelling, compact
from fastcluster_metrics._labels.numbering import first_items
from fastcluster_metrics._labels.values import Label
from fastcluster_metrics._table.policy import Policy, check_rules


class Partition(NamedTuple):
    clusters: Indexes  # of each point; `n_clusters` for one that was dropped
    sizes: Integers
    coverage: float = 1.0
    names: Callable[[], list[Label | None]] = list  # of all but the anonymous singletons
    n_unmatched: tuple[int, int] = (0, 0)  # as in `Findings`

    @property
    def n_clusters(self) -> int:
        return len(self.sizes)

    @property
    def n_items(self) -> int:
        return int(self.sizes.sum())

    def check_comparable(self) -> None:
        if not 1 < self.n_clusters < self.n_items:
            raise NothingToScoreError(
                f"Number of labels is {self.n_clusters} for {self.n_items} points, but an "
                "internal index needs at least 2 clusters, and fewer clusters than points."
            )

    def without(self, dropped: Any) -> "Partition":
        """The same clusters, some perhaps empty, without the points of a mask."""
        clusters = np.where(dropped, np.int32(self.n_clusters), self.clusters)
        return Partition(clusters, np.bincount(clusters, minlength=self.n_clusters + 1)[:-1])


def flat_labels(labelling: Labelling, n_points: int) -> Labelling:
    if labelling.codes.shape not in ((n_points,), (n_points, 1)):
        raise ArgumentError(
            f"X has {n_points} points, but {labelling.name} has shape {labelling.codes.shape}. "
            "Give one label for each row of X."
        )
    return replace(labelling, codes=labelling.codes.reshape(-1))


def partition_of(
    labelling: Labelling, n_points: int, policy: Policy, context: Context, compares: bool = True
) -> Partition:
    """An index that `compares` clusters needs two, and one with several points."""
    labelling = compact(flat_labels(labelling, n_points), context)
    clusters, sizes, rule = labelling.codes, np.bincount(labelling.codes), policy.rule
    # Clusters are numbered as they appear, so that a seeded sample does not depend on a hash.
    first = first_items(clusters, len(sizes), bool(sizes[0]))
    first[0] = first[0] if labelling.null is None else -1
    codes = first.argsort()
    codes = codes[sizes[codes] > 0]
    ranks = np.zeros(len(sizes), np.int32)
    ranks[codes] = np.arange(len(codes))
    clusters, sizes = ranks.take(clusters), sizes[codes]
    axis = Axis.of_codes(codes, labelling.null, labelling.decode)
    policy.check(axis, n_points, labelling.findings)
    out = policy.positions(axis)
    n_unassigned = int(sizes[out].sum())
    check_rules([policy], [n_unassigned], n_points, labelling.findings.unmatched)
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
        labels = policy.names(axis)
        named: list[Label | None] = np.delete(labels, out).tolist()
        return [*named, *labels[out[:1]].tolist()] if n_unassigned and rule == "cluster" else named

    partition = Partition(
        clusters, sizes, 1 - n_unassigned / n_points, names, labelling.findings.n_unmatched
    )
    if compares or not partition.n_items:
        partition.check_comparable()
    return partition


def sort_order(clusters: Array) -> Integers:
    """The positions that sort clusters, stably. NumPy sorts 16-bit numbers in linear time."""
    is_narrow = clusters.max(initial=0) < 2**16
    return (clusters.astype(np.uint16) if is_narrow else clusters).argsort(stable=True)
