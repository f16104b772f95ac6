"""What separates the cells of a file's first lines.

A library's sniffer is never asked: those split ids on "|", and take headerless text for a header.
"""

import re
from collections import Counter
from collections.abc import Sequence

from .cells import MOST_COLUMNS, SPACES, Row, rows_of
from .header import reads_as_header
from .options import Options

WHOLE_LINE = "\n"  # the separator where each line is one label
QUOTED = '^"(.*)"$'  # such a line

_AS_R_WRITES = re.compile(r'(?=.*")\s*+(?:(?:"(?:\\"|[^"]|"")*+"|[^\s",;]++)(?: ++|$)){2,}+')


def split(head: Sequence[str], options: Options, separator: str) -> list[Row]:
    lines = enumerate(head, options.skip + 1)
    if separator == WHOLE_LINE:
        cells = ((n, line.strip()) for n, line in lines)
        return [Row(n, [re.sub(QUOTED, r"\1", x) if '"' in x else x]) for n, x in cells]
    return list(rows_of(lines, separator, strict=False))


def separator_of(head: Sequence[str], options: Options) -> str:
    """The character that splits most of the lines alike. `check_lines` judges what stays whole."""
    if options.format == "labels" or options.separator:
        return WHOLE_LINE if options.format == "labels" else str(options.separator)[0]
    filled = list(filter(str.strip, head))
    lines, votes = [line for line in filled if line[0] != "#"] or filled, {}
    text = "".join(lines)
    if '"' in text and any(map(_AS_R_WRITES.fullmatch, lines[:2])):
        return SPACES
    for separator in filter(text.__contains__, "\t,;"):
        if '"' in text:
            counts = [len(row.cells) for row in split(lines, options, separator)]
        else:
            counts = [line.count(separator) + 1 for line in lines]
        widths = Counter(n for n in counts if n > 1)
        if (3 if separator == "\t" else 2) * widths.total() > len(counts):
            votes[separator] = max(widths.values())
    if set(votes) == {",", ";"} and votes[","] == votes[";"]:
        choice = options.advice(separator=["comma", "semicolon"])
        raise ValueError(f"every line has both commas and semicolons. Pass {choice}.")
    if votes:
        return "\t" if "\t" in votes else max(votes, key=votes.__getitem__)
    is_table = options.format or options.id_column or (" " in text and _has_columns(lines, options))
    return SPACES if is_table else WHOLE_LINE


def _has_columns(lines: list[str], options: Options) -> bool:
    """Labels may hold spaces. Those separate a chosen column, or ids from labels that recur."""
    is_chosen = options.label_column not in (None, "1", lines[0])
    if options.holds_points or (is_chosen and not options.may_lack_label_column):
        return True
    rows = [line.split(None, MOST_COLUMNS) for line in lines]
    width, n_rows = Counter(map(len, rows)).most_common(1)[0]
    if width == 1 or n_rows < max(4, 0.8 * len(rows)) or len({x[0] for x in rows}) < n_rows:
        return False
    labels_recur = width == 2 and not options.overlap and len({x[-1] for x in rows}) < 0.75 * n_rows
    return is_chosen or labels_recur or reads_as_header(rows[0])
