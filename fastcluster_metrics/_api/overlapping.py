"""Scoring clusters that overlap."""

from collections.abc import Iterable
from typing import Any

from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED
from fastcluster_metrics._covers.cover import Rule
from fastcluster_metrics._labels.covers import ListedBy
from fastcluster_metrics._registry import DEFAULT_COVER_METRICS
from fastcluster_metrics._results.leaderboard import Leaderboard
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._scoring.covers import TrueCover
from fastcluster_metrics._scoring.request import Request
from fastcluster_metrics._scoring.runner import OnError, Runner
from fastcluster_metrics._scoring.runs import as_labels, key_names_of, with_labels
from fastcluster_metrics._table.policy import Noise


def evaluate_overlapping(
    true: Any,
    pred: Any,
    /,
    *,
    metrics: str | Iterable[str] = DEFAULT_COVER_METRICS,
    noise_true: Noise = None,
    noise_pred: Noise = None,
    unassigned: Rule | tuple[Rule, Rule] = "raise",
    n_items: int | None = None,
    listed_by: ListedBy | tuple[ListedBy, ListedBy] = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Scores:
    """Score a cover, whose clusters may overlap, against the true one.

    An empty cluster is ignored, a repeated one counts twice, and a member listed twice counts once.

    Parameters
    ----------
    true, pred : iterable of iterables, mapping of name to iterable, sparse matrix or file
        The ids of each cluster's members. A SciPy matrix has a row for each item, whose id is the
        row's number, and a column of 0 and 1 for each cluster.
    metrics : str or iterable of str, default=("onmi", "omega", "average_f1")
        Some of those and "onmi_lfk", or "all".
    noise_true, noise_pred : label or list of labels, optional
        The name of a cluster that means "no cluster". An id that has no other counts as lacking.
    unassigned : {"raise", "keep", "drop"} or a pair of them, default="raise"
        How ids that a cover lacks count: they are refused, in no cluster there, or left out. A pair
        is for the ids that the truth lacks, and those that the prediction lacks. An empty row of a
        matrix is kept, unless the policy is "drop".
    n_items : int, optional
        The number of all items, where some are in neither cover. Dropped items are taken from it.
    listed_by : {"cluster", "item"} or a pair of them, optional
        Whether each entry is a cluster with its members, or an item with its clusters. By default
        it is a cluster, and a cover that looks otherwise is refused. A matrix always has a row for
        each item, and either value confirms that.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.
    progress : bool, default=False
        Whether to show progress bars.

    Returns
    -------
    Scores
        Each is 1 for equal covers. ``onmi`` is the overlapping NMI of McDaid and others, and
        ``onmi_lfk`` that of Lancichinetti and others. ``omega`` is 0 by chance, and is the ``ari``
        of partitions. ``average_f1`` is the mean of each cluster's best F1.

    Raises
    ------
    ValueError
        If a cover has no member, the two share no id, an id is null, an id in one cover only has no
        policy, `n_items` is too small, or a matrix holds other values than 0 and 1. Also if a cover
        looks like something else, such as each item's clusters, and `listed_by` is not given.

    Warns
    -----
    UserWarning
        At the start, if the work will take over about a minute of processor time.

    See Also
    --------
    from_clusters : Turn lists of members that do not overlap into labels for `evaluate`.

    Examples
    --------
    >>> true = [[0, 1, 2, 3], [3, 4, 5, 6], [6, 7, 8, 9]]
    >>> evaluate_overlapping(true, [[0, 1, 2], [2, 3, 4, 5, 6], [7, 8, 9], [0, 9]])
    onmi         0.494631
    omega        0.579439
    average_f1   0.800926
    10 items, coverage 1
    """
    request = Request.overlapping(metrics, (noise_true, noise_pred), unassigned, n_items)
    true, pred = as_labels(true), as_labels(pred)
    return TrueCover(true, listed_by, request, Context(n_threads, progress)).score(pred)


def evaluate_overlapping_many(
    truth: Any,
    runs: Any,
    /,
    *,
    metrics: str | Iterable[str] = DEFAULT_COVER_METRICS,
    noise_true: Noise = None,
    noise_pred: Noise = None,
    unassigned: Rule | tuple[Rule, Rule] = "raise",
    n_items: int | None = None,
    listed_by: ListedBy | tuple[ListedBy, ListedBy] = None,
    on_error: OnError = "raise",
    n_threads: int | None = None,
    progress: bool = False,
) -> Leaderboard:
    """Score many covers against the true one. Every value is that of `evaluate_overlapping`.

    Parameters
    ----------
    truth : iterable of iterables, mapping of name to iterable, sparse matrix or file
        The true cover, as for `evaluate_overlapping`.
    runs : sequence, mapping, iterator or file
        Such covers: in a list, by name, from a generator, or as the columns of a file.
    metrics : str or iterable of str, default=("onmi", "omega", "average_f1")
        Some of those and "onmi_lfk", or "all".
    noise_true, noise_pred : label or list of labels, optional
        The name of a cluster that means "no cluster". An id that has no other counts as lacking.
    unassigned : {"raise", "keep", "drop"} or a pair of them, default="raise"
        How ids that a cover lacks count: they are refused, in no cluster there, or left out. A pair
        is for the ids that the truth lacks, and those that the prediction lacks. An empty row of a
        matrix is kept, unless the policy is "drop".
    n_items : int, optional
        The number of all items, where some are in neither cover. Dropped items are taken from it.
    listed_by : {"cluster", "item"} or a pair of them, optional
        Whether each entry is a cluster with its members, or an item with its clusters. By default
        it is a cluster, and a cover that looks otherwise is refused. A matrix always has a row for
        each item, and either value confirms that.
    on_error : {"raise", "nan"}, default="raise"
        A bad run is an error that names it, or gets NaN and its reason in `Leaderboard.errors`.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.
    progress : bool, default=False
        Whether to show progress bars.

    Returns
    -------
    Leaderboard
        A row for each run.

    Examples
    --------
    >>> runs = {"apart": [[0, 1], [2, 3, 4]], "right": [[2, 3, 4], [0, 1, 2]]}
    >>> evaluate_overlapping_many([[0, 1, 2], [2, 3, 4]], runs).best("omega")
    'right'
    """
    request = Request.overlapping(metrics, (noise_true, noise_pred), unassigned, n_items)
    runner, truth, runs = Runner(on_error, n_threads, progress), as_labels(truth), with_labels(runs)
    true = TrueCover(truth, listed_by, request, runner.context)
    read = runner.read(runs, "run", lambda run, _: true.score(run), true.uses[PRED])
    return request.leaderboard({run.name: run.labels for run in read}, key_names_of(runs))
