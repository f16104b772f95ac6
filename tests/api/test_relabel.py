"""`relabel` gives the labels behind acc and purity."""

import numpy as np
import pandas as pd
import pytest

import fastcluster_metrics as fcm


@pytest.mark.parametrize("seed", range(12))
def test_the_share_of_right_labels(seed):
    rng = np.random.default_rng(seed)
    true, pred = (rng.integers(-2, rng.integers(1, 9), (5, 8)) for _ in range(2))
    true, weights = true.astype(str) if seed % 2 else true, rng.integers(0, 4, true.shape)
    for many_to_one, metric in (False, "acc"), (True, "purity"):
        found = fcm.relabel(true, pred, many_to_one=many_to_one, sample_weight=weights)
        share = np.average((found == true).filled(False), weights=weights)
        assert share == fcm.evaluate(true, pred, metrics=metric, sample_weight=weights)[metric]
        assert not np.isin(found.data[found.mask], true).any()
    partner = fcm.best_match(fcm.contingency(true, pred))
    assert fcm.relabel(true, pred).ravel().tolist() == list(map(partner.get, pred.ravel().tolist()))


@pytest.mark.parametrize("many_to_one", [False, True])
@pytest.mark.parametrize(
    ("rule", "noise"), [("drop", None), ("singletons", None), ("cluster", "c")]
)
def test_unassigned_items(rule, noise, many_to_one):
    true, pred = ["a", "a", None, "b", "c", "c", "c", None], [1, 1, 1, 2, -1, -2, None, 3]
    options = {"noise_pred": [-2, -1], "unassigned": ("drop", rule), "many_to_one": many_to_one}
    assert fcm.relabel(true, pred, **options).tolist()[:7] == [*"aaab", noise, noise, noise]
    assert fcm.relabel(true, pred, **options).mask[7]


def test_a_cluster_of_true_singletons_has_no_partner():
    found = fcm.relabel([None, None, 4], [0, 0, 1], many_to_one=True, unassigned="singletons")
    assert (found.tolist(), found.filled().tolist()) == ([None, None, 4], [-1, -1, 4])


def test_the_result_has_the_order_of_pred():
    true, pred = pd.Series([2**63, 2**63, 7], list("abc")), {"z": 1, "c": 0, "b": 1, "a": 1}
    assert fcm.relabel(true, pred, unassigned="drop").tolist() == [2**63, 7, 2**63, 2**63]


def test_no_items():
    assert fcm.relabel([], []).tolist() == []


def test_neither_the_filler_nor_a_noise_label_becomes_a_true_label():
    assert fcm.relabel(["cat", "cat", "?"], [1, 2, 3]).filled().tolist() == ["cat", None, "?"]
    true, options = np.array([1, 1, np.nan, np.nan]), {"unassigned": "cluster"}
    assert fcm.relabel(true, [1, 1, 2, 2], noise_true=1.5, **options).tolist() == [1, 1, 1.5, 1.5]
    assert fcm.relabel([None, None], [1, 1], noise_true="bg", **options).tolist() == ["bg", "bg"]
