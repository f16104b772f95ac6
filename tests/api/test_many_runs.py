"""Each entry for many runs equals `evaluate` on that pair, bit for bit."""

import pickle
import weakref

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from optional import pl

import fastcluster_metrics as fcm
from fastcluster_metrics._metrics import chance
from fastcluster_metrics._registry import METRICS
from fastcluster_metrics._scoring import runner


def sweep(n_runs, n_items, n_clusters):
    rng = np.random.default_rng(n_items)
    true, *others = rng.integers(0, n_clusters + 1, (n_runs + 1, n_items))
    return true, np.where(rng.random((n_runs, n_items)) < 0.4, others, true)


TRUE, RUNS = sweep(5, 300, 6)
NAMED = dict(zip("abcde", RUNS, strict=True))
OPTIONS = [
    {},
    {"average_method": "geometric", "base": 2, "sample_weight": np.arange(300) % 3},
    {"noise_pred": 0, "unassigned": "singletons"},
    {"noise_true": 0, "noise_pred": 0, "unassigned": ("drop", "cluster")},
]


def rows_of(board):
    return [{name: board[name][run] for name in board} for run in range(len(board))]


@pytest.mark.parametrize("options", OPTIONS)
def test_a_board_equals_evaluate(options):
    board = fcm.evaluate_many(TRUE, RUNS, metrics="all", **options)
    expected = [fcm.evaluate(TRUE, run, metrics="all", **options) for run in RUNS]
    assert rows_of(board) == [dict(scores) for scores in expected]
    assert board.n_items.tolist() == [scores.n_items for scores in expected]
    assert board.coverage.tolist() == [scores.coverage for scores in expected]
    assert board.options == expected[0].options


@pytest.mark.parametrize("n_clusters", [20, 3000])
def test_long_runs_on_threads_equal_evaluate(n_clusters):
    true, runs = sweep(7, 40_000, n_clusters)
    board = fcm.evaluate_many(true * 2**40, runs, n_threads=3)
    assert rows_of(board) == [dict(fcm.evaluate(true, run)) for run in runs]


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_named_runs(form):
    board = fcm.evaluate_many(TRUE, form(NAMED))
    assert board.names == tuple("abcde")
    assert rows_of(board) == rows_of(fcm.evaluate_many(TRUE, RUNS))


@pytest.mark.parametrize("form", [list, tuple, iter, np.ndarray.tolist, lambda x: x.astype(str)])
def test_unnamed_runs(form):
    board = fcm.evaluate_many(TRUE, form(RUNS))
    assert board.names == tuple(range(5))
    assert rows_of(board) == rows_of(fcm.evaluate_many(TRUE, RUNS))


def test_images_and_ids():
    expected = rows_of(fcm.evaluate_many(TRUE, RUNS))
    image = np.asfortranarray(TRUE.reshape(15, 20))
    assert rows_of(fcm.evaluate_many(image, RUNS.reshape(5, 15, 20))) == expected
    shuffled = pd.DataFrame(NAMED).sample(frac=1, random_state=0)
    assert rows_of(fcm.evaluate_many(pd.Series(TRUE), shuffled, align="id")) == expected
    with pytest.raises(ValueError, match=r"run 'a'.*align"):
        fcm.evaluate_many(pd.Series(TRUE), shuffled)


def test_a_generator_is_read_lazily(monkeypatch):
    monkeypatch.setattr(runner, "BATCH_ITEMS", 1000)
    alive = weakref.WeakValueDictionary()

    class Run(np.ndarray):
        def __array_finalize__(self, _):
            alive[id(self)] = self

    def runs():
        for _ in range(50):
            assert len(alive) < 15
            yield RUNS[0].view(Run)

    assert len(fcm.evaluate_many(TRUE, runs())) == 50


@pytest.mark.parametrize(
    "wrap", [np.asarray, pl.Series, pa.array, lambda x: pd.Series(x, copy=False)]
)
def test_a_generator_may_refill_its_buffer(wrap):
    def refilling():
        buffer = np.empty(300, int)
        for buffer[:] in RUNS:
            yield wrap(buffer)

    assert rows_of(fcm.evaluate_many(TRUE, refilling())) == rows_of(fcm.evaluate_many(TRUE, RUNS))
    assert np.array_equal(fcm.pairwise_scores(refilling()), fcm.pairwise_scores(RUNS))


def test_runs_share_the_terms_of_the_expected_information(monkeypatch):
    computed, original = [], chance.sums_over_truth
    monkeypatch.setattr(chance, "sums_over_truth", lambda *x: computed.extend(x[1]) or original(*x))
    fcm.evaluate_many(TRUE, RUNS.astype(str), metrics="ami")
    assert sorted(computed) == sorted({size for run in RUNS for size in np.bincount(run)})


BAD = {"short": [0], "good": [0, 0, 1], "null": [0, None, 1], "none": None, "fair": [0, 1, 1]}


def test_a_bad_run_is_named():
    with pytest.raises(ValueError, match=r"run 'short'.*3 and 1"):
        fcm.evaluate_many([0, 0, 1], BAD)


def test_bad_runs_can_be_recorded():
    board = fcm.evaluate_many([0, 0, 1], BAD, on_error="nan", metrics=["ari", "vi", "emi"])
    np.testing.assert_array_equal(board["ari"], [np.nan, 1, np.nan, np.nan, -0.5])
    assert list(board.errors) == ["short", "null", "none"]
    assert "unassigned" in board.errors["null"]
    assert board.best("ari") == board.best("vi") == "good"
    assert [line.split()[0] for line in repr(board).splitlines()[:3]] == ["run", "good", "fair"]
    assert board.to_pandas().loc["fair", "ari"] == -0.5
    assert repr(pickle.loads(pickle.dumps(board))) == repr(board)
    with pytest.raises(ValueError, match="no run is best"):
        board.best("emi")
    with pytest.raises(KeyError, match="acc"):
        board.best("acc")
    with pytest.raises(ValueError, match="read-only"):
        board["ari"][0] = 1


