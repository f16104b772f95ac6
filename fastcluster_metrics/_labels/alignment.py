"""Lining up labellings, with their weights and groups, by id or by position."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ConflictError

from .containers import computed
from .encoding import NAMES, encode, encode_both, encode_weights
from .findings import Findings
from .ids import Align, asks_for_join, check_same_order, joins_by_id
from .joining import Items, join, of_whole_join
from .labelling import Labelling, Paired
from .layouts import check_layouts, layouts_of
from .samples import Sample, long_axes
from .shapes import common_shape, flattened, memory_order
from .stacks import check_stack


def align(
    labellings: Sequence[Labelling],
    weights: Labelling | None,
    groups: Labelling | None,
    how: Align,
    context: Context,
    checks_stack: bool = True,
) -> Items:
    """Line up the items, and refuse where that is unclear or impossible.

    A stack is not checked where each image is scored by itself. Nor is it in a stream's later
    chunks, of which one in very many would look like instance masks by chance.
    """
    columns = [*labellings, *filter(None, [weights, groups])]
    ids = [(side.name, side.ids) for side in columns]
    if joins_by_id(ids, how):
        items = join(labellings, weights, groups, context)
        if len(labellings) == 2:
            names, omit = zip(
                *((x.name, x.spare_codes is not None) for x in labellings), strict=True
            )
            n_items = len(items.labellings[0].codes)
            items.findings = of_whole_join(items.findings, n_items, names, omit)
        return items
    findings = reduce(Findings.plus, [x.findings for x in labellings]).plus(
        check_same_order(ids, how)
    )
    first = labellings[0]
    for other in columns[1:]:
        if other.codes.shape != first.codes.shape:
            shown = columns if len(labellings) == 2 else [first, other]
            common_shape({side.name: side.codes.shape for side in shown})
    if first.codes.ndim > 1:
        for other in labellings[1:]:
            _check_images(first, other, checks_stack)
        axes = memory_order(first.codes)  # Any order pairs the same items, and this needs no copy.
        columns = [replace(side, codes=flattened(side.codes, axes)) for side in columns]
    flat = columns[: len(labellings)]
    every_weights = [(x.name, x.weights) for x in flat if x.weights is not None]
    every_weights += [(weights.name, columns[len(flat)].codes)] if weights else []
    every_groups = [(x.name, x.groups) for x in flat if x.groups is not None]
    every_groups += [(groups.name, columns[-1].codes)] if groups else []
    return Items(flat, _agreed(every_weights, "weight"), _agreed(every_groups, "group"), findings)


def _check_images(true: Labelling, pred: Labelling, checks_stack: bool) -> None:
    if true.layouts is not None and pred.layouts is not None and long_axes(true.codes.shape):
        names = true.name, pred.name
        check_layouts((true.layouts, pred.layouts), names)
        if checks_stack:
            check_stack(Sample.of(true.codes), Sample.of(pred.codes), names)


def _agreed(given: Sequence[tuple[str, Array]], noun: str) -> Array | None:
    """The weights or the groups of the rows, which several arguments may give."""
    for (name, values), (other, others) in itertools.pairwise(given):
        if not np.array_equal(values, others):
            raise ConflictError(f"{name} and {other} give different {noun}s.", noun=noun)
    return given[0][1] if given else None


def pair(
    true: Labelling,
    pred: Labelling,
    weights: Labelling | None,
    how: Align,
    context: Context,
    groups: Labelling | None = None,
    checks_stack: bool = True,
) -> Paired:
    """`align` for two labellings. Flat codes alone need no work, which spares small calls."""
    ids = pred.ids if true.ids is None else true.ids
    is_bare = (true.ids is None or pred.ids is None) and not asks_for_join(ids, how)
    is_bare = is_bare and true.weights is pred.weights is true.groups is pred.groups is None
    is_bare = is_bare and not (weights or groups)
    if is_bare and true.codes.ndim == 1 and true.codes.shape == pred.codes.shape:
        return Paired(true, pred, None, true.findings.plus(pred.findings))
    return align((true, pred), weights, groups, how, context, checks_stack).paired()


def check_samples(samples: Sequence[Sample], names: Sequence[str] = NAMES) -> None:
    """What `pair` asks of two whole images, for those that were read in blocks."""
    check_layouts(list(map(layouts_of, samples)), names)
    check_stack(samples[0], samples[1], names)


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
