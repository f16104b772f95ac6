"""Which runs go with which truths in a suite. No file is opened here."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from fastcluster_metrics._errors import ArgumentError, listed
from fastcluster_metrics._io.labels import is_file
from fastcluster_metrics._io.patterns import N_CLUSTERS, Fields, Pattern, in_natural_order
from fastcluster_metrics._labels.containers import named_columns
from fastcluster_metrics._registry import REGISTRY
from fastcluster_metrics._results.leaderboard import DETAILS

from .runs import names_a_file

DATASET, TRUTH, RUN, GROUP = "dataset", "truth", "run", "group"


class Entry(NamedTuple):
    """A truth, or some runs: a pattern's file, or the value of a mapping."""

    keys: Mapping[str, Hashable]
    source: Any  # that value, or the file's path
    pattern: Pattern | None = None
    family: Hashable = None  # is shared by the files of one method
    n_clusters: int | None = None

    @property
    def title(self) -> str:
        return str(self.source) if self.pattern else listed(list(self.keys.values()))

    def opened(self) -> Any:
        return self.pattern.file(self.source).labels() if self.pattern else self.source


class Dataset(NamedTuple):
    name: tuple[Hashable, ...]
    truths: list[Entry]
    runs: list[Entry]

    @property
    def title(self) -> str:
        return f"dataset {'/'.join(map(str, self.name))!r}" if self.name else "the dataset"


class Plan(NamedTuple):
    datasets: list[Dataset]
    dataset_keys: tuple[str, ...]
    truth_keys: tuple[str, ...]
    run_keys: tuple[str, ...]

    @classmethod
    def of(cls, truths: Any, runs: Any) -> "Plan":
        of_truths, of_runs = _patterns(truths, "truths"), _patterns(runs, "runs")
        true = sorted(_files(of_truths), key=lambda x: in_natural_order(x.source))
        true = true or _named_truths(truths)
        fields = tuple(dict.fromkeys(key for entry in true for key in entry.keys))
        run_fields = [x.fields for x in of_runs] or [(DATASET,)]
        shared = tuple(key for key in fields if key in run_fields[0])
        own = dict.fromkeys(
            x for each in run_fields for x in each if x not in (*fields, N_CLUSTERS)
        )
        _check_fields(of_truths, fields, run_fields, shared, bool(of_runs))

        datasets: dict[tuple[str, ...], Dataset] = {}

        def dataset_of(entry: Entry) -> Dataset:
            name = tuple(map(entry.keys.get, shared))
            if (texts := tuple(map(str, name))) not in datasets:
                datasets[texts] = Dataset(name, [], [])
            return datasets[texts]

        def merit(found: Fields) -> int:
            """Among the datasets that a file could be of, the one with the longest name."""
            name = tuple(found[key] for key in shared)
            return sum(map(len, name)) * (name in datasets)

        for entry in true:
            dataset_of(entry).truths.append(entry)
        for dataset in datasets.values():
            _check_distinct(dataset.truths)
        taken = {(x.source, x.pattern.argument.part) for x in true if x.pattern}
        for entry in _files(of_runs, merit, shared) if of_runs else _entries(runs):
            if not entry.pattern or (entry.source, entry.pattern.argument.part) not in taken:
                dataset_of(entry).runs.append(entry)
        truth_keys = tuple(key for key in fields if key not in shared)
        return cls(list(datasets.values()), shared, truth_keys, tuple(own))

    def by_dataset(self, values: Any, argument: str) -> list[Any]:
        """An option for each dataset, from a mapping or a pattern."""
        if values is None:
            return [None] * len(self.datasets)
        if is_file(values) and set((pattern := Pattern(values)).fields) <= set(self.dataset_keys):
            keys = [key for key in self.dataset_keys if key in pattern.fields]
            found = {tuple(x.keys[key] for key in keys): x.opened() for x in _files([pattern])}
        elif isinstance(values, Mapping):
            keys, n_keys = list(self.dataset_keys), len(self.dataset_keys)
            names = (x if n_keys != 1 and isinstance(x, tuple) else (x,) for x in values)
            found = {tuple(map(str, x)): y for x, y in zip(names, values.values(), strict=True)}
        else:
            raise ArgumentError(f"{argument} must map each dataset to its own.")
        places = [self.dataset_keys.index(key) for key in keys]
        wanted = [tuple(str(dataset.name[x]) for x in places) for dataset in self.datasets]
        for dataset, name in zip(self.datasets, wanted, strict=True):
            if name not in found and dataset.truths and dataset.runs:
                raise ValueError(f"{argument} has nothing for {dataset.title}. Add it.")
        return list(map(found.get, wanted))


