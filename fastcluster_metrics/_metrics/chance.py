"""The information that random labellings with the same cluster sizes share."""

import math
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Floats, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import pool

from .sums import Number

Histogram: TypeAlias = tuple[Integers, Integers]  # ascending sizes, and the clusters of each

N_NODES, N_OCTAVES = 40, 5  # With 36 nodes the error would reach 2e-14.
_SMALLEST_CONDENSED = 2**7
_SMOOTH_WITHIN = 1.5  # the width, in the logarithm of a size, of the ellipse where terms are smooth
_PAIRS_PER_TASK = 2**11
_MOST_TRUTHS, _MOST_SIZES = 8, 2**15  # What many runs remember stays under 64 MB.


class Chance(NamedTuple):
    total: Number  # N times the expected MI
    without_singletons: tuple[Number, Number]  # the same, less the terms of each side's singletons
    n_singletons: tuple[Number, Number]


def _nodes(low: int, high: int) -> Integers:
    """The narrower the range, the more digits each node gains (Bernstein's theorem)."""
    gain = math.asinh(_SMOOTH_WITHIN / math.log1p((high - low) / low))
    nodes = np.empty(min(N_NODES, 2 + math.ceil(math.log(1e16) / gain)), np.int64)
    _kernels.emi.place_nodes(low, high, nodes)
    return nodes


def _interpolate(sizes: Integers, times: Integers) -> tuple[Integers, Floats]:
    """Nodes and weights that sum any smooth function as the sizes and their numbers do."""
    nodes = _nodes(sizes[0], sizes[-1])
    weights = np.zeros(len(nodes))
    _kernels.emi.lagrange_weights(sizes, times, nodes, weights)
    return nodes, weights


