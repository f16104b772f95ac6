"""Tables of runs that are not what they seem: the runs lie along the other axis, or one has ids."""

import re
from collections.abc import Hashable, Sequence

import numpy as np

from fastcluster_metrics._arrays import Integers
from fastcluster_metrics._context import Context

from .labelling import Labelling, n_distinct
from .samples import spread
from .stacks import PairCounts, small_codes
from .values import label_array

_ITEMS = "item|node|vertex|row|record|sample|cell|patient|subject|user|gene|contig|read|doc|image"
_ID_NAME = re.compile(
    r"(?!.*(?i:clust|label|group|communit|entit))"
    rf"((?i:(.*[\W_])?(ids?|idx|index|barcode|key)(_[xy])?|({_ITEMS})(id)?|unnamed: 0|)"
    r"|.*[a-z]I[dD])"
)
_FEWEST_UNNAMED_IDS, _N_FIRST = 8, 64
_N_SAMPLED = 64  # runs, and items of each
_CLEARLY_MORE = 0.2  # of ARI


def is_id_name(name: Hashable) -> bool:
    """Whether a column is called as ids are, such as cell_id or userId, but not cluster_id."""
    return isinstance(name, str) and bool(_ID_NAME.fullmatch(name))


def check_not_ids(column: Labelling, name: Hashable, context: Context) -> None:
    """A run of singletons is numbered, so different texts, or numbers named as ids, are ids."""
    codes, is_named = column.codes, is_id_name(name)
    if not is_named and (column.decode is label_array or len(codes) < _FEWEST_UNNAMED_IDS):
        return
    if (
        codes.ndim > 1
        or len(codes) < 2
        or len(set(first := codes[:_N_FIRST].tolist())) < len(first)
    ):
        return
    if n_distinct(column, context) == len(codes) and (
        is_named or isinstance(column.labels_at(np.arange(1)).item(), str | bytes)
    ):
        raise ValueError(
            "This column has another value in each row, so it looks like ids, not a run. Make it "
            "the index, or leave it out. If it is a run, pass the runs as a dict of columns."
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
