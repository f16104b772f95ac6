"""Which group each item is in, from any of the ways in which a user may say so."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError, ConflictError

from .alignment import pair
from .axis import by_position
from .containers import computed, library_of
from .encoding import GROUPS, NAMES, WEIGHTS, encode, encode_both, encode_weights
from .ids import Align, check_same_order, ids_of
from .labelling import Labelling, Paired
from .ragged import check_entries, end_to_end, is_listed
from .shapes import common_shape
from .twins import check_twins

_IF_IDS_RECUR = "If an id recurs in another group, pass groups=(true_groups, pred_groups)."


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
    if sides := _groups_by_side(true, pred, groups, align):
        return _pair_within_groups(true, pred, weights, sides, context)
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
    try:
        return pair(true, pred, weights, align, context, numbers, is_pooled), names
    except ConflictError as error:
        raise ConflictError(f"{error} {_IF_IDS_RECUR}") from None


def _groups_by_side(true: Any, pred: Any, groups: Any, align: Align) -> Sequence[Any]:
    """The groups of each side's own rows, if ids are to be matched within those."""
    if isinstance(groups, tuple) and len(groups) == 2 and ids_of(true) is not None:
        return groups if align != "position" and all(is_listed([x]) for x in groups) else ()
    if align != "id" or not all(library_of(ids_of(x)) == "pandas" for x in (true, pred, groups)):
        return ()
    has_rows_of_both = all(_has_same_index(side, groups) for side in (true, pred))
    return (groups, groups) if has_rows_of_both and not groups.index.is_unique else ()


def _has_same_index(one: Any, other: Any) -> bool:
    ids = ids_of(one), ids_of(other)
    return ids[0].equals(ids[1]) if library_of(ids[0]) == library_of(ids[1]) == "pandas" else False


def _pair_within_groups(
    true: Any, pred: Any, weights: Any, groups: Sequence[Any], context: Context
) -> tuple[Paired, Array]:
    sides = encode_both(true, pred, NAMES, context)
    own = [
        encode(given, f"the groups of {x.name}", context)
        for given, x in zip(groups, sides, strict=True)
    ]
    numbers, names = common_groups(own, context)
    for side, given, own_numbers in zip(sides, own, numbers, strict=True):
        remedy = "Give each side's groups with its own index."
        check_same_order([(side.name, side.ids), (given.name, given.ids)], None, remedy)
        common_shape({side.name: side.codes.shape, given.name: given.codes.shape})
        side.groups = own_numbers
    by_id = None if weights is None else encode_weights(weights)
    if by_id and _has_same_index(weights, true):
        sides[0].weights, by_id = by_id.codes, None
    return pair(sides[0], sides[1], by_id, "id", context), names


def common_groups(labellings: Sequence[Labelling], context: Context) -> tuple[list[Array], Array]:
    """Each labelling's groups as numbers from 1, or 0 for a null, and the names of all groups."""
    positions, axes = zip(*(by_position(x, context) for x in labellings), strict=True)
    labels = [[None] * axis.has_nulls + axis.labels.tolist() for axis in axes]
    every, names = _by_name([label for own in labels for label in own], context)
    numbers = np.split(every.codes, np.cumsum([len(own) for own in labels[:-1]]))
    return [own.take(at) for own, at in zip(numbers, positions, strict=True)], names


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