def test_no_run_is_best_if_all_failed():
    with pytest.raises(ValueError, match="errors"):
        fcm.evaluate_many([0], [[0, 1]], on_error="nan").best("ari")


def test_names_cannot_drive_a_terminal():
    assert "\x1b" not in repr(fcm.evaluate_many([0], {"\x1b[2J": [0]}))


@pytest.mark.parametrize(
    "runs",
    [[], iter([]), [0, 1], np.arange(2), {"a": 0}, 3, pd.DataFrame([[0, 0]], columns=[1, 1])],
)
def test_what_is_no_collection_of_runs(runs):
    with pytest.raises(ValueError, match="runs"):
        fcm.evaluate_many([0, 1], runs, on_error="nan")


def one_by_one(truths, runs, metric="ari", **options):
    return np.array(
        [[fcm.evaluate(x, y, metrics=metric, **options)[metric] for y in runs] for x in truths]
    )


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("metric", METRICS)
def test_all_pairs_equal_evaluate(metric, options):
    matrix = fcm.pairwise_scores(RUNS[:3], metric=metric, **options)
    expected = one_by_one(RUNS[:3], RUNS[:3], metric, **options)
    assert np.array_equal(np.triu(matrix), np.triu(expected))
    np.testing.assert_allclose(matrix, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("n_items", "n_clusters"),
    [(1, 1), (33, 3), (40_003, 19), (40_003, 127), (500, 400), (600_000, 4)],
)
def test_truths_against_runs_equal_evaluate(n_items, n_clusters):
    _, runs = sweep(7, n_items, n_clusters)
    runs = [runs[0] + 2**62, runs[1].astype(np.int16) - 99, *runs[2:6], runs[6] > 0]
    matrix = fcm.pairwise_scores(runs[:2], runs[2:], metric="ami", n_threads=3)
    assert np.array_equal(matrix, one_by_one(runs[:2], runs[2:], "ami"))


def test_more_runs_than_one_task_takes():
    _, runs = sweep(70, 50, 3)
    assert np.array_equal(fcm.pairwise_scores(runs), one_by_one(runs, runs))


def test_pairs_by_id_and_with_nulls():
    runs = [{"a": 0, "b": 0, "c": 1}, {"c": 5, "b": 5, "d": 6}]
    for collection in runs, [[0, None, 1, 1], ["x", "x", None, "y"]]:
        expected = one_by_one(collection, collection, unassigned="singletons")
        assert np.array_equal(fcm.pairwise_scores(collection, unassigned="singletons"), expected)


def test_a_bad_pair():
    with pytest.raises(ValueError, match="run 1 against run 0"):
        fcm.pairwise_scores([[0, 1], [0]])
    with pytest.warns(UserWarning, match=r"3 scores are NaN.*infinite"):
        matrix = fcm.pairwise_scores([[0, 1], [0, np.inf]], on_error="nan")
    np.testing.assert_array_equal(matrix, [[1, np.nan], [np.nan, np.nan]])
    with pytest.raises(ValueError, match="one metric"):
        fcm.pairwise_scores(RUNS, metric="all")


def test_progress(capsys):
    fcm.evaluate_many(TRUE, RUNS, progress=True)
    fcm.pairwise_scores(RUNS, progress=True)
    shown = capsys.readouterr().err
    assert "5/5" in shown and "15/15" in shown


def test_a_generator_of_categoricals_keeps_each_run_s_names():
    def runs():
        for number, run in enumerate(RUNS):
            names = ["noise" if label == 0 else f"{number}-{label}" for label in run]
            yield pl.Series(names, dtype=pl.Categorical)

    board = fcm.evaluate_many(TRUE, runs(), noise_pred="noise", unassigned="drop")
    assert rows_of(board) == rows_of(fcm.evaluate_many(TRUE, RUNS, noise_pred=0, unassigned="drop"))


def test_a_dask_frame_has_a_run_in_each_column():
    frame = dd.from_pandas(pd.DataFrame(NAMED), npartitions=3)
    board = fcm.evaluate_many(TRUE, frame)
    assert (board.names, rows_of(board)) == (tuple(NAMED), rows_of(fcm.evaluate_many(TRUE, RUNS)))
    assert np.array_equal(fcm.pairwise_scores(frame), fcm.pairwise_scores(RUNS))


def test_a_reordered_dask_series_is_refused():
    frame = dd.from_pandas(pd.DataFrame(NAMED), npartitions=3)
    for truth in pd.Series(TRUE), frame["b"]:
        with pytest.raises(ValueError, match="different indexes"):
            fcm.evaluate_many(truth, [frame.sort_values("a")["a"]])


def test_results_can_be_reversed():
    board = fcm.evaluate_many(TRUE, RUNS)
    for result in board, fcm.evaluate(TRUE, TRUE), fcm.per_cluster(fcm.contingency(TRUE, TRUE)):
        assert list(reversed(result)) == list(result)[::-1]


def test_a_loader_may_refill_its_buffer():
    class Loader:
        def __len__(self):
            return len(RUNS)

        def __iter__(self):
            buffer = np.empty_like(TRUE)
            for run in RUNS:
                buffer[:] = run
                yield buffer

    assert rows_of(fcm.evaluate_many(TRUE, Loader())) == rows_of(fcm.evaluate_many(TRUE, RUNS))
    assert np.array_equal(fcm.pairwise_scores(Loader()), fcm.pairwise_scores(RUNS))
