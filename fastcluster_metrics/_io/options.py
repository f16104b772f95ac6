"""How a file is named, and the options that say how to read it."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from fastcluster_metrics._files import STANDARD_INPUT
from fastcluster_metrics._messages import Setting

from .formats import FORMATS

SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " ", "any": " ,"}
SEPARATOR_NAMES = {marks: name for name, marks in SEPARATORS.items()}


class FileArgument(NamedTuple):
    """[NAME=][FORMAT:]PATH[:PART]"""

    path: str
    part: str = ""
    format: str = ""
    name: str = ""

    @classmethod
    def of(cls, word: str, exists: Callable[[str], object] = os.path.lexists) -> "FileArgument":
        """The reading with the longest path that exists, since a path may hold = and : too."""
        readings = []
        for equals in [-1, *(place for place, x in enumerate(word) if x == "=")]:
            name, rest = word[: max(equals, 0)], word[equals + 1 :]
            prefix, _, tail = rest.partition(":")
            for format_, text in (
                [("", rest), (prefix, tail)] if prefix in FORMATS else [("", rest)]
            ):
                ends = [len(text), *(place for place, x in enumerate(text) if x == ":")]
                readings += [cls(text[:end], text[end + 1 :], format_, name) for end in ends]
        found = [x for x in readings if x.path == STANDARD_INPUT or exists(x.path)]
        # A file named like a format must not hide the prefix.
        found = [x for x in found if x.path not in FORMATS or not x.part] or found
        prefix, _, tail = word.rpartition("=")[2].partition(":")
        if not found and prefix.isalpha() and prefix not in FORMATS and os.path.exists(tail):
            raise ValueError(f"{prefix!r} is no file, and no format: {', '.join(FORMATS)}.")
        return max(found, key=lambda x: len(x.path), default=cls(word))

    @property
    def title(self) -> str:
        return self.name or ":".join(filter(None, [self.path, self.part]))

    def run_name(self, column: str, n_columns: int) -> str:
        is_told_apart = n_columns > 1 or (column and "*" in self.part and not self.name)
        return f"{self.name or self.path}:{column}" if is_told_apart else self.title

    def column_name(self, names: Sequence[str], index: int) -> str:
        """The name that a file with these runs gives one, or else that of the file."""
        if names[1:] or (names and names != ["1"]):
            return names[index]
        return self.run_name(names[index] if names else "", len(names))


class IfPresent(str):
    """The name of a column that a file may lack, as one name is given for several files."""


class OnlyOverlap(str):
    """The value of `overlap` where no other item may be unassigned, whatever the policy allows."""


class Options(NamedTuple):
    """How to read one file."""

    argument: FileArgument = FileArgument("")
    format: str | None = None
    header: bool | None = None
    header_rows: int | None = None  # if their number was given
    skip: int = 0
    skip_footer: int | None = None
    separator: str | None = None  # the characters, of which a space stands for any blanks
    encoding: str = "utf-8"
    id_column: str | None = None
    label_column: str | None = None
    weight_column: str | None = None
    group_column: str | None = None
    label_separator: str | None = None
    overlap: str | None = None
    cluster_names: bool | None = None
    two_tables: bool | None = None
    verbatim: bool = False
    flatten: bool = False
    memory_limit: float = 1e9  # bytes
    # The function that is given the file adds these.
    by_position: bool = False
    holds_points: bool = False
    is_only_file: bool = False  # The truth and all runs are its columns, so they need no ids.
    is_beside_no_ids: bool = False  # The truth has none.

    def with_argument(self, argument: FileArgument) -> "Options":
        """Its part and its format come before the options that say the same."""
        columns = None if argument.part == "*" else argument.part or self.label_column
        format_ = argument.format or self.format
        return self._replace(argument=argument, label_column=columns, format=format_)

    @property
    def part(self) -> str:
        return self.argument.part

    @property
    def may_lack_label_column(self) -> bool:
        return isinstance(self.label_column, IfPresent)

    def separator_in(self, text: str) -> str:
        """For a format whose cells hold no separator, or a line of names."""
        return (self.separator or next(filter(text.__contains__, "\t,;"), ","))[0]

    def advice(self, **options: Any) -> str:
        """Options for this file, to be put into a message."""
        return self._advice(options, suits_all_files=False)

    def advice_for_all(self, **options: Any) -> str:
        """`advice` that also holds for a call's other files, if they are like this one."""
        return self._advice(options, suits_all_files=True)

    def _advice(self, options: dict[str, Any], suits_all_files: bool) -> str:
        path, part, prefix, _ = self.argument
        if "format" in options and prefix:  # A prefix comes before the option.
            others = {name: value for name, value in options.items() if name != "format"}
            more = f" with {self._advice(others, suits_all_files)}" if others else ""
            return f"it as {options['format']}:{path}{more}"
        return Setting(options, (path, part), suits_all_files).marked()

    def choosing_labels(self) -> str:
        return f"FILE:COLUMN or {self.advice(label_column=[])}"
