"""Changing the import is the whole migration from scikit-learn."""

import inspect
import warnings

import numpy as np
import pandas as pd
import pytest
import reference
import scipy.sparse
from sklearn.cluster import KMeans
from sklearn.metrics import cluster as sklearn_metrics
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV

import fastcluster_metrics as fcm

SCALAR_FUNCTIONS = [
    "rand_score",
    "adjusted_rand_score",
    "mutual_info_score",
    "normalized_mutual_info_score",
    "adjusted_mutual_info_score",
    "homogeneity_score",
    "completeness_score",
    "v_measure_score",
    "fowlkes_mallows_score",
]
LABEL_FUNCTIONS = [
    *SCALAR_FUNCTIONS,
    "homogeneity_completeness_v_measure",
    "pair_confusion_matrix",
    "contingency_matrix",
]
TRUE, PRED = [0, 0, 0, 1, 1, 2, 2, 2], [5, 5, 3, 3, 3, 3, 9, 1]
LABELS = {
    "one item": ([0], [1]),
    "one cluster each": ([0, 0, 0], [1, 1, 1]),
    "singletons each": ([0, 1, 2], [2, 1, 0]),
    "one cluster against singletons": ([0, 0, 0], [0, 1, 2]),
    "singletons against one cluster": ([0, 1, 2], [0, 0, 0]),
    "independent": ([0, 0, 1, 1], [0, 1, 0, 1]),
    "integers": (TRUE, PRED),
    "strings": (list("bbacca"), list("zyyxxx")),
    "random": tuple(np.random.default_rng(0).integers(-3, 9, size=(2, 3_000))),
}


def call_sklearn(name, *arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return getattr(sklearn_metrics, name)(*arguments, **options)


def assert_same_result(name, *arguments, **options):
    actual = getattr(fcm, name)(*arguments, **options)
    expected = call_sklearn(name, *arguments, **options)
    assert type(actual) is type(expected)
    # scikit-learn's own rounding error sets the tolerance.
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-10, strict=True)


def parameters(function):
    signature = inspect.signature(function)
    return [(each.name, each.kind, each.default) for each in signature.parameters.values()]


@pytest.mark.parametrize("name", [*LABEL_FUNCTIONS, "expected_mutual_information"])
def test_signatures_match(name):
    current = [x for x in parameters(getattr(sklearn_metrics, name)) if x[2] != "deprecated"]
    assert parameters(getattr(fcm, name)) == current


def test_clustering_accuracy_follows_the_same_style():
    assert parameters(fcm.clustering_accuracy) == parameters(sklearn_metrics.rand_score)
    assert fcm.clustering_accuracy(labels_true=TRUE, labels_pred=PRED) == 5 / 8


@pytest.mark.parametrize("name", LABEL_FUNCTIONS)
@pytest.mark.parametrize(("true", "pred"), LABELS.values(), ids=list(LABELS))
def test_values_and_types_match(name, true, pred):
    assert_same_result(name, labels_true=true, labels_pred=pred)


@pytest.mark.parametrize("name", [name for name in LABEL_FUNCTIONS if name != "mutual_info_score"])
def test_empty_labels_match(name):
    assert_same_result(name, [], [])


def test_mutual_info_score_refuses_empty_labels():
    with pytest.raises(ValueError, match="labels_true"):
        fcm.mutual_info_score([], [])


@pytest.mark.parametrize("name", ["normalized_mutual_info_score", "adjusted_mutual_info_score"])
@pytest.mark.parametrize("method", reference.AVERAGE_METHODS)
def test_average_method_matches(name, method):
    assert_same_result(name, TRUE, PRED, average_method=method)
    assert_same_result(name, [0, 0, 0], [0, 1, 1], average_method=method)


@pytest.mark.parametrize("name", ["v_measure_score", "homogeneity_completeness_v_measure"])
@pytest.mark.parametrize("beta", [0, 0.5, 1, 3.0])
def test_beta_matches(name, beta):
    assert_same_result(name, TRUE, PRED, beta=beta)
    assert_same_result(name, [0, 0, 1, 1], [0, 1, 0, 1], beta=beta)


@pytest.mark.parametrize(
    "options",
    [
        {"eps": 0.25},
        {"eps": 0},
        {"dtype": np.int32},
        {"dtype": float},
        {"dtype": np.int32, "eps": 0.5},
    ],
)
def test_contingency_matrix_options_match(options):
    assert_same_result("contingency_matrix", TRUE, PRED, **options)


@pytest.mark.parametrize("dtype", [np.int64, np.float32])
def test_the_sparse_contingency_matrix_matches(dtype):
    actual = fcm.contingency_matrix(TRUE, PRED, sparse=True, dtype=dtype)
    expected = call_sklearn("contingency_matrix", TRUE, PRED, dtype=dtype)
    assert isinstance(actual, scipy.sparse.csr_matrix)
    np.testing.assert_array_equal(actual.toarray(), expected, strict=True)


def test_returned_matrices_are_writable():
    assert fcm.contingency_matrix(TRUE, PRED).flags.writeable
    assert fcm.contingency_matrix(TRUE, PRED, sparse=True).data.flags.writeable
    assert fcm.pair_confusion_matrix(TRUE, PRED).flags.writeable


