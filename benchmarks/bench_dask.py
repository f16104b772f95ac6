"""A join by id on a Dask cluster of two worker processes."""

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
import workloads
from distributed import Client, LocalCluster
from report import Row, figure

import fastcluster_metrics as fcm


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Each side in its own order and number of parts, and the scores of their labels."""
    sides, rng = workloads.labels(*workloads.LABELS["sparse"]), np.random.default_rng(0)
    paths = [tmp_path_factory.mktemp(name) for name in ("truth", "pred")]
    for path, labels, n_parts in zip(paths, sides, (16, 12), strict=True):
        for part, order in enumerate(np.array_split(rng.permutation(len(labels)), n_parts)):
            rows = pl.DataFrame({"id": order, "label": labels[order]})
            rows.with_columns(id=pl.format("item_{}", "id")).write_parquet(path / f"{part}.parquet")
    return paths, fcm.evaluate(*sides)


def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "scheduler_port": 0}
    return LocalCluster(**options, dashboard_address="127.0.0.1:0")


def joined(paths):
    true, pred = (dd.read_parquet(path, index="id")["label"] for path in paths)
    return fcm.evaluate(true, pred, align="id")


def merged(paths):
    true, pred = map(dd.read_parquet, paths)
    both = true.merge(pred, "outer", on="id")
    return fcm.evaluate(both["label_x"], both["label_y"])


def test_beside_a_merge(race, folders):
    paths, expected = folders
    with cluster() as workers, Client(workers):
        rivals = {"an outer `merge`, then `evaluate`": lambda: merged(paths)}
        workload = "sparse as two Parquet folders"
        ours, theirs = race(workload, lambda: joined(paths), rivals, rounds=3, within=1)
    assert ours == theirs == expected


def peak_megabytes():
    with open("/proc/self/status") as status:
        return int(status.read().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def test_a_worker_s_memory(rows, folders):
    with cluster() as workers, Client(workers) as client:
        assert joined(folders[0]) == folders[1]
        peak = max(client.run(peak_megabytes).values())
    rows.append(Row("the same: a worker's peak", f"{figure(peak)} MB"))
