"""Bringing the rows of equal ids into one partition, by Dask's shuffle."""

import datetime
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._labels.containers import check_one_column
from fastcluster_metrics._labels.id_numbers import check_ids
from fastcluster_metrics._labels.ids import plain
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.text import SEEDS, text_hashes
from fastcluster_metrics._labels.twins import other_forms

_ID, _VALUE, _HASH = "id", "value", "hash"


def by_id(sources: Mapping[str, Any]) -> list[Any]:
    """Each source as a Dask frame, partitioned alike. `as_series` reads a partition.

    Dask's own hash depends on the dtype, which two indexes need not share, so it is given ours.
    """
    n_partitions = max(getattr(source, "npartitions", 1) for source in sources.values())
    series = [_in_dask(source, name, n_partitions) for name, source in sources.items()]
    kinds = {_kind_of_ids(x._meta.index.dtype) for x in series}
    kind = kinds.pop() if len(kinds) == 1 else "objects"
    frames = (
        x.map_partitions(
            _with_hashes,
            kind,
            SEEDS,
            meta=_with_hashes(x._meta, kind, SEEDS),
            enforce_metadata=False,
        )
        for x in series
    )
    return [x.shuffle(_HASH, ignore_index=True, npartitions=n_partitions) for x in frames]


def as_series(partition: Any) -> Any:
    import pandas as pd

    ids, values = partition[_ID], partition[_VALUE]
    index = pd.Index(ids, dtype=ids.dtype, tupleize_cols=False)
    return pd.Series(values.array, index, values.dtype, copy=False)


def _in_dask(source: Any, name: str, n_partitions: int) -> Any:
    import dask
    import dask.dataframe as dd
    import pandas as pd

    check_one_column(source, name)
    if isinstance(source, Mapping):
        ids = pd.Index(list(source), dtype=object, tupleize_cols=False)
        source = pd.Series(list(source.values()), ids, object)
    if isinstance(source, pd.Series):
        with dask.config.set({"dataframe.convert-string": False}):  # Keep 1 apart from "1".
            source = dd.from_pandas(
                source.set_axis(source.index.to_flat_index()), n_partitions, sort=False
            )
    if not isinstance(source, dd.Series):
        raise ArgumentError(
            f"There are no ids in {name} to join by. Pass them all as Series with the ids as their "
            "index, or use align='position'."
        )
    return source


def _kind_of_ids(dtype: Any) -> str:
    from pandas.api.types import is_integer_dtype, is_string_dtype

    if is_integer_dtype(dtype):
        return "integers"
    return "text" if is_string_dtype(dtype) and getattr(dtype, "storage", "") else "objects"


def _with_hashes(partition: Any, kind: str, seeds: Any) -> Any:
    import pandas as pd

    ids = partition.index.to_flat_index()
    check_ids(Labelling(np.empty(0), name="A partition", ids=ids))
    hashes = _hashes(ids, kind, seeds) if len(ids) else np.empty(0, np.int64)
    columns = {_ID: ids, _VALUE: partition, _HASH: hashes}
    return pd.DataFrame(
        {name: pd.Series(getattr(x, "array", x), dtype=x.dtype) for name, x in columns.items()}
    )


def _hashes(ids: Any, kind: str, seeds: Any) -> Array:
    import pyarrow as pa

    if kind == "integers":
        return np.asarray(ids, getattr(ids.dtype, "numpy_dtype", ids.dtype)).astype(np.int64)
    texts = pa.array(ids.array if kind == "text" else list(map(_spelling, ids)), pa.large_string())
    return text_hashes(texts, seeds).view(np.int64)


def _spelling(id_: Any) -> str:
    """One text for ids that are equal, and for those such as 1 and "1" that the join refuses."""
    if isinstance(id_ := plain(id_), tuple):
        return repr(tuple(map(_spelling, id_)))
    id_ = [id_, *other_forms(id_)][-1]
    if isinstance(id_, int | float | Decimal):
        return str(int(id_)) if id_ % 1 == 0 else str(float(id_))
    if getattr(id_, "tzinfo", None):
        id_ = id_.astimezone(datetime.UTC)
    return ascii(str(id_))
