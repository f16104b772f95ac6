"""What the command prints and writes."""

import csv
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import asdict
from typing import IO, Any, NamedTuple

from rich.cells import cell_len

from fastcluster_metrics._errors import shortened
from fastcluster_metrics._files import replacing
from fastcluster_metrics._io.errors import printable
from fastcluster_metrics._labels.values import Label
from fastcluster_metrics._results.error_bars import Interval, Intervals, rule_for_contenders, scopes
from fastcluster_metrics._results.scores import Scores


class RowName(NamedTuple):
    run: str
    group: Label | None = None

    def __str__(self) -> str:
        return self.run if self.group is None else f"{self.run}, group {shortened(self.group)}"

    def cells(self, has_groups: bool) -> dict[str, Any]:
        return self._asdict() if has_groups else {"run": self.run}


class Bounded(Scores):
    """Scores with their intervals. Among several runs, each gets a verdict beside the best."""

    def __init__(self, scores: Scores, intervals: Intervals[Interval]) -> None:
        super().__init__(scores, scores.n_items, scores.coverage, scores.options)
        self.intervals = intervals
        self.verdict: Verdict | None = None


class Verdict(NamedTuple):
    metric: str
    difference: float
    p_value: float
    contender: bool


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
    names, rows = RowName._fields[: 1 + has_groups], []
    for run in runs:
        row = {x: printable(run[x]) if isinstance(run[x], str) else run[x] for x in names}
        row |= {x: run[x] for x in ("n_items", "coverage")}
        rows.append(row | {x: (run["scores"] or {}).get(x) for x in metrics})
    if style == "table":
        _write_table(file, rows, len(names), [x for _, x in outcomes])
        return
    for row, run in zip(rows, runs, strict=True):
        for metric, bar in run.get("intervals", {}).items():
            row |= {f"{metric}_{x}": bar[x] for x in ("standard_error", "low", "high")}
        for bar in list(run.get("intervals", {}).values())[:1]:
            row |= {x: bar[x] for x in ("unit", "n_units", "level")}
        if "to_best" in run:
            row |= run["to_best"] or dict.fromkeys(Verdict._fields)
    header = [*dict.fromkeys(name for row in rows for name in row), *["error"] * keeps_failed]
    errors = ({"error": printable(run.get("error") or "")} for run in runs)
    lines = (map((row | error).get, header) for row, error in zip(rows, errors, strict=True))
    write_rows(file, [header, *lines], style)


def _record(outcome: Scores | Exception, keeps_failed: bool) -> dict[str, Any]:
    record = dict.fromkeys(["n_items", "coverage", "options", "scores"])
    if not isinstance(outcome, Scores):
        return record | {"error": str(outcome)}
    record |= {"n_items": outcome.n_items, "coverage": outcome.coverage}
    record |= {"options": dict(outcome.options), "scores": dict(outcome)}
    if isinstance(outcome, Bounded):
        record["intervals"] = {metric: asdict(bar) for metric, bar in outcome.intervals.items()}
        record["to_best"] = outcome.verdict._asdict() if outcome.verdict else None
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


def _texts(row: dict[str, Any], n_names: int, outcome: Scores | Exception) -> list[list[str]]:
    """The line of a run, and any lines of its bounds."""
    names = ["-" if x is None else str(x) for x in list(row.values())[:n_names]]
    n_items, *numbers = list(row.values())[n_names:]
    shown = ["-" if x is None else f"{x:.6f}" for x in numbers]
    lines = [[*names, "failed" if n_items is None else f"{n_items:,}", *shown]]
    if isinstance(outcome, Bounded):
        if verdict := outcome.verdict:
            lines[0] += [f"{verdict.p_value:.3g}", "yes" if verdict.contender else "no"]
        for end in "low", "high":
            bounds = (f"{getattr(bar, end):.6f}" for bar in outcome.intervals.values())
            lines.append([f"  {end}", *[""] * (1 + n_names), *bounds])
    return lines


def _write_table(
    file: IO[str], values: list[dict[str, Any]], n_names: int, outcomes: list[Scores | Exception]
) -> None:
    bounded = [x for x in outcomes if isinstance(x, Bounded)]
    notes = scopes(bar for x in bounded for bar in x.intervals.values())
    rows = [["items" if name == "n_items" else name for name in values[0]]]
    if judged_by := next((x.verdict.metric for x in bounded if x.verdict), None):
        rows[0] += ["p_value", "contender"]
        rule = rule_for_contenders(bounded[0].intervals[judged_by].level, len(bounded))
        notes.append(f"{rule} by {judged_by}.")
    for own, outcome in zip(values, outcomes, strict=True):
        rows += [line + [""] * (len(rows[0]) - len(line)) for line in _texts(own, n_names, outcome)]
    # Many metrics read better down the page.
    if len(rows[0]) > max(8 + n_names + 2 * bool(judged_by), len(rows)):
        rows = [list(column) for column in zip(*rows, strict=True)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [" " * (width - cell_len(x)) for x, width in zip(row, widths, strict=True)]
        lines.append("  ".join([row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])]))
    rule = "─" if (getattr(file, "encoding", None) or "utf").lower().startswith("utf") else "-"
    print(
        lines[0],
        rule * cell_len(lines[0]),
        *map(str.rstrip, lines[1:]),
        *notes,
        sep="\n",
        file=file,
    )
