"""Streams and weights, each beside the batch count of the same labels."""

import numpy as np
import pytest
import workloads
from measure import peak_megabytes_of
from report import Row, figure, verdict
from sklearn.metrics.cluster import contingency_matrix

import fastcluster_metrics as fcm


def streamed(true, pred, size, n_passes=1):
    stream = fcm.Accumulator()
    for _ in range(n_passes):
        for start in range(0, len(true), size):
            stream.update(true[start : start + size], pred[start : start + size])
    return stream.contingency()


def test_a_billion_dense_labels(race, rows, tmp_path):
    true, pred = workloads.labels(*workloads.LABELS["dense"])
    rivals = {"100 batch counts": lambda: [fcm.contingency(true, pred) for _ in range(100)]}
    workload = "dense 100 times over, in chunks of a million"
    ours, tables = race(
        workload, lambda: streamed(true, pred, 10**6, 100), rivals, rounds=9, within=1 / 0.7
    )
    assert ours == sum(tables)

    np.save(tmp_path / "labels.npy", [true, pred])
    megabytes = peak_megabytes_of(f"""
import numpy as np, fastcluster_metrics as fcm
labels = np.load({str(tmp_path / "labels.npy")!r})
chunks = (tuple(chunk) for _ in range(100) for chunk in np.split(labels, 10, axis=1))
assert fcm.evaluate(chunks).n_items == 10**9
""")
    target = verdict("under 400 MB", megabytes < 400)
    rows.append(
        Row("its whole process, with 80 MB of labels", f"{figure(megabytes)} MB", target=target)
    )


def test_sparse_chunks(race):
    true, pred = workloads.labels(*workloads.LABELS["sparse"])
    rivals = {"batch": lambda: fcm.contingency(true, pred)}
    workload = "sparse in chunks of 100,000"
    ours, batch = race(workload, lambda: streamed(true, pred, 10**5), rivals, rounds=15, within=2.5)
    assert ours == batch


def test_ten_times_the_sparse_chunks(race):
    n_items, *shape = workloads.LABELS["sparse"]
    once, true_and_pred = workloads.labels(n_items, *shape), workloads.labels(10 * n_items, *shape)
    rivals = {"the row above": lambda: streamed(*once, 10**5)}
    workload = "the same at ten times the items"
    ours, _ = race(workload, lambda: streamed(*true_and_pred, 10**5), rivals, rounds=4, within=15)
    assert ours == fcm.contingency(*true_and_pred)


def test_short_chunks_of_uint64(race):
    sides = workloads.labels(*workloads.LABELS["sparse"])
    unsigned, signed = ([side.astype(dtype) for side in sides] for dtype in (np.uint64, np.int64))
    rivals = {"int64": lambda: streamed(*signed, 4096)}
    workload = "sparse in chunks of 4,096, as uint64"
    ours, theirs = race(workload, lambda: streamed(*unsigned, 4096), rivals, within=1.3)
    assert ours == theirs


def test_training_loop(race):
    true, pred = (side.astype(np.int64) for side in workloads.labels(256_000, 100, "uniform"))
    batches = list(zip(true.reshape(-1, 256), pred.reshape(-1, 256), strict=True))

    def ours():
        stream = fcm.Accumulator()
        for batch in batches:
            stream.update(*batch)
        return stream.contingency()

    rivals = {"scikit-learn": lambda: [contingency_matrix(*batch) for batch in batches]}
    table, _ = race("1,000 updates of 256 labels", ours, rivals, rounds=20)
    assert np.array_equal(table.to_dense(), contingency_matrix(true, pred))


@pytest.mark.parametrize("dtype", ["int64", "float64"])
@pytest.mark.parametrize("name", ["dense", "sparse"])
def test_weights(race, name, dtype):
    true, pred = workloads.labels(*workloads.LABELS[name])
    repeats = np.random.default_rng(0).integers(0, 4, len(true))
    weights = repeats.astype(dtype)
    ours, _ = race(
        f"{name} with {dtype} weights",
        lambda: fcm.contingency(true, pred, sample_weight=weights),
        {"no weights": lambda: fcm.contingency(true, pred)},
        rounds=20,
        within=2,
    )
    assert ours == fcm.contingency(true.repeat(repeats), pred.repeat(repeats))
