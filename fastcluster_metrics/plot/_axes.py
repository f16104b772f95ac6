"""What the pictures share: new figures, names on the axes and numbers in cells."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._display import as_text

MOST_TICKS, MOST_NAMES = 50, 150
_MOST_NUMBERED = 16  # rows or columns whose cells still have room for a number


def new_axes(width: float, height: float) -> Axes:
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()


def tick(name: object, width: int = 24) -> str:
    return "unassigned" if name is None else as_text(str(name), width)


def _shared_start(texts: list[str]) -> str:
    pairs = zip(min(texts), max(texts), strict=False)
    return "".join(x for x, _ in itertools.takewhile(lambda x: x[0] == x[1], pairs))


def short_names(names: Sequence[Any], width: int) -> list[str]:
    """Long paths lose the folders and the ending that they all share, and then their middle."""
    texts = [x if x is None else str(x) for x in names]
    paths = [text for text in texts if text is not None]
    if len(paths) > 1 and max(map(len, paths)) > width:
        start = _shared_start(paths).rfind("/") + 1
        ending = _shared_start([path[start:][::-1] for path in paths])
        end = max(ending.rfind("/"), ending.rfind(".")) + 1
        texts = [x and (x[start : len(x) - end] or x) for x in texts]
    ticks = [tick(text, width) for text in texts]
    return ticks if len(set(ticks)) == len(set(texts)) else [tick(x, 3 * width) for x in texts]


def name_ticks(ax: Axes, rows: Sequence[Any], columns: Sequence[Any]) -> None:
    set_ticks(ax.yaxis, rows, rotates=False, most=MOST_NAMES)
    set_ticks(ax.xaxis, columns, rotates=True, most=MOST_NAMES)


def grid_axes(rows: Sequence[Any], columns: Sequence[Any]) -> Axes:
    """A figure with room for each name."""
    across, down = (max(5, 0.125 * min(len(x), MOST_NAMES)) for x in (columns, rows))
    left, below = (0.065 * max(map(len, short_names(x, 32))) for x in (rows, columns))
    return new_axes(across + left + 1.8, down + below + 0.6)


def set_ticks(axis: Any, names: Sequence[Any], rotates: bool, most: int = MOST_TICKS) -> None:
    places = range(0, len(names), -(-len(names) // most))
    texts = short_names([names[place] for place in places], 32)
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


def equal_digits(values: Array) -> list[str]:
    """With four digits in the largest, and as many places in all."""
    largest = float(abs(values[np.isfinite(values)]).max(initial=0)) or 1.0
    if not 1e-3 <= largest < 1e7:
        return [f"{value:.3e}" for value in values]
    places = max(0, 4 - math.ceil(math.log10(largest)))
    return [f"{value:z.{places}f}" for value in values]


def percent(share: float) -> str:
    """Rounded down, so that only full coverage reads as 100%."""
    return f"{np.floor(1000 * share + 1e-9) / 10:g}%"
