"""--iou, --diff and --moved."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from samples import write

import fastcluster_metrics as fcm

TRUE = np.arange(4).repeat(150).reshape(20, 30)
PRED = np.roll(TRUE, 40)


@pytest.fixture(autouse=True)
def files(folder):
    for name, mask in {"true": TRUE, "near": PRED, "same": TRUE}.items():
        Path(name).mkdir()
        for image in "ab":
            np.save(f"{name}/{image}.npy", mask)
    write(
        {
            "old": "id,label\na,x\nb,x\nc,x\nd,=y\ne,=y\n",
            "new": "id,label\nf,2\ne,2\nd,2\nc,2\nb,1\na,1\n",
        }
    )


def test_objects(run):
    status, out, _ = run("true/a.npy near/a.npy same/a.npy --iou 0.5,0.75 --ignore 3 --output json")
    records, right = json.loads(out), fcm.evaluate_instances(TRUE, PRED, [0.5, 0.75], ignore=3)
    assert (status, [(x["run"], x["iou"]) for x in records[1:3]]) == (
        0,
        [("near/a.npy", 0.75), ("same/a.npy", 0.5)],
    )
    assert [x["scores"] for x in records[:2]] == right.to_pandas().to_dict("records")
    assert (
        json.loads(run("true/a.npy same/a.npy --iou 1 --no-background --output json")[1])[0][
            "scores"
        ]["tp"]
        == 4
    )


def test_folders_of_masks(run):
    words = "true/{image}.npy {method}/{image}.npy --iou 0.5,0.75"
    rows = list(csv.DictReader(run(f"{words} --output csv")[1].splitlines()))
    assert [(x["method"], x["iou"], x["tp"]) for x in rows[:2]] == [
        ("near", "0.5", "6"),
        ("near", "0.75", "0"),
    ]
    assert len(json.loads(run(f"{words} --per-image --output json")[1])) == 8
    assert run(f"{words} --rank f1 --mean-of iou")[1].splitlines()[2].startswith("same")
    assert run(f"{words} -o report.html")[0] == run(f"{words} -o old.csv")[0] == 0
    np.save("same/b.npy", PRED)
    assert run(f"{words} --baseline old.csv")[0] == 3


def test_changes(run):
    status, out, _ = run("old new --diff events.csv --moved moved.tsv")
    assert (status, "1 moved, 1 added" in out) == (0, True)
    events = list(csv.DictReader(Path("events.csv").read_text().splitlines()))
    assert [(x["kind"], json.loads(x["old"]), x["new"]) for x in events] == [
        ("kept", ["=y"], "[2]"),
        ("kept", ["x"], "[1]"),
    ]
    assert Path("moved.tsv").read_text() == "id\tchange\told\tnew\nc\tmoved\tx\t2\nf\tadded\t\t2\n"
    assert run("new new --diff same.csv --noise-true 1 --noise-pred 1")[0] == 0
    status, out, _ = run("old new --diff page.html --unassigned drop")
    assert (status, "ari" in out, "data:image/png" in Path("page.html").read_text()) == (
        0,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("true/a.npy near/a.npy --iou 50", "--iou must be above 0"),
        ("true/a.npy near/a.npy --iou 0.5 --noise-true 0", "--background"),
        ("true/a.npy near/a.npy --ignore 1", "needs --iou"),
        ("old new new --diff x.csv", "two files"),
        ("old new --moved old", "would overwrite"),
        ("old new --moved x.html", "does not write .html"),
    ],
)
def test_refusals(run, words, cause):
    status, out, err = run(words)
    assert (status, out, cause in err) == (2, "", True), err
