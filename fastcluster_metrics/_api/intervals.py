"""Error bars on scores, and whether one run is really better than another."""

import math
from collections.abc import Iterable
from typing import Any

from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.dispatch import Mode, check_counting
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._errors import ArgumentError, OptionError, warn
from fastcluster_metrics._inference.by_folds import by_clusters
from fastcluster_metrics._inference.by_items import ByItems
from fastcluster_metrics._inference.comparison import Comparison, jackknife_of
from fastcluster_metrics._inference.jackknife import Jackknife
from fastcluster_metrics._inference.units import (
    Unit,
    checked_level,
    checked_unit,
    for_unit,
    grouping_for,
)
from fastcluster_metrics._io.labels import is_file
from fastcluster_metrics._labels.containers import computed
from fastcluster_metrics._labels.ids import Align, check_align
from fastcluster_metrics._metrics.information import AverageMethod
from fastcluster_metrics._registry import DEFAULT_METRICS, REGISTRY, metric_names
from fastcluster_metrics._results.coverage import checked_min_coverage
from fastcluster_metrics._results.error_bars import (
    Contenders,
    Difference,
    Interval,
    Intervals,
)
from fastcluster_metrics._results.leaderboard import Leaderboard
from fastcluster_metrics._results.order import direction_of
from fastcluster_metrics._scoring.pairs import pair_once
from fastcluster_metrics._scoring.request import Request, label_request, one_metric, policies_of
from fastcluster_metrics._scoring.runner import OnError, Runner
from fastcluster_metrics._scoring.runs import holds_dask
from fastcluster_metrics._scoring.truth import Truth
from fastcluster_metrics._table.policy import UNSTATED, Noise, RunNoise, Unassigned

from .accumulator import counted
from .evaluate import table_of


