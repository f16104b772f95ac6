"""What the tabular results share: named, read-only columns that print and convert to pandas."""

from collections.abc import Iterator, KeysView, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fastcluster_metrics._arrays import Array, read_only

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_ROWS_SHOWN = 30


class Columns:
    """As with a DataFrame, `len` counts the rows, and iterating gives the columns' names."""

    def __init__(self, columns: Mapping[str, Array]) -> None:
        self._columns = dict(columns)

    def keys(self) -> KeysView[str]:
        return self._columns.keys()

    def __getitem__(self, name: str) -> Array:
        if name not in self._columns:
            raise KeyError(f"{name!r} is not among the columns: {', '.join(self)}")
        return read_only(self._columns[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    def _frame(self, index: Sequence[Any] | None = None) -> "DataFrame":
        import pandas as pd

        return pd.DataFrame(self._columns, index, copy=True)


def as_text(value: object, width: int = 40) -> str:
    """A label or a number for display. Control characters are escaped."""
    if isinstance(value, float | np.floating):
        return f"{value:.6f}"
    text = str(value)
    text = text if text.isprintable() else repr(text)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def as_table(columns: Mapping[str, Any], order: Sequence[int] | Array) -> str:
    """The rows in that order, with the first column aligned left and the others right."""
    shown = order[:MOST_ROWS_SHOWN]
    texts = [[name, *(as_text(column[row]) for row in shown)] for name, column in columns.items()]
    padded = [
        [(text.rjust if place else text.ljust)(max(map(len, column))) for text in column]
        for place, column in enumerate(texts)
    ]
    lines = ["  ".join(row) for row in zip(*padded, strict=True)]
    if len(order) > len(shown):
        lines.append(f"... and {len(order) - len(shown):,} more")
    return "\n".join(lines)
