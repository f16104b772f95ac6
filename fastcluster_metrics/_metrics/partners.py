"""The matching behind the accuracy, by name."""

import numpy as np

from fastcluster_metrics._arrays import Integers
from fastcluster_metrics._labels.values import Label
from fastcluster_metrics._table.overlaps import PRED, TRUE, Overlaps
from fastcluster_metrics._table.tally import Tally
from fastcluster_metrics._table.unassigned import Policy, cluster_names, resolve

from .assignment import heaviest_matching


def matched_clusters(overlaps: Overlaps, n_named: tuple[int, int]) -> tuple[Integers, Integers]:
    """The true and predicted clusters of a best matching, among the first `n_named` of each."""
    cells = heaviest_matching(overlaps, overlaps.counts)
    rows, columns = (side.clusters[cells].astype(np.int64) for side in overlaps.sides)
    named = (rows < n_named[TRUE]) & (columns < n_named[PRED])
    # Clusters left over on both sides share no item, or they would have been matched.
    spare_rows = np.flatnonzero(np.isin(np.arange(n_named[TRUE]), rows, invert=True))
    spare_columns = np.flatnonzero(np.isin(np.arange(n_named[PRED]), columns, invert=True))
    n_spare = min(len(spare_rows), len(spare_columns))
    return (
        np.concatenate([rows[named], spare_rows[:n_spare]]),
        np.concatenate([columns[named], spare_columns[:n_spare]]),
    )


def partners(tally: Tally, policy: Policy, n_threads: int) -> dict[Label | None, Label | None]:
    resolved = resolve(tally, policy, n_threads)
    true, pred = (cluster_names(tally, policy, resolved, side) for side in (TRUE, PRED))
    rows, columns = matched_clusters(resolved.overlaps, (len(true), len(pred)))
    order = columns.argsort()
    return dict(zip(pred[columns[order]].tolist(), true[rows[order]].tolist(), strict=True))
