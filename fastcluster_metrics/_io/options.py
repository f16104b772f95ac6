"""A file argument, and the flags that say how to read it."""

import argparse
import itertools
import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from .formats import FORMATS

Role = Literal["run", "truth", "points"]

STANDARD_INPUT = "-"
_SHARED_FLAGS = (
    "format",
    "skip",
    "encoding",
    "id_column",
    "label_column",
    "weight_column",
    "group_column",
    "label_separator",
)


class FileArgument(NamedTuple):
    """[NAME=][FORMAT:]PATH[:PART]"""

    path: str
    part: str = ""
    format: str = ""
    name: str = ""

    @classmethod
    def of(cls, word: str) -> "FileArgument":
        """The reading with the longest path that exists, since a path may hold = and : too."""
        readings = []
        for equals in [-1, *(place for place, x in enumerate(word) if x == "=")]:
            name, rest = word[: max(equals, 0)], word[equals + 1 :]
            prefix, _, tail = rest.partition(":")
            for format_, text in [("", rest), *[(prefix, tail)] * (prefix in FORMATS)]:
                ends = [len(text), *(place for place, x in enumerate(text) if x == ":")]
                readings += [cls(text[:end], text[end + 1 :], format_, name) for end in ends]
        found = [x for x in readings if x.path == STANDARD_INPUT or os.path.lexists(x.path)]
        # A file named like a format must not hide the prefix.
        found = [x for x in found if x.path not in FORMATS or not x.part] or found
        prefix, _, tail = word.rpartition("=")[2].partition(":")
        if not found and prefix.isalpha() and prefix not in FORMATS and os.path.exists(tail):
            raise ValueError(f"{prefix!r} is no file, and no format: {', '.join(FORMATS)}.")
        return max(found, key=lambda x: len(x.path), default=cls(word))

    @property
    def title(self) -> str:
        return self.name or ":".join(filter(None, [self.path, self.part]))

    def run_names(self, columns: Sequence[str]) -> list[str]:
        if len(columns) > 1 or (columns and "*" in self.part and not self.name):
            return [f"{self.name or self.path}:{column}" for column in columns]
        return [self.title]


class Options(NamedTuple):
    """How to read one file. The points take the flags of the truth."""

    argument: FileArgument = FileArgument("")
    role: Role = "run"
    by_position: bool = False
    flatten: bool = False
    format: str | None = None
    header: bool | None = None
    header_rows: int | None = None  # if their number was given
    skip: int = 0
    encoding: str = "utf-8"
    id_column: str | None = None
    label_column: str | None = None
    weight_column: str | None = None
    group_column: str | None = None
    label_separator: str | None = None
    noise: Sequence[str] = ()  # as typed
    overlap: str | None = None
    inherits_label_column: bool = False  # The truth has it from a flag that is meant for the runs.
    is_only_file: bool = False  # The truth and all runs are its columns, so they need no ids.
    has_other_runs: bool = False  # in other files
    truth_flags: Sequence[str] = ()  # that say how the truth was read

    @classmethod
    def of(cls, arguments: argparse.Namespace, file: FileArgument, role: Role) -> "Options":
        given, prefixes = vars(arguments), [""] if role == "run" else ["", "truth_"]
        chosen = {}
        for prefix, name in itertools.product(prefixes, _SHARED_FLAGS):
            if given[prefix + name] is not None:
                chosen[name] = given[prefix + name]
        for prefix in prefixes:
            header, n_rows = given[f"{prefix}header"], given[f"{prefix}header_rows"]
            if header is not None or n_rows is not None:
                chosen |= {"header": header or bool(n_rows), "header_rows": n_rows}
        if role == "points":
            chosen["label_column"] = arguments.truth_label_column
        if file.part:
            chosen["label_column"] = None if file.part == "*" else file.part
        if file.format:
            chosen["format"] = file.format
        chosen |= {"overlap": arguments.overlap, "flatten": arguments.flatten}
        chosen["is_only_file"] = not arguments.overlap and all(
            x.path == file.path and x.part not in ("", "*") and not x.format
            for x in arguments.files
        )
        chosen["has_other_runs"] = role == "run" and len(arguments.files) > 2
        if role == "truth":
            chosen["inherits_label_column"] = not (file.part or arguments.truth_label_column)
        noise = arguments.noise_pred if role == "run" else arguments.noise_true
        return cls(file, role, arguments.align == "position", noise=noise or (), **chosen)

    @property
    def part(self) -> str:
        return self.argument.part

    def flag(self, *flags: str) -> str:
        """Flags such as "skip 2", spelled so that they leave the other files' reading as it is."""
        if flags[0].startswith("format ") and (self.has_other_runs or self.argument.format):
            return f"it as {flags[0].split()[1]}:{self.argument.path}"
        if self.role != "run":
            return " ".join(f"--truth-{x}" for x in flags)
        nouns = {x.split()[0].removeprefix("no-").removesuffix("-rows") for x in flags}
        kept = [x for x in self.truth_flags if x not in flags and any(noun in x for noun in nouns)]
        alone = ["(in a call without the other runs)"] * self.has_other_runs
        return " ".join([*(f"--{x}" for x in flags), *(f"--truth-{x}" for x in kept), *alone])

    def flags(self, *flags: str) -> str:
        """`flag`, and for the truth, the spelling for files that are all alike."""
        shared = " ".join(f"--{x}" for x in flags)
        return self.flag(*flags) + (f" ({shared} for every file)" if self.role == "truth" else "")

    def choosing_labels(self) -> str:
        return f"FILE:COLUMN or {self.flag('label-column')}"
