"""Every path of the internal indices, against the definitions."""

import tracemalloc
from functools import cache

import internal_reference as reference
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fastcluster_metrics as fcm
from fastcluster_metrics._validity import forecast, points, quadratic, tiles

TUNED = ["euclidean", "sqeuclidean", "cosine", "manhattan"]
LINE, HALVES = np.array([[0.0], [1], [10], [11]]), [0, 0, 1, 1]


def blobs(n_items=300, n_features=5, n_clusters=4, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, n_clusters, n_items)
    centres = 2 * rng.normal(size=(n_clusters, n_features))
    return centres[labels] + rng.normal(size=(n_items, n_features)), labels


def changed(change, *shape):
    X, labels = blobs(*shape)
    return change(X, labels), labels


CASES = {
    "plain": lambda: blobs(),
    "one feature": lambda: blobs(90, 1),
    "several panels": lambda: blobs(1100, 3, 2),
    "many features": lambda: blobs(70, 131),
    "many clusters": lambda: blobs(600, 2, 400),
    "duplicates": lambda: changed(lambda X, _: (X / 3).round()),
    "mostly zeros": lambda: changed(lambda X, _: X * (abs(X) > 3.5), 120, 60),
    "far from the origin": lambda: changed(lambda X, _: X + 1e9),
    "tight and far apart": lambda: changed(lambda X, y: 1e-4 * X + 1e7 * (y // 2)[:, None]),
    "tiny": lambda: changed(lambda X, _: X * 1e-200),
    "huge": lambda: changed(lambda X, _: X * 1e200),
}


@cache
def by_definition(case, distance):
    return reference.silhouettes(*CASES[case](), distance)


def close(value):
    return pytest.approx(value, rel=1e-10, abs=1e-10)


@pytest.fixture(params=["ample", "tight"])
def memory(request, monkeypatch):
    """If tight, the sums of points by clusters do not fit at once, and every block is short."""
    if request.param == "tight":
        for module, name in [(quadratic, "MOST_SUMS"), (points, "BLOCK")]:
            monkeypatch.setattr(module, name, 200)
        monkeypatch.setattr(tiles, "CALL", 2**20)
        monkeypatch.setattr(quadratic, "_TILE", 2**12)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("distance", TUNED)
@pytest.mark.parametrize("case", CASES)
def test_silhouettes_match_the_definition(memory, case, distance, form):
    X, labels = CASES[case]()
    actual = fcm.silhouette_samples(form(X), labels, metric=distance, n_jobs=3)
    assert np.allclose(actual, by_definition(case, distance), rtol=0, atol=1e-10)


@pytest.mark.parametrize("form", [np.asarray, sparse.coo_array])
@pytest.mark.parametrize("case", CASES)
def test_dispersion_matches_the_definition(memory, case, form):
    X, labels = CASES[case]()
    assert fcm.calinski_harabasz_score(form(X), labels) == close(
        reference.calinski_harabasz(X, labels)
    )
    assert fcm.davies_bouldin_score(form(X), labels) == close(reference.davies_bouldin(X, labels))


@pytest.mark.parametrize(
    "X", [LINE, LINE + 1e8, np.c_[LINE, [7] * 4], np.c_[LINE, [7] * 4] + 1e8, LINE * 1e-9]
)
def test_four_points_on_a_line(X):
    expected = {"silhouette": 0.899749373433584, "calinski_harabasz": 200, "davies_bouldin": 0.1}
    assert dict(fcm.evaluate_internal(X, [0, 0, 9, 9])) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize("distance", TUNED)
def test_containers_and_thread_counts(tmp_path, distance):
    X, labels = changed(lambda X, _: (10 * X).round())
    np.save(tmp_path / "X.npy", X)
    expected = dict(fcm.evaluate_internal(X, labels, distance=distance, n_threads=1))
    stored = np.load(tmp_path / "X.npy", mmap_mode="r")
    frame = pd.DataFrame(X).astype({0: "Int64"})
    for form in X.astype("f4"), X.astype(">i2"), X.tolist(), np.asfortranarray(X), frame, stored:
        scores = fcm.evaluate_internal(form, labels.astype(str), distance=distance, n_threads=5)
        assert dict(scores) == close(expected)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("distance", [*TUNED, "chebyshev"])
@pytest.mark.parametrize("policy", ["drop", "singletons", "cluster"])
def test_unassigned_points(policy, distance, form):
    X, labels = blobs()
    out = labels < 2
    given = [None if label == 1 else label for label in labels]
    scores = fcm.evaluate_internal(form(X), given, distance=distance, noise=0, unassigned=policy)
    rewritten = np.where(out, -np.arange(len(X)) if policy == "singletons" else 0, labels)
    kept = ~out if policy == "drop" else slice(None)
    assert dict(scores) == close(
        dict(fcm.evaluate_internal(X[kept], rewritten[kept], distance=distance))
    )
    assert (scores.n_items, scores.coverage) == (len(X[kept]), close(1 - out.mean()))


@pytest.mark.parametrize("distance", [*TUNED, "canberra"])
def test_a_sweep_equals_its_runs(memory, distance):
    X, labels = blobs(700)
    runs = {"k2": labels % 2, "bad": labels * 0, "k4": labels - 1, "k9": np.arange(700) % 9 - 1}
    options = {"distance": distance, "noise": -1, "unassigned": "drop"}
    board = fcm.evaluate_internal_many(X, runs, on_error="nan", **options)
    assert list(board.errors) == ["bad"]
    for name in "k2", "k4", "k9":
        assert dict(board.to_pandas().loc[name]) == close(
            dict(fcm.evaluate_internal(X, runs[name], **options))
        )
    assert "k9" not in {board.best(metric, min_coverage=0) for metric in board}
    with pytest.raises(ValueError, match="run 'bad'"):
        fcm.evaluate_internal_many(X, runs, **options)


def test_a_sweep_shares_its_distances():
    X, labels = blobs(30)
    calls = []
    fcm.evaluate_internal_many(X, [labels] * 6, distance=lambda x, y: calls.append(1) or 1.0)
    assert len(calls) == 30 * 30


@pytest.mark.parametrize("distance", ["euclidean", "cosine"])
@pytest.mark.slow
def test_no_array_of_points_by_clusters_is_held(distance):
    X, labels = blobs(12_000, 2, 6000)
    fcm.silhouette_score(X[:900], labels[:900], metric=distance)
    tracemalloc.start()
    fcm.evaluate_internal(X, labels, distance=distance, n_threads=2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 80e6  # It would take 500 MB.


def test_a_long_silhouette_names_the_estimate(monkeypatch):
    monkeypatch.setattr(forecast, "TRIAL", 0)
    monkeypatch.setattr(forecast, "SLOW", 0)
    with pytest.warns(UserWarning, match=r"minutes.*estimate_silhouette") as caught:
        fcm.evaluate_internal(*blobs(2000), n_threads=1)
    assert [warning.filename for warning in caught] == [__file__]


def test_progress(capsys):
    fcm.evaluate_internal(*blobs(900), metrics="silhouette", progress=True)
    assert "405k/405k" in capsys.readouterr().err


@pytest.mark.parametrize("metric", ["silhouette", "calinski_harabasz", "davies_bouldin"])
@pytest.mark.parametrize("distance", [*TUNED, "chebyshev"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_value_that_is_not_finite(metric, distance, bad):
    X, labels = blobs(200)
    X[7, 2], labels[7] = bad, -1
    options = {"metrics": metric, "distance": distance, "noise": -1, "unassigned": "drop"}
    for form in X, sparse.csr_array(X):
        with pytest.raises(ValueError, match="NaN or infinity"):
            fcm.evaluate_internal(form, labels, **options)


@pytest.mark.parametrize(
    ("X", "labels", "options", "message"),
    [
        (LINE, [0, 0, 1], {}, "4 points"),
        (LINE, [0] * 4, {}, "at least 2"),
        (LINE, range(4), {}, "fewer clusters"),
        (LINE, [0, 0, 1, None], {}, "unassigned="),
        (LINE.ravel(), HALVES, {}, "reshape"),
        (LINE.astype(str), HALVES, {}, "real numbers"),
        ([[0], [1, 2], [3], [4]], HALVES, {}, "ragged"),
        (LINE, HALVES, {"distance": "far"}, "distance must be"),
        (LINE, HALVES, {"metrics": "silhuette"}, "'silhouette'"),
        (LINE, HALVES, {"distance": "precomputed"}, "square"),
        (np.ones((4, 4)), HALVES, {"distance": "precomputed"}, "diagonal"),
        (np.eye(4) - 1, HALVES, {"distance": "precomputed"}, "negative"),
        (2e-16 * (np.eye(4) - 1), HALVES, {"distance": "precomputed"}, "-2e-16.*clip"),
        (np.where(np.eye(4), 0, np.nan), HALVES, {"distance": "precomputed"}, "NaN"),
        (
            1 - np.eye(4),
            HALVES,
            {"distance": "precomputed", "metrics": "davies_bouldin"},
            "coordinates",
        ),
        (np.ones((4, 3)), HALVES, {"distance": "correlation"}, "NaN"),
        (pd.DataFrame(LINE), pd.Series(HALVES, [3, 1, 2, 0]), {}, "indexes"),
    ],
)
def test_bad_input(X, labels, options, message):
    with pytest.raises(ValueError, match=message):
        fcm.evaluate_internal(X, labels, **options)


def separated_but_for_a_few():
    labels = np.arange(3000) % 2
    X = np.random.default_rng(0).normal(size=(3000, 2)) + 100 * labels[:, None]
    labels[:3] ^= 1
    return X, labels


def rare_and_common():
    X, labels = blobs(3000, 2, 5)
    labels[:12], X[:12] = 5, X[:12] / 20 + 3
    return X, labels


@pytest.mark.slow
@pytest.mark.parametrize(
    "make", [rare_and_common, separated_but_for_a_few, lambda: blobs(3000, 2, 600)]
)
def test_two_standard_errors_cover_the_exact_value(make):
    X, labels = make()
    exact = fcm.silhouette_score(X, labels)
    estimates = [fcm.estimate_silhouette(X, labels, random_state=seed) for seed in range(300)]
    assert all(0 < x.standard_error < 0.005 and x.n_scored < 3000 for x in estimates)
    covered = np.mean([abs(x.value - exact) <= 2 * x.standard_error for x in estimates])
    assert 0.92 <= covered <= 0.985  # 95%, give or take 2.5 times the simulation's own error


@pytest.mark.parametrize("distance", ["euclidean", "cosine", "chebyshev"])
def test_an_estimate_with_no_tolerance_left_is_exact(distance):
    X, labels = blobs(1500)
    options = {"distance": distance, "noise": 0, "unassigned": "drop"}
    exact = fcm.evaluate_internal(X, labels, **options)
    estimate = fcm.estimate_silhouette(X, labels, tolerance=1e-9, **options)
    assert estimate == (close(exact["silhouette"]), 0, exact.n_items)


def test_an_estimate_follows_its_seed():
    X, labels = blobs(4000)
    one, two, other = (fcm.estimate_silhouette(X, labels, random_state=seed) for seed in (1, 1, 2))
    assert one == two != other
    with pytest.raises(ValueError, match="tolerance"):
        fcm.estimate_silhouette(X, labels, tolerance=0)


@pytest.mark.parametrize("distance", TUNED)
def test_very_many_clusters_are_sampled(distance):
    X, labels = blobs(5000, 2, 1500)
    estimate = fcm.estimate_silhouette(X, labels, distance=distance, tolerance=0.02, random_state=0)
    exact = fcm.silhouette_score(X, labels, metric=distance)
    assert estimate.n_scored < 5000
    assert estimate.value == pytest.approx(exact, abs=4 * estimate.standard_error)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("distance", TUNED)
def test_one_point_repeated_across_clusters(distance, form):
    X = form(np.tile(np.random.default_rng(0).normal(size=8), (10, 1)))
    assert not fcm.silhouette_samples(X, [0] * 3 + [1] * 7, metric=distance).any()


def test_large_clusters_with_one_mean_are_not_compared():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10_000, 2))
    assert fcm.davies_bouldin_score(np.r_[X, rng.permutation(X)], np.arange(20_000) // 10_000) == 0


def test_a_huge_constant_column_flattens_nothing():
    scores = fcm.evaluate_internal(np.c_[LINE, [1e200] * 4], HALVES)
    assert dict(scores) == close(dict(fcm.evaluate_internal(LINE, HALVES)))


def test_large_integers_in_a_drop_in():
    right = fcm.davies_bouldin_score(LINE, HALVES)
    assert fcm.davies_bouldin_score(LINE.astype(int) + 2**60, HALVES) == right
    with pytest.warns(UserWarning, match="offset"):
        fcm.silhouette_score(LINE.astype(int) + 2**60, HALVES, metric="canberra")


def test_a_drop_in_warns_of_a_neighbour_graph():
    distances = abs(LINE - LINE.T)
    with pytest.warns(UserWarning, match="neighbour graph"):
        fcm.silhouette_score(
            sparse.csr_array(distances * (distances < 2)), HALVES, metric="precomputed"
        )
    assert fcm.silhouette_score(sparse.csr_array(distances), HALVES, metric="precomputed") > 0.89


@pytest.mark.parametrize(
    "metrics", ["all", "silhouette", ["davies_bouldin", "silhouette", "calinski_harabasz"]]
)
def test_precomputed_distances_give_the_silhouette_alone(metrics):
    distances = abs(LINE - LINE.T)
    scores = fcm.evaluate_internal(distances, HALVES, metrics=metrics, distance="precomputed")
    assert scores == fcm.evaluate_internal(distances, HALVES, distance="precomputed")
    assert list(scores) == ["silhouette"]


def test_the_reference_needs_no_wide_floats():
    assert reference.silhouettes(LINE * 1e200, HALVES).mean() == close(0.899749373433584)
    assert reference.calinski_harabasz(LINE * 1e-200, HALVES) == close(200)
