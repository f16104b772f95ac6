"""How the library reports bad or doubtful input."""

import sys
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral
from types import FrameType
from typing import Any

from ._messages import Message, as_keywords, setting

_MOST_QUOTED = 100  # characters
_COLLECTED: ContextVar[list[str] | None] = ContextVar("collected", default=None)


class ArgumentError(ValueError, TypeError):
    """An argument of the wrong kind or value. scikit-learn's error is both types, too."""


class OptionError(ArgumentError):
    """Input that an option must settle. The option is a field, so each caller can spell it."""

    def __init__(self, cause: str, option: str, choices: Sequence[str] = ()) -> None:
        super().__init__(cause, option, choices)
        self.cause, self.option, self.choices = cause, option, choices

    def __str__(self) -> str:
        options = setting(**{self.option: list(self.choices)})
        return Message(self.cause, f" {'Use' if self.choices else 'Check'} {options}.")

    def in_function(self, name: str) -> ArgumentError:
        """For a drop-in, which lacks the option that this function has."""
        return ArgumentError(Message(self).spelled(lambda x: f"{name} with {as_keywords(x)}"))


class AmbiguityError(ArgumentError):
    """Input with several readings. Each has a condition, and the options that select it."""

    def __init__(self, cause: str, readings: Mapping[str, Mapping[str, object]]) -> None:
        super().__init__(cause, readings)
        self.cause, self.readings = cause, readings

    def __str__(self) -> str:
        ways = (f" {condition}, pass {setting(**x)}." for condition, x in self.readings.items())
        return Message(self.cause, *ways)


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


class StackError(LayoutError):
    """The slices look like images that each number their objects anew."""


class NothingToScoreError(ValueError):
    """Good labels that have no score: all items were dropped, or an index lacks clusters."""


class AllDroppedError(OptionError, NothingToScoreError):
    """Another policy would keep the items."""


class ConflictError(ValueError):
    """One item with two labels, weights or groups, as `noun` says. `owner` has one of its rows."""

    def __init__(self, message: str, owner: object = None, noun: str = "") -> None:
        super().__init__(message)
        self.owner, self.noun = owner, noun

    def __reduce__(self) -> tuple[Any, ...]:
        """A Dask worker sends the error, and must not send the labelling with it."""
        return type(self), self.args


class StopsAllRunsError(ValueError):
    """No single run is at fault, so `on_error="nan"` does not apply."""


class InputError(ValueError):
    """One line that names the file, the place and the remedy."""

    def __init__(self, path: str, cause: object) -> None:
        super().__init__(path, cause)
        self.path, self._cause = path, Message(cause).marked

    def __str__(self) -> str:
        cause, path = self._cause, self.path
        if cause.startswith((f"{path} gives ", f"{path} holds ")):
            cause = cause.replace(path, "it", 1)
        message = Message(f"{path}: {cause}")
        message.path = path
        return message


class MissingFileError(InputError, FileNotFoundError):
    """Either type catches it."""


class TruthError(InputError, StopsAllRunsError):
    """A fault of the truth's file, which was found in pairing it with a run."""


def shortened(value: object) -> str:
    """A label or an id as a message quotes it."""
    text = repr(value[:_MOST_QUOTED] if isinstance(value, str | bytes) else value)
    return text if len(text) <= _MOST_QUOTED else f"{text[:_MOST_QUOTED]}..."


def listed(values: Sequence[object], most: int = 20) -> str:
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(shortened, values[:most])) + more


def missing(module: str, extra: str) -> str:
    return f'{module} is missing. In the clone, run: pip install ".[{extra}]"'


def check_choice(argument: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        known = ", ".join(map(repr, choices))
        raise ArgumentError(
            Message(f"{setting(**{argument: []})} must be one of {known}, not {value!r}.")
        )


def check_positive_integer(argument: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ArgumentError(f"{argument} must be a positive integer or None, not {value!r}.")


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """This thread's warnings as marked text, which a worker sends to the caller."""
    token = _COLLECTED.set(found := list[str]())
    try:
        yield found
    finally:
        _COLLECTED.reset(token)


def warn(message: str) -> None:
    """Warn at the line that called the library, however deep the cause was found."""
    if (collected := _COLLECTED.get()) is not None:
        collected.append(Message(message).marked)
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("fastcluster_metrics."):
        frame, level = frame.f_back, level + 1
    warnings.warn(Message(message), UserWarning, stacklevel=level)
