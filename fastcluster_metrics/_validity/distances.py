"""Which distance is meant, and rows of distances for those without a faster way."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._kernels import pool

from .csr import SparseRows
from .points import Points

_ALIASES = {"l1": "manhattan", "cityblock": "manhattan", "l2": "euclidean"}
_TUNED = "euclidean", "sqeuclidean", "cosine", "manhattan", "precomputed"
_OF_BOOLEANS = {"dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"}
# The keyword by which each of SciPy's names for two distances takes the spread of the points.
_SPREADS = {"seuclidean": "V", "se": "V", "s": "V", "mahalanobis": "VI", "mahal": "VI", "mah": "VI"}

RowsOfDistances = Callable[[Integers], Array]  # from some points to all


class Distance(NamedTuple):
    name: str  # one of the tuned ones, or "other"
    function: Any = None  # for "other": a callable, or its name in SciPy
    keywords: Mapping[str, Any] = {}
    given: Any = None  # as the caller spelled it

    @classmethod
    def of(cls, given: Any, argument: str, keywords: Mapping[str, Any] = {}) -> "Distance":
        # SciPy ignores case, and also knows each distance as "test_" and its name.
        name = given.lower().removeprefix("test_") if isinstance(given, str) else ""
        if (
            getattr(given, "__module__", "") == "scipy.spatial.distance"
            and given.__name__ in _SPREADS
        ):
            name = given.__name__
        elif callable(given):
            return cls("other", given, keywords, given)
        name = _ALIASES.get(name, name)
        if name == "precomputed" or (name in _TUNED and not keywords):
            return cls(name, given=given)
        from scipy.spatial.distance import cdist

        name = "cityblock" if name == "manhattan" else name
        try:
            cdist(np.eye(3, 2), np.eye(3, 2), name)  # type: ignore[call-overload]
        except ValueError as error:
            raise ArgumentError(
                f"{argument} must be one of {', '.join(map(repr, _TUNED))}, the name of a distance "
                f"in scipy.spatial.distance or a callable, not {given!r}."
            ) from error
        return cls("other", name, keywords, given)


def rows_of_distances(points: Points, distance: Distance) -> RowsOfDistances:
    if distance.name == "precomputed":
        return _precomputed(points)
    if distance.name == "other":
        return _by_function(points, distance)
    rows = SparseRows(points.matrix * points.scale)
    if distance.name == "manhattan":
        return rows.manhattan
    return lambda which: np.sqrt(rows.squares(which, rows))


def _precomputed(points: Points) -> RowsOfDistances:
    if points.n_points != points.n_features:
        raise ValueError(
            f"Precomputed distances must be a square matrix, but X has shape {points.matrix.shape}."
        )
    tolerance = 100 * np.finfo(np.float32 if points.dtype == np.float32 else np.float64).eps
    if (abs(points.matrix.diagonal()) > tolerance).any():
        raise ValueError(
            "The precomputed distances X have non-zero elements on the diagonal. Use "
            "np.fill_diagonal(X, 0), after checking that they are not similarities."
        )

    def read(which: Integers) -> Array:
        is_range = (np.diff(which) == 1).all()
        tile = points.rows(slice(which[0], which[-1] + 1) if is_range else which)
        if tile.min() < 0:
            raise ValueError(
                f"The precomputed distances X have negative values, such as {tile.min():.3g}. If "
                "that is rounding error, clip them with X.clip(min=0); if they are similarities, "
                "pass distances."
            )
        return tile

    return read


def _by_function(points: Points, distance: Distance) -> RowsOfDistances:
    from scipy.spatial.distance import cdist

    function, keywords = distance.function, _with_spread(points, distance)

    def rows(which: slice | Integers, dtype: Any) -> Array:
        block = points.matrix[which]
        return np.array(block.toarray() if points.is_sparse else block, dtype)

    dtype: Any = bool if str(function) in _OF_BOOLEANS else float
    if callable(function) and points.dtype.kind != "f":
        # Narrow and unsigned integers wrap around, so they are for functions that refuse floats.
        is_wide = points.dtype == np.int64 or points.matrix.max() > 2**53
        dtype, other = (points.dtype, float) if is_wide else (float, points.dtype)
        try:
            function(*rows(slice(2), dtype), **keywords)
        except Exception:
            dtype = other

    def between(queries: Array, others: Array) -> Any:
        # cdist would take a function named like one of its own for that one.
        if callable(function):
            return [[function(x, y, **keywords) for y in others] for x in queries]
        try:
            return cdist(queries, others, function, **keywords)
        except TypeError as error:
            raise ArgumentError(f"{function!r} does not take {list(keywords)}.") from error

    def measure(which: Integers) -> Floats:
        queries, tile = rows(which, dtype), np.empty((len(which), points.n_points))
        for span in pool.while_wanted(points.blocks()):
            tile[:, span] = between(queries, rows(span, dtype))
        tile[np.arange(len(which)), which] = 0
        if not np.isfinite(tile).all() or tile.min() < -1e-12:
            raise ValueError(
                f"The distance {distance.function!r} is NaN, infinite or negative for some points "
                "of X. Remove their cause, such as a row or column of one value, or choose "
                "another distance."
            )
        return tile

    return measure


def _with_spread(points: Points, distance: Distance) -> dict[str, Any]:
    """SciPy would take the variances from each block, so they are found once from all points."""
    keywords = dict(distance.keywords)
    needed = _SPREADS.get(str(distance.function))
    if needed is None or needed in keywords:
        return keywords
    blocks, n_points = points.blocks(), points.n_points
    mean = sum(points.rows(span, False).sum(axis=0, dtype=float) for span in blocks) / n_points
    offsets = (points.rows(span, False) - mean for span in blocks)
    spread = sum((x * x).sum(axis=0) if needed == "V" else x.T @ x for x in offsets) / (
        n_points - 1
    )
    return {**keywords, needed: spread if needed == "V" else np.linalg.inv(spread)}
