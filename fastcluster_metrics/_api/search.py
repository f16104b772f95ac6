"""Scores for scikit-learn's searches and cross-validation."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import (
    AmbiguityError,
    ArgumentError,
    NothingToScoreError,
    OptionError,
    warn,
)
from fastcluster_metrics._labels.axis import by_position
from fastcluster_metrics._labels.encoding import encode
from fastcluster_metrics._metrics.information import AverageMethod
from fastcluster_metrics._registry import INDICES, METRICS, REGISTRY, metric_names
from fastcluster_metrics._results.coverage import (
    TOLERANCE,
    checked_min_coverage,
    fair_reading,
    rewards_leaving_out,
)
from fastcluster_metrics._results.order import direction_of
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._scoring.request import Request, one_metric, policies_of
from fastcluster_metrics._table.doubts import likely_noise
from fastcluster_metrics._table.policy import RULES, UNSTATED, Noise, Policy, RunNoise, Unassigned
from fastcluster_metrics._validity.distances import Distance
from fastcluster_metrics._validity.partition import partition_of
from fastcluster_metrics._validity.reading import points_and_doubt

from . import scorer as pickled
from .estimators import Clustered, NoScoreError, cluster, is_among_own_points, other_points
from .evaluate import table_of
from .internal import DistanceArgument


def scorer(
    metric: str,
    /,
    *,
    average_method: AverageMethod = "arithmetic",
    base: float = math.e,
    distance: DistanceArgument = "euclidean",
    noise: RunNoise = UNSTATED,
    noise_true: Noise = None,
    noise_pred: RunNoise = UNSTATED,
    unassigned: Unassigned = "raise",
    min_coverage: float | None = None,
    n_threads: int | None = None,
) -> Callable[..., float]:
    """Make a value for ``scoring=`` in scikit-learn's searches, for which higher is better.

    It scores ``predict(X)``, or if the estimator has no such method, ``fit_predict(X)`` on a clone.
    A metric for which lower is better is negated.

    Parameters
    ----------
    metric : str
        A name that `evaluate` lists, which is scored against y; or one of `evaluate_internal`,
        which is scored on X as the last step of a pipeline sees it. It must have a better end.
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How ``nmi`` and ``ami`` average the two entropies.
    base : float, default=e
        The base of the logarithm in the entropies, ``mi``, ``emi`` and ``vi``; 2 gives bits.
    distance : str or callable, default="euclidean"
        The silhouette's distance, as in `evaluate_internal`. It is "precomputed" for an estimator
        that takes precomputed distances.
    noise, noise_pred : label or list of labels, optional
        What means "no cluster" in the estimator's labels, such as -1. Give either name. By default,
        if -1 is their only negative label, its items are singletons, or are dropped under "drop"
        with a `min_coverage`. None makes -1 a cluster.
    noise_true : label or list of labels, optional
        The same for y.
    unassigned : {"raise", "drop", "singletons", "cluster"} or a pair of them, default="raise"
        How items without a cluster count, as in `evaluate`.
    min_coverage : float, optional
        A clustering with less coverage gets NaN. It must be given if a run would gain by calling
        items noise: under "drop", or under "singletons" with an internal index other than the
        silhouette and dbcv. With such an index and no `noise`, it is 0.99.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.

    Returns
    -------
    callable
        It takes an estimator, X and y, and can be pickled. It gives NaN, which a search ranks last,
        for a clustering that has collapsed: all its items are dropped, or it is one cluster or
        only singletons, and the truth is not.

    Examples
    --------
    >>> from sklearn.cluster import DBSCAN
    >>> X, score = [[0], [1], [10], [11]], scorer("davies_bouldin")
    >>> score(DBSCAN(eps=2, min_samples=1), X), score(DBSCAN(eps=20, min_samples=1), X)
    (-0.1, nan)
    """
    metric_names(one_metric(metric), METRICS | INDICES)
    named = [x for x in (noise, noise_pred) if x is not None and x is not UNSTATED]
    if len(named) > 1:
        raise ArgumentError("noise and noise_pred are two names of one option. Give one.")
    is_unstated = noise is UNSTATED and noise_pred is UNSTATED
    options: dict[str, Any] = {} if is_unstated else {"noise_pred": next(iter(named), None)}
    options |= {"noise_true": noise_true, "unassigned": unassigned, "min_coverage": min_coverage}
    options |= {"average_method": average_method, "base": base, "distance": distance}
    return _Scorer(metric, options | {"n_threads": n_threads})


class _Scorer:
    def __init__(self, metric: str, options: dict[str, Any]) -> None:
        """The options are checked now, as a search would turn each error into NaN."""
        self._metric, self._options = metric, options
        self._sign = -1 if direction_of(metric) == "min" else 1
        self._min_coverage = checked_min_coverage(options["min_coverage"])
        noise, rule = options.get("noise_pred", UNSTATED), options["unassigned"]
        Context(options["n_threads"])
        policies = policies_of(options["noise_true"], noise, rule)
        names = metric if metric in METRICS else "ari", "n_true_clusters", "n_pred_clusters"
        self._request = Request.of(names, policies, options["average_method"], options["base"])
        if metric in INDICES:
            if options["noise_true"] is not None:
                raise ArgumentError(f"{metric} reads no truth, so noise_true has no meaning.")
            self._request = Request.internal(metric, options["distance"], noise, rule)
        if REGISTRY[metric].needs != "distances" and options["distance"] != "euclidean":
            raise ArgumentError(f"Only the silhouette has a distance, and {metric} does not.")
        if any(
            policy.noise is not None and policy.rule == "raise" for policy in self._request.policies
        ):
            raise OptionError("Scores depend on how the noise counts.", "unassigned", RULES[1:])
        if self._min_coverage is None and self._gains_by_noise(policies[-1]):
            raise AmbiguityError(
                "A search would favour the parameters that call most items noise.",
                fair_reading(metric, rule)
                | {"To choose among those that cover enough, such as 90%": {"min_coverage": 0.9}},
            )

    def _gains_by_noise(self, policy: Policy) -> bool:
        """A label metric that favours singletons does so whether or not they were noise."""
        is_unfair = self._metric in INDICES or policy.rule == "drop"
        # An index has no truth, so there "drop" can only be meant for noise.
        has_noise = policy.noise is not None or (self._metric in INDICES and policy.rule == "drop")
        return has_noise and is_unfair and rewards_leaving_out(self._metric, policy.rule)

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float:
        if y is None and self._metric not in INDICES:
            raise ValueError(f"{self._metric} needs the true labels. Pass them as y.")
        try:
            return self._sign * self._score(cluster(estimator, X), X, y) + 0.0
        except NoScoreError as error:
            warn(f"The score is NaN. {error}")
        except NothingToScoreError:
            pass
        return math.nan

    def _score(self, clustered: Clustered, X: Any, y: Any) -> float:
        context = Context(self._options["n_threads"])
        request = self._with_default_noise(clustered.labels, context)
        if self._metric in INDICES:
            scores = _by_points(request, clustered, X, context)
        else:
            scores = _by_truth(request, y, clustered.labels, context)
        is_unguarded = self._min_coverage is None and self._gains_by_noise(request.policies[-1])
        if is_unguarded and round(1 - scores.coverage, 12) > TOLERANCE:
            raise NoScoreError(
                f"{self._metric} rewards noise, and this clustering calls over {TOLERANCE:.0%} of "
                "the points so. Search by the silhouette, or give scorer a min_coverage."
            )
        return scores[self._metric] if scores.coverage >= (self._min_coverage or 0) else math.nan

    def _with_default_noise(self, labels: Any, context: Context) -> Request:
        """Elsewhere an unexplained -1 is refused, but a search would hide that error.

        Without `min_coverage`, "drop" is meant for the truth's unassigned items.
        """
        *others, policy = self._request.policies
        if policy.asks_about_noise:
            axis = by_position(encode(labels, policy.name, context), context)[1]
            if (noise := likely_noise(axis)) is not None:
                drops = policy.rule == "drop" and self._min_coverage is not None
                policy = Policy.of(
                    policy.name, policy.option, noise, "drop" if drops else "singletons"
                )
        return self._request._replace(policies=[*others, policy])

    def _accept_sample_weight(self) -> bool:
        """scikit-learn asks this of each of several scorers."""
        return False

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(pickled.scorer, **self._options), (self._metric,)

    def __repr__(self) -> str:
        return f"scorer({self._metric!r})"


def _by_truth(request: Request, y: Any, labels: Any, context: Context) -> Scores:
    scores = request.score(table_of(y, labels, None, None, context), context)
    n_pred = scores["n_pred_clusters"]
    if n_pred in (1, scores.n_items) and n_pred != scores["n_true_clusters"]:
        raise NothingToScoreError("The clustering has collapsed.")
    return scores


def _by_points(request: Request, clustered: Clustered, X: Any, context: Context) -> Scores:
    (metric,), data = request.metrics, clustered.seen
    if clustered.kind == "distances" and INDICES[metric].needs == "distances":
        request = request._replace(distance=Distance("precomputed"))
    elif clustered.kind != "points":
        raise NoScoreError(f"The estimator takes {clustered.kind}, which give no {metric}.")
    elif request.distance.name == "precomputed":  # An earlier step made points of the distances.
        data = X
    if request.distance.name == "precomputed" and not is_among_own_points(data):
        raise other_points()
    points, doubt = points_and_doubt(data, request.distance)
    if doubt:
        raise NoScoreError(doubt)
    labelling = encode(clustered.labels, "labels", context)
    # Even the inertia must compare clusters here, or singletons would have the best.
    partition = partition_of(labelling, points.n_points, request.policies[0], context)
    return request.for_points(points).score_points(points, [partition], context)[0]
