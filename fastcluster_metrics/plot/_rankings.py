"""Methods over datasets: their scores, the table of those, and their pairs."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from fastcluster_metrics import Ranking
from fastcluster_metrics._display import as_text, title_of
from fastcluster_metrics._errors import check_positive_integer

from ._axes import new_axes, number_cells, percent, tick

_CONTENDER, _OTHER = "#0b61a4", "#767676"
_NAME_WIDTH = 44


def ranking(found: Ranking, /, *, max_methods: int = 40, ax: Axes | None = None) -> Axes:
    """Draw each method's scores over the datasets, with the best mean on top.

    A dot is a dataset, a box spans the middle half of them, and a diamond is the mean. The methods
    that cannot be told from the best are blue, with their names in bold.

    Parameters
    ----------
    found : Ranking
        The result of `rank`.
    max_methods : int, default=40
        The most rows to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> board = evaluate_suite({"a": [0, 0, 1]}, {"a": {"lump": [0, 0, 0], "right": [1, 1, 0]}})
    >>> plot.ranking(rank(board, "ari")).figure.savefig("ranking.png")
    """
    names = _method_names(found, max_methods)
    if len(set(found.coverage.round(3).tolist())) > 1:
        names = [f"{x} ({percent(y)} covered)" for x, y in zip(names, found.coverage, strict=False)]
    n_datasets, rows = len(found.datasets), range(len(names))
    ax = ax or new_axes(
        6.2 + 0.08 * max(map(len, names)), 2.1 + (0.3 + 0.6 / len(rows)) * len(rows)
    )
    offsets = (np.arange(n_datasets) * 0.618034 + 0.5) % 1 * 0.5 - 0.25  # Equal scores spread out.
    for row, scores, is_contender in zip(rows, found.scores.T, found["contender"], strict=False):
        colour = _CONTENDER if is_contender else _OTHER
        low, high = np.quantile(scores[np.isfinite(scores)].tolist() or [0], [0.25, 0.75])
        ax.barh(row, high - low, 0.7, low, color=colour, alpha=0.15, linewidth=0)
        ax.plot(
            scores, row + offsets, ".", color=colour, alpha=0.55, markersize=6, markeredgewidth=0
        )
        ax.plot(found["mean"][row], row, **_diamond(is_contender))
    ax.set_yticks(rows, names, parse_math=False)
    for label, is_contender in zip(ax.get_yticklabels(), found["contender"], strict=False):
        label.set_fontweight("bold" if is_contender else "normal")
    means = ax.secondary_yaxis("right")
    means.set_yticks(
        rows, [f"{x:z.3f}" if abs(x) < 100 else f"{x:.4g}" for x in found["mean"][rows]]
    )
    means.tick_params(length=0)
    means.spines["right"].set_visible(False)
    means.set_ylabel("mean")
    ax.use_sticky_edges = False
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.set_xlabel(_scale_name(found), parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="x", alpha=0.3)
    ax.set_axisbelow(True)
    kinds = {True: "cannot be told from the best", False: "worse than the best"}
    shown = [x for x in kinds if x in found["contender"][rows]]
    handles: list[Any] = [Line2D([], [], label=f"mean: {kinds[x]}", **_diamond(x)) for x in shown]
    handles.append(Line2D([], [], color=_OTHER, marker=".", linestyle="", label="a dataset"))
    handles.append(Patch(color=_OTHER, alpha=0.15, linewidth=0, label="the middle half"))
    style: dict[str, Any] = {"frameon": False, "fontsize": "small", "handletextpad": 0.4}
    ax.legend(handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, **style)
    test = f"Wilcoxon's test against the best, p < {found.least_p_value:.2g}"
    about = [
        _extent(found, len(rows)),
        test if found._can_rule_out else "too few to tell methods apart",
    ]
    ax.set_title("; ".join(about[: 1 + (len(found) > 1)]), size="medium", pad=38)
    return ax


def ranking_table(
    found: Ranking, /, *, max_methods: int = 40, max_datasets: int = 100, ax: Axes | None = None
) -> Axes:
    """Draw `Ranking.table` as a heat map, with the best method first and the better scores darker.

    The datasets go from the easiest to the hardest, by their mean score.

    Parameters
    ----------
    found : Ranking
        The result of `rank`.
    max_methods, max_datasets : int, default=40 and 100
        The most columns and rows to draw. Of more datasets, those on which the methods differ most.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> board = evaluate_suite({"a": [0, 0, 1]}, {"a": {"lump": [0, 0, 0], "right": [1, 1, 0]}})
    >>> plot.ranking_table(rank(board, "ari")).figure.savefig("table.png")
    """
    names = _method_names(found, max_methods)
    check_positive_integer("max_datasets", max_datasets)
    scores, sign = np.ma.masked_invalid(found.scores[:, : len(names)]), found._sign
    rows = np.argsort(-scores.std(axis=1), kind="stable")[:max_datasets]
    rows = rows[np.argsort(-sign * scores[rows].mean(axis=1), kind="stable")]
    datasets = [tick(title_of(found.datasets[row]), _NAME_WIDTH) for row in rows]
    ax = ax or _grid_axes(datasets, names)
    colours = "Blues" if sign > 0 else "Blues_r"
    image = ax.imshow(scores[rows], colours, aspect="auto", interpolation="nearest")
    _name_grid(ax, image, datasets, names, _scale_name(found))
    if len(names) <= 16:
        number_cells(ax, image, "z.2f" if abs(scores).max() < 100 else ".3g", max(16, max_datasets))
    part = f"the {len(rows)} that differ most of " if len(rows) < len(found.datasets) else ""
    ax.set_title(part + _extent(found, len(names)), size="medium")
    return ax


def ranking_pairs(found: Ranking, /, *, max_methods: int = 40, ax: Axes | None = None) -> Axes:
    """Draw `Ranking.pairs` as a heat map: blue where the row's method is better than the column's.

    A star marks a difference that holds after Holm's correction for all pairs.

    Parameters
    ----------
    found : Ranking
        The result of `rank`.
    max_methods : int, default=40
        The most rows and columns to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> board = evaluate_suite({"a": [0, 0, 1]}, {"a": {"lump": [0, 0, 0], "right": [1, 1, 0]}})
    >>> plot.ranking_pairs(rank(board, "ari")).figure.savefig("pairs.png")
    """
    names, pairs = _method_names(found, max_methods), found.pair_columns
    (gaps, p_values), upper = (
        np.full((2, len(found), len(found)), np.nan),
        np.triu_indices(len(found), 1),
    )
    gaps[upper], gaps.T[upper] = pairs["difference"], -pairs["difference"]
    p_values[upper] = p_values.T[upper] = pairs["p_holm"]
    gaps, p_values = (x[: len(names), : len(names)] for x in (gaps, p_values))
    ax, most = ax or _grid_axes(names, names), abs(gaps[np.isfinite(gaps)]).max(initial=0) or 1
    colours = "RdBu" if found._sign > 0 else "RdBu_r"
    image = ax.imshow(gaps, colours, vmin=-most, vmax=most, aspect="auto", interpolation="nearest")
    _name_grid(ax, image, names, names, f"mean {as_text(found.metric)}: row less column")
    for row, column in np.argwhere(np.isfinite(gaps)):
        gap, star = gaps[row, column], "*" if p_values[row, column] < 1 - found.level else ""
        number = (f"{gap:+z.2f}" if most < 10 else f"{gap:+.3g}") if len(names) <= 16 else ""
        colour = "white" if abs(gap) > 0.6 * most else "black"
        if text := number + star:
            ax.text(column, row, text, color=colour, size="small", ha="center", va="center")
    star = f"* p < {1 - found.level:.2g} by Wilcoxon's test, with Holm's correction"
    ax.set_title(f"{_extent(found, len(names))}\n{star}", size="medium")
    return ax


def _method_names(found: Ranking, most: int) -> list[str]:
    if not isinstance(found, Ranking):
        raise TypeError(f"Pass the Ranking that rank gives, not a {type(found).__name__}.")
    check_positive_integer("max_methods", most)
    return [tick(title_of(name), _NAME_WIDTH) for name in found.methods[:most]]


def _diamond(is_contender: bool) -> dict[str, Any]:
    """Filled or hollow, so that print without colour tells them apart too."""
    fill, edge = (_CONTENDER, "white") if is_contender else ("white", "black")
    size = 9 if is_contender else 7
    return {"marker": "D", "linestyle": "", "markersize": size, "mfc": fill, "mec": edge}


def _scale_name(found: Ranking) -> str:
    return f"{as_text(found.metric)} ({'higher' if found._sign > 0 else 'lower'} is better)"


def _extent(found: Ranking, n_shown: int) -> str:
    methods = f", the best {n_shown} of {len(found):,} methods" if n_shown < len(found) else ""
    left_out = f" ({len(found.left_out):,} left out)" if found.left_out else ""
    return f"{found._n_datasets_in_words}{methods}{left_out}"


def _grid_axes(rows: list[str], columns: list[str]) -> Axes:
    """Room for every name."""
    across, down = 0.55 if len(columns) <= 16 else 0.2, 0.35 if len(rows) <= 16 else 0.2
    width = max(3.2, across * len(columns)) + 1.6 + 0.075 * max(map(len, rows))
    return new_axes(width, max(2, down * len(rows)) + 1 + 0.055 * max(map(len, columns)))


def _name_grid(ax: Axes, image: Any, rows: list[str], columns: list[str], scale: str) -> None:
    image.set_cmap(image.cmap.with_extremes(bad="lightgrey"))
    bar = ax.figure.colorbar(image, ax=ax, aspect=max(15, len(rows)))
    bar.set_label(scale, parse_math=False)
    style: dict[str, Any] = {"parse_math": False, "size": "small"}
    ax.set_yticks(range(len(rows)), rows, **style)
    ax.set_xticks(
        range(len(columns)), columns, rotation=45, ha="right", rotation_mode="anchor", **style
    )
