"""Groups, cuts, thresholds and stability."""

from functools import cache

import numpy as np
import pytest
import workloads
from pytest import approx
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

import fastcluster_metrics as fcm

tree = cache(workloads.tree)


def components(pairs, n_items):
    graph = coo_array((np.ones(len(pairs), bool), pairs.T), (n_items, n_items))
    return connected_components(graph, directed=False)[1]


def cut(children, n_clusters):
    n_leaves = len(children) + 1
    merged = children[: n_leaves - n_clusters].ravel()
    links = np.column_stack([merged, n_leaves + np.arange(len(merged)) // 2])
    return components(links, 2 * n_leaves)[:n_leaves]


def check(board, row, true, pred):
    expected = fcm.evaluate(true, pred, metrics=board)
    assert {name: board[name][row] for name in board} == approx(expected, abs=1e-10)


@pytest.mark.parametrize(("shape", "faster"), [((512, 14), 100), ((64, 128), 20)])
def test_foreground_ari(shape, faster, race):
    true, pred = workloads.masks(*shape)
    images, options = list(zip(true, pred, strict=True)), {"noise_true": 0, "unassigned": "drop"}
    rivals = {
        "a scikit-learn loop": lambda: [adjusted_rand_score(x[x > 0], y[x > 0]) for x, y in images],
        "our own loop": lambda: [fcm.evaluate(*x, metrics="ari", **options) for x in images],
    }
    board, theirs, _ = race(
        f"`masks{shape}`, foreground ari",
        lambda: fcm.evaluate_groups(true, pred, metrics="ari", **options),
        rivals,
        faster=faster,
    )
    assert board["ari"] == approx(theirs, abs=1e-12)


def test_every_cut(race):
    true, children = tree(1_000_000, 1000)
    pred = cut(children, 1000)
    rivals = {"scikit-learn's ari of one cut": lambda: adjusted_rand_score(true, pred)}
    workload = "`tree(1_000_000, 1000)`, ari, ami and nmi of every cut"
    board, _ = race(workload, lambda: fcm.evaluate_cuts(true, children), rivals, within=6)
    for n_clusters in 2, 1000, 999_999:
        check(board, n_clusters - 1, true, cut(children, n_clusters))


def test_ten_times_the_leaves(race):
    small, (true, children) = tree(1_000_000, 1000), tree(10_000_000, 1000)
    pred = cut(children, 1000)
    rivals = {
        "a million": lambda: fcm.evaluate_cuts(*small),
        "scikit-learn's ari of one cut": lambda: adjusted_rand_score(true, pred),
    }
    workload = "the same for ten million items"
    board, *_ = race(workload, lambda: fcm.evaluate_cuts(true, children), rivals, within=15)
    check(board, 999, true, pred)


def test_a_chain(race):
    true, children = tree(1_000_000, 1000)
    n_items = len(true)
    chain = np.column_stack([np.append(0, n_items + np.arange(n_items - 2)), np.arange(1, n_items)])
    rivals = {"that tree": lambda: fcm.evaluate_cuts(true, children)}
    board, _ = race("a chain of a million items", lambda: fcm.evaluate_cuts(true, chain), rivals)
    for n_clusters in 2, 500_000:
        check(board, n_clusters - 1, true, cut(chain, n_clusters))


def test_every_threshold(race):
    true, _ = workloads.labels(1_000_000, 200_000, "uniform")
    rng, order = np.random.default_rng(0), true.argsort()
    near = rng.integers(0, len(true) - 3, 3_000_000)
    pairs = order[np.column_stack([near, near + rng.integers(1, 4, len(near))])]
    scores = rng.normal(3 * (true[pairs[:, 0]] == true[pairs[:, 1]]))
    limit = np.sort(scores)[row := len(scores) // 2]
    rivals = {
        "SciPy and scikit-learn's ari at one": lambda: adjusted_rand_score(
            true, components(pairs[scores >= limit], len(true))
        )
    }
    workload = "every threshold of 3 million pairs among a million items"
    board, _ = race(workload, lambda: fcm.evaluate_thresholds(true, pairs, scores), rivals)
    check(board, row, true, components(pairs[scores >= limit], len(true)))


def test_stability(race):
    _, runs = workloads.runs(30, 100_000, 20)
    rivals = {"our `pairwise_scores`": lambda: fcm.pairwise_scores(runs, metric="element_centric")}
    workload = "`stability` of `runs(30, 100_000, 20)`"
    found, matrix = race(workload, lambda: fcm.stability(runs), rivals, rounds=15, within=4)
    assert found.value == approx(matrix[np.triu_indices(30, 1)].mean(), abs=1e-12)
