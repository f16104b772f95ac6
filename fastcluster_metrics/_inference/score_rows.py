"""Rows of scores with their keys, from a leaderboard, a DataFrame or a file."""

import itertools
import math
import os
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._display import printable
from fastcluster_metrics._errors import ArgumentError, listed, shortened
from fastcluster_metrics._io.score_files import read_scores
from fastcluster_metrics._labels.containers import library_of, named_columns
from fastcluster_metrics._labels.names import UNNAMED
from fastcluster_metrics._messages import Message, setting
from fastcluster_metrics._registry import REGISTRY
from fastcluster_metrics._results.leaderboard import DETAILS, Leaderboard
from fastcluster_metrics._scoring.instances import IMAGE, IOU
from fastcluster_metrics._scoring.suite_plan import DATASET, GROUP, RUN, TRUTH

PLACES = 12  # Scores that are equal to so many places tie.
_METHOD = "method"
_EMPTY = {"", "NA", "N/A", "#N/A", "<NA>", "NULL", "None"}


class ScoreRows(NamedTuple):
    title: str  # what messages call them
    columns: Mapping[Any, Sequence[Any]]
    keys: tuple[Any, ...]  # the columns that name a row, unless the user says otherwise
    dataset_keys: tuple[Any, ...] | None = None
    truth_keys: tuple[Any, ...] = ()
    options: Mapping[str, Any] = {}  # with which they were scored, if those are known
    is_suite: bool = False
    notes: tuple[str, ...] = ()  # on files that have no row

    @classmethod
    def of(cls, scores: Any, argument: str) -> "ScoreRows":
        if isinstance(scores, Leaderboard):
            return cls._of_board(scores, argument)
        if isinstance(scores, str | os.PathLike):
            return cls._of_table(os.fspath(scores), read_scores(os.fspath(scores)))
        if library_of(scores) == "pandas" and any(x is not None for x in scores.index.names):
            scores = scores.reset_index()
        if (columns := named_columns(scores)) is None:
            raise ArgumentError(
                f"{argument} must be a Leaderboard, a DataFrame or the path of a table of scores, "
                f"not a {type(scores).__name__}."
            )
        return cls._of_table(argument, {name: _as_list(column) for name, column in columns})

    @classmethod
    def _of_board(cls, board: Leaderboard, title: str) -> "ScoreRows":
        names = board.key_names
        keys = [x or (f"level_{place}" if names[1:] else RUN) for place, x in enumerate(names)]
        columns = {key: x.tolist() for key, x in zip(keys, board.key_columns, strict=True)}
        columns |= {metric: board[metric].tolist() for metric in board}
        columns |= {"n_items": board.n_items.tolist(), "coverage": board.coverage.tolist()}
        columns["error"] = list(map(board.errors.get, board.names))
        rows = cls._of_table(title, columns)._replace(options=board.options)
        if board.dataset_keys is None:
            return rows._replace(dataset_keys=_among(keys, DATASET, GROUP))
        return rows._replace(
            dataset_keys=board.dataset_keys,
            truth_keys=board.truth_keys,
            is_suite=True,
            notes=board.unscored,
        )

    @classmethod
    def _of_table(cls, title: str, columns: dict[Any, list[Any]]) -> "ScoreRows":
        """In our own tables, the keys come first, and those of the dataset first among them."""
        columns = {x if as_known(x) in columns else as_known(x): y for x, y in columns.items()}
        names = [x for x in columns if x not in (*REGISTRY, *DETAILS, *UNNAMED)]
        dataset_keys = _among(names, DATASET, IMAGE, GROUP)
        if "n_items" in columns and "coverage" in columns:
            names = [
                x for x in list(columns)[: list(columns).index("n_items")] if x in names
            ] or names
            if DATASET in names and not {RUN, _METHOD} & {*names[: names.index(DATASET)]}:
                dataset_keys = tuple(names[: names.index(DATASET) + 1])
        else:
            names = [x for x in names if not _are_measurements(columns[x])]
        truth_keys = tuple(
            x for x in (TRUTH, GROUP, IOU) if x in names and x not in (dataset_keys or ())
        )
        options = next(filter(None, columns.get("options", ())), None)
        options = options if isinstance(options, dict) else {}
        return cls(title, columns, tuple(names), dataset_keys, truth_keys, options)

    @property
    def naming_keys(self) -> tuple[Any, ...]:
        """Beside a column "method" or "run", a table's other columns may be anything."""
        if self.is_suite or not (named := [x for x in self.keys if x in (_METHOD, RUN)]):
            return self.keys
        wanted = *(self.dataset_keys or ()), *self.truth_keys, *named
        return tuple(x for x in self.keys if x in wanted)

    def in_dataset(self, name: Hashable) -> "ScoreRows":
        columns = {**self.columns, DATASET: [name] * self.n_rows}
        return self._replace(columns=columns, keys=(DATASET, *self.keys), dataset_keys=(DATASET,))

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def names(self, keys: Iterable[Any]) -> list[tuple[Any, ...]]:
        """Each row's values of these keys. A key that it lacks is empty."""
        columns = [self.columns.get(key) or [""] * self.n_rows for key in keys]
        return list(zip(*columns, strict=True)) if columns else [()] * self.n_rows

    def numbers(self, name: str) -> list[float]:
        """NaN where a cell is empty, or the whole column is lacking."""
        try:
            return list(map(_as_number, self.columns.get(name) or [None] * self.n_rows))
        except (ValueError, TypeError) as error:
            raise ValueError(f"{self.title}: {name!r} must hold numbers, but {error}") from None

    def errors(self) -> list[str]:
        cells = self.columns.get("error") or [None] * self.n_rows
        return [x if isinstance(x, str) and x not in _EMPTY else "" for x in cells]

    def check_has(self, name: Any) -> None:
        if name not in self.columns:
            raise ValueError(
                f"{self.title} has no column {shortened(name)}, but {listed(list(self.columns))}. "
                "It needs a row for each dataset and method, and a column for the metric."
            )


