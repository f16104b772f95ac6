"""From two labellings to their `Diff`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.batch import count, for_reuse
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._kernels import as_input, pool
from fastcluster_metrics._labels.alignment import pair
from fastcluster_metrics._labels.axis import Axis, in_order
from fastcluster_metrics._labels.containers import computed, library_of
from fastcluster_metrics._labels.encoding import encode_both, encode_weights
from fastcluster_metrics._labels.findings import UNMATCHED
from fastcluster_metrics._labels.ids import Align
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._metrics.events import NO_EVENT, find_events
from fastcluster_metrics._results.diff import Diff
from fastcluster_metrics._table.policy import Policy, clusters_among

from .pairs import loaded
from .runs import as_labels, uses_of

_BLOCK = 2**19  # items


def find_changes(
    old: Any, new: Any, weights: Any, policies: Sequence[Policy], how: Align, context: Context
) -> Diff:
    items = _paired(as_labels(old), as_labels(new), weights, policies, how, context)
    sides = [for_reuse(side, context) for side in (items.true, items.pred)]
    plain = Paired(Labelling(sides[0].codes), Labelling(sides[1].codes), items.weights)
    cells, *codes = count(plain, context).ordered(context)
    axes = [
        Axis.of_codes(x.labels, side.null, side.decode)
        for x, side in zip(codes, sides, strict=True)
    ]
    # The clusters are put in the order of their labels, so that no hash decides a tie.
    ranks = [in_order(axis)[1] for axis in axes]
    cells, *axes = Table(cells, axes[0], axes[1]).ordered(context)
    is_cluster = clusters_among(axes, policies, cells.n_items, items.findings)
    events = pool.interruptibly(lambda: find_events(cells, is_cluster), len(cells.counts))

    lows, positions = zip(*map(_positions_by_code, codes, ranks), strict=True)
    by_code = tuple(
        np.append(x, np.int32(NO_EVENT)).take(y)
        for x, y in zip(events.of_clusters, positions, strict=True)
    )

    def changed_in(span: slice) -> Integers:
        own = as_input(sides[0].codes[span]), as_input(sides[1].codes[span])
        found = np.empty(len(own[0]), np.int64)
        return found[: _kernels.lookup.find_changed(own, lows, by_code, found)] + int(span.start)

    spans = pool.spans(len(sides[0].codes), _BLOCK)
    changed = np.concatenate([np.empty(0, np.int64), *context.map(changed_in, spans)])
    changed = changed if items.weights is None else changed[items.weights[changed] > 0]
    changed, ids = _with_ids(changed, items, how)
    clusters = [
        x.take(side.codes.take(changed) - np.int64(low))
        for x, side, low in zip(positions, sides, lows, strict=True)
    ]
    return Diff(
        {
            "names": (items.true.name, items.pred.name),
            "labels": [axis.labels for axis in axes],
            "has_nulls": [axis.has_nulls for axis in axes],
            "sizes": [cells.row_sizes, cells.column_sizes],
            "cells": (cells.rows, cells.columns, cells.counts),
            **events._asdict(),
            "ids": ids,
            "clusters": clusters,
        }
    )


def _paired(
    old: Any, new: Any, weights: Any, policies: Sequence[Policy], how: Align, context: Context
) -> Paired:
    given = loaded([old, new], uses_of([old, new], [weights], policies, how, context))
    old, new, weights = computed([*given, weights])
    sides = encode_both(old, new, [policy.name for policy in policies], context)
    # Images are flattened in the order of their memory, and positions are in that of C.
    old, new = (replace(side, codes=np.ascontiguousarray(side.codes)) for side in sides)
    items = pair(old, new, None if weights is None else encode_weights(weights), how, context)
    # Unmatched ids are part of the answer here.
    others = {key: ids for key, ids in items.findings.ids.items() if key[0] != UNMATCHED}
    items.findings._replace(ids=others).warn()
    return items


def _positions_by_code(codes: Axis, ranks: Array | None) -> tuple[int, Array]:
    """The lowest code, and from there each one's position in the table. The last place has -1."""
    low, high = (int(codes.labels[0]), int(codes.labels[-1])) if len(codes) else (0, 0)
    positions = np.full(high - low + 2, -1, np.int32)
    positions[codes.labels - low] = np.arange(len(codes)) if ranks is None else ranks
    return low, positions


def _with_ids(changed: Integers, items: Paired, how: Align) -> tuple[Integers, Array]:
    """Joined items come in the order of the old rows, and then of the new."""
    if items.joined:
        rows = items.joined.first_rows()[changed]
        order = rows.argsort()
        return changed[order], _as_ids(items.joined.ids(rows[order]))
    index = next((x.ids for x in (items.true, items.pred) if x.ids is not None), None)
    has_ids = library_of(index) == "pandas" and how != "position"
    return changed, _as_ids(index.take(changed)) if index is not None and has_ids else changed


def _as_ids(ids: Any) -> Array:
    return np.fromiter(ids, object, len(ids)) if isinstance(ids, list) else np.asarray(ids)
