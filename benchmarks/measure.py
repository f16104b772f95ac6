"""Plain answers to check ours against, and measurements other than time."""

import math
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl


def polars_ari(true, pred):
    frame = pl.DataFrame({"true": true, "pred": pred})
    cells = frame.group_by("true", "pred").len().with_columns(pl.col("len").cast(pl.Int64))

    def pairs(table):
        sizes = table["len"].to_numpy()
        return int(np.dot(sizes, sizes - 1)) // 2

    in_true, in_pred = (pairs(cells.group_by(x).agg(pl.sum("len"))) for x in ("true", "pred"))
    by_chance = in_true * in_pred / math.comb(len(true), 2)
    span = (in_true + in_pred) / 2 - by_chance
    return (pairs(cells) - by_chance) / span if span else 1.0


def with_text_ids(*sides):
    """Each side as a Series in its own order, with ids in Arrow text."""
    rng, series = np.random.default_rng(0), []
    for labels in sides:
        order = rng.permutation(len(labels))
        ids = pl.select(pl.format("item_{}", pl.Series(order))).to_series().to_arrow()
        series.append(pd.Series(labels[order], pd.Index(ids, dtype="string[pyarrow]")))
    return series


def transient_bytes(work):
    """The peak memory of `work()`, less what its result keeps. NumPy allocates all our arrays."""
    tracemalloc.start()
    result = work()
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return result, peak - kept


def in_new_process(code, environment=None):
    command = [sys.executable, "-c", code]
    folder = Path(__file__).parent
    return subprocess.check_output(command, env=environment, cwd=folder, text=True)


def peak_megabytes_of(code):
    """The peak resident memory of a new process that runs the code, on Linux."""
    status = in_new_process(f"{code}\nprint(open('/proc/self/status').read())")
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
