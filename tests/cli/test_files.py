"""Files as people save them give the clean file's result, or one line that names the cause."""

import bz2
import csv
import gzip
import io
import itertools
import json
import lzma
import pickle
import random
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from samples import CLEAN, EXPECTED, PRED, TRUE, TRUTH, WEIGHTED, column, lines, saved, write

import fastcluster_metrics as fcm
from fastcluster_metrics._io import cells, source, text
from fastcluster_metrics._io.options import Options

CASES = json.loads((Path(__file__).parents[1] / "data" / "file_cases.json").read_text())


def outcome(run, words):
    _, out, err = run([*words, "--output", "json", "--quiet"])
    return [
        {"n_items": x["n_items"], "ari": x["scores"]["ari"]} for x in json.loads(out or "[]")
    ], err


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_what_tools_write(run, case):
    write(case["files"], case.get("encoding", "utf-8"))
    found, said = outcome(run, case["arguments"])
    if "says" not in case and is_right(found, case):
        assert not said
    else:
        assert "error: " in said and case.get("says", case.get("or_says")) in said


def is_right(found, case):
    return found == [pytest.approx(right, abs=1e-15) for right in case["right"]]


# These refusals ask for another file, or come from flags that contradict each other.
WITHOUT_A_FLAG = {
    "write.table with no quotes, and spaces in the labels",
    "two noise words in one flag",
    "one-hot columns",
    "two ids that CD-HIT cut to one, in both files",
    "sorting runs that dropped different items",
}
ADVISED = [x for x in CASES if "or_says" in x and x["name"] not in WITHOUT_A_FLAG]


@pytest.mark.parametrize("case", ADVISED, ids=lambda case: case["name"])
def test_following_the_first_advice_ends_at_the_right_score(run, case):
    write(case["files"], case.get("encoding", "utf-8"))
    words = list(case["arguments"])
    for _ in range(4):
        found, said = outcome(run, words)
        if advice := re.search(r"[Pp]ass (--.*?)([,;.](\s|$)| \(| if | or )", said):
            words += shlex.split(advice[1].replace(" and ", " "))
    assert (is_right(found, case), said) == (True, "")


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
    "a stray separator": CLEAN.replace("\n", ",\n", 3),
    "spaces around quotes": lines(' "{}" , "{}" '),
    "a label named inf": lines("{},{}", ["a"] * 2 + ["inf"] * 4 + ["c"] * 2),
    "a line break in the header": '"id","the\ncluster"\n' + CLEAN,
    "whole floats": lines("{},{}.0"),
    "headerless text": lines("{},group {}"),
    "spaces": lines("{} {}"),
    "spaces below a header": "node community\n" + lines("{} {}"),
    "R's write.table": '"kind"\n' + lines('"{}" "cell {}, pale"'),
    "R's quotes in a cell": '"kind"\n' + lines('"{}" "a \\"{}\\" b"'),
    "R's header with no quotes": "leiden\n" + lines("{}\t{}"),
    "R's write.table of numbers": '"id" "leiden"\n' + lines('"{n}" "{}" {}'),
    "R's write.table with no row names": '"id" "leiden"\n' + lines('"{}" {}'),
    "accents in two forms": lines("{},caf\xe9{}").replace("\xe9", "e\u0301", 3),
    "an unusual header over words": "thing,kind\n"
    + lines("{},{}", ["ant"] * 2 + ["bee"] * 4 + ["fly"] * 2),
}


