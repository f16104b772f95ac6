"""Counting the objects that instance masks found and missed."""

from collections.abc import Iterable
from typing import Any

from fastcluster_metrics._context import Context
from fastcluster_metrics._io.labels import handle_of
from fastcluster_metrics._io.patterns import has_fields
from fastcluster_metrics._labels.ids import Align, check_align
from fastcluster_metrics._results.leaderboard import Leaderboard
from fastcluster_metrics._scoring.instances import (
    IMAGE,
    Image,
    ObjectRequest,
    from_suite,
    images_of,
)
from fastcluster_metrics._scoring.request import label_request
from fastcluster_metrics._scoring.runner import OnError
from fastcluster_metrics._scoring.suite import score_suite
from fastcluster_metrics._scoring.suite_plan import Plan
from fastcluster_metrics._table.policy import Noise

from .suite import suite_settings


def evaluate_instances(
    true: Any,
    pred: Any = None,
    /,
    iou: float | Iterable[float] = 0.5,
    background: Noise = 0,
    ignore: Noise = None,
    per_image: bool = False,
    *,
    align: Align = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Leaderboard:
    """Count the objects that were found, invented and missed, at each threshold of IoU.

    Objects are matched one to one: the most pairs whose IoU reaches the threshold, and among those
    matchings the one with the largest total IoU. That is exact at any threshold.

    Parameters
    ----------
    true, pred : array-like, file, list of those, or pattern
        Masks in which each object has its own label. An array is one image or volume, in memory,
        stored or in Dask. A list is a batch, and so are patterns such as "masks/{image}.tif".
        `true` alone may be a `Contingency`, or a list of those.
    iou : float or iterable of float, default=0.5
        The least intersection over union of a match. Each is above 0, and gets its own row.
    background : label, list of labels or None, default=0
        What is no object, on both sides. A null label never is.
    ignore : label or list of labels, optional
        The items with these true labels are left out, such as 255 for "void".
    per_image : bool, default=False
        Whether each image has its own rows. By default, the counts of all images are pooled.
    align : {"id", "position"}, optional
        As for `evaluate`.
    n_threads : int, optional
        By default, the CPUs that the process may use. No score depends on it.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Leaderboard
        A row for each threshold, or each (image, threshold). Its columns are the numbers of matches
        ``tp``, of false objects ``fp`` and of missed ones ``fn``; ``precision``, ``recall`` and
        ``f1``; the ``threat_score``, tp/(tp + fp + fn); ``sq``, the matches' mean IoU; and ``pq``,
        which is ``sq`` times ``f1``. With no object on either side, every score is 1.

    Examples
    --------
    >>> true, pred = [1, 1, 1, 0, 2, 2, 0, 0], [5, 5, 0, 0, 6, 6, 0, 7]
    >>> board = evaluate_instances(true, pred, iou=[0.5, 0.75])
    >>> board["tp"].tolist(), board["fp"].tolist(), board["f1"].tolist()
    ([2, 1], [1, 2], [0.8, 0.4])
    """
    if (handle := handle_of(true)) and has_fields(handle.options.argument.path):
        options: dict[str, Any] = {
            "align": align,
            "n_threads": n_threads,
            "progress": progress,
            "on_error": "raise",
        }
        return evaluate_instances_many(true, pred, iou, background, ignore, per_image, **options)
    request, context = ObjectRequest.of(iou, background, ignore), Context(n_threads, progress)
    check_align(align)
    images = list(images_of(true, pred, request, align, context))
    if per_image:
        return request.board({(x,): image for x, image in enumerate(images)}, (IMAGE,), (IMAGE,))
    return request.board({(): Image.pooled(images)}, ())


def evaluate_instances_many(
    truths: Any,
    runs: Any,
    /,
    iou: float | Iterable[float] = 0.5,
    background: Noise = 0,
    ignore: Noise = None,
    per_image: bool = False,
    *,
    align: Align = None,
    on_error: OnError = "nan",
    executor: Any = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Leaderboard:
    """`evaluate_instances` for several methods, or for folders of masks.

    Parameters
    ----------
    truths, runs : pattern, list of patterns, or mapping
        As for `evaluate_suite`, where each dataset is an image or a volume.
    iou : float or iterable of float, default=0.5
        The least intersection over union of a match. Each is above 0, and gets its own row.
    background : label, list of labels or None, default=0
        What is no object, on both sides. A null label never is.
    ignore : label or list of labels, optional
        The items with these true labels are left out, such as 255 for "void".
    per_image : bool, default=False
        Whether each image has its own rows. By default, the counts of all images are pooled.
    align : {"id", "position"}, optional
        As for `evaluate`.
    on_error : {"nan", "raise"}, default="nan"
        A bad or lacking mask gives NaN and its reason, also to the pooled rows of its method.
    executor : concurrent.futures.Executor or distributed.Client, optional
        As for `evaluate_suite`.
    n_threads : int, optional
        By default, the CPUs that the process may use. No score depends on it.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Leaderboard
        With the keys of a suite and then ``iou``; those of the images only with `per_image`.

    Examples
    --------
    >>> runs = {"cells": {"merged": [1, 1, 0, 1, 1], "right": [4, 4, 0, 3, 3]}}
    >>> board = evaluate_instances_many({"cells": [1, 1, 0, 2, 2]}, runs)
    >>> board.names, board["fn"].tolist()
    ((('merged', 0.5), ('right', 0.5)), [1, 0])
    """
    request = ObjectRequest.of(iou, background, ignore)
    counting = label_request("n_true_clusters", "max", 2, None, None, "cluster")
    settings, context = suite_settings(
        counting, align, on_error, True, executor, n_threads, progress
    )
    plan = Plan.of(truths, runs)
    tables = score_suite(plan, None, None, settings._replace(needs_all=True), executor, context)
    return from_suite(tables, request, per_image, on_error == "raise", context)
