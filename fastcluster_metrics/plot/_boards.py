"""The scores of many runs, groups or cuts."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._display import as_text
from fastcluster_metrics._errors import check_positive_integer
from fastcluster_metrics._labels.arrays import number_objects
from fastcluster_metrics._metrics.sums import ratio
from fastcluster_metrics._registry import REGISTRY
from fastcluster_metrics._results.leaderboard import Leaderboard

from ._axes import MOST_TICKS, equal_digits, new_axes, percent, set_ticks, short_names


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
    _check_board(board)
    check_positive_integer("max_runs", max_runs)
    metric = metric or leading_metric(board)
    values, order = board[metric], board.order(metric, most=max_runs)
    keys = [column[order].tolist() for column in board.key_columns]
    names = short_names([x if keys[1:] else x[0] for x in zip(*keys, strict=True)], 48)
    ax = ax or new_axes(5.5 + 0.08 * max(map(len, names)), 1.2 + 0.28 * len(order))
    lengths = np.nan_to_num(values[order], posinf=0, neginf=0)
    ax.barh(range(len(order)), lengths)
    texts, shows_coverage = equal_digits(values[order]), _coverage_differs(board)
    if shows_coverage:
        shares = zip(texts, board.coverage[order], strict=True)
        texts = [f"{text}  ({percent(share)} covered)" for text, share in shares]
    for row, text in enumerate(np.where(np.isnan(values[order]), "failed", texts)):
        # Left of a negative bar, its number would run into the names.
        end = max(0, lengths[row]), row
        ax.annotate(text, end, (3, 0), textcoords="offset points", va="center")
    noun = ", ".join(str(name) for name in board.key_names if name is not None)
    ax.set_yticks(range(len(order)), names, parse_math=False)
    ax.set(xlabel=metric, ylim=(len(order) - 0.4, -0.6))
    ax.set_ylabel(as_text(noun), parse_math=False)
    low, high = min(0, lengths.min()), max(0, lengths.max())
    span = high - low or 1
    ax.set_xlim(low - 0.02 * span * (low < 0), high + span * (0.55 if shows_coverage else 0.18))
    if low < 0:
        ax.axvline(0, color="black", linewidth=0.8)
    ax.spines[["top", "right"]].set_visible(False)
    if len(order) < len(board):
        ax.set_title(f"{len(order)} of {len(board):,} {'rows' if noun else 'runs'}")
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
    _check_board(board)
    names = [metric] if isinstance(metric, str) else list(metric or _alike_metrics(board))
    columns, (places, positions, texts) = {x: board[x] for x in names}, _parameters(board)
    ax, is_short = ax or new_axes(7, 4.5), len(positions) <= MOST_TICKS

    def draw(on: Axes, name: str, values: Array, **style: Any) -> None:
        mean, low, high = _spread(values, places, len(positions))
        (line,) = on.plot(
            positions, mean, marker="o" if is_short else "", markersize=4, label=name, **style
        )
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
        set_ticks(ax.xaxis, texts, rotates=True)
    elif _is_wide(positions):
        ax.set_xscale("log")
        ax.xaxis.set_minor_formatter(NullFormatter())
        ax.update_datalim([(positions[0], 0), (positions[-1], 0)], updatey=False)  # Some may fail.
    elif (positions == positions.round()).all():
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    level, repeats = (*board.key_names, None)[:2]
    ax.set_xlabel(as_text(str(level or "parameter")), parse_math=False)
    ax.set_ylabel(names[0] if len(names) == 1 else "score")
    if len(lines) > 1:
        ax.legend(
            handles=lines,
            loc="upper left",
            bbox_to_anchor=(1 + 0.12 * (lines[-1].axes is not ax), 1),
            frameon=False,
        )
    notes = []
    if len(positions) < len(board):
        notes.append(f"mean and range over {as_text(str(repeats or 'seeds'))}")
    if board.errors:
        notes.append(f"{len(board.errors):,} of {len(board):,} failed")
    ax.set_title("; ".join(notes), size="medium", parse_math=False)
    ax.grid(alpha=0.3)
    return ax


def leading_metric(board: Leaderboard) -> str:
    return next(filter(board.directions.get, board), next(iter(board)))


def _coverage_differs(board: Leaderboard) -> bool:
    known = board.coverage[~np.isnan(board.coverage)]
    return bool((known != known[:1]).any())


def _ends_at_one(metric: str) -> bool:
    return metric in REGISTRY and REGISTRY[metric].high == 1


def _alike_metrics(board: Leaderboard) -> list[str]:
    first = leading_metric(board)
    return list(filter(_ends_at_one, board)) if _ends_at_one(first) else [first]


def _parameters(board: Leaderboard) -> tuple[Integers, Array, list[Any]]:
    """Each run's place on the axis, the position of each place, and their names unless numbers."""
    parameters, n_parts = board.key_columns[0], len(board.key_names)
    if n_parts > 2:
        raise ValueError(
            f"The runs' names have {n_parts} parts, but must be a parameter or (parameter, seed). "
            "Use board.to_pandas(details=True) to choose among them."
        )
    with suppress(TypeError, ValueError):
        if (numbers := _as_numbers(parameters)).ndim == 1 and np.isfinite(numbers).all():
            positions, places = np.unique(numbers, return_inverse=True)
            if len(positions) == len(set(parameters) if n_parts > 1 else parameters):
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


def _check_board(board: Any) -> None:
    if not isinstance(board, Leaderboard):
        raise TypeError(
            f"Pass a Leaderboard, not a {type(board).__name__}. plot.intervals draws error bars."
        )
