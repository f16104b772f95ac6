"""Scoring each group of a table that was counted by group."""

import math
from functools import cache

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._metrics.group_sums import GroupSums
from fastcluster_metrics._registry import METRICS
from fastcluster_metrics._results.leaderboard import BoardRows
from fastcluster_metrics._table.groups import NO_GROUP, Grouped

from .request import Request, nothing_to_score


def score_groups(request: Request, grouped: Grouped, names: Array, context: Context) -> BoardRows:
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
    at_once = [name for name in request.metrics if len(scored) and METRICS[name].needs != "table"]
    values = pool.interruptibly(lambda: request.formulas(at_once, sums), n_cells)
    values |= request.one_by_one(at_once, sums.one, len(scored), "groups", context)

    def of_all(of_scored: Array, missing: float = math.nan) -> Array:
        column = np.full(n_groups, missing)
        column[scored] = of_scored
        return column

    n_items, why = of_all(sums.n_items(), 0), cache(lambda n: str(nothing_to_score(n)))
    failed, n_dropped = names[n_items == 0], sums.n_counted[1:][n_items == 0]
    errors = dict(zip(failed.tolist(), map(why, n_dropped.tolist()), strict=True))
    columns = {name: of_all(column) for name, column in values.items()}
    coverage, n_unmatched = of_all(sums.coverage[sums.scored]), grouped.findings.n_unmatched
    return BoardRows(names, columns, n_items, coverage, errors, n_unmatched)


def without_group(n_items: int) -> ValueError:
    return ValueError(
        f"{n_items:,} of the items to score have no group: it is null, or their ids are not in "
        "groups. Give them one, or leave them out."
    )
