"""The metrics of two covers, by name."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE

from .cover import Covers
from .omega import Omega
from .partners import Partners, average_f1, onmi, onmi_lfk
from .walks import warn_if_long

_BY_PARTNERS = {"onmi": onmi, "onmi_lfk": onmi_lfk, "average_f1": average_f1}


def cover_values(names: Sequence[str], covers: Covers, context: Context) -> dict[str, float]:
    true, pred = (np.diff(cover.by_item.indptr).astype(float) for cover in covers.sides)
    warn_if_long(2 * (true * pred).sum(), "Scoring", "some items are in very many clusters.")
    omega = Omega(covers, context) if "omega" in names else None  # Its warning comes early too.
    partners = cache(lambda side: Partners.of(covers, side, context))

    def value(name: str) -> float:
        if omega and name == "omega":
            return omega.value(sum(partners(TRUE).n_shared_pairs.tolist()))
        return _BY_PARTNERS[name](partners(TRUE), partners(PRED))

    return {name: value(name) for name in names}
