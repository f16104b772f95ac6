"""How a call does its work: on how many threads, and with or without a progress bar."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from ._errors import check_positive_integer
from ._kernels import pool

Advance: TypeAlias = Callable[[int], object]  # moves a progress bar on by that many steps

_NO_BAR: AbstractContextManager[Advance] = nullcontext(lambda _: None)
_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


class Context:
    """No result depends on it. `memo` holds what the runs of one call have in common."""

    __slots__ = ("_n_threads", "chosen_threads", "memo", "progress")

    def __init__(
        self, n_threads: int | None = None, progress: bool = False, memo: Any = None
    ) -> None:
        self.chosen_threads, self.progress, self.memo = n_threads, progress, memo
        self._n_threads = 0
        if n_threads is not None:
            check_positive_integer("n_threads", n_threads)
            self._n_threads = min(int(n_threads), pool.MOST_THREADS)

    @property
    def n_threads(self) -> int:
        """The default is looked up on first use, which a small call never reaches."""
        self._n_threads = self._n_threads or _default_threads()
        return self._n_threads

    def with_threads(self, n_threads: int) -> "Context":
        """The context of one part of the work, which shows no bar of its own."""
        return Context(n_threads, memo=self.memo)

    def map(
        self,
        work: Callable[[pool.Task], pool.Result],
        tasks: Sequence[pool.Task],
        parallel: bool = True,
    ) -> list[pool.Result]:
        """`work(task)` for each task, in order."""
        return pool.run(work, tasks, self.n_threads if parallel and len(tasks) > 1 else 1)

    def bar(self, total: int | None, unit: str) -> AbstractContextManager[Advance]:
        return _bar(total, unit) if self.progress else _NO_BAR


@contextmanager
def _bar(total: int | None, unit: str) -> Iterator[Advance]:
    from tqdm.auto import tqdm

    is_large = total is None or total > 9999
    # With leave=None, only the outermost bar stays once it is full.
    with tqdm(total=total, unit=f" {unit}", unit_scale=is_large, leave=None) as bar:
        yield bar.update


def _default_threads() -> int:
    """The CPUs that this process may use, within its quota and the usual environment limits."""
    n_cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [n_cpus or 1, *_cpu_quotas()]
    for name in "OMP_NUM_THREADS", "NUMBA_NUM_THREADS":
        value = os.environ.get(name, "").partition(",")[0].strip()
        limits += [int(value)] if value.isdecimal() else []
    return min(filter(None, limits))


@cache
def _cpu_quotas() -> list[int]:
    """The quota, in CPUs, of this process's Linux control group and of each group above it."""
    quotas = []
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        # Version 2 names no controller, and keeps the quota and its period in one file.
        names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        own, listed = Path(group.lstrip("/")), controllers.split(",")
        # Version 1 may list the controllers in another order than the name of their folder has.
        mounts = (
            {"cpu", controllers, ",".join(sorted(listed))} if "cpu" in listed else {controllers}
        )
        for folder in (_CGROUPS / mount / x for mount in mounts for x in (own, *own.parents)):
            with suppress(OSError, ValueError):  # The group has no such file, or no limit.
                quota, period = " ".join((folder / name).read_text() for name in names).split()
                quotas += [math.ceil(int(quota) / int(period))] if int(quota) > 0 else []
    return quotas
