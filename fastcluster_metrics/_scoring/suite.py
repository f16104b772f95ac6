"""Scoring a suite: its datasets are shared out, and their rows get their keys."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import listed, warn
from fastcluster_metrics._io.patterns import in_natural_order
from fastcluster_metrics._messages import Message
from fastcluster_metrics._results.leaderboard import BoardRows, Leaderboard
from fastcluster_metrics._results.scores import Scores

from .runs import FileRun
from .suite_plan import GROUP, RUN, Dataset, Entry, Plan, same_key
from .suite_tasks import Row, Settings, Task, rows_of_tasks

_FEWEST_FILES, _ENOUGH_TASKS = 128, 64  # in a part of a dataset; for any executor

Scored = Sequence[tuple[Dataset, list[Row]]]


def score_suite(
    plan: Plan, weights: Any, groups: Any, settings: Settings, executor: Any, context: Context
) -> Leaderboard:
    extras = plan.by_dataset(weights, "sample_weight"), plan.by_dataset(groups, "groups")
    n_files = sum(len(dataset.runs) for dataset in plan.datasets)
    size = max(_FEWEST_FILES, n_files // _ENOUGH_TASKS if executor else n_files)
    tasks = [
        Task(part, own_weights, own_groups, settings)
        for dataset, own_weights, own_groups in zip(plan.datasets, *extras, strict=True)
        for part in _parts(dataset, size)
    ]
    found = zip(tasks, rows_of_tasks(tasks, executor, context), strict=True)
    scored = [(task.dataset, rows) for task, rows in found]
    if not any(rows for _, rows in scored):
        raise ValueError(
            "No run goes with any truth. Check the patterns, and that {n_clusters} is a truth's "
            "number of clusters without its noise."
        )
    lacking, notes = _unused_truths(plan, scored, settings)
    notes += _unused_methods(scored)
    for note in notes:
        warn(note)
    return _board(plan, [*scored, *lacking], settings, tuple(notes))


def _parts(dataset: Dataset, size: int) -> Iterator[Dataset]:
    """The files of one method stay together, as they fail together if their truth does."""
    families, runs = defaultdict[Hashable, list[Entry]](list), list[Entry]()
    for entry in dataset.runs:
        families[entry.family].append(entry)
    for place, family in enumerate(sorted(families, key=lambda x: in_natural_order(str(x))), 1):
        runs += families[family]
        if len(runs) >= size or place == len(families):
            yield dataset._replace(runs=runs)
            runs = []


def _in_order(scored: Scored) -> Iterator[tuple[Dataset, Row]]:
    """The rows in the order that they have if no dataset is split."""
    by_dataset = defaultdict[Hashable, list[tuple[Dataset, Row]]](list)
    for part, rows in scored:
        by_dataset[part.name] += ((part, row) for row in rows)
    for own in by_dataset.values():
        yield from sorted(own, key=lambda x: x[1].truth or 0)


def _unused_truths(plan: Plan, scored: Scored, settings: Settings) -> tuple[Scored, list[str]]:
    """Failed rows for those whose dataset has runs, and a note on the others."""
    used = {(dataset.name, row.truth) for dataset, rows in scored for row in rows}
    failed, titles = [], []
    for dataset in plan.datasets:
        for place, truth in enumerate(dataset.truths):
            if (dataset.name, place) in used:
                continue
            if not (dataset.runs or settings.needs_all):
                titles.append(truth.title)
                continue
            cause = "no run has its number of clusters" if dataset.runs else "it has no run"
            own = dataset._replace(runs=dataset.runs or scored[0][0].runs)
            error = ValueError(f"{truth.title}: {cause}. Check that it is whole, or add one.")
            failed.append((own, Task(own, None, None, settings).failed(place, error)))
    return failed, [f"Truths with no run have no row: {listed(titles, 5)}."] if titles else []


def _unused_methods(scored: Scored) -> list[str]:
    used = {dataset.runs[row.entry].family for dataset, rows in scored for row in rows}
    unused = {x.family: x.title for own, _ in scored for x in own.runs if x.family not in used}
    note = "These runs and their like have no truth's number of clusters, and so no row"
    return [f"{note}: {listed(list(unused.values()), 5)}."] if unused else []


def _run_name(run: Hashable, entry: Entry, has_keys: bool) -> Hashable:
    """A file's only column needs no name where fields tell the files apart."""
    if not isinstance(run, FileRun) or not entry.pattern:
        return run
    column, argument = run.column, entry.pattern.argument
    if not run.is_alone:
        return ":".join(filter(None, [str(entry.keys.get(RUN, argument.name)), column]))
    if RUN in entry.keys or argument.name:
        return entry.keys.get(RUN, argument.name)
    if entry.pattern.has_wildcards:
        return column
    return "" if has_keys else column or argument.title


