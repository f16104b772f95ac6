"""Scoring one dataset of a suite, here or in another process."""

import itertools
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import Any, NamedTuple

from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import TRUE
from fastcluster_metrics._errors import InputError, collected_warnings, warn
from fastcluster_metrics._io.handle import Use
from fastcluster_metrics._io.labels import Labels, handle_of
from fastcluster_metrics._io.patterns import FileToOpen
from fastcluster_metrics._labels.ids import Align
from fastcluster_metrics._messages import Message
from fastcluster_metrics._results.contingency import Contingency
from fastcluster_metrics._results.leaderboard import Leaderboard
from fastcluster_metrics._results.scores import Scores

from .many import score_runs
from .pairs import Grouping
from .request import Request
from .runner import OnError, Runner
from .runs import FileRun, RunFiles, as_labels, with_labels
from .suite_plan import Dataset, Entry
from .truth import Truth, n_clusters_of

UNKNOWN = FileRun(None, None, "")  # in place of the names of runs that were not read
_NO_TRUTH = "it has no truth. Add one, or leave its runs out."


class Settings(NamedTuple):
    request: Request
    align: Align
    on_error: OnError
    keeps_tables: bool
    n_threads: int | None
    needs_all: bool = False  # A truth whose dataset has no run at all gets failed rows too.


class Row(NamedTuple):
    truth: int | None  # its place in the dataset
    entry: int  # the place of the run's source
    run: Hashable  # a `FileRun`, or the name that `evaluate_many` gives
    group: tuple[Hashable, ...]  # empty, or the group
    outcome: Scores | tuple[str, str]  # or a `Message`, as its marked text and its path
    table: Contingency | None = None


class Task:
    """A dataset, or some of its runs. It is no tuple, which Dask would take apart."""

    def __init__(self, dataset: Dataset, weights: Any, groups: Any, settings: Settings) -> None:
        self.dataset, self._weights, self._groups = dataset, weights, groups
        self._settings = settings

    def __call__(self) -> list[Row]:
        truths, runs = self.dataset.truths, self.dataset.runs
        if not truths:
            return self.failed(None, ValueError(f"{runs[0].title}: {_NO_TRUTH}"))
        opened: dict[int, Any] = {}
        groups = as_labels(_each_file(self._groups, FileToOpen, FileToOpen.labels))

        def source_of(place: int) -> Any:
            """The truths share what was read of a file."""
            if place not in opened:
                source = with_labels(_opened(runs[place]))
                if truths[1:] and isinstance(source, Iterator):
                    raise ValueError("A generator of runs serves one truth. Pass a list.")
                opened[place] = _each_file(source, Labels, _reused) if truths[1:] else source
            return opened[place]

        rows = []
        for place, truth in enumerate(truths):
            try:
                rows += self._against(place, as_labels(_opened(truth)), source_of, groups)
            except (ValueError, TypeError) as error:
                rows += self.failed(place, error)
        return rows

    def _against(
        self, place: int, true: Any, source_of: Callable[[int], Any], groups: Any
    ) -> list[Row]:
        request, align, on_error, keeps_tables, n_threads, _ = self._settings
        entries, runner = self.dataset.runs, Runner(on_error, n_threads, False)
        if entries[0].pattern:
            n_clusters = None
            if any(entry.n_clusters is not None for entry in entries):
                n_clusters = n_clusters_of(true, Use(runner.context, align, request.policies[TRUE]))
            wanted = None, n_clusters
            chosen = [x for x, entry in enumerate(entries) if entry.n_clusters in wanted]
            if not (runs := RunFiles({x: source_of(x) for x in chosen})):
                return []
        else:
            runs = source_of(0)
        grouping: Grouping = None if groups is None else "apart"
        truth = Truth(true, runs, self._weights, groups, align, request.policies, runner, grouping)
        return list(_rows_of(place, score_runs(request, truth, runner, runs, keeps_tables), runs))

    def failed(self, truth: int | None, error: Exception) -> list[Row]:
        """A row for each method, where no run could be scored."""
        if self._settings.on_error == "raise":
            if isinstance(error, InputError):
                raise error
            raise ValueError(Message(f"In {self.dataset.title}: ", error)) from error
        why, entries = _portable(error), self.dataset.runs
        if isinstance(entries[0].source, dict):
            return [Row(truth, 0, name, (), why) for name in entries[0].source]
        firsts = {entry.family: place for place, entry in reversed(list(enumerate(entries)))}
        return [Row(truth, place, UNKNOWN, (), why) for place in sorted(firsts.values())]

    def portable(self) -> "Task":
        """The same, with no file that is open or relative to this process's folder."""

        def closed(entry: Entry, prepare: Callable[[Any], Any]) -> Entry:
            if entry.pattern:
                return entry
            return entry._replace(source=_each_file(prepare(entry.source), Labels, _closed))

        name, truths, runs = self.dataset
        truths, runs = (
            [closed(x, as_labels) for x in truths],
            [closed(x, with_labels) for x in runs],
        )
        groups = _each_file(as_labels(self._groups), Labels, _closed)
        return Task(Dataset(name, truths, runs), self._weights, groups, self._settings)


