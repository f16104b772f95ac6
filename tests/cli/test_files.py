"""Files as people save them give the clean file's result, or one line that names the cause."""

import gzip
import io
import json
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import fastcluster_metrics as fcm
from fastcluster_metrics._cli import database, text
from fastcluster_metrics._cli.main import main

IDS = [f"s{number}" for number in range(1, 9)]
TRUE, PRED = [0, 0, 0, 1, 1, 1, 2, 2], [5, 5, 6, 6, 6, 6, 7, 7]
EXPECTED = dict(fcm.evaluate(TRUE, PRED))


def lines(pattern, labels=PRED, step=-1):
    rows = zip(IDS, labels, strict=True)
    return "".join(f"{pattern.format(*row, n=n)}\n" for n, row in list(enumerate(rows))[::step])


def column(labels, pattern="{}"):
    return "".join(f"{pattern.format(label)}\n" for label in labels)


TRUTH, CLEAN = lines("{}\t{}", TRUE, 1), lines("{},{}")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(database, "SLICE", 3)
    return tmp_path


@pytest.fixture
def command(capsys, folder):
    def run(pred, *options, truth=TRUTH, name="pred.txt"):
        for path, content in ("truth.txt", truth), (name, pred):
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
        status = main(["truth.txt", name, "--output", "json", *options])
        out, err = capsys.readouterr()
        return status, json.loads(out or "[]"), err.splitlines()

    return run


@pytest.fixture
def scores(command):
    def run(*arguments, **files):
        status, runs, notes = command(*arguments, **files)
        assert status == 0, notes
        return runs[0]["scores"]

    return run


@pytest.fixture
def refusal(command):
    def run(pred, *options, **files):
        status, runs, notes = command(pred, "--quiet", *options, **files)
        assert (status, runs, len(notes)) == (2, [], 1)
        return notes[0]

    return run


SAME_AS_CLEAN = {
    "header": "id,cluster\n" + CLEAN,
    "unusual header": "protein_accession,louvain\n" + CLEAN,
    "semicolons": "id;cluster\n" + lines("{};{}"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 3),
    "no last line end": CLEAN[:-1],
    "quotes": '"id","cluster"\n' + lines('"{}","a, ""{}"""'),
    "spaces around cells": "id , cluster\n" + lines(" {} , {} "),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n", 2) + ",\n\n",
    "title": "My results\n\nid,cluster\n" + CLEAN,
    "padded title": "My results,\n,\nid,cluster\n" + CLEAN,
    "title over an unusual header": "My results,\nprotein,louvain\n" + CLEAN,
    "a line of spaces": CLEAN.replace("\n", "\n  \n", 2),
    "ids in the second column": "cluster,id\n" + lines("{1},{0}"),
    "comments": "# made by a tool, version 2\n# k = 3\n" + CLEAN,
    "commented header": "#node\tmodule\n" + lines("{}\t{}"),
    "trailing separator": "id,cluster,\n" + lines("{},{},"),
    "pandas index": ",id,cluster\n" + lines("{n},{},{}"),
    "ids in the pandas index": ",0\n" + CLEAN,
    "R row names": '"id"\t"cluster"\n' + lines('"{n}"\t"{}"\t{}'),
    "whole floats": lines("{},{}.0"),
    "headerless text": lines("{},group {}"),
}


@pytest.mark.parametrize("variant", SAME_AS_CLEAN)
def test_a_table_as_people_save_it(scores, variant):
    assert scores(SAME_AS_CLEAN[variant]) == EXPECTED


REFUSED = {
    "empty": ("\n \n", "empty"),
    "only a header": ("id,cluster\n", "no rows"),
    "short row": (CLEAN + "s9\n", "line 9 is ragged"),
    "long row": (CLEAN + "s9,1,2\n", "line 9 is ragged"),
    "late ragged row": (CLEAN + column(range(2000), "x{},1") + "y\n", "line 2009 is ragged"),
    "padded title without a header": ("My results,\n" + CLEAN, "title"),
    "two header rows": (
        "Details,Values\nprotein,louvain\n" + CLEAN,
        "line 2 looks like the header",
    ),
    "open quote": (CLEAN + 's9,"a\n', "quote"),
    "title without a header": ("My results\n" + CLEAN, "title"),
    "title in two cells": ("Results, 2026\nid,cluster\n" + CLEAN, "line 2 looks like the header"),
    "header twice": (2 * ("id,cluster\n" + CLEAN), "repeats the header"),
    "Latin-1": (CLEAN.encode() + b"s9,caf\xe9\n", "line 9 is not UTF-8"),
    "UTF-16": (CLEAN.encode("utf-16-le"), "line 1 is not UTF-8"),
    "no id": (CLEAN + ",5\n", "row 9 has a label but no id"),
    "columns swapped": (lines("{1},{0}"), "--format mmseqs"),
    "unmatched ids": (CLEAN.replace("s1", "z1"), "only in truth.txt: 1 ('s1')"),
    "no shared id": (lines("x{},{}"), "shares no id"),
    "spaces": (lines("{} {}"), "--format table"),
    "spaces below a title": ("The results of May\n" + lines("{} {}"), "--format table"),
    "no ids": (column(PRED), "--align position"),
    "a number in two spellings": (CLEAN.replace("5", "5.0", 2), "one cluster or two"),
    "NA": (CLEAN.replace(",7", ",NA"), "--unassigned drop"),
}


