"""Small tables, alone and in blocks, have the bits of a table that was counted the usual way."""

import numpy as np
import pandas as pd
import pytest
import reference

import fastcluster_metrics as fcm
from fastcluster_metrics._metrics import small_sums
from fastcluster_metrics._registry import METRICS
from fastcluster_metrics._scoring import blocks
from fastcluster_metrics._table import small, stack

RULES = "drop", "singletons", "cluster"
POLICIES = [{}] + [
    {"noise_true": [0, 3], "noise_pred": 1, "unassigned": (true, pred)}
    for true in RULES
    for pred in RULES
]


def usual(true, pred, **options):
    return fcm.evaluate(fcm.contingency(true, pred), **options)


def random_runs(rng, n_runs, n_items, most=40):
    """From noise to a copy of the truth, with one cluster and with singletons among them."""
    true = (rng.integers(2, most) ** rng.random(n_items)).astype(int) - 1
    others = rng.integers(0, rng.integers(1, most, (n_runs, 1)), (n_runs, n_items))
    runs = np.where(rng.random(others.shape) < np.linspace(0, 1, n_runs)[:, None], others, true)
    runs[1], runs[2] = 7, np.arange(n_items) % most
    return true, runs


def assert_rows_are_usual(board, true, runs, **options):
    for place, run in enumerate(runs):
        try:
            right = usual(true, run, **options)
        except ValueError:
            assert board.names[place] in board.errors
            continue
        assert {name: board[name][place] for name in board} == right
        assert (board.n_items[place], board.coverage[place]) == (right.n_items, right.coverage)


@pytest.mark.parametrize("n_items", [1, 9, 200, 3000])
@pytest.mark.parametrize("place", range(len(POLICIES)))
def test_every_metric_under_every_policy(n_items, place):
    true, runs = random_runs(np.random.default_rng([n_items, place]), 8, n_items)
    method = ["arithmetic", "geometric", "min", "max"][place % 4]
    options = {"metrics": "all", "average_method": method, **POLICIES[place]}
    board = fcm.evaluate_many(true, runs, on_error="nan", **options)
    assert_rows_are_usual(board, true, runs, **options)
    for run in runs[board.n_items > 0]:
        assert repr(alone := fcm.evaluate(true, run, **options)) == repr(
            usual(true, run, **options)
        )
        assert alone == usual(true, run, **options)


@pytest.mark.parametrize("seed", range(5))
def test_a_block_against_the_definitions(seed):
    true, runs = random_runs(np.random.default_rng(seed), 6, 40, most=6)
    board = fcm.evaluate_many(true, runs, metrics="all")
    for place, run in enumerate(runs):
        reference.assert_close({x: board[x][place] for x in board}, reference.scores(true, run))


@pytest.mark.parametrize("n_items", [11_000, 11_001, 200_000])
def test_products_that_outgrow_a_float_and_sizes_that_are_condensed(n_items):
    true, runs = random_runs(np.random.default_rng(n_items), 5, n_items, most=150)
    assert_rows_are_usual(fcm.evaluate_many(true, runs, metrics="all"), true, runs, metrics="all")


FORMS = {
    "array": np.asarray,
    "columns": np.asfortranarray,
    "bytes": lambda runs: runs.astype(np.uint8),
    "swapped": lambda runs: runs.astype(">i4"),
    "list": list,
    "mixed": lambda runs: [x.astype(["i2", "u4", "i8"][n % 3]) for n, x in enumerate(runs)],
    "strided": lambda runs: list(np.asfortranarray(runs)),
    "dict": lambda runs: {f"run {place}": run for place, run in enumerate(runs)},
    "frame": lambda runs: pd.DataFrame(runs.T),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_counted_in_blocks(form, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ITEMS", 3000)
    monkeypatch.setattr(small, "BLOCK_PLACES", 6000)
    true, runs = random_runs(np.random.default_rng(0), 40, 200)
    with monkeypatch.context() as patch:
        patch.delattr(small_sums.SmallSums, "pairs")  # No run may be scored alone.
        board = fcm.evaluate_many(true.astype(str), FORMS[form](runs), n_threads=3)
    assert_rows_are_usual(board, true, runs)


@pytest.mark.parametrize("form", ["array", "list", "dict", "frame"])
def test_runs_that_do_not_suit_keep_their_places(form):
    true, runs = random_runs(np.random.default_rng(0), 9, 300)
    runs[0, 0], runs[3, 5], runs[4, :2], runs[8, 9] = 2**62, -1, (-(2**63), 2**63 - 1), -2
    runs[5] += 2**40
    board = fcm.evaluate_many(true, FORMS[form](runs), on_error="nan")
    assert list(board.errors) == [board.names[3]]
    assert_rows_are_usual(board, true, runs)
    with pytest.raises(ValueError, match=r"run (3|'run 3').*label -1"):
        fcm.evaluate_many(true, FORMS[form](runs))


@pytest.mark.parametrize("low", [-(2**63), -(2**31), 2**31 - 40, 2**32 - 5, 2**63 - 40])
def test_labels_at_the_ends_of_their_type(low):
    true, runs = (x + low for x in random_runs(np.random.default_rng(0), 4, 300))
    for options in {}, {"noise_true": low, "noise_pred": [2**63 - 1, -9], "unassigned": "drop"}:
        assert_rows_are_usual(fcm.evaluate_many(true, runs, **options), true, runs, **options)
        assert fcm.evaluate(true, runs[3], **options) == usual(true, runs[3], **options)
    assert fcm.pairwise_scores(runs)[0, 3] == usual(runs[0], runs[3])["ari"]


def test_a_truth_with_nulls():
    true, runs = random_runs(np.random.default_rng(0), 5, 100)
    true = np.where(true == 1, np.nan, true)
    for rule in RULES:
        board = fcm.evaluate_many(true, runs, unassigned=rule)
        assert_rows_are_usual(board, true, runs, unassigned=rule)
    with pytest.raises(ValueError, match="unassigned"):
        fcm.evaluate_many(true, runs)


@pytest.mark.parametrize("metric", METRICS)
def test_all_pairs(metric):
    place = list(METRICS).index(metric)
    _, runs = random_runs(np.random.default_rng(place), 5, 4000, most=[8, 40][place % 2])
    runs[:, 0], options = 7, POLICIES[place % len(POLICIES)]  # No pair loses all its items.
    right = [[usual(x, y, metrics=metric, **options)[metric] for y in runs] for x in runs]
    assert fcm.pairwise_scores(runs, metric=metric, **options).tolist() == right
    assert fcm.pairwise_scores(runs[:2], runs, metric=metric, **options).tolist() == right[:2]


@pytest.mark.parametrize("rule", RULES)
def test_merging_equal_items_changes_no_bit(rule, monkeypatch):
    rng = np.random.default_rng(0)
    runs = random_runs(rng, 27, 700, most=12)[1][:, rng.integers(0, 700, 10_000)]
    lengths, merged = [], stack._merged

    def spy(*arguments):
        lengths.append((found := merged(*arguments))[0].shape[1])
        return found

    def results():
        found = fcm.stability(runs, metric="ami", noise=1, unassigned=rule)
        pairs = fcm.pairwise_scores(runs, noise_true=1, noise_pred=1, unassigned=rule)
        return np.concatenate([found.per_item, found.per_run, pairs.ravel()])

    monkeypatch.setattr(stack, "_merged", spy)
    with_merging = results()
    assert 0 < max(lengths) <= 700
    monkeypatch.setattr(stack.Stack, "of", lambda *_: None)
    assert np.array_equal(results(), with_merging, equal_nan=True)
