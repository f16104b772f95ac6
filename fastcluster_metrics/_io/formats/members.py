"""Lines of any length: a cluster's members, as MCL writes them, or an id's labels, as LFR does."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from fastcluster_metrics._errors import shortened, warn

from ..header import pattern_of
from ..options import Options
from ..parsers import as_names, as_written
from ..rows import Rows, batch_by_id, batch_of
from ..source import Source
from ..text import Block, blocks_of, head_of

Line = tuple[str, str]  # a cluster's label, and the text of its members

_NAME = re.compile(r"\s*+([^\s,]+):(?:\s|$)")
_NAME_WITH_SPACES = re.compile(r"\s*+([^\t:]++):(?:\s|$)")
_PYTHON_MARKS = "[]{}()'\""
_PYTHON_LIST = re.compile(r"\s*+(?:([^\s,\[{]+?):?[\s,]++)?[\[{]([^\[\]{}]*+)[\]}],?\s*+")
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
    head = [x for x in head_of(source, options) if x.strip() and not _is_comment(x)] or [""]
    n_leading = next((n for start, n in _ORTHOFINDER.items() if head[0].startswith(start)), 0)
    n_header = options.header_rows or int(bool(options.header or n_leading))
    are_lists = all(map(_PYTHON_LIST.fullmatch, head[n_header:] or head))
    head = list(map(_as_plain_line, head)) if are_lists else head
    are_named = bool(n_leading) or all(map(_NAME_WITH_SPACES.match, head[n_header:] or head))

    def lines() -> Iterator[list[Line]]:
        first, names = options.skip + n_header + 1, set[str]()
        for block in blocks_of(source, options, first):
            found = []
            for number, text in block.lines():
                if not text or _is_comment(text):
                    continue
                text = _as_plain_line(text) if are_lists else text
                name, text = _split_name(text, n_leading, are_named)
                if not are_named:
                    name = str(number - first + 1)
                elif not name or name in names:  # Each line is a cluster of its own.
                    name = f"{name} line {number}".lstrip()
                else:
                    names.add(name)
                found.append((name, text))
            yield found

    separators = _ALL if n_leading else _separators(lines, source.path, options)
    if separators is _BLANKS:
        warn(f"{source.path}: blanks separate its members, so its commas are read as part of ids.")
    if not are_named and (name := _unmarked_name(head[n_header:], separators)):
        warn(
            f"{source.path}: {shortened(name)} is read as a member, though the first word of each "
            "line is unlike the rest. If those are the clusters' names, end each with a colon."
        )
    labelled = "its name" if are_named else "the line's number"
    return Rows(
        (batch_of((label, separators.split(text)) for label, text in x) for x in lines()),
        f"a cluster's members on each line, between {separators.words}, labelled by {labelled}",
        [as_names],
        if_ids_repeat=f"If it is rather a table, pass {options.advice(format='table')}.",
    )


def read_lfr(source: Source, options: Options) -> Rows:
    """An id, and then any number of labels."""
    first = options.skip + (options.header_rows or int(bool(options.header))) + 1

    def items(block: Block) -> Iterator[tuple[str, list[str]]]:
        for _, text in block.lines():
            words = [x for y in re.findall(r"[^\s,;|]+", text) if (x := y.strip(_PYTHON_MARKS))]
            if words and not _is_comment(text):
                yield words[0].removesuffix(":"), words[1:]

    batches = (batch_by_id(items(block)) for block in blocks_of(source, options, first))
    return Rows(batches, "an id and its labels on each line", [as_written])


def _as_plain_line(line: str) -> str:
    """From a list or a set as Python prints it, which may follow a name."""
    if not (found := _PYTHON_LIST.fullmatch(line)):
        return line
    members = re.sub(r"""(?<![^\s,])(['"])(.*?)\1(?![^\s,])""", r"\2", found[2])
    return f"{found[1]}: {members}" if found[1] else members


def _split_name(line: str, n_leading: int, are_named: bool) -> Line:
    if n_leading:
        cells = line.split("\t", n_leading)
        return cells[0], "".join(cells[n_leading:])
    name = ":" in line and (_NAME_WITH_SPACES if are_named else _NAME).match(line)
    return (name[1], line[name.end() :]) if name else ("", line)


def _unmarked_name(head: list[str], separators: Separators) -> str:
    """The first word of a line, if all but a header have a pattern that no member has."""
    rows = [
        row for line in head[len(head) > 3 : 100] if (row := list(separators.split(line[:1000])))
    ]
    firsts, others = {pattern_of(x[0]) for x in rows}, {pattern_of(y) for x in rows for y in x[1:]}
    are_names = len(rows) > 1 and len(firsts) == 1 and all(row[1:] for row in rows)
    return rows[0][0] if are_names and firsts.isdisjoint(others) else ""


def _is_comment(line: str) -> bool:
    return line.startswith(("# ", "#module ")) or line == "#"  # The second is OSLOM's.


def _separators(
    lines: Callable[[], Iterator[list[Line]]], path: str, options: Options
) -> Separators:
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
    usual = _BLANKS if has_comma_in_word and has_blank_alone else _ALL
    if not (has_spaces and (has_tabs or has_commas)) or not _overlap(lines(), usual):
        return usual
    other = _TABS if has_tabs else _COMMAS
    if options.overlap:  # Clusters that may overlap give no evidence against either reading.
        warn(f"{path}: {other.words} separate its members, so its spaces are read as part of ids.")
        return other
    return usual if _overlap(lines(), other) else other


def _overlap(blocks: Iterable[list[Line]], separators: Separators) -> bool:
    labels: dict[str, str] = {}
    for label, text in itertools.chain.from_iterable(blocks):
        if any(labels.setdefault(member, label) != label for member in separators.split(text)):
            return True
    return False
