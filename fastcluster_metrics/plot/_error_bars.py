"""Scores and differences with their intervals."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes

from fastcluster_metrics._display import as_text
from fastcluster_metrics._errors import check_positive_integer
from fastcluster_metrics._results.error_bars import Contenders, Difference, Interval, scopes

from ._axes import new_axes, percent, tick


def intervals(
    found: Mapping[Any, Interval] | Contenders, /, *, max_rows: int = 40, ax: Axes | None = None
) -> Axes:
    """Draw each score as a dot, with a line from its low bound to its high one.

    Differences get a line at 0. Runs that are no contenders are grey and hollow: overlapping
    intervals do not settle that, as the test is paired. Coverage is stated where it differs.

    Parameters
    ----------
    found : mapping of name to Interval, or Contenders
        The result of `intervals`, `compare` or `contenders`, or a dict of your own.
    max_rows : int, default=40
        The most rows to draw, from the first.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> table = Contingency.from_counts([[30, 10], [20, 40]])
    >>> found = fastcluster_metrics.intervals(table, unit="items")
    >>> plot.intervals(found).figure.savefig("intervals.png")
    """
    check_positive_integer("max_rows", max_rows)
    every = found.intervals if isinstance(found, Contenders) else found
    is_mapping = isinstance(every, Mapping) and len(every) > 0
    if not is_mapping or not all(isinstance(x, Interval) for x in every.values()):
        raise TypeError(
            "Pass the result of intervals, compare or contenders, or a dict with an Interval for "
            "each name."
        )
    rows = list(every.items())[:max_rows]
    names = [tick(str(name), 60) for name, _ in rows]
    if len({bar.coverage for bar in every.values()}) > 1:
        names = [
            f"{x} ({percent(y.coverage)} covered)" for x, (_, y) in zip(names, rows, strict=True)
        ]
    ax, legend = ax or new_axes(6.5 + 0.08 * max(map(len, names)), 1.5 + 0.3 * len(rows)), {}
    for row, (name, bar) in enumerate(rows):
        is_out = isinstance(found, Contenders) and name not in found
        colour, fill = ("grey", "white") if is_out else ("tab:blue", "tab:blue")
        ax.plot([bar.low, bar.high], [row, row], color=colour, marker="|")
        (dot,) = ax.plot(bar.value, row, "o", color=colour, markerfacecolor=fill)
        legend["worse than the best" if is_out else "contender"] = dot
    is_difference = all(isinstance(bar, Difference) for _, bar in rows)
    if is_difference:
        ax.axvline(0, color="black", linewidth=0.8, zorder=0)
    ax.set_xlabel("difference: the first run less the second" if is_difference else "score")
    if isinstance(found, Contenders):
        ax.set_xlabel(as_text(found.metric), parse_math=False)
        ax.legend(legend.values(), legend, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    ax.set_yticks(range(len(rows)), names, parse_math=False)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.ticklabel_format(axis="x", useOffset=False)
    ax.spines[["top", "right"]].set_visible(False)
    part = [f"{len(rows)} of {len(every):,} rows"] if len(rows) < len(every) else []
    ax.set_title("; ".join([*scopes(every.values()), *part]), size="medium", parse_math=False)
    return ax
