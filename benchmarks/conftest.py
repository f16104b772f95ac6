"""Times each workload beside its rivals, and reports a table for each benchmark file."""

import time
from collections import defaultdict

import pytest
import report
from report import Row, duration, figure, verdict

from fastcluster_metrics._kernels import compiler

compiler.stop_interpreting()  # The rows that time a new process say so.

ROWS = defaultdict(list)
RIVAL_SECONDS = 5  # A rival gets no further round once it has used this much,
TARGET_ROUNDS = 3  # unless a target depends on it, and it has had fewer rounds than this.


@pytest.fixture
def rows(request):
    return ROWS[request.path.stem.removeprefix("bench_")]


@pytest.fixture
def race(benchmark, rows):
    """Time `ours` and the rivals in alternate rounds, so that noise hits them alike.

    Each ratio is of the best rounds, among those in which both ran.
    `faster` and `within` are targets beside the first rival: at least that many times its speed,
    or at most that many times its time. `scale` extrapolates a rival that did part of the job.
    Returns our answer, then each rival's.
    """

    def run(workload, ours, rivals, *, rounds=7, faster=None, within=None, scale=1, warm=True):
        times, answers = defaultdict(list), {}

        def time_rivals():
            for place, (name, rival) in enumerate(rivals.items()):
                is_owed = place == 0 and (faster or within) and len(times[name]) < TARGET_ROUNDS
                if is_owed or sum(times[name]) < RIVAL_SECONDS:
                    start = time.perf_counter()
                    answers[name] = rival()
                    times[name].append(time.perf_counter() - start)

        if warm:
            ours()
        answer = benchmark.pedantic(ours, setup=time_rivals, rounds=rounds)
        our_times = benchmark.stats.stats.data
        if not rivals:
            rows.append(Row(workload, duration(min(our_times))))
        for place, name in enumerate(rivals):
            best, theirs = min(our_times[: len(times[name])]), min(times[name]) * scale
            ratio, target = best / theirs, ""
            if place == 0 and faster:
                target = verdict(f"{faster:,} x faster", 1 / ratio >= faster)
            elif place == 0 and within:
                target = verdict(f"at most {within:.3g} x", ratio <= within)
            as_time = ratio > 1 or (place == 0 and within)
            result = f"{figure(ratio)} x the time" if as_time else f"{figure(1 / ratio)} x faster"
            ours_cells = "" if place else workload, duration(best)
            rows.append(Row(*ours_cells, f"{name}, {duration(theirs)}", result, target))
        return answer, *answers.values()

    return run


def pytest_terminal_summary(terminalreporter, exitstatus, config):
    whole_files = not config.option.keyword and not any("::" in arg for arg in config.args)
    for section, rows in ROWS.items():
        terminalreporter.write_line(f"\n{report.table(rows)}")
        if exitstatus == 0 and whole_files:
            report.write(section, rows)
