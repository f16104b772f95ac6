"""Rows of scores with their keys, from a leaderboard, a DataFrame or a file."""

import math
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._display import printable
from fastcluster_metrics._errors import ArgumentError, listed, shortened
from fastcluster_metrics._io.score_files import read_scores
from fastcluster_metrics._labels.containers import library_of, named_columns
from fastcluster_metrics._labels.names import UNNAMED
from fastcluster_metrics._registry import REGISTRY
from fastcluster_metrics._results.leaderboard import DETAILS, Leaderboard
from fastcluster_metrics._scoring.suite_plan import DATASET, GROUP, RUN, TRUTH

PLACES = 12  # Scores that are equal to so many places tie.
_EMPTY = {"", "NA", "N/A", "#N/A", "<NA>", "NULL", "None"}


class ScoreRows(NamedTuple):
    title: str  # what messages call them
    columns: Mapping[Any, Sequence[Any]]
    keys: tuple[Any, ...]  # the columns that name a row, unless the user says otherwise
    dataset_keys: tuple[Any, ...] | None = None
    truth_keys: tuple[Any, ...] = ()
    unassigned: Any = None  # the policy, if it is known
    is_suite: bool = False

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
        rows = cls._of_table(title, columns)._replace(unassigned=board.options.get("unassigned"))
        if board.dataset_keys is None:
            return rows._replace(dataset_keys=_among(keys, DATASET, GROUP))
        return rows._replace(
            dataset_keys=board.dataset_keys, truth_keys=board.truth_keys, is_suite=True
        )

    @classmethod
    def _of_table(cls, title: str, columns: dict[Any, list[Any]]) -> "ScoreRows":
        """In our own tables, the keys come first, and those of the dataset first among them."""
        names = [x for x in columns if x not in (*REGISTRY, *DETAILS, *UNNAMED)]
        dataset_keys = _among(names, DATASET, GROUP)
        if "n_items" in columns and "coverage" in columns:
            names = [
                x for x in list(columns)[: list(columns).index("n_items")] if x in names
            ] or names
            if DATASET in names and not {RUN, "method"} & {*names[: names.index(DATASET)]}:
                dataset_keys = tuple(names[: names.index(DATASET) + 1])
        else:
            names = [x for x in names if not _are_measurements(columns[x])]
        truth_keys = tuple(
            x for x in (TRUTH, GROUP) if x in names and x not in (dataset_keys or ())
        )
        options = next(filter(None, columns.get("options", ())), None)
        policy = options.get("unassigned") if isinstance(options, dict) else None
        return cls(title, columns, tuple(names), dataset_keys, truth_keys, policy)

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


def as_texts(name: tuple[Any, ...]) -> tuple[str, ...]:
    """A name as a file has it, so that rows from files and from memory meet."""
    texts = ("" if part is None or part != part else str(part) for part in name)
    return tuple((x if x.isprintable() else printable(x)).strip() for x in texts)


def _among(names: Sequence[Any], *wanted: str) -> tuple[Any, ...] | None:
    """The first of the wanted names that is there, in any letter case."""
    return next(((x,) for own in wanted for x in names if str(x).lower() == own), None)


def _as_list(column: Any) -> list[Any]:
    if library_of(column) == "pandas":
        return list(column.astype(object).where(column.notna(), None).tolist())
    return list(column.to_pylist() if hasattr(column, "to_pylist") else np.asarray(column).tolist())


def _as_number(cell: Any) -> float:
    return math.nan if cell is None or (isinstance(cell, str) and cell in _EMPTY) else float(cell)


def _are_measurements(cells: Sequence[Any]) -> bool:
    """Such as seconds, which name no method."""
    try:
        return any(number % 1 > 0 for number in list(map(_as_number, cells)))
    except (ValueError, TypeError):
        return False
