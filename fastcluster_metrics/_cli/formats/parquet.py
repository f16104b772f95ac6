"""A Parquet file, or a folder of parts as Spark and Dask write it."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..meanings import as_stored
from ..options import Options
from ..rows import Batch, Rows, as_text
from ..selection import Columns, check_width, select
from ..source import Source
from ..text import HEAD_LINES

_BATCH_CELLS = 2**20
_LEVEL_SEPARATOR = "\x1f"  # between the levels of an id


class _Part:
    """One file. The columns that it does not store are made from its path and its metadata."""

    def __init__(self, path: Path, folder: Path) -> None:
        self.path = path
        with self._opened() as file:
            self.schema, n_rows = file.schema_arrow, file.metadata.num_rows
        self.stored = set(self.schema.names)
        check_width(len(self.stored))
        folders = (x.partition("=") for x in path.relative_to(folder).parts[:-1])
        self._keys = {x: unquote(y) for x, is_key, y in folders if is_key and x not in self.stored}
        self._ranges, self.index = {}, list[str]()
        for level in json.loads((self.schema.metadata or {}).get(b"pandas", "{}")).get(
            "index_columns", []
        ):
            if isinstance(level, str):
                self.index += [level] if level in self.stored else []
            elif level.get("name") is not None and str(level["name"]) not in self.stored:
                numbers = range(level["start"], level["stop"], level["step"])
                if len(numbers) == n_rows:  # Else rows were removed, and the metadata was kept.
                    self._ranges[str(level["name"])] = numbers
        self.index += self._ranges
        self.counts_up = any(numbers.step == 1 for numbers in self._ranges.values())
        made = [(x, pa.int64()) for x in self._ranges] + [(x, pa.string()) for x in self._keys]
        self.schema = pa.schema([*self.schema, *made])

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
                for name, numbers in self._ranges.items():
                    own = numbers[start : start + len(batch)]
                    columns[name] = pa.array(np.arange(own.start, own.stop, own.step))
                for name, key in self._keys.items():
                    value = None if key == "__HIVE_DEFAULT_PARTITION__" else key
                    columns[name] = pa.repeat(pa.scalar(value, pa.string()), len(batch))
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
        return list(as_text(cells).fill_null("").to_pylist())

    index = [names.index(name) for name in sorted(first.index)]  # Levels match in any order.
    is_named = (
        len(index) == 1 and first.index[0] in first.stored and not first.index[0].startswith("__")
    )
    if is_named and options.id_column is None and options.label_column != first.index[0]:
        options = options._replace(id_column=first.index[0])
    columns = Columns(names, len(names), top, index)
    id_, labels, weight = selection = select(columns, options)
    levels = [] if id_ is None else index if id_ in index and not options.id_column else [id_]
    used = [names[x] for x in (*labels, *levels, weight) if x is not None]
    types = [schema.field(name).type for name in used]
    for name, kind in zip(used, types, strict=True):
        if pa.types.is_nested(kind):
            raise ValueError(
                f"column {name!r} is nested. Choose others with {options.choosing_labels()}."
            )

    def batches() -> Iterator[Batch]:
        for part in parts:
            for cells in part.batches(used, max(HEAD_LINES, _BATCH_CELLS // len(used))):
                cells = [_plain(x, kind) for x, kind in zip(cells, types, strict=True)]
                ids = [_id_text(x) for x in cells[len(labels) : len(labels) + len(levels)]]
                id_cells = pc.binary_join_element_wise(*ids, _LEVEL_SEPARATOR) if ids else None
                yield Batch(id_cells, cells[: len(labels)], None if weight is None else cells[-1])

    kind = "Parquet" if source.entries is None else f"{len(parts):,} Parquet parts"
    return Rows(
        batches(),
        f"{kind}; {selection.described(columns, options)}",
        list(map(as_stored, types[: len(labels)])),
        used[: len(labels)],
        has_ids=id_ is not None,
        has_weights=weight is not None,
        if_ids_repeat="" if id_ in index else "Check which column has the ids, if any has.",
        has_row_numbers=id_ in index and first.counts_up,
    )


def _parts(source: Source) -> list[_Part]:
    if source.entries is None:
        return [_Part(path := source.uncompressed(), path.parent)]
    if "_delta_log" in source.entries:
        raise ValueError("it is a Delta table, which keeps outdated parts. Export it as Parquet.")
    paths = [
        path
        for path in source.file.rglob("*")
        if path.is_file()
        and path.suffix.lower() in (".parquet", ".pq", ".parq", "")
        and not any(x.startswith(("_", ".")) for x in path.relative_to(source.file).parts)
    ]
    if not paths:
        raise ValueError("it is a directory with no Parquet parts.")
    # part.10 comes after part.9, which matters by position.
    paths.sort(key=lambda path: re.sub(r"\d+", lambda x: x[0].zfill(20), str(path)))
    return [_Part(path, source.file) for path in paths]


def _plain(cells: Any, kind: Any) -> Any:
    """In the type that all parts share. Spaces around text make no difference, as in a CSV file."""
    cells = cells.cast(kind) if cells.type != kind else cells
    cells = cells.dictionary_decode() if pa.types.is_dictionary(kind) else cells
    is_number = pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
    return cells if is_number else pc.utf8_trim_whitespace(as_text(cells))


def _id_text(cells: Any) -> Any:
    """A whole float is written as 5.0, as in the CSV file of the same frame."""
    text = as_text(cells)
    return (
        pc.replace_substring_regex(text, r"^-?\d+$", r"\0.0")
        if pa.types.is_floating(cells.type)
        else text
    )
