"""A column's text labels as integer codes, so that only numbers leave the database."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import warn
from fastcluster_metrics._labels.values import Label, label_array
from fastcluster_metrics._table.cells import Axis

from .database import Database, literal
from .errors import InputError

# As people, pandas and np.savetxt write whole numbers. 007 is not one.
_INTEGER = r"0|-?[1-9]\d{0,29}"
_WHOLE_FLOAT = r"-?(?:0|[1-9]\d{0,14})\.0+|-?\d\.\d{18}e\+0\d"
# A hash needs no join. DuckDB's own is the fastest, but collides on labels like sample_3_clust_7.
_HASHES = "hash({})", "md5_number_lower({})", "md5_number_upper({})"
_MOST_INSPECTED = 100_000
_LIKE_NULLS = "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None"


def label_of(text: str) -> Label:
    """A whole number is the label that it is in an array. Anything else is text."""
    if re.fullmatch(_INTEGER, text, re.ASCII):
        return int(text)
    if re.fullmatch(_WHOLE_FLOAT, text, re.ASCII) and float(text).is_integer():
        return int(float(text))
    return text


class Vocabulary(NamedTuple):
    database: Database
    table: str  # of each label and its code
    hashed: str  # one of `_HASHES`, under which no two labels share a code

    @classmethod
    def of(
        cls, database: Database, table: str, column: str, name: str, noise: str | None
    ) -> "Vocabulary":
        distinct = database.create(
            f"SELECT DISTINCT {column} AS label FROM {table} WHERE {column} IS NOT NULL"
        )
        _check_spellings(database, distinct, name, noise)
        for hashed in _HASHES:
            vocabulary = cls(database, distinct, hashed)
            n_codes = f"count(DISTINCT {vocabulary.code('label')})"
            if database.row(f"SELECT count(*) = {n_codes} FROM {distinct}")[0]:
                return vocabulary
        raise InputError(name, "two of its labels have the same hashes. Number the clusters.")

    def code(self, column: str) -> str:
        hashed = self.hashed.format(column)
        return f"CASE WHEN {column} IS NOT NULL THEN ({hashed} >> 1)::BIGINT END"

    def named(self, axis: Axis) -> Axis:
        """An axis of codes, with their labels fetched if they are ever needed."""

        def decode(codes: Array) -> Array:
            rows = self.database.rows(
                f"SELECT {self.code('label')} AS code, label FROM {self.table} ORDER BY code"
            )
            places = np.array([code for code, _ in rows]).searchsorted(codes)
            return label_array([label_of(rows[place][1]) for place in places.tolist()])

        return Axis(axis.labels, axis.has_nulls, decode)


def _check_spellings(database: Database, distinct: str, name: str, noise: str | None) -> None:
    floats = f"regexp_full_match(label, {literal(_WHOLE_FLOAT)})"
    if database.row(f"SELECT 1 FROM {distinct} WHERE {floats}"):
        twice = database.row(f"""SELECT min(label), max(label) FROM {distinct}
            WHERE {floats} OR (len(label) < 16 AND regexp_full_match(label, {literal(_INTEGER)}))
            GROUP BY label::DOUBLE HAVING count(*) > 1""")
        if twice:
            raise InputError(
                name,
                f"the labels {twice[0]!r} and {twice[1]!r} could be one cluster or two. Write "
                "each number in one way.",
            )
    # Only a list of labels that is short may have been edited by hand.
    labels = [row[0] for row in database.rows(f"FROM {distinct} LIMIT {_MOST_INSPECTED + 1}")]
    if len(labels) <= _MOST_INSPECTED:
        _warn_of_slips(sorted(set(labels) - {noise}), name)


def _warn_of_slips(labels: list[str], name: str) -> None:
    spellings: dict[str, str] = {}
    for label in labels:
        other = spellings.setdefault(
            unicodedata.normalize("NFKC", label).casefold().strip(". \t"), label
        )
        if other != label:
            warn(
                f"{name}: {other!a} and {label!a} are two clusters. If they are one, spell them "
                "alike."
            )
            return
    words = [label for label in labels if isinstance(label_of(label), str)]
    odd = words if len(words) == 1 < len(labels) - 1 else [x for x in words if x in _LIKE_NULLS]
    if odd:
        warn(
            f"{name}: {odd[0]!r} is read as a label. If it means no cluster, name it with "
            "--noise-true or --noise-pred."
        )
