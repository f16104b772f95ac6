"""The readers of text, Parquet and workbooks, on files laid out as its tool writes them."""

import gzip
import json
import shutil
import subprocess
import sys
from decimal import Decimal
from urllib.parse import unquote

import dask.dataframe as dd
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from samples import (
    CLEAN,
    CLUSTERS,
    EXPECTED,
    IDS,
    PRED,
    TRUE,
    WEIGHTED,
    column,
    lines,
    saved,
    write,
)
from scipy.io import arff

import fastcluster_metrics as fcm

SINGLETONS = "--unassigned", "singletons"
WITHOUT_LAST = dict(fcm.evaluate(TRUE, [*PRED[:6], None, None], unassigned="singletons"))


def members(pattern="{1}", between=" ", id_="{}"):
    groups = ((x, between.join(map(id_.format, ids))) for x, ids in CLUSTERS.items())
    return "".join(f"{pattern.format(*group)}\n" for group in groups)


CDHIT = members(">Cluster {}\n{}", "\n", "0\t455aa, >{}... at 1:9:1:9/+/98.5%")
CAMI = "#CAMI\n@Version:0.9\n@SampleID:a\n\n@@SEQUENCEID\tBINID\t_LENGTH\n" + lines("{}\tb{}\t{n}")
UC = lines("H\t{1}\t250\t99.1\t+\t0\t0\t250M\t{0}\tx").replace("H", "S", 1)
MOTHUR = (
    "label\tnumOtus\tOtu1\tOtu2\tOtu3\n0.03\t3\t"
    + members(between=",").replace("\n", "\t")[:-1]
    + "\n"
)
ARFF = (
    "% A note\n@RELATION 'my pots'\n\n@attribute id string\n@attribute x REAL\n@attribute x REAL\n"
    "@attribute 'the class' {'k 5', 'k 6', 'k 7'}\n@DATA\n" + lines("\"{}\", ?, 1.5,'k {}' % ok")
)
RECORDS = [
    {"score": n / 9, "k": k, "doc_id": x} for n, (x, k) in enumerate(zip(IDS, PRED, strict=True))
]
JSON_LINES = column(map(json.dumps, RECORDS))
TEXTS = {
    "mothur": ("", MOTHUR),
    "mothur with no header": ("members:", MOTHUR.partition("\n")[2]),
    "one of mothur's cutoffs": ("", MOTHUR + "0.05\t1\t" + ",".join(IDS), ":0.03"),
    "ARFF": ("", ARFF),
    "sparse ARFF": (
        "",
        "@relation r\n@attribute k {5,6,7}\n@attribute id string\n@data\n"
        + lines("{{0 {1}, 1 {0}}}").replace("0 5, ", ""),
        ":k",
    ),
    "JSON Lines": ("", JSON_LINES, ":k"),
    "JSON Lines named JSON": ("json:", JSON_LINES.replace("\n", "\r\n\n"), ":k"),
    "JSON records": ("", json.dumps(RECORDS, indent=1), ":k"),
    "records below a key": (
        "",
        json.dumps({"data": [{"id": x["doc_id"], "k": x["k"]} for x in RECORDS]}),
        ":data",
    ),
    "a record for each cluster": (
        "",
        column(json.dumps({"cluster": k, "members": x}) for k, x in CLUSTERS.items()),
    ),
    "clusters with one type": (
        "",
        column(json.dumps({"type": "x", "id": k, "members": x}) for k, x in CLUSTERS.items()),
    ),
    "items with a list of their own": (
        "",
        column(json.dumps(x | {"images": [x["doc_id"] + ".png"]}) for x in RECORDS),
        ":k",
    ),
    "a column below a key": ("", json.dumps({"data": RECORDS}), ":data/k"),
    "mothur's ASVs": ("", MOTHUR.replace("numOtus", "numASVs").replace("0.03", "ASV")),
    "pairs below id1 and id2": ("pairs:", "id1,id2\ns2,s1\ns3,s4\ns6,s5\ns4,s5\ns7,s8\n"),
    "a list on each line": ("jsonl:", column(map(json.dumps, CLUSTERS.values()))),
    "frozen sets": ("members:", column(map(frozenset, CLUSTERS.values()))),
    "NumPy's scalars": ("members:", members("[{1}]", ", ", "np.str_('{}')")),
    "mmseqs": ("mmseqs:", lines("{1}\t{0}", ["NA"] * 2 + ["s3"] * 4 + ["s7"] * 2)),
    "DIAMOND": ("mmseqs:", "# diamond 2.1\n" + lines("{1}\t{0}").replace("\n", "\n# a\tb\n", 1)),
    "DIAMOND's header": ("mmseqs:", "centroid\tmember\n" + lines("{1}\t{0}")),
    "MCL": ("members:", members(between="\t")),
    "blanks": ("members:", "s1 s2\n\ns3\ts4  s5 s6\n#\ns7 s8 s7\n"),
    "commas": ("members:", members(between=",")),
    "names with spaces": ("members:", members("Cluster {}: {}", ", ")),
    "the same name": ("members:", members("cluster: {1}")),
    "mmseqs with commas": ("mmseqs:", lines("{1},{0}")),
    "mmseqs with semicolons": ("mmseqs:", lines("{1};{0}")),
    "OrthoMCL": ("members:", members("OG{}(9 genes,2 taxa):\t {}")),
    "pandas' JSON": ("", pd.DataFrame({"id": IDS, "k": PRED})[::-1].to_json(), ":k"),
    "one name": ("members:", "first: " + members()),
    "OrthoFinder": ("members:", members("OG000{}: {}")),
    "its table": (
        "members:",
        "Orthogroup\tA\tB\n" + members("OG{}\t{}\t", ", ").replace(", ", "\t", 1),
    ),
    "its hierarchy": (
        "",
        "HOG\tOG\tGene Tree Parent Clade\tA\n" + members("H{}\tOG\tn0\t{}", ", "),
    ),
    "CD-HIT": ("", CDHIT.replace("at 1:9:1:9/+/98.5%", "*", 1)),
    "CAMI": ("", CAMI),
    "uc": ("", "# uclust\n" + UC + "C\t7\t2\t*\t*\t*\t*\t*\ts8\t*\n"),
    "Infomap": (
        "",
        "# v2.8\n# module level 1\n# node_id module flow\n" + lines("{} {} 0.1"),
        ":module",
    ),
    "vamb": ("mmseqs:", "clustername\tcontigname\n" + lines("{1}\t{0}")),
    "splink": ("", "cluster_id,unique_id,name\n" + lines("{1},{0},x"), ":cluster_id"),
    "10x": ("", "Barcode,Cluster\n" + lines("{},{}")),
    "pairs": ("pairs:", "s2,s1\ns3,s4\ns6,s5\ns4,s5\ns5,s3\ns7,s8\ns8,s8\n"),
    "JSON by id": ("", json.dumps(dict(zip(IDS, PRED, strict=True)))),
    "JSON lists": ("", json.dumps(list(CLUSTERS.values()), indent=1)),
    "JSON on several lines": ("", json.dumps(CLUSTERS).replace("],", "],\n")),
    "JSON names": ("json:", json.dumps(CLUSTERS)),
    "a JSON key": ("", json.dumps({"k": 3, "run": CLUSTERS}), ":run"),
}