def intervals(
    true: Any,
    pred: Any = None,
    /,
    *,
    unit: Unit | None = None,
    groups: Any = None,
    level: float = 0.95,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    average_method: AverageMethod = "arithmetic",
    base: float = math.e,
    noise_true: Noise = None,
    noise_pred: RunNoise = UNSTATED,
    unassigned: Unassigned = "raise",
    sample_weight: Any = None,
    align: Align = None,
    mode: Mode = "auto",
    chunk_size: int | None = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Intervals[Interval]:
    """Score a clustering with error bars, by the jackknife. No seed is needed.

    An interval covers the mean score of this same labelling rule, over new test sets with as many
    units. It does not cover refitting the algorithm, or its randomness.

    Parameters
    ----------
    true, pred : array-like, mapping, iterator or file
        As for `evaluate`. `true` alone may be a `Contingency`, unless the unit is groups.
    unit : {"items", "clusters", "groups"}, optional
        What a new test set would have new ones of. It must be given, unless `groups` is.
    groups : array-like, mapping or file, optional
        The group of each item, such as its donor or image, as for `evaluate_groups`.
    level : float, default=0.95
        How often the intervals are to hold the mean score.
    metrics : str or iterable of str, default=("ari", "ami", "nmi", "acc")
        The names that `evaluate` lists, or "all". ``best_iou`` and ``reduced_nmi`` have no
        intervals over items, so there "all" leaves them out.
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How ``nmi`` and ``ami`` average the two entropies.
    base : float, default=e
        The base of the logarithm in the entropies, ``mi``, ``emi`` and ``vi``; 2 gives bits.
    noise_true, noise_pred : label or list of labels, optional
        What means "no cluster" on that side, such as -1 or [0, 255]. A null label always does.
        A run whose only negative label is -1 needs `noise_pred`: None makes -1 a cluster.
    unassigned : {"raise", "drop", "singletons", "cluster"} or a pair of them, default="raise"
        How items without a cluster count: they are refused, left out, each a cluster of its own, or
        all one cluster. A pair is for the true side and the predicted one.
    sample_weight : array-like of int, optional
        How many times each item counts. With items as the unit, that many independent ones.
    align : {"id", "position"}, optional
        "id" joins pandas Series by index, and an id that one side lacks is unassigned there.
        "position" pairs the items in order. By default mappings join by key, and Series must have
        equal indexes.
    mode : {"auto", "batch", "stream"}, default="auto"
        As for `evaluate`. With groups, the labels are loaded whole.
    chunk_size : int, optional
        About how many items to read at a time. Giving it makes "auto" stream.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No result depends on it.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Intervals
        A dict from each metric to its `Interval`.

    Raises
    ------
    ValueError
        If the unit is not given, there are under 3 units to score or over 2**40 items, or for
        the causes that `evaluate` has.

    Warns
    -----
    UserWarning
        If the intervals may be too narrow: there are under 30 items, a metric rests on under 10
        right pairs or clusters, or a few clusters dominate when they are the unit.

    See Also
    --------
    compare : Test the difference of two runs, whose intervals may overlap though one is better.

    Examples
    --------
    >>> true, pred = [0, 1] * 50, [0, 1] * 45 + [1, 0] * 5
    >>> found = intervals(true, pred, unit="items")["acc"]
    >>> found.value, round(found.low, 3), round(found.high, 3), found.unit
    (0.9, 0.82, 0.945, 'items')
    """
    request = label_request(metrics, average_method, base, noise_true, noise_pred, unassigned)
    unit, level = checked_unit(unit, groups), checked_level(level)
    request = for_unit(request, unit)
    context = Context(n_threads, progress)
    check_counting(align, mode, chunk_size)
    run: Jackknife
    if unit == "groups" and (pred is None or isinstance(counted(true), Table)):
        raise ArgumentError("Groups need the labels, true and pred: a table or chunks have none.")
    if unit == "groups" or (pred is not None and (is_file(true) or is_file(pred))):
        grouping = grouping_for(unit)
        pair = pair_once(
            true, pred, sample_weight, groups, align, request.policies, context, grouping
        )
        run, _ = jackknife_of(request, pair, unit, context)
        run.findings.warn()
    else:
        table = table_of(true, pred, sample_weight, align, context, mode, chunk_size)
        run = (by_clusters if unit == "clusters" else ByItems)(request, table, context)
    found = run.intervals(run.replicated(), level)
    for sentence in run.cautions().values():
        warn(sentence)
    return found


def compare(
    truth: Any,
    a: Any,
    b: Any,
    /,
    *,
    unit: Unit | None = None,
    groups: Any = None,
    level: float = 0.95,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    average_method: AverageMethod = "arithmetic",
    base: float = math.e,
    noise_true: Noise = None,
    noise_pred: RunNoise = UNSTATED,
    unassigned: Unassigned = "raise",
    min_coverage: float | None = None,
    sample_weight: Any = None,
    align: Align = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Intervals[Difference]:
    """Test whether two runs score differently on the same items, by a paired jackknife.

    It compares two labellings, not two algorithms: two seeds of one algorithm often differ too.
    The labels are loaded whole, unless they are in files.

    Parameters
    ----------
    truth, a, b : array-like, mapping or file
        The true label of each item, and those of the two runs.
    unit : {"items", "clusters", "groups"}, optional
        What a new test set would have new ones of. It must be given, unless `groups` is.
    groups : array-like, mapping or file, optional
        The group of each item, such as its donor or image, as for `evaluate_groups`.
    level : float, default=0.95
        How often the intervals are to hold the mean difference.
    metrics : str or iterable of str, default=("ari", "ami", "nmi", "acc")
        The names that `evaluate` lists, or "all". ``best_iou`` and ``reduced_nmi`` have no
        intervals over items, so there "all" leaves them out.
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How ``nmi`` and ``ami`` average the two entropies.
    base : float, default=e
        The base of the logarithm in the entropies, ``mi``, ``emi`` and ``vi``; 2 gives bits.
    noise_true, noise_pred : label or list of labels, optional
        What means "no cluster" on that side, such as -1 or [0, 255]. A null label always does.
        A run whose only negative label is -1 needs `noise_pred`: None makes -1 a cluster.
    unassigned : {"raise", "drop", "singletons", "cluster"} or a pair of them, default="raise"
        How items without a cluster count: they are refused, left out, each a cluster of its own, or
        all one cluster. A pair is for the true side and the predicted one.
    min_coverage : float, optional
        The coverage that both runs must have. They may then differ in it by any amount.
    sample_weight : array-like of int, optional
        How many times each item counts. With items as the unit, that many independent ones.
    align : {"id", "position"}, optional
        "id" joins pandas Series by index, and an id that one side lacks is unassigned there.
        "position" pairs the items in order. By default mappings join by key, and Series must have
        equal indexes.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No result depends on it.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Intervals
        A dict from each metric to its `Difference`, which is the score of `a` less that of `b`.

    Raises
    ------
    ValueError
        If the better run has less coverage, as for `Leaderboard.best`, or for the causes that
        `intervals` has, whose warnings it gives too.

    See Also
    --------
    contenders : Compare many runs with the best.

    Examples
    --------
    >>> truth, a, b = [0, 1] * 50, [0, 1] * 45 + [1, 0] * 5, [0, 1] * 40 + [1, 0] * 10
    >>> compare(truth, a, b, unit="items", metrics=["ari", "acc"])
            value  standard_error       low      high   p_value
    ari  0.282857        0.080394  0.123337  0.442377  0.000657
    acc  0.100000        0.030151  0.040174  0.159826   0.00127
    95% intervals over 100 items
    """
    request = label_request(metrics, average_method, base, noise_true, noise_pred, unassigned)
    unit, level = checked_unit(unit, groups), checked_level(level)
    request = for_unit(request, unit)
    check_align(align)
    runner, min_coverage = Runner("raise", n_threads, progress), checked_min_coverage(min_coverage)
    true = _truth(truth, {"a": a, "b": b}, sample_weight, groups, align, request, runner, unit)
    runs = Comparison(request, true, runner, unit, level, request.metrics, has_intervals=False)
    if list(runs.runs) != ["a", "b"]:
        raise ArgumentError("compare takes two runs. Choose one of a file's as FILE:COLUMN.")
    _check_coverage(runs.board, min_coverage)
    found = runs.difference("a", "b")
    runner.warn()
    return found


def _truth(
    truth: Any,
    runs: Any,
    weights: Any,
    groups: Any,
    align: Align,
    request: Request,
    runner: Runner,
    unit: Unit,
) -> Truth:
    truth, runs, weights, groups = computed([truth, runs, weights, groups], holds_dask)
    return Truth(truth, runs, weights, groups, align, request.policies, runner, grouping_for(unit))


def _check_coverage(board: Leaderboard, min_coverage: float | None) -> None:
    """A difference names a winner by each metric that ranks, and the first is the one to judge by.

    So a later metric that favours singletons does not stop those that are fair.
    """
    of_a, of_b = board.coverage
    if min_coverage is not None and (lowest := min(of_a, of_b)) < min_coverage:
        raise OptionError(f"One of the runs has only the coverage {lowest:.3g}.", "min_coverage")
    if of_a == of_b:
        return
    ranking = [name for name in board if REGISTRY[name].best]
    for name in [*ranking[:1], *(x for x in ranking[1:] if not REGISTRY[x].favours_singletons)]:
        if board[name][0] != board[name][1]:
            board.best(name, min_coverage=min_coverage)


def contenders(
    truth: Any,
    runs: Any,
    /,
    *,
    metric: str | None = "ari",
    metrics: str | Iterable[str] = (),
    unit: Unit | None = None,
    groups: Any = None,
    level: float = 0.95,
    average_method: AverageMethod = "arithmetic",
    base: float = math.e,
    noise_true: Noise = None,
    noise_pred: RunNoise = UNSTATED,
    unassigned: Unassigned = "raise",
    min_coverage: float | None = None,
    sample_weight: Any = None,
    align: Align = None,
    on_error: OnError = "raise",
    n_threads: int | None = None,
    progress: bool = False,
) -> Contenders:
    """Find the runs that cannot be told from the best one.

    Each of the m runs is compared with the best, as by `compare`, and is a contender if
    (m - 1) p >= 1 - `level`. Runs are held in memory, except those in files, whose items wait in
    a temporary file.

    Parameters
    ----------
    truth : array-like, mapping or file
        The true label of each item.
    runs : array-like, mapping, DataFrame, iterator or file
        As for `evaluate_many`.
    metric : str or None, default="ari"
        The metric to judge by: one that `evaluate` lists, with a better end. None judges no run.
    metrics : str or iterable of str, optional
        More metrics, or "all", for `Contenders.all_intervals` and `Contenders.board`.
    unit : {"items", "clusters", "groups"}, optional
        What a new test set would have new ones of. It must be given, unless `groups` is.
    groups : array-like, mapping or file, optional
        The group of each item, such as its donor or image, as for `evaluate_groups`.
    level : float, default=0.95
        The least probability that a run which is truly the best is kept.
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How ``nmi`` and ``ami`` average the two entropies.
    base : float, default=e
        The base of the logarithm in the entropies, ``mi``, ``emi`` and ``vi``; 2 gives bits.
    noise_true, noise_pred : label or list of labels, optional
        What means "no cluster" on that side, such as -1 or [0, 255]. A null label always does.
        A run whose only negative label is -1 needs `noise_pred`: None makes -1 a cluster.
    unassigned : {"raise", "drop", "singletons", "cluster"} or a pair of them, default="raise"
        How items without a cluster count: they are refused, left out, each a cluster of its own, or
        all one cluster. A pair is for the true side and the predicted one.
    min_coverage : float, optional
        Only the runs that have this coverage can be the best, or contenders. They may then differ
        in it by any amount.
    sample_weight : array-like of int, optional
        How many times each item counts. With items as the unit, that many independent ones.
    align : {"id", "position"}, optional
        "id" joins pandas Series by index, and an id that one side lacks is unassigned there.
        "position" pairs the items in order. By default mappings join by key, and Series must have
        equal indexes.
    on_error : {"raise", "nan"}, default="raise"
        A bad run is an error that names it, or is left out, with its reason in `Contenders.board`.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No result depends on it.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Contenders
        A list of the runs' names, best first. It also has the interval of every run.

    Raises
    ------
    ValueError
        If `Leaderboard.best` would name no run, or for the causes that `intervals` has, whose
        warnings it gives too.

    Examples
    --------
    >>> runs = {"wrong": [0, 0, 1, 0], "close": [0, 1, 1, 1], "right": [0, 0, 1, 1]}
    >>> list(contenders([0, 0, 1, 1], runs, unit="items", sample_weight=[49, 1, 25, 25]))
    ['right', 'close']
    """
    policies = policies_of(noise_true, noise_pred, unassigned)
    judged = () if metric is None else (one_metric(metric),)
    names = (*metric_names(metrics), *judged) if metrics or not judged else judged
    request = Request.of(names, policies, average_method, base)
    for name in judged:
        direction_of(name)
    unit, level = checked_unit(unit, groups), checked_level(level)
    for_unit(request._replace(metrics=judged), unit)
    request = for_unit(request, unit)
    check_align(align)
    runner, min_coverage = Runner(on_error, n_threads, progress), checked_min_coverage(min_coverage)
    true = _truth(truth, runs, sample_weight, groups, align, request, runner, unit)
    every = Comparison(request, true, runner, unit, level, judged, has_intervals=True)
    found = every.contenders(metric, min_coverage)
    runner.warn()
    return found
