"""From the command's words to its arguments. This loads neither Numba nor Arrow."""

import argparse
import os
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from fastcluster_metrics import read
from fastcluster_metrics._api.reading import IfPresent, OnlyOverlap, Pattern, has_fields
from fastcluster_metrics._files import STANDARD_INPUT, naming_file
from fastcluster_metrics._messages import Message
from fastcluster_metrics._registry import (
    COVER_METRICS,
    DEFAULT_COVER_METRICS,
    DEFAULT_INDICES,
    DEFAULT_METRICS,
    INDICES,
    METRICS,
    OBJECT_METRICS,
    REGISTRY,
)

from .arguments import STYLES, new_parser
from .conflicts import check_objects_and_changes, check_suite, check_together
from .messages import as_flags

_RANKED = [name for name, metric in REGISTRY.items() if metric.best]
_READING = ["format", "skip", "skip_footer", "separator", "encoding", "id_column"]
_READING += ["label_separator", "cluster_names", "two_tables", "verbatim"]
# Endings that promise another format than plain text.
_NOT_TEXT = "gz bz2 xz zst zip xls xlsx ods parquet feather h5 npy npz pkl html htm pdf png svg"
_PAGES, _TABLES = ("html", "htm"), ("per_cluster", "moved", "diff")
_COLUMNS = "label_column", "weight_column", "group_column"


def parse(words: Sequence[str] | None) -> argparse.Namespace:
    """The flags, with `files` as `Labels`, and `metrics` as a list of names."""
    parser, words = new_parser(), list(_unambiguous(sys.argv[1:] if words is None else words))
    arguments = parser.parse_intermixed_args(words)
    if arguments.compile and len(words) > 1:
        parser.error("--compile takes no file and no other flag.")
    if not (arguments.list_metrics or arguments.compile):
        try:
            _settle_files(arguments)
            _settle_outputs(arguments)
            check_objects_and_changes(arguments)
            _settle_metrics(arguments)
            check_together(arguments)
            check_suite(arguments)
        except ValueError as error:
            parser.error(Message(error).spelled(as_flags))
    return arguments


