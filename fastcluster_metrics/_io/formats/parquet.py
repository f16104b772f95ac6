"""A Parquet file, or a folder of parts as Spark and Dask write it."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fastcluster_metrics._labels.id_numbers import LEVEL_SEPARATOR
from fastcluster_metrics._labels.names import names_ids

from ..folders import PART, check_rows_in_order, files_in, keys_of
from ..options import Options
from ..parsers import as_stored
from ..rows import Batch, Rows, as_text
from ..selection import Columns, check_width, select
from ..source import Source
from ..tabular import is_list, plain_cells, table_rows
from ..text import HEAD_LINES
from . import FORMATS

_BATCH_CELLS = 2**20


class _ParquetFile:
    """One file. The columns that it does not store are made from its path and its metadata."""

    def __init__(self, path: Path, folder: Path) -> None:
        self.path = path
        with self._opened() as file:
            self.schema, n_rows = file.schema_arrow, file.metadata.num_rows
        self.stored = set(self.schema.names)
        check_width(len(self.stored))
        self.keys = {x: y for x, y in keys_of(path, folder).items() if x not in self.stored}
        self.ranges, self.index = dict[str, range](), list[str]()
        about_pandas = json.loads((self.schema.metadata or {}).get(b"pandas", "{}"))
        for level in about_pandas.get("index_columns", []):
            if isinstance(level, str):
                self.index += [level] if level in self.stored else []
                continue
            name, numbers = level["name"], range(level["start"], level["stop"], level["step"])
            # The parts of a folder may each be numbered in their own way.
            is_telling = name is not None or (numbers != range(n_rows) and path == folder)
            # If the length differs, rows were removed and the metadata was kept.
            if is_telling and len(numbers) == n_rows and str(name) not in self.stored:
                self.ranges["__index_level_0__" if name is None else str(name)] = numbers
        self.index += self.ranges
        made = [(x, pa.int64()) for x in self.ranges] + [(x, pa.string()) for x in self.keys]
        # A column may be a dictionary in one part and not in another.
        kinds = [x.value_type if pa.types.is_dictionary(x) else x for x in self.schema.types]
        self.schema = pa.schema([*zip(self.schema.names, kinds, strict=True), *made])

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with pa.OSFile(os.fsencode(self.path)) as raw:
                yield pq.ParquetFile(
                    raw, buffer_size=2**16, pre_buffer=False, page_checksum_verification=True
                )
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
            if getattr(error, "errno", None):
                raise
            cause = str(error).partition("\n")[0]
            raise ValueError(
                f"the Parquet file {self.path.name} is empty, truncated or corrupt ({cause}). "
                "Write it again."
            ) from None

    def batches(self, names: list[str], size: int) -> Iterator[list[Any]]:
        with self._opened() as file:
            start, stored = 0, [x for x in names if x in self.stored] or file.schema_arrow.names[:1]
            for batch in file.iter_batches(size, columns=stored):
                columns = dict(zip(batch.schema.names, batch.columns, strict=True))
                for name, numbers in self.ranges.items():
                    own = numbers[start : start + len(batch)]
                    columns[name] = pa.array(np.arange(own.start, own.stop, own.step))
                for name, key in self.keys.items():
                    columns[name] = pa.repeat(pa.scalar(key, pa.string()), len(batch))
                start += len(batch)
                yield [columns[name] for name in names]


def read_parquet(source: Source, options: Options) -> Rows:
    first, *_ = parts = _parts(source)
    names = first.schema.names
    if len(set(names)) < len(names) or any(set(x.schema.names) != set(names) for x in parts):
        raise ValueError("its columns repeat a name, or differ between its parts. Write it again.")
    schema = pa.unify_schemas([x.schema for x in parts], promote_options="permissive")

    @cache
    def top(place: int) -> list[str]:
        batches = (x for part in parts for x in part.batches([names[place]], HEAD_LINES))
        cells = next(batches, [pa.nulls(0)])[0]
        return list(as_text(plain_cells(cells)).fill_null("").to_pylist())

    index = [names.index(name) for name in sorted(first.index)]  # Levels match in any order.
    columns = Columns(names, len(names), top, index)
    given = options
    options = options._replace(id_column=options.id_column or _id_column(first, columns, options))
    id_, _, weight, _ = selection = select(columns, options)
    labels = selection.coded
    if id_ is None and not options.is_only_file:
        check_rows_in_order(first.keys)
    levels = [] if id_ is None else index if id_ in index and not options.id_column else [id_]
    used = [names[x] for x in (*labels, *levels, weight) if x is not None]
    types = [schema.field(name).type for name in used]
    for place, (name, kind) in enumerate(zip(used, types, strict=True)):
        if is_list(kind) and place < len(labels) and not options.holds_points:
            if options.overlap and levels:
                continue
            raise ValueError(
                f"{name!r} is nested. If it lists each id's labels, "
                f"{options.advice(overlap='keep')} scores them; else choose with "
                f"{options.choosing_labels()}."
            )
        if pa.types.is_nested(kind):
            raise ValueError(f"{name!r} is nested. Choose with {options.choosing_labels()}.")

    def batches() -> Iterator[Batch]:
        for part in parts:
            for cells in part.batches(used, max(HEAD_LINES, _BATCH_CELLS // len(used))):
                cells = [
                    plain_cells(x if x.type == kind else x.cast(kind))
                    for x, kind in zip(cells, types, strict=True)
                ]
                ids = [_id_text(x) for x in cells[len(labels) : len(labels) + len(levels)]]
                id_cells = pc.binary_join_element_wise(*ids, LEVEL_SEPARATOR) if ids else None
                yield Batch(id_cells, cells[: len(labels)], None if weight is None else cells[-1])

    kind = "Parquet" if source.entries is None else f"Parquet in parts ({len(parts):,})"
    kind += f", with an index of {len(levels)} levels" if levels[1:] else ""
    numbers = first.ranges.get(names[id_]) if id_ is not None else None
    summary = f"{kind}; {selection.described(columns, options)}"
    parsers = dict(zip(labels, map(as_stored, types), strict=False)).__getitem__
    return table_rows(columns, selection, batches(), summary, given, parsers)._replace(
        if_ids_repeat="" if id_ in index else "Check which column has the ids, if any has.",
        has_range_ids=numbers is not None and numbers.step == 1,
    )


def _id_column(part: _ParquetFile, columns: Columns, options: Options) -> str | None:
    """The one column with the ids, where the index says which it is."""
    if options.is_only_file or not part.index or options.label_column in part.index:
        return None
    if part.ranges:  # A range may only number the rows, with the ids in the first column.
        has_own = len(part.stored) > 1 and not options.holds_points and not columns.repeats(0)
        is_free = 0 not in columns.find(options.label_column, "", required=False)
        return "1" if has_own and is_free and not options.by_position else None
    if not part.index[1:]:
        return None if part.index[0].startswith("__") else part.index[0]
    named = [x for x in columns.indexes if names_ids(columns.name(x)) and not columns.repeats(x)]
    is_one_level = len(named) == 1 and options.label_column and not options.part
    return columns.name(named[0]) if is_one_level else None


def _parts(source: Source) -> list[_ParquetFile]:
    if source.entries is None:
        return [_ParquetFile(path := source.uncompressed(), path)]
    is_part = re.compile(FORMATS["parquet"].entry).fullmatch
    paths = [
        x for x in files_in(source) if is_part(x.name) or PART.fullmatch(x.name) or not x.suffix
    ]
    source.watch(paths)
    return [_ParquetFile(path, source.file) for path in paths]


def _id_text(cells: Any) -> Any:
    """A float is written as in the CSV file of the same frame: 5.0, where Arrow has 5."""
    if pa.types.is_floating(cells.type):
        floats = cells.to_numpy(zero_copy_only=False)
        cells = pa.array(floats.astype(str), pa.string(), mask=np.isnan(floats))
    return as_text(cells)
