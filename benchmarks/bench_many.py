"""Many runs, beside a loop over each peer."""

from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import workloads
from ccc.sklearn.metrics import adjusted_rand_index as ccc_ari
from genieclust import compare_partitions as genieclust
from measure import peak_megabytes_of
from pytest import approx
from report import Row, figure, verdict
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import cluster as sklearn

import fastcluster_metrics as fcm

DEFAULT_METRICS = ["ari", "ami", "nmi", "acc"]


def default_metrics(true, pred):
    counts = sklearn.contingency_matrix(true, pred)
    return (
        sklearn.adjusted_rand_score(true, pred),
        sklearn.adjusted_mutual_info_score(true, pred),
        sklearn.normalized_mutual_info_score(true, pred),
        counts[linear_sum_assignment(counts, maximize=True)].sum() / len(true),
    )


def test_a_thousand_runs(race):
    true, runs = workloads.runs(1000, 10_000, 20)
    rivals = {"scikit-learn and SciPy": lambda: [default_metrics(true, run) for run in runs]}
    workload = "`runs(1000, 10_000, 20)`, four metrics"
    board, theirs = race(
        workload, lambda: fcm.evaluate_many(true, runs), rivals, rounds=15, faster=200
    )
    assert board.to_pandas().to_numpy() == approx(np.array(theirs), abs=1e-9)


@pytest.mark.parametrize(
    ("shape", "metrics", "target"),
    [
        ((10_000, 1000, 10), ["ari"], {"faster": 3}),
        ((10_000, 1000, 10), DEFAULT_METRICS, {"within": 2.5}),
        ((1000, 10_000, 20), ["ari"], {"faster": 4}),
        ((1000, 10_000, 20), DEFAULT_METRICS, {"within": 1}),
    ],
)
def test_small_runs_beside_genieclust(race, shape, metrics, target):
    true, runs = workloads.runs(*shape)
    rivals = {"genieclust's ari": lambda: [genieclust.adjusted_rand_score(true, x) for x in runs]}
    numbers = ", ".join(f"{x:_}" if x > 1000 else str(x) for x in shape)
    workload = f"`runs({numbers})`, {'four metrics' if metrics[1:] else 'ari'}"
    ours = partial(fcm.evaluate_many, true, runs, metrics=metrics)
    board, theirs = race(workload, ours, rivals, rounds=20, **target)
    assert board["ari"] == approx(theirs, abs=1e-9)


@pytest.mark.parametrize(
    ("how", "form", "options", "within"),
    [
        (
            "with a true noise label dropped",
            np.asarray,
            {"noise_true": 0, "unassigned": "drop"},
            1.5,
        ),
        ("as a DataFrame", lambda runs: pd.DataFrame(runs.T), {}, 3),
        ("as a list", lambda runs: [run.copy() for run in runs], {}, 3),
    ],
)
def test_small_runs_in_other_forms(race, how, form, options, within):
    true, runs = workloads.runs(10_000, 1000, 10)
    rivals = {"the plain array": lambda: fcm.evaluate_many(true, runs, metrics="ari")}
    ours = partial(fcm.evaluate_many, true, form(runs), metrics="ari", **options)
    board, _ = race(f"`runs(10_000, 1000, 10)` {how}, ari", ours, rivals, rounds=30, within=within)
    assert board["ari"][-1] == fcm.evaluate(true, runs[-1], **options)["ari"]


def test_all_pairs_of_real_runs(race):
    real, (_, made_up) = workloads.sweep(100), workloads.runs(100, 273_280, 20)
    rivals = {"`runs(100, 273_280, 20)`": lambda: fcm.pairwise_scores(made_up)}
    workload = "`sweep(100)`, ari of all pairs"
    matrix, _ = race(workload, lambda: fcm.pairwise_scores(real), rivals, faster=1.5)
    assert matrix[0] == approx([genieclust.adjusted_rand_score(real[0], x) for x in real], abs=1e-9)


def test_all_pairs_beside_ccc(race):
    _, runs = workloads.runs(200, 100_000, 20)
    ccc_ari(runs[0], runs[1])  # It compiles on first use.
    rivals = {"ccc-coef": lambda: [ccc_ari(*pair) for pair in combinations(runs, 2)]}
    workload = "`runs(200, 100_000, 20)`, ari of all pairs"
    matrix, theirs = race(workload, lambda: fcm.pairwise_scores(runs), rivals, faster=3)
    assert matrix[np.triu_indices(200, 1)] == approx(theirs, abs=1e-9)


def test_all_pairs_beside_scikit_learn(race):
    _, runs = workloads.runs(200, 100_000, 20)
    pairs = list(combinations(runs, 2))[::100]
    rivals = {
        "scikit-learn (from every 100th pair)": lambda: [
            sklearn.adjusted_rand_score(*x) for x in pairs
        ]
    }
    matrix, theirs = race(
        "the same", lambda: fcm.pairwise_scores(runs), rivals, faster=200, scale=100
    )
    assert matrix[np.triu_indices(200, 1)][::100] == approx(theirs, abs=1e-9)


def test_all_pairs_of_many_clusters(race):
    _, runs = workloads.runs(100, 100_000, 300)
    ccc_ari(runs[0], runs[1])
    rivals = {"ccc-coef": lambda: [ccc_ari(*pair) for pair in combinations(runs, 2)]}
    workload = "`runs(100, 100_000, 300)`, ari of all pairs"
    matrix, theirs = race(workload, lambda: fcm.pairwise_scores(runs), rivals)
    assert matrix[np.triu_indices(100, 1)] == approx(theirs, abs=1e-9)


def test_the_memory_of_a_generator(rows):
    megabytes = peak_megabytes_of("""
import numpy as np, workloads, fastcluster_metrics as fcm
true, (pred,) = workloads.runs(1, 1_000_000, 20)
board = fcm.evaluate_many(true, (pred.astype(np.int64) + run for run in range(1000)))
assert board["ari"].tolist() == [fcm.adjusted_rand_score(true, pred)] * 1000
""")
    workload = "a generator of 1,000 runs of a million items, whole process"
    target = verdict("under 500 MB", megabytes < 500)
    rows.append(Row(workload, f"{figure(megabytes)} MB", target=target))
