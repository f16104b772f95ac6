"""The loop over runs: reading them, spreading them over threads, and naming the bad ones."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from fastcluster_metrics._context import Advance, Context
from fastcluster_metrics._display import unused_name
from fastcluster_metrics._errors import (
    ArgumentError,
    InputError,
    StopsAllRunsError,
    check_choice,
    warn,
)
from fastcluster_metrics._io.handle import Handle, Use
from fastcluster_metrics._io.labels import Labels, handle_of, is_file
from fastcluster_metrics._labels.containers import PLAIN, library_of, named_columns
from fastcluster_metrics._labels.encoding import encode
from fastcluster_metrics._labels.findings import Findings
from fastcluster_metrics._labels.id_numbers import is_slow_to_number, listed_ids
from fastcluster_metrics._labels.ids import Align, asks_for_join, check_same_order
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.runs import check_not_ids, check_not_one_hot
from fastcluster_metrics._messages import Message

from .runs import FileRun, RunFiles, has_files, named_runs, names_a_file, visible_entries

if TYPE_CHECKING:
    from fastcluster_metrics._io.columns import Column
    from fastcluster_metrics._io.integers import IntegerColumn

Result = TypeVar("Result")
OnError: TypeAlias = Literal["raise", "nan"]

BATCH_ITEMS = 2**23  # About this many labels of the runs are read ahead.
_BATCH_RUNS = 64
_WORTH_THREADS = 2**15  # items in a run; with fewer, threads mostly wait for the GIL
_HELD = list, tuple, dict, np.ndarray, Labels, type(None)  # collections that keep each run as it is
_ORDER = (
    "To join them by index, give the truth one too and pass align='id'. To pair them row by row, "
    "pass align='position'."
)


class Run(NamedTuple):
    name: Hashable
    title: str  # what messages call it
    labels: Any  # ready to be scored, or the exception that says why they are not


class Runner:
    """Runs are read on the calling thread, so that generators stay on it, and scored on the pool.

    With `on_error="nan"`, the exception of a bad run takes the place of its result.
    """

    def __init__(self, on_error: Any, n_threads: int | None, progress: bool) -> None:
        check_choice("on_error", on_error, ("raise", "nan"))
        self.context, self._raises = Context(n_threads, progress, memo={}), on_error == "raise"
        self._id_numbers: dict[Any, int] = defaultdict(itertools.count().__next__)
        self.names: dict[Hashable, str] = {}  # of the runs last read, in order, with their titles
        self.is_only_run = False  # whether the run being read is known to be the only one
        self.takes_integers = False  # whether a file may give an `IntegerColumn`
        self.before_each_file: Callable[[], None] = lambda: None
        self._headers_differ: bool | None = None  # None until a file has a header of its own
        self._warnings: dict[Hashable, str] = {}
        self._column: list[Hashable] = []  # the name of the run being read, if it is a frame's
        self._first_indexed: list[tuple[str, Any]] = []  # the title and the index of that run

    def attempt(self, title: str, work: Callable[..., Result], *inputs: Any) -> Result | Exception:
        """`work(*inputs)`, unless it fails or one of the inputs is a failure already."""
        for given in inputs:
            if isinstance(given, Exception):
                return given
        try:
            return work(*inputs)
        except StopsAllRunsError:
            raise
        except (ValueError, TypeError) as error:
            kinds = [kind for kind in (ValueError, TypeError) if isinstance(error, kind)]
            kind = kinds[0] if len(kinds) == 1 else ArgumentError
            if self._raises and isinstance(error, InputError):  # The message names the file.
                raise
            if self._raises:
                raise kind(Message(f"In {title}: ", error)) from error
            return kind(str(error))  # A traceback would keep the run's labels in memory.

    def read(
        self, runs: Any, noun: str, prepare: Callable[[Any, str], Any], use: Use
    ) -> Iterator[Run]:
        """The runs one at a time, each made ready by `prepare(labels, title)`.

        A file gives a `Column` for each of its runs. If it cannot be read, it is one failed run.
        """
        self.names = names = {}
        self._headers_differ = None
        is_frame = named_columns(runs) is not None
        if is_frame:
            check_not_one_hot(runs, f"{noun}s")
        entries, n_entries = named_runs(runs, f"{noun}s")
        self.is_only_run = n_entries == 1
        for key, entry in entries:
            each: Iterable[tuple[Hashable, Any]] = [(key, entry)]
            if type(entry) not in PLAIN and (handle := _handle_of_entry(entry, runs, noun)):
                each = self._read_file(handle, key, runs, use)
            for name, labels in each:
                if name in names:
                    raise ValueError(
                        f"{noun}s has two runs named {name!r}. Give each its own name."
                    )
                names[name] = title = f"{noun} {name!r}"
                self._column = [name] if is_frame else []
                yield Run(name, title, self.attempt(title, prepare, labels, title))
            del each, labels
        if not names:
            raise ValueError(f"{noun}s is empty. Pass at least one labelling.")

    def _read_file(
        self, handle: Handle, key: Hashable, runs: Any, use: Use
    ) -> Iterator[tuple[Hashable, Any]]:
        """A run goes by its key in a mapping, or by its column if the file is all the runs."""
        self.before_each_file()
        has_key, title = hasattr(runs, "keys"), handle.options.argument.title
        opened = handle.quick_columns if self.takes_integers else handle.columns
        columns = self.attempt(title, opened, use, is_file(runs) or use.is_whole)
        if isinstance(columns, Exception):
            name = key if has_key else unused_name(title, self.names)
            yield FileRun(key, None, title) if type(runs) is RunFiles else name, columns
            return
        self.is_only_run &= len(columns) == 1
        for column in columns:
            if type(runs) is RunFiles:
                name = column.name if columns[1:] else handle.options.argument.name or column.header
                yield FileRun(key, name, column.title, not columns[1:]), column
            elif has_key:
                yield f"{key}:{column.name}" if columns[1:] else key, column
            else:
                name = column.name if is_file(runs) else self._title(column, runs, use)
                yield unused_name(name, self.names), column

    def _title(self, column: "Column | IntegerColumn", runs: Any, use: Use) -> str:
        """A file's only run keeps its header, if the files do not all have the same."""
        header = column.header
        if header and self._headers_differ is None:
            handles = map(handle_of, filter(is_file, visible_entries(runs)))
            self._headers_differ = any(x and x.header(use) != header for x in handles)
        return f"{column.title}:{header}" if header and self._headers_differ else column.title

    def encode(self, labels: Any, title: str) -> Labelling:
        """The codes of the run that is being read, which is in memory."""
        labelling = encode(labels, title, self.context)
        for name in self._column:
            check_not_ids(labelling, name, self.context)
        return labelling

    def check_column(self, labels: Any, title: str) -> None:
        """The check of `encode`, for a run that is encoded elsewhere."""
        if self._column:
            self.encode(labels, title)

    def check_order(self, title: str, ids: Any, align: Align, remedy: str = _ORDER) -> None:
        """Runs that pair by position with one truth have the same items, so one index too."""
        if ids is None or align or asks_for_join(ids, align):
            return
        self._first_indexed = self._first_indexed or [(title, ids)]
        first = self._first_indexed[0][1]  # The columns of one frame have views of one index.
        if ids is not first and not (library_of(ids) == "pandas" and ids.is_(first)):
            try:
                self.note(check_same_order([*self._first_indexed, (title, ids)], None, remedy))
            except ValueError as error:
                raise StopsAllRunsError(str(error)) from None

    def forget_order(self) -> None:
        self._first_indexed = []

    def keep(self, labelling: Labelling, align: Align, source: Any = None) -> Labelling:
        """Prepare a labelling for later pairing. `source` is the collection that it came from."""
        is_held = isinstance(source, _HELD) or library_of(source)
        if not is_held:  # A generator or a loader may refill one buffer.
            labelling.codes = labelling.codes.copy()
        ids = labelling.ids
        if asks_for_join(ids, align) and is_slow_to_number(ids):
            # All runs share one numbering of the ids, so that each join compares only integers.
            numbers = map(self._id_numbers.__getitem__, listed_ids(labelling))
            labelling.id_numbers = np.fromiter(numbers, np.int64)
        return labelling

    def bar(self, runs: Any) -> AbstractContextManager[Advance]:
        """A file's number of runs is not known until it is read."""
        is_known = self.context.progress and not has_files(visible_entries(runs))
        return self.context.bar(named_runs(runs, "runs")[1] if is_known else None, "runs")

    def map(self, work: Callable[[Context, Any], None], tasks: Iterable[Any], n_items: int) -> None:
        """Call `work(context, task)` for each task, with its share of the threads."""
        pending, n_threads = iter(tasks), self.context.n_threads
        n_ahead = min(max(1, BATCH_ITEMS // (n_items + 1)), _BATCH_RUNS)
        while batch := list(
            itertools.islice(pending, None if isinstance(tasks, list) else n_ahead)
        ):
            n_outer = min(n_threads, len(batch)) if n_items >= _WORTH_THREADS else 1
            each = self.context.with_threads(n_threads // n_outer)
            self.context.map(partial(work, each), batch, parallel=n_outer > 1)
            batch.clear()

    def note(self, findings: Findings) -> None:
        if findings.ids:
            self.caution(findings.warnings())

    def caution(self, sentences: Mapping[Any, str]) -> None:
        """Of the sentences with one key, the first is kept."""
        for key, sentence in sentences.items():
            self._warnings.setdefault(key, sentence)

    def warn(self) -> None:
        """Give each warning that was noted once, and from the calling thread."""
        for sentence in self._warnings.values():
            warn(sentence)


def _handle_of_entry(entry: Any, runs: Any, noun: str) -> Handle | None:
    """Text that names no file is rather a label, unless it comes from a generator."""
    is_label = isinstance(entry, str) and not (isinstance(runs, Iterator) or names_a_file(entry))
    if is_label or isinstance(entry, Integral | np.bool_):
        raise ArgumentError(
            f"{noun}s holds single values such as {entry!r:.40}, but each of its entries must be "
            "a whole labelling or a file. Wrap one labelling in a list."
        )
    return handle_of(entry)