def _unambiguous(words: Sequence[str]) -> Iterator[str]:
    """argparse would take a file for the metric of --sort, and -:COLUMN for a flag."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word == "--sort" and following not in REGISTRY and _is_file(following):
            word += "="
        yield f"={word}" if word.startswith(f"{STANDARD_INPUT}:") else word


def _is_file(word: str) -> bool:
    return not re.fullmatch(r"[\w-]*", word) or word == STANDARD_INPUT or os.path.exists(word)


def _expanded(word: str, lists: list[str]) -> list[str]:
    if not word.startswith("@") or os.path.lexists(read(word).path):
        return [word]
    lists.append(path := word[1:])
    with naming_file(word):
        data = sys.stdin.buffer.read() if path == STANDARD_INPUT else Path(path).read_bytes()
    lines = [line.strip() for line in os.fsdecode(data).removeprefix("\ufeff").splitlines()]
    if not any(lines):
        raise ValueError(f"{word} lists no file.")
    return [line for line in lines if line and not line.startswith("# ")]


def _settle_files(arguments: argparse.Namespace) -> None:
    arguments.lists = []
    words, arguments.tables = (
        [line for word in given or () for line in _expanded(word, arguments.lists)]
        for given in (arguments.files, arguments.tables)
    )
    words[:0] = filter(None, [arguments.points])
    has_only_runs = arguments.stability or arguments.pairwise
    is_lacking = bool(arguments.tables) == bool(words) or (len(words) == 1 and not has_only_runs)
    if is_lacking and (words or not arguments.earlier):
        raise ValueError(
            "Give a TRUTH file or --points, and at least one PRED file; or --tables alone."
        )
    runs = _reading(arguments, "")
    first = runs if has_only_runs else _reading(arguments, "truth_")
    files = arguments.files = [read(x, **runs if place else first) for place, x in enumerate(words)]
    arguments.is_suite = any(has_fields(file.path) for file in files)
    if arguments.points and not files[0].part and any(x.path == files[0].path for x in files[1:]):
        raise ValueError(f"{files[0].path} has runs too. Choose its coordinates, as in FILE:x,y.")


def _reading(arguments: argparse.Namespace, prefix: str) -> dict[str, Any]:
    """The keywords of `read`. A flag with the prefix comes before the one for all files."""
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    given |= {name: ",".join(given[name]) for name in given if name.endswith("label_column")}
    shared = {name: given[name] for name in (*_READING, *_COLUMNS) if name in given}
    # Weights and groups may be in either file, and the runs' column need not be in the truth.
    for name in shared.keys() & (_COLUMNS if prefix else _COLUMNS[1:]):
        shared[name] = IfPresent(shared[name])
    if prefix and arguments.points:
        shared.pop("label_column", None)
    own = {x: given[prefix + x] for x in (*_READING, *_COLUMNS) if prefix and prefix + x in given}
    of_header = "header", "header_rows"
    prefix = prefix if any(prefix + name in given for name in of_header) else ""
    own |= {name: given.get(prefix + name) for name in of_header}
    overlap = "drop" if arguments.overlap == "drop" else None
    overlap = OnlyOverlap("drop") if _drops_by_default(arguments) else overlap
    limit, flatten = arguments.memory_limit, arguments.flatten
    return shared | own | {"overlap": overlap, "flatten": flatten, "memory_limit": limit}


def _drops_by_default(arguments: argparse.Namespace) -> bool:
    """--overlap drop needs no policy, unless noise is named too, or there is no truth."""
    others = "unassigned", "noise_true", "noise_pred", "stability", "pairwise"
    return arguments.overlap == "drop" and not any(getattr(arguments, name) for name in others)


def _settle_outputs(arguments: argparse.Namespace) -> None:
    inputs = [*arguments.lists, *arguments.tables, *(file.path for file in arguments.files)]
    inputs += filter(None, [*(arguments.earlier or ()), arguments.baseline])
    arguments.target = None if arguments.target == "-" else arguments.target
    outputs = [getattr(arguments, name) for name in ("target", "save_table", "plot", *_TABLES)]
    if arguments.is_suite and any(map(os.path.exists, filter(None, outputs))):
        inputs += [path for file in arguments.files for path in Pattern(file).paths()]
    taken = set(map(_identity, inputs))
    for path in filter(None, outputs):
        folders = map(str, Path(path).resolve().parents if os.path.isfile(path) else ())
        if taken & set(map(_identity, [path, *folders])):
            raise ValueError(f"Writing {path} would overwrite another of the files. Rename it.")
        if not os.path.isdir(os.path.dirname(path) or "."):
            raise ValueError(f"The folder of {path} does not exist. Create it.")
        taken.add(_identity(path))
    style, *of_tables = (
        Path(getattr(arguments, name) or "").suffix.lower()[1:] for name in ("target", *_TABLES)
    )
    arguments.draws_diff = of_tables[_TABLES.index("diff")] in _PAGES
    arguments.writes_page = style in _PAGES
    if arguments.writes_page and (arguments.output or arguments.stability or arguments.pairwise):
        raise ValueError("A report in HTML does not go with --output, --stability or --pairwise.")
    if style in _NOT_TEXT.split() and not arguments.writes_page:
        raise ValueError(f"-o does not write .{style}. Name it .csv, .tsv, .json or .html.")
    for name, ending in zip(_TABLES, of_tables, strict=True):
        if ending in [*_NOT_TEXT.split(), "json"] and not (name == "diff" and ending in _PAGES):
            raise ValueError(
                f"--{name.replace('_', '-')} does not write .{ending}. Name it .csv or .tsv."
            )
    arguments.output = arguments.output or (style if style in STYLES else "table")


def _identity(path: str) -> object:
    """The same under any name of a file: a link, or another letter case."""
    try:
        status = os.stat(0 if path == STANDARD_INPUT else path)
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def known_metrics(arguments: argparse.Namespace) -> tuple[Collection[str], Sequence[str]]:
    """The metrics that can be asked for, and the default ones."""
    if arguments.iou:
        return OBJECT_METRICS, list(OBJECT_METRICS)
    if arguments.points:
        return INDICES, DEFAULT_INDICES
    if arguments.overlap == "keep":
        return COVER_METRICS, DEFAULT_COVER_METRICS
    return METRICS, ["ari"] if arguments.stability or arguments.pairwise else DEFAULT_METRICS


def _settle_metrics(arguments: argparse.Namespace) -> None:
    known, default = known_metrics(arguments)
    typed = " ".join(default) if arguments.metrics is None else arguments.metrics
    names = typed.replace(",", " ").split()
    is_all = names == ["all"]
    names = list(known) if is_all else names
    if arguments.sort and arguments.sort not in _RANKED:
        raise ValueError(f"--sort takes a metric that has a better end, not {arguments.sort!r}.")
    arguments.metrics = list(
        dict.fromkeys([*names, *filter(None, [arguments.sort, arguments.rank])])
    )
    arguments.asks_for_all = is_all and arguments.metrics == names
    arguments.leading = (
        arguments.sort or (arguments.iou and "f1") or next((x for x in names if x in _RANKED), None)
    )
    if arguments.sort == "":
        arguments.sort = arguments.leading
        if not arguments.sort:
            raise ValueError("--sort needs one of the --metrics to have a better end.")
    default_rule = "drop" if _drops_by_default(arguments) else "raise"
    rules = [rule.strip() for rule in (arguments.unassigned or default_rule).split(",")]
    arguments.unassigned = tuple(rules) if rules[1:] else rules[0]
