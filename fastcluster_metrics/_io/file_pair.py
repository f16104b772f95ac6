"""Counting the truth and one run, of which at least one is in a file."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.batch import count
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._counting.dispatch import count_anywhere, count_pieces
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._errors import (
    AmbiguityError,
    ConflictError,
    InputError,
    LayoutError,
    TruthError,
    warn,
)
from fastcluster_metrics._files import naming_file
from fastcluster_metrics._labels.axis import Axis, by_position
from fastcluster_metrics._labels.findings import CLEAN, REPEATED, UNMATCHED, Findings
from fastcluster_metrics._labels.ids import Align
from fastcluster_metrics._labels.joining import of_whole_join
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._messages import Message, setting
from fastcluster_metrics._table.groups import Grouped, count_groups, with_groups
from fastcluster_metrics._table.policy import Policy, check_rules

from .columns import Column, warn_of_overlap
from .files import File
from .grouping import check_same_groups
from .options import OnlyOverlap
from .pairing import Pairing
from .store import ROW_WEIGHTS


class FilePair:
    """The truth and one run, of which at least one is in a file. Only codes are counted."""

    def __init__(self, pairing: Pairing, run: Column) -> None:
        self._pairing, self.context = pairing, pairing.context
        self._columns = pairing.truth, run.in_file(pairing.files[PRED])
        truth = pairing.truth.file
        self._truth_file = truth.path if truth.reopen else ""  # Labels from memory have none.
        self.has_ids, self.findings = pairing.has_ids, CLEAN
        self.group_names = pairing.groups.names if pairing.groups else None
        self._counted: Sequence[Axis] = ()  # the table's axes: of codes, or of an array's labels

    def blocks(self) -> Iterator[Paired]:
        """The items, a part at a time. `findings` are those of all parts, once these have ended."""
        try:
            yield from self._blocks()
        except ConflictError as error:
            raise self._explained(error) from None
        except AmbiguityError as error:  # Only a table's rows can pair by position.
            pred = self._columns[PRED].file
            cause = error if all(file.is_table for file in self._pairing.files) else error.cause
            advice = f" {pred.rows.if_ids_repeat}".rstrip()
            advice = "" if setting(align="position") in advice and cause is error else advice
            raise InputError(pred.path, Message(cause, advice)) from None

    def _blocks(self) -> Iterator[Paired]:
        pairing, found, n_items, n_overlapping = self._pairing, CLEAN, 0, [0, 0]
        n_nulls = np.zeros(2, np.int64)
        refuses_nulls = any(isinstance(x.file.options.overlap, OnlyOverlap) for x in self._columns)
        spare_codes = [column.spare_codes() for column in self._columns]
        for column, error_type in zip(self._columns, (TruthError, InputError), strict=True):
            column.check_single_labels()
            try:
                column.check()
            except ValueError as error:
                raise error_type(column.title, error) from None
        for part in pairing.parts():
            every = pairing.labellings(self._columns[PRED], part)
            for side, column in enumerate(self._columns):
                every[side].spare_codes = spare_codes[side]
                if column.file.options.overlap == "drop":
                    every[side], n_ids = column.without_overlap(every[side], part)
                    n_overlapping[side] += n_ids
            try:
                items = pairing.pair(every)
            except ConflictError as error:
                error.owner = self._columns[error.owner is not every[TRUE]]
                raise
            found, n_items = found.plus(items.findings), n_items + len(items.true.codes)
            if refuses_nulls:
                n_nulls += [np.count_nonzero(side.codes == 0) for side in (items.true, items.pred)]
            yield items
        for column, n_ids in zip(self._columns, n_overlapping, strict=True):
            warn_of_overlap(column, n_ids)
        files = [column.file for column in self._columns]
        _check_arrays_unchanged(files)
        check_ids(found, files, pairing.how)
        if self.has_ids:
            paths, omit = zip(*((x.path, x.rows.omits_singletons) for x in files), strict=True)
            if pairing.how != "id":
                check_same_groups(files, pairing.groups, found, self._advice_to_use_truth("group"))
            found = of_whole_join(found, n_items, paths, omit)
        if refuses_nulls:
            policies = [Policy(file.path) for file in files]
            check_rules(policies, (n_nulls - n_overlapping).tolist(), n_items, found.unmatched)
        unmatched = {key: ids for key, ids in found.ids.items() if key[0] == UNMATCHED}
        # The other findings were warned of.
        self.findings = found._replace(ids=unmatched, truth_file=self._truth_file)

    def _advice_to_use_truth(self, noun: str) -> str:
        option = self._columns[TRUE].file.options.advice(**{f"{noun}_column": []})
        return f"To use the truth's alone, pass {option}, and none for the run."

    def _explained(self, error: ConflictError) -> InputError:
        pred, column = self._columns[PRED].file, error.owner
        if error.noun != "label":
            has_own = pred.rows.has_weights if error.noun == "weight" else pred.rows.groups
            advice = f" {self._advice_to_use_truth(error.noun)}" if has_own else ""
            return InputError(pred.path, f"{error}{advice}")
        assert isinstance(column, Column)
        side, pairing = self._columns.index(column), self._pairing
        advice = column.about_overlap((x, pairing.ids(x)[side][1]) for x in pairing.parts())
        return (TruthError, InputError)[side](column.file.path, f"{error}{advice}")

    def _as_codes(self, items: Paired) -> Paired:
        """The labels of rows are left as plain codes, which add up over parts with no decoding."""
        true, pred = (
            Labelling(labelling.codes) if column.file.array is None else labelling
            for labelling, column in zip((items.true, items.pred), self._columns, strict=True)
        )
        return Paired(true, pred, items.weights, CLEAN, items.groups)

    def _count(self, pieces: Iterator[Paired]) -> Table:
        if len(self._pairing.parts()) == 1:
            (piece,) = pieces
            table = count(piece, self.context)
        else:
            table = count_pieces(None, pieces, self.context)
        table.findings = self.findings
        return table

    def table(self, context: Context | None = None) -> Table:
        files = [column.file for column in self._columns]
        with naming_file(self._columns[PRED].title):
            if self.group_names is not None:
                grouped = next(file for file in self._pairing.files if file.rows.groups)
                raise InputError(grouped.path, "its items are in groups. Use evaluate_groups.")
            if all(x.array is not None and not x.options.flatten for x in files):
                table = self._count_arrays(files)
                _check_arrays_unchanged(files)
                table.findings = table.findings._replace(truth_file=self._truth_file)
            else:
                table = self._count(map(self._as_codes, self.blocks()))
        cells, *self._counted = table.ordered(self.context)
        true, pred = (
            Axis.of_codes(axis.labels, 0, column.cell_labels.decode)
            if column.file.array is None
            else axis
            for axis, column in zip(self._counted, self._columns, strict=True)
        )
        return Table(cells, true, pred, table.findings)

    def _count_arrays(self, files: Sequence[File]) -> Table:
        """Whole arrays are read along their stored chunks, and checked for their layout."""
        true, pred = (file.array for file in files)
        if true.shape != pred.shape:  # The arrays differ in axes of length 1.
            true, pred = (x.array if x.array.shape == x.shape else x.slabs() for x in files)
        weights = None
        if len(apart := self._pairing.files[2:]):
            weights = np.asarray(apart[0].sheet.column(ROW_WEIGHTS, apart[0].whole))
            weights = weights.reshape(getattr(true, "shape", files[TRUE].shape))
        try:
            return count_anywhere(true, pred, weights, None, self.context)
        except LayoutError as error:
            flatten = files[PRED].options.advice_for_all(flatten=True)
            raise ValueError(
                f"{error.cause} Save each clustering by itself, with one label for each item. If "
                f"every entry is an item of one clustering, pass {flatten}."
            ) from None

    def positions(self) -> Iterator[Paired]:
        """The items once more, each coded by its place along the axes of the `table`."""
        for items in self.blocks():
            sides = zip((items.true, items.pred), self._counted, self._columns, strict=True)
            items.true, items.pred = (Labelling(self._positions(*side)) for side in sides)
            yield items

    def _positions(self, labelling: Labelling, axis: Axis, column: Column) -> Array:
        """A label that the axis lacks is on items of weight 0 only, and may have any position."""
        if column.file.array is None:
            largest = max(labelling.codes.max(initial=0), axis.labels.max(initial=0))
            by_code = np.zeros(1 + largest, np.int32)
            by_code[axis.labels] = np.arange(len(axis))
            return by_code.take(labelling.codes)
        places, own = by_position(labelling, self.context)
        found = [0] * own.has_nulls + [x or 0 for x in axis.positions(own.labels.tolist())]
        return np.array(found).take(places)

    def grouped(self, context: Context | None = None) -> Grouped:
        truth, pred = self._columns
        with naming_file(pred.title):
            if self.group_names is None:
                option = truth.file.options.advice_for_all(group_column=[])
                raise ValueError(f"there is no column of groups. Name it with {option}.")
            n_groups = len(self.group_names)
            if any(column.file.array is not None for column in self._columns):
                items = self._pairing.pair(self._pairing.labellings(pred, truth.file.whole))
                return count_groups(items, n_groups, self.context)
            labels = [truth.cell_labels, pred.cell_labels]
            largest = labels[TRUE].codes.max()
            if truth.file.rows.omits_singletons:  # Each of the run's rows may get a spare code.
                largest = truth.file.sheet.n_rows + pred.file.sheet.n_rows
            span = range(1 + largest)
            pieces = (with_groups(self._as_codes(x), span, n_groups) for x in self.blocks())
            return Grouped.of(self._count(pieces), span, labels, self.context)

    @property
    def own_columns(self) -> str:
        """The run's file, if that gave the items their weights or their groups."""
        truth, pred = (column.file for column in self._columns)
        groups = self._pairing.groups
        has_groups = groups is not None and list(groups.columns) == [PRED]
        return pred.path if has_groups or pred.rows.has_weights > truth.rows.has_weights else ""

    @property
    def has_unnamed_clusters(self) -> bool:
        """Whether the `table` has singletons that the truth's file omits."""
        truth, codes = self._columns[TRUE].file, self._counted[TRUE].labels
        return truth.rows.omits_singletons and bool((codes > truth.sheet.n_rows).any())


def _check_arrays_unchanged(files: Sequence[File]) -> None:
    """Rows were checked once they were read, but an array is read as it is counted."""
    for file in files:
        if file.volume:
            file.check_unchanged()


def check_ids(found: Findings, files: Sequence[File], how: Align) -> None:
    """The format of a file may tell why its ids repeat, or are unmatched."""
    sentences = found.warnings()
    for file, other in itertools.permutations(files, 2):
        if sentence := sentences.get((REPEATED, file.path, "label")):
            warn(f"{sentence} {file.rows.if_ids_repeat}".rstrip())
        altered, has_id_like = file.rows.altered_ids, file.sheet.has_id_like
        if not altered or how == "id" or not all(found.n_unmatched):
            continue
        is_ruled_out = altered.sign_against and has_id_like(altered.sign_against)
        if has_id_like(altered.sign) and not is_ruled_out:
            raise InputError(
                file.path,
                f"{found.unmatched} {altered.cause} If they are other items than those of "
                f"{other.path}, pass {setting(align='id')}.",
            )
