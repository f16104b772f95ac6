"""Getting labels from a scikit-learn estimator, with the data that it clustered."""

from copy import deepcopy
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from fastcluster_metrics._labels.containers import library_of
from fastcluster_metrics._labels.samples import spread

Input: TypeAlias = Literal["points", "distances", "similarities"]


class NoScoreError(ValueError):
    """This fold or run has no score, for a cause that the user should hear of."""


class Clustered(NamedTuple):
    labels: Any
    seen: Any  # X as the last step of a pipeline got it
    kind: Input


def cluster(estimator: Any, X: Any) -> Clustered:
    """By `predict`, or else by `fit_predict` on a clone. Neither argument is changed."""
    refits = not hasattr(estimator, "predict")
    if refits:
        from sklearn.base import clone

        estimator = clone(estimator, safe=False)
        if input_of(_steps_of(estimator)[0]) != "points" and not is_among_own_points(X):
            raise other_points()
    *first_steps, last = _steps_of(estimator)
    earlier = None
    for step in first_steps:  # A step may work in place.
        earlier, X = X, (step.fit_transform if refits else step.transform)(deepcopy(X))
    # HDBSCAN writes over precomputed distances.
    labels = last.fit_predict(deepcopy(X)) if refits else last.predict(X)
    if first_steps and input_of(last) != "points" and library_of(X) == "scipy":
        # A neighbour graph lacks most distances, so the points that it was made of are scored.
        return Clustered(labels, earlier, input_of(first_steps[-1]))
    return Clustered(labels, X, input_of(last))


def _steps_of(estimator: Any) -> list[Any]:
    """The estimator itself, or the steps of a pipeline and of any pipelines within it."""
    if not hasattr(estimator, "steps"):
        return [] if estimator is None or isinstance(estimator, str) else [estimator]
    return [step for _, part in estimator.steps for step in _steps_of(part)]


def input_of(estimator: Any) -> Input:
    """Not every clusterer that takes a precomputed matrix sets the `pairwise` tag."""
    precomputed = {
        option: str(getattr(estimator, option, "")).startswith("precomputed")
        for option in ("metric", "affinity", "kernel")
    }
    if not precomputed["metric"] and any(precomputed.values()):
        return "similarities"
    try:
        is_pairwise = estimator.__sklearn_tags__().input_tags.pairwise
    except AttributeError:  # It is not derived from scikit-learn's base class.
        is_pairwise = False
    return "distances" if is_pairwise or precomputed["metric"] else "points"


def is_among_own_points(matrix: Any) -> bool:
    """Cross-validation gives a matrix of test by training points, which may be square too."""
    matrix = matrix.tocsr() if library_of(matrix) == "scipy" else np.asarray(matrix)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        return False
    if library_of(matrix) == "scipy":
        n_neighbours = np.diff(matrix.indptr)
        if n_neighbours.min() == n_neighbours.max() < matrix.shape[0]:  # a graph of the k nearest
            return True
        return bool(abs(matrix - matrix.T).max() <= 1e-6 * abs(matrix).max())
    rows = spread(len(matrix), 64)
    corner = matrix[np.ix_(rows, rows)]
    return bool(np.allclose(corner.diagonal(), 0) or np.allclose(corner, corner.T))


def other_points() -> NoScoreError:
    return NoScoreError(
        "This fold's precomputed matrix pairs its test points with its training points, and not "
        "with each other. Give cv one split that has all points on both sides."
    )
