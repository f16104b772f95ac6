"""From rows of scores to one score for each dataset and method, or the reason why there is none."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Floats
from fastcluster_metrics._display import title_of
from fastcluster_metrics._errors import AmbiguityError, OptionError, listed
from fastcluster_metrics._registry import REGISTRY
from fastcluster_metrics._results.coverage import check_noise_named
from fastcluster_metrics._results.leaderboard import DETAILS

from .score_rows import PLACES, ScoreRows, as_known, as_texts, check_same_options

Name = tuple[str, ...]


class Roles(NamedTuple):
    """What each key of the rows is for."""

    datasets: tuple[Any, ...]
    methods: tuple[Any, ...]
    best_of: tuple[Any, ...]
    mean_of: tuple[Any, ...]
    truths: tuple[Any, ...]  # A method needs a row for each value that these have in a dataset.

    @classmethod
    def of(cls, sources: Sequence[ScoreRows], metric: str, given: Sequence[Any]) -> "Roles":
        """`given` has the user's choice for each of the first four fields, or None."""
        datasets, methods, best_of, mean_of = (
            None if x is None else tuple(map(as_known, x if isinstance(x, list | tuple) else [x]))
            for x in given
        )
        best_of, mean_of = best_of or (), mean_of or ()
        named = [*(datasets or ()), *(methods or ()), *best_of, *mean_of]
        for key in named:
            if not any(key in x.columns for x in sources):
                known = listed(list(dict.fromkeys(x for own in sources for x in own.keys)))
                raise ValueError(f"No key is {key!r}. They are {known}.")
        if len(set(named)) < len(named):
            raise ValueError(f"A key can have one use only, but these are given: {listed(named)}.")
        keys = list(dict.fromkeys(key for x in sources for key in x.naming_keys if key != metric))
        leading = max(sources, key=lambda x: x.is_suite)
        if datasets is None:
            if leading.dataset_keys is None:
                cause = f"The keys are {listed(keys)}, and none is called 'dataset'."
                raise OptionError(f"{cause} A ranking needs several datasets.", "datasets")
            datasets = tuple(x for x in leading.dataset_keys if x not in named)
        truths = tuple(x for x in leading.truth_keys if x not in (*datasets, *(methods or ())))
        if methods is None:
            methods = tuple(x for x in keys if x not in (*datasets, *named, *truths))
            methods = tuple(x for x in methods if _varies(x, datasets, sources)) or methods
        if not methods:
            raise OptionError("No key is left to name the methods.", "methods")
        return cls(datasets, methods, best_of, mean_of, truths)


def _varies(key: Any, datasets: Sequence[Any], sources: Sequence[ScoreRows]) -> bool:
    """Whether a key varies within a dataset. One that does not, as a size, names no method."""
    names = {as_texts(name) for x in sources for name in set(x.names([*datasets, key]))}
    return len(names) > len({name[:-1] for name in names})


class _Row(NamedTuple):
    score: float
    coverage: float
    error: str
    source: ScoreRows
    place: int


class ScoreTable(NamedTuple):
    datasets: list[Hashable]
    methods: list[Hashable]
    scores: Floats  # datasets by methods, with NaN where one is missing
    coverage: Floats
    reasons: dict[tuple[int, int], str]  # for the cells that have rows, but no score
    policies: Mapping[Hashable, list[Any]]  # for each method, those of the sources that have it

    @classmethod
    def of(cls, sources: Sequence[ScoreRows], metric: str, roles: Roles, sign: int) -> "ScoreTable":
        """`sign` is 1 if higher is better, or else -1."""
        datasets, methods = _Numbering(), _Numbering()
        cells = defaultdict[tuple[int, int], dict[tuple[Name, ...], _Row]](dict)
        truths = defaultdict[int, set[Name]](set)
        for source in sources:
            numbers = source.numbers(metric), source.numbers("coverage"), source.errors()
            every = zip(*map(source.names, roles), *numbers, strict=True)
            for place, (dataset, method, *parts, score, coverage, error) in enumerate(every):
                cell, within = (datasets[dataset], methods[method]), tuple(map(as_texts, parts))
                row = _Row(math.nan if error else score, coverage, error, source, place)
                if (first := cells[cell].setdefault(within, row)) is not row:
                    _check_same(first, row, (*dataset, *method), roles.methods)
                truths[cell[0]].add(within[-1])
        _check_truths_combined(roles, truths)
        check_same_options(sources, metric)
        _check_same_items(sources, [*roles.datasets, *roles.truths])
        check_noise_named(
            (title_of(methods.names[cell[1]]), row.error)
            for cell, rows in cells.items()
            for row in rows.values()
        )
        scores, coverage = np.full((2, len(datasets.names), len(methods.names)), np.nan)
        reasons, policies = {}, defaultdict[Hashable, list[Any]](list)
        n_averaged, most_averaged = _n_averaged(cells, roles)
        for cell, rows in cells.items():
            failed = [
                x.error or f"Its {metric} is NaN." for x in rows.values() if math.isnan(x.score)
            ]
            if lacking := truths[cell[0]] - {within[-1] for within in rows}:
                failed.append(
                    f"It has no row for {title_of(roles.truths)} {title_of(min(lacking))!r}."
                )
            if n_averaged.get(cell, 0) < most_averaged[cell[1]]:
                counts = f"{n_averaged[cell]:,} rows to average, and {most_averaged[cell[1]]:,}"
                failed.append(f"It has {counts} on another dataset.")
            # A table that does not tell its policy may have dropped the items that it lacks.
            known = policies[methods.names[cell[1]]]
            own = (x.source.options.get("unassigned", "drop") for x in rows.values())
            known.extend(policy for policy in own if policy not in known)
            if failed:
                reasons[cell] = failed[0]
            else:
                scores[cell], coverage[cell] = _combined(rows, sign)
        return cls(datasets.names, methods.names, scores, coverage, reasons, policies)


