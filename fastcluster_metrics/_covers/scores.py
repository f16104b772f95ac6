"""The metrics of two covers, by name."""

from collections.abc import Sequence
from functools import cache

from fastcluster_metrics._context import Context
from fastcluster_metrics._table.cells import PRED, TRUE

from .cover import Covers
from .omega import Omega
from .partners import Partners, average_f1, onmi, onmi_lfk

_BY_PARTNERS = {"onmi": onmi, "onmi_lfk": onmi_lfk, "average_f1": average_f1}


def cover_values(names: Sequence[str], covers: Covers, context: Context) -> dict[str, float]:
    omega = Omega(covers, context) if "omega" in names else None  # Its warning comes first.
    partners = cache(lambda side: Partners.of(covers, side, context))

    def value(name: str) -> float:
        if omega and name == "omega":
            return omega.value(sum(partners(TRUE).n_shared_pairs.tolist()))
        return _BY_PARTNERS[name](partners(TRUE), partners(PRED))

    return {name: value(name) for name in names}
