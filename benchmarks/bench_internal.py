"""The internal indices, beside scikit-learn's."""

import numpy as np
import pytest
from measure import peak_megabytes_of
from pytest import approx
from report import Row, figure, verdict
from sklearn import metrics as sklearn
from sklearn.cluster import KMeans
from sklearn.datasets import load_sample_image
from sklearn.feature_extraction.image import extract_patches_2d
from workloads import blobs

import fastcluster_metrics as fcm
from fastcluster_metrics._validity import silhouette


@pytest.mark.parametrize(
    ("distance", "n_features", "n_clusters", "faster"),
    [
        ("euclidean", 2, 20, 15),
        ("euclidean", 50, 20, 25),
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


def embeddings():
    X, labels = blobs(15_000, 768, 20)
    return X.astype(np.float32), labels


def shuffled_embeddings():
    X, labels = embeddings()
    return X, np.random.default_rng(0).permutation(labels)


def patches():
    photo = load_sample_image("china.jpg") / 255
    X = extract_patches_2d(photo, (6, 6), max_patches=30_000, random_state=0).reshape(30_000, -1)
    return X, KMeans(50, random_state=0).fit_predict(X)


@pytest.mark.parametrize(
    ("name", "make", "faster"),
    [
        ("`blobs(15_000, 768, 20)` as float32", embeddings, 7),
        ("the same with its labels shuffled", shuffled_embeddings, 2.3),
        ("30,000 photo patches of 6 x 6 pixels, 50-means", patches, 20),
    ],
)
def test_wide_points(race, name, make, faster):
    X, labels = make()
    rivals = {"scikit-learn": lambda: sklearn.silhouette_score(X, labels)}
    workload = f"euclidean silhouette, {name}"
    ours, theirs = race(
        workload, lambda: fcm.silhouette_score(X, labels), rivals, rounds=3, faster=faster
    )
    assert ours == approx(theirs, abs=1e-6)  # scikit-learn rounds distances to float32.


def test_a_million_points_exactly(race, rows, monkeypatch):
    X, labels = blobs(1_000_000, 50, 200)

    def all_pairs():
        with monkeypatch.context() as patch:
            patch.setattr(silhouette, "WORTH_BOUNDS", 0)
            return fcm.silhouette_score(X[:40_000], labels[:40_000])

    ours, fewer = race(
        "euclidean silhouette, `blobs(1_000_000, 50, 200)`",
        lambda: fcm.silhouette_score(X, labels),
        {"our all pairs (from 40,000 points)": all_pairs},
        rounds=1,
        faster=20,
        scale=25**2,
        warm=False,
    )
    assert ours == approx(fewer, abs=0.005)
    megabytes = peak_megabytes_of(
        "import workloads, fastcluster_metrics as fcm\n"
        "fcm.silhouette_score(*workloads.blobs(1_000_000, 50, 200))"
    )
    target = verdict("under 2,000 MB", megabytes < 2000)
    rows.append(Row("its whole process, with X", f"{figure(megabytes)} MB", target=target))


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
