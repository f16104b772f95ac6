"""A row for each group, or for each sample of CAMI's."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import write

import fastcluster_metrics as fcm
from fastcluster_metrics._io import text

RNG = np.random.default_rng(0)
CELLS = pd.DataFrame(
    {
        "id": [f"cell{number}" for number in range(600)],
        "kind": RNG.choice(["B", "T", "NK"], 600),
        "donor": RNG.choice(["d2", "d10", "=d1"], 600),
        "one": RNG.integers(0, 4, 600),
        "two": RNG.integers(-1, 3, 600),
        "reads": RNG.integers(0, 4, 600),
    }
)
SHUFFLED = CELLS.sample(frac=1, random_state=0)
each_limit = pytest.mark.parametrize("limit", ["1GB", "10KB"])


def expected(column, frame=CELLS, **options):
    options = {"noise_pred": None} | options
    board = fcm.evaluate_groups(frame.kind, frame[column], groups=frame.donor, **options)
    return board.to_pandas().to_dict("index")


@pytest.fixture
def rows(run):
    def call(words, status=0):
        found, out, err = run(f"{words} --output json --quiet")
        assert found == status, err
        runs = {}
        for row in json.loads(out):
            runs.setdefault(row["run"], {})[row["group"]] = row["scores"]
        return list(runs.values())

    return call


@each_limit
@pytest.mark.parametrize(
    ("truth", "pred"), [(["donor"], []), ([], ["donor"]), (["donor"], ["donor"])]
)
def test_the_groups_may_be_in_either_file(truth, pred, limit, rows):
    CELLS[["id", *truth, "kind"]].to_csv("t.csv", index=False)
    SHUFFLED[["id", "one", *pred, "two", "reads"]].to_parquet("p.parquet", index=False)
    flags = f"--group-column donor --weight-column reads --no-noise-pred --memory-limit {limit}"
    found = rows(f"t.csv p.parquet {flags}")
    assert found == [expected(x, sample_weight=CELLS.reads) for x in ("one", "two")]


@each_limit
def test_an_id_may_recur_in_another_group(limit, rows, run):
    frame = CELLS.assign(id=CELLS.groupby("donor").cumcount())
    frame[["id", "donor", "kind"]].to_csv("t.csv", index=False)
    frame[["donor", "id", "one", "two"]][::-1].to_csv("p.csv", index=False)
    found = rows(f"t.csv p.csv --group-column donor --no-noise-pred --memory-limit {limit}")
    assert found == [expected("one"), expected("two")]
    status, _, err = run("t.csv p.csv:one --truth-group-column donor")
    assert (status, "two different" in err) == (2, True)


@each_limit
def test_by_position(limit, rows, run):
    CELLS.to_csv("all.csv", index=False)
    np.save("kind.npy", CELLS.kind.to_numpy("U"))
    np.save("one.npy", CELLS.one)
    flags = f"--group-column donor --memory-limit {limit} --align position"
    for files in "all.csv:kind all.csv:one", "all.csv:kind one.npy", "kind.npy all.csv:one":
        assert rows(f"{files} {flags}") == [expected("one")]
    SHUFFLED.to_csv("other.csv", index=False)
    assert "give different groups" in run(f"all.csv:kind other.csv:one {flags}")[2]


def test_a_truth_of_pairs(rows):
    write(
        {
            "t.txt": "a,b\nc,d\n",
            "p.csv": "id,g,x\na,1,0\nb,1,0\ne,1,1\nc,2,0\nd,2,1\nf,2,1\nh,2,1\n",
        }
    )
    (found,) = rows("pairs:t.txt p.csv --truth-no-header --group-column g --metrics pair_precision")
    assert found == {1: {"pair_precision": 1}, 2: {"pair_precision": 0}}


def test_every_output_names_the_group_and_an_empty_one_fails_alone(run):
    CELLS.assign(two=CELLS.two.where(CELLS.donor != "d2", -1)).to_csv("all.csv", index=False)
    words = "all.csv:kind r=all.csv:two --group-column donor --noise-pred -1 --unassigned drop"
    status, out, err = run(f"{words} --quiet --sort --per-cluster c.csv --plot p.png")
    assert (status, out.split()[:3]) == (1, ["run", "group", "items"])
    assert err.startswith("error: r, group 'd2': There are no items to score")
    assert len(err.splitlines()) == 1
    clusters = pd.read_csv("c.csv").query("side == 'true'").groupby("group")["size"].sum()
    assert clusters.tolist() == CELLS.donor.value_counts()[["=d1", "d10"]].tolist()
    assert Path("p.png").stat().st_size
    run(f"{words} --keep-failed -o out.csv")
    table = pd.read_csv("out.csv")
    assert table.group.tolist() == ["'=d1", "d10", "d2"]
    assert table.ari.isna().tolist() == table.error.notna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--group-column batch", "neither it nor the truth has 'batch'"),
        ("--truth-group-column batch", "Check --truth-group-column"),
        ("--group-column donor --save-table x", "each group has its own"),
        ("--group-column kind", "chosen twice"),
        ("--group-column gappy", "1 of the items to score have no group"),
    ],
)
def test_a_refusal(flags, words, run):
    CELLS.assign(gappy=CELLS.donor[1:]).to_csv("all.csv", index=False)
    status, _, err = run(f"all.csv:kind all.csv:one {flags}")
    assert (status, words in err) == (2, True), err


def cami(frame, column, order=1):
    samples = []
    for place, (donor, own) in enumerate(frame.groupby("donor", sort=False)):
        own = own.assign(SEQUENCEID=own.id, BINID=own[column], _LENGTH=own.reads)
        table = own[["SEQUENCEID", *["BINID", "_LENGTH"][:: order**place]]].to_csv(
            sep="\t", index=False
        )
        samples.append(f"# a sample\n@Version:0.9.1\n@SampleID:{donor}\n\n@@{table}\n")
    return "".join(samples)


@each_limit
@pytest.mark.parametrize("block", [100, text.BLOCK])
def test_each_sample_gets_a_row(block, limit, rows, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", block)
    frame = CELLS.assign(id=CELLS.groupby("donor").cumcount())
    write({"t": cami(frame, "kind"), "p": cami(frame[::-1], "one", -1)})
    found = rows(f"t p --weight-column _LENGTH --memory-limit {limit}")
    assert found == [expected("one", sample_weight=CELLS.reads)]


def test_one_sample_or_a_table_beside_several(rows):
    write({"t": cami(CELLS, "kind"), "p": cami(CELLS.query("donor == 'd2'"), "one")})
    assert rows("t p --unassigned drop", status=1) == [{"d2": expected("one")["d2"]}]
    SHUFFLED[["id", "one"]].to_csv("p.csv", index=False)
    assert rows("t p.csv") == [expected("one")]


@pytest.mark.parametrize(
    ("more", "words"),
    [("@@SEQUENCEID\tBINID\nc\t1\n", "line 7 gives BINID"), ("c\t1\t1\nd\n", "line 8 is ragged")],
)
def test_a_fault_in_a_later_sample(more, words, run):
    write(
        {"t": f"@SampleID:a\n@@SEQUENCEID\tBINID\t_LENGTH\na\t1\t1\nb\t1\t1\n\n@SampleID:b\n{more}"}
    )
    assert words in run("t t --weight-column _LENGTH")[2]


@pytest.mark.parametrize("flags", ["--noise-pred=-1,2", "--noise-pred -1 --noise-pred 2"])
def test_several_noise_labels(flags, rows, run):
    CELLS.to_csv("all.csv", index=False)
    words = f"all.csv:kind all.csv:two --group-column donor {flags} --unassigned singletons"
    options = {"noise_true": ["B", "T"], "noise_pred": [-1, 2], "unassigned": "singletons"}
    assert rows(f"{words} --noise-true B --noise-true T") == [expected("two", **options)]
    assert "repeat the flag" in run(f"{words} --noise-true B,T")[2]


def test_groups_spelled_in_two_ways_are_named_as_the_cause(run):
    CELLS[["id", "donor", "kind"]].to_csv("t.csv", index=False)
    CELLS.assign(donor=CELLS.donor.str.upper())[["id", "donor", "one"]].to_csv("p.csv", index=False)
    status, _, err = run("t.csv p.csv --group-column donor")
    assert (status, "name them alike" in err) == (2, True)


def binning(sample, bins="xxyy"):
    rows = "".join(f"c{number}\t{name}\n" for number, name in enumerate(bins))
    return f"@Version:0.9.1\n@SampleID:{sample}\n@@SEQUENCEID\tBINID\n{rows}"


@pytest.mark.parametrize(
    ("truth", "pred", "words"),
    [
        (binning("s1"), binning("s1", "") + binning("s2"), "its sample is 's2'"),
        (binning("s1") + binning("s2"), binning("s1")[:-1] + binning("s2"), "line 7 runs on"),
        (binning("s1") + binning("s2"), binning("s1") + binning("S2"), "has the samples 'S2'"),
    ],
)
def test_samples_that_do_not_fit_are_named(truth, pred, words, run):
    write({"t.binning": truth, "p.binning": pred})
    assert words in run("t.binning p.binning --quiet --unassigned singletons")[2]


def test_a_column_may_have_the_samples_of_a_cami_truth(rows):
    table = "".join(f"c{n},{sample},{n // 2}\n" for sample in ("s1", "s2") for n in range(4))
    write({"t.binning": binning("s1") + binning("s2", "xyxy"), "p.csv": f"id,sample,bin\n{table}"})
    found = rows("t.binning p.csv --group-column sample --metrics acc")
    assert found == [{"s1": {"acc": 1}, "s2": {"acc": 0.5}}]
