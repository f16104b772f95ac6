"""Text in columns: one label per line, tables, and the tables of MMseqs2 and CAMI."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile

import pyarrow as pa
import pyarrow.compute as pc

from .. import text
from ..cells import columns_of
from ..header import reads_as_header
from ..layout import Layout, guess_layout
from ..meanings import as_names, as_written
from ..options import Options
from ..rows import Batch, Rows, is_empty
from ..separators import WHOLE_LINE
from ..source import Source
from ..text import Block, blocks_of, head_of


def read_table(source: Source, options: Options) -> Rows:
    layout = guess_layout(head_of(source, options), options)
    rows = _rows(source, options, layout)
    if layout.dialect.separator == WHOLE_LINE:
        return rows._replace(
            format="labels", batches=_lines(blocks_of(source, options, layout.line))
        )
    advice = layout.selection.if_ids_repeat(layout.columns, options)
    return rows._replace(format="table", if_ids_repeat=advice)


def _rows(
    source: Source, options: Options, layout: Layout, edit: Callable[[Block], Block] = lambda x: x
) -> Rows:
    id_, labels, weight = layout.selection
    # Every block costs some time for each column, so those of a wide table are longer.
    blocks = blocks_of(
        source, options, layout.line, text.BLOCK * (1 + layout.columns.width // 2000)
    )
    titles = layout.columns.titles()
    return Rows(
        _batches(map(edit, blocks), layout),
        layout.summary,
        [as_written] * len(labels),
        [titles[place] for place in labels],
        has_ids=id_ is not None,
        has_weights=weight is not None,
        first_row=layout.first_row,
    )


def _batches(blocks: Iterable[Block], layout: Layout) -> Iterator[Batch]:
    (id_, labels, weight), first, n_above = layout.selection, layout.first_row, 0
    places = [place for place in (*labels, id_, weight) if place is not None]
    for columns in columns_of(blocks, layout.dialect, places):
        if id_ is not None and pc.any(is_blank := is_empty(columns[len(labels)])).as_py():
            for column in columns:
                is_blank = pc.and_(is_blank, is_empty(column))
            columns = [column.filter(pc.invert(is_blank)) for column in columns]
        ids = None if id_ is None else columns[len(labels)]
        if ids is not None and first.reading.endswith("header"):
            is_header = pc.and_(pc.equal(ids, first.id), pc.equal(columns[0], first.label))
            if (row := pc.index(is_header, True).as_py()) >= 0:
                raise ValueError(f"data row {n_above + row + 1} repeats the header. Remove it.")
        n_above += len(columns[0])
        yield Batch(ids, columns[: len(labels)], None if weight is None else columns[-1])


def _lines(blocks: Iterable[Block]) -> Iterator[Batch]:
    """A blank line is an unassigned item, unless only blank ones follow."""
    n_blank = 0
    for block in blocks:
        if filled := block.text.rstrip():
            lines = pc.utf8_trim_whitespace(pc.split_pattern(pa.array([filled]), "\n").flatten())
            if '"' in filled:
                lines = pc.utf8_trim_whitespace(
                    pc.replace_substring_regex(lines, '^"(.*)"$', r"\1")
                )
            yield Batch(None, [pa.chunked_array([pa.repeat("", n_blank), lines])])
            n_blank = -len(lines)
        n_blank += block.text.count("\n")


def read_mmseqs(source: Source, options: Options) -> Rows:
    """A line that starts with # is a comment, unless its representative is somebody's member."""
    marked: list[list[str]] = []

    def set_aside(block: Block) -> Block:
        if "#" in block.text:
            marked.extend(line.split("\t") for line in re.findall(r"(?m)^#.*", block.text))
        return _without("#", block)

    def with_marked(batches: Iterable[Batch]) -> Iterator[Batch]:
        members = set()
        for batch in batches:
            members.update(batch.ids.filter(pc.starts_with(batch.ids, "#")).to_pylist())
            yield batch
        rows = [(row[0].strip(), row[1].strip()) for row in marked if len(row) == 2]
        members.update(member for _, member in rows)
        rows = [row for row in rows if row[0] in members]
        yield Batch(
            pa.array([x for _, x in rows], pa.string()),
            [pa.array([x for x, _ in rows], pa.string())],
        )

    head = head_of(source, options)
    first = next((line for line in head if line.strip()), "")
    has_header = reads_as_header(first.split("\t")) if options.header is None else options.header
    # Comments are dealt with here, so the layout must not count them as rows.
    head = [x if not x.startswith("#") or (has_header and x is first) else "" for x in head]
    if not any(map(str.strip, head)) or (has_header and sum(map(bool, head)) == 1):
        head.append("representative\tmember")
    columns = options._replace(
        header=has_header, id_column="2", label_column="1", weight_column=None, by_position=False
    )
    try:
        layout = guess_layout(head, columns, "\t")
    except ValueError as error:
        raise _not_mmseqs(options, f" ({error})") from None
    if layout.columns.width != 2:
        raise _not_mmseqs(options)
    layout = layout._replace(line=layout.line if has_header else options.skip + 1)
    rows = _rows(source, options, layout, set_aside)
    return rows._replace(
        batches=with_marked(rows.batches),
        meanings=[as_names],
        first_row=None,
        if_ids_repeat=f"If it is not an mmseqs file, pass {options.flag('format table')}.",
    )


def _not_mmseqs(options: Options, cause: str = "") -> ValueError:
    return ValueError(
        f"its lines are not a representative, a tab and a member{cause}. It is read as mmseqs; for "
        f"a plain table, pass {options.flag('format table')}."
    )


def _without(mark: str, block: Block) -> Block:
    """The lines that start with the mark are made blank, which keeps the others' numbers."""
    if mark not in block.text:
        return block
    return Block(block.line, re.sub(f"(?m)^{mark}.*", "", block.text))


def read_cami(source: Source, options: Options) -> Rows:
    head = ["" if line.startswith("#") else line for line in head_of(source, options)]
    n_above = next(
        (n for n, x in enumerate(head) if x.startswith("@@") or x.strip()[:1] not in "@"), 0
    )
    if not head[n_above].upper().startswith("@@SEQUENCEID"):
        raise ValueError(
            f"line {options.skip + n_above + 1} is not the CAMI header @@SEQUENCEID<TAB>BINID. Add "
            f"it, or pass {options.flag('format table')}."
        )
    samples = [
        x.partition(":")[2].strip() for x in head[:n_above] if x.upper().startswith("@SAMPLEID")
    ]

    def check(block: Block) -> Block:
        if samples[1:] or ("@" in block.text and re.search(r"(?mi)^@(@|SampleID)", block.text)):
            raise ValueError("it has 2 @SampleID blocks or more. Put each in a file of its own.")
        return _without("#", block)

    names = head[n_above].removeprefix("@@").upper()
    wanted = options.label_column
    is_absent = wanted is None or not (
        options.part or wanted.isdecimal() or wanted in names.split()
    )
    columns = options._replace(
        skip=options.skip + n_above,
        header=True,
        header_rows=1,
        id_column="SEQUENCEID",
        label_column="BINID" if is_absent else wanted,
        inherits_label_column=False,
        by_position=False,
    )
    layout = guess_layout(
        [names, *takewhile(lambda x: x[:1] != "@", head[n_above + 1 :])], columns, "\t"
    )
    return _rows(source, options, layout, check)._replace(
        sample="".join(samples[:1]), first_row=None
    )
