"""The kernels with a broken cache, with bounds checks, and with no compiler at all."""

import pickle
from pathlib import Path

import pytest
from processes import python

pytestmark = pytest.mark.slow

SCORE = """
    import numpy as np, fastcluster_metrics as fcm
    for dtype in np.int32, np.int64:
        print(fcm.rand_score(*np.array([[0, 0, 1, 1], [0, 0, 0, 1]], dtype)))
"""
RIGHT = ["0.5", "0.5"]
SHOW_WARNINGS = """
    import warnings
    warnings.simplefilter("always")
    warnings.showwarning = lambda text, *_: print("NUMBA_CACHE_DIR" in str(text))
"""


def run_tests(names, *options, **environment):
    files = [str(next(Path(__file__).parents[1].glob(f"*/test_{name}.py"))) for name in names]
    arguments = [*files, *options, "-q", "-pno:cacheprovider"]
    code = f"import sys, pytest; sys.exit(pytest.main({arguments}))"
    return " ".join(python(code, **environment))


def test_an_install_with_no_writable_folder():
    # Permissions do not bind root, so the probe that Numba makes in each folder is failed instead.
    refusing = """
    import tempfile
    def refuse(*arguments, **options): raise PermissionError
    tempfile.TemporaryFile = refuse
    """
    where = "    print(fcm._kernels.dense.count.stats.cache_path)"
    assert python(refusing + SHOW_WARNINGS + SCORE + where) == ["True", *RIGHT, "None"]


def test_a_full_disk_on_the_first_run(tmp_path):
    full = """
    import os
    def refuse(*arguments): raise OSError(28, "No space left on device")
    os.replace = refuse
    """
    assert python(full + SHOW_WARNINGS + SCORE, NUMBA_CACHE_DIR=str(tmp_path)) == ["True", *RIGHT]
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_damaged_cache(tmp_path):
    assert python(SCORE, NUMBA_CACHE_DIR=str(tmp_path)) == RIGHT
    # Two first runs at once can file each other's code under their own signatures.
    one, other = tmp_path.rglob("dense.count-*.nbc")
    contents = one.read_bytes(), other.read_bytes()
    one.write_bytes(contents[1])
    other.write_bytes(contents[0])
    next(tmp_path.rglob("dense.bounds-*.nbi")).write_bytes(b"")
    next(tmp_path.rglob("sums.*.nbc")).write_bytes(pickle.dumps("something else"))
    for _ in range(2):
        assert python(SCORE, NUMBA_CACHE_DIR=str(tmp_path)) == RIGHT


def test_no_kernel_leaves_its_arrays(tmp_path):
    names = "batch", "chance", "assignment", "many_runs", "indices", "text", "bounds", "sorting"
    # A cached kernel would run without the checks.
    environment = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert "passed" in run_tests(names, "-k", "not two_standard_errors", **environment)


def test_the_kernels_run_as_plain_python():
    names = "containers", "internal_dropins", "policy"
    assert "passed" in run_tests(names, "-m", "not slow", NUMBA_DISABLE_JIT="1")
