"""The scores of many runs."""

from collections.abc import Hashable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from fastcluster_metrics._arrays import Floats, Integers, read_only

from .columns import MOST_ROWS_SHOWN, Columns, as_table, as_text
from .scores import Scores

if TYPE_CHECKING:
    from pandas import DataFrame

Outcome = Scores | str  # a run's scores, or why it has none


class Leaderboard(Columns):
    """`board[metric]` is an array over the runs, in their own order. It prints best first."""

    __module__ = "fastcluster_metrics"  # Pickles must not name a private module.

    def __init__(
        self,
        outcomes: Mapping[Hashable, Outcome],
        directions: Mapping[str, str | None],
        options: Mapping[str, Any],
    ) -> None:
        """`directions` has each metric, with "max" or "min" for the better end, or None."""
        self._outcomes, self._directions = dict(outcomes), dict(directions)
        self._options = dict(options)
        runs = [{} if isinstance(run, str) else run for run in outcomes.values()]
        super().__init__(
            {name: np.array([run.get(name, np.nan) for run in runs]) for name in directions}
        )

    @property
    def names(self) -> tuple[Hashable, ...]:
        """Each run's key or column name, or else its position."""
        return tuple(self._outcomes)

    @property
    def errors(self) -> Mapping[Hashable, str]:
        """Why each failed run has NaN, by its name."""
        outcomes = self._outcomes.items()
        return MappingProxyType({name: run for name, run in outcomes if isinstance(run, str)})

    @property
    def n_items(self) -> Integers:
        """The number of items scored in each run; 0 if it failed."""
        return read_only(np.array([getattr(x, "n_items", 0) for x in self._outcomes.values()]))

    @property
    def coverage(self) -> Floats:
        """Each run's coverage, as in `Scores`."""
        runs = self._outcomes.values()
        return read_only(np.array([getattr(run, "coverage", np.nan) for run in runs]))

    @property
    def options(self) -> Mapping[str, Any]:
        """The conventions that the scores were computed with, by argument name."""
        return MappingProxyType(self._options)

    def best(self, metric: str) -> Hashable:
        """The name of the best run by this metric; the first, if several tie."""
        values = self[metric]
        if self._directions[metric] is None:
            raise ValueError(
                f"{metric!r} describes a clustering and does not judge it, so no run is best by "
                "it. Choose another metric."
            )
        if np.isnan(values).all():
            raise ValueError(f"No run has a value of {metric!r}. The reasons are in .errors.")
        return self.names[int(self._ranking(metric)[0])]

    def to_pandas(self) -> "DataFrame":
        """A row for each run, indexed by its name, and a column for each metric."""
        return self._frame(list(self.names))

    @property
    def _leading_metric(self) -> str | None:
        return next(filter(self._directions.get, self), None)

    def _ranking(self, metric: str | None) -> Integers:
        """The runs' positions, best first and NaN last."""
        if metric is None:
            return np.arange(len(self))
        sign = 1 if self._directions[metric] == "min" else -1
        return np.argsort(sign * self[metric], stable=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Leaderboard, (self._outcomes, self._directions, self._options)

    def __repr__(self) -> str:
        columns = {"run": [str(name) for name in self.names], **self._columns}
        if (self.coverage < 1).any():
            columns["coverage"] = self.coverage
        errors = list(self.errors.items())[:MOST_ROWS_SHOWN]
        failures = [f"{as_text(str(name))} failed: {as_text(why, 400)}" for name, why in errors]
        return "\n".join([as_table(columns, self._ranking(self._leading_metric)), *failures])
