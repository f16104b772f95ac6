"""The entry point."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.abc import MetaPathFinder
from importlib.util import find_spec

from fastcluster_metrics import compile_kernels
from fastcluster_metrics._errors import missing
from fastcluster_metrics._registry import REGISTRY

from .parsing import known_metrics, parse

_BETTER = {
    "max": "higher is better",
    "min": "lower is better",
    None: "describes, and does not judge",
}


def main(words: Sequence[str] | None = None) -> int:
    if words is None:
        _start_and_exit_sooner()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may not fit its encoding.
    try:
        with ExitStack() as handlers:
            _stop_as_on_ctrl_c(handlers)
            status = _run(words)
            sys.stdout.flush()
            return status
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    except OSError as error:  # The errors of every other file were worded already.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it again.
        if isinstance(error, BrokenPipeError):  # The reader, such as `head`, has seen enough.
            return 141
        print(f"error: standard output: {error.strerror}.", file=sys.stderr)
        return 2


class _WithoutPandas(MetaPathFinder):
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _start_and_exit_sooner() -> None:
    """Only for a process of our own. A short command is mostly its start and its exit."""
    sys.meta_path.insert(0, _WithoutPandas())  # Arrow imports it if it can, but needs none of it.
    gc.set_threshold(100_000)  # Loading Numba makes many objects, and little garbage.
    atexit.register(gc.freeze)  # A last collection would free only what the exit does.


def _stop_as_on_ctrl_c(handlers: ExitStack) -> None:
    """Unwinding the stack removes the temporary files. A signal that `nohup` ignores stays so."""
    for number in signal.SIGTERM, getattr(signal, "SIGHUP", None):
        if number and signal.getsignal(number) != signal.SIG_IGN:
            earlier = signal.signal(number, signal.default_int_handler)
            handlers.callback(signal.signal, number, earlier)


def _run(words: Sequence[str] | None) -> int:
    arguments = parse(words)
    if arguments.compile:
        compile_kernels(progress=sys.stderr.isatty())
        return 0
    if arguments.list_metrics:
        rows = [(name, _BETTER[REGISTRY[name].best]) for name in known_metrics(arguments)[0]]
        width = max(len(name) for name, _ in rows)
        print("\n".join(f"{name:<{width}} {better}" for name, better in rows))
        return 0
    needs = {"pyarrow": "cli"}
    needs |= (
        {"matplotlib": "plot"}
        if arguments.plot or arguments.writes_page or arguments.draws_diff
        else {}
    )
    needs |= {"distributed": "dask"} if arguments.scheduler else {}
    for module, extra in needs.items():
        if not find_spec(module):
            print(f"error: {missing(module, extra)}", file=sys.stderr)
            return 2
    from .job import run

    return run(arguments)
