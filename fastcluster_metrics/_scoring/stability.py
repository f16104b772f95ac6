"""The runs of `stability`, lined up item by item."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.counts import whole_counts
from fastcluster_metrics._kernels import as_input
from fastcluster_metrics._labels.axis import by_position
from fastcluster_metrics._labels.containers import library_of
from fastcluster_metrics._labels.ids import Align, joins_by_id, listed_ids
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._labels.pairing import WEIGHTS, pair
from fastcluster_metrics._labels.values import label_array
from fastcluster_metrics._metrics.per_item import UNASSIGNED
from fastcluster_metrics._table.policy import Policy, Rule, homes

from .runner import Run

_ABSENT = -1  # the code of an id that a run lacks


def numbered_run(run: Run, policy: Policy, context: Context) -> Labelling:
    """With its clusters numbered from 1, and all its unassigned items as `UNASSIGNED`."""
    positions, axis = by_position(run.labels, context)
    policy = policy._replace(name=run.title)
    policy.check(axis, positions.size, run.labels.findings)
    is_cluster = homes(policy.positions(axis), len(axis)) < 0
    codes = (is_cluster.cumsum(dtype=np.int32) * is_cluster).take(positions)
    labelling: Labelling = replace(run.labels, codes=codes, decode=label_array, null=UNASSIGNED)
    return labelling


class AlignedRuns:
    """The runs and the weights, flat and with the same item at each position."""

    def __init__(
        self, runs: Sequence[Labelling], weights: Labelling | None, align: Align, context: Context
    ) -> None:
        self.absent: list[Array] = []  # for each run, if they were joined: the ids that it lacks
        self.ids = next((x.ids for x in runs if library_of(x.ids) == "pandas"), None)
        if joins_by_id([(x.name, x.ids) for x in (*runs, weights) if x], align):
            runs, weights = self._joined(runs, weights, context)
        first = next((x for x in runs if x.ids is not None), runs[0])
        self.shape, self.runs = first.codes.shape, []
        for run in runs:
            found = pair(first, run, weights, None if self.absent else align, context).findings
            codes, found = as_input(run.codes.reshape(-1)), run.findings if self.absent else found
            self.runs.append(Labelling(codes, null=UNASSIGNED, findings=found, name=run.name))
        self.weights = whole_counts(weights.codes.reshape(-1), WEIGHTS)[0] if weights else None
        self.is_counted = True if self.weights is None else self.weights > 0

    def _joined(
        self, runs: Sequence[Labelling], weights: Labelling | None, context: Context
    ) -> tuple[list[Labelling], Labelling | None]:
        """The items are all the ids, in the order in which they first appear."""
        self.ids = list(dict.fromkeys(itertools.chain.from_iterable(map(listed_ids, runs))))
        every, joined = Labelling(np.arange(len(self.ids)), name="the runs", ids=self.ids), []
        for run in runs:
            paired = pair(every, replace(run, null=_ABSENT), weights, "id", context)
            order = np.empty(len(self.ids), np.int64)
            order[paired.true.codes] = every.codes
            self.absent.append(paired.pred.codes[order] == _ABSENT)
            codes = np.maximum(paired.pred.codes[order], UNASSIGNED)
            joined.append(Labelling(codes, findings=paired.findings, name=run.name))
        repeating = [run for run, x in zip(runs, joined, strict=True) if x.findings.warnings()]
        for one, other in itertools.combinations(repeating, 2):
            pair(one, other, None, "id", context)  # This refuses an id that both repeat.
        return joined, None if paired.weights is None else Labelling(paired.weights[order])

    def in_neither(self, row: int, column: int) -> Array | None:
        """An id that both runs lack is no item of their pair."""
        return self.absent[row] & self.absent[column] if self.absent else None

    def paired(self, row: int, column: int, context: Context) -> Paired:
        true, pred, weights = self.runs[row], self.runs[column], self.weights
        if (ignored := self.in_neither(row, column)) is not None:
            if (self.absent[row] | self.absent[column]).all():
                raise ValueError(
                    "they share no id. Check that both name the items in the same way."
                )
            weights = np.where(ignored, 0, 1 if weights is None else weights)
        return Paired(true, pred, weights, true.findings.plus(pred.findings))

    def n_pairs(self, rule: Rule) -> Any:
        """For each item, the pairs of runs that score it."""

        def pairs_among(masks: Any) -> Any:
            n_runs = sum(masks, np.zeros(len(self.runs[0].codes), np.int64))
            return n_runs * (n_runs - 1) // 2

        if rule == "drop":
            return pairs_among(run.codes != UNASSIGNED for run in self.runs) * self.is_counted
        return (math.comb(len(self.runs), 2) - pairs_among(self.absent)) * self.is_counted
