"""Items with ids: the keys of a mapping, the index of a Series or the coordinates of an xarray."""

from array import array
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import Any, Literal, TypeAlias

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import (
    AmbiguityError,
    ArgumentError,
    RepeatedIdError,
    check_choice,
    shortened,
)
from fastcluster_metrics._kernels import pool

from .arrays import WORTH_KEYS, looks_like_text, number_objects, with_nulls
from .containers import library_of
from .findings import CLEAN, COORDINATES, N_EXAMPLES, REPEATED, UNMATCHED, Findings
from .labelling import Labelling, Paired
from .numbering import BLOCK, Keys, number
from .samples import spread
from .text import arrow_keys, is_arrow_text, object_keys
from .twins import kind_of, twins_among

Align: TypeAlias = Literal["id", "position"] | None
NamedIds: TypeAlias = Sequence[tuple[str, Any]]  # each argument's name, and its `ids_of`

_N_SAMPLED = 32  # ids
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
    findings = CLEAN
    keyed = [] if align else [(name, ids) for name, ids in arguments if ids is not None]
    for (name, ids), (other, other_ids) in combinations(keyed, 2):
        n_grids = [library_of(ids), library_of(other_ids)].count("xarray")
        pairs = zip(_coordinates(ids)[::-1], _coordinates(other_ids)[::-1], strict=False)
        unequal = [(x, y) for x, y in pairs if x is not None and y is not None and _differ(x, y)]
        if unequal and not n_grids:
            raise ValueError(f"{name} and {other} have different indexes. {remedy}")
        if (n_grids == 2 and _are_transposed(ids.dims, other_ids.dims)) or any(
            set(x) == set(y) for x, y in unequal
        ):
            raise ValueError(
                f"{name} and {other} have their dimensions or coordinates in different orders. Put "
                "them in one order with .transpose or .reindex_like, or pass their .values."
            )
        if not all(_is_one_grid(x, y) for x, y in unequal):
            raise ValueError(
                f"{name} and {other} have different coordinates, as of two windows on one grid. To "
                "score what they share, line them up with xarray.align. To pair them by position, "
                "pass their .values."
            )
        if unequal:
            findings = findings.plus(Findings(ids={(COORDINATES, name, other): (0, [])}))
    return findings


def _is_one_grid(one: Any, other: Any) -> bool:
    """Whether two coordinates look like the same places, in other units or by other names."""
    if len(one) != len(other) or len(one) < 2:
        return True  # A check of the shapes follows, and a single place has no order.
    if (one.dtype.kind in "iuf") != (other.dtype.kind in "iuf"):
        return True
    if one.dtype.kind not in "iuf":
        return False
    ours, theirs = (np.asarray(x, float) for x in (one, other))
    step = abs(np.diff(ours)).min()
    if (abs(ours - theirs) < 0.75 * step).all():  # as the corners and the centres of pixels
        return True
    scale = (theirs[-1] - theirs[0]) / (ours[-1] - ours[0] or np.nan)
    errors = abs((theirs - theirs[0]) - scale * (ours - ours[0]))
    return bool(scale > 0 and abs(scale - 1) > 0.01 and (errors < 0.25 * scale * step).all())


def _coordinates(ids: Any) -> list[Any]:
    if library_of(ids) != "xarray":
        return [ids]
    return [getattr(ids, "indexes", {}).get(dim) for dim in ids.dims]


def _differ(one: Any, other: Any) -> bool:
    return not _have_equal_values(one, other) or _are_transposed(one.names, other.names)


def _have_equal_values(one: Any, other: Any) -> bool:
    """pandas tells indexes apart by their dtypes too, such as int64 and Int64."""
    if one.equals(other):
        return True
    if len(one) != len(other) or one.nlevels != other.nlevels:
        return False
    if one.nlevels > 1:
        levels = ((one.get_level_values(x), other.get_level_values(x)) for x in range(one.nlevels))
        return all(_have_equal_values(*pair) for pair in levels)
    return one.dtype != other.dtype and all(
        one[span].astype(object).equals(other[span].astype(object))
        for span in pool.spans(len(one), BLOCK)
    )


