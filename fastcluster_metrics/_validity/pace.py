"""The progress of a silhouette, and the notice that it will take long."""

import threading
import time
from collections.abc import Callable

from fastcluster_metrics._errors import warn

SLOW = 120.0  # seconds in all
TRIAL = 0.5  # seconds after which the pace is known


class Pace:
    def __init__(self, n_pairs: int, show: Callable[[int], object]) -> None:
        self._left, self._show, self._done = n_pairs, show, 0
        self._started: float | None = None
        self._caller: int | None = threading.get_ident()  # None once the forecast is made
        self._lock = threading.Lock()

    def advance(self, n_pairs: int) -> None:
        with self._lock:
            self._show(n_pairs)
            self._left -= n_pairs
            if self._started is None:  # The first step includes compiling.
                self._started = time.monotonic()
                return
            self._done += n_pairs
        elapsed = time.monotonic() - self._started
        if elapsed >= TRIAL and threading.get_ident() == self._caller:
            self._caller = None
            if (seconds := elapsed * self._left / self._done) > SLOW:
                warn(
                    f"This exact silhouette will take about {seconds / 60:,.0f} minutes. "
                    "estimate_silhouette(X, labels) is far faster, and gives its standard error."
                )
