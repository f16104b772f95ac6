"""`relabel` gives the labels behind acc and purity."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score

import fastcluster_metrics as fcm


@pytest.mark.parametrize("seed", range(12))
def test_the_share_of_right_labels(seed):
    rng = np.random.default_rng(seed)
    true, pred = (rng.integers(-2, rng.integers(1, 9), (5, 8)) for _ in range(2))
    pred *= 2
    true, weights = true.astype(str) if seed % 2 else true, rng.integers(0, 4, true.shape)
    for many_to_one, metric in (False, "acc"), (True, "purity"):
        found = fcm.relabel(true, pred, many_to_one=many_to_one, sample_weight=weights)
        share = np.average(found == true, weights=weights)
        assert share == fcm.evaluate(true, pred, metrics=metric, sample_weight=weights)[metric]
        assert type(found) is np.ndarray
        assert accuracy_score(true.ravel(), found.ravel(), sample_weight=weights.ravel()) == share
    partner = fcm.best_match(fcm.contingency(true, pred))
    found = fcm.relabel(true, pred, unmatched=None)
    assert found.ravel().tolist() == list(map(partner.get, pred.ravel().tolist()))


@pytest.mark.parametrize("many_to_one", [False, True])
@pytest.mark.parametrize(("rule", "noise"), [("drop", ""), ("singletons", ""), ("cluster", "c")])
def test_unassigned_items(rule, noise, many_to_one):
    true, pred = ["a", "a", None, "b", "c", "c", "c", None], [1, 1, 1, 2, -1, -2, None, 3]
    options = {"noise_pred": [-2, -1], "unassigned": ("drop", rule), "many_to_one": many_to_one}
    assert fcm.relabel(true, pred, **options).tolist() == [*"aaab", noise, noise, noise, ""]


def test_a_cluster_of_true_singletons_has_no_partner():
    found = fcm.relabel([None, None, 4], [0, 0, 1], many_to_one=True, unassigned="singletons")
    assert found.tolist() == [-1, -1, 4]


def test_the_result_has_the_order_of_pred():
    true, pred = pd.Series([2**63, 2**63, 7], list("abc")), {"z": 1, "c": 0, "b": 1, "a": 1}
    assert fcm.relabel(true, pred, unassigned="drop").tolist() == [2**63, 7, 2**63, 2**63]


def test_no_items():
    assert fcm.relabel([], []).tolist() == []


def test_neither_the_filler_nor_a_noise_label_becomes_a_true_label():
    for one, other, filler in [("cat", "", "?"), (b"a", b"b", b""), (-1, 0, -2), (0.5, 1, -1)]:
        assert fcm.relabel([one, one, other], [1, 2, 3]).tolist() == [one, filler, other]
    assert fcm.relabel([-1, 0, 0], [1, 2, 3], sample_weight=[0, 2, 1]).tolist() == [-2, 0, -2]
    true, options = np.array([1, 1, np.nan, np.nan]), {"unassigned": "cluster"}
    assert fcm.relabel(true, [1, 1, 2, 2], noise_true=1.5, **options).tolist() == [1, 1, 1.5, 1.5]
    assert fcm.relabel([None, None], [1, 1], noise_true="bg", **options).tolist() == ["bg", "bg"]


@pytest.mark.parametrize(("unmatched", "kind"), [(0, "i"), (np.nan, "f"), ("none", "O")])
def test_the_label_of_a_cluster_without_a_partner_can_be_chosen(unmatched, kind):
    found = fcm.relabel([4, 4, 4, 5], [0, 0, 1, 2], unmatched=unmatched)
    assert (str(found[2]), found[[0, 1, 3]].tolist()) == (str(unmatched), [4, 4, 5])
    assert found.dtype.kind == kind
