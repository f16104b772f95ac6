"""What the command prints, as a table, JSON, CSV or TSV."""

import argparse
import csv
import io
import itertools
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from typing import IO, Any, TypeAlias

from fastcluster_metrics import Leaderboard, Ranking
from fastcluster_metrics._display import Display, as_text, printable, title_of
from fastcluster_metrics._errors import shortened
from fastcluster_metrics._files import naming_file, replacing
from fastcluster_metrics._results.error_bars import rule_for_contenders, scopes
from fastcluster_metrics._results.scores import about_unmatched

from .messages import Messages
from .scoring import Report

Record: TypeAlias = dict[str, Any]  # a row of the output, as JSON has it

_VERDICT = "metric", "difference", "p_value", "contender"
_MOST_ACROSS = 8  # columns of numbers. More read better down the page.


def records_of(report: Report, order: Iterable[int], messages: Messages) -> list[Record]:
    """One for each of these rows of the board. `error` is None unless the run failed."""
    board, found, records = report.board, report.bounded, []
    keys = keys_of(board)
    for row in order:
        name = board.names[row]
        record = dict(zip(keys, name if isinstance(name, tuple) else [name], strict=True))
        records.append(record)
        record |= dict.fromkeys(["n_items", "coverage", "options", "scores", "n_unmatched"])
        if why := board.errors.get(name):
            title = _run_and_group(record) if board.dataset_keys is None else title_of(name)
            prefix = "" if getattr(why, "path", "") else f"{title}: "
            record["error"] = messages.spelled(prefix, why)
            continue
        record |= {"n_items": int(board.n_items[row]), "coverage": float(board.coverage[row])}
        record |= {
            "options": dict(board.options),
            "scores": {x: _as_number(board[x][row], x) for x in board},
        }
        record["n_unmatched"] = board.n_unmatched[row].tolist()
        if found is not None:
            record["intervals"] = {x: asdict(bar) for x, bar in found.all_intervals[name].items()}
            to_best = found.differences.get(name) if len(found.intervals) > 1 else None
            verdict = to_best and (found.metric, to_best.value, to_best.p_value, name in found)
            record["to_best"] = verdict and dict(zip(_VERDICT, verdict, strict=True))
        record["error"] = None
    return records


def _as_number(value: Any, metric: str) -> float:
    return int(value) if metric in ("tp", "fp", "fn") else float(value)


def keys_of(board: Leaderboard) -> tuple[str, ...]:
    if board.dataset_keys is None:
        return ("run", "group")[: len(board.key_names)]
    return tuple(map(str, board.key_names))


def _run_and_group(record: Record) -> str:
    group = record.get("group")
    return str(record["run"]) if group is None else f"{record['run']}, group {shortened(group)}"


@contextmanager
def standard_or_file(arguments: argparse.Namespace) -> Iterator[IO[str]]:
    if not arguments.target:
        if arguments.output != "table" and isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        yield sys.stdout
        return
    with writing(arguments.target) as file:
        yield file


def write_json(file: IO[str], value: object) -> None:
    print(json.dumps(value, indent=2, default=lambda x: x.decode(errors="replace")), file=file)


def write_table(file: IO[str], table: Display) -> None:
    is_unicode = (getattr(file, "encoding", None) or "utf").lower().startswith("utf")
    print(table.text("─" if is_unicode else "-"), file=file)


def write_records(file: IO[str], records: list[Record], report: Report, style: str) -> None:
    if style == "json":
        write_json(file, records)
    elif style == "table":
        write_table(file, _as_table(records, report))
    else:
        has_unmatched = bool(report.board.n_unmatched.any())
        rows = [_flat(record, list(report.board), has_unmatched) for record in records]
        header = sorted(dict.fromkeys(x for row in rows for x in row), key=lambda x: x == "error")
        write_rows(file, [header, *(map(row.get, header) for row in rows)], style)


def _names(record: Record) -> Record:
    names = {key: record[key] for key in itertools.takewhile("n_items".__ne__, record)}
    return {key: printable(x) if isinstance(x, str) else x for key, x in names.items()}


