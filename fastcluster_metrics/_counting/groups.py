"""Counting the tables of all groups in one pass, by making the group a part of the true code."""

from dataclasses import replace

import numpy as np

from fastcluster_metrics._context import Context
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._table.groups import Grouped

from .batch import count, without_gaps
from .dense import code_range


def with_groups(paired: Paired, span: range, n_groups: int) -> Paired:
    """Plain codes, with a true one for each group and true cluster. `span` has the true codes."""
    assert paired.groups is not None
    is_narrow = (1 + n_groups) * len(span) < 2**31 and abs(span.start) < 2**31
    kind = np.int32 if is_narrow else np.int64
    codes = np.multiply(paired.groups, len(span), dtype=kind)
    np.add(codes, paired.true.codes, out=codes, dtype=kind, casting="unsafe")
    if span.start:
        codes -= span.start
    return Paired(Labelling(codes), Labelling(paired.pred.codes), paired.weights, paired.findings)


def count_groups(paired: Paired, n_groups: int, context: Context) -> Grouped:
    def span_of(labelling: Labelling) -> range:
        low, high = code_range(labelling.codes, context) if len(labelling.codes) else (0, 0)
        return range(low, high + 1)

    span = span_of(paired.true)
    if (true := without_gaps(paired.true, span.stop - span.start, context)) is not paired.true:
        paired, span = replace(paired, true=true), span_of(true)
    table = count(with_groups(paired, span, n_groups), context)
    return Grouped.of(table, span, (paired.true, paired.pred), context)
