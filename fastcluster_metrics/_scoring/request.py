"""What is to be scored, and by which conventions. It is checked once, before any counting."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Floats
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._covers import cover
from fastcluster_metrics._covers.scores import CoverPair
from fastcluster_metrics._errors import (
    AllDroppedError,
    ArgumentError,
    check_choice,
    check_positive_integer,
)
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.covers import Listed
from fastcluster_metrics._labels.encoding import NAMES
from fastcluster_metrics._labels.labelling import Paired
from fastcluster_metrics._messages import Message, setting
from fastcluster_metrics._metrics.information import AVERAGE_METHODS
from fastcluster_metrics._metrics.small_sums import BlockSums, coverage_of, small_sums
from fastcluster_metrics._metrics.table_sums import TableSums
from fastcluster_metrics._registry import (
    COVER_METRICS,
    DEFAULT_INDICES,
    DEFAULT_METRICS,
    INDICES,
    REGISTRY,
    Metric,
    metric_names,
)
from fastcluster_metrics._results.contingency import Contingency
from fastcluster_metrics._results.leaderboard import BoardRows, Leaderboard
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._table.policy import RULES, Policy, Unstated
from fastcluster_metrics._table.scored import ScoredTable
from fastcluster_metrics._table.small import rules_for_labels
from fastcluster_metrics._validity.distances import Distance
from fastcluster_metrics._validity.indices import geometries
from fastcluster_metrics._validity.partition import Partition
from fastcluster_metrics._validity.points import Points

COUNTED_ALREADY = "A table is counted already. Give sample_weight to contingency."
_PLAIN_OPTIONS = frozenset({str, int, float, type(None), Unstated})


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


def standard_error_of(option: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ArgumentError(
            Message(f"{setting(**{option: []})} must be a positive number, not {value!r}.")
        )
    return float(value)


def nothing_to_score(n_dropped: int) -> ValueError:
    if not n_dropped:
        return ValueError("There are no items to score: the input is empty or all zeros.")
    cause = f"There are no items to score: all {n_dropped:,} were dropped."
    return AllDroppedError(f"{cause} Check the noise labels.", "unassigned", RULES[2:])


def worded(outcomes: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
    return {name: str(x) if isinstance(x, Exception) else x for name, x in outcomes.items()}


class Request(NamedTuple):
    """The label metrics have a policy for each side. The internal indices have one."""

    metrics: tuple[str, ...]
    policies: Sequence[Policy]
    average_method: str = "arithmetic"
    base: float = math.e
    distance: Distance = Distance("euclidean")
    n_items: int | None = None  # of two covers, with the items that are in neither
    estimate: float | None = None  # the largest standard error of a silhouette that is sampled
    asks_for_all: bool = False  # An internal index that does not suit is then left out.

    @classmethod
    def of(cls, metrics: Any, policies: Sequence[Policy], method: Any, base: Any) -> "Request":
        check_choice("average_method", method, AVERAGE_METHODS)
        if not isinstance(base, float | Real) or not 1 < float(base) < math.inf:
            raise ArgumentError(f"base must be a finite number above 1, such as 2, not {base!r}.")
        return cls(metric_names(metrics), policies, method, float(base))

    @classmethod
    def internal(
        cls, metrics: Any, distance: Any, noise: Any, unassigned: Any, estimate: Any = None
    ) -> "Request":
        if estimate is not None:
            estimate = standard_error_of("estimate", estimate)
        names, distance = metric_names(metrics, INDICES), Distance.of(distance, "distance")
        asks_for_all = isinstance(metrics, str) and metrics == "all"
        if distance.name == "precomputed":
            usable = tuple(name for name in names if INDICES[name].needs == "distances")
            if usable != names and not (asks_for_all or set(names) == set(DEFAULT_INDICES)):
                others = ", ".join(name for name in names if name not in usable)
                raise ValueError(
                    f"X holds precomputed distances, but some indices need coordinates: {others}. "
                    "Ask for metrics='silhouette'."
                )
            names = usable
        if unassigned == "raise" and all(INDICES[name].counts_noise for name in names):
            unassigned = "singletons"
        return cls(
            names,
            [Policy.of("labels", "noise", noise, unassigned)],
            distance=distance,
            estimate=estimate,
            asks_for_all=asks_for_all,
        )

    @classmethod
    def overlapping(
        cls, metrics: Any, noise: Sequence[Any], unassigned: Any, n_items: Any
    ) -> "Request":
        policies = []
        for name, labels, rule in zip(
            NAMES, noise, for_both_sides("unassigned", unassigned), strict=True
        ):
            check_choice("unassigned", rule, cover.RULES)
            policies.append(Policy.of(name, f"noise_{name}", labels, "raise")._replace(rule=rule))
        if n_items is not None:
            check_positive_integer("n_items", n_items)
        return cls(metric_names(metrics, COVER_METRICS), policies, n_items=n_items and int(n_items))

    @property
    def options(self) -> dict[str, Any]:
        """The conventions, as results show them."""
        first, last = self.policies[0], self.policies[-1]
        rules = first.rule if first.rule == last.rule else (first.rule, last.rule)
        if self.metrics[0] in COVER_METRICS:
            noise = {x.option: x.noise for x in self.policies if x.noise is not None}
            return {**noise, "unassigned": rules, "n_items": self.n_items}
        conventions = {"average_method": self.average_method, "base": self.base}
        return {
            **({"distance": self.distance.given} if len(self.policies) == 1 else conventions),
            first.option: first.noise,
            last.option: last.noise,
            "unassigned": rules,
            **({"estimate": self.estimate} if self.estimate else {}),
        }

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
        return Scores(
            values, scored.n_items, scored.coverage, self.options, table.findings.n_unmatched
        )

    def score_small(self, true: Any, pred: Any, context: Context) -> Scores | None:
        """None unless they are short arrays of integers, which their policies take as they are."""
        if not (sums := small_sums(true, pred, rules_for_labels(*self.policies), context)):
            return None
        values = self.formulas(self.metrics, sums)
        return Scores(values, sums.n_items(), coverage_of(sums.totals), self.options)

    def score_small_pair(self, items: Paired, context: Context) -> Scores | None:
        is_plain = items.has_only_integers
        return self.score_small(items.true.codes, items.pred.codes, context) if is_plain else None

    def columns(self, sums: BlockSums) -> dict[str, Floats]:
        """Each metric of each table in a block."""
        at_once = [name for name in self.metrics if REGISTRY[name].needs != "table"]
        n_tables = len(sums.n_items())
        values = self.formulas(at_once, sums) if n_tables else dict.fromkeys(at_once, ())
        values |= self.one_by_one(at_once, sums.one, n_tables, "runs", Context(1))
        return {name: np.asarray(values[name], float) for name in self.metrics}

    def one_by_one(
        self,
        done: Collection[str],
        sums: Callable[[int], TableSums],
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
                values[:, place] = [*self.formulas(names, sums(place)).values()]
                advance(1)
        return dict(zip(names, values, strict=True))

    def _suited(self, check: Callable[[Metric], None]) -> tuple[str, ...]:
        """The indices that pass. One that does not is an error, unless all were asked for."""
        names = []
        for name in self.metrics:
            try:
                check(INDICES[name])
                names.append(name)
            except ValueError:
                if not self.asks_for_all:
                    raise
        return tuple(names)

    def for_points(self, points: Points) -> "Request":
        return self._replace(metrics=self._suited(lambda x: x.check_points(points, self.distance)))

    def indices_of(self, partition: Partition) -> tuple[str, ...]:
        """The indices that this run gets. It raises if the run is to be refused."""
        names = self._suited(lambda index: index.check_labels(partition))
        if any(INDICES[name].compares_clusters for name in names):
            partition.check_comparable()
        return names

    def score_points(self, points: Points, runs: list[Partition], context: Context) -> list[Scores]:
        """The runs come together, so that they share each distance."""
        scores = []
        with (context if runs[1:] else Context()).bar(len(runs), "runs") as advance:
            for run in geometries(points, self.distance, runs, self.estimate, context):
                partition = run.partition
                values = self.formulas(self.indices_of(partition), run)
                about = partition.n_items, partition.coverage, self.options, partition.n_unmatched
                scores.append(Scores(values, *about))
                advance(1)
        return scores

    def score_covers(self, listed: Listed, context: Context) -> Scores:
        rules, n_members = [x.rule for x in self.policies], sum(len(x.items) for x in listed.sides)
        covers = pool.interruptibly(lambda: cover.Covers.of(listed, rules, self.n_items), n_members)
        values = self.formulas(self.metrics, CoverPair(covers, context))
        return Scores(
            values, covers.n_items, covers.coverage, self.options, listed.findings.n_unmatched
        )

    def leaderboard(
        self,
        outcomes: Mapping[Hashable, Scores | BoardRows | Exception],
        key_names: tuple[Hashable, ...] = (),
        tables: Mapping[Hashable, Contingency] | None = None,
    ) -> Leaderboard:
        """A row for each run, or if some runs have rows for their groups, for each of those."""
        rows = worded(outcomes)
        if BoardRows not in set(map(type, rows.values())):
            return self.board(BoardRows.of(rows, self.metrics), key_names, True, tables)
        runs = {
            name: x if type(x) is BoardRows else BoardRows.of({None: x}, self.metrics)
            for name, x in rows.items()
        }
        tables = {x if x not in runs else (x, None): table for x, table in (tables or {}).items()}
        return self.board(BoardRows.by_run(runs), ("run", "group"), False, tables)

    def board(
        self,
        rows: BoardRows,
        key_names: tuple[Hashable, ...],
        shares_items: bool = True,
        tables: Mapping[Hashable, Contingency] | None = None,
    ) -> Leaderboard:
        rows = rows._replace(columns={name: rows.columns[name] for name in self.metrics})
        board = Leaderboard.__new__(Leaderboard)
        board._fill(rows, self.directions, self.options, key_names, shares_items, tables)
        return board


def _label_request(metrics: Any, method: Any, base: Any, *of_policies: Any) -> Request:
    return Request.of(metrics, policies_of(*of_policies), method, base)


_remembered_request = lru_cache(maxsize=64, typed=True)(_label_request)


def label_request(metrics: Any, *options: Any) -> Request:
    """Plain options are remembered, as checking them takes longer than counting a small table."""
    is_plain = type(metrics) is str or metrics is DEFAULT_METRICS
    if is_plain and _PLAIN_OPTIONS.issuperset(map(type, options)):
        return _remembered_request(metrics, *options)
    return _label_request(metrics, *options)
