"""NumPy's files. An .npy stays on disk, and is read as it is counted."""

import weakref

import numpy as np

from ..options import Options
from ..rows import Volume
from ..source import Source
from .binary import chosen_array, opening

_NO_OBJECTS = "Or it holds Python objects: save it with np.save, as numbers or fixed-width text."


def read_npy(source: Source, options: Options) -> Volume:
    path = source.uncompressed()
    with opening("array", _NO_OBJECTS):
        array = np.lib.format.open_memmap(path, "r")
    # Windows cannot remove a temporary copy while it is mapped.
    weakref.finalize(array.base, source.cleanup.pop_all().close)
    return Volume(array)


def read_npz(source: Source, options: Options) -> Volume:
    file = source.cleanup.enter_context(source.uncompressed().open("rb"))
    with opening("array", _NO_OBJECTS):
        arrays = source.cleanup.enter_context(np.load(file, allow_pickle=False))
    if options.holds_points and {"format", "shape", "data"} <= set(arrays.files):
        from scipy.sparse import load_npz

        return Volume(load_npz(file.name))
    name = chosen_array(options.part, lambda: arrays.files, arrays.__contains__)
    with opening("array", _NO_OBJECTS):
        return Volume(np.asarray(arrays[name]))
