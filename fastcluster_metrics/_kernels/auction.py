"""Bidding for partners (Bertsekas, 1988). Rows bid for columns, or columns for rows.

Each has a value, and those of two partners add up to the weight of their cell.
"""

from typing import TypeAlias

from fastcluster_metrics._arrays import Indexes, Integers

from .assignment import NONE
from .compiler import costly_kernel, kernel, unsigned
from .memory import prefetch

Cells: TypeAlias = tuple[Integers, Indexes, Integers]  # each bidder's start; partners and weights
Side: TypeAlias = tuple[Integers, Indexes]  # each one's value and partner

_AHEAD = 4


@kernel
def _bid_once(
    cells: Cells, ours: Side, theirs: Side, waiting: Indexes, step: int
) -> tuple[int, int]:
    """Those who are outbid replace the waiting ones. Returns how many, and the cells read."""
    (starts, offers, weights), (values, partners), (prices, holders) = cells, ours, theirs
    n_waiting = n_read = 0
    for place in range(len(waiting)):
        if place + 3 * _AHEAD < len(waiting):
            prefetch(starts, waiting[place + 3 * _AHEAD])
            prefetch(offers, starts[waiting[place + 2 * _AHEAD]])
            prefetch(weights, starts[waiting[place + 2 * _AHEAD]])
            soon = waiting[place + _AHEAD]
            for cell in range(starts[soon], min(starts[soon + 1], starts[soon] + 4 * _AHEAD)):
                prefetch(prices, offers[unsigned(cell)])
        bidder, best, second, chosen = waiting[place], 0, 0, NONE
        for cell in range(starts[bidder], starts[bidder + 1]):
            offer = offers[unsigned(cell)]
            gain = weights[unsigned(cell)] - prices[unsigned(offer)]
            chosen = offer if gain > best else chosen
            best, second = max(best, gain), max(second, min(best, gain))
        n_read += 1 + starts[bidder + 1] - starts[bidder]
        if partners[bidder] != NONE:
            if best <= values[bidder] + step:
                continue
            holders[partners[bidder]] = NONE
        values[bidder] = max(second - step, 0)
        partners[bidder] = chosen if best > step else NONE
        if best > step:
            prices[chosen] += best - values[bidder]
            outbid, holders[chosen] = holders[chosen], bidder
            if outbid != NONE:
                partners[outbid], waiting[n_waiting] = NONE, outbid
                n_waiting += 1
    return n_waiting, n_read


@costly_kernel(10)
def bid(
    cells: Cells, ours: Side, theirs: Side, waiting: Indexes, step: int, budget: int
) -> tuple[int, int]:
    """Bid until nobody could gain more than the step by a change, or so many cells were read.

    Returns how many are still waiting, and the cells read.
    """
    n_waiting, n_read = len(waiting), 0
    while n_waiting and n_read <= budget:
        n_waiting, more = _bid_once(cells, ours, theirs, waiting[:n_waiting], step)
        n_read += more
    return n_waiting, n_read


@kernel
def lower(cells: Cells, own_surplus: Integers, other_surplus: Integers) -> None:
    """Take each surplus off its cells' weights, in place. A cell that has no weight left goes."""
    (starts, offers, weights), n_kept = cells, 0
    for bidder in range(len(own_surplus)):
        first, starts[bidder] = starts[bidder], n_kept
        for cell in range(first, starts[bidder + 1]):
            offer = offers[unsigned(cell)]
            weight = weights[unsigned(cell)] - own_surplus[bidder] - other_surplus[unsigned(offer)]
            offers[unsigned(n_kept)], weights[unsigned(n_kept)] = offer, weight
            n_kept += weight > 0
    starts[-1] = n_kept
