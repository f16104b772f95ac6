"""scikit-learn's internal indices, under their own names and signatures."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array, Floats
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError, OptionError, check_positive_integer
from fastcluster_metrics._labels.containers import named_columns
from fastcluster_metrics._labels.encoding import encode_sortable
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._registry import INDICES
from fastcluster_metrics._table.policy import Policy
from fastcluster_metrics._validity.distances import Distance
from fastcluster_metrics._validity.indices import geometries
from fastcluster_metrics._validity.partition import Partition, flat_labels, partition_of
from fastcluster_metrics._validity.points import Points
from fastcluster_metrics._validity.reading import read_points_leniently
from fastcluster_metrics._validity.silhouette import silhouettes

from .dropins import warn_of_fractions
from .internal import DistanceArgument


def _partition(labelling: Labelling, points: Points, context: Context) -> Partition:
    warn_of_fractions(labelling.findings)
    try:
        return partition_of(labelling, points.n_points, Policy("labels"), context)
    except OptionError as error:
        raise error.in_function("evaluate_internal") from None


def _context(keywords: dict[str, Any]) -> Context:
    n_jobs = keywords.get("n_jobs")
    return Context(n_jobs if n_jobs and n_jobs > 0 else None)


def _encode(labels: Any, context: Context) -> Labelling:
    """scikit-learn takes a table of one column for that column."""
    columns = [column for _, column in named_columns(labels) or ()]
    return encode_sortable(columns[0] if len(columns) == 1 else labels, "labels", context)


def _distance(metric: Any, keywords: dict[str, Any]) -> Distance:
    if not callable(metric) and keywords.keys() & {"noise", "unassigned"}:
        raise ArgumentError(
            "scikit-learn's functions take neither noise nor unassigned. Use "
            "evaluate_internal(X, labels, noise=-1, unassigned='drop'), or remove those points."
        )
    # These two steer scikit-learn's own blocks, and are not for the distance.
    keywords = {name: x for name, x in keywords.items() if name not in ("working_memory", "n_jobs")}
    return Distance.of(metric, "metric", keywords)


def _silhouettes(
    points: Points, labelling: Labelling, distance: Distance, context: Context
) -> Floats:
    (values,) = silhouettes(points, distance, [_partition(labelling, points, context)], context)
    return values


def silhouette_samples(
    X: Any, labels: Any, *, metric: DistanceArgument = "euclidean", **kwds: Any
) -> Array:
    """Compute the silhouette of each point: (b - a) / max(a, b).

    Here a is its mean distance to the rest of its cluster, and b that to the nearest other cluster.

    Parameters
    ----------
    X : array-like or SciPy sparse matrix of shape (n_points, n_features)
        The points; or, with the distance "precomputed", the square matrix of their distances.
    labels : array-like of shape (n_points,)
        The cluster of each point. There must be at least 2 clusters, and fewer than points.
    metric : str or callable, default="euclidean"
        "euclidean", "sqeuclidean", "cosine", "manhattan", "precomputed", the name of another
        distance in SciPy, or a function of two dense rows. Rows of int64 stay so. Other integers
        and booleans become floats, which cannot wrap around, unless the function refuses those.
    **kwds
        Passed to the distance. ``n_jobs`` sets the threads, and ``working_memory`` is ignored.

    Returns
    -------
    numpy.ndarray of shape (n_points,)
        From -1 to 1, and float32 if X is. It is 0 for a singleton, and where a and b are both 0.

    References
    ----------
    P. J. Rousseeuw (1987), "Silhouettes: a graphical aid to the interpretation and validation of
    cluster analysis", Journal of Computational and Applied Mathematics 20.

    Examples
    --------
    >>> silhouette_samples([[0], [1], [4]], [0, 0, 1]).round(3).tolist()
    [0.75, 0.667, 0.0]
    """
    distance, context = _distance(metric, kwds), _context(kwds)
    points = read_points_leniently(X, distance)
    values = _silhouettes(points, _encode(labels, context), distance, context)
    return values.astype(np.float32) if points.dtype == np.float32 else values


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: DistanceArgument = "euclidean",
    sample_size: int | None = None,
    random_state: int | np.random.RandomState | None = None,
    **kwds: Any,
) -> float:
    """Compute the mean of `silhouette_samples`: how much nearer points are to their own cluster.

    Parameters
    ----------
    X : array-like or SciPy sparse matrix of shape (n_points, n_features)
        The points; or, with the distance "precomputed", the square matrix of their distances.
    labels : array-like of shape (n_points,)
        The cluster of each point. There must be at least 2 clusters, and fewer than points.
    metric : str or callable, default="euclidean"
        "euclidean", "sqeuclidean", "cosine", "manhattan", "precomputed", the name of another
        distance in SciPy, or a function of two dense rows. Rows of int64 stay so. Other integers
        and booleans become floats, which cannot wrap around, unless the function refuses those.
    sample_size : int, optional
        Score only the subset that scikit-learn would draw. `estimate_silhouette` is more accurate.
    random_state : int or numpy.random.RandomState, optional
        The seed of that subset.
    **kwds
        Passed to the distance. ``n_jobs`` sets the threads, and ``working_memory`` is ignored.

    Returns
    -------
    float
        From -1 to 1. Higher is better, and values near 0 mean that the clusters overlap.

    Warns
    -----
    UserWarning
        Within the first seconds, if the whole will take over two minutes.

    See Also
    --------
    evaluate_internal : The same, with policies for noise.

    References
    ----------
    P. J. Rousseeuw (1987), "Silhouettes: a graphical aid to the interpretation and validation of
    cluster analysis", Journal of Computational and Applied Mathematics 20.

    Examples
    --------
    >>> round(silhouette_score([[0], [1], [10], [11]], [0, 0, 1, 1]), 6)
    0.899749
    """
    distance, context = _distance(metric, kwds), _context(kwds)
    points, labelling = read_points_leniently(X, distance), _encode(labels, context)
    if sample_size is not None:
        check_positive_integer("sample_size", sample_size)
        labelling = flat_labels(labelling, points.n_points)
        chosen = _legacy_random(random_state).permutation(points.n_points)[:sample_size]
        is_square = distance.name == "precomputed" and points.n_points == points.n_features
        subset = points.matrix[np.ix_(chosen, chosen) if is_square else chosen]
        points = Points(subset.astype(points.dtype, copy=False))
        labelling = replace(labelling, codes=labelling.codes[chosen])
    return float(_silhouettes(points, labelling, distance, context).mean())


def _legacy_random(random_state: Any) -> Any:
    if random_state is None:
        return np.random
    if isinstance(random_state, Integral):
        return np.random.RandomState(int(random_state))
    if not isinstance(random_state, np.random.RandomState):
        raise ArgumentError(f"random_state must be a seed or a RandomState, not {random_state!r}.")
    return random_state


def _index(name: str, X: Any, labels: Any) -> float:
    distance, context = Distance("euclidean"), Context()
    points = read_points_leniently(X, distance)
    partitions = [_partition(_encode(labels, context), points, context)]
    (geometry,) = geometries(points, distance, partitions, None, context)
    return float(INDICES[name].function(geometry))


def calinski_harabasz_score(X: Any, labels: Any) -> float:
    """Compute the variance ratio: the scatter between clusters over that within them.

    For N points in K clusters, the two sums of squares are divided by K - 1 and by N - K.

    Parameters
    ----------
    X : array-like or SciPy sparse matrix of shape (n_points, n_features)
        The points.
    labels : array-like of shape (n_points,)
        The cluster of each point. There must be at least 2 clusters, and fewer than points.

    Returns
    -------
    float
        From 0 up, and higher is better. It is 1 if no cluster has any spread.

    References
    ----------
    T. Calinski and J. Harabasz (1974), "A dendrite method for cluster analysis", Communications in
    Statistics 3.

    Examples
    --------
    >>> calinski_harabasz_score([[0], [1], [10], [11]], [0, 0, 1, 1])
    200.0
    """
    return _index("calinski_harabasz", X, labels)


def davies_bouldin_score(X: Any, labels: Any) -> float:
    """Compute the mean over clusters of their similarity to the most similar other one.

    The similarity of two clusters is (s + s') / d, where s and s' are their points' mean distances
    to their centres, and d is the distance between the centres.

    Parameters
    ----------
    X : array-like or SciPy sparse matrix of shape (n_points, n_features)
        The points.
    labels : array-like of shape (n_points,)
        The cluster of each point. There must be at least 2 clusters, and fewer than points.

    Returns
    -------
    float
        From 0 up, and lower is better. Two clusters with the same centre are not compared.

    References
    ----------
    D. L. Davies and D. W. Bouldin (1979), "A cluster separation measure", IEEE Transactions on
    Pattern Analysis and Machine Intelligence 1.

    Examples
    --------
    >>> davies_bouldin_score([[0], [1], [10], [11]], [0, 0, 1, 1])
    0.1
    """
    return _index("davies_bouldin", X, labels)