def _usual_names(scored: Scored, plan: Plan) -> dict[Hashable, tuple[Hashable, ...]]:
    """The runs that most files of a method have. A bad file of it lacks those."""
    seen = defaultdict[Hashable, Counter[tuple[Hashable, ...]]](Counter)
    for dataset, rows in scored:
        by_file = defaultdict[int, dict[Hashable, None]](dict)
        for row in rows:
            if _was_read(row):
                by_file[row.entry][_name_of(row, dataset, plan)] = None
        for place, names in by_file.items():
            seen[dataset.runs[place].family][tuple(names)] += 1
    commonest = {family: counts.most_common(1)[0] for family, counts in seen.items()}
    return {x: names for x, (names, count) in commonest.items() if 2 * count > seen[x].total()}


def _was_read(row: Row) -> bool:
    return not isinstance(row.run, FileRun) or row.run.column is not None


def _name_of(row: Row, dataset: Dataset, plan: Plan) -> Hashable:
    entry = dataset.runs[row.entry]
    has_keys = any(key in entry.keys for key in plan.run_keys)
    name = _run_name(row.run, entry, has_keys)
    if name is None or (isinstance(name, FileRun) and name.column is None):
        return "" if has_keys or not entry.pattern else entry.title
    return name


def _board(plan: Plan, scored: Scored, settings: Settings, notes: tuple[str, ...]) -> Leaderboard:
    usual, run_keys = _usual_names(scored, plan), [x for x in plan.run_keys if x != RUN]
    has_groups = any(row.group for _, rows in scored for row in rows)
    if has_groups and GROUP in (*plan.dataset_keys, *plan.truth_keys, *run_keys):
        raise ValueError(f"The items are in groups, so give the field {{{GROUP}}} another name.")
    by_name: dict[tuple[Hashable, ...], tuple[Row, Entry]] = {}
    for dataset, row in _in_order(scored):
        entry = dataset.runs[row.entry]
        true = {} if row.truth is None else dataset.truths[row.truth].keys
        keys = *dataset.name, *_chosen(true, plan.truth_keys), *_chosen(entry.keys, run_keys)
        runs = None if _was_read(row) else usual.get(entry.family)
        for run in runs or [_name_of(row, dataset, plan)]:
            name = *keys, run, *((row.group or (None,)) if has_groups else ())
            if name in by_name and (_was_read(row) or _was_read(by_name[name][0])):
                raise same_key(by_name[name][1].title, entry.title)
            by_name[name] = row, entry
    group_keys = [GROUP] if has_groups else []
    key_names = [*plan.dataset_keys, *plan.truth_keys, *run_keys, RUN, *group_keys]
    place = len(key_names) - 1 - has_groups
    if run_keys and all(name[place] == "" for name in by_name):
        del key_names[place]
        by_name = {(*name[:place], *name[place + 1 :]): x for name, x in by_name.items()}
    outcomes: dict[Hashable, Scores | str] = {
        name: _outcome(row) for name, (row, _) in by_name.items()
    }
    tables: dict[Hashable, Any] = {x: row.table for x, (row, _) in by_name.items() if row.table}
    rows_ = BoardRows.of(outcomes, settings.request.metrics)
    board = settings.request.board(rows_, tuple(key_names), False, tables)
    board._of_suite = plan.dataset_keys, (*plan.truth_keys, *group_keys), notes
    return board


def _chosen(keys: Mapping[str, Hashable], names: Sequence[str]) -> list[Hashable]:
    return [keys.get(name, "") for name in names]


def _outcome(row: Row) -> Scores | str:
    if isinstance(row.outcome, Scores):
        return row.outcome
    message = Message(row.outcome[0])
    message.path = row.outcome[1]
    return message