def _each_file(source: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    """Change the source, or those of its entries that are of this kind."""
    if type(source) is dict and kind in set(map(type, source.values())):
        return {name: change(x) if type(x) is kind else x for name, x in source.items()}
    if type(source) in (list, tuple) and kind in set(map(type, source)):
        return [change(x) if type(x) is kind else x for x in source]
    return change(source) if type(source) is kind else source


def _opened(entry: Entry) -> Any:
    return _each_file(entry.opened(), FileToOpen, FileToOpen.labels)


def _closed(labels: Labels) -> FileToOpen:
    handle = handle_of(labels)
    assert handle
    return FileToOpen(handle.options, handle.location.path, handle.chosen)


def _reused(labels: Labels) -> Labels:
    handle = handle_of(labels)
    assert handle
    return Labels(handle._replace(kept=dict(handle.kept), is_reused=True))


def _portable(why: object) -> tuple[str, str]:
    """A pickled `Message` would lose the options that it advises."""
    return Message(why).marked, getattr(str(why), "path", "")


def _rows_of(truth: int, board: Leaderboard, runs: Any) -> Iterator[Row]:
    has_groups = board.key_names == ("run", "group")
    columns = zip(*(board[metric].tolist() for metric in board), strict=True)
    about = (x.tolist() for x in (board.n_items, board.coverage, board.n_unmatched))
    every: Iterator[Any] = zip(board.names, columns, *about, strict=True)
    for name, values, n_items, coverage, n_unmatched in every:
        run, *group = name if has_groups else (name,)
        scores = Scores(dict(zip(board, values, strict=True)), n_items, coverage, None, n_unmatched)
        outcome = _portable(board.errors[name]) if name in board.errors else scores
        entry = run.file if type(runs) is RunFiles else 0
        yield Row(truth, entry, run, tuple(group), outcome, board.tables.get(name))


def _with_warnings(task: Task) -> tuple[list[Row], list[str]]:
    with collected_warnings() as warnings:
        return task(), warnings


def rows_of_tasks(tasks: Sequence[Task], executor: Any, context: Context) -> Iterator[list[Row]]:
    """Dask scores a task again if its worker is lost. A broken pool's tasks are scored here."""
    futures, is_dask = [], hasattr(executor, "scheduler_info")
    killed = (sys.modules["distributed"].KilledWorker,) if is_dask else ()
    options = {"pure": False} if is_dask else {}
    try:
        with suppress(BrokenExecutor):
            for task in tasks if executor else ():
                futures.append(executor.submit(_with_warnings, task.portable(), **options))
        with context.bar(len(tasks), "datasets") as advance:
            for task, future in itertools.zip_longest(tasks, futures):
                try:
                    rows, warnings = future.result() if future else (task(), [])
                except BrokenExecutor:
                    rows, warnings = task(), ["A worker was lost, so this process did its work."]
                except killed:
                    cause = "each worker that took it was lost. Give them more memory."
                    error = ValueError(f"{task.dataset.title}: {cause}")
                    places = range(len(task.dataset.truths))
                    rows, warnings = [x for place in places for x in task.failed(place, error)], []
                for warning in warnings:
                    warn(warning)
                yield rows
                advance(1)
    finally:
        for future in futures:
            future.cancel()
