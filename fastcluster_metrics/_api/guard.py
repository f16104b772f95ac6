"""What happens when one of many runs is bad."""

from collections.abc import Callable, Hashable
from typing import Any, Literal, TypeAlias, TypeVar

from fastcluster_metrics._errors import ArgumentError, check_choice

Result = TypeVar("Result")
OnError: TypeAlias = Literal["raise", "nan"]


class Guard:
    """Turns an error in one run into its reason, or into an error that names the run."""

    def __init__(self, on_error: Any) -> None:
        check_choice("on_error", on_error, ("raise", "nan"))
        self._records = on_error == "nan"

    def __call__(self, title: str, work: Callable[..., Result], *arguments: Any) -> Result | str:
        try:
            return work(*arguments)
        except (ValueError, TypeError) as error:
            if self._records:
                return str(error)
            kinds = isinstance(error, ValueError), isinstance(error, TypeError)
            kind = ArgumentError if all(kinds) else ValueError if kinds[0] else TypeError
            raise kind(f"In {title}: {error}") from error


def title_of(name: Hashable, noun: str = "run") -> str:
    return f"{noun} {name!r}"
