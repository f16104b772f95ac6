"""Which library's container holds the labels, and so which encoder reads them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from fastcluster_metrics._errors import ArgumentError

from .arrays import encode_array, encode_objects
from .columns import encode_arrow, encode_pandas, encode_polars
from .labelling import Labelling

_COLUMN_ENCODERS = {"pandas": encode_pandas, "polars": encode_polars, "pyarrow": encode_arrow}


@lru_cache(maxsize=256)
def library_of(container_type: type) -> str | None:
    """The known library that a type, or one of its bases, comes from."""
    packages = {base.__module__.partition(".")[0] for base in container_type.__mro__}
    return next((name for name in (*_COLUMN_ENCODERS, "torch", "scipy") if name in packages), None)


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
        return _tensor_as_array(labels, argument)
    if isinstance(labels, np.ma.MaskedArray):
        return labels
    if hasattr(labels, "__array__"):
        return np.asarray(labels)
    if isinstance(labels, Sequence) and not isinstance(labels, str | bytes):
        return list(labels)
    if isinstance(labels, Mapping):
        remedy = "Look both sides up in one order of ids: [labels[id] for id in ids]."
    elif isinstance(labels, Iterator):
        remedy = "Collect its labels with list()."
    else:
        remedy = "Pass a list, an array or a Series."
    raise ArgumentError(f"{argument} must be a sequence of labels, not a {kind}. {remedy}")


def _tensor_as_array(tensor: Any, argument: str) -> Any:
    if tensor.device.type != "cpu":
        raise ArgumentError(f"{argument} is a tensor on {tensor.device}. Move it with .cpu().")
    if tensor.is_floating_point() and tensor.element_size() < 4:  # NumPy has no bfloat16.
        tensor = tensor.float()
    return tensor.numpy(force=True)


def shape_of(container: Any) -> tuple[int, ...]:
    return container.shape if isinstance(container, np.ndarray) else (len(container),)


def encode(container: Any, argument: str) -> Labelling:
    """Codes for a flat container."""
    if isinstance(container, np.ndarray):
        return encode_array(container, argument)
    if isinstance(container, list | tuple):
        return encode_objects(container, argument)
    return _COLUMN_ENCODERS[str(library_of(container.__class__))](container, argument)
