"""Scoring many runs against one truth."""

import math
from collections.abc import Iterable
from typing import Any

from fastcluster_metrics._labels.ids import Align, check_align
from fastcluster_metrics._metrics.information import AverageMethod
from fastcluster_metrics._registry import DEFAULT_METRICS
from fastcluster_metrics._results.leaderboard import Leaderboard
from fastcluster_metrics._scoring.many import score_runs
from fastcluster_metrics._scoring.pairs import Grouping
from fastcluster_metrics._scoring.request import label_request
from fastcluster_metrics._scoring.runner import OnError, Runner
from fastcluster_metrics._scoring.truth import Truth
from fastcluster_metrics._table.policy import UNSTATED, Noise, RunNoise, Unassigned


def evaluate_many(
    truth: Any,
    runs: Any,
    /,
    *,
    groups: Any = None,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    average_method: AverageMethod = "arithmetic",
    base: float = math.e,
    noise_true: Noise = None,
    noise_pred: RunNoise = UNSTATED,
    unassigned: Unassigned = "raise",
    sample_weight: Any = None,
    align: Align = None,
    on_error: OnError = "raise",
    keep_tables: bool = False,
    n_threads: int | None = None,
    progress: bool = False,
) -> Leaderboard:
    """Score many runs against one truth. Every value is the one that `evaluate` gives.

    The truth is encoded once, and the runs share the work of the expected mutual information. They
    are read as the scoring goes, and each is loaded whole, unless it is in a file.

    Parameters
    ----------
    truth : array-like, mapping or file
        The true label of each item.
    runs : array-like, mapping, DataFrame, iterator or file
        An array with a run in each row, a sequence, a mapping by name, a DataFrame with a run in
        each column, or a generator, which may refill one buffer.
    groups : array-like, mapping or file, optional
        The group of each item, as for `evaluate_groups`. Each group of each run is then scored by
        itself, as it is where the files have groups.
    metrics : str or iterable of str, default=("ari", "ami", "nmi", "acc")
        The names that `evaluate` lists, or "all".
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
        How many times each item counts: whole numbers from 0, laid out as the labels are.
    align : {"id", "position"}, optional
        "id" joins pandas Series by index, and an id that one side lacks is unassigned there.
        "position" pairs the items in order. By default mappings join by key, and Series must have
        equal indexes.
    on_error : {"raise", "nan"}, default="raise"
        A bad run is an error that names it, or gets NaN and its reason in `Leaderboard.errors`.
    keep_tables : bool, default=False
        Whether to keep each row's `Contingency` in `Leaderboard.tables`, as for `per_cluster`.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Leaderboard
        A row for each run, named by its key or column, or else by its position. A file's runs go
        by its path and their columns. With groups, the name of a row is (run, group).

    Raises
    ------
    ValueError
        Under either `on_error`, if the truth holds something that is no label, the weights are bad,
        or `runs` is empty, repeats a name or holds single labels. Also if the truth has no index,
        and those of two runs differ.

    See Also
    --------
    pairwise_scores : Score runs against each other.

    Examples
    --------
    >>> evaluate_many([0, 0, 1, 1], {"split": [0, 0, 1, 2], "right": [5, 5, 3, 3]}).best("ari")
    'right'
    """
    request = label_request(metrics, average_method, base, noise_true, noise_pred, unassigned)
    check_align(align)
    runner = Runner(on_error, n_threads, progress)
    grouping: Grouping = None if groups is None else "apart"
    true = Truth(truth, runs, sample_weight, groups, align, request.policies, runner, grouping)
    return score_runs(request, true, runner, runs, keep_tables)