def _are_transposed(one: Sequence[Any], other: Sequence[Any]) -> bool:
    """Whether a name of a dimension or a level has two places, counted from the end."""
    shared = (set(one) & set(other)) - {None}
    return any(one[::-1].index(name) != other[::-1].index(name) for name in shared)


def join(sides: Sequence[Labelling], context: Context, groups: Labelling | None = None) -> Paired:
    """From true, pred and any weights: one item for each id, null on a side that lacks it."""
    weights, sides = sides[2:], [*sides, groups] if groups else sides
    places, n_ids = number_ids(sides, context)
    nouns = "label", "label", *["weight"] * len(weights), "group"
    by_id = [_spread(*each, n_ids, context) for each in zip(sides, places, nouns, strict=False)]
    codes, present, repeats = zip(*by_id, strict=True)
    if sides[0].name == sides[1].name:  # One labelling is paired with itself.
        repeats = repeats[1:]
    elif repeats[0].ids and repeats[1].ids:
        _check_repeats(sides, places, n_ids)
    is_item = present[0] | present[1]  # The other numbers are unused, or have only a weight.
    n_items = np.count_nonzero(is_item)
    findings = unmatched(sides, places, present)
    if weights and (is_item > present[2]).any():
        true_ids, pred_ids = (_lacked(sides, places, present, x, 2).unmatched for x in (0, 1))
        raise ValueError(f"Every item needs a weight. {true_ids or pred_ids}")
    for found in repeats:
        findings = findings.plus(found)
    items = slice(n_ids - n_items, None) if is_item[n_ids - n_items :].all() else is_item
    true, pred = (
        with_nulls(replace(sides[x], codes=codes[x][items]), ~present[x][items], context)
        for x in (0, 1)
    )
    numbers = (codes[-1] * present[-1])[items] if groups else None
    return Paired(true, pred, codes[2][items] if weights else None, findings, numbers)


def _check_repeats(sides: Sequence[Labelling], places: Sequence[Array], n_ids: int) -> None:
    """Ids that repeat on both sides are rather row numbers, as of frames that were concatenated."""
    ours, theirs = (np.bincount(own, minlength=n_ids) > 1 for own in places[:2])
    if n_shared := np.count_nonzero(ours & theirs):
        id_ = shortened(plain(sides[0].ids[int((ours & theirs).take(places[0]).argmax())]))
        raise AmbiguityError(
            f"{sides[0].name} and {sides[1].name} both repeat some ids ({n_shared:,}, such as "
            f"{id_}), so the ids may not tell the items apart. If those rows are copies, remove "
            "them.",
            {"If each row is an item, and both have one order": {"align": "position"}},
        )


def unmatched(sides: Sequence[Labelling], places: Sequence[Array], present: Any) -> Findings:
    """The ids that only one of the first two sides has.

    For each side, `places` has the numbers of its ids, and `present` a flag for each number.
    """
    found = _lacked(sides, places, present, 0, 1).plus(_lacked(sides, places, present, 1, 0))
    if found.ids and (present[0] & present[1]).any():  # Otherwise `check_shared` refuses them.
        _check_twin_ids(sides, places, present)
    return found


def _check_twin_ids(sides: Sequence[Labelling], places: Sequence[Array], present: Any) -> None:
    """Refuse an id that is unmatched because the other side has it as a number, or as text."""
    if not any(_may_mix_kinds(side.ids) for side in sides[:2]):
        return
    kinds = set()
    for side, other in (0, 1), (1, 0):
        ids, lacked = sides[side].ids, np.flatnonzero(~present[other][places[side]])
        chosen = np.append(lacked[spread(len(lacked), _N_SAMPLED)], spread(len(ids), _N_SAMPLED))
        kinds |= {kind_of(ids[at]) for at in chosen.tolist()}
    if len(kinds) > 1 and (twins := twins_among(plain(x) for y in sides[:2] for x in y.ids)):
        raise ValueError(
            f"{sides[0].name} and {sides[1].name} have the ids {twins}, which could be one item or "
            "two. If one, give all ids one type: for pandas.read_csv, pass dtype=str. If two, "
            "rename one of them."
        )


