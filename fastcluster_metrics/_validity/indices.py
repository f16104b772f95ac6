"""The names and directions of the internal indices, and their values for many labellings."""

from collections.abc import Sequence

from fastcluster_metrics._progress import progress_bar

from .centres import find_centres
from .dispersion import calinski_harabasz, davies_bouldin
from .distances import Distance
from .partition import Partition
from .points import Points
from .silhouette import silhouettes

DIRECTIONS = {"silhouette": "max", "calinski_harabasz": "max", "davies_bouldin": "min"}
_FROM_CENTRES = {"calinski_harabasz": calinski_harabasz, "davies_bouldin": davies_bouldin}


def index_values(
    names: Sequence[str],
    points: Points,
    distance: Distance,
    partitions: Sequence[Partition],
    n_threads: int,
    progress: bool = False,
) -> list[dict[str, float]]:
    results = [dict.fromkeys(names, 0.0) for _ in partitions]
    if from_centres := [name for name in names if name in _FROM_CENTRES]:
        with progress_bar(progress, len(partitions), "runs") as advance:
            for result, partition in zip(results, partitions, strict=True):
                centres = find_centres(points, partition, n_threads)
                for name in from_centres:
                    result[name] = _FROM_CENTRES[name](centres, partition, n_threads)
                advance(1)
    if "silhouette" in names and partitions:
        every = silhouettes(points, distance, partitions, n_threads, progress)
        for result, values in zip(results, every, strict=True):
            result["silhouette"] = float(values.mean())
    return results
