"""Pairing a prediction file's items with the truth's, and counting each of its runs."""

from collections.abc import Callable
from typing import Any, NamedTuple

from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.dispatch import count_anywhere
from fastcluster_metrics._table.contingency import Contingency

from .database import Database, literal
from .errors import InputError
from .formats import ArrayFile
from .sheet import Sheet
from .vocabulary import Vocabulary

_WEIGHT = "weight::DECIMAL(38, 0)::BIGINT"
# A number may be a run's name as well as a label, so only a word's recurring is evidence.
_IS_WORD = "TRY_CAST(label0 AS DOUBLE) IS NULL"


class Source(NamedTuple):
    """A file that was read, with a vocabulary for each run; or why that run has none."""

    file: Sheet | ArrayFile
    vocabularies: list[Vocabulary | InputError]

    @classmethod
    def of(cls, database: Database, file: Sheet | ArrayFile, noise: str | None) -> "Source":
        def vocabulary(sheet: Sheet, run: int) -> Vocabulary | InputError:
            try:
                return Vocabulary.of(database, sheet.table, f"label{run}", sheet.runs[run], noise)
            except InputError as error:
                return error

        if isinstance(file, ArrayFile):
            return cls(file, [])
        return cls(file, [vocabulary(file, run) for run in range(len(file.runs))])

    def vocabulary(self, run: int) -> Vocabulary | None:
        found = self.vocabularies[run] if self.vocabularies else None
        if isinstance(found, InputError):
            raise found
        return found

    def code(self, run: int) -> str:
        found = self.vocabularies[run]
        return "NULL" if isinstance(found, InputError) else found.code(f"label{run}")


class Pairing(NamedTuple):
    truth: Source
    prediction: Source
    columns: Callable[[int], tuple[Any, Any, Any]]  # a run's true and predicted codes, and weights
    unmatched: str = ""

    def table(self, run: int, context: Context) -> Contingency:
        vocabularies = self.truth.vocabulary(0), self.prediction.vocabulary(run)
        true, pred, weights = self.columns(run)
        table = count_anywhere(true, pred, weights, None, context)
        table._findings.warn()
        cells, *axes = table._parts
        true, pred = (
            x.named(axis) if x else axis for x, axis in zip(vocabularies, axes, strict=True)
        )
        return Contingency(cells, true, pred)


def pair_files(database: Database, truth: Source, prediction: Source, align: str | None) -> Pairing:
    files = truth.file, prediction.file
    keyed = [file for file in files if isinstance(file, Sheet) and file.has_ids]
    if len(keyed) < 2 and (keyed or align == "id"):
        lacking = next(file for file in files if not any(file is other for other in keyed))
        raise InputError(
            files[1].path,
            f"it cannot be joined by id with the truth, as {lacking.path} has no ids. "
            "Add them, or pass --align position and choose the label columns.",
        )
    _settle_first_row(database, *files)
    _settle_first_row(database, *files[::-1])
    _check_header(database, *files)
    _check_header(database, *files[::-1])
    if keyed:
        return _by_id(database, truth, prediction, *keyed)
    return _by_position(database, truth, prediction)


def _shape(file: Sheet | ArrayFile) -> tuple[int, ...]:
    return (file.n_rows,) if isinstance(file, Sheet) else file.labels.shape


def _settle_first_row(
    database: Database, file: Sheet | ArrayFile, other: Sheet | ArrayFile
) -> None:
    """An unclear first row is data if its label recurs, or the other file surely has its item."""
    if isinstance(file, ArrayFile) or not file.header_question:
        return
    label, id_ = (f"(SELECT {x} FROM {file.table} WHERE rowid = 0)" for x in ("label0", "id"))
    if database.row(f"FROM {file.table} WHERE rowid > 0 AND label0 = {label} AND {_IS_WORD}"):
        return
    if file.has_ids and isinstance(other, Sheet):
        sure = "rowid > 0" if other.header_question else "true"
        if database.row(f"FROM {other.table} WHERE {sure} AND id = {id_}"):
            return
    elif _shape(file) == _shape(other) and not (isinstance(other, Sheet) and other.header_question):
        return
    raise InputError(file.path, file.header_question)


