"""Tables for a terminal and for a notebook. In both, users' text is shown and never obeyed."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

MOST_ROWS = 30


def as_text(value: object, width: int = 40) -> str:
    """A label or a number for display. Control characters are escaped."""
    if isinstance(value, float | np.floating):
        return f"{value:.6f}"
    text = str(value)
    text = text if text.isprintable() else repr(text)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


class Display(NamedTuple):
    """The first column names the rows."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, columns: Mapping[str, Any], n_rows: int, notes: Iterable[str] = ()) -> "Display":
        """`columns` start with the rows to show, of `n_rows` in all."""
        texts = (map(as_text, column[:MOST_ROWS]) for column in columns.values())
        rows = list(zip(*texts, strict=True))
        more = [f"... and {n_rows - len(rows):,} more"] * (n_rows > len(rows))
        return cls(list(map(as_text, columns)), rows, [*more, *notes])

    def text(self) -> str:
        columns = zip(self.header, *self.rows, strict=True)
        padded = [
            [(text.rjust if place else text.ljust)(max(map(len, column))) for text in column]
            for place, column in enumerate(columns)
        ]
        return "\n".join([*map("  ".join, zip(*padded, strict=True)), *self.notes])

    def html(self) -> str:
        def line(texts: Sequence[str], tag: str) -> str:
            first, *others = map(escape, texts)
            return f"<tr><th>{first}</th>{''.join(f'<{tag}>{x}</{tag}>' for x in others)}</tr>"

        head, body = line(self.header, "th"), "".join(line(row, "td") for row in self.rows)
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        # These classes keep a notebook from reading dollar signs as a formula.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{notes}</div>"
        )


class Displayed(ABC):
    """A result that shows itself as a table."""

    @abstractmethod
    def _display(self) -> Display: ...

    def __repr__(self) -> str:
        return self._display().text()

    def _repr_html_(self) -> str:
        return self._display().html()
