"""Reading labels from files."""

import io
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from fastcluster_metrics._errors import ArgumentError, check_choice
from fastcluster_metrics._io.formats import FORMATS
from fastcluster_metrics._io.handle import Handle
from fastcluster_metrics._io.labels import Labels
from fastcluster_metrics._io.options import SEPARATORS, IfPresent, OnlyOverlap
from fastcluster_metrics._io.patterns import Pattern, has_fields
from fastcluster_metrics._messages import Message, setting
from fastcluster_metrics._table.typed import TypedLabels

# What the command needs, beside `read`, to say what its flags mean.
__all__ = ["FORMAT_NAMES", "SEPARATORS", "IfPresent", "OnlyOverlap", "TypedLabels", "read"]
__all__ += ["Pattern", "has_fields"]

FORMAT_NAMES = tuple(FORMATS)
_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?([KMGT])(?:(I)?B)?")


def read(
    source: str | os.PathLike[str],
    /,
    *,
    format: str | None = None,
    header: bool | None = None,
    header_rows: int | None = None,
    skip: int = 0,
    skip_footer: int | None = None,
    separator: str | None = None,
    encoding: str = "utf-8",
    id_column: str | int | None = None,
    label_column: str | int | Sequence[str | int] | None = None,
    weight_column: str | int | None = None,
    group_column: str | int | None = None,
    label_separator: str | None = None,
    overlap: Literal["drop"] | None = None,
    cluster_names: bool | None = None,
    two_tables: bool | None = None,
    verbatim: bool = False,
    flatten: bool = False,
    memory_limit: str | int = "1GB",
) -> Labels:
    """Name a file of labels or points, and say how to read it.

    A path goes wherever a labelling, runs or points do, so this is needed only for its options, or
    to read a file once for several calls. The manual's page on reading files has the formats.

    Parameters
    ----------
    source : str or path-like
        A str is ``[NAME=][FORMAT:]PATH[:PART]``, where PART chooses columns or a dataset, as in
        "cells.h5ad:leiden_*". A `pathlib.Path` is only a path.
    format : str, optional
        Such as "table", "mmseqs" or "members". Most formats are recognised.
    header : bool, optional
        Whether the first row has names. By default the rows tell, or else an error asks.
    header_rows : int, optional
        The number of rows in the header, of which the first has the names.
    skip : int, default=0
        How many lines to ignore at the top.
    skip_footer : int, optional
        How many rows to ignore at the end, not counting empty ones. By default a last row that
        looks like a total is refused, and 0 keeps it.
    separator : {"tab", "comma", "semicolon", "bar", "space", "any"}, optional
        What stands between cells or members, or with ``format="labels"``, between the labels on a
        line. "any" is for members between blanks and commas. By default the first lines tell.
    encoding : str, default="utf-8"
        A name that `open` takes. None is detected.
    id_column, label_column, weight_column, group_column : str or int, optional
        A name, or a number from 1. `label_column` may be a list. By default the first column has
        the ids, and every other is a run. Weights and groups may be in the truth's file or a run's.
    label_separator : str, optional
        The text between the labels in one cell. "" keeps each cell whole.
    overlap : {"drop"}, optional
        "drop" makes an id that has several labels unassigned. By default it is refused, except by
        `evaluate_overlapping`.
    cluster_names : bool, optional
        Whether each line of members starts with its cluster's name, though it has no colon.
    two_tables : bool, optional
        Whether the two columns of pairs hold the ids of two tables. Their items are then named
        "left:ID" and "right:ID".
    verbatim : bool, default=False
        Whether each different cell, or colour of an image, is a label, however doubtful it looks.
    flatten : bool, default=False
        Whether every entry of an array is an item of one clustering, whatever the array looks like.
    memory_limit : str or int, default="1GB"
        A size such as "500MB", or bytes. Rows that do not fit go to a temporary file, and are
        joined a part at a time.

    Returns
    -------
    Labels
        The file is read on first use, so its faults are raised then, as `ValueError`.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("truth.csv").write_text("id,kind,reads\\na,x,2\\nb,x,1\\nc,y,1\\n")
    >>> _ = Path("found.txt").write_text("a b\\nc\\n")
    >>> scores = evaluate(read("truth.csv", weight_column="reads"), "members:found.txt")
    >>> scores["ari"], scores.n_items
    (1.0, 4)
    """
    if not isinstance(source, str | os.PathLike):
        raise ArgumentError(f"read takes a path, not a {type(source).__name__}.")
    if format is not None:
        check_choice("format", format, FORMATS)
    if overlap is not None:
        check_choice("overlap", overlap, ["drop"])
    if separator is not None:
        separator = SEPARATORS.get(separator, separator)
        if separator not in SEPARATORS.values():
            check_choice("separator", separator, SEPARATORS)
    counts = {"skip": skip, "skip_footer": skip_footer or 0, "header_rows": header_rows or 0}
    for name, count in counts.items():
        if not isinstance(count, int) or count < 0:
            raise ArgumentError(f"{name} must be a whole number from 0, not {count!r}.")
    if header_rows is not None:
        if header is not None and header != bool(header_rows):
            raise ArgumentError(
                Message(
                    f"{setting(header_rows=[])} contradicts {setting(header=header)}. Give one."
                )
            )
        header = bool(header_rows)
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError as error:
        raise ArgumentError(str(error)) from None
    columns = {"id_column": id_column, "label_column": label_column}
    columns |= {"weight_column": weight_column, "group_column": group_column}
    return Labels(
        Handle.of(
            source,
            format=format,
            header=header,
            header_rows=header_rows,
            skip=skip,
            skip_footer=skip_footer,
            separator=separator,
            encoding=encoding,
            label_separator=label_separator,
            overlap=overlap,
            cluster_names=cluster_names,
            two_tables=two_tables,
            verbatim=verbatim,
            flatten=flatten,
            memory_limit=_in_bytes(memory_limit),
            **{name: _as_text(column) for name, column in columns.items()},
        )
    )


def _as_text(column: Any) -> str | None:
    """Columns as they are written after a path."""
    if column is None or isinstance(column, str):
        return column
    return ",".join(map(str, column)) if isinstance(column, Iterable) else str(column)


def _in_bytes(size: Any) -> float:
    if isinstance(size, int | float) and size > 0:
        return size
    if not isinstance(size, str) or not (found := _SIZE.fullmatch(size.upper())):
        raise ArgumentError(
            Message(f"{setting(memory_limit=[])} must be a size such as 500MB or 4GB.")
        )
    return float(found[1]) * float(1024 if found[3] else 1000) ** " KMGT".index(found[2])