def as_known(name: Any) -> Any:
    """A column such as "ARI" or "Dataset" is the one of that name in small letters."""
    small = name.lower() if isinstance(name, str) else name
    is_known = small in REGISTRY or small in (*DETAILS, DATASET, TRUTH, _METHOD, RUN)
    return small if is_known else name


def check_same_options(sources: Sequence[ScoreRows], metric: str) -> None:
    """Those that change what a score means. Runs may well differ in their noise labels."""
    record = REGISTRY.get(metric)
    matter = {"noise_true": True, "background": True, "ignore": True, "distance": True}
    matter |= {"average_method": record.averaged, "base": record.in_nats} if record else {}
    for option in itertools.compress(matter, matter.values()):
        values = ((x.title, x.options[option]) for x in sources if option in x.options)
        titles = {str(list(x) if isinstance(x, tuple) else x): title for title, x in values}
        if len(titles) > 1:
            (one, its_title), (other, title), *_ = titles.items()
            raise ValueError(
                Message(
                    f"{setting(**{option: []})} is {one} in {its_title}, and {other} in {title}. "
                    "Score both with the same."
                )
            )


def as_texts(name: tuple[Any, ...]) -> tuple[str, ...]:
    """A name as a file has it, so that rows from files and from memory meet."""
    texts = ("" if part is None or part != part else str(part) for part in name)
    return tuple(map(_as_written, texts))


@lru_cache(maxsize=2**12)
def _as_written(text: str) -> str:
    return printable(unicodedata.normalize("NFC", text)).strip()


def _among(names: Sequence[Any], *wanted: str) -> tuple[Any, ...] | None:
    """The first of the wanted names that is there."""
    return next(((name,) for name in wanted if name in names), None)


def _as_list(column: Any) -> list[Any]:
    if library_of(column) == "pandas":
        return list(column.astype(object).where(column.notna(), None).tolist())
    return list(column.to_pylist() if hasattr(column, "to_pylist") else np.asarray(column).tolist())


def _as_number(cell: Any) -> float:
    return math.nan if cell is None or (isinstance(cell, str) and cell in _EMPTY) else float(cell)


def _are_measurements(cells: Sequence[Any]) -> bool:
    """Whether a column has fractions, as one of seconds does. Those name no method."""
    try:
        return any(number % 1 > 0 for number in list(map(_as_number, cells)))
    except (ValueError, TypeError):
        return False
