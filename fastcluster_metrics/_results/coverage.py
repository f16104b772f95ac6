"""The rule that no run wins by leaving its hard items out."""

import math
from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any

from fastcluster_metrics._errors import AmbiguityError, ArgumentError
from fastcluster_metrics._messages import Message
from fastcluster_metrics._registry import COVER_METRICS, INDICES, REGISTRY
from fastcluster_metrics._table.policy import LOOKS_LIKE_NOISE

TOLERANCE = 0.01  # A winner's coverage may be this far below another run's.


def checked_min_coverage(value: Any) -> float | None:
    if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise ArgumentError(f"min_coverage must be from 0 to 1, or None, not {value!r}.")
    return None if value is None else float(value)


def rewards_leaving_out(metric: str, unassigned: Any) -> bool:
    """`unassigned` is one rule, or those of the truth and of the run."""
    rule = unassigned if isinstance(unassigned, str) else unassigned[-1]
    if metric in REGISTRY and REGISTRY[metric].counts_noise:
        return False
    return rule == "drop" or (rule == "singletons" and REGISTRY[metric].favours_singletons)


def check_winner(
    name: Hashable, coverage: float, highest: float, metric: str, unassigned: Any
) -> None:
    """`highest` is the largest coverage of any run."""
    if round(highest - coverage, 12) > TOLERANCE and rewards_leaving_out(metric, unassigned):
        raise AmbiguityError(
            f"The best {metric} is that of {name!r}, but its coverage is {coverage:.3g} where "
            f"another run's is {highest:.3g}, and leaving hard items out is rewarded here.",
            {
                **fair_reading(metric, unassigned),
                "To accept a winner that covers so little": {
                    "min_coverage": math.floor(100 * coverage) / 100
                },
            },
        )


def fair_reading(metric: str, unassigned: Any) -> dict[str, dict[str, object]]:
    """The options under which every run is scored on the same items, and gains by none left out."""
    rule: object = "keep" if metric in COVER_METRICS else "singletons"
    of_truth = unassigned if isinstance(unassigned, str) else unassigned[0]
    if metric not in INDICES and of_truth not in (rule, "raise"):
        rule = of_truth, rule
    other = "the silhouette" if metric in INDICES else "a metric such as ari"
    by = f" by {other}" if metric in REGISTRY and REGISTRY[metric].favours_singletons else ""
    return {f"To rank all runs on the same items{by}": {"unassigned": rule}}


def check_noise_named(errors: Iterable[tuple[Hashable, str]]) -> None:
    """A run that failed only for an unexplained -1 must not lose by that."""
    for name, why in errors:
        if LOOKS_LIKE_NOISE in why:
            raise ValueError(
                Message(f"The best run may be {name!r}, which has no score yet. ", why)
            )
