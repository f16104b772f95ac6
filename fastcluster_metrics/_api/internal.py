"""Judging clusterings that have no truth."""

import math
from collections.abc import Callable, Hashable, Iterable
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fastcluster_metrics._errors import ArgumentError, check_choice
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.containers import library_of
from fastcluster_metrics._labels.runs import read_runs
from fastcluster_metrics._labels.values import Label
from fastcluster_metrics._metrics.registry import metric_names
from fastcluster_metrics._table.unassigned import RULES, Rule, noise_label
from fastcluster_metrics._validity.distances import Distance
from fastcluster_metrics._validity.estimate import SilhouetteEstimate, estimate
from fastcluster_metrics._validity.indices import DIRECTIONS, index_values
from fastcluster_metrics._validity.partition import Partition, partition_of
from fastcluster_metrics._validity.points import Points

from .guard import Guard, OnError, title_of
from .leaderboard import Leaderboard, Outcome
from .scores import Scores

DistanceArgument: TypeAlias = str | Callable[..., float]

DEFAULT_INDICES = ("silhouette", "calinski_harabasz", "davies_bouldin")


class Setting(NamedTuple):
    """The points and the options that every labelling of them shares."""

    points: Points
    row_index: Any  # of a pandas DataFrame
    distance: Distance
    options: dict[str, Any]

    @classmethod
    def of(cls, X: Any, distance: DistanceArgument, noise: Any, unassigned: Rule) -> "Setting":
        check_choice("unassigned", unassigned, RULES)
        options = {
            "distance": distance,
            "noise": noise_label(noise, "noise"),
            "unassigned": unassigned,
        }
        return cls(Points(X), _index_of(X), Distance.of(distance, "distance"), options)

    def partition(self, labels: Any, title: str = "labels") -> Partition:
        index = _index_of(labels)
        if index is not None and self.row_index is not None and not index.equals(self.row_index):
            raise ValueError(
                "X and labels have different indexes. To pair them by id, pass "
                "labels.reindex(X.index); to pair them by position, pass labels.array."
            )
        noise, rule = self.options["noise"], self.options["unassigned"]
        return partition_of(labels, self.points.n_points, noise, rule, title)

    def names(self, metrics: Any) -> tuple[str, ...]:
        names = metric_names(metrics, DIRECTIONS)
        if self.distance.name != "precomputed" or names == ("silhouette",):
            return names
        if metrics is DEFAULT_INDICES or metrics == "all":
            return ("silhouette",)
        raise ValueError(
            "calinski_harabasz and davies_bouldin need coordinates, but X holds precomputed "
            "distances. Ask for metrics='silhouette'."
        )

    def scores(
        self, names: tuple[str, ...], partitions: list[Partition], n_threads: int, progress: bool
    ) -> list[Scores]:
        every = index_values(names, self.points, self.distance, partitions, n_threads, progress)
        return [
            Scores(values, partition.n_items, partition.coverage, self.options)
            for values, partition in zip(every, partitions, strict=True)
        ]


def _index_of(data: Any) -> Any:
    return getattr(data, "index", None) if library_of(data.__class__) == "pandas" else None


def evaluate_internal(
    X: Any,
    labels: Any,
    /,
    *,
    metrics: str | Iterable[str] = DEFAULT_INDICES,
    distance: DistanceArgument = "euclidean",
    noise: Label | None = None,
    unassigned: Rule = "raise",
    n_threads: int | None = None,
    progress: bool = False,
) -> Scores:
    """Judge a clustering by its points alone.

    Parameters
    ----------
    X, labels
        A row of numbers for each point, dense or sparse, and a label for each row.
    metrics
        Some of "silhouette", "calinski_harabasz" and "davies_bouldin", or "all".
    distance
        For the silhouette: "euclidean", "sqeuclidean", "cosine", "manhattan", "precomputed",
        another SciPy distance or a callable. The other two indices are always Euclidean.
    noise, unassigned
        The label that means "no cluster", and how such points and null ones count: "drop",
        "singletons" or "cluster". The default refuses them.

    Examples
    --------
    >>> evaluate_internal([[0], [1], [10], [11]], [0, 0, 1, 1])["calinski_harabasz"]
    200.0
    """
    setting = Setting.of(X, distance, noise, unassigned)
    names, n_threads = setting.names(metrics), pool.thread_count(n_threads)
    return setting.scores(names, [setting.partition(labels)], n_threads, progress)[0]


def evaluate_internal_many(
    X: Any,
    runs: Any,
    /,
    *,
    metrics: str | Iterable[str] = DEFAULT_INDICES,
    distance: DistanceArgument = "euclidean",
    noise: Label | None = None,
    unassigned: Rule = "raise",
    on_error: OnError = "raise",
    n_threads: int | None = None,
    progress: bool = False,
) -> Leaderboard:
    """`evaluate_internal` for many labellings, which share each distance.

    `runs` and `on_error` are as for `evaluate_many`.

    >>> runs = {"across": [0, 1, 0, 1], "along": [0, 0, 1, 1]}
    >>> evaluate_internal_many([[0], [1], [10], [11]], runs).best("davies_bouldin")
    'along'
    """
    setting, guard = Setting.of(X, distance, noise, unassigned), Guard(on_error)
    names, n_threads = setting.names(metrics), pool.thread_count(n_threads)
    partitions = {
        name: guard(title_of(name), setting.partition, labels, title_of(name))
        for name, labels in read_runs(runs, "runs").named
    }
    good = [partition for partition in partitions.values() if not isinstance(partition, str)]
    scores = iter(setting.scores(names, good, n_threads, progress))
    outcomes: dict[Hashable, Outcome] = {
        name: run if isinstance(run, str) else next(scores) for name, run in partitions.items()
    }
    return Leaderboard(outcomes, {name: DIRECTIONS[name] for name in names}, setting.options)


def estimate_silhouette(
    X: Any,
    labels: Any,
    /,
    *,
    distance: DistanceArgument = "euclidean",
    tolerance: float = 0.005,
    random_state: int | np.random.Generator | np.random.RandomState | None = None,
    noise: Label | None = None,
    unassigned: Rule = "raise",
    n_threads: int | None = None,
    progress: bool = False,
) -> SilhouetteEstimate:
    """The mean silhouette, to a standard error below `tolerance`.

    Points are sampled from every cluster and measured against all points, so that no rare cluster
    is lost. Where the exact value is not quadratic, it is returned with an error of 0.

    >>> value, error, n_scored = estimate_silhouette([[0, 0], [1, 0], [9, 0]], [0, 0, 1])
    >>> round(value, 4), error, n_scored
    (0.588, 0.0, 3)
    """
    if not isinstance(tolerance, Real) or not 0 < float(tolerance) < math.inf:
        raise ArgumentError(f"tolerance must be a positive number, not {tolerance!r}.")
    setting, rng = Setting.of(X, distance, noise, unassigned), np.random.default_rng(random_state)
    partition, n_threads = setting.partition(labels), pool.thread_count(n_threads)
    return estimate(
        setting.points, setting.distance, partition, float(tolerance), rng, n_threads, progress
    )
