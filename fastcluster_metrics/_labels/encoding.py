"""The one way in: each argument is encoded by itself, whatever its container."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context

from .arrays import encode_array, encode_by_rank, encode_objects
from .containers import PLAIN, as_array, as_container, as_numbers, computed, library_of, values_of
from .frames import encode_arrow, encode_pandas, encode_polars
from .ids import ids_of
from .labelling import Labelling
from .layouts import layouts_of
from .samples import Sample, long_axes
from .shapes import common_shape, flattened, memory_order
from .values import UnsupportedLabelError

NAMES = "true", "pred"
WEIGHTS, GROUPS = "sample_weight", "groups"
_WORTH_THREADS = 2**16  # items
_ENCODERS = {"pandas": encode_pandas, "polars": encode_polars, "pyarrow": encode_arrow}


def encode(labels: Any, name: str, context: Context, is_whole: bool = True) -> Labelling:
    """Codes for one argument, in any container that can be held in memory.

    A block that was cut from an array is not whole, so its shape says nothing about its layout.
    """
    ids = None
    if type(labels) not in PLAIN:
        if type(labels) is Labelling:  # A file's labels come encoded.
            return replace(labels, name=name)
        (labels,) = computed([labels])
        ids, labels = ids_of(labels), as_container(values_of(labels), name)
    if not isinstance(labels, np.ndarray):
        labelling = _ENCODERS.get(library_of(labels) or "", encode_objects)(labels, name, context)
    elif labels.ndim == 1:
        labelling = encode_array(labels, name, context)
    else:
        labelling = _encode_image(labels, name, context)
        if is_whole and long_axes(labels.shape):
            labelling.layouts = layouts_of(Sample.of(labels))
    labelling.name, labelling.ids = name, ids
    return labelling


def encode_sortable(labels: Any, name: str, context: Context) -> Labelling:
    """`encode` for the drop-ins, which ignore an index, and take any labels that can be sorted."""
    labels = labels if type(labels) in PLAIN else as_container(labels, name)
    try:
        labelling = encode(labels, name, context)
    except UnsupportedLabelError:
        if isinstance(labels, list | tuple) and any(isinstance(x, tuple) for x in labels):
            raise  # These are more likely lists of members.
        array = as_array(labels)
        labelling = encode_by_rank(array.reshape(-1), name, context)
        labelling.codes = labelling.codes.reshape(array.shape)
    labelling.name, labelling.ids = name, None
    return labelling


def encode_weights(weights: Any, name: str = WEIGHTS) -> Labelling:
    (weights,) = computed([weights])
    numbers = as_numbers(values_of(weights), name)
    return Labelling(numbers, name=name, ids=ids_of(weights))


def _encode_image(labels: Array, name: str, context: Context) -> Labelling:
    """Encode an array of any dimension in the order of its memory, which needs no copy."""
    common_shape({name: labels.shape})
    axes = memory_order(labels)
    labelling = encode_array(flattened(labels, axes), name, context)
    codes = labelling.codes.reshape([labels.shape[axis] for axis in axes])
    labelling.codes = codes.transpose(np.argsort(axes))
    return labelling


def encode_both(
    true: Any,
    pred: Any,
    names: Sequence[str],
    context: Context,
    encoder: Callable[[Any, str, Context], Labelling] = encode,
) -> Sequence[Labelling]:
    if type(true) not in PLAIN and type(pred) not in PLAIN:
        true, pred = computed([true, pred])
    if _is_worth_a_thread(true) and _is_worth_a_thread(pred):
        half = context.with_threads(-(-context.n_threads // 2))
        return context.map(lambda x: encoder(*x, half), [(true, names[0]), (pred, names[1])])
    return encoder(true, names[0], context), encoder(pred, names[1], context)


def _is_worth_a_thread(labels: Any) -> bool:
    """Integers are codes already."""
    if isinstance(labels, np.ndarray):
        return labels.size >= _WORTH_THREADS and labels.dtype.kind not in "iub"
    is_column = library_of(labels) in _ENCODERS and hasattr(labels, "__len__")
    return is_column and len(labels) >= _WORTH_THREADS
