"""A suite's rows are those of `evaluate`, under the right keys."""

import gzip
import multiprocessing
import pickle
import weakref
from collections import Counter
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastcluster_metrics as fcm
from fastcluster_metrics._io import source
from fastcluster_metrics._scoring import suite

PATTERNS = (
    "truths/{battery}/{dataset}.labels{truth}.gz",
    "out/*/{battery}/{dataset}.k{n_clusters}.gz",
)
POLICY = {"noise_true": 0, "unassigned": ("drop", "raise")}
DATASETS = ("x", "set2"), ("x", "set10"), ("y", "set2")
A, B, C = [0, 0, 1, 1, 2, 2], [0, 0, 0, 1, 1, 1], [0, 1, 1, 1, 1, 0]


def write(path, text):
    text = text if isinstance(text, str) else "".join(f"{x}\n" for x in text)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(gzip.compress(text.encode()) if path.endswith(".gz") else text.encode())


@pytest.fixture(autouse=True)
def expected(tmp_path, monkeypatch):
    """Writes the suite. Its truths have 2, 3 and again 2 clusters."""
    monkeypatch.chdir(tmp_path)
    rng, scores = np.random.default_rng(0), {}
    for battery, dataset in DATASETS:
        runs = {
            k: pd.DataFrame(rng.integers(1, k + 1, (40, 3)), columns=[*"abc"]) for k in (2, 3, 4)
        }
        for k, frame in runs.items():
            for method, names in {"two": ["a", "b"], "one": ["c"]}.items():
                write(f"out/{method}/{battery}/{dataset}.k{k}.gz", frame[names].to_csv(index=False))
        for number, k in enumerate([2, 3, 2]):
            write(
                f"truths/{battery}/{dataset}.labels{number}.gz", true := rng.integers(0, k + 1, 40)
            )
            for name in "cab":
                key = battery, dataset, str(number), name
                scores[key] = dict(fcm.evaluate(true, runs[k][name], **POLICY))
    return scores


def rows_of(board):
    return {name: {x: board[x][row] for x in board} for row, name in enumerate(board.names)}


def test_keys_scores_and_order(expected):
    board = fcm.evaluate_suite(*PATTERNS, **POLICY)
    assert list(rows_of(board).items()) == list(expected.items())
    assert (
        board.key_names
        == tuple(board.to_pandas().index.names)
        == ("battery", "dataset", "truth", "run")
    )
    copy = pickle.loads(pickle.dumps(board))
    assert (copy.dataset_keys, copy.truth_keys) == (("battery", "dataset"), ("truth",))
    with pytest.raises(ValueError, match="Use rank"):
        board.best("ari")


@pytest.mark.parametrize("options", [{}, {"keep_tables": True}])
def test_each_file_is_read_once_and_let_go(monkeypatch, options):
    opened, alive, made = Counter(), weakref.WeakSet(), source.Source.__init__

    def spy(self, path, *others):
        made(self, path, *others)
        opened[path] += 1
        alive.add(self)
        assert (
            len({(Path(x.path).parent.name, Path(x.path).name.split(".")[0]) for x in alive}) == 1
        )

    monkeypatch.setattr(source.Source, "__init__", spy)
    assert not fcm.evaluate_suite(*PATTERNS, **POLICY, **options).errors
    assert set(opened.values()) == {1}
    assert len(opened) == 3 * (3 + 4)


def test_bad_files_are_rows_under_their_methods_names(expected):
    cut = Path("out/two/x/set2.k3.gz")
    cut.write_bytes(cut.read_bytes()[:-9])
    write("truths/y/set2.labels0.gz", "")
    for k in 2, 3:
        write(f"out/one/z/new.k{k}.gz", "c\n1\n1\n")
    board = fcm.evaluate_suite(*PATTERNS, **POLICY)
    causes = {("x", "set2", "1", x): "truncated" for x in "ab"}
    causes |= {("y", "set2", "0", x): "empty" for x in "abc"} | {("z", "new", "", "c"): "no truth"}
    assert board.errors.keys() == causes.keys()
    assert all(causes[name] in why for name, why in board.errors.items())
    assert all(rows_of(board)[x] == expected[x] for x in expected.keys() - causes.keys())
    assert "x/set2/1/a failed" in repr(board)
    with pytest.raises(ValueError, match=r"set2\.k3\.gz.*truncated"):
        fcm.evaluate_suite(*PATTERNS, **POLICY, on_error="raise")


def test_a_truth_with_no_run_is_told_of():
    write("truths/x/alone.labels0.gz", A)
    with pytest.warns(UserWarning, match=r"no run.*alone\.labels0"):
        board = fcm.evaluate_suite(*PATTERNS, **POLICY)
    assert len(board) == 27
    assert "alone.labels0" in repr(fcm.rank(board, "ari", best_of="truth"))


def test_a_number_of_clusters_that_fits_nothing_is_told_of():
    write("truths/x/set2.labels0.gz", [1, 1])
    write("out/third/y/set2.k9.gz", A)
    with pytest.warns(UserWarning, match=r"no truth's number of clusters.*out/third"):
        board = fcm.evaluate_suite(*PATTERNS, **POLICY)
    assert list(board.errors) == [("x", "set2", "0", name) for name in "cab"]


class Broken:
    def submit(self, *_):
        (future := Future()).set_exception(BrokenExecutor())
        return future