class _Numbering(dict[tuple[Any, ...], int]):
    """Names that read alike get one number. A name of one key is that key's value."""

    def __init__(self) -> None:
        self.names, self._by_text = list[Hashable](), dict[Name, int]()

    def __missing__(self, name: tuple[Any, ...]) -> int:
        number = self[name] = self._by_text.setdefault(as_texts(name), len(self.names))
        if number == len(self.names):
            self.names.append(name[0] if len(name) == 1 else name)
        return number


def _n_averaged(
    cells: dict[tuple[int, int], dict[tuple[Name, ...], _Row]], roles: Roles
) -> tuple[dict[tuple[int, int], int], Counter[int]]:
    """Each cell's fewest repeats, such as seeds, and each method's most. A crash leaves no row."""
    fewest, most = {}, Counter[int]()
    for cell, rows in cells.items() if set(roles.mean_of) - set(roles.truths) else ():
        counts = Counter((choice, truth) for choice, _, truth in rows).values()
        fewest[cell], most[cell[1]] = min(counts), max(most[cell[1]], *counts)
    return fewest, most


def _combined(rows: dict[tuple[Name, ...], _Row], sign: int) -> tuple[float, float]:
    """The mean comes first, so that the best is not merely the luckiest seed."""
    choices = defaultdict[Name, list[_Row]](list)
    for within, row in rows.items():
        choices[within[0]].append(row)
    means = [
        (mean([x.score for x in own]), mean([x.coverage for x in own])) for own in choices.values()
    ]
    return max(means, key=lambda x: (sign * x[0], x[1]))


def mean(values: Sequence[float]) -> float:
    """The same in any order of the values."""
    return math.fsum(values) / len(values) if math.isfinite(total := sum(values)) else total


def _check_same(one: _Row, other: _Row, name: tuple[Any, ...], methods: Sequence[Any]) -> None:
    """Two sources may both have a row, if they agree on it."""
    both = one.source, other.source
    if one.source is not other.source and str(round(one.score, PLACES)) == str(
        round(other.score, PLACES)
    ):
        return
    cause = f"{title_of(name)!r} has several rows"
    if one.source is not other.source:
        raise ValueError(
            f"{cause}, which differ: in {both[0].title} and {both[1].title}. Remove one."
        )
    columns = one.source.columns
    differing = (x for x in (*one.source.keys, *columns) if x not in (*REGISTRY, *DETAILS))
    if key := next(
        (x for x in differing if columns[x][one.place] != columns[x][other.place]), None
    ):
        error = _combine(key, f"{cause}, which differ in {key!r}.")
        apart = {"If each is another method": {"methods": (*methods, key)}}
        raise AmbiguityError(error.cause, {**error.readings, **apart})
    raise ValueError(f"{cause} with the same keys in {one.source.title}. Remove all but one.")


def _combine(key: Any, cause: str) -> AmbiguityError:
    readings = {"To take the best of them": {"best_of": key}, "For their mean": {"mean_of": key}}
    return AmbiguityError(cause, readings)


def _check_truths_combined(roles: Roles, truths: dict[int, set[Name]]) -> None:
    for place, key in enumerate(roles.truths):
        has_several = any(len({name[place] for name in own}) > 1 for own in truths.values())
        if has_several and key not in (*roles.best_of, *roles.mean_of):
            raise _combine(key, f"A method has a score for each {key} of a dataset.")


def _check_same_items(sources: Sequence[ScoreRows], keys: Sequence[Any]) -> None:
    """Runs that cover one truth have its number of items, unless the options differed."""
    first: dict[Name, tuple[ScoreRows, set[float]]] = {}
    for source in sources if sources[1:] else ():
        sizes = defaultdict[Name, set[float]](set)
        numbers = source.numbers("n_items"), source.numbers("coverage")
        for name, n_items, coverage in zip(source.names(keys), *numbers, strict=True):
            if coverage == 1 and n_items > 0:
                sizes[as_texts(name)].add(n_items)
        for name, own in sizes.items():
            other, theirs = first.setdefault(name, (source, own))
            if own.isdisjoint(theirs):
                raise ValueError(
                    f"{title_of(name)!r} has {min(theirs):,.0f} items in {other.title}, and "
                    f"{min(own):,.0f} in {source.title}. Score both with one truth and one policy."
                )
