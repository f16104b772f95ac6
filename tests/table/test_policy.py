"""Nulls and noise labels: each policy must equal rewriting the labels and scoring those."""

import itertools
import math

import numpy as np
import pytest
import reference

import fastcluster_metrics as fcm

POLICIES = ("drop", "singletons", "cluster")
POLICY_PAIRS = list(itertools.product(POLICIES, repeat=2))
TRUE, PRED = [0, 0, 1, 1, 2, 2, 2], [0, 0, 1, 1, -1, -1, -1]
NOISE = {"noise_true": 0, "noise_pred": -1}


def random_labels(seed):
    """Labels with nulls and the noise labels of NOISE, and at least one fully assigned item."""
    rng = np.random.default_rng(seed)
    n_items = rng.choice([4, 10, 40])
    true = rng.choice([None, 0, 1, 2, 3, 4], n_items, p=rng.dirichlet(np.ones(6)))
    pred = rng.choice([None, -1, 0, 1, 2], n_items, p=rng.dirichlet(np.ones(5)))
    return [*true, 1], [*pred, 1]


def assert_scores_as_rewritten(true, pred, average_method="arithmetic", **policy):
    rewritten = reference.apply_policy(true, pred, **policy)
    scores = fcm.evaluate(true, pred, metrics="all", average_method=average_method, **policy)
    reference.assert_close(scores, reference.scores(*rewritten, average_method=average_method))
    assert scores.n_items == len(rewritten[0])


@pytest.mark.parametrize(
    ("policy", "ari", "n_items"),
    [("drop", 1.0, 4), ("singletons", 0.503937, 7), ("cluster", 1.0, 7)],
)
def test_the_policy_changes_the_score_but_not_the_coverage(policy, ari, n_items):
    scores = fcm.evaluate(TRUE, PRED, noise_pred=-1, unassigned=policy)
    assert scores["ari"] == pytest.approx(ari, abs=1e-6)
    assert scores.n_items == n_items
    assert scores.coverage == 4 / 7


@pytest.mark.parametrize("policies", POLICY_PAIRS, ids="-".join)
@pytest.mark.parametrize("noise", [{"noise_pred": None}, NOISE], ids=["nulls", "nulls and noise"])
def test_random_labels_score_as_rewritten(policies, noise):
    for seed in range(12):
        method = reference.AVERAGE_METHODS[seed % 4]
        assert_scores_as_rewritten(*random_labels(seed), method, unassigned=policies, **noise)


@pytest.mark.parametrize("method", reference.AVERAGE_METHODS)
@pytest.mark.parametrize("policies", list(itertools.product(POLICIES[1:], repeat=2)), ids="-".join)
@pytest.mark.parametrize(
    ("true", "pred"),
    [
        ([None], [None]),
        ([None] * 4, [None] * 4),
        ([0, 0, 1, 2], [None] * 4),
        ([None] * 4, [0, 0, 1, 2]),
        ([0, 1, 2, 3], [None] * 4),
        ([0, 0, 0, 0], [None] * 4),
        ([0, 0, None, None], [None, None, 0, 0]),
        ([0, 0, None, None], [1, 1, None, None]),
        ([0, 0, 1, None], [1, 1, None, 2]),
    ],
)
def test_degenerate_labels_score_as_rewritten(true, pred, policies, method):
    assert_scores_as_rewritten(true, pred, method, unassigned=policies)


@pytest.mark.parametrize("policy", POLICIES)
def test_one_count_serves_every_policy(policy):
    true, pred = random_labels(0)
    options = {"metrics": "all", "unassigned": policy, **NOISE}
    from_table = fcm.evaluate(fcm.contingency(true, pred), **options)
    assert dict(from_table) == dict(fcm.evaluate(true, pred, **options))


@pytest.mark.parametrize("policies", POLICY_PAIRS, ids="-".join)
def test_coverage_is_the_share_of_the_assigned_truth_that_is_predicted(policies):
    true = [1, 1, 1, 2, 2, 0, 0, None, None]
    pred = [5, 5, None, -1, 6, 5, -1, 6, None]
    assert fcm.evaluate(true, pred, unassigned=policies, **NOISE).coverage == 3 / 5


def test_coverage_is_one_when_nothing_is_missed():
    assert fcm.evaluate([0, 1], [0, 0]).coverage == 1.0
    assert fcm.evaluate([None, None], [0, None], unassigned="singletons").coverage == 1.0


def test_singletons_are_never_expanded():
    n_noise = 10**15
    table = fcm.Contingency.from_counts([[4, 0], [0, n_noise]], pred_clusters=[0, -1])
    scores = fcm.evaluate(table, metrics="all", noise_pred=-1, unassigned="singletons")
    assert scores.n_items == n_noise + 4
    assert scores["acc"] == pytest.approx(5 / (n_noise + 4), rel=1e-12, abs=0)
    reference.assert_close(scores["purity"], 1.0)
    reference.assert_close(scores["entropy_pred"], math.log(n_noise))


