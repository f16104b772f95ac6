"""Pictures of tables and scores. Each draws on `ax`, or on a new figure, and returns the axes."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

try:
    from matplotlib.axes import Axes
    from matplotlib.colors import LogNorm
    from matplotlib.ticker import MaxNLocator, NullFormatter, ScalarFormatter, StrMethodFormatter
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'Pictures need Matplotlib. Install the plot extra: pip install ".[plot]"'
    ) from error

from ._api.evaluate import takes_a_table
from ._api.internal import DistanceArgument, read_partition
from ._api.request import Request, policies_of
from ._api.results import Leaderboard
from ._arrays import Array, Integers
from ._context import Context
from ._display import as_text
from ._errors import check_positive_integer
from ._labels.arrays import number_objects
from ._metrics.per_cluster import matched_clusters, named_overlaps
from ._metrics.registry import METRICS
from ._metrics.sums import ratio
from ._table.cells import PRED, TRUE
from ._table.contingency import Contingency
from ._table.overlaps import Overlaps
from ._table.policy import Noise, Rule, Unassigned
from ._validity.points import Points
from ._validity.silhouette import silhouettes

__all__ = ["contingency", "leaderboard", "pairwise", "silhouette", "sweep"]

_MOST_TICKS = 50
_MOST_STEPS = 500  # in the outline of one cluster
_MOST_NUMBERED = 16  # rows or columns whose cells still have room for a number


@takes_a_table
def contingency(
    table: Contingency,
    /,
    *,
    max_clusters: int = 40,
    noise_true: Noise = None,
    noise_pred: Noise = None,
    unassigned: Unassigned = "raise",
    ax: Axes | None = None,
) -> Axes:
    """Draw a heat map of the largest true clusters, with their matched partners on the diagonal.

    The largest other predicted clusters follow. The scale is logarithmic, and empty cells are
    white.

    Parameters
    ----------
    table : Contingency
        The result of `contingency`. It must have an item that is in a cluster on both sides.
    max_clusters : int, default=40
        The most rows, and the most columns, to draw.
    noise_true, noise_pred : label or list of labels, optional
        What means "no cluster" on that side, such as -1 or [0, 255]. A null label always does.
    unassigned : {"raise", "drop", "singletons", "cluster"} or a pair of them, default="raise"
        How items without a cluster count: they are refused, left out, each a cluster of its own, or
        all one cluster. A pair is for the true side and the predicted one.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> table = fastcluster_metrics.contingency(["cat", "cat", "dog"], [1, 1, 0])
    >>> plot.contingency(table).figure.savefig("heat_map.png")
    """
    check_positive_integer("max_clusters", max_clusters)
    policies = policies_of(noise_true, noise_pred, unassigned)
    overlaps, names = named_overlaps(table, policies, Context())
    rows, columns, counts = _largest_clusters(overlaps, names, max_clusters)
    if not counts.any():
        raise ValueError("table has no item that is in a cluster on both sides: nothing to draw.")
    ax = ax or _new_axes(7.5, 6)
    norm = LogNorm(0.7, max(10, counts.max()))  # From below 1, so that a single item is not white.
    image = ax.imshow(
        np.ma.masked_equal(counts, 0), "Blues", norm, aspect="auto", interpolation="nearest"
    )
    ax.figure.colorbar(image, ax=ax, label="items", format=StrMethodFormatter("{x:,.0f}"))
    _name_ticks(ax, names[TRUE][rows].tolist(), names[PRED][columns].tolist())
    if counts.max() < 10**4:
        _number_cells(ax, image, "d")
    sides = zip(("true", "predicted"), counts.shape, map(len, names), strict=True)
    true, pred = (f"{side} cluster" + (f" ({n} of {m:,})" if n < m else "") for side, n, m in sides)
    ax.set(ylabel=true, xlabel=pred)
    if counts.sum() < overlaps.n_items:
        ax.set_title(f"{counts.sum():,} of {overlaps.n_items:,} items")
    return ax


def leaderboard(
    board: Leaderboard, /, *, metric: str | None = None, max_runs: int = 30, ax: Axes | None = None
) -> Axes:
    """Draw a bar for each of the best runs, with the best on top and failed runs last.

    Where the runs differ in coverage, each bar states its own.

    Parameters
    ----------
    board : Leaderboard
        The scores of runs, groups or cuts.
    metric : str, optional
        By default, the board's first metric that has a better end.
    max_runs : int, default=30
        The most bars to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> board = evaluate_many([0, 0, 1, 1], {"split": [0, 0, 1, 2], "right": [5, 5, 3, 3]})
    >>> plot.leaderboard(board, metric="acc").figure.savefig("runs.png")
    """
    check_positive_integer("max_runs", max_runs)
    metric = metric or board._leading_metric or next(iter(board))
    values, order = board[metric], board._ranking(metric, max_runs)
    ax = ax or _new_axes(7, 1.2 + 0.28 * len(order))
    bars = ax.barh(range(len(order)), np.nan_to_num(values[order], posinf=0))
    texts, shows_coverage = [f"{value:.4g}" for value in values[order]], _coverage_differs(board)
    if shows_coverage:
        shares = zip(texts, board.coverage[order], strict=True)
        texts = [f"{text}  ({_percent(share)} covered)" for text, share in shares]
    ax.bar_label(bars, np.where(np.isnan(values[order]), "failed", texts), padding=3)
    names = [_tick(name, 60) for name in board._names[order].tolist()]
    ax.set_yticks(range(len(order)), names, parse_math=False)
    ax.set(xlabel=metric, ylim=(len(order) - 0.4, -0.6))
    ax.set_ylabel(as_text(board._noun) if any(board._levels) else "", parse_math=False)
    ax.margins(x=0.45 if shows_coverage else 0.15)
    ax.spines[["top", "right"]].set_visible(False)
    if len(order) < len(board):
        ax.set_title(
            f"{len(order)} of {len(board):,} {'runs' if board._shares_items else 'groups'}"
        )
    return ax


def sweep(
    board: Leaderboard, /, *, metric: str | Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw scores against the parameter that names the runs, such as a resolution or a cut.

    Numbers go in ascending order, on a logarithmic axis if they span a wide range, and other names
    in the order of the board. Where the names are (parameter, seed), a line is the mean over the
    seeds, and its band their range. Coverage is drawn too, where it differs.

    Parameters
    ----------
    board : Leaderboard
        The scores of runs, groups or cuts. Failed runs are left out, and counted in the title.
    metric : str or sequence of str, optional
        By default, the board's first metric that has a better end; and if that ends at 1, every
        other that does.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> runs = {(2, 0): [0, 0, 1, 1], (2, 1): [0, 0, 0, 1], (3, 0): [0, 0, 1, 2]}
    >>> plot.sweep(evaluate_many([0, 0, 1, 1], runs)).figure.savefig("sweep.png")
    """
    names = [metric] if isinstance(metric, str) else list(metric or _alike_metrics(board))
    columns, (places, positions, texts) = {x: board[x] for x in names}, _parameters(board)
    ax, is_short = ax or _new_axes(7, 4.5), len(positions) <= _MOST_TICKS

    def draw(on: Axes, name: str, values: Array, **style: Any) -> None:
        mean, low, high = _spread(values, places, len(positions))
        (line,) = on.plot(positions, mean, marker="o" * is_short, markersize=4, label=name, **style)
        if len(positions) < len(board):
            on.fill_between(positions, low, high, color=line.get_color(), alpha=0.2, linewidth=0)

    for name, values in columns.items():
        draw(ax, name, values)
    lines = ax.get_lines()[-len(names) :]
    if _coverage_differs(board):
        other = ax if all(map(_ends_at_one, names)) else ax.twinx()
        draw(other, "coverage", board.coverage, color="grey", linestyle="--")
        lines.append(other.get_lines()[-1])
        other.set(ylabel="coverage", **({} if other is ax else {"ylim": (0, 1.02)}))
    if texts:
        _set_ticks(ax.xaxis, texts, rotates=True)
    elif _is_wide(positions):
        ax.set_xscale("log")
        ax.xaxis.set_minor_formatter(NullFormatter())
        ax.update_datalim([(positions[0], 0), (positions[-1], 0)], updatey=False)  # Some may fail.
    elif (positions == positions.round()).all():
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    level, repeats = (*board._levels, None, None)[:2]
    ax.set_xlabel(as_text(str(level or "parameter")), parse_math=False)
    ax.set_ylabel(names[0] if len(names) == 1 else "score")
    if len(lines) > 1:
        ax.legend(
            handles=lines,
            loc="upper left",
            bbox_to_anchor=(1 + 0.12 * (lines[-1].axes is not ax), 1),
            frameon=False,
        )
    notes = [f"mean and range over {as_text(str(repeats or 'seeds'))}"] * (
        len(positions) < len(board)
    )
    notes += [f"{len(board.errors):,} of {len(board):,} failed"] * bool(board.errors)
    ax.set_title("; ".join(notes), size="medium", parse_math=False)
    ax.grid(alpha=0.3)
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
    """Draw the scores of all pairs as a heat map.

    The scale spans the scores, or the metric's range if they are all equal. NaN is grey.

    Parameters
    ----------
    matrix : array-like of shape (n_truths, n_runs)
        The result of `pairwise_scores`.
    names : sequence, optional
        The name of each run. They also serve the rows of a square matrix.
    truth_names : sequence, optional
        The name of each row.
    metric : str, optional
        The title of the scale.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> matrix = pairwise_scores([[0, 0, 1, 1], [0, 0, 0, 1]])
    >>> plot.pairwise(matrix, names=["a", "b"], metric="ari").figure.savefig("pairs.png")
    """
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
    low, high = _scale(scores, metric)
    image = ax.imshow(scores, "Blues", vmin=low, vmax=high, aspect="auto", interpolation="nearest")
    image.set_cmap(image.cmap.with_extremes(bad="lightgrey"))
    bar = ax.figure.colorbar(image, ax=ax, format=ScalarFormatter(useOffset=False))
    bar.set_label(as_text(metric or ""), parse_math=False)
    _name_ticks(ax, rows, columns)
    _number_cells(ax, image, f".{max(2, 1 - math.floor(math.log10(high - low)))}f")
    ax.set(ylabel="truth", xlabel="run")
    return ax


