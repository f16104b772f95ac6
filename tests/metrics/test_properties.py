"""Seeded properties of every metric in the registry."""

import itertools
import math

import numpy as np
import pytest
import reference
import scipy.sparse

import fastcluster_metrics as fcm
from fastcluster_metrics._registry import METRICS

DEGENERATE = {
    "one item": ([7], [3]),
    "two items, together": ([0, 0], [1, 1]),
    "two items, apart": ([0, 1], [1, 0]),
    "two items, split": ([0, 0], [0, 1]),
    "two items, merged": ([0, 1], [0, 0]),
    "one cluster each": ([0] * 6, [4] * 6),
    "singletons each": ([0, 1, 2, 3, 4, 5], [5, 4, 3, 2, 1, 0]),
    "one cluster against singletons": ([0] * 6, [0, 1, 2, 3, 4, 5]),
    "singletons against one cluster": ([0, 1, 2, 3, 4, 5], [0] * 6),
    "one true cluster": ([0] * 6, [0, 0, 0, 1, 1, 2]),
    "one predicted cluster": ([0, 0, 0, 1, 1, 2], [0] * 6),
    "true singletons": ([0, 1, 2, 3, 4, 5], [0, 0, 0, 1, 1, 2]),
    "predicted singletons": ([0, 0, 0, 1, 1, 2], [0, 1, 2, 3, 4, 5]),
    "independent": ([0, 0, 1, 1], [0, 1, 0, 1]),
    "no pair in common": ([0, 0, 1, 2], [0, 1, 2, 2]),
}
EXTREME_COUNTS = {
    "one cell": [[2**61]],
    "one stray item on each side": [[2**61 - 2, 1], [1, 0]],
    "the same stray item": [[2**61 - 1, 0], [0, 1]],
    "halves against a stray item": [[2**60, 0], [2**60 - 1, 1]],
    "sizes that float64 confuses": [[2**53 + 1, 2], [2**53, 3]],
    "a giant cell off the diagonal": [[3, 2**60, 0], [40, 5, 1], [2, 0, 7]],
    "a giant row": [[2**59, 2**58, 2**57], [3, 0, 9], [0, 4, 1]],
    "a wide overlap distribution": [[30_000, 10_000], [12_000, 50_000]],
    "a wide overlap distribution in a giant table": [[2**60, 2**36], [2**36, 2**20]],
    "tied matchings": [[0, 2, 1], [1, 2, 2], [0, 2, 1], [1, 2, 2]],
}


def random_labels(seed):
    """Two labellings of random length, cluster counts, skew and agreement."""
    rng = np.random.default_rng(seed)
    n_items = int(rng.choice([5, 12, 40, 150]))

    def draw():
        shares = rng.dirichlet(np.full(rng.choice([2, 3, 6, 15, 60]), rng.choice([0.3, 5.0])))
        return rng.choice(len(shares), n_items, p=shares)

    true = draw()
    return true, np.where(rng.random(n_items) < rng.choice([0.0, 0.5, 0.9]), true, draw())


def random_extreme_counts(seed):
    """Small counts around giant cells that share a row or a column.

    Every overlap then has a small variance, which keeps the reference's sums short.
    """
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 12, size=rng.integers(2, 5, size=2))
    for column in range(rng.integers(1, 3)):
        counts[0, column] = rng.integers(1, 2 ** int(rng.integers(30, 61)))
    return counts.T if seed % 2 else counts


def all_scores(*data, **options):
    return dict(fcm.evaluate(*data, metrics="all", **options))


def out_of_range(scores):
    return {
        name: value
        for name, value in scores.items()
        if not (math.isfinite(value) and METRICS[name].low <= value <= METRICS[name].high)
    }


def partitions(n_items):
    """Every partition of n_items, with clusters numbered by first appearance."""
    if n_items == 0:
        return [[]]
    return [
        [*labels, label]
        for labels in partitions(n_items - 1)
        for label in range(max(labels, default=-1) + 2)
    ]


LABELS = DEGENERATE | {f"seed {seed}": random_labels(seed) for seed in range(24)}
COUNTS = EXTREME_COUNTS | {f"seed {seed}": random_extreme_counts(seed) for seed in range(20)}
each_labelling = pytest.mark.parametrize(("true", "pred"), LABELS.values(), ids=list(LABELS))
each_table = pytest.mark.parametrize("counts", COUNTS.values(), ids=list(COUNTS))


def test_the_registry_and_the_reference_have_the_same_metrics():
    assert set(METRICS) == set(reference.METRIC_NAMES)
    assert set(all_scores([0, 1], [0, 1])) == set(METRICS)