def _may_mix_kinds(ids: Any) -> bool:
    return isinstance(ids, list) or str(getattr(ids, "dtype", "")) in ("object", "category")


def _lacked(
    sides: Sequence[Labelling], places: Sequence[Array], present: Any, side: int, other: int
) -> Findings:
    if not (present[side] > present[other]).any():
        return CLEAN
    positions = np.flatnonzero(~present[other][places[side]])
    positions = np.sort(positions[np.unique(places[side][positions], return_index=True)[1]])
    return _finding(UNMATCHED, sides[side], sides[other].name, len(positions), positions)


def check_shared(
    names: Sequence[str], n_items: int, findings: Findings, example: str = "1 is not '1'"
) -> None:
    """Refuse a join, or the sum of its parts, in which every id is unmatched."""
    if n_items and findings.n_unmatched == n_items:
        raise ValueError(
            f"{' and '.join(names)} share no id. {findings.unmatched} Check that both name the "
            f"items in the same way: {example}."
        )


def is_slow_to_number(ids: Any) -> bool:
    """Whether numbering these ids for each join would cost more than a dict does once."""
    if isinstance(ids, list):
        return True
    return library_of(ids) == "pandas" and not (_integer_keys(ids) or _has_arrow_text(ids))


def listed_ids(labelling: Labelling) -> list[Any]:
    _check_ids(labelling)
    return labelling.ids if isinstance(labelling.ids, list) else labelling.ids.tolist()


def _check_ids(labelling: Labelling) -> None:
    ids, name = labelling.ids, labelling.name
    if isinstance(ids, np.ndarray):  # Only integers come in this form.
        has_null = False
    elif not isinstance(ids, list):
        has_null = ids.nlevels == 1 and ids.hasnans
    elif (types := set(map(type, ids))) <= {int, str, bytes, tuple}:
        has_null = False
    elif any(kind.__name__ == "Tensor" for kind in types):
        raise TypeError(f"{name} has tensors as ids, which never match. Use .tolist().")
    else:
        has_null = any(id_ is None or (id_ == id_) is not True for id_ in map(plain, ids))
    if has_null:
        raise ValueError(f"{name} has a null id, which can match nothing. Remove those items.")


def number_ids(sides: Sequence[Labelling], context: Context) -> tuple[list[Array], int]:
    """Each side's ids as numbers, and how many numbers there are. Some may be unused."""
    first, *others = every = [side.ids for side in sides]
    levels = [ids.names for ids in every if getattr(ids, "nlevels", 1) > 1]
    if any(set(x) == set(y) and _are_transposed(x, y) for x, y in combinations(levels, 2)):
        raise ValueError("The indexes have their levels in different orders. Use reorder_levels.")
    known = [side.id_numbers for side in sides if side.id_numbers is not None]
    cuts = np.cumsum([len(ids) for ids in every[:-1]])
    if len(known) == len(sides):
        n_numbers = 1 + max(int(numbers.max(initial=0)) for numbers in known)
        if n_numbers <= 1 + sum(map(len, known)):  # Few are unused, so they serve as they are.
            return known, n_numbers
    if found := _by_keys(known if len(known) == len(sides) else every, context):
        return np.split(found[0], cuts), found[1]
    # pandas would join different dtypes as floats, so it numbers only ids of one dtype.
    if all(_is_native(ids) and ids.dtype == first.dtype for ids in every):
        for side in sides:
            _check_ids(side)
        numbers, distinct = first.append(others).factorize()
    else:
        numbers, distinct = number_objects([id_ for side in sides for id_ in listed_ids(side)])
    return np.split(numbers, cuts), len(distinct)


