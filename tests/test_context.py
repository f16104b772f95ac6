"""How many threads a call uses by default."""

import os

import pytest

from fastcluster_metrics import _context
from fastcluster_metrics._context import Context


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Sixteen CPUs and no limit. The result writes the files of its control groups."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(_context, "_CGROUPS", tmp_path)
    monkeypatch.setattr(_context, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(_context, "_cpu_quotas", _context._cpu_quotas.__wrapped__)
    for name in "OMP_NUM_THREADS", "NUMBA_NUM_THREADS":
        monkeypatch.delenv(name, raising=False)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


@pytest.mark.parametrize("name", ["OMP_NUM_THREADS", "NUMBA_NUM_THREADS"])
@pytest.mark.parametrize(
    ("value", "expected"), [("1", 1), ("4,2", 4), ("64", 16), ("0", 16), ("", 16), ("many", 16)]
)
def test_the_environment_limits_the_default(machine, monkeypatch, name, value, expected):
    monkeypatch.setenv(name, value)
    assert (Context().n_threads, Context(20).n_threads) == (expected, 20)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 16),
        ({"own": "0::/", "cpu.max": "max 100000"}, 16),
        ({"own": "0::/", "cpu.max": "250000 100000"}, 3),
        ({"own": "0::/a/b", "a/b/cpu.max": "max 100000", "a/cpu.max": "50000 100000"}, 1),
        ({"own": "3:cpu:/", "cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100}, 16),
        ({"own": "3:cpu:/docker/7", "cpu/cpu.cfs_quota_us": 200, "cpu/cpu.cfs_period_us": 100}, 2),
        *(
            ({"own": "3:cpuacct,cpu:/", f"{x}/cpu.cfs_quota_us": 3, f"{x}/cpu.cfs_period_us": 1}, 3)
            for x in ("cpu,cpuacct", "cpuacct,cpu", "cpu")
        ),
    ],
)
def test_a_container_s_quota_limits_the_default(machine, files, expected):
    machine(files)
    assert (Context().n_threads, Context(20).n_threads) == (expected, 20)
