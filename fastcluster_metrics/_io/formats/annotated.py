"""AnnData, in HDF5 or Zarr: labels from `obs` and points from `obsm`, by the cells' names.

The layout is read directly, since anndata would load much more, and limits the version of pandas.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fastcluster_metrics._errors import listed

from ..options import Options
from ..parsers import as_stored
from ..rows import Rows, Volume, as_text
from ..selection import Columns
from ..tabular import plain_cells, selected_rows
from ..text import HEAD_LINES
from .binary import check_filters


class _Frame(NamedTuple):
    """A stored DataFrame. Its index comes first."""

    names: list[str]
    read: Callable[[int], Any]  # a column, by its place


def is_annotated(root: Any) -> bool:
    if "obs" not in root or "var" not in root:
        return False
    obs = root["obs"]
    return bool(obs.dtype.names) if hasattr(obs, "dtype") else _is_frame(obs)


def read_annotated(root: Any, options: Options) -> Rows | Volume:
    root, wanted = _in_modality(
        root, options.part if options.holds_points else options.label_column
    )
    names, read = _frame(root["obs"], root)
    if options.holds_points:
        ids = Columns(names, len(names), lambda _: ()).find(options.id_column, "FILE:NAME")
        return Volume(_points(root, wanted or ""), read(ids[0] if ids else 0))
    if not (wanted or options.part) and len(names) != 2:
        raise ValueError(
            f"its obs has the columns {listed(names[1:]) or 'none'}. Choose with "
            f"{options.choosing_labels()}."
        )

    def top(place: int) -> list[str]:
        return list(as_text(read(place)[:HEAD_LINES]).fill_null("").to_pylist())

    rows = selected_rows(
        Columns(names, len(names), top, usual_id=0),
        lambda places: [[plain_cells(read(place)) for place in places]],
        "AnnData's obs",
        options._replace(label_column=wanted and type(wanted)(wanted.removeprefix("obs/"))),
        lambda place: as_stored(read(place).type),
    )
    return rows._replace(if_ids_repeat="Make the names unique with obs_names_make_unique().")


def _in_modality(root: Any, part: str | None) -> tuple[Any, str | None]:
    """MuData has an AnnData for each modality, which a part names as rna/NAME or rna:NAME."""
    for name, modality in _members(root.get("mod", {})).items():
        is_meant = part and part.startswith((f"{name}/", f"{name}:"))
        if part and is_meant and part not in _frame(root["obs"], root).names:
            return modality, part[len(name) + 1 :]
    return root, part


def _is_frame(stored: Any) -> bool:
    return "_index" in stored.attrs or "df:shape" in stored.attrs


def _text(value: Any) -> str:
    """Some writers store their attributes as bytes."""
    return value.decode() if isinstance(value, bytes) else str(value)


def _listed_names(group: Any, attribute: str, array: str) -> list[str]:
    """From version 0.14 on, members may be numbered, with their names in a list."""
    names = group.attrs[attribute] if attribute in group.attrs else group[array][...]
    return list(map(_text, names))


def _members(group: Any) -> dict[str, Any]:
    if hasattr(group, "dtype"):
        return {name: group[name] for name in group.dtype.names}
    if _text(getattr(group, "attrs", {}).get("encoding-version")) == "0.2.0":
        names = _listed_names(group, "dict:keys", "keys")
        return {name: group[f"item_{place}"] for place, name in enumerate(names)}
    return {name: group[name] for name in group}


def _frame(stored: Any, root: Any) -> _Frame:
    if hasattr(stored, "dtype"):  # Before version 0.7, it is one array of records.
        keys = names = list(stored.dtype.names)
    elif "_index" in stored.attrs:  # A column may be the index too.
        given = [stored.attrs["_index"], *np.ravel(stored.attrs["column-order"])]
        keys = names = list(dict.fromkeys(map(_text, given)))
    else:
        every, index = _listed_names(stored, "df:columns", "columns"), stored.attrs.get("df:index")
        if index is None:
            raise ValueError("its table has no index, which AnnData always writes.")
        places = [
            index,
            *(x for x, name in enumerate(every) if x != index and name != every[index]),
        ]
        keys, names = [f"column_{x}" for x in places], [every[x] or "_index" for x in places]
    return _Frame(names, cache(lambda place: _column(stored, keys[place], root)))


def _column(frame: Any, key: str, root: Any) -> Any:
    if hasattr(frame, "dtype"):
        stored, categories = frame[key], root.get(f"uns/{key}_categories")
    else:
        stored, categories = frame[key], frame.get(f"__categories/{key}")  # as in version 0.7
    if hasattr(stored, "keys") and "mask" in stored:
        return _array(stored["values"], check_filters(stored["mask"])[...])
    if hasattr(stored, "keys"):
        stored, categories = stored["codes"], stored["categories"]
    if categories is None:
        return _array(stored)
    codes = check_filters(stored)[...]
    labels = _array(categories["values"] if hasattr(categories, "keys") else categories)
    return labels.take(pa.array(codes, mask=codes < 0))


def _array(stored: Any, mask: Any = None) -> Any:
    values = np.asarray(check_filters(stored)[...])
    if values.dtype.kind in "biuf":
        return pa.array(values, mask=mask)
    return as_text(pa.array(values.astype(object), mask=mask)).combine_chunks()


def _points(root: Any, part: str) -> Any:
    x = root.get("X")
    has_x = x is not None and (hasattr(x, "keys") or x.shape)
    choices = ({"X": x} if has_x else {}) | _members(root.get("obsm", {}))
    if (name := part.removeprefix("obsm/")) not in choices:
        raise ValueError(f"choose its points as FILE:NAME. It has {listed([*choices]) or 'none'}.")
    if not hasattr(stored := choices[name], "keys"):
        return check_filters(stored)
    if _is_frame(stored):
        names, read = _frame(stored, root)
        return np.column_stack([np.asarray(read(place), float) for place in range(1, len(names))])
    from scipy.sparse import csc_array, csr_array

    kind = {"csr_matrix": csr_array, "csc_matrix": csc_array}.get(
        _text(stored.attrs.get("encoding-type"))
    )
    if kind is None:
        raise ValueError(f"{name!r} is no array or sparse matrix that can be read. Save it as one.")
    return kind(
        tuple(check_filters(stored[x])[...] for x in ("data", "indices", "indptr")),
        stored.attrs["shape"],
    )
