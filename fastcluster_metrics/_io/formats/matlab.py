"""MATLAB's files. A field of a struct is NAME/FIELD, and an entry of a cell array NAME/1."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np

from fastcluster_metrics._counting.views import StoredView
from fastcluster_metrics._errors import missing

from ..options import Options
from ..rows import Volume
from ..source import Source
from .binary import chosen_array, opening
from .stores import open_hdf5

_NUMBERS = b"double", b"single", b"logical", b"int", b"uint"


def read_matlab(source: Source, options: Options) -> Volume:
    is_hdf5 = source.start.startswith(b"MATLAB 7.3")
    arrays = dict(_in_version_7_3(source) if is_hdf5 else _in_version_5(source, options))
    if not arrays:
        raise ValueError(
            "it has no such array of numbers. MATLAB's tables, strings and categoricals are not "
            "read: save double(x), or use writetable."
        )
    return Volume(arrays[chosen_array(options.part, lambda: list(arrays), arrays.__contains__)])


def _in_version_5(source: Source, options: Options) -> Iterator[tuple[str, Any]]:
    from scipy.io import loadmat, whosmat

    file = source.uncompressed()
    with opening("MATLAB file"):
        wanted = [
            x for x, *_ in whosmat(file, appendmat=False) if x == options.part.partition("/")[0]
        ]
        variables = loadmat(
            file, appendmat=False, simplify_cells=True, variable_names=wanted or None
        )
    for name, value in variables.items():
        yield from () if name.startswith("__") else _arrays_in(name, value)


def _arrays_in(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Single numbers and texts are no labels. A cell array of them is."""
    is_cell = isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype.kind == "O")
    if isinstance(value, dict):
        for field, member in value.items():
            yield from _arrays_in(f"{name}/{field}", member)
    elif is_cell and not all(np.isscalar(x) or not np.size(x) for x in _entries(value)):
        for number, member in enumerate(_entries(value), 1):
            yield from _arrays_in(f"{name}/{number}", member)
    elif is_cell:
        labels = [x if np.isscalar(x) else None for x in _entries(value)]
        yield name, np.array(labels, object).reshape(np.shape(value), order="F")
    elif getattr(value, "ndim", 0) and not value.dtype.names:
        yield name, np.strings.rstrip(value) if value.dtype.kind == "U" else value


def _entries(cell: Any) -> Any:
    return cell if isinstance(cell, list) else cell.ravel("F")


def _in_version_7_3(source: Source) -> Iterator[tuple[str, Any]]:
    """This is HDF5, in which MATLAB's first axis is the last."""
    if not find_spec("h5py"):
        raise ValueError(missing("h5py", "volumes"))
    root, names = open_hdf5(source), list[str]()
    root.visit(names.append)
    for name in names:
        member = root[name]
        is_numeric = member.attrs.get("MATLAB_class", b"").startswith(_NUMBERS)
        is_array = getattr(member, "size", 0) > 1 and "MATLAB_empty" not in member.attrs
        if is_numeric and is_array and not name.startswith("#"):
            yield name, StoredView(member, range(member.ndim)[::-1])
