"""Text in columns: one label per line, tables, and the tables of MMseqs2."""

import re
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from .. import text
from ..cells import columns_of
from ..header import reads_as_header
from ..layout import Layout, guess_layout
from ..options import SEPARATOR_NAMES, Options
from ..parsers import as_names
from ..rows import Batch, Rows, batch_of, is_empty
from ..separators import QUOTED, WHOLE_LINE
from ..source import Source
from ..tabular import table_rows
from ..text import Block, blocks_of, head_of

_MARKED = re.compile(r"(?m)^#.*")


def read_table(source: Source, options: Options) -> Rows:
    layout = guess_layout(head_of(source, options), options)
    rows = _rows(source, options, layout)
    if layout.dialect.separator == WHOLE_LINE:
        lines = _lines(blocks_of(source, options, layout.line))
        return rows._replace(format="labels", batches=lines)
    advice = layout.selection.if_ids_repeat(layout.columns, options)
    separator = SEPARATOR_NAMES[layout.dialect.separator]
    return rows._replace(format="table", separator=separator, if_ids_repeat=advice)


def _rows(
    source: Source, options: Options, layout: Layout, edit: Callable[[Block], Block] = lambda x: x
) -> Rows:
    # Every block costs some time for each column, so those of a wide table are longer.
    size = text.BLOCK * (1 + layout.columns.width // 2000)
    return rows_in(layout, map(edit, blocks_of(source, options, layout.line, size)), options)


def rows_in(layout: Layout, blocks: Iterable[Block], options: Options) -> Rows:
    batches = batches_of(blocks, layout, options)
    rows = table_rows(layout.columns, layout.selection, batches, layout.summary, options)
    return rows._replace(first_row=layout.first_row, doubts=layout.doubts)


def batches_of(blocks: Iterable[Block], layout: Layout, options: Options) -> Iterator[Batch]:
    selection, first = layout.selection, layout.first_row
    id_, labels = selection.id, selection.coded
    n_above = 0
    for columns in columns_of(blocks, layout.dialect, selection.places, options):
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
        yield Batch.of(selection, columns)


def _lines(blocks: Iterable[Block]) -> Iterator[Batch]:
    """A blank line is an unassigned item, unless only blank ones follow."""
    n_blank = 0
    for block in blocks:
        if filled := block.text.rstrip():
            lines = pc.utf8_trim_whitespace(pc.split_pattern(pa.array([filled]), "\n").flatten())
            if '"' in filled:
                lines = pc.utf8_trim_whitespace(pc.replace_substring_regex(lines, QUOTED, r"\1"))
            yield Batch(None, [pa.chunked_array([pa.repeat("", n_blank), lines])])
            n_blank = -len(lines)
        n_blank += block.text.count("\n")


def read_mmseqs(source: Source, options: Options) -> Rows:
    """A line that starts with # is a comment, unless its representative is somebody's member."""
    head, marked = head_of(source, options), list[list[str]]()
    separator = options.separator_in("".join(head))
    as_table = f"If it is not an mmseqs file, pass {options.advice(format='table')}."

    def set_aside(block: Block) -> Block:
        if "#" in block.text:
            marked.extend(line.split(separator) for line in _MARKED.findall(block.text))
        return without_marked(block)

    def with_marked(batches: Iterable[Batch]) -> Iterator[Batch]:
        members = set()
        for batch in batches:
            members.update(batch.ids.filter(pc.starts_with(batch.ids, "#")).to_pylist())
            yield batch
        rows = [(row[0].strip(), row[1].strip()) for row in marked if len(row) == 2]
        members.update(member for _, member in rows)
        yield batch_of((label, [member]) for label, member in rows if label in members)

    first = next(filter(str.strip, head))
    header = reads_as_header(first.split(separator)) if options.header is None else options.header
    # The layout must not count marked lines as rows, and needs a row even if all are marked.
    head = [x if not x.startswith("#") or (header and x is first) else "" for x in head]
    if sum(map(bool, head)) <= header:
        head.append(f"representative{separator}member")
    columns = Options(skip=options.skip, header=header, header_rows=options.header_rows)
    try:
        layout = guess_layout(head, columns._replace(id_column="2", label_column="1"), separator)
    except ValueError as error:
        layout, as_table = None, f"{str(error).partition('. ')[0].capitalize()}. {as_table}"
    if not layout or layout.columns.width != 2:
        raise ValueError(f"its lines are not a representative, a tab and a member. {as_table}")
    rows = _rows(source, options, layout if header else layout._replace(line=0), set_aside)
    batches = with_marked(rows.batches)
    return Rows(batches, rows.summary, [as_names], if_ids_repeat=as_table)


def without_marked(block: Block) -> Block:
    """The lines that start with # are made blank, which keeps the numbers of the others."""
    return Block(block.line, _MARKED.sub("", block.text)) if "#" in block.text else block
