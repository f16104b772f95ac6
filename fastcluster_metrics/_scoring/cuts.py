"""Scoring the cuts of a hierarchy."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.batch import count
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.alignment import pair
from fastcluster_metrics._labels.encoding import encode_weights
from fastcluster_metrics._labels.ids import Align, asks_for_join
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._metrics.cut_sums import BLOCK, CutSums
from fastcluster_metrics._metrics.table_sums import TableSums
from fastcluster_metrics._registry import METRICS
from fastcluster_metrics._results.leaderboard import BoardRows, Leaderboard
from fastcluster_metrics._table.hierarchy import Hierarchy

from .request import Request, nothing_to_score


def score_cuts(
    request: Request, tree: Hierarchy, cuts: range | Integers, names: Array, level: str
) -> Leaderboard:
    """Each of the `cuts` is a number of merges."""
    first, context, memo = tree.first, tree.context, dict[Any, Any]()
    if not first.n_items:
        raise nothing_to_score(tree.n_counted)
    at_once = [name for name in request.metrics if METRICS[name].needs == "sums"]
    columns = {name: np.empty(len(cuts)) for name in at_once}

    def fill(span: slice) -> None:
        for name, values in request.formulas(at_once, CutSums(tree, cuts[span], memo)).items():
            columns[name][span] = values
        advance(span.stop - span.start)

    with context.bar(len(cuts), "cuts") as advance:
        spans = pool.spans(len(cuts), BLOCK)
        # The first block computes the running totals, which the others only read.
        pool.interruptibly(lambda: fill(spans[0]), tree.n_nodes)
        context.map(fill, spans[1:])
    columns |= request.one_by_one(
        at_once, lambda x: TableSums(tree.after(cuts[x])), len(cuts), "cuts", context
    )
    return request.board(BoardRows(names, columns, first.n_items, first.coverage), (level,))


def count_by_leaf(
    true: Labelling, numbers: Array | None, weights: Any, align: Align, context: Context
) -> tuple[Table, Array]:
    """The truth against the leaves, and the leaf of each column. `numbers` are those of its ids."""
    weights = None if weights is None else encode_weights(weights)
    if numbers is None:
        leaves = Labelling(np.arange(len(true.codes), dtype=np.int32), name="true")
    else:
        leaves = Labelling(numbers, name="true", ids=true.ids)
        if weights and not asks_for_join(true.ids, align) and not asks_for_join(weights.ids, None):
            pair(true, true, weights, align, context)  # Weights by position must fit the truth.
            weights.ids = true.ids
        if not weights:
            true, leaves = (replace(x, id_numbers=numbers) for x in (true, leaves))
        align = "id"
    table = count(pair(true, leaves, weights, align, context), context)
    table.findings.warn()
    return table, table.parts[2].labels