@pytest.mark.parametrize("block", [1, 2**22])
@pytest.mark.parametrize("variant", SAME_AS_CLEAN)
def test_a_table_as_people_save_it(scores, monkeypatch, variant, block):
    monkeypatch.setattr(text, "BLOCK", block)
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
    "unmatched ids": (CLEAN.replace("s1", "z1"), "of truth.txt not in pred.txt: 1 ('s1')"),
    "no shared id": (lines("x{},{}"), "share no id"),
    "spaces below a title": ("The results of May\n" + lines("{} {}"), "--skip 1"),
    "no ids": (column(PRED), "--align position"),
    "a number in two spellings": (CLEAN.replace("5", "5.0", 2), "one cluster or two"),
    "infinity": (CLEAN.replace(",7", ",inf"), "infinite label"),
    "a zip file": (b"PK\x03\x04" + bytes(26) + b"notes.txt", "a format that is not read"),
    "a pickle": (pickle.dumps(PRED), "a format that is not read"),
    "R's RDS": (gzip.compress(b"X\n\0\0\0\3\0\4\2\2"), "a format that is not read"),
    "an old workbook": (bytes.fromhex("d0cf11e0a1b11ae1") + bytes(99), "a format that is not read"),
    "labels in one row": (",".join("12" * 1000), "single row of 2,000 cells"),
    "labels in one line": (" ".join("12" * 1000), "--format labels --separator space"),
    "too many columns": (2 * ("1," * 100_000 + "1\n"), "more than 100,000 columns"),
    "text after a quote": (CLEAN + 's9,"a"b\n', "line 9 has a quote"),
    "members": ("s1\ts2\ns3\ts4\ts5\ts6\ns7\ts8\n", "--format members --truth-format table"),
    "a star of matches": ("s1,s2\ns1,s3\ns1,s4\n", "--format pairs"),
    "matches": ("s1,s2\ns1,s3\ns2,s3\ns4,s3\n", "--format pairs --truth-format table"),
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
        ",0\n" + lines("{n},{1}", step=1),
        '"x"\n' + column(f'"{n}" {x}' for n, x in enumerate(PRED, 1)),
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
    assert scores(weighted, "--weight-column", "size") == WEIGHTED
    assert scores(lines("{},{},{n}e0"), "--weight-column", "3") == WEIGHTED
    truth = "id,label,size\n" + lines("{},{},{n}.0", TRUE)
    for pred in CLEAN, weighted:
        assert scores(pred, "--weight-column", "size", truth=truth) == WEIGHTED
    other = weighted.replace(",1\n", ",9\n")
    assert "two different weights" in refusal(other, "--weight-column", "size", truth=truth)
    assert "'1.5'" in refusal(weighted.replace(",1\n", ",1.5\n"), "--weight-column", "size")
    assert "'mass'" in refusal(weighted, "--weight-column", "mass")


def widest_zstd(data):
    packer = source.zstd.ZstdCompressor(options={source.zstd.CompressionParameter.window_log: 31})
    return packer.compress(data) + packer.flush()


def in_two_members(data):
    return gzip.compress(data[:9]) + gzip.compress(data[9:]) + gzip.compress(b"")


ARCHIVES = {
    "gz": gzip.compress,
    "bgz": in_two_members,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": source.zstd.compress,
    "zstd": widest_zstd,
}


@pytest.mark.parametrize("suffix", ARCHIVES)
def test_archives_are_verified(scores, refusal, suffix):
    name, whole = f"pred.csv.{suffix}", ARCHIVES[suffix](CLEAN.encode())
    assert scores(whole, name=name) == scores(whole, name="pred") == EXPECTED
    assert "truncated or corrupt" in refusal(whole[:-3], name=name)
    assert "corrupt" in refusal(b"x" + whole[1:], name=name)


def test_a_wrong_gzip_checksum(refusal):
    whole = gzip.compress(CLEAN.encode())
    assert "corrupt" in refusal(whole[:-8] + b"\0\0\0\0" + whole[-4:], name="pred.gz")


@pytest.mark.parametrize("name", ["run[1].{}", "k=5/run.{}", "it's *.{}"])
def test_a_path_is_not_a_pattern(command, name):
    write({"run1.csv": lines("{},{}", TRUE)})
    _, runs, _ = command(CLEAN, name=name.format("csv"))
    assert [(run["run"], run["scores"]) for run in runs] == [(name.format("csv"), EXPECTED)]


@pytest.mark.parametrize("dtype", [int, float, str, bytes, "text", "float text"])
def test_the_noise_label_matches_in_text_and_in_arrays(scores, dtype):
    noisy = [-1, -1, *PRED[2:]]
    expected = dict(fcm.evaluate(TRUE, noisy, noise_pred=-1, unassigned="singletons"))
    content, name = column(noisy, "{}" if dtype == "text" else "{}.0"), "pred.txt"
    if not isinstance(dtype, str):
        content, name = saved(np.savez, np.array(noisy).astype(dtype)), "pred.npz"
    options = "--noise-pred", "-1", "--unassigned", "drop,singletons"
    assert scores(content, *options, truth=column(TRUE), name=name) == expected


@pytest.mark.slow
def test_long_lines(scores, refusal):
    members = "s1 s2\ns3 s4 s5 s6" + " " * 12_000_000 + "\ns7 s8\n"
    assert scores(members, "--format", "members", "--truth-format", "table") == EXPECTED
    assert "line 9 is longer than 64 MB" in refusal(CLEAN + "x" * 65_000_000)


@pytest.mark.parametrize("null", ["", "NA", "nan", "N/A", "#N/A", "<NA>", "NULL"])
def test_the_null_cells(scores, refusal, null):
    pred = CLEAN.replace(",7", f",{null}")
    right = fcm.evaluate(TRUE, [*PRED[:6], None, None], unassigned="drop")
    assert scores(pred, "--unassigned", "drop") == dict(right)
    assert refusal(CLEAN, truth=pred).startswith("error: truth.txt: Some of the 8 items are un")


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
    assert command("alice\tother\nbob\t1\ncarl\t1\ndan\t2\n", truth=truth)[1][0]["n_items"] == 4
    assert "--no-header" in refusal("alice\tstray\nbob\t1\ncarl\t1\ndan\t2\n", truth=truth)


