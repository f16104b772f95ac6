"""The length of a Dirichlet-multinomial code, at the concentration that makes it shortest.

Among R labels, and at the concentration t, a cluster's item i takes a label that j earlier ones
have with the probability (j + t)/(i + Rt). So the clusters' labels together cost the sum of
rising(size, Rt) less that of rising(count, t), where rising is the log of the rising factorial.
"""

import math

from fastcluster_metrics._arrays import Floats, Integers

from .compiler import compiled_kernel

# A size, a count, and how many times the two stand side by side. Either may be 0.
Terms = tuple[Integers, Integers, Integers]

_LOWEST, _HIGHEST = math.log(1e-4), math.log(1e4)
_GOLDEN, _N_SECTIONS = (math.sqrt(5) - 1) / 2, 36


@compiled_kernel
def _remainder(x: float) -> float:
    """What Stirling's formula leaves of lgamma(x), to rounding error from x = 16 on."""
    square = 1 / (x * x)
    series = 1 / 360 - square * (1 / 1260 - square * (1 / 1680 - square / 1188))
    return (1 / 12 - square * series) / x


@compiled_kernel
def _rising(x: float, t: float) -> float:
    """lgamma(x + t) - lgamma(t). For a large t, Stirling's formula avoids the cancellation."""
    if x == 0 or x == 1:
        return x * math.log(t)
    if t < 16:
        return math.lgamma(x + t) - math.lgamma(t)
    remainders = _remainder(x + t) - _remainder(t)
    return ((t - 0.5) * math.log1p(x / t) - x) + x * math.log(x + t) + remainders


@compiled_kernel
def _length(terms: Terms, n_labels: int, log_t: float) -> float:
    """A giant size and a giant count nearly cancel, so only their difference is measured."""
    sizes, counts, times = terms
    t = math.exp(log_t)
    more, total = (n_labels - 1) * t, 0.0
    for place in range(len(sizes)):
        size, count = sizes[place], counts[place]
        both = float(min(size, count))
        if size > count:
            length = _rising(float(size - count), both + t + more)
        else:
            length = -_rising(float(count - size), both + t)
        # This is rising(both, t + more) - rising(both, t), in which both and more may swap.
        less, most = min(both, more), max(both, more)
        total += times[place] * (length + (_rising(less, most + t) - _rising(less, t)))
    return total


@compiled_kernel
def _least_between(terms: Terms, n_labels: int, low: float, high: float) -> float:
    """Golden-section search. The ends may be in either order."""
    inner = low + _GOLDEN * (high - low)
    least = _length(terms, n_labels, inner)
    for _ in range(_N_SECTIONS):
        other = high - _GOLDEN * (high - low)
        length = _length(terms, n_labels, other)
        if length < least:
            high, inner, least = inner, other, length
        else:
            low, high = high, other
    return least


@compiled_kernel
def shortest_length(terms: Terms, n_labels: int, grid: Floats) -> float:
    """The length may have several minima, so each one on a grid of log t is refined."""
    last = len(grid) - 1
    step = (_HIGHEST - _LOWEST) / last
    for point in range(last + 1):
        grid[point] = _length(terms, n_labels, _LOWEST + point * step)
    least = math.inf
    for point in range(last + 1):
        before, after = max(point - 1, 0), min(point + 1, last)
        if grid[point] <= min(grid[before], grid[after]):
            low, high = _LOWEST + before * step, _LOWEST + after * step
            least = min(least, grid[point], _least_between(terms, n_labels, low, high))
    return least
