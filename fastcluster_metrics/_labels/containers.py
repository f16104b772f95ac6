"""Which library's container holds the labels, and so which encoder reads them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import ArgumentError

from .arrays import encode_array, encode_objects
from .columns import encode_arrow, encode_pandas, encode_polars
from .labelling import Labelling

_COLUMN_ENCODERS = {"pandas": encode_pandas, "polars": encode_polars, "pyarrow": encode_arrow}
_LIBRARIES = (*_COLUMN_ENCODERS, "torch", "scipy", "dask", "h5py", "zarr")


@lru_cache(maxsize=256)
def library_of(container_type: type) -> str | None:
    """The known library that a type, or one of its bases, comes from."""
    packages = {base.__module__.partition(".")[0] for base in container_type.__mro__}
    return next((name for name in _LIBRARIES if name in packages), None)


def as_container(labels: Any, argument: str) -> Any:
    """The labels as a NumPy array, a list, a tuple or a column. Anything else is refused."""
    if type(labels) in (np.ndarray, list, tuple):
        return labels
    library, kind = library_of(labels.__class__), type(labels).__name__
    if library in _COLUMN_ENCODERS and hasattr(labels.__class__, "columns"):
        raise ArgumentError(f"{argument} is a {kind}. Pass the one column that holds the labels.")
    if library in _COLUMN_ENCODERS and hasattr(labels, "__len__"):
        return labels
    if library == "scipy":
        raise ArgumentError(
            f"{argument} is a sparse matrix, not labels. For a table of counts use "
            "Contingency.from_counts; for one-hot rows use .argmax(axis=1)."
        )
    if library == "torch":
        return tensor_as_array(labels, argument)
    if isinstance(labels, np.ma.MaskedArray):
        return labels
    if hasattr(labels, "__array__"):
        return np.asarray(labels)
    if isinstance(labels, Sequence) and not isinstance(labels, str | bytes):
        return list(labels)
    if isinstance(labels, Mapping):
        remedy = "evaluate and contingency join two mappings by key."
    elif isinstance(labels, Iterator):
        remedy = "Collect its labels with list()."
    else:
        remedy = "Pass a list, an array or a Series."
    raise ArgumentError(f"{argument} must be a sequence of labels, not a {kind}. {remedy}")


def tensor_as_array(tensor: Any, argument: str) -> Any:
    if tensor.device.type != "cpu":
        raise ArgumentError(f"{argument} is a tensor on {tensor.device}. Move it with .cpu().")
    if tensor.is_floating_point() and tensor.element_size() < 4:  # NumPy has no bfloat16.
        tensor = tensor.float()
    return tensor.numpy(force=True)


def shape_of(container: Any) -> tuple[int, ...]:
    shape = getattr(container, "shape", None)
    return (len(container),) if shape is None else tuple(shape)


def is_single_value(labels: Any) -> bool:
    has_length = hasattr(labels, "__len__") and getattr(labels, "ndim", 1) > 0
    return isinstance(labels, str | bytes) or not has_length


def ids_of(labels: Any) -> Any:
    """A mapping itself, the index of a pandas Series, or None for what has no ids."""
    if isinstance(labels, Mapping):
        return labels
    is_series = library_of(labels.__class__) == "pandas" and hasattr(labels.__class__, "index")
    return labels.index if is_series else None


def values_of(labels: Any) -> Any:
    return list(labels.values()) if isinstance(labels, Mapping) else labels


def as_numbers(values: Any, argument: str) -> Array:
    """Counts or weights as a NumPy array of numbers, whose values are not yet checked."""
    if np.ma.is_masked(values):
        raise ValueError(f"{argument} has masked entries. Fill them, for example with .filled(0).")
    if library_of(values.__class__) == "torch":
        values = tensor_as_array(values, argument)
    try:
        numbers = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{argument} is ragged. Give every row the same length.") from error
    maybe_rounded = numbers.dtype.kind == "f" and isinstance(values, list | tuple)
    if numbers.dtype == object or (maybe_rounded and (numbers >= 2**53).any()):
        numbers = _from_objects(np.array(values, dtype=object))
    if numbers.dtype.kind not in "biuf":
        raise ArgumentError(
            f"{argument} must be an array of whole numbers, but this {type(values).__name__} is "
            "no array, or holds nulls or other values."
        )
    return numbers


def _from_objects(objects: Array) -> Array:
    """Python's numbers as int64 if that is exact, as floats would round a large integer."""
    if not all(isinstance(value, Integral | float) for value in objects.flat):
        return objects
    exact = all(abs(value) < 2**63 and value % 1 == 0 for value in objects.flat)
    return objects.astype(np.int64 if exact else np.float64)


def encode(container: Any, argument: str) -> Labelling:
    """Codes for a flat container."""
    if isinstance(container, np.ndarray):
        return encode_array(container, argument)
    if isinstance(container, list | tuple):
        return encode_objects(container, argument)
    return _COLUMN_ENCODERS[str(library_of(container.__class__))](container, argument)
