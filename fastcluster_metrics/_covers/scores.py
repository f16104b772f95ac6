"""The metrics of two covers."""

import math
from functools import cached_property

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE

from .cover import Covers
from .omega import Omega
from .partners import Partners
from .walks import warn_if_long


class CoverPair:
    """Two covers, and each cluster's best partners in the other, which the metrics share."""

    def __init__(self, covers: Covers, context: Context) -> None:
        true, pred = (np.diff(cover.by_item.indptr).astype(float) for cover in covers.sides)
        warn_if_long(2 * (true * pred).sum(), "Scoring", "some items are in very many clusters.")
        self.covers, self.context = covers, context

    @cached_property
    def true(self) -> Partners:
        return Partners.of(self.covers, TRUE, self.context)

    @cached_property
    def pred(self) -> Partners:
        return Partners.of(self.covers, PRED, self.context)

    @property
    def sides(self) -> tuple[Partners, Partners]:
        return self.true, self.pred


def omega(pair: CoverPair) -> float:
    """Collins and Dent (1988)."""
    return Omega(pair.covers, pair.context).value(sum(pair.true.n_shared_pairs.tolist()))


def _total(terms: Array) -> float:
    """No order of the clusters changes it."""
    return math.fsum(terms.tolist())


def onmi(pair: CoverPair) -> float:
    """McDaid, Greene and Hurley (2011), normalised by the larger entropy."""
    known = [_total(side.entropies - side.least_entropies) for side in pair.sides]
    most = max(_total(pair.true.entropies), _total(pair.pred.entropies))
    return sum(known) / 2 / most if most else 1.0


def onmi_lfk(pair: CoverPair) -> float:
    """Lancichinetti, Fortunato and Kertész (2009)."""

    def unknown(side: Partners) -> float:
        # A cluster of all items has no entropy. It is known only if the other cover has one too.
        shares = 1.0 * (side.best_f1 < 1)
        np.divide(side.least_entropies, side.entropies, out=shares, where=side.entropies > 0)
        return _total(shares) / len(shares)

    return 1 - (unknown(pair.true) + unknown(pair.pred)) / 2


def average_f1(pair: CoverPair) -> float:
    """Yang and Leskovec (2013)."""
    return sum(_total(side.best_f1) / len(side.best_f1) for side in pair.sides) / 2
