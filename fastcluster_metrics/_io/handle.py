"""A file that is yet to be read. This module loads none of the readers' libraries."""

import logging
import math
import os
import re
import sys
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, cast

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import InputError, listed, missing
from fastcluster_metrics._files import STANDARD_INPUT, naming_file, rereadable, stamp_of
from fastcluster_metrics._labels.ids import Align
from fastcluster_metrics._labels.names import names_labels
from fastcluster_metrics._table.policy import NO_POLICY, Policy

from .options import FileArgument, Options

if TYPE_CHECKING:
    from .columns import Column
    from .files import File
    from .integers import IntegerColumn, IntegerFile

_LOG = logging.getLogger("fastcluster_metrics")
_MODULES = "pyarrow", "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"


def check_extra() -> None:
    for module in _MODULES:
        if sys.modules.get(module):
            continue
        if not find_spec(module.partition(".")[0]) or not find_spec(module):
            raise ImportError(missing(module, "files"))


class Location:
    """Where a file's bytes are. A pipe is copied on first use, as it can be read only once."""

    _unread_pipes: ClassVar[Any] = weakref.WeakValueDictionary()

    def __init__(self, path: str) -> None:
        self._path, self._stamp = path, stamp_of(path)
        self._copy: Path | None = None

    @classmethod
    def of(cls, path: str, may_be_standard_input: bool) -> "Location":
        """Arguments that name one pipe share its copy."""
        is_standard_input = may_be_standard_input and path == STANDARD_INPUT
        location = cls(path if is_standard_input else os.path.abspath(path))
        is_pipe = is_standard_input or (location._stamp is None and os.path.exists(path))
        return cls._unread_pipes.setdefault(location._path, location) if is_pipe else location

    @property
    def path(self) -> str:
        return self._path

    @property
    def exists(self) -> bool:
        return self._path == STANDARD_INPUT or os.path.exists(self._path)

    def file(self) -> Path:
        if self._copy:
            return self._copy
        if self._stamp and self._stamp != stamp_of(self._path):
            raise ValueError("it has changed since it was given to read. Call read again.")
        self._unread_pipes.pop(self._path, None)
        with ExitStack() as cleanup:
            file = rereadable(self._path, cleanup)
            if file != Path(self._path):
                self._copy = file
                weakref.finalize(self, cleanup.pop_all().close)
        return file

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("Labels cannot be pickled. Pass the path to the other process.")


class Use(NamedTuple):
    """What a call means to do with its files, which decides how they are read."""

    context: Context
    how: Align = None
    policy: Policy = NO_POLICY
    is_only_file: bool = False
    holds_points: bool = False
    keeps_overlap: bool = False
    is_whole: bool = False  # The call holds all rows in memory, in the order of the file.
    is_beside_no_ids: bool = False

    def beside(self, truth_has_ids: bool) -> "Use":
        return self._replace(is_beside_no_ids=not (truth_has_ids or self.how))


