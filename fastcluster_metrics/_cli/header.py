"""Whether a file's first row names its columns. A guess is made only on evidence."""

import re
from collections.abc import Sequence

NULLS = "", "NA", "NaN", "nan"

_ID_WORDS = re.compile(
    r"(id|ids|index|idx|key|name|node|vertex|item|sample|member|barcode|cell|contig|read|record|row"
    r"|seq|sequence|gene|protein|doc|document|accession|file|filename|image|user|entity)"
    r"([ _.-]?(id|name))?|\w+[ _.-]id"
)
_LABEL_WORDS = re.compile(
    r"(\w+[ _.-])?(labels?|cluster(s|ing)?|class|community|group|bin|truth|true|pred(icted|iction)?"
    r"|partition|category|topic|type|family|assignment|membership|target|representative|centroid)"
    r"([ _.-]?(id|name|true|pred))?|x|y"
)


def names_ids(cell: str) -> bool:
    word = cell.lstrip("# ").lower()
    return bool(_ID_WORDS.fullmatch(word)) and not names_labels(cell)


def names_labels(cell: str) -> bool:
    return bool(_LABEL_WORDS.fullmatch(cell.lstrip("# ").lower()))


def reads_as_header(row: Sequence[str]) -> bool:
    """Whether a row is a header by its words alone."""
    filled = [cell for cell in row if cell]
    return any(map(names_ids, filled)) and any(len(x) > 1 and names_labels(x) for x in filled)


def _pattern(cell: str) -> str:
    """What cells such as seq12 and seq345 have in common."""
    if re.fullmatch(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?", cell):
        return "0"
    if re.fullmatch(r"[0-9a-fA-F-]{16,}|[ACGT]{8,}(-\d+)?", cell):  # hashes and barcodes
        return "0" * len(cell)
    return "?" if len(cell) == 1 else re.sub(r"\d+", "0", cell)


def first_row_is_header(ids: Sequence[str] | None, labels: Sequence[Sequence[str]]) -> bool | None:
    """Judge by the top cells of the columns in use. None if the evidence is lacking or mixed."""

    def fits(column: Sequence[str]) -> bool:
        return column[0] in NULLS or _pattern(column[0]) in map(_pattern, column[1:])

    def tops_numbers(column: Sequence[str]) -> bool:
        return not fits(column) and {_pattern(x) for x in column[1:] if x not in NULLS} == {"0"}

    named = any(names_labels(x[0]) and x[0] not in x[1:] for x in labels)
    as_data = all(map(fits, labels))
    if ids is not None:
        named = named or names_ids(ids[0]) or tops_numbers(ids)
        # A row without labels may be a title, so then only its id counts.
        as_data = fits(ids) or (as_data and any(x[0] not in NULLS for x in labels))
    # Alone in its row, a word above numbers might be a label such as "noise".
    if len(labels) + (ids is not None) > 1 and not as_data:
        named = named or any(map(tops_numbers, labels))
    return None if named == as_data else named
