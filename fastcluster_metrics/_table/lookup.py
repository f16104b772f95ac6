"""From a value for each cell of a table, back to the items that were counted into it."""

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Integers, starts_of


class Lookup:
    """A cell is given by the two codes of its items. Those of any other pair have the value 0."""

    def __init__(self, rows: Integers, columns: Integers, values: Integers, n_items: int) -> None:
        self._rows = None
        if int(rows.max()) - int(rows.min()) > 4 * n_items:  # Such codes are looked up by rank.
            self._rows, rows = np.unique(rows, return_inverse=True)
        self._lows = int(rows.min()), int(columns.min())
        rows = rows - self._lows[0]
        height, width = int(rows.max()) + 1, int(columns.max()) - self._lows[1] + 1
        self._matrix = None
        if height * width <= n_items + 2**14:
            self._matrix = np.zeros((height + 1, width + 1), np.int64)
            self._matrix[rows, columns - self._lows[1]] = values
            return
        if (
            (rows[1:] < rows[:-1]) | ((rows[1:] == rows[:-1]) & (columns[1:] < columns[:-1]))
        ).any():
            order = np.lexsort((columns, rows))
            columns, values = columns[order], values[order]
        self._cells = starts_of(rows, height + 1), columns, values

    def add(self, true: Array, pred: Array, totals: Integers) -> None:
        """Add the value of each item's cell to its total."""
        if self._rows is not None:
            ranks = self._rows.searchsorted(true)
            true = np.where(self._rows.take(ranks, mode="clip") == true, ranks, -1)
        if self._matrix is None:
            _kernels.lookup.add_from_cells(true, pred, self._lows[0], self._cells, totals)
        else:
            _kernels.lookup.add_from_matrix(true, pred, self._lows, self._matrix, totals)
