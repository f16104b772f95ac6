"""Dask collections, on a cluster of two worker processes."""

import os
import signal
import time

import dask
import dask.array as da
import dask.dataframe as dd
import h5py
import numpy as np
import pandas as pd
import pytest
import zarr
from distributed import Client, LocalCluster

import fastcluster_metrics as fcm
from fastcluster_metrics._cli.main import main
from fastcluster_metrics._counting import distributed

TRUE, PRED, WEIGHTS = np.random.default_rng(0).integers(0, 6, (3, 30, 40))
FLAT = TRUE.ravel(), PRED.ravel()
TABLE = fcm.contingency(*FLAT)


@pytest.fixture(scope="module")
def cluster_client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "scheduler_port": 0}
    with (
        LocalCluster(**options, dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(cluster_client):
    with dask.config.set(scheduler=cluster_client.get):
        yield cluster_client


def series(labels, n_partitions, dtype=None):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(pd.Series(labels, dtype=dtype), npartitions=n_partitions)


@pytest.mark.slow
def test_a_suite_outlasts_a_lost_worker(cluster_client, tmp_path):
    class Fatal:
        """Labels whose first use ends the process."""

        def __array__(self, *_, **__):
            if not (marker := tmp_path / "lost").exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return PRED[0]

    np.savetxt(path := tmp_path / "run.txt", PRED[1], "%d")
    truths = dict(enumerate(TRUE[:6]))
    runs = {x: {"file": path, "short": [0], "odd": Fatal() if x == 2 else PRED[0]} for x in truths}
    board = fcm.evaluate_suite(truths, runs, executor=cluster_client)
    cluster_client.wait_for_workers(2)
    assert (tmp_path / "lost").exists()
    assert board.to_pandas(details=True).equals(
        fcm.evaluate_suite(truths, runs).to_pandas(details=True)
    )
    assert len(board.errors) == len(truths)


def test_the_command_scores_a_suite_on_a_cluster(cluster_client, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)  # The workers are in another folder.
    for name, labels in {"a.true": TRUE[0], "a.one": PRED[0], "a.two": PRED[1] - 1}.items():
        np.savetxt(name, labels, "%d")
    words, outputs = ["{dataset}.true", "{dataset}.{method}", "--quiet"], []
    for more in [], ["--scheduler", cluster_client.scheduler.address]:
        assert main(words + more) == 1
        outputs.append(capsys.readouterr())
    assert outputs[0] == outputs[1]
    assert "--noise-pred -1" in outputs[1].err


def test_arrays_chunked_differently(client):
    true, pred = da.from_array(TRUE, (7, 9)), da.from_array(PRED, (30, 4))
    assert fcm.evaluate(true, pred, metrics="all") == fcm.evaluate(TABLE, metrics="all")
    weighted = fcm.contingency(true, PRED, sample_weight=da.from_array(WEIGHTS, 11))
    assert weighted == fcm.contingency(TRUE, PRED, sample_weight=WEIGHTS)


@pytest.mark.slow
def test_series_partitioned_differently(client):
    names = np.where(FLAT[0] == 0, None, FLAT[0].astype(str))
    large = [None if label == 1 else 2**53 + label for label in FLAT[1].tolist()]
    true, pred = series(names, 5, "category"), series(large, 7, "Int64")
    table = fcm.contingency(true, pred, sample_weight=series(WEIGHTS.ravel(), 2))
    assert table == fcm.contingency(names, large, sample_weight=WEIGHTS.ravel())


@pytest.mark.slow
def test_labels_stay_on_the_workers(client):
    class Untransferable(np.ndarray):
        def __reduce_ex__(self, protocol):
            raise AssertionError("Labels were sent between processes.")

    labels = da.arange(9000, chunks=500).map_blocks(
        lambda block: (block % 3).view(Untransferable), meta=np.empty(0, int)
    )
    assert fcm.contingency(labels, labels).to_dense().diagonal().tolist() == [3000] * 3


@pytest.mark.slow
def test_a_retried_task_counts_once(client, tmp_path):
    def failing_once(block):
        marker = tmp_path / str(block[0])
        if not marker.exists():
            marker.touch()
            raise OSError("Try again.")
        return block % 2

    labels = da.arange(100, chunks=25).map_blocks(failing_once, meta=np.empty(0, int))
    with dask.annotate(retries=2):
        assert fcm.contingency(labels, labels).to_dense().tolist() == [[50, 0], [0, 50]]


@pytest.mark.slow
def test_progress_on_a_cluster(client, capsys):
    with client.as_current():
        assert fcm.contingency(da.from_array(TRUE, 9), PRED, progress=True) == TABLE
    assert "100%" in capsys.readouterr().out


def test_progress_on_threads(capsys):
    assert fcm.contingency(da.from_array(TRUE, 9), PRED, progress=True) == TABLE
    assert "Counting" in capsys.readouterr().err


def test_unknown_chunk_sizes_and_mixed_containers():
    true = da.from_array(FLAT[0], 100)
    kept = FLAT[0] > 0
    expected = fcm.contingency(FLAT[0][kept], FLAT[1][kept])
    assert fcm.contingency(true[true > 0], series(FLAT[1][kept], 3)) == expected
    assert fcm.contingency(true[true > 0], FLAT[1][kept].tolist()) == expected
    assert fcm.contingency(true, FLAT[1], mode="batch") == TABLE
    assert fcm.contingency(true[:0], []) == fcm.contingency([], [])


def test_series_with_different_indexes_need_align():
    true, pred = series(FLAT[0], 3), series(FLAT[1], 4).reset_index(drop=True)
    with pytest.raises(ValueError, match="align"):
        fcm.contingency(true, pred)
    assert fcm.contingency(true, pred, align="position") == TABLE


def test_bad_input():
    with pytest.raises(ValueError, match="1200 and 1199"):
        fcm.contingency(series(FLAT[0], 3), series(FLAT[1][1:], 3))
    with pytest.raises(ValueError, match="shape"):
        fcm.contingency(da.from_array(TRUE), da.from_array(PRED.T))
    with pytest.raises(TypeError, match="DataFrame"):
        fcm.contingency(series(FLAT[0], 3).to_frame(), FLAT[1])
    with pytest.raises(ValueError, match="negative"):
        fcm.contingency(TRUE, PRED, sample_weight=da.from_array(-WEIGHTS))


@pytest.mark.parametrize("mode", ["auto", "batch"])
@pytest.mark.slow
def test_two_columns_of_one_shuffle_stay_paired(mode):
    ids = np.arange(20_000)
    left = pd.DataFrame({"id": ids, "true": ids % 10})
    right = left.rename(columns={"true": "pred"}).sample(frac=1, ignore_index=True, random_state=0)
    merged = dd.from_pandas(left, npartitions=8).merge(dd.from_pandas(right, npartitions=8))
    assert fcm.evaluate(merged["true"], merged["pred"], mode=mode)["ari"] == 1.0

    both = da.from_array(np.c_[ids, ids] % 10, (5000, 2))
    shuffled = both.map_blocks(lambda block: np.random.default_rng().permutation(block))
    assert fcm.evaluate(shuffled[:, 0], shuffled[:, 1], mode=mode)["ari"] == 1.0


def test_a_memory_map_beside_a_dask_array_is_not_copied(tmp_path, monkeypatch):
    np.save(tmp_path / "pred.npy", PRED)
    monkeypatch.setattr(np.memmap, "copy", None, raising=False)
    pred = np.load(tmp_path / "pred.npy", mmap_mode="r")
    assert fcm.contingency(da.from_array(TRUE, 7), pred) == TABLE


def test_an_iterator_beside_a_dask_array_is_refused():
    with pytest.raises(TypeError, match="iterator"):
        fcm.contingency(da.from_array(TRUE, 7), iter([PRED]))


def test_stored_text_beside_a_dask_array():
    words = FLAT[0].astype(str).astype(object)
    in_zarr = zarr.create_array({}, shape=words.shape, dtype=str, chunks=(500,), zarr_format=2)
    in_zarr[:] = words
    pred = da.from_array(FLAT[1], 300)
    assert fcm.contingency(in_zarr, pred) == fcm.contingency(words, FLAT[1])
    with h5py.File("labels", "w", driver="core", backing_store=False) as file:
        in_hdf5 = file.create_dataset("true", data=words, dtype=h5py.string_dtype())
        assert fcm.contingency(in_hdf5, pred) == fcm.contingency(in_hdf5[:], FLAT[1])


ITEMS = pd.DataFrame({"true": FLAT[0], "pred": FLAT[1], "weight": WEIGHTS.ravel()})
TEXTS = pd.Index([f"an id that is longer than one key, number {x}" for x in ITEMS.index])
ID_FORMS = {
    "integers": (ITEMS.index, pd.Index(ITEMS.index, "Int64")),
    "text": (TEXTS.astype("string[pyarrow]"), TEXTS.astype("string[python]")),
    "objects": (TEXTS.astype(object), TEXTS.astype("category")),
    "integers and floats": (ITEMS.index, ITEMS.index.astype(float)),
}


def unsorted(series, n_partitions):
    with dask.config.set({"dataframe.convert-string": False}):
        shuffled = series.sample(frac=1, random_state=n_partitions)
        return dd.from_pandas(shuffled, n_partitions, sort=False)


@pytest.mark.parametrize("ids", ID_FORMS.values(), ids=list(ID_FORMS))
def test_a_join_by_id_has_the_bits_of_one_in_memory(ids, client):
    true, pred = (
        ITEMS.true.set_axis(ids[0]).iloc[5:],
        ITEMS.pred.astype(str).set_axis(ids[1]).iloc[:-9],
    )
    options = {"align": "id", "unassigned": "singletons", "metrics": "all"}
    weights = ITEMS.weight.set_axis(ids[0])
    expected = fcm.evaluate(true, pred, sample_weight=weights, **options)
    sides = unsorted(true, 3), unsorted(pred, 7)
    found = fcm.evaluate(*sides, sample_weight=unsorted(weights, 2), **options)
    assert (found, found.coverage, found.n_unmatched) == (expected, expected.coverage, (9, 5))


@pytest.mark.parametrize(
    "dtype", ["category", "Int64", "uint64", "string[pyarrow]", object], ids=str
)
def test_a_join_keeps_the_labels_as_they_are(dtype, client):
    true = (ITEMS.true + 2**60).astype(dtype)
    pred = ITEMS.pred.astype(str).astype("category").mask(ITEMS.pred == 0)
    expected, sides = fcm.contingency(true, pred), (unsorted(true, 3), unsorted(pred, 4))
    assert fcm.contingency(*sides, align="id") == expected
    assert fcm.contingency(sides[0], sides[1].cat.as_unknown(), align="id") == expected
    assert fcm.contingency(sides[0], pred.to_dict()) == expected


def test_a_join_checks_ids_across_partitions(client):
    def joined(pred, true=ITEMS.true):
        return fcm.contingency(unsorted(true, 3), unsorted(pred, 5), align="id")

    repeated = pd.concat([ITEMS.pred, ITEMS.pred[:40]])
    with pytest.warns(UserWarning, match="40 extra"):
        assert joined(repeated) == TABLE
    for pred, true, words in [
        (pd.concat([ITEMS.pred, ITEMS.pred[:1] + 1]), ITEMS.true, "two different labels"),
        (repeated, repeated + 1, "both repeat"),
        (ITEMS.pred.set_axis(TEXTS), ITEMS.true, "share no id"),
        (ITEMS.pred.rename({7: "007"}), ITEMS.true, "7 and '007'"),
        (ITEMS.pred.rename({7: np.nan}), ITEMS.true, "null id"),
    ]:
        with pytest.raises(ValueError, match=words):
            joined(pred, true)


def test_a_join_never_gathers_the_labels(client, monkeypatch):
    def refuse(*_):
        raise AssertionError("Labels were encoded in the client.")

    sides = unsorted(ITEMS.true, 3), unsorted(ITEMS.pred, 7)
    for name in "join", "encode_both":
        monkeypatch.setattr(distributed, name, refuse)
    assert fcm.contingency(*sides, align="id") == TABLE


@pytest.mark.slow
def test_a_join_survives_a_killed_worker(tmp_path):
    def kill_once(partition, marker=tmp_path / "killed"):
        if len(partition) > 2 and ITEMS.index[-1] in partition.index and not marker.exists():
            marker.touch()
            time.sleep(1)  # The other partitions are being shuffled by now.
            os.kill(os.getpid(), signal.SIGKILL)
        return partition

    true, pred = (unsorted(ITEMS[x], n) for x, n in [("true", 5), ("pred", 9)])
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "scheduler_port": 0}
    with LocalCluster(**options, dashboard_address="127.0.0.1:0") as cluster, Client(cluster):
        pred = pred.map_partitions(kill_once, meta=pred._meta)
        assert fcm.contingency(true, pred, align="id") == TABLE
    assert (tmp_path / "killed").exists()
