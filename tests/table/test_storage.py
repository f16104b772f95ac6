"""Saving and loading tables."""

import io
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest

import fastcluster_metrics as fcm

FORMAT_1 = Path(__file__).parents[1] / "data" / "released" / "format_1.table"
MIXED = [-(2**70), 3, "3", "é\0", b"\xff", None, None, 3], [7, -1, 7, 2**40, None, 7, None, -1]


def rewritten(tmp_path, name, content):
    path = tmp_path / "changed"
    with zipfile.ZipFile(FORMAT_1) as old, zipfile.ZipFile(path, "w") as new:
        for member in old.namelist():
            new.writestr(member, content if member == name else old.read(member))
    return path


def npy(values):
    file = io.BytesIO()
    np.save(file, values)
    return file.getvalue()


@pytest.mark.filterwarnings("ignore:.*fractional")
@pytest.mark.parametrize(
    "labels",
    [[], [None], [0, 5, 5], [2**64 - 1, 0], [0.1, 1e300, 1], ["\ud83d\ude00", "😀", ""], MIXED[0]],
)
def test_a_table_comes_back_whole(tmp_path, labels):
    table = fcm.contingency(labels, labels[::-1], sample_weight=[2**58 + 1] * len(labels))
    table.save(tmp_path / "table")
    loaded = fcm.Contingency.load(str(tmp_path / "table"))
    assert loaded == table
    assert loaded.true_clusters.dtype == table.true_clusters.dtype
    assert os.listdir(tmp_path) == ["table"]


def test_format_1_opens():
    assert fcm.Contingency.load(FORMAT_1) == fcm.contingency(*MIXED)


def test_a_checkpoint_resumes():
    stream = fcm.Accumulator()
    stream.merge(fcm.Contingency.load(FORMAT_1))
    stream.update([3], [7])
    assert stream.contingency() == fcm.contingency([*MIXED[0], 3], [*MIXED[1], 7])


def test_every_truncation_is_refused(tmp_path):
    whole = FORMAT_1.read_bytes()
    for length in range(len(whole)):
        (tmp_path / "cut").write_bytes(whole[:length])
        with pytest.raises(ValueError, match=r"truncated|cut short"):
            fcm.Contingency.load(tmp_path / "cut")


@pytest.mark.slow
def test_no_damaged_byte_gives_another_table(tmp_path):
    whole, expected = FORMAT_1.read_bytes(), fcm.contingency(*MIXED)
    for at in range(len(whole)):
        (tmp_path / "bad").write_bytes(whole[:at] + bytes([whole[at] ^ 5]) + whole[at + 1 :])
        try:
            loaded = fcm.Contingency.load(tmp_path / "bad")
        except ValueError:
            continue
        assert loaded == expected


def test_a_foreign_file_is_refused(tmp_path):
    np.savez(tmp_path / "other.npz", counts=[1])
    for path in tmp_path / "other.npz", __file__:
        with pytest.raises(ValueError, match="not a saved table"):
            fcm.Contingency.load(path)


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    with pytest.raises(ValueError, match=r"format 2.*Upgrade"):
        fcm.Contingency.load(rewritten(tmp_path, "contingency.json", '{"format": 2}'))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.npy", npy([99] * 7)),
        ("rows.npy", npy([0])),
        ("counts.npy", npy([-1] * 7)),
        ("counts.npy", npy(np.ones(7, object))),
        ("pred_clusters.npy", npy([1, 1, 2])),
    ],
    ids=["outside", "short", "negative", "pickled", "repeated"],
)
def test_an_inconsistent_file_is_refused(tmp_path, name, content):
    with pytest.raises(ValueError, match="damaged"):
        fcm.Contingency.load(rewritten(tmp_path, name, content))


def test_an_interrupted_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    earlier = fcm.contingency([0], [0])
    earlier.save(tmp_path / "table")

    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(np, "save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fcm.contingency([1], [1]).save(tmp_path / "table")
    assert fcm.Contingency.load(tmp_path / "table") == earlier
    assert os.listdir(tmp_path) == ["table"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere.table"):
        fcm.contingency([0], [0]).save(tmp_path / "nowhere" / "table")


def test_only_a_file_is_replaced(tmp_path):
    with pytest.raises(OSError, match="folder or a device"):
        fcm.contingency([0], [0]).save(tmp_path)


def test_a_lack_of_memory_is_not_blamed_on_the_file(monkeypatch):
    def fail(*arguments, **options):
        raise MemoryError

    monkeypatch.setattr(np, "load", fail)
    with pytest.raises(MemoryError):
        fcm.Contingency.load(FORMAT_1)


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot sync a folder")
def test_the_file_is_synced_and_then_its_folder(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    fcm.contingency([0], [0]).save(tmp_path / "table")
    assert synced == [(tmp_path / "table").stat().st_ino, tmp_path.stat().st_ino]
