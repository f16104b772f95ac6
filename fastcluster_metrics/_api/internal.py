"""Judging clusterings that have no truth."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from fastcluster_metrics._arrays import Floats
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import check_choice
from fastcluster_metrics._labels.ids import Align
from fastcluster_metrics._labels.values import NOISE_TEXTS
from fastcluster_metrics._registry import DEFAULT_INDICES
from fastcluster_metrics._results.leaderboard import Leaderboard
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._scoring.points import read_partition, score_partition, score_partitions
from fastcluster_metrics._scoring.request import Request, standard_error_of
from fastcluster_metrics._scoring.runner import OnError, Runner
from fastcluster_metrics._scoring.runs import as_labels, with_labels
from fastcluster_metrics._table.policy import UNSTATED, Noise, Rule, RunNoise
from fastcluster_metrics._table.typed import TypedLabels
from fastcluster_metrics._validity import density, silhouette
from fastcluster_metrics._validity.estimate import SilhouetteEstimate, sampled_mean

DistanceArgument: TypeAlias = str | Callable[..., float]


def evaluate_internal(
    X: Any,
    labels: Any,
    /,
    *,
    metrics: str | Iterable[str] = DEFAULT_INDICES,
    distance: DistanceArgument = "euclidean",
    estimate: float | None = None,
    noise: RunNoise = UNSTATED,
    unassigned: Rule = "raise",
    align: Align = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Scores:
    """Judge a clustering by its points alone, where there is no truth.

    Parameters
    ----------
    X : array-like, SciPy sparse matrix or file, of shape (n_points, n_features)
        The points; or, with the distance "precomputed", the square matrix of their distances.
    labels : array-like, mapping or file
        The cluster of each point. There must be at least 2 clusters, and fewer than points.
    metrics : str or iterable of str, default=("silhouette", "calinski_harabasz", "davies_bouldin")
        Some of those, "inertia" and "dbcv", or "all". All but the silhouette are Euclidean, and
        need coordinates. So with precomputed distances, the default and "all" give the silhouette
        alone, and any other request for them is refused. "all" leaves out an unsuited dbcv.
    distance : str or callable, default="euclidean"
        "euclidean", "sqeuclidean", "cosine", "manhattan", "precomputed", the name of another
        distance in SciPy, or a function of two dense rows. Rows of int64 stay so. Other integers
        and booleans become floats, which cannot wrap around, unless the function refuses those.
    estimate : float, optional
        A standard error, such as 0.005. The silhouette is then sampled until its error is below
        that, as by `estimate_silhouette` with the seed 0. By default it is exact.
    noise : label or list of labels, optional
        What means "no cluster", such as -1. A null label always does. A run whose only negative
        label is -1 needs this option: None makes -1 a cluster.
    unassigned : {"raise", "drop", "singletons", "cluster"}, default="raise"
        How points without a cluster count: they are refused, left out, each a cluster of its own,
        or all one cluster.
    align : {"id", "position"}, optional
        "id" joins a Series with the index of X, and a point that it lacks is unassigned. "position"
        pairs them in order. By default mappings and files join by id, and indexes must be equal.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Scores
        The ``silhouette``, from -1 to 1, and ``calinski_harabasz``, from 0, where higher is better;
        and ``davies_bouldin``, from 0, where lower is better. The ``inertia`` is the sum of the
        squared distances to the clusters' means. Lower is better, and alone it takes any number of
        clusters. ``dbcv`` is as from `dbcv_score`, and alone it needs no `unassigned`.

    Raises
    ------
    ValueError
        If X holds NaN or infinity, or X and `labels` differ in length or in their pandas index.
        Also if X seems to have a column of ids, or to be a neighbour graph instead of distances.

    See Also
    --------
    silhouette_score, calinski_harabasz_score, davies_bouldin_score : Their definitions and sources.
    estimate_silhouette : For millions of points.

    Examples
    --------
    >>> evaluate_internal([[0], [1], [10], [11]], [0, 0, 1, 1])["calinski_harabasz"]
    200.0
    """
    request = Request.internal(metrics, distance, noise, unassigned, estimate)
    return score_partition(X, labels, request, align, Context(n_threads, progress))


def evaluate_internal_many(
    X: Any,
    runs: Any,
    /,
    *,
    metrics: str | Iterable[str] = DEFAULT_INDICES,
    distance: DistanceArgument = "euclidean",
    estimate: float | None = None,
    noise: RunNoise = UNSTATED,
    unassigned: Rule = "raise",
    align: Align = None,
    on_error: OnError = "raise",
    n_threads: int | None = None,
    progress: bool = False,
) -> Leaderboard:
    """Judge many clusterings of the same points, which share each distance.

    Parameters
    ----------
    X : array-like, SciPy sparse matrix or file, of shape (n_points, n_features)
        The points; or, with the distance "precomputed", the square matrix of their distances.
    runs : array-like, mapping, DataFrame, iterator or file
        An array with a run in each row, a sequence, a mapping by name, a DataFrame with a run in
        each column, or a generator, which may refill one buffer.
    metrics : str or iterable of str, default=("silhouette", "calinski_harabasz", "davies_bouldin")
        Some of those, "inertia" and "dbcv", or "all". All but the silhouette are Euclidean, and
        need coordinates. So with precomputed distances, the default and "all" give the silhouette
        alone, and any other request for them is refused. "all" leaves out an unsuited dbcv.
    distance : str or callable, default="euclidean"
        "euclidean", "sqeuclidean", "cosine", "manhattan", "precomputed", the name of another
        distance in SciPy, or a function of two dense rows. Rows of int64 stay so. Other integers
        and booleans become floats, which cannot wrap around, unless the function refuses those.
    estimate : float, optional
        A standard error, such as 0.005. The silhouette is then sampled until its error is below
        that, as by `estimate_silhouette` with the seed 0. By default it is exact.
    noise : label or list of labels, optional
        What means "no cluster", such as -1. A null label always does. A run whose only negative
        label is -1 needs this option: None makes -1 a cluster.
    unassigned : {"raise", "drop", "singletons", "cluster"}, default="raise"
        How points without a cluster count: they are refused, left out, each a cluster of its own,
        or all one cluster.
    align : {"id", "position"}, optional
        "id" joins a Series with the index of X, and a point that it lacks is unassigned. "position"
        pairs them in order. By default mappings and files join by id, and indexes must be equal.
    on_error : {"raise", "nan"}, default="raise"
        A bad run is an error that names it, or gets NaN and its reason in `Leaderboard.errors`.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Leaderboard
        A row for each run, with the values that `evaluate_internal` gives.

    Notes
    -----
    To choose among runs that have noise, use dbcv, or the silhouette with singletons. Otherwise a
    run gains by discarding points, and `Leaderboard.best` refuses such a winner. Under "all", dbcv
    is NaN for a run that lacks two clusters of several points.

    Examples
    --------
    >>> runs = {"across": [0, 1, 0, 1], "along": [0, 0, 1, 1]}
    >>> evaluate_internal_many([[0], [1], [10], [11]], runs).best("davies_bouldin")
    'along'
    """
    request = Request.internal(metrics, distance, noise, unassigned, estimate)
    X, runs = as_labels(X), with_labels(runs)
    return score_partitions(request, X, runs, align, Runner(on_error, n_threads, progress))


def silhouettes(
    X: Any,
    labels: Any,
    /,
    *,
    distance: DistanceArgument = "euclidean",
    noise: RunNoise = UNSTATED,
    unassigned: Rule = "raise",
    align: Align = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Floats:
    """Compute the silhouette of each point, under a policy for those that have no cluster.

    Parameters
    ----------
    X : array-like, SciPy sparse matrix or file, of shape (n_points, n_features)
        The points; or, with the distance "precomputed", the square matrix of their distances.
    labels : array-like, mapping or file
        The cluster of each point. There must be at least 2 clusters, and fewer than points.
    distance : str or callable, default="euclidean"
        "euclidean", "sqeuclidean", "cosine", "manhattan", "precomputed", the name of another
        distance in SciPy, or a function of two dense rows. Rows of int64 stay so. Other integers
        and booleans become floats, which cannot wrap around, unless the function refuses those.
    noise : label or list of labels, optional
        What means "no cluster", such as -1. A null label always does. A run whose only negative
        label is -1 needs this option: None makes -1 a cluster.
    unassigned : {"raise", "drop", "singletons", "cluster"}, default="raise"
        How points without a cluster count: they are refused, left out, each a cluster of its own,
        or all one cluster.
    align : {"id", "position"}, optional
        "id" joins a Series with the index of X, and a point that it lacks is unassigned. "position"
        pairs them in order. By default mappings and files join by id, and indexes must be equal.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    numpy.ndarray of shape (n_points,)
        From -1 to 1; 0 for a singleton, and NaN for a point that is dropped. The mean of the others
        is the ``silhouette`` of `evaluate_internal`.

    Examples
    --------
    >>> silhouettes([[0], [1], [5], [9]], [0, 0, -1, 1], noise=-1, unassigned="drop").round(3)
    array([0.889, 0.875,   nan, 0.   ])
    """
    request = Request.internal("silhouette", distance, noise, unassigned)
    context = Context(n_threads, progress)
    points, partition = read_partition(X, labels, request, align, context)
    values = np.full(points.n_points, np.nan)
    (kept,) = silhouette.silhouettes(points, request.distance, [partition], context)
    values[partition.clusters < partition.n_clusters] = kept
    return values


def estimate_silhouette(
    X: Any,
    labels: Any,
    /,
    *,
    distance: DistanceArgument = "euclidean",
    tolerance: float = 0.005,
    random_state: int | np.random.Generator | np.random.RandomState | None = None,
    noise: RunNoise = UNSTATED,
    unassigned: Rule = "raise",
    align: Align = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> SilhouetteEstimate:
    """Estimate the mean silhouette from a sample, with a standard error.

    Points are sampled from every cluster and measured against all points, so that no rare cluster
    is lost. The sample starts at 1,000 points, and grows until its standard error is below
    `tolerance`.

    Parameters
    ----------
    X : array-like, SciPy sparse matrix or file, of shape (n_points, n_features)
        The points; or, with the distance "precomputed", the square matrix of their distances.
    labels : array-like, mapping or file
        The cluster of each point. There must be at least 2 clusters, and fewer than points.
    distance : str or callable, default="euclidean"
        "euclidean", "sqeuclidean", "cosine", "manhattan", "precomputed", the name of another
        distance in SciPy, or a function of two dense rows. Rows of int64 stay so. Other integers
        and booleans become floats, which cannot wrap around, unless the function refuses those.
    tolerance : float, default=0.005
        The largest standard error to accept.
    random_state : int, numpy.random.Generator or RandomState, optional
        The seed of the sample.
    noise : label or list of labels, optional
        What means "no cluster", such as -1. A null label always does. A run whose only negative
        label is -1 needs this option: None makes -1 a cluster.
    unassigned : {"raise", "drop", "singletons", "cluster"}, default="raise"
        How points without a cluster count: they are refused, left out, each a cluster of its own,
        or all one cluster.
    align : {"id", "position"}, optional
        "id" joins a Series with the index of X, and a point that it lacks is unassigned. "position"
        pairs them in order. By default mappings and files join by id, and indexes must be equal.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    SilhouetteEstimate
        The `value`, its `standard_error` and `n_scored`. Where the exact value is cheap, as for the
        cosine distance with up to 1,000 clusters, it is returned with an error of 0.

    References
    ----------
    W. G. Cochran (1977), "Sampling Techniques", 3rd edition, on stratified random sampling.

    Examples
    --------
    >>> value, error, n_scored = estimate_silhouette([[0, 0], [1, 0], [9, 0]], [0, 0, 1])
    >>> round(value, 4), error, n_scored
    (0.588, 0.0, 3)
    """
    tolerance = standard_error_of("tolerance", tolerance)
    request = Request.internal("silhouette", distance, noise, unassigned)
    rng, context = np.random.default_rng(random_state), Context(n_threads, progress)
    points, partition = read_partition(X, labels, request, align, context)
    return sampled_mean(points, request.distance, partition, tolerance, rng, context)


def dbcv_score(
    X: Any,
    labels: Any,
    noise: Noise = -1,
    ties: Literal["sorted", "input"] = "sorted",
    *,
    align: Align = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> float:
    """Compute DBCV, which judges clusters of any shape by their density.

    Each cluster's sparsest place is set against its least separation from another, under the
    squared Euclidean distance. Noise and singletons are in no cluster, and pull the score to 0.

    Parameters
    ----------
    X : array-like or file, of shape (n_points, n_features)
        Dense points.
    labels : array-like, mapping or file
        The cluster of each point. At least two clusters must have several points.
    noise : label, list of labels or None, default=-1
        What means "no cluster". A null label always does.
    ties : {"sorted", "input"}, default="sorted"
        Which of several spanning trees to take. "sorted" goes by the points' coordinates, so that
        their order does not matter. "input" goes by their order, as the authors' code does.
    align : {"id", "position"}, optional
        "id" joins a Series with the index of X, and a point that it lacks is unassigned. "position"
        pairs them in order. By default mappings and files join by id, and indexes must be equal.
    n_threads : int, optional
        By default, the CPUs that the process may use. No score depends on it.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    float
        From -1 to 1, where higher is better.

    References
    ----------
    D. Moulavi, P. A. Jaskowiak, R. J. G. B. Campello, A. Zimek and J. Sander (2014), "Density-based
    clustering validation", SIAM International Conference on Data Mining.

    Examples
    --------
    >>> round(dbcv_score([[0], [1], [11], [12], [50]], [0, 0, 1, 1, -1]), 6)
    0.792
    """
    check_choice("ties", ties, get_args(density.Ties))
    is_default = type(noise) is int and noise == -1  # It then stands for its text too.
    given = TypedLabels(NOISE_TEXTS) if is_default else noise
    request, context = (
        Request.internal("dbcv", "euclidean", given, "raise"),
        Context(n_threads, progress),
    )
    return density.dbcv(*read_partition(X, labels, request, align, context), context, ties)