def _check_header(database: Database, file: Sheet | ArrayFile, other: Sheet | ArrayFile) -> None:
    """A guessed header is unclear after all if it recurs as a label, or is the other file's id."""
    if isinstance(file, ArrayFile) or not file.guess:
        return
    cells, question = file.guess
    listed = ", ".join(map(literal, cells))
    if database.row(f"FROM {file.table} WHERE label0 IN ({listed}) AND {_IS_WORD}"):
        raise InputError(file.path, question)
    if (
        isinstance(other, Sheet)
        and other.has_ids
        and database.row(f"FROM {other.table} WHERE id = {literal(cells[0])}")
    ):
        raise InputError(file.path, question)


def _by_position(database: Database, truth: Source, prediction: Source) -> Pairing:
    true, pred = truth.file, prediction.file
    if _shape(true) != _shape(pred):
        sizes = [" x ".join(f"{side:,}" for side in _shape(file)) for file in (pred, true)]
        raise InputError(
            pred.path,
            f"it has {sizes[0]} labels and {true.path} has {sizes[1]}, but they pair by position. "
            "Check that both are whole. A blank line at the end is no item: write NA there.",
        )
    weighed = [file for file in (true, pred) if isinstance(file, Sheet) and file.has_weights]
    weights = [(file.table, _WEIGHT, file.n_rows) for file in weighed]
    if len(weights) == 2 and any(
        (x != y).any() for x, y in zip(*(database.slices(*x) for x in weights), strict=True)
    ):
        raise InputError(
            pred.path,
            f"its weights differ from those of {true.path}. Use --truth-weight-column alone.",
        )

    def labels(source: Source, run: int) -> Any:
        file = source.file
        return (
            file.labels
            if isinstance(file, ArrayFile)
            else database.slices(file.table, source.code(run), file.n_rows)
        )

    def columns(run: int) -> tuple[Any, Any, Any]:
        return (
            labels(truth, 0),
            labels(prediction, run),
            database.slices(*weights[0]) if weights else None,
        )

    return Pairing(truth, prediction, columns)


def _by_id(
    database: Database, truth: Source, prediction: Source, true: Sheet, pred: Sheet
) -> Pairing:
    def coded(source: Source, sheet: Sheet, prefix: str) -> str:
        codes = ", ".join(f"{source.code(run)} AS {prefix}{run}" for run in range(len(sheet.runs)))
        weight = f", {_WEIGHT} AS {prefix}_weight" if sheet.has_weights else ""
        return f"(SELECT id, {codes}{weight} FROM {sheet.table}) AS {prefix}"

    # An id is kept only where it is unmatched, for the report.
    joined = database.create(f"""SELECT t.* EXCLUDE (id), p.* EXCLUDE (id),
        CASE WHEN p.id IS NULL THEN t.id END AS only_true, CASE WHEN t.id IS NULL
        THEN p.id END AS only_pred
        FROM {coded(truth, true, "t")} FULL JOIN {coded(prediction, pred, "p")} ON t.id = p.id""")
    n_rows, n_true, true_ids, n_pred, pred_ids = database.row(
        f"""SELECT count(*), count(only_true), min(only_true, 3), count(only_pred), min(only_pred,
            3) FROM {joined}"""
    )
    unmatched = " ".join(
        f"Ids only in {path}: {count:,} ({', '.join(map(repr, examples))}{', ...' * (count > 3)})."
        for path, count, examples in ((true.path, n_true, true_ids), (pred.path, n_pred, pred_ids))
        if count
    )
    if n_rows == n_true + n_pred:
        raise InputError(
            pred.path,
            f"it shares no id with the truth. {unmatched} Ids are text, so 007 is not 7; "
            "check --id-column and --format.",
        )
    sides = [
        f"{prefix}_weight" for prefix, sheet in (("t", true), ("p", pred)) if sheet.has_weights
    ]
    weight = f"coalesce({', '.join(sides)})"
    if sides:
        n_missing, n_different = database.row(
            f"SELECT count(*) - count({weight}), count(*) FILTER ({sides[0]} != {sides[-1]}) FROM "
            f"{joined}"
        )
        if n_missing:
            raise InputError(
                pred.path,
                f"{n_missing:,} items have no weight, as only the other file has weights. "
                f"{unmatched} Give both files the column.",
            )
        if n_different:
            raise InputError(
                pred.path,
                f"{n_different:,} of its weights differ from the truth's. Use "
                "--truth-weight-column alone.",
            )

    def columns(run: int) -> tuple[Any, Any, Any]:
        true_codes, pred_codes = (database.slices(joined, x, n_rows) for x in ("t0", f"p{run}"))
        return true_codes, pred_codes, database.slices(joined, weight, n_rows) if sides else None

    return Pairing(truth, prediction, columns, unmatched)
