"""scikit-learn's internal indices, under their own names and signatures."""

from numbers import Integral
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array, Floats
from fastcluster_metrics._errors import ArgumentError, check_positive_integer
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.containers import encode
from fastcluster_metrics._validity.distances import Distance
from fastcluster_metrics._validity.indices import index_values
from fastcluster_metrics._validity.partition import flat_labels, partition_of
from fastcluster_metrics._validity.points import Points
from fastcluster_metrics._validity.silhouette import silhouettes

from .internal import DistanceArgument


def _silhouettes(points: Points, labels: Any, metric: Any, keywords: dict[str, Any]) -> Floats:
    # These two steer scikit-learn's own blocks, and are not for the distance.
    keywords.pop("working_memory", None)
    n_jobs = keywords.pop("n_jobs", None)
    n_threads = pool.thread_count(n_jobs if n_jobs and n_jobs > 0 else None)
    distance, partition = (
        Distance.of(metric, "metric", keywords),
        partition_of(labels, points.n_points),
    )
    (values,) = silhouettes(points, distance, [partition], n_threads)
    return values


def silhouette_samples(
    X: Any, labels: Any, *, metric: DistanceArgument = "euclidean", **kwds: Any
) -> Array:
    """Each point's (b - a) / max(a, b), from -1 to 1; 0 for a singleton.

    a is its mean distance to the rest of its cluster, and b that to the nearest other cluster.

    >>> silhouette_samples([[0], [1], [4]], [0, 0, 1]).round(3).tolist()
    [0.75, 0.667, 0.0]
    """
    points = Points(X)
    values = _silhouettes(points, labels, metric, kwds)
    return values.astype(np.float32) if points.is_float32 else values


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: DistanceArgument = "euclidean",
    sample_size: int | None = None,
    random_state: int | np.random.RandomState | None = None,
    **kwds: Any,
) -> float:
    """The mean of `silhouette_samples`, from -1 to 1.

    `sample_size` scores scikit-learn's subset; `estimate_silhouette` is more accurate.

    >>> round(silhouette_score([[0], [1], [10], [11]], [0, 0, 1, 1]), 6)
    0.899749
    """
    points = Points(X)
    if sample_size is not None:
        check_positive_integer("sample_size", sample_size)
        labelling = encode(flat_labels(labels, points.n_points), "labels")
        chosen = _legacy_random(random_state).permutation(points.n_points)[:sample_size]
        is_square = metric == "precomputed" and points.n_points == points.n_features
        points = Points(points.matrix[np.ix_(chosen, chosen) if is_square else chosen])
        labels = np.ma.masked_array(
            labelling.codes[chosen], labelling.codes[chosen] == labelling.null
        )
    return float(_silhouettes(points, labels, metric, kwds).mean())


def _legacy_random(random_state: Any) -> Any:
    if random_state is None:
        return np.random
    if isinstance(random_state, Integral):
        return np.random.RandomState(int(random_state))
    if not isinstance(random_state, np.random.RandomState):
        raise ArgumentError(f"random_state must be a seed or a RandomState, not {random_state!r}.")
    return random_state


def _index(name: str, X: Any, labels: Any) -> float:
    points = Points(X)
    partitions = [partition_of(labels, points.n_points)]
    n_threads = pool.thread_count(None)
    return index_values([name], points, Distance("euclidean"), partitions, n_threads)[0][name]


def calinski_harabasz_score(X: Any, labels: Any) -> float:
    """The variance between clusters over that within them. From 0 up, and higher is better.

    >>> calinski_harabasz_score([[0], [1], [10], [11]], [0, 0, 1, 1])
    200.0
    """
    return _index("calinski_harabasz", X, labels)


def davies_bouldin_score(X: Any, labels: Any) -> float:
    """Each cluster's worst ratio of spreads to distance, averaged. From 0 up, and lower is better.

    >>> davies_bouldin_score([[0], [1], [10], [11]], [0, 0, 1, 1])
    0.1
    """
    return _index("davies_bouldin", X, labels)
