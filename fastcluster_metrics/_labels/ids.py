"""Items with ids: the keys of a mapping, the index of a Series or the coordinates of an xarray."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, Literal, TypeAlias

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import ArgumentError, check_choice

from .arrays import number_objects, with_nulls
from .containers import library_of
from .findings import COORDINATES, N_EXAMPLES, REPEATED, UNMATCHED, Findings
from .labelling import Labelling, number_keys

Align: TypeAlias = Literal["id", "position"] | None
NamedIds: TypeAlias = Sequence[tuple[str, Any]]  # each argument's name, and its `ids_of`

_ALIGN = "Pass align='id' to join them by index, or align='position' to pair them row by row."


def ids_of(labels: Any) -> Any:
    """A list of a mapping's keys, a Series' index, an xarray itself, or else None."""
    library = library_of(labels)
    if library == "pandas" and hasattr(labels.__class__, "index"):
        return labels.index
    return list(labels) if isinstance(labels, Mapping) else labels if library == "xarray" else None


def check_align(align: Any) -> None:
    if align is not None:
        check_choice("align", align, ("id", "position"))


def asks_for_join(ids: Any, align: Align) -> bool:
    """Mappings are joined by id by default, and Series on request."""
    return align == "id" or (align is None and isinstance(ids, list))


def joins_by_id(arguments: NamedIds, align: Align) -> bool:
    """Whether these arguments pair by id. If they do, every one must have ids."""
    if not any(asks_for_join(ids, align) for _, ids in arguments):
        return False
    for name, ids in arguments:
        if ids is None or library_of(ids) == "xarray":
            raise ArgumentError(
                f"There are no ids in {name} to join by. Pass them all as mappings or pandas "
                "Series, or use align='position'."
            )
    return True


def check_same_order(arguments: NamedIds, align: Align, remedy: str = _ALIGN) -> Findings:
    """Refuse to pair by position where the ids show that it would pair different items."""
    findings = Findings()
    keyed = [] if align else [(name, ids) for name, ids in arguments if ids is not None]
    for (name, ids), (other, other_ids) in combinations(keyed, 2):
        n_grids = [library_of(ids), library_of(other_ids)].count("xarray")
        pairs = zip(_coordinates(ids)[::-1], _coordinates(other_ids)[::-1], strict=False)
        unequal = [(x, y) for x, y in pairs if x is not None and y is not None and _differ(x, y)]
        if unequal and not n_grids:
            raise ValueError(f"{name} and {other} have different indexes. {remedy}")
        # Two grids may differ by an offset or a unit, so only another order is refused.
        if n_grids == 2 and (
            _are_transposed(ids.dims, other_ids.dims) or any(set(x) == set(y) for x, y in unequal)
        ):
            raise ValueError(
                f"{name} and {other} have their dimensions or coordinates in different orders. Put "
                "them in one order with .transpose or .reindex_like, or pass their .values."
            )
        if unequal:
            findings = findings.plus(Findings(ids={(COORDINATES, name, other): (0, [])}))
    return findings


def _coordinates(ids: Any) -> list[Any]:
    if library_of(ids) != "xarray":
        return [ids]
    return [getattr(ids, "indexes", {}).get(dim) for dim in ids.dims]


def _differ(one: Any, other: Any) -> bool:
    return not one.equals(other) or _are_transposed(one.names, other.names)


def _are_transposed(one: Sequence[Any], other: Sequence[Any]) -> bool:
    """Whether a name of a dimension or a level has two places, counted from the end."""
    shared = (set(one) & set(other)) - {None}
    return any(one[::-1].index(name) != other[::-1].index(name) for name in shared)


def join(sides: Sequence[Labelling]) -> tuple[Labelling, Labelling, Array | None, Findings]:
    """From true, pred and any weights: one item for each id, null on a side that lacks it."""
    (true, pred, *weights), places = sides, _number_ids(sides)
    n_ids = 1 + max(int(side.max(initial=-1)) for side in places[:2])
    spread = map(_spread, sides, places, ("label", "label", "weight"), [n_ids] * 3)
    codes, present, repeats = zip(*spread, strict=True)

    def absent(side: int, other: int) -> Findings:
        if present[other].all():
            return Findings()
        positions = np.flatnonzero(~present[other][places[side]])
        positions = np.sort(positions[np.unique(places[side][positions], return_index=True)[1]])
        return _finding(UNMATCHED, sides[side], sides[other].name, len(positions), positions)

    findings = absent(0, 1).plus(absent(1, 0))
    if n_ids and not (present[0] & present[1]).any():
        raise ValueError(
            f"{true.name} and {pred.name} share no id. {findings.unmatched} Check that both name "
            "the items in the same way: 1 is not '1'."
        )
    if weights and not present[2].all():
        raise ValueError(
            f"Every item needs a weight. {absent(0, 2).unmatched or absent(1, 2).unmatched}"
        )
    for found in repeats:
        findings = findings.plus(found)
    true, pred = (with_nulls(replace(sides[x], codes=codes[x]), ~present[x]) for x in (0, 1))
    return true, pred, codes[2] if weights else None, findings


def listed_ids(labelling: Labelling) -> list[Any]:
    _check_ids(labelling)
    return labelling.ids if isinstance(labelling.ids, list) else labelling.ids.tolist()


def _check_ids(labelling: Labelling) -> None:
    ids, name = labelling.ids, labelling.name
    if not isinstance(ids, list):
        has_null = ids.nlevels == 1 and ids.hasnans
    elif (types := set(map(type, ids))) <= {int, str, bytes, tuple}:
        has_null = False
    elif any(kind.__name__ == "Tensor" for kind in types):
        raise TypeError(f"{name} has tensors as ids, which never match. Use .tolist().")
    else:
        has_null = any(id_ is None or (id_ == id_) is not True for id_ in map(_plain, ids))
    if has_null:
        raise ValueError(f"{name} has a null id, which can match nothing. Remove those items.")


def _number_ids(sides: Sequence[Labelling]) -> list[Array]:
    """Each side's ids as numbers 0, 1, ..., in order of first appearance."""
    first, *others = every = [side.ids for side in sides]
    levels = [ids.names for ids in every if getattr(ids, "nlevels", 1) > 1]
    if any(set(x) == set(y) and _are_transposed(x, y) for x, y in combinations(levels, 2)):
        raise ValueError("The indexes have their levels in different orders. Use reorder_levels.")
    known = [side.id_numbers for side in sides if side.id_numbers is not None]
    if len(known) == len(sides):
        numbers, _ = number_keys(np.concatenate(known))
    # pandas would join different dtypes as floats, so it numbers only ids of one dtype.
    elif all(_is_native(ids) and ids.dtype == first.dtype for ids in every):
        for side in sides:
            _check_ids(side)
        numbers, _ = first.append(others).factorize()
    else:
        numbers, _ = number_objects([id_ for side in sides for id_ in listed_ids(side)])
    return np.split(numbers, np.cumsum([len(ids) for ids in every[:-1]]))


