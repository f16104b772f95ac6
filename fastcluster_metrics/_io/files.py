"""Opening a file with the reader of its format."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.chunks import CHUNK_SIZE, block_shape
from fastcluster_metrics._errors import warn
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.findings import CLEAN
from fastcluster_metrics._labels.labelling import Labelling, compact
from fastcluster_metrics._labels.values import Label, label_array

from .errors import missing
from .formats import ARCHIVE_SUFFIX, FORMATS, Format
from .label_lists import LabelLists, label_lists
from .meanings import as_names
from .options import Options
from .rows import Rows, Volume
from .sheet import Sheet
from .source import Source
from .text import HEAD_BLOCK, blocks_of


def _is_named(source: Source, pattern: str) -> object:
    return pattern and re.search(f"{pattern}{ARCHIVE_SUFFIX}/*$", source.path, re.IGNORECASE)


def format_of(source: Source, options: Options) -> str | None:
    """None for text that is labels or a table, which only its layout tells."""

    def first(matches: Callable[[Format], object]) -> str | None:
        return next((name for name, format_ in FORMATS.items() if matches(format_)), None)

    if (entries := source.entries) is not None:
        if found := first(lambda x: x.entry and any(re.fullmatch(x.entry, e) for e in entries)):
            return found
        raise ValueError("it is a directory with no Zarr array, Parquet parts or FASTA bins.")
    found = first(lambda x: x.magic and re.match(x.magic, source.start))
    found = found or first(lambda x: _is_named(source, x.name)) or options.format
    if found := found or first(lambda x: _is_named(source, x.text_name)):
        return found
    with closing(blocks_of(source, options, size=HEAD_BLOCK)) as blocks:
        head = "\n" + next((block.text for block in blocks), "")
    return first(lambda x: x.head and re.search(x.head, head))


def read(source: Source, options: Options) -> Rows | Volume:
    name = format_of(source, options)
    name = "pairs" if (options.format, name) == ("pairs", "parquet") else name
    name = "json" if name == "lfr" and _is_named(source, FORMATS["json"].text_name) else name
    format_ = FORMATS[name or "table"]
    if options.part and not format_.has_parts:
        raise ValueError(f"a {name} file has no columns or datasets. Leave out :{options.part}.")
    for module in format_.needs:
        if not find_spec(module):
            raise ValueError(missing(module, "volumes"))
    reader = resolve_name(f"{__package__}.formats.{format_.reader}")
    content: Rows | Volume = reader(source, options)
    if isinstance(content, Volume):
        return content
    if content.has_ids and options.by_position:
        raise ValueError(f"this {name} file lists its items by id. Leave out --align position.")
    return content._replace(format=content.format or name or "")


class File:
    """An array, or rows that were read to their end. `memory` is the most bytes of them to hold."""

    def __init__(
        self, source: Source, options: Options, memory: float, context: Context, content: Any = None
    ) -> None:
        self.path, self.options, self._source = source.path, options, source
        self.memory, self.context, self._legends = memory, context, dict[int, Labelling]()
        content = content or read(source, options)
        self.array: Any = None
        self._lists: dict[int, tuple[LabelLists, Array]] = {}  # with the code of each text
        if isinstance(content, Volume):
            self.array = content.array
            summary = f"an array of {self.array.dtype}, shape {self.array.shape}; by position"
            content = Rows([], summary, [], has_ids=False)
        self.rows, self.sheet = content, Sheet(content, memory, source.cleanup, context)
        self.runs, n_rows = options.argument.run_names(content.columns), self.sheet.n_rows
        shape = (n_rows,) if self.array is None else self.array.shape or ()
        self.shape = tuple(side for side in shape if side != 1) or tuple(shape[:1])
        self.summary = f"{n_rows:,} rows, {content.summary}" if n_rows else content.summary
        if self.array is None and not n_rows and not content.omits_singletons:
            raise ValueError("the file has no rows of data. Check the step that wrote it.")
        if re.fullmatch(r"(?i)(grand )?(total|sum):?", id_ := self.sheet.last_id):
            warn(f"{self.path}: the last row, {id_!r}, is read as an item. If a sum, remove it.")

    @cached_property
    def without_row_numbers(self) -> "File":
        """To be paired with a file that has no ids."""
        if (first := self.rows.first_number) is None:
            return self
        if first > 1:
            warn(f"{self.path}: its index, from {first}, is ignored, as the other file has none.")
        options = self.options._replace(by_position=True)
        return File(self._source, options, self.memory, self.context)

    @property
    def group_column(self) -> int:
        """Its name in the sheet, if there is one."""
        return len(self.rows.meanings) - 1

    @cached_property
    def group_names(self) -> list[Label]:
        """Those that have some rows, by their codes from 1."""
        if not self.rows.groups:
            return []
        legend = self.legend(self.group_column)
        names: list[Label] = legend.decode(np.arange(1, legend.codes.max() + 1)).tolist()
        return names

    @property
    def samples(self) -> list[Label]:
        """The names of what was clustered, if the file gives them."""
        return self.group_names if self.rows.groups == "samples" else []

    def flags_to_keep(self) -> tuple[str, ...]:
        """For the truth: the flags that keep its reading while advice changes that of a run."""
        options, first, format_ = self.options, self.rows.first_row, self.rows.format
        is_in_doubt = first and (first.reading == "unclear" or first.warning)
        if is_in_doubt or not format_ or not FORMATS[format_].is_text:
            return ()
        has_header = first.reading.endswith("header") if first else options.header
        header = f"header-rows {options.header_rows}" if options.header_rows else "header"
        flags = f"format {format_}", f"skip {options.skip}", f"encoding {options.encoding}"
        return *flags, header if has_header else "no-header"

    def legend(self, run: int) -> Labelling:
        """The label of each distinct cell. Several cells may be one label, and null has code 0."""
        if run not in self._legends:
            cells = self.sheet.distinct[run].cells
            name = self.runs[run] if run < len(self.runs) else f"the groups of {self.path}"
            lists = self._label_lists(run, cells, name)
            labels = self.rows.meanings[run](
                lists.texts if lists else cells, name, self.options.noise
            )
            # The findings are of distinct cells, and so say nothing of the items.
            self._legends[run] = legend = replace(compact(labels, self.context), findings=CLEAN)
            if lists:  # A cell's first label stands for it.
                self._lists[run] = lists, legend.codes
                legend.codes = legend.codes.take(lists.entries.take(lists.starts[:-1]))
            if self.rows.omits_singletons:  # Those get their codes in the join, so have no cell.
                legend.decode = label_array
        return self._legends[run]

    def _label_lists(self, run: int, cells: Any, name: str) -> LabelLists | None:
        if run >= len(self.runs) or self.rows.meanings[run] is as_names:
            return None
        return label_lists(cells, name, self.options, self.rows.has_ids)

    def has_label_lists(self, run: int) -> bool:
        self.legend(run)
        return run in self._lists

    def memberships(self, run: int, ids: Array, shards: range) -> tuple[Array, Array]:
        """For each label in these shards: its row's entry in `ids`, and its code in `legend`."""
        cells = np.asarray(self.sheet.column(run, shards))
        if not self.has_label_lists(run):
            return ids, self.codes(run, cells)
        lists, codes = self._lists[run]
        rows, texts = lists.expand(cells)
        return ids.take(rows), codes.take(texts)

    def overlapping(self, run: int, ids: Array, shards: range) -> Array:
        """Those of the rows' ids, which are numbers, that have several labels."""
        ids, codes = self.memberships(run, ids, shards)
        last = np.zeros(1 + ids.max(initial=0), codes.dtype)
        last[ids] = codes
        return np.unique(ids[last.take(ids) != codes])

    def slabs(self) -> Iterator[Array]:
        """The array, a few stored chunks at a time, without its axes of length 1."""
        axis = self.array.shape.index(self.shape[0])
        height = block_shape(self.array.shape, [self.array], CHUNK_SIZE)[axis]
        for span in pool.spans(self.shape[0], height):
            yield self.array[(*[0] * axis, span)].reshape(-1, *self.shape[1:])

    def codes(self, run: int, cells: Any) -> Array:
        """The codes of `legend` for some of a run's column in the sheet."""
        return self.legend(run).codes.take(np.asarray(cells))
