"""Counting and scoring one pair of labellings."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from fastcluster_metrics._counting.dispatch import Counting, Mode, count_anywhere
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.pairing import Align
from fastcluster_metrics._labels.values import Label
from fastcluster_metrics._metrics.conventions import AverageMethod, Conventions
from fastcluster_metrics._metrics.partners import partners
from fastcluster_metrics._metrics.registry import DEFAULT_METRICS, metric_names
from fastcluster_metrics._table.contingency import Contingency
from fastcluster_metrics._table.tally import Tally, in_label_order
from fastcluster_metrics._table.unassigned import Policy, Unassigned

from .scores import Scores
from .scoring import Scoring


def _count(true: Any, pred: Any, counting: Counting) -> tuple[Tally, str]:
    if isinstance(true, Contingency) or (pred is None and not isinstance(true, Iterator)):
        raise TypeError(
            "Pass two labellings, true and pred, or one iterator of (true, pred) chunks, such as "
            "iter(loader). evaluate also takes one Contingency alone: accumulator.contingency() or "
            "Contingency.from_counts(counts). Options are keyword-only."
        )
    return count_anywhere(true, pred, counting)


def tally_of(table: Any) -> Tally:
    if not isinstance(table, Contingency):
        raise TypeError(
            f"table must be a Contingency, not a {type(table).__name__}. Make one with "
            "contingency(true, pred) or Contingency.from_counts(counts)."
        )
    return table._tally


def contingency(
    true: Any,
    pred: Any = None,
    /,
    *,
    sample_weight: Any = None,
    align: Align = None,
    mode: Mode = "auto",
    chunk_size: int | None = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Contingency:
    """Count how many items each true cluster shares with each predicted one.

    Null labels are kept apart in the table, and scoring decides how they count.

    Parameters
    ----------
    true, pred
        A label for each item: sequences of one length; arrays of one shape, in memory, stored or
        in Dask; mappings by id; or iterators of chunks. Or one iterator of (true, pred) chunks.
    sample_weight
        How many times each item counts: whole numbers, laid out as the labels are.
    align
        "id" joins Series by index, and "position" pairs their rows. Needed if the indexes differ.
    mode, chunk_size
        "auto" streams what is not in memory. "batch" loads it, and "stream" or a `chunk_size`, in
        items, always streams. The table is the same.
    n_threads
        By default, every CPU that the process may use. The result does not depend on it.
    progress
        Whether to show a bar while counting.

    Examples
    --------
    >>> contingency(["a", "a", "b"], [7, 9, 9]).to_dense().tolist()
    [[1, 1], [0, 1]]
    """
    tally, _ = _count(
        true, pred, Counting(sample_weight, align, mode, chunk_size, n_threads, progress)
    )
    return Contingency._of(in_label_order(tally, pool.thread_count(n_threads)))


def evaluate(
    true: Any,
    pred: Any = None,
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
    mode: Mode = "auto",
    chunk_size: int | None = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Scores:
    """Score a clustering against the truth, with every metric computed from one count.

    Parameters
    ----------
    true, pred
        Two labellings, as for `contingency`; or one `Contingency` alone.
    metrics
        A metric's name, several names, or "all".
    average_method
        How nmi and ami average the two entropies: "arithmetic", "geometric", "min" or "max".
    base
        The base of the logarithm in entropies, mi, emi and vi; 2 gives bits.
    noise_true, noise_pred
        The label that means "no cluster" on that side, such as -1. A null always does.
    unassigned
        How items without a cluster count: "drop", "singletons" or "cluster", for both sides or
        as a (true, pred) pair. The default refuses them.
    sample_weight, align, mode, chunk_size, n_threads, progress
        As for `contingency`.

    Examples
    --------
    >>> evaluate([0, 0, 1, 1], ["a", "a", "a", "b"])["acc"]
    0.75
    """
    scoring = Scoring(
        metric_names(metrics),
        Conventions.of(average_method, base),
        Policy.of(noise_true, noise_pred, unassigned),
    )
    counting = Counting(sample_weight, align, mode, chunk_size, n_threads, progress)
    n_threads = pool.thread_count(n_threads)
    if isinstance(true, Contingency) and pred is None:
        counting.check()
        if sample_weight is not None:
            raise ValueError("A table is counted already. Give sample_weight to contingency.")
        return scoring.score(true._tally, n_threads)
    tally, unmatched = _count(true, pred, counting)
    return scoring.score(tally, n_threads, unmatched)


def best_match(
    table: Contingency,
    /,
    *,
    noise_true: Label | None = None,
    noise_pred: Label | None = None,
    unassigned: Unassigned = "raise",
    n_threads: int | None = None,
) -> dict[Label | None, Label | None]:
    """The one-to-one matching behind `acc`, as {predicted label: true label}.

    Every cluster on the side that has fewer gets a partner, if need be one that it shares no item
    with. Unassigned items scored as a "cluster" go by their noise label, or else None. As
    "singletons" they have no label, so their pairs are left out.

    >>> best_match(contingency(["cat", "cat", "dog"], [1, 1, 0]))
    {0: 'dog', 1: 'cat'}
    """
    policy = Policy.of(noise_true, noise_pred, unassigned)
    return partners(tally_of(table), policy, pool.thread_count(n_threads))
