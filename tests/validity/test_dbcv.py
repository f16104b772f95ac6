"""DBCV against its definition, and in every entry point."""

import tracemalloc
from types import SimpleNamespace

import internal_reference as reference
import numpy as np
import pytest
from scipy.sparse import csr_array

import fastcluster_metrics as fcm
from fastcluster_metrics._cli.main import main
from fastcluster_metrics._validity import density, forecast


def clustered(seed, n_features, largest=60):
    """With noise, duplicates, and clusters of one to three points."""
    rng = np.random.default_rng([seed, n_features])
    sizes = [1, 2, 3, 4, *rng.integers(5, largest, 3), 5]
    labels = rng.permutation(np.arange(-1, len(sizes) - 1).repeat(np.roll(sizes, 1)))
    centres = rng.normal(size=(len(sizes), n_features)) * rng.choice([0.3, 3, 30])
    X = centres[labels] + rng.normal(size=(len(labels), n_features))
    for label in 2, 4, 5:
        own = np.flatnonzero(labels == label)
        X[own[: 2 + seed % 3]] = X[own[-1]]
    return X, labels


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("n_features", [1, 2, 7, 20, 768])
def test_against_the_definition(seed, n_features):
    X, labels = clustered(seed, n_features, 60 if seed or n_features > 20 else 700)
    X = [X, X.astype(np.float32), X / 1e3 + 1e6 * (1 + labels[:, None] % 2)][seed % 3]
    assert fcm.dbcv_score(X, labels) == pytest.approx(reference.dbcv(X, labels), abs=1e-12)
    in_order = reference.dbcv(X, labels, is_sorted=False)
    assert fcm.dbcv_score(X, labels, ties="input") == pytest.approx(in_order, abs=1e-12)


@pytest.mark.parametrize("n_features", [2, 40])
@pytest.mark.parametrize("is_grid", [False, True])
def test_no_order_name_or_thread_changes_a_bit(n_features, is_grid, monkeypatch):
    (X, labels), rng = clustered(0, n_features, 900), np.random.default_rng(0)
    X = X.round() if is_grid else X
    right, order = fcm.dbcv_score(X, labels, n_threads=1), rng.permutation(len(X))
    names = np.append(rng.permutation(7), -1).astype(str)
    for name, value in {"CALL": 10**5, "SHARED_STEP": 64, "_LEAST_TASK": 10**4}.items():
        monkeypatch.setattr(density, name, value)
    for n_threads in 1, 2, 5:
        assert fcm.dbcv_score(X[order], names[labels[order]], n_threads=n_threads) == right
    assert fcm.dbcv_score(X * 2.0**600, labels) == fcm.dbcv_score(X * 2.0**-600, labels) == right


@pytest.mark.parametrize("n_features", [1, 2, 20])
@pytest.mark.parametrize("spread", [0, 3, 100])
def test_many_small_clusters_beside_large_ones(n_features, spread, monkeypatch):
    rng = np.random.default_rng([n_features, spread])
    labels = np.arange(150).repeat(rng.choice([2, 3, 5, 12, 40], 150))
    X = spread * rng.normal(size=(150, n_features))[labels]
    X = (X + rng.normal(size=X.shape)).round(1 + spread % 2 * 10)
    right = fcm.dbcv_score(X, labels)
    assert right == pytest.approx(reference.dbcv(X, labels), abs=1e-12)
    for name, value in {"CALL": 10**4, "_LEAST_TASK": 1}.items():
        monkeypatch.setattr(density, name, value)
    for few in 0, 5, 1000:
        monkeypatch.setattr(density, "FEW", few)
        assert fcm.dbcv_score(X, 200 - labels, n_threads=3) == right


@pytest.mark.parametrize("outlier", [1e155, -1e200, 1.7e308])
def test_an_outlier_whose_square_overflows(outlier):
    X = [[0], [1], [10], [11], [outlier]]
    with pytest.raises(ValueError, match="squares overflow"):
        fcm.dbcv_score(X, [0, 0, 1, 1, 1])
    assert fcm.dbcv_score(X, [0, 0, 1, 1, -1]) == pytest.approx(0.8 * 80 / 81)