@pytest.mark.parametrize("variant", REFUSED)
def test_what_is_refused_names_the_file_and_the_cause(refusal, variant):
    content, cause = REFUSED[variant]
    message = refusal(content)
    assert message.startswith("error: pred.txt: ")
    assert cause in message


def test_headerless_text_keeps_its_first_row_and_an_unclear_one_is_asked_about(
    command, scores, refusal
):
    words = "ann\tred\nbob\tblue\ncy\tblue\ndee\tgreen\n"
    assert "--no-header" in refusal(words, truth=words).replace("truth-", "")
    assert scores(words, "--no-header", truth=words)["ari"] == 1
    assert command(words, "--header", truth=words)[1][0]["n_items"] == 3
    shuffled = "".join(words.splitlines(keepends=True)[::-1])
    assert command(shuffled, truth=words)[1][0]["n_items"] == 4


def test_ids_are_text(command):
    rows = "7\t0\n007\t0\na|b\t1\na|c\t1\nNA\t1\n"
    assert command(rows, truth=rows)[1][0]["n_items"] == 5


def test_a_repeated_id_with_one_label_counts_once(command):
    status, runs, notes = command(CLEAN + "s1,5\n")
    assert (status, runs[0]["scores"]) == (0, EXPECTED)
    assert any(note.startswith("warning:") and "'s1'" in note for note in notes)


@pytest.mark.parametrize("pattern", ["{} {}", "  {}    {} ", '"{}" "c {}"'])
def test_space_separated(scores, pattern):
    assert scores(lines(pattern), "--format", "table") == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        column(PRED),
        column(PRED) + "\n\n",
        "label\n" + column(PRED),
        column(PRED, '"c|{}"'),
        column(["T cell"] * 2 + ["NK"] * 4 + ["B cell, naive"] * 2),
    ],
)
def test_one_label_per_line(scores, content):
    assert scores(content, truth=column(TRUE)) == EXPECTED


def test_a_blank_line_is_unassigned_and_lengths_must_agree(scores, refusal):
    holed = ["", 5, "NaN", *PRED[3:]]
    expected = fcm.evaluate(TRUE, [None, 5, None, *PRED[3:]], unassigned="singletons")
    assert scores(column(holed), "--unassigned", "singletons", truth=column(TRUE)) == dict(expected)
    assert "7 labels" in refusal(column(PRED[1:]), "--unassigned", "drop", truth=column(TRUE))


@pytest.mark.slow
def test_rows_keep_their_order_across_threads_and_slices(scores, monkeypatch):
    monkeypatch.setattr(database, "SLICE", 300_000)
    labels = np.random.default_rng(0).integers(0, 50, 1_000_000)
    array = io.BytesIO()
    np.save(array, labels)
    truth = column(labels.tolist(), "cluster_number_{}")
    assert scores(array.getvalue(), "--threads", "4", truth=truth, name="p.npy")["ari"] == 1


def test_columns_by_name_number_and_position(command, scores, refusal):
    wide = "note,k3,id,k1\n" + lines("n,{1},{0},0")
    truth = ["--truth-id-column", "1", "--truth-label-column", "2"]
    assert scores(wide, "--id-column", "id", "--label-column", "2", *truth) == EXPECTED
    assert "'note', 'k3'" in refusal(wide, "--label-column", "k9", *truth)
    _, runs, _ = command(
        "a,b\n" + lines("{1},0", step=1), "--align", "position", truth=column(TRUE)
    )
    assert [run["run"] for run in runs] == ["pred.txt:a", "pred.txt:b"]
    assert runs[0]["scores"] == EXPECTED
    assert "--truth-label-column" in refusal(CLEAN, truth=lines("{},{},1"))


