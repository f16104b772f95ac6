"""The rows that got worse since a baseline."""

import math
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from fastcluster_metrics._display import MOST_ROWS, Display, title_of
from fastcluster_metrics._errors import listed
from fastcluster_metrics._registry import REGISTRY
from fastcluster_metrics._results.columns import ColumnResult

from .score_rows import PLACES, ScoreRows, as_texts, check_same_options

if TYPE_CHECKING:
    from pandas import DataFrame

_COLUMNS = {"row": object, "change": object, "metric": object, "before": float, "after": float}


class Regressions(ColumnResult):
    """The result of `regressions`, which is false if it is empty.

    ``found[column]`` is a read-only array. Each entry has the name of a ``row``, and its
    ``change``: "worse", "failed" or "gone". One that is worse has the ``metric``, or "coverage",
    with its value ``before`` and ``after``.

    Examples
    --------
    >>> before = evaluate_many([0, 0, 1, 1], {"a": [0, 0, 1, 1], "b": [0, 0, 0, 1]})
    >>> regressions(evaluate_many([0, 0, 1, 1], {"a": [1, 1, 0, 0]}), before)["change"].tolist()
    ['gone']
    """

    def __init__(self, _columns: Any = None, _metrics: tuple[str, ...] = (), /) -> None:
        super().__init__(_columns)
        #: The metrics that were compared.
        self.metrics = _metrics

    def to_pandas(self) -> "DataFrame":
        """Copy the entries into pandas.

        Returns
        -------
        pandas.DataFrame
            The same rows and columns.

        Examples
        --------
        >>> board = evaluate_many([0, 0, 1, 1], [[0, 0, 1, 1]])
        >>> regressions(board, board).to_pandas().empty
        True
        """
        return self._frame()

    def __reduce__(self) -> tuple[Any, ...]:
        return Regressions, (self._columns, self.metrics)

    def _display(self, most: int | None = MOST_ROWS) -> Display:
        columns: dict[str, Any] = self._columns | {"row": list(map(title_of, self["row"]))}
        for name in "before", "after":
            columns[name] = ["" if math.isnan(x) else f"{x:.12g}" for x in self[name]]
        note = f"Compared {', '.join(self.metrics)} and coverage."
        return Display.of(
            columns, len(self), [note if len(self) else f"{note} No row got worse."], most
        )


def compared(now: ScoreRows, before: ScoreRows, tolerance: float) -> Regressions:
    metrics = [x for x in now.columns if x in before.columns and x in REGISTRY and REGISTRY[x].best]
    if not metrics:
        raise ValueError(
            f"{before.title} has none of the metrics that judge the new scores. Its columns are "
            f"{listed(list(before.columns))}."
        )
    for metric in metrics:
        check_same_options([now, before], metric)
    entries = list(_entries(now, before, metrics, tolerance))
    columns = zip(*entries, strict=True) if entries else [()] * len(_COLUMNS)
    pairs = zip(_COLUMNS.items(), columns, strict=True)
    arrays = {name: np.fromiter(own, kind, len(own)) for (name, kind), own in pairs}
    return Regressions(arrays, tuple(metrics))


def _entries(
    now: ScoreRows, before: ScoreRows, metrics: list[str], tolerance: float
) -> Iterator[tuple[Any, ...]]:
    keys = list(dict.fromkeys([*now.naming_keys, *before.naming_keys]))
    if any(len(set(rows.names(keys))) < rows.n_rows for rows in (now, before)):
        keys = list(dict.fromkeys([*now.keys, *before.keys]))
    signs = {x: 1 if REGISTRY[x].best == "max" else -1 for x in metrics} | {"coverage": 1}
    new, old = (_by_name(rows, keys, list(signs)) for rows in (now, before))
    for text, (name, values) in (old | new).items():
        earlier = old[text][1] if text in old else [0.0] * len(signs)
        if text not in new:
            if not all(map(math.isnan, earlier[:-1])):
                yield name, "gone", "", math.nan, math.nan
        elif any(math.isnan(x) > math.isnan(y) for x, y in zip(values[:-1], earlier, strict=False)):
            yield name, "failed", "", math.nan, math.nan
        elif text in old:
            for (metric, sign), was, is_ in zip(signs.items(), earlier, values, strict=True):
                if round(sign * (was - is_), PLACES) > tolerance:
                    yield name, "worse", metric, was, is_


def _by_name(
    rows: ScoreRows, keys: list[Any], metrics: list[str]
) -> dict[Hashable, tuple[Hashable, list[float]]]:
    found: dict[Hashable, tuple[Hashable, list[float]]] = {}
    for name, *values in zip(rows.names(keys), *map(rows.numbers, metrics), strict=True):
        if (text := as_texts(name)) in found:
            raise ValueError(f"{rows.title} has several rows for {title_of(name)!r}. Keep one.")
        found[text] = name if name[1:] else title_of(name), values
    return found