def test_the_reference_emi_is_the_mean_over_every_shuffle():
    true, pred = [0, 0, 0, 1, 1, 2], [0, 0, 0, 0, 1, 2]
    shuffles = set(itertools.permutations(pred))
    total = math.fsum(reference.scores(true, shuffle, "mi")["mi"] for shuffle in shuffles)
    reference.assert_close(reference.scores(true, pred, "emi")["emi"], total / len(shuffles))


@each_labelling
def test_labels_score_as_the_reference_and_in_range(true, pred):
    for method in reference.AVERAGE_METHODS:
        actual = all_scores(true, pred, average_method=method)
        reference.assert_close(actual, reference.scores(true, pred, average_method=method))
        assert not out_of_range(actual)


@each_table
def test_extreme_tables_score_as_the_reference_and_in_range(counts):
    table, cells = fcm.Contingency.from_counts(counts), reference.cells_of_counts(counts)
    for method in reference.AVERAGE_METHODS:
        actual = all_scores(table, average_method=method)
        reference.assert_close(actual, reference.scores_of_cells(cells, average_method=method))
        assert not out_of_range(actual)


@pytest.mark.parametrize("method", reference.AVERAGE_METHODS)
def test_every_pair_of_partitions_of_four_items(method):
    for true, pred in itertools.product(partitions(4), repeat=2):
        actual = all_scores(true, pred, average_method=method)
        reference.assert_close(actual, reference.scores(true, pred, average_method=method))
        assert not out_of_range(actual)


