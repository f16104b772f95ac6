"""The command's arguments. Parsing them loads neither Numba nor Arrow."""

import argparse
import io
import math
import os
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

from fastcluster_metrics import __version__
from fastcluster_metrics._inference.units import UNITS, checked_level, for_unit
from fastcluster_metrics._io.errors import blaming, printable
from fastcluster_metrics._io.formats import FORMATS
from fastcluster_metrics._io.options import STANDARD_INPUT, FileArgument
from fastcluster_metrics._metrics.information import AVERAGE_METHODS
from fastcluster_metrics._registry import (
    COVER_METRICS,
    DEFAULT_COVER_METRICS,
    DEFAULT_INDICES,
    DEFAULT_METRICS,
    INDICES,
    METRICS,
)
from fastcluster_metrics._results.coverage import checked_min_coverage
from fastcluster_metrics._scoring.request import Request, policies_of
from fastcluster_metrics._table.policy import UNSTATED

COMMAND = "fastcluster-metrics"
STYLES = "table", "json", "csv", "tsv"
DEFAULT_MEMORY_LIMIT, DEFAULT_LEVEL = "1GB", 0.95

_RANKED = [name for name, metric in METRICS.items() if metric.best] + [*INDICES, *COVER_METRICS]
_NEED_LABELS = (
    "weight_column",
    "truth_weight_column",
    "group_column",
    "truth_group_column",
    "per_cluster",
    "save_table",
    "intervals",
)
_NEED_A_TRUTH = "noise_true", "overlap", *_NEED_LABELS
_DESCRIPTION = """Score clusterings against a truth, or by their points. A file is
[NAME=][FORMAT:]PATH[:PART], where PART is a column (* matches any text) or a dataset. PATH may be
- for standard input, and @LIST stands for the files that LIST has on its lines."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {printable(message)} (see {COMMAND} --help)\n")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number from 0, not {text!r}")
    return int(text)


def _parser() -> _Parser:
    parser = _Parser(
        COMMAND,
        usage="%(prog)s [options] TRUTH PRED [PRED ...]\n"
        "       %(prog)s [options] --points FILE PRED [PRED ...]\n"
        "       %(prog)s [options] --tables FILE [FILE ...]",
        description=_DESCRIPTION,
        epilog="Exit status: 0 if all runs were scored, 1 if only some were, 2 if none was, or "
        "if no winner could be named.",
        allow_abbrev=False,
    )
    parser.add_argument("files", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--version", action="version", version=f"{COMMAND} {__version__}")
    group: Any

    def add(flags: str, text: str, metavar: str | None = None, **settings: Any) -> None:
        settings |= {"metavar": metavar} if metavar else {}
        group.add_argument(*flags.split(), help=text, **settings)

    def add_for_files(name: str, text: str, metavar: str | None = None, **settings: Any) -> None:
        dest = name.removeprefix("no-").replace("-", "_")
        add(f"--{name}", text, metavar, dest=dest, **settings)
        add(f"--truth-{name}", argparse.SUPPRESS, dest=f"truth_{dest}", **settings)

    reading = "These apply to every file; each has a --truth- form, such as --truth-no-header."
    group = parser.add_argument_group("reading", reading)
    add_for_files("format", f"one of {', '.join(FORMATS)}", "FORMAT", choices=FORMATS)
    add_for_files("header", "the first row has names", action="store_const", const=True)
    add_for_files("no-header", "it is data", action="store_const", const=False)
    add_for_files("header-rows", "the header has N rows, the first with names", "N", type=_count)
    add_for_files("skip", "ignore the first N lines", "N", type=_count)
    add_for_files("encoding", "such as utf-16 or cp1252 (default: utf-8)", "NAME")
    for noun, default in ("id", "the first"), ("label", "all others"), ("weight", "none"):
        add_for_files(
            f"{noun}-column", f"a name, or a number from 1 (default: {default})", "COLUMN"
        )

    add_for_files("group-column", "score each of its groups by itself", "COLUMN")
    separator = "with --overlap: between the labels in a cell. '' keeps each cell whole"
    add_for_files("label-separator", separator, "TEXT")

    group = parser.add_argument_group("scoring")
    by_position = "'position' pairs rows, and reads every column as a run"
    add("--align", by_position, choices=("id", "position"))
    add("--flatten", "every entry of an array is an item, whatever it is like", action="store_true")
    add("--tables", "sum and score tables from --save-table", "FILE", nargs="+")
    add("--points", f"in place of a truth: gives {', '.join(INDICES)}", "FILE")
    covers = f"for ids with several labels: keep gives {', '.join(COVER_METRICS)}; drop omits them"
    add("--overlap", covers, choices=("keep", "drop"))
    add("--n-items", "with --overlap keep: how many, with those in neither file", "N", type=_count)
    add("--distance", "of the silhouette, such as cosine (default: euclidean)", "NAME")
    metrics = f"separated by commas, or 'all' (default: {','.join(DEFAULT_METRICS)})"
    add("--metrics", metrics, "NAMES")
    add("--list-metrics", "show each metric and its better end", action="store_true")
    add("--average-method", "of nmi and ami", choices=AVERAGE_METHODS, default="arithmetic")
    add("--base", "of the logarithm; 2 gives bits (default: e)", type=float, default=math.e)
    add(
        "--noise-true",
        "a true label that means 'no cluster'; may be repeated",
        "LABEL",
        action="append",
    )
    add("--noise-pred", "the same for predictions, such as -1", "LABEL", action="append")
    no_noise = "no predicted label means that, not even -1"
    add("--no-noise-pred", no_noise, dest="noise_pred", action="store_const", const=[])
    policies = "drop, singletons or cluster; or two, as in drop,singletons (default: refuse)"
    policies += ". With --overlap keep: keep or drop"
    add("--unassigned", policies, "POLICY", default="raise")
    units = "add error bars over items, clusters or groups, and mark the runs as good as the best"
    add("--intervals", units, "UNIT", choices=UNITS)
    add("--level", f"of those (default: {DEFAULT_LEVEL})", type=float)

    group = parser.add_argument_group("output")
    add("--output", "all but 'table' have full precision", choices=STYLES)
    add("-o", "write the scores there; .json, .csv or .tsv sets --output", "FILE", dest="target")
    add("--keep-failed", "list the failed runs too, with their reasons", action="store_true")
    add("--sort", "best run first (default: by the first metric)", "METRIC", nargs="?", const="")
    least = "with --sort or --intervals: a run that covers less of the items cannot be the best"
    add("--min-coverage", least, "SHARE", type=float)
    add("--per-cluster", "write a row for each cluster, as CSV or .tsv", "FILE")
    add("--plot", "draw one run's heat map, or a leaderboard (.png, .svg, .pdf)", "FILE")
    add("--save-table", "write one run's contingency table", "FILE")
    add("--quiet", "no progress, and no notes on what was read", action="store_true")

    group = parser.add_argument_group("resources")
    add("--threads", "default: every CPU", "N", type=int)
    memory = f"for joining; the rest goes to TMPDIR (default: {DEFAULT_MEMORY_LIMIT})"
    add("--memory-limit", memory, "SIZE")
    return parser


def parse(words: Sequence[str] | None) -> argparse.Namespace:
    """The flags, with `files` as `FileArgument`s, a `request`, and the memory limit in bytes."""
    parser, words = _parser(), list(_unambiguous(sys.argv[1:] if words is None else words))
    arguments = parser.parse_intermixed_args(words)
    if not arguments.list_metrics:
        try:
            _settle_files(arguments)
            _settle_request(arguments)
            _settle_intervals(arguments)
            _settle_reading(arguments)
        except (ValueError, LookupError) as error:
            parser.error(str(error))
    flags = [word.partition("=")[0] for word in words]
    arguments.warnings = [
        f"Only the last {flag} counts. For several runs, write FILE:ONE,TWO."
        for flag in ("--label-column", "--truth-label-column")
        if flags.count(flag) > 1
    ]
    return arguments


def _unambiguous(words: Sequence[str]) -> Iterator[str]:
    """argparse would take a file for the metric of --sort, and -:COLUMN for a flag."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word == "--sort" and following not in METRICS and _is_file(following):
            word += "="
        yield f"={word}" if word.startswith(f"{STANDARD_INPUT}:") else word


