"""Scoring the runs of many datasets."""

import math
from collections.abc import Iterable
from typing import Any

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError, check_choice
from fastcluster_metrics._labels.ids import Align, check_align
from fastcluster_metrics._metrics.information import AverageMethod
from fastcluster_metrics._registry import DEFAULT_METRICS
from fastcluster_metrics._results.leaderboard import Leaderboard
from fastcluster_metrics._scoring.request import Request, label_request
from fastcluster_metrics._scoring.runner import OnError
from fastcluster_metrics._scoring.suite import score_suite
from fastcluster_metrics._scoring.suite_plan import Plan
from fastcluster_metrics._scoring.suite_tasks import Settings
from fastcluster_metrics._table.policy import UNSTATED, Noise, RunNoise, Unassigned


def evaluate_suite(
    truths: Any,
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
    on_error: OnError = "nan",
    keep_tables: bool = False,
    executor: Any = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Leaderboard:
    """Score the runs of many datasets, each against its truths. `rank` then compares the methods.

    Every value is the one that `evaluate` gives. Each file is read once, a dataset at a time.

    Parameters
    ----------
    truths, runs : pattern, list of patterns, or mapping
        A pattern is whatever `read` takes or gives, such as "results/{method}/{dataset}.csv". A
        ``{field}`` matches within one name of the path, and becomes a key. ``*`` matches too, but
        is no key, and ``**/`` stands for any folders. The fields that both sides have pair the
        files. A run with ``{n_clusters}`` goes only with the truths that have so many clusters.
        In memory, pass ``{dataset: truth}`` or ``{dataset: {name: truth}}``, and ``{dataset:
        runs}``, with runs as for `evaluate_many`.
    groups : mapping or pattern, optional
        For each dataset, the group of each item. Each group then has its own rows.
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
    sample_weight : mapping, optional
        For each dataset, how many times each item counts. A file's weights are a column of it.
    align : {"id", "position"}, optional
        "id" joins pandas Series by index, and an id that one side lacks is unassigned there.
        "position" pairs the items in order. By default mappings join by key, and Series must have
        equal indexes.
    on_error : {"nan", "raise"}, default="nan"
        A bad file, or a run with no truth, gets NaN and its reason in `Leaderboard.errors`, or is
        an error.
    keep_tables : bool, default=False
        Whether to keep each row's `Contingency` in `Leaderboard.tables`.
    executor : concurrent.futures.Executor or distributed.Client, optional
        Its workers read and score the datasets, so they must see the same files. No score depends
        on it.
    n_threads : int, optional
        For each dataset. By default all CPUs, or one with an `executor`.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Leaderboard
        Each row's name has the fields that pair the files, then those of the truth, then those of
        the run. The last, ``run``, is a column of a file or an entry of a mapping; it is left out
        where the fields say all.

    Raises
    ------
    ValueError
        Under either `on_error`, if a pattern matches nothing, or two rows would have one key.

    Examples
    --------
    >>> truths = {"pairs": [0, 0, 1, 1], "three": [0, 0, 0, 1]}
    >>> runs = {name: {"halves": [0, 0, 1, 1], "lump": [0, 0, 0, 0]} for name in truths}
    >>> evaluate_suite(truths, runs, metrics="acc")
    dataset  run          acc
    pairs    halves  1.000000
    pairs    lump    0.500000
    three    halves  0.750000
    three    lump    0.750000
    """
    request = label_request(metrics, average_method, base, noise_true, noise_pred, unassigned)
    work = executor, n_threads, progress
    settings, context = suite_settings(request, align, on_error, keep_tables, *work)
    return score_suite(Plan.of(truths, runs), sample_weight, groups, settings, executor, context)


def suite_settings(
    request: Request,
    align: Align,
    on_error: OnError,
    keeps_tables: bool,
    executor: Any,
    n_threads: int | None,
    progress: bool,
) -> tuple[Settings, Context]:
    check_align(align)
    check_choice("on_error", on_error, ("raise", "nan"))
    if executor is not None and not hasattr(executor, "submit"):
        raise ArgumentError(f"executor must be an Executor or a Dask Client, not {executor!r}.")
    context = Context(1 if executor and n_threads is None else n_threads, progress)
    return Settings(request, align, on_error, keeps_tables, context.n_threads), context
