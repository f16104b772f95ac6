"""A cluster's members on each line, as MCL, OrthoFinder and many graph tools write them."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastcluster_metrics._errors import warn

from ..meanings import as_names
from ..options import Options
from ..rows import Batch, Rows
from ..source import Source
from ..text import blocks_of, head_of

Line = tuple[str, str]  # a cluster's label, and the text of its members

_NAME = re.compile(r"\s*+([^\s,]+):(?:\s|$)")
_NAME_WITH_SPACES = re.compile(r"\s*+([^\t,:]++):(?:\s|$)")
# OrthoFinder's tables have a header, and this many columns before the members.
_ORTHOFINDER = {"Orthogroup\t": 1, "HOG\tOG\tGene Tree Parent Clade\t": 3}


class Separators(NamedTuple):
    words: str
    split: Callable[[str], Iterable[str]]


def _between(separator: str) -> Callable[[str], Iterable[str]]:
    return lambda text: filter(None, map(str.strip, text.split(separator)))


_ALL = Separators("blanks and commas", lambda text: text.replace(",", " ").split())
_BLANKS = Separators("blanks", lambda text: re.sub(r",(?!\S)", " ", text).split())
_TABS, _COMMAS = Separators("tabs", _between("\t")), Separators("commas", _between(","))


def read_members(source: Source, options: Options) -> Rows:
    head = [x for x in head_of(source, options) if x.strip() and not _is_comment(x)]
    n_leading = next(
        (n for start, n in _ORTHOFINDER.items() if "".join(head[:1]).startswith(start)), 0
    )
    n_header = options.header_rows or int(bool(options.header or n_leading))
    are_named = all(map(_NAME_WITH_SPACES.match, head[n_header:] or head))

    def lines() -> Iterator[list[Line]]:
        first = options.skip + n_header + 1
        for block in blocks_of(source, options, first):
            found = []
            for number, text in block.lines():
                label = f"line {number}" if are_named else str(number - first + 1)
                if _is_comment(text) or not text:
                    continue
                if n_leading:
                    label, *_, text = [*text.split("\t", n_leading), ""][: n_leading + 1]
                elif ":" in text and (
                    name := (_NAME_WITH_SPACES if are_named else _NAME).match(text)
                ):
                    label, text = name[1] if are_named else label, text[name.end() :]
                found.append((label, text))
            yield found

    separators = _ALL if n_leading else _separators(lines)
    if separators is _BLANKS:
        warn(f"{source.path}: blanks separate its members, so its commas are read as part of ids.")
    labelled = "its name" if are_named or n_leading else "the line's number"
    return Rows(
        (batch_of([(label, separators.split(text)) for label, text in x]) for x in lines()),
        f"a cluster's members on each line, between {separators.words}, labelled by {labelled}",
        [as_names],
        if_ids_repeat="Its clusters overlap, or else it is not a members file: for a table, pass "
        f"{options.flag('format table')}.",
    )


def _is_comment(line: str) -> bool:
    return line.startswith("# ") or line == "#"


def _separators(lines: Callable[[], Iterator[list[Line]]]) -> Separators:
    """Blanks and commas. An id may hold some of them, if others show where it ends."""
    has_tabs = has_commas = has_spaces = has_comma_in_word = has_blank_alone = False
    for block in lines():
        text = "\n".join(text for _, text in block)
        has_tabs, has_commas = has_tabs or "\t" in text, has_commas or "," in text
        has_spaces = has_spaces or (" " in text and bool(re.search(r"[^\s,] ++[^\s,]", text)))
        if "," in text:
            has_comma_in_word = has_comma_in_word or bool(re.search(r"\S,\S", text))
        # The first word may be a representative, above a list between commas.
        rest = re.sub(r"(?m)^[^\S\n]*+[^\s,]++[^\S\n]++", "", text) if has_commas else ""
        has_blank_alone = has_blank_alone or bool(re.search(r"[^\s,][ \t]++[^\s,]", rest))
    choices = [_BLANKS if has_comma_in_word and has_blank_alone else _ALL]
    if has_spaces and (has_tabs or has_commas):
        choices.append(_TABS if has_tabs else _COMMAS)
    fitting = (x for x in choices if len(choices) == 1 or not _overlap(lines(), x))
    return next(fitting, choices[0])


def _overlap(blocks: Iterable[list[Line]], separators: Separators) -> bool:
    labels: dict[str, str] = {}
    members = (
        (label, x) for lines in blocks for label, text in lines for x in separators.split(text)
    )
    return any(labels.setdefault(member, label) != label for label, member in members)


def batch_of(clusters: Iterable[tuple[str | None, Iterable[str]]]) -> Batch:
    """From each cluster's label and members. An id listed twice in one counts once."""
    labels, sizes, ids = [], [], list[str]()
    for label, members in clusters:
        n_before = len(ids)
        ids += dict.fromkeys(members)
        labels.append(label)
        sizes.append(len(ids) - n_before)
    rows = np.repeat(np.arange(len(labels)), sizes)
    return Batch(pa.array(ids, pa.string()), [pa.array(labels, pa.string()).take(rows)])
