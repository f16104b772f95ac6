"""Giving equal ids of several labellings one number."""

from array import array
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context

from .arrays import WORTH_KEYS, looks_like_text, number_objects
from .containers import library_of
from .ids import are_transposed, is_from_a_file, plain
from .labelling import Labelling
from .numbering import Keys, number
from .text import arrow_keys, is_arrow_text, object_keys

LEVEL_SEPARATOR = "\x1f"  # between the levels of an id, as text


def is_slow_to_number(ids: Any) -> bool:
    """Whether numbering these ids for each join would cost more than a dict does once."""
    if isinstance(ids, list):
        return True
    return library_of(ids) == "pandas" and not (_integer_keys(ids) or _has_arrow_text(ids))


def listed_ids(labelling: Labelling) -> list[Any]:
    check_ids(labelling)
    ids = labelling.ids
    return (
        ids if isinstance(ids, list) else ids.to_pylist() if is_from_a_file(ids) else ids.tolist()
    )


def check_ids(labelling: Labelling) -> None:
    ids, name = labelling.ids, labelling.name
    if isinstance(ids, np.ndarray) or is_from_a_file(ids):  # Only integers come as an array.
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
    if any(set(x) == set(y) and are_transposed(x, y) for x, y in combinations(levels, 2)):
        raise ValueError("The indexes have their levels in different orders. Use reorder_levels.")
    known = [side.id_numbers for side in sides if side.id_numbers is not None]
    cuts = np.cumsum([len(ids) for ids in every[:-1]])
    if len(known) == len(sides):
        n_numbers = 1 + max(int(numbers.max(initial=0)) for numbers in known)
        if n_numbers <= 1 + sum(map(len, known)):  # Few are unused, so they serve as they are.
            return known, n_numbers
    if len(known) < len(sides) and any(map(is_from_a_file, every)):
        numbers, keys = number([arrow_keys(ids_as_text(side)) for side in sides], context)
        return np.split(numbers, cuts), len(keys)
    if found := _by_keys(known if len(known) == len(sides) else every, context):
        return np.split(found[0], cuts), found[1]
    # pandas would join different dtypes as floats, so it numbers only ids of one dtype.
    if all(is_native(ids) and ids.dtype == first.dtype for ids in every):
        for side in sides:
            check_ids(side)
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


def is_native(ids: Any) -> bool:
    """Whether an index holds no Python objects: pandas compares a str only up to its first NUL."""
    dtype = getattr(ids, "dtype", np.dtype(object))
    return dtype.kind != "O" or getattr(dtype, "storage", None) == "pyarrow"


def ids_as_text(labelling: Labelling) -> Any:
    """The ids as Arrow text, which is how a file has them. An integer becomes its digits."""
    import pyarrow as pa

    if is_from_a_file(ids := labelling.ids):
        return ids
    check_ids(labelling)
    if not isinstance(ids, list) and getattr(ids, "nlevels", 1) == 1:
        if _has_arrow_text(ids):
            return pa.chunked_array(ids.array.__arrow_array__()).cast(pa.string())
        if _integer_keys(ids):
            return pa.chunked_array([np.asarray(ids)]).cast(pa.string())
    return pa.chunked_array([list(map(_as_text, listed_ids(labelling)))], pa.string())


def _as_text(id_: Any) -> str:
    if isinstance(id_, tuple):  # The levels of an index, as a Parquet file has them.
        return LEVEL_SEPARATOR.join(map(_as_text, id_))
    return id_.decode(errors="backslashreplace") if isinstance(id_, bytes) else str(id_)
