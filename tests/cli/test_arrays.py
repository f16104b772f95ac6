"""The readers of arrays, images and AnnData."""

import gc
import gzip
import io
import json
import os
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import tifffile
import xarray as xr
import zarr
from PIL import Image
from samples import (
    EXPECTED,
    IDS,
    PRED,
    TRUE,
    column,
    lines,
    saved,
    write,
)
from scipy.io import savemat

import fastcluster_metrics as fcm
from fastcluster_metrics._counting import chunks
from fastcluster_metrics._counting.views import StoredView
from fastcluster_metrics._io import files, integers

SINGLETONS = "--unassigned", "singletons"
WITHOUT_LAST = dict(fcm.evaluate(TRUE, [*PRED[:6], None, None], unassigned="singletons"))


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


MASKS = np.random.default_rng(0).integers(0, 4, (2, 6, 8, 8), np.uint8)
TRUE_MASK, RIGHT = saved(np.save, MASKS[0]), dict(fcm.evaluate(*MASKS))
TRUE_IMAGE, RIGHT_IMAGE = saved(np.save, MASKS[0, 0]), dict(fcm.evaluate(*MASKS[:, 0]))


def test_tiff_slices_and_channels(scores, refusal):
    for image in MASKS[1]:
        tifffile.imwrite("slices.tif", image, append=True)
    tifffile.imwrite("imagej.tif", MASKS[1], imagej=True)
    tifffile.imwrite("plain.ome.tif", MASKS[1])
    for name in "slices.tif", "imagej.tif", "plain.ome.tif":
        assert scores(None, truth=TRUE_MASK, name=name) == RIGHT
    tifffile.imwrite("c.ome.tif", MASKS[1, :2], metadata={"axes": "CYX"})
    zarr.create_array("c.zarr", data=MASKS[1, :2], dimension_names=["c", "y", "x"])
    for name in "c.ome.tif", "c.zarr":
        given = {"truth": saved(np.save, MASKS[0, :2]), "name": name}
        assert "--flatten" in refusal(None, **given)
        assert scores(None, "--flatten", **given) == dict(fcm.evaluate(*MASKS[:, :2]))


@pytest.mark.parametrize(
    "options", [{}, {"compression": "zlib"}, {"metadata": None}, {"ome": True}]
)
@pytest.mark.parametrize("share", [0.5, 0.8])
def test_a_tiff_that_is_cut_short(refusal, options, share):
    stack = np.tile(MASKS[1], (1, 16, 16))
    whole = saved(tifffile.imwrite, stack, **options)
    cut = whole[: int(share * len(whole))]
    assert "truncated" in refusal(cut, truth=saved(np.save, stack), name="p.tif")


def test_an_ome_tiff_that_lacks_one_of_its_files(scores, refusal):
    planes = "".join(
        f'<TiffData FirstZ="{z}" IFD="0" PlaneCount="1"><UUID FileName="{z}.ome.tif">urn:{z}</UUID>'
        "</TiffData>"
        for z in range(6)
    )
    sides = 'SizeX="8" SizeY="8" SizeZ="6" SizeC="1" SizeT="1"'
    pixels = f'<Pixels DimensionOrder="XYZCT" Type="uint8" {sides}>{planes}</Pixels>'
    for z, image in enumerate(MASKS[1]):
        xml = f'<?xml version="1.0"?><OME UUID="urn:{z}"><Image>{pixels}</Image></OME>'
        tifffile.imwrite(f"{z}.ome.tif", image, description=xml, metadata=None)
    assert scores(None, truth=TRUE_MASK, name="0.ome.tif") == RIGHT
    os.remove("3.ome.tif")
    assert "all files" in refusal(None, truth=TRUE_MASK, name="0.ome.tif")


def png(pixels, palette=None, **options):
    image = Image.fromarray(pixels)
    if palette:
        image.putpalette(palette)
    return saved(image.save, format="png", **options)


IMAGE, OPAQUE = MASKS[1, 0], np.full((8, 8), 255, np.uint8)
AS_GREY = {
    "grey": png(IMAGE),
    "16 bits": png(IMAGE.astype(np.uint16)),
    "a palette with one colour twice": png(IMAGE, [0] * 6 + [9] * 6, bits=2),
    "grey as colour": png(np.dstack([IMAGE] * 3 + [OPAQUE])),
    "opaque": png(np.dstack([IMAGE, OPAQUE])),
    "an opaque TIFF": saved(
        tifffile.imwrite,
        np.dstack([IMAGE, OPAQUE]),
        extrasamples=["unassalpha"],
        photometric="minisblack",
    ),
}


@pytest.mark.parametrize("kind", AS_GREY)
def test_a_mask_keeps_its_numbers(scores, kind):
    right = fcm.evaluate(*MASKS[:, 0], noise_pred=1, unassigned="drop")
    flags = "--noise-pred=1", "--unassigned=drop"
    assert scores(AS_GREY[kind], *flags, truth=TRUE_IMAGE) == dict(right)


