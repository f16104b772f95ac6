"""One run's scores with each unit left out in turn, and what its error bars can be trusted for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Floats
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import TRUE
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.findings import Findings
from fastcluster_metrics._metrics.table_sums import TableSums
from fastcluster_metrics._registry import METRICS
from fastcluster_metrics._results.error_bars import Difference, Interval, Intervals
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._scoring.request import Request, nothing_to_score
from fastcluster_metrics._table.scored import ScoredTable

from .replicates import (
    UNCHANGED,
    PairedSums,
    Replicates,
    are_dominated,
    bounds,
    differences,
    p_value,
    quantile,
    shortfall,
    with_one_mistake,
)
from .units import Unit

FEWEST_UNITS, _FEWEST_ITEMS, _FEWEST_EVENTS = 3, 30, 10
_EVENTS: dict[str, tuple[str, Callable[[TableSums], float]]] = {
    "pairs": ("pairs of items are together on both sides", lambda sums: sums.pairs()[0]),
    "clusters": ("clusters are exactly recovered", TableSums.n_recovered),
}


class Replicated(NamedTuple):
    """A run's leave-one-out scores, without the map from items to them."""

    metrics: Sequence[str]
    replicates: Replicates
    unit: Unit
    names: Array  # of the units, unless they are items
    coverage: float

    def only(self, metrics: Sequence[str]) -> "Replicated":
        if not metrics or tuple(metrics) == tuple(self.metrics):
            return self
        whole, rows = self.replicates, list(map(self.metrics.index, metrics))
        own = Replicates(whole.values[rows], whole.weights, Context(1), whole.apart)
        return self._replace(metrics=metrics, replicates=own)

    def less(
        self, other: "Replicated", level: float, add_items: Callable[[PairedSums], object]
    ) -> Intervals[Difference]:
        """`add_items` is called if the units are items, and the runs are not one and the same."""
        ours, theirs = self.replicates, other.replicates
        if not np.array_equal(self.names, other.names):
            raise ValueError(
                f"The runs have items in different {self.unit}, as their ids, weights or groups "
                f"differ. Leave out the {self.unit} that one of them lacks."
            )
        sums = PairedSums(ours, theirs)
        if self.unit == "items" and other is not self:
            add_items(sums)
        else:
            every = np.arange(len(ours.weights))
            sums.add((every, every, ours.weights))
        errors, n_left_out = sums.standard_errors()
        values = differences(ours, theirs)
        t, n_units = quantile(level, n_left_out), len(self.names) or n_left_out
        scope = self.unit, n_units, level, min(self.coverage, other.coverage)
        found: Intervals[Difference] = Intervals()
        for name, value, error in zip(self.metrics, values, errors, strict=True):
            low, high, p = value - t * error, value + t * error, p_value(value, error, n_left_out)
            found[name] = Difference(value, error, low, high, *scope, p)
        return found


class Jackknife(ABC):
    """The constructor scores the run and checks the units; `replicated` leaves each out."""

    findings: Findings
    _names: Array = np.empty(0)

    def __init__(
        self, request: Request, scored: ScoredTable, n_counted: int, unit: Unit, n_units: int
    ) -> None:
        if not scored.n_items:
            raise nothing_to_score(n_counted)
        if n_units < FEWEST_UNITS:
            raise ValueError(
                f"An interval needs at least {FEWEST_UNITS} {unit}, and the labels have {n_units}."
            )
        self.request, self.unit, self.n_units = request, unit, n_units
        self._sums, self._context = TableSums(scored), scored.context
        values = dict(zip(request.metrics, self._values(self._sums), strict=True))
        self.scores = Scores(
            values, scored.n_items, scored.coverage, request.options, self.findings.n_unmatched
        )

    def _values(self, sums: TableSums) -> list[float]:
        request, n_cells = self.request, len(sums.scored.counts)
        return [
            *pool.interruptibly(lambda: request.formulas(request.metrics, sums), n_cells).values()
        ]

    def _first_column(self, n_replicates: int) -> Floats:
        values = np.empty((len(self.scores), 1 + n_replicates))
        values[:, UNCHANGED] = [*self.scores.values()]
        return values

    def _too_few_left(self) -> ValueError:
        return ValueError(
            f"Fewer than {FEWEST_UNITS} {self.unit}, or folds of them, are left to score, as the "
            "others were all dropped. Check the noise labels."
        )

    @abstractmethod
    def _replicates(self) -> Replicates: ...

    def replicated(self) -> Replicated:
        replicates, coverage = self._replicates(), self.scores.coverage
        return Replicated(self.request.metrics, replicates, self.unit, self._names, coverage)

    def cautions(self) -> dict[str, str]:
        """Why the intervals may be too narrow, by a key that is the same for all runs."""
        sums, found = self._sums, {}
        if sums.n_items() < _FEWEST_ITEMS:
            found["items"] = (
                f"Only {sums.n_items()} items are scored, and intervals are untested below "
                f"{_FEWEST_ITEMS}."
            )
        for events, (what, count) in _EVENTS.items():
            names = [name for name in self.scores if METRICS[name].events == events]
            if names and count(sums) < _FEWEST_EVENTS:
                found[events] = (
                    f"Fewer than {_FEWEST_EVENTS} {what}, so the intervals of {', '.join(names)} "
                    "may be far too narrow."
                )
        if self.unit == "clusters" and are_dominated(sums.histogram(TRUE), _FEWEST_EVENTS):
            found["sizes"] = (
                "A few true clusters hold most of the pairs of items. Intervals over so few are "
                "unreliable, and may be too narrow."
            )
        return found

    def intervals(self, replicated: Replicated, level: float) -> Intervals[Interval]:
        replicates, scored = replicated.replicates, self._sums.scored
        t = quantile(level, replicates.n_units)
        mistaken = self._values(TableSums(with_one_mistake(scored)))
        scope = self.unit, self.n_units, level, scored.coverage
        # A new cluster may bring as many mistakes as it has items.
        n_mistakes = scored.n_items / self._sums.n_clusters(TRUE) if self.unit == "clusters" else 1
        found: Intervals[Interval] = Intervals()
        rows = zip(self.scores.items(), replicates.standard_errors, mistaken, strict=True)
        for (name, value), error, after_mistake in rows:
            loss = n_mistakes * shortfall(METRICS[name], after_mistake)
            low, high = bounds(METRICS[name], value, error, t, loss)
            found[name] = Interval(value, error, low, high, *scope)
        found.n_unmatched = self.scores.n_unmatched
        return found
