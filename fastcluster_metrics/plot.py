"""Pictures of tables and scores. Each draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

try:
    from matplotlib.axes import Axes
    from matplotlib.colors import LogNorm
    from matplotlib.ticker import StrMethodFormatter
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'Pictures need Matplotlib. Install the plot extra: pip install ".[plot]"'
    ) from error

from ._api.columns import as_text
from ._api.evaluate import tally_of
from ._api.internal import DistanceArgument, Setting
from ._api.leaderboard import Leaderboard
from ._errors import check_positive_integer
from ._kernels import pool
from ._labels.values import Label
from ._metrics.partners import largest_corner
from ._table.contingency import Contingency
from ._table.unassigned import Policy, Rule, Unassigned
from ._validity.silhouette import silhouettes

__all__ = ["contingency", "leaderboard", "pairwise", "silhouette"]

_MOST_TICKS = 50
_MOST_STEPS = 500  # in the outline of one cluster
_MOST_NUMBERED = 16  # rows or columns whose cells still have room for a number


def contingency(
    table: Contingency,
    /,
    *,
    max_clusters: int = 40,
    noise_true: Label | None = None,
    noise_pred: Label | None = None,
    unassigned: Unassigned = "raise",
    ax: Axes | None = None,
) -> Axes:
    """A heat map of the largest true clusters, with their matched partners on the diagonal."""
    check_positive_integer("max_clusters", max_clusters)
    policy = Policy.of(noise_true, noise_pred, unassigned)
    corner = largest_corner(tally_of(table), policy, max_clusters, pool.thread_count(None))
    counts = corner.counts
    if not counts.any():
        raise ValueError("table has no item that is in a cluster on both sides: nothing to draw.")
    ax = ax or _new_axes(7.5, 6)
    norm = LogNorm(0.7, max(10, counts.max()))  # From below 1, so that a single item is not white.
    image = ax.imshow(
        np.ma.masked_equal(counts, 0), "Blues", norm, aspect="auto", interpolation="nearest"
    )
    ax.figure.colorbar(image, ax=ax, label="items", format=StrMethodFormatter("{x:,.0f}"))
    _name_ticks(ax, corner.true_names, corner.pred_names)
    if counts.max() < 10**4:
        _number_cells(ax, image, "d")
    sides = zip(("true", "predicted"), counts.shape, corner.n_clusters, strict=True)
    true, pred = (f"{side} cluster" + (f" ({n} of {m:,})" if n < m else "") for side, n, m in sides)
    ax.set(ylabel=true, xlabel=pred)
    if counts.sum() < corner.n_items:
        ax.set_title(f"{counts.sum():,} of {corner.n_items:,} items")
    return ax


def leaderboard(
    board: Leaderboard, /, *, metric: str | None = None, max_runs: int = 30, ax: Axes | None = None
) -> Axes:
    """A bar for each of the best runs, by `metric` or else by the one that the board prints by."""
    check_positive_integer("max_runs", max_runs)
    metric = metric or board._leading_metric or next(iter(board))
    values, order = board[metric], board._ranking(metric)[:max_runs]
    ax = ax or _new_axes(7, 1.2 + 0.28 * len(order))
    bars = ax.barh(range(len(order)), np.nan_to_num(values[order], posinf=0))
    ax.bar_label(bars, ["failed" if np.isnan(x) else f"{x:.4g}" for x in values[order]], padding=3)
    ax.set_yticks(
        range(len(order)), [_tick(board.names[run], 60) for run in order], parse_math=False
    )
    ax.set(xlabel=metric, ylim=(len(order) - 0.4, -0.6))
    ax.margins(x=0.15)
    ax.spines[["top", "right"]].set_visible(False)
    if len(order) < len(board):
        ax.set_title(f"{len(order)} of {len(board):,} runs")
    return ax


def pairwise(
    matrix: Any,
    /,
    *,
    names: Sequence[Any] | None = None,
    truth_names: Sequence[Any] | None = None,
    metric: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The matrix of `pairwise_scores`. The runs' `names` also serve a square one's rows."""
    scores = np.asarray(matrix, float)
    if scores.ndim != 2 or not scores.size:
        raise ValueError(f"matrix must be 2-D and not empty, but has shape {scores.shape}.")
    height, width = scores.shape
    columns = list(range(width) if names is None else names)
    default_rows = columns if height == width else range(height)
    rows = list(default_rows if truth_names is None else truth_names)
    if (len(rows), len(columns)) != scores.shape:
        raise ValueError(
            f"matrix has {height} truths and {width} runs, but {len(rows)} and {len(columns)} "
            "names were given."
        )
    ax = ax or _new_axes(7, 6)
    image = ax.imshow(scores, "Blues", aspect="auto", interpolation="nearest")
    image.set_cmap(image.cmap.with_extremes(bad="lightgrey"))
    ax.figure.colorbar(image, ax=ax, label=metric)
    _name_ticks(ax, rows, columns)
    _number_cells(ax, image, ".2f")
    ax.set(ylabel="truth", xlabel="run")
    return ax