@pytest.mark.parametrize("save", [png, lambda x: saved(tifffile.imwrite, x)], ids=["png", "tiff"])
def test_colours_are_labels_on_request(scores, refusal, save):
    colours = save(np.array([[0, 0, 0], [9, 0, 0], [0, 9, 0], [0, 0, 9]], np.uint8)[IMAGE])
    assert "--verbatim" in refusal(colours, truth=TRUE_IMAGE)
    assert scores(colours, "--verbatim", truth=TRUE_IMAGE) == RIGHT_IMAGE
    assert "truncated" in refusal(colours[:-30], truth=TRUE_IMAGE)


# By TIFF's orientation: how an upright image is stored.
STORED = {2: np.fliplr, 3: np.flip, 4: np.flipud, 5: np.transpose, 6: np.rot90}
STORED |= {7: lambda x: np.flip(x).T, 8: lambda x: np.rot90(x, -1)}


@pytest.mark.parametrize("orientation", STORED)
def test_the_orientation_of_a_tiff(scores, refusal, orientation):
    tag = (274, "H", 1, orientation, True)
    turned = saved(tifffile.imwrite, STORED[orientation](IMAGE), extratags=[tag])
    assert np.array_equal(Image.open(io.BytesIO(turned)), IMAGE)
    truth = saved(tifffile.imwrite, MASKS[0, 0])
    assert "--align id" in refusal(turned, truth=truth)
    assert scores(turned, "--align=id", truth=truth) == RIGHT_IMAGE
    as_stored = fcm.evaluate(MASKS[0, 0], STORED[orientation](IMAGE))
    assert scores(turned, "--align=position", truth=truth) == dict(as_stored)


def save_ome_labels(path, array, axes):
    image = {"multiscales": [{"axes": [{"name": x} for x in axes], "datasets": [{"path": "0"}]}]}
    root = zarr.open_group(path, mode="w", attributes={"ome": image})
    zarr.create_array(path, name="0", data=array * 0)
    root.create_group("labels/cells", attributes={"ome": image})
    zarr.create_array(path, name="labels/cells/0", data=array)
    zarr.create_array(path, name="labels/cells/1", data=array[::2])


def save_grid(grid, path, kind):
    if kind == "netCDF":
        return grid.to_netcdf(path)
    pytest.importorskip("xarray", "2025.1", reason="Earlier versions cannot use Zarr 3.")
    return grid.to_zarr(path, zarr_format=kind)


def save_with_xarray(path, array, axes):
    places = {name: np.arange(length) for name, length in zip(axes, array.shape, strict=True)}
    grid = xr.DataArray(array, places, name="labels")
    save_grid(grid, path, "netCDF" if path.endswith(".nc") else 2)


@pytest.mark.filterwarnings("ignore:numpy.ndarray size changed")
@pytest.mark.parametrize(
    ("save", "suffix"),
    [(save_ome_labels, "zarr"), (save_with_xarray, "zarr"), (save_with_xarray, "nc")],
)
def test_named_axes_in_two_orders(save, suffix):
    true, pred = f"t.{suffix}", f"p.{suffix}"
    save(true, MASKS[0], "zyx")
    save(pred, MASKS[1].swapaxes(1, 2), "zxy")
    assert fcm.evaluate(true, MASKS[1]) == RIGHT
    for truth in true, xr.DataArray(MASKS[0], dims=list("zyx")):
        with pytest.raises(ValueError, match="its axes are z, x, y"):
            fcm.evaluate(truth, pred)
    with pytest.raises(ValueError, match="its axes are"):
        fcm.stability([true, pred])
    assert fcm.evaluate(true, pred, align="id") == RIGHT


@pytest.mark.filterwarnings("ignore:numpy.ndarray size changed", "ignore:Consolidated metadata")
@pytest.mark.parametrize("dtype", ["i2", "f4"])
@pytest.mark.parametrize("kind", ["netCDF", 2, 3])
def test_the_fill_value_and_the_coordinates_of_xarray(kind, dtype):
    def save(labels, places, path):
        grid = xr.DataArray(np.array(labels, float), {"x": places}, name="k")
        grid.encoding = {"dtype": dtype, "_FillValue": -99}
        save_grid(grid, path, kind)
        return path

    true, pred = save(TRUE, range(8), "t"), save([*PRED[:6], np.nan, np.nan], range(8), "p")
    assert fcm.evaluate(true, pred, unassigned="singletons") == WITHOUT_LAST
    with pytest.raises(ValueError, match="its coordinates along 'x'"):
        fcm.evaluate(true, save(PRED[::-1], range(8)[::-1], "reversed"))


