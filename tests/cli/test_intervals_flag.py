"""--intervals gives what `intervals` and `contenders` give."""

import dataclasses
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import write

import fastcluster_metrics as fcm
from fastcluster_metrics._io import pairing, store

RNG = np.random.default_rng(0)
KINDS = RNG.integers(0, 40, 900)
RUNS = {
    name: np.where(RNG.random(900) < share, RNG.integers(-1, 40, 900), KINDS)
    for name, share in {"poor": 0.6, "good": 0.2, "alike": 0.2}.items()
}
CELLS = pd.DataFrame(
    {
        "kind": [f"k{x}" for x in KINDS],
        "donor": RNG.integers(0, 50, 900),
        "reads": RNG.integers(0, 4, 900),
        **RUNS,
    },
    pd.Index([f"cell{number}" for number in range(900)], name="id"),
)
POLICY = {"noise_pred": -1, "unassigned": "singletons"}
FLAGS = "--noise-pred -1 --unassigned singletons --quiet"


def check(out, truth, runs, metric="ari", **options):
    right, records = (
        fcm.contenders(truth, runs, metric=metric, **POLICY, **options),
        json.loads(out),
    )
    assert len(records) == len(runs)
    for record in records:
        (name,) = (x for x in runs if x in record["run"])
        assert record["intervals"][metric] == dataclasses.asdict(right.intervals[name])
        p_value = right.differences[name].p_value
        assert record["to_best"] == {
            "metric": metric,
            "difference": right.differences[name].value,
            "p_value": p_value,
            "contender": name in right,
        }
    assert set(right) == {"good", "alike"}


@pytest.mark.parametrize("limit", ["1GB", "10KB"])
@pytest.mark.parametrize("unit", ["items", "clusters", "groups"])
def test_by_id(run, unit, limit, monkeypatch):
    monkeypatch.setattr(pairing, "_PART_BYTES", 3000)
    CELLS[["kind", "donor", "reads"]].to_csv("truth.csv")
    runs = {name: CELLS[name].sample(880, random_state=x) for x, name in enumerate(RUNS)}
    for name, labels in runs.items():
        labels.to_csv(f"{name}.csv")
    groups = "--truth-group-column donor" * (unit == "groups")
    status, out, _ = run(
        f"truth.csv:kind poor.csv good.csv alike.csv --intervals {unit} {groups} {FLAGS} "
        f"--truth-weight-column reads --memory-limit {limit} --sort acc --output json"
    )
    assert status == 0
    options = {"groups": CELLS.donor} if groups else {"unit": unit}
    check(out, CELLS.kind, runs, "acc", align="id", sample_weight=CELLS.reads, **options)


def test_ids_that_only_one_run_has(run):
    truth = CELLS.kind[50:]
    runs = {name: CELLS[name][20 * x :] for x, name in enumerate(RUNS)}
    for name, labels in {"truth": truth, **runs}.items():
        labels.to_csv(f"{name}.csv")
    _, out, _ = run(
        f"truth.csv poor.csv good.csv alike.csv --intervals items {FLAGS} --output json"
    )
    check(out, truth, runs, unit="items", align="id")


def test_by_position(run, monkeypatch):
    monkeypatch.setattr(store, "_SLICE", 200)
    np.save("truth.npy", CELLS.kind.to_numpy(str))
    np.save("poor.npy", np.where(RUNS["poor"] < 0, np.nan, RUNS["poor"]))
    np.save("good.npy", RUNS["good"])
    np.savetxt("alike.txt", RUNS["alike"], "%d")
    _, out, _ = run(
        f"truth.npy poor.npy good.npy alike.txt --intervals items {FLAGS} --level 0.9 --output json"
    )
    check(out, CELLS.kind, RUNS, unit="items", level=0.9)


def test_images_in_either_layout(run):
    np.save("truth.npy", KINDS.reshape(30, 30))
    for (name, labels), order in zip(RUNS.items(), "CFC", strict=True):
        np.save(f"{name}.npy", np.asarray(labels.reshape(30, 30), order=order))
    _, out, _ = run(
        f"truth.npy poor.npy good.npy alike.npy --intervals items {FLAGS} --output json"
    )
    check(out, KINDS, RUNS, unit="items")


