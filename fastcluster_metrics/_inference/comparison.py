"""Several runs against one truth, with the same units left out of each."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from fastcluster_metrics._arrays import Integers
from fastcluster_metrics._counting.batch import count
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.containers import computed
from fastcluster_metrics._labels.ids import Align, ids_of, joins_by_id, number_ids
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._labels.pairing import encode, encode_weights, pair
from fastcluster_metrics._scoring.pairwise import holds_dask
from fastcluster_metrics._scoring.request import Request
from fastcluster_metrics._scoring.runner import Result, Runner
from fastcluster_metrics._table.lookup import Lookup

from .by_folds import by_clusters, by_groups
from .by_items import ByItems, replicates_of
from .jackknife import Jackknife, Replicated
from .replicates import PairedSums, Shared
from .triples import count_codes, thinned
from .units import Unit

BLOCK = 2**16  # items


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
        unit: Unit,
        align: Align,
        runner: Runner,
    ) -> None:
        self._request, self._runner, self._unit, self._align = request, runner, unit, align
        self._items: dict[Hashable, _Items] = {}
        self._ids: Labelling | None = None
        self._is_large = False
        truth, runs, weights, groups = computed([truth, runs, weights, groups], holds_dask)
        self.by_name: dict[Hashable, Jackknife] = {}
        if unit == "groups":

            def grouped(labels: Any, title: str) -> Jackknife:
                run = by_groups(request, (truth, labels, weights, groups), align, runner.context)
                runner.check_order(title, ids_of(labels), align)
                return run

            self.by_name = {run.name: run.labels for run in runner.read(runs, "run", grouped)}
        else:
            self._count(truth, runs, weights, align)
        for name, run in self.by_name.items():
            runner.note(run.findings)
            runner.caution(
                {key: f"In {runner.names[name]}: {x}" for key, x in run.cautions().items()}
            )
        self.board = request.leaderboard({name: run.scores for name, run in self.by_name.items()})

    def _count(self, truth: Any, runs: Any, weights: Any, align: Align) -> None:
        runner, context = self._runner, self._runner.context

        def kept(labels: Any, title: str) -> Labelling:
            labelling = runner.encode(labels, title)
            runner.check_order(title, labelling.ids, align)
            return runner.keep(labelling, align, runs)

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
            run = ByItems(self._request, table, context, is_paired=True)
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
        """Score two large runs at once, as parts of each are serial."""
        return self._runner.context.map(work, tasks, self._is_large and len(tasks) == 2)

    def _in(self, name: Hashable, work: Callable[..., Result], *inputs: Any) -> Result:
        """An error names the run."""
        return cast(Result, self._runner.attempt(self._runner.names[name], work, *inputs))

    def replicated(self, *names: Hashable) -> list[Replicated]:
        return self._each(lambda name: self._in(name, self.by_name[name].replicated), names)

    def add_items(self, one: Hashable, other: Hashable, sums: PairedSums) -> None:
        """Tell the sums which replicate each item has in the two runs."""
        runs = self._items[one], self._items[other]
        n_items, block = (
            self._by_id(runs, len(self._ids.codes)) if self._ids else self._by_position(*runs)
        )
        self._runner.context.map(lambda span: sums.add(block(span)), pool.spans(n_items, BLOCK))

    def _by_position(self, one: _Items, other: _Items) -> tuple[int, Callable[[slice], Shared]]:
        pairs = one.paired, other.paired
        if len(self._items) > 2:  # Two runs were thinned before they were counted.
            pairs = thinned(*pairs, self._runner.context)
        true, weights = pairs[0].true.codes, pairs[0].weights
        lookups = self._each(_Items.lookup, [one, other])

        def block(span: slice) -> Shared:
            ours, theirs = (
                replicates_of(lookup, true[span], paired.pred.codes[span])
                for lookup, paired in zip(lookups, pairs, strict=True)
            )
            own = np.ones_like(ours) if weights is None else weights[span]
            return ours, theirs, own.astype(np.int64, copy=False)

        return len(true), block

    def _by_id(self, runs: Sequence[_Items], n_ids: int) -> tuple[int, Callable[[slice], Shared]]:
        """An id that a run and the truth both lack leaves that run's score `UNCHANGED`."""
        ours, theirs, weights = np.zeros((3, n_ids), np.int64)
        for found, run in zip((ours, theirs), runs, strict=True):
            paired = run.paired
            found[paired.groups] = replicates_of(run.lookup(), paired.true.codes, paired.pred.codes)
            weights[paired.groups] = 1 if paired.weights is None else paired.weights
        return n_ids, lambda span: (ours[span], theirs[span], weights[span])
