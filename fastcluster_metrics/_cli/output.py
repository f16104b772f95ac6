"""What the command prints and writes."""

import csv
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import IO, Any, NamedTuple

from rich.cells import cell_len

from fastcluster_metrics._api.results import Scores
from fastcluster_metrics._errors import shortened
from fastcluster_metrics._files import replacing
from fastcluster_metrics._labels.values import Label

from .errors import printable


class RowName(NamedTuple):
    run: str
    group: Label | None = None

    def __str__(self) -> str:
        return self.run if self.group is None else f"{self.run}, group {shortened(self.group)}"

    def cells(self, has_groups: bool) -> dict[str, Any]:
        return self._asdict() if has_groups else {"run": self.run}


Outcome = tuple[RowName, Scores | Exception]  # the scores of a row, or why it has none


class Messages:
    """Standard error: a line for each note, warning and error, and a spinner on a terminal."""

    def __init__(self, quiet: bool) -> None:
        self._quiet, self._said = quiet, set[str]()

    def say(self, message: object) -> None:
        """Once, since a fault of a file concerns each of its runs."""
        if (line := printable(message)) not in self._said:
            self._said.add(line)
            print(line, file=sys.stderr)

    def note(self, message: object) -> None:
        if not self._quiet:
            self.say(message)

    def working(self, step: str) -> AbstractContextManager[object]:
        if self._quiet or not sys.stderr.isatty():
            return nullcontext()
        from rich.console import Console
        from rich.text import Text

        return Console(stderr=True, soft_wrap=True).status(Text(printable(step)))


@contextmanager
def writing(path: str) -> Iterator[IO[str]]:
    """A file appears whole or not at all. A pipe or a device is written as it is."""
    is_stream = path.startswith("/dev/") and not path.startswith("/dev/shm/")
    is_stream = is_stream or (os.path.exists(path) and not os.path.isfile(path))
    with ExitStack() as stack:
        draft = path if is_stream else stack.enter_context(replacing(path))
        with open(draft, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file


def write_outcomes(
    file: IO[str],
    outcomes: Sequence[Outcome],
    metrics: Sequence[str],
    style: str,
    keeps_failed: bool,
) -> None:
    has_groups = any(name.group is not None for name, _ in outcomes)
    runs = [name.cells(has_groups) | _record(x, keeps_failed) for name, x in outcomes]
    if style == "json":
        text = json.dumps(runs, indent=2, default=lambda label: label.decode(errors="replace"))
        print(text, file=file)
        return
    names = RowName._fields[: 1 + has_groups]
    rows: list[list[Any]] = [[*names, "n_items", "coverage", *metrics, *["error"] * keeps_failed]]
    for run in runs:
        values = map((run["scores"] or {}).get, metrics)
        texts = (printable(run[x]) if isinstance(run[x], str) else run[x] for x in names)
        rows.append([*texts, run["n_items"], run["coverage"], *values])
        rows[-1] += [printable(run["error"] or "")] if keeps_failed else []
    if style == "table":
        _write_table(file, [row[: len(names) + 2 + len(metrics)] for row in rows], len(names))
    else:
        write_rows(file, rows, style)


def _record(outcome: Scores | Exception, keeps_failed: bool) -> dict[str, Any]:
    record = dict.fromkeys(["n_items", "coverage", "options", "scores"])
    if not isinstance(outcome, Scores):
        return record | {"error": str(outcome)}
    record |= {"n_items": outcome.n_items, "coverage": outcome.coverage}
    record |= {"options": dict(outcome.options), "scores": dict(outcome)}
    return record | {"error": None} if keeps_failed else record


def write_rows(file: IO[str], rows: Iterable[Iterable[Any]], style: str) -> None:
    delimiter = "\t" if style == "tsv" else ","
    plain, quoting = (
        csv.writer(file, delimiter=delimiter, lineterminator="\n", quoting=rule)
        for rule in (csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC)
    )
    for row in rows:
        cells = list(map(_as_cell, row))
        # The csv module would leave a carriage return unquoted, and a reader ends the row there.
        has_return = any("\r" in cell for cell in cells if isinstance(cell, str))
        (quoting if has_return else plain).writerow(cells)


def _as_cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _write_table(file: IO[str], values: list[list[Any]], n_names: int) -> None:
    rows = [[*values[0][:n_names], "items", *values[0][n_names + 1 :]]]
    for row in values[1:]:
        names = ["-" if x is None else str(x) for x in row[:n_names]]
        n_items, *numbers = row[n_names:]
        shown = ["-" if x is None else f"{x:.6f}" for x in numbers]
        rows.append([*names, "failed" if n_items is None else f"{n_items:,}", *shown])
    if len(rows[0]) > max(8 + n_names, len(rows)):  # Many metrics read better down the page.
        rows = [list(column) for column in zip(*rows, strict=True)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [" " * (width - cell_len(x)) for x, width in zip(row, widths, strict=True)]
        lines.append("  ".join([row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])]))
    rule = "─" if (getattr(file, "encoding", None) or "utf").lower().startswith("utf") else "-"
    print(lines[0], rule * cell_len(lines[0]), *lines[1:], sep="\n", file=file)
