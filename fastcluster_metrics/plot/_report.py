"""A report on runs or on a suite, as a page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastcluster_metrics import Contenders, Diff, Leaderboard, Ranking, __version__, rank
from fastcluster_metrics._display import Display, as_text, printable, title_of

from . import _boards, _error_bars, _flows, _rankings
from ._page import as_words, page, paragraph, picture

_MOST_LISTED = 2000  # events, and items


def report(
    scores: Leaderboard | Contenders | Diff | None,
    /,
    ranking: Ranking | str | None = None,
    *,
    metric: str | None = None,
    min_coverage: float | None = None,
) -> str:
    """Make a page of HTML with the ranking, pictures, failures, options and all scores.

    It has no script and no link, so it can be mailed or archived as it is.

    Parameters
    ----------
    scores : Leaderboard, Contenders, Diff or None
        Of runs or of a suite. A `Diff` gives a page of its events and items. None makes
        one of the `ranking` alone.
    ranking : Ranking or str, optional
        The result of `rank`, or a sentence to stand in its place. By default a suite is ranked
        without options, and the page gives the reason if it cannot be.
    metric : str, optional
        What to rank by, if no `ranking` is given. By default, the first that has a better end.
    min_coverage : float, optional
        As for `Leaderboard.best`.

    Returns
    -------
    str

    Examples
    --------
    >>> from pathlib import Path
    >>> board = evaluate_many([0, 0, 1, 1], {"split": [0, 0, 1, 2], "right": [5, 5, 3, 3]})
    >>> _ = Path("report.html").write_text(plot.report(board))
    """
    if isinstance(scores, Diff):
        return page("What changed between two clusterings", _of_diff(scores))
    bounded = scores if isinstance(scores, Contenders) else None
    board = scores.board if isinstance(scores, Contenders) else scores
    if not isinstance(board, Leaderboard):
        if board is not None or not isinstance(ranking, Ranking):
            raise TypeError(f"Pass a Leaderboard, not a {type(board).__name__}.")
        return page("Clustering scores", _of_ranking(ranking))
    metric = metric or (bounded.metric if bounded else None) or _boards.leading_metric(board)
    if ranking is None and board.dataset_keys:
        try:
            ranking = rank(board, metric, min_coverage=min_coverage)
        except ValueError as error:
            ranking = str(error)
    if isinstance(ranking, Ranking):
        sections = _of_ranking(ranking)
    elif ranking:
        sections = {"Ranking": paragraph(printable(f"There is none. {ranking}"))}
    elif board.dataset_keys is not None or board.key_names == ("iou",):
        sections = {"All scores": ""}  # They come first where there is nothing to rank.
    else:
        sections = _of_runs(board, bounded, metric, min_coverage)
    failures = [(printable(title_of(x)), printable(why)) for x, why in board.errors.items()]
    options = [(name, printable(repr(value))) for name, value in board.options.items()]
    sections |= {
        "Failures": as_words(Display(["row", "reason"], failures).html()) if failures else "",
        "Not scored": "".join(map(paragraph, map(printable, board.unscored))),
        "Options": as_words(
            Display(["option", "value"], [*options, ("version", __version__)]).html()
        ),
        "All scores": _all_scores(board, range(len(board))),
    }
    return page("Clustering scores", sections)


def _of_diff(found: Diff) -> dict[str, str]:
    events, items = found._display(_MOST_LISTED, most_named=12), found.items()
    columns = {
        name: ["-" if x is None else str(x) for x in own[:_MOST_LISTED]]
        for name, own in items.items()
    }
    listed = Display.of(columns, len(items["id"]), most=None)
    sides = printable("Old: {}. New: {}.".format(*found.names))
    how = (
        "Each old cluster is linked to the new one that takes most of it, and each new cluster to "
        "the old one that gives it most. What is linked is one event. An item has moved if its two "
        "clusters are in different events. The items that an event has changed are those of its "
        "clusters, but for the largest overlap of an old and a new one."
    )
    return {
        "Summary": "".join(map(paragraph, [sides, *found.summary, how])),
        "The largest events": picture(_flows.diff(found), "The flows from old to new clusters"),
        "Events": events._replace(notes=events.notes[:-2]).html() if events.rows else "",
        "Items": as_words(listed.html()) if listed.rows else "",
    }


def _of_ranking(found: Ranking) -> dict[str, str]:
    pictures = [picture(_rankings.ranking(found), "Each method's scores over the datasets")]
    pictures.append(picture(_rankings.ranking_table(found), "The scores by dataset and method"))
    if len(found) > 1:
        pictures.append(picture(_rankings.ranking_pairs(found), "The methods, pair by pair"))
    table = found._display(most=None).html()
    rows = zip(map(title_of, found.datasets), found.scores.tolist(), strict=True)
    scores = Display(
        ["dataset", *(printable(title_of(name)) for name in found.methods)],
        [[printable(name), *map(as_text, own)] for name, own in rows],
    )
    return {
        f"Ranking by {printable(found.metric)}": table,
        "Pictures": "".join(pictures),
        "The scores that were ranked": scores.html(),
    }


def _of_runs(
    board: Leaderboard, bounded: Contenders | None, metric: str, min_coverage: float | None
) -> dict[str, str]:
    try:
        best = board.best(metric, min_coverage=min_coverage)
    except ValueError as error:
        return {"Ranking": paragraph(printable(f"There is none. {error}"))}
    if bounded and bounded.intervals:
        table, ax = bounded._repr_html_(), _error_bars.intervals(bounded)
    else:
        order = board.order(metric, min_coverage=min_coverage)[: np.sum(board.n_items > 0)]
        table = paragraph(printable(f"The best is {title_of(best)}.")) + _all_scores(
            board, order[:10]
        )
        ax = _boards.leaderboard(board, metric=metric)
    return {f"Ranking by {metric}": table, "Picture": picture(ax, f"The runs by {metric}")}


def _all_scores(board: Leaderboard, rows: Sequence[int] | Any) -> str:
    keys = zip(board.key_names, board.key_columns, strict=True)
    columns: dict[str, Any] = {
        str(name or ("run", f"key {place + 1}")[place > 0]): list(map(title_of, column[rows]))
        for place, (name, column) in enumerate(keys)
    }
    columns |= {"items": [f"{n:,}" for n in board.n_items[rows]], "coverage": board.coverage[rows]}
    columns |= {metric: board[metric][rows] for metric in board}
    if board.n_unmatched.any():
        columns |= zip(("ids only in truth", "only in run"), board.n_unmatched[rows].T, strict=True)
    return Display.of(columns, len(rows), most=None)._replace(n_keys=len(board.key_names)).html()
