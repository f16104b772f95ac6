"""The labels of a file, as users have them."""

import os
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from fastcluster_metrics._context import Context
from fastcluster_metrics._display import printable
from fastcluster_metrics._errors import InputError, listed

from .handle import Handle, Use

if TYPE_CHECKING:
    from pandas import DataFrame

    from .files import File


class Labels:
    """The result of `read`: a file's runs, with their ids, weights and groups.

    It goes wherever a labelling, runs or points do. The file is read on first use, and its rows are
    then kept, except among the runs of one call, where each file is let go once it is scored.
    ``labels[name]`` is one of its runs, and its repr says how the file was understood.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("runs.csv").write_text("id,fine,coarse\\na,0,0\\nb,1,0\\nc,2,1\\n")
    >>> runs = read("runs.csv")
    >>> runs.names
    ('fine', 'coarse')
    >>> evaluate({"a": 0, "b": 0, "c": 1}, runs["coarse"])["ari"]
    1.0
    """

    __slots__ = ("_handle",)

    def __init__(self, _handle: Any = None, /) -> None:
        if type(_handle) is not Handle:
            raise TypeError("Make Labels with read(path).")
        self._handle = _handle

    @property
    def path(self) -> str:
        """The file, without any name, format or part that came with it."""
        return self._handle.options.argument.path

    @property
    def part(self) -> str:
        """The columns or the dataset that came after the path, or else ""."""
        return self._handle.options.part

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each run: that of its column, or else that of the file."""
        return tuple(column.name for column in self._handle.columns(Use(Context())))

    @property
    def titles(self) -> tuple[str, ...]:
        """What each run is called among those of several files, such as "runs.csv:leiden"."""
        return tuple(
            column.title for column in self._handle.columns_of(self._last_read, Use(Context()))
        )

    @property
    def _last_read(self) -> "File":
        """A call may have read the file in its own way, such as by position."""
        return self._handle.last_read or self._handle.file(Use(Context()))

    @property
    def options(self) -> dict[str, Any]:
        """The keywords of `read` that state what was guessed of a text file, where that is sure."""
        return self._last_read.stated_options()

    def __getitem__(self, names: str | list[str]) -> "Labels":
        chosen, known = (names,) if isinstance(names, str) else tuple(names), self.names
        for name in chosen or [""]:
            if name not in known:
                raise KeyError(
                    f"{name!r} is not among the runs of {self.path}: {listed(known)}. A column "
                    "that was taken for the ids is read as a run with PATH:COLUMN."
                )
        return Labels(self._handle._replace(chosen=chosen))

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def to_pandas(self, *, details: bool = False) -> "DataFrame":
        """Copy the labels into pandas.

        Parameters
        ----------
        details : bool, default=False
            Whether to add the columns ``weight`` and ``group``, if the file has those.

        Returns
        -------
        pandas.DataFrame
            A column for each run, and a row for each item, indexed by any ids. A cell that lists
            several labels gives a list.

        Examples
        --------
        >>> from pathlib import Path
        >>> _ = Path("run.tsv").write_text("id\\tcluster\\nseq1\\t7\\nseq2\\t9\\n")
        >>> read("run.tsv").to_pandas()["cluster"].to_dict()
        {'seq1': 7, 'seq2': 9}
        """
        columns = self._handle.columns(Use(Context(), is_whole=True))
        from .frames import frame_of

        return frame_of(columns, details)

    def __repr__(self) -> str:
        try:
            summary = self._handle.file(Use(Context())).summary
        except InputError as error:  # The file may still hold points.
            return printable(f"<Labels that cannot be read as runs. {error}>")
        chosen = f"; only {listed(self._handle.chosen)}" if self._handle.chosen else ""
        return printable(f"<Labels of {self.path}: {summary}{chosen}>")


def is_file(source: Any) -> bool:
    return _is_file_type(source.__class__)


@lru_cache(maxsize=256)
def _is_file_type(kind: type) -> bool:
    return issubclass(kind, str | Labels | os.PathLike)


def handle_of(source: Any) -> Handle | None:
    """None for anything that names no file."""
    if isinstance(source, Labels):
        return source._handle
    return Handle.of(source) if is_file(source) else None
