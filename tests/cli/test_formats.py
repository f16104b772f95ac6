"""Each format's reader, on files laid out as its tool writes them."""

import gzip
import json
import shutil

import dask.dataframe as dd
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tifffile
import zarr
from samples import CLUSTERS, EXPECTED, IDS, PRED, TRUE, WEIGHTED, column, lines, saved, write

import fastcluster_metrics as fcm
from fastcluster_metrics._counting import chunks
from fastcluster_metrics._io import files

SINGLETONS = "--unassigned", "singletons"
WITHOUT_LAST = dict(fcm.evaluate(TRUE, [*PRED[:6], None, None], unassigned="singletons"))


def members(pattern="{1}", between=" ", id_="{}"):
    groups = ((x, between.join(map(id_.format, ids))) for x, ids in CLUSTERS.items())
    return "".join(f"{pattern.format(*group)}\n" for group in groups)


CDHIT = members(">Cluster {}\n{}", "\n", "0\t455aa, >{}... at 1:9:1:9/+/98.5%")
CAMI = "#CAMI\n@Version:0.9\n@SampleID:a\n\n@@SEQUENCEID\tBINID\t_LENGTH\n" + lines("{}\tb{}\t{n}")
UC = lines("H\t{1}\t250\t99.1\t+\t0\t0\t250M\t{0}\tx").replace("H", "S", 1)
TEXTS = {
    "mmseqs": ("mmseqs:", lines("{1}\t{0}", ["NA"] * 2 + ["s3"] * 4 + ["s7"] * 2)),
    "DIAMOND": ("mmseqs:", "# diamond 2.1\n" + lines("{1}\t{0}").replace("\n", "\n# a\tb\n", 1)),
    "DIAMOND's header": ("mmseqs:", "centroid\tmember\n" + lines("{1}\t{0}")),
    "MCL": ("members:", members(between="\t")),
    "blanks": ("members:", "s1 s2\n\ns3\ts4  s5 s6\n#\ns7 s8 s7\n"),
    "commas": ("members:", members(between=",")),
    "names with spaces": ("members:", members("Cluster {}: {}", ", ")),
    "the same name": ("members:", members("cluster: {1}")),
    "mmseqs with commas": ("mmseqs:", lines("{1},{0}")),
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
    ("id_", "between", "warns"),
    [("sp {} x", "\t", ""), ("sp {}", ",", ""), ("({},0)", " ", "commas"), ("#{}", " ", "")],
)
def test_members_whose_ids_hold_a_separator(scores, id_, between, warns):
    truth = "id\tlabel\n" + lines(f"{id_}\t{{}}", TRUE)
    pred = members(between=between, id_=id_)
    assert scores(pred, truth=truth, argument="members:{}", warns=warns) == EXPECTED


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
    ("", '[{"id": "s1", "label": 1}]', "not a list of labels"),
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


def test_names_without_a_colon_warn(command):
    _, _, notes = command(members("c{} {}"), "--quiet", argument="members:{}")
    assert "'c5' is read as a member" in notes[0]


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


def test_json_labels_keep_their_types(scores):
    labels = [1, 1.0, "one", "one", "NA", "NA", None, None]
    expected = dict(fcm.evaluate(TRUE, labels, unassigned="singletons"))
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
    assert scores(pred[2:].to_parquet(), truth=column(TRUE), warns="from 2, is ignored") == EXPECTED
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


def test_na_in_parquet_is_unassigned_with_a_warning(scores):
    frame = FRAME.astype(str).replace("7", "NA")
    assert (
        scores(frame.to_parquet(), *SINGLETONS, warns="'NA' is read as unassigned") == WITHOUT_LAST
    )


def save_hdf5(path, volume):
    with h5py.File(path, "w") as file:
        file.create_dataset("volumes/labels", data=volume, chunks=(2, 4, 5), compression="gzip")


def save_zarr_group(path, volume):
    zarr.create_array(path, name="0", data=volume, chunks=(2, 4, 5), zarr_format=2)


VOLUMES = {
    "v.h5": save_hdf5,
    "v.zarr": lambda path, volume: zarr.create_array(path, data=volume, chunks=(2, 4, 5)),
    "group": save_zarr_group,
    "v.tif": lambda path, volume: tifffile.imwrite(path, volume, compression="lzw"),
    "v.ome.tif": lambda path, volume: tifffile.imwrite(path, volume, metadata={"axes": "ZYX"}),
    "v.npy": np.save,
}


@pytest.mark.parametrize("name", VOLUMES)
def test_a_volume_is_streamed(scores, monkeypatch, name):
    true, pred = np.random.default_rng(0).integers(0, 4, (2, 6, 8, 40), np.uint16)
    sizes, read = [], chunks.read
    monkeypatch.setattr(chunks, "CHUNK_SIZE", 640)
    monkeypatch.setattr(chunks, "read", lambda *x: sizes.append((part := read(*x)).size) or part)
    VOLUMES[name](name, pred)
    found = scores(
        None, "--noise-true=0", "--unassigned=drop", truth=saved(np.savez, true), name=name
    )
    assert 0 < max(sizes) < pred.size
    assert found == dict(fcm.evaluate(true, pred, noise_true=0, unassigned="drop"))


