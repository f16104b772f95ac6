"""The sparse matching against SciPy's dense one."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import maximum_bipartite_matching

import fastcluster_metrics as fcm
from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import starts_of
from fastcluster_metrics._metrics import assignment, auction


def best_total(weights):
    return weights[linear_sum_assignment(weights, maximize=True)].sum()


@pytest.mark.parametrize("seed", range(60))
def test_random_tables(seed, monkeypatch):
    monkeypatch.setattr(assignment, "BUDGET", 200)  # The search stops and resumes many times.
    monkeypatch.setattr(assignment, "READS_PER_REPRICING", seed % 3)
    monkeypatch.setattr(assignment, "FEWEST_TIED", seed % 2 * 10**9)
    monkeypatch.setattr(assignment, "REPRICINGS", seed % 5)
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 120, 2)
    counts = rng.integers(1, rng.choice([2, 4, 50, 10**9]), shape)
    counts *= rng.random(shape) < rng.choice([0.02, 0.1, 1])
    counts[0, 0] = counts[1, 1] = 1
    table = fcm.Contingency.from_counts(counts)
    counts = table.to_dense()
    scores = fcm.evaluate(table, metrics=["acc", "nca"])
    assert scores["acc"] == best_total(counts) / counts.sum()
    shares = counts / counts.sum(axis=1, keepdims=True)
    assert scores["nca"] == pytest.approx((best_total(shares) - 1) / (len(counts) - 1), abs=1e-13)


@pytest.mark.parametrize("per_cluster", [2, 3, 5])
def test_unrelated_labels_need_no_long_search(per_cluster, monkeypatch):
    calls, add_rows = [], _kernels.assignment.add_rows
    monkeypatch.setattr(_kernels.assignment, "add_rows", lambda *x: calls.append(1) or add_rows(*x))
    items = np.arange(300_000)
    true, pred = items // per_cluster, np.random.default_rng(0).permutation(items) // 3
    # The oldest SciPy matches only by 32-bit indices.
    ones = coo_array((np.ones(len(items), int), np.int32([true, pred]))).tocsr()
    ones.data[:] = 1
    n_matched = np.sum(maximum_bipartite_matching(ones) >= 0)
    assert fcm.evaluate(fcm.Contingency.from_counts(ones))["acc"] == n_matched / ones.nnz
    assert len(calls) <= 2


@pytest.mark.parametrize("seed", range(10))
def test_sparse_tables_with_many_ties(seed, monkeypatch):
    for name, value in {"BUDGET": 500, "READS_PER_REPRICING": seed % 2, "FEWEST_TIED": 0}.items():
        monkeypatch.setattr(assignment, name, value)
    rng = np.random.default_rng(seed)
    counts = rng.geometric(0.8, (700, 600 + 20 * seed)) * (rng.random((700, 1)) < 0.9)
    counts *= rng.random(counts.shape) < 0.005
    acc = fcm.evaluate(fcm.Contingency.from_counts(counts))["acc"]
    assert acc == best_total(counts) / counts.sum()


def heaviest_by_auction(weights):
    rows, columns = (x.astype(np.int32) for x in np.nonzero(weights))
    edges = rows, columns, weights[rows, columns]
    starts = tuple(map(starts_of, edges, weights.shape))
    cells = auction.auction(edges, starts, columns.argsort(), 50)
    assert len(set(rows[cells])) == len(set(columns[cells])) == len(cells)
    return sum(edges[2][cells].tolist())


@pytest.mark.parametrize("seed", range(60))
def test_an_auction_is_exact_to_the_last_unit(seed):
    """Weights near 2**60 that differ by a few units are past what SciPy's floats can tell."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 60, 2)
    is_cell = rng.random(shape) < rng.choice([0.05, 0.2, 1])
    is_cell[0, 0] = True
    coarse, fine = (is_cell * rng.integers(1, rng.choice([2, 4, 100]), shape) for _ in range(2))
    best = best_total(coarse * 10**6 + fine)
    assert heaviest_by_auction(coarse * 10**6 + fine) == best
    assert heaviest_by_auction(coarse) == best // 10**6
    assert heaviest_by_auction(coarse * 2**53 + fine) == int(best // 10**6) * 2**53 + int(
        best % 10**6
    )


