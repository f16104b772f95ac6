"""Ranking by a metric."""

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._registry import REGISTRY


def best_first(
    values: Floats, direction: str | None, most: int | None = None, is_eligible: Array | None = None
) -> Integers:
    """The positions of the best values. Those that are not eligible, and then NaN, come last."""
    faults = values if direction == "min" else -values
    if is_eligible is not None:
        return np.lexsort((faults, ~is_eligible, np.isnan(faults)))[:most]
    rows = np.arange(len(values))
    if most and most < len(values):
        rows = np.flatnonzero(~(faults > np.partition(faults, most - 1)[most - 1]))
    return rows[np.argsort(faults[rows], stable=True)[:most]]


def ranks_nothing(metric: str) -> ValueError:
    return ValueError(
        f"{metric!r} describes a clustering and does not judge it, so no run is best by it. Choose "
        "another metric."
    )


def direction_of(metric: str) -> str:
    """The better end of a metric that is to rank clusterings."""
    if not (direction := REGISTRY[metric].best):
        raise ranks_nothing(metric)
    return direction