@pytest.mark.parametrize("tool", TEXTS)
def test_a_text_format(scores, tool):
    prefix, content, *part = TEXTS[tool]
    assert scores(content, argument=f"{prefix}{{}}{''.join(part)}") == EXPECTED


@pytest.mark.parametrize(
    ("id_", "between"), [("sp {} x", "\t"), ("sp {}", ","), ("({},0)", " "), ("#{}", " ")]
)
def test_members_whose_ids_hold_a_separator(scores, id_, between):
    truth = "id\tlabel\n" + lines(f"{id_}\t{{}}", TRUE)
    pred = members(between=between, id_=id_)
    assert scores(pred, truth=truth, argument="members:{}") == EXPECTED


def test_orthofinder_s_ids_may_hold_spaces(scores):
    pred = "Orthogroup\tA\tB\n" + members("OG{}\t{}\t", ", ", "sp {}").replace(", ", "\t", 1)
    assert scores(pred, truth=lines("sp {}\t{}", TRUE), argument="members:{}") == EXPECTED


def test_arff_with_no_attribute_called_class_asks(refusal):
    truth = "@relation r\n@attribute type {u,v}\n@attribute outcome real\n@data\n" + column(
        TRUE, "u,{}"
    )
    assert "2 columns could be the truth" in refusal(column(PRED), truth=truth)


