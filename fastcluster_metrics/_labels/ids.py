"""Items with ids: the keys of a mapping, the index of a Series or the coordinates of an xarray."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from fastcluster_metrics._errors import (
    ArgumentError,
    check_choice,
)
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._messages import Message, setting

from .containers import library_of
from .findings import CLEAN, COORDINATES, Findings
from .labelling import Labelling
from .numbering import BLOCK

Align: TypeAlias = Literal["id", "position"] | None
NamedIds: TypeAlias = Sequence[tuple[str, Any]]  # each argument's name, and its `ids_of`

_ALIGN = "Pass align='id' to join them by index, or align='position' to pair them row by row."


def ids_of(labels: Any) -> Any:
    """A list of a mapping's keys, a Series' index, an xarray itself, or else None."""
    if type(labels) is Labelling:
        return labels.ids
    library = library_of(labels)
    if library == "pandas" and hasattr(labels.__class__, "index"):
        return labels.index
    return list(labels) if isinstance(labels, Mapping) else labels if library == "xarray" else None


def check_align(align: Any) -> None:
    if align is not None:
        check_choice("align", align, ("id", "position"))


def is_from_a_file(ids: Any) -> bool:
    """A file's ids are Arrow text, and no container in memory has such ids."""
    return library_of(ids) == "pyarrow"


def asks_for_join(ids: Any, align: Align) -> bool:
    """Mappings and files are joined by id by default, and Series on request."""
    if ids is None or align:
        return align == "id"
    return isinstance(ids, list) or is_from_a_file(ids)


def joins_by_id(arguments: NamedIds, align: Align) -> bool:
    """Whether these arguments pair by id. If they do, every one must have ids."""
    if not any(asks_for_join(ids, align) for _, ids in arguments):
        return False
    for name, ids in arguments:
        if ids is None or library_of(ids) == "xarray":
            raise ArgumentError(
                Message(
                    f"There are no ids in {name} to join by. Give it ids, as the others have; or, "
                    f"if all have one order, pass {setting(align='position')}."
                )
            )
    return True


def check_same_order(arguments: NamedIds, align: Align, remedy: str = _ALIGN) -> Findings:
    """Refuse to pair by position where the ids show that it would pair different items."""
    findings = CLEAN
    keyed = [] if align else [(name, ids) for name, ids in arguments if ids is not None]
    if len(keyed) < 2:
        return CLEAN
    with_first = ((keyed[0], later) for later in keyed[2:])
    for (name, ids), (other, other_ids) in itertools.chain(itertools.pairwise(keyed), with_first):
        n_grids = [library_of(ids), library_of(other_ids)].count("xarray")
        pairs = zip(_coordinates(ids)[::-1], _coordinates(other_ids)[::-1], strict=False)
        unequal = [(x, y) for x, y in pairs if x is not None and y is not None and _differ(x, y)]
        if unequal and not n_grids:
            raise ValueError(f"{name} and {other} have different indexes. {remedy}")
        if (n_grids == 2 and are_transposed(ids.dims, other_ids.dims)) or any(
            set(x) == set(y) for x, y in unequal
        ):
            raise ValueError(
                f"{name} and {other} have their dimensions or coordinates in different orders. Put "
                "them in one order with .transpose or .reindex_like, or pass their .values."
            )
        if not all(is_one_grid(x, y) for x, y in unequal):
            raise ValueError(
                f"{name} and {other} have different coordinates, as of two windows on one grid. To "
                "score what they share, line them up with xarray.align. To pair them by position, "
                "pass their .values."
            )
        if unequal:
            findings = findings.plus(Findings(ids={(COORDINATES, name, other): (0, [])}))
    return findings


def is_one_grid(one: Any, other: Any) -> bool:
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
    return not _have_equal_values(one, other) or are_transposed(one.names, other.names)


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


def are_transposed(one: Sequence[Any], other: Sequence[Any]) -> bool:
    """Whether a name of a dimension or a level has two places, counted from the end."""
    shared = (set(one) & set(other)) - {None}
    return any(one[::-1].index(name) != other[::-1].index(name) for name in shared)


def plain(id_: Any) -> Any:
    if isinstance(id_, tuple):
        return tuple(map(plain, id_))
    if library_of(id_) == "pyarrow":
        return id_.as_py()
    return id_.item() if isinstance(id_, np.number | np.str_ | np.bool_) else id_