def test_a_view_of_a_stored_array_is_that_of_numpy():
    rng, array = np.random.default_rng(0), np.arange(120).reshape(4, 5, 6)
    for _ in range(50):
        order, backwards = rng.permutation(3), tuple(np.flatnonzero(rng.random(3) < 0.5))
        where = (int(rng.integers(4)), slice(*sorted(rng.integers(7, size=2))))[rng.integers(2) :]
        right = np.flip(array, backwards).transpose(order)[where]
        assert np.array_equal(StoredView(array, order, backwards)[where], right)


def test_slices_against_cubes_are_decoded_a_few_times():
    shape = 128, 1088, 1088
    stored = [zarr.zeros(shape, chunks=x) for x in [(1, 1088, 1088), (64, 64, 64)]]
    assert chunks.block_shape(shape, stored, chunks.CHUNK_SIZE) == [32, 1088, 1088]


def test_matlab_before_version_7_3(scores, refusal):
    names = np.array([f"k{x}" for x in PRED], object)
    variables = {"gnd": np.c_[PRED] * 1.0, "k": 3, "fit": {"names": names}, "mask": MASKS[1]}
    variables["each"] = np.array([{"y": PRED}, {"y": TRUE}], object)
    savemat("p.mat", variables, do_compression=True)
    for part in "gnd", "fit/names", "each/1/y":
        assert scores(None, truth=column(TRUE), name=f"p.mat:{part}") == EXPECTED
    assert scores(None, truth=TRUE_MASK, name="p.mat:mask") == RIGHT
    assert "'gnd', 'fit/names', 'mask', 'each/1/y'" in refusal(None, name="p.mat")
    assert "truncated" in refusal(Path("p.mat").read_bytes()[:-20], name="cut.mat")


def test_matlab_7_3_has_its_axes_reversed(scores, monkeypatch):
    with h5py.File("p.mat", "w", userblock_size=512) as file:
        for name, value in {"mask": MASKS[1].T, "k": [[3]]}.items():
            file.create_dataset(name, data=value).attrs["MATLAB_class"] = np.bytes_("uint8")
    with open("p.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    monkeypatch.setattr(chunks, "CHUNK_SIZE", 64)
    for truth in TRUE_MASK, saved(np.save, MASKS[:1]):
        assert scores(None, truth=truth, name="p.mat") == RIGHT


def test_a_virtual_dataset_needs_its_source(scores, refusal):
    layout = h5py.VirtualLayout((8,), int)
    layout[:] = h5py.VirtualSource("moved.h5", "labels", (8,))
    with h5py.File("p.h5", "w") as file:
        file.create_virtual_dataset("labels", layout)
    for name in "other", "labels":
        assert "'labels' in moved.h5" in refusal(None, truth=column(TRUE), name="p.h5")
        with h5py.File("moved.h5", "w") as file:
            file[name] = PRED
    assert scores(None, truth=column(TRUE), name="p.h5") == EXPECTED


def test_a_filter_that_is_lacking_is_named(refusal):
    with h5py.File("p.h5", "w") as file:
        file.create_dataset("k", (8,), int, compression=32999, allow_unknown_filter=True)
    assert "hdf5plugin" in refusal(None, truth=column(TRUE), name="p.h5")


@pytest.mark.parametrize("name", ["p.npy", "p.txt", "p.zarr"])
def test_a_file_that_changes_while_it_is_read(refusal, monkeypatch, name):
    zarr.create_array("p.zarr", data=np.array(PRED))
    write({"p.npy": saved(np.save, PRED), "p.txt": column(PRED)})
    path, made = "p.zarr/c/0" if name == "p.zarr" else name, files.File.__init__

    def changing(file, options, *others):
        made(file, options, *others)
        if options.argument.path == name:
            os.utime(path, ns=(0, 0))

    monkeypatch.setattr(files.File, "__init__", changing)
    monkeypatch.setattr(integers, "integer_file", lambda *_: None)
    assert "changed while it was read" in refusal(None, truth=column(TRUE), name=name)


def test_the_copy_of_a_compressed_array_outlasts_its_map(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    write({"p.npy.gz": gzip.compress(saved(np.save, PRED))})
    labels = fcm.read("p.npy.gz")
    assert fcm.evaluate(TRUE, labels) == EXPECTED
    (array,) = (file.array for file in labels._handle.kept.values())
    del labels
    gc.collect()
    assert list(tmp_path.glob("fastcluster-metrics-*"))
    del array
    assert not list(tmp_path.glob("fastcluster-metrics-*"))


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
        ("p.tif", saved(tifffile.imwrite, np.arange(48, dtype="u1").reshape(4, 4, 3)), "colour"),
    ],
    ids=range(10),
)
def test_bad_binary_files(refusal, name, content, cause):
    assert cause in refusal(content, truth=column(TRUE), name=name)


