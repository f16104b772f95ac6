"""The label that a cell stands for. Each rule is given a column's distinct cells, as Arrow text."""

import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import shortened
from fastcluster_metrics._labels.encoding import encode
from fastcluster_metrics._labels.labelling import Labelling, TextDecoder
from fastcluster_metrics._labels.spelling import label_of
from fastcluster_metrics._labels.values import label_array

from .header import NULLS
from .rows import LabelParser, is_empty

ZEROS = "0.0", "-0.0", f"{0.0:.18e}", f"{-0.0:.18e}"  # Rounding gives a zero either sign.


def as_names(cells: Any, name: str) -> Labelling:
    """For the names that a tool gave its clusters: one called NA is like any other."""

    def decode(used: Any) -> Any:
        return label_array(list(map(label_of, cells.take(used).to_pylist())))

    def may_have_noise() -> bool:
        return bool(pc.any(pc.starts_with(cells, "-1")).as_py())

    codes = np.arange(len(cells))
    codes[np.asarray(is_empty(cells))] = -1
    if pc.any(pc.match_substring_regex(cells, r"^-?\d+\.(0|\d{18}e)")).as_py():
        if len(zeros := np.flatnonzero(pc.is_in(cells, pa.array(ZEROS)))):
            codes[zeros] = zeros[0]
        _check_one_spelling(cells.take(np.unique(codes[codes >= 0])).to_pylist())
    return Labelling(codes, TextDecoder(decode, may_have_noise), -1)


def as_written(cells: Any, name: str) -> Labelling:
    """For text, which has no null of its own. An accent may be a character by itself, or not."""
    labelling, firsts = as_names(cells, name), dict[str, int]()
    labelling.codes[np.asarray(pc.is_in(cells, pa.array(NULLS)))] = -1
    places = np.flatnonzero(pc.invert(pc.string_is_ascii(cells)).fill_null(False))
    for place, cell in zip(places.tolist(), cells.take(places).to_pylist(), strict=True):
        labelling.codes[place] = firsts.setdefault(unicodedata.normalize("NFC", cell), place)
    return labelling


def as_stored(kind: Any) -> LabelParser:
    """For a column of this Arrow type: a number means what it does in Python."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        return as_written
    return lambda cells, name: encode(cells.cast(kind), name, Context(1))


def _check_one_spelling(labels: list[str]) -> None:
    if twice := spelled_twice(labels, map(label_of, labels)):
        raise ValueError(
            f"the labels {both(*twice[0])} could be one cluster or two. Write each number in one "
            "way."
        )


def spelled_twice(labels: list[str], forms: Iterable[object]) -> list[tuple[str, str]]:
    """Pairs of different labels that have one form."""
    firsts: dict[object, str] = {}
    pairs = ((firsts.setdefault(form, x), x) for x, form in zip(labels, forms, strict=True))
    return [(first, label) for first, label in pairs if first != label]


def both(one: str, other: str) -> str:
    """Two labels for a message, in which they must not look alike."""
    return f"{shortened(one)} and {shortened(other)}".encode("ascii", "backslashreplace").decode()