def _by_keys(every: list[Any], context: Context) -> tuple[Array, int] | None:
    """The numbers of ids that are all integers or all str, as labels of those kinds get theirs."""
    sources = list(filter(None, map(_integer_keys, every)))
    is_text = not sources
    sources = sources or list(filter(None, map(_text_keys, every)))
    if len(sources) < len(every):
        return None
    numbers, distinct = number(sources, context)
    if is_text and not all(context.map(np.all, np.array_split(numbers, 1 + len(numbers) // 2**21))):
        return None  # The number 0 marks an id that is null or not a str.
    return numbers, len(distinct)


def _integer_keys(ids: Any) -> Keys | None:
    if isinstance(ids, list):
        if len(ids) >= WORTH_KEYS and isinstance(ids[0], int | np.integer):
            with suppress(TypeError, OverflowError):  # Unlike NumPy, it converts no float or text.
                return Keys.of_integers(np.frombuffer(array("q", ids), np.int64))
        return None
    is_integer = isinstance(ids.dtype, np.dtype) and np.can_cast(ids.dtype, np.int64)
    return Keys.of_integers(np.asarray(ids)) if is_integer else None


def _text_keys(ids: Any) -> Keys | None:
    if getattr(ids, "nlevels", 1) > 1:
        return None
    if _has_arrow_text(ids):
        return arrow_keys(ids.array.__arrow_array__())
    if isinstance(ids, list) or ids.dtype.kind == "O":
        objects = ids if isinstance(ids, list) else np.asarray(ids, object)
        return object_keys(objects) if looks_like_text(objects) else None
    return None


def _has_arrow_text(ids: Any) -> bool:
    if getattr(getattr(ids, "dtype", None), "storage", None) != "pyarrow":
        return False
    kind = ids.array.__arrow_array__().type
    return is_arrow_text(kind) and "string" in str(kind)


def _is_native(ids: Any) -> bool:
    """Whether an index holds no Python objects: pandas compares a str only up to its first NUL."""
    dtype = getattr(ids, "dtype", np.dtype(object))
    return dtype.kind != "O" or getattr(dtype, "storage", None) == "pyarrow"


def _spread(
    side: Labelling, places: Array, noun: str, n_ids: int, context: Context
) -> tuple[Array, Array, Findings]:
    """The code for each id, whether it has one, and any repeats."""
    codes, present = np.empty(n_ids, side.codes.dtype), np.zeros(n_ids, bool)
    findings, filler = CLEAN, side.codes[0] if len(places) else 0

    def put(span: slice) -> None:
        at = places[span].astype(np.intp, copy=False)
        codes[at], present[at] = side.codes[span], True

    context.map(lambda span: codes[span].fill(filler), pool.spans(n_ids, 16 * BLOCK))
    context.map(put, pool.spans(len(places), BLOCK))
    if n_repeats := len(places) - int(np.count_nonzero(present)):
        conflicts = codes[places] != side.codes
        if conflicts.any():
            id_ = shortened(plain(side.ids[int(conflicts.argmax())]))
            raise RepeatedIdError(
                f"{side.name} gives the id {id_} two different {noun}s. Keep one {noun} for "
                "each id.",
                side.name,
            )
        example = np.flatnonzero(np.bincount(places)[places] > 1)[:1]
        findings = _finding(REPEATED, side, noun, n_repeats, example)
    return codes, present, findings


def _finding(sentence: str, side: Labelling, other: str, count: int, positions: Array) -> Findings:
    examples = [shortened(plain(side.ids[at])) for at in positions[:N_EXAMPLES].tolist()]
    return Findings(ids={(sentence, side.name, other): (count, examples)})


def plain(id_: Any) -> Any:
    if isinstance(id_, tuple):
        return tuple(map(plain, id_))
    if library_of(id_) == "pyarrow":
        return id_.as_py()
    return id_.item() if isinstance(id_, np.number | np.str_ | np.bool_) else id_
