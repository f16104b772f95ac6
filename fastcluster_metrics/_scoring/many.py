"""Scoring each of many runs against one truth."""

from collections.abc import Hashable
from functools import partial
from typing import Any, NamedTuple

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._results.contingency import Contingency
from fastcluster_metrics._results.leaderboard import BoardRows, Leaderboard
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._table.groups import Grouped

from .blocks import score_blocks
from .groups import score_groups
from .pairs import HeldPair, Pair
from .request import Request, worded
from .runner import Run, Runner
from .runs import key_names_of
from .truth import Truth


class _CountedGroups(NamedTuple):
    grouped: Grouped
    names: Array


def score_runs(
    request: Request, truth: Truth, runner: Runner, runs: Any, keeps_tables: bool
) -> Leaderboard:
    outcomes, tables = dict[Hashable, Any](), dict[Hashable, Contingency]()

    def prepare(pair: Pair) -> HeldPair | Table | _CountedGroups:
        """Ungrouped labels in memory are counted on the pool, and a file while it is open."""
        context = runner.context
        if pair.group_names is not None:
            without_bar = context.with_threads(context.n_threads)
            return _CountedGroups(pair.grouped(without_bar), pair.group_names)
        return pair if isinstance(pair, HeldPair) else pair.table(context)

    def score(name: Hashable, source: Any, context: Context) -> Scores | BoardRows:
        if type(source) is Scores:
            return source
        may_be_small = type(source) is HeldPair and not keeps_tables
        if may_be_small and (scores := request.score_small_pair(source.paired, context)):
            return scores
        counted = source.table(context) if type(source) is HeldPair else source
        if isinstance(counted, Table):
            runner.note(counted.findings)
            if keeps_tables:
                tables[name] = Contingency(counted)
            values, scored = request.values(counted, context)  # The board has the options.
            return Scores(
                values, scored.n_items, scored.coverage, None, counted.findings.n_unmatched
            )
        grouped, names = counted
        runner.note(grouped.findings)
        for number, group in enumerate(names.tolist() if keeps_tables else (), 1):
            tables[name, group] = Contingency(grouped.table(number))
        return score_groups(request, grouped, names, context)

    def record(context: Context, run: Run) -> None:
        outcomes[run.name] = runner.attempt(run.title, score, run.name, run.labels, context)
        advance(1)

    with runner.bar(runs) as advance:
        plain = None if keeps_tables else truth.with_plain_runs()
        in_blocks = plain and score_blocks(request, *plain, runner.context, advance)
        if not in_blocks:
            small = None if keeps_tables else partial(request.score_small, context=runner.context)
            runner.map(record, truth.pairs(prepare, None, small), truth.n_items)
        elif len(in_blocks.left):
            runner.map(record, truth.pairs(prepare, in_blocks.runs_left), truth.n_items)
    runner.warn()
    in_order = {name: outcomes[name] for name in runner.names}
    if not in_blocks:
        return request.leaderboard(in_order, key_names_of(runs), tables)
    others = BoardRows.of(worded(in_order), request.metrics)
    return request.board(in_blocks.rows.with_rows(in_blocks.left, others), key_names_of(runs))
