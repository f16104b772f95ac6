"""Scoring each image, batch or donor by itself."""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.groups import count_groups
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.ids import Align, check_align
from fastcluster_metrics._metrics.group_sums import GroupSums
from fastcluster_metrics._metrics.information import AverageMethod
from fastcluster_metrics._metrics.registry import DEFAULT_METRICS, METRICS
from fastcluster_metrics._table.grouping import pair_with_groups
from fastcluster_metrics._table.groups import NO_GROUP, Grouped
from fastcluster_metrics._table.policy import UNSTATED, Noise, RunNoise, Unassigned

from .request import Request, nothing_to_score, policies_of
from .results import Leaderboard, Rows


def evaluate_groups(
    true: Any,
    pred: Any,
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
    n_threads: int | None = None,
    progress: bool = False,
) -> Leaderboard:
    """Score each group of items by itself, such as each image, batch or donor, from one count.

    Each row has what `evaluate` gives for that group alone, within 1e-12. The labels are loaded
    whole.

    Parameters
    ----------
    true, pred : array-like or mapping
        A label for each item, as for `evaluate`. Without `groups`, each index of the first axis is
        a group: pass a stack of images, or a list of images of any sizes.
    groups : array-like or mapping, optional
        The group of each item, laid out as the labels are; or the group of each entry of a list,
        or of each index of an array's first axes, such as the patient of each image.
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
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Leaderboard
        A row for each group, named by its label or index, in ascending order. A group with nothing
        to score has NaN, and its reason in `Leaderboard.errors`.

    Raises
    ------
    ValueError
        If an item has no group and is not dropped, or for the causes that `evaluate` has.

    Examples
    --------
    >>> true, pred = [0, 0, 1, 1, 0, 0, 1, 1], [5, 5, 6, 6, 6, 6, 5, 6]
    >>> board = evaluate_groups(true, pred, groups=list("aaaabbbb"))
    >>> board.names, board["acc"].tolist()
    (('a', 'b'), [1.0, 0.75])
    """
    policies = policies_of(noise_true, noise_pred, unassigned)
    request = Request.of(metrics, policies, average_method, base)
    context = Context(n_threads, progress)
    check_align(align)
    paired, names = pair_with_groups(true, pred, sample_weight, groups, align, context)
    with context.bar(len(paired.true.codes), "items") as advance:
        grouped = count_groups(paired, len(names), context)
        advance(len(paired.true.codes))
    grouped.findings.warn()
    level = getattr(groups, "name", None)
    level = level if isinstance(level, str) and level else "group"
    return score_groups(request, grouped, names, level, context)


def score_groups(
    request: Request, grouped: Grouped, names: Array, level: str, context: Context
) -> Leaderboard:
    """The group with the number g has the name `names[g - 1]`."""
    n_groups, n_cells, n_counted = len(names), len(grouped.cells.counts), grouped.cells.n_items
    if not n_groups:
        raise without_group(n_counted) if n_counted else nothing_to_score(0)
    sums = pool.interruptibly(
        lambda: GroupSums(grouped, n_groups, request.policies, context), n_cells
    )
    if NO_GROUP in sums.scored[:1]:
        raise without_group(int(sums.n_items()[0]))
    scored = sums.scored - 1
    at_once = [name for name in request.metrics if len(scored) and METRICS[name].reads != "table"]
    values = pool.interruptibly(lambda: request.of_sums(at_once, sums), n_cells)
    values |= request.one_by_one(at_once, sums.overlaps, len(scored), "groups", context)

    def of_all(of_scored: Array, missing: float = math.nan) -> Array:
        column = np.full(n_groups, missing)
        column[scored] = of_scored
        return column

    n_items, why = of_all(sums.n_items(), 0), cache(lambda n: str(nothing_to_score(n)))
    failed, n_dropped = names[n_items == 0], sums.n_counted[1:][n_items == 0]
    errors = dict(zip(failed.tolist(), map(why, n_dropped.tolist()), strict=True))
    columns = {name: of_all(column) for name, column in values.items()}
    rows = Rows(names, columns, n_items, of_all(sums.coverage[sums.scored]), errors)
    return request.board(rows, level, shares_items=False)


def without_group(n_items: int) -> ValueError:
    return ValueError(
        f"{n_items:,} of the items to score have no group: it is null, or their ids are not in "
        "groups. Give them one, or leave them out."
    )
