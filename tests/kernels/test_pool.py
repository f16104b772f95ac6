"""Threads, forks and interrupts."""

import select
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from processes import posix_only, python

import fastcluster_metrics as fcm
from fastcluster_metrics._kernels import pool

pytestmark = pytest.mark.slow


def labels(n_clusters, n_items=700_000):
    rng = np.random.default_rng(n_clusters)
    true, other = (n_clusters ** rng.random((2, n_items))).astype(np.int64)
    return true, np.where(rng.random(n_items) < 0.3, other, true)


@pytest.mark.parametrize("n_clusters", [40, 900, 200_000])
def test_the_thread_count_changes_no_bit(n_clusters):
    true, pred = labels(n_clusters)
    one, *others = (fcm.evaluate(true, pred, metrics="all", n_threads=n) for n in (1, 2, 3, 16))
    assert others == [one] * 3


def test_eight_callers_at_once():
    jobs = [labels(n_clusters) for n_clusters in (40, 900, 50_000, 200_000)] * 4
    expected = [fcm.evaluate(*job) for job in jobs]
    with ThreadPoolExecutor(8) as callers:
        assert list(callers.map(lambda job: fcm.evaluate(*job), jobs)) == expected


def test_eight_first_calls_at_once():
    assert python("""
        from concurrent.futures import ThreadPoolExecutor
        import fastcluster_metrics as fcm
        score = lambda _: fcm.evaluate([0, 0, 1, 1], [0, 0, 0, 1])["acc"]
        print(*set(ThreadPoolExecutor(8).map(score, range(8))))
    """) == ["0.75"]


@posix_only
def test_a_forked_child_uses_threads_too():
    assert (
        python("""
        import multiprocessing, numpy as np, fastcluster_metrics as fcm
        labels = np.arange(3_000_000)
        def score(_): return fcm.evaluate(labels // 2, labels // 4, n_threads=2)["acc"]
        print(score(0), *multiprocessing.get_context("fork").Pool(2).map(score, range(2)))
    """)
        == ["0.5"] * 3
    )


def test_scoring_while_the_interpreter_exits():
    assert (
        python("""
        import atexit, numpy as np, fastcluster_metrics as fcm
        labels = np.arange(3_000_000)
        score = lambda: print(fcm.evaluate(labels // 2, labels // 4, n_threads=2)["acc"])
        score()
        atexit.register(score)
    """)
        == ["0.5"] * 2
    )


LONG_JOBS = {
    "matching": """
        fcm.clustering_accuracy(*rng.integers(0, 400, (2, 1200)))
        table = fcm.contingency(*rng.integers(0, 200_000, (2, 20_000_000)))
        print(flush=True)
        fcm.evaluate(table, metrics="matched_iou")
    """,
    "dbcv": """
        points, labels = rng.normal(size=(500_000, 64)), np.arange(500_000) // 5
        fcm.dbcv_score(points[:50], labels[:50])
        print(flush=True)
        fcm.dbcv_score(points, labels, n_threads=2)
    """,
    "omega": """
        fcm.evaluate_overlapping(*[[[0, 1], [0, 1]]] * 2)
        cover = [np.flatnonzero(x) for x in rng.random((30, 200_000)) < 0.3]
        print(flush=True)
        fcm.evaluate_overlapping(cover, cover)
    """,
}


@posix_only
@pytest.mark.parametrize("job", LONG_JOBS)
def test_ctrl_c_stops_a_job_that_would_take_minutes(job):
    code = "\nimport numpy as np, fastcluster_metrics as fcm; rng = np.random.default_rng(0)"
    code += textwrap.dedent(LONG_JOBS[job])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + code
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as child:
        try:
            child.stdout.readline()
            select.select([child.stdout], [], [], 2)  # Let the work begin.
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=30)[1]
        finally:
            child.kill()


@posix_only
def test_ten_thousand_interrupts_leave_no_hang_and_no_wrong_score():
    """A hang ends in the time limit of `python`."""
    assert python("""
        import signal, sys, numpy as np, fastcluster_metrics as fcm
        from fastcluster_metrics._kernels import pool
        rng = np.random.default_rng(0)
        labels, raised = rng.integers(0, 300, (2, 50_000)), set()
        score = lambda: fcm.evaluate(*labels, n_threads=3)
        nested = lambda: pool.run(lambda _: pool.run(abs, range(4), 2), range(4), 3)
        waited = lambda: pool.interruptibly(nested, 2**20)
        calls, right = (score, nested, score, waited), score()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for turn, delay in enumerate(rng.uniform(0.0001, 0.003, 10_000)):
            try:
                signal.setitimer(signal.ITIMER_REAL, delay)
                for _ in range(10_000):
                    calls[turn % 4]()
            except BaseException as error:
                raised.add(type(error).__name__)
            assert turn % 100 or (score() == right and waited() == [[0, 1, 2, 3]] * 4)
        print(*raised, len(sys._current_frames()) < 500)
    """) == ["KeyboardInterrupt", "True"]


@pytest.mark.parametrize("n_ahead", [0, 3])
def test_items_made_ahead_come_in_order_up_to_an_error(n_ahead):
    made = []

    def items():
        for number in range(10):
            made.append(number)
            yield number
        raise KeyError

    taken = []
    with pytest.raises(KeyError):
        for item in pool.ahead(items(), n_ahead):
            taken.append(item)
            assert len(made) <= len(taken) + n_ahead
    assert taken == list(range(10))
