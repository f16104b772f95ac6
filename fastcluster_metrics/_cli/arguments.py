"""The command's arguments. Parsing them loads neither Numba nor DuckDB."""

import argparse
import math
import os
import re
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from fastcluster_metrics import __version__
from fastcluster_metrics._api.request import Request, policies_of
from fastcluster_metrics._metrics.information import AVERAGE_METHODS
from fastcluster_metrics._metrics.registry import DEFAULT_METRICS, METRICS

from .errors import printable

COMMAND = "fastcluster-metrics"
FORMATS = "labels", "table", "mmseqs", "members", "cdhit", "cami"


class FileOptions(NamedTuple):
    """How to read the truth, or a prediction."""

    is_truth: bool
    by_position: bool
    format: str | None
    header: bool | None
    id_column: str | None
    label_column: str | None
    weight_column: str | None

    @classmethod
    def of(cls, arguments: argparse.Namespace, is_truth: bool) -> "FileOptions":
        given = vars(arguments)
        own = {name: given[f"truth_{name}"] if is_truth else None for name in cls._fields[2:]}
        chosen = {name: given[name] if value is None else value for name, value in own.items()}
        return cls(is_truth, arguments.align == "position", **chosen)

    def flag(self, name: str) -> str:
        return f"--truth-{name}" if self.is_truth else f"--{name}"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {printable(message)} (see {COMMAND} --help)\n")


def _parser() -> _Parser:
    parser = _Parser(
        COMMAND,
        usage="%(prog)s [options] TRUTH PRED [PRED ...]\n"
        "       %(prog)s [options] --tables FILE [FILE ...]",
        description="Score clusterings against a truth. A file has one label per line, or is a "
        "table of ids and labels (CSV, TSV, spaces; .gz, .zst; .parquet) or an array (.npy, .npz).",
        epilog="Exit status: 0 if all runs were scored, 1 if only some were, 2 if none was.",
        allow_abbrev=False,
    )
    parser.add_argument("files", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--version", action="version", version=f"{COMMAND} {__version__}")

    reading = "These apply to every file; each has a --truth- form, such as --truth-no-header."
    add = parser.add_argument_group("reading", reading).add_argument
    for prefix in "", "truth-":

        def shown(text: str, hidden: bool = bool(prefix)) -> str:
            return argparse.SUPPRESS if hidden else text

        header = f"{prefix}header".replace("-", "_")
        add(f"--{prefix}format", choices=FORMATS, help=shown("the layout of a text file"))
        add(
            f"--{prefix}header",
            action="store_const",
            const=True,
            help=shown("the first row has names"),
        )
        add(
            f"--{prefix}no-header",
            action="store_const",
            const=False,
            dest=header,
            help=shown("it is data"),
        )
        for noun, default in ("id", "the first"), ("label", "all others"), ("weight", "none"):
            text = f"a name, or a number from 1 (default: {default})"
            add(f"--{prefix}{noun}-column", metavar="COLUMN", help=shown(text))

    add = parser.add_argument_group("scoring").add_argument
    add(
        "--align",
        choices=("id", "position"),
        help="'position' pairs rows, and reads every column as a run",
    )
    add("--tables", nargs="+", metavar="FILE", help="sum and score tables from --save-table")
    add(
        "--metrics",
        metavar="NAMES",
        default=",".join(DEFAULT_METRICS),
        help="separated by commas, or 'all' (default: %(default)s)",
    )
    add("--list-metrics", action="store_true", help="show each metric and its better end")
    add("--average-method", choices=AVERAGE_METHODS, default="arithmetic", help="of nmi and ami")
    add("--base", type=float, default=math.e, help="of the logarithm; 2 gives bits (default: e)")
    add("--noise-true", metavar="LABEL", help="the true label that means 'no cluster'")
    add("--noise-pred", metavar="LABEL", help="the same for predictions, such as -1")
    add(
        "--unassigned",
        metavar="POLICY",
        default="raise",
        help="drop, singletons or cluster; or two, as in drop,singletons (default: refuse)",
    )

    add = parser.add_argument_group("output").add_argument
    add(
        "--output",
        choices=("table", "json", "csv", "tsv"),
        default="table",
        help="all but 'table' have full precision",
    )
    add(
        "--sort",
        nargs="?",
        const="",
        metavar="METRIC",
        help="best run first (default: by the first metric)",
    )
    add("--per-cluster", metavar="FILE", help="write a row for each cluster, as CSV or .tsv")
    add(
        "--plot",
        metavar="FILE",
        help="draw one run's heat map, or a leaderboard (.png, .svg, .pdf)",
    )
    add("--save-table", metavar="FILE", help="write one run's contingency table")
    add("--quiet", action="store_true", help="no progress, and no notes on what was read")

    add = parser.add_argument_group("resources").add_argument
    add("--threads", type=int, metavar="N", help="default: every CPU")
    add(
        "--memory-limit", metavar="SIZE", help="for joining, such as 500MB; the rest goes to TMPDIR"
    )
    return parser


def parse(words: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    arguments = parser.parse_intermixed_args(words)
    if not arguments.list_metrics:
        try:
            _check(arguments)
        except ValueError as error:
            parser.error(str(error))
    return arguments


def _check(arguments: argparse.Namespace) -> None:
    """Refuse what can be refused before any file is read."""
    names = arguments.metrics.replace(",", " ").split()
    rules = [rule.strip() for rule in arguments.unassigned.split(",")]
    policies = policies_of(None, None, rules if rules[1:] else rules[0])
    metrics = "all" if names == ["all"] else names
    arguments.request = Request.of(metrics, policies, arguments.average_method, arguments.base)
    if arguments.sort is not None:
        ranked = [name for name in arguments.request.metrics if METRICS[name].best]
        arguments.sort = arguments.sort or next(iter(ranked), "")
        if arguments.sort not in ranked:
            raise ValueError(
                f"--sort takes one of the --metrics that has a better end, not {arguments.sort!r}."
            )
    if bool(arguments.tables) == bool(arguments.files) or len(arguments.files) == 1:
        raise ValueError("Give a TRUTH file and at least one PRED file, or --tables alone.")
    if arguments.threads is not None and arguments.threads < 1:
        raise ValueError("--threads must be at least 1.")
    if arguments.memory_limit and not re.fullmatch(
        r"(?i)\d+(\.\d+)? ?[KMGT](i?B)?", arguments.memory_limit
    ):
        raise ValueError("--memory-limit must be a size such as 500MB or 4GB.")
    taken = {os.path.realpath(path) for path in arguments.files or arguments.tables}
    for path in filter(None, (arguments.save_table, arguments.per_cluster, arguments.plot)):
        if os.path.realpath(path) in taken:
            raise ValueError(f"Writing {path} would overwrite another of the files. Rename it.")
        if not os.path.isdir(os.path.dirname(path) or "."):
            raise ValueError(f"The folder of {path} does not exist. Create it.")
        taken.add(os.path.realpath(path))