@pytest.mark.parametrize("kind", ["threads", pytest.param("processes", marks=pytest.mark.slow)])
def test_an_executor_changes_nothing(kind, monkeypatch):
    monkeypatch.setattr(suite, "_FEWEST_FILES", 1)
    write("truths/y/set2.labels0.gz", "")
    here = fcm.evaluate_suite(*PATTERNS, **POLICY, keep_tables=True)
    spawn = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(3) if kind == "threads" else ProcessPoolExecutor(2, spawn) as pool:
        there = fcm.evaluate_suite(*PATTERNS, **POLICY, keep_tables=True, executor=pool)
        write("ids.csv", "id,label\na,0\na,0\nb,1\nc,1\n")
        runs = {"d": {"file": fcm.read("ids.csv")}}
        with pytest.warns(UserWarning, match="ids.csv"):
            board = fcm.evaluate_suite({"d": {"a": 1, "b": 2, "c": 2}}, runs, executor=pool)
    assert (
        there.to_pandas(details=True).sort_index().equals(here.to_pandas(details=True).sort_index())
    )
    assert there.names == here.names
    assert there.tables == here.tables
    assert board["ari"].tolist() == [1]


def test_a_broken_pool_loses_no_row(expected):
    with pytest.warns(UserWarning, match="worker was lost"):
        assert rows_of(fcm.evaluate_suite(*PATTERNS, **POLICY, executor=Broken())) == expected


@pytest.mark.parametrize(
    ("files", "runs", "names"),
    [
        (["r/m/ring.txt"], "r/{method}/{dataset}.txt", [("ring", "m")]),
        (["r/k_m_noisy_ring.txt"], "r/{method}_{dataset}.txt", [("noisy_ring", "k_m")]),
        (["r/noisy_ring_k_m.txt"], "r/{dataset}_{method}.txt", [("noisy_ring", "k_m")]),
        (["r/ring.txt.gz"], "mine=r/{dataset}.*", [("ring", "mine")]),
        (
            ["r/ring/ring.txt", "r/ring/x.txt"],
            "r/{dataset}/{dataset}.txt",
            [("ring", "r/{dataset}/{dataset}.txt")],
        ),
        (["r/a/b/ring.m"], "labels:r/**/{dataset}.{run}", [("ring", "m")]),
        (["t/ring.m"], "t/{dataset}.{method}", [("ring", "m")]),
        (["r[1]/k=2/ring"], Path("r[1]//k={k}/{dataset}"), [("ring", "2")]),
        (
            ["a/ring", "b/1/ring"],
            ["A=a/{dataset}", "b/{seed}/{dataset}"],
            [("ring", "", "A"), ("ring", "1", "")],
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:Truths with no run")
def test_patterns(files, runs, names):
    for path, labels in {
        "t/ring.true": A,
        "t/noisy_ring.true": A,
        **dict.fromkeys(files, B),
    }.items():
        write(path, labels)
    board = fcm.evaluate_suite("t/{dataset}.true", runs)
    assert rows_of(board) == dict.fromkeys(names, fcm.evaluate(A, B))


def test_a_pattern_has_the_options_of_read():
    write("t/d.csv", "note\nid,kind,other\n" + "".join(f"i{n},{x},0\n" for n, x in enumerate(A)))
    write("r/d.txt", "i0 i1 i2\ni3 i4 i5\n")
    board = fcm.evaluate_suite(
        fcm.read("t/{dataset}.csv:kind", skip=1), "m=members:r/{dataset}.txt"
    )
    assert rows_of(board) == {("d", "m"): fcm.evaluate(A, B)}


@pytest.mark.parametrize(
    ("truths", "runs", "cause"),
    [
        ("t/{dataset}", "nowhere/{dataset}", "no file matches"),
        ("t/{dataset}", "r/*/{dataset}", "r/a/d and r/b/d would give rows with the same key"),
        ("r/*/{dataset}", "t/{dataset}", "the same key"),
        ("t/{name}", "r/{method}/{other}", "No field of the truths"),
        ("t/{dataset}", ["r/a/{dataset}", "r/{method}/d"], "the same fields"),
        ("t/{dataset}", "r/{ari}/{dataset}", "another name"),
        ("t/{dataset}", [A], "only patterns"),
        ({}, {"d": [A]}, "must be a pattern"),
    ],
)
def test_refusals(truths, runs, cause):
    for path in "t/d", "r/a/d", "r/b/d":
        write(path, A)
    with pytest.raises(ValueError, match=cause):
        fcm.evaluate_suite(truths, runs)


def test_mappings_with_weights_and_groups():
    write("c.txt", C)
    by_id = {str(item): label for item, label in enumerate(A)}
    truths = {1: {"a": A, "b": np.array(B)}, 2: {"c": "c.txt"}, 3: by_id}
    runs = {1: pd.DataFrame({"x": C}), 2: {"x": A}, 3: {"x": by_id}, 4: {"x": A}}
    board = fcm.evaluate_suite(truths, runs)
    pairs = {(1, "a"): (A, C), (1, "b"): (B, C), (2, "c"): (C, A), (3, ""): (A, A)}
    assert all(rows_of(board)[*x, "x"] == fcm.evaluate(*pair) for x, pair in pairs.items())
    assert list(board.errors) == [(4, "", "x")]

    options = {"sample_weight": {1: range(1, 7)}, "groups": {1: B}}
    board = fcm.evaluate_suite({1: A}, {1: [C]}, **options)
    right = rows_of(fcm.evaluate_groups(A, C, groups=B, sample_weight=range(1, 7)))
    assert rows_of(board) == {(1, 0, group): scores for group, scores in right.items()}
    with pytest.raises(ValueError, match="nothing for dataset '2'"):
        fcm.evaluate_suite({1: A, 2: A}, {1: [C], 2: [C]}, **options)


def test_a_bar(capsys):
    fcm.evaluate_suite(*PATTERNS, **POLICY, progress=True)
    assert "3/3" in capsys.readouterr().err
