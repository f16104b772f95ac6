"""Several runs against one truth, with the same units left out of each."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._counting.batch import count
from fastcluster_metrics._counting.triples import count_codes, thinned
from fastcluster_metrics._kernels import as_input, pool
from fastcluster_metrics._labels.containers import computed
from fastcluster_metrics._labels.ids import Align, joins_by_id, number_ids
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._labels.pairing import encode, encode_weights, pair
from fastcluster_metrics._metrics.replicates import PairedSums, Replicates, Shared
from fastcluster_metrics._table.lookup import Lookup

from .by_folds import ByFolds, by_clusters, by_groups
from .by_items import Blocks, ByItems
from .error_bars import Difference, Intervals
from .jackknife import Jackknife, Unit
from .pairwise import holds_dask
from .request import Request
from .runner import Result, Runner

BLOCK = 2**16  # items


def is_contender(to_best: Difference, n_runs: int) -> bool:
    """Bonferroni's bound over the other runs, any of which might have come out as the best."""
    return to_best.p_value == 1 or (n_runs - 1) * to_best.p_value >= 1 - to_best.level


def replicates_of(lookup: Lookup, true: Array, pred: Array) -> Integers:
    found = np.zeros(len(true), np.int64)
    lookup.add(as_input(true), as_input(pred), found)
    return found


class _Items(NamedTuple):
    """A run's items. If they were joined, `paired.groups` has the number of each one's id."""

    paired: Paired
    codes: list[Integers]  # as `count_codes` gives them
    run: ByItems

    def lookup(self) -> Lookup:
        return self.run.lookup(self.codes, len(self.paired.true.codes))


class Comparison:
    def __init__(
        self,
        request: Request,
        truth: Any,
        runs: Any,
        weights: Any,
        groups: Any,
        unit: Unit | None,
        align: Align,
        runner: Runner,
    ) -> None:
        self._request, self._runner, self._unit = request, runner, unit
        self._items: dict[Hashable, _Items] = {}
        self._ids: Labelling | None = None
        self._is_large = False
        truth, runs, weights, groups = computed([truth, runs, weights, groups], holds_dask)
        self.by_name: dict[Hashable, Jackknife] = {}
        if unit == "groups":

            def grouped(labels: Any, _: str) -> Jackknife:
                return by_groups(request, (truth, labels, weights, groups), align, runner.context)

            self.by_name = {run.name: run.labels for run in runner.read(runs, "run", grouped)}
        else:
            self._count(truth, runs, weights, align)
        for name, run in self.by_name.items():
            runner.note(run.findings)
            runner.caution(
                {key: f"In {runner.names[name]}: {x}" for key, x in run.cautions().items()}
            )

    def _count(self, truth: Any, runs: Any, weights: Any, align: Align) -> None:
        runner, context = self._runner, self._runner.context

        def kept(labels: Any, title: str) -> Labelling:
            return runner.keep(encode(labels, title, context), align, runs)

        true = runner.keep(encode(truth, "truth", context), align)
        weights = None if weights is None else runner.keep(encode_weights(weights), align)
        read = list(runner.read(runs, "run", kept))
        every = [true, *(run.labels for run in read), *filter(None, [weights])]
        if joins_by_id([(side.name, side.ids) for side in every], align):
            places, n_ids = number_ids(every, context)
            for side, numbers in zip(every, places, strict=True):
                side.id_numbers = numbers
            numbers = np.arange(n_ids)
            self._ids, align = Labelling(numbers, ids=numbers, id_numbers=numbers), "id"

        def paired(name: Hashable, pred: Labelling) -> Paired:
            return self._in(name, pair, true, pred, weights, align, context, self._ids)

        def score(paired: Paired) -> tuple[Jackknife, _Items | None]:
            if self._unit == "clusters":
                return by_clusters(self._request, count(paired, context), context), None
            table, codes = count_codes(paired, context)
            run = ByItems(self._request, table, self._unit, context, is_paired=True)
            return run, _Items(paired, codes, run)

        names, pairs = list(runner.names), [paired(run.name, run.labels) for run in read]
        if len(pairs) == 2 and not self._ids and self._unit != "clusters":
            pairs = [*thinned(pairs[0], pairs[1], context)]
        self._is_large = true.codes.size > BLOCK and self._unit != "clusters"
        scored = self._each(lambda x: self._in(names[x], score, pairs[x]), range(len(names)))
        for name, (run, items) in zip(names, scored, strict=True):
            self.by_name[name] = run
            self._items |= {name: items} if items else {}

    def _each(self, work: Callable[[Any], Result], tasks: Sequence[Any]) -> list[Result]:
        """Some steps of a run use one thread, and another run fills those gaps."""
        return self._runner.context.map(work, tasks, self._is_large and len(tasks) == 2)

    def _in(self, name: Hashable, work: Callable[..., Result], *inputs: Any) -> Result:
        """An error names the run."""
        return cast(Result, self._runner.attempt(self._runner.names[name], work, *inputs))

    def replicates(self, *names: Hashable) -> list[Replicates]:
        return self._each(lambda name: self._in(name, self.by_name[name].replicates), names)

    def difference(
        self, one: Hashable, other: Hashable, replicates: Sequence[Replicates], level: float
    ) -> Intervals[Difference]:
        sums = PairedSums(*replicates)
        if not self._items:
            ours, theirs = (cast(ByFolds, self.by_name[name]) for name in (one, other))
            return ours.less(theirs, sums, level)
        runs = self._items[one], self._items[other]
        if one == other:
            every, weights = np.arange(sums.lengths[0]), replicates[0].weights
            return runs[0].run.less(runs[0].run, sums, [lambda: (every, every, weights)], level)
        blocks = self._by_id(runs, len(self._ids.codes)) if self._ids else self._by_position(*runs)
        return runs[0].run.less(runs[1].run, sums, blocks, level)

    def _by_position(self, one: _Items, other: _Items) -> Blocks:
        context, pairs = self._runner.context, (one.paired, other.paired)
        if len(self._items) > 2:  # Two runs were thinned before they were counted.
            pairs = thinned(*pairs, context)
        true, weights = pairs[0].true.codes, pairs[0].weights
        ours, theirs = (paired.pred.codes for paired in pairs)
        lookups = self._each(_Items.lookup, [one, other])

        def block(span: slice) -> Shared:
            return (
                replicates_of(lookups[0], true[span], ours[span]),
                replicates_of(lookups[1], true[span], theirs[span]),
                np.ones(len(true[span]), np.int64)
                if weights is None
                else weights[span].astype(np.int64),
            )

        return [partial(block, span) for span in pool.spans(len(true), BLOCK)]

    def _by_id(self, runs: Sequence[_Items], n_ids: int) -> Blocks:
        """An id that a run and the truth both lack leaves that run's score `UNCHANGED`."""
        by_id = np.zeros((3, n_ids), np.int64)
        for row, run in zip(by_id, runs, strict=False):
            paired = run.paired
            row[paired.groups] = replicates_of(run.lookup(), paired.true.codes, paired.pred.codes)
            by_id[2, paired.groups] = 1 if paired.weights is None else paired.weights
        return [partial(tuple, by_id[:, span]) for span in pool.spans(n_ids, BLOCK)]
