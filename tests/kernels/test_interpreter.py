"""Interpreted kernels give the bits of compiled ones, and spare small jobs the compiler."""

import pytest
from processes import python

JOBS = """
import warnings
import numpy as np, pyarrow as pa, fastcluster_metrics as fcm
from fastcluster_metrics._kernels import compiler
from fastcluster_metrics._metrics import assignment
from scipy.cluster.hierarchy import linkage

compiler.INTERPRETER.seconds, assignment.FEWEST_TIED = float("SECONDS"), 50
warnings.simplefilter("ignore")

def show(*values):
    print(*(float(x).hex() for x in np.hstack(values)))

def show_board(board):
    show(*(board[name] for name in board))

for seed in range(24):
    rng = np.random.default_rng(seed)
    n_items, n_clusters = rng.choice([7, 60, 300]), rng.choice([2, 5, 30, 200])
    true, *runs = (n_clusters ** rng.random((4, n_items))).astype([np.int32, np.int64][seed % 2])
    pred = np.where(rng.random(n_items) < rng.random(), runs[0], true)
    heavy = rng.integers(1, 10 ** rng.choice([1, 4, 9, 15]), n_items)
    every = {"metrics": "all", "noise_pred": 2, "unassigned": ["drop", "singletons"][seed % 2]}
    show(*fcm.evaluate(true, pred, **every).values())
    show(*fcm.evaluate(true, pred, sample_weight=heavy, **every).values())
    show(*fcm.evaluate(np.int64(true) * 2**50 - 2**62, pred + (2**31 - 999)).values())
    show(*fcm.evaluate(true, pred, mode="stream", chunk_size=5).values())
    if seed % 3:
        continue
    show_board(fcm.evaluate_many(true, runs, **every))
    show_board(fcm.evaluate_groups(true, pred, groups=runs[1] % 3, metrics="all"))
    show_board(fcm.evaluate_cuts(true, linkage(rng.random((n_items, 2)))))
    show(*fcm.pairwise_scores(runs, metric="ami"), fcm.stability(runs).per_item)
    show(*(x.standard_error for x in fcm.intervals(true, pred, unit="items").values()))
    show(*fcm.evaluate_internal(rng.random((n_items, 20)), np.arange(n_items) % 3).values())
    covers = ([set(rng.choice(40, 9).tolist()) for _ in range(8)] for _ in range(2))
    show(*fcm.evaluate_overlapping(*covers, unassigned="keep", listed_by="cluster").values())

assignment.BUDGET, assignment.REPRICINGS = 50, 0  # An auction takes over.
show(*fcm.evaluate(*rng.integers(0, 100, (2, 900)), metrics=["psi", "matched_iou"]).values())

sizes = np.arange(130, 190)  # So many sizes are condensed.
show(*fcm.evaluate(sizes, sizes % 50, sample_weight=sizes).values())
names = [f"{x} is a long name" if x % 2 else str(x) for x in rng.integers(0, 40, 2100)]
show(*fcm.evaluate(np.array(names, object), pa.array(names[::-1])).values())
"""


@pytest.mark.slow
def test_no_bit_depends_on_the_way():
    interpreted, compiled = (python(JOBS.replace("SECONDS", x)) for x in ("inf", "0"))
    assert len(compiled) > 9000
    assert interpreted == compiled


@pytest.mark.slow
def test_small_jobs_load_no_compiler_and_a_large_one_does():
    code = """
    import sys, numpy as np, fastcluster_metrics as fcm
    fcm._kernels.compiler.INTERPRETER.seconds *= 4  # A busy machine must not decide.
    true, pred = np.random.default_rng(0).integers(0, 10, (2, 3_000_000))
    fcm.evaluate(true[:1000], pred[:1000])
    fcm.evaluate(true[:100].astype(str), pred[:100].tolist(), metrics=["nca", "vi"])
    fcm.evaluate_many("examples/truth.tsv", "examples/runs.csv")
    print("numba" in sys.modules)
    fcm.evaluate(true, pred)
    print("numba" in sys.modules)
    """
    assert python(code) == ["False", "True"]


@pytest.mark.slow
def test_many_small_jobs_end_in_compiled_code():
    code = """
    import sys, numpy as np, fastcluster_metrics as fcm
    true, pred = np.random.default_rng(0).integers(0, 10, (2, 1000))
    print(len({fcm.adjusted_rand_score(true, pred) for _ in range(20_000)}), "numba" in sys.modules)
    """
    assert python(code) == ["1", "True"]
