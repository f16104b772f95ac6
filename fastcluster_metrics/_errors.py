"""How the library reports bad or doubtful input."""

import sys
import warnings
from collections.abc import Callable, Collection, Sequence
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
