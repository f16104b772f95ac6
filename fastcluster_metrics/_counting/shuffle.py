"""Bringing the rows of equal ids into one partition, by Dask's shuffle."""

import datetime
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import partial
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

_SOURCE, _HASH = "source", "hash"


def by_id(sources: Mapping[str, Any]) -> Any:
    """The rows of all sources as one Dask frame, whose partitions `as_series` takes apart again.

    With a shuffle for each source, the workers would hold all of one until the next was done.
    Dask's own hash depends on the dtype, which two indexes need not share, so it is given ours.
    """
    import dask.dataframe as dd

    n_partitions = max(getattr(source, "npartitions", 1) for source in sources.values())
    series = [_in_dask(source, name, n_partitions) for name, source in sources.items()]
    kinds = {_kind_of_ids(x._meta.index.dtype) for x in series}
    kind = kinds.pop() if len(kinds) == 1 else "objects"
    dtypes = [[column.dtype for column in _ids_and_values(x._meta)] for x in series]
    frames = []
    for place, source in enumerate(series):
        as_rows = partial(_as_rows, place=place, dtypes=dtypes, kind=kind, seeds=SEEDS)
        frame = source.map_partitions(as_rows, meta=as_rows(source._meta), enforce_metadata=False)
        frames.append(frame.clear_divisions())
    return dd.concat(frames).shuffle(_HASH, ignore_index=True, npartitions=n_partitions)


def as_series(partition: Any, n_sources: int) -> Iterator[Any]:
    """Each source's rows in a partition, with the ids as their index."""
    import pandas as pd

    for place in range(n_sources):
        is_own = np.asarray(partition[_SOURCE]) == place
        ids, values = (partition[name][is_own] for name in _column_names(place))
        index = pd.Index(ids, dtype=ids.dtype, tupleize_cols=False)
        yield pd.Series(values.array, index, values.dtype, copy=False)


def _column_names(place: int) -> tuple[str, str]:
    return f"id {place}", f"value {place}"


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


def _ids_and_values(partition: Any) -> list[Any]:
    """As two Series. Categories are spelled out, as each partition may have its own."""
    import pandas as pd

    columns = []
    for column in partition.index.to_flat_index(), partition:
        if isinstance(column.dtype, pd.CategoricalDtype):
            is_text = column.dtype.categories.inferred_type == "string"
            column = column.astype("string[pyarrow]" if is_text else object)
        columns.append(pd.Series(column.array, dtype=column.dtype))
    return columns


def _as_rows(partition: Any, place: int, dtypes: list[list[Any]], kind: str, seeds: Any) -> Any:
    """Each source has columns of its own, so that none changes its dtype. The others' are blank."""
    import pandas as pd

    ids, n_rows = partition.index.to_flat_index(), len(partition)
    check_ids(Labelling(np.empty(0), name="A partition", ids=ids))
    columns = {_SOURCE: np.full(n_rows, place, np.int8)}
    columns[_HASH] = _hashes(ids, kind, seeds) if n_rows else np.empty(0, np.int64)
    for source, own_dtypes in enumerate(dtypes):
        blanks = (_blank(dtype, n_rows) for dtype in own_dtypes)
        filled = _ids_and_values(partition) if source == place else blanks
        columns.update(zip(_column_names(source), filled, strict=True))
    return pd.DataFrame(columns, copy=False)


def _blank(dtype: Any, n_rows: int) -> Any:
    import pandas as pd

    if isinstance(dtype, np.dtype):
        return pd.Series(np.zeros(n_rows, dtype), dtype=dtype)
    return pd.Series(pd.array([], dtype).take(np.full(n_rows, -1), allow_fill=True))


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
