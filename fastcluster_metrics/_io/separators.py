"""What separates the cells of a file's first lines.

A library's sniffer is never asked: those split ids on "|", and take headerless text for a header.
"""

import re
from collections import Counter
from collections.abc import Sequence

from .cells import MOST_COLUMNS, SPACES, Row, rows_of
from .options import Options

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons"}
WHOLE_LINE = "\n"  # the separator where each line is one label
QUOTED = '^"(.*)"$'  # such a line


def split(head: Sequence[str], options: Options, separator: str) -> list[Row]:
    lines = enumerate(head, options.skip + 1)
    if separator == WHOLE_LINE:
        return [Row(n, [re.sub(QUOTED, r"\1", line.strip())]) for n, line in lines]
    return list(rows_of(lines, separator, strict=False))


def separator_of(head: Sequence[str], options: Options) -> str:
    """The character that splits most of the lines alike."""
    if options.format == "labels":
        return WHOLE_LINE
    lines, votes = _without_comments(head), {}
    text = "".join(lines)
    for separator in filter(text.__contains__, SEPARATORS):
        if '"' in text:
            counts = [len(row.cells) for row in split(lines, options, separator)]
        else:
            counts = [line.count(separator) + 1 for line in lines]
        widths = Counter(n for n in counts if n > 1)
        if (3 if separator == "\t" else 2) * widths.total() > len(counts):
            votes[separator] = max(widths.values())
    if set(votes) == {",", ";"} and votes[","] == votes[";"]:
        raise ValueError(
            "every line has both commas and semicolons, so either could separate the columns. Add "
            "a header, quote the cells or save it with tabs."
        )
    if votes:
        return "\t" if "\t" in votes else max(votes, key=votes.__getitem__)
    is_table = options.format or options.id_column or _splits_on_spaces(lines, options)
    return SPACES if is_table else WHOLE_LINE


def _without_comments(head: Sequence[str]) -> list[str]:
    filled = list(filter(str.strip, head))
    return [line for line in filled if line[0] != "#"] or filled


def _splits_on_spaces(lines: list[str], options: Options) -> bool:
    """Spaces may be part of the labels, so they separate only if a column is asked for."""
    rows = [line.split(None, MOST_COLUMNS) for line in lines]
    width, n_rows = Counter(map(len, rows)).most_common(1)[0]
    # A title or one ragged row must not turn a table into labels, each different from the others.
    has_ids = n_rows >= max(4, 0.7 * len(rows)) and len({x[0] for x in rows}) >= 0.9 * len(rows)
    if width == 1 or not (n_rows == len(rows) or has_ids):
        return False
    if options.holds_points or (has_ids and options.label_column not in (None, "1", lines[0])):
        return True
    if len(rows) == 1:
        raise in_one_row(width)
    raise ValueError(
        f"its lines split on spaces into {width} fields. If those are columns, pass "
        f"{options.advice(format='table')}. {other_format(lines, options)}".rstrip()
    )


def in_one_row(width: int) -> ValueError:
    return ValueError(f"it is a single row of {width:,} cells. Put each item on its own line.")


def other_format(head: Sequence[str], options: Options) -> str:
    """Advice, only where it fits: labels recur, and ids rarely do."""
    lines = _without_comments(head)
    if len(set(lines)) < 0.9 * len(lines):
        return f"If each line is one label, pass {options.advice(format='labels')}."
    if options.overlap and len({line.split()[0] for line in lines}) == len(lines):
        return (
            f"If each line is an id and its labels, pass {options.advice_for_all(format='lfr')}; "
            f"if a cluster's members, {options.advice_for_all(format='members')}."
        )
    if not options.holds_points and look_like_members(lines):
        members = options.advice_for_all(format="members")
        return f"If each line lists a cluster's members, pass {members}."
    return ""


def look_like_members(head: Sequence[str]) -> bool:
    lines = _without_comments(head)
    rows = [line.replace(",", " ").split(None, MOST_COLUMNS) for line in lines]
    words = [word for row in rows for word in row]
    are_lists = sum(len(row) > 1 for row in rows) >= max(2, len(rows) / 10)
    return are_lists and len(set(lines)) == len(lines) and len(set(words)) > 0.75 * len(words)
