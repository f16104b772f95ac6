"""Checks on the distinct labels of a column of text, which a person may have typed."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastcluster_metrics._errors import shortened, warn
from fastcluster_metrics._labels.spelling import NUMBER, is_number
from fastcluster_metrics._labels.values import infinite
from fastcluster_metrics._messages import setting
from fastcluster_metrics._table.doubts import MEASURED, look_measured
from fastcluster_metrics._table.policy import Policy

from .header import may_be_leftovers
from .options import Options
from .parsers import both, spelled_twice

_NOISE_WORDS = r"^(?i:none|null|noise|outliers?|unassigned)$"
_INFINITY = re.compile(r"(?i)[-+]?inf(inity)?")
# What people and programs put where a value is lacking: anywhere, and only among numbers.
_PLACEHOLDER = re.compile(r"(?i)n/a|\\N|\?+|#(REF!|DIV/0!|VALUE!|NUM!|NULL!|SPILL!|NAME\?)")
_AMONG_NUMBERS = re.compile(r"(?i)na|n\.a\.?|-?nan|null|none|missing|[-.\u2013\u2014]+")
_MOST_NAMES = 1000  # More labels are generated, and then their case may count.
_MOST_INSPECTED = 100_000  # labels. Only a short list may have been edited by hand.


def noise_words_in(cells: Any) -> frozenset[str]:
    """The labels that a run's policy asks about, as it does about -1."""
    return frozenset(cells.filter(pc.match_substring_regex(cells, _NOISE_WORDS)).to_pylist())


def check_spellings(
    cells: Any,
    n_rows: int,
    count: Callable[[str], int],
    name: str,
    policy: Policy,
    options: Options,
) -> None:
    """`cells` has one for each label, and `count` gives the number of rows that have a cell."""
    cells = cells.filter(pc.invert(pc.is_in(cells, pa.array(policy.noise_texts, cells.type))))
    verbatim = options.advice_for_all(verbatim=True)
    if look_measured(fractions := _fractions(cells), n_rows):
        cause = MEASURED.format(len(fractions))
        raise ValueError(f"it {cause} If each value names a cluster, pass {verbatim}.")
    if len(cells) > _MOST_INSPECTED:
        return
    labels: list[str] = cells.to_pylist()
    words = [label for label in labels if not is_number(label)]
    n_numbers = len(labels) - len(words)
    if n_numbers and words and all(map(_INFINITY.fullmatch, words)):
        raise infinite(name)
    forms = map(_folded if len(labels) > _MOST_NAMES else lambda x: _folded(x).casefold(), labels)
    for one, other in _one_number_twice(labels) + spelled_twice(labels, forms):
        if not _are_alleles(one, other):
            raise ValueError(
                f"the labels {both(one, other)} could be one cluster or two. If one, spell them "
                f"alike; if two, pass {verbatim}."
            )
    if mark := next((x for x in words if _is_placeholder(x, words, n_numbers, policy)), None):
        as_noise = f"pass {setting(**policy.naming(mark))}" if policy.option else "empty the cells"
        raise ValueError(
            f"it has the label {shortened(mark)}, which often stands for a lacking value. If so, "
            f"{as_noise}. If it is a cluster, pass {verbatim}."
        )
    if len(words) == 1 and n_numbers > 1 and not may_be_leftovers(word := words[0]):
        if count(word) == 1:
            raise ValueError(
                f"one row has {shortened(word)}, and all others a number. If that is a note or a "
                f"slip, remove or mend it. If it is a cluster, pass {verbatim}."
            )
        warn(f"{name}: {shortened(word)} is a cluster, though all other labels are numbers.")


def _fractions(cells: Any) -> Any:
    """The labels that are numbers but not whole, perhaps with a decimal comma."""
    cells = cells.filter(pc.match_substring_regex(cells, r"^[-+]?\d*([.,]\d|e-)"))
    cells = pc.replace_substring(cells, ",", ".")
    numbers = np.asarray(cells.filter(pc.match_substring_regex(cells, f"^{NUMBER}$")).cast("f8"))
    return numbers[np.isfinite(numbers) & (numbers != np.floor(numbers))]


def _one_number_twice(labels: list[str]) -> list[tuple[str, str]]:
    """In a hierarchy, 1.1 and 1.10 are two clusters, and so are 1.2 and 1.20 if there is 1.19."""
    decimals = sorted((x for x in labels if "." in x and is_number(x)), key=len)
    known = set(decimals)

    def is_a_sibling(label: str) -> bool:
        parent, _, child = label.partition(".")
        return child == "10" or (child.isdecimal() and f"{parent}.{int(child) - 1}" in known)

    return [x for x in spelled_twice(decimals, map(Decimal, decimals)) if not is_a_sibling(x[1])]


def _folded(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).split()).rstrip(".")


def _are_alleles(*labels: str) -> bool:
    """In names such as AA and Aa, or a and A, the case is the difference."""
    return all(x.isalpha() and len(set(x.lower())) <= max(1, len(x) // 2) for x in labels)


def _is_placeholder(word: str, words: list[str], n_numbers: int, policy: Policy) -> bool:
    if re.match(_NOISE_WORDS, word) and policy.option != "noise_true":
        return False  # The option for a run's noise says what this is.
    is_among_numbers = n_numbers > 1 and len(words) <= 2 and _AMONG_NUMBERS.fullmatch(word)
    return bool(is_among_numbers or _PLACEHOLDER.fullmatch(word))
