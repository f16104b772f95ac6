"""Euclidean distances between dense points, cut into kernel calls and spread over threads."""

import itertools
import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Floats, Indexes, Integers, equal_ranges, spans_of_work
from fastcluster_metrics._context import Advance, Context
from fastcluster_metrics._kernels import blas, pool

from .partition import sort_order
from .points import Points

WIDE = 16  # features, from which BLAS is faster than coordinate differences
CALL = 2**29  # The work of one kernel call, in differences of coordinates, so that Ctrl-C is heard.
_LEAST_SHARE = 2**22  # Less work is not worth a thread.
_LEAST_WIDTH = 16  # A tile with fewer columns takes about as long.


class WithSerialBlas(Context):
    def map(
        self,
        work: Callable[[pool.Task], pool.Result],
        tasks: Sequence[pool.Task],
        parallel: bool = True,
    ) -> list[pool.Result]:
        def limited(task: pool.Task) -> pool.Result:
            with blas.single_threaded():
                return work(task)

        with blas.single_threaded():
            return super().map(limited, tasks, parallel)


class Tiles:
    """`order` lists points, and `clusters` has each one's row of the sums, for each labelling."""

    def __init__(self, points: Points, context: Context) -> None:
        self.X, n_features = points.rows(slice(None)), points.n_features
        self._blas = True if n_features >= WIDE else None
        self.context = WithSerialBlas(context.n_threads) if self._blas else context
        self.pair_cost = 16 + (n_features // 2 if self._blas else n_features)  # in differences
        side = max(32, min(512, 2**18 // n_features * 8))
        self.shape = (side, side) if n_features >= 256 else (256 if self._blas else 64, 256)

    def blas_limit(self) -> AbstractContextManager[object]:
        """One limit around many calls of `context.map` spares each from setting its own."""
        return blas.single_threaded() if self._blas else nullcontext()

    def to_queries(
        self,
        order: Integers,
        clusters: Indexes,
        queries: Integers,
        jobs: Integers,
        sums: Floats,
        advance: Advance,
    ) -> None:
        """On this thread. Each job is a span of the queries, and the span of `order` to measure."""
        step = self._longest_span(len(clusters))
        for offset in pool.while_wanted(range(0, int((jobs[:, 3] - jobs[:, 2]).max()), step)):
            part = jobs[jobs[:, 2] + offset < jobs[:, 3]]
            part[:, 2] += offset
            part[:, 3] = np.minimum(part[:, 2] + step, part[:, 3])
            _kernels.euclidean.add_to_queries(
                self.X, order, clusters, queries, part, sums, self.shape, self._blas
            )
            advance(int((part[:, 1] - part[:, 0]) @ (part[:, 3] - part[:, 2])))

    def to_groups(
        self,
        order: Integers,
        starts: Integers,
        groups: Indexes,
        queries: Integers,
        advance: Advance,
    ) -> Floats:
        """Each query's sum of distances to one group: a span of `order`, between two `starts`."""
        sums, by_group = np.zeros(len(queries)), sort_order(groups)
        groups, queries = groups[by_group], queries[by_group]
        edges = np.flatnonzero(np.diff(groups, prepend=-1, append=-1))
        one_row = np.zeros((1, len(order)), np.int32)

        def measure(span: tuple[int, int]) -> None:
            start, stop = span
            inner = edges[edges.searchsorted(start, "right") : edges.searchsorted(stop)]
            cuts = np.concatenate([[start], inner, [stop]])
            measured = groups[cuts[:-1]]
            jobs = [cuts[:-1] - start, cuts[1:] - start, starts[measured], starts[measured + 1]]
            part = np.zeros((1, stop - start))
            self.to_queries(order, one_row, queries[start:stop], np.array(jobs).T, part, advance)
            sums[by_group[start:stop]] = part[0]

        sizes = np.diff(starts)[groups[edges[:-1]]]
        self.context.map(measure, self._shares(edges, sizes) if len(queries) else [])
        return sums

    def each_pair_once(
        self,
        order: Integers,
        clusters: Indexes,
        spans: Sequence[slice],
        sums: Floats,
        advance: Advance,
    ) -> None:
        """Add the distances within each span of `order` to `sums[cluster, place in order]`."""

        def measure(pair: tuple[slice, slice]) -> None:
            one, other = pair
            limits = other.start, other.stop, one.start, one.stop
            _kernels.euclidean.add_both_ways(
                self.X, order, clusters, limits, sums, self.shape, self._blas
            )
            advance((one.stop - one.start) * (other.stop - other.start) // (1 + (one == other)))

        width, n_points = self.shape[1], sum(span.stop - span.start for span in spans)
        longest = math.isqrt(self._longest_span(len(clusters)) * width)
        size = width * max(1, round(min(longest, n_points / (8 * self.context.n_threads)) / width))
        teams = [_equal_parts(span, size) for span in spans]
        # As in a tournament, each part is in one pair a round, so no two threads share any sums.
        for turn in range(max(map(len, teams), default=0)):
            pairs = [
                (parts[one], parts[other])
                for parts in teams
                if turn < len(parts)
                for one in range(len(parts))
                if one <= (other := (turn - one) % len(parts))
            ]
            pairs.sort(key=lambda pair: pair[0] == pair[1])  # The half-sized ones come last.
            self.context.map(measure, pairs)

    def _longest_span(self, n_labellings: int) -> int:
        """How many points one call may measure against a full tile's columns."""
        return max(self.shape[0], CALL // (self.shape[1] * (self.pair_cost + 4 * n_labellings)))

    def _shares(self, edges: Integers, sizes: Integers) -> list[tuple[int, int]]:
        """Cut queries into spans of like work. Those between two edges meet a group of one size."""
        group, _, ends = equal_ranges(np.diff(edges), self.shape[1]).T
        ends = ends + edges[group]
        work = (np.diff(ends, prepend=0) + _LEAST_WIDTH) * (sizes[group] + 8) * self.pair_cost
        share = max(min(CALL, int(work.sum()) // (16 * self.context.n_threads)), _LEAST_SHARE)
        lasts = [span.stop - 1 for span in spans_of_work(work, share)]
        return list(itertools.pairwise([0, *ends[lasts].tolist()]))


def _equal_parts(span: slice, most: int) -> list[slice]:
    length = span.stop - span.start
    n_parts = -(-length // most)
    cuts = (span.start + length * part // n_parts for part in range(n_parts + 1))
    return [slice(*pair) for pair in itertools.pairwise(cuts)]
