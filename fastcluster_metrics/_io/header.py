"""What a file's first rows are: names, data, or neither. A guess is made only on evidence."""

import re
from collections.abc import Sequence

from fastcluster_metrics._labels.names import names_ids, names_labels
from fastcluster_metrics._labels.spelling import is_number

NULLS = "", "NA", "NaN", "nan", "N/A", "#N/A", "<NA>", "NULL"
MOST_TITLES = 10  # rows

TopCells = Sequence[str]

_LEFTOVERS = re.compile(
    r"(?i)-1|noise|outlier|other|none|null|n/a|na|nan|singleton|un[a-z]+(ed|own)"
)
_CODE = re.compile(r"[0-9a-fA-F-]{16,}+|[ACGT]{8,}+(-\d++)?")  # a hash or a barcode
_DIGITS = re.compile(r"\d+")


def may_be_leftovers(cell: str) -> bool:
    """Whether a label is called as the items without a cluster are, and so may stand out."""
    return bool(_LEFTOVERS.fullmatch(cell))


def is_numeric(cell: str) -> bool:
    """Whether a cell is a number, perhaps with a decimal comma."""
    return is_number(cell.replace(",", ".", 1))


def reads_as_header(row: Sequence[str]) -> bool:
    """Whether a row is a header by its words alone."""
    return any(map(names_ids, row)) and any(len(x) > 1 and names_labels(x) for x in row)


def pattern_of(cell: str) -> str:
    """What cells such as seq12 and seq345 have in common. That of a number is "0"."""
    if is_numeric(cell):
        return "0"
    if _CODE.fullmatch(cell):
        return "0" * len(cell)
    return "?" if len(cell) == 1 else _DIGITS.sub("0", cell)


def _fits(cell: str, others: TopCells) -> bool:
    return cell in others or pattern_of(cell) in map(pattern_of, dict.fromkeys(others))


def first_row_is_header(ids: TopCells | None, labels: Sequence[TopCells]) -> bool | None:
    """Judge by the top cells of the columns in use. None if the evidence is lacking or mixed."""

    def fits(column: TopCells) -> bool:
        return column[0] in NULLS or _fits(column[0], column[1:])

    def tops_numbers(column: TopCells) -> bool:
        below = set(column[1:]).difference(NULLS)
        return bool(below) and all(map(is_numeric, below)) and not fits(column)

    def is_name(column: TopCells) -> bool:
        """A word such as "type" is no evidence among labels such as "wild type"."""
        others = (x for x in set(column[1:]) if names_labels(x) or x.lower() == "false")
        return names_labels(column[0]) and not any(others)

    columns = [*labels] if ids is None else [ids, *labels]
    if len(columns) > 1 and [x[0] for x in columns] == [str(n) for n in range(len(columns))]:
        return False if ids is not None and ids[1:2] == ("1",) else None  # pandas' default names?
    stem = "" if ids is None else ids[0].removesuffix("1")  # Pairs have names such as id1 and id2.
    if (
        ids is not None
        and names_ids(stem.rstrip("_"))
        and labels[0][0] == f"{stem}2"
        and not fits(ids)
    ):
        return True
    named, as_data = any(map(is_name, labels)), all(map(fits, labels))
    if ids is not None:
        if tops_numbers(ids) or (names_ids(ids[0]) and all("0" in pattern_of(x) for x in ids[1:])):
            return None if fits(ids) else True
        named = named or names_ids(ids[0])
        # A row without labels may be a title, and a number that never recurs may name a run.
        is_known = any(
            x[0] not in NULLS and (x[0] in x[1:] or not is_numeric(x[0])) for x in labels
        )
        as_data = fits(ids) or (as_data and is_known)
    if not as_data:
        named = named or any(tops_numbers(x) and not may_be_leftovers(x[0]) for x in labels)
    return None if named == as_data else named


def n_odd_rows(columns: Sequence[TopCells]) -> int:
    """How many rows at the top look like no items: up to the last that is unlike those below."""
    start = min(MOST_TITLES, len(columns[0]) // 2)

    def is_odd(row: int) -> bool:
        cells = [(x[row], x) for x in columns if x[row] not in NULLS]
        if any(x.count(cell) > 1 or _fits(cell, x[start:]) for cell, x in cells):
            return False
        return any(breaks_a_rule(cell, x[start:]) for cell, x in cells)

    if start < 3 or not is_odd(0):
        return 0
    return 1 + max(filter(is_odd, range(start)))


def breaks_a_rule(cell: str, others: TopCells) -> bool:
    """Whether the others are all numbered alike, or the cell is a number among words."""
    patterns = set(map(pattern_of, set(others).difference(NULLS)))
    is_numbered = len(patterns) == 1 and "0" in min(patterns)
    return (is_numbered or is_numeric(cell)) and not may_be_leftovers(cell)
