"""The choices that change a metric's value."""

import math
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from fastcluster_metrics._errors import ArgumentError, check_choice

AverageMethod: TypeAlias = Literal["arithmetic", "geometric", "min", "max"]

AVERAGE_METHODS = get_args(AverageMethod)


class Conventions(NamedTuple):
    average_method: AverageMethod = "arithmetic"
    base: float = math.e

    @classmethod
    def of(cls, average_method: Any, base: Any = math.e) -> "Conventions":
        check_choice("average_method", average_method, AVERAGE_METHODS)
        if not isinstance(base, float | Real) or not 1 < float(base) < math.inf:
            raise ArgumentError(
                f"base must be a finite number above 1, such as 2 for bits, not {base!r}."
            )
        return cls(average_method, float(base))
