"""What changed between two clusterings."""

from typing import Any

from fastcluster_metrics._context import Context
from fastcluster_metrics._labels.ids import Align, check_align
from fastcluster_metrics._results.diff import Diff
from fastcluster_metrics._scoring.changes import find_changes
from fastcluster_metrics._table.policy import UNSTATED, Policy, RunNoise


def diff(
    old: Any,
    new: Any,
    /,
    *,
    noise_true: RunNoise = UNSTATED,
    noise_pred: RunNoise = UNSTATED,
    sample_weight: Any = None,
    align: Align = None,
    n_threads: int | None = None,
) -> Diff:
    """Tell which clusters were split, merged or kept between two clusterings, and what moved.

    Over the items that both assign, each old cluster is linked to the new one that takes most of
    it, and each new cluster to the old one that gives it most; in a tie, to all. The connected
    parts are the events. Items that only one side assigns need no policy.

    Parameters
    ----------
    old, new : array-like, mapping or file
        The cluster of each item, as for `evaluate`. Both are loaded whole.
    noise_true, noise_pred : label or list of labels, optional
        What means "no cluster" in `old` and in `new`, such as -1. A null label always does. A side
        whose only negative label is -1 needs its option: None makes -1 a cluster.
    sample_weight : array-like of int, optional
        How many times each item counts in the links and the sizes.
    align : {"id", "position"}, optional
        "id" joins pandas Series by index, and an id that one side lacks is unassigned there.
        "position" pairs the items in order. By default mappings join by key, and Series must have
        equal indexes.
    n_threads : int, optional
        By default, the CPUs that the process may use. No result depends on it.

    Returns
    -------
    Diff

    Examples
    --------
    >>> old = from_clusters([[1, 2, 3, 4], [5, 6, 7], [8, 9], [10, 11, 12]])
    >>> new = from_clusters([[1, 2], [3, 4], [5, 6, 8, 9], [7, 10, 11, 12], [13]])
    >>> diff(old, new)
    kind    old (size)    new (size)    changed
    merged  1 (3), 2 (2)  2 (4)               3
    split   0 (4)         0 (2), 1 (2)        2
    kept    3 (3)         3 (4)               1
    new     -             4 (1)               1
    Events: 1 kept, 1 split, 1 merged, 1 new.
    Items: 1 moved, 1 added, 0 removed.
    >>> diff(old, new).moved.tolist()
    [7]
    """
    check_align(align)
    sides = ("old", "noise_true", noise_true), ("new", "noise_pred", noise_pred)
    policies = [Policy.of(*side, "drop") for side in sides]
    return find_changes(old, new, sample_weight, policies, align, Context(n_threads))