def test_arff_is_read_as_scipy_reads_it(run):
    rng = np.random.default_rng(0)
    rows = (f"{x:.3f},{y:.3f},{'ab'[int(x > 0)]}" for x, y in rng.normal(size=(1500, 2)))
    names = "@relation r\n@attribute x real\n@attribute y real\n@attribute class {a,b}\n@data\n"
    write({"d.arff": names + column(rows)})
    frame = pd.DataFrame(arff.loadarff("d.arff")[0])
    assert fcm.evaluate("d.arff", frame["class"])["ari"] == 1
    right = fcm.evaluate_internal(frame[["x", "y"]], frame["class"])
    assert fcm.evaluate_internal("d.arff", "d.arff") == right


def test_an_mmseqs_id_may_start_like_a_comment(scores):
    pred = "#rep\tmember\n" + lines("#{1}\t#{0}", ["s1"] * 2 + ["s3"] * 4 + ["s7"] * 2)
    assert scores(pred, truth=lines("#{}\t{}", TRUE), argument="mmseqs:{}") == EXPECTED


BAD_TEXTS = [
    ("members:", "s1 s2\ns2 s3\n", "overlap"),
    ("mmseqs:", lines("{1}\t{0}\t1"), "not a representative, a tab and a member"),
    ("mmseqs:", lines("{1}\t{0}").replace("5\t", "5.0\t", 1), "one cluster or two"),
    ("", CDHIT[:-9], "line 11"),
    ("", CDHIT + CDHIT, "cluster 5 a second time"),
    ("", UC + UC, "cluster 7 a second time"),
    ("", UC[:-20], "line 8 is not a .uc record"),
    ("pairs:", "s1,s2,0.9\ns3,s4,0.1\n", "Every row counts as a match"),
    ("pairs:", "s1,s2\ns3,\n", "row 2 has one id"),
    ("pairs:", "0,1.0\n1,2.0\n0,3.0\n", "1.0 both with .0 and without"),
    ("pairs:", "x1,x2\nx3,x4\n", "share no id"),
    ("", '{"s1": 1, "s1": 2}', "'s1' twice"),
    ("", '{"labels": [0, 0, 1]}', "FILE:KEY"),
    ("", '[{"id": "s1", "label": {"a": 1}}]', "not nested"),
    ("", '[1, {"id": "s1"}]', "not a list of labels"),
    ("", '[1, "1"]', "one label or two"),
    ("", '{"id": "s1", "k": 1}\n{"id": "s2", "k": 1}\n{"id": "s3"', "line 3 is not one JSON"),
    ("", '{"id": "s1", "k": 1}\n{"id": "s2", "k": 1}\n3\n', "other values among"),
    ("", MOTHUR + MOTHUR.splitlines()[1].replace("0.03", "0.05"), "FILE:CUTOFF"),
    ("", MOTHUR[:-7], "line 2 is not a mothur list"),
    ("", ARFF.partition("@DATA")[0], "no line @data"),
    ("", "id type\n" + lines("{} T{} cell"), "save it with tabs"),
    ("", lines("{} CD4 T{}"), "save it with tabs"),
    ("", ARFF + "s9,1\n", "line 17 has 2 values"),
    ("", '[["s1", 1.5]]', "holds 1.5"),
    ("", '{"s1": 1, "s2"', "not one JSON document"),
    ("", "[" * 100_000, "not one JSON document"),
]


@pytest.mark.parametrize(("prefix", "content", "cause"), BAD_TEXTS, ids=range(len(BAD_TEXTS)))
def test_a_bad_text_format(refusal, prefix, content, cause):
    assert cause in refusal(content, argument=prefix + "{}")


