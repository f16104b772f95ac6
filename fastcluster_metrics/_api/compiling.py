"""Filling the cache of compiled code, by scoring made-up labels in each usual way."""

import tempfile
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import compiler

from .changes import diff
from .cuts import evaluate_cuts, evaluate_thresholds
from .evaluate import evaluate
from .groups import evaluate_groups
from .instances import evaluate_instances
from .internal import dbcv_score, estimate_silhouette, evaluate_internal
from .intervals import compare
from .many import evaluate_many
from .overlapping import evaluate_overlapping
from .stability import stability

_LONG = 600_000  # items, which take the paths for large arrays
_INTEGERS = "int32", "int64"


def compile_kernels(*, progress: bool = False) -> None:
    """Compile the code for the usual calls now, so that later processes only load it.

    Small jobs run without a compiler, but the first large one waits some seconds for it. Call this
    while building a container image, so that no job waits. It takes a minute or two.

    Parameters
    ----------
    progress : bool, default False
        Show a bar.

    Notes
    -----
    The code is kept beside the package, or in ``NUMBA_CACHE_DIR``, and is read from there even if
    that is read-only. It is for this model of processor. For an image that runs on others, set
    ``NUMBA_CPU_NAME`` to a level that they all have, such as ``x86-64-v3``, and
    ``NUMBA_CPU_FEATURES`` to the empty text, both here and where it runs. A rare call, such as one
    with long arrays of 16-bit labels, still compiles its own part on first use.

    Examples
    --------
    >>> compile_kernels()  # doctest: +SKIP
    """
    compiler.stop_interpreting()
    steps: list[Callable[[], None]] = [partial(_pairs, *x) for x in product(_INTEGERS, _INTEGERS)]
    steps += [_text, _matchings, _groups_and_cuts, _error_bars, _covers]
    steps += [partial(_points, dtype) for dtype in ("float32", "float64")]
    steps += [_files] if find_spec("pyarrow") else []
    with Context(progress=progress).bar(len(steps), "steps") as advance:
        for step in steps:
            step()
            advance(1)


def _labels(n_items: int, n_clusters: int, n_runs: int = 2) -> Array:
    """Runs that agree on most items."""
    rng = np.random.default_rng(0)
    runs = (n_clusters ** rng.random((n_runs, n_items))).astype(np.int64)
    return np.where(rng.random(runs.shape) < 0.3, runs, runs[0])


def _pairs(true_type: str, pred_type: str) -> None:
    for n_items, n_clusters in product((1000, _LONG), (10, 1000, 10**5)):
        first, *others = _labels(n_items, n_clusters, 3)
        true, runs = first.astype(true_type), np.stack(others).astype(pred_type)
        evaluate(true, runs[0], metrics="all", noise_pred=1, unassigned="singletons")
        evaluate(true, runs[0], noise_pred=1, unassigned="drop", sample_weight=first % 3)
        evaluate(np.sort(true), np.sort(runs[0]))
        evaluate(true, runs[0], mode="stream", chunk_size=n_items // 4)
        evaluate_many(true, runs)
        stability(runs)
        diff(true, runs[0])
        evaluate_instances(true, runs[0], iou=0.001)
    stability(_labels(2**14, 3, 20).astype(pred_type) // 2)
    stability(np.tile(_labels(100, 10, 20).astype(pred_type), 100))


def _text() -> None:
    for n_items in 100, 10_000:
        true, pred = _labels(n_items, 1000)
        evaluate(true.astype(str), pred.astype(str).astype(object))
        evaluate(true * 2**40, pred.astype(float))
        ids = [f"the item with number {item}" for item in range(n_items)]
        evaluate(dict(zip(ids, true, strict=True)), dict(zip(ids[::-1], pred, strict=True)))


def _matchings() -> None:
    evaluate(
        *np.random.default_rng(0).integers(0, 30_000, (2, 300_000)), metrics=["acc", "matched_iou"]
    )


def _groups_and_cuts() -> None:
    from scipy.cluster.hierarchy import linkage

    for n_items in 1000, 100_000:
        true, pred = _labels(n_items, 1000)
        evaluate_groups(true, pred, groups=np.arange(n_items) % 10)
        pairs = np.random.default_rng(0).integers(0, n_items, (n_items, 2))
        evaluate_thresholds(true, pairs, np.arange(n_items) / n_items)
    tree = linkage(np.random.default_rng(0).random((100, 2)))
    evaluate_cuts(np.arange(100) % 10, tree)


def _error_bars() -> None:
    for n_clusters in 40, 10_000:
        runs = np.random.default_rng(0).integers(0, n_clusters, (3, 400_000))
        runs[:, ::2] = runs[0, ::2]
        compare(*runs, unit="items")
    compare(*runs, unit="clusters")


def _covers() -> None:
    true, pred = ([set(range(x, x + size)) for x in range(0, 1000, 10)] for size in (25, 30))
    evaluate_overlapping(true, pred, unassigned="keep", listed_by="cluster")


def _points(dtype: str) -> None:
    from scipy.sparse import csr_array

    labels = np.arange(3000) % 10
    for n_features, spread in product((2, 50), (0, 10)):
        noise = np.random.default_rng(0).normal(size=(len(labels), n_features))
        points = (noise + spread * labels[:, None]).astype(dtype)
        estimate_silhouette(points, labels, tolerance=0.05, random_state=0)
        evaluate_internal(points, labels, metrics="dbcv")
        dbcv_score(np.tile(points, (2, 1)), np.arange(6000) < 9)
        for distance in "euclidean", "cosine", "manhattan":
            evaluate_internal(points, labels, distance=distance)
            evaluate_internal(csr_array(points[:200]), labels[:200], distance=distance)


def _files() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for n_items, n_clusters in (100, 10), (_LONG, 100), (_LONG, 10**5):
            paths = Path(folder, "true.csv"), Path(folder, "pred.csv")
            for path, labels, step in zip(
                paths, _labels(n_items, n_clusters), (1, -1), strict=True
            ):
                rows = [f"item_{item},{label}\n" for item, label in enumerate(labels.tolist())]
                path.write_text("".join(["id,label\n", *rows[::step]]))
            evaluate_many(paths[0], paths[1:])
        paths[0].write_text("0\n0\n1\n")
        evaluate_many(paths[0], paths[:1])
