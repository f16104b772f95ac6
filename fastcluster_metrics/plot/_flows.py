"""The flows of items from old clusters to new ones."""

from collections import Counter
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from fastcluster_metrics import Diff
from fastcluster_metrics._errors import check_positive_integer

from ._axes import new_axes, tick

_COLOURS = {"stayed": "#0b61a4", "moved out": "#e08214", "moved in": "#e08214"}
_COLOURS |= {"removed": "#8c8c8c", "added": "#8c8c8c"}
_LEGEND = {
    "stayed": "within the event",
    "moved out": "from or to another",
    "added": "added or removed",
}
_MOST_NODES = 4  # clusters on each side of an event
_LINE, _TOTAL = 1.0, 3.0  # the least height of a node's place, and that of an event's items

Node = tuple[int, str]  # its rank among the kinds of node, and its text


def diff(found: Diff, /, *, max_events: int = 6, ax: Axes | None = None) -> Axes:
    """Draw the flows of the largest events, from the old clusters on the left to the new ones.

    Each event has its own scale, and every node its number of items.

    Parameters
    ----------
    found : Diff
        The result of `diff`.
    max_events : int, default=6
        The most events to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> found = fastcluster_metrics.diff([0, 0, 0, 0, 1, 1], [5, 5, 6, 6, 7, 7])
    >>> plot.diff(found).figure.savefig("flows.png")
    """
    if not isinstance(found, Diff):
        raise TypeError(f"Pass the Diff that diff gives, not a {type(found).__name__}.")
    check_positive_integer("max_events", max_events)
    events = found.events(max_events)
    shown = [place for place, n_changed in enumerate(events["changed"]) if n_changed]
    every = [_ribbons(found.flows(x), events["old"][x], events["new"][x]) for x in shown]
    places = [[_places(ribbons, side) for side in (0, 1)] for ribbons in every]
    heights = [1.8 + max(extent for _, extent in sides) for sides in places]
    ax, top = ax or new_axes(8, 1.3 + 0.19 * sum(heights)), 0.0
    for event, ribbons, sides, height in zip(shown, every, places, heights, strict=True):
        title = f"{events['kind'][event]}: {events['changed'][event]:,} changed"
        ax.text(0.5, top + 0.7, title, ha="center", va="center", weight="bold", size="small")
        _draw(ax, ribbons, [nodes for nodes, _ in sides], top + 1.3)
        top += height
    used = {_COLOURS[how] for ribbons in every for _, _, how in ribbons}
    handles = [
        Patch(color=_COLOURS[x], alpha=0.5, label=y)
        for x, y in _LEGEND.items()
        if _COLOURS[x] in used
    ]
    if handles:
        style: dict[str, Any] = {"frameon": False, "fontsize": "small", "ncols": 3}
        ax.legend(handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), **style)
    for x, text, side in (-0.04, "old", "right"), (1.04, "new", "left"):
        ax.text(x, 0.5, text if shown else "", ha=side, va="center", style="italic")
    ax.set(xlim=(-0.65, 1.65), ylim=(max(top, 1), 0))
    ax.set_axis_off()
    ax.set_title("\n".join(found.summary) if shown else "Nothing has changed.", size="medium")
    return ax


def _ribbons(flows: list[Any], old: list[Any], new: list[Any]) -> Counter[tuple[Node, Node, str]]:
    """The small clusters of an event share a node, as does all that is outside it."""

    def nodes_of(labels: list[Any]) -> dict[Any, Node]:
        n_named = _MOST_NODES - (len(labels) > _MOST_NODES)
        rest = n_named, f"{len(labels) - n_named:,} more clusters"
        return {
            x: (place, tick(x, 22)) if place < n_named else rest for place, x in enumerate(labels)
        }

    left, right, ribbons = nodes_of(old), nodes_of(new), Counter[tuple[Node, Node, str]]()
    for before, after, n_items, how in flows:
        outside = _MOST_NODES + (how in ("added", "removed")), how
        ribbons[left.get(before, outside), right.get(after, outside), how] += n_items
    return ribbons


def _places(ribbons: Counter[Any], side: int) -> tuple[dict[Node, tuple[float, int]], float]:
    """The top and the items of each node on one side, and the height of all."""
    sizes = Counter[Node]()
    for ends, n_items in ribbons.items():
        sizes[ends[side]] += n_items
    nodes, top = {}, 0.0
    for node in sorted(sizes):
        height = _TOTAL * sizes[node] / sizes.total()
        room = max(_LINE, height + 0.25)
        nodes[node], top = (top + (room - height) / 2, sizes[node]), top + room
    return nodes, top


def _draw(ax: Axes, ribbons: Counter[Any], sides: list[Any], top: float) -> None:
    scale, x = _TOTAL / ribbons.total(), np.linspace(0, 1, 40)
    for side, nodes in enumerate(sides):
        for (rank, text), (start, n_items) in nodes.items():
            colour, middle = (
                "#222222" if rank < _MOST_NODES else _COLOURS[text],
                top + start + scale * n_items / 2,
            )
            ax.barh(
                middle, 0.02, max(0.06, scale * n_items), side - 0.02 * (1 - side), color=colour
            )
            style: dict[str, Any] = {"va": "center", "size": "small", "parse_math": False}
            style |= {
                "ha": ("right", "left")[side],
                "style": "normal" if rank < _MOST_NODES else "italic",
            }
            ax.text(side + (-0.04, 0.04)[side], middle, f"{text} ({n_items:,})", **style)
    filled = [{node: top + start for node, (start, _) in nodes.items()} for nodes in sides]
    for (left, right, how), n_items in sorted(ribbons.items()):
        edge = filled[0][left] + (filled[1][right] - filled[0][left]) * x * x * (3 - 2 * x)
        ax.fill_between(
            x, edge, edge + scale * n_items, color=_COLOURS[how], alpha=0.45, linewidth=0.3
        )
        filled[0][left] += scale * n_items
        filled[1][right] += scale * n_items
