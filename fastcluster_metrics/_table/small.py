"""Tables with few cells, which a kernel counts and puts under a policy in one call."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Integers, read_only
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._kernels import as_input

from .policy import RULES, Policy
from .scored import ScoredTable, Side
from .together import Together

Lone: TypeAlias = tuple[int, int]  # for each side, 1 if its unassigned items are singletons
Where: TypeAlias = tuple[Integers, Integers, Lone]  # the first fields of `SmallTables`

MOST_ITEMS = 2**20  # of a run. A longer one is worth all threads by itself.
MOST_PLACES = 2**17  # of a table
BLOCK_PLACES = 2**18  # of the tables in a block, which stay in the cache
_LOWEST = -(2**63)


class Rules(NamedTuple):
    """Two policies, as the kernels take them."""

    numbers: Integers
    lone: Lone

    @classmethod
    def of(
        cls, policies: Sequence[Policy], codes: Sequence[Sequence[int] | None]
    ) -> "Rules | None":
        """`codes` are those of a side's unassigned items, or None if its codes are its labels.

        There are no such rules for a noise label that is no integer.
        """
        noise, lowest = [], []
        for policy, own in zip(policies, codes, strict=True):
            labels = policy.noise_labels if own is None else own
            if any(type(x) is not int or not _LOWEST <= x < -_LOWEST for x in labels):
                return None
            noise.append(labels)
            # A label below 0 may be noise that nobody named, which `Policy.check` judges.
            lowest.append(0 if own is None and policy.asks_about_noise else _LOWEST)
        rules = [RULES.index(policy.rule) for policy in policies]
        numbers = np.array([*rules, *lowest, len(noise[TRUE]), *noise[TRUE], *noise[PRED]])
        true, pred = (int(policy.rule == "singletons") for policy in policies)
        return cls(read_only(numbers), (true, pred))


@lru_cache(maxsize=64)
def rules_for_labels(true: Policy, pred: Policy) -> Rules | None:
    return Rules.of((true, pred), (None, None))


class Totals(NamedTuple):
    """Numbers for one table, or arrays for many. A table that does not suit has no items."""

    n_items: Any
    in_both: Any  # the pairs within cells
    in_true: Any
    in_pred: Any
    n_true: Any  # the clusters
    n_pred: Any
    n_cells: Any
    n_covered: Any  # the items that both sides assign
    n_uncovered: Any  # the items that only the truth assigns


class SmallTables(NamedTuple):
    packed: Integers
    starts: Integers
    lone: Lone
    totals: Totals

    @classmethod
    def of(cls, packed: Integers, totals: Integers, rules: Rules) -> tuple["SmallTables", Array]:
        """From what a kernel wrote: the tables that suit, and for each run whether its own does."""
        suits = totals[0] > 0
        *totals_, starts = totals if suits.all() else totals[:, suits]
        return cls(packed, np.ascontiguousarray(starts), rules.lone, Totals(*totals_)), suits

    def together(self, context: Context) -> Together:
        """The cells of all tables, as those of one in which no cluster is shared."""
        packed, starts, lone, totals = self
        most = min(len(packed), int(np.sum(totals.n_cells)))
        where, n_items = (packed, starts, lone), int(np.sum(totals.n_items))
        whole, cells, clusters = listed(where, most, n_items, context)
        repeats, of_cells = cells[1:, : len(whole.counts)]
        of_clusters = [clusters[x, 1, : len(whole.sides[x].sizes)] for x in (TRUE, PRED)]
        # The items that are singletons on both sides are in the first cell of the matrix.
        n_isolated = packed[starts + 2 + packed[starts] + packed[starts + 1]] * all(lone)
        n_unlisted = [
            n_clusters - np.bincount(own, minlength=len(starts))
            for n_clusters, own in zip((totals.n_true, totals.n_pred), of_clusters, strict=True)
        ]
        if any(lone):
            whole.repeats, whole.n_isolated = repeats, int(n_isolated.sum())
            for side, n_more in zip(whole.sides, n_unlisted, strict=True):
                side.n_unlisted = int(n_more.sum())
        return Together(whole, of_cells, of_clusters, n_isolated, n_unlisted)


def listed(
    where: Where, most: int, n_items: int, context: Context
) -> tuple[ScoredTable, Integers, Integers]:
    """Up to `most` cells as a table that has no repeats, and the arrays of `list_cells`."""
    places, cells = np.empty((2, most), np.int32), np.empty((3, most), np.int64)
    clusters = np.empty((2, 2, most), np.int64)
    n_cells, height, width = _kernels.small_tables.list_cells(*where, places, cells, clusters)
    true = Side(places[TRUE, :n_cells], clusters[TRUE, 0, :height])
    pred = Side(places[PRED, :n_cells], clusters[PRED, 0, :width])
    return ScoredTable(cells[0, :n_cells], (true, pred), n_items, context), cells, clusters


def most_places(n_items: int) -> int:
    """A larger matrix would take longer to read than the items take to sort."""
    places = 4 * n_items + 2**12
    return places if places < MOST_PLACES else MOST_PLACES


def count_runs(true: Array, runs: Array, rules: Rules) -> Iterator[tuple[SmallTables, Array]]:
    """`SmallTables.of` the runs, as many at a time as their tables fit the cache."""
    true, runs, most = as_input(true), as_input(runs), most_places(len(true))
    while len(runs):
        packed = np.empty(min(BLOCK_PLACES, most * len(runs)), np.int64)
        totals = np.empty((len(Totals._fields) + 1, len(runs)), np.int64)
        n_done = _kernels.small_tables.count_runs(true, runs, rules.numbers, most, packed, totals)
        yield SmallTables.of(packed, totals[:, :n_done], rules)
        runs = runs[n_done:]