def test_a_saved_table(run):
    table = fcm.contingency(KINDS, RUNS["good"])
    table.save("counts.table")
    (record,) = json.loads(
        run(f"--tables counts.table --intervals clusters --output json {FLAGS}")[1]
    )
    right = fcm.intervals(table, unit="clusters", **POLICY)
    assert record["intervals"] == {name: dataclasses.asdict(x) for name, x in right.items()}
    assert record["to_best"] is None


def test_the_table_the_sheet_and_the_picture(run):
    CELLS.to_csv("cells.csv")
    words = f"cells.csv:kind cells.csv:poor,good none.csv --intervals items {FLAGS} --keep-failed"
    status, out, _ = run(f"{words} --plot bars.svg")
    right = fcm.intervals(KINDS, RUNS["poor"], unit="items", **POLICY)
    header, _, poor, low, _, good, *_, failed, scope, _ = (x.split() for x in out.splitlines())
    assert (status, header[-1], poor[-1], good[-1], failed[1]) == (
        1,
        "contender",
        "no",
        "yes",
        "failed",
    )
    assert low == ["low", *(f"{x.low:.6f}" for x in right.values())]
    assert " ".join(scope) == "95% intervals over 900 items"
    assert "worse than the best" in Path("bars.svg").read_text()
    sheet = pd.read_csv(io.StringIO(run(f"{words} --output csv")[1]))
    assert (sheet.ami_high[0], sheet.unit[0]) == (pytest.approx(right["ami"].high), "items")
    assert (sheet.contender[:2].tolist(), sheet.error.notna().tolist()) == (
        [False, True],
        [False, False, True],
    )


@pytest.mark.parametrize(
    "flags",
    [
        "--weight-column reads --intervals items",
        "--weight-column reads --intervals clusters",
        "--group-column reads --intervals groups",
    ],
)
def test_runs_with_other_weights_or_groups_are_not_compared(run, flags):
    CELLS.kind.to_csv("truth.csv")
    CELLS[["good", "reads"]].to_csv("good.csv")
    CELLS[["poor"]].assign(reads=np.arange(900) % 4).to_csv("poor.csv")
    _, out, err = run(f"truth.csv good.csv poor.csv {flags} {FLAGS} --output json")
    assert "cannot be compared" in err
    assert [record["to_best"] is None for record in json.loads(out)] == [False, True]


def test_groups_that_the_truth_drops_are_no_units(run):
    CELLS.assign(kind=CELLS.kind.where(CELLS.donor < 5)).to_csv("cells.csv")
    words = "cells.csv:kind cells.csv:good --group-column donor --unassigned drop --no-noise-pred"
    assert "over 5 groups" in run(f"{words} --intervals groups")[1]


@pytest.mark.parametrize("flags", ["", "--intervals items"])
def test_two_runs_of_one_name_are_both_drawn(run, flags):
    CELLS.to_csv("cells.csv")
    run(f"cells.csv:kind x=cells.csv:good x=cells.csv:poor {flags} {FLAGS} --plot runs.svg")
    assert "x (2)" in Path("runs.svg").read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("cells.csv:kind cells.csv:good --intervals groups", "--group-column"),
        ("cells.csv:kind cells.csv:good --intervals items --group-column donor", "are in groups"),
        ("cells.csv:kind cells.csv:good --intervals items --metrics best_iou", "best_iou"),
        ("cells.csv:kind cells.csv:good --level 0.9", "needs --intervals"),
        ("cells.csv:kind cells.csv:good --intervals items --level 95", "between 0 and 1"),
        ("--points cells.csv:reads cells.csv:good --intervals items", "needs a truth"),
        ("pairs:pairs.txt cells.csv:good --intervals clusters", "leaves its singletons out"),
    ],
)
def test_refusals(run, words, cause):
    CELLS.to_csv("cells.csv")
    write({"pairs.txt": "cell1 cell2\ncell3 cell4\ncell5 cell6\n"})
    status, out, err = run(words)
    assert (status, out) == (2, "")
    assert cause in err
