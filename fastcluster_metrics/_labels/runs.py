"""Tables of runs that are not what they seem: they are transposed or one-hot, or one has ids."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Integers
from fastcluster_metrics._context import Context

from .containers import as_array, is_dask, named_columns
from .labelling import Labelling, n_distinct
from .layouts import are_one_hot
from .names import UNNAMED, names_ids
from .samples import spread
from .stacks import PairCounts, small_codes
from .values import label_array

N_FIRST_ROWS = 1000  # of a table, which show whether it is one-hot
_FEWEST_UNNAMED_IDS, _N_FIRST = 8, 64
_N_SAMPLED = 64  # runs, and items of each
_CLEARLY_MORE = 0.2  # of ARI


def looks_like_ids(column: Labelling, name: Hashable, context: Context) -> bool:
    """A run of singletons is numbered, so different texts, or numbers named as ids, are ids."""
    codes, is_named = column.codes, name in ("", *UNNAMED) or names_ids(name)
    if not is_named and (column.decode is label_array or len(codes) < _FEWEST_UNNAMED_IDS):
        return False
    first = codes[:_N_FIRST].tolist()
    if codes.ndim > 1 or len(codes) < 2 or len(set(first)) < len(first):
        return False
    return n_distinct(column, context) == len(codes) and (
        is_named or isinstance(column.labels_at(np.arange(1)).item(), str | bytes)
    )


def check_not_ids(column: Labelling, name: Hashable, context: Context) -> None:
    if looks_like_ids(column, name, context):
        raise ValueError(
            "This column has another value in each row, so it looks like ids, not a run. Make it "
            "the index, or leave it out. If it is a run, pass the runs as a dict of columns."
        )


def check_not_one_hot(frame: Any, argument: str) -> None:
    """For a table of runs in memory. Two such columns would be one clustering, twice."""
    first_rows = []
    for _, column in named_columns(frame) or ():
        if is_dask(column):
            return
        rows = as_array(getattr(column, "iloc", column)[:N_FIRST_ROWS])
        if rows.dtype.kind not in "biuf" or not np.isin(rows, (0, 1)).all():
            return
        first_rows.append(rows)
    if len(first_rows) > 2 and are_one_hot(np.array(first_rows, float).T):
        raise ValueError(
            f"The columns of {argument} look like the one-hot form of one clustering. To score "
            "it, take each row's argmax. If they are runs, pass them as a dict of columns."
        )


def may_be_transposed(runs: Sequence[Labelling]) -> bool:
    """For the flat runs of a table: whether they far outnumber its items, or agree less than those.

    Any small table may have more runs than items, so there the shape alone decides.
    """
    n_runs, n_items = len(runs), len(runs[0].codes)
    if n_runs > 2 * n_items or n_runs <= n_items or n_items < _N_SAMPLED // 4:
        return n_runs > 2 * n_items
    items = spread(n_items, _N_SAMPLED)
    sample = np.array([_labels_at(runs[run], items) for run in spread(n_runs, _N_SAMPLED)], object)
    codes = small_codes(sample)
    return _agreement(codes.T) > _agreement(codes) + _CLEARLY_MORE


def _labels_at(run: Labelling, items: Integers) -> list[object]:
    labels = np.full(len(items), None)
    is_labelled = run.codes[items] != run.null
    labels[is_labelled] = run.labels_at(items[is_labelled])
    return list(labels)


def _agreement(rows: Integers) -> float:
    """The pooled ARI of each row with the one halfway round from it."""
    groups = np.repeat(np.arange(len(rows)), rows.shape[1])
    others = np.roll(rows, len(rows) // 2, axis=0)
    n_agreeing, n_possible = PairCounts.within(groups, rows.ravel(), others.ravel()).beyond_chance()
    return n_agreeing / n_possible if n_possible else 0.0