def test_weights(scores, refusal):
    weighted = "id,cluster,size\n" + lines("{},{},{n}")
    expected = dict(fcm.evaluate(TRUE, PRED, sample_weight=range(8)))
    assert scores(weighted, "--weight-column", "size") == expected
    assert "'1.5'" in refusal(weighted.replace(",1\n", ",1.5\n"), "--weight-column", "size")
    assert "'mass'" in refusal(weighted, "--weight-column", "mass")


CDHIT = "".join(
    f">Cluster {label}\n"
    + "".join(
        f"0\t455aa, >{id_}... at +/98.5%\n" for id_, x in zip(IDS, PRED, strict=True) if x == label
    )
    for label in (5, 6, 7)
)
CAMI = "#CAMI\n@Version:0.9\n@SampleID:a\n\n@@SEQUENCEID\tBINID\t_LENGTH\n" + lines("{}\tb{}\t{n}")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (lines("{1}\t{0}", ["NA"] * 2 + ["s3"] * 4 + ["s7"] * 2), ["--format", "mmseqs"]),
        ("s1 s2\n\ns3\ts4  s5 s6\ns7 s8\n", ["--format", "members"]),
        (CDHIT.replace("at +/98.5%", "*", 1), []),
        (CAMI, []),
    ],
)
def test_named_formats(command, content, options):
    status, runs, _ = command(content, *options, "--truth-format", "table")
    assert (status, [run["scores"] for run in runs]) == (0, [EXPECTED])


def test_cami_lengths_and_samples(scores, refusal):
    expected = dict(fcm.evaluate(TRUE, PRED, sample_weight=range(8)))
    assert scores(CAMI, "--weight-column", "_LENGTH") == expected
    assert "2 @SampleID" in refusal(CAMI + CAMI)
    assert "line 11" in refusal(CDHIT[:-9])


@pytest.mark.parametrize(
    ("suffix", "compress"), [("gz", gzip.compress), ("zst", text.zstd.compress)]
)
def test_archives_are_verified(scores, refusal, suffix, compress):
    name, whole = f"pred.csv.{suffix}", compress(CLEAN.encode())
    assert scores(whole, name=name) == EXPECTED
    for damaged in whole[:-3], b"x" + whole[1:]:
        assert "truncated or corrupt" in refusal(damaged, name=name)


def test_a_wrong_gzip_checksum(refusal):
    whole = gzip.compress(CLEAN.encode())
    assert "corrupt" in refusal(whole[:-8] + b"\0\0\0\0" + whole[-4:], name="pred.gz")


@pytest.mark.parametrize("name", ["run[1].{}", "k=5/run.{}", "it's *.{}"])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_path_is_not_a_pattern(folder, command, name, suffix):
    def content(labels):
        if suffix == "csv":
            return lines("{},{}", labels).encode()
        duckdb.execute(
            f"COPY (SELECT unnest({IDS}) AS id, unnest({labels}) AS x) TO 'made.parquet'"
        )
        return (folder / "made.parquet").read_bytes()

    (folder / f"run1.{suffix}").write_bytes(content(TRUE))
    _, runs, _ = command(content(PRED), name=name.format(suffix))
    assert [(run["run"], run["scores"]) for run in runs] == [(name.format(suffix), EXPECTED)]


def saved(save, *arrays):
    file = io.BytesIO()
    save(file, *arrays)
    return file.getvalue()


@pytest.mark.parametrize("dtype", [int, float, str, bytes, "text", "float text"])
def test_the_noise_label_matches_in_text_and_in_arrays(scores, dtype):
    noisy = [-1, -1, *PRED[2:]]
    expected = dict(fcm.evaluate(TRUE, noisy, noise_pred=-1, unassigned="singletons"))
    content, name = column(noisy, "{}" if dtype == "text" else "{}.0"), "pred.txt"
    if not isinstance(dtype, str):
        content, name = saved(np.savez, np.array(noisy).astype(dtype)), "pred.npz"
    options = "--noise-pred", "-1", "--unassigned", "drop,singletons"
    assert scores(content, *options, truth=column(TRUE), name=name) == expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("p.npy", saved(np.save, PRED)[:-5], "truncated"),
        ("p.npy", b"", "empty"),
        ("p.npy", saved(np.save, np.array(PRED, object)), "objects"),
        ("p.npy", saved(np.save, np.zeros((2, 4))), "2 x 4"),
        ("p.npz", saved(np.savez, PRED)[:-30], "truncated"),
        ("p.npz", saved(np.savez, PRED, PRED), "2 arrays"),
        ("p.parquet", b"PAR1 and no more", "truncated"),
    ],
    ids=range(7),
)
def test_bad_binary_files(refusal, name, content, cause):
    assert cause in refusal(content, truth=column(TRUE), name=name)


