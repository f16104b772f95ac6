"""The points, as a dense array or a CSR matrix, read in blocks."""

import math
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.containers import as_array, computed, library_of
from fastcluster_metrics._labels.ids import ids_of

BLOCK = 2**17  # values
_SAFE_EXPONENT = 300  # Within 2**±300, squares and their sums stay far inside the range of floats.


class Points:
    """Dense points are never copied whole here, so that a memory map stays on disk."""

    def __init__(self, X: Any) -> None:
        (X,) = computed([X])
        self.ids = ids_of(X[:, 0] if library_of(X) == "xarray" and X.ndim == 2 and X.size else X)
        if library_of(X) == "pandas" and X.ndim == 2 and hasattr(X, "sparse"):
            X = X.sparse.to_coo() if all(x.fill_value == 0 for x in X.dtypes) else X
        self.is_sparse = library_of(X) == "scipy"
        self.matrix: Any = X if self.is_sparse else _dense(X)
        if self.matrix.ndim != 2 or 0 in self.matrix.shape:
            raise ArgumentError(
                "X must have a row for each point and at least one column, but has shape "
                f"{self.matrix.shape}. For a single feature, pass X.reshape(-1, 1)."
            )
        if self.matrix.dtype.kind not in "biuf":
            raise ArgumentError(f"X must hold real numbers, not {self.matrix.dtype} values.")
        self.dtype = self.matrix.dtype  # as given
        self.n_points, self.n_features = self.matrix.shape
        if self.is_sparse:
            from scipy.sparse import csr_array

            self.matrix = csr_array(X, dtype=np.float64, copy=True)
            self.matrix.sum_duplicates()
            self.matrix.eliminate_zeros()
            check_finite(self.matrix.data)
        self.scale = self._find_scale()

    def replace_matrix(self, matrix: Floats) -> None:
        """With dense floats that have the same distances."""
        self.matrix, self.dtype = matrix, matrix.dtype
        self.scale = self._find_scale()

    def _find_scale(self) -> float:
        """An extreme scale is changed by an exact power of two. Only the inertia notices."""
        if self.is_sparse:
            steps = abs(self.matrix.data[:: 1 + self.matrix.nnz // 64])
        else:
            sample = np.asarray(self.matrix[:: 1 + self.n_points // 64], np.float64)
            check_finite(sample)
            steps = abs(np.diff(sample / 2, axis=0)).max(axis=1)
        # The usual step between points decides, so that one outlier cannot flatten the rest.
        steps = np.sort(steps[steps > 0])
        exponent = math.frexp(steps[(len(steps) - 1) // 2])[1] if len(steps) else 0
        return 1.0 if abs(exponent) < _SAFE_EXPONENT else 2.0 ** -max(exponent, -1000)

    def height(self, width: int) -> int:
        """How many points make a block, if each takes this many values."""
        return max(1, BLOCK // width)

    def blocks(self) -> list[slice]:
        return pool.spans(self.n_points, self.height(self.n_features))

    def rows(self, which: slice | Integers, scaled: bool = True) -> Array:
        """Dense, contiguous, read-only float32 or float64."""
        rows = self.matrix[which].toarray() if self.is_sparse else self.matrix[which]
        rows = np.require(
            rows,
            np.float32 if self.dtype == np.float32 and not self.is_sparse else np.float64,
            ["C", "A"],
        )
        rows = (
            np.multiply(rows, self.scale, dtype=np.float64)
            if scaled and self.scale != 1
            else rows.view()
        )
        rows.setflags(write=False)
        return rows

    def check(self, context: Context) -> None:
        if not self.is_sparse:
            context.map(lambda span: check_finite(self.rows(span, False)), self.blocks())


def _dense(X: Any) -> Array:
    try:
        array = as_array(X)
        array = array.astype(np.float64) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise ArgumentError(
            f"X must be a matrix of numbers, with no text, nulls or ragged rows ({error})."
        ) from error
    if np.ma.is_masked(array):
        raise ValueError("X has masked values. Fill them, or remove those points.")
    return np.asarray(array)


def check_finite(values: Floats) -> None:
    if not np.isfinite(values).all():
        raise ValueError(
            "X holds NaN or infinity, or values so far apart that their squares overflow. "
            "Impute or rescale them, or remove those points."
        )


def shifted(high: Floats, low: Floats, shifts: Floats) -> tuple[Floats, Floats]:
    """(high + low) + shifts, again in two parts, by Knuth's exact error of a sum."""
    total = high + shifts
    moved = total - high
    return total, (high - (total - moved)) + (shifts - moved) + low
