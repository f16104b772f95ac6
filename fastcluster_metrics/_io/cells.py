"""Lines of text as cells. Arrow parses the regular blocks, and the csv module all others.

Arrow alone would read on past a quote that is not closed, and refuse a stray separator at the end
of a line.
"""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from .options import Options
from .text import LONGEST_LINE, Block, is_filled

SPACES = " "  # As a separator, it stands for any run of blanks.
MOST_COLUMNS = 100_000
_MOST_NOTES = 10  # rows


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def next_line(self) -> int:
        return self.line + 1 + "".join(self.cells).count("\n")


class Dialect(NamedTuple):
    separator: str
    width: int

    def ragged(self, row: Row, remedy: str) -> ValueError:
        return ValueError(
            f"line {row.line} is ragged: the number of its cells is {len(row.cells):,}, not "
            f"{self.width:,}. {remedy}".rstrip()
        )

    def fits(self, cells: list[str]) -> bool:
        """A separator at the end of a line makes no column."""
        return len(cells) >= self.width and not any(cells[self.width :])


def about_footer(n_rows: int, options: Options) -> str:
    """The remedy for a ragged row. It and the rows below it are this many, if they are few."""
    as_notes = f", or if notes begin there, pass {options.advice_for_all(skip_footer=n_rows)}"
    return f"Fix that row{as_notes if n_rows <= _MOST_NOTES and not options.skip_footer else ''}."


class _QuoteError(ValueError):
    def __init__(self, line: int) -> None:
        super().__init__(
            f"line {line} has a quote that is not closed, or text after a closing one. Fix the "
            "quotes."
        )
        self.line = line


def rows_of(lines: Iterator[tuple[int, str]], separator: str, strict: bool) -> Iterator[Row]:
    """A quoted cell may span lines. Unless `strict`, any quotes pass, as they must in comments."""
    csv.field_size_limit(LONGEST_LINE)
    padding = re.compile(f'" +(?=[{separator}])' if separator != SPACES else r"(?!)")
    for number, line in lines:
        if '"' not in line:
            cells = line.split(None if separator == SPACES else separator, MOST_COLUMNS)
        else:
            more = (x for _, x in lines) if strict or not line.startswith("#") else ()
            if separator == SPACES:  # R puts a backslash before a quote within a cell.
                line = line.replace('\\"', '""')
            texts = (padding.sub('"', x).strip(" ") + "\n" for x in itertools.chain([line], more))
            try:
                cells = next(
                    csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=strict)
                )
            except csv.Error:
                raise _QuoteError(number) from None
        yield Row(number, list(map(str.strip, cells)))


def columns_of(
    blocks: Iterable[Block], dialect: Dialect, places: Sequence[int], options: Options
) -> Iterator[Any]:
    """The chosen columns of each block, as Arrow text without spaces around it.

    Blank lines are no rows, unless there is one column. Nor are rows of empty cells at the end.
    """
    held, failure = "", None  # the text that is left for the next block, and why
    for line, text in blocks:
        if failure and '"' not in text and len(held) < LONGEST_LINE:  # The quote is still open.
            held += text
            continue
        line, text = line - held.count("\n"), held + text
        n_filled = len(text.rstrip(f" \t\n{dialect.separator}"))
        end = n_filled and text.index("\n", n_filled) + 1
        held, failure, text = text[end:], None, text[:end]
        if columns := text and _parse_regular(text, dialect, places):
            yield columns
            continue
        rows, lines = [], Block(line, text).lines()
        try:
            for row in rows_of(lines, dialect.separator, strict=True):
                if dialect.fits(row.cells):
                    rows.append(row.cells)
                elif any(row.cells):
                    n_below = sum(is_filled(x) for _, x in lines)
                    raise dialect.ragged(row, about_footer(1 + n_below, options))
        except _QuoteError as error:
            if next(lines, None):
                raise
            held, failure = text.split("\n", error.line - line)[-1] + held, error
        yield [pa.chunked_array([[row[x] for row in rows]], pa.string()) for x in places]
    if failure:
        raise failure


def _parse_regular(text: str, dialect: Dialect, places: Sequence[int]) -> list[Any] | None:
    """None unless all rows have one width, and every quote is where Arrow expects it."""
    separator, width = dialect
    # Arrow's threads may drop their input as Python exits, which aborts unless Arrow owns it.
    data, has_quotes = pa.scalar(text.encode(), pa.binary()), '"' in text
    if has_quotes:
        plain = rf'(?:[^"{separator}\n ][^{separator}\n]*| [^"{separator}\n]*)?'
        pattern = rf'^(?:(?:"(?:[^"]|"")*"|{plain})[{separator}\n])*$'
        if not pc.match_substring_regex(data, pattern).as_py():
            return None
    elif separator != SPACES:
        width = max(width, 1 + text.count(separator, 0, text.index("\n")))
    if separator == SPACES and (text[0] == " " or any(map(text.count, ("\t", "  ", "\n ", " \n")))):
        return None
    names = list(map(str, range(min(width, MOST_COLUMNS))))
    wanted = [names[place] for place in places] + names[dialect.width :]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data.as_buffer()),
            arrow_csv.ReadOptions(column_names=names, block_size=max(2**20, 1000 * width)),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if has_quotes else False,
                newlines_in_values=has_quotes,
                ignore_empty_lines=width > 1,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(wanted, pa.string()),
                include_columns=wanted,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = table.columns
    if has_quotes or not text.isascii() or any(x in text for x in " \t" if x != separator):
        columns = list(map(pc.utf8_trim_whitespace, columns))
    if any(pc.max(pc.binary_length(extra)).as_py() for extra in columns[len(places) :]):
        return None
    return list(columns[: len(places)])
