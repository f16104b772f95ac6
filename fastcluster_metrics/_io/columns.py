"""One column of a file, as labellings of the rows in each part of it."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow.compute as pc

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ConflictError, warn
from fastcluster_metrics._files import naming_file
from fastcluster_metrics._labels.encoding import encode
from fastcluster_metrics._labels.findings import CLEAN, fractional
from fastcluster_metrics._labels.joining import within_groups
from fastcluster_metrics._labels.labelling import Labelling, compact
from fastcluster_metrics._labels.numbering import number
from fastcluster_metrics._labels.runs import looks_like_ids
from fastcluster_metrics._labels.text import arrow_keys
from fastcluster_metrics._labels.values import label_array
from fastcluster_metrics._table.policy import NO_POLICY, Policy

from .files import File
from .formats import FORMATS
from .handle import own_header
from .header import NULLS
from .label_lists import LabelLists, label_lists
from .parsers import as_written
from .spellings import check_spellings, noise_words_in
from .store import IDS, ROW_WEIGHTS


class Column:
    """A run of a file, or its groups. `policy` has the labels that mean "no cluster"."""

    def __init__(
        self, file: File, index: int, context: Context, policy: Policy = NO_POLICY
    ) -> None:
        self.file, self.index, self.context, self.policy = file, index, context, policy
        self._lists: tuple[LabelLists, Array] | None = None  # with the code of each text
        self._is_checked = file.array is not None or file.rows.are_coded or file.options.verbatim

    @classmethod
    def of_groups(cls, file: File, context: Context) -> "Column":
        return cls(file, len(file.rows.parsers) - 1, context)

    def in_file(self, file: File) -> "Column":
        """The same column in another reading of its file."""
        return self if file is self.file else Column(file, self.index, self.context, self.policy)

    @property
    def name(self) -> str:
        return self.file.options.argument.column_name(self.file.rows.columns, self.index)

    @property
    def header(self) -> str:
        return own_header(self.file.rows.columns, self.file.options)

    @property
    def title(self) -> str:
        """The run's name among the runs of several files."""
        if self._holds_groups:
            return f"the groups of {self.file.path}"
        names = self.file.rows.columns
        return self.file.options.argument.run_name(names[self.index] if names else "", len(names))

    @property
    def _holds_groups(self) -> bool:
        return bool(self.file.rows.groups) and self.index == len(self.file.rows.parsers) - 1

    @cached_property
    def _has_only_digits(self) -> bool:
        """Such cells leave no doubt, and a small file is mostly the time to check them."""
        return not pc.ascii_is_decimal(self.file.sheet.distinct[self.index].cells).false_count

    @cached_property
    def cell_labels(self) -> Labelling:
        """The label of each distinct cell. Several cells may be one label, and null has code 0."""
        file, parser = self.file, self.file.rows.parsers[self.index]
        cells, lists = file.sheet.distinct[self.index].cells, None
        if file.rows.are_coded:
            return parser(cells, self.title)
        with naming_file(self.title if file.rows.columns[1:] else file.path):
            if parser is as_written and not self._holds_groups and not self._has_only_digits:
                lists = label_lists(cells, file.options, self.policy.noise_texts, file.has_ids)
            labels = parser(lists.texts if lists else cells, self.title)
        cell_labels = replace(compact(labels, self.context), null=0)
        if not self._has_only_digits and (words := noise_words_in(cells)):
            cell_labels.findings = cell_labels.findings._replace(noise_words=words)
        if lists:  # A cell's first label stands for it.
            self._lists = lists, cell_labels.codes
            cell_labels.codes = cell_labels.codes.take(lists.entries.take(lists.starts[:-1]))
        if file.rows.omits_singletons:  # Singletons get their codes in the join, so have no cell.
            cell_labels.decode = label_array
        return cell_labels

    def check(self) -> None:
        """Refuse cells that are hardly meant as labels. Each column is checked once."""
        if self._is_checked:
            return
        file, options, labels = self.file, self.file.options, self.cell_labels
        cells, n_rows = file.sheet.distinct[self.index].cells, file.sheet.n_rows
        if file.rows.parsers[self.index] is as_written and not self._has_only_digits:
            lists, codes = self._lists or (None, labels.codes)
            used, firsts = np.unique(codes, return_index=True)
            texts = (lists.texts if lists else cells).take(firsts[used > 0])
            is_typed = not FORMATS[file.rows.format].is_text
            if is_typed and (
                nulls := [x for x in NULLS[1:] if file.sheet.count_label(x, self.index)]
            ):
                warn(
                    f"{self.title}: the text {nulls[0]!r} is read as unassigned, as in a CSV file."
                )
            count = partial(file.sheet.count_label, index=self.index)
            check_spellings(texts, n_rows, count, self.title, self.policy, options)
        is_chosen = options.label_column and "*" not in options.label_column
        if file.rows.columns[1:] and not is_chosen and len(cells) > n_rows:
            each_row = replace(labels, codes=labels.codes[1:])
            if looks_like_ids(each_row, self.name, self.context):
                raise ValueError(
                    f"{self.name!r} has another value in each row, so it looks like ids, not a "
                    f"run. Choose the runs with {options.choosing_labels()}."
                )
        self._is_checked = True

    @property
    def has_label_lists(self) -> bool:
        return self.file.array is None and bool(self.cell_labels and self._lists)

    def cells(self, part: range) -> Array:
        """Each row's position in `cell_labels`."""
        return np.asarray(self.file.sheet.column(self.index, part))

    def codes(self, part: range) -> Array:
        cells = self.cells(part)
        return cells if self.file.rows.are_coded else self.cell_labels.codes.take(cells)

    def memberships(self, part: range) -> tuple[Array, Array]:
        """For each label in the part's cells: the position of its row, and its code."""
        if not self.has_label_lists or not self._lists:
            codes = self.codes(part)
            return np.arange(len(codes)), codes
        lists, codes = self._lists
        rows, texts = lists.expand(self.cells(part))
        return rows, codes.take(texts)

    def overlapping(self, part: range, id_numbers: Array) -> Array:
        """For each number of an id, whether it has several labels."""
        rows, codes = self.memberships(part)
        numbers, n_ids = id_numbers.take(rows), 1 + id_numbers.max(initial=0)
        last, has_several = np.zeros(n_ids, codes.dtype), np.zeros(n_ids, bool)
        last[numbers] = codes
        has_several[numbers[last.take(numbers) != codes]] = True
        return has_several

    def spare_codes(self) -> Iterator[int] | None:
        """Codes for the singletons that the file omits. No cell has one of them."""
        return (
            itertools.count(1 + self.file.sheet.n_rows) if self.file.rows.omits_singletons else None
        )

    def labelling(self, part: range) -> Labelling:
        """The labels of a part's rows, with their weights, but not yet their ids."""
        file = self.file
        if file.array is not None:
            n_in_row = math.prod(file.shape[1:]) or 1
            slab = file.slab(slice(part.start // n_in_row, part.stop // n_in_row))
            return encode(slab.reshape(-1), file.path, self.context)
        weights = (
            np.asarray(file.sheet.column(ROW_WEIGHTS, part)) if file.rows.has_weights else None
        )
        codes, cell_labels = self.codes(part), self.cell_labels
        # The parser's findings count distinct cells, and any row may have such a cell.
        findings = fractional(self.title, len(codes)) if cell_labels.findings.fractional else CLEAN
        if words := cell_labels.findings.noise_words:
            findings = findings._replace(noise_words=words)
        return Labelling(codes, cell_labels.decode, 0, findings, file.path, weights=weights)

    def without_overlap(self, rows: Labelling, part: range) -> tuple[Labelling, int]:
        """Give each id that has several labels one row, with a null. Also counts those ids."""
        assert rows.id_numbers is not None
        numbers = rows.id_numbers
        if rows.groups is not None:  # An id may have another label in another group.
            (numbers,), _ = within_groups([rows], [numbers], self.context)
        has_several = self.overlapping(part, numbers)
        if not has_several.any():
            return rows, 0
        is_overlapping = has_several.take(numbers)
        kept, firsts = ~is_overlapping, np.unique(numbers, return_index=True)[1]
        kept[firsts] = True
        weights, groups = (x if x is None else x[kept] for x in (rows.weights, rows.groups))
        codes, ids = np.where(is_overlapping, 0, rows.codes)[kept], rows.ids.filter(kept)
        rows = replace(rows, codes=codes, ids=ids, id_numbers=rows.id_numbers[kept])
        return replace(rows, weights=weights, groups=groups), int(has_several.sum())

    def check_single_labels(self) -> None:
        lists = self._lists if self.has_label_lists else None
        if lists and lists[0].has_several and not self.file.options.overlap:
            whole = self.file.options.advice(label_separator="")
            raise ConflictError(
                f"some cells list several labels. If not, pass {whole}.", self, "label"
            )

    def about_overlap(self, parts: Iterable[tuple[range, Array]]) -> str:
        """Advice for an id with several labels. Each part comes with the numbers of its ids."""
        options = self.file.options
        count = 0 if options.overlap else sum(int(self.overlapping(*x).sum()) for x in parts)
        advice = (
            f" Ids with several labels: {count:,}. If the clusters overlap, "
            f"{options.advice_for_all(overlap='keep')} scores them, and "
            f"{options.advice_for_all(overlap='drop')} leaves those out."
        )
        advice = advice if count and not self.file.rows.are_coded else ""
        return f"{advice} {self.file.rows.if_ids_repeat}".rstrip()


def ids_in(files: Sequence[File], part: range, context: Context) -> list[tuple[Any, Array]]:
    """Each file's ids in a part, and numbers for them that are common to the files."""
    ids = [file.sheet.column(IDS, part) for file in files]
    numbers, _ = number(list(map(arrow_keys, ids)), context)
    return list(zip(ids, np.split(numbers, np.cumsum([len(x) for x in ids[:-1]])), strict=True))


def warn_of_overlap(column: Column, n_ids: int) -> None:
    if n_ids:
        warn(f"{column.title}: ids that are unassigned for having several labels: {n_ids:,}.")
