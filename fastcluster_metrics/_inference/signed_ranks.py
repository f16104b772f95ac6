"""Wilcoxon's signed-rank test, with Pratt's treatment of zeros, and Holm's correction.

The p-values are those of SciPy 1.15 and later. Its own function takes up to a second for a few
datasets with ties, and its earlier versions choose another method there.
"""

import math

import numpy as np

from fastcluster_metrics._arrays import Floats

from .score_rows import PLACES

FEWEST_TO_TELL = 6  # datasets. With fewer, no p-value is below 0.05.
_MOST_EXACT, _MOST_EXACT_WITH_TIES = 50, 13


def rounded(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.where(abs(values) < 2**52, values.round(PLACES), values)


def differences(one: Floats, other: Floats) -> Floats:
    """Equal infinities tie too."""
    one, other = rounded(one), rounded(other)
    with np.errstate(invalid="ignore"):
        return np.where(one == other, 0.0, rounded(one - other))


def ranks_of(values: Floats) -> Floats:
    """From 1 for the least. Ties share their mean."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right") + 1) / 2


def p_value(gaps: Floats) -> float:
    """Two-sided: how often random signs would give the ranks a total as far from 0."""
    ranks = ranks_of(abs(gaps))[gaps != 0]
    if not (total := abs(float(ranks @ np.sign(gaps[gaps != 0])))):
        return 1.0
    has_ties = len(set(ranks.tolist())) < len(gaps)
    if len(gaps) > (_MOST_EXACT_WITH_TIES if has_ties else _MOST_EXACT):
        return math.erfc(total / math.sqrt(2 * (ranks @ ranks)))
    # The ways in which some of the ranks reach each sum, in halves, up to that of the rarer sign.
    ways = np.zeros(1 + round(ranks.sum() - total))
    ways[0] = 1
    for halves in (2 * ranks).astype(int).tolist():
        ways[halves:] += ways[: max(0, len(ways) - halves)].copy()
    return min(1.0, float(2 * ways.sum() / 2 ** len(ranks)))


def holm(p_values: Floats) -> Floats:
    order, adjusted = p_values.argsort(), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