def _patterns(source: Any, argument: str) -> list[Pattern]:
    """An empty list if the source is a mapping."""
    if is_file(source) or (isinstance(source, list | tuple) and source):
        return list(map(Pattern, [source] if is_file(source) else source))
    if not isinstance(source, Mapping) or not source:
        raise ArgumentError(
            f"{argument} must be a pattern, a list of patterns, or a mapping by dataset, "
            "such as {'iris': ...}."
        )
    return []


def _files(
    patterns: Sequence[Pattern],
    merit: Callable[[Fields], int] | None = None,
    shared: Sequence[str] = (),
) -> list[Entry]:
    entries, known = [], dict[Hashable, tuple[Fields, Hashable]]()
    for number, pattern in enumerate(patterns):
        own = [field for field in pattern.fields if field not in (*shared, N_CLUSTERS)]
        for path, fields, wildcards in pattern.matches(merit):
            n_clusters = int(fields.pop(N_CLUSTERS)) if N_CLUSTERS in fields else None
            family = number, *wildcards, *map(fields.get, own)
            # Files that differ only in their number of clusters share these.
            alike = known.setdefault((family, *fields.values()), (fields, family))
            entries.append(Entry(alike[0], path, pattern, alike[1], n_clusters))
    return entries


def _entries(by_dataset: Mapping[Hashable, Any]) -> list[Entry]:
    return [Entry({DATASET: name}, source) for name, source in by_dataset.items()]


def _named_truths(by_dataset: Mapping[Hashable, Any]) -> list[Entry]:
    entries = []
    for entry in _entries(by_dataset):
        several = entry.source.items() if _has_labellings(entry.source) else None
        several = several or named_columns(entry.source)
        entries += [Entry({**entry.keys, TRUTH: x}, y) for x, y in several or ()] or [entry]
    return entries


def _has_labellings(source: Any) -> bool:
    """Whether this maps names to truths, and not ids to labels."""
    first = next(iter(source.values()), None) if isinstance(source, Mapping) else None
    if isinstance(first, str):
        return names_a_file(first)
    is_sized = hasattr(first, "__len__") and getattr(first, "ndim", 1) > 0
    return is_file(first) or (is_sized and not isinstance(first, bytes))


def _check_fields(
    of_truths: Sequence[Pattern],
    fields: Sequence[str],
    run_fields: Sequence[Sequence[str]],
    shared: Sequence[str],
    runs_are_patterns: bool,
) -> None:
    every = {*fields, *(x for each in run_fields for x in each)}
    if taken := sorted(every & {*REGISTRY, *DETAILS}):
        raise ValueError(f"The result has a column {taken[0]!r}. Give that field another name.")
    if any(N_CLUSTERS in x.fields for x in of_truths):
        raise ValueError(f"{{{N_CLUSTERS}}} is for runs. For a truth, use another name.")
    differ = len({frozenset(x.fields) for x in of_truths}) > 1
    if differ or any(set(fields) & set(each) != set(shared) for each in run_fields):
        raise ValueError("The patterns of a list must name the same fields of the truths.")
    if not shared and (DATASET in every or not (of_truths and runs_are_patterns)):
        raise ValueError(f"No field pairs the runs with the truths. Give both {{{DATASET}}}.")
    if not shared and set(fields) - {TRUTH}:
        raise ValueError(
            f"No field of the truths ({listed(fields)}) is in the pattern of the runs. Give "
            f"both the same name for the dataset, or if all truths are of one, use {{{TRUTH}}}."
        )


def _check_distinct(truths: Sequence[Entry]) -> None:
    by_key = defaultdict[Hashable, list[Entry]](list)
    for entry in truths:
        (alike := by_key[tuple(entry.keys.items())]).append(entry)
        if alike[1:]:
            raise same_key(alike[0].title, entry.title)


def same_key(one: str, other: str) -> ValueError:
    return ValueError(
        f"{one} and {other} would give rows with the same key. Put a field where their paths "
        "differ, such as {method}, {dataset} or {image}: a * is no key."
    )
