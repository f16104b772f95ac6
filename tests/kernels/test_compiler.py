"""The kernels with a broken cache, with bounds checks, and with no compiler at all."""

import pickle
from pathlib import Path

import pytest
from processes import python

pytestmark = pytest.mark.slow

SCORE = """
    import numpy as np, fastcluster_metrics as fcm
    fcm._kernels.compiler.stop_interpreting()
    for dtype in np.int32, np.int64:
        print(fcm.rand_score(*np.array([[0, 0, 1, 1], [0, 0, 0, 1]], dtype)))
"""
RIGHT = ["0.5", "0.5"]
SHOW_WARNINGS = """
    import warnings
    warnings.simplefilter("always")
    warnings.showwarning = lambda text, *_: print("NUMBA_CACHE_DIR" in str(text))
"""
# Permissions do not bind root, so the probe that Numba makes in each folder is failed instead.
READ_ONLY = """
    import tempfile
    def refuse(*arguments, **options): raise PermissionError
    tempfile.TemporaryFile = refuse
"""


def run_tests(names, *options, **environment):
    files = [str(next(Path(__file__).parents[1].glob(f"*/test_{name}.py"))) for name in names]
    arguments = [*files, *options, "-q", "-pno:cacheprovider"]
    code = f"import sys, pytest; sys.exit(pytest.main({arguments}))"
    return " ".join(python(code, **environment))


def test_an_install_with_no_writable_folder(tmp_path):
    code, folder = READ_ONLY + SHOW_WARNINGS + SCORE, str(tmp_path)
    assert python(code, NUMBA_CACHE_DIR=folder) == ["True", *RIGHT]
    python(SCORE, NUMBA_CACHE_DIR=folder)
    assert python(code, NUMBA_CACHE_DIR=folder) == RIGHT  # A filled cache is still read.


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
    one, other = tmp_path.rglob("small_tables.count_one-*.nbc")
    contents = one.read_bytes(), other.read_bytes()
    one.write_bytes(contents[1])
    other.write_bytes(contents[0])
    assert python(SCORE, NUMBA_CACHE_DIR=str(tmp_path)) == RIGHT
    for ending, content in ("nbc", pickle.dumps("something else")), ("nbi", b""):
        for path in tmp_path.rglob(f"small_tables.count_one-*.{ending}"):
            path.write_bytes(content)
        assert python(SCORE, NUMBA_CACHE_DIR=str(tmp_path)) == RIGHT
    assert next(tmp_path.rglob("small_tables.count_one-*.nbi")).stat().st_size


def test_the_order_of_calls_does_not_matter_to_the_cache():
    code = """
    import numpy as np, fastcluster_metrics as fcm
    from numba.core import event
    fcm._kernels.compiler.stop_interpreting()
    labels = np.arange(600_000) % 7
    with event.install_recorder("numba:compile") as recorder:
        for n_items in ORDER:
            fcm.evaluate(labels[:n_items], labels[:n_items] // 2)
    print(len(recorder.buffer))
    """
    python(code.replace("ORDER", "100, None"))
    assert python(code.replace("ORDER", "None, 100")) == ["0"]


def test_compiling_leaves_nothing_for_the_usual_calls():
    code = """
    import warnings
    import numpy as np, fastcluster_metrics as fcm
    from fastcluster_metrics._cli.main import main
    from numba.core import event

    warnings.simplefilter("error")
    assert main(["--compile"]) == 0
    rng = np.random.default_rng(1)
    with event.install_recorder("numba:compile") as recorder:
        fcm.evaluate_many("examples/truth.tsv", "examples/runs.csv")
        for shape in (5, 50), (20, 20_000), (3000, 2_000_000), (500_000, 1_000_000):
            true, *runs = rng.integers(0, shape[0], (4, shape[1]))
            fcm.evaluate(true, np.int32(runs[0]))
            fcm.evaluate_many(true, runs, noise_true=0, unassigned="drop")
            fcm.pairwise_scores(runs, metric="ami")
            fcm.adjusted_rand_score(true[:9999].astype(str).tolist(), runs[0][:9999])
        fcm.silhouette_score(rng.random((2000, 30)), rng.integers(0, 5, 2000))
    print(*{x.data["dispatcher"].__name__ for _, x in recorder.buffer})
    """
    assert python(code) == []


def test_no_kernel_leaves_its_arrays(tmp_path):
    names = "batch", "chance", "assignment", "many_runs", "indices", "text", "bounds", "sorting"
    names += "blocks", "dbcv", "diff", "integers"
    # A cached kernel would run without the checks.
    environment = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert "passed" in run_tests(names, "-k", "not two_standard_errors", **environment)


def test_the_kernels_run_as_plain_python():
    names = "containers", "internal_dropins", "policy"
    assert "passed" in run_tests(names, "-m", "not slow", NUMBA_DISABLE_JIT="1")
