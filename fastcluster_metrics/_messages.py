"""Messages that advise options, which Python spells as keywords and the command as flags."""

import ast
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self

_MARKED = re.compile(r"\0(\(\{.*?\))\0")


class Setting(NamedTuple):
    """Options to pass together. A list is a choice of values, and an empty one stands for any."""

    options: Mapping[str, Any]
    file: tuple[str, str] | None = None  # its path and its part, if the options are those of `read`
    suits_all_files: bool = False  # Files that were written alike would need the same.

    def marked(self) -> str:
        """The form in which a setting stands within the text of a `Message`."""
        return f"\0{tuple(self)!r}\0"


def setting(**options: Any) -> str:
    return Setting(options).marked()


def one_of(choices: Iterable[str]) -> str:
    *others, last = choices
    return f"{', '.join(others)} or {last}" if others else last


def as_keywords(advised: Setting) -> str:
    def keyword(option: str, value: Any) -> str:
        if value == []:
            return f"{option}=..." if advised.file else option
        return f"{option}={one_of(map(repr, value)) if isinstance(value, list) else repr(value)}"

    keywords = map(keyword, advised.options, advised.options.values())
    if not advised.file:
        return " and ".join(keywords)
    is_for_covers = advised.options == {"overlap": "keep"}
    return "evaluate_overlapping" if is_for_covers else f"read(..., {', '.join(keywords)})"


class Message(str):
    """Text with its settings as Python spells them. It keeps them, to be spelled in other ways.

    `str` of an error or a warning gives back the message that it was made with.
    """

    marked: str
    path = ""  # of the file that it starts with, if any

    def __new__(cls, *parts: object) -> Self:
        marked = "".join(getattr(text, "marked", text) for text in map(str, parts))
        message = super().__new__(cls, _spelled(marked, as_keywords))
        message.marked = marked
        return message

    def spelled(self, spell: Callable[[Setting], str]) -> str:
        return _spelled(self.marked, spell)

    def __str__(self) -> str:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A saved result names no private module."""
        return str, (str.__str__(self),)


def _spelled(marked: str, spell: Callable[[Setting], str]) -> str:
    return _MARKED.sub(lambda found: spell(Setting(*ast.literal_eval(found[1]))), marked)
