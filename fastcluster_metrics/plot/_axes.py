"""What the pictures share: new figures, names on the axes and numbers in cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fastcluster_metrics._display import as_text

MOST_TICKS = 50
_MOST_NUMBERED = 16  # rows or columns whose cells still have room for a number


def new_axes(width: float, height: float) -> Axes:
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()


def tick(name: object, width: int = 24) -> str:
    return "unassigned" if name is None else as_text(str(name), width)


def name_ticks(ax: Axes, rows: Sequence[Any], columns: Sequence[Any]) -> None:
    set_ticks(ax.yaxis, rows, rotates=False)
    set_ticks(ax.xaxis, columns, rotates=True)


def set_ticks(axis: Any, names: Sequence[Any], rotates: bool) -> None:
    places = range(0, len(names), -(-len(names) // MOST_TICKS))
    texts = [tick(names[place]) for place in places]
    crowded = rotates and len(texts) * (1 + max(map(len, texts))) > 55
    size = "x-small" if len(texts) > 20 else "medium"
    # A label with dollar signs is not a formula.
    axis.set_ticks(places, texts, parse_math=False, size=size, rotation=90 * crowded)


def number_cells(ax: Axes, image: Any, style: str, most: int = _MOST_NUMBERED) -> None:
    values = image.get_array()
    if max(values.shape) > most:
        return
    for row, column in np.argwhere(~np.ma.getmaskarray(values)):
        value = values[row, column]
        red, green, blue, _ = image.to_rgba(value)
        colour = "white" if 0.3 * red + 0.6 * green + 0.1 * blue < 0.53 else "black"
        ax.text(
            column, row, f"{value:{style}}", color=colour, size="small", ha="center", va="center"
        )


def percent(share: float) -> str:
    """Rounded down, so that only full coverage reads as 100%."""
    return f"{np.floor(1000 * share + 1e-9) / 10:g}%"
