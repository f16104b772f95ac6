"""The scoring options, checked once before any counting."""

from typing import Any, NamedTuple

from fastcluster_metrics._kernels import pool
from fastcluster_metrics._metrics.conventions import Conventions
from fastcluster_metrics._metrics.registry import METRICS
from fastcluster_metrics._table.overlaps import Overlaps
from fastcluster_metrics._table.tally import Tally
from fastcluster_metrics._table.unassigned import Policy, resolve

from .scores import Scores


class Scoring(NamedTuple):
    names: tuple[str, ...]
    conventions: Conventions
    policy: Policy
    sweep_memo: dict[Any, Any] | None = None  # for what many runs have in common

    @property
    def options(self) -> dict[str, Any]:
        noise, rules = self.policy
        return {
            **self.conventions._asdict(),
            "noise_true": noise[0],
            "noise_pred": noise[1],
            "unassigned": rules[0] if rules[0] == rules[1] else rules,
        }

    def score(self, tally: Tally, n_threads: int, unmatched: str = "") -> Scores:
        overlaps, coverage = self._resolve(tally, n_threads, unmatched)
        values = pool.interruptibly(
            lambda: {name: METRICS[name].score(overlaps, self.conventions) for name in self.names},
            len(overlaps.counts),
        )
        return Scores(values, overlaps.n_items, coverage, self.options)

    def value(self, tally: Tally, n_threads: int, unmatched: str = "") -> float:
        """The only metric's score, without the cost of a `Scores`."""
        overlaps, _ = self._resolve(tally, n_threads, unmatched)
        return METRICS[self.names[0]].score(overlaps, self.conventions)

    def _resolve(self, tally: Tally, n_threads: int, unmatched: str) -> tuple[Overlaps, float]:
        overlaps, coverage, _ = resolve(tally, self.policy, n_threads, unmatched)
        if not overlaps.n_items and tally.n_items:
            raise ValueError(
                f"There are no items to score: all {tally.n_items:,} are unassigned and were "
                "dropped. Check the noise labels, or choose unassigned='singletons' or 'cluster'."
            )
        if not overlaps.n_items:
            raise ValueError(
                "There are no items to score: the input is empty, or every count is 0."
            )
        overlaps.sweep_memo = self.sweep_memo
        return overlaps, coverage
