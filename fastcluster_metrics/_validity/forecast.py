"""How long a quadratic index will take."""

import threading
import time

from fastcluster_metrics._context import Advance
from fastcluster_metrics._errors import warn

SLOW = 120.0  # seconds in all, past which the caller is warned
TRIAL = 0.5  # seconds of work from which the rest is forecast


class Forecast:
    """Passes the progress on to a bar, and warns once if the whole will take long."""

    def __init__(self, n_pairs: int, show: Advance, warning: str) -> None:
        """`warning` has {} in place of the minutes."""
        self._warning = warning
        self._left, self._show, self._done = n_pairs, show, 0
        self._started: float | None = None
        self._caller: int | None = threading.get_ident()  # None once the forecast is made
        self._lock = threading.Lock()

    def advance(self, n_pairs: int) -> None:
        with self._lock:
            self._show(min(n_pairs, self._left))
            self._left = max(0, self._left - n_pairs)
            if self._started is None:  # The first step includes compiling.
                self._started = time.monotonic()
                return
            self._done += n_pairs
        elapsed = time.monotonic() - self._started
        if elapsed >= TRIAL and threading.get_ident() == self._caller:
            self._caller = None
            if (seconds := elapsed * self._left / self._done) > SLOW:
                warn(self._warning.replace("{}", f"{seconds / 60:,.0f}", 1))

    def finish(self) -> None:
        """Bounds may rule out more pairs than was forecast."""
        self._show(self._left)
