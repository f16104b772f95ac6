"""Pictures of tables and scores. Each draws on `ax`, or on a new figure, and returns the axes."""

try:
    import matplotlib as _matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'Pictures need Matplotlib. Install the plot extra: pip install ".[plot]"'
    ) from error

from ._boards import leaderboard, sweep
from ._error_bars import intervals
from ._flows import diff
from ._heat_maps import contingency, pairwise
from ._rankings import ranking, ranking_pairs, ranking_table
from ._report import report
from ._silhouettes import silhouette

__all__ = [
    "contingency",
    "diff",
    "intervals",
    "leaderboard",
    "pairwise",
    "ranking",
    "ranking_pairs",
    "ranking_table",
    "report",
    "silhouette",
    "sweep",
]
