"""The share of a job that more cores would not shorten."""

import time

import pytest
import workloads
from measure import with_text_ids
from report import Row, duration, figure

import fastcluster_metrics as fcm
from fastcluster_metrics._kernels import pool


def serial_seconds(job, monkeypatch):
    """The job's time on one core, and the part of it that was not offered to several threads."""
    shared, depth = [], [0]

    def in_turn(work, tasks, n_threads):
        is_shared = min(n_threads, len(tasks)) > 2  # One thread a side would not scale.
        depth[0] += is_shared
        start = time.perf_counter()
        results = [work(task) for task in tasks]
        depth[0] -= is_shared
        shared.append((time.perf_counter() - start) * (is_shared and not depth[0]))
        return results

    with monkeypatch.context() as patch:
        patch.setattr(pool, "run", in_turn)
        start = time.perf_counter()
        job()
        whole = time.perf_counter() - start
    return whole, whole - sum(shared)


@pytest.mark.parametrize(("name", "by_id"), [("dense", False), ("sparse", False), ("sparse", True)])
def test_the_serial_share(rows, monkeypatch, name, by_id):
    sides = workloads.labels(*workloads.LABELS[name])
    arguments = with_text_ids(*sides) if by_id else sides

    def job():
        return fcm.contingency(*arguments, align="id" if by_id else None, n_threads=16)

    assert job() == fcm.contingency(*sides)
    whole, serial = min(serial_seconds(job, monkeypatch) for _ in range(5))
    workload = f"{name}{', joined by text ids' * by_id}, contingency"
    share = f"{figure(100 * serial / whole)}% serial"
    rows.append(Row(workload, duration(serial), f"on one core, {duration(whole)}", share))
