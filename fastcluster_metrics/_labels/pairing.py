"""The one way in: each argument is encoded by itself, and the labellings are then paired."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context

from .arrays import encode_array, encode_by_rank, encode_objects
from .containers import PLAIN, as_array, as_container, as_numbers, computed, library_of, values_of
from .findings import CLEAN
from .frames import encode_arrow, encode_pandas, encode_polars
from .ids import Align, check_same_order, check_shared, ids_of, join, joins_by_id
from .labelling import Labelling, Paired
from .layouts import check_layouts, layouts_of
from .samples import Sample, long_axes
from .shapes import common_shape, flattened, memory_order
from .stacks import check_stack
from .values import UnsupportedLabelError

NAMES = "true", "pred"
WEIGHTS = "sample_weight"
_WORTH_THREADS = 2**16  # items
_ENCODERS = {"pandas": encode_pandas, "polars": encode_polars, "pyarrow": encode_arrow}


def encode(labels: Any, name: str, context: Context, is_whole: bool = True) -> Labelling:
    """Codes for one argument, in any container that can be held in memory.

    A block that was cut from an array is not whole, so its shape says nothing about its layout.
    """
    ids = None
    if type(labels) not in PLAIN:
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


def pair(
    true: Labelling,
    pred: Labelling,
    weights: Labelling | None,
    align: Align,
    context: Context,
    groups: Labelling | None = None,
    checks_stack: bool = True,
) -> Paired:
    """Line up the items by id or by position, and refuse where that is unclear or impossible.

    A stack is not checked where each image is scored by itself. Nor is it in a stream's later
    chunks, of which one in very many would look like instance masks by chance.
    """
    sides = [true, pred] if weights is None else [true, pred, weights]
    findings = true.findings if pred.findings is CLEAN else true.findings.plus(pred.findings)
    every = [*sides, groups] if groups else sides
    if align or len(every) > 2 or true.ids is not None or pred.ids is not None:
        ids = [(side.name, side.ids) for side in every]
        if joins_by_id(ids, align):
            paired = join(sides, context, groups)
            check_shared([true.name, pred.name], len(paired.true.codes), paired.findings)
            return replace(paired, findings=findings.plus(paired.findings))
        findings = findings.plus(check_same_order(ids, align))
    shape = true.codes.shape
    if pred.codes.shape != shape or len(every) > 2:
        common_shape({side.name: side.codes.shape for side in every})
    if len(shape) > 1:
        if true.layouts is not None and pred.layouts is not None and long_axes(shape):
            names = true.name, pred.name
            check_layouts((true.layouts, pred.layouts), names)
            if checks_stack:
                check_stack(Sample.of(true.codes), Sample.of(pred.codes), names)
        axes = memory_order(true.codes)  # Any order pairs the same items, and this needs no copy.
        true, pred, *_ = every = [replace(x, codes=flattened(x.codes, axes)) for x in every]
    repeats = every[2].codes if weights else None
    return Paired(true, pred, repeats, findings, every[-1].codes if groups else None)


def check_samples(samples: Sequence[Sample], names: Sequence[str] = NAMES) -> None:
    """What `pair` asks of two whole images, for those that were read in blocks."""
    check_layouts(list(map(layouts_of, samples)), names)
    check_stack(samples[0], samples[1], names)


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


def encode_and_pair(
    true: Any,
    pred: Any,
    weights: Any,
    align: Align,
    context: Context,
    names: Sequence[str] = NAMES,
    encoder: Callable[[Any, str, Context], Labelling] = encode,
    checks_stack: bool = True,
) -> Paired:
    if weights is not None:
        true, pred, weights = computed([true, pred, weights])
        weights = encode_weights(weights)
    true, pred = encode_both(true, pred, names, context, encoder)
    return pair(true, pred, weights, align, context, None, checks_stack)


def pair_blocks(true: Any, pred: Any, weights: Any, align: Align, context: Context) -> Paired:
    """For blocks of larger arrays, whose caller makes `check_samples` of the whole."""
    return encode_and_pair(true, pred, weights, align, context, NAMES, _encode_block)


def _encode_block(labels: Any, name: str, context: Context) -> Labelling:
    return encode(labels, name, context, is_whole=False)


def _is_worth_a_thread(labels: Any) -> bool:
    """Integers are codes already."""
    if isinstance(labels, np.ndarray):
        return labels.size >= _WORTH_THREADS and labels.dtype.kind not in "iub"
    is_column = library_of(labels) in _ENCODERS and hasattr(labels, "__len__")
    return is_column and len(labels) >= _WORTH_THREADS
