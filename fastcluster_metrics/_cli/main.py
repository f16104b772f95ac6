"""The entry point."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib.util import find_spec

from fastcluster_metrics._metrics.registry import METRICS

from .arguments import parse

_BETTER = {
    "max": "higher is better",
    "min": "lower is better",
    None: "describes, and does not judge",
}


def main(words: Sequence[str] | None = None) -> int:
    arguments = parse(words)
    if arguments.list_metrics:
        print("\n".join(f"{name:<18} {_BETTER[metric.best]}" for name, metric in METRICS.items()))
        return 0
    needs = {"duckdb": "cli", "rich": "cli", **({"matplotlib": "plot"} if arguments.plot else {})}
    for module, extra in needs.items():
        if not find_spec(module):
            print(
                f'error: {module} is missing. In the clone, run: pip install ".[{extra}]"',
                file=sys.stderr,
            )
            return 2

    # Like Ctrl-C, a request to stop unwinds the stack, which removes the temporary files.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        from .job import run

        return run(arguments)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    finally:
        signal.signal(signal.SIGTERM, earlier)