class Handle(NamedTuple):
    options: Options
    location: Location
    kept: dict[Options, "File | IntegerFile"]  # the readings, which all choices of columns share
    chosen: tuple[str, ...] = ()  # the names of the columns to use, if not all
    is_reused: bool = False  # Its readings are kept even among the runs of one call.

    @classmethod
    def of(cls, source: str | os.PathLike[str], **options: Any) -> "Handle":
        is_text = isinstance(source, str)
        argument = FileArgument.of(str(source)) if is_text else FileArgument(os.fspath(source))
        location = Location.of(argument.path, is_text)
        return cls(Options(**options).with_argument(argument), location, {})

    def _options_for(self, use: Use) -> Options:
        options = self.options._replace(
            by_position=use.how == "position",
            holds_points=use.holds_points,
            is_only_file=use.is_only_file,
            is_beside_no_ids=use.is_beside_no_ids,
            overlap="keep" if use.keeps_overlap else self.options.overlap,
        )
        if use.holds_points and self.chosen:
            return options._replace(label_column=",".join(self.chosen))
        return options

    def file(self, use: Use, keeps: bool = True) -> "File":
        """The file is released, with its temporary files, once nothing refers to it."""
        options = self._options_for(use)
        with naming_file(options.argument.path):
            file = self._kept_file(options)
            if file and file.array is not None:  # An array is still on disk.
                self.location.file()
            file = file or self._open(options, use.context)
            if use.is_whole and file.has_ids and file.sheet.is_spilled:  # Shards lose the order.
                options = options._replace(memory_limit=math.inf)
                file = self._kept_file(options) or self._open(options, use.context)
        if keeps or self.is_reused:
            self.kept[options] = file
        return file

    def _kept_file(self, options: Options) -> "File | None":
        found: Any = self.kept.get(options)
        return cast("File | None", getattr(found, "as_usual", found))

    @property
    def last_read(self) -> "File | None":
        return self._kept_file(next(reversed(self.kept))) if self.kept else None

    def _open(self, options: Options, context: Context, may_be_integers: bool = False) -> Any:
        path = self.location.file()
        check_extra()
        from .integers import integer_file
        from .opening import open_file
        from .points import open_points
        from .source import Source

        with ExitStack() as cleanup:
            source = Source(options.argument.path, path, ExitStack())
            cleanup.push(source.cleanup)
            source.cleanup.callback(id, self.location)  # The copy of a pipe lasts as long.
            usual = open_points if options.holds_points else open_file
            short = integer_file(source, options, context) if may_be_integers else None
            file = short or usual(source, options, context)
            weakref.finalize(file, cleanup.pop_all().close)
        _LOG.info("%s: %s", file.path, file.summary)
        return file

    def quick_columns(self, use: Use, keeps: bool = True) -> "Sequence[Column | IntegerColumn]":
        """`columns`, for a caller that can use plain integers."""
        options = self._options_for(use)
        handle = self if keeps or self.is_reused else self._replace(kept=dict(self.kept))
        if options not in handle.kept:
            with naming_file(options.argument.path):
                handle.kept[options] = self._open(options, use.context, not self.chosen)
        from .integers import IntegerFile

        file = handle.kept[options]
        if isinstance(file, IntegerFile) and not self.chosen:
            return file.columns(use)
        return handle.columns(use)

    def columns(self, use: Use, keeps: bool = True) -> list["Column"]:
        """The runs."""
        return self.columns_of(self.file(use, keeps), use)

    def columns_of(self, file: "File", use: Use) -> list["Column"]:
        from .columns import Column

        n_runs = max(1, len(file.rows.columns))
        every = [Column(file, index, use.context, use.policy) for index in range(n_runs)]
        if not self.chosen:
            return every
        by_name = {column.name: column for column in every}
        if lacking := [name for name in self.chosen if name not in by_name]:
            raise InputError(file.path, f"no run is {lacking[0]!r}; they are {listed([*by_name])}.")
        return [by_name[name] for name in self.chosen]

    def header(self, use: Use) -> str:
        """`own_header` of a text file, of which only the first lines are read. Else ""."""
        from .detection import content_of, format_of
        from .integers import integer_file
        from .source import Source

        with suppress(ValueError, OSError), ExitStack() as cleanup:
            source, options = Source("", self.location.file(), cleanup), self._options_for(use)
            if short := integer_file(source, options, use.context):
                return own_header(short.names, options)
            if format_of(source, options) in (None, "table", "labels", "parquet"):
                return own_header(getattr(content_of(source, options), "columns", ()), options)
        return ""

    def column(self, use: Use, noun: str) -> "Column":
        """The only run. `noun` says what it is to be."""
        column, *others = self.columns(use)
        if others:
            options, rows = column.file.options, column.file.rows
            asked = (options.weight_column, rows.has_weights), (options.group_column, rows.groups)
            lacking = "".join(f" No column is {x!r}." for x, is_read in asked if x and not is_read)
            cause = f"{1 + len(others):,} columns could be {noun}."
            choice = f"Choose one with {options.choosing_labels()}."
            raise InputError(column.file.path, f"{cause} {choice}{lacking}")
        return column


def own_header(columns: Sequence[str], options: Options) -> str:
    """The name of a file's only run, if it says more than "label", and the user gave no other."""
    name = "" if columns[1:] or options.part or options.argument.name else "".join(columns)
    is_plain = name.isdecimal() or (names_labels(name) and not re.search("[ _.-]", name))
    return "" if is_plain else name


def are_parts_of_one_file(handles: Sequence[Handle | None]) -> bool:
    """Whether all were chosen as columns of one table, whose rows then need no ids."""
    arguments = [x.options.argument for x in handles if x and not x.options.overlap]
    are_chosen = all(x.part not in ("", "*") and not x.format for x in arguments)
    return are_chosen and len(arguments) == len(handles) and len({x.path for x in arguments}) == 1
