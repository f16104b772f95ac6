"""Pairing a file's items with the truth's, as many at a time as fit in memory."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._counting.chunks import CHUNK_SIZE
from fastcluster_metrics._labels.alignment import align
from fastcluster_metrics._labels.encoding import GROUPS, NAMES, WEIGHTS
from fastcluster_metrics._labels.ids import Align
from fastcluster_metrics._labels.joining import join
from fastcluster_metrics._labels.labelling import Labelling, Paired

from .columns import Column, ids_in
from .files import File
from .fitting import fitted
from .grouping import FileGroups
from .store import ALL_SHARDS, ROW_WEIGHTS

_PART_BYTES = 2**25  # Larger arrays would each take fresh pages from the system, which is slow.


class Pairing:
    """A truth and a file of runs that fit each other, with any weights and groups given apart."""

    def __init__(
        self,
        truth: Column,
        pred: File,
        how: Align,
        weights: File | None = None,
        groups: Column | None = None,
    ) -> None:
        self.context, self._has_weights_apart = truth.context, weights is not None
        self.how = how
        apart = filter(None, [weights, groups.file if groups else None])
        self.files = files = fitted([truth.file, pred, *apart], how)
        self.truth, self.has_ids = truth.in_file(files[0]), files[0].has_ids
        self.groups = FileGroups.of(
            files, groups.in_file(files[-1]) if groups else None, self.context
        )
        self._all_ids: list[tuple[Any, Array]] = []

    def parts(self) -> list[range]:
        """The shards that are joined together, or the rows that are paired together."""
        sheets, whole = [file.sheet for file in self.files], self.files[0].whole
        arrays = [file for file in self.files if file.array is not None]
        if not arrays and not any(sheet.is_spilled for sheet in sheets):
            return [whole]
        if self.has_ids:
            for sheet in sheets:
                sheet.spill()
            most_bytes = min(_PART_BYTES, *(file.most_bytes for file in self.files))
            size = int(len(whole) * most_bytes / (1 + sum(sheet.n_bytes for sheet in sheets)))
        else:
            size = (
                arrays[0].slab_height() * math.prod(arrays[0].shape[1:]) if arrays else CHUNK_SIZE
            )
        return [whole[start : start + max(1, size)] for start in whole[:: max(1, size)]]

    def ids(self, part: range) -> list[tuple[Any, Array]]:
        """As `ids_in`. If these are all the ids, they are kept for the next run."""
        found = self._all_ids or ids_in(self.files, part, self.context)
        self._all_ids = found if part == ALL_SHARDS else []
        return found

    def labellings(self, run: Column, part: range) -> list[Labelling]:
        """The rows in a part of each file. Weights or groups that were given apart are codes."""
        every = [self.truth.labelling(part), run.labelling(part)]
        if self._has_weights_apart:
            weights = np.asarray(self.files[2].sheet.column(ROW_WEIGHTS, part))
            every.append(Labelling(weights, name=WEIGHTS))
        for place, numbers in self.groups.numbers(part).items() if self.groups else ():
            if place < len(NAMES):
                every[place].groups = numbers
            else:
                every.append(Labelling(numbers, name=GROUPS))
        for labelling, found in zip(every, self.ids(part) if self.has_ids else (), strict=False):
            labelling.ids, labelling.id_numbers = found
        return every

    def pair(self, every: Sequence[Labelling]) -> Paired:
        true, pred, *apart = every
        weights = apart.pop(0) if self._has_weights_apart else None
        groups = apart.pop() if apart else None
        if self.has_ids:
            is_block = self.files[0].sheet.is_spilled
            return join((true, pred), weights, groups, self.context, is_block).paired()
        return align((true, pred), weights, groups, None, self.context).paired()
