"""From the scores with each unit left out to standard errors, intervals and p-values."""

import math
import sys
import threading
from typing import TypeAlias

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import TRUE
from fastcluster_metrics._kernels import as_input
from fastcluster_metrics._metrics.chance import Histogram
from fastcluster_metrics._registry import Metric
from fastcluster_metrics._table.scored import ScoredTable, Side

# For some units: the replicate of one run, that of another, and how many units have both.
Shared: TypeAlias = tuple[Array, Array, Integers]

MOST_UNITS = 2**40  # Beyond, one item moves a score by little more than its rounding error.
UNCHANGED = 0  # the replicate of a unit that the score does not depend on
_WORTH_THREADS = 2**15  # replicates
_UNIT = 2**62


def _scale(reach: float) -> float:
    """The factor that takes deviations of up to `reach` safely below 1, as the exact sums need."""
    return 0.5 / reach if reach else 1.0


def _total(values: Floats, weights: Integers, origin: float, scale: float, squared: bool) -> int:
    """An exact sum, which no order changes."""
    high, middle, low = _kernels.sums.weighted_sum(
        values, as_input(weights), origin, scale, squared
    )
    return (high << 42) + (middle << 21) + low


def _error(squares: float, n_units: int) -> float:
    return math.sqrt(max(0.0, squares) * (n_units - 1) / n_units)


class Replicates:
    """A row for each metric. A column stands for `weights` units, and the first is `UNCHANGED`.

    `apart` has, for the column of each repeated cell, that of its one repeat which may be matched.
    """

    def __init__(
        self, values: Floats, weights: Integers, context: Context, apart: Integers | None = None
    ) -> None:
        self.values, self.weights, self.apart = values, weights, apart
        self.n_units, first = int(weights.sum()), int(not weights[UNCHANGED])
        is_long = len(weights) > _WORTH_THREADS
        found = context.map(lambda row: self._summary(row, first), list(values), is_long)
        self.means, self.reaches, self.standard_errors = zip(*found, strict=True)

    def _summary(self, row: Floats, first: int) -> tuple[float, float, float]:
        """Measuring from the smallest value gives equal ones an error of exactly 0."""
        values, weights = row[first:], self.weights[first:]
        low, high = float(values.min()), float(values.max())
        scale = _scale(high - low)
        mean = low + _total(values, weights, low, scale, False) / (_UNIT * self.n_units) / scale
        squares = _total(values, weights, mean, scale, True) / _UNIT / scale**2
        return mean, high - low + abs(float(row[UNCHANGED]) - mean), _error(squares, self.n_units)


class PairedSums:
    """The squared deviations of one run's replicates less another's, added a block at a time."""

    def __init__(self, one: Replicates, other: Replicates) -> None:
        self._runs, self._firsts = (one, other), _FirstRepeats([one.apart, other.apart])
        self._totals: list[list[int]] = []
        self._scales = [_scale(x + y) for x, y in zip(one.reaches, other.reaches, strict=True)]

    def add(self, block: Shared) -> None:
        """Several threads may call this at once."""
        self._firsts.note(block)
        self._totals.append(self._of_block(block))

    def _of_block(self, block: Shared) -> list[int]:
        """The number of units, and each metric's sum."""
        (one, other), (ours, theirs, weights) = self._runs, block
        totals, differences = [int(weights.sum())], np.empty(len(weights))
        ours, theirs = as_input(ours), as_input(theirs)
        for row, scale in enumerate(self._scales):
            _kernels.sums.subtract_at(one.values[row], ours, other.values[row], theirs, differences)
            totals.append(
                _total(differences, weights, one.means[row] - other.means[row], scale, True)
            )
        return totals

    def standard_errors(self) -> tuple[list[float], int]:
        """Once every unit was added. Also returns their number."""
        blocks = [*self._totals, self._of_block(self._firsts.moves())]
        n_units, *totals = map(sum, zip(*blocks, strict=True))
        errors = []
        for metric, (total, scale) in enumerate(zip(totals, self._scales, strict=True)):
            # Ids that only the other run has are further units, which move this run's mean.
            ours, theirs = (
                (n_units - run.n_units) * (float(run.values[metric, UNCHANGED]) - run.means[metric])
                for run in self._runs
            )
            squares = total / _UNIT / scale**2 - (ours - theirs) ** 2 / n_units
            errors.append(_error(squares, n_units))
        return errors, n_units


