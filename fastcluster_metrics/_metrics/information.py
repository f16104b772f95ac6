"""Entropies and mutual information, in nats.

The textbook formulas cancel when a partition is nearly all singletons or nearly one cluster.
Everything here is built from entropies and conditional entropies, whose terms are all positive.
"""

import math
import sys
from typing import Literal, TypeAlias, get_args

import numpy as np

from fastcluster_metrics._arrays import Floats, Integers
from fastcluster_metrics._table.cells import PRED, TRUE
from fastcluster_metrics._table.overlaps import Overlaps, shared

from .sums import mean_over_items, size_histogram

AverageMethod: TypeAlias = Literal["arithmetic", "geometric", "min", "max"]

AVERAGE_METHODS = get_args(AverageMethod)


def surprise(part: Integers, whole: Integers | int) -> Floats:
    """part * log(whole / part). The subtraction is in integers, so a part near 1 loses nothing."""
    size: Floats = part.astype(float)
    logs: Floats = np.log1p((whole - part).astype(float) / size)
    return logs * size


@shared
def entropy(overlaps: Overlaps, side: int) -> float:
    sizes, times = size_histogram(overlaps, side)
    total = math.fsum((times * surprise(sizes, overlaps.n_items)).tolist())
    return total / overlaps.n_items if total else 0.0


@shared
def conditional_entropy(overlaps: Overlaps, side: int) -> float:
    """The entropy left in `side` once the other is known."""
    return mean_over_items(overlaps, surprise, 1 - side)


def simpler_side(overlaps: Overlaps) -> int:
    """Differences of entropies are taken on the side where they are smaller."""
    return TRUE if entropy(overlaps, TRUE) <= entropy(overlaps, PRED) else PRED


@shared
def mi(overlaps: Overlaps) -> float:
    side = simpler_side(overlaps)
    whole = entropy(overlaps, side)
    known = whole - conditional_entropy(overlaps, side)
    # Independent labellings leave only the rounding error of the two terms.
    return known if known > 4 * sys.float_info.epsilon * whole else 0.0


def vi(overlaps: Overlaps) -> float:
    return conditional_entropy(overlaps, TRUE) + conditional_entropy(overlaps, PRED)


def average(one: float, other: float, method: AverageMethod) -> float:
    if method == "arithmetic":
        return (one + other) / 2
    if method == "geometric":
        return math.sqrt(one * other)
    return min(one, other) if method == "min" else max(one, other)


def nmi(overlaps: Overlaps, method: AverageMethod) -> float:
    if overlaps.identical:
        return 1.0
    normaliser = average(entropy(overlaps, TRUE), entropy(overlaps, PRED), method)
    return mi(overlaps) / normaliser if normaliser else 0.0


def explained(overlaps: Overlaps, side: int) -> float:
    """The share of a side's entropy that the other explains: homogeneity or completeness."""
    whole = entropy(overlaps, side)
    return mi(overlaps) / whole if whole else 1.0


def v_measure(overlaps: Overlaps, beta: float = 1.0) -> float:
    """Rosenberg and Hirschberg's (2007) weighted harmonic mean, with the MI cancelled."""
    if overlaps.identical:
        return 1.0
    normaliser = (entropy(overlaps, TRUE) + beta * entropy(overlaps, PRED)) / (1 + beta)
    return mi(overlaps) / normaliser if normaliser else 0.0
