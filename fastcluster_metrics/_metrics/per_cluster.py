"""Single clusters by name: how well each is recovered, and its partner in the best matching."""

import math
from collections.abc import Sequence

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._labels.values import Label
from fastcluster_metrics._table.policy import Policy
from fastcluster_metrics._table.scored import ScoredTable

from .assignment import heaviest_matching
from .exact import totals_by
from .information import surprise


def named_table(
    table: Table, policies: Sequence[Policy], context: Context
) -> tuple[ScoredTable, list[Array]]:
    """The scored table and the labels of each side. New singletons come last, unnamed."""
    _, *axes = table.ordered(context)  # Ties go to the first label, however the table was counted.
    scored, names = (
        ScoredTable.of(table, policies, context),
        list(map(Policy.names, policies, axes)),
    )
    if scored.table_positions:
        names = [
            x.take(at[at < len(x)]) for x, at in zip(names, scored.table_positions, strict=True)
        ]
    return scored, names


def matched_clusters(scored: ScoredTable, names: Sequence[Array]) -> tuple[Integers, Integers]:
    """The true and predicted clusters of a best matching, among those that have names."""
    n_named = len(names[TRUE]), len(names[PRED])
    cells = heaviest_matching(scored, scored.counts)
    rows, columns = (side.clusters[cells].astype(np.int64) for side in scored.sides)
    named = (rows < n_named[TRUE]) & (columns < n_named[PRED])
    # Clusters left over on both sides share no item, or they would have been matched.
    spare_rows = np.flatnonzero(np.isin(np.arange(n_named[TRUE]), rows, invert=True))
    spare_columns = np.flatnonzero(np.isin(np.arange(n_named[PRED]), columns, invert=True))
    n_spare = min(len(spare_rows), len(spare_columns))
    return (
        np.concatenate([rows[named], spare_rows[:n_spare]]),
        np.concatenate([columns[named], spare_columns[:n_spare]]),
    )


def partners(
    table: Table, policies: Sequence[Policy], many_to_one: bool, context: Context
) -> dict[Label | None, Label | None]:
    """From predicted label to true label: by the best matching, or by each one's largest cell."""
    scored, (true, pred) = named_table(table, policies, context)
    if many_to_one:
        has_name = np.arange(len(scored.sides[TRUE].sizes)) < len(true)
        rows = scored.sides[TRUE].clusters[_largest(scored, PRED, has_name)[: len(pred)]]
        columns = np.flatnonzero(has_name[rows])
        return dict(zip(pred[columns].tolist(), true[rows[columns]].tolist(), strict=True))
    matched_rows, columns = matched_clusters(scored, (true, pred))
    order = columns.argsort()
    return dict(zip(pred[columns[order]].tolist(), true[matched_rows[order]].tolist(), strict=True))


def describe_clusters(
    table: Table, policies: Sequence[Policy], side: int, base: float, context: Context
) -> dict[str, Array]:
    """The columns of a report on one side's clusters, worst first."""
    _, *axes = table.ordered(context)
    scored = ScoredTable.of(table, policies, context)
    names = [policies[x].names(axes[x]) for x in (side, 1 - side)]
    table_positions = scored.table_positions or [np.arange(len(x.sizes)) for x in scored.sides]
    sizes, n_unassigned, listed = _sizes(table, policies, side)

    found = _scored_clusters(scored, side, table_positions[1 - side] < len(names[1]))
    real = table_positions[side] < len(names[0])  # The others are anonymous singletons.

    def spread(values: Array, fill: object) -> Array:
        """By position in the table. A cluster whose items were all dropped gets `fill`."""
        column = np.full(len(sizes), fill, values.dtype)
        column[table_positions[side][real]] = values[real]
        return column

    counterparts = spread(table_positions[1 - side][found.pop("counterpart")], len(names[1]))
    if (counterparts[listed] >= len(names[1])).any():
        named = np.append(names[1].astype(object), np.array([None]))
    else:
        named = names[1]
    lost = spread(found.pop("entropy"), 0) / (max(scored.n_items, 1) * math.log(base))
    columns = {
        "cluster": names[0],
        "size": sizes,
        "unassigned": n_unassigned,
        "counterpart": named.take(counterparts, mode="clip") if len(named) else counterparts,
        **{name: spread(found[name], np.nan) for name in ("precision", "recall", "f1")},
        "pieces": spread(found["pieces"], 0),
        "vi_split" if side == TRUE else "vi_merge": lost,
        "share": lost / lost.sum() if lost.any() else lost,
    }
    order = np.lexsort((np.nan_to_num(columns["f1"]), -lost))
    return {name: column[order[listed[order]]] for name, column in columns.items()}


def _sizes(table: Table, policies: Sequence[Policy], side: int) -> tuple[Integers, Integers, Array]:
    """By position: the items, those that the other side leaves unassigned, and whether to list."""
    cells, *axes = table.parts
    true_out, pred_out = map(Policy.positions, policies, axes)
    sides = [(cells.rows, cells.row_sizes, true_out), (cells.columns, cells.column_sizes, pred_out)]
    (clusters, sizes, out), (others, _, others_out) = sides[side], sides[1 - side]
    sizes = sizes.copy()
    n_unassigned = totals_by(clusters, cells.counts * np.isin(others, others_out), len(sizes))
    listed = np.ones(len(sizes), bool)
    listed[out] = False
    if out and policies[side].rule == "cluster":
        listed[out[0]] = True
        sizes[out[0]], n_unassigned[out[0]] = sizes[out].sum(), n_unassigned[out].sum()
    return sizes, n_unassigned, listed


def _largest(scored: ScoredTable, side: int, has_name: Array) -> Integers:
    """Each cluster's largest cell.

    Among equals, it is that of a cluster with a name, then of the smallest, then of the first.
    """
    own, other = scored.sides[side], scored.sides[1 - side]
    clusters, others, cells = own.clusters, other.clusters, np.arange(len(scored.counts))
    for merit in scored.counts, has_name[others].astype(np.int64), -other.sizes[others], -others:
        best = np.full(len(own.sizes), np.iinfo(merit.dtype).min, merit.dtype)
        np.maximum.at(best, clusters[cells], merit[cells])
        cells = cells[merit[cells] == best[clusters[cells]]]
    largest = np.empty(len(own.sizes), np.int64)
    largest[clusters[cells]] = cells
    return largest


def _scored_clusters(scored: ScoredTable, side: int, has_name: Array) -> dict[str, Array]:
    own, other = scored.sides[side], scored.sides[1 - side]
    clusters, sizes, others, other_sizes = own.clusters, own.sizes, other.clusters, other.sizes
    counts, largest = scored.counts, _largest(scored, side, has_name)
    repeats = np.ones_like(counts) if scored.repeats is None else scored.repeats
    shared, counterparts = counts[largest], others[largest]
    of_own, of_other = shared / sizes, shared / other_sizes[counterparts]
    return {
        "counterpart": counterparts,
        "precision": of_other if side == TRUE else of_own,
        "recall": of_own if side == TRUE else of_other,
        "f1": 2.0 * shared / (1.0 * sizes + other_sizes[counterparts]),
        "pieces": totals_by(clusters, repeats, len(sizes)),
        "entropy": totals_by(clusters, repeats * surprise(counts, sizes[clusters]), len(sizes)),
    }