def write_anndata(path, version):
    """The cells in reverse order, with a category `kind` that two of them lack."""
    names, codes = np.array(IDS[::-1], "S"), np.array([-1, -1, 1, 1, 1, 1, 0, 0], np.int8)
    categories, pred = np.array(["B", "T"], "S"), np.array(PRED[::-1])
    with h5py.File(path, "w") as file:
        file.create_group("var")
        file["obsm/X_pca"] = np.arange(16.0).reshape(8, 2)[::-1] ** 2
        if version == "0.6":
            file["obs"] = np.rec.fromarrays([names, codes, pred], names="index,kind,k3")
            file["uns/kind_categories"] = categories
            return
        obs = file.create_group("obs")
        if version == "0.14":
            obs.attrs.update({"df:index": 0, "df:shape": [8, 3]})
            obs["columns"], obs["column_0"], obs["column_2"] = ["", "kind", "k3"], names, pred
            obs["column_1/codes"], obs["column_1/categories"] = codes, categories
            file["obsm"].attrs["encoding-version"] = "0.2.0"
            file.move("obsm/X_pca", "obsm/item_0")
            file["obsm/keys"] = ["X_pca"]
            return
        obs.attrs.update({"_index": "_index", "column-order": ["kind", "k3"]})
        if version == "Julia":  # Its attributes are bytes. The index is a column too.
            obs.attrs["_index"] = np.bytes_("_index")
            obs.attrs["column-order"] = np.array(["kind", "_index", "k3"], "S")
            points = file.pop("obsm/X_pca")[...]
            file["obsm/X_pca/x"], file["obsm/X_pca/y"] = points.T
            file["obsm/X_pca"].attrs.update({"_index": "_index", "column-order": ["x", "y"]})
        obs["_index"] = names.astype(object)
        if version == "0.7":
            obs["kind"], obs["__categories/kind"], obs["k3"] = codes, categories, pred
        else:
            obs["kind/codes"], obs["kind/categories"] = codes, categories
            obs["k3/values"], obs["k3/mask"] = pred, np.zeros(8, bool)


@pytest.mark.parametrize("version", ["0.6", "0.7", "0.8", "0.14", "Julia"])
def test_anndata_by_cell_name(command, refusal, run, version):
    write_anndata("cells.h5ad", version)
    _, runs, _ = command(None, *SINGLETONS, name="cells.h5ad:k*")
    found = {x["run"]: x["scores"] for x in runs}
    assert found == {"cells.h5ad:kind": WITHOUT_LAST, "cells.h5ad:k3": EXPECTED}
    assert "'kind', 'k3'" in refusal(None, name="cells.h5ad")
    assert "It has 'X_pca'" in run("--points cells.h5ad:X truth.txt")[2]
    assert "no column is 'barcod'" in refusal(
        None, "--id-column=barcod", "--truth-id-column=1", name="cells.h5ad:k3"
    )
    (result,) = json.loads(run("--points cells.h5ad:X_pca truth.txt --output json")[1])
    expected = fcm.evaluate_internal(np.arange(16.0).reshape(8, 2) ** 2, TRUE)
    assert result["scores"] == pytest.approx(dict(expected), rel=1e-12)


def test_zarr_in_a_zip_file(scores):
    with zarr.storage.ZipStore("p.zarr.zip", mode="w") as store:
        zarr.create_array(store, data=np.array(PRED))
    assert scores(None, truth=column(TRUE), name="p.zarr.zip") == EXPECTED


def test_a_modality_of_mudata(scores):
    write_anndata("cells.h5ad", "0.8")
    with h5py.File("cells.h5ad") as rna, h5py.File("m.h5mu", "w", userblock_size=512) as file:
        for name in "obs", "var":
            rna.copy(name, file)
        rna.copy("/", file.create_group("mod"), "rna")
        file["obs"].attrs["column-order"] = ["kind"]
    for part in "rna:k3", "rna/k3":
        assert scores(None, name=f"m.h5mu:{part}") == EXPECTED


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_columns_of_zarr_that_differ_in_case(scores):
    root = zarr.open_group("a.zarr", mode="w")
    root.create_group("var")
    order = {"_index": "_index", "column-order": ["Cluster", "cluster"]}
    root.create_group("obs", attributes=order)
    zarr.create_array("a.zarr", name="obs/_index", data=np.arange(8))
    for name, labels in {"Cluster": TRUE, "cluster": PRED}.items():
        zarr.create_array("a.zarr", name=f"obs/{name}/codes", data=np.array(labels))
        zarr.create_array("a.zarr", name=f"obs/{name}/categories", data=np.arange(8))
    zarr.consolidate_metadata("a.zarr")
    assert scores(None, truth=lines("{n},{1}", TRUE), name="a.zarr:cluster") == EXPECTED