def _is_file(word: str) -> bool:
    is_odd_name = not re.fullmatch(r"[\w-]*", word)
    return word not in _RANKED and (is_odd_name or word == STANDARD_INPUT or os.path.exists(word))


def _expanded(word: str, lists: list[str]) -> list[str]:
    if not word.startswith("@") or os.path.lexists(FileArgument.of(word).path):
        return [word]
    lists.append(path := word[1:])
    with blaming(word):
        data = sys.stdin.buffer.read() if path == STANDARD_INPUT else Path(path).read_bytes()
    lines = [line.strip() for line in os.fsdecode(data).removeprefix("\ufeff").splitlines()]
    if not any(lines):
        raise ValueError(f"{word} lists no file.")
    return [line for line in lines if line and not line.startswith("# ")]


def _settle_files(arguments: argparse.Namespace) -> None:
    lists: list[str] = []
    words, arguments.tables = (
        [line for word in given or () for line in _expanded(word, lists)]
        for given in (arguments.files, arguments.tables)
    )
    words[:0] = filter(None, [arguments.points])
    if bool(arguments.tables) == bool(words) or len(words) == 1:
        raise ValueError(
            "Give a TRUTH file or --points, and at least one PRED file; or --tables alone."
        )
    arguments.files = list(map(FileArgument.of, words))
    first, *runs = arguments.files or [None]
    if arguments.points and first and not first.part and any(x.path == first.path for x in runs):
        raise ValueError(f"{first.path} has runs too. Choose its coordinates, as in FILE:x,y.")
    inputs = [*lists, *arguments.tables, *(file.path for file in arguments.files)]
    taken = set(map(_identity, inputs))
    arguments.target = None if arguments.target == "-" else arguments.target
    outputs = arguments.target, arguments.save_table, arguments.per_cluster, arguments.plot
    for path in filter(None, outputs):
        folders = map(str, Path(path).resolve().parents if os.path.isfile(path) else ())
        if taken & set(map(_identity, [path, *folders])):
            raise ValueError(f"Writing {path} would overwrite another of the files. Rename it.")
        if not os.path.isdir(os.path.dirname(path) or "."):
            raise ValueError(f"The folder of {path} does not exist. Create it.")
        taken.add(_identity(path))
    style = Path(arguments.target or "").suffix.lower()[1:]
    if style in ("gz", "bz2", "xz", "zst", "xlsx", "parquet"):
        raise ValueError(f"-o writes plain text, not .{style}. Name it .csv, .tsv or .json.")
    arguments.output = arguments.output or (style if style in STYLES else "table")


