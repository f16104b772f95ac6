"""How much runs agree with each other, where there is no truth."""

import itertools
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, read_only
from fastcluster_metrics._context import Context
from fastcluster_metrics._display import Display, Displayed, as_text
from fastcluster_metrics._kernels import as_input
from fastcluster_metrics._labels.containers import library_of
from fastcluster_metrics._labels.ids import Align, check_align, joins_by_id, listed_ids
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._labels.pairing import WEIGHTS, pair
from fastcluster_metrics._labels.values import label_array
from fastcluster_metrics._metrics.information import AverageMethod
from fastcluster_metrics._metrics.per_item import UNASSIGNED, Agreement
from fastcluster_metrics._table.contingency import Contingency, by_position
from fastcluster_metrics._table.counts import whole_counts
from fastcluster_metrics._table.overlaps import Overlaps
from fastcluster_metrics._table.policy import UNSTATED, Policy, Rule, RunNoise, check_rules, homes

from .pairwise import read_runs, score_pairs
from .request import Request, direction_of, one_metric, policies_of
from .runner import Run, Runner

_ABSENT = -1  # the code of an id that a run lacks


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Displayed):
    """The result of `stability`.

    Parameters
    ----------
    value : float
        The mean of `per_item`, with any weights: 1 if all runs are the same partition.
    per_item : numpy.ndarray
        For each item, the mean over pairs of runs of n/max(a, b): the share of the larger of its
        two clusters that is in both. It is NaN for an item that no pair scores.
    per_run : numpy.ndarray
        Each run's mean `metric`, with each of the others as the truth.
    most_central : hashable
        The name of the run with the best of those; the first, if several tie.
    names : tuple
        Those of the runs, in the order of `per_run`.
    ids : sequence or None
        Those of the items, in the order of `per_item`, if the runs have any.
    metric : str
        That of `per_run`.

    Examples
    --------
    >>> stability([[0, 0, 1, 1], [0, 0, 1, 2]]).per_item.tolist()
    [1.0, 1.0, 0.5, 0.5]
    """

    value: float
    per_item: Floats
    per_run: Floats
    most_central: Hashable
    names: tuple[Hashable, ...]
    ids: Any
    metric: str

    def _display(self) -> Display:
        sign = 1 if direction_of(self.metric) == "min" else -1
        order = np.argsort(sign * self.per_run, stable=True)
        columns = {"run": [str(self.names[run]) for run in order], self.metric: self.per_run[order]}
        summary = f"stability {as_text(self.value)} over {self.per_item.size:,} items"
        return Display.of(columns, len(order), [summary])


def stability(
    runs: Any,
    /,
    *,
    metric: str = "ari",
    average_method: AverageMethod = "arithmetic",
    base: float = math.e,
    noise: RunNoise = UNSTATED,
    unassigned: Rule = "raise",
    sample_weight: Any = None,
    align: Align = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Stability:
    """Measure how much runs agree, as those of several seeds: in all, by item and by run.

    Every run is held in memory. Without unassigned items, `value` is the mean ``element_centric``
    of all pairs of runs.

    Parameters
    ----------
    runs : array-like, mapping, DataFrame or iterator
        An array with a run in each row, a sequence, a mapping by name, a DataFrame with a run in
        each column, or a generator, which may refill one buffer. There must be two or more.
    metric : str, default="ari"
        That of `per_run`: one of the names that `evaluate` lists, with a better end.
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How ``nmi`` and ``ami`` average the two entropies.
    base : float, default=e
        The base of the logarithm in the entropies, ``mi``, ``emi`` and ``vi``; 2 gives bits.
    noise : label or list of labels, optional
        What means "no cluster", such as -1. A null label always does. A run whose only negative
        label is -1 needs this option: None makes -1 a cluster.
    unassigned : {"raise", "drop", "singletons", "cluster"}, default="raise"
        How items without a cluster count in a pair of runs: they are refused, left out, each a
        cluster of its own, or all one cluster. For runs on subsamples, use "drop".
    sample_weight : array-like of int, optional
        How many times each item counts: whole numbers from 0, laid out as the labels are.
    align : {"id", "position"}, optional
        "id" joins pandas Series by index, and an id that a run lacks is unassigned there.
        "position" pairs the items in order. By default mappings join by key, and Series must have
        equal indexes.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Stability
        The `value`, `per_item`, `per_run` and the name of the `most_central` run.

    References
    ----------
    A. J. Gates, I. B. Wood, W. P. Hetrick and Y.-Y. Ahn (2019), "Element-centric clustering
    comparison unifies overlaps and hierarchy", Scientific Reports 9.

    Examples
    --------
    >>> found = stability({"a": [0, 0, 0, 1], "b": [0, 0, 1, 1], "c": [0, 1, 2, 2]}, metric="acc")
    >>> round(found.value, 4), found.most_central
    (0.5556, 'b')
    """
    policy = Policy.of("run", "noise", noise, unassigned)
    request = Request.of(
        one_metric(metric), policies_of(None, None, unassigned), average_method, base
    )
    sign = -1 if direction_of(metric) == "min" else 1
    check_align(align)
    runner = Runner("raise", n_threads, progress)
    given, _, weights = read_runs(runs, None, sample_weight, align, runner)
    if len(given) < 2:
        raise ValueError("runs has one labelling, and stability needs two or more.")
    every = [_numbered(run, policy, runner.context) for run in given]
    items = _Items(every, weights, align, runner.context)
    for run, labelling in zip(given, items.runs, strict=True):
        n_unassigned = np.count_nonzero((labelling.codes == UNASSIGNED) & items.is_counted)
        named = [policy._replace(name=run.title)]
        check_rules(named, [int(n_unassigned)], len(labelling.codes), labelling.findings.unmatched)

    agreement = Agreement(len(items.runs[0].codes), math.comb(len(given), 2))

    def observe(row: int, column: int, table: Contingency, overlaps: Overlaps) -> None:
        if row < column:
            codes = items.runs[row].codes, items.runs[column].codes
            agreement.add(codes, table, overlaps, items.in_neither(row, column))

    rows = [run._replace(labels=x) for run, x in zip(given, items.runs, strict=True)]
    is_plain = items.weights is None and not items.absent
    matrix = score_pairs(request, rows, None, items.paired, is_plain, runner, observe)
    np.fill_diagonal(matrix, 0)
    per_run = np.array([math.fsum(column) for column in matrix.T.tolist()]) / (len(given) - 1)
    per_item = agreement.means(items.n_pairs(unassigned))
    is_scored = ~np.isnan(per_item)
    repeats = None if items.weights is None else items.weights[is_scored]
    value, names = float(np.average(per_item[is_scored], weights=repeats)), tuple(runner.names)
    per_item, best = read_only(per_item).reshape(items.shape), names[(sign * per_run).argmax()]
    return Stability(value, per_item, read_only(per_run), best, names, items.ids, metric)


def _numbered(run: Run, policy: Policy, context: Context) -> Labelling:
    """With its clusters numbered from 1, and all its unassigned items as `UNASSIGNED`."""
    positions, axis = by_position(run.labels, context)
    policy = policy._replace(name=run.title)
    policy.check(axis, positions.size, run.labels.findings)
    is_cluster = homes(policy.positions(axis), len(axis)) < 0
    codes = (is_cluster.cumsum(dtype=np.int32) * is_cluster).take(positions)
    labelling: Labelling = replace(run.labels, codes=codes, decode=label_array, null=UNASSIGNED)
    return labelling


class _Items:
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
