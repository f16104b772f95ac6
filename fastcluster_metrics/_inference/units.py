"""What an interval is taken over, and at which level: checking the caller's choice."""

from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

from fastcluster_metrics._errors import ArgumentError, check_choice
from fastcluster_metrics._messages import Message, setting
from fastcluster_metrics._registry import METRICS
from fastcluster_metrics._scoring.pairs import Grouping
from fastcluster_metrics._scoring.request import Request

Unit: TypeAlias = Literal["items", "clusters", "groups"]

UNITS = get_args(Unit)


def checked_level(level: Any) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ArgumentError(
            Message(f"{setting(level=[])} must be between 0 and 1, such as 0.95, not {level!r}.")
        )
    return float(level)


def checked_unit(unit: Any, groups: Any) -> Unit:
    if not isinstance(unit, str) and hasattr(unit, "__len__"):
        raise ArgumentError(f"unit is one of {UNITS}. Pass each item's group as groups=.")
    if unit is not None:
        check_choice("unit", unit, UNITS)
    if groups is not None:
        if unit not in (None, "groups"):
            raise ArgumentError(f"groups= makes the groups the unit. Remove it or unit={unit!r}.")
        return "groups"
    if unit is None:
        raise ArgumentError(
            "An interval depends on its unit, which the labels cannot tell. If a new test set "
            "would have new, independent items of the same classes, pass unit='items'. If it would "
            "have new clusters, such as entities or faces, pass unit='clusters'. If it would have "
            "new donors or documents, pass each item's as groups=, or for a stack of images, "
            "unit='groups'."
        )
    return unit  # type: ignore[no-any-return]


def for_unit(request: Request, unit: Unit) -> Request:
    """Over items, "all" means the metrics that have a closed form for deleting one."""
    usable = tuple(name for name in request.metrics if METRICS[name].needs != "table")
    if unit in ("clusters", "groups") or usable == request.metrics:
        return request
    if len(request.metrics) == len(METRICS):
        return request._replace(metrics=usable)
    others = " and ".join(name for name in request.metrics if name not in usable)
    raise ArgumentError(
        f"There are no intervals over items for {others}, as no closed form gives the score with "
        "one item left out. Choose other metrics, or clusters or groups as the unit."
    )


def grouping_for(unit: Unit) -> Grouping:
    return "pooled" if unit == "groups" else None
