"""Stored arrays and iterators give the batch table."""

import tracemalloc

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import zarr
from optional import pl

import fastcluster_metrics as fcm

RNG = np.random.default_rng(0)
TRUE, PRED, WEIGHTS = RNG.integers(0, 6, (3, 12, 10, 14))
FLAT = TRUE.ravel(), PRED.ravel()
TABLE = fcm.contingency(*FLAT)
WEIGHTED = fcm.contingency(*(side.repeat(WEIGHTS.ravel()) for side in FLAT))


@pytest.fixture
def store(tmp_path):
    def stored(kind, array):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.npy"
        if kind == "zarr":
            return zarr.create_array(path, data=array, chunks=(5, 4, 14)[: array.ndim])
        if kind.startswith("hdf5"):
            chunks = (3, 10, 4)[: array.ndim] if kind == "hdf5" else None
            return file.create_dataset(str(len(file)), data=array, chunks=chunks)
        array = np.asfortranarray(array) if "fortran" in kind else array
        if "memmap" not in kind:
            return array
        np.save(path, array)
        return np.load(path, mmap_mode="r")

    with h5py.File(tmp_path / "labels.h5", "w") as file:
        yield stored


KINDS = ["memory", "fortran", "memmap", "fortran memmap", "hdf5", "hdf5, unchunked", "zarr"]


@pytest.mark.parametrize("pred_kind", KINDS)
@pytest.mark.parametrize("true_kind", KINDS)
def test_stored_volumes(store, true_kind, pred_kind):
    true, pred = store(true_kind, TRUE), store(pred_kind, PRED)
    for options in {}, {"chunk_size": 100}, {"mode": "batch"}:
        assert fcm.contingency(true, pred, **options) == TABLE
    weights = store(true_kind, WEIGHTS)
    assert fcm.contingency(true, pred, sample_weight=weights, chunk_size=300) == WEIGHTED


@pytest.mark.parametrize("kind", ["memmap", "hdf5", "zarr"])
def test_a_stored_array_beside_a_list_an_iterator_or_in_an_update(store, kind):
    true = store(kind, FLAT[0][:60])
    expected = fcm.contingency(FLAT[0][:60], FLAT[1][:60])
    assert fcm.contingency(true, FLAT[1][:60].tolist(), chunk_size=7) == expected
    assert fcm.contingency(true, iter(np.array_split(FLAT[1][:60], 7)), chunk_size=9) == expected
    stream = fcm.Accumulator()
    stream.update(true, FLAT[1][:60])
    assert stream.contingency() == expected


def test_each_stored_chunk_is_read_once(store, monkeypatch):
    true, pred, reads = store("hdf5", TRUE), store("hdf5", PRED), []
    read = h5py.Dataset.__getitem__
    monkeypatch.setattr(h5py.Dataset, "__getitem__", lambda x, at: reads.append(at) or read(x, at))
    assert fcm.contingency(true, pred, chunk_size=250) == TABLE
    assert len(reads) > 2
    assert all(
        span.start % side == 0 for at in reads for span, side in zip(at, true.chunks, strict=True)
    )


def test_a_stored_array_is_never_loaded_whole(tmp_path):
    with h5py.File(tmp_path / "large.h5", "w") as file:
        volume = file.create_dataset("labels", (400, 400, 400), "i8", chunks=(50, 50, 50))
        tracemalloc.start()
        n_items = fcm.contingency(volume, volume).n_items
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert n_items == 400**3
    assert peak < 200e6  # One side is 512 MB.


@pytest.mark.parametrize("container", [list, pd.Series, pd.Categorical, pl.Series, pa.array])
def test_streaming_what_is_in_memory(container):
    true, pred = (container(side.tolist()) for side in FLAT)
    assert fcm.contingency(true, pred, mode="stream") == TABLE
    assert fcm.evaluate(true, pred, chunk_size=500) == fcm.evaluate(TABLE)


def test_iterators_whose_boundaries_differ():
    true = iter([[], *np.array_split(FLAT[0], 7), []])
    pred = (chunk.tolist() for chunk in np.array_split(FLAT[1], 11))
    weights = iter(np.array_split(WEIGHTS.ravel(), 3))
    assert fcm.contingency(true, pred, sample_weight=weights) == WEIGHTED


