"""How the library reports bad or doubtful input."""

import sys
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from numbers import Integral
from types import FrameType

_MOST_QUOTED = 100  # characters


class ArgumentError(ValueError, TypeError):
    """An argument of the wrong kind or value. scikit-learn's error is both types, too."""


class OptionError(ArgumentError):
    """Input that an option must settle. The option is a field, so each caller can spell it."""

    def __init__(self, cause: str, option: str, choices: Sequence[str] = ()) -> None:
        super().__init__(cause, option, choices)
        self.cause, self.option, self.choices = cause, option, choices

    def worded(self, option: str, joiner: str = "=", show: Callable[[str], str] = repr) -> str:
        if not self.choices:
            return f"{self.cause} Check {option}."
        *others, last = map(show, self.choices)
        return f"{self.cause} Use {option}{joiner}{', '.join(others)} or {last}."

    def __str__(self) -> str:
        return self.worded(self.option)


class AmbiguityError(ArgumentError):
    """Input with several readings. Each has a condition, and the options that select it."""

    def __init__(self, cause: str, readings: Mapping[str, Mapping[str, object]]) -> None:
        super().__init__(cause, readings)
        self.cause, self.readings = cause, readings

    def worded(self, spell: Callable[[str, object], str]) -> str:
        ways = (
            f"{condition}, pass {' and '.join(map(spell, options, options.values()))}."
            for condition, options in self.readings.items()
        )
        return " ".join([self.cause, *ways])

    def __str__(self) -> str:
        return self.worded(lambda option, value: f"{option}={value!r}")


class LayoutError(ValueError):
    """Arrays whose entries do not look like the items of one clustering."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause, self.remedy = cause, remedy

    def __str__(self) -> str:
        return (
            f"{self.cause} {self.remedy} If every entry is an item of one clustering, pass "
            ".ravel() of each, or for a stored array, map(np.ravel, array)."
        )


class NothingToScoreError(ValueError):
    """Good labels that have no score: all items were dropped, or an index lacks clusters."""


class AllDroppedError(OptionError, NothingToScoreError):
    """Another policy would keep the items."""


class RepeatedIdError(ValueError):
    """One id with two labels or two weights. The argument that has it is a field."""

    def __init__(self, message: str, argument: str = "") -> None:
        super().__init__(message)
        self.argument = argument


def shortened(value: object) -> str:
    """A label or an id as a message quotes it."""
    text = repr(value[:_MOST_QUOTED] if isinstance(value, str | bytes) else value)
    return text if len(text) <= _MOST_QUOTED else f"{text[:_MOST_QUOTED]}..."


def check_choice(argument: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ArgumentError(f"{argument} must be one of {listed}, not {value!r}.")


def check_positive_integer(argument: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ArgumentError(f"{argument} must be a positive integer or None, not {value!r}.")


def warn(message: str) -> None:
    """Warn at the line that called the library, however deep the cause was found."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("fastcluster_metrics."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)
