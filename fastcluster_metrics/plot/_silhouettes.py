"""The silhouette of each point."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fastcluster_metrics._api.internal import DistanceArgument
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import check_positive_integer
from fastcluster_metrics._labels.ids import Align
from fastcluster_metrics._scoring.points import read_partition
from fastcluster_metrics._scoring.request import Request
from fastcluster_metrics._table.policy import UNSTATED, Rule, RunNoise
from fastcluster_metrics._validity.silhouette import silhouettes

from ._axes import new_axes, tick

_MOST_STEPS = 500  # in the outline of one cluster


def silhouette(
    X: Any,
    labels: Any,
    /,
    *,
    distance: DistanceArgument = "euclidean",
    noise: RunNoise = UNSTATED,
    unassigned: Rule = "raise",
    align: Align = None,
    max_clusters: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """Draw the sorted silhouettes of each of the largest clusters, and the mean of all points.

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
    max_clusters : int, default=30
        The most clusters to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    References
    ----------
    P. J. Rousseeuw (1987), "Silhouettes: a graphical aid to the interpretation and validation of
    cluster analysis", Journal of Computational and Applied Mathematics 20.

    Examples
    --------
    >>> plot.silhouette([[0], [1], [10], [11]], [0, 0, 1, 1]).figure.savefig("silhouette.png")
    """
    check_positive_integer("max_clusters", max_clusters)
    request = Request.internal("silhouette", distance, noise, unassigned)
    points, partition = read_partition(X, labels, request, align, Context())
    (values,) = silhouettes(points, request.distance, [partition], Context())
    clusters = partition.clusters[partition.clusters < partition.n_clusters]
    names = partition.names()
    shown = np.argsort(-partition.sizes[: len(names)], stable=True)[:max_clusters]
    # A rare cluster gets more than its share of the height, so that it can be seen and named.
    total = partition.sizes[shown].sum()
    heights, gap = np.maximum(partition.sizes[shown] / total, 0.02), 0.01
    tops = np.cumsum(heights + gap) - heights
    ax = ax or new_axes(7, 6)
    for cluster, top, height in zip(shown, tops, heights, strict=True):
        own = np.sort(values[clusters == cluster])[::-1]
        own = own[np.linspace(0, len(own) - 1, min(len(own), _MOST_STEPS)).round().astype(int)]
        edges = np.linspace(top, top + height, len(own) + 1)
        ax.stairs(own, edges, orientation="horizontal", fill=True, color="tab:blue")
    ax.axvline(values.mean(), color="black", linestyle="--", label=f"mean {values.mean():.3f}")
    texts = [f"{tick(names[cluster])} ({partition.sizes[cluster]:,})" for cluster in shown]
    ax.set_yticks(tops + heights / 2, texts, parse_math=False, size="small")
    count = f" ({len(shown)} of {len(names):,})" if len(shown) < len(names) else ""
    ax.set(xlabel="silhouette", ylabel=f"cluster{count} and its size")
    ax.set(
        xlim=(min(-0.1, values.min() - 0.02), 1), ylim=(heights.sum() + gap * (len(shown) + 1), 0)
    )
    ax.legend(loc="lower right")
    return ax
