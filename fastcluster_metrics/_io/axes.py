"""The names and coordinates of two arrays' axes, which show whether they pair by position."""

import copy

import numpy as np

from fastcluster_metrics._counting.views import StoredView
from fastcluster_metrics._labels.containers import library_of
from fastcluster_metrics._labels.ids import Align, are_transposed, is_one_grid
from fastcluster_metrics._messages import setting

from .files import File
from .rows import Volume


def with_axes_alike(truth: File, pred: File, how: Align) -> tuple[File, File]:
    """With "id", the axes are matched by their names. With "position", they stay as stored."""
    if how is None:
        check_axes_alike(pred, truth)
    if how != "id":
        return truth, pred
    names = [_names(file) for file in (truth, pred)]
    order = names[0] if all(names) else sorted(names[0] + names[1], reverse=True)  # z, y, x
    if not order:
        raise ValueError(f"arrays with no named axes have no ids. Leave out {setting(align='id')}.")
    return _in_order(truth, order), _in_order(pred, order)


def check_axes_alike(file: File, other: File) -> None:
    ours, theirs = _volume(file), _volume(other)
    as_stored = f"To pair the entries as they are stored, pass {setting(align='position')}."
    backwards = [{x for x in volume.axes if x[0] == "-"} for volume in (ours, theirs)]
    if are_transposed(_names(file), _names(other)) or backwards[0] != backwards[1]:
        shown = [", ".join(volume.axes) or "unnamed" for volume in (ours, theirs)]
        raise ValueError(
            f"its axes are {shown[0]}, and those of {other.path} are {shown[1]}. To match them by "
            f"name and direction, pass {setting(align='id')}. {as_stored}"
        )
    for name in ours.coordinates.keys() & theirs.coordinates.keys():
        places = ours.coordinates[name], theirs.coordinates[name]
        if not np.array_equal(*places) and not is_one_grid(*places):
            raise ValueError(
                f"its coordinates along {name!r} are not those of {other.path}. Line the two up, "
                f"as xarray.align does. {as_stored}"
            )


def _volume(file: File) -> Volume:
    if library_of(grid := file.index) != "xarray":
        return file.volume or Volume(None)
    coordinates = {str(name).lower(): np.asarray(x) for name, x in grid.indexes.items()}
    return Volume(file.array, None, [str(name).lower() for name in grid.dims], coordinates)


def _names(file: File) -> list[str]:
    """Those of the axes that are longer than 1."""
    volume = _volume(file)
    return [
        x.removeprefix("-") for x, n in zip(volume.axes, file.array.shape, strict=False) if n > 1
    ]


def _in_order(file: File, order: list[str]) -> File:
    if not (axes := _volume(file).axes):
        return file
    if sorted(_names(file)) != sorted(order):
        raise ValueError(f"the axes of {file.path} are not named {', '.join(order)}.")
    names = [name.removeprefix("-") for name in axes]
    places = sorted(
        range(len(axes)), key=lambda x: order.index(names[x]) if names[x] in order else -1
    )
    original, file = file, copy.copy(file)
    file.original = original
    file.array = StoredView(
        file.array, places, [x for x, name in enumerate(axes) if name[0] == "-"]
    )
    file.shape, file.index = tuple(side for side in file.array.shape if side != 1), None
    return file
