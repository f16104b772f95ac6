"""How much runs agree with each other, where there is no truth."""

import math
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import read_only
from fastcluster_metrics._labels.ids import Align, check_align
from fastcluster_metrics._metrics.information import AverageMethod
from fastcluster_metrics._metrics.per_item import UNASSIGNED, Agreement
from fastcluster_metrics._results.order import best_first, direction_of
from fastcluster_metrics._results.stability import Stability
from fastcluster_metrics._scoring.pairwise import read_runs, score_pairs
from fastcluster_metrics._scoring.request import Request, one_metric, policies_of
from fastcluster_metrics._scoring.runner import Runner
from fastcluster_metrics._scoring.stability import AlignedRuns, numbered_run
from fastcluster_metrics._table.policy import UNSTATED, Policy, Rule, RunNoise, check_rules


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
    runs : array-like, mapping, DataFrame, iterator or file
        An array with a run in each row, a sequence, a mapping by name, a DataFrame with a run in
        each column, or a generator, which may refill one buffer. There must be two or more.
    metric : str, default="ari"
        The metric of `per_run`: one of the names that `evaluate` lists, with a better end.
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
    direction = direction_of(metric)
    check_align(align)
    runner = Runner("raise", n_threads, progress)
    given, _, weights = read_runs(runs, None, sample_weight, align, [policy] * 2, runner)
    if len(given) < 2:
        raise ValueError("runs has one labelling, and stability needs two or more.")
    every = [numbered_run(run, policy, runner.context) for run in given]
    items = AlignedRuns(every, weights, align, runner.context)
    for run, labelling in zip(given, items.runs, strict=True):
        n_unassigned = np.count_nonzero((labelling.codes == UNASSIGNED) & items.is_counted)
        named = [policy._replace(name=run.title)]
        check_rules(
            named, [int(n_unassigned)], len(labelling.codes), items.findings.lacked_by(run.title)
        )

    runner.note(items.findings)
    agreement = Agreement([run.codes for run in items.runs], items.in_neither)
    rows = [run._replace(labels=x) for run, x in zip(given, items.runs, strict=True)]
    is_plain = items.weights is None and not items.absent
    matrix = score_pairs(request, rows, None, items.paired, is_plain, runner, agreement)
    np.fill_diagonal(matrix, 0)
    per_run = np.array([math.fsum(column) for column in matrix.T.tolist()]) / (len(given) - 1)
    per_item = agreement.means(items.n_pairs(unassigned))
    is_scored = ~np.isnan(per_item)
    repeats = None if items.weights is None else items.weights[is_scored]
    value, names = float(np.average(per_item[is_scored], weights=repeats)), tuple(runner.names)
    per_item, best = (
        read_only(per_item).reshape(items.shape),
        names[best_first(per_run, direction)[0]],
    )
    return Stability(value, per_item, read_only(per_run), best, names, items.ids, metric)
