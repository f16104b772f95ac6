"""--overlap keep gives what `evaluate_overlapping` gives, and drop what `evaluate` does."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import write

import fastcluster_metrics as fcm

TRUE = [[0, 1, 2, 3], [3, 4, 5, 6], [6, 7, 8, 9]]
PRED = [[0, 1, 2], [2, 3, 4, 5, 6], [7, 8, 9], [0, 9]]
RIGHT = fcm.evaluate_overlapping(TRUE, PRED)
NAMES = ["T cell", "B cell", "NK", "other"]


def members(cover, separator=" ", name=str):
    return "".join(separator.join(map(name, cluster)) + "\n" for cluster in cover)


def by_id(cover, line):
    ids = sorted({x for cluster in cover for x in cluster})
    return "".join(line(x, [k for k, own in enumerate(cover) if x in own]) + "\n" for x in ids)


def joined(labels, separator, name=str):
    return separator.join(map(name, labels))


FORMS = {
    "members:": members,
    "lists of members:": lambda cover: "".join(f"{x}\n" for x in cover),
    "numbered sets of members:": lambda cover: "".join(
        f"{k}\t{set(map(str, x))}\n" for k, x in enumerate(cover)
    ),
    "OSLOM's members:": lambda cover: "".join(
        f"#module {k} size: {len(x)} bs: 0.01\n{joined(x, ' ')}\n" for k, x in enumerate(cover)
    ),
    "json": json.dumps,
    "json by name": lambda cover: json.dumps(dict(zip(NAMES, cover, strict=False))),
    "rows": lambda cover: by_id(cover, lambda x, own: "\n".join(f"{x}\t{k}" for k in own)),
    "rows by cluster": lambda cover: (
        "cluster,id\n" + "".join(f"{NAMES[k]},{x}\n" for k, own in enumerate(cover) for x in own)
    ),
    "blanks": lambda cover: by_id(cover, lambda x, own: f"{x}\t{joined(own, ' ')} "),
    "lists": lambda cover: "id,label\n" + by_id(cover, lambda x, own: f'{x},"{own}"'),
    "lists of text": lambda cover: (
        "id,label\n" + by_id(cover, lambda x, own: f'{x},"{[NAMES[k] for k in own]}"')
    ),
    "quoted lfr:": lambda cover: by_id(cover, lambda x, own: f'{x},"{own}"'),
    "lfr:": lambda cover: by_id(cover, lambda x, own: joined([x, *own], " ")),
}
ONLY_WITH_THE_FLAG = {
    "semicolons": lambda own: joined(own, "; ", NAMES.__getitem__),
    "commas": lambda own: f'"{joined(own, ",")}"',
    "tuples": lambda own: f'"{tuple(own)}"',
    "tuples of text": lambda own: f'"{tuple(NAMES[k] for k in own)}"',
    "numbered names": lambda own: joined(own, " ", "C{}".format),
    "floats": lambda own: joined(own, " ", "{}.0".format),
    "arrays": lambda own: str(np.array(own)),
    "lists of bare text": lambda own: f'"[{joined(own, ", ", NAMES.__getitem__)}]"',
    "arrays of text": lambda own: str(np.array([NAMES[k] for k in own])),
}


def files(form):
    write({"true.txt": FORMS[form](TRUE), "pred.txt": FORMS[form](PRED)})
    prefix = form.split()[-1] * form.endswith(":")
    return f"{prefix}true.txt {prefix}pred.txt"


@pytest.fixture
def record(run):
    def call(words, warns=""):
        status, out, err = run(f"{words} --quiet --output json")
        assert status == 0, err
        assert warns in err if warns else not err, err
        return json.loads(out)[0]

    return call


@pytest.mark.parametrize("form", FORMS)
def test_each_form(form, run, record):
    words = files(form)
    assert record(f"{words} --overlap keep")["scores"] == RIGHT
    alone = [dict(fcm.from_clusters(x, overlap="drop")) for x in (TRUE, PRED)]
    found = record(f"{words} --overlap drop", warns="several labels: 3.")
    assert (found["scores"], found["n_items"]) == (fcm.evaluate(*alone, unassigned="drop"), 5)
    status, _, err = run(f"{words} --quiet")
    assert (status, len(err.splitlines())) == (2, 1)
    assert "Ids with several labels: 2. If the clusters overlap, --overlap keep" in err


@pytest.mark.parametrize("form", ONLY_WITH_THE_FLAG)
def test_cells_that_list_labels(form, record):
    cell = ONLY_WITH_THE_FLAG[form]
    write({"pred.csv": "id,label\n" + by_id(PRED, lambda x, own: f"{x},{cell(own)}")})
    write({"true.txt": members(TRUE)})
    assert record("members:true.txt pred.csv --overlap keep")["scores"] == RIGHT


@pytest.mark.parametrize(
    ("labels", "is_in_doubt"),
    [
        (["T cell", "B cell", "NK"], False),
        (["T cell", "B cell", "T"], True),
        (["a;b", "a;c", "a"], True),
        (["0", '"1,0"', '"1,1"'], True),
    ],
)
def test_names_with_separators_stay_whole(labels, is_in_doubt, record, run):
    write({"true.txt": "0 1\n2 3\n4 5\n"})
    write({"pred.csv": "id,label\n" + "".join(f"{x},{labels[x // 2]}\n" for x in range(6))})
    words = "members:true.txt pred.csv"
    assert record(words)["scores"]["ari"] == 1
    flag = "--label-separator ''" if is_in_doubt else ""
    assert flag in run(f"{words} --overlap keep")[2]
    assert set(record(f"{words} --overlap keep {flag}")["scores"].values()) == {1}


@pytest.mark.parametrize("separator", [" ", ";", "+", " and "])
def test_a_separator_settles_the_doubt(separator, record, run):
    labels = ["x", "x", separator.join("xyz"), "y", "y"]
    write({"true.txt": "0 1 2\n2 3 4\n2\n"})
    write({"pred.tsv": "id\tlabel\n" + "".join(f"{x}\t{y}\n" for x, y in enumerate(labels))})
    words = "members:true.txt pred.tsv --overlap keep"
    if separator in " ;":
        assert f"If several, pass --label-separator '{separator}'." in run(words)[2]
    assert set(record(f"{words} --label-separator '{separator}'")["scores"].values()) == {1}


def test_numbers_between_blanks_may_be_one_label(run, record):
    write({"true.csv": "id,label\na,1\nb,2\nc,3\nd,3\n"})
    write({"parts.csv": "id,label\na,1\nb,2 0\nc,2 1\nd,2 1\n"})
    write({"pred.csv": "id,label\na,1\nb,2\nc,2 1\nd,1 2\n"})
    for path, acc in ("parts.csv", 1), ("pred.csv", 0.75):
        assert "--label-separator ''" in run(f"true.csv {path}")[2]
        assert record(f"true.csv {path} --label-separator ''")["scores"]["acc"] == acc


def test_a_noise_label_stays_whole(record):
    write({"true.txt": members(TRUE), "pred.tsv": FORMS["blanks"](PRED) + "10\tnot assigned\n"})
    flags = "--overlap keep --noise-pred 'not assigned' --unassigned drop"
    assert record(f"members:true.txt pred.tsv {flags}")["scores"] == RIGHT


def test_an_empty_set_is_no_cluster(record):
    write({"true.txt": members([*TRUE, [10]])})
    cells = by_id(PRED, lambda x, own: f'{x},"{set(own)}"')
    write({"pred.csv": f"id,label\n{cells}10,set()\n"})
    right = fcm.evaluate_overlapping([*TRUE, [10]], PRED, unassigned="keep")
    assert record("members:true.txt pred.csv --overlap keep --unassigned keep")["scores"] == right


@pytest.mark.parametrize("name", [int, NAMES.__getitem__])
def test_lists_in_parquet(name, run, record):
    labels = [[name(k) for k, own in enumerate(PRED) if x in own] for x in range(11)]
    pd.DataFrame({"id": range(11), "label": labels}).to_parquet("pred.parquet")
    write({"true.txt": members(TRUE)})
    words = "members:true.txt pred.parquet"
    assert record(f"{words} --overlap keep --unassigned drop")["scores"] == RIGHT
    assert "--overlap keep scores them" in run(words)[2]


def test_json_with_the_clusters_of_each_id(record, run):
    for path, cover in {"t.json": TRUE, "p.json": PRED}.items():
        labels = {x: [k for k, own in enumerate(cover) if x in own] for x in range(10)}
        write({path: json.dumps(labels)})
    assert record("lfr:t.json lfr:p.json --overlap keep")["scores"] == RIGHT
    status, _, err = run("t.json p.json --overlap keep --unassigned keep")
    assert (status, "read it as lfr:t.json. If not, read it as json:t.json" in err) == (2, True)
    assert record("json:t.json json:p.json --overlap keep --unassigned keep")["n_items"] == 4


@pytest.mark.parametrize(
    ("text", "flag", "cause"),
    [
        ('id,label\n0,{0: 1.0}\n1,"{0: 0.4, 1: 0.6}"\n', "keep", "Choose a threshold"),
        ("0\t1\n1\t1\n2\t1\t2\n3\t2\n", "keep", "format lfr"),
        ("0 1\n1 1\n2 1\n3 1 2\n4 2\n5 2\n", "keep", "format lfr"),
        ("0\t1\n0\t2\n1\t1\n1\t2\n", "drop", "all 2 were dropped"),
    ],
)
def test_files_that_cannot_be_scored(text, flag, cause, run):
    write({"both.txt": text})
    status, _, err = run(f"both.txt both.txt --overlap {flag}")
    assert (status, cause in err) == (2, True), err


def test_the_list_of_metrics(run):
    assert run("--list-metrics --overlap keep")[1].split()[::4] == list(
        fcm.evaluate_overlapping(TRUE, PRED, metrics="all")
    )


def test_ids_with_spaces(record):
    write({x: members(y, "\t", "gene {}".format) for x, y in {"t": TRUE, "p": PRED}.items()})
    assert record("members:t members:p --overlap keep", "tabs separate")["scores"] == RIGHT


@pytest.mark.parametrize("limit", ["1GB", "10KB"])
def test_large_files_with_several_runs(limit, run, record):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({x: rng.integers(9, size=3000) for x in ("kind", "a", "b")})
    rows.insert(0, "id", rng.integers(4000, size=3000))
    rows.to_csv("all.csv", index=False)
    words = f"all.csv:kind all.csv:a,b --memory-limit {limit}"
    true, pred = (rows.groupby(x).id.agg(list) for x in ("kind", "a"))
    assert record(f"{words} --overlap keep")["scores"] == fcm.evaluate_overlapping(true, pred)
    n_labels = rows.groupby("id").nunique()
    kept = rows[rows.id.isin(n_labels.query("kind == a == 1").index)].drop_duplicates("id")
    found = record(f"{words} --overlap drop --intervals items", "unassigned for having")
    assert found["scores"] == fcm.evaluate(kept.kind, kept.a)
    rows[["id", "a"]].to_csv("a.csv", index=False)
    kept[["id", "kind"]].to_csv("kind.csv", index=False)
    err = run(f"kind.csv a.csv --memory-limit {limit}")[2]
    assert f"several labels: {(n_labels.a > 1).sum()}." in err


def test_items_with_no_cluster(run, record):
    write({"true.txt": members([*TRUE, [10]])})
    write({"pred.txt": FORMS["rows"](PRED) + "11\t-1\n12\tNA\n1\t-1\n"})
    words = "members:true.txt pred.txt --overlap keep --noise-pred -1"
    assert "Use --unassigned keep or drop" in run(words)[2]
    for flags, options in [
        ("keep", {"unassigned": "keep", "n_items": 13}),
        ("drop", {"unassigned": "drop"}),
        ("drop,keep", {"unassigned": ("drop", "keep")}),
        ("keep --n-items 20", {"unassigned": "keep", "n_items": 20}),
    ]:
        right = fcm.evaluate_overlapping([*TRUE, [10]], PRED, **options)
        found = record(f"{words} --unassigned {flags}")
        assert (found["scores"], found["n_items"]) == (right, right.n_items)


def test_pairs_get_their_singletons(record):
    write({"true.txt": members(TRUE), "pred.csv": "a,b\n0,1\n1,2\n7,8\n"})
    right = fcm.evaluate_overlapping(TRUE, [[0, 1, 2], [7, 8], [3], [4], [5], [6], [9]])
    assert record("members:true.txt pairs:pred.csv --overlap keep")["scores"] == right


def test_dropping_within_groups_and_with_weights(record):
    rows = "id,donor,reads,label\na,x,2,1\na,x,2,2\nb,x,3,1\nc,x,4,2\na,y,5,1\n"
    write({"true.csv": rows, "pred.csv": rows})
    flags = "--group-column donor --weight-column reads --overlap drop"
    assert record(f"true.csv pred.csv {flags}", "several labels: 1.")["n_items"] == 7


def test_a_leaderboard(run):
    words = files("members:")
    _, out, _ = run(f"{words} members:true.txt --overlap keep --sort onmi_lfk --plot runs.svg")
    assert out.splitlines()[2].split() == ["true.txt", "10", *["1.000000"] * 5]
    assert "onmi_lfk" in Path("runs.svg").read_text()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--metrics omega", "omega needs --overlap keep"),
        ("--overlap drop --n-items 12", "needs --overlap keep"),
        ("--overlap drop --unassigned keep", "needs --overlap keep"),
        ("--label-separator ,", "needs --overlap"),
        ("--overlap keep --average-method max", "is for nmi and ami"),
        ("--overlap keep --metrics ari", "one cluster for each item"),
        ("--overlap keep --n-items 9", "Check --n-items"),
        ("--overlap keep --unassigned singletons", "'keep', 'drop'"),
        ("--overlap keep --intervals items", "needs one label for each item"),
        ("--overlap keep --weight-column 3", "needs one label for each item"),
        ("--overlap keep --align position", "needs ids"),
    ],
)
def test_refusals(run, flags, cause):
    status, out, err = run(f"{files('rows')} --label-column 2 {flags}")
    assert (status, out) == (2, "")
    assert cause in err


def test_an_id_that_overlaps_is_unassigned_on_its_side(run, record):
    write(
        {
            "true.txt": "a b c\nd e f\n",
            "pred.txt": "a b c\nc d e f\n",
            "short.txt": "a b c\nc d e\n",
        }
    )
    words = "members:true.txt members:pred.txt --overlap drop"
    dropped, alone = (
        record(words + x, "several labels: 1") for x in ("", " --unassigned singletons")
    )
    assert (dropped["scores"]["ari"], dropped["coverage"], dropped["n_items"]) == (1, 5 / 6, 5)
    assert alone["scores"] == fcm.evaluate([0, 0, 0, 1, 1, 1], [0, 0, 9, 1, 1, 1])
    status, _, err = run(words.replace("pred", "short"))
    assert (status, "1 in short.txt" in err, "--unassigned drop" in err) == (2, True, True)
