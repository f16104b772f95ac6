"""The exact silhouette (Rousseeuw, 1987), by the cheapest way that the distance allows."""

from collections.abc import Iterator, Sequence

import numpy as np

from fastcluster_metrics._arrays import Floats, Indexes
from fastcluster_metrics._context import Context
from fastcluster_metrics._messages import setting

from .bounds import ByBounds
from .distances import Distance
from .forecast import Forecast
from .linear import ByCentres, by_sweeps
from .partition import Partition
from .points import Points
from .quadratic import ByRows, ByTiles, scored_points
from .tiles import Tiles

BY_CENTRES = "cosine", "sqeuclidean"
WORTH_BOUNDS = 0.8  # of the work of all pairs, as scattered pairs cost more each
PLANNING = 2**25  # the fixed cost of bounds, in differences of coordinates
_LONG = (
    "This exact silhouette will take about {} minutes. An estimate is far faster: score with "
    f"{setting(estimate=0.005)}, or call estimate_silhouette."
)


def is_quadratic(points: Points, distance: Distance, partitions: Sequence[Partition]) -> bool:
    if distance.name == "manhattan" and points.is_sparse:
        # A sweep visits every zero, which in a wide matrix costs more than all pairs do.
        steps = sum(40 + partition.n_clusters for partition in partitions)
        return bool(points.n_features * steps > 8 * points.matrix.nnz)
    if distance.name == "euclidean":
        return bool(points.n_features > 1)
    return distance.name in ("precomputed", "other")


def plan(
    points: Points,
    distance: Distance,
    partitions: Sequence[Partition],
    context: Context,
    n_sampled: int | None = None,
) -> Sequence[tuple[ByBounds | ByTiles | ByRows, Sequence[Partition]]]:
    """The cheapest way to measure all points or a sample, each with the labellings it serves."""
    if distance.name != "precomputed":  # Those are checked in their sums, which saves a pass.
        points.check(context)
    n_queries = n_sampled or len(scored_points(partitions))
    if distance.name != "euclidean" or points.is_sparse:
        return [(ByRows(points, distance, partitions, n_queries, context), partitions)]
    tiles = Tiles(points, context)
    shared, bounded = ByTiles(tiles, partitions, n_queries), []
    # Labellings share the distances between all pairs, but each must add them up.
    budget = shared.n_pairs * (1 + 4 * (len(partitions) - 1) / tiles.pair_cost)
    budget = WORTH_BOUNDS * budget - PLANNING * len(partitions) / tiles.pair_cost
    for partition in partitions:
        n_own = min(n_queries, partition.n_items)
        if not (one := ByBounds.within(budget, points, tiles, partition, n_own)):
            return [(shared, partitions)]
        bounded.append((one, [partition]))
        budget -= one.n_pairs
    return bounded


def widths(means: Floats, partition: Partition, clusters: Indexes) -> Floats:
    """The silhouettes of the points that were not dropped. A singleton's is 0, and so is 0/0."""
    kept = clusters < partition.n_clusters
    own, nearest = means[:, kept]
    larger = np.maximum(own, nearest)
    defined = (partition.sizes[clusters[kept]] > 1) & (larger > 0)
    values: Floats = np.divide(nearest - own, larger, out=np.zeros(len(own)), where=defined)
    return values


def silhouettes(
    points: Points,
    distance: Distance,
    partitions: Sequence[Partition],
    context: Context,
) -> Iterator[Floats]:
    """For each labelling, the silhouette of every point that it has not dropped."""
    if is_quadratic(points, distance, partitions):
        ways = plan(points, distance, partitions, context)
        n_pairs, every = sum(way.n_pairs for way, _ in ways), []
        with context.bar(n_pairs, "pairs") as show:
            forecast = Forecast(n_pairs, show, _LONG)
            for way, served in ways:
                queries = scored_points(served)
                for partition, means in zip(
                    served, way.means(queries, forecast.advance), strict=True
                ):
                    every.append(widths(means, partition, partition.clusters[queries]))
            forecast.finish()
        yield from every
        return
    by_centres = distance.name in BY_CENTRES
    n_steps = points.n_points * sum(partition.n_clusters for partition in partitions)
    n_steps *= 1 if by_centres else points.n_features
    with context.bar(n_steps, "steps") as show:
        advance = Forecast(n_steps, show, _LONG).advance
        for partition in partitions:
            if by_centres:
                centres = ByCentres(points, partition, distance.name == "cosine", context)
                (means,) = centres.means(np.arange(points.n_points), advance)
            else:
                means = by_sweeps(points, partition, context, advance)
            yield widths(means, partition, partition.clusters)
