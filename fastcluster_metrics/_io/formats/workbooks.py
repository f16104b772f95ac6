"""An Excel workbook. A sheet is read as the text that Excel would save."""

import csv
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

from fastcluster_metrics._errors import listed
from fastcluster_metrics._files import temporary_path
from fastcluster_metrics._labels.spelling import is_number

from ..options import Options
from ..rows import Rows
from ..source import Source
from .binary import opening
from .tables import read_table

_MOST_NOTES = 30  # rows


def read_workbook(source: Source, options: Options) -> Rows:
    """The part is a column, or among several sheets, SHEET or SHEET/COLUMN."""
    import openpyxl

    file = source.cleanup.enter_context(source.uncompressed().open("rb"))
    with opening("workbook"), warnings.catch_warnings(action="ignore"):  # Those are about styles.
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = {x.title: x for x in book.worksheets if any(map(any, _cells_of(x)))}
        with_data = [name for name, sheet in sheets.items() if not _has_only_notes(sheet)]
    name, _, column = options.part.partition("/")
    if name in sheets and (len(sheets) > 1 or column or not _has_cell(sheets[name], name)):
        options = options._replace(label_column=column or None, is_only_file=False)
    elif len(with_data or sheets) == 1:
        (name,) = with_data or sheets
    else:
        choice = "Choose one as FILE:SHEET, or FILE:SHEET/COLUMN."
        raise ValueError(
            f"it has the sheets {listed([*sheets])}. {choice}" if sheets else "it is empty."
        )
    with opening("workbook"), warnings.catch_warnings(action="ignore"):
        rows = [{x: cell for x, cell in enumerate(row) if cell} for row in _cells_of(sheets[name])]
    places = sorted({place for row in rows for place in row})  # A table may start in any column.
    with open(path := temporary_path(source.cleanup), "w", encoding="utf-8", newline="") as text:
        cells = ([row.get(place, "") for place in places] for row in rows)
        if places[1:] or not options.separator:  # Quotes keep a single column's cells whole.
            csv.writer(text, "excel-tab", lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(
                cells
            )
        else:
            text.writelines(f"{cell}\n" for (cell,) in cells)
    format_ = options.format if options.format in ("labels", "pairs") else None
    options = options._replace(format=format_, separator="\t" if places[1:] else options.separator)
    table = read_table(
        Source(source.path, path, source.cleanup), options._replace(encoding="utf-8")
    )
    summary = table.summary.removeprefix("separated by tabs, ")
    return table._replace(summary=f"the sheet {name!r}, {summary}", separator="")


def _has_cell(sheet: Any, text: str) -> bool:
    return any(text in row for row in islice(_cells_of(sheet), _MOST_NOTES))


def _has_only_notes(sheet: Any) -> bool:
    """A few different texts, each in a row of its own."""
    rows = [[cell for cell in row if cell] for row in islice(_cells_of(sheet), _MOST_NOTES + 1)]
    texts = {row[0] for row in rows if len(row) == 1 and not is_number(row[0])}
    return len(rows) <= _MOST_NOTES and len(texts) == sum(map(bool, rows))


def _cells_of(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state a wrong size.
    for row in sheet.iter_rows(values_only=True):
        yield ["" if value is None else " ".join(_as_text(value).splitlines()) for value in row]


def _as_text(value: object) -> str:
    """Excel has one type of number."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
