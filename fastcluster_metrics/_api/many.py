"""Scoring many runs against one truth."""

import math
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import Any

from fastcluster_metrics._counting.batch import count
from fastcluster_metrics._counting.many import for_reuse, threads_for
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.pairing import Align, Paired
from fastcluster_metrics._labels.runs import read_runs
from fastcluster_metrics._labels.sweep import Encoded, Sweep
from fastcluster_metrics._labels.values import Label
from fastcluster_metrics._metrics.conventions import AverageMethod, Conventions
from fastcluster_metrics._metrics.registry import DEFAULT_METRICS, METRICS, metric_names
from fastcluster_metrics._progress import progress_bar
from fastcluster_metrics._table.unassigned import Policy, Unassigned

from .guard import Guard, OnError, title_of
from .leaderboard import Leaderboard, Outcome
from .scores import Scores
from .scoring import Scoring

BATCH_ITEMS = 2**23  # About this many labels of the runs are held at a time.
_BATCH_RUNS = 64

Job = tuple[Hashable, Paired | str]


def evaluate_many(
    truth: Any,
    runs: Any,
    /,
    *,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    average_method: AverageMethod = "arithmetic",
    base: float = math.e,
    noise_true: Label | None = None,
    noise_pred: Label | None = None,
    unassigned: Unassigned = "raise",
    sample_weight: Any = None,
    align: Align = None,
    on_error: OnError = "raise",
    n_threads: int | None = None,
    progress: bool = False,
) -> Leaderboard:
    """Score each run against one truth. Every value is the one that `evaluate` gives.

    `runs` is an array with a run in each row, a sequence, a mapping by name, a DataFrame with a run
    in each column, or a generator, which is read as the scoring goes. With `on_error="nan"`, a bad
    run gets NaN and its reason in `errors`. The other options are those of `evaluate`.

    >>> evaluate_many([0, 0, 1, 1], {"split": [0, 0, 1, 2], "right": [5, 5, 3, 3]}).best("ari")
    'right'
    """
    policy = Policy.of(noise_true, noise_pred, unassigned)
    scoring = Scoring(metric_names(metrics), Conventions.of(average_method, base), policy, {})
    sweep = Sweep(sample_weight, align)
    guard, n_threads = Guard(on_error), pool.thread_count(n_threads)
    named, n_runs = read_runs(runs, "runs")
    true = for_reuse(Encoded.of(truth, "truth", "truth"))
    n_items = len(true.labelling.codes)

    if sample_weight is not None:  # A fault in the weights is no run's.
        count(sweep.pair(true, true), n_threads)

    def paired(name: Hashable, labels: Any) -> Paired:
        pred = Encoded.of(labels, "the run", title_of(name), copy=n_runs is None)
        return sweep.pair(true, pred)

    def scored(pair: Paired, n_inner: int) -> Scores:
        return scoring.score(count(pair, n_inner), n_inner, pair.unmatched)

    def outcomes_of(batch: list[Job]) -> list[Outcome]:
        n_outer, n_inner = threads_for(len(batch), n_items, n_threads)

        def outcome(job: Job) -> Outcome:
            name, pair = job
            return pair if isinstance(pair, str) else guard(title_of(name), scored, pair, n_inner)

        return pool.run(outcome, batch, n_outer)

    # The calling thread reads and encodes, so that generators and warnings stay on it.
    jobs = ((name, guard(title_of(name), paired, name, labels)) for name, labels in named)
    outcomes: dict[Hashable, Outcome] = {}
    with progress_bar(progress, n_runs, "runs") as advance:
        for batch in _batches(jobs, min(max(1, BATCH_ITEMS // (n_items + 1)), _BATCH_RUNS)):
            outcomes.update(zip((name for name, _ in batch), outcomes_of(batch), strict=True))
            advance(len(batch))
            batch.clear()
    directions = {name: METRICS[name].best for name in scoring.names}
    return Leaderboard(outcomes, directions, scoring.options)


def _batches(jobs: Iterator[Job], size: int) -> Iterator[list[Job]]:
    while batch := list(islice(jobs, size)):
        yield batch