def _identity(path: str) -> object:
    """The same under any name of a file: a link, or another letter case."""
    try:
        status = os.stat(0 if path == STANDARD_INPUT else path)
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def _default_and_known(arguments: argparse.Namespace) -> tuple[Sequence[str], Collection[str]]:
    if arguments.points:
        return DEFAULT_INDICES, INDICES
    if arguments.overlap == "keep":
        return DEFAULT_COVER_METRICS, COVER_METRICS
    return DEFAULT_METRICS, METRICS


def _refuse_any(arguments: argparse.Namespace, names: Sequence[str], why: str) -> None:
    for name in names:
        if getattr(arguments, name) not in (None, []):
            raise ValueError(f"--{name.replace('_', '-')} {why}.")


def _settle_request(arguments: argparse.Namespace) -> None:
    default, known = _default_and_known(arguments)
    typed = " ".join(default) if arguments.metrics is None else arguments.metrics
    names = typed.replace(",", " ").split()
    names = list(known) if names == ["all"] else names
    if arguments.sort and arguments.sort not in _RANKED:
        raise ValueError(f"--sort takes a metric that has a better end, not {arguments.sort!r}.")
    names += [arguments.sort] if arguments.sort else []
    rules = [rule.strip() for rule in arguments.unassigned.split(",")]
    unassigned = rules if rules[1:] else rules[0]
    if not arguments.points and (arguments.distance or set(names) & set(INDICES)):
        raise ValueError(f"--distance, {', '.join(INDICES)} need --points.")
    for_covers = [x for x in names if x in COVER_METRICS]
    for_covers += ["--n-items"] * (arguments.n_items is not None)
    for_covers += ["--unassigned keep"] * ("keep" in rules)
    if for_covers and arguments.overlap != "keep":
        raise ValueError(f"{for_covers[0]} needs --overlap keep.")
    if not arguments.overlap and (arguments.label_separator or arguments.truth_label_separator):
        raise ValueError("--label-separator needs --overlap, unless it is ''.")
    if arguments.overlap:
        _refuse_any(arguments, ["tables"], "have no ids, so --overlap does not apply")
    noise = UNSTATED if arguments.noise_pred is None else None  # Each file's form comes later.
    if arguments.points:
        _refuse_any(arguments, _NEED_A_TRUTH, "needs a truth, not --points")
        request = Request.internal(names, arguments.distance or "euclidean", noise, ",".join(rules))
    elif arguments.overlap == "keep":
        _refuse_any(arguments, _NEED_LABELS, "needs one label for each item, not --overlap keep")
        if arguments.average_method != "arithmetic":
            raise ValueError("--average-method is for nmi and ami, not --overlap keep.")
        request = Request.overlapping(names, unassigned)
    else:
        policies = policies_of(None, noise, unassigned)
        request = Request.of(names, policies, arguments.average_method, arguments.base)
        request = for_unit(request, arguments.intervals) if arguments.intervals else request
    if arguments.tables and (arguments.group_column or arguments.truth_group_column):
        raise ValueError("--tables have no groups. Leave out --group-column.")
    if arguments.sort and arguments.sort not in request.metrics:
        raise ValueError(f"--sort {arguments.sort} is not among the metrics that can be given.")
    arguments.request = request
    checked_min_coverage(arguments.min_coverage)
    if arguments.min_coverage is not None and arguments.sort is None and not arguments.intervals:
        raise ValueError("--min-coverage needs --sort or --intervals.")
    arguments.leading = arguments.sort or next((x for x in request.metrics if x in _RANKED), None)
    if arguments.sort == "":
        arguments.sort = arguments.leading
        if not arguments.sort:
            raise ValueError("--sort needs one of the --metrics to have a better end.")


