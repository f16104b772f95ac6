"""What became of each cluster: the connected parts of the links between two clusterings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Indexes, Integers
from fastcluster_metrics._counting.cells import Cells

from .assignment import top_two
from .exact import totals_by

NO_EVENT = -1  # of the unassigned items
KINDS = "kept", "split", "merged", "regrouped", "new", "gone"
_NEW, _GONE = KINDS.index("new"), KINDS.index("gone")


class Events(NamedTuple):
    """They are numbered by their change, the largest first."""

    of_clusters: tuple[Indexes, Indexes]  # for each row, and for each column
    kinds: Array  # positions in KINDS
    old_sizes: Integers
    new_sizes: Integers
    n_changed: Integers  # the items of its clusters that are not in its largest cell


def find_events(cells: Cells, is_cluster: Sequence[Array]) -> Events:
    """Events of equal change go by their kind, then their sizes, and only then their labels."""
    rows, columns, counts, *sizes = cells[:5]
    height, is_node = len(sizes[0]), np.concatenate(is_cluster)
    if not is_node.all():
        shared = is_cluster[0][rows] & is_cluster[1][columns]
        rows, columns, counts = rows[shared], columns[shared], counts[shared]
    tops = [
        top_two(x, counts, len(own))[:, 0].copy()
        for x, own in zip((rows, columns), sizes, strict=True)
    ]
    links = np.flatnonzero((counts == tops[0].take(rows)) | (counts == tops[1].take(columns)))
    parts = np.empty(len(is_node), np.int32)
    n_parts = _kernels.trees.number_parts(rows.take(links), columns.take(links) + height, parts)
    old, new = parts[:height], parts[height:]

    n_old, n_new = (
        np.bincount(x[y], minlength=n_parts) for x, y in zip((old, new), is_cluster, strict=True)
    )
    old_sizes, new_sizes = totals_by(old, sizes[0], n_parts), totals_by(new, sizes[1], n_parts)
    of_cells = old.take(rows)
    n_inside = totals_by(of_cells, counts * (of_cells == new.take(columns)), n_parts)
    n_changed = old_sizes - n_inside + new_sizes - top_two(old, tops[0], n_parts)[:, 0]
    kinds = np.select([n_old == 0, n_new == 0], [_NEW, _GONE], (n_new > 1) + 2 * (n_old > 1))

    real = np.flatnonzero(n_old + n_new)
    # Sizes past 2**29 are not told apart here.
    lesser = [2**29 - np.minimum(x.take(real), 2**29) for x in (old_sizes, new_sizes)]
    real = real.take((kinds.take(real) << 60 | lesser[0] << 30 | lesser[1]).argsort(stable=True))
    order = real.take(_descending(n_changed.take(real)))
    numbers = np.full(n_parts, NO_EVENT, np.int32)
    numbers[order] = np.arange(len(order), dtype=np.int32)
    totals = old_sizes.take(order), new_sizes.take(order), n_changed.take(order)
    return Events(
        (numbers.take(old), numbers.take(new)), kinds.take(order).astype(np.int8), *totals
    )


def _descending(values: Integers) -> Integers:
    """Stable. Nearly all changes are small, and NumPy sorts 16-bit numbers in linear time."""
    order = (~np.minimum(values, 2**15 - 1).astype(np.int16)).argsort(stable=True)
    large = order[: np.count_nonzero(values >= 2**15 - 1)]
    large[:] = large[(-values[large]).argsort(stable=True)]
    return order
