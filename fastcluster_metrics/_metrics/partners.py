"""The matching behind the accuracy, by name."""

from typing import NamedTuple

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


class Corner(NamedTuple):
    """The part of a table that a picture has room for."""

    counts: Integers
    true_names: list[Label | None]
    pred_names: list[Label | None]
    n_clusters: tuple[int, int]  # of the whole table
    n_items: int


def largest_corner(tally: Tally, policy: Policy, most: int, n_threads: int) -> Corner:
    """The largest true clusters, with matched pairs first and in step; then the largest others."""
    resolved = resolve(tally, policy, n_threads)
    overlaps = resolved.overlaps
    names = [cluster_names(tally, policy, resolved, side) for side in (TRUE, PRED)]
    n_named = len(names[TRUE]), len(names[PRED])
    by_size = [
        np.argsort(-overlaps.sides[x].sizes[: n_named[x]], stable=True) for x in (TRUE, PRED)
    ]
    partner = np.full(n_named[TRUE], -1)
    matched_rows, matched_columns = matched_clusters(overlaps, n_named)
    partner[matched_rows] = matched_columns

    rows = by_size[TRUE][:most]
    rows = rows[np.argsort(partner[rows] < 0, stable=True)]
    diagonal = partner[rows][partner[rows] >= 0]
    others = by_size[PRED][np.isin(by_size[PRED], diagonal, invert=True)]
    columns = np.concatenate([diagonal, others[: most - len(diagonal)]])

    places = [np.full(len(side.sizes), -1) for side in overlaps.sides]
    places[TRUE][rows], places[PRED][columns] = np.arange(len(rows)), np.arange(len(columns))
    at_row, at_column = (places[side][overlaps.sides[side].clusters] for side in (TRUE, PRED))
    shown = (at_row >= 0) & (at_column >= 0)
    counts = np.zeros((len(rows), len(columns)), np.int64)
    counts[at_row[shown], at_column[shown]] = overlaps.counts[shown]
    true_names, pred_names = names[TRUE][rows].tolist(), names[PRED][columns].tolist()
    return Corner(counts, true_names, pred_names, n_named, overlaps.n_items)
