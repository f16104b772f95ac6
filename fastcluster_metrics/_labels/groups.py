"""Which group each item is in, from any of the ways in which a user may say so."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError

from .axis import by_position
from .containers import computed, library_of
from .ids import Align
from .labelling import Labelling, Paired
from .pairing import NAMES, WEIGHTS, encode, encode_both, encode_weights, pair
from .ragged import check_entries, end_to_end, is_listed
from .shapes import common_shape
from .twins import check_twins

GROUPS = "groups"


def pair_with_groups(
    true: Any,
    pred: Any,
    weights: Any,
    groups: Any,
    align: Align,
    context: Context,
    is_pooled: bool = False,
) -> tuple[Paired, Array]:
    """The items, and the groups' names. Without `groups`, each image or list entry is one.

    Groups that are pooled get one score, so a label must mean the same cluster in all.
    """
    true, pred, weights, groups = computed([true, pred, weights, groups])
    lengths = None
    may_be_stack = groups is None or getattr(true, "ndim", 1) > 1
    if is_listed(true) or (is_listed(pred) and may_be_stack):
        given = {"true": true, "pred": pred} | ({} if weights is None else {WEIGHTS: weights})
        by_item = is_listed(groups) or getattr(groups, "ndim", 1) > 1
        flat, lengths = end_to_end(given | ({GROUPS: groups} if by_item else {}), align)
        if is_pooled:
            check_entries(flat, lengths)
        true, pred, weights = flat["true"], flat["pred"], flat.get(WEIGHTS)
        groups, lengths = (flat[GROUPS], None) if by_item else (groups, lengths)
    true, pred = encode_both(true, pred, NAMES, context)
    if lengths is None:
        numbers, names = numbered(groups, true, context)
    else:
        numbers, names = _by_name(range(len(lengths)) if groups is None else groups, context)
        common_shape({"true": (len(lengths),), GROUPS: numbers.codes.shape})
        numbers = Labelling(numbers.codes.repeat(lengths), name=GROUPS)
    weights = None if weights is None else encode_weights(weights)
    return pair(true, pred, weights, align, context, numbers, is_pooled), names


def _by_name(groups: Any, context: Context) -> tuple[Labelling, Array]:
    labelling = encode(groups, GROUPS, context, is_whole=False)
    positions, axis = by_position(labelling, context)
    check_twins(axis.labels, GROUPS)
    numbers = (positions + (not axis.has_nulls)).astype(np.min_scalar_type(len(axis.labels)))
    return replace(labelling, codes=numbers), axis.labels


def numbered(groups: Any, true: Labelling, context: Context) -> tuple[Labelling, Array]:
    """Each item's group as a number from 1, or 0 if it is null, and the groups' names."""
    shape = true.codes.shape
    if groups is None and len(shape) < 2:
        raise ArgumentError(
            "true is flat, so each item would be a group of its own. Pass groups= with the group "
            "of each item, or arrays whose first axis has the groups."
        )
    labelling, names = _by_name(np.arange(shape[0]) if groups is None else groups, context)
    n_axes = labelling.codes.ndim
    if n_axes >= len(shape) or labelling.codes.shape != shape[:n_axes]:
        return labelling, names
    dims = true.ids.dims if library_of(true.ids) == library_of(groups) == "xarray" else ()
    if dims and set(groups.dims) & set(dims) and groups.dims != dims[:n_axes]:
        raise ValueError(
            f"groups has the dimensions {groups.dims}, which must be the first of the labels' "
            f"{dims}. Put them first with .transpose."
        )
    spread = np.broadcast_to(labelling.codes[(..., *[None] * (len(shape) - n_axes))], shape)
    return Labelling(spread, name=GROUPS), names
