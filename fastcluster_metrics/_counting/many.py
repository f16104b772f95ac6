"""Counting many labellings of the same items against each other."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.numbering import compact
from fastcluster_metrics._labels.sweep import Encoded
from fastcluster_metrics._table.cells import Window
from fastcluster_metrics._table.tally import Tally

from .batch import code_range, is_scattered, named
from .dense import BLOCK, Matrix

_WORTH_THREADS = 2**15  # items in a run; with fewer, threads mostly wait for the GIL
_MOST_STACKED_CODES = 2**7


def threads_for(n_tasks: int, n_items: int, n_threads: int) -> tuple[int, int]:
    """How many threads work across the tasks, and how many within each."""
    n_outer = min(n_threads, n_tasks) if n_items >= _WORTH_THREADS else 1
    return n_outer, n_threads // n_outer


def for_reuse(encoded: Encoded) -> Encoded:
    """Renumber scattered codes now, rather than in each count."""
    codes = encoded.labelling.codes
    low, high = code_range(codes) if len(codes) else (0, 0)
    if is_scattered(codes, high - low + 1):
        return replace(encoded, labelling=compact(encoded.labelling))
    return encoded


class Stack(NamedTuple):
    """Labellings with few clusters, a byte for each item, counted many in one kernel call."""

    codes: Array  # a row for each labelling, from 0
    labellings: Sequence[Labelling]
    lows: Sequence[int]  # the code that each row's 0 stands for
    width: int

    @classmethod
    def of(cls, labellings: Sequence[Labelling]) -> "Stack | None":
        """None unless the labellings, which are of one length, have few clusters."""
        n_items = len(labellings[0].codes)
        if not n_items:
            return None
        lows, highs = zip(*(code_range(labelling.codes) for labelling in labellings), strict=True)
        width = 1 + max(high - low for low, high in zip(lows, highs, strict=True))
        if width > _MOST_STACKED_CODES or max(lows) + width > 2**63:
            return None
        codes = np.empty((len(labellings), n_items), np.uint8)
        for row, labelling, low in zip(codes, labellings, lows, strict=True):
            np.subtract(labelling.codes, np.int64(low), out=row, casting="unsafe")
        return cls(codes, labellings, lows, width)

    def tallies(self, true: int, first_pred: int, n_preds: int) -> Iterator[Tally]:
        """The tallies of one labelling against some consecutive ones."""
        n_items, width = self.codes.shape[1], self.width
        matrices = np.zeros((n_preds, width * width), np.int64)
        for span in pool.while_wanted(pool.spans(n_items, BLOCK)):
            _kernels.stacked.count(
                self.codes, (true, first_pred), (span.start, span.stop), width, matrices
            )
        for pred, counts in enumerate(matrices, first_pred):
            true_low, pred_low = self.lows[true], self.lows[pred]
            window = Window(true_low, true_low + width - 1, pred_low, pred_low + width - 1)
            counted = Matrix(window, counts, n_items).cells()
            yield named(counted, self.labellings[true], self.labellings[pred])
