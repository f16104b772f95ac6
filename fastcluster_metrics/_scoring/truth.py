"""The truth of many runs, which is prepared once and then paired with each."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from fastcluster_metrics._counting.batch import count, for_reuse
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._labels.alignment import encode_and_pair, pair
from fastcluster_metrics._labels.containers import PLAIN, computed, is_dask, library_of
from fastcluster_metrics._labels.encoding import encode, encode_weights
from fastcluster_metrics._labels.groups import pair_with_groups
from fastcluster_metrics._labels.ids import Align, ids_of
from fastcluster_metrics._labels.labelling import Labelling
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
        self._files: FileTruth | None = None
        if is_paired_as_files(truth, [*entries, groups], uses[TRUE], grouping):
            self._files = files = file_truth(truth, weights, groups, uses, "truth")
            self.n_items, self._has_ids = files.n_items, files.has_ids
            runner.before_each_file = files.release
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

    def with_plain_runs(self) -> tuple[Labelling, PlainRuns] | None:
        """The truth and the runs, if they pair by position with nothing more to check."""
        if self._files or self._grouping or self._weights or self._how == "id":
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

    def pairs(self, prepare: Callable[[Pair], Any], runs: Any = None) -> Iterator[Run]:
        """The pair of each run, or of these, made ready by `prepare` while its file is open."""

        def paired(labels: Any, title: str) -> Any:
            found = self._pair(labels, title)
            if not self._has_ids and type(labels) not in PLAIN:
                ids = found.paired.pred.ids if type(found) is HeldPair else None
                self._runner.check_order(title, ids_of(labels) if ids is None else ids, self._how)
            return prepare(found)

        return self._runner.read(
            self._runs if runs is None else runs, "run", paired, self._uses[PRED]
        )

    def _pair(self, labels: Any, title: str) -> Pair:
        if not (self._files or self._grouping):
            return self._pair_held(labels, title)
        self._runner.check_column(labels, title)
        return self._files.pair(labels, title) if self._files else self._pair_with_groups(labels)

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
