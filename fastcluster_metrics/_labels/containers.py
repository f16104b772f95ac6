"""Which library's container holds the labels, and how its values and ids are read."""

import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Set
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import ArgumentError

from .values import MEMBER_LISTS

PLAIN = frozenset([np.ndarray, list, tuple])  # containers with no ids, and nothing to load
_FRAME_LIBRARIES = "pandas", "polars", "pyarrow"
_LIBRARIES = (*_FRAME_LIBRARIES, "torch", "scipy", "dask", "h5py", "zarr", "xarray")


@lru_cache(maxsize=256)
def _library_of_type(container_type: type) -> str | None:
    packages = {base.__module__.partition(".")[0] for base in container_type.__mro__}
    return next((name for name in _LIBRARIES if name in packages), None)


def library_of(data: Any) -> str | None:
    """The known library that an object's type, or one of its bases, comes from."""
    return _library_of_type(data.__class__)


def is_dask(data: Any) -> bool:
    return _library_of_type(data.__class__) == "dask"


def check_one_column(data: Any, argument: str) -> None:
    if hasattr(data.__class__, "columns") and getattr(data, "ndim", 2) == 2:
        raise ArgumentError(f"{argument} is a {type(data).__name__}. Pass one of its columns.")


def named_columns(frame: Any) -> Iterator[tuple[Hashable, Any]] | None:
    """The columns of a pandas, Dask, Polars or Arrow table, one at a time. None for any other."""
    members = frame.__class__
    if library_of(frame) in ("pandas", "dask") and hasattr(members, "columns") and frame.ndim == 2:
        return (pair for pair in frame.items())
    if hasattr(members, "column_names"):  # Arrow
        return zip(frame.column_names, frame.columns, strict=True)
    if hasattr(members, "get_columns"):  # Polars
        return ((column.name, column) for column in frame.get_columns())
    return None


def computed(sources: list[Any], is_lazy: Callable[[Any], bool] = is_dask) -> list[Any]:
    """The sources, with each Dask collection among them brought into memory.

    They are computed together and unoptimised. Otherwise two columns of a shuffled frame would each
    get a shuffle of their own, and so their own order of rows.
    """
    if not any(map(is_lazy, sources)):
        return sources
    from dask.base import compute

    with warnings.catch_warnings():  # Dask would advise computing arrays and frames apart.
        warnings.filterwarnings("ignore", "Computing mixed collections")
        results = iter(compute(*filter(is_lazy, sources), optimize_graph=False))
    return [next(results) if is_lazy(source) else source for source in sources]


def as_array(data: Any) -> Array:
    """Like `np.asarray`, but it keeps a mask and nulls, and takes a tensor on any device."""
    if library_of(data) == "pyarrow" and getattr(data, "null_count", None):
        return np.array(data.to_pylist(), object)  # Arrow's own conversion can fill them in.
    if library_of(data) == "torch":
        has_numpy_type = not data.is_floating_point() or data.element_size() >= 4  # not bfloat16
        data = (data if has_numpy_type else data.float()).numpy(force=True)
    array = np.asanyarray(data.compute() if is_dask(data) else data)
    return array if isinstance(array, np.ma.MaskedArray) else np.asarray(array)


def as_container(labels: Any, argument: str) -> Any:
    """The labels as a NumPy array, a list, a tuple or a column. Anything else is refused."""
    if type(labels) in PLAIN:
        return labels
    library = library_of(labels)
    if library in _FRAME_LIBRARIES and hasattr(labels, "__len__"):
        check_one_column(labels, argument)
        return labels
    if library == "scipy":
        raise ArgumentError(
            f"{argument} is a sparse matrix, not labels. For a table of counts use "
            "Contingency.from_counts; for one-hot rows use .argmax(axis=1); for overlapping "
            "clusters use evaluate_overlapping."
        )
    if hasattr(labels, "__array__"):
        return as_array(labels)
    if isinstance(labels, Sequence) and not isinstance(labels, str | bytes):
        return list(labels)
    remedy = "Pass a list, an array or a Series."
    if isinstance(labels, Mapping):
        remedy = "evaluate and contingency join two mappings by key."
    elif isinstance(labels, Iterator):
        remedy = "Collect its labels with list()."
    elif isinstance(labels, Set):
        remedy = MEMBER_LISTS
    kind = type(labels).__name__
    raise ArgumentError(f"{argument} must be a sequence of labels, not a {kind}. {remedy}")


def values_of(labels: Any) -> Any:
    return list(labels.values()) if isinstance(labels, Mapping) else labels


def as_numbers(values: Any, argument: str) -> Array:
    """Counts or weights as a NumPy array of numbers, whose values are not yet checked."""
    try:
        numbers = as_array(values)
    except ValueError as error:
        raise ValueError(f"{argument} is ragged. Give every row the same length.") from error
    if np.ma.is_masked(numbers):
        raise ValueError(f"{argument} has masked entries. Fill them, for example with .filled(0).")
    maybe_rounded = numbers.dtype.kind == "f" and isinstance(values, list | tuple)
    if numbers.dtype == object or (maybe_rounded and (numbers >= 2**53).any()):
        numbers = _from_objects(np.array(values, dtype=object))
    if numbers.dtype.kind not in "biuf":
        raise ArgumentError(
            f"{argument} must be an array of whole numbers, but this {type(values).__name__} is "
            "no array, or holds nulls or other values."
        )
    return np.asarray(numbers)


def _from_objects(objects: Array) -> Array:
    """Python's numbers as int64 if that is exact, as floats would round a large integer."""
    if not all(isinstance(value, Integral | float) for value in objects.flat):
        return objects
    exact = all(abs(value) < 2**63 and value % 1 == 0 for value in objects.flat)
    return objects.astype(np.int64 if exact else np.float64)
