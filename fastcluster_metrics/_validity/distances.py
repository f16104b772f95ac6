"""Which distance is meant, and rows of distances for those without a faster way."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._kernels import pool

from .points import Points
from .sparse import SparseRows

_ALIASES = {"l1": "manhattan", "cityblock": "manhattan", "l2": "euclidean"}
_TUNED = "euclidean", "sqeuclidean", "cosine", "manhattan", "precomputed"
_OF_BOOLEANS = {"dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"}

RowsOfDistances = Callable[[Integers], Array]  # from some points to all


class Distance(NamedTuple):
    name: str  # one of the tuned ones, or "other"
    function: Any = None  # for "other": a callable, or its name in SciPy
    keywords: Mapping[str, Any] = {}

    @classmethod
    def of(
        cls, distance: Any, argument: str, keywords: Mapping[str, Any] | None = None
    ) -> "Distance":
        if callable(distance):
            return cls("other", distance, keywords or {})
        name = _ALIASES.get(distance, distance) if isinstance(distance, str) else ""
        if name == "precomputed" or (name in _TUNED and not keywords):
            return cls(name)
        from scipy.spatial.distance import cdist

        name = "cityblock" if name == "manhattan" else name
        try:
            cdist(np.eye(3, 2), np.eye(3, 2), name)  # type: ignore[call-overload]
        except ValueError as error:
            raise ArgumentError(
                f"{argument} must be one of {', '.join(map(repr, _TUNED))}, the name of a distance "
                f"in scipy.spatial.distance or a callable, not {distance!r}."
            ) from error
        return cls("other", name, keywords or {})


def rows_of_distances(points: Points, distance: Distance) -> RowsOfDistances:
    if distance.name == "precomputed":
        return _precomputed(points)
    if distance.name == "other":
        return _by_scipy(points, distance)
    rows = SparseRows(points.matrix * points.scale)
    if distance.name == "manhattan":
        return rows.manhattan
    return lambda which: np.sqrt(rows.squares(which, rows))


def _precomputed(points: Points) -> RowsOfDistances:
    if points.n_points != points.n_features:
        raise ValueError(
            f"Precomputed distances must be a square matrix, but X has shape {points.matrix.shape}."
        )
    tolerance = 100 * np.finfo(np.float32 if points.is_float32 else np.float64).eps
    if (abs(points.matrix.diagonal()) > tolerance).any():
        raise ValueError(
            "The precomputed distances X have non-zero elements on the diagonal. Use "
            "np.fill_diagonal(X, 0), after checking that they are not similarities."
        )

    def read(which: Integers) -> Array:
        is_range = (np.diff(which) == 1).all()
        tile = points.rows(slice(which[0], which[-1] + 1) if is_range else which)
        if tile.min() < 0:
            raise ValueError("The precomputed distances X have negative values. Pass distances.")
        return tile

    return read


def _by_scipy(points: Points, distance: Distance) -> RowsOfDistances:
    from scipy.spatial.distance import cdist

    keywords = _with_spread(points, distance)
    dtype = (
        bool if isinstance(distance.function, str) and distance.function in _OF_BOOLEANS else float
    )

    def measure(which: Integers) -> Floats:
        queries, tile = (
            points.rows(which, False).astype(dtype),
            np.empty((len(which), points.n_points)),
        )
        for span in pool.while_wanted(points.blocks()):
            others = points.rows(span, False).astype(dtype)
            tile[:, span] = cdist(queries, others, distance.function, **keywords)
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
    name = distance.function if isinstance(distance.function, str) else ""
    needed = "V" if name in ("seuclidean", "se", "s") else "VI" if name.startswith("mah") else None
    if needed is None or needed in keywords:
        return keywords
    mean = (
        sum(points.rows(x, False).sum(axis=0, dtype=float) for x in points.blocks())
        / points.n_points
    )
    offsets = (points.rows(span, False) - mean for span in points.blocks())
    spread = sum((x * x).sum(axis=0) if needed == "V" else x.T @ x for x in offsets) / (
        points.n_points - 1
    )
    return {**keywords, needed: spread if needed == "V" else np.linalg.inv(spread)}
