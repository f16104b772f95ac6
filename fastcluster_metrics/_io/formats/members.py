"""Lines of any length: a cluster's members, as MCL writes them, or an id's labels, as LFR does."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from fastcluster_metrics._errors import shortened, warn

from ..header import pattern_of
from ..layout import Doubt
from ..options import SEPARATOR_NAMES, Options
from ..parsers import as_names, as_written
from ..rows import Rows, batch_by_id, batch_of
from ..source import Source
from ..text import Block, blocks_of, head_of
from .mothur import is_mothur_list, read_list

Line = tuple[str, str]  # a cluster's label, and the text of its members

_NAME = re.compile(r"\s*+([^\s,]+):(?:\s|$)")
_NAME_WITH_SPACES = re.compile(r"\s*+([^\t:]++):(?:\s|$)")
_PYTHON_MARKS = "[]{}()'\""
_PYTHON_LIST = re.compile(
    r"\s*+(?:([^\s,\[{]+?):?[\s,]++)?(?:frozenset\(|array\()?[\[{]([^\[\]{}]*+)[\]}]\)?,?\s*+"
)
_NUMPY_SCALAR = re.compile(r"\bnp\.\w+\(([^()]*)\)")
_BRACKETED = re.compile(r"[(\[][^\s()\[\]]*+[)\]]")
_FIRST_WORD = re.compile(r"\s*+([^\t]++(?=\t)|[^\s,]++)")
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
_OF_ORTHOFINDER = Separators("tabs and commas", lambda text: _COMMAS.split(text.replace("\t", ",")))


def read_members(source: Source, options: Options) -> Rows:
    head = [x for x in head_of(source, options) if x.strip() and not _is_comment(x)] or [""]
    if is_mothur_list(head):
        return read_list(source, options)
    n_leading = next((n for start, n in _ORTHOFINDER.items() if head[0].startswith(start)), 0)
    n_header = options.header_rows or int(bool(options.header or n_leading))
    are_lists = all(map(_PYTHON_LIST.fullmatch, head[n_header:] or head))
    head = list(map(_as_plain_line, head)) if are_lists else head
    are_named = bool(n_leading or options.cluster_names) or all(
        map(_NAME_WITH_SPACES.match, head[n_header:] or head)
    )

    def lines() -> Iterator[list[Line]]:
        first, names = options.skip + n_header + 1, set[str]()
        for block in blocks_of(source, options, first):
            found = []
            for number, text in block.lines():
                if not text or _is_comment(text):
                    continue
                text = _as_plain_line(text) if are_lists else text
                name, text = _split_name(text, n_leading, are_named, options)
                if not are_named:
                    name = str(number - first + 1)
                elif not name or name in names:  # Each line is a cluster of its own.
                    name = f"{name} line {number}".lstrip()
                else:
                    names.add(name)
                found.append((name, text))
            yield found

    separators = _OF_ORTHOFINDER if n_leading else _separators(lines, source.path, options)
    may_be_named = not are_named and options.cluster_names is None
    named = options.advice_for_all(cluster_names=True)
    if_named = f"If each line starts with its cluster's name, pass {named}"
    doubts = []
    if may_be_named and (name := _unmarked_name(head[n_header:], separators, options)):
        question = (
            f"the first words of its lines, such as {shortened(name)}, are unlike the rest. "
            f"{if_named}; if with a member, {options.advice_for_all(cluster_names=False)}."
        )
        if name.isdecimal():  # The other file may well have this id too.
            raise ValueError(question)
        doubts.append(Doubt(question, name, is_on_every_line=True))
    labelled = "its name" if are_named else "the line's number"
    return Rows(
        (batch_of((label, separators.split(text)) for label, text in x) for x in lines()),
        f"a cluster's members on each line, between {separators.words}, labelled by {labelled}",
        [as_names],
        doubts=doubts,
        if_ids_repeat=(f"{if_named}. " if may_be_named else "")
        + f"If it is rather a table, pass {options.advice(format='table')}.",
    )


def read_lfr(source: Source, options: Options) -> Rows:
    """An id, and then any number of labels."""
    first = options.skip + (options.header_rows or int(bool(options.header))) + 1

    def items(block: Block) -> Iterator[tuple[str, list[str]]]:
        for _, text in block.lines():
            pieces = re.findall(r"[^\s,;|]+", _NUMPY_SCALAR.sub(r"\1", text))
            words = [x for y in pieces if (x := y.strip(_PYTHON_MARKS))]
            if words and not _is_comment(text):
                yield words[0].removesuffix(":"), words[1:]

    batches = (batch_by_id(items(block)) for block in blocks_of(source, options, first))
    return Rows(batches, "an id and its labels on each line", [as_written])


def _as_plain_line(line: str) -> str:
    """From a list or a set as Python prints it, which may follow a name."""
    if not (found := _PYTHON_LIST.fullmatch(line)):
        return line
    members = _NUMPY_SCALAR.sub(r"\1", found[2])
    members = re.sub(r"""(?<![^\s,])(['"])(.*?)\1(?![^\s,])""", r"\2", members)
    return f"{found[1]}: {members}" if found[1] else members


def _split_name(line: str, n_leading: int, are_named: bool, options: Options) -> Line:
    if n_leading:
        cells = line.split("\t", n_leading)
        return cells[0], "".join(cells[n_leading:])
    name = ":" in line and (_NAME_WITH_SPACES if are_named else _NAME).match(line)
    name = name or (options.cluster_names and _FIRST_WORD.match(line))
    return (name[1], line[name.end() :]) if name else ("", line)


def _unmarked_name(head: list[str], separators: Separators, options: Options) -> str:
    """The first word of a line, if all but a header are unlike the members, or count lines."""
    rows = [row for line in head[len(head) > 3 :] if (row := list(separators.split(line[:1000])))]
    if len(rows) < 2 or not all(row[1:] for row in rows):
        return ""
    firsts, others = [row[0] for row in rows], {word for row in rows for word in row[1:]}
    patterns = set(map(pattern_of, firsts))
    are_unlike = len(patterns) == 1 and patterns.isdisjoint(map(pattern_of, others))
    # If the first members are 1, 2 and 3, then in a partition 4 is one too.
    start = int(firsts[0]) if firsts[0] in ("0", "1", "2") else -1
    *counted, following = map(str, range(start, start + len(rows) + 1))
    are_counted = (
        firsts == counted and len(rows) > 2 and (options.overlap or following not in others)
    )
    return firsts[0] if are_unlike or are_counted else ""


def _is_comment(line: str) -> bool:
    return line.startswith(("# ", "#module ")) or line == "#"  # The second is OSLOM's.


def _separators(
    lines: Callable[[], Iterator[list[Line]]], path: str, options: Options
) -> Separators:
    """Blanks and commas. An id may hold some of them, if others show where it ends."""
    if marks := options.separator:
        named = Separators(f"{SEPARATOR_NAMES[marks]}s", _between(marks))
        return {" ": _BLANKS, " ,": _ALL}.get(marks, named)
    has_tabs = has_commas = has_spaces = has_comma_in_word = has_blank_alone = has_bare_comma = (
        False
    )
    for block in lines():
        text = "\n".join(text for _, text in block)
        has_tabs, has_commas = has_tabs or "\t" in text, has_commas or "," in text
        has_spaces = has_spaces or (" " in text and bool(re.search(r"[^\s,] ++[^\s,]", text)))
        if "," in text:
            has_comma_in_word = has_comma_in_word or bool(re.search(r"\S,\S", text))
            has_bare_comma = has_bare_comma or bool(re.search(r"\S,\S", _BRACKETED.sub("_", text)))
        # The first word may be a representative, above a list between commas.
        rest = re.sub(r"(?m)^[^\S\n]*+[^\s,]++[^\S\n]++", "", text) if has_commas else ""
        has_blank_alone = has_blank_alone or bool(re.search(r"[^\s,][ \t]++[^\s,]", rest))
    usual = _BLANKS if has_comma_in_word and has_blank_alone else _ALL
    if has_spaces and (has_tabs or has_commas) and _overlap(lines(), usual):
        other = _TABS if has_tabs else _COMMAS
        # If it splits no line more than once, it may rather end a cluster's name.
        is_between_members = any(len(list(other.split(x))) > 2 for y in lines() for _, x in y)
        if options.overlap and not is_between_members:
            raise _in_doubt("spaces", "tab" if has_tabs else "comma", options)
        if options.overlap:  # Clusters that may overlap give no evidence against either reading.
            warn(f"{path}: {other.words} separate its members, so its spaces are part of ids.")
            return other
        has_spaces_first = any(" " in next(iter(other.split(x)), "") for y in lines() for _, x in y)
        if (is_between_members or has_spaces_first) and not _overlap(lines(), other):
            return other
    if usual is _BLANKS and has_bare_comma:
        raise _in_doubt("commas", "tab" if has_tabs else "space", options)
    return usual


def _in_doubt(marks: str, separator: str, options: Options) -> ValueError:
    return ValueError(
        f"its {marks} could be part of ids, or separate them. If part of them, pass "
        f"{options.advice_for_all(separator=separator)}; if not, "
        f"{options.advice_for_all(separator='any')}. If each line starts with its cluster's name, "
        f"pass {options.advice_for_all(cluster_names=True)}."
    )


def _overlap(blocks: Iterable[list[Line]], separators: Separators) -> bool:
    labels: dict[str, str] = {}
    for label, text in itertools.chain.from_iterable(blocks):
        if any(labels.setdefault(member, label) != label for member in separators.split(text)):
            return True
    return False
