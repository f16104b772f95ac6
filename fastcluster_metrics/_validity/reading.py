"""X as a user passes it, to `Points`: with large integers kept exact, and look-alikes refused."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array, Floats
from fastcluster_metrics._errors import warn
from fastcluster_metrics._labels.containers import as_array, computed, named_columns
from fastcluster_metrics._labels.names import UNNAMED, names_ids
from fastcluster_metrics._labels.samples import spread

from .distances import Distance
from .points import Points

_IGNORE_SHIFTS = {"euclidean", "sqeuclidean", "manhattan", "chebyshev", "cityblock", "minkowski"}
_IGNORE_SHIFTS |= {"seuclidean", "mahalanobis", "hamming"}
_EXACT_INTEGERS = 2**53  # A float holds every integer up to this.
_NEGLIGIBLE = 1e-6  # Rounding by this share of the usual gap between values changes no score.
_N_ROWS, _N_ZEROS = 16, 4  # of distances to inspect, and of zeros in each
_FEWEST_COUNTED = 20  # points. Fewer may be 0, 1, 2, ... by chance.
_FEWEST_SQUARE = 8  # points


def read_points(X: Any, distance: Distance) -> Points:
    (X,) = computed([X])
    points, doubt = points_and_doubt(X, distance)
    if distance.name != "precomputed" and not points.is_sparse:
        doubt = doubt or _if_ids(points, X) or _if_distances(points)
    if doubt:
        raise ValueError(doubt)
    return points


def read_points_leniently(X: Any, distance: Distance) -> Points:
    """For the drop-ins, which score whatever scikit-learn does."""
    points, doubt = points_and_doubt(X, distance)
    if doubt:
        warn(doubt)
    return points


def points_and_doubt(X: Any, distance: Distance) -> tuple[Points, str]:
    """The points, and why their distances would be wrong, if they would."""
    (X,) = computed([X])
    points = Points(X)
    if distance.name == "precomputed":
        return points, _if_graph(points)
    if points.is_sparse or callable(distance.function):  # A function gets int64 as it is.
        return points, ""
    return points, _keep_integers_exact(points, X, distance)


def _keep_integers_exact(points: Points, X: Any, distance: Distance) -> str:
    """Move columns such as nanosecond timestamps to the origin before they become floats."""
    sample = points.matrix[spread(points.n_points, 64)]
    if sample.dtype.itemsize < 8 or not abs(sample.astype(float)).max() >= _EXACT_INTEGERS:
        return ""
    large = np.flatnonzero(abs(sample.astype(float)).max(axis=0) >= _EXACT_INTEGERS)
    columns = {place: _column_as_given(X, place) for place in large.tolist()}
    if not (columns := {place: x for place, x in columns.items() if x.dtype.kind in "iu"}):
        return ""
    matrix, may_shift = points.matrix.astype(float), (distance.function or distance.name)
    for place, column in columns.items():
        ascending = np.unique(column)
        if may_shift in _IGNORE_SHIFTS:
            matrix[:, place] = _differences(column, ascending[len(ascending) // 2])
        gaps = _differences(ascending[1:], ascending[:-1])
        if len(gaps) and _rounding(matrix[:, place]) > _NEGLIGIBLE * np.median(gaps):
            return (
                f"Column {place} of X has integers past 2**53 that are so close together that "
                "floats round them. Subtract an offset, or accept that with X.astype(float)."
            )
    points.replace_matrix(matrix)
    return ""


def _column_as_given(X: Any, place: int) -> Array:
    """Converting a whole frame or list makes floats of its integers, if it has any floats."""
    if (columns := named_columns(X)) is not None:
        return as_array(list(columns)[place][1])
    if isinstance(X, list | tuple):
        return np.array([row[place] for row in X])
    column = as_array(X)[:, place]
    return np.array(column.tolist()) if column.dtype == object else column


def _differences(ends: Array, starts: Array) -> Floats:
    """Subtracted as integers, without overflow, and only then rounded."""
    larger, smaller = (x(ends, starts).astype(np.uint64) for x in (np.maximum, np.minimum))
    sizes = (larger - smaller).astype(np.float64)
    return np.where(ends >= starts, sizes, -sizes)


def _rounding(column: Floats) -> float:
    largest = abs(column).max()
    return float(np.spacing(largest)) if largest >= _EXACT_INTEGERS else 0.0


def _if_ids(points: Points, X: Any) -> str:
    """A column of different whole numbers that is named as ids are, or a first that counts rows."""
    names: list[Hashable] = list(getattr(X, "column_names", getattr(X, "columns", ())))
    matrix, n_points = points.matrix, points.n_points
    found = [
        repr(name)
        for place, name in enumerate(names if points.n_features > 1 else ())
        if (name in ("", *UNNAMED) or names_ids(name)) and _are_ids(matrix[:, place])
    ]
    if n_points >= _FEWEST_COUNTED and points.n_features > 2 and matrix[0, 0] % 1 == 0:
        rows = spread(n_points, 64)
        found += ["0"] if (matrix[rows, 0] == rows + float(matrix[0, 0])).all() else []
    if not found:
        return ""
    return (
        f"Column {found[0]} of X has another whole number in each row, so it looks like ids, not a "
        "coordinate. Leave it out. If it is a coordinate, pass X as an array with that column last."
    )


def _are_ids(column: Array) -> bool:
    sample = column[spread(len(column), 2**10)]
    return bool((sample == np.floor(sample)).all()) and len(np.unique(sample)) == len(sample)


def _if_distances(points: Points) -> str:
    if points.n_points != points.n_features or points.n_points < _FEWEST_SQUARE:
        return ""
    rows = spread(points.n_points, _N_ROWS)
    corner = points.matrix[np.ix_(rows, rows)]
    corner = corner.astype(float)
    if not (np.triu(corner, 1).any() and np.tril(corner, -1).any()):  # one triangle
        corner = corner + corner.T
    rounding = 1e-6 * abs(corner).max()
    is_symmetric = abs(corner - corner.T).max() <= rounding
    if not is_symmetric or abs(corner.diagonal()).max() > rounding or np.mean(corner > 0) < 0.75:
        return ""
    return (
        "X is square, with zeros on its diagonal, and looks like distances, not points. Pass "
        "the points, or for the silhouette distance='precomputed'. If its rows are points, pass "
        "np.fliplr(X)."
    )


def _if_graph(points: Points) -> str:
    """Two points at distance 0 have equal rows. Many zeros whose rows differ are absent entries."""
    if points.n_points != points.n_features:
        return ""  # Reading the distances refuses that.
    chosen, n_absent = spread(points.n_points, _N_ROWS), 0.0
    for point, row in zip(chosen, points.rows(chosen, scaled=False), strict=True):
        zeros = np.flatnonzero(row == 0)
        if row[point] == 0 and len(zeros := zeros[zeros != point]):
            others = points.rows(zeros[spread(len(zeros), _N_ZEROS)], scaled=False)
            largest = np.maximum(others.max(axis=1), row.max())
            n_absent += len(zeros) * np.mean(abs(others - row).max(axis=1) > 0.5 * largest)
    if n_absent <= 0.01 * len(chosen) * points.n_points:
        return ""
    return (
        "Many of the precomputed distances X are 0 or absent between points that differ, as in a "
        "neighbour graph or one triangle of a matrix. Pass the points, or all their distances, "
        "such as X + X.T of a triangle. If those distances are truly 0, use silhouette_score."
    )
