"""Runs that are plain integers, scored a block at a time with no step of Python for each."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Advance, Context
from fastcluster_metrics._counting.cells import TRUE
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.axis import by_position
from fastcluster_metrics._labels.containers import library_of
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.runs import check_not_one_hot
from fastcluster_metrics._metrics.small_sums import BlockSums, coverage_of, is_integral
from fastcluster_metrics._results.leaderboard import BoardRows
from fastcluster_metrics._table.small import Rules, count_runs

from .request import Request

BLOCK_ITEMS = 2**21  # of all runs in one task
_WORTH_THREADS = 2**17


class PlainRuns(NamedTuple):
    """Flat arrays of integers, of one length."""

    names: Sequence[Hashable]
    block: Callable[[slice], Array]  # with a row for each of these runs
    chosen: Callable[[list[int]], Any]  # these runs by name, in the form in which they came
    is_frame: bool = False

    @classmethod
    def of(cls, runs: Any, n_items: int) -> "PlainRuns | None":
        if type(runs) in (np.ndarray, np.memmap):
            if runs.shape[1:] != (n_items,) or not is_integral(runs.dtype):
                return None
            return cls(range(len(runs)), runs.__getitem__, lambda x: {y: runs[y] for y in x})
        if library_of(runs) == "pandas" and getattr(runs, "shape", ())[::2] == (n_items,):
            return cls._of_frame(runs) if runs.ndim == 2 else None
        if type(runs) is dict:
            return cls._of_arrays(list(runs), list(runs.values()), n_items)
        if type(runs) in (list, tuple):
            return cls._of_arrays(range(len(runs)), runs, n_items)
        return None

    @classmethod
    def _of_arrays(cls, names: Sequence[Hashable], runs: Any, n_items: int) -> "PlainRuns | None":
        if set(map(type, runs)) != {np.ndarray} or {x.shape for x in runs} != {(n_items,)}:
            return None
        if not all(map(is_integral, kinds := {x.dtype for x in runs})):
            return None
        dtype = np.result_type(*kinds)

        def block(span: slice) -> Array:
            # `np.concatenate` gives up the GIL for each array, and threads then queue for it.
            buffers: list[Any] = [np.ascontiguousarray(run, dtype) for run in runs[span]]
            return np.frombuffer(b"".join(buffers), dtype).reshape(-1, n_items)

        return cls(names, block, lambda places: {names[x]: runs[x] for x in places})

    @classmethod
    def _of_frame(cls, frame: Any) -> "PlainRuns | None":
        kinds = set(frame.dtypes.tolist())
        if not frame.columns.is_unique or not all(
            isinstance(x, np.dtype) and x.kind != "b" and is_integral(x) for x in kinds
        ):
            return None
        check_not_one_hot(frame, "runs")
        return cls(
            frame.columns.tolist(),
            lambda span: frame.iloc[:, span].to_numpy().T,
            lambda places: frame.iloc[:, places],
            is_frame=True,
        )


class InBlocks(NamedTuple):
    rows: BoardRows  # of all runs
    left: Integers  # the places of the runs that must still be scored one by one
    runs_left: Any  # those runs, by name


def score_blocks(
    request: Request, true: Labelling, runs: PlainRuns, context: Context, advance: Advance
) -> InBlocks | None:
    """A run is left if its table is large, or if it may be refused."""
    n_runs, n_items, policy = len(runs.names), len(true.codes), request.policies[TRUE]
    codes, axis = by_position(true, context)
    try:
        policy.check(axis, n_items, true.findings)
        rules = Rules.of(request.policies, (policy.positions(axis), None))
    except ValueError:  # Each run gets this error.
        return None
    if not rules:
        return None
    columns = {name: np.full(n_runs, np.nan) for name in request.metrics}
    n_scored, coverage, each = (
        np.zeros(n_runs, np.int64),
        np.full(n_runs, np.nan),
        context.with_threads(1),
    )

    def score(span: slice) -> None:
        start = span.start
        for tables, suits in count_runs(codes, runs.block(span), rules):
            places, totals = start + np.flatnonzero(suits), tables.totals
            for name, column in request.columns(BlockSums(tables, each)).items():
                columns[name][places] = column
            # A frame's column with another value in each row may hold ids.
            is_sure = totals.n_pred < totals.n_items if runs.is_frame else True
            n_scored[places], coverage[places] = totals.n_items * is_sure, coverage_of(totals)
            start += len(suits)
        advance(int(np.count_nonzero(n_scored[span])))

    n_threads = context.n_threads if n_runs * n_items >= _WORTH_THREADS else 1
    n_blocks = n_threads * -(-n_runs * n_items // (n_threads * BLOCK_ITEMS))
    context.map(score, pool.spans(n_runs, -(-n_runs // n_blocks)))
    names = np.fromiter(runs.names, object, n_runs)
    rows, left = BoardRows(names, columns, n_scored, coverage), np.flatnonzero(n_scored == 0)
    return InBlocks(rows, left, runs.chosen(left.tolist()) if len(left) else None)