def _settle_intervals(arguments: argparse.Namespace) -> None:
    if arguments.level is not None and not arguments.intervals:
        raise ValueError("--level needs --intervals.")
    arguments.level = checked_level(DEFAULT_LEVEL if arguments.level is None else arguments.level)
    if arguments.intervals == "groups" and (arguments.tables or arguments.per_cluster):
        raise ValueError("--intervals groups does not go with --tables or --per-cluster.")


def _settle_reading(arguments: argparse.Namespace) -> None:
    for prefix in "", "truth_":
        header, n_rows = (getattr(arguments, prefix + x) for x in ("header", "header_rows"))
        if None not in (header, n_rows) and header != bool(n_rows):
            raise ValueError("--header-rows contradicts --header or --no-header. Give one.")
        io.TextIOWrapper(io.BytesIO(), getattr(arguments, f"{prefix}encoding") or "utf-8")
    if arguments.threads is not None and arguments.threads < 1:
        raise ValueError("--threads must be at least 1.")
    limit = (arguments.memory_limit or DEFAULT_MEMORY_LIMIT).upper()
    if not (size := re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT])(?:(I)?B)?", limit)):
        raise ValueError("--memory-limit must be a size such as 500MB or 4GB.")
    arguments.memory_limit = float(size[1]) * (1024 if size[3] else 1000) ** " KMGT".index(size[2])
