"""Pairing items by id: the keys of a mapping, or the index of a pandas Series."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._errors import warn

from .arrays import number_objects, with_nulls
from .labelling import Labelling
from .numbering import number_keys

_N_EXAMPLES = 3


class Keyed(NamedTuple):
    """An argument's values, each with an id."""

    argument: str
    ids: Any  # a list, or a pandas Index
    values: Array
    numbers: Integers | None = None  # of the ids, if a sweep has numbered them

    @classmethod
    def of(cls, argument: str, source: Any, values: Array) -> "Keyed":
        return cls(argument, list(source) if isinstance(source, Mapping) else source.index, values)


class Joined(NamedTuple):
    true: Labelling
    pred: Labelling
    weights: Array | None
    unmatched: str  # a sentence on the ids that one side lacks, if any


def join(
    true: Keyed, pred: Keyed, labellings: Sequence[Labelling], weights: Keyed | None
) -> Joined:
    """One item for each id on either side, with a null label on a side that lacks it."""
    arguments = [true, pred] if weights is None else [true, pred, weights]
    places = _number_ids(arguments)
    n_ids = 1 + max(int(side.max(initial=-1)) for side in places[:2])
    true_codes, in_true = _spread(true, places[0], n_ids, "label")
    pred_codes, in_pred = _spread(pred, places[1], n_ids, "label")
    unmatched = " ".join(
        _describe(one, ~in_other[at], at, other.argument)
        for one, at, other, in_other in (
            (true, places[0], pred, in_pred),
            (pred, places[1], true, in_true),
        )
        if not in_other.all()
    )
    if n_ids and not (in_true & in_pred).any():
        raise ValueError(
            f"{true.argument} and {pred.argument} share no id. {unmatched} Check that both name "
            "the items in the same way: 1 is not '1'."
        )
    repeats = None
    if weights is not None:
        repeats, weighed = _spread(weights, places[2], n_ids, "weight")
        for side, at in zip((true, pred), places, strict=False):
            if not weighed[at].all():
                missing = _describe(side, ~weighed[at], at, weights.argument)
                raise ValueError(f"Every item needs a weight. {missing}")
    return Joined(
        with_nulls(labellings[0]._replace(codes=true_codes), ~in_true),
        with_nulls(labellings[1]._replace(codes=pred_codes), ~in_pred),
        repeats,
        unmatched,
    )


def listed(ids: Any) -> list[Any]:
    return ids if isinstance(ids, list) else ids.tolist()


def check_ids(keyed: Keyed) -> None:
    ids = keyed.ids
    if not isinstance(ids, list):
        has_null = ids.nlevels == 1 and ids.hasnans
    elif (types := set(map(type, ids))) <= {int, str, bytes, tuple}:
        has_null = False
    elif any(kind.__name__ == "Tensor" for kind in types):
        raise TypeError(f"{keyed.argument} has tensors as ids, which never match. Use .tolist().")
    else:
        has_null = any(id_ is None or (id_ == id_) is not True for id_ in map(_plain, ids))
    if has_null:
        raise ValueError(
            f"{keyed.argument} has a null id, which can match nothing. Remove those items."
        )


def _number_ids(arguments: list[Keyed]) -> list[Array]:
    """Each argument's ids as numbers 0, 1, ..., in order of first appearance."""
    first, *others = every = [argument.ids for argument in arguments]
    levels = {tuple(ids.names) for ids in every if getattr(ids, "nlevels", 1) > 1}
    if len(levels) > len(set(map(frozenset, levels))):
        raise ValueError("The indexes have their levels in different orders. Use reorder_levels.")
    known = [argument.numbers for argument in arguments if argument.numbers is not None]
    for argument in () if known else arguments:
        check_ids(argument)
    if known:
        numbers, _ = number_keys(np.concatenate(known))
    # pandas would join different dtypes as floats, and cut a MultiIndex to the fewest levels.
    elif not levels and all(not isinstance(x, list) and x.dtype == first.dtype for x in every):
        numbers, _ = first.append(others).factorize()
    else:
        numbers, _ = number_objects([id_ for ids in every for id_ in listed(ids)])
    return np.split(numbers, np.cumsum([len(ids) for ids in every[:-1]]))


def _spread(keyed: Keyed, places: Array, n_ids: int, noun: str) -> tuple[Array, Array]:
    """The value for each of the first `n_ids` ids, and whether it has one."""
    size = max(n_ids, int(places.max(initial=-1)) + 1)
    values = np.full(size, keyed.values[0] if len(places) else 0, keyed.values.dtype)
    present = np.zeros(size, bool)
    values[places], present[places] = keyed.values, True
    n_repeats = len(places) - int(present.sum())
    if n_repeats:
        conflicts = values[places] != keyed.values
        if conflicts.any():
            raise ValueError(
                f"{keyed.argument} gives the id {_id_at(keyed, int(conflicts.argmax()))} two "
                f"different {noun}s. Keep one {noun} for each id."
            )
        example = int(np.argmax(np.bincount(places)[places] > 1))
        warn(
            f"{keyed.argument} repeats ids with the same {noun} ({n_repeats:,} extra, such as "
            f"{_id_at(keyed, example)}). Each id counts once."
        )
    return values[:n_ids], present[:n_ids]


def _describe(keyed: Keyed, absent: Array, places: Integers, other: str) -> str:
    positions = np.flatnonzero(absent)
    positions = np.sort(positions[np.unique(places[positions], return_index=True)[1]])
    examples = ", ".join(_id_at(keyed, position) for position in positions[:_N_EXAMPLES].tolist())
    more = ", ..." if len(positions) > _N_EXAMPLES else ""
    return f"Ids of {keyed.argument} not in {other}: {len(positions):,} ({examples}{more})."


def _id_at(keyed: Keyed, position: int) -> str:
    return repr(_plain(keyed.ids[position]))


def _plain(id_: Any) -> Any:
    if isinstance(id_, tuple):
        return tuple(map(_plain, id_))
    return id_.item() if isinstance(id_, np.number | np.str_ | np.bool_) else id_
