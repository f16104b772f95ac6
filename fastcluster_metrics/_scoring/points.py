"""Points, in memory or in a file, and each run as a partition of them."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED
from fastcluster_metrics._errors import ArgumentError, ConflictError, StopsAllRunsError
from fastcluster_metrics._files import naming_file
from fastcluster_metrics._io.labels import handle_of
from fastcluster_metrics._labels.alignment import pair
from fastcluster_metrics._labels.encoding import encode
from fastcluster_metrics._labels.ids import Align, asks_for_join, check_align, check_same_order
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._messages import Message, setting
from fastcluster_metrics._results.leaderboard import Leaderboard
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._validity.partition import Partition, partition_of
from fastcluster_metrics._validity.points import Points
from fastcluster_metrics._validity.reading import read_points

from .request import Request
from .runner import Runner
from .runs import as_labels, is_column, key_names_of, uses_of, visible_entries

_BY_POSITION = "To join them by index, pass align='id'; to pair them row by row, align='position'."


class PointSet:
    """`runs` are the labellings to come, as far as they can be seen."""

    def __init__(
        self, X: Any, runs: Collection[Any], request: Request, how: Align, context: Context
    ) -> None:
        check_align(how)
        X, self._context = as_labels(X), context
        (self.use,) = uses_of([X, *runs], (), request.policies, how, context)
        handle, self._file = handle_of(X), None
        if handle:
            self._file = file = handle.file(self.use._replace(holds_points=True))
            with naming_file(file.path):
                self.points = read_points(file.points, request.distance)
            name, ids = file.path, file.ids()
        else:
            self.points = read_points(X, request.distance)
            name, ids = "X", self.points.ids
        self._rows = Labelling(np.arange(self.points.n_points), name=name, ids=ids)
        self.request = request.for_points(self.points)

    @property
    def has_ids(self) -> bool:
        return self._rows.ids is not None

    def labelling(self, labels: Any, title: str) -> Labelling:
        """A run, in whatever form, as it was given."""
        if handle := handle_of(labels):
            labels = handle.column(self.use, "the run")
        if self._file or is_column(labels):
            from fastcluster_metrics._io.whole import labels_of_points

            labels = labels_of_points(labels, self._file, self._rows)
        return encode(labels, title, self._context)

    def partition(self, labelling: Labelling) -> Partition:
        how, has_ids = self.use.how, labelling.ids is not None
        if labelling.weights is not None:
            raise ArgumentError(
                f"{labelling.name} has weights, but the internal indices take none."
            )
        if asks_for_join(labelling.ids, how) or (has_ids and asks_for_join(self._rows.ids, how)):
            labelling = self._joined(labelling)
        elif has_ids:
            ids = labelling.ids[:, 0] if getattr(labelling.ids, "ndim", 1) == 2 else labelling.ids
            check_same_order(
                [("X", self._rows.ids), (labelling.name, ids)], how, _BY_POSITION
            ).warn()
        n_points, (policy,) = self.points.n_points, self.request.policies
        partition = partition_of(labelling, n_points, policy, self._context, compares=False)
        self.request.indices_of(partition)  # A bad run fails here, before the runs share any work.
        return partition

    def _joined(self, labelling: Labelling) -> Labelling:
        """The label of each point, in their order. A point that the run lacks has a null."""
        if not self.has_ids and labelling.ids is not None:
            raise ArgumentError(
                Message(
                    f"{labelling.name} has ids, but {self._rows.name} has none. Give the points "
                    f"theirs; or, if both have one order, pass {setting(align='position')}."
                )
            )
        try:
            paired = pair(self._rows, labelling, None, "id", self._context)
        except ConflictError as error:
            if error.owner is not self._rows:
                raise
            raise StopsAllRunsError(f"{error} Each point needs an id of its own.") from None
        if paired.findings.n_unmatched[PRED]:
            raise ValueError(f"Every id needs a point. {paired.findings.unmatched}")
        paired.findings.warn()
        codes = np.empty_like(paired.pred.codes)
        codes[paired.true.codes] = paired.pred.codes
        return replace(paired.pred, codes=codes, findings=paired.findings)


def read_partition(
    X: Any, labels: Any, request: Request, how: Align, context: Context
) -> tuple[Points, Partition]:
    """The points, and one labelling of them."""
    labels = as_labels(labels)
    points = PointSet(X, [labels], request, how, context)
    return points.points, points.partition(points.labelling(labels, "labels"))


def score_partition(X: Any, labels: Any, request: Request, how: Align, context: Context) -> Scores:
    points, partition = read_partition(X, labels, request, how, context)
    return request.for_points(points).score_points(points, [partition], context)[0]


def score_partitions(
    request: Request, X: Any, runs: Any, how: Align, runner: Runner
) -> Leaderboard:
    """The runs that did not fail are scored together, so that they share each distance."""
    points = PointSet(X, visible_entries(runs), request, how, runner.context)
    request = points.request

    def prepare(labels: Any, title: str) -> Partition:
        labelling = runner.encode(points.labelling(labels, title), title)
        if not points.has_ids and labelling.codes.size == points.points.n_points:
            remedy = "Put them in the order of X with .reindex, or pass each one's .array."
            runner.check_order(title, labelling.ids, how, remedy)
        return points.partition(labelling)

    outcomes = {run.name: run.labels for run in runner.read(runs, "run", prepare, points.use)}
    good = {name: x for name, x in outcomes.items() if isinstance(x, Partition)}
    scores = request.score_points(points.points, list(good.values()), runner.context)
    runner.warn()
    return request.leaderboard(outcomes | dict(zip(good, scores, strict=True)), key_names_of(runs))
