"""A truth that is paired with runs part by part, as it or they are in files."""

import math
from collections.abc import Sequence
from typing import Any

from fastcluster_metrics._files import naming_file
from fastcluster_metrics._labels.containers import computed
from fastcluster_metrics._labels.encoding import GROUPS

from .columns import Column
from .file_pair import FilePair
from .files import File
from .handle import Use
from .held import held_file, held_weights
from .labels import handle_of
from .pairing import Pairing


class FileTruth:
    """Whatever is in memory takes the form of a file. `uses` are the truth's and the runs'."""

    def __init__(
        self, truth: Any, weights: Any, groups: Any, uses: Sequence[Use], name: str
    ) -> None:
        truth, weights, groups = computed([truth, weights, groups])
        use, of_runs = uses
        self._column = _as_column(truth, name, "the truth", use)
        self._use_of_runs = of_runs.beside(self.has_ids)
        if self._column.file.array is None:
            _ = self._column.cell_labels  # Bad labels of the truth are no run's fault.
        self._weights = None if weights is None else held_weights(weights, use.how, use.context)
        self._groups = None if groups is None else _as_column(groups, GROUPS, "the groups", use)
        self._last: tuple[File, Pairing] | None = None

    @property
    def n_items(self) -> int:
        return math.prod(self._column.file.shape)

    @property
    def has_ids(self) -> bool:
        return self._column.file.has_ids

    def pair(self, labels: Any, title: str) -> FilePair:
        """The runs of one file share its pairing."""
        run = _as_column(labels, title, "the run", self._use_of_runs)
        if not self._last or self._last[0] is not run.file:
            self.release()
            with naming_file(run.file.path):
                how = self._use_of_runs.how
                self._last = (
                    run.file,
                    Pairing(self._column, run.file, how, self._weights, self._groups),
                )
        return FilePair(self._last[1], run)

    def release(self) -> None:
        """Let the last file of runs go, before the next is read."""
        self._last = None


def _as_column(source: Any, name: str, noun: str, use: Use) -> Column:
    if isinstance(source, Column):
        return source
    if handle := handle_of(source):
        return handle.column(use, noun)
    return Column(held_file(source, name, use.how, use.context), 0, use.context)
