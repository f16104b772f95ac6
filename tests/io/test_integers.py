"""The short way through a file of integers gives whatever the usual reader gives."""

import gzip
import logging
from pathlib import Path

import numpy as np
import pytest

import fastcluster_metrics as fcm
from fastcluster_metrics._io import integers

NAMES = [
    "label",
    '"a b"',
    "k3",
    "id",
    "0",
    "1",
    "0.5",
    "noise",
    "NA",
    "x",
    "",
    "# c",
    "run_2",
    "[1]",
]
ODD_CELLS = ["", "007", "-0", "1.0", " 1", "1234567890", "NA", '"1"', "-", "1-", "+1", "1,"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def random_file(rng, n_rows, width):
    n_labels, low = (
        rng.choice([2, 3, 5, 10**6], p=[0.2, 0.4, 0.3, 0.1]),
        rng.choice([0, 0, 1, -1, -5]),
    )
    rows = (low + rng.integers(0, n_labels, (n_rows, width))).astype(str).tolist()
    if rng.random() < 0.15:
        rows[rng.integers(n_rows)][rng.integers(width)] = rng.choice(ODD_CELLS)
    if rng.random() < (0.9 if width > 1 else 0.5):
        rows.insert(0, rng.choice(NAMES, width).tolist())
    separator, end = str(rng.choice([",", "\t", ";"])), str(rng.choice(["\n", "\r\n"]))
    text = end.join(map(separator.join, rows)) + end * int(rng.choice([1, 1, 1, 1, 1, 0, 2]))
    return gzip.compress(text.encode()) if rng.random() < 0.3 else text.encode()


def outcome(caplog, *arguments, **options):
    caplog.clear()
    try:
        board = fcm.evaluate_many(*arguments, on_error="nan", **options)
    except ValueError as error:
        return str(error)
    return board.to_pandas(details=True).to_csv(), caplog.messages


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(8))
def test_random_files(seed, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "fastcluster_metrics")
    rng, taken, short = np.random.default_rng(seed), [], integers.integer_file
    for _ in range(25):
        n_rows = rng.choice([2, 4, 12, 90])
        for name, width in {"true": 1, "one": 1, "many": rng.integers(2, 5)}.items():
            Path(name).write_bytes(random_file(rng, n_rows + (rng.random() < 0.1), width))
        options = [{}, {"align": "position"}, {"noise_pred": -1, "unassigned": "drop"}][
            rng.integers(3)
        ]
        reading = [{}, {}, {}, {"header": True}, {"header": False}, {"label_column": 2}][
            rng.integers(6)
        ]
        found = []
        for way in lambda *x: taken.append(short(*x)) or taken[-1], lambda *_: None:
            monkeypatch.setattr(integers, "integer_file", way)
            runs = [fcm.read(name, **reading) for name in ("one", "many")]
            found.append(outcome(caplog, "true", runs, **options))
        assert found[0] == found[1]
    assert sum(map(bool, taken)) >= 10


def test_a_file_that_was_read_may_change():
    Path("true").write_text("0\n0\n1\n1\n")
    truth = fcm.read("true")
    board = fcm.evaluate_many(truth, [np.array([0, 0, 0, 1])])
    Path("true").write_text("5\n")
    assert fcm.evaluate(truth, [0, 0, 0, 1])["acc"] == board["acc"][0] == 0.75


@pytest.mark.parametrize("labels", ["01", "ab"])
def test_columns_that_all_repeat_are_runs_beside_a_truth_with_no_ids(labels):
    rows = [f"{labels[x // 4]},{labels[x % 2]}\n" for x in range(8)]
    Path("runs.csv").write_text("".join(["cluster_a,cluster_b\n", *rows]))
    board = fcm.evaluate_many([0] * 4 + [1] * 4, fcm.read("runs.csv", header=True), metrics="acc")
    assert board.to_pandas()["acc"].to_dict() == {"cluster_a": 1, "cluster_b": 0.5}
    Path("ids.csv").write_text("".join(["id,cluster\n", *rows]))
    with pytest.raises(ValueError, match="has no ids"):
        fcm.evaluate_many([0] * 4 + [1] * 4, "ids.csv")