def test_a_member_with_no_representative_is_unassigned(scores, refusal):
    pred = lines("{1}\t{0}", [*PRED[:6], "", ""])
    assert scores(pred, *SINGLETONS, argument="mmseqs:{}") == WITHOUT_LAST
    assert "--unassigned" in refusal(pred, argument="mmseqs:{}")


@pytest.mark.parametrize("tool", ["mmseqs", "MCL", "CD-HIT", "CAMI", "uc", "pairs", "JSON by id"])
def test_a_format_of_ids_has_no_positions(refusal, tool):
    prefix, content = TEXTS[tool]
    flags = "--align", "position"
    assert "Leave out --align" in refusal(
        content, *flags, truth=column(TRUE), argument=prefix + "{}"
    )


def test_cami_columns(scores, refusal):
    assert scores(CAMI, "--label-column", "binid") == EXPECTED
    assert "no column is 'TAXID'" in refusal(CAMI, "--label-column", "TAXID")
    assert scores(CAMI, "--weight-column", "_LENGTH") == WEIGHTED


def test_a_query_with_no_hit_is_unassigned(scores):
    assert scores(UC.replace("S\t7", "N\t*").replace("H\t7", "N\t*"), *SINGLETONS) == WITHOUT_LAST


def test_an_id_in_no_pair_is_a_singleton(command, run):
    pairs = "weight,id_l,id_r\n9,s1,s2\n9,s3,s4\n9,s4,s5\n9,s6,s3\n"
    _, (result,), _ = command(pairs, argument="pairs:{}:id_*")
    assert (result["scores"], result["coverage"]) == (WITHOUT_LAST, 1)
    pd.read_csv("pred.txt").to_parquet("pairs.parquet")
    (swapped,) = json.loads(run("pairs:pairs.parquet:id_l,id_r truth.txt --output json")[1])
    assert (swapped["scores"]["ari"], swapped["n_items"]) == (WITHOUT_LAST["ari"], 8)
    _, (result,), _ = command("id,label\n", argument="pairs:{}")
    assert result["scores"] == dict(fcm.evaluate(TRUE, range(8)))


def test_json_labels_are_numbers_or_text_as_in_a_csv_file(scores):
    labels = [1, 1.0, True, "one", "one", "NA", "", None]
    expected = dict(fcm.evaluate(TRUE, [*labels[:5], None, None, None], unassigned="singletons"))
    assert scores(json.dumps(labels), *SINGLETONS, truth=column(TRUE), name="p.json") == expected


def test_a_folder_of_bins(scores, refusal):
    def fasta(label):
        return "".join(f">{x} a contig\n" + "A\n" * IDS.index(x) for x in CLUSTERS[label]).encode()

    write(
        {"bins/bin.1.fa": fasta(5), "bins/bin.2.fna.gz": gzip.compress(fasta(6)), "bins/log": "x"}
    )
    write({"bins/bin.3.fasta": fasta(7), "bins/empty.fa": ""})
    assert scores(None, name="bins") == EXPECTED
    assert scores(None, "--weight-column", "_LENGTH", name="bins") == WEIGHTED
    shutil.move("bins/bin.3.fasta", "bins/bin.unbinned.fa")
    assert scores(None, *SINGLETONS, name="bins") == WITHOUT_LAST
    assert "bins/notes.fa: it does not start" in refusal(
        "notes", name="bins/notes.fa", argument="bins"
    )


FRAME = pd.DataFrame({"id": IDS, "k3": PRED})[::-1].reset_index(drop=True)


@pytest.mark.parametrize(
    "frame",
    [FRAME, FRAME.set_index("id"), FRAME.sample(frac=1, random_state=0), FRAME.astype("category")],
    ids=["columns", "a named index", "an unnamed index", "categories"],
)
def test_parquet(scores, frame):
    assert scores(frame.to_parquet(compression="gzip"), name="p.parquet.gzip") == EXPECTED
    assert scores(gzip.compress(frame.to_parquet()), name="p.parquet.gz") == EXPECTED


def test_a_named_range_in_parquet_holds_the_ids(scores):
    truth = "id,label\n" + lines("{n},{1}", TRUE)
    frame = pd.DataFrame({"k3": PRED[::-1]}, pd.RangeIndex(7, -1, -1, name="cell"))
    assert scores(frame.to_parquet(), truth=truth) == EXPECTED
    frame = pd.DataFrame({"k3": PRED}, pd.RangeIndex(8, name="cell"))
    for labels in truth, column(TRUE):
        assert scores(frame.to_parquet(), truth=labels) == EXPECTED


