"""The label that a cell stands for. Each rule is given a column's distinct cells, as Arrow text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import shortened, warn
from fastcluster_metrics._labels.arrays import with_nulls
from fastcluster_metrics._labels.encoding import encode
from fastcluster_metrics._labels.findings import FRACTIONAL
from fastcluster_metrics._labels.labelling import Labelling, TextDecoder
from fastcluster_metrics._labels.spelling import is_number, label_of
from fastcluster_metrics._labels.values import infinite, label_array
from fastcluster_metrics._messages import setting

from .header import NULLS
from .rows import LabelParser, is_empty

_ZEROS = "0.0", "-0.0", f"{0.0:.18e}", f"{-0.0:.18e}"  # Rounding gives a zero either sign.
_INFINITY = re.compile(r"(?i)[-+]?inf(inity)?")
_LIKE_NULLS = "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None"
_MOST_INSPECTED = 100_000  # labels. Only a short list may have been edited by hand.


def as_names(cells: Any, name: str, noise: Sequence[str]) -> Labelling:
    """For the names that a tool gave its clusters: one called NA is like any other."""
    if pc.any(pc.match_substring_regex(cells, r"^-?\d+\.0")).as_py():
        _check_spellings(cells.drop_null().to_pylist())
    return _as_labels(cells)


def as_groups(cells: Any, name: str, noise: Sequence[str]) -> Labelling:
    """For the names of groups, among which NA is an item that has none."""
    labelling = as_names(cells, name, noise)
    labelling.codes[np.asarray(pc.is_in(cells, pa.array(NULLS)))] = -1
    return labelling


def _as_labels(cells: Any) -> Labelling:
    def decode(used: Any) -> Any:
        return label_array(list(map(label_of, cells.take(used).to_pylist())))

    def may_have_noise() -> bool:
        return bool(pc.any(pc.starts_with(cells, "-1")).as_py())

    codes = np.arange(len(cells))
    codes[np.asarray(is_empty(cells))] = -1
    return Labelling(codes, TextDecoder(decode, may_have_noise), -1)


def as_written(cells: Any, name: str, noise: Sequence[str]) -> Labelling:
    """For text, which has no null of its own and no type."""
    is_null = pc.is_in(cells, pa.array([*NULLS, None]))
    labelling, filled = _as_labels(cells), cells.filter(pc.invert(is_null))
    labelling.codes[np.asarray(is_null)] = -1
    if len(zeros := np.flatnonzero(pc.is_in(cells, pa.array(_ZEROS)))):
        labelling.codes[zeros] = zeros[0]
    is_short = len(filled) <= _MOST_INSPECTED
    if is_short or pc.any(pc.match_substring_regex(filled, r"(?i)^[-+]?(\d*\.\d|inf)")).as_py():
        labels = sorted({x.lstrip("-") if x in _ZEROS else x for x in filled.to_pylist()})
        if _check_numbers(labels, name, noise):
            warn(FRACTIONAL.format(name=name))
        if is_short and (typo := _likely_typo([x for x in labels if x not in noise])):
            warn(f"{name}: {typo}")
    return labelling


def as_stored(kind: Any) -> LabelParser:
    """For a file with types: a number means what it does in Python, and the rest is text."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind

    def parser(cells: Any, name: str, noise: Sequence[str]) -> Labelling:
        if pa.types.is_integer(kind) or pa.types.is_floating(kind):
            return encode(cells.cast(kind), name, Context(1))
        if like_nulls := cells.filter(pc.is_in(cells, pa.array(NULLS[1:]))).to_pylist():
            warn(
                f"{name}: the text {like_nulls[0]!r} is read as unassigned, though the file can "
                "hold nulls. Rename it if it is a cluster."
            )
        return as_written(cells, name, noise)

    return parser


def as_codes_of(labelling: Labelling) -> LabelParser:
    """For labels that the library has encoded already."""

    def parser(cells: Any, name: str, noise: Sequence[str]) -> Labelling:
        codes = np.array(cells.fill_null("0").cast(pa.int64()))
        labels = replace(labelling, codes=codes)
        return with_nulls(labels, np.asarray(cells.is_null()), Context(1))

    return parser


def _check_numbers(labels: list[str], name: str, noise: Sequence[str]) -> bool:
    """Refuse what could mean two things. Whether all are numbers, and some are fractional."""
    numbers = [x for x in labels if is_number(x)]
    others = [x for x in labels if x not in noise and not is_number(x)]
    if numbers and others and all(map(_INFINITY.fullmatch, others)):
        raise infinite(name)
    if not any("." in x for x in numbers):
        return False
    _check_spellings(numbers)
    decimals = [x for x in numbers if "." in x]
    # In a hierarchy, 1.1 and 1.10 are two clusters.
    if twice := _spelled_twice(decimals, map(Decimal, decimals)):
        warn(f"{name}: {twice} are two clusters. If they are one, spell them alike.")
    return not others and not all(float(x).is_integer() for x in decimals)


def _check_spellings(labels: list[str]) -> None:
    if twice := _spelled_twice(labels, map(label_of, labels)):
        raise ValueError(
            f"the labels {twice} could be one cluster or two. Write each number in one way."
        )


def _spelled_twice(labels: list[str], forms: Iterable[object]) -> str:
    spellings: dict[object, str] = {}
    for label, form in zip(labels, forms, strict=True):
        if (other := spellings.setdefault(form, label)) != label:
            both = f"{shortened(other)} and {shortened(label)}"
            return both.encode("ascii", "backslashreplace").decode()  # The two may look alike.
    return ""


def _likely_typo(labels: list[str]) -> str:
    folded = (unicodedata.normalize("NFKC", x).casefold().strip(". \t") for x in labels)
    if twice := _spelled_twice(labels, folded):
        return f"{twice} are two clusters. If they are one, spell them alike."
    words = [x for x in labels if not is_number(x)]
    odd = words if len(words) == 1 < len(labels) - 1 else [x for x in words if x in _LIKE_NULLS]
    if odd:
        return (
            f"{shortened(odd[0])} is read as a label. If it means no cluster, name it with "
            f"{setting(noise_true=[])} or {setting(noise_pred=[])}."
        )
    return ""
