"""What the command prints and writes."""

import csv
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

from rich import box
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from fastcluster_metrics._api.results import Scores

from .errors import printable

Result = tuple[str, Scores]

_UNBOUNDED = 10**6  # columns


class Messages:
    """Standard error: a line for each note and error, under a spinner if it is a terminal."""

    def __init__(self, quiet: bool) -> None:
        self._quiet, self._console = quiet, Console(stderr=True, soft_wrap=True)

    def say(self, message: object) -> None:
        self._console.print(Text(printable(message)))

    def note(self, message: object) -> None:
        if not self._quiet:
            self.say(message)

    @contextmanager
    def working(self, step: str) -> Iterator[None]:
        columns = (
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            TimeElapsedColumn(),
        )
        if self._quiet or not self._console.is_terminal:
            yield
            return
        with Progress(*columns, console=self._console, transient=True) as progress:
            progress.add_task(printable(step), total=None)
            yield


def print_results(results: Sequence[Result], style: str) -> None:
    if style == "table":
        _print_table(results)
    elif style == "json":
        runs = [
            {
                "run": name,
                "n_items": x.n_items,
                "coverage": x.coverage,
                "options": dict(x.options),
                "scores": dict(x),
            }
            for name, x in results
        ]
        print(json.dumps(runs, indent=2, default=lambda label: label.decode(errors="replace")))
    else:
        header = ["run", "n_items", "coverage", *results[0][1]]
        rows = ([printable(name), x.n_items, x.coverage, *x.values()] for name, x in results)
        write_rows(sys.stdout, [header, *rows], style)
    sys.stdout.flush()


def write_rows(file: IO[str], rows: Iterable[Iterable[Any]], style: str) -> None:
    writer = csv.writer(file, delimiter="\t" if style == "tsv" else ",", lineterminator="\n")
    writer.writerows(map(_as_cell, row) for row in rows)


def _as_cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _print_table(results: Sequence[Result]) -> None:
    rows = [["run", "items", "coverage", *results[0][1]]]
    for name, scores in results:
        values = (f"{value:.6f}" for value in (scores.coverage, *scores.values()))
        rows.append([printable(name), f"{scores.n_items:,}", *values])
    if len(rows[0]) > max(9, len(rows)):  # Many metrics read better down the page.
        rows = [list(column) for column in zip(*rows, strict=True)]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, title in enumerate(rows[0]):
        table.add_column(Text(title), justify="right" if place else "left", no_wrap=True)
    for row in rows[1:]:
        table.add_row(*map(Text, row))
    # Fitted to a narrow terminal, the numbers would lose digits.
    Console(width=_UNBOUNDED).print(table)
