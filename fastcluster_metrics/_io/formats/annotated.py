"""AnnData, in HDF5 or Zarr: labels from `obs` and points from `obsm`, by the cells' names.

The layout is read directly, since anndata would load much more, and limits the version of pandas.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import listed
from fastcluster_metrics._labels.encoding import encode

from ..options import Options
from ..parsers import as_codes_of
from ..rows import Batch, Rows, Volume, as_text
from ..selection import Columns, select


def is_annotated(root: Any) -> bool:
    if "obs" not in root or "var" not in root:
        return False
    obs = root["obs"]
    return bool(obs.dtype.names) if hasattr(obs, "dtype") else "_index" in obs.attrs


def read_annotated(root: Any, options: Options) -> Rows | Volume:
    obs = root["obs"]
    if hasattr(obs, "dtype"):  # Before version 0.7, it is one array of records.
        names = list(obs.dtype.names)
    else:
        names = [obs.attrs["_index"], *map(str, obs.attrs["column-order"])]
    if options.holds_points:
        return Volume(_points(root, options.part), _column(root, names[0]))
    given = options.label_column
    wanted = given and type(given)(given.removeprefix("obs/"))
    if not (wanted or options.part) and len(names) > 2:
        raise ValueError(
            f"its obs has the columns {listed(names[1:])}. Choose with {options.choosing_labels()}."
        )
    id_column = options.id_column if options.id_column in names else names[0]
    options = options._replace(id_column=id_column, label_column=wanted)
    columns = Columns(names, len(names), lambda _: ())
    id_, _, weight, _ = selection = select(columns, options)
    ids, weights = (None if x is None else _column(root, names[x]) for x in (id_, weight))
    coded = {
        x: encode(_column(root, names[x]), f"column {names[x]!r}", Context(1))
        for x in selection.coded
    }
    batch = Batch(ids, [pa.array(x.codes.astype(np.int64)) for x in coded.values()], weights)
    summary = f"AnnData's obs; {selection.described(columns, options)}"
    rows = Rows.of(selection, [batch], summary, lambda x: as_codes_of(coded[x]), names)
    return rows._replace(if_ids_repeat="Make the names unique with obs_names_make_unique().")


def _column(root: Any, name: str) -> Any:
    obs = root["obs"]
    if hasattr(obs, "dtype"):
        stored, categories = obs[name], root.get(f"uns/{name}_categories")
    else:
        stored, categories = obs[name], obs.get(f"__categories/{name}")  # as in version 0.7
    if hasattr(stored, "keys") and "mask" in stored:
        return _array(stored["values"], stored["mask"][...])
    if hasattr(stored, "keys"):
        stored, categories = stored["codes"], stored["categories"]
    if categories is None:
        return _array(stored)
    codes = stored[...]
    is_nullable = hasattr(categories, "keys")
    return _array(categories["values"] if is_nullable else categories).take(
        pa.array(codes, mask=codes < 0)
    )


def _array(stored: Any, mask: Any = None) -> Any:
    values = np.asarray(stored[...])
    if values.dtype.kind in "biuf":
        return pa.array(values, mask=mask)
    return as_text(pa.array(values.astype(object), mask=mask)).combine_chunks()


def _points(root: Any, part: str) -> Any:
    obsm = root.get("obsm", {})
    names = list(obsm.dtype.names if hasattr(obsm, "dtype") else obsm)
    name = part.removeprefix("obsm/")
    if name != "X" and name not in names:
        raise ValueError(f"choose its points as FILE:NAME, from {listed(['X', *names])}.")
    stored = root[name] if name == "X" else obsm[name]
    if not hasattr(stored, "keys"):
        return stored
    from scipy.sparse import csc_array, csr_array

    kind = {"csr_matrix": csr_array, "csc_matrix": csc_array}.get(stored.attrs.get("encoding-type"))
    if kind is None:
        raise ValueError(f"{name!r} is no array or sparse matrix that can be read. Save it as one.")
    return kind(tuple(stored[x][...] for x in ("data", "indices", "indptr")), stored.attrs["shape"])
