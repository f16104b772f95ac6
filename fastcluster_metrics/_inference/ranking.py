"""The result of `rank`."""

import itertools
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, read_only
from fastcluster_metrics._display import MOST_ROWS, Display, as_text, printable, title_of
from fastcluster_metrics._results.columns import ColumnResult
from fastcluster_metrics._results.error_bars import least_p_value

from .signed_ranks import FEWEST_TO_TELL, differences, holm, p_value

if TYPE_CHECKING:
    from pandas import DataFrame, Index

_TALLY = "wins", "ties", "losses", "p_value"


class Ranking(ColumnResult):
    """The result of `rank`: a row for each method, best first by its mean score.

    ``ranking[column]`` is a read-only array. The columns are the ``mean``, ``median`` and
    ``mean_rank`` over the datasets; then against the best method, the ``wins``, ``ties``,
    ``losses`` and Wilcoxon's ``p_value``; and whether it is a ``contender``, which cannot be told
    from the best.

    Examples
    --------
    >>> truths = {"pairs": [0, 0, 1, 1], "three": [0, 0, 0, 1]}
    >>> runs = {name: {"halves": [0, 0, 1, 1], "lump": [0, 0, 0, 0]} for name in truths}
    >>> ranking = rank(evaluate_suite(truths, runs), "acc")
    >>> ranking.methods, ranking["mean"].tolist(), ranking["ties"].tolist()
    (('halves', 'lump'), [0.875, 0.625], [2, 1])
    """

    def __init__(self, _state: Any = None, /) -> None:
        if type(_state) is not dict:
            raise TypeError("Make a Ranking with rank(scores, metric).")
        self._state = _state
        columns = {"mean": _state["mean"], "median": np.median(self.scores, axis=0)}
        columns["mean_rank"] = _state["mean_rank"]
        columns |= self._tallies([(place, 0) for place in range(len(self.methods))])
        columns["contender"] = _state["is_eligible"] & (columns["p_value"] >= self.least_p_value)
        super().__init__(columns)

    def _tallies(self, pairs: Sequence[tuple[int, int]]) -> dict[str, Array]:
        """How the first method of each pair fares against the second."""
        scores = np.ascontiguousarray(self.scores.T) * self._sign
        every = (differences(scores[one], scores[other]) for one, other in pairs)
        rows = [(np.sum(x > 0), np.sum(x == 0), np.sum(x < 0), p_value(x)) for x in every]
        *counts, p_values = np.array(rows, float).reshape(-1, len(_TALLY)).T
        return dict(zip(_TALLY, [*(x.astype(np.int64) for x in counts), p_values], strict=True))

    @property
    def metric(self) -> str:
        """The metric by which the methods were ranked."""
        return str(self._state["metric"])

    @property
    def direction(self) -> str:
        """Its better end: "max" or "min"."""
        return str(self._state["direction"])

    @property
    def methods(self) -> tuple[Hashable, ...]:
        """Their names, best first. Each is a tuple if several keys name a method."""
        return tuple(self._state["methods"])

    @property
    def datasets(self) -> tuple[Hashable, ...]:
        """The names of those that count, likewise."""
        return tuple(self._state["datasets"])

    @property
    def key_names(self) -> tuple[Hashable, ...]:
        """The keys that name a method."""
        return tuple(self._state["key_names"][1])

    @property
    def scores(self) -> Floats:
        """The array of `table`."""
        return read_only(self._state["scores"])

    @property
    def coverage(self) -> Floats:
        """Each method's mean coverage, or 1 if the scores have none."""
        return read_only(self._state["coverage"])

    @property
    def level(self) -> float:
        """How often the contenders are meant to include the method that is truly the best."""
        return float(self._state["level"])

    @property
    def least_p_value(self) -> float:
        """What a contender needs against the best. It allows for the number of methods."""
        return least_p_value(self.level, len(self.methods))

    @property
    def _sign(self) -> int:
        return 1 if self.direction == "max" else -1

    @property
    def _can_rule_out(self) -> bool:
        """Whether a method that lost on every dataset would be no contender."""
        return 2 * 0.5 ** len(self.datasets) < self.least_p_value

    @property
    def _n_datasets_in_words(self) -> str:
        return "1 dataset" if len(self.datasets) == 1 else f"{len(self.datasets):,} datasets"

    @property
    def left_out(self) -> Mapping[Hashable, str]:
        """The datasets or the methods that `missing` removed, each with the reason."""
        return MappingProxyType(self._state["left_out"])

    @property
    def notes(self) -> tuple[str, ...]:
        """The sentences below the printed table: how it was made, and what was left out."""
        n_datasets, better = len(self.datasets), {"max": "higher", "min": "lower"}[self.direction]
        notes = [f"{self.metric} over {self._n_datasets_in_words}; {better} is better."]
        notes += self._state["notes"]
        if len(self) > 1:
            notes.append("Wins, ties, losses and Wilcoxon's p are against the best.")
            least = self.least_p_value
            notes.append(f"Among {len(self):,} methods, a contender has p >= {least:.3g}.")
        if len(self) > 1 and n_datasets < FEWEST_TO_TELL:
            notes.append("With under six datasets, the test can tell no two methods apart.")
        elif len(self) > 1 and not self._can_rule_out:
            notes.append("With so few datasets for so many methods, the test can rule none out.")
        return tuple(map(printable, notes))

    @property
    def table(self) -> "DataFrame":
        """The scores, with a row for each dataset and a column for each method."""
        import pandas as pd

        datasets, methods = map(_index, (self.datasets, self.methods), self._state["key_names"])
        return pd.DataFrame(self.scores, datasets, methods, copy=True)

    @cached_property
    def pair_columns(self) -> Mapping[str, Array]:
        """The columns of `pairs` as arrays, in the order of ``combinations(methods, 2)``."""
        pairs = list(itertools.combinations(range(len(self)), 2))
        first, second = np.reshape(pairs, (-1, 2)).astype(int).T
        columns = {"difference": self["mean"][first] - self["mean"][second], **self._tallies(pairs)}
        columns["p_holm"] = holm(columns["p_value"])
        return MappingProxyType({name: read_only(column) for name, column in columns.items()})

    @property
    def pairs(self) -> "DataFrame":
        """A row for each pair of methods, tested on first use.

        It has the mean ``difference`` of the first less the second, the first's ``wins``, ``ties``
        and ``losses``, the ``p_value``, and ``p_holm``, which allows for the number of pairs.
        """
        import pandas as pd

        names = pd.Index(self.methods, tupleize_cols=False)
        index = pd.MultiIndex(
            [names, names], np.triu_indices(len(self), 1), names=["method", "other"]
        )
        return pd.DataFrame(dict(self.pair_columns), index, copy=True)

    def to_pandas(self) -> "DataFrame":
        """Copy the ranking into pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each method, best first, indexed by its name.

        Examples
        --------
        >>> board = evaluate_suite({"a": [0, 0, 1]}, {"a": {"lump": [0, 0, 0], "right": [1, 1, 0]}})
        >>> rank(board, "ari").to_pandas()["mean_rank"].to_dict()
        {'right': 1.0, 'lump': 2.0}
        """
        return self._frame(_index(self.methods, self.key_names))

    def __reduce__(self) -> tuple[Any, ...]:
        return Ranking, (self._state,)

    def _display(self, most: int | None = MOST_ROWS) -> Display:
        columns: dict[str, Any] = {"method": list(map(title_of, self.methods)), **self._columns}
        columns["mean_rank"] = [f"{rank:.2f}" for rank in self["mean_rank"]]
        columns["p_value"] = [f"{p:.3g}" for p in self["p_value"]]
        columns["contender"] = np.where(self["contender"], "yes", "no")
        columns |= {"coverage": self.coverage} if (self.coverage < 1).any() else {}
        reasons = [as_text(why, 400) for why in list(self.left_out.values())[:most]]
        return Display.of(columns, len(self), [*self.notes, *reasons], most)


def _index(names: Sequence[Any], keys: Sequence[Any]) -> "Index[Any]":
    import pandas as pd

    if keys[1:]:
        return pd.MultiIndex.from_tuples(names, names=keys)
    return pd.Index(names, name=keys[0] if keys else None, tupleize_cols=False)
