"""Many runs, beside a loop over each peer."""

from itertools import combinations

import numpy as np
import workloads
from ccc.sklearn.metrics import adjusted_rand_index as ccc_ari
from measure import peak_megabytes_of
from pytest import approx
from report import Row, figure, verdict
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import cluster as sklearn

import fastcluster_metrics as fcm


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
