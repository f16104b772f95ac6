"""The internal indices beside scikit-learn's."""

import inspect

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial import distance
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import metrics as sklearn

import fastcluster_metrics as fcm
from fastcluster_metrics._validity import points

NAMES = [
    "silhouette_score",
    "silhouette_samples",
    "calinski_harabasz_score",
    "davies_bouldin_score",
]
RNG = np.random.default_rng(0)
LABELS = RNG.integers(0, 3, 80)
X = RNG.normal(size=(80, 4)) + LABELS[:, None]


@pytest.mark.parametrize("name", NAMES)
def test_signature_and_return_type(name):
    ours, theirs = getattr(fcm, name), getattr(sklearn, name)
    described = [
        [(x.name, x.kind, x.default) for x in inspect.signature(function).parameters.values()]
        for function in (ours, theirs)
    ]
    assert described[0] == described[1]
    assert type(ours(X, LABELS)) is type(theirs(X, LABELS))


def test_float32_samples_stay_float32():
    assert fcm.silhouette_samples(X.astype("f4"), LABELS).dtype == np.float32


@pytest.mark.parametrize(
    "options",
    [
        *({"metric": name} for name in ("l1", "l2", "cityblock", "correlation", "seuclidean")),
        {"metric": "mahalanobis"},
        {"metric": "minkowski", "p": 3},
        {"metric": lambda x, y, power: abs(x - y).max() ** power, "power": 2},
        {"sample_size": 30, "random_state": 4},
        {"working_memory": 1, "n_jobs": 1},
    ],
)
def test_options(options, monkeypatch):
    monkeypatch.setattr(points, "BLOCK", 100)
    expected = sklearn.silhouette_score(X, LABELS, **options)
    assert fcm.silhouette_score(X, LABELS, **options) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("options", [{}, {"sample_size": 30, "random_state": 4}])
def test_precomputed(form, options):
    lopsided = form(cdist(X, X) * RNG.uniform(1, 2, (80, 80)))
    expected = sklearn.silhouette_score(lopsided, LABELS, metric="precomputed", **options)
    actual = fcm.silhouette_score(lopsided, LABELS, metric="precomputed", **options)
    assert actual == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "edge",
    [
        (np.ones((4, 2)), [0, 0, 1, 1]),
        ([[0, 0], [0, 0], [3, 3], [3, 3]], [0, 0, 1, 1]),
        ([[-1, -1], [1, 1], [-2, 2], [2, -2]], [0, 0, 1, 1]),
        ([[0, 0], [2, 2], [3, 3], [5, 5]], [0, 0, 1, 2]),
    ],
)
def test_edge_values(name, edge):
    assert getattr(fcm, name)(*edge) == pytest.approx(getattr(sklearn, name)(*edge), abs=1e-12)


@pytest.mark.parametrize("options", [{"metric": "far"}, {"metric": 3}, {"sample_size": 0}])
def test_a_bad_option_is_both_a_value_and_a_type_error(options):
    with pytest.raises(ValueError) as caught:
        fcm.silhouette_score(X, LABELS, **options)
    assert isinstance(caught.value, TypeError)


def test_a_callable_gets_integer_rows_as_they_are():
    def bits(x, y):
        return np.bitwise_count(x ^ y).sum()

    rows = (abs(X) * 50).astype(np.uint8)
    expected = sklearn.silhouette_score(
        np.bitwise_count(rows[:, None] ^ rows).sum(2), LABELS, metric="precomputed"
    )
    assert fcm.silhouette_score(rows, LABELS, metric=bits) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("name", ["s", "mahalanobis", "euclidean"])
def test_the_name_of_a_callable_means_nothing(name):
    def largest(x, y):
        return abs(x - y).max()

    largest.__name__ = name
    expected = sklearn.silhouette_score(X, LABELS, metric="chebyshev")
    assert fcm.silhouette_score(X, LABELS, metric=largest) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("name", ["SEuclidean", "se", "Mahalanobis", "mah"])
def test_the_spread_is_that_of_all_points(name, monkeypatch):
    monkeypatch.setattr(points, "BLOCK", 100)
    expected = sklearn.silhouette_score(squareform(pdist(X, name)), LABELS, metric="precomputed")
    assert fcm.silhouette_score(X, LABELS, metric=name) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint64, np.int64, bool])
@pytest.mark.parametrize("name", ["euclidean", "cityblock"])
def test_a_callable_does_not_wrap_around(name, dtype):
    rows = (X.clip(0) * 25).astype(dtype)
    expected = sklearn.silhouette_score(rows.astype(float), LABELS, metric=name)

    def halved_in_place(x, y):
        gaps = x - y
        gaps /= 2
        return getattr(distance, name)(gaps, 0 * gaps)

    for metric in getattr(distance, name), halved_in_place:
        assert fcm.silhouette_score(rows, LABELS, metric=metric) == pytest.approx(
            expected, abs=1e-12
        )


@pytest.mark.parametrize("name", ["silhouette", "calinski_harabasz", "davies_bouldin"])
def test_a_frame_of_one_column_as_labels(name):
    score, points, labels = getattr(fcm, f"{name}_score"), [[0], [1], [9], [11]], [0, 0, 1, 1]
    assert score(points, pd.DataFrame({"label": labels})) == score(points, labels)
