"""How well each single cluster is recovered."""

import math

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._table.overlaps import PRED, TRUE, Overlaps
from fastcluster_metrics._table.tally import Tally
from fastcluster_metrics._table.unassigned import (
    Policy,
    axis_names,
    resolve,
    unassigned_positions,
)

from .information import surprise


def describe_clusters(
    tally: Tally, policy: Policy, side: int, base: float, n_threads: int
) -> dict[str, Array]:
    """The columns of a report on one side's clusters, worst first."""
    overlaps, _, origins = resolve(tally, policy, n_threads)
    names = axis_names(tally, policy, side), axis_names(tally, policy, 1 - side)
    origins = origins or (
        np.arange(len(tally.cells.row_sizes)),
        np.arange(len(tally.cells.column_sizes)),
    )
    sizes, n_unassigned, listed = _sizes(tally, policy, side)

    scored = _scored_clusters(overlaps, side, origins[1 - side] < len(names[1]))
    real = origins[side] < len(names[0])  # The others are anonymous singletons.

    def spread(values: Array, fill: object) -> Array:
        """By position in the tally. A cluster whose items were all dropped gets `fill`."""
        column = np.full(len(sizes), fill, values.dtype)
        column[origins[side][real]] = values[real]
        return column

    counterparts = spread(origins[1 - side][scored.pop("counterpart")], len(names[1]))
    if (counterparts[listed] >= len(names[1])).any():
        named = np.append(names[1].astype(object), np.array([None]))
    else:
        named = names[1]
    lost = spread(scored.pop("entropy"), 0) / (max(overlaps.n_items, 1) * math.log(base))
    columns = {
        "cluster": names[0],
        "size": sizes,
        "unassigned": n_unassigned,
        "counterpart": named.take(counterparts, mode="clip") if len(named) else counterparts,
        **{name: spread(scored[name], np.nan) for name in ("precision", "recall", "f1")},
        "pieces": spread(scored["pieces"], 0),
        "vi_split" if side == TRUE else "vi_merge": lost,
        "share": lost / lost.sum() if lost.any() else lost,
    }
    order = np.lexsort((np.nan_to_num(columns["f1"]), -lost))
    return {name: column[order[listed[order]]] for name, column in columns.items()}


def _sum_by(clusters: Array, values: Array, n_clusters: int) -> Array:
    sums = np.zeros(n_clusters, values.dtype)
    np.add.at(sums, clusters, values)
    return sums


def _sizes(tally: Tally, policy: Policy, side: int) -> tuple[Integers, Integers, Array]:
    """By position: the items, those that the other side leaves unassigned, and whether to list."""
    cells = tally.cells
    true_out = unassigned_positions(tally.true, policy.noise[TRUE], "noise_true")
    pred_out = unassigned_positions(tally.pred, policy.noise[PRED], "noise_pred")
    sides = [(cells.rows, cells.row_sizes, true_out), (cells.columns, cells.column_sizes, pred_out)]
    (clusters, sizes, out), (others, _, others_out) = sides[side], sides[1 - side]
    sizes = sizes.copy()
    n_unassigned = _sum_by(clusters, cells.counts * np.isin(others, others_out), len(sizes))
    listed = np.ones(len(sizes), bool)
    listed[out] = False
    if out and policy.rules[side] == "cluster":
        listed[out[0]] = True
        sizes[out[0]], n_unassigned[out[0]] = sizes[out].sum(), n_unassigned[out].sum()
    return sizes, n_unassigned, listed


def _scored_clusters(overlaps: Overlaps, side: int, has_name: Array) -> dict[str, Array]:
    (clusters, sizes, _), (others, other_sizes, _) = overlaps.sides[side], overlaps.sides[1 - side]
    counts = overlaps.counts
    repeats = np.ones_like(counts) if overlaps.repeats is None else overlaps.repeats

    # The largest overlap; among equals a cluster with a name, then the smallest, then the first.
    cells = np.arange(len(counts))
    for merit in counts, has_name[others].astype(np.int64), -other_sizes[others], -others:
        best = np.full(len(sizes), np.iinfo(merit.dtype).min, merit.dtype)
        np.maximum.at(best, clusters[cells], merit[cells])
        cells = cells[merit[cells] == best[clusters[cells]]]
    largest = np.empty(len(sizes), np.int64)
    largest[clusters[cells]] = cells

    shared, counterparts = counts[largest], others[largest]
    of_own, of_other = shared / sizes, shared / other_sizes[counterparts]
    return {
        "counterpart": counterparts,
        "precision": of_other if side == TRUE else of_own,
        "recall": of_own if side == TRUE else of_other,
        "f1": 2.0 * shared / (1.0 * sizes + other_sizes[counterparts]),
        "pieces": _sum_by(clusters, repeats, len(sizes)),
        "entropy": _sum_by(clusters, repeats * surprise(counts, sizes[clusters]), len(sizes)),
    }