@pytest.mark.parametrize("seed", range(5))
def test_an_auction_is_exact_on_chains_of_nearly_equal_weights(seed):
    """Each pair's slack adds up along a chain, to more than a unit."""
    rng = np.random.default_rng(seed)
    for _ in range(200):
        links = np.arange(rng.integers(30, 70))
        is_cell = np.zeros((len(links) // 2 + 1,) * 2, int)
        is_cell[links // 2, (links + 1) // 2] = 1
        fine = is_cell * rng.integers(0, 4, is_cell.shape)
        n_pairs, rest = divmod(int(best_total(5000 * is_cell + fine)), 5000)
        for base in 5000, 2**59:
            assert heaviest_by_auction(base * is_cell + fine) == n_pairs * base + rest


def test_an_auction_ends_a_long_search_or_hands_it_back(monkeypatch):
    calls, add_rows = [], _kernels.assignment.add_rows
    monkeypatch.setattr(assignment, "BUDGET", 200_000)
    monkeypatch.setattr(_kernels.assignment, "add_rows", lambda *x: calls.append(1) or add_rows(*x))
    labels = np.random.default_rng(0).integers(0, 10_000, (2, 100_000))
    by_auction, n_calls = fcm.evaluate(*labels, metrics="matched_iou"), len(calls)
    monkeypatch.setattr(auction, "READS_PER_CELL", 5)
    assert fcm.evaluate(*labels, metrics="matched_iou") == by_auction
    assert n_calls < 0.5 * (len(calls) - n_calls)


def test_repricing_shortens_the_searches(monkeypatch):
    monkeypatch.setattr(assignment, "REPRICINGS", 10**9)
    calls, add_rows = [], _kernels.assignment.add_rows
    monkeypatch.setattr(assignment, "BUDGET", 50_000)
    monkeypatch.setattr(_kernels.assignment, "add_rows", lambda *x: calls.append(1) or add_rows(*x))
    true, pred = np.random.default_rng(0).integers(0, 10_000, (2, 100_000))
    repriced, n_calls = fcm.evaluate(true, pred, metrics="psi"), len(calls)
    monkeypatch.setattr(assignment, "READS_PER_REPRICING", 10**9)
    assert fcm.evaluate(true, pred, metrics="psi") == repriced
    assert n_calls < 0.7 * (len(calls) - n_calls)


def test_ties_that_cycle_in_floats():
    table = fcm.Contingency.from_counts([[0, 2, 1], [1, 2, 2], [0, 2, 1], [1, 2, 2]])
    assert fcm.evaluate(table, metrics="nca")["nca"] == pytest.approx(4 / 45, abs=1e-15)


def test_a_long_chain_of_falling_weights(monkeypatch):
    calls, add_rows = [], _kernels.assignment.add_rows
    monkeypatch.setattr(assignment, "BUDGET", 30_000)
    monkeypatch.setattr(_kernels.assignment, "add_rows", lambda *x: calls.append(1) or add_rows(*x))
    rows = np.arange(30_000)
    weights = 10**6 - 2 * rows
    counts = (np.r_[weights, weights - 1], (np.r_[rows, rows], np.r_[rows, rows + 1]))
    table = fcm.Contingency.from_counts(coo_array(counts))
    assert fcm.evaluate(table, metrics="acc")["acc"] == weights.sum() / table.n_items
    assert 0 < len(calls) < 500  # Each call reads about a cell a row; quadratic work takes 30,000.


def test_a_long_matching_has_a_forecast_and_a_bar(monkeypatch, capsys):
    labels = np.arange(6000) // 3, np.random.default_rng(0).integers(0, 2000, 6000)
    right = fcm.evaluate(*labels, metrics="acc", progress=True)
    assert "clusters" not in capsys.readouterr().err
    for name, value in {"BUDGET": 100, "SLOW": 0, "_WORTH_A_BAR": 1000}.items():
        monkeypatch.setattr(assignment, name, value)
    monkeypatch.setattr(assignment, "REPRICINGS", 0)
    monkeypatch.setattr(assignment, "READS_PER_REPRICING", 0)
    with pytest.warns(UserWarning, match="Matching the clusters may take about 1 min") as caught:
        assert fcm.evaluate(*labels, metrics="acc", progress=True) == right
    assert len(caught) == 1
    assert " clusters/s" in capsys.readouterr().err
