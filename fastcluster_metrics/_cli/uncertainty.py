"""--intervals: each run's error bars, and then which runs cannot be told from the best."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import TRUE
from fastcluster_metrics._counting.chunks import CHUNK_SIZE, of_iterators
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._errors import warn
from fastcluster_metrics._inference.by_folds import ByFolds, by_clusters
from fastcluster_metrics._inference.by_items import ByItems, replicates_of
from fastcluster_metrics._inference.folds import Folds, deal_groups
from fastcluster_metrics._inference.jackknife import Jackknife, Replicated
from fastcluster_metrics._inference.replicates import PairedSums, Shared
from fastcluster_metrics._io.grouping import GroupedPairing
from fastcluster_metrics._io.joining import Pairing
from fastcluster_metrics._io.store import ALL_SHARDS, IDS, WEIGHTS, Store
from fastcluster_metrics._labels.axis import Axis, by_position
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.numbering import number
from fastcluster_metrics._labels.text import arrow_keys
from fastcluster_metrics._results.error_bars import is_contender
from fastcluster_metrics._scoring.request import Request
from fastcluster_metrics._table.groups import Grouped

from .output import Bounded, Verdict

_REPLICATES = 0  # the name of that column
_PART_ITEMS = 2**20  # About this many of a run's items are joined at a time.


class Counted(NamedTuple):
    """Where a table came from."""

    pairing: Pairing
    run: int
    axes: Sequence[Axis]  # of codes, or of an array's labels


class _Items:
    """Each item's replicate and weight. They wait on disk, as the best run is known only last."""

    def __init__(self, run: ByItems, source: Counted, store: Store) -> None:
        pairing, context = source.pairing, source.pairing.truth.context
        self._store, self._context = store, context
        self._has_ids, self._n_items = pairing.truth.rows.has_ids, 0
        is_array = [file.array is not None for file in (pairing.truth, pairing.pred)]
        sides = list(zip(source.axes, is_array, strict=True))
        codes = [np.arange(len(x)) if y else x.labels.astype(np.int64) for x, y in sides]
        lookup = run.lookup(codes, CHUNK_SIZE)
        for piece in filter(lambda x: len(x.true.codes), pairing.items(source.run)):
            true, pred = (
                _positions(own, axis, context) if has_labels else own.codes
                for own, (axis, has_labels) in zip((piece.true, piece.pred), sides, strict=True)
            )
            weights = np.ones(len(true), np.int8) if piece.weights is None else piece.weights
            columns: dict[Any, Any] = {
                _REPLICATES: replicates_of(lookup, true, pred),
                WEIGHTS: weights,
            }
            self._store.add(columns | ({IDS: piece.true.ids} if self._has_ids else {}), context)
            self._n_items += len(true)

    def add_with(self, other: "_Items", sums: PairedSums) -> None:
        if self._has_ids != other._has_ids:
            raise ValueError("One pairs with the truth by id, and the other by position.")
        for block in (self._by_id if self._has_ids else self._by_position)(other):
            sums.add(block)

    def _by_position(self, other: "_Items") -> Iterator[Shared]:
        def in_step(name: Any) -> Iterator[tuple[Array, Array]]:
            ours, theirs = (map(np.asarray, x._store.read(name, ALL_SHARDS)) for x in (self, other))
            pieces = of_iterators({"true": ours, "pred": theirs}, None, CHUNK_SIZE, self._context)
            return ((piece.true.codes, piece.pred.codes) for piece in pieces)

        for found, weights in zip(in_step(_REPLICATES), in_step(WEIGHTS), strict=True):
            _check_weights(weights[0] == weights[1])
            yield *found, weights[0].astype(np.int64)

    def _by_id(self, other: "_Items") -> Iterator[Shared]:
        """An id that a run and the truth both lack leaves that run's score unchanged."""
        size = max(1, len(ALL_SHARDS) * _PART_ITEMS // (1 + self._n_items))
        for shards in (ALL_SHARDS[start : start + size] for start in ALL_SHARDS[::size]):
            ids, found, weights = (
                [pa.chunked_array(list(x._store.read(name, shards))) for x in (self, other)]
                for name in (IDS, _REPLICATES, WEIGHTS)
            )
            numbers, keys = number(list(map(arrow_keys, ids)), self._context)
            by_id, weighed = np.zeros((2, len(keys)), np.int64), np.full((2, len(keys)), -1)
            for run, own in enumerate(np.split(numbers, [len(ids[0])])):
                by_id[run, own], weighed[run, own] = found[run], weights[run]
            _check_weights((weighed[0] == weighed[1]) | (weighed.min(0) < 0))
            yield by_id[0], by_id[1], weighed.max(0).clip(0)


def _positions(labelling: Labelling, axis: Axis, context: Context) -> Array:
    """A label that the axis lacks is on items of weight 0 only, and may have any position."""
    places, own = by_position(labelling, context)
    found = [0] * own.has_nulls + [x or 0 for x in axis.positions(own.labels.tolist())]
    return np.array(found).take(places)


def _check_weights(are_equal: Array) -> None:
    if not are_equal.all():
        raise ValueError("They give the items different weights. Use --truth-weight-column.")


class _Run(NamedTuple):
    name: str
    scores: Bounded
    replicated: Replicated
    items: _Items | None
    own_columns: str  # the file of the run, if that gave its items their weights or groups


class Uncertainty:
    def __init__(self, arguments: argparse.Namespace, context: Context, cleanup: ExitStack) -> None:
        self._arguments, self._context, self._cleanup = arguments, context, cleanup
        self._runs: list[_Run] = []
        self._store: Store | None = None

    def of_table(
        self, name: str, request: Request, table: Table, source: Counted | None
    ) -> Bounded:
        unit = self._arguments.intervals
        if unit == "groups":
            raise ValueError(
                "--intervals groups needs a column of groups. Name it with --group-column; for the "
                "images of an array, use intervals in Python."
            )
        if unit == "clusters":
            if source and _has_unlisted_singletons(source):
                raise ValueError(
                    "the truth leaves its singletons out, so they have no names to be the units of "
                    "--intervals clusters. Give it as a table, with a row for each id."
                )
            folds = by_clusters(request, table, self._context)
            return self._add(
                name, folds, own_columns=_own_columns(source.pairing) if source else ""
            )
        has_other_files = len(self._arguments.files) > 2  # The first two are the truth and a run.
        is_alone = not (source and (has_other_files or len(source.pairing.pred.runs) > 1))
        run = ByItems(request, table, self._context, is_paired=not is_alone)
        if not source or is_alone or not self._arguments.leading:
            return self._add(name, run)
        self._store = Store(self._cleanup, self._store)
        return self._add(name, run, _Items(run, source, self._store))

    def of_groups(
        self, name: str, request: Request, grouped: Grouped, pairing: GroupedPairing
    ) -> Bounded:
        if self._arguments.intervals != "groups":
            raise ValueError(
                "its items are in groups. Use --intervals groups, which scores them all together, "
                "or leave out the groups."
            )
        in_use, policy = grouped.groups[TRUE], request.policies[TRUE]
        if policy.rule == "drop":
            in_use = in_use[grouped.homes(TRUE, policy) < 0]
        folds = Folds.of_groups(grouped, *deal_groups(in_use, pairing.names))
        run = ByFolds(request, folds, "groups", self._context)
        return self._add(name, run, own_columns=_own_columns(pairing))

    def _add(
        self, name: str, run: Jackknife, items: _Items | None = None, own_columns: str = ""
    ) -> Bounded:
        replicated = run.replicated()
        scores = Bounded(run.scores, run.intervals(replicated, self._arguments.level))
        for sentence in run.cautions().values():
            warn(f"{name}: {sentence}")
        if metric := self._arguments.leading:
            self._runs.append(_Run(name, scores, replicated.only(metric), items, own_columns))
        return scores

    def mark(self) -> None:
        """Compare each run with the best."""
        runs, metric, level = self._runs, self._arguments.leading, self._arguments.level
        if len(runs) < 2:
            return
        board = self._arguments.request.leaderboard(dict(enumerate(run.scores for run in runs)))
        best = runs[board._ranking(metric, 1, self._arguments.min_coverage)[0]]
        for run in runs:
            add_items = partial(_Items.add_with, run.items, best.items)  # type: ignore[arg-type]
            try:
                if run.own_columns != best.own_columns:
                    raise ValueError("Each has its own weights or groups. Put those in the truth.")
                to_best = run.replicated.less(best.replicated, level, add_items)[metric]
            except ValueError as error:
                warn(f"{run.name} cannot be compared with the best run, {best.name}. {error}")
            else:
                is_kept = is_contender(to_best, len(runs), self._arguments.min_coverage)
                run.scores.verdict = Verdict(metric, to_best.value, to_best.p_value, is_kept)


def _own_columns(pairing: Pairing) -> str:
    truth, pred = pairing.truth.rows, pairing.pred.rows
    has_groups = isinstance(pairing, GroupedPairing) and not truth.groups
    return pairing.pred.path if has_groups or pred.has_weights > truth.has_weights else ""


def _has_unlisted_singletons(source: Counted) -> bool:
    pairing, codes = source.pairing, source.axes[TRUE].labels
    return pairing.truth.rows.omits_singletons and bool((codes >= pairing.first_unused_code).any())
