"""Finding the clusters that went wrong."""

import math
from typing import TYPE_CHECKING, Any, Literal

from fastcluster_metrics._errors import check_choice
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.values import Label
from fastcluster_metrics._metrics.clusters import describe_clusters
from fastcluster_metrics._metrics.conventions import Conventions
from fastcluster_metrics._table.contingency import Contingency
from fastcluster_metrics._table.unassigned import Policy, Unassigned

from .columns import Columns, as_table
from .evaluate import tally_of

if TYPE_CHECKING:
    from pandas import DataFrame

_SIDES = "true", "pred"


class ClusterReport(Columns):
    """A row for each cluster, worst first. `report[column]` is an array; see `per_cluster`."""

    __module__ = "fastcluster_metrics"  # Pickles must not name a private module.

    def to_pandas(self) -> "DataFrame":
        """The same rows and columns."""
        return self._frame()

    def __reduce__(self) -> tuple[Any, ...]:
        return ClusterReport, (self._columns,)

    def __repr__(self) -> str:
        return as_table(self._columns, range(len(self)))


def per_cluster(
    table: Contingency,
    /,
    *,
    side: Literal["true", "pred"] = "true",
    base: float = math.e,
    noise_true: Label | None = None,
    noise_pred: Label | None = None,
    unassigned: Unassigned = "raise",
    n_threads: int | None = None,
) -> ClusterReport:
    """How each true cluster was split, or what each predicted cluster merged, worst first.

    The columns are the `cluster`; its `size`, and how many of those items are `unassigned` on the
    other side; the `counterpart` that it shares most items with, and that pair's `precision`,
    `recall` and `f1`; the number of `pieces` that the other side cuts it into; and its part of
    `vi_split` (or `vi_merge`), in units of `base` and as a `share` of the whole.

    >>> per_cluster(contingency(["cat", "cat", "dog", "dog"], [0, 0, 1, 2]))["cluster"].tolist()
    ['dog', 'cat']
    """
    check_choice("side", side, _SIDES)
    policy, base = Policy.of(noise_true, noise_pred, unassigned), Conventions.of("min", base).base
    tally, n_threads = tally_of(table), pool.thread_count(n_threads)
    columns = pool.interruptibly(
        lambda: describe_clusters(tally, policy, _SIDES.index(side), base, n_threads),
        len(tally.cells.counts),
    )
    return ClusterReport(columns)