def test_noise_as_text_and_labels_by_id():
    X, labels = clustered(0, 2)
    right = fcm.dbcv_score(X, labels)
    assert fcm.dbcv_score(X, labels.astype(float).astype(str)) == right
    assert fcm.dbcv_score(X, dict(enumerate(labels)), align="position") == right


def test_every_entry_point(tmp_path, capsys):
    X, labels = clustered(0, 2)
    right, options = fcm.dbcv_score(X, labels), {"metrics": "dbcv", "noise": -1}
    for rule in "raise", "drop", "singletons":
        assert fcm.evaluate_internal(X, labels, **options, unassigned=rule)["dbcv"] == right
    runs = {"some": labels, "all": labels + 1, "one": np.minimum(labels, 0)}
    board = fcm.evaluate_internal_many(X, runs, **options, unassigned="drop", on_error="nan")
    assert (board["dbcv"][0], list(board.errors)) == (right, ["one"])
    assert board.best("dbcv") == board.names[np.nanargmax(board["dbcv"])]
    for score in fcm.scorer("dbcv"), fcm.scorer("dbcv", noise=-1):
        found = [score(SimpleNamespace(predict=lambda _, x=x: x), X) for x in (labels, runs["one"])]
        assert found[0] == right
        assert np.isnan(found[1])
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "labels.npy", labels)
    files = str(tmp_path / "X.npy"), str(tmp_path / "labels.npy")
    assert main(["--points", *files, "--metrics", "dbcv", "--noise-pred", "-1"]) == 0
    assert f"{right:.6f}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("form", "labels", "distance", "cause"),
    [
        (csr_array, [0, 0, 1, 1], "euclidean", "dense points"),
        (np.array, [0, 0, 1, 1], "cosine", "squared Euclidean"),
        (np.array, [0, 0, 0, 1], "euclidean", "2 clusters of several points"),
    ],
)
def test_unsuited_input_is_refused_unless_all_indices_are_asked_for(form, labels, distance, cause):
    X = form([[1.0, 0], [2, 1], [0, 5], [1, 7]])
    others = fcm.evaluate_internal(X, labels, metrics="all", distance=distance)
    assert len(others) == 4
    for metrics in "dbcv", [*others, "dbcv"]:
        with pytest.raises(ValueError, match=cause):
            fcm.evaluate_internal(X, labels, metrics=metrics, distance=distance)


def test_points_that_suit_no_run(tmp_path, capsys):
    X, runs = np.array([[1.0, 0], [2, 1], [0, 5], [1, 7]]), {"a": [0, 0, 1, 1]}
    with pytest.raises(ValueError, match=r"^dbcv needs dense points"):
        fcm.evaluate_internal_many(csr_array(X), runs, metrics="dbcv", on_error="nan")
    assert "dbcv" not in list(fcm.evaluate_internal_many(csr_array(X), runs, metrics="all"))
    np.save(points := tmp_path / "X.npy", X)
    np.save(labels := tmp_path / "labels.npy", runs["a"])
    words = ["--points", str(points), str(labels), "--metrics", "all", "--distance", "cosine"]
    assert main(words) == 0
    assert "dbcv" not in capsys.readouterr().out
    assert main([*words, "--sort", "dbcv"]) != 0
    assert "dbcv does not suit" in capsys.readouterr().err


def test_a_run_of_nothing_but_noise():
    with pytest.raises(ValueError, match="All points are noise"):
        fcm.dbcv_score(np.eye(5, 2), [-1] * 5)


def test_memory_a_forecast_and_a_bar(monkeypatch, capsys):
    X, labels = np.random.default_rng(0).random((6000, 2)), np.arange(6000) % 2
    right = fcm.dbcv_score(X, labels, progress=True)
    assert "27.0M/27.0M" in capsys.readouterr().err
    monkeypatch.setattr(forecast, "TRIAL", 0)
    monkeypatch.setattr(forecast, "SLOW", 0)
    tracemalloc.start()
    with pytest.warns(UserWarning, match="DBCV will take about 0 minutes"):
        assert fcm.dbcv_score(X, labels, n_threads=1) == right
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * len(X)
