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
from fastcluster_metrics._labels.alignment import align
from fastcluster_metrics._labels.axis import by_position
from fastcluster_metrics._labels.containers import library_of
from fastcluster_metrics._labels.encoding import WEIGHTS
from fastcluster_metrics._labels.id_numbers import listed_ids
from fastcluster_metrics._labels.ids import Align
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._labels.values import label_array
from fastcluster_metrics._metrics.per_item import UNASSIGNED
from fastcluster_metrics._table.policy import Policy, Rule, noise_targets

from .runner import Run


def numbered_run(run: Run, policy: Policy, context: Context) -> Labelling:
    """With its clusters numbered from 1, and all its unassigned items as `UNASSIGNED`."""
    positions, axis = by_position(run.labels, context)
    policy = policy._replace(name=run.title)
    policy.check(axis, positions.size, run.labels.findings)
    is_cluster = noise_targets(policy.positions(axis), len(axis)) < 0
    codes = (is_cluster.cumsum(dtype=np.int32) * is_cluster).take(positions)
    labelling: Labelling = replace(run.labels, codes=codes, decode=label_array, null=UNASSIGNED)
    if labelling.spare_codes is not None:
        labelling.spare_codes = itertools.count(1 + len(axis))
    return labelling


class AlignedRuns:
    """The runs and the weights, flat and with the same item at each position."""

    def __init__(
        self, runs: Sequence[Labelling], weights: Labelling | None, how: Align, context: Context
    ) -> None:
        items = align(runs, weights, None, how, context)
        self.findings, self.shape = items.findings, runs[0].codes.shape
        self.ids = next((x.ids for x in runs if library_of(x.ids) == "pandas"), None)
        self.absent: list[Array] = []  # for each run, if they were joined: the ids that it lacks
        order: Array | slice = slice(None)
        if joined := items.joined:  # The items are put in the order in which their ids appear.
            rows = joined.first_rows()
            order = rows.argsort()
            self.shape = rows.shape
            self.ids = listed_ids(Labelling(rows, ids=joined.ids(rows[order])))
            self.absent = [
                joined.lacks(x)[order] & (run.spare_codes is None) for x, run in enumerate(runs)
            ]
        self.runs = [
            Labelling(as_input(run.codes[order]), null=UNASSIGNED, name=run.name)
            for run in items.labellings
        ]
        self.weights = (
            None if items.weights is None else whole_counts(items.weights, WEIGHTS)[0][order]
        )
        self.is_counted = True if self.weights is None else self.weights > 0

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
        return Paired(true, pred, weights)

    def n_pairs(self, rule: Rule) -> Any:
        """For each item, the pairs of runs that score it."""

        def pairs_among(masks: Any) -> Any:
            n_runs = sum(masks, np.zeros(len(self.runs[0].codes), np.int64))
            return n_runs * (n_runs - 1) // 2

        if rule == "drop":
            return pairs_among(run.codes != UNASSIGNED for run in self.runs) * self.is_counted
        return (math.comb(len(self.runs), 2) - pairs_among(self.absent)) * self.is_counted
