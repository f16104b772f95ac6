"""The silhouette by bounds and by BLAS, on the shapes where each is weakest."""

import contextlib
import re
import threading
from functools import cache

import internal_reference as reference
import numpy as np
import pytest
import threadpoolctl
from scipy.spatial.distance import cdist

import fastcluster_metrics as fcm
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import blas
from fastcluster_metrics._validity import bounds, quadratic, silhouette, tiles
from fastcluster_metrics._validity.partition import Partition
from fastcluster_metrics._validity.points import Points

SHAPES = {
    "round": lambda noise, centres, rng: centres + noise,
    "overlapping": lambda noise, centres, rng: centres / 6 + noise,
    "heavy tails": lambda noise, centres, rng: centres + noise / rng.normal(size=(len(noise), 1)),
    "long and thin": lambda noise, centres, rng: (
        centres + noise / 100 + 5 * noise[:, :1] * centres[:, ::-1]
    ),
    "nested shells": lambda noise, centres, rng: (
        noise / np.linalg.norm(noise, axis=1, keepdims=True) * centres[:, :1]
    ),
    "two lumps": lambda noise, centres, rng: noise / 1000 + centres * np.sign(noise[:, :1]),
    "a rare far lump": lambda noise, centres, rng: (
        noise + centres * np.where(noise[:, :1] > 2, -30, 1)
    ),
    "duplicates": lambda noise, centres, rng: (centres / 3 + noise / 4).round(),
    "tight and far out": lambda noise, centres, rng: 1e9 + centres * 1e-3 + noise * 1e-4,
    "tight and far apart": lambda noise, centres, rng: (
        1e7 * np.sign(centres[:, :1]) + (centres + noise) * 1e-4
    ),
    "huge": lambda noise, centres, rng: (centres + noise) * 1e85,
}
each_shape = pytest.mark.parametrize("shape", SHAPES)
each_width = pytest.mark.parametrize("n_features", [2, 7, 90])


@cache
def sample(shape, n_features):
    """Clusters from one point to more than a tile holds, and the exact silhouettes."""
    rng = np.random.default_rng(n_features)
    labels = rng.permutation(np.arange(9).repeat([1, 2, 5, 35, 40, 40, 60, 100, 270]))
    centres = 3 * rng.normal(size=(9, n_features))[labels]
    X = SHAPES[shape](rng.normal(size=centres.shape), centres, rng)
    return X, labels, reference.silhouettes(X, labels)


def blobs(n_items, n_features, n_clusters):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, n_clusters, n_items)
    centres = 2 * rng.normal(size=(n_clusters, n_features))
    return centres[labels] + rng.normal(size=(n_items, n_features)), labels


@pytest.fixture
def ways(monkeypatch):
    """The name of each way of measuring that gets chosen."""
    chosen, plan = [], silhouette.plan

    def noting(*arguments):
        planned = plan(*arguments)
        chosen.extend(type(way).__name__ for way, _ in planned)
        return planned

    monkeypatch.setattr(silhouette, "plan", noting)
    return chosen


@each_shape
@each_width
@pytest.mark.parametrize("way", ["ByBounds", "ByTiles"])
@pytest.mark.parametrize("is_tight", [False, True])
def test_silhouettes_match_the_definition(ways, monkeypatch, shape, n_features, way, is_tight):
    monkeypatch.setattr(silhouette, "WORTH_BOUNDS", 1e9 if way == "ByBounds" else 0)
    if is_tight:
        monkeypatch.setattr(quadratic, "MOST_SUMS", 900)
        monkeypatch.setattr(tiles, "CALL", 1)
        monkeypatch.setattr(tiles, "_LEAST_SHARE", 1000)
    X, labels, expected = sample(shape, n_features)
    assert np.allclose(fcm.silhouette_samples(X, labels, n_jobs=3), expected, rtol=0, atol=1e-12)
    assert ways == [way]


