"""Arrays of any dimension. All but .npz stay on disk, and are read as they are counted."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from fastcluster_metrics._errors import listed, warn

from ..options import Options
from ..rows import Rows, Volume
from ..source import Source
from .annotated import is_annotated, read_annotated


@contextmanager
def _opening(kind: str, remedy: str = "Write it again.") -> Iterator[None]:
    try:
        yield
    except (MemoryError, PermissionError):
        raise
    except Exception:  # Damaged bytes make these libraries raise a dozen types.
        raise ValueError(f"the {kind} is empty, truncated or corrupt. {remedy}") from None


def _chosen(part: str, names: Callable[[], list[str]], has: Callable[[str], bool]) -> str:
    """The array that was asked for, or else the only one."""
    if part and has(part):
        return part
    if len(found := names()) == 1 and not part:
        return found[0]
    problem = f"it has no array {part!r}, but" if part else "it holds"
    raise ValueError(f"{problem} {listed(found) or 'none'}. Choose one array as FILE:NAME.")


_NO_OBJECTS = "Or it holds Python objects: save it with np.save, as numbers or fixed-width text."


def read_npy(source: Source, options: Options) -> Volume:
    path = source.uncompressed()
    with _opening("array", _NO_OBJECTS):
        return Volume(np.lib.format.open_memmap(path, "r"))


def read_npz(source: Source, options: Options) -> Volume:
    file = source.cleanup.enter_context(source.uncompressed().open("rb"))
    with _opening("array", _NO_OBJECTS):
        arrays = source.cleanup.enter_context(np.load(file, allow_pickle=False))
    if options.holds_points and {"format", "shape", "data"} <= set(arrays.files):
        from scipy.sparse import load_npz

        return Volume(load_npz(file.name))
    name = _chosen(options.part, lambda: arrays.files, arrays.__contains__)
    with _opening("array", _NO_OBJECTS):
        return Volume(np.asarray(arrays[name]))


def read_hdf5(source: Source, options: Options) -> Rows | Volume:
    import h5py

    path = source.uncompressed()
    with _opening("HDF5 file"):
        root = source.cleanup.enter_context(h5py.File(path, "r"))
    return _from_group(root, options)


def read_zarr(source: Source, options: Options) -> Rows | Volume:
    import zarr

    with _opening("Zarr store"):
        kind = zarr.storage.LocalStore if source.entries else zarr.storage.ZipStore
        store = kind(source.file, read_only=True)
        root = zarr.open(store, mode="r")
        source.cleanup.callback(store.close)
    if isinstance(root, zarr.Array) and options.part:
        raise ValueError(f"it is a single array. Leave out :{options.part}.")
    return Volume(root) if isinstance(root, zarr.Array) else _from_group(root, options)


def _from_group(root: Any, options: Options) -> Rows | Volume:
    def arrays(group: Any, prefix: str = "", depth: int = 16) -> Iterator[str]:
        for name in sorted(group) if depth else ():  # Links may lead in a circle.
            if hasattr(member := group.get(name), "shape"):
                yield prefix + name
            elif hasattr(member, "keys"):
                yield from arrays(member, f"{prefix}{name}/", depth - 1)

    if is_annotated(root):
        return read_annotated(root, options)
    name = _chosen(
        options.part, lambda: list(arrays(root)), lambda x: hasattr(root.get(x), "shape")
    )
    if getattr(array := root[name], "is_virtual", False):
        folder = Path(root.filename).parent
        for file in {x.file_name for x in array.virtual_sources()}:
            if not (Path(file).exists() or (folder / file).exists()):  # HDF5 would read zeros.
                warn(f"{root.filename}: its virtual dataset may lack data, as {file} is not found.")
    return Volume(array)


def read_tiff(source: Source, options: Options) -> Volume:
    import tifffile
    import zarr

    path = source.uncompressed()
    with _opening("TIFF file"):
        file = source.cleanup.enter_context(tifffile.TiffFile(path))
        shapes = [x.shape for x in file.series]
        if not options.part and shapes[1:] and len(set(shapes)) == 1 and len(shapes[0]) == 2:
            # These slices were appended one by one.
            file = source.cleanup.enter_context(tifffile.TiffFile(path, is_shaped=False))
        series = {str(number): x for number, x in enumerate(file.series, 1)}
    image = series[_chosen(options.part, lambda: list(series), series.__contains__)]
    is_grey = image.keyframe.photometric == tifffile.PHOTOMETRIC.MINISBLACK
    if "C" in image.axes or ("S" in image.axes and not is_grey):
        cause = "it has colours or channels, and each counts as an item."
        if image.axes == "YXS" and image.dtype.itemsize == 1:
            raise ValueError(f"{cause} Save one number for each pixel.")
        warn(f"{source.path}: {cause} Unless they are slices, save the labels alone.")
    with _opening("TIFF file"):
        store = source.cleanup.enter_context(image.aszarr(level=0))
        return Volume(zarr.open(store, mode="r"))
