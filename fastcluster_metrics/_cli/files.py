"""Opening a file with the reader of its format."""

import re
from collections.abc import Callable
from contextlib import closing
from functools import cached_property
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import warn
from fastcluster_metrics._labels.labelling import Labelling, compact

from .errors import missing
from .formats import ARCHIVE_SUFFIX, FORMATS, Format
from .options import Options
from .rows import Rows, Volume
from .sheet import Sheet
from .source import Source
from .text import HEAD_BLOCK, blocks_of


def format_of(source: Source, options: Options) -> str | None:
    """None for text that is labels or a table, which only its layout tells."""

    def first(matches: Callable[[Format], object]) -> str | None:
        return next((name for name, format_ in FORMATS.items() if matches(format_)), None)

    def is_named(pattern: str) -> object:
        return pattern and re.search(f"{pattern}{ARCHIVE_SUFFIX}/*$", source.path, re.IGNORECASE)

    if (entries := source.entries) is not None:
        if found := first(lambda x: x.entry and any(re.fullmatch(x.entry, e) for e in entries)):
            return found
        raise ValueError("it is a directory with no Zarr array, Parquet parts or FASTA bins.")
    found = first(lambda x: x.magic and re.match(x.magic, source.start))
    found = found or first(lambda x: is_named(x.name)) or options.format
    if found := found or first(lambda x: is_named(x.text_name)):
        return found
    with closing(blocks_of(source, options, size=HEAD_BLOCK)) as blocks:
        head = "\n" + next((block.text for block in blocks), "")
    return first(lambda x: x.head and re.search(x.head, head))


def read(source: Source, options: Options) -> Rows | Volume:
    name = format_of(source, options)
    name = "pairs" if (options.format, name) == ("pairs", "parquet") else name
    format_ = FORMATS[name or "table"]
    if options.part and not format_.has_parts:
        raise ValueError(f"a {name} file has no columns or datasets. Leave out :{options.part}.")
    for module in format_.needs:
        if not find_spec(module):
            raise ValueError(missing(module, "volumes"))
    content: Rows | Volume = resolve_name(f"{__package__}.formats.{format_.reader}")(
        source, options
    )
    if isinstance(content, Volume):
        return content
    if content.has_ids and options.by_position:
        raise ValueError(f"this {name} file lists its items by id. Leave out --align position.")
    return content._replace(format=content.format or name or "")


class File:
    """An array, or rows that were read to their end. `memory` is the most bytes of them to hold."""

    def __init__(
        self,
        source: Source,
        options: Options,
        content: Rows | Volume,
        memory: float,
        context: Context,
    ) -> None:
        self.path, self.options, self._source = source.path, options, source
        self.memory, self.context, self._legends = memory, context, dict[int, Labelling]()
        self.array: Any = None
        if isinstance(content, Volume):
            self.array = content.array[:, 0] if content.array.shape[1:] == (1,) else content.array
            summary = f"an array of {self.array.dtype}, shape {self.array.shape}; by position"
            content = Rows([], summary, [], has_ids=False)
        self.rows, self.sheet = content, Sheet(content, memory, source.cleanup, context)
        self.runs, n_rows = options.argument.run_names(content.columns), self.sheet.n_rows
        self.shape = (n_rows,) if self.array is None else tuple(self.array.shape)
        self.summary = f"{n_rows:,} rows, {content.summary}" if n_rows else content.summary
        if self.array is None and not n_rows and not content.omits_singletons:
            raise ValueError("the file has no rows of data. Check the step that wrote it.")
        if re.fullmatch(r"(?i)(grand )?(total|sum):?", id_ := self.sheet.last_id):
            warn(
                f"{self.path}: the last row, {id_!r}, is read as an item. Remove it if it is a sum."
            )

    @cached_property
    def without_row_numbers(self) -> "File":
        """To be paired with a file that has no ids."""
        if not self.rows.has_row_numbers:
            return self
        options = self.options._replace(by_position=True)
        return File(self._source, options, read(self._source, options), self.memory, self.context)

    def flags_to_keep(self) -> dict[str, str]:
        """For the truth: the flags that keep its reading while advice changes that of a run."""
        options, first = self.options, self.rows.first_row
        flags = {
            "format": f"--truth-format {self.rows.format}",
            "skip": f"--truth-skip {options.skip}",
            "encoding": f"--truth-encoding {options.encoding}",
        }
        if first:
            n_rows = options.header_rows or int(first.reading.endswith("header"))
            flags["header"] = f"--truth-header-rows {n_rows}" if n_rows else "--truth-no-header"
        is_in_doubt = first and (first.reading == "unclear" or first.warning)
        return flags if FORMATS[self.rows.format or "npy"].is_text and not is_in_doubt else {}

    def legend(self, run: int) -> Labelling:
        """The label of each distinct cell. Several cells may be one label, and null has code 0."""
        if run not in self._legends:
            cells = self.sheet.vocabularies[run].cells
            labels = self.rows.meanings[run](cells, self.runs[run], self.options.noise)
            self._legends[run] = compact(labels, self.context)
        return self._legends[run]

    def codes(self, run: int, cells: Any) -> Array:
        """The codes of `legend` for some of a run's column in the sheet."""
        return self.legend(run).codes.take(np.asarray(cells))
