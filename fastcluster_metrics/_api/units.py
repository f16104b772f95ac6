"""What an interval is taken over, and at which level: checking the caller's choice."""

from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

from fastcluster_metrics._errors import ArgumentError, OptionError, check_choice
from fastcluster_metrics._labels.ragged import is_listed
from fastcluster_metrics._metrics.registry import METRICS
from fastcluster_metrics._table.cells import TRUE
from fastcluster_metrics._table.overlaps import Overlaps

from .request import Request

Unit: TypeAlias = Literal["items", "clusters", "groups"]

UNITS = get_args(Unit)
_MOST_CLASSES, _FEWEST_PER_CLASS = 100, 10  # Such a truth looks like a fixed list of classes.


def checked_level(level: Any) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ArgumentError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")
    return float(level)


def checked_unit(unit: Any, groups: Any, truth: Any) -> Unit | None:
    """None leaves it to `check_classes`."""
    if not isinstance(unit, str) and hasattr(unit, "__len__"):
        raise ArgumentError(f"unit is one of {UNITS}. Pass each item's group as groups=.")
    if unit is not None:
        check_choice("unit", unit, UNITS)
    if groups is not None:
        if unit not in (None, "groups"):
            raise ArgumentError(f"groups= makes the groups the unit. Remove it or unit={unit!r}.")
        return "groups"
    if unit is None and _are_images(truth):
        raise OptionError(
            "The labels are images, whose neighbouring pixels are alike, so the unit of the "
            "intervals is unclear. Would a new test set have new pixels, segments or images?",
            "unit",
            UNITS,
        )
    return unit  # type: ignore[no-any-return]


def _are_images(labels: Any) -> bool:
    is_array = getattr(labels, "ndim", 1) > 1 and not hasattr(type(labels), "columns")
    return is_listed(labels) or (is_array and sum(side != 1 for side in labels.shape) > 1)


def check_classes(overlaps: Overlaps) -> None:
    """Items are the unit by default only where the true clusters look like fixed classes."""
    n_items, n_clusters = overlaps.n_items, overlaps.sides[TRUE].n_clusters
    if n_clusters > _MOST_CLASSES or n_items < _FEWEST_PER_CLASS * n_clusters:
        raise OptionError(
            f"The {n_items:,} items to score are in {n_clusters:,} true clusters, so the unit of "
            "the intervals is unclear. Would a new test set have new items of these same clusters, "
            "or new clusters?",
            "unit",
            ["items", "clusters"],
        )


def for_unit(request: Request, unit: Unit | None) -> Request:
    """Over items, "all" means the metrics that have a closed form for deleting one."""
    usable = tuple(name for name in request.metrics if METRICS[name].reads != "table")
    if unit in ("clusters", "groups") or usable == request.metrics:
        return request
    if len(request.metrics) == len(METRICS):
        return request._replace(metrics=usable)
    others = " and ".join(name for name in request.metrics if name not in usable)
    raise ArgumentError(
        f"There are no intervals over items for {others}, as no closed form gives the score with "
        "one item left out. Choose other metrics, or clusters or groups as the unit."
    )
