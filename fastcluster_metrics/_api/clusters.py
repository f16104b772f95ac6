"""Finding the clusters that went wrong."""

import math
from typing import Literal

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import check_choice
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.encoding import NAMES
from fastcluster_metrics._metrics.per_cluster import describe_clusters
from fastcluster_metrics._results.columns import ClusterReport
from fastcluster_metrics._results.contingency import Contingency, unwrapped
from fastcluster_metrics._scoring.request import Request, policies_of
from fastcluster_metrics._table.policy import UNSTATED, Noise, RunNoise, Unassigned

from .evaluate import takes_a_table


@takes_a_table
def per_cluster(
    table: Contingency,
    /,
    *,
    side: Literal["true", "pred"] = "true",
    base: float = math.e,
    noise_true: Noise = None,
    noise_pred: RunNoise = UNSTATED,
    unassigned: Unassigned = "raise",
    n_threads: int | None = None,
) -> ClusterReport:
    """Report how each true cluster was split, or what each predicted cluster merged.

    Parameters
    ----------
    table : Contingency
        The result of `contingency`.
    side : {"true", "pred"}, default="true"
        The side whose clusters get a row each.
    base : float, default=e
        The base of the logarithm in the variation of information; 2 gives bits.
    noise_true, noise_pred : label or list of labels, optional
        What means "no cluster" on that side, such as -1 or [0, 255]. A null label always does.
        A run whose only negative label is -1 needs `noise_pred`: None makes -1 a cluster.
    unassigned : {"raise", "drop", "singletons", "cluster"} or a pair of them, default="raise"
        How items without a cluster count: they are refused, left out, each a cluster of its own, or
        all one cluster. A pair is for the true side and the predicted one.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.

    Returns
    -------
    ClusterReport
        The clusters with the largest ``share`` first, and these columns:

        ``cluster``, ``size``
            Its label, and all its items.
        ``unassigned``
            How many of those the other side leaves unassigned.
        ``counterpart``
            The cluster on the other side that it shares most items with; the smallest, if several.
        ``precision``, ``recall``, ``f1``
            Their shared items over the predicted one's size, over the true one's, and the harmonic
            mean of both.
        ``pieces``
            The number of clusters on the other side that it meets.
        ``vi_split`` or ``vi_merge``, and ``share``
            Its part of that metric, in units of `base` and as a fraction of the whole.

    Notes
    -----
    The columns from ``counterpart`` on follow the policy. A counterpart that is an unassigned
    singleton is None. A cluster whose items were all dropped has None and NaN.

    Examples
    --------
    >>> per_cluster(contingency(["cat", "cat", "dog", "dog"], [0, 0, 1, 2]))["cluster"].tolist()
    ['dog', 'cat']
    """
    counts = unwrapped(table)
    check_choice("side", side, NAMES)
    policies, context = policies_of(noise_true, noise_pred, unassigned), Context(n_threads)
    base = Request.of("vi", policies, "arithmetic", base).base
    columns = pool.interruptibly(
        lambda: describe_clusters(counts, policies, NAMES.index(side), base, context),
        counts.n_cells,
    )
    return ClusterReport(columns)
