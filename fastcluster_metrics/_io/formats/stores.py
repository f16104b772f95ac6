"""HDF5 files and Zarr stores. Their arrays stay on disk, and are read as they are counted."""

import base64
import itertools
import os
import struct
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from fastcluster_metrics._counting.views import StoredView

from ..options import Options
from ..rows import Rows, Volume
from ..source import Source
from .annotated import is_annotated, read_annotated
from .binary import check_channels, check_filters, chosen_array, opening

_MOST_WATCHED = 10_000  # files of a Zarr array


def open_hdf5(source: Source) -> Any:
    import h5py

    if find_spec("hdf5plugin"):  # It adds zstd, Blosc and other filters.
        import_module("hdf5plugin")
    path = source.uncompressed()
    with opening("HDF5 file"):
        return source.cleanup.enter_context(h5py.File(path, "r"))


def read_hdf5(source: Source, options: Options) -> Rows | Volume:
    root = open_hdf5(source)
    if is_annotated(root):
        return read_annotated(root, options)
    array = check_filters(_chosen(root, options.part))
    if array.is_virtual:
        _check_sources(array)
    names = [dim.label or Path(dim[0].name if len(dim) else "").name for dim in array.dims]
    return _volume(array, names, array.parent, _fill_value(array), options)


def read_zarr(source: Source, options: Options) -> Rows | Volume:
    import zarr

    with opening("Zarr store"):
        kind = zarr.storage.LocalStore if source.entries else zarr.storage.ZipStore
        store = kind(source.file, read_only=True)
        try:  # A group's summary may be stale, and Zarr 3.1 confuses its names that differ in case.
            root = zarr.open_group(store, mode="r", use_consolidated=False)
        except (ValueError, OSError, AssertionError):  # It is an array. Zarr 3.0 only asserts.
            root = zarr.open_array(store, mode="r")
        source.cleanup.callback(store.close)
    if isinstance(root, zarr.Array) and options.part:
        raise ValueError(f"it is a single array. Leave out :{options.part}.")
    if not isinstance(root, zarr.Array) and is_annotated(root):
        _watch(source, "obs")
        return read_annotated(root, options)
    array = root if isinstance(root, zarr.Array) else _chosen(root, options.part)
    _watch(source, array.path)
    folder = array.path.rpartition("/")[0]
    group = {} if array is root else root[folder] if folder else root
    names = getattr(array.metadata, "dimension_names", None) or _names_in_ome(group)
    fill_value = _fill_value(array)
    if not names and (names := array.attrs.get("_ARRAY_DIMENSIONS")) and fill_value is None:
        fill_value = array.fill_value or None  # xarray keeps it here in version 2 of the format.
    return _volume(array, names or (), group, fill_value, options)


def _watch(source: Source, path: str) -> None:
    files = (Path(folder, x) for folder, _, names in os.walk(source.file / path) for x in names)
    source.watch(itertools.islice(files, _MOST_WATCHED))


def _levels(group: Any) -> Any:
    """What OME-Zarr says of an image that is stored at several scales, or None."""
    attributes = getattr(group, "attrs", {})
    levels = attributes.get("ome", attributes).get("multiscales")
    return levels[0] if isinstance(levels, list) and levels else None


def _names_in_ome(group: Any) -> list[str]:
    axes = (_levels(group) or {}).get("axes", ())
    return [axis if isinstance(axis, str) else axis["name"] for axis in axes]


def _chosen(root: Any, part: str) -> Any:
    """An image of OME-Zarr counts as one array, unless it has labels. Coordinates count as none."""

    def arrays(member: Any, path: str = "", depth: int = 16) -> Iterator[str]:
        if hasattr(member, "shape"):
            axes = getattr(getattr(member, "metadata", None), "dimension_names", None)
            is_coordinate = list(axes or member.attrs.get("_ARRAY_DIMENSIONS", ())) == [
                Path(path).name
            ]
            if not (is_coordinate or getattr(member, "is_scale", False)):
                yield path
        elif _levels(member):
            has_labels = "labels" in member
            yield from arrays(member["labels"], f"{path}/labels") if has_labels else [path]
        elif hasattr(member, "keys") and depth:  # Links may lead in a circle.
            for name in sorted(member):
                yield from arrays(member.get(name), f"{path}/{name}", depth - 1)

    def has(name: str) -> bool:
        return hasattr(member := root.get(name), "shape") or bool(_levels(member))

    name = chosen_array(part, lambda: [x.lstrip("/") for x in arrays(root)], has)
    member = root[name] if name else root
    return member if hasattr(member, "shape") else member[_levels(member)["datasets"][0]["path"]]


def _fill_value(array: Any) -> Any:
    """The value that netCDF and xarray store for a null."""
    value = array.attrs.get("_FillValue")
    if isinstance(value, str) and array.dtype.kind == "f":  # JSON cannot hold every float.
        (value,) = struct.unpack("<d", base64.b64decode(value))
    return None if value is None or array.dtype.kind not in "iuf" else np.ravel(value)[0]


def _volume(array: Any, names: Any, group: Any, fill_value: Any, options: Options) -> Volume:
    names = list(names) if len(names) == len(array.shape) and all(names) else []
    coordinates = {
        name.lower(): np.asarray(places[...])
        for name in names
        if getattr(places := group.get(name), "ndim", 0) == 1 and places.name != array.name
    }
    names = [name.lower() for name in names]
    for name, length in zip(names, array.shape, strict=False):
        if name in ("c", "channel", "channels") and length > 1:
            check_channels(options)
    stored = array if fill_value is None else StoredView(array, null=fill_value)
    return Volume(stored, None, names, coordinates)


def _check_sources(array: Any) -> None:
    """HDF5 reads zeros where a virtual dataset lacks a file, or a dataset in one."""
    import h5py

    own = Path(array.file.filename)
    folders = [*os.environ.get("HDF5_VDS_PREFIX", "").split(os.pathsep), str(own.parent)]
    for name, dataset in {(x.file_name, x.dset_name) for x in array.virtual_sources()}:
        places = (
            [own] if name == "." else [Path(x, y) for y in (name, Path(name).name) for x in folders]
        )
        if path := next(filter(Path.is_file, places), None):
            with opening(f"source {name} of its virtual dataset"), h5py.File(path, "r") as file:
                if dataset in file:
                    continue
        raise ValueError(
            f"its virtual dataset needs {dataset!r} in {name}, which is not found. Put that file "
            "beside this one."
        )
