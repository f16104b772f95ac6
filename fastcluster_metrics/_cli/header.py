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
_NOISE_WORDS = re.compile(r"(?i)noise|outlier|other|none|null|n/a|singleton|un[a-z]+(ed|own)")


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

    def is_name(column: Sequence[str]) -> bool:
        """A word such as "type" is no evidence among labels such as "wild type"."""
        is_usual = any(names_labels(x) or x.lower() == "false" for x in set(column[1:]))
        return names_labels(column[0]) and not is_usual

    columns = [*labels] if ids is None else [ids, *labels]
    if len(columns) > 1 and [x[0] for x in columns] == [str(n) for n in range(len(columns))]:
        return False if ids is not None and ids[1:2] == ("1",) else None  # pandas' default names?
    named, as_data = any(map(is_name, labels)), all(map(fits, labels))
    if ids is not None:
        if tops_numbers(ids) or (names_ids(ids[0]) and all("0" in _pattern(x) for x in ids[1:])):
            return None if fits(ids) else True
        named = named or names_ids(ids[0])
        # A row without labels may be a title, and a number that never recurs may name a run.
        is_known = any(
            x[0] not in NULLS and (x[0] in x[1:] or _pattern(x[0]) != "0") for x in labels
        )
        as_data = fits(ids) or (as_data and is_known)
    # Alone in its row, any word above numbers might be a label.
    if len(columns) > 1 and not as_data:
        named = named or any(tops_numbers(x) and not _NOISE_WORDS.fullmatch(x[0]) for x in labels)
    return None if named == as_data else named
