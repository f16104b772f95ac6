"""A list of labellings of any sizes, such as the masks of a batch, as one long labelling."""

from collections.abc import Mapping, Sized
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import ArgumentError

from .containers import as_array, as_container, library_of
from .encoding import NAMES
from .ids import Align, check_same_order, ids_of
from .layouts import check_layouts, layouts_of
from .samples import Sample, neighbours
from .shapes import common_shape
from .stacks import check_rows, row_of

_N_INSPECTED = 4  # entries of a list


def is_listed(labels: Any) -> bool:
    """Whether these are a list of labellings, and not of labels."""
    first = labels[0] if isinstance(labels, list | tuple) and labels else ""
    is_one_label = isinstance(first, str | bytes) or getattr(first, "ndim", 1) == 0
    return isinstance(first, Sized) and not is_one_label


def end_to_end(arguments: Mapping[str, Any], align: Align) -> tuple[dict[str, Array], list[int]]:
    """Each argument as a flat array, and the length of each labelling in those."""
    given = {name: as_container(entries, name) for name, entries in arguments.items()}
    common_shape({name: (len(entries),) for name, entries in given.items()})
    rows = []
    for place, row in enumerate(zip(*given.values(), strict=True)):
        named = {f"{name}[{place}]": entry for name, entry in zip(given, row, strict=True)}
        if align == "id" or any(isinstance(entry, Mapping) for entry in row):
            raise ArgumentError("To join by id, pass one true, one pred, and groups= by id too.")
        remedy = "Put them in one order, or pass align='position'."
        check_same_order([(name, ids_of(x)) for name, x in named.items()], align, remedy).warn()
        arrays = {name: _exactly(entry, name) for name, entry in named.items()}
        common_shape({name: array.shape for name, array in arrays.items()})
        if place < _N_INSPECTED:
            samples = [Sample.of(array) for array in arrays.values()][:2]
            check_layouts(list(map(layouts_of, samples)), list(arrays)[:2])
        rows.append([array.reshape(-1) for array in arrays.values()])
    flat = map(_concatenated, zip(*rows, strict=True))
    return dict(zip(given, flat, strict=True)), [len(row[0]) for row in rows]


def check_entries(flat: Mapping[str, Array], lengths: list[int]) -> None:
    """Refuse labellings that were put `end_to_end` to be pooled, if each has its own numbering."""
    ends, filled = np.cumsum(lengths), np.flatnonzero(lengths)
    spans = [slice(ends[x] - lengths[x], ends[x]) for x in filled[neighbours(len(filled))]]
    check_rows([[row_of(flat[name][span]) for name in NAMES] for span in spans], NAMES)


def _exactly(labels: Any, name: str) -> Array:
    """NumPy would turn a list's mixed labels into text, and a column's integers into floats."""
    labels = as_container(labels, name)
    if isinstance(labels, np.ndarray):
        return labels
    if library_of(labels) and (array := as_array(labels)).dtype.kind in "iub":
        return array
    as_list = getattr(labels, "to_list", None) or getattr(labels, "to_pylist", None)
    return np.array(as_list() if as_list else labels, object)


def _concatenated(arrays: tuple[Array, ...]) -> Array:
    if len({array.dtype.kind for array in arrays}) > 1:
        arrays = tuple(array.astype(object) for array in arrays)
    is_masked = any(map(np.ma.isMaskedArray, arrays))
    return np.asanyarray((np.ma.concatenate if is_masked else np.concatenate)(arrays))
