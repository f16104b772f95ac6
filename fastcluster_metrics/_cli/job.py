"""One use of the command: score, and then print and write."""

import argparse
import sys

import pyarrow as pa

from fastcluster_metrics import Leaderboard, Ranking, regressions
from fastcluster_metrics._display import printable, unused_name

from .extras import (
    draw_ranking,
    draw_scores,
    drawing,
    save_table,
    write_changes,
    write_clusters,
    write_page,
)
from .messages import Messages
from .output import (
    records_of,
    standard_or_file,
    write_matrix,
    write_ranking,
    write_records,
    write_table,
)
from .scoring import Scoring


def run(arguments: argparse.Namespace) -> int:
    if arguments.threads:
        pa.set_cpu_count(arguments.threads)
    pa.enable_signal_handlers(False)  # Arrow's handlers would hide a signal from ours.
    messages = Messages(arguments)
    with messages.showing():
        task = _stability if arguments.stability else _pairwise if arguments.pairwise else _scores
        task = task if arguments.files or arguments.tables else _earlier_scores
        try:
            return task(arguments, Scoring(arguments, messages), messages)
        except (ValueError, TypeError, ImportError) as error:
            messages.say("error: ", error)
        except MemoryError:
            messages.say("error: there is too little memory. Lower --memory-limit or --threads.")
    return 2


def _scores(arguments: argparse.Namespace, scoring: Scoring, messages: Messages) -> int:
    if arguments.lists_changes:
        write_changes(arguments, found := scoring.changes())
        if found.n_unassigned and not (arguments.has_policy or _needs_scores(arguments)):
            messages.note(
                "For scores too, say with --unassigned how items without a cluster count."
            )
            write_table(sys.stdout, found._display())
            return 0
        for sentence in found.summary:
            messages.note(sentence)
    report = scoring.against_the_truth()
    board, order = report.board, list(range(len(report.board)))
    scored = [row for row in order if board.names[row] not in board.errors]
    if arguments.sort and not report.refusal:
        order = board.order(arguments.sort, min_coverage=arguments.min_coverage).tolist()
    records = records_of(report, order, messages)
    for error in filter(None, (record["error"] for record in records)):
        messages.say("error: ", error)
    if not arguments.keep_failed:
        records = [record for record in records if not record.pop("error")]
    if arguments.save_table:
        save_table(arguments, report)
    if arguments.per_cluster and scored:
        write_clusters(arguments, report, scored)
    ranking, refusal = None, report.refusal
    try:
        ranking = scoring.ranking(board) if arguments.rank else None
    except ValueError as error:  # The rows come instead, so that no work is lost.
        refusal = error
    if arguments.writes_page:
        stand_in: Ranking | str | None = messages.spelled(refusal) if refusal else None
        if board.dataset_keys and not arguments.rank:
            stand_in = _default_ranking(arguments, scoring, board, messages)
        write_page(arguments, report, stand_in if ranking is None else ranking)
    elif ranking is not None:
        _write_ranking(arguments, ranking, messages)
    elif records:
        with standard_or_file(arguments) as file:
            write_records(file, records, report, arguments.output)
    got_worse = bool(arguments.baseline) and _list_regressions(arguments, board, messages)
    if refusal:
        messages.say("error: ", refusal)
    elif arguments.plot and ranking is not None:
        draw_ranking(arguments, ranking)
    elif arguments.plot and scored:
        draw_scores(arguments, report, scored)
    return 3 if got_worse else 2 if refusal or not scored else int(len(scored) < len(board))


def _needs_scores(arguments: argparse.Namespace) -> bool:
    others = "target", "plot", "per_cluster", "save_table", "baseline", "rank"
    return arguments.output != "table" or any(getattr(arguments, name) for name in others)


def _default_ranking(
    arguments: argparse.Namespace, scoring: Scoring, board: Leaderboard, messages: Messages
) -> Ranking | str:
    """For the report of a suite, or else why it has none."""
    try:
        return scoring.ranking(board)
    except ValueError as error:
        why = messages.spelled(error, f" Add --rank {arguments.leading or 'METRIC'} too.")
        messages.note(f"The report has no ranking. {why}")
        return why


def _earlier_scores(arguments: argparse.Namespace, scoring: Scoring, messages: Messages) -> int:
    ranking = scoring.ranking(None)
    if arguments.writes_page:
        write_page(arguments, None, ranking)
    else:
        _write_ranking(arguments, ranking, messages)
    if arguments.plot:
        draw_ranking(arguments, ranking)
    return 0


def _write_ranking(arguments: argparse.Namespace, ranking: Ranking, messages: Messages) -> None:
    with standard_or_file(arguments) as file:
        write_ranking(file, ranking, arguments.output)
    for note in ranking.notes if arguments.output != "table" else ():
        messages.note(note)


def _list_regressions(
    arguments: argparse.Namespace, board: Leaderboard, messages: Messages
) -> bool:
    found = regressions(board, arguments.baseline, tolerance=arguments.tolerance or 0)
    if len(found):
        messages.say(f"Worse than in {arguments.baseline}:")
        write_table(sys.stderr, found._display(most=None))
    else:
        messages.note(
            f"No row is worse than in {arguments.baseline}, by {', '.join(found.metrics)}."
        )
    return bool(len(found))


def _stability(arguments: argparse.Namespace, scoring: Scoring, _: Messages) -> int:
    found = scoring.stability()
    rows = [(x, y, found.value) for x, y in zip(found.names, found.per_run.tolist(), strict=True)]
    with standard_or_file(arguments) as file:
        notes = [f"The most central run is {printable(found.most_central)}."]
        write_matrix(file, ["run", found.metric, "stability"], rows, arguments.output, notes)
    return 0


def _pairwise(arguments: argparse.Namespace, scoring: Scoring, _: Messages) -> int:
    names, matrix = scoring.pairwise()
    rows = [[name, *row] for name, row in zip(names, matrix.tolist(), strict=True)]
    with standard_or_file(arguments) as file:
        write_matrix(file, [unused_name("truth", names), *names], rows, arguments.output)
    if arguments.plot:
        with drawing(arguments.plot) as (plot, save):
            save(plot.pairwise(matrix, names=names, metric=arguments.metrics[0]))
    return 0