def silhouette(
    X: Any,
    labels: Any,
    /,
    *,
    distance: DistanceArgument = "euclidean",
    noise: Noise = None,
    unassigned: Rule = "raise",
    max_clusters: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """Draw the sorted silhouettes of each of the largest clusters, and the mean of all points.

    Parameters
    ----------
    X : array-like or SciPy sparse matrix of shape (n_points, n_features)
        The points; or, with the distance "precomputed", the square matrix of their distances.
    labels : array-like of shape (n_points,)
        The cluster of each point. There must be at least 2 clusters, and fewer than points.
    distance : str or callable, default="euclidean"
        "euclidean", "sqeuclidean", "cosine", "manhattan", "precomputed", the name of another
        distance in SciPy, or a function of two dense rows. Rows of int64 stay so. Other integers
        and booleans become floats, which cannot wrap around, unless the function refuses those.
    noise : label or list of labels, optional
        What means "no cluster", such as -1. A null label always does.
    unassigned : {"raise", "drop", "singletons", "cluster"}, default="raise"
        How points without a cluster count: they are refused, left out, each a cluster of its own,
        or all one cluster.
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
    request, points = Request.internal("silhouette", distance, noise, unassigned), Points(X)
    partition = read_partition(labels, "labels", points, request, Context())
    (values,) = silhouettes(points, request.distance, [partition], Context())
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


def _coverage_differs(board: Leaderboard) -> bool:
    known = board.coverage[~np.isnan(board.coverage)]
    return bool((known != known[:1]).any())


def _percent(share: float) -> str:
    """Rounded down, so that only full coverage reads as 100%."""
    return f"{np.floor(1000 * share + 1e-9) / 10:g}%"


def _ends_at_one(metric: str) -> bool:
    return METRICS[metric].high == 1 if metric in METRICS else metric == "silhouette"


def _alike_metrics(board: Leaderboard) -> list[str]:
    first = board._leading_metric or next(iter(board))
    return list(filter(_ends_at_one, board)) if _ends_at_one(first) else [first]


def _parameters(board: Leaderboard) -> tuple[Integers, Array, list[Any]]:
    """Each run's place on the axis, the position of each place, and their names unless numbers."""
    names, n_parts = board._names, board._n_parts
    if n_parts > 2:
        raise ValueError(
            f"The runs' names have {n_parts} parts, but must be a parameter or (parameter, seed). "
            "Use board.to_pandas(details=True) to choose among them."
        )
    parameters: Any = [name[0] for name in names] if n_parts else names
    with suppress(TypeError, ValueError):
        if (numbers := _as_numbers(parameters)).ndim == 1 and np.isfinite(numbers).all():
            positions, places = np.unique(numbers, return_inverse=True)
            if len(positions) == len(set(parameters) if n_parts else parameters):
                return places, positions, []
    codes, texts = number_objects(parameters)
    return codes.astype(np.int64), np.arange(len(texts)), list(map(str, texts))


def _as_numbers(names: Any) -> Array:
    """Text such as "0.5" is a number here too, but not "1_0", which Python reads as 10."""
    is_numeric = isinstance(names, np.ndarray) and names.dtype != object
    return np.array(
        names if is_numeric else [math.nan if "_" in str(x) else x for x in names], float
    )


def _spread(values: Array, places: Integers, n_places: int) -> tuple[Array, Array, Array]:
    """The mean, the least and the largest value at each place, NaN aside."""
    is_known, (low, high) = ~np.isnan(values), np.full((2, n_places), np.nan)
    np.fmin.at(low, places, values)
    np.fmax.at(high, places, values)
    totals = np.bincount(places[is_known], values[is_known], n_places)
    return ratio(totals, np.bincount(places[is_known], minlength=n_places), np.nan), low, high


def _is_wide(positions: Array) -> bool:
    """Whether they grow by factors, or count from 1 to thousands. Even steps near 0 do neither."""
    low, middle, high = positions[[0, len(positions) // 2, -1]]
    return bool(low > 0 and (high >= 200 * low >= 200 or (high >= 30 * low and high > 4 * middle)))


def _largest_clusters(
    overlaps: Overlaps, names: list[Array], most: int
) -> tuple[Integers, Integers, Integers]:
    """The rows and columns to draw, with matched pairs first and in step, and their counts."""
    by_size = [
        np.argsort(-x.sizes[: len(named)], stable=True)
        for x, named in zip(overlaps.sides, names, strict=True)
    ]
    partner = np.full(len(names[TRUE]), -1)
    matched_rows, matched_columns = matched_clusters(overlaps, names)
    partner[matched_rows] = matched_columns

    rows = by_size[TRUE][:most]
    rows = rows[np.argsort(partner[rows] < 0, stable=True)]
    diagonal = partner[rows][partner[rows] >= 0]
    others = by_size[PRED][np.isin(by_size[PRED], diagonal, invert=True)]
    columns = np.concatenate([diagonal, others[: most - len(diagonal)]])

    places = [np.full(len(side.sizes), -1) for side in overlaps.sides]
    places[TRUE][rows], places[PRED][columns] = np.arange(len(rows)), np.arange(len(columns))
    at_row, at_column = (places[side][overlaps.sides[side].clusters] for side in (TRUE, PRED))
    shown = (at_row >= 0) & (at_column >= 0)
    counts = np.zeros((len(rows), len(columns)), np.int64)
    counts[at_row[shown], at_column[shown]] = overlaps.counts[shown]
    return rows, columns, counts


def _scale(scores: Array, metric: str | None) -> tuple[float, float]:
    """The range of the scores, or if they are all alike, that of the metric."""
    finite = scores[np.isfinite(scores)] if np.isfinite(scores).any() else np.zeros(1)
    low, high = float(finite.min()), float(finite.max())
    if high - low > 1e-12:
        return low, high
    floor = METRICS[metric].low if metric in METRICS else 0.0
    return min(low, floor if math.isfinite(floor) else 0.0), max(high, 1.0)


def _new_axes(width: float, height: float) -> Axes:
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()


def _tick(name: object, width: int = 24) -> str:
    return "unassigned" if name is None else as_text(str(name), width)


def _name_ticks(ax: Axes, rows: Sequence[Any], columns: Sequence[Any]) -> None:
    _set_ticks(ax.yaxis, rows, rotates=False)
    _set_ticks(ax.xaxis, columns, rotates=True)


def _set_ticks(axis: Any, names: Sequence[Any], rotates: bool) -> None:
    places = range(0, len(names), -(-len(names) // _MOST_TICKS))
    texts = [_tick(names[place]) for place in places]
    crowded = rotates and len(texts) * (1 + max(map(len, texts))) > 55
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
