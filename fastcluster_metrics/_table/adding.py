"""The sum of tallies, by label value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.labelling import Decoder
from fastcluster_metrics._labels.values import label_array, label_order

from .cells import Cells, Counted, Window, check_total, nothing_counted
from .sorting import SMALLEST_SLAB, merge_tables
from .tally import Axis, Tally


def add(tallies: Sequence[Tally], n_threads: int) -> Tally:
    """The sum by label value of tallies that are each in label order."""
    n_items = sum(tally.n_items for tally in tallies)
    check_total(n_items, "Adding these tables")
    tallies = [tally for tally in tallies if tally.n_items]
    if not tallies:
        no_clusters = Axis(label_array([]), False)
        return Tally(nothing_counted().cells, no_clusters, no_clusters)
    first, *others = tallies
    if all(map(first.same_layout, others)):  # as when a stream has met every pair of labels
        rows, columns, counts, row_sizes, column_sizes, _ = first.cells
        for other in others:
            counts = counts + other.cells.counts
            row_sizes = row_sizes + other.cells.row_sizes
            column_sizes = column_sizes + other.cells.column_sizes
        return first._replace(cells=Cells(rows, columns, counts, row_sizes, column_sizes, n_items))
    n_cells = sum(len(tally.cells.counts) for tally in tallies)
    n_threads = n_threads if n_cells >= SMALLEST_SLAB else 1
    return pool.interruptibly(lambda: _merged(tallies, n_threads), n_cells)


def _merged(tallies: Sequence[Tally], n_threads: int) -> Tally:
    sides = [tally.true for tally in tallies], [tally.pred for tally in tallies]
    true, pred = pool.run(_shared_codes, sides, n_threads)
    tables = list(map(Counted, (tally.cells for tally in tallies), true.codes, pred.codes))
    cells, rows, columns = merge_tables(tables, Window(*true.bounds, *pred.bounds), n_threads)
    return Tally(cells, true.axis(rows), pred.axis(columns))


def check_comparable(tallies: Sequence[Tally], added: Tally) -> None:
    """Numbers in one table and text in another are usually the same labels, read two ways."""

    def numeric(side: str, tallies: Sequence[Tally]) -> set[bool]:
        axes = (getattr(tally, side).labels for tally in tallies)
        # In label order, the two ends show whether there are numbers, text or both.
        ends = (label for labels in axes for label in (*labels[:1], *labels[-1:]))
        return {not isinstance(label, str | bytes) for label in ends}

    for side in "true", "pred":
        ours, theirs = numeric(side, tallies), numeric(side, [added])
        if ours and theirs and not ours & theirs:
            raise ValueError(
                f"The {side} labels to be added are numbers in one table and text in the other, "
                "so none would match. Convert them to one kind."
            )


class _SharedCodes(NamedTuple):
    """Ascending codes for the positions of several axes, equal where their labels are."""

    codes: list[Integers]
    bounds: tuple[int, int]  # The lower one is the code of the nulls.
    decode: Decoder

    def axis(self, used: Integers) -> Axis:
        axis = Axis.of_codes(used, self.bounds[0], self.decode)
        return Axis(axis.labels, axis.has_nulls)


def _shared_codes(axes: Sequence[Axis]) -> _SharedCodes:
    parts = [axis.labels for axis in axes]
    shared = _labels_as_codes(parts) or _ranks_as_codes(parts)
    null = shared.bounds[0]
    codes = zip(axes, shared.codes, strict=True)
    return shared._replace(
        codes=[np.insert(x, 0, null) if axis.has_nulls else x for axis, x in codes]
    )


def _labels_as_codes(parts: list[Array]) -> _SharedCodes | None:
    if not all(part.dtype == np.int64 and len(part) for part in parts):
        return None
    null, high = min(int(part[0]) for part in parts) - 1, max(int(part[-1]) for part in parts)
    is_compact = null >= -(2**63) and high - null <= min(4 * sum(map(len, parts)), 2**30)
    return _SharedCodes(parts, (null, high), label_array) if is_compact else None


def _ranks_as_codes(parts: list[Array]) -> _SharedCodes:
    if len({part.dtype for part in parts}) > 1:  # NumPy would join int64 and uint64 as floats.
        parts = [part.astype(object) for part in parts]
    labels = np.concatenate(parts)
    order = label_order(labels, in_runs=True)
    labels = labels if order is None else labels[order]
    is_new = np.ones(len(labels), bool)
    is_new[1:] = labels[1:] != labels[:-1]
    ranks = np.empty(len(labels), np.int64)
    ranks[slice(None) if order is None else order] = is_new.cumsum() - 1
    distinct = label_array(labels[is_new])
    codes = np.split(ranks, np.cumsum([len(part) for part in parts[:-1]]))
    return _SharedCodes(codes, (-1, len(distinct)), distinct.take)