@pytest.mark.parametrize("noise", ["unbinned", b"unbinned", "", 0, 2**63, 2**70])
def test_any_label_can_be_the_noise_label(noise):
    first, second = {str: ("a", "b"), bytes: (b"a", b"b"), int: (1, 2)}[type(noise)]
    pred = [first, first, second, second, noise, noise, noise]
    assert_scores_as_rewritten(TRUE, pred, noise_pred=noise, unassigned="singletons")


@pytest.mark.parametrize("noise", [-1.0, np.int8(-1), np.float32(-1)])
def test_the_noise_label_is_compared_by_value(noise):
    assert fcm.evaluate(TRUE, PRED, noise_pred=noise, unassigned="drop").n_items == 4


def test_a_noise_label_that_never_occurs_changes_nothing():
    pred = np.array([0, 0, 1, 1, 255, 255, 255], dtype=np.uint8)
    scores = fcm.evaluate(TRUE, pred, noise_true=99, noise_pred=-1)
    assert dict(scores) == dict(fcm.evaluate(TRUE, pred))
    assert scores.coverage == 1.0


def test_a_side_with_nothing_unassigned_needs_no_policy():
    assert fcm.evaluate(TRUE, PRED, noise_pred=-1, unassigned=("raise", "drop")).n_items == 4


def test_options_record_the_conventions():
    options = {"average_method": "max", "base": 2, "unassigned": "drop", **NOISE}
    assert dict(fcm.evaluate(TRUE, PRED, **options).options) == options
    assert dict(fcm.evaluate([0], [0]).options) == {
        "average_method": "arithmetic",
        "base": math.e,
        "noise_true": None,
        "noise_pred": None,
        "unassigned": "raise",
    }


def test_a_table_keeps_nulls_outside_its_clusters_and_matrices():
    table = fcm.contingency([0, 0, 1, None, None], ["a", None, None, "b", None])
    assert table.n_items == 5
    assert table.true_clusters.tolist() == [0, 1]
    assert table.pred_clusters.tolist() == ["a", "b"]
    assert table.to_dense().tolist() == table.to_sparse().toarray().tolist() == [[1, 0], [0, 0]]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [("drop", {0: 0, 1: 1}), ("singletons", {0: 0, 1: 1}), ("cluster", {0: 0, 1: 1, -1: 2})],
)
def test_best_match_applies_the_policy(policy, expected):
    assert fcm.best_match(fcm.contingency(TRUE, PRED), noise_pred=-1, unassigned=policy) == expected


def test_best_match_names_the_unassigned_cluster_by_its_noise_label_or_none():
    table = fcm.contingency(["a", "a", "b", "b", None], [0, 0, None, None, 1])
    assert fcm.best_match(table, unassigned="cluster") == {0: "a", None: "b", 1: None}
    table = fcm.contingency(["a", "a", "b", "b", "b"], [0, 0, None, None, -1])
    assert fcm.best_match(table, noise_pred=-1, unassigned="cluster") == {0: "a", -1: "b"}


def test_best_match_refuses_unassigned_items_by_default():
    with pytest.raises(ValueError, match="unassigned"):
        fcm.best_match(fcm.contingency([0, 1], [0, None]))


@pytest.mark.parametrize("policy", ["drop", "singletons", "cluster"])
@pytest.mark.parametrize(
    "noise", [[255, 0, 7], {0, 255}, np.array([0, 255]), range(0, 25_500, 255)]
)
def test_several_noise_labels_are_alike(noise, policy):
    true, pred = np.random.default_rng(0).choice([0, 1, 2, 255, None], (2, 60))
    options = {"metrics": "all", "unassigned": policy}
    scores = fcm.evaluate(true, pred, noise_true=noise, noise_pred=noise, **options)
    as_nulls = [np.where((x == 0) | (x == 255), None, x) for x in (true, pred)]
    assert scores == fcm.evaluate(*as_nulls, **options)
    assert set(scores.options["noise_true"]) == set(noise)


def test_each_of_several_noise_labels_is_checked_and_named():
    with pytest.raises(ValueError, match="'255' can match no label"):
        fcm.evaluate([0, 255], [0, 1], noise_true=[0, "255"], unassigned="drop")
    with pytest.raises(ValueError, match="noise label 0 or 255"):
        fcm.evaluate([0, 255], [0, 1], noise_true=[0, 255])
    table, options = fcm.contingency([0, 255, 3], [1, 1, 2]), {"noise_true": [255, 0]}
    assert fcm.best_match(table, unassigned="cluster", **options) == {1: 255, 2: 3}
    assert fcm.per_cluster(table, unassigned="cluster", **options)["size"].tolist() == [1, 2]
