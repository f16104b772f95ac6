"""Judging rows of scores: methods over datasets, and new scores beside a baseline."""

import math
from collections.abc import Hashable, Mapping, Sequence
from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

from fastcluster_metrics._errors import ArgumentError, OptionError, check_choice
from fastcluster_metrics._inference.rank import Missing, ranked
from fastcluster_metrics._inference.ranking import Ranking
from fastcluster_metrics._inference.regressions import Regressions, compared
from fastcluster_metrics._inference.score_rows import ScoreRows, as_known
from fastcluster_metrics._inference.score_table import Roles
from fastcluster_metrics._inference.units import checked_level
from fastcluster_metrics._messages import Message, setting
from fastcluster_metrics._registry import REGISTRY
from fastcluster_metrics._results.coverage import checked_min_coverage
from fastcluster_metrics._results.order import direction_of
from fastcluster_metrics._scoring.request import one_metric

MISSING = get_args(Missing)
Keys: TypeAlias = Hashable | Sequence[Hashable]


def rank(
    scores: Any,
    metric: str,
    *,
    datasets: Keys = None,
    methods: Keys = None,
    best_of: Keys = None,
    mean_of: Keys = None,
    missing: Missing = "raise",
    level: float = 0.95,
    direction: Literal["max", "min"] | None = None,
    min_coverage: float | None = None,
) -> Ranking:
    """Rank methods by their mean score over datasets, and test each against the best.

    The test is Wilcoxon's signed-rank test, two-sided, with Pratt's treatment of zeros. Scores that
    are equal to 12 places tie.

    Parameters
    ----------
    scores : Leaderboard, DataFrame, path, list of those, or mapping
        Rows with keys and a score: the result of `evaluate_suite`, the command's CSV or JSON, or
        such a table from elsewhere. A mapping has the scores of each dataset, as from
        `evaluate_internal_many`.
    metric : str
        The column to rank by.
    datasets, methods : str or list of str, optional
        The keys that name them. For a suite, by default the fields that pair its files, and the
        runs' other keys. For a table, "dataset", and "method" or "run"; without those two,
        the other columns.
    best_of, mean_of : str or list of str, optional
        Keys over which a method's rows on one dataset become one score, such as "truth" or "seed".
        The mean is taken first. If any of those rows failed, the score is missing.
    missing : {"raise", "drop_datasets", "drop_methods", "worst"}, default="raise"
        What to do where a method has no score on a dataset. "worst" gives it 0, or the lowest score
        of all if that is less. Where lower is better, it gives 1 if the metric ends there, and else
        the highest score of all.
    level : float, default=0.95
        How often the contenders are meant to include the method that is truly the best.
    direction : {"max", "min"}, optional
        The better end of a metric that is not one of this library's.
    min_coverage : float, optional
        A method whose mean coverage is less comes last, and is no contender. Without it, a winner
        that gained by leaving items out is refused, as by `Leaderboard.best`.

    Returns
    -------
    Ranking

    Examples
    --------
    >>> truths = {size: [0] * size + [1] * 9 for size in range(2, 9)}
    >>> runs = {n: {"lump": [0] * (n + 9), "close": [1, *truths[n][1:]]} for n in truths}
    >>> rank(evaluate_suite(truths, runs), "acc")
    method      mean    median  mean_rank  wins  ties  losses  p_value  contender
    close   0.927059  0.928571       1.00     0     7       0        1        yes
    lump    0.656465  0.642857       2.00     0     0       7   0.0156         no
    acc over 7 datasets; higher is better.
    Wins, ties, losses and Wilcoxon's p are against the best.
    Among 2 methods, a contender has p >= 0.05.
    """
    check_choice("missing", missing, MISSING)
    level = checked_level(level)
    if isinstance(scores, Mapping):
        sources = [
            ScoreRows.of(x, f"scores[{name!r}]").in_dataset(name) for name, x in scores.items()
        ]
    else:
        every = scores if isinstance(scores, list | tuple) else [scores]
        sources = [
            ScoreRows.of(x, f"scores[{n}]" if every[1:] else "scores") for n, x in enumerate(every)
        ]
    if not any(source.n_rows for source in sources):
        raise ValueError("There are no rows of scores to rank.")
    metric = as_known(one_metric(metric))
    for source in sources:
        source.check_has(metric)
    if direction is not None:
        check_choice("direction", direction, ("max", "min"))
    elif metric not in REGISTRY:
        raise OptionError(
            f"The better end of {metric!r} is not known.", "direction", ("max", "min")
        )
    roles = Roles.of(sources, metric, (datasets, methods, best_of, mean_of))
    least = checked_min_coverage(min_coverage)
    return ranked(sources, metric, direction or direction_of(metric), roles, missing, level, least)


def regressions(scores: Any, baseline: Any, /, *, tolerance: float = 0.0) -> Regressions:
    """List the rows whose score or coverage got worse, or that are gone or have failed.

    Rows are paired by their keys, and judged by each metric that both sides have. A row that failed
    in the baseline too is not listed.

    Parameters
    ----------
    scores, baseline : Leaderboard, DataFrame or path
        As for `rank`, of a suite or of plain runs.
    tolerance : float, default=0
        How much worse a value may get. Values that are equal to 12 places are not worse.

    Returns
    -------
    Regressions

    Examples
    --------
    >>> truth = [0, 0, 1, 1]
    >>> before = evaluate_many(truth, {"ours": [0, 0, 1, 1]}, metrics="acc")
    >>> regressions(evaluate_many(truth, {"ours": [0, 0, 0, 1]}), before, tolerance=0.01)
    row   change  metric  before  after
    ours   worse     acc       1   0.75
    Compared acc and coverage.
    """
    if not isinstance(tolerance, Real) or not 0 <= float(tolerance) < math.inf:
        raise ArgumentError(
            Message(f"{setting(tolerance=[])} must be 0 or more, not {tolerance!r}.")
        )
    return compared(ScoreRows.of(scores, "scores"), ScoreRows.of(baseline, "baseline"), tolerance)
