"""Files that do not fit in memory give what those that fit do."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from samples import column, write

import fastcluster_metrics as fcm
from fastcluster_metrics._io import pairing, store, text

N_ITEMS = 3000
RNG = np.random.default_rng(0)
TRUE, PRED, WEIGHTS = RNG.integers(0, [[40], [900], [5]], (3, N_ITEMS))


@pytest.fixture
def spilled(run, monkeypatch, folder):
    """The result under a small limit, which must be that without one."""
    reads = []
    for name in "shards", "rows":
        read = getattr(store.Store, name)
        monkeypatch.setattr(store.Store, name, lambda *x, read=read: reads.append(x[2]) or read(*x))
    monkeypatch.setattr(pairing, "CHUNK_SIZE", 1000)
    monkeypatch.setattr(store, "_SLICE", 700)
    monkeypatch.setattr(text, "BLOCK", 3000)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))

    def call(words, n_groups=2):
        words, before = f"{words} --output json --per-cluster clusters.csv", set(folder.iterdir())
        results = []
        for limit in "1GB", "100KB":
            assert not reads
            status, out, err = run(f"{words} --memory-limit {limit}")
            clusters = Path("clusters.csv").read_text() if status == 0 else ""
            results.append((status, out, "" if "pairs" in words else clusters))
        assert results[0] == results[1] and len(set(reads)) >= n_groups
        assert set(folder.iterdir()) <= before | {folder / "clusters.csv"}
        return json.loads(out or "[]"), err

    return call


def table(items, *columns):
    rows = (",".join(map(str, [f"item number {x}", *(y[x] for y in columns)])) for x in items)
    return column(rows)


def test_by_id_with_weights_repeats_and_absent_ids(spilled):
    items = [*RNG.permutation(N_ITEMS - 7), 5, 6]
    words = [f"cluster {x}" for x in PRED]
    write({"truth": table(range(N_ITEMS), TRUE, WEIGHTS), "pred": table(items, words, TRUE)})
    runs, said = spilled("truth pred --truth-weight-column 3 --unassigned singletons")
    for result, labels in zip(runs, (PRED, TRUE), strict=True):
        pred = np.ma.array(labels, mask=np.arange(N_ITEMS) >= N_ITEMS - 7)
        expected = fcm.evaluate(TRUE, pred, sample_weight=WEIGHTS, unassigned="singletons")
        assert result["scores"] == dict(expected)
        assert result["n_unmatched"] == [7, 0]
    assert "(2 extra" in said


def test_by_position(spilled):
    write({"truth": column(TRUE, "a long name {}"), "pred": table(range(N_ITEMS), PRED, WEIGHTS)})
    (result,), _ = spilled(
        "truth pred:2 --align position --weight-column 3 --truth-format labels", n_groups=1
    )
    assert result["scores"] == dict(fcm.evaluate(TRUE, PRED, sample_weight=WEIGHTS))


def test_a_few_pairs_beside_a_large_truth(spilled):
    write({"truth": table(range(N_ITEMS), TRUE), "pred": "item number 0,item number 1\n"})
    (result,), _ = spilled("truth pairs:pred --no-header")
    assert result["scores"] == dict(fcm.evaluate(TRUE, [1, *range(1, N_ITEMS)]))


@pytest.mark.parametrize(
    ("rows", "cause"), [("{},1\nitem number 9,2\n", "two different"), ("x{},1\n", "share no id")]
)
def test_a_refusal_is_of_the_whole_file(spilled, rows, cause):
    write({"truth": table(range(N_ITEMS), TRUE), "pred": rows.format("item number 9")})
    assert cause in spilled("truth pred --no-header", n_groups=1)[1]