def silhouette(
    X: Any,
    labels: Any,
    /,
    *,
    distance: DistanceArgument = "euclidean",
    noise: Label | None = None,
    unassigned: Rule = "raise",
    max_clusters: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """The sorted silhouettes of each of the largest clusters, and the mean of all points."""
    check_positive_integer("max_clusters", max_clusters)
    setting = Setting.of(X, distance, noise, unassigned)
    partition = setting.partition(labels)
    (values,) = silhouettes(setting.points, setting.distance, [partition], pool.thread_count(None))
    clusters = partition.clusters[partition.clusters < partition.n_clusters]
    names = partition.names()
    shown = np.argsort(-partition.sizes[: len(names)], stable=True)[:max_clusters]
    # A rare cluster gets more than its share of the height, so that it can be seen and named.
    total = partition.sizes[shown].sum()
    heights, gap = np.maximum(partition.sizes[shown] / total, 0.02), 0.01
    tops = np.cumsum(heights + gap) - heights
    ax = ax or _new_axes(7, 6)
    for cluster, top, height in zip(shown, tops, heights, strict=True):
        own = np.sort(values[clusters == cluster])[::-1]
        own = own[np.linspace(0, len(own) - 1, min(len(own), _MOST_STEPS)).round().astype(int)]
        edges = np.linspace(top, top + height, len(own) + 1)
        ax.stairs(own, edges, orientation="horizontal", fill=True, color="tab:blue")
    ax.axvline(values.mean(), color="black", linestyle="--", label=f"mean {values.mean():.3f}")
    texts = [f"{_tick(names[cluster])} ({partition.sizes[cluster]:,})" for cluster in shown]
    ax.set_yticks(tops + heights / 2, texts, parse_math=False, size="small")
    count = f" ({len(shown)} of {len(names):,})" if len(shown) < len(names) else ""
    ax.set(xlabel="silhouette", ylabel=f"cluster{count} and its size")
    ax.set(
        xlim=(min(-0.1, values.min() - 0.02), 1), ylim=(heights.sum() + gap * (len(shown) + 1), 0)
    )
    ax.legend(loc="lower right")
    return ax


def _new_axes(width: float, height: float) -> Axes:
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()


def _tick(name: object, width: int = 24) -> str:
    return "unassigned" if name is None else as_text(str(name), width)


def _name_ticks(ax: Axes, rows: Sequence[Any], columns: Sequence[Any]) -> None:
    for axis, names in (ax.yaxis, rows), (ax.xaxis, columns):
        places = range(0, len(names), -(-len(names) // _MOST_TICKS))
        texts = [_tick(names[place]) for place in places]
        crowded = axis is ax.xaxis and len(texts) * (1 + max(map(len, texts))) > 55
        size = "x-small" if len(texts) > 20 else "medium"
        # A label with dollar signs is not a formula.
        axis.set_ticks(places, texts, parse_math=False, size=size, rotation=90 * crowded)


def _number_cells(ax: Axes, image: Any, style: str) -> None:
    values = image.get_array()
    if max(values.shape) > _MOST_NUMBERED:
        return
    for row, column in np.argwhere(~np.ma.getmaskarray(values)):
        value = values[row, column]
        colour = "white" if image.norm(value) > 0.6 else "black"
        ax.text(
            column, row, f"{value:{style}}", color=colour, size="small", ha="center", va="center"
        )
