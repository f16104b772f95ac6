"""Awkward orders and shapes, each beside `evaluate` on the plain workload of the same length."""

import numpy as np
import pytest
import workloads
from measure import polars_ari
from pytest import approx

import fastcluster_metrics as fcm


def sorted_labels(true, pred, rng):
    order = true.argsort()
    return true[order], pred[order]


def one_giant_cluster(true, pred, rng):
    giant = rng.random(len(true)) < 0.95
    return np.where(giant, true[0], true), np.where(giant, pred[0], pred)


def an_outlier_in_the_last_position(true, pred, rng):
    true[-1] = pred[-1] = 2**31 - 1
    return true, pred


def independent_labels(true, pred, rng):
    return true, rng.permutation(pred)


def all_singletons(true, pred, rng):
    return rng.permutation(len(true)).astype(np.int32), rng.permutation(len(true)).astype(np.int32)


SHAPES = [sorted_labels, one_giant_cluster, an_outlier_in_the_last_position, independent_labels]


@pytest.mark.parametrize(
    ("name", "shape"),
    [(name, shape) for name in ("dense", "sparse") for shape in SHAPES]
    + [("sparse", all_singletons)],
)
def test_shape(race, name, shape):
    plain = workloads.labels(*workloads.LABELS[name])
    true, pred = shape(*(side.copy() for side in plain), np.random.default_rng(0))
    workload = f"{name}, {shape.__name__.replace('_', ' ')}"
    rivals = {name: lambda: fcm.evaluate(*plain)}
    scores, _ = race(workload, lambda: fcm.evaluate(true, pred), rivals, rounds=5)
    assert scores["ari"] == approx(polars_ari(true, pred), abs=1e-9)


@pytest.mark.parametrize(
    ("n_items", "n_clusters"), [(10_000_000, 10_000), (1_000_000, 100_000), (1_200_000, 400_000)]
)
def test_matching_independent_uniform_labels(race, n_items, n_clusters):
    true, pred = workloads.labels(n_items, n_clusters, "uniform", noise=1)
    workload = f"{n_items:,} independent items in {n_clusters:,} equal clusters, acc"
    (acc,) = race(workload, lambda: fcm.clustering_accuracy(true, pred), {}, rounds=1, warm=False)
    assert acc == fcm.clustering_accuracy(pred, true)


def test_matching_unrelated_triples(race):
    true = np.arange(3_000_000) // 3
    pred = np.random.default_rng(0).integers(0, 1_000_000, len(true))
    rivals = {"ari": lambda: fcm.adjusted_rand_score(true, pred)}
    workload = "a million clusters of three against random labels, acc"
    acc, _ = race(workload, lambda: fcm.clustering_accuracy(true, pred), rivals, within=50)
    assert acc == fcm.clustering_accuracy(pred, true)


def test_psi_of_a_poor_clustering(race):
    true, pred = workloads.labels(1_000_000, 100_000, "uniform", noise=0.9)
    workload = "1,000,000 items in 100,000 clusters, 90% redrawn, psi"
    rivals = {"acc": lambda: fcm.clustering_accuracy(true, pred)}
    ours, acc = race(
        workload,
        lambda: fcm.evaluate(true, pred, metrics="psi"),
        rivals,
        rounds=2,
        within=15,
        warm=False,
    )
    assert 0 < ours["psi"] < acc


def test_matched_iou_of_unrelated_labels(race):
    true, pred = np.random.default_rng(0).integers(0, 100_000, (2, 3_000_000))
    workload = "3,000,000 independent items in 100,000 clusters, matched_iou"
    rivals = {"acc": lambda: fcm.clustering_accuracy(true, pred)}
    ours, _ = race(
        workload, lambda: fcm.evaluate(true, pred, metrics="matched_iou"), rivals, rounds=2
    )
    assert ours == fcm.evaluate(true, 100_000 - pred, metrics="matched_iou")
