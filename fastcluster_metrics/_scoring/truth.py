"""The truth of many runs, which is prepared once and then paired with each."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._counting.batch import count, for_reuse
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._io.handle import Use
from fastcluster_metrics._io.labels import handle_of
from fastcluster_metrics._labels.alignment import encode_and_pair, pair
from fastcluster_metrics._labels.axis import by_position
from fastcluster_metrics._labels.containers import PLAIN, computed, is_dask, library_of
from fastcluster_metrics._labels.encoding import encode, encode_weights
from fastcluster_metrics._labels.groups import pair_with_groups
from fastcluster_metrics._labels.ids import Align, ids_of
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._metrics.small_sums import is_integral
from fastcluster_metrics._table.policy import Policy
from fastcluster_metrics._table.small import MOST_ITEMS

from .blocks import PlainRuns
from .pairs import Grouping, HeldPair, Pair, file_truth, is_paired_as_files, loaded
from .runner import BATCH_ITEMS, Run, Runner
from .runs import as_labels, is_column, uses_of, visible_entries, with_labels

if TYPE_CHECKING:
    from fastcluster_metrics._io.truth import FileTruth


class Truth:
    """The truth of many runs, with its weights and groups, prepared once."""

    def __init__(
        self,
        truth: Any,
        runs: Any,
        weights: Any,
        groups: Any,
        how: Align,
        policies: Sequence[Policy],
        runner: Runner,
        grouping: Grouping,
    ) -> None:
        truth, self._runs, groups = as_labels(truth), with_labels(runs), as_labels(groups)
        self._how, self._runner, self._grouping = how, runner, grouping
        entries = visible_entries(self._runs)
        uses = uses_of([truth, *entries], [weights, groups], policies, how, runner.context)
        self._uses = uses
        self._open: Callable[[], FileTruth] | None = None
        self.integers: Array | None = None  # the labels, if runs in files can be an `IntegerPair`
        if is_paired_as_files(truth, [*entries, groups], uses[TRUE], grouping):
            self._open = partial(file_truth, truth, weights, groups, uses, "truth")
            if weights is None and not grouping and how != "id":
                self.integers = _as_integers(truth, uses[TRUE])
            if self.integers is None:
                self.n_items, self._has_ids = self._files.n_items, self._files.has_ids
            else:
                self.n_items, self._has_ids = len(self.integers), False
            uses[PRED] = uses[PRED].beside(self._has_ids)
            return
        self._truth, self._groups = loaded([truth, groups], [uses[TRUE]] * 2)
        self._given_weights, self._has_ids = weights, ids_of(self._truth) is not None
        if grouping:
            self.n_items = BATCH_ITEMS  # so that one run is read at a time
            return
        true, weights = computed([self._truth, weights])
        true = for_reuse(encode(true, "truth", runner.context), runner.context)
        self._true = runner.keep(true, how)
        self._weights = None if weights is None else runner.keep(encode_weights(weights), how)
        if self._weights:  # Bad weights are no run's fault.
            count(pair(self._true, self._true, self._weights, how, runner.context), runner.context)
        self.n_items, self._has_ids = self._true.codes.size, self._true.ids is not None

    @cached_property
    def _files(self) -> "FileTruth":
        assert self._open
        files = self._open()
        self._runner.before_each_file = files.release
        return files

    def with_plain_runs(self) -> tuple[Labelling, PlainRuns] | None:
        """The truth and the runs, if they pair by position with nothing more to check."""
        if self._open or self._grouping or self._weights or self._how == "id":
            return None
        true, runs = self._true, self._runs
        if true.codes.ndim != 1 or not 0 < self.n_items <= MOST_ITEMS:
            return None
        if not (plain := PlainRuns.of(runs, self.n_items)) or not plain.names:
            return None
        if self._has_ids and not self._how:
            is_index = library_of(true.ids) == "pandas"
            if not is_index or (plain.is_frame and not true.ids.identical(runs.index)):
                return None
        return true, plain

    def pairs(
        self,
        prepare: Callable[[Pair], Any],
        runs: Any = None,
        score_integers: Callable[[Array, Array], Any] | None = None,
    ) -> Iterator[Run]:
        """The pair of each run, or of these, made ready by `prepare` while its file is open.

        `score_integers` may take a run and the truth as plain integers instead, or give None.
        """
        true = self.integers
        self._runner.takes_integers = bool(score_integers) and true is not None

        def paired(labels: Any, title: str) -> Any:
            if score_integers and true is not None:
                is_short = hasattr(labels, "as_usual")
                if scores := score_integers(true, labels.labels if is_short else labels):
                    return scores
                labels = labels.as_usual() if is_short else labels
            found = self._pair(labels, title)
            if not self._has_ids and type(labels) not in PLAIN:
                ids = found.paired.pred.ids if type(found) is HeldPair else None
                self._runner.check_order(title, ids_of(labels) if ids is None else ids, self._how)
            return prepare(found)

        return self._runner.read(
            self._runs if runs is None else runs, "run", paired, self._uses[PRED]
        )

    def _pair(self, labels: Any, title: str) -> Pair:
        if not (self._open or self._grouping):
            return self._pair_held(labels, title)
        self._runner.check_column(labels, title)
        return self._files.pair(labels, title) if self._open else self._pair_with_groups(labels)

    def _loaded(self, labels: Any) -> Any:
        return loaded([labels, self._truth], self._uses)[0] if is_column(labels) else labels

    def _pair_held(self, labels: Any, title: str) -> HeldPair:
        runner, how, weights = self._runner, self._how, self._given_weights
        if type(labels) not in PLAIN:
            if is_dask(labels) and (is_dask(self._truth) or is_dask(weights)):
                # Dask collections must be computed together, to share one order of rows.
                names = "truth", title
                return HeldPair(
                    encode_and_pair(self._truth, labels, weights, how, runner.context, names)
                )
            labels = self._loaded(labels)
        pred = runner.keep(runner.encode(labels, title), how, self._runs)
        return HeldPair(pair(self._true, pred, self._weights, how, runner.context))

    def _pair_with_groups(self, labels: Any) -> HeldPair:
        inputs = self._truth, self._loaded(labels), self._given_weights, self._groups
        is_pooled = self._grouping == "pooled"
        return HeldPair(*pair_with_groups(*inputs, self._how, self._runner.context, is_pooled))


def _as_integers(truth: Any, use: Use) -> Array | None:
    if not (handle := handle_of(truth)):
        is_plain = type(truth) is np.ndarray and truth.ndim == 1 and is_integral(truth.dtype)
        return truth if is_plain and len(truth) else None
    first, *others = handle.quick_columns(use)
    return None if others else getattr(first, "labels", None)


def n_clusters_of(truth: Any, use: Use) -> int:
    """A truth's noise is no cluster."""
    labels = _as_integers(truth, use)
    (labels,) = loaded([truth], [use]) if labels is None else (labels,)
    _, axis = by_position(encode(labels, "truth", use.context), use.context)
    return len(axis) - len(use.policy.positions(axis))