@pytest.mark.parametrize("convert", [np.array, scipy.sparse.csr_matrix, scipy.sparse.csr_array])
def test_functions_of_a_contingency_matrix_match(convert):
    counts = convert([[3, 1, 0], [2, 4, 5]])
    assert_same_result("mutual_info_score", None, None, contingency=counts)
    assert_same_result("mutual_info_score", [0, 1], [0, 1], contingency=counts)
    assert_same_result("expected_mutual_information", counts, 15)


@pytest.mark.parametrize("name", [*LABEL_FUNCTIONS, "clustering_accuracy"])
@pytest.mark.parametrize(
    "true", [[0], [[0], [1]], np.zeros((2, 2), dtype=int), [0, np.nan], [0, np.inf], [0, None]]
)
def test_bad_labels_are_a_value_error(name, true):
    with pytest.raises(ValueError, match="labels_true"):
        getattr(fcm, name)(true, [0, 1])


@pytest.mark.parametrize("name", LABEL_FUNCTIONS)
def test_two_images_are_a_value_error(name):
    image = np.arange(6).reshape(2, 3)
    with pytest.raises(ValueError, match="labels_true"):
        getattr(fcm, name)(image, image)


@pytest.mark.parametrize(
    ("name", "arguments", "options", "culprit"),
    [
        ("rand_score", (None, [0]), {}, "labels_true"),
        ("adjusted_rand_score", ([0], 3), {}, "labels_pred"),
        ("homogeneity_score", ("ab", [0, 1]), {}, "labels_true"),
        (
            "normalized_mutual_info_score",
            (TRUE, PRED),
            {"average_method": "mean"},
            "average_method",
        ),
        ("adjusted_mutual_info_score", (TRUE, PRED), {"average_method": None}, "average_method"),
        ("adjusted_mutual_info_score", ([], []), {"average_method": "mean"}, "average_method"),
        ("v_measure_score", (TRUE, PRED), {"beta": -1}, "beta"),
        ("v_measure_score", (TRUE, PRED), {"beta": np.nan}, "beta"),
        ("homogeneity_completeness_v_measure", (TRUE, PRED), {"beta": "1"}, "beta"),
        ("contingency_matrix", (TRUE, PRED), {"eps": -1}, "eps"),
        ("contingency_matrix", (TRUE, PRED), {"sparse": "yes"}, "sparse"),
    ],
)
def test_invalid_parameters_are_both_value_and_type_errors(name, arguments, options, culprit):
    for module in (sklearn_metrics, fcm):
        with pytest.raises(ValueError, match=culprit) as caught:
            getattr(module, name)(*arguments, **options)
        assert isinstance(caught.value, TypeError)


def test_eps_and_sparse_exclude_each_other():
    with pytest.raises(ValueError, match="eps"):
        fcm.contingency_matrix(TRUE, PRED, eps=0.1, sparse=True)


def test_fractional_counts_are_refused():
    with pytest.raises(ValueError, match="contingency"):
        fcm.mutual_info_score(None, None, contingency=[[0.5, 0.25], [0, 0.25]])


def test_n_samples_must_be_the_total_of_the_table():
    with pytest.raises(ValueError, match="n_samples"):
        fcm.expected_mutual_information(np.array([[3, 1], [2, 4]]), 11)


def test_series_pair_by_position_whatever_their_indexes():
    true, pred = pd.Series(TRUE), pd.Series(PRED, index=range(len(PRED))[::-1])
    assert fcm.adjusted_rand_score(true, pred) == fcm.adjusted_rand_score(TRUE, PRED)


def test_labels_that_scikit_learn_confuses_stay_distinct():
    assert fcm.adjusted_rand_score([1, 1, "1", "1"], [0, 0, 1, 1]) == 1.0
    assert fcm.adjusted_rand_score([2**53, 2**53 + 1, 0.0], [0, 1, 2]) == 1.0


def test_min_ami_against_singletons_is_zero_rather_than_rounding_noise():
    assert fcm.adjusted_mutual_info_score([0, 0, 1, 1, 2], range(5), average_method="min") == 0.0


@pytest.mark.slow
def test_a_parallel_grid_search_scores_as_with_scikit_learn():
    rng = np.random.default_rng(0)
    classes = np.arange(90) % 3
    points = 5.0 * classes[:, None] + rng.normal(size=(90, 2))
    scoring = {
        f"{module.__name__} {name}": make_scorer(getattr(module, name))
        for module in (fcm, sklearn_metrics)
        for name in SCALAR_FUNCTIONS
    }
    search = GridSearchCV(
        KMeans(n_init=2, random_state=0),
        {"n_clusters": [2, 3, 5]},
        scoring=scoring,
        refit=f"{fcm.__name__} adjusted_mutual_info_score",
        cv=2,
        n_jobs=2,
        error_score="raise",
    ).fit(points, classes)
    assert search.best_params_ == {"n_clusters": 3}
    for name in SCALAR_FUNCTIONS:
        actual = search.cv_results_[f"mean_test_{fcm.__name__} {name}"]
        expected = search.cv_results_[f"mean_test_{sklearn_metrics.__name__} {name}"]
        assert actual == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("interface", "kind"), [("sparray", "csr_array"), ("spmatrix", "csr_matrix")]
)
def test_the_sparse_matrix_follows_scikit_learn_s_setting(interface, kind):
    library = pytest.importorskip("sklearn", "1.9")
    with library.config_context(sparse_interface=interface):
        assert type(fcm.contingency_matrix([0, 1], [0, 0], sparse=True)).__name__ == kind