def _flat(record: Record, metrics: Sequence[str], has_unmatched: bool) -> Record:
    row = _names(record) | {x: record[x] for x in ("n_items", "coverage")}
    row |= {metric: (record["scores"] or {}).get(metric) for metric in metrics}
    for metric, bar in record.get("intervals", {}).items():
        row |= {f"{metric}_{x}": bar[x] for x in ("standard_error", "low", "high")}
    if "intervals" in record:
        row |= {x: bar[x] for x in ("unit", "n_units", "level")}
        row |= record["to_best"] or dict.fromkeys(_VERDICT)
    if has_unmatched:
        row |= zip(("n_only_true", "n_only_pred"), record.get("n_unmatched", ()), strict=False)
    return row | ({"error": printable(record["error"] or "")} if "error" in record else {})


def _as_table(records: list[Record], report: Report) -> Display:
    """A run with intervals has two more lines, for their bounds."""
    keys, metrics = list(_names(records[0])), list(report.board)
    is_judged = any(record.get("to_best") for record in records)
    header = [*keys, "items", "coverage", *metrics, *(_VERDICT[2:] if is_judged else ())]
    rows, notes = [], {}
    for record in records:
        row = ["-" if x is None else str(x) for x in _names(record).values()]
        if not record["scores"]:
            rows.append([*row, "failed", *["-"] * (1 + len(metrics))])
            continue
        row += [
            f"{record['n_items']:,}",
            *map(as_text, [record["coverage"], *record["scores"].values()]),
        ]
        if verdict := record.get("to_best"):
            row += [f"{verdict['p_value']:.3g}", "yes" if verdict["contender"] else "no"]
        rows.append(row)
        for end in ("low", "high") if "intervals" in record else ():
            bounds = (as_text(bar[end]) for bar in record["intervals"].values())
            rows.append([f"  {end}", *[""] * (1 + len(keys)), *bounds])
        title = title_of(tuple(x for key, x in _names(record).items() if key != "group"))
        notes[title] = about_unmatched(record["n_unmatched"], title)
    about_intervals = []
    if (found := report.bounded) is not None:
        bars = [bar for own in found.all_intervals.values() for bar in own.values()]
        about_intervals = scopes(bars)
        if is_judged:
            rule = rule_for_contenders(bars[0].level, len(found.intervals))
            about_intervals.append(f"{rule} by {found.metric}.")
    if error := report.board.options.get("estimate"):
        about_intervals.append(
            f"The silhouette is an estimate, with a standard error below {error}."
        )
    padded = [row + [""] * (len(header) - len(row)) for row in rows]
    table = Display(header, padded, [*about_intervals, *(x for own in notes.values() for x in own)])
    table = table._replace(n_keys=len(keys)) if report.board.dataset_keys is not None else table
    is_wide = 2 + len(metrics) > _MOST_ACROSS and len(header) > 1 + len(rows) and table.n_keys == 1
    return table.transposed() if is_wide else table


def write_ranking(file: IO[str], ranking: Ranking, style: str) -> None:
    if style == "table":
        write_table(file, ranking._display(most=None))
        return
    header = [*map(str, ranking.key_names), *ranking, "coverage"]
    names = (x if ranking.key_names[1:] else (x,) for x in ranking.methods)
    numbers = (column.tolist() for column in (*dict(ranking).values(), ranking.coverage))
    every: Iterator[Any] = zip(names, *numbers, strict=True)
    rows = [[*name, *values] for name, *values in every]
    write_matrix(file, header, rows, style)


def write_matrix(
    file: IO[str],
    header: Sequence[str],
    rows: Sequence[Sequence[Any]],
    style: str,
    notes: Sequence[str] = (),
) -> None:
    """Each row has a run's name, and then numbers."""
    if style == "json":
        write_json(file, [dict(zip(header, row, strict=True)) for row in rows])
    elif style == "table":
        lines = [[printable(name), *map(as_text, numbers)] for name, *numbers in rows]
        write_table(file, Display(list(map(printable, header)), lines, notes))
    else:
        write_rows(file, [header, *rows], style)


@contextmanager
def writing(path: str) -> Iterator[IO[str]]:
    """A file appears whole or not at all. A pipe or a device is written as it is."""
    is_stream = path.startswith("/dev/") and not path.startswith("/dev/shm/")
    is_stream = is_stream or (os.path.exists(path) and not os.path.isfile(path))
    with naming_file(path), ExitStack() as stack:
        draft = path if is_stream else stack.enter_context(replacing(path))
        with open(draft, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file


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
