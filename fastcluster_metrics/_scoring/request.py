"""What is to be scored, and by which conventions. It is checked once, before any counting."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Floats
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._covers import cover
from fastcluster_metrics._covers.scores import CoverPair
from fastcluster_metrics._errors import AllDroppedError, ArgumentError, check_choice
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.covers import Listed
from fastcluster_metrics._labels.pairing import NAMES
from fastcluster_metrics._metrics.information import AVERAGE_METHODS
from fastcluster_metrics._metrics.table_sums import TableSums
from fastcluster_metrics._registry import (
    COVER_METRICS,
    DEFAULT_INDICES,
    INDICES,
    REGISTRY,
    metric_names,
)
from fastcluster_metrics._results.leaderboard import BoardRows, Leaderboard
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._table.policy import RULES, Policy
from fastcluster_metrics._table.scored import ScoredTable
from fastcluster_metrics._validity.distances import Distance
from fastcluster_metrics._validity.indices import geometries
from fastcluster_metrics._validity.partition import Partition
from fastcluster_metrics._validity.points import Points

COUNTED_ALREADY = "A table is counted already. Give sample_weight to contingency."


def for_both_sides(option: str, value: Any) -> Sequence[Any]:
    values = value if isinstance(value, tuple | list) else (value, value)
    if len(values) != 2:
        raise ArgumentError(f"{option} must be one value or a pair, not {value!r}.")
    return values


def policies_of(noise_true: Any, noise_pred: Any, unassigned: Any) -> tuple[Policy, Policy]:
    rules = for_both_sides("unassigned", unassigned)
    true = Policy.of("true", "noise_true", noise_true, rules[0])
    return true, Policy.of("pred", "noise_pred", noise_pred, rules[1])


def one_metric(metric: Any) -> str:
    if not isinstance(metric, str) or metric == "all":
        raise ArgumentError(f"metric must be the name of one metric, not {metric!r}.")
    return metric


def nothing_to_score(n_dropped: int) -> ValueError:
    if not n_dropped:
        return ValueError("There are no items to score: the input is empty or all zeros.")
    cause = f"There are no items to score: all {n_dropped:,} were dropped."
    return AllDroppedError(f"{cause} Check the noise labels.", "unassigned", RULES[2:])


class Request(NamedTuple):
    """The label metrics have a policy for each side. The internal indices have one."""

    metrics: tuple[str, ...]
    policies: Sequence[Policy]
    average_method: str = "arithmetic"
    base: float = math.e
    distance: Distance = Distance("euclidean")

    @classmethod
    def of(cls, metrics: Any, policies: Sequence[Policy], method: Any, base: Any) -> "Request":
        check_choice("average_method", method, AVERAGE_METHODS)
        if not isinstance(base, float | Real) or not 1 < float(base) < math.inf:
            raise ArgumentError(f"base must be a finite number above 1, such as 2, not {base!r}.")
        return cls(metric_names(metrics), policies, method, float(base))

    @classmethod
    def internal(cls, metrics: Any, distance: Any, noise: Any, unassigned: Any) -> "Request":
        names, distance = metric_names(metrics, INDICES), Distance.of(distance, "distance")
        if distance.name == "precomputed":
            usable = tuple(name for name in names if INDICES[name].needs == "distances")
            if usable != names and not set(names) >= set(DEFAULT_INDICES):
                others = " and ".join(name for name in names if name not in usable)
                raise ValueError(
                    f"X holds precomputed distances, but some indices need coordinates: {others}. "
                    "Ask for metrics='silhouette'."
                )
            names = usable
        return cls(names, [Policy.of("labels", "noise", noise, unassigned)], distance=distance)

    @classmethod
    def overlapping(cls, metrics: Any, unassigned: Any) -> "Request":
        policies = []
        for name, rule in zip(NAMES, for_both_sides("unassigned", unassigned), strict=True):
            check_choice("unassigned", rule, cover.RULES)
            policies.append(Policy(name, f"noise_{name}", None, rule))
        return cls(metric_names(metrics, COVER_METRICS), policies)

    @property
    def options(self) -> dict[str, Any]:
        """The conventions, as results show them."""
        first, last = self.policies[0], self.policies[-1]
        conventions = {"average_method": self.average_method, "base": self.base}
        return {
            **({"distance": self.distance.given} if len(self.policies) == 1 else conventions),
            first.option: first.noise,
            last.option: last.noise,
            "unassigned": first.rule if first.rule == last.rule else (first.rule, last.rule),
        }

    @property
    def compares_clusters(self) -> bool:
        """Whether an internal index is asked for that needs two clusters."""
        return any(INDICES[name].compares_clusters for name in self.metrics)

    @property
    def directions(self) -> dict[str, str | None]:
        return {name: REGISTRY[name].best for name in self.metrics}

    def values(self, table: Table, context: Context) -> tuple[dict[str, float], ScoredTable]:
        scored = ScoredTable.of(table, self.policies, context)
        if not scored.n_items:
            raise nothing_to_score(table.n_items)
        sums, n_cells = TableSums(scored), len(scored.counts)
        return pool.interruptibly(lambda: self.formulas(self.metrics, sums), n_cells), scored

    def formulas(self, names: Sequence[str], sums: Any) -> dict[str, Any]:
        """`sums` is what these metrics need."""
        return {name: REGISTRY[name].score(sums, self.average_method, self.base) for name in names}

    def score(self, table: Table, context: Context) -> Scores:
        values, scored = self.values(table, context)
        return Scores(values, scored.n_items, scored.coverage, self.options)

    def one_by_one(
        self,
        done: Collection[str],
        table: Callable[[int], ScoredTable],
        n_tables: int,
        noun: str,
        context: Context,
    ) -> dict[str, Floats]:
        """The metrics that are not `done` from the sums of all tables at once."""
        if not (names := [name for name in self.metrics if name not in done]):
            return {}
        values = np.empty((len(names), n_tables))
        with context.bar(n_tables, noun) as advance:
            for place in range(n_tables):
                values[:, place] = [*self.formulas(names, TableSums(table(place))).values()]
                advance(1)
        return dict(zip(names, values, strict=True))

    def score_points(self, points: Points, runs: list[Partition], context: Context) -> list[Scores]:
        """The runs come together, so that they share each distance."""
        scores = []
        with context.bar(len(runs), "runs") as advance:
            for run in geometries(points, self.distance, runs, context):
                values, partition = self.formulas(self.metrics, run), run.partition
                scores.append(Scores(values, partition.n_items, partition.coverage, self.options))
                advance(1)
        return scores

    def score_covers(self, listed: Listed, n_items: int | None, context: Context) -> Scores:
        rules, n_members = [x.rule for x in self.policies], sum(len(x.items) for x in listed.sides)
        covers = pool.interruptibly(lambda: cover.Covers.of(listed, rules, n_items), n_members)
        options = {"unassigned": self.options["unassigned"], "n_items": n_items}
        values = self.formulas(self.metrics, CoverPair(covers, context))
        return Scores(values, covers.n_items, covers.coverage, options)

    def leaderboard(
        self, outcomes: Mapping[Hashable, Scores | Exception], levels: tuple[Hashable, ...] = ()
    ) -> Leaderboard:
        worded = {name: x if isinstance(x, Scores) else str(x) for name, x in outcomes.items()}
        board = Leaderboard(worded, self.directions, self.options)
        board._levels = levels
        return board

    def board(self, rows: BoardRows, level: str, shares_items: bool = True) -> Leaderboard:
        """A leaderboard whose rows are groups or cuts. `level` says what their names are."""
        rows = rows._replace(columns={name: rows.columns[name] for name in self.metrics})
        board = Leaderboard.__new__(Leaderboard)
        board._fill(rows, self.directions, self.options, (level,), shares_items)
        return board
