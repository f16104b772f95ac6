"""What is to be scored, and by which conventions. It is checked once, before any counting."""

import math
from collections.abc import Hashable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError, OptionError, check_choice
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._metrics.information import AVERAGE_METHODS
from fastcluster_metrics._metrics.registry import INDICES, METRICS, metric_names
from fastcluster_metrics._table.contingency import Contingency
from fastcluster_metrics._table.overlaps import Overlaps
from fastcluster_metrics._table.policy import RULES, Policy
from fastcluster_metrics._validity.distances import Distance
from fastcluster_metrics._validity.indices import index_values
from fastcluster_metrics._validity.partition import Partition
from fastcluster_metrics._validity.points import Points

from .results import Leaderboard, Scores

DEFAULT_INDICES = ("silhouette", "calinski_harabasz", "davies_bouldin")


def policies_of(noise_true: Any, noise_pred: Any, unassigned: Any) -> tuple[Policy, Policy]:
    rules = unassigned if isinstance(unassigned, tuple | list) else (unassigned, unassigned)
    if len(rules) != 2:
        raise ArgumentError(f"unassigned must be one policy or a pair, not {unassigned!r}.")
    true = Policy.of("true", "noise_true", noise_true, rules[0])
    return true, Policy.of("pred", "noise_pred", noise_pred, rules[1])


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
        if distance.name == "precomputed" and names != ("silhouette",):
            if not set(names) >= set(DEFAULT_INDICES):
                raise ValueError(
                    "calinski_harabasz and davies_bouldin need coordinates, but X holds "
                    "precomputed distances. Ask for metrics='silhouette'."
                )
            names = ("silhouette",)
        return cls(names, [Policy.of("labels", "noise", noise, unassigned)], distance=distance)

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

    def values(self, table: Contingency, context: Context) -> tuple[dict[str, float], Overlaps]:
        overlaps = Overlaps.of(table, self.policies, context)
        if not table.n_items:
            raise ValueError("There are no items to score: the input is empty or all zeros.")
        if not overlaps.n_items:
            cause = f"There are no items to score: all {table.n_items:,} were dropped."
            raise OptionError(f"{cause} Check the noise labels.", "unassigned", RULES[2:])
        names, _, method, base, _ = self
        values = pool.interruptibly(
            lambda: {name: METRICS[name].score(overlaps, method, base) for name in names},
            len(overlaps.counts),
        )
        return values, overlaps

    def score(self, table: Contingency, context: Context) -> Scores:
        values, overlaps = self.values(table, context)
        return Scores(values, overlaps.n_items, overlaps.coverage, self.options)

    def score_points(self, points: Points, runs: list[Partition], context: Context) -> list[Scores]:
        """The runs come together, so that they share each distance."""
        every = index_values(self.metrics, points, self.distance, runs, context)
        return [
            Scores(values, partition.n_items, partition.coverage, self.options)
            for values, partition in zip(every, runs, strict=True)
        ]

    def leaderboard(self, outcomes: Mapping[Hashable, Scores | Exception]) -> Leaderboard:
        worded = {name: x if isinstance(x, Scores) else str(x) for name, x in outcomes.items()}
        directions = {name: INDICES.get(name) or METRICS[name].best for name in self.metrics}
        return Leaderboard(worded, directions, self.options)
