"""Tables for a terminal and for a notebook. In both, users' text is shown and never obeyed."""

import itertools
import sys
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Mapping, Sequence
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


def _width(text: str) -> int:
    """In a terminal, an East Asian character takes two columns, and an accent none."""
    if text.isascii():
        return len(text)
    spacing = (x for x in text if not unicodedata.combining(x))
    return sum(1 + (unicodedata.east_asian_width(x) in "WF") for x in spacing)


class Display(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    n_keys: int = 1  # the first columns, which name the rows

    @classmethod
    def of(
        cls,
        columns: Mapping[str, Any],
        n_rows: int,
        notes: Iterable[str] = (),
        most: int | None = MOST_ROWS,
    ) -> "Display":
        """`columns` start with the rows to show, of `n_rows` in all. `most=None` cuts nothing."""
        width = 40 if most else sys.maxsize
        texts = ([as_text(x, width) for x in column[:most]] for column in columns.values())
        rows = list(zip(*texts, strict=True))
        more = [f"... and {n_rows - len(rows):,} more"] if n_rows > len(rows) else []
        return cls(list(map(as_text, columns)), rows, [*more, *notes])

    def text(self, rule: str = "") -> str:
        """`rule` is the character of a line below the header."""
        widths = [max(map(_width, column)) for column in zip(self.header, *self.rows, strict=True)]

        def line(texts: Sequence[str]) -> str:
            gaps = (" " * (x - _width(y)) for x, y in zip(widths, texts, strict=True))
            cells = enumerate(zip(texts, gaps, strict=True))
            return "  ".join(x + y if n < self.n_keys else y + x for n, (x, y) in cells).rstrip()

        ruled = [rule * (sum(widths) + 2 * len(widths) - 2)] if rule else []
        return "\n".join([line(self.header), *ruled, *map(line, self.rows), *self.notes])

    def transposed(self) -> "Display":
        header, *rows = zip(self.header, *self.rows, strict=True)
        return Display(header, rows, self.notes)

    def html(self) -> str:
        def line(texts: Sequence[str], tag: str) -> str:
            cells = [f"<{tag}>{escape(text)}</{tag}>" for text in texts[self.n_keys :]]
            scope = ' scope="col"' if tag == "th" and self.n_keys > 1 else ""
            cells[:0] = (f"<th{scope}>{escape(text)}</th>" for text in texts[: self.n_keys])
            return f"<tr>{''.join(cells)}</tr>"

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


def printable(text: object) -> str:
    """One line that cannot drive a terminal."""
    return "".join(x if x.isprintable() else ascii(x)[1:-1] for x in str(text))


def unused_name(name: str, taken: Container[Any]) -> str:
    """One file may be given twice, and its second run is then "name (2)"."""
    numbered = itertools.chain([name], (f"{name} ({n})" for n in itertools.count(2)))
    return next(x for x in numbered if x not in taken)


def title_of(name: object) -> str:
    """A name that may have several keys, as in "fcps/atom". Empty keys are left out."""
    parts = name if isinstance(name, tuple) else (name,)
    return "/".join(str(part) for part in parts if part is not None and part != "")
