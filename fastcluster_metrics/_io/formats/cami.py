"""CAMI's binning format: for each sample, some @tags, an @@header and a table."""

import itertools
import re
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

import pyarrow as pa

from ..counters import NumberedIds
from ..layout import Layout, guess_layout
from ..options import Options
from ..parsers import as_names
from ..rows import Batch, Rows
from ..source import Source
from ..text import Block, blocks_of, head_of
from .tables import batches_of, rows_in, without_marked

_TAG = re.compile(r"(?mi)^@(?:@.*|\w+:[^\t\n]*\t*|SampleID.*)\n")
_GLUED_TAG = re.compile(r"@(?<=[^\n]@)(?i:Version|SampleID):|#(?<=[^\n]#)CAMI")  # as cat leaves it


class Section(NamedTuple):
    sample: str = ""
    line: int = 0  # of its header
    header: str = ""


def read_cami(source: Source, options: Options) -> Rows:
    """Unless a column has the groups, the samples are given as those."""
    head = ["" if line.startswith("#") else line for line in head_of(source, options)]
    tags = list(itertools.takewhile(lambda x: not x.strip() or re.match("@(?!@)", x), head))
    names, *below = head[len(tags) :] or [""]
    samples = [x.partition(":")[2].strip() for x in tags if x.upper().startswith("@SAMPLEID")]
    first = Section("".join(samples[-1:]), options.skip + len(tags) + 1, names)
    layout = _layout(first, itertools.takewhile(lambda x: x[:1] != "@", below), options)
    rows, has_groups = rows_in(layout, [], options), layout.selection.group is not None

    def batches() -> Iterator[Batch]:
        blocks = map(without_marked, blocks_of(source, options, first.line + 1))
        for section, found in itertools.groupby(_in_sections(blocks, first), itemgetter(0)):
            own = layout if section.header == first.header else _alike(section, layout, options)
            for batch in batches_of(map(itemgetter(1), found), own, options):
                sample = [] if has_groups else [pa.repeat(section.sample, len(batch.ids))]
                yield batch._replace(labels=[*batch.labels, *sample])

    rows = rows._replace(batches=batches(), first_row=None, doubts=(), numbered_ids=NumberedIds())
    if has_groups:
        return rows
    return rows._replace(parsers=[*rows.parsers, as_names], groups="samples")


def _in_sections(blocks: Iterable[Block], section: Section) -> Iterator[tuple[Section, Block]]:
    """The rows between the tags."""
    for line, text in blocks:
        if glued := ("@" in text or "#" in text) and _GLUED_TAG.search(text):
            line += text.count("\n", 0, glued.start())
            raise ValueError(f"line {line} runs on into the next sample. End it before {glued[0]}.")
        done = 0
        for tag in _TAG.finditer(text) if "@" in text else ():
            if (rows := text[done : tag.start()]).strip():
                yield section, Block(line, rows)
            line, done = line + rows.count("\n") + 1, tag.end()
            if tag[0].startswith("@@"):
                section = section._replace(line=line - 1, header=tag[0][:-1])
            elif tag[0].upper().startswith("@SAMPLEID"):
                section = section._replace(sample=tag[0].partition(":")[2].strip())
        if text[done:].strip():
            yield section, Block(line, text[done:])


def _layout(section: Section, rows: Iterable[str], options: Options) -> Layout:
    if not section.header.upper().startswith("@@SEQUENCEID"):
        raise ValueError(
            f"line {section.line} is not the CAMI header @@SEQUENCEID<TAB>BINID. Add it, or pass "
            f"{options.advice(format='table')}."
        )
    wanted = options.label_column or "BINID"
    columns = options._replace(
        skip=section.line - 1,
        header=True,
        header_rows=1,
        id_column="SEQUENCEID",
        label_column=type(wanted)(wanted.upper()),
        group_column=options.group_column and options.group_column.upper(),
        by_position=False,
    )
    return guess_layout([section.header[2:].upper(), *rows], columns, "\t")


def _alike(section: Section, first: Layout, options: Options) -> Layout:
    """A later sample may have its columns in another order, but needs those that are read."""

    def read(layout: Layout) -> list[str]:
        places = *layout.selection.coded, layout.selection.weight
        return [layout.columns.name(place) for place in places if place is not None]

    layout = _layout(section, [], options)
    if read(layout) != read(first):
        raise ValueError(
            f"the header in line {section.line} gives {', '.join(read(layout))}, but the first "
            f"gives {', '.join(read(first))}. Give every sample the same columns."
        )
    return layout
