"""The label that a cell stands for. Each rule is given a column's distinct cells, as Arrow text."""

import itertools
import math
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
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.findings import FRACTIONAL
from fastcluster_metrics._labels.labelling import Labelling, TextDecoder
from fastcluster_metrics._labels.pairing import encode
from fastcluster_metrics._labels.values import Label, infinite, kinds, label_array
from fastcluster_metrics._table.policy import Policy

from .header import NULLS
from .rows import Meaning, is_empty

# As people, pandas and np.savetxt write whole numbers. 007 is not one.
_INTEGER = re.compile(r"0|-?[1-9]\d{0,29}", re.ASCII)
_WHOLE_FLOAT = re.compile(r"-?(0|[1-9]\d{0,14})\.0++|-?\d\.\d{18}e\+0\d", re.ASCII)
_NUMBER = re.compile(r"[-+]?(\d{1,99}\.?\d{0,99}|\.\d{1,99})([eE][-+]?\d{1,3})?", re.ASCII)
_ZEROS = "0.0", "-0.0", f"{0.0:.18e}", f"{-0.0:.18e}"  # Rounding gives a zero either sign.
_INFINITY = re.compile(r"(?i)[-+]?inf(inity)?")
_LIKE_NULLS = "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None"
_MOST_INSPECTED = 100_000  # labels. Only a short list may have been edited by hand.


def label_of(text: str) -> Label:
    """A whole number is the label that it is in an array. Anything else is text."""
    if _INTEGER.fullmatch(text):
        return int(text)
    if _WHOLE_FLOAT.fullmatch(text) and float(text).is_integer():
        return int(float(text))
    return text


def with_noise(policy: Policy, typed: Sequence[str] | None, axis: Axis) -> Policy:
    """With the labels that were typed, in the form in which this side holds its labels."""
    labels = []
    for text in typed or ():
        label, pieces = _as_held(text, axis), [x.strip() for x in text.split(",")]
        if pieces[1:] and axis.position(label) is None:
            if all(map(_NUMBER.fullmatch, pieces)):
                labels += [_as_held(piece, axis) for piece in pieces]
                continue
            if any(axis.position(_as_held(piece, axis)) is not None for piece in pieces):
                warn(f"No label is {shortened(text)}. For several noise labels, repeat the flag.")
        labels.append(label)
    labels = list(dict.fromkeys(labels))
    return policy._replace(noise=tuple(labels) if labels[1:] else next(iter(labels), None))


def _as_held(text: str, axis: Axis) -> Label:
    forms: list[Label] = [label_of(text), text, text.encode()]
    forms += [float(text)] if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else []
    present = (form for form in forms if axis.position(form) is not None)
    # If it does not occur, any form of the right kind says so without an error.
    fitting = (form for form in forms if kinds(label_array([form])) & kinds(axis.labels))
    return next(itertools.chain(present, fitting, forms))


def as_names(cells: Any, name: str, noise: Sequence[str]) -> Labelling:
    """For the names that a tool gave its clusters: one called NA is like any other."""
    if pc.any(pc.match_substring_regex(cells, r"^-?\d+\.0")).as_py():
        _check_spellings(cells.drop_null().to_pylist())
    return _as_labels(cells)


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
        if is_short and (slip := _slip([x for x in labels if x not in noise])):
            warn(f"{name}: {slip}")
    return labelling


def as_stored(kind: Any) -> Meaning:
    """For a file with types: a number means what it does in Python, and the rest is text."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind

    def meaning(cells: Any, name: str, noise: Sequence[str]) -> Labelling:
        if pa.types.is_integer(kind) or pa.types.is_floating(kind):
            return encode(cells.cast(kind), name, Context(1))
        if like_nulls := cells.filter(pc.is_in(cells, pa.array(NULLS[1:]))).to_pylist():
            warn(
                f"{name}: the text {like_nulls[0]!r} is read as unassigned, though the file can "
                "hold nulls. Rename it if it is a cluster."
            )
        return as_written(cells, name, noise)

    return meaning


def as_codes_of(labelling: Labelling) -> Meaning:
    """For labels that the library has encoded already."""

    def meaning(cells: Any, name: str, noise: Sequence[str]) -> Labelling:
        codes = np.array(cells.fill_null("0").cast(pa.int64()))
        labels = replace(labelling, codes=codes)
        return with_nulls(labels, np.asarray(cells.is_null()), Context(1))

    return meaning


def _check_numbers(labels: list[str], name: str, noise: Sequence[str]) -> bool:
    """Refuse what could mean two things. Whether all are numbers, and some are fractional."""
    numbers = [x for x in labels if _NUMBER.fullmatch(x)]
    others = [x for x in labels if x not in noise and not _NUMBER.fullmatch(x)]
    if numbers and others and all(map(_INFINITY.fullmatch, others)):
        raise infinite(name)
    if not any("." in x for x in numbers):
        return False
    _check_spellings(numbers)
    decimals = [x for x in numbers if "." in x]
    # These are two clusters in a hierarchy, as 1.1 and 1.10.
    if twice := _spelled_twice(decimals, map(Decimal, decimals)):
        warn(f"{name}: {twice} are two clusters. If they are one, spell them alike.")
    return not others and not all(float(x).is_integer() for x in decimals)


def _check_spellings(labels: list[str]) -> None:
    if twice := _spelled_twice(labels, map(label_of, labels)):
        raise ValueError(
            f"the labels {twice} could be one cluster or two. Write each number in one way."
        )


def _spelled_twice(labels: list[str], meanings: Iterable[object]) -> str:
    spellings: dict[object, str] = {}
    for label, meaning in zip(labels, meanings, strict=True):
        if (other := spellings.setdefault(meaning, label)) != label:
            both = f"{shortened(other)} and {shortened(label)}"
            return both.encode("ascii", "backslashreplace").decode()  # They may look alike.
    return ""


def _slip(labels: list[str]) -> str:
    folded = (unicodedata.normalize("NFKC", x).casefold().strip(". \t") for x in labels)
    if twice := _spelled_twice(labels, folded):
        return f"{twice} are two clusters. If they are one, spell them alike."
    words = [x for x in labels if not _NUMBER.fullmatch(x)]
    odd = words if len(words) == 1 < len(labels) - 1 else [x for x in words if x in _LIKE_NULLS]
    if odd:
        return (
            f"{shortened(odd[0])} is read as a label. If it means no cluster, name it with "
            "--noise-true or --noise-pred."
        )
    return ""
