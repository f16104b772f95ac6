"""Every way of counting gives the table of a plain Counter."""

from collections import Counter

import numpy as np
import pytest
import reference

import fastcluster_metrics as fcm
from fastcluster_metrics._counting import batch, dense, sorting
from fastcluster_metrics._labels import numbering

N = 20_000
LOWEST, HIGHEST = -(2**63), 2**63 - 1


@pytest.fixture
def taken(monkeypatch):
    """Shrink the thresholds, so that small inputs take the large paths, and record which."""
    for module, name, value in [
        (batch, "WORTH_SAMPLING", 2000),
        (dense, "BLOCK", 3000),
        (dense, "MOST_STRAYS", 8),
        (sorting, "LONGEST_TASK", 3000),
        (sorting, "WORTH_THREADS", 500),
        (sorting, "PIECE", 1024),
        (numbering, "BLOCK", 700),
        (numbering, "PART", 100),
    ]:
        monkeypatch.setattr(module, name, value)
    paths = set()

    def record(module, name, path):
        function = getattr(module, name)

        def recorded(*arguments, **options):
            result = function(*arguments, **options)
            if result is not None:
                paths.add(path)
            return result

        monkeypatch.setattr(module, name, recorded)

    record(dense, "count_small", "small")
    record(dense, "count_dense", "dense")
    record(batch, "count_by_sorting", "sorted")
    record(batch, "compact", "hashed")
    record(batch, "_collapse_streaks", "streaks")
    return paths


def draw(n_clusters, n_items=N, seed=0):
    return np.random.default_rng(seed).integers(0, n_clusters, (2, n_items))


def with_values(labels, where, value):
    labels[:, where] = value
    return labels


def unsampled(n_items):
    return np.setdiff1d(np.arange(N), batch._sample_positions(N))[:n_items]


CASES = {
    "small": (lambda: draw(7, 1000) - 3, {"small"}),
    "small and sparse": (lambda: draw(600, 300), {"sorted"}),
    "small and scattered": (lambda: draw(5, 300) << 50, {"hashed", "dense"}),
    "dense": (lambda: draw(50), {"dense"}),
    "dense int32": (lambda: draw(50).astype(np.int32) - 2**31 // 2, {"dense"}),
    "dense at the lowest int64": (lambda: draw(9) + LOWEST, {"dense"}),
    "dense at the highest int64": (lambda: HIGHEST - draw(9), {"dense"}),
    "a near stray": (lambda: with_values(draw(9), unsampled(3), 20), {"dense"}),
    "a far stray": (lambda: with_values(draw(9), -1, HIGHEST), {"dense", "hashed"}),
    "too many strays": (
        lambda: with_values(draw(9), unsampled(50), 20),
        {"dense"},
    ),
    "gaps": (lambda: draw(20) * 1000, {"hashed", "dense"}),
    "sparse": (lambda: draw(15_000) - 99, {"sorted"}),
    "sparse and repeated": (lambda: np.tile(draw(15_000, N // 8), 8), {"sorted"}),
    "sparse and in order": (lambda: np.arange(N) // np.array([[2], [3]]), {"sorted"}),
    "sparse with a giant cluster": (
        lambda: draw(15_000) * [np.arange(N) % 3 == 0, np.ones(N, bool)],
        {"sorted"},
    ),
    "scattered": (lambda: (draw(15_000) - 7500) * (2**50 + 1), {"hashed", "sorted"}),
    "both ends of int64": (
        lambda: with_values(with_values(draw(9000), 5, LOWEST), 6, HIGHEST),
        {"hashed", "sorted"},
    ),
    "streaks": (lambda: draw(900, N // 40).repeat(40, axis=1), {"streaks", "sorted"}),
}


def cells_of(table):
    matrix = table.to_sparse().tocoo()
    true, pred = table.true_clusters[matrix.row], table.pred_clusters[matrix.col]
    pairs = zip(true.tolist(), pred.tolist(), strict=True)
    return dict(zip(pairs, matrix.data.tolist(), strict=True))


@pytest.mark.parametrize("n_threads", [1, 3])
@pytest.mark.parametrize("case", CASES)
def test_path_counts_as_a_counter_does(taken, case, n_threads):
    make, expected_paths = CASES[case]
    true, pred = make()
    table = fcm.contingency(true, pred, n_threads=n_threads)
    assert cells_of(table) == reference.cells(true.tolist(), pred.tolist())
    assert table.n_items == len(true)
    assert taken == expected_paths


@pytest.mark.parametrize("case", CASES)
def test_path_keeps_nulls_apart(taken, case):
    true, pred = CASES[case][0]()
    hidden = np.arange(len(true)) // 50 % 7 == 3
    table = fcm.contingency(np.ma.array(true, mask=hidden), pred)
    assert cells_of(table) == reference.cells(true[~hidden].tolist(), pred[~hidden].tolist())
    assert table.n_items == len(true)


@pytest.mark.parametrize("dtype", [np.int64, np.float64])
@pytest.mark.parametrize("case", CASES)
def test_path_repeats_items_by_weight(taken, case, dtype):
    true, pred = CASES[case][0]()
    weights = np.arange(len(true)) % 3
    table = fcm.contingency(true, pred, sample_weight=weights.astype(dtype))
    assert cells_of(table) == reference.cells(true.repeat(weights), pred.repeat(weights))


@pytest.mark.parametrize("record_bits", [63, 30])
@pytest.mark.parametrize("case", ["sparse and repeated", "sparse with a giant cluster"])
def test_weights_too_heavy_to_share_a_word_with_their_keys(taken, monkeypatch, case, record_bits):
    monkeypatch.setattr(sorting, "RECORD_BITS", record_bits)
    true, pred = CASES[case][0]()
    weights, expected = (1 << np.arange(N) % 50) - np.arange(N) % 3 // 2, Counter()
    for *cell, weight in zip(true.tolist(), pred.tolist(), weights.tolist(), strict=True):
        expected[tuple(cell)] += weight
    table = fcm.contingency(true, pred, sample_weight=weights, n_threads=3)
    assert cells_of(table) == +expected


@pytest.mark.parametrize("case", CASES)
def test_the_tables_of_parts_add_up(taken, case):
    labels = CASES[case][0]()
    table = sum(fcm.contingency(*part) for part in np.array_split(labels, 3, axis=1))
    assert cells_of(table) == reference.cells(*labels)


@pytest.mark.parametrize("n_clusters", [30, 3000, 300_000])
@pytest.mark.slow
def test_the_real_thresholds_count_as_a_counter_does(n_clusters):
    true, pred = draw(n_clusters, 600_000)
    assert cells_of(fcm.contingency(true, pred)) == reference.cells(true.tolist(), pred.tolist())
