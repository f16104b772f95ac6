"""One pair of labellings, from raw labels to scores."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import fastami
import igraph
import numpy as np
import pandas as pd
import pytest
import workloads
from ccc.sklearn.metrics import adjusted_rand_index as ccc_ari
from genieclust import compare_partitions as genieclust
from measure import in_new_process, polars_ari, transient_bytes
from pytest import approx
from report import Row, figure, verdict
from scipy.optimize import linear_sum_assignment
from sklearn import metrics as sklearn

import fastcluster_metrics as fcm
from fastcluster_metrics import adjusted_mutual_info_score as ami
from fastcluster_metrics import adjusted_rand_score as ari


@cache
def labels(name):
    return workloads.labels(*workloads.LABELS[name])


def agree(*answers):
    return list(answers) == approx([answers[0]] * len(answers), abs=1e-8)


def test_dense_ari(race):
    true, pred = labels("dense")
    rivals = {
        "read": lambda: (true.max(), pred.max()),
        "ccc-coef": lambda: ccc_ari(true, pred),
        "genieclust": lambda: genieclust.adjusted_rand_score(true, pred),
        "scikit-learn": lambda: sklearn.adjusted_rand_score(true, pred),
    }
    ccc_ari(true[:9], pred[:9])  # It compiles on first use.
    ours, _, *theirs = race("dense, ari", lambda: ari(true, pred), rivals, rounds=60, within=1.6)
    assert agree(ours, *theirs)


def test_dense_ari_of_int64(race):
    true, pred = (side.astype(np.int64) for side in labels("dense"))
    rivals = {"read": lambda: (true.max(), pred.max())}
    ours, _ = race("dense as int64, ari", lambda: ari(true, pred), rivals, rounds=60, within=1.6)
    assert agree(ours, polars_ari(true, pred))


@pytest.mark.parametrize(("dtype", "within"), [("uint8", 1), ("uint32", 1.2), ("float32", 2)])
def test_dense_ari_of_other_types(race, dtype, within):
    true, pred = (side.astype(dtype) for side in labels("dense"))
    rivals = {"int32": lambda: ari(*labels("dense"))}
    assert agree(
        *race(f"dense as {dtype}, ari", lambda: ari(true, pred), rivals, rounds=60, within=within)
    )


def test_dense_ari_of_categoricals(race):
    names = [f"cluster {code}" for code in range(100)]
    true, pred = (pd.Categorical.from_codes(side, names) for side in labels("dense"))
    rivals = {"their codes": lambda: ari(true.codes, pred.codes)}
    assert agree(*race("dense as categoricals, ari", lambda: ari(true, pred), rivals, rounds=60))


def test_dense_evaluate(race):
    true, pred = labels("dense")
    rivals = {
        "our ari": lambda: ari(true, pred),
        "scikit-learn's ami": lambda: sklearn.adjusted_mutual_info_score(true, pred),
    }
    scores, *theirs = race(
        "dense, evaluate", lambda: fcm.evaluate(true, pred), rivals, rounds=60, within=1.5
    )
    counts = sklearn.cluster.contingency_matrix(true, pred)
    acc = counts[linear_sum_assignment(counts, maximize=True)].sum() / len(true)
    assert [scores["ari"], scores["ami"], scores["acc"]] == approx([*theirs, acc], abs=1e-8)


@pytest.mark.filterwarnings("ignore")  # FastAMI's
def test_skewed_ami(race):
    true, pred = labels("skewed")
    rivals = {
        "scikit-learn": lambda: sklearn.adjusted_mutual_info_score(true, pred),
        "FastAMI's estimate": lambda: fastami.adjusted_mutual_info_mc(true, pred, seed=0)[0],
    }
    ours, exact, estimate = race(
        "skewed, ami", lambda: ami(true, pred), rivals, rounds=30, faster=4000
    )
    assert agree(ours, exact)
    assert estimate == approx(ours, abs=0.05)


def test_sparse_ari(race):
    true, pred = labels("sparse")
    lists = true.tolist(), pred.tolist()
    rivals = {
        "igraph (lists prepared)": lambda: igraph.compare_communities(*lists, "adjusted_rand"),
        "Polars group-by": lambda: polars_ari(true, pred),
        "scikit-learn": lambda: sklearn.adjusted_rand_score(true, pred),
    }
    assert agree(*race("sparse, ari", lambda: ari(true, pred), rivals, faster=30))


@pytest.mark.filterwarnings("ignore")  # FastAMI's
def test_sparse_ami(race):
    true, pred = labels("sparse")
    rivals = {
        "our ari": lambda: ari(true, pred),
        "FastAMI's estimate": lambda: fastami.adjusted_mutual_info_mc(true, pred, seed=0)[0],
    }
    ours, _, estimate = race("sparse, ami", lambda: ami(true, pred), rivals, rounds=20, within=1.5)
    assert estimate == approx(ours, abs=0.05)


def test_sparse_evaluate(race):
    true, pred = labels("sparse")
    rivals = {"our ari": lambda: ari(true, pred)}
    scores, _ = race("sparse, evaluate", lambda: fcm.evaluate(true, pred), rivals, within=4)
    assert agree(scores["nmi"], sklearn.normalized_mutual_info_score(true, pred))
    assert agree(scores["acc"], fcm.clustering_accuracy(pred, true))


def test_scattered_labels(race):
    compact = labels("sparse")
    names = np.random.default_rng(0).integers(-(2**63), 2**63, 1_000_000)
    true, pred = (names[side] for side in compact)
    rivals = {"compact labels": lambda: ari(*compact)}
    workload = "sparse, scattered over 64 bits, ari"
    assert agree(*race(workload, lambda: ari(true, pred), rivals, rounds=20, within=2.5))


@pytest.mark.parametrize(
    ("name", "function", "faster"),
    [("ari", "adjusted_rand_score", 30), ("ami", "adjusted_mutual_info_score", 15)],
)
def test_small(race, name, function, faster):
    rivals = {"scikit-learn": calls(getattr(sklearn, function))}
    ours = calls(getattr(fcm, function))
    assert agree(*race(f"small, {name}, 100 calls", ours, rivals, rounds=20, faster=faster))


def calls(score, **options):
    true, pred = labels("small")
    return lambda: [score(true, pred, **options) for _ in range(100)][-1]


def test_small_beside_genieclust(race):
    rivals = {"genieclust": calls(genieclust.adjusted_rand_score)}
    assert agree(*race("small, ari, 100 calls", calls(ari), rivals, rounds=200, within=1))


def test_small_evaluate(race):
    rivals = {"genieclust's ari": calls(genieclust.adjusted_rand_score)}
    workload = "small, evaluate, 100 calls"
    scores, theirs = race(workload, calls(fcm.evaluate), rivals, rounds=200, within=12)
    assert agree(scores["ari"], theirs)


def test_small_nca(race):
    rivals = {"genieclust": calls(genieclust.normalized_clustering_accuracy)}
    ours = calls(fcm.evaluate, metrics="nca")
    scores, theirs = race("small, nca, 100 calls", ours, rivals, rounds=200, within=8)
    assert agree(scores["nca"], theirs)


def test_small_with_noise_dropped(race):
    ours = calls(fcm.evaluate, noise_pred=0, unassigned="drop")
    workload = "small, evaluate with a noise label dropped, 100 calls"
    scores, _ = race(workload, ours, {"without": calls(fcm.evaluate)}, rounds=50, within=1.5)
    true, pred = labels("small")
    assert scores == fcm.evaluate(true[pred != 0], pred[pred != 0])


def first_ami(module, function, ending="", name="small"):
    labels = f"import workloads; labels = workloads.labels(*workloads.LABELS[{name!r}])"
    return f"{labels}; from {module} import {function} as score; print(score(*labels){ending})"


THEIR_FIRST = first_ami("sklearn.metrics", "adjusted_mutual_info_score")


@pytest.fixture
def empty_cache(tmp_path):
    return lambda: {**os.environ, "NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=tmp_path)}


def test_new_process(race, empty_cache):
    code = first_ami("fastcluster_metrics", "evaluate", "['ami']")
    rivals = {"scikit-learn's ami": lambda: float(in_new_process(THEIR_FIRST))}
    workload = "small, evaluate in a new process with an empty cache"
    assert agree(
        *race(workload, lambda: float(in_new_process(code, empty_cache())), rivals, within=0.4)
    )


def test_the_first_command(race, empty_cache):
    command = [Path(sys.executable).with_name("fastcluster-metrics"), "truth.tsv", "runs.csv"]
    folder = Path(__file__).parents[1] / "examples"

    def ours():
        return subprocess.check_output([*command, "--sort"], env=empty_cache(), cwd=folder)

    rivals = {"scikit-learn's ami": lambda: in_new_process(THEIR_FIRST)}
    assert b"0.921596" in race("the README's command, likewise", ours, rivals, within=0.6)[0]


@pytest.mark.parametrize("is_empty", [True, False])
def test_a_large_job_in_a_new_process(race, empty_cache, is_empty):
    code = first_ami("fastcluster_metrics", "evaluate", "['ami']", "skewed")
    workload = (
        f"skewed, evaluate in a new process with {'an empty' if is_empty else 'a full'} cache"
    )

    def ours():
        return float(in_new_process(code, empty_cache() if is_empty else None))

    assert race(workload, ours, {}, rounds=2) == (ami(*labels("skewed")),)


@pytest.mark.parametrize(("name", "within"), [("dense", 12), ("sparse", 15)])
def test_ten_times_the_items(race, rows, name, within):
    n_items, *shape = workloads.LABELS[name]
    true, pred = workloads.labels(10 * n_items, *shape)
    rivals = {name: lambda: ari(*labels(name))}
    workload = f"{name} at ten times the items, ari"
    ours, _ = race(workload, lambda: ari(true, pred), rivals, within=within)
    assert agree(ours, polars_ari(true, pred))

    _, extra = transient_bytes(lambda: fcm.contingency(true, pred))
    if name == "dense":
        measured, target = f"{figure(extra / 1e6)} MB", verdict("under 50 MB", extra < 50e6)
    else:
        each = extra / len(true)
        measured, target = f"{figure(each)} bytes an item", verdict("under 16", each < 16)
    rows.append(Row("its memory beyond inputs and table", measured, target=target))