def test_axes_of_length_one_make_no_difference(scores, monkeypatch):
    true, pred = np.random.default_rng(0).integers(0, 4, (2, 6, 8, 40), np.uint16)
    monkeypatch.setattr(files, "CHUNK_SIZE", 640)
    zarr.create_array("p.zarr", data=pred[None, None], chunks=(1, 1, 2, 8, 40))
    for truth in true, true[..., None], true[None, None]:
        found = scores(None, truth=saved(np.save, truth), name="p.zarr")
        assert found == dict(fcm.evaluate(true, pred))
    assert scores(saved(np.save, np.c_[PRED]), truth=column(TRUE)) == EXPECTED


def test_tiff_slices_and_channels(scores):
    true, pred = np.random.default_rng(0).integers(0, 4, (2, 6, 8, 40), np.uint16)
    for image in pred:
        tifffile.imwrite("slices.tif", image, append=True)
    tifffile.imwrite("channels.tif", pred, imagej=True, metadata={"axes": "CYX"})
    for name, warns in ("slices.tif", ""), ("channels.tif", "channels"):
        found = scores(None, truth=saved(np.save, true), name=name, warns=warns)
        assert found == dict(fcm.evaluate(true, pred))


def test_a_virtual_dataset_without_its_source_warns(scores):
    layout = h5py.VirtualLayout((8,), int)
    layout[:] = h5py.VirtualSource("moved.h5", "labels", (8,))
    with h5py.File("p.h5", "w") as file:
        file.create_virtual_dataset("labels", layout)
    assert scores(None, truth=column(TRUE), name="p.h5", warns="moved.h5 is not found")["ari"] == 0


def test_one_of_several_arrays_is_chosen_by_name(scores, refusal):
    with h5py.File("p.h5", "w") as file:
        file["a/labels"], file["raw"] = PRED, TRUE
        file.create_group("obs"), file.create_group("var")
    np.savez("p.npz", labels=PRED, raw=TRUE)
    for name, part in ("p.h5", "/a/labels"), ("p.npz", "labels"):
        given = {"truth": column(TRUE), "name": name}
        assert scores(None, **given, argument=f"{{}}:{part}") == EXPECTED
        assert "labels', 'raw'" in refusal(None, **given)
        assert "no array 'x'" in refusal(None, **given, argument="{}:x")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("p.npy", saved(np.save, PRED)[:-5], "truncated"),
        ("p.npy", b"", "empty"),
        ("p.npy", saved(np.save, np.array(PRED, object)), "objects"),
        ("p.npy", saved(np.save, np.zeros((2, 4))), "2 x 4"),
        ("p.npz", saved(np.savez, PRED)[:-30], "truncated"),
        ("p.parquet", b"PAR1 and no more", "truncated"),
        ("p.parquet", pd.DataFrame({"k": [[1]] * 8}).to_parquet(), "nested"),
        ("p.h5", b"\x89HDF and no more", "truncated"),
        ("p.tif", b"II", "truncated"),
        ("p.tif", saved(tifffile.imwrite, np.zeros((4, 4, 3), np.uint8)), "colour"),
    ],
    ids=range(10),
)
def test_bad_binary_files(refusal, name, content, cause):
    assert cause in refusal(content, truth=column(TRUE), name=name)


def write_anndata(path, version):
    """The cells in reverse order, with a category `kind` that two of them lack."""
    names, codes = np.array(IDS[::-1], "S"), np.array([-1, -1, 1, 1, 1, 1, 0, 0], np.int8)
    categories, pred = np.array(["NA", "T"], "S"), np.array(PRED[::-1])
    with h5py.File(path, "w") as file:
        file.create_group("var")
        file["obsm/X_pca"] = np.arange(16.0).reshape(8, 2)[::-1] ** 2
        if version == "0.6":
            file["obs"] = np.rec.fromarrays([names, codes, pred], names="index,kind,k3")
            file["uns/kind_categories"] = categories
            return
        obs = file.create_group("obs")
        obs.attrs.update({"_index": "_index", "column-order": ["kind", "k3"]})
        obs["_index"] = names.astype(object)
        if version == "0.7":
            obs["kind"], obs["__categories/kind"], obs["k3"] = codes, categories, pred
        else:
            obs["kind/codes"], obs["kind/categories"] = codes, categories
            obs["k3/values"], obs["k3/mask"] = pred, np.zeros(8, bool)


@pytest.mark.parametrize("version", ["0.6", "0.7", "0.8"])
def test_anndata_by_cell_name(command, refusal, run, version):
    write_anndata("cells.h5ad", version)
    _, runs, _ = command(None, *SINGLETONS, name="cells.h5ad:k*")
    found = {x["run"]: x["scores"] for x in runs}
    assert found == {"cells.h5ad:kind": WITHOUT_LAST, "cells.h5ad:k3": EXPECTED}
    assert "'kind', 'k3'" in refusal(None, name="cells.h5ad")
    (result,) = json.loads(run("--points cells.h5ad:X_pca truth.txt --output json")[1])
    expected = fcm.evaluate_internal(np.arange(16.0).reshape(8, 2) ** 2, TRUE)
    assert result["scores"] == pytest.approx(dict(expected), rel=1e-12)


def test_zarr_in_a_zip_file(scores):
    with zarr.storage.ZipStore("p.zarr.zip", mode="w") as store:
        zarr.create_array(store, data=np.array(PRED))
    assert scores(None, truth=column(TRUE), name="p.zarr.zip") == EXPECTED
