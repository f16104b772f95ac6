"""Refusing flags that do not go together, or that the others leave without effect."""

import argparse
import math
import os
from collections.abc import Sequence
from pathlib import Path

from fastcluster_metrics._files import STANDARD_INPUT
from fastcluster_metrics._registry import COVER_METRICS, INDICES

from .arguments import DEFAULT_LEVEL

_NEED_LABELS = ["weight_column", "truth_weight_column", "group_column", "truth_group_column"]
_NEED_LABELS += ["per_cluster", "save_table", "intervals"]
_NEED_A_TRUTH = "noise_true", *_NEED_LABELS


def _refuse_any(arguments: argparse.Namespace, names: Sequence[str], why: str) -> None:
    for name in names:
        if getattr(arguments, name) not in (None, [], False):
            raise ValueError(f"--{name.replace('_', '-')} {why}.")


def check_together(arguments: argparse.Namespace) -> None:
    names, keeps_overlap = arguments.metrics, arguments.overlap == "keep"
    if not arguments.points and (
        arguments.distance or arguments.estimate or set(names) & set(INDICES)
    ):
        raise ValueError(f"--distance, --estimate, {', '.join(INDICES)} need --points.")
    for_covers = [x for x in names if x in COVER_METRICS]
    for_covers += ["--n-items"] if arguments.n_items is not None else []
    for_covers += ["--unassigned keep"] if "keep" in arguments.unassigned else []
    if for_covers and not keeps_overlap:
        raise ValueError(f"{for_covers[0]} needs --overlap keep.")
    if not arguments.overlap and (arguments.label_separator or arguments.truth_label_separator):
        raise ValueError("--label-separator needs --overlap, unless it is ''.")
    if arguments.overlap:
        _refuse_any(arguments, ["tables"], "have no ids, so --overlap does not apply")
    if arguments.points:
        _refuse_any(arguments, ["overlap", *_NEED_A_TRUTH], "needs a truth, not --points")
    if keeps_overlap:
        labelled = [*_NEED_LABELS, "stability", "pairwise"]
        _refuse_any(arguments, labelled, "needs one label for each item, not --overlap keep")
        if arguments.align == "position":
            raise ValueError("--overlap keep needs ids. Leave out --align position.")
        if arguments.average_method != "arithmetic":
            raise ValueError("--average-method is for nmi and ami, not --overlap keep.")
    if arguments.stability or arguments.pairwise:
        unused = [*_NEED_A_TRUTH, "points", "tables", "sort", "keep_failed", "rank", "baseline"]
        unused += [x for x in vars(arguments) if x.startswith("truth_")]
        unused += ["pairwise", "plot"] if arguments.stability else []
        _refuse_any(arguments, unused, "does not go with --stability or --pairwise")
        if names[1:]:
            raise ValueError("--stability and --pairwise take one metric.")
    if arguments.tables and (arguments.group_column or arguments.truth_group_column):
        raise ValueError("--tables have no groups. Leave out --group-column.")
    names_a_best = arguments.sort or arguments.intervals or arguments.rank or arguments.writes_page
    if arguments.min_coverage is not None and not names_a_best:
        raise ValueError("--min-coverage needs --sort, --rank or --intervals.")
    if not 0 <= (arguments.min_coverage or 0) <= 1:
        raise ValueError("--min-coverage must be from 0 to 1.")
    if arguments.level is not None and not (arguments.intervals or arguments.rank):
        raise ValueError("--level needs --intervals or --rank.")
    arguments.level = DEFAULT_LEVEL if arguments.level is None else arguments.level
    if arguments.intervals == "groups" and (arguments.tables or arguments.per_cluster):
        raise ValueError("--intervals groups does not go with --tables or --per-cluster.")
    if arguments.threads is not None and arguments.threads < 1:
        raise ValueError("--threads must be at least 1.")


def check_suite(arguments: argparse.Namespace) -> None:
    if not arguments.rank:
        for_rank = ["best_of", "mean_of", "datasets", "methods", "missing", "direction"]
        _refuse_any(arguments, for_rank, "needs --rank METRIC")
        if arguments.earlier:
            raise ValueError("--with needs --rank METRIC.")
    elif arguments.sort or arguments.intervals:
        raise ValueError("--rank does not go with --sort or --intervals.")
    if arguments.tolerance is not None and not arguments.baseline:
        raise ValueError("--tolerance needs --baseline FILE.")
    if not 0 <= (arguments.tolerance or 0) < math.inf:
        raise ValueError("--tolerance must be 0 or more.")
    for path in filter(None, [*(arguments.earlier or ()), arguments.baseline]):
        if path != STANDARD_INPUT and not os.path.exists(path):
            raise ValueError(f"{path} does not exist. Check the path.")
    if not (arguments.files or arguments.tables):
        _refuse_any(arguments, ["baseline", "per_cluster", "save_table"], "needs files to score")
    if not arguments.is_suite:
        _refuse_any(arguments, ["scheduler"], "needs a suite, whose paths have a {dataset}")
        return
    unused = ["points", "stability", "pairwise", "intervals", "save_table"]
    _refuse_any(arguments, unused, "does not go with a suite")
    _refuse_any(arguments, ["sort"], "is for one dataset. For a suite, use --rank METRIC")
    if arguments.overlap == "keep":
        raise ValueError("--overlap keep does not go with a suite.")
    if arguments.plot and not arguments.rank:
        raise ValueError("--plot of a suite needs --rank METRIC.")
    arguments.keep_failed = True  # A ranking of this output must see what failed.


def check_objects_and_changes(arguments: argparse.Namespace) -> None:
    other_jobs = ["points", "tables", "stability", "pairwise", "intervals"]
    other_jobs += ["overlap"] if arguments.overlap == "keep" else []
    if arguments.iou:
        unused = ["metrics", "unassigned", "sort", "per_cluster", "save_table", "diff", "moved"]
        if not arguments.rank:
            _refuse_any(arguments, ["plot"], "with --iou needs --rank METRIC")
        elif arguments.baseline and not arguments.per_image:
            raise ValueError("--rank scores each image, so --baseline needs --per-image here.")
        if any(
            os.path.isdir(x.path) and any(Path(x.path).glob("*.[tp][in][fg]*"))
            for x in arguments.files
        ):
            raise ValueError("For folders of masks, give patterns, as in 'masks/{image}.tif'.")
        _refuse_any(arguments, [*other_jobs, *unused], "does not go with --iou")
        _refuse_any(arguments, ["noise_true", "noise_pred"], "is --background with --iou")
    else:
        _refuse_any(arguments, ["background", "ignore", "per_image"], "needs --iou")
    if "-" in (arguments.diff, arguments.moved):
        raise ValueError("--diff and --moved take a file. For standard output, give /dev/stdout.")
    arguments.lists_changes = bool(arguments.diff or arguments.moved)
    arguments.has_policy = arguments.unassigned is not None
    if arguments.lists_changes:
        _refuse_any(arguments, other_jobs, "does not go with --diff or --moved")
        if arguments.is_suite or len(arguments.files) != 2:
            raise ValueError("--diff and --moved take two files: the old clustering, and the new.")
