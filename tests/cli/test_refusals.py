"""A doubt about a file is a refusal, and each flag that it advises gives that reading's score."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from samples import column, write

import fastcluster_metrics as fcm

IDS = [f"g{number:02}" for number in range(12)]
T, P = [1] * 4 + [2] * 4 + [3] * 4, [1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4]
ORDER = [7, 2, 11, 0, 5, 9, 3, 8, 1, 10, 6, 4]


def ari(true, pred, **options):
    return fcm.evaluate(true, pred, **options)["ari"]


def table(labels, ids=IDS, header="id,label", separator=","):
    return column([header, *(f"{x}{separator}{y}" for x, y in zip(ids, labels, strict=True))])


def members(labels, pattern="{1}", ids=IDS, separator=" "):
    clusters = pd.Series(ids).astype(str).groupby(list(labels))
    return column(pattern.format(k, separator.join(own)) for k, own in clusters)


def renamed(*names):
    return table([names[label - 1] for label in P])


def one_row(label):
    return table([*P[:5], label, *P[6:]])


def clstr(labels, ids):
    lines = (f"0\t9aa, >{x}... *" for x in ids)
    return members(labels, ">Cluster {}\n{}", list(lines), "\n")


RIGHT, WITH_ONE_MORE = ari(T, P), ari([*T, 9], [*P, 9])
WITH_ONE_ALONE = ari(T, [*P[:5], 9, *P[6:]])
WITH_NOISE = ari(T, P, noise_pred=4, unassigned="singletons")
LONG_IDS = [f"{x}_of_the_first_sample" if n < 2 else x for n, x in enumerate(IDS)]
CUT_IDS = [x[:19] for x in LONG_IDS]
WITHOUT_TWO = ari(T[2:], P[2:])
NAMED_TOO = ari([*T, 1, 2, 3, None], [*P, 1, 2, 3, 4], unassigned="drop")
COUNTED = "index,cell_id,label"

# The truth, the run and any flags; words of the cause; and each flag with its score.
REFUSALS = {
    "a total": (
        table(T) + "Total,12\n",
        table(P) + "Total,12\n",
        "",
        "looks like a total",
        {"--skip-footer 1": RIGHT, "--skip-footer 0": WITH_ONE_MORE},
    ),
    "a total that equals a label": (
        table(T) + "Total,3\n",
        table(P) + "Total,3\n",
        "",
        "looks like a total",
        {"--skip-footer 1": RIGHT},
    ),
    "a note in the last row": (
        table(T),
        table(P) + "Made by a tool,\n,\n",
        "--unassigned singletons",
        "a total or a note",
        {"--skip-footer 1 --truth-skip-footer 0": RIGHT},
    ),
    "notes below the table": (
        table(T),
        table(P) + "\n(12 rows)\nSaved in May\n",
        "",
        "line 15 is ragged",
        {"--skip-footer 2 --truth-skip-footer 0": RIGHT},
    ),
    "notes below a long table": (
        table(T * 100, range(1200)),
        table(P * 100, range(1200)) + "(1200 rows)\n",
        "",
        "line 1202 is ragged",
        {"--skip-footer 1 --truth-skip-footer 0": ari(T * 100, P * 100)},
    ),
    "a second header": (
        table(["group", *T], ["TYPE", *IDS]),
        table(["group", *P], ["TYPE", *IDS]),
        "",
        "unlike the rows below",
        {"--header-rows 2": RIGHT},
    ),
    "pandas' 0": (
        column([0, *T]),
        column([0, *P]),
        "",
        "header or data",
        {"--header": RIGHT},
    ),
    "the number of items": (
        column([12, *T]),
        column([12, *P]),
        "",
        "header or data",
        {"--header": RIGHT},
    ),
    "a header that takes an item": (
        table(T).partition("\n")[2],
        table(P),
        "--header --unassigned drop",
        "which is an id in",
        {"--truth-no-header": RIGHT, "--truth-header-rows 1": ari(T[1:], P[1:])},
    ),
    "a label that is read as a header": (
        column(T),
        column(["X", *P[1:]]),
        "--verbatim",
        "If the first row of",
        {"--no-header": ari(T, ["X", *P[1:]])},
    ),
    "bars": (
        table(T),
        table(P, header="id|label", separator="|"),
        "",
        "nearly all differ",
        {"--separator bar --truth-separator comma": RIGHT},
    ),
    "commas and semicolons": (
        table(T),
        column(f"{x};a,{y}" for x, y in zip(IDS, P, strict=True)),
        "",
        "both commas and",
        {"--separator comma or semicolon --truth-separator comma": RIGHT},
    ),
    "five labels on a line": (
        column(T * 20),
        column(" ".join(map(str, x)) for x in np.reshape(P * 20, (-1, 5))),
        "",
        "several numbers each",
        {"--format labels --separator space": ari(T * 20, P * 20)},
    ),
    "labels between commas": (
        column(T * 2),
        ",".join(map(str, P * 2)),
        "",
        "a single row",
        {"--format labels --separator comma": ari(T * 2, P * 2)},
    ),
    "members": (
        members(T),
        members(P),
        "",
        "nearly all differ",
        {"--format members": RIGHT},
    ),
    "words that vary by themselves": (
        column(T),
        column(["big cat", "big dog", "wee cat", "wee dog"][x - 1] for x in P),
        "",
        "vary by themselves",
        {"--format labels": RIGHT},
    ),
    "names of clusters": (
        members(T, "c{} {}"),
        members(P, "c{} {}"),
        "--format members --unassigned drop",
        "'c1'",
        {"--cluster-names": RIGHT, "--no-cluster-names": NAMED_TOO},
    ),
    "numbers of clusters": (
        members(T, "{} {}", range(100, 112)),
        members(P, "{} {}", range(100, 112)),
        "--format members",
        "such as '1'",
        {"--cluster-names": RIGHT},
    ),
    "numbers of clusters among their members": (
        table(T, range(12)),
        members(P, "{}\t{}", range(12)),
        "--format members --truth-format table",
        "cluster's name",
        {"--cluster-names": RIGHT},
    ),
    "commas in members": (
        table(T, [f"{x},a" for x in IDS], "id\tlabel", "\t"),
        members(P, ids=[f"{x},a" for x in IDS]),
        "--format members --truth-format table",
        "part of ids",
        {"--separator space --truth-separator tab": RIGHT},
    ),
    "two tables": (
        "a,b\n1,2\n2,3\n3,1\n4,4\n5,5\n",
        "a,b\n1,3\n2,1\n3,2\n4,4\n5,5\n",
        "--format pairs",
        "two tables",
        {"--two-tables": 0.325, "--no-two-tables": 1},
    ),
    "a row counter": (
        table([f"{x},{y}" for x, y in zip(IDS, T, strict=True)], range(12), COUNTED),
        table([f"{IDS[x]},{P[x]}" for x in ORDER], range(12), COUNTED),
        "--label-column label",
        "only count the rows",
        {"--id-column cell_id": RIGHT},
    ),
    "a row counter beside the truth's numbers": (
        table(T, range(12), "node,label"),
        table([f"{x},{P[x]}" for x in ORDER], range(12), "row,node,label"),
        "--label-column label",
        "only count the rows",
        {"--id-column node": RIGHT},
    ),
    "a noise word": (
        table(T),
        renamed("A", "B", "C", "Outlier"),
        "",
        "'Outlier'",
        {"--noise-pred Outlier and --unassigned singletons": WITH_NOISE, "--no-noise-pred": RIGHT},
    ),
    "a placeholder": (
        table(T),
        renamed(1, 2, 3, "?"),
        "",
        "lacking value",
        {"--noise-pred '?' and --unassigned singletons": WITH_NOISE, "--verbatim": RIGHT},
    ),
    "None among the truth's numbers": (
        renamed(1, 2, 3, None),
        table(T),
        "",
        "lacking value",
        {"--noise-true None and --unassigned singletons": WITH_NOISE, "--truth-verbatim": RIGHT},
    ),
    "a slip": (table(T), one_row("2x"), "", "all others a number", {"--verbatim": WITH_ONE_ALONE}),
    "a wide digit": (
        table(T),
        one_row("\uff12"),
        "",
        "one cluster or two",
        {"--verbatim": WITH_ONE_ALONE},
    ),
    "two cases": (
        table(T),
        renamed("T cell", "t cell", "B", "NK"),
        "",
        "one cluster or two",
        {"--verbatim": RIGHT},
    ),
    "one number twice": (
        table(T),
        renamed("1.5", "1.50", "2.5", 3),
        "",
        "'1.50'",
        {"--verbatim": RIGHT},
    ),
    "measurements": (
        table(T),
        table([f'"0,{x + 1}1"' for x in range(12)]),
        "",
        "measurements",
        {"--verbatim": 0},
    ),
    "lists with no ids": (
        column(T),
        column(["a", "b", "a;b", "c"][x - 1] for x in P),
        "",
        "one label or several",
        {"--label-separator ''": RIGHT},
    ),
    "one-hot columns": (
        table(T),
        table([",".join(map(str, np.eye(3, dtype=int)[x - 1])) for x in T], header="id,a,b,c"),
        "",
        "one-hot",
        {"--verbatim": ari(T, np.equal(T, 1))},
    ),
    "ids that CD-HIT cut": (
        table(T, LONG_IDS),
        clstr(P, CUT_IDS),
        "--unassigned drop",
        "-d 0",
        {"--align id": WITHOUT_TWO},
    ),
    "groups that are spelled unalike": (
        table([f"{x},{'ab'[n < 2]}" for n, x in enumerate(T)], header="id,label,donor"),
        table([f"{x},{'aB'[n < 2]}" for n, x in enumerate(P)], header="id,label,donor"),
        "--group-column donor --unassigned drop",
        "name them alike",
        {"--align id": WITHOUT_TWO},
    ),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_each_advised_flag_gives_its_reading(run, name):
    truth, pred, flags, cause, readings = REFUSALS[name]
    write({"t.txt": truth, "p.txt": pred})
    words = ["t.txt", "p.txt", "--output=json", "--quiet", *shlex.split(flags)]
    status, out, said = run(words)
    assert (status, out, said.count("\n")) == (2, "", 1) and cause in said, said
    for advice, right in readings.items():
        assert advice in said
        _, out, err = run(
            [*words, *shlex.split(advice.replace(" and ", " ").replace("comma or ", ""))]
        )
        assert json.loads(out or "[{}]")[0].get("scores", {}).get("ari") == pytest.approx(right), (
            err
        )


WORDS = ["add", "and", "big", "cat", "dog", "egg", "fig", "gnu", "hat", "ink", "jam", "total"]
REFERENCES = [f"ref{n}" if n in (0, 3, 7, 10) else f"read{n}" for n in range(12)]
LOOK_ALIKES = {
    "a word that is an id": (table(T, WORDS), table(P, WORDS), ""),
    "members after a reference": (
        table(T, REFERENCES),
        members(P, ids=REFERENCES),
        "--format members --truth-format table",
    ),
    "a true class None": (table(np.array(["", "Mild", "Severe", "None"])[T]), table(P), ""),
    "genotypes": (table(T), renamed("AaBb", "AABB", "aabb", "aaBb"), ""),
    "a hierarchy": (table(T), renamed("1.1", "1.10", "1.2", "2.1"), ""),
    "words between spaces": (column(T), column(f"cluster {x}" for x in P), ""),
    "a name above words": (column(T), column(["kind", *(f"type {x}" for x in P)]), ""),
    "pandas' 0 on one side": (column(T), column([0, *P]), ""),
    "a counter beside names that agree": (
        table([f"{x},{y}" for x, y in zip(IDS, T, strict=True)], range(12), COUNTED),
        table([f"{x},{y}" for x, y in zip(IDS, P, strict=True)], range(12), COUNTED),
        "--label-column label",
    ),
    "ids by position": (column(T), table(P), "--align position"),
}


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_an_ordinary_look_alike_is_scored(scores, name):
    truth, pred, flags = LOOK_ALIKES[name]
    assert scores(pred, *flags.split(), truth=truth)["ari"] == pytest.approx(RIGHT)


def test_the_case_of_generated_labels_counts(scores):
    labels = [f"{x}{n}" for n in range(600) for x in ("ztfqG", "ztfQg")] * 2
    assert scores(column(labels), truth=column([*range(1200)] * 2))["ari"] == 1


def test_a_column_of_names_fails_alone(command):
    pred = table([f"{x},{y}" for x, y in zip(WORDS, P, strict=True)], header="id,word,k")
    status, runs, notes = command(pred, truth=table(T))
    assert (status, [x["run"] for x in runs]) == (1, ["pred.txt:k"])
    assert "'word' has another value in each row" in notes[-1]


def test_python_has_the_same_doubts():
    write(
        {"t.csv": table(T), "p.csv": renamed(1, 2, 3, "noise"), "x.csv": table(np.arange(12) / 7)}
    )
    for score in (
        lambda **options: ari("t.csv", "p.csv", **options),
        lambda **options: ari(fcm.contingency("t.csv", "p.csv"), None, **options),
        lambda **options: fcm.intervals("t.csv", "p.csv", metrics="ari", unit="items", **options),
    ):
        with pytest.raises(ValueError, match="pass noise_pred='noise' and unassigned="):
            score()
    for score in fcm.stability, fcm.pairwise_scores:
        with pytest.raises(ValueError, match="the label 'noise'"):
            score(["t.csv", "p.csv"])
        with pytest.raises(ValueError, match=r"measurements.*read\(..., verbatim=True\)"):
            score(["t.csv", "x.csv"])
    with pytest.raises(ValueError, match="the label 'noise'"):
        fcm.evaluate_internal(np.c_[:12], "p.csv:label", align="position")
    with pytest.raises(ValueError, match="one-hot"):
        fcm.evaluate_many(T, pd.get_dummies(P))
    assert fcm.read("x.csv").to_pandas().shape == (12, 1)