@pytest.mark.parametrize("method", reference.AVERAGE_METHODS)
def test_nearly_all_singletons_score_as_the_reference(method):
    items = np.arange(5_000)
    true, pred = np.where(items < 3, 0, items), np.where(items < 6, items // 2, items)
    options = {"metrics": reference.INFORMATION_METRICS, "average_method": method}
    expected = reference.scores(true, pred, **options)
    reference.assert_close(fcm.evaluate(true, pred, **options), expected)


def test_reduced_nmi_of_a_truth_with_hardly_any_pairs():
    """Its two code lengths then nearly cancel, which costs the digits that the manual states."""
    items = np.arange(20_000)
    true, pred = np.where(items < 3, 0, items), np.where(items < 6, items // 2, items)
    expected = reference.scores(true, pred, "reduced_nmi")
    assert fcm.evaluate(true, pred, metrics="reduced_nmi") == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(("n_true", "n_pred"), [(200, 200), (60, 300), (300, 60)])
def test_matching_of_many_independent_clusters_is_optimal(n_true, n_pred):
    rng = np.random.default_rng(n_true)
    true, pred = rng.integers(n_true, size=1_500), rng.integers(n_pred, size=1_500)
    expected = reference.scores(true, pred, reference.MATCHING_METRICS)
    reference.assert_close(fcm.evaluate(true, pred, metrics=list(expected)), expected)


@pytest.mark.parametrize("base", [2, 10, 1.5])
def test_base_rescales_the_entropies_alone(base):
    true, pred = [0, 0, 0, 1, 1, 2, 2, 2], [0, 0, 1, 1, 1, 1, 2, 3]
    expected = reference.scores(true, pred, base=base)
    reference.assert_close(all_scores(true, pred, base=base), expected)


@each_labelling
def test_relabelling_changes_no_bit(true, pred):
    rng = np.random.default_rng(0)
    shuffled = rng.permutation(60)
    scattered = rng.integers(-(2**63), 2**63 - 1, size=60)
    words = np.array([f"cluster {number}" for number in rng.permutation(60)])
    expected = all_scores(true, pred)
    assert all_scores(shuffled[true], shuffled[::-1][pred]) == expected
    assert all_scores(scattered[true], words[pred]) == expected


@each_labelling
def test_item_order_changes_no_bit(true, pred):
    order = np.random.default_rng(0).permutation(len(true))
    assert all_scores(np.take(true, order), np.take(pred, order)) == all_scores(true, pred)


@each_table
def test_row_and_column_order_change_no_bit(counts):
    expected = all_scores(fcm.Contingency.from_counts(counts))
    assert all_scores(fcm.Contingency.from_counts(np.flip(counts))) == expected


@each_labelling
def test_symmetric_metrics_ignore_which_side_is_the_truth(true, pred):
    symmetric = [name for name, metric in METRICS.items() if metric.symmetric]
    for method in reference.AVERAGE_METHODS:
        options = {"metrics": symmetric, "average_method": method}
        forward, backward = fcm.evaluate(true, pred, **options), fcm.evaluate(pred, true, **options)
        reference.assert_close(backward, forward)


@pytest.mark.parametrize("name", [name for name, metric in METRICS.items() if not metric.symmetric])
def test_the_other_metrics_do_depend_on_which_side_is_the_truth(name):
    true, pred = [0, 0, 1, 1, 2, 2, 2, 3], [5, 5, 6, 6, 6, 7, 8, 9]
    assert all_scores(true, pred)[name] != pytest.approx(all_scores(pred, true)[name])


@each_labelling
def test_identical_partitions_score_exactly_one(true, pred):
    for labels, method in itertools.product((true, pred), reference.AVERAGE_METHODS):
        scores = fcm.evaluate(labels, 100 - np.asarray(labels), average_method=method)
        assert dict(scores) == {"ari": 1.0, "ami": 1.0, "nmi": 1.0, "acc": 1.0}


@pytest.mark.parametrize("sizes", [[2**61 - 1, 1], [2**60, 2**60], [10**15, 10**9, 10**3, 1]])
@pytest.mark.parametrize("method", reference.AVERAGE_METHODS)
def test_identical_giant_partitions_score_exactly_one(sizes, method):
    scores = fcm.evaluate(fcm.Contingency.from_counts(np.diag(sizes)), average_method=method)
    assert dict(scores) == {"ari": 1.0, "ami": 1.0, "nmi": 1.0, "acc": 1.0}


@each_labelling
def test_no_prediction_beats_the_truth_itself(true, pred):
    perfect, actual = all_scores(true, true), all_scores(true, pred)
    for name, metric in METRICS.items():
        if metric.best == "max":
            assert actual[name] <= perfect[name] + reference.TOLERANCE, name
        elif metric.best == "min":
            assert actual[name] >= perfect[name] - reference.TOLERANCE, name


@each_labelling
def test_a_metric_ignores_which_others_are_requested(true, pred):
    expected = all_scores(true, pred)
    assert {name: fcm.evaluate(true, pred, metrics=name)[name] for name in METRICS} == expected
    assert dict(fcm.evaluate(true, pred, metrics=list(METRICS)[::-1])) == expected
    assert dict(fcm.evaluate(true, pred)).items() <= expected.items()


@each_labelling
def test_a_table_scores_as_its_labels(true, pred):
    table, expected = fcm.contingency(true, pred), all_scores(true, pred)
    assert all_scores(table) == expected
    assert all_scores(fcm.Contingency.from_counts(table.to_dense())) == expected
    assert (
        all_scores(fcm.Contingency.from_counts(scipy.sparse.coo_array(table.to_sparse())))
        == expected
    )


@each_labelling
def test_the_drop_ins_give_the_values_of_evaluate(true, pred):
    scores, counts = all_scores(true, pred), fcm.contingency_matrix(true, pred)
    actual = {
        "rand": fcm.rand_score(true, pred),
        "ari": fcm.adjusted_rand_score(true, pred),
        "fowlkes_mallows": fcm.fowlkes_mallows_score(true, pred),
        "mi": fcm.mutual_info_score(true, pred),
        "emi": fcm.expected_mutual_information(counts, len(true)),
        "homogeneity": fcm.homogeneity_score(true, pred),
        "completeness": fcm.completeness_score(true, pred),
        "v_measure": fcm.v_measure_score(true, pred),
        "acc": fcm.clustering_accuracy(true, pred),
    }
    assert actual == {name: scores[name] for name in actual}
    assert fcm.mutual_info_score(None, None, contingency=counts) == scores["mi"]
    assert fcm.homogeneity_completeness_v_measure(true, pred) == (
        scores["homogeneity"],
        scores["completeness"],
        scores["v_measure"],
    )
    for method in reference.AVERAGE_METHODS:
        scores = fcm.evaluate(true, pred, average_method=method)
        assert fcm.normalized_mutual_info_score(true, pred, average_method=method) == scores["nmi"]
        assert fcm.adjusted_mutual_info_score(true, pred, average_method=method) == scores["ami"]


def test_scores_are_an_immutable_mapping_of_floats_in_the_requested_order():
    scores = fcm.evaluate([0, 0, 1], [0, 1, 1], metrics=["vi", "acc", "ari"])
    assert list(scores) == ["vi", "acc", "ari"]
    assert list(fcm.evaluate([0, 0, 1], [0, 1, 1])) == ["ari", "ami", "nmi", "acc"]
    assert {type(value) for value in all_scores([0, 0, 1], [0, 1, 1]).values()} == {float}
    assert all(name in str(scores) for name in scores)
    assert "nmi" not in scores
    with pytest.raises(TypeError):
        scores["ari"] = 1.0
