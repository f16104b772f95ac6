"""The internal indices, beside scikit-learn's."""

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics as sklearn
from workloads import blobs

import fastcluster_metrics as fcm


@pytest.mark.parametrize(
    ("distance", "n_features", "n_clusters", "faster"),
    [
        ("euclidean", 2, 20, 15),
        ("euclidean", 50, 20, 5),
        ("euclidean", 384, 20, 2.5),
        ("cosine", 50, 20, 200),
        ("manhattan", 3, 5, 300),
    ],
)
def test_silhouette(race, distance, n_features, n_clusters, faster):
    X, labels = blobs(30_000, n_features, n_clusters)
    ours, theirs = race(
        f"{distance} silhouette, `blobs(30_000, {n_features}, {n_clusters})`",
        lambda: fcm.silhouette_score(X, labels, metric=distance),
        {"scikit-learn": lambda: sklearn.silhouette_score(X, labels, metric=distance)},
        rounds=3 if faster < 5 else 7,
        faster=faster,
    )
    assert ours == approx(theirs, abs=1e-9)


@pytest.mark.parametrize(
    ("distance", "shape", "growth"),
    [("cosine", (50, 20), "linear"), ("manhattan", (3, 5), "N log N")],
)
def test_growth_to_a_million_points(race, distance, shape, growth):
    X, labels = blobs(1_000_000, *shape)
    scale = 1_000_000 / 30_000 * (1 if growth == "linear" else np.log(1e6) / np.log(30_000))

    def score(n_items):
        return fcm.silhouette_score(X[:n_items], labels[:n_items], metric=distance)

    rivals = {f"{growth} from 30,000": lambda: score(30_000)}
    workload = f"{distance} silhouette, a million points"
    ours, fewer = race(workload, lambda: score(None), rivals, rounds=5, scale=scale)
    assert ours == approx(fewer, abs=0.01)


def test_ten_labellings(race):
    X, labels = blobs(30_000, 50, 20)
    rng = np.random.default_rng(0)
    runs = np.where(rng.random((10, 30_000)) < 0.3, rng.integers(0, 20, (10, 30_000)), labels)
    board, last = race(
        "10 labellings of `blobs(30_000, 50, 20)`",
        lambda: fcm.evaluate_internal_many(X, runs, metrics="silhouette"),
        {"ours for one": lambda: fcm.silhouette_score(X, runs[-1])},
        rounds=3,
        within=5,
    )
    assert board["silhouette"][-1] == approx(last, abs=1e-12)


def test_estimate(race):
    X, labels = blobs(1_000_000, 50, 20)
    estimate, exact = race(
        "estimate, `blobs(1_000_000, 50, 20)`",
        lambda: fcm.estimate_silhouette(X, labels, random_state=0),
        {
            "ours exact (from 40,000 points)": lambda: fcm.silhouette_score(
                X[:40_000], labels[:40_000]
            )
        },
        rounds=3,
        faster=100,
        scale=25**2,
    )
    assert estimate.value == approx(exact, abs=0.005)


def test_dispersion(race):
    X, labels = blobs(1_000_000, 32, 100)
    names = "calinski_harabasz", "davies_bouldin"
    ours, theirs = race(
        "Calinski-Harabasz and Davies-Bouldin, `blobs(1_000_000, 32, 100)`",
        lambda: fcm.evaluate_internal(X, labels, metrics=names),
        {"scikit-learn": lambda: [getattr(sklearn, f"{name}_score")(X, labels) for name in names]},
        rounds=15,
        faster=12,
    )
    assert list(ours.values()) == approx(theirs, rel=1e-9)
