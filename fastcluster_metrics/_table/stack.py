"""Runs with few clusters, a byte for each item, whose tables are counted many at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Indexes
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._counting.dense import code_range
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.numbering import Keys, first_items, number

from .policy import Policy, noise_targets
from .small import BLOCK_PLACES, Rules, SmallTables, Totals

BLOCK = 2**19  # items
MOST_CODES = 2**8
WORTH_MERGING = 0.5  # the share of the items that is left
_FEWEST_MERGED, _PAIRS_PER_RUN = 2**13, 8  # With less to count, merging cannot pay.
_NARROW = 30  # A range of codes may have gaps if it is so short.
_RUNS_PER_KEY = 12  # The other four bytes of a key number the items by the runs before.


class Stack(NamedTuple):
    """A run's code 0 is for its unassigned items, and its clusters are numbered from 1."""

    sides: tuple[Array, Array]  # the truths and the runs, a row for each. They may be one array.
    width: int
    rules: Rules
    weights: Array | None = None  # of the items, if equal ones were merged
    merged: Indexes | None = None  # then, what became of each of the given items

    @classmethod
    def of(
        cls, sides: Sequence[Sequence[Labelling]], policies: Sequence[Policy], context: Context
    ) -> "Stack | None":
        """None if a run has many clusters, or its policy refuses it. All have one size."""
        is_square = sides[TRUE] is sides[PRED] and are_alike(policies)
        runs = [(x, policies[side]) for side in range(1 if is_square else 2) for x in sides[side]]
        n_items, n_truths = runs[0][0].codes.size, len(sides[TRUE])
        if not 0 < n_items < 2**32:
            return None
        codes = np.empty((len(runs), n_items), np.uint8)
        width = max(
            context.map(lambda x: _write(*runs[x], codes[x]), range(len(runs)), n_items > 2**15)
        )
        if width > MOST_CODES or width**2 > 4 * n_items + 2**14:
            return None
        weights = merged = None
        n_pairs = n_truths * len(sides[PRED]) // (1 + is_square)
        if n_items >= _FEWEST_MERGED and n_pairs >= _PAIRS_PER_RUN * len(runs):
            codes, weights, merged = _merged(codes, context)
        rules = Rules.of(policies, ((), ()))
        assert rules
        both = (codes, codes) if is_square else (codes[:n_truths], codes[n_truths:])
        return cls(both, width, rules, weights, merged)

    @property
    def _length(self) -> int:
        return int(_kernels.small_tables.length_of(self.width, self.width))

    @property
    def block_size(self) -> int:
        """How many runs to count against a truth at a time."""
        return max(2, min(BLOCK_PLACES // self._length, 2**26 // self.sides[TRUE].shape[1]))

    def tables(self, row: int, columns: range) -> tuple[SmallTables, Array]:
        """`SmallTables.of` one truth against some consecutive runs."""
        kernels, true = _kernels.small_tables, self.sides[TRUE][row]
        runs = self.sides[PRED][columns.start : columns.stop]
        tables = np.zeros((len(runs), self._length), np.int64)
        tables[:, :2] = self.width
        for span in pool.while_wanted(pool.spans(len(true), BLOCK)):
            kernels.count_stacked(true, runs, self.weights, (span.start, span.stop), tables)
        totals = np.empty((len(Totals._fields) + 1, len(runs)), np.int64)
        kernels.apply_rules(packed := tables.reshape(-1), self._length, self.rules.numbers, totals)
        return SmallTables.of(packed, totals, self.rules)

    def matrices(self, tables: SmallTables) -> tuple[Array, Array, Array]:
        """For each cell of each table: its count, and the sizes of its row and of its column.

        A cell of singletons stands for one of them.
        """
        width, every = self.width, tables.packed.reshape(-1, self._length)
        _, rows, columns, counts = np.split(every.copy(), [2, 2 + width, 2 + 2 * width], axis=1)
        counts = counts.reshape(-1, width, width)
        for is_lone, sizes, line in zip(
            tables.lone, (rows, columns), (counts[:, 0], counts[:, :, 0]), strict=True
        ):
            if is_lone:
                sizes[:, 0], line[...] = 1, line > 0
        return counts, rows[:, :, None], columns[:, None, :]


def are_alike(policies: Sequence[Policy]) -> bool:
    return len({(x.noise, x.rule, x.asks_about_noise) for x in policies}) == 1


def _write(run: Labelling, policy: Policy, row: Array) -> int:
    """Write a run's codes, and return how many it needs."""
    codes = run.codes.reshape(-1)
    low, high = code_range(codes, Context(1))
    is_plain = Axis.of_codes(np.array([low]), run.null, run.decode).is_plain
    if is_plain and low != run.null and policy.noise is None and high - low < _NARROW:
        np.subtract(codes, np.int64(low - 1), out=row, casting="unsafe")
        return high - low + 2
    if high - low > 2 * len(codes) + 2**16:
        return MOST_CODES + 1
    offsets = np.subtract(codes, np.int64(low), dtype=np.int64, casting="unsafe")
    used = np.flatnonzero(np.bincount(offsets))
    axis = Axis.of_codes(used + low, run.null, run.decode)
    try:
        policy.check(axis, len(codes), run.findings)
        is_cluster = noise_targets(policy.positions(axis), len(axis)) < 0
    except ValueError:  # Each of its pairs gets this error.
        return MOST_CODES + 1
    numbers = np.zeros(high - low + 1, np.uint8)
    numbers[used] = is_cluster.cumsum() * is_cluster
    numbers.take(offsets, out=row, mode="clip")
    return 1 + int(is_cluster.sum())


def _merged(codes: Array, context: Context) -> tuple[Array, Array | None, Indexes | None]:
    """Keep one of the items that are equal in all runs, if that leaves few. Real runs err alike.

    The items are told apart by a few runs at a time, so runs that are unalike are soon given up.
    """
    n_items = codes.shape[1]
    numbers, n_numbers = np.zeros(n_items, np.int32), 1
    for start in pool.while_wanted(range(0, len(codes), _RUNS_PER_KEY)):
        some, known = codes[start : start + _RUNS_PER_KEY], numbers

        def keys_at(span: slice, some: Array = some, known: Indexes = known) -> Array:
            keys = np.empty((span.stop - span.start, 2), np.int64)
            _kernels.small_tables.pack_items(some, span.start, known, keys.reshape(-1))
            return keys

        numbers, keys = number([Keys(n_items, keys_at)], context)
        if (n_numbers := len(keys)) > WORTH_MERGING * n_items:
            return codes, None, None
    # The items are shuffled, as equal neighbours would wait for each other at one counter.
    # Their numbers start at 1, since 0 is that of a null key.
    order = np.random.default_rng(0).permutation(n_numbers - 1) + 1
    places = np.zeros(n_numbers, np.int32)
    places[order] = np.arange(len(order))
    merged = places.take(numbers)
    kept = codes.take(first_items(numbers, n_numbers)[order], axis=1)
    return kept, np.bincount(merged).astype(np.uint32), merged
