"""Standard error: a line for each note, warning and error, with the library's options as flags."""

import argparse
import logging
import re
import shlex
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from fastcluster_metrics import Labels
from fastcluster_metrics._api.reading import Pattern
from fastcluster_metrics._display import printable
from fastcluster_metrics._messages import Message, Setting, one_of

_FLAGS = {"n_threads": "threads", "unit": "intervals", "noise": "noise-pred"}


def as_flags(advised: Setting, prefix: str = "") -> str:
    """The one place where an option is spelled as a flag."""

    def flag(option: str, value: Any) -> str:
        name = _FLAGS.get(option, option.replace("_", "-"))
        if value is None or value is False:
            return f"--{prefix}no-{name}"
        if value is True or value == []:
            return f"--{prefix}{name}"
        is_choice = isinstance(value, list)
        if isinstance(value, list | tuple):
            value = one_of(value) if isinstance(value, list) else ",".join(value)
        return f"--{prefix}{name} {value if is_choice else shlex.quote(str(value))}"

    flags = map(flag, advised.options, advised.options.values())
    return (" " if advised.file else " and ").join(flags)


class Messages(logging.Handler):
    def __init__(self, arguments: argparse.Namespace) -> None:
        super().__init__()
        self._quiet, self._said = arguments.quiet, set[str]()
        self._has_only_runs = arguments.stability or arguments.pairwise
        self._files: Sequence[Labels] = arguments.files
        self._is_suite, self._layouts = arguments.is_suite, set[str]()
        self.shows_progress = not arguments.quiet and sys.stderr.isatty()

    @contextmanager
    def showing(self) -> Iterator[None]:
        """Show the library's warnings, and its notes on what it has read."""
        logger = logging.getLogger("fastcluster_metrics")
        with warnings.catch_warnings(), ExitStack() as restore:
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = lambda message, *_, **__: self.say("warning: ", message)
            restore.callback(logger.setLevel, logger.level)
            restore.callback(logger.removeHandler, self)
            logger.setLevel(logging.INFO)
            logger.addHandler(self)
            yield

    def emit(self, record: logging.LogRecord) -> None:
        """Of a suite's files that were understood alike, only the first is told of."""
        text = record.getMessage()
        if not self._is_suite:
            self.note(text)
        elif (layout := re.sub(r"\d[\d,]*", "", text.rpartition(": ")[2])) not in self._layouts:
            self._layouts.add(layout)
            self.note(f"{text} (and so for all files like it)")

    def note(self, text: str) -> None:
        if not self._quiet:
            self.say(text)

    def say(self, *parts: object) -> None:
        """Each line is said once, since a fault of a file concerns each of its runs."""
        if (line := printable(self.spelled(*parts))) not in self._said:
            self._said.add(line)
            print(f"\r\x1b[K{line}" if self.shows_progress else line, file=sys.stderr)

    def spelled(self, *parts: object) -> str:
        return Message(*parts).spelled(self._as_flags)

    def _as_flags(self, advised: Setting) -> str:
        """Advice for one file must leave the reading of the others as it is."""
        options, truth = advised.options, self._files[0] if self._files else None
        if self._has_only_runs and "noise_true" in options:  # --noise-pred names every run's.
            return as_flags(Setting({x: y for x, y in options.items() if x != "noise_true"}))
        if not advised.file or not truth or options.keys() & {"overlap", "flatten"}:
            return as_flags(advised)
        if self._is_suite:  # The advice is for all the files of one side.
            return as_flags(advised, "truth-" if Pattern(truth).has(advised.file[0]) else "")
        is_truth = advised.file == (truth.path, truth.part) and not self._has_only_runs
        has_other_runs = len(self._files) > 2 - self._has_only_runs
        if is_truth:
            for_all = f" ({as_flags(advised)} for every file)" if advised.suits_all_files else ""
            return as_flags(advised, "truth-") + for_all
        if "format" in options and has_other_runs:
            others = as_flags(Setting({x: y for x, y in options.items() if x != "format"}))
            return f"it as {options['format']}:{advised.file[0]} {others}".rstrip()
        nouns = {option.removesuffix("_rows") for option in options}
        stated = {} if self._has_only_runs else truth.options
        kept = {
            x: y
            for x, y in stated.items()
            if x.removesuffix("_rows") in nouns and options.get(x) != y
        }
        flags = as_flags(advised), as_flags(Setting(kept, advised.file), "truth-")
        alone = "(in a call without the other runs)" if has_other_runs else ""
        return " ".join(filter(None, [*flags, alone]))