def test_an_inherited_format_names_the_way_out(refusal):
    assert "--truth-format table" in refusal(lines("{1}\t{0}"), "--format", "mmseqs")


def test_a_large_weight_is_exact(command):
    pred = lines("{},{},0").replace(",0\n", f",{2**53 + 1}\n", 1)
    assert command(pred, "--weight-column", "3")[1][0]["n_items"] == 2**53 + 1


def test_skip_header_rows_and_encoding_have_a_form_for_the_truth(scores):
    pred = ("é\nb\nc\nid,k\ntext,number\n" + CLEAN).encode("cp1252")
    flags = "--skip 3 --header-rows 2 --encoding cp1252"
    flags += " --truth-skip 1 --truth-no-header --truth-encoding utf-16"
    truth = ("s0\t0\n" + lines("{}\t{}", TRUE)).encode("utf-16")
    assert scores(pred, *flags.split(), truth=truth) == EXPECTED


def test_advice_leaves_the_other_runs_as_they_are(run):
    write({"truth": TRUTH, "titled": "a,b\nid,label\n" + CLEAN, "lists": "s1 s2\ns3 s4 s5\ns6\n"})
    _, _, err = run("truth titled lists --quiet")
    assert "--skip 1 --truth-skip 0 (in a call without the other runs)" in err
    assert "pass it as members:lists." in err


def test_a_header_flag_that_takes_an_item_is_refused(command):
    _, _, notes = command("id,k\n" + CLEAN, "--header", "--unassigned", "drop", "--quiet")
    assert "truth.txt: its header has 's1'" in notes[0] and "--truth-no-header" in notes[0]


def test_the_ids_are_found_behind_a_thousand_singletons(scores):
    labels = [*range(1000), *[1000] * 5]
    pred = "cluster_id,unique_id\n" + "".join(f"{x},{n}\n" for n, x in enumerate(labels))
    truth = "".join(f"{n}\t{x}\n" for n, x in enumerate(labels))
    assert scores(pred, truth=truth)["ari"] == 1


def test_columns_of_one_file_need_no_ids(run):
    write(
        {
            "runs.csv": "truth,k3,k1\n"
            + "".join(f"{x},{y},0\n" for x, y in zip(TRUE, PRED, strict=True))
        }
    )
    _, out, _ = run("runs.csv:truth runs.csv:k3,k1 --output json")
    assert [(x["run"], x["scores"] == EXPECTED) for x in json.loads(out)] == [
        ("runs.csv:k3", True),
        ("runs.csv:k1", False),
    ]


def test_long_cells_take_linear_time_and_are_quoted_in_short(command):
    for long in "1" * 2_000_000 + "x", "a_" * 1_000_000, "ACGT" * 500_000 + "x":
        status, _, notes = command(column([*PRED[1:], long]), truth=column(TRUE))
        assert status == 2 and "all others a number" in notes[-1] and max(map(len, notes)) < 500


def test_cells_are_those_of_the_csv_module_whichever_way_they_are_parsed(monkeypatch):
    rng, n_regular, parse = random.Random(0), [0, 0], cells._parse_regular

    def counted(*arguments):
        columns = parse(*arguments)
        n_regular[columns is not None] += 1
        return columns

    monkeypatch.setattr(cells, "_parse_regular", counted)
    for _ in range(400):
        separator, width = rng.choice(",;\t"), rng.randint(2, 4)
        alphabet = rng.choice(["ab1", "aé ", 'a",;\t\n '])
        rows = [
            [
                f"x{n}",
                *("".join(rng.choices(alphabet, k=rng.randrange(4))) for _ in range(width - 1)),
            ]
            for n in range(rng.randint(1, 8))
        ]
        file = io.StringIO()
        for row in rows:
            quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
            end = rng.choice(["\n"] * 8 + ["\n\n", f"{separator}\n", "\n  \n"])
            csv.writer(file, delimiter=separator, quoting=quoting, lineterminator="\n").writerow(
                row
            )
            file.seek(file.tell() - 1)
            file.write(end)
        every = file.getvalue().splitlines(keepends=True)
        cuts = sorted({0, rng.randrange(len(every)), rng.randrange(len(every)), len(every)})
        blocks = [text.Block(a + 1, "".join(every[a:b])) for a, b in itertools.pairwise(cuts)]
        parsed = cells.columns_of(blocks, cells.Dialect(separator, width), range(width), Options())
        found = [
            list(x) for part in parsed for x in zip(*(y.to_pylist() for y in part), strict=True)
        ]
        assert found == [[cell.strip() for cell in row] for row in rows], file.getvalue()
    assert min(n_regular) > 100
