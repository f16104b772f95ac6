"""Scores for scikit-learn's searches and cross-validation."""

import math
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError, NothingToScoreError, OptionError, warn
from fastcluster_metrics._metrics.information import AverageMethod
from fastcluster_metrics._metrics.registry import INDICES, METRICS, metric_names
from fastcluster_metrics._table.policy import RULES, Noise, Unassigned
from fastcluster_metrics._validity.points import Points

from .evaluate import evaluate
from .internal import DistanceArgument, read_partition
from .request import Request, direction_of, one_metric, policies_of


def scorer(
    metric: str,
    /,
    *,
    average_method: AverageMethod = "arithmetic",
    base: float = math.e,
    distance: DistanceArgument = "euclidean",
    noise: Noise = None,
    noise_true: Noise = None,
    noise_pred: Noise = None,
    unassigned: Unassigned = "raise",
    n_threads: int | None = None,
) -> Callable[..., float]:
    """Make a value for ``scoring=`` in scikit-learn's searches, for which higher is better.

    It scores ``predict(X)``, or if the estimator has no such method, ``fit_predict(X)`` on a clone.
    A metric for which lower is better is negated.

    Parameters
    ----------
    metric : str
        A name that `evaluate` lists, which is scored against y; or one of `evaluate_internal`,
        which is scored on X. It must have a better end.
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How ``nmi`` and ``ami`` average the two entropies.
    base : float, default=e
        The base of the logarithm in the entropies, ``mi``, ``emi`` and ``vi``; 2 gives bits.
    distance : str or callable, default="euclidean"
        That of the silhouette, as in `evaluate_internal`.
    noise, noise_pred : label or list of labels, optional
        What means "no cluster" in the estimator's labels, such as -1. Give either name.
    noise_true : label or list of labels, optional
        The same for y.
    unassigned : {"raise", "drop", "singletons", "cluster"} or a pair of them, default="raise"
        How items without a cluster count, as in `evaluate`. In a search use "singletons", as
        "drop" favours the parameters that discard most. So does "singletons" with any internal
        index but the silhouette.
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
    if noise is not None and noise_pred is not None:
        raise ArgumentError("noise and noise_pred are two names of one option. Give one.")
    noise = noise if noise_pred is None else noise_pred
    options: dict[str, Any] = {"noise_true": noise_true, "noise_pred": noise}
    options |= {"average_method": average_method, "base": base, "distance": distance}
    return _Scorer(metric, options | {"unassigned": unassigned, "n_threads": n_threads})


class _Scorer:
    def __init__(self, metric: str, options: dict[str, Any]) -> None:
        """The options are checked now, as a search would turn each error into NaN."""
        self._metric, self._options, self._given = metric, dict(options), options
        self._sign = -1 if direction_of(metric) == "min" else 1
        distance, rule = self._options.pop("distance"), options["unassigned"]
        Context(options["n_threads"])
        policies = policies_of(options["noise_true"], options["noise_pred"], rule)
        label_metric = metric if metric in METRICS else "ari"
        self._request = Request.of(
            label_metric, policies, options["average_method"], options["base"]
        )
        if metric in INDICES:
            if options["noise_true"] is not None:
                raise ArgumentError(f"{metric} reads no truth, so noise_true has no meaning.")
            self._request = Request.internal(metric, distance, options["noise_pred"], rule)
        if metric != "silhouette" and distance != "euclidean":
            raise ArgumentError(f"Only the silhouette has a distance, and {metric} does not.")
        if any(policy.noise is not None and policy.rule == "raise" for policy in policies):
            raise OptionError("Scores depend on how the noise counts.", "unassigned", RULES[1:])

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float:
        if y is None and self._metric not in INDICES:
            raise ValueError(f"{self._metric} needs the true labels. Pass them as y.")
        labels, policy = self._labels(estimator, X), self._request.policies[-1]
        if policy.noise is None and policy.rule != "raise" and np.any(np.asarray(labels) == -1):
            warn("The estimator's label -1 is scored as a cluster. If it is noise, pass noise=-1.")
        try:
            score = (
                self._by_points(X, labels) if self._metric in INDICES else self._by_truth(y, labels)
            )
        except NothingToScoreError:
            return math.nan
        return self._sign * score + 0.0

    def _labels(self, estimator: Any, X: Any) -> Any:
        if hasattr(estimator, "predict"):
            return estimator.predict(X)
        from sklearn.base import clone

        # HDBSCAN writes over precomputed distances.
        points = deepcopy(X) if self._request.distance.name == "precomputed" else X
        return clone(estimator, safe=False).fit_predict(points)

    def _by_truth(self, y: Any, labels: Any) -> float:
        names = self._metric, "n_true_clusters", "n_pred_clusters"
        scores = evaluate(y, labels, metrics=names, **self._options)
        value, n_true, n_pred = scores.values()
        return math.nan if n_pred in (1, scores.n_items) and n_pred != n_true else value

    def _by_points(self, X: Any, labels: Any) -> float:
        request, points, context = self._request, Points(X), Context(self._options["n_threads"])
        partition = read_partition(labels, "labels", points, request, context)
        partition.check_comparable()  # Otherwise singletons would have the best inertia.
        return request.score_points(points, [partition], context)[0][self._metric]

    def _accept_sample_weight(self) -> bool:
        """scikit-learn asks this of each of several scorers."""
        return False

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(scorer, **self._given), (self._metric,)

    def __repr__(self) -> str:
        return f"scorer({self._metric!r})"
