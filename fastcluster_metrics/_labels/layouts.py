"""Arrays whose entries are not each an item: one-hot rows, colours, and ids beside their labels.

Any small image may look like one of them by chance. So each side is judged by itself, and it takes
strong evidence on one side, or some on both, to refuse them.
"""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import LayoutError

from .samples import Sample, line_axes, long_axes

Layouts: TypeAlias = Mapping[tuple[str, int], int]  # the evidence, by layout and axis

_SLIGHT, _SOME, _STRONG = 1, 2, 3  # Two sides whose evidence adds up to strong are refused.
_MOST_COLUMNS = 16  # of a table that has a column of ids

# What each layout looks like, and how to get its labels.
_WORDS = {
    "classes": (
        "one-hot or probability arrays, with the classes along axis {axis}",
        "To score the classes, pass .argmax(axis={axis}) of each, masked where an item has none.",
    ),
    "colours": (
        "colour images, with the channels along axis {axis}",
        "To score the colours, give each pixel one number, as np.moveaxis(image, {axis}, -1)"
        "[..., :3] @ [65536, 256, 1] does.",
    ),
    "ids": (
        "tables of ids and labels, with the columns along axis {axis}",
        "To join them by id, pass a mapping from id to label for each, as dict(zip(ids, labels)).",
    ),
}


def layouts_of(sample: Sample) -> Layouts:
    found, axes = {}, long_axes(sample.shape)
    for axis in line_axes(sample.shape):
        lines, is_last = sample.lines(axis), axis == axes[-1]
        if lines.dtype.kind in "biuf":
            found["classes", axis] = _as_classes(lines, _least_filled(sample.shape, axis))
            if lines.shape[1] in (3, 4) and (is_last or len(axes) > 2):
                found["colours", axis] = _as_colours(lines[:, :3], is_last and len(axes) > 2)
        if len(axes) == 2 and lines.shape[1] <= min(_MOST_COLUMNS, len(lines) // 2):
            found["ids", axis] = _as_ids(lines)
    return found


def check_layouts(layouts: Sequence[Layouts], names: Sequence[str]) -> None:
    true, pred = layouts
    for (layout, axis), evidence in true.items():
        if evidence + pred.get((layout, axis), 0) >= _STRONG:
            looks, remedy = (words.format(axis=axis) for words in _WORDS[layout])
            raise LayoutError(f"{' and '.join(names)} look like {looks}.", remedy)


def are_one_hot(rows: Array) -> bool:
    return _as_classes(rows, 0.75) >= _SOME


def _least_filled(shape: tuple[int, ...], axis: int) -> float:
    """The share of items with a class that it takes, where the background may have none.

    A few binary masks of a batch often do not overlap, and nor do the rows of a sparse image.
    """
    first, *others = long_axes(shape)
    if shape[axis] > _MOST_COLUMNS or shape[axis] == max(shape):
        return 0.75
    return 0.05 if axis != first or not others[1:] else 0.75 if shape[axis] < 5 else 0.4


def _as_classes(lines: Array, least_filled: float) -> int:
    """Each line adds up to 1, or to 0 for an item that has no class."""
    if lines.size < 8 or not 0 < lines.max() <= 1 or lines.min() < 0:
        return 0
    totals = lines.sum(axis=1, dtype=float)
    is_whole = abs(totals - 1) <= 0.05
    is_nearly_full = is_whole.mean() >= 0.75
    has_enough = is_whole.mean() >= least_filled and np.count_nonzero(is_whole) >= 8
    if not (is_nearly_full or has_enough) or totals[~is_whole].any():
        return 0
    if not np.ptp(lines[is_whole].argmax(axis=1)):  # A full mask beside an empty one is like this.
        return _SLIGHT
    return _STRONG if is_nearly_full and len(lines) >= 64 else _SOME


def _as_colours(pixels: Array, are_channels_last: bool) -> int:
    """Few colours from 0 to 255, whose channels differ and change together."""
    if len(pixels) < 12 or not 0 <= pixels.min() < pixels.max() <= 255:
        return 0
    is_large, is_grey = len(pixels) >= 48, (pixels == pixels[:, :1]).all(axis=1)
    if is_grey.all():
        return _SOME if are_channels_last and is_large else 0
    is_scaled = pixels.dtype.kind == "f" and pixels.max() <= 1 and (pixels % 1).any()
    pixels = np.rint(pixels * 255.0 if is_scaled else pixels * 1.0)
    if pixels.max() < 64 or is_grey[pixels.any(axis=1)].mean() > 0.5:
        return 0
    n_colours = len(np.unique(pixels @ [65536, 256, 1]))
    if 4 * n_colours > len(pixels):
        return 0
    # Three masks of a batch combine into many more colours than one of them has labels.
    n_values = min(len(np.unique(channel)) for channel in pixels.T)
    is_palette = are_channels_last or not (pixels % 32).any()  # as that of Pascal VOC
    if (is_palette and is_large) or (n_values >= 3 and n_colours <= 2 * n_values):
        return _STRONG if is_large else _SOME
    return 0


def _as_ids(rows: Array) -> int:
    """The first or the last column never repeats a value, and the other end does."""
    ids, labels = sorted((rows[:, end].tolist() for end in (0, -1)), key=_n_distinct, reverse=True)
    if _n_distinct(ids) < len(rows):
        return 0
    repeats = _n_distinct(labels) <= 0.75 * len(rows)
    if len(rows) < 16:  # So few labels often differ by chance.
        return _SOME if repeats and _are_listed(ids) else _SLIGHT
    # A sample of very many clusters repeats none.
    return _SOME if repeats or _are_listed(ids) != _are_listed(labels) else _SLIGHT


def _n_distinct(column: list[object]) -> int:
    try:
        return len(set(column))
    except TypeError:  # Such an entry under a mask is no label.
        return 0


def _are_listed(column: list[Any]) -> bool:
    """Whether they are text, or ascending numbers."""
    return not all(isinstance(x, Real) for x in column) or column == sorted(column)
