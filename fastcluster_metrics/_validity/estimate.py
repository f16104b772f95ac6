"""The mean silhouette from a stratified sample of points, each measured against all points."""

import math
from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._context import Context

from .bounds import ByBounds
from .distances import Distance
from .linear import ByCentres
from .partition import Partition
from .points import Points
from .quadratic import ByRows, ByTiles, scored_points
from .silhouette import BY_CENTRES, is_quadratic, plan, silhouettes, widths

FIRST_SAMPLE = 1000  # With fewer, rare outliers make the standard error too small.
_LEAST_PER_STRATUM = 4
_MOST_STRATA = 256


class SilhouetteEstimate(NamedTuple):
    """The result of `estimate_silhouette`.

    Attributes
    ----------
    value : float
        The estimate of the mean silhouette, from -1 to 1.
    standard_error : float
        The exact value is within two of these about 95% of the time. It is 0 if `value` is exact.
    n_scored : int
        How many points were measured against all others.

    Examples
    --------
    >>> value, error, n_scored = estimate_silhouette([[0, 0], [1, 0], [9, 0]], [0, 0, 1])
    >>> round(value, 4), error, n_scored
    (0.588, 0.0, 3)
    """

    value: float
    standard_error: float
    n_scored: int


def sampled_mean(
    points: Points,
    distance: Distance,
    partition: Partition,
    tolerance: float,
    rng: np.random.Generator,
    context: Context,
) -> SilhouetteEstimate:
    if partition.n_clusters <= FIRST_SAMPLE and not is_quadratic(points, distance, [partition]):
        (exact,) = silhouettes(points, distance, [partition], context)
        return SilhouetteEstimate(float(exact.mean()), 0.0, len(exact))
    pairs = _measurer(points, distance, partition, context)
    shuffled = rng.permutation(scored_points([partition]))
    strata = _strata(partition.sizes)[partition.clusters[shuffled]]
    strata = 2 * strata + _are_misplaced(points, distance, partition, context)[shuffled]
    strata = (np.bincount(strata) > 0).cumsum(dtype=np.int16)[strata] - 1
    queue, sizes = shuffled[strata.argsort(stable=True)], np.bincount(strata)
    starts, shares = sizes.cumsum() - sizes, sizes / len(queue)

    taken, n_wanted = np.zeros_like(sizes), float(FIRST_SAMPLE)
    values, groups = np.empty(0), np.empty(0, np.int64)
    with context.bar(None, "pairs") as advance:
        while True:
            wanted = np.minimum(
                sizes, np.maximum(np.ceil(n_wanted * shares), _LEAST_PER_STRATUM)
            ).astype(np.int64)
            queries = queue[np.concatenate(list(map(np.arange, starts + taken, starts + wanted)))]
            if len(queries):
                (means,) = pairs.means(queries, advance)
                values = np.append(values, widths(means, partition, partition.clusters[queries]))
                groups = np.append(groups, np.repeat(np.arange(len(sizes)), wanted - taken))
            taken = wanted
            value, error = _stratified_mean(values, groups, sizes)
            if error < tolerance or len(values) == len(queue):
                return SilhouetteEstimate(value, error, len(values))
            n_wanted *= min(max(1.1 * min(error / tolerance, 2) ** 2, 1.25), 4)


def _measurer(
    points: Points, distance: Distance, partition: Partition, context: Context
) -> ByBounds | ByCentres | ByRows | ByTiles:
    if distance.name in BY_CENTRES:
        return ByCentres(points, partition, distance.name == "cosine", context)
    if distance.name == "manhattan" and not points.is_sparse:
        distance = Distance("other", "cityblock")
    return plan(points, distance, [partition], context, min(FIRST_SAMPLE, partition.n_items))[0][0]


def _are_misplaced(
    points: Points, distance: Distance, partition: Partition, context: Context
) -> Array:
    """Which points lie nearer to another cluster, by squared distances, which cost little.

    Where they are few, a plain sample would miss them and understate its error.
    """
    if distance.name == "precomputed" or partition.n_clusters > FIRST_SAMPLE:
        return np.zeros(points.n_points, bool)
    centres = ByCentres(points, partition, False, context)
    ((own, nearest),) = centres.means(np.arange(points.n_points), lambda _: None)
    return np.asarray(nearest < own)


def _strata(sizes: Integers) -> Array:
    """Each cluster's stratum: its own, or among very many, one for clusters of a similar size."""
    if len(sizes) <= _MOST_STRATA:
        return np.arange(len(sizes), dtype=np.int16)
    order = sizes.argsort(stable=True)
    strata = np.empty(len(sizes), np.int16)
    bands = (sizes[order].cumsum() - 1) * _MOST_STRATA // sizes.sum()
    strata[order] = np.unique(bands, return_inverse=True)[1]
    return strata


def _stratified_mean(values: Floats, groups: Integers, sizes: Integers) -> tuple[float, float]:
    """The mean and its standard error, for sampling without replacement (Cochran, 1977)."""
    taken, shares = np.bincount(groups), sizes / sizes.sum()
    means = np.bincount(groups, values) / taken
    variances = np.bincount(groups, (values - means[groups]) ** 2) / np.maximum(taken - 1, 1)
    variance = (shares**2 * (1 - taken / sizes) * variances / taken).sum()
    return float((shares * means).sum()), math.sqrt(variance)
