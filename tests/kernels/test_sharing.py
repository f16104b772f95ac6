"""Work that threads share is done exactly once. Without the GIL, races here are frequent."""

import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastcluster_metrics as fcm
from fastcluster_metrics._counting import dense
from fastcluster_metrics._inference import triples
from fastcluster_metrics._kernels import pool


@pytest.fixture(autouse=True)
def frequent_switches():
    earlier = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(earlier)


def test_each_task_runs_once():
    done = []
    assert pool.run(lambda x: done.append(x) or x, range(100_000), 8) == list(range(100_000))
    assert sorted(done) == list(range(100_000))


def test_no_block_is_counted_twice_or_skipped(monkeypatch):
    true, one, other = np.random.default_rng(0).integers(0, 8, (3, 2**19))
    expected = np.bincount(8 * true + one).reshape(8, 8)
    compared = fcm.compare(true, one, other, unit="items", n_threads=1)
    for module in dense, triples:
        monkeypatch.setattr(module, "BLOCK", 64)
    for _ in range(3):
        assert (fcm.contingency(true, one, n_threads=8).to_dense() == expected).all()
        assert fcm.compare(true, one, other, unit="items", n_threads=8) == compared


def test_threads_that_bring_new_labels_to_one_accumulator():
    labels, stream = [f"cluster {x}" for x in range(20_000)], fcm.Accumulator()
    stream.update(labels[:1], labels[:1], sample_weight=[8])

    def feed(_):
        for start in range(1, len(labels), 500):
            stream.update(*[labels[start : start + 500]] * 2)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(feed, range(8)))
    assert stream.contingency() == fcm.contingency(labels * 8, labels * 8)


def test_a_worker_s_error_reaches_the_caller_and_stops_the_rest():
    caller, has_failed, done = threading.get_ident(), threading.Event(), []

    def work(task):
        if threading.get_ident() != caller:
            has_failed.set()
            raise KeyError(task)
        done.append(has_failed.wait(10))

    with pytest.raises(KeyError):
        pool.run(work, range(1_000_000), 2)
    assert len(done) < 500_000


def test_an_idle_worker_keeps_nothing_alive():
    labels = np.zeros(3)
    reference = weakref.ref(labels)
    assert pool.interruptibly(labels.sum, 2**20) == 0
    del labels
    assert reference() is None
