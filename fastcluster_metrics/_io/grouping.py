"""Pairing files whose items are in groups, each of which is scored by itself."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._counting.chunks import CHUNK_SIZE, of_iterators
from fastcluster_metrics._counting.dispatch import count_anywhere, count_pieces
from fastcluster_metrics._errors import warn
from fastcluster_metrics._labels.axis import by_position
from fastcluster_metrics._labels.findings import UNMATCHED, Findings
from fastcluster_metrics._labels.labelling import Labelling, Paired, compact
from fastcluster_metrics._labels.numbering import Keys, number
from fastcluster_metrics._labels.pairing import encode
from fastcluster_metrics._table.groups import Grouped, with_groups

from .errors import InputError, listed
from .files import File
from .joining import Pairing, from_both

_OTHER_GROUPS = "To use the truth's alone, pass --truth-group-column."


def pairing_of(truth: File, pred: File, align: str | None) -> Pairing:
    """A column of groups comes before CAMI's samples, and those count only if there are several."""
    files = truth, pred
    if sides := [side for side, file in enumerate(files) if file.rows.groups == "column"]:
        names = set(files[sides[0]].group_names)
        lists_samples = names and names <= set(files[1 - sides[0]].samples)
        return GroupedPairing(truth, pred, align, [0, 1] if lists_samples else sides)
    if wanted := pred.options.group_column:
        raise ValueError(f"neither it nor the truth has {wanted!r}. Check --group-column.")
    if max(len(file.samples) for file in files) > 1:
        sides = [side for side, file in enumerate(files) if file.samples]
        return GroupedPairing(truth, pred, align, sides)
    return Pairing(truth, pred, align)


class GroupedPairing(Pairing):
    """Where both files have the groups, an id is matched within its group, and so may recur."""

    def __init__(self, truth: File, pred: File, align: str | None, sides: list[int]) -> None:
        """`sides` are those that have the groups."""
        legends = [file.legend(file.group_column) for file in map([truth, pred].__getitem__, sides)]
        labels = [[None, *(truth, pred)[side].group_names] for side in sides]
        every = encode([x for each in labels for x in each], "groups", truth.context)
        numbers, axis = by_position(every, truth.context)
        self.names, each = axis.labels, np.split(numbers, [len(labels[0])])
        # By side: the number of the group of each distinct cell.
        self._numbers = {
            x: own.take(y.codes) for x, y, own in zip(sides, legends, each, strict=False)
        }
        super().__init__(truth, pred, align)

    def grouped(self, run: int) -> Grouped:
        context, legends = self.truth.context, [self._legend(0, 0), self._legend(1, run)]
        # The singletons that a truth omits are fewer than the run's rows.
        makes_up = self.truth.rows.omits_singletons
        n_codes = 2 * self.first_unused_code if makes_up else legends[0].codes.max(initial=0) + 1
        span = range(n_codes)
        if self.truth.rows.has_ids:
            pieces = (with_groups(x, span, len(self.names)) for x in self.joined(run))
            table = count_pieces(None, pieces, context)
        else:
            sides = zip(self._files, (0, run), legends, strict=True)
            true, pred = (self._codes(x, y) if x.array is None else z.codes for x, y, z in sides)
            table = count_anywhere(self._combined(true, span), pred, self._weights(), None, context)
        return Grouped.of(table, span, legends, context)

    def _legend(self, side: int, run: int) -> Labelling:
        file = self._files[side]
        if file.array is None:
            return replace(file.legend(run), null=0)
        labels = np.asarray(file.array).reshape(-1)
        return compact(encode(labels, file.path, file.context), file.context)

    def _combined(self, true: Array | Iterator[Array], span: range) -> Iterator[Array]:
        """By position: the true codes with their groups."""

        def groups(side: int) -> Iterator[Array]:
            file = self._files[side]
            chunks = file.sheet.chunks(file.group_column)
            return map(self._numbers[side].take, map(np.asarray, chunks))

        def in_step(one: Array | Iterator[Array], other: Iterator[Array]) -> Iterator[Paired]:
            return of_iterators({"true": one, "pred": other}, None, CHUNK_SIZE, self.truth.context)

        both = in_step(groups(0), groups(1)) if len(self._numbers) == 2 else ()
        if any((piece.true.codes != piece.pred.codes).any() for piece in both):
            raise InputError(self.pred.path, f"its groups are not the truth's. {_OTHER_GROUPS}")
        for piece in in_step(true, groups(min(self._numbers))):
            grouped = replace(piece, groups=piece.pred.codes)
            yield with_groups(grouped, span, len(self.names)).true.codes

    def _groups_in(self, shards: range) -> dict[int, Array]:
        def cells(file: File) -> Array:
            return np.asarray(file.sheet.column(file.group_column, shards))

        return {side: x.take(cells(self._files[side])) for side, x in self._numbers.items()}

    def _id_numbers(self, ids: list[Array], shards: range) -> list[Array]:
        numbers = super()._id_numbers(ids, shards)
        if len(self._numbers) < 2:
            return numbers
        groups = self._groups_in(shards).items()
        keys = [Keys.of_integers(x.astype(np.int64) << 32 | numbers[side]) for side, x in groups]
        return np.split(number(keys, self.truth.context)[0], [len(ids[0])])

    def _groups(self, rows: list[Labelling], shards: range) -> Labelling:
        found = self._groups_in(shards)
        both = from_both([replace(rows[side], codes=x) for side, x in found.items()])
        return replace(both, name=self._files[min(found)].path)

    def _warn(self, found: Findings) -> None:
        super()._warn(found)
        lacking = {key[2] for key in found.ids if key[0] == UNMATCHED}
        if len(lacking) == len(self._numbers) == 2 and self.truth.rows.groups == "column":
            warn(
                f"{self.pred.path}: an id is matched only within its group, so check that both "
                f"files name the groups alike. {_OTHER_GROUPS}"
            )

    def _check_samples(self) -> None:
        """Each group is compared with its namesake."""
        for file, other in itertools.permutations([self._files[x] for x in self._numbers], 2):
            known = set(other.group_names)
            if lacking := [name for name in file.group_names if name not in known]:
                warn(f"{other.path} lacks groups that {file.path} has: {listed(lacking)}.")