class _FirstRepeats:
    """Which item of a repeated cell is the one listed apart, in each of two runs.

    It is one with the earliest replicate in the other run, which no order of the items changes.
    """

    _NONE = np.iinfo(np.int64).max

    def __init__(self, apart: list[Integers | None]) -> None:
        self._apart = {run: x for run, x in enumerate(apart) if x is not None}
        self._partners = {run: np.full(len(x), self._NONE) for run, x in self._apart.items()}
        self._lock = threading.Lock()

    def note(self, block: Shared) -> None:
        for run, apart in self._apart.items():
            items = np.flatnonzero(apart.take(block[run]) * block[2])
            with self._lock:
                np.minimum.at(self._partners[run], block[run][items], block[1 - run][items])

    def moves(self) -> Shared:
        """Each first item twice: with the weight -1 as it was counted, and 1 where it belongs."""
        chosen = [np.empty((2, 0), np.int64)]
        for run, partners in self._partners.items():
            own = np.flatnonzero(partners < self._NONE)
            chosen.append(np.array([own, partners[own]])[:: -1 if run else 1])
        before = np.unique(np.concatenate(chosen, axis=1), axis=1)
        after = before.copy()
        for run, apart in self._apart.items():
            is_first = self._partners[run].take(before[run]) == before[1 - run]
            after[run, is_first] = apart.take(before[run, is_first])
        one, other = np.append(before, after, axis=1)
        return one, other, np.repeat([-1, 1], before.shape[1])


def differences(one: Replicates, other: Replicates) -> list[float]:
    """The scores' differences. Rounding alone counts as none, or it would be significant."""
    ours, theirs = one.values[:, UNCHANGED], other.values[:, UNCHANGED]
    rounding = 4 * sys.float_info.epsilon * np.maximum(1, np.maximum(abs(ours), abs(theirs)))
    found: list[float] = np.where(abs(ours - theirs) > rounding, ours - theirs, 0.0).tolist()
    return found


def are_dominated(histogram: Histogram, fewest: int) -> bool:
    """Whether the clusters, weighed by their pairs of items, are effectively fewer than this."""
    sizes, times = histogram
    pairs = sizes * (sizes - 1.0)
    return bool((pairs * times).sum() ** 2 < fewest * (pairs**2 * times).sum())


def quantile(level: float, n_units: int) -> float:
    """Student's t, within which this share of the distribution lies."""
    from scipy.special import stdtrit

    return -float(stdtrit(n_units - 1, (1 - level) / 2))


def p_value(difference: float, error: float, n_units: int) -> float:
    from scipy.special import stdtr

    return (
        2 * float(stdtr(n_units - 1, -abs(difference) / error)) if error else float(not difference)
    )


def has_perfect_score(metric: Metric) -> bool:
    return metric.best == "min" or (metric.best == "max" and metric.high == 1)


def bounds(
    metric: Metric, value: float, error: float, t: float, loss: float
) -> tuple[float, float]:
    """The Poisson score interval of the shortfall from a perfect score, if there is one.

    Few mistakes make a small standard error, which says little. So the interval leans away from
    the perfect score, and always allows t**2 times the shortfall that one `loss` causes.
    """
    low, high = value - t * error, value + t * error
    if has_perfect_score(metric):
        short = shortfall(metric, value)
        shift = (t * error) ** 2 / (2 * short) if short else 0.0
        most = short + shift + math.hypot(t * error, shift)
        least, most = short * (short / most) if most else 0.0, max(most, t**2 * loss)
        low, high = (least, most) if metric.best == "min" else (1 - most, 1 - least)
    return min(value, max(low, metric.low)), max(value, min(high, metric.high))


def shortfall(metric: Metric, value: float) -> float:
    return value if metric.best == "min" else 1 - value


def with_one_mistake(scored: ScoredTable) -> ScoredTable:
    """A perfect prediction of this truth, and one more item of its largest cluster in the next."""
    true = scored.sides[TRUE]
    n_more = min(2, true.n_unlisted)
    sizes = np.sort(np.append(true.sizes, np.ones(n_more, np.int64)))[::-1]
    n_listed = max(2, int(np.count_nonzero(sizes > 1)))
    n_isolated = max(0, true.n_clusters - n_listed)
    sizes = sizes[:n_listed]
    row_sizes, column_sizes = (
        sizes.copy(),
        np.append(sizes, [0] * (n_listed - len(sizes))).astype(np.int64),
    )
    row_sizes[0] += 1
    column_sizes[1] += 1
    diagonal = np.arange(len(sizes), dtype=np.int32)
    sides = (
        Side(np.insert(diagonal, 1, 0), row_sizes, n_isolated),
        Side(np.insert(diagonal, 1, 1), column_sizes, n_isolated),
    )
    counts, n_items = np.insert(sizes, 1, 1), scored.n_items + 1
    return ScoredTable(counts, sides, n_items, scored.context, n_isolated=n_isolated)