@pytest.mark.slow
def test_long_lines(scores, refusal):
    members = "s1 s2\ns3 s4 s5 s6" + " " * 12_000_000 + "\ns7 s8\n"
    assert scores(members, "--format", "members", "--truth-format", "table") == EXPECTED
    assert "line 9 is longer than 64 MB" in refusal(CLEAN + "x" * 65_000_000)


@pytest.mark.parametrize("slip", ["\uff15", "n/a"])
def test_a_likely_slip_in_a_label_warns(command, slip):
    status, _, notes = command(CLEAN.replace("s1,5", f"s1,{slip}"), "--quiet")
    assert (status, [note.split(":")[0] for note in notes]) == (0, ["warning"])


@pytest.mark.parametrize(
    ("content", "n_items"),
    [
        ("0,1\n10,0\n11,0\n12,1\n13,1\n", None),
        ("0,1\n1,0\n2,0\n3,1\n", 4),
        ("P69905\tglobin family\nQ9Y6K9\tkinase family\nA0A024\tkinase family\n", None),
        ("True\nFalse\nFalse\n", None),
        ("wild type\n" + "a\n" * 1100 + "wild type\n", None),
        ("alice\tnoise\nbob\t1\ncarl\t1\ndan\t2\n", None),
        ("node\tleiden_1\nn0\tleiden_0\nn1\tleiden_1\nn2\tleiden_1\n", None),
        ("species,10\ncat,1\ndog,1\nfish,2\n", None),
        ("#cats\tx\n#dogs\tx\n#cows\tx\nbob\ty\ncarl\ty\ndan\tx\n", 6),
        (",k4,k2\n0,3,0\n1,1,0\n2,2,1\n3,0,1\n", None),
    ],
    ids=range(10),
)
def test_a_first_row_is_read_rightly_or_asked_about(command, content, n_items):
    status, runs, notes = command(content, truth=content)
    if n_items is None:
        assert status == 2 and ("header" in notes[-1] or "id-column" in notes[-1])
    else:
        assert runs[0]["n_items"] == n_items


def test_the_other_file_settles_a_first_row(command, refusal):
    truth = "bob\tx\ncarl\tx\nalice\ty\ndan\ty\n"
    assert command("alice\tnoise\nbob\t1\ncarl\t1\ndan\t2\n", truth=truth)[1][0]["n_items"] == 4
    assert "--no-header" in refusal("alice\tstray\nbob\t1\ncarl\t1\ndan\t2\n", truth=truth)


def test_a_named_pandas_index_in_parquet(scores):
    frame = pd.DataFrame({"k3": PRED}, pd.Index(IDS, name="obs_names"))
    assert scores(frame.to_parquet(), name="pred.parquet") == EXPECTED


def test_an_inherited_format_names_the_way_out(refusal):
    assert "--truth-format table" in refusal(lines("{1}\t{0}"), "--format", "mmseqs")


@pytest.mark.slow
def test_a_join_larger_than_memory_spills_and_leaves_nothing(folder, monkeypatch, capsys):
    n_items, spilled, create = 3_000_000, [], database.Database.create

    def noting(self, query):
        table = create(self, query)
        spilled.extend(self.rows("SELECT path FROM duckdb_temporary_files()"))
        return table

    monkeypatch.setattr(database, "SLICE", 2**20)
    monkeypatch.setattr(database.Database, "create", noting)
    for name, label, order in ("truth", "range % 10", "ASC"), ("pred", "range % 4", "DESC"):
        rows = f"SELECT md5(range::TEXT), {label} FROM range({n_items}) ORDER BY range {order}"
        duckdb.sql(f"COPY ({rows}) TO '{name}.csv' (HEADER false)")
    assert (
        main(
            [
                "truth.csv",
                "pred.csv",
                "--memory-limit",
                "200MB",
                "--threads",
                "1",
                "--output",
                "json",
            ]
        )
        == 0
    )
    (run,) = json.loads(capsys.readouterr().out)
    items = np.arange(n_items)
    assert run["scores"]["ari"] == fcm.adjusted_rand_score(items % 10, items % 4)
    assert spilled and not any(Path(path).exists() for (path,) in spilled)