def _crowded(sizes: Integers, n_items: int) -> list[slice]:
    """The ranges that have more sizes than nodes."""
    # Near N a term has a singularity, as it has at 0, so the few sizes above N/8 stay.
    limits = [_SMALLEST_CONDENSED]
    while limits[-1] < n_items // 8:
        limits.append(min(limits[-1] << N_OCTAVES, n_items // 8))
    edges = pairwise(sizes.searchsorted(limits).tolist())
    return [slice(start, stop) for start, stop in edges if stop - start > N_NODES]


def condense(sizes: Integers, times: Integers, n_items: int) -> tuple[Integers, Floats]:
    """Replace the sizes in each crowded range by a few nodes, as their terms vary smoothly."""
    if len(sizes) <= N_NODES:
        return sizes, times.astype(np.float64)
    groups: list[tuple[Integers, Integers | Floats]] = []
    done = 0
    for span in _crowded(sizes, n_items):
        groups.append((sizes[done : span.start], times[done : span.start]))
        groups.append(_interpolate(sizes[span], times[span]))
        done = span.stop
    groups.append((sizes[done:], times[done:]))
    nodes, weights = zip(*groups, strict=True)
    return np.concatenate(nodes), np.concatenate(weights, dtype=np.float64)


def expand(
    sizes: Integers, nodes: Integers, n_items: int, known: Floats, wanted: Integers
) -> Floats:
    """Functions at some of the sizes, from a row of each at the nodes that `condense` gave."""
    values = known.take(nodes.searchsorted(wanted), axis=1)
    for span in _crowded(sizes, n_items):
        low, high = sizes[span.start], sizes[span.stop - 1]
        own = slice(*nodes.searchsorted([low, high + 1]))
        inside = np.flatnonzero((wanted >= low) & (wanted <= high))
        found = np.empty((len(known), len(inside)))
        _kernels.emi.interpolate(wanted[inside], nodes[own], known[:, own].copy(), found)
        values[:, inside] = found
    return values


def pair_terms(sizes: Integers, other_sizes: Integers, n_items: int, context: Context) -> Floats:
    """N times what a cluster and one on the other side add to the expected MI, for all sizes."""
    terms = np.empty((len(sizes), len(other_sizes)))
    context.map(
        lambda rows: _kernels.emi.mean_deviances(sizes[rows], other_sizes, n_items, terms[rows]),
        pool.spans(len(sizes), 1 + _PAIRS_PER_TASK // len(other_sizes)),
    )
    return terms


def sums_over_truth(
    truth: tuple[Integers, Floats], pred_sizes: Integers, n_items: int, context: Context
) -> Floats:
    """For each predicted size: its terms summed over all true sizes, and over those above 1."""
    sums = np.empty((len(pred_sizes), 2))
    context.map(
        lambda rows: _kernels.emi.fill_over_truth(pred_sizes[rows], truth, n_items, sums[rows]),
        pool.spans(len(pred_sizes), 1 + _PAIRS_PER_TASK // len(truth[0])),
    )
    return sums


def _remembered_sums(
    truth: tuple[Integers, Floats], pred_sizes: Integers, n_items: int, context: Context
) -> Floats:
    """`sums_over_truth`, with those that earlier runs against the same truth have computed."""
    if (memo := context.memo) is None:
        return sums_over_truth(truth, pred_sizes, n_items, context)
    key = n_items, truth[0].tobytes(), truth[1].tobytes()
    if key not in memo and len(memo) >= _MOST_TRUTHS:
        memo.clear()
    known, wanted = memo.setdefault(key, {}), pred_sizes.tolist()
    sums = list(map(known.get, wanted))
    if None in sums:
        missing = [place for place, found in enumerate(sums) if found is None]
        computed = sums_over_truth(truth, pred_sizes[missing], n_items, context)
        for place, found in zip(missing, computed.tolist(), strict=True):
            sums[place] = tuple(found)
        if len(known) < _MOST_SIZES:
            known.update(zip(wanted, sums, strict=True))
    return np.array(sums)


def by_chance(true: Histogram, pred: Histogram, n_items: int, context: Context) -> Chance:
    nodes = condense(*pred, n_items)
    sums = _remembered_sums(condense(*true, n_items), nodes[0], n_items, context)
    total, *rests = _kernels.emi.over_both(nodes, sums)
    return Chance(total, (rests[0], rests[1]), (_n_singletons(true), _n_singletons(pred)))


def _n_singletons(histogram: Histogram) -> int:
    sizes, times = histogram
    return int(times[0]) if sizes[0] == 1 else 0


class Curve:
    """`sums_over_truth` for any predicted size, from a few hundred that are computed.

    It has a singularity at 0 and one at N. So each half is read by the distance from its end:
    exactly up to a limit, and then by interpolation between nodes.
    """

    def __init__(self, true: Histogram, n_items: int, context: Context) -> None:
        self._n_items, limits = n_items, [n_items // 2]
        if n_items // 8 >= 2 * _SMALLEST_CONDENSED:
            n_ranges = math.ceil(math.log2(n_items // 8 / _SMALLEST_CONDENSED) / N_OCTAVES)
            limits[:0] = np.geomspace(_SMALLEST_CONDENSED, n_items // 8, n_ranges + 1).tolist()
        self._limits = np.array(limits, np.int64)
        self._nodes = [np.arange(self._limits[0] + 1), *map(_nodes, self._limits, self._limits[1:])]
        near, cuts = np.concatenate(self._nodes), np.cumsum([len(x) for x in self._nodes] * 2)
        truth, sizes = condense(*true, n_items), np.append(near, n_items - near)
        known = sums_over_truth(truth, sizes, n_items, context).T
        self._known = [x.copy() for x in np.split(known, cuts[:-1], axis=1)]

    def at(self, sizes: Integers) -> Floats:
        """A row for the sums over all true sizes, and one for those above 1."""
        values = self._known[0].take(sizes, axis=1, mode="clip")
        others = np.flatnonzero(sizes > self._limits[0])
        near = np.minimum(sizes[others], self._n_items - sizes[others])
        ranges = self._limits.searchsorted(near) + len(self._nodes) * (near < sizes[others])
        for which in np.flatnonzero(np.bincount(ranges)).tolist():
            own, known = ranges == which, self._known[which]
            if place := which % len(self._nodes):
                found = np.empty((2, np.count_nonzero(own)))
                _kernels.emi.interpolate(near[own], self._nodes[place], known, found)
            values[:, others[own]] = found if place else known[:, near[own]]
        return values