@each_shape
@each_width
def test_no_bound_is_above_its_mean_distance(shape, n_features):
    X, labels, _ = sample(shape, n_features)
    points, partition = Points(X), Partition(labels.astype(np.int32), np.bincount(labels))
    way = bounds.ByBounds.within(np.inf, points, tiles.Tiles(points, Context()), partition, len(X))
    squares, _, least = way._bounds(np.arange(len(X)), way._spreads)
    means = np.array([cdist(X[labels == cluster], X).mean(axis=0) for cluster in range(9)])
    assert (np.sqrt(squares) <= means * (1 + 1e-12))[np.isfinite(squares)].all()
    means[labels, np.arange(len(X))] = np.inf
    assert (means.min(axis=0) <= np.sqrt(least) * (1 + 1e-12)).all()
    for cluster in range(3, 9):
        members = X[labels == cluster] - X[labels == cluster][0]
        largest = np.linalg.eigvalsh(np.cov(members.T, bias=True))[-1]
        assert way._spreads[2, cluster] >= largest * (1 - 1e-12)


@pytest.mark.parametrize("n_features", [3, 40])
def test_few_pairs_are_measured_only_where_the_clusters_are_real(ways, capsys, n_features):
    X, labels = blobs(5000, n_features, 40)
    for run in labels, np.roll(labels, 1):
        fcm.evaluate_internal(X, run, metrics="silhouette", progress=True)
    totals = re.findall(r"100%.*? ([\d.]+)M/\1M", capsys.readouterr().err)
    assert ways == ["ByBounds", "ByTiles"]
    assert float(totals[0]) < 5 and float(totals[-1]) == 12.5  # of 25 million ordered pairs


def test_a_sweep_with_dropped_points_and_float32(ways, monkeypatch):
    X, labels = blobs(6000, 30, 40)
    X, runs = X.astype(np.float32), [labels, np.where(labels < 5, -1, labels), labels % 39]
    options = {"metrics": "silhouette", "noise": -1, "unassigned": "drop"}
    bounded = fcm.evaluate_internal_many(X, runs, **options)["silhouette"]
    monkeypatch.setattr(silhouette, "WORTH_BOUNDS", 0)
    shared = fcm.evaluate_internal_many(X.astype(float), runs, **options)["silhouette"]
    assert ways == [*["ByBounds"] * 3, "ByTiles"]
    assert bounded == pytest.approx(shared, abs=1e-13)


@pytest.mark.parametrize("n_features", [3, 40])
def test_the_estimate_is_the_same_with_bounds(monkeypatch, n_features):
    X, labels = blobs(3000, n_features, 10)
    estimates = []
    for worth in 0, 1e9:
        monkeypatch.setattr(silhouette, "WORTH_BOUNDS", worth)
        estimates.append(fcm.estimate_silhouette(X, labels, random_state=0))
    assert estimates[0] == pytest.approx(estimates[1], abs=1e-13)


def test_two_overlapping_callers_leave_blas_its_threads():
    def n_threads():
        return {x["num_threads"] for x in blas._libraries().info()}

    entered, may_leave = threading.Event(), threading.Event()

    def other_caller():
        with blas.single_threaded():
            entered.set()
            may_leave.wait(10)

    n_threads()
    with threadpoolctl.threadpool_limits(2, "blas"):
        before, other = n_threads(), threading.Thread(target=other_caller)
        with blas.single_threaded():
            other.start()
            entered.wait(10)
            assert n_threads() <= {1}
        may_leave.set()
        other.join()
        assert n_threads() == before


def test_a_blas_whose_limit_is_per_thread_is_limited_in_each_worker(monkeypatch):
    """OpenBLAS behaves so when it is built with OpenMP."""

    class PerThread(threading.local):
        filepath, num_threads = "libopenblas", 4

        def select(self, filepath):
            return self

        def set_num_threads(self, count):
            self.num_threads = count

        @contextlib.contextmanager
        def limit(self, limits):
            self.num_threads = limits
            yield
            self.num_threads = 4

    library, both_run = PerThread(), threading.Barrier(2)
    monkeypatch.setattr(PerThread, "lib_controllers", [library], raising=False)
    monkeypatch.setattr(blas, "_libraries", lambda: library)

    def seen(_):
        both_run.wait(10)
        return library.num_threads

    assert tiles.Tiles(Points(np.eye(20)), Context(2)).context.map(seen, [0, 1]) == [1, 1]
    assert library.num_threads == 4
