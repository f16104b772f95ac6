"""Threads, forks, interrupts and unusual installs."""

import os
import select
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fastcluster_metrics as fcm

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def python(code, **environment):
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.split()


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


def test_importing_loads_no_heavy_library():
    loaded = python("import sys, fastcluster_metrics; print(*sys.modules)")
    assert not {"numba", "scipy", "pandas"} & set(loaded)


def test_an_install_with_no_writable_folder():
    # Permissions do not bind root, so the probe that Numba makes in each folder is failed instead.
    assert python("""
        import tempfile
        def refuse(*arguments, **options): raise PermissionError
        tempfile.TemporaryFile = refuse
        import fastcluster_metrics as fcm
        print(fcm.rand_score([0, 0, 1, 1], [0, 0, 0, 1]))
        print(fcm._kernels.dense.count.stats.cache_path)
    """) == ["0.5", "None"]


@posix_only
def test_ctrl_c_stops_a_matching_that_would_take_minutes():
    code = textwrap.dedent("""
        import numpy as np, fastcluster_metrics as fcm
        rng = np.random.default_rng(0)
        fcm.clustering_accuracy(*rng.integers(0, 400, (2, 1200)))
        table = fcm.contingency(*rng.integers(0, 3_000_000, (2, 9_000_000)))
        print(flush=True)
        fcm.evaluate(table, metrics="acc")
    """)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + code
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as child:
        try:
            child.stdout.readline()
            select.select([child.stdout], [], [], 2)  # Let the search begin.
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=30)[1]
        finally:
            child.kill()


def test_no_kernel_leaves_its_arrays(tmp_path):
    names = "counting_paths", "expected_information", "matching", "many_runs", "internal"
    files = [str(Path(__file__).with_name(f"test_{name}.py")) for name in names]
    output = python(
        f"import sys, pytest; sys.exit(pytest.main({[*files, '-q', '-pno:cacheprovider']}))",
        NUMBA_BOUNDSCHECK="1",
        NUMBA_CACHE_DIR=str(tmp_path),  # A cached kernel would run without the checks.
    )
    assert "passed" in output