def test_any_other_range_in_parquet_is_not_ignored(scores, refusal):
    true, pred = (pd.DataFrame({"k": [9, 9, *labels]}) for labels in (TRUE, PRED))
    assert scores(pred[:1:-1].to_parquet(), truth=true[2:].to_parquet()) == EXPECTED
    assert scores(pred[2:].to_parquet(), truth=column(TRUE)) == EXPECTED
    assert "has no ids" in refusal(pred[::-1].to_parquet(), truth=true.to_parquet())


@pytest.mark.parametrize("first", [10, 1e10, 1e-7])
def test_numbers_as_ids_in_parquet_match_those_in_csv(scores, first):
    frame = pd.DataFrame({"pmid": first * np.arange(1, 9), "k": TRUE})
    pred = frame.assign(k=PRED)[::-1].reset_index(drop=True).rename_axis("row").to_parquet()
    assert scores(pred, truth=frame.to_csv(index=False)) == EXPECTED


def test_a_multiindex_in_parquet_holds_the_ids(scores):
    both = pd.DataFrame({"a": [0, 1] * 4, "b": list("wwxxyyzz"), "true": TRUE, "pred": PRED})
    truth, pred = both.set_index(["a", "b"])[["true"]], both.set_index(["b", "a"])[["pred"]][::-1]
    assert scores(pred.to_parquet(), truth=truth.to_parquet()) == EXPECTED
    pred = FRAME.assign(batch=0).set_index(["batch", "id"]).to_parquet()
    assert scores(pred, "--label-column", "k3") == EXPECTED


def test_folders_of_parquet_parts(command, scores, refusal):
    dd.from_pandas(FRAME, 3).to_parquet("dask")
    assert [x["scores"] for x in command(None, name="dask")[1]] == [EXPECTED]
    FRAME.to_parquet("hive", partition_cols=["k3"])
    assert scores(None, name="hive") == EXPECTED
    assert "order" in refusal(None, "--align", "position", name="hive:k3", truth=column(TRUE))
    for place, label in enumerate(PRED):
        table = pa.table({"k3": [label if place else float(label)]})
        write(
            {
                f"spark/part-{place + 5}.snappy.parquet": saved(
                    lambda x, y: pq.write_table(y, x), table
                )
            }
        )
    write({"spark/_SUCCESS": "", "spark/.part-5.snappy.parquet.crc": "x"})
    assert scores(None, name="spark", truth=column(TRUE)) == EXPECTED
    assert "Delta" in refusal("", name="spark/_delta_log/0.json", argument="spark")


@pytest.mark.parametrize("folder_name", ["res=0.5", "my%20label=0"])
def test_parquet_parts_as_engines_write_them(scores, folder_name):
    for number, rows in enumerate([FRAME[:3].astype({"id": "category"}), FRAME[3:]]):
        write({f"out/{folder_name}/00000{number}_0": rows.to_parquet(index=False)})
    assert scores(None, name="out:k3") == EXPECTED
    assert fcm.read("out").names == ("k3", unquote(folder_name).partition("=")[0])


def test_decimals_booleans_and_times_in_parquet(scores):
    numbers = pa.array(map(Decimal, range(8)), pa.decimal128(20, 9))
    table = pa.table({"id": numbers, "k": numbers.take(np.subtract(PRED, 5)), "size": numbers})
    pq.write_table(table.append_column("flag", pa.array(np.greater(PRED, 5))), "p.parquet")
    given = {"truth": lines("{n},{1}", TRUE), "name": "p.parquet:k"}
    assert scores(None, "--weight-column", "size", **given) == WEIGHTED
    for name, labels in ("k", PRED), ("flag", np.minimum(PRED, 6)):
        right = fcm.evaluate(TRUE, labels, noise_pred=5, unassigned="drop")
        flags = "--noise-pred", "0", "--unassigned", "drop"
        assert scores(None, *flags, **given | {"name": f"p.parquet:{name}"}) == dict(right)
    times = pa.array(10**18 + np.arange(8), pa.timestamp("ns"))
    pq.write_table(pa.table({"id": times, "true": TRUE, "pred": PRED}), "times.parquet")
    words = [
        sys.executable,
        "-m",
        "fastcluster_metrics",
        "times.parquet:true",
        "times.parquet:pred",
    ]
    done = subprocess.run([*words, "--align=id", "--output=json"], capture_output=True, check=True)
    assert json.loads(done.stdout)[0]["scores"] == EXPECTED


