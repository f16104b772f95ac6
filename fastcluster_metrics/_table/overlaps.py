"""What the metrics read: a table in which every item is in a cluster on both sides."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

from fastcluster_metrics._arrays import Indexes, Integers

from .cells import Cells

Function = TypeVar("Function", bound=Callable[..., Any])

TRUE, PRED = 0, 1


class Side(NamedTuple):
    clusters: Indexes  # of each cell
    sizes: Integers  # of each listed cluster
    n_unlisted: int = 0  # further clusters, all singletons

    @property
    def n_clusters(self) -> int:
        return len(self.sizes) + self.n_unlisted


@dataclass(slots=True)
class Overlaps:
    """Cells sorted by true cluster, with the sizes on both sides.

    Unassigned items scored as singletons are never expanded. Those within one cluster of the other
    side are listed as one singleton, whose cell stands for `repeats` equal cells. Those unassigned
    on both sides are not listed at all: they are the `n_isolated` further cells.
    """

    counts: Integers
    sides: tuple[Side, Side]
    n_items: int
    n_threads: int
    repeats: Integers | None = None
    n_isolated: int = 0
    memo: dict[Any, Any] = field(default_factory=dict)
    sweep_memo: dict[Any, Any] | None = None  # shared by the tables of many runs

    @classmethod
    def of(cls, cells: Cells, n_threads: int) -> "Overlaps":
        sides = Side(cells.rows, cells.row_sizes), Side(cells.columns, cells.column_sizes)
        return cls(cells.counts, sides, cells.n_items, n_threads)

    @property
    def identical(self) -> bool:
        """Whether the two sides are the same partition."""
        true, pred = self.sides
        return len(self.counts) == len(true.sizes) == len(pred.sizes) and (
            true.n_unlisted == pred.n_unlisted == self.n_isolated
        )


def shared(function: Function) -> Function:
    """Compute `function(overlaps, ...)` once, however many metrics ask for it."""

    @wraps(function)
    def remembering(overlaps: Overlaps, *arguments: Any) -> Any:
        key = function, arguments
        if key not in overlaps.memo:
            overlaps.memo[key] = function(overlaps, *arguments)
        return overlaps.memo[key]

    return cast(Function, remembering)