def _is_native(ids: Any) -> bool:
    """Whether an index holds no Python objects: pandas compares a str only up to its first NUL."""
    dtype = getattr(ids, "dtype", np.dtype(object))
    return dtype.kind != "O" or getattr(dtype, "storage", None) == "pyarrow"


def _spread(side: Labelling, places: Array, noun: str, n_ids: int) -> tuple[Array, Array, Findings]:
    """The code for each of the first `n_ids` ids, whether it has one, and any repeats."""
    size = max(n_ids, int(places.max(initial=-1)) + 1)
    codes = np.full(size, side.codes[0] if len(places) else 0, side.codes.dtype)
    present, findings = np.zeros(size, bool), Findings()
    codes[places], present[places] = side.codes, True
    if n_repeats := len(places) - int(present.sum()):
        conflicts = codes[places] != side.codes
        if conflicts.any():
            raise ValueError(
                f"{side.name} gives the id {_plain(side.ids[int(conflicts.argmax())])!r} two "
                f"different {noun}s. Keep one {noun} for each id."
            )
        example = np.flatnonzero(np.bincount(places)[places] > 1)[:1]
        findings = _finding(REPEATED, side, noun, n_repeats, example)
    return codes[:n_ids], present[:n_ids], findings


def _finding(sentence: str, side: Labelling, other: str, count: int, positions: Array) -> Findings:
    examples = [repr(_plain(side.ids[at])) for at in positions[:N_EXAMPLES].tolist()]
    return Findings(ids={(sentence, side.name, other): (count, examples)} if count else {})


def _plain(id_: Any) -> Any:
    if isinstance(id_, tuple):
        return tuple(map(_plain, id_))
    return id_.item() if isinstance(id_, np.number | np.str_ | np.bool_) else id_