PARTS = {
    "with headers": {
        "part-0.csv": "id,k\n",
        "part-1.csv": "id,k\n" + CLEAN[:15],
        "part-10.csv": "id,k\n" + CLEAN[15:],
    },
    "of Hadoop": {
        "part-r-00000": CLEAN[:15].replace(",", "\t"),
        "part-r-00001": CLEAN[15:].replace(",", "\t"),
    },
    "compressed": {
        "0.part.gz": gzip.compress(CLEAN[:14].encode()),
        "1.part": "",
        "2.part": CLEAN[15:],
    },
    "of JSON": {f"part-{n}.json": json.dumps({"id": x, "k": PRED[n]}) for n, x in enumerate(IDS)},
    "in one folder with a key": {"day=1/part-0.csv": "id,k\n" + CLEAN},
    "by cluster": {f"k={k}/part-0.csv": column(["id", *ids]) for k, ids in CLUSTERS.items()},
    "of JSON by cluster": {
        f"k={k}/part-0.json": column(ids, '{{"id":"{}"}}') for k, ids in CLUSTERS.items()
    },
}


@pytest.mark.parametrize("kind", PARTS)
def test_a_folder_of_text_parts(scores, refusal, kind):
    write({f"out/{name}": x for name, x in {**PARTS[kind], "_SUCCESS": "", ".crc": "x"}.items()})
    assert scores(None, name="out") == EXPECTED
    assert "not finished" in refusal("", name="out/_temporary/0", argument="out")


def test_parts_with_no_ids_keep_their_order_and_their_first_labels(scores, refusal):
    write({f"out/part-{5 * n}": column(PRED[n : n + 2]) for n in range(0, 8, 2)})
    assert scores(None, name="out", truth=column(TRUE)) == EXPECTED
    write({f"zeros/part-{n}": column([0, *PRED[n : n + 2]]) for n in range(0, 8, 2)})
    assert "pandas' header" in refusal(None, name="zeros", truth=column(TRUE))
    assert (
        scores(None, "--header", "--truth-no-header", name="zeros", truth=column(TRUE)) == EXPECTED
    )
    write({"runs/a.csv": CLEAN, "runs/b.csv": CLEAN})
    assert "give each file" in refusal(None, name="runs")


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def test_a_workbook(scores, refusal, run):
    rows = [[None, x, float(k)] for x, k in zip(IDS, PRED, strict=True)][::-1]
    titled = [[None, "My results"], [], [None, "id", "cluster"], *rows]
    assert scores(workbook(Notes=[["Made in May"]], Run=titled), name="p.xlsx") == EXPECTED
    assert (
        scores(
            workbook(Run=[[f"Lung, part {x}"] for x in PRED]), truth=column(TRUE), argument="{}:Run"
        )
        == EXPECTED
    )
    both = workbook(Truth=[["id", "k"], *zip(IDS, TRUE, strict=True)], Run=titled)
    assert "'Truth', 'Run'" in refusal(both, name="both.xlsx")
    (found,) = json.loads(run("both.xlsx:Truth/k both.xlsx:Run --output json")[1])
    assert found["scores"] == EXPECTED
    assert "'#REF!'" in refusal(workbook(Run=[*titled, [None, "s9", "#REF!"]]), name="p.xlsx")
    assert "truncated" in refusal(both[:-40], name="p.xlsx")


def test_na_in_parquet_is_unassigned_with_a_warning(scores):
    frame = FRAME.astype(str).replace("7", "NA")
    assert (
        scores(frame.to_parquet(), *SINGLETONS, warns="'NA' is read as unassigned") == WITHOUT_LAST
    )
