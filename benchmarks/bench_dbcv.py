"""DBCV beside hdbscan's, which breaks ties in another way, and so gives other values."""

import time

import pytest
from hdbscan.validity import validity_index
from measure import peak_megabytes_of
from report import Row, duration, figure, verdict
from sklearn.datasets import make_circles
from workloads import blobs

import fastcluster_metrics as fcm


@pytest.mark.parametrize(
    ("workload", "make", "faster"),
    [
        (
            "two rings of 5,000 points",
            lambda: make_circles(10_000, noise=0.05, factor=0.5, random_state=0),
            100,
        ),
        ("`blobs(30_000, 10, 20)`", lambda: blobs(30_000, 10, 20), 50),
        ("`blobs(15_000, 384, 20)`", lambda: blobs(15_000, 384, 20), 6),
    ],
)
@pytest.mark.filterwarnings("ignore")  # hdbscan's powers overflow
def test_beside_hdbscan(race, workload, make, faster):
    X, labels = make()
    rivals = {"hdbscan": lambda: validity_index(X, labels, metric="sqeuclidean")}
    ours, _ = race(workload, lambda: fcm.dbcv_score(X, labels), rivals, rounds=3, faster=faster)
    assert ours == fcm.dbcv_score(X[::-1], labels[::-1], n_threads=1)


def test_one_large_cluster(race):
    X, labels = blobs(30_000, 10, 100)
    labels *= labels < 5
    rivals = {"one thread": lambda: fcm.dbcv_score(X, labels, n_threads=1)}
    workload = "30,000 points with 10 features, 96% in one cluster"
    ours, theirs = race(workload, lambda: fcm.dbcv_score(X, labels), rivals, rounds=3)
    assert ours == theirs


def test_a_million_points(rows):
    start = time.perf_counter()
    megabytes = peak_megabytes_of("""
import workloads, fastcluster_metrics as fcm
assert -1 < fcm.dbcv_score(*workloads.blobs(1_000_000, 10, 200)) < 1
""")
    measured = f"{duration(time.perf_counter() - start)}, {figure(megabytes)} MB"
    target = verdict("under 1 GB", megabytes < 1000)
    rows.append(Row("`blobs(1_000_000, 10, 200)`, whole process", measured, target=target))
