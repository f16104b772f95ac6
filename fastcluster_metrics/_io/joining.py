"""Pairing a file's items with the truth's, and counting each of its runs."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._counting.chunks import CHUNK_SIZE, of_iterators
from fastcluster_metrics._counting.dispatch import count_anywhere, count_pieces
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._errors import AmbiguityError, RepeatedIdError, warn
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.findings import REPEATED, UNMATCHED, Findings
from fastcluster_metrics._labels.ids import check_shared, join
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._labels.numbering import number
from fastcluster_metrics._labels.text import arrow_keys

from .errors import FatalError, InputError, explained
from .files import File
from .first_row import advice_on_lengths, settle
from .formats import FORMATS
from .store import ALL_SHARDS, IDS, WEIGHTS

_PART_BYTES = 2**25  # Larger arrays would each take fresh pages from the system, which is slow.
_OTHER_WEIGHTS = "To use the truth's alone, pass --truth-weight-column."
_OVERLAP = (
    " If the clusters overlap, --overlap keep scores them, and --overlap drop leaves those out."
)


def from_both(parts: list[Labelling]) -> Labelling:
    """A column that either file or both may have, by id."""
    ids = pa.chunked_array([chunk for part in parts for chunk in part.ids.chunks], pa.string())
    codes, numbers = zip(*((part.codes, part.id_numbers) for part in parts), strict=True)
    return Labelling(np.concatenate(codes), ids=ids, id_numbers=np.concatenate(numbers))


def _without(rows: Labelling, id_numbers: Array) -> Labelling:
    if not len(id_numbers):
        return rows
    assert rows.id_numbers is not None
    kept = ~np.isin(rows.id_numbers, id_numbers)
    codes, ids = np.asarray(rows.codes)[kept], rows.ids.filter(kept)
    return replace(rows, codes=codes, ids=ids, id_numbers=rows.id_numbers[kept])


class Pairing:
    """Two files that were found to fit each other."""

    def __init__(self, truth: File, pred: File, align: str | None) -> None:
        if truth.rows.has_ids != pred.rows.has_ids and align != "id":
            truth, pred = truth.without_row_numbers, pred.without_row_numbers
        self.truth, self.pred = self._files = truth, pred
        self._all_rows: list[Labelling] = []
        lacking = [file.path for file in self._files if not file.rows.has_ids]
        if lacking and pred.options.overlap:
            raise ValueError(f"--overlap needs ids in both files, and {lacking[0]} has none.")
        if len(lacking) == 1 or (lacking and align == "id"):
            formats = [FORMATS[x.rows.format or "table"] for x in self._files if x.rows.has_ids]
            by_position = "; or, if both have one order, pass --align position and choose columns"
            raise ValueError(
                f"it cannot be joined by id with {truth.path}, as {lacking[0]} has no ids. Add "
                f"them{by_position * all(x.is_table for x in formats)}."
            )
        settle(truth, pred)
        settle(pred, truth)
        weights = pred.options.weight_column
        if weights and not (truth.rows.has_weights or pred.rows.has_weights):
            raise ValueError(f"neither it nor the truth has {weights!r}. Check --weight-column.")
        self._check_samples()
        if lacking and truth.shape != pred.shape:
            sizes = [" x ".join(f"{side:,}" for side in file.shape) for file in (pred, truth)]
            raise ValueError(
                f"it has {sizes[0]} labels and {truth.path} has {sizes[1]}, but they pair by "
                f"position. Check that both are whole. {advice_on_lengths(truth, pred)}".rstrip()
            )
        if not lacking and pred.runs[1:] and not pred.options.overlap:
            self._check_repeats()

    def _check_samples(self) -> None:
        truth, pred = self._files
        if [] != truth.samples != pred.samples != []:
            samples = f"{pred.samples[0]!r}, but the truth's is {truth.samples[0]!r}"
            warn(f"{pred.path}: its sample is {samples}. Check that they belong together.")

    def _check_repeats(self) -> None:
        """An id with two labels in one run casts doubt on the ids of all."""
        for shards in self._parts():
            _, rows = self._numbered(shards)
            if np.bincount(rows.codes).max(initial=0) > 1:
                for run in range(len(self.pred.runs)):
                    cells = np.asarray(self.pred.sheet.column(run, shards))
                    self._join([replace(rows, codes=cells)] * 2, run)

    def counted(self, run: int) -> Table:
        """Only codes are counted, unless a file is an array."""
        if self.truth.rows.has_ids:
            return count_pieces(None, self.joined(run), self.truth.context)
        return self._by_position(run)

    def labelled(self, table: Table, run: int) -> Table:
        """The codes become labels if those are ever needed."""
        sides = (self.truth, 0), (self.pred, run)
        legends = [file.legend(x) if file.array is None else None for file, x in sides]
        cells, *axes = table.parts
        for side, legend in enumerate(legends):
            if legend:
                axes[side] = Axis.of_codes(axes[side].labels, 0, legend.decode)
        return Table(cells, axes[0], axes[1], table.findings)

    def _by_position(self, run: int) -> Table:
        true, pred = self._codes(self.truth, 0), self._codes(self.pred, run)
        return count_anywhere(true, pred, self._weights(), None, self.truth.context)

    def _codes(self, file: File, run: int) -> Any:
        """By position: an array, or its chunks."""
        if file.array is not None and file.options.flatten:
            return map(np.ravel, file.slabs())
        if file.array is not None:
            shapes = {x.shape if x.array is None else x.array.shape for x in self._files}
            is_alike = len(shapes) == 1 or file.array.shape == file.shape
            return file.array if is_alike else file.slabs()
        if file.sheet.is_spilled:
            return (file.codes(run, chunk) for chunk in file.sheet.chunks(run))
        return file.codes(run, file.sheet.column(run))

    def _weights(self) -> Iterator[Array] | None:
        weighed = [file.sheet for file in self._files if file.rows.has_weights]
        if weighed[1:] and not weighed[0].column(WEIGHTS).equals(weighed[1].column(WEIGHTS)):
            raise InputError(self.pred.path, f"its weights are not the truth's. {_OTHER_WEIGHTS}")
        return map(np.asarray, weighed[0].chunks(WEIGHTS)) if weighed else None

    @property
    def first_unused_code(self) -> int:
        """The singletons that a file omits get codes from here on."""
        return 1 + max(file.sheet.n_rows for file in self._files)

    def items(self, run: int) -> Iterator[Paired]:
        """What was `counted`, once more: with the ids, or else in the order of the truth's rows."""
        if self.truth.rows.has_ids:
            return self.joined(run, with_ids=True)
        true, pred = (
            self._codes(file, x) if file.array is None else (np.ravel(y) for y in file.slabs())
            for file, x in zip(self._files, (0, run), strict=True)
        )
        sources = {"true": true, "pred": pred, "sample_weight": self._weights()}
        return of_iterators(sources, None, CHUNK_SIZE, self.truth.context)

    def joined(self, run: int, with_ids: bool = False) -> Iterator[Paired]:
        """The codes of the truth and of a run, as many items at a time as fit in memory.

        The last piece has no items, but tells of the unmatched ids.
        """
        truth, pred = self._files
        n_items, n_dropped, found = 0, 0, Findings()
        for file, column in zip(self._files, (0, run), strict=True):
            if file.has_label_lists(column) and not file.options.overlap:
                whole = file.options.flag("label-separator ''")
                self._refuse(file, f"some cells list several labels. If not, pass {whole}.", run)
        unused = [itertools.count(self.first_unused_code) for _ in self._files]
        for shards in self._parts():
            numbered = self._numbered(shards)
            dropped = self._to_drop(run, numbered, shards)
            paired = self._joined_in(run, numbered, shards, dropped, with_ids)
            n_dropped += len(dropped)
            sides = paired.true, paired.pred
            n_items, found = n_items + len(sides[0].codes), found.plus(paired.findings)
            for file, side, codes in zip(self._files, sides, unused, strict=True):
                if file.rows.omits_singletons:
                    absent = np.flatnonzero(side.codes == 0)
                    side.codes[absent] = np.fromiter(codes, np.int64, len(absent))
            true, pred_codes = (Labelling(side.codes) for side in sides)
            true.ids = paired.true.ids if with_ids else None
            yield Paired(true, pred_codes, paired.weights, groups=paired.groups)
        self._warn(found)
        if n_dropped:
            warn(f"{pred.runs[run]}: ids left out for having several labels: {n_dropped:,}.")
        if n_dropped and not n_items:
            raise ValueError("every id has several labels, so none is left. Use --overlap keep.")
        if truth.sheet.n_rows and pred.sheet.n_rows:
            check_shared([truth.path, pred.path], n_items, found, "as text, 007 is not 7")
        complete = [file.path for file in self._files if not file.rows.omits_singletons]
        ids = {key: x for key, x in found.ids.items() if key[0] == UNMATCHED and key[2] in complete}
        nothing = Labelling(np.empty(0, np.int32))
        yield Paired(nothing, nothing, findings=Findings(ids=ids), groups=nothing.codes)

    def _parts(self) -> list[range]:
        """The shards that are joined together."""
        sheets = [file.sheet for file in self._files]
        if not any(sheet.is_spilled for sheet in sheets):
            return [ALL_SHARDS]
        for sheet in sheets:
            sheet.spill()
        share = min(self.truth.memory, _PART_BYTES) / (1 + sum(sheet.n_bytes for sheet in sheets))
        size = max(1, int(share * len(ALL_SHARDS)))
        return [ALL_SHARDS[start : start + size] for start in ALL_SHARDS[::size]]

    def _to_drop(self, run: int, numbered: list[Labelling], shards: range) -> Array:
        if self.pred.options.overlap != "drop":
            return np.empty(0, np.int32)
        sides = zip(self._files, (0, run), numbered, strict=True)
        return np.union1d(*(file.overlapping(x, rows.codes, shards) for file, x, rows in sides))

    def _joined_in(
        self, run: int, numbered: list[Labelling], shards: range, dropped: Array, with_ids: bool
    ) -> Paired:
        """The weights of both files are one labelling, and so must agree."""
        sides, weighed = [], []
        for file, column, rows in zip(self._files, (0, run), numbered, strict=True):
            sides.append(replace(rows, codes=file.codes(column, file.sheet.column(column, shards))))
            if file.rows.has_weights:
                weighed.append(replace(rows, codes=file.sheet.column(WEIGHTS, shards)))
        sides += [replace(from_both(weighed), name=WEIGHTS)] if weighed else []
        sides = [_without(side, dropped) for side in sides]
        if not with_ids:
            groups = self._groups(numbered, shards)
            return self._join(sides, run, groups and _without(groups, dropped))
        # Joined as its group, each id's number tells which id each item has.
        every = _without(from_both(numbered), dropped)
        paired = self._join(sides, run, every)
        places = np.zeros(1 + every.codes.max(initial=0), np.int64)
        places[every.codes] = np.arange(len(every.codes))
        paired.true.ids = every.ids.take(places[paired.groups])
        return paired

    def _groups(self, rows: list[Labelling], shards: range) -> Labelling | None:
        return None

    def _numbered(self, shards: range) -> list[Labelling]:
        """Each file's rows, with common numbers for the ids. If these are all, they are kept."""
        if found := list(self._all_rows):
            return found
        ids = [file.sheet.column(IDS, shards) for file in self._files]
        for file, texts, own in zip(self._files, ids, self._id_numbers(ids, shards), strict=True):
            found.append(Labelling(own, null=0, name=file.path, ids=texts, id_numbers=own))
        self._all_rows = found if shards == ALL_SHARDS else []
        return found

    def _id_numbers(self, ids: list[Any], shards: range) -> list[Array]:
        return np.split(number(list(map(arrow_keys, ids)), self.truth.context)[0], [len(ids[0])])

    def _warn(self, found: Findings) -> None:
        """The format of a file may tell why its ids repeat, or are unmatched."""
        sentences = found.warnings()
        for file, other in itertools.permutations(self._files):
            if sentence := sentences.get((REPEATED, file.path, "label")):
                warn(f"{sentence} {file.rows.if_ids_repeat}".rstrip())
            if file.rows.if_unmatched and (UNMATCHED, file.path, other.path) in found.ids:
                warn(f"{file.path}: {file.rows.if_unmatched}")

    def _join(self, sides: list[Labelling], run: int, groups: Labelling | None = None) -> Paired:
        try:
            return join(sides, self.truth.context, groups)
        except AmbiguityError as error:  # Only a table's rows can pair by position.
            are_tables = all(FORMATS[x.rows.format or "table"].is_table for x in self._files)
            cause = explained(error) if are_tables else error.cause
            raise InputError(self.pred.path, f"{cause} {self.pred.rows.if_ids_repeat}") from None
        except RepeatedIdError as error:
            if error.argument == WEIGHTS:
                raise InputError(self.pred.path, f"{error} {_OTHER_WEIGHTS}") from None
            file = self.pred if error.argument == self.pred.path else self.truth
            self._refuse(file, str(error), run)

    def _refuse(self, file: File, cause: str, run: int) -> NoReturn:
        side, remedy = int(file is self.pred), ""
        each = (
            file.overlapping(run * side, self._numbered(x)[side].codes, x) for x in self._parts()
        )
        if not file.options.overlap and (count := sum(map(len, each))):
            remedy = f" Ids with several labels: {count:,}."
            remedy += _OVERLAP * (self.truth.options.role == "truth")
        blamed = InputError(file.path, f"{cause}{remedy} {file.rows.if_ids_repeat}".rstrip())
        raise (blamed if side else FatalError(blamed)) from None
