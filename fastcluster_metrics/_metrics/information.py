"""Metrics from entropies and mutual information, in nats.

The textbook formulas cancel when a partition is nearly all singletons or nearly one cluster.
Everything here is built from entropies and conditional entropies, whose terms are all positive.
"""

import sys
from typing import Literal, TypeAlias, get_args

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Floats, Integers
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._kernels import as_input

from .sums import Number, Sums, choose, larger, on_side, one_if_identical, ratio, root, smaller

AverageMethod: TypeAlias = Literal["arithmetic", "geometric", "min", "max"]

AVERAGE_METHODS = get_args(AverageMethod)


def surprise(part: Integers, whole: Integers | int) -> Floats:
    """part * log(whole / part). NumPy's logarithm may round otherwise than that of the kernels."""
    terms = np.empty(part.shape)
    wholes = whole if np.shape(whole) == part.shape else np.broadcast_to(whole, part.shape)
    parts, wholes = (as_input(np.asarray(x, np.int64)).reshape(-1) for x in (part, wholes))
    _kernels.sums.fill_surprises(parts, wholes, terms.reshape(-1))
    return terms


def entropy(sums: Sums, side: int) -> Number:
    return sums.entropy(side)


def conditional_entropy(sums: Sums, side: int) -> Number:
    return sums.conditional_entropy(side)


def mi(sums: Sums) -> Number:
    """An entropy less its conditional entropy, on the side where they are smaller."""
    true, pred = sums.entropy(TRUE), sums.entropy(PRED)
    whole = smaller(true, pred)
    known = whole - on_side(true <= pred, sums.conditional_entropy)
    # Independent labellings leave only the rounding error of the two terms.
    return choose(known > 4 * sys.float_info.epsilon * whole, known, 0.0)


def vi(sums: Sums) -> Number:
    return sums.conditional_entropy(TRUE) + sums.conditional_entropy(PRED)


def nvi(sums: Sums) -> Number:
    """vi over the joint entropy."""
    return ratio(vi(sums), vi(sums) + mi(sums), 0.0)


def nid(sums: Sums) -> Number:
    """1 - MI / the larger entropy, of which that side's conditional entropy is the rest."""
    rest = larger(sums.conditional_entropy(TRUE), sums.conditional_entropy(PRED))
    return ratio(rest, rest + mi(sums), 0.0)


def average(one: Number, other: Number, method: AverageMethod) -> Number:
    if method == "arithmetic":
        return (one + other) / 2
    if method == "geometric":
        return root(one * other)
    return (smaller if method == "min" else larger)(one, other)


@one_if_identical
def nmi(sums: Sums, method: AverageMethod) -> Number:
    return ratio(mi(sums), average(sums.entropy(TRUE), sums.entropy(PRED), method), 0.0)


def explained(sums: Sums, side: int) -> Number:
    """The share of a side's entropy that the other explains: homogeneity or completeness."""
    return ratio(mi(sums), sums.entropy(side), 1.0)


@one_if_identical
def v_measure(sums: Sums, beta: float = 1.0) -> Number:
    """Rosenberg and Hirschberg's (2007) weighted harmonic mean, with the MI cancelled."""
    return ratio(mi(sums), (sums.entropy(TRUE) + beta * sums.entropy(PRED)) / (1 + beta), 0.0)


def emi(sums: Sums) -> Number:
    return sums.expected_mi()


@one_if_identical
def ami(sums: Sums, method: AverageMethod) -> Number:
    """(MI - EMI) / (average entropy - EMI), each difference taken between conditional entropies."""
    true, pred = sums.expected_entropy(TRUE), sums.expected_entropy(PRED)
    if method == "geometric":
        shared, mean = sums.expected_mi(), root(sums.entropy(TRUE) * sums.entropy(PRED))
        most = ratio(true * pred + shared * (true + pred), mean + shared, 0.0)
    else:
        most = average(true, pred, method)
    expected = smaller(true, pred)
    gain = expected - on_side(true <= pred, sums.conditional_entropy)
    # With one cluster, or only singletons, every relabelling scores the same.
    return choose(expected == 0, 0.0, smaller(1.0, ratio(gain, most, 0.0)))
