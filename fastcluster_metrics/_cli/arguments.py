"""The command's flags and their help."""

import argparse
import math
from typing import Any, NoReturn

from fastcluster_metrics import __version__
from fastcluster_metrics._api.ranks import MISSING
from fastcluster_metrics._api.reading import FORMAT_NAMES, SEPARATORS
from fastcluster_metrics._display import printable
from fastcluster_metrics._registry import COVER_METRICS, DEFAULT_INDICES, DEFAULT_METRICS

COMMAND = "fastcluster-metrics"
STYLES = "table", "json", "csv", "tsv"
DEFAULT_MEMORY_LIMIT, DEFAULT_LEVEL = "1GB", 0.95

_DESCRIPTION = """Score clusterings against a truth, or by their points. A file is
[NAME=][FORMAT:]PATH[:PART], where PART is a column (* matches any text) or a dataset. PATH may be
- for standard input, and @LIST stands for the files that LIST has on its lines. Paths with fields
make a suite, as in 'truths/{dataset}.csv' 'results/{method}/{dataset}.csv'."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {printable(message)} (see {COMMAND} --help)\n")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number from 0, not {text!r}")
    return int(text)


def _numbers(text: str) -> list[float]:
    try:
        return list(map(float, text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected numbers between commas, not {text!r}") from None


def new_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        COMMAND,
        usage="%(prog)s [options] TRUTH PRED [PRED ...]\n"
        "       %(prog)s [options] --points FILE PRED [PRED ...]\n"
        "       %(prog)s [options] --stability|--pairwise PRED [PRED ...]\n"
        "       %(prog)s [options] --tables FILE [FILE ...]\n"
        "       %(prog)s [options] --rank METRIC --with FILE",
        description=_DESCRIPTION,
        epilog="Exit status: 0 if all runs were scored, 1 if only some were, 2 if none was, or "
        "if no winner could be named; 3 if a row is worse than in the --baseline.",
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

    def add_either_way(name: str, if_so: str, if_not: str) -> None:
        add_for_files(name, if_so, action="store_const", const=True)
        add_for_files(f"no-{name}", if_not, action="store_const", const=False)

    reading = "These apply to every file; each has a --truth- form, such as --truth-no-header."
    group = parser.add_argument_group("reading", reading)
    add_for_files("format", f"one of {', '.join(FORMAT_NAMES)}", "FORMAT", choices=FORMAT_NAMES)
    add_either_way("header", "the first row has names", "it is data")
    add_for_files("header-rows", "the header has N rows, the first with names", "N", type=_count)
    add_for_files("skip", "ignore the first N lines", "N", type=_count)
    add_for_files("skip-footer", "ignore the last N rows; 0 keeps a total", "N", type=_count)
    add_for_files("separator", f"of cells or members: {', '.join(SEPARATORS)}", "NAME")
    add_for_files("encoding", "such as utf-16 or cp1252 (default: utf-8)", "NAME")
    column = "a name, or a number from 1 (default: {})"
    add_for_files("id-column", column.format("the first"), "COLUMN")
    add_for_files("label-column", column.format("all others"), "COLUMN", action="append")
    add_for_files("weight-column", column.format("none"), "COLUMN")
    add_for_files("group-column", "score each of its groups by itself", "COLUMN")
    separator = "with --overlap: between the labels in a cell. '' keeps each cell whole"
    add_for_files("label-separator", separator, "TEXT")
    add_either_way("cluster-names", "members follow their cluster's name", "all words are members")
    add_either_way("two-tables", "pairs link the ids of two tables", "their ids are of one")
    verbatim = "each different cell or colour is a label, however doubtful"
    add_for_files("verbatim", verbatim, action="store_const", const=True)

    group = parser.add_argument_group("scoring")
    by_position = "'position' pairs rows, and reads every column as a run"
    add("--align", by_position, choices=("id", "position"))
    add("--flatten", "every entry of an array is an item, whatever it is like", action="store_true")
    add("--tables", "sum and score tables from --save-table", "FILE", nargs="+")
    add("--points", f"in place of a truth: gives {', '.join(DEFAULT_INDICES)} by default", "FILE")
    add("--stability", "with no truth: how much the runs agree", action="store_true")
    add("--pairwise", "with no truth: score each run against every other", action="store_true")
    covers = f"for ids with several labels: keep gives {', '.join(COVER_METRICS)}; drop omits them"
    add("--overlap", covers, choices=("keep", "drop"))
    add("--n-items", "with --overlap keep: how many, with those in neither file", "N", type=_count)
    add("--distance", "of the silhouette, such as cosine (default: euclidean)", "NAME")
    estimate = "sample the silhouette, to this standard error, such as 0.005"
    add("--estimate", estimate, "ERROR", type=float)
    metrics = f"separated by commas, or 'all' (default: {','.join(DEFAULT_METRICS)})"
    add("--metrics", metrics, "NAMES")
    add("--list-metrics", "show each metric and its better end", action="store_true")
    add("--compile", "fill the cache of compiled code, as for an image", action="store_true")
    add(
        "--average-method",
        "of nmi and ami: arithmetic, geometric, min or max",
        "MEAN",
        default="arithmetic",
    )
    add("--base", "of the logarithm; 2 gives bits (default: e)", type=float, default=math.e)
    add(
        "--noise-true",
        "a true label that means 'no cluster'; may be repeated",
        "LABEL",
        action="append",
    )
    add(
        "--no-noise-true",
        "with --diff: the old -1 is a cluster",
        dest="noise_true",
        action="store_const",
        const=[],
    )
    add("--noise-pred", "the same for predictions, such as -1", "LABEL", action="append")
    no_noise = "no predicted label means that, not even -1"
    add("--no-noise-pred", no_noise, dest="noise_pred", action="store_const", const=[])
    policies = "drop, singletons or cluster; or two, as in drop,singletons (default: refuse)"
    policies += ". With --overlap keep: keep or drop"
    add("--unassigned", policies, "POLICY")
    units = "add error bars over items, clusters or groups, and mark the runs as good as the best"
    add("--intervals", units, "UNIT", choices=("items", "clusters", "groups"))
    add("--level", f"of those, or of --rank (default: {DEFAULT_LEVEL})", type=float)

    group = parser.add_argument_group("objects and changes")
    add(
        "--iou",
        "count the objects found in masks at these thresholds, as in 0.5,0.75",
        "SHARES",
        type=_numbers,
    )
    add(
        "--background",
        "the label of no object (default: 0); may be repeated",
        "LABEL",
        action="append",
    )
    add(
        "--no-background",
        "every label is an object",
        dest="background",
        action="store_const",
        const=[],
    )
    add("--ignore", "leave out the items with this true label; likewise", "LABEL", action="append")
    add("--per-image", "rows for each image of a pattern, not for their total", action="store_true")
    add("--diff", "write what became of the truth's clusters, as CSV, .tsv or .html", "FILE")
    add("--moved", "write the items that moved, or were added or removed", "FILE")

    group = parser.add_argument_group("suites")
    add("--rank", "give the methods' ranking over the datasets, in place of the rows", "METRIC")
    for flag, text in {
        "--best-of": "a method's score on a dataset is its best over this key, such as truth",
        "--mean-of": "or its mean, as over seed. The mean is taken first",
        "--datasets": "names the datasets (default: the fields that pair the files)",
        "--methods": "names the methods (default: the runs' other keys)",
    }.items():
        add(flag, text, "KEY", action="extend", type=lambda keys: keys.split(","))
    missing = f"where a method has no score: {', '.join(MISSING)}"
    add("--missing", missing, "HOW", choices=MISSING, type=lambda how: how.replace("-", "_"))
    add("--with", "rank this earlier CSV or JSON too", "FILE", dest="earlier", action="append")
    add("--direction", "the better end of a metric from elsewhere", choices=("max", "min"))
    add("--baseline", "list the rows that got worse since this CSV or JSON", "FILE")
    add("--tolerance", "by how much they may (default: 0)", "AMOUNT", type=float)
    add("--scheduler", "score the datasets on this Dask cluster", "ADDRESS")

    group = parser.add_argument_group("output")
    add("--output", "all but 'table' have full precision", choices=STYLES)
    add(
        "-o",
        "write the scores there; .json, .csv or .tsv sets --output; .html is a report",
        "FILE",
        dest="target",
    )
    add("--keep-failed", "list the failed runs too, with their reasons", action="store_true")
    add("--sort", "best run first (default: by the first metric)", "METRIC", nargs="?", const="")
    least = "with --sort, --rank or --intervals: what covers less of the items cannot be the best"
    add("--min-coverage", least, "SHARE", type=float)
    add("--per-cluster", "write a row for each cluster, as CSV or .tsv", "FILE")
    add(
        "--plot", "draw one run's heat map, a leaderboard or the ranking (.png, .svg, .pdf)", "FILE"
    )
    add("--save-table", "write one run's contingency table", "FILE")
    add("--quiet", "no progress, and no notes on what was read", action="store_true")

    group = parser.add_argument_group("resources")
    add("--threads", "default: every CPU", "N", type=int)
    memory = f"for joining; the rest goes to TMPDIR (default: {DEFAULT_MEMORY_LIMIT})"
    add("--memory-limit", memory, "SIZE", default=DEFAULT_MEMORY_LIMIT)
    return parser