def test_iterators_of_slabs():
    assert fcm.contingency(iter(np.split(TRUE, 3)), iter(np.split(PRED, 4))) == TABLE
    with pytest.raises(ValueError, match="first dimension"):
        fcm.contingency(iter([TRUE]), iter([PRED.T]))


def test_an_iterator_that_refills_its_buffer():
    def refilling(labels, size):
        buffer = np.empty(size, int)
        for buffer[:] in labels.reshape(-1, size):
            yield buffer

    assert fcm.contingency(refilling(FLAT[0], 40), refilling(FLAT[1], 105)) == TABLE


def test_one_iterator_of_pairs():
    assert fcm.evaluate(zip(TRUE, PRED, strict=True)) == fcm.evaluate(TABLE)
    assert fcm.contingency(iter([])) == fcm.contingency([], [])


@pytest.mark.parametrize("order", "CF")
def test_weights_beside_an_iterator_of_pairs(order):
    pairs = zip(np.array(TRUE, order=order), PRED, strict=True)
    assert fcm.contingency(pairs, sample_weight=WEIGHTS, chunk_size=300) == WEIGHTED


@pytest.mark.parametrize(
    "arguments",
    [
        lambda: (iter([0, 1]), iter([0, 1])),
        lambda: (iter(["ab", "cd"]), iter(["ab", "cd"])),
        lambda: (iter(np.arange(2)), [0, 1]),
        lambda: (zip([0, 1], [0, 1], strict=True),),
    ],
)
def test_an_iterator_of_single_labels_is_refused(arguments):
    with pytest.raises(TypeError, match="must yield chunks"):
        fcm.evaluate(*arguments())


def test_unequal_streams_give_both_counts():
    with pytest.raises(ValueError, match="5 and 12"):
        fcm.contingency(iter([[0] * 2, [0] * 3]), iter([[0] * 4] * 3))
    with pytest.raises(ValueError, match=r"sample_weight.* 2 and 3"):
        fcm.contingency(iter([([0, 1], [0, 1])]), sample_weight=[1, 1, 1])


def test_one_iterator_on_both_sides_is_refused():
    chunks = iter([[0], [1]])
    with pytest.raises(ValueError, match="twice"):
        fcm.contingency(chunks, chunks)


@pytest.mark.parametrize("option", [{"mode": "lazy"}, {"chunk_size": 0}, {"align": "index"}])
def test_bad_options(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        fcm.contingency([0], [0], **option)


def test_a_stream_warns_once():
    repeating = pd.Series([0, 0, 1], list("aab")), pd.Series([0, 1], list("ab"))
    with pytest.warns(UserWarning, match="repeats ids") as caught:
        fcm.contingency(iter([repeating] * 3), align="id")
    assert len(caught) == 1


@pytest.mark.parametrize("mode", ["batch", "stream"])
def test_progress(capsys, mode):
    fcm.evaluate(*FLAT, mode=mode)
    assert not capsys.readouterr().err
    fcm.evaluate(*FLAT, mode=mode, progress=True)
    assert "100%" in capsys.readouterr().err


def test_streamed_series_with_different_indexes_need_align():
    true = pd.Series([0, 0, 1, 1], list("abcd"))
    other = true[list("acbd")]
    for make in [
        lambda **options: fcm.contingency(iter([true]), iter([other]), **options),
        lambda **options: fcm.contingency(iter([true[:1], true[1:]]), other, **options),
        lambda **options: fcm.contingency(
            iter([(true, true)]), sample_weight=other * 0 + 1, **options
        ),
    ]:
        with pytest.raises(ValueError, match="align"):
            make()
        assert make(align="position").n_items == 4
    assert fcm.contingency(iter([true[:1], true[1:]]), iter([true[:3], true[3:]])).n_items == 4


def test_transposed_weights_beside_pairs_are_refused():
    with pytest.raises(ValueError, match="first dimension"):
        fcm.contingency(iter([(TRUE, PRED)]), sample_weight=WEIGHTS.T)
