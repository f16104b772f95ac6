"""Ranking methods over datasets: what is missing, and who may be called the best."""

import math
from collections.abc import Hashable, Sequence
from typing import Literal, TypeAlias

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._display import MOST_ROWS, title_of
from fastcluster_metrics._errors import OptionError, listed, shortened
from fastcluster_metrics._messages import Message
from fastcluster_metrics._registry import REGISTRY
from fastcluster_metrics._results.coverage import check_winner

from .ranking import Ranking
from .score_rows import ScoreRows
from .score_table import Roles, ScoreTable, mean
from .signed_ranks import ranks_of, rounded

Missing: TypeAlias = Literal["raise", "drop_datasets", "drop_methods", "worst"]


def ranked(
    sources: Sequence[ScoreRows],
    metric: str,
    direction: str,
    roles: Roles,
    missing: Missing,
    level: float,
    min_coverage: float | None,
) -> Ranking:
    sign = 1 if direction == "max" else -1
    table = ScoreTable.of(sources, metric, roles, sign)
    table, left_out, notes = _without_missing(table, metric, sign, missing)
    means = np.array([mean(column) for column in table.scores.T.tolist()])
    mean_ranks = np.mean([ranks_of(-sign * row) for row in rounded(table.scores)], axis=0)
    known = [[x for x in own if not math.isnan(x)] for own in table.coverage.T.tolist()]
    coverage = np.array([mean(own or [1.0]) for own in known])
    titles = np.array(list(map(title_of, table.methods)), object).argsort().argsort()
    is_short = coverage < (min_coverage or 0)
    order = np.lexsort((titles, mean_ranks, -sign * rounded(means), is_short))
    best = order[0]
    if is_short[best]:
        cause = f"No method covers {min_coverage:g} of the items: the most is {coverage.max():.3g}."
        raise OptionError(cause, "min_coverage")
    for policy in table.policies[table.methods[best]] if min_coverage is None else ():
        rule = policy if metric in REGISTRY else "drop"
        check_winner(title_of(table.methods[best]), coverage[best], coverage.max(), metric, rule)
    notes += [note for source in sources for note in source.notes]
    if is_short.any():
        notes.append(f"Methods that cover under {min_coverage:g} of the items come last.")
    if roles.mean_of or roles.best_of:
        steps = zip(("mean", "best"), (roles.mean_of, roles.best_of), strict=True)
        taken = [f"the {how} over {' and '.join(map(str, keys))}" for how, keys in steps if keys]
        notes.insert(0, f"A dataset's score is {', then '.join(taken)}.")
    return Ranking(
        {
            "metric": metric,
            "direction": direction,
            "level": level,
            "key_names": (roles.datasets, roles.methods),
            "datasets": tuple(table.datasets),
            "methods": tuple(table.methods[place] for place in order),
            "scores": table.scores[:, order],
            "coverage": coverage[order],
            "mean": means[order],
            "mean_rank": mean_ranks[order],
            "is_eligible": ~is_short[order],
            "left_out": left_out,
            "notes": tuple(notes),
        }
    )


def _why(table: ScoreTable, dataset: int, method: int) -> str:
    names = title_of(table.methods[method]), title_of(table.datasets[dataset])
    reason = table.reasons.get((dataset, method), "It has no row.")
    return Message(f"{names[0]!r} has no score on {names[1]!r}: ", reason)


def _without_missing(
    table: ScoreTable, metric: str, sign: int, missing: Missing
) -> tuple[ScoreTable, dict[Hashable, str], list[str]]:
    """Also gives the reason for each name that was removed, and notes on what was done."""
    is_missing = np.isnan(table.scores)
    if not is_missing.any():
        return table, {}, []
    counts, n_datasets = is_missing.sum(axis=0), len(table.datasets)
    first = _why(table, *(min(table.reasons) if table.reasons else np.argwhere(is_missing)[0]))
    lacking = [
        f"{shortened(title_of(table.methods[x]))} ({n_datasets - counts[x]:,} of {n_datasets:,})"
        for x in np.argsort(-counts, stable=True)[: np.count_nonzero(counts)]
    ]
    some = ", ".join(lacking[:5]) + (f" and {len(lacking) - 5:,} more" if lacking[5:] else "")
    cause = Message(f"Some methods have not been scored on all datasets: {some}. ", first)
    can_drop = {"drop_datasets": ~is_missing.any(axis=1), "drop_methods": counts == 0}
    ways = [x for x, kept in can_drop.items() if kept.any()]
    ways += [] if is_missing.all() else ["worst"]
    if missing not in ways:
        raise OptionError(cause, "missing", ways) if ways else ValueError(cause)
    if missing == "worst":
        worst = min(0.0, np.nanmin(table.scores)) if sign > 0 else np.nanmax(table.scores)
        worst = 1.0 if sign < 0 and metric in REGISTRY and REGISTRY[metric].high == 1 else worst
        failures = [str(_why(table, *cell)) for cell in list(table.reasons)[:MOST_ROWS]]
        note = f"A missing score counts as {worst:.6g}, for {some}."
        return (
            table._replace(scores=np.where(is_missing, worst, table.scores)),
            {},
            [note, *failures],
        )
    kept = can_drop[missing]
    gone = np.flatnonzero(~kept).tolist()
    if missing == "drop_datasets":
        left_out = {table.datasets[x]: _why(table, x, int(is_missing[x].argmax())) for x in gone}
        datasets = _kept(table.datasets, kept)
        table = table._replace(
            datasets=datasets, scores=table.scores[kept], coverage=table.coverage[kept]
        )
    else:
        left_out = {table.methods[x]: _why(table, int(is_missing[:, x].argmax()), x) for x in gone}
        methods, scores = _kept(table.methods, kept), table.scores[:, kept]
        table = table._replace(methods=methods, scores=scores, coverage=table.coverage[:, kept])
    noun, names = missing.removeprefix("drop_"), listed(list(map(title_of, left_out)), 10)
    return table, left_out, [f"Left out {len(gone):,} of {len(kept):,} {noun}: {names}."]


def _kept(names: list[Hashable], kept: Array) -> list[Hashable]:
    return [name for name, is_kept in zip(names, kept, strict=True) if is_kept]
