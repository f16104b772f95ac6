"""Running a kernel of the covers over many rows, on every thread, in calls that are short."""

import threading
from collections import defaultdict
from collections.abc import Callable
from itertools import count
from typing import TypeAlias, TypeVar

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import warn
from fastcluster_metrics._kernels import pool

Scratch = TypeVar("Scratch")
# From a scratch, a first row, an end and a budget, to the next row and the steps taken.
Walk: TypeAlias = Callable[[Scratch, int, int, int], tuple[int, int]]

BUDGET = 2**23  # steps in one call, so that Ctrl-C is answered
STEPS_PER_MINUTE = 10**10  # roughly, on one thread
_N_TASKS, _FEWEST_ROWS = 256, 64


def warn_if_long(n_steps: float, work: str, cause: str) -> None:
    if (minutes := n_steps / STEPS_PER_MINUTE) > 1:
        warn(f"{work} will take roughly {minutes:,.0f} min of processor time, as {cause}")


def walk_all(
    walk: Walk[Scratch], new: Callable[[], Scratch], n_rows: int, noun: str, context: Context
) -> list[Scratch]:
    """Each thread gets a `new` scratch, and takes its rows in ascending order."""
    by_thread = defaultdict[int, Scratch](new)

    def task(span: slice) -> None:
        scratch, row = by_thread[threading.get_ident()], span.start
        for _ in pool.while_wanted(count()):
            row, _ = walk(scratch, row, span.stop, BUDGET)
            if row == span.stop:
                break
        advance(span.stop - span.start)

    with context.bar(n_rows, noun) as advance:
        context.map(task, pool.spans(n_rows, max(_FEWEST_ROWS, n_rows // _N_TASKS)))
    return list(by_thread.values())
