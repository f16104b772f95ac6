"""Heat maps of a table, and of the scores of all pairs."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import ScalarFormatter, StrMethodFormatter

from fastcluster_metrics._api.evaluate import takes_a_table
from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._display import as_text
from fastcluster_metrics._errors import check_choice, check_positive_integer
from fastcluster_metrics._metrics.exact import totals_by
from fastcluster_metrics._metrics.per_cluster import matched_clusters, named_table
from fastcluster_metrics._registry import METRICS
from fastcluster_metrics._results.contingency import Contingency, unwrapped
from fastcluster_metrics._scoring.request import policies_of
from fastcluster_metrics._table.policy import UNSTATED, Noise, RunNoise, Unassigned
from fastcluster_metrics._table.scored import ScoredTable

from ._axes import grid_axes, name_ticks, number_cells


@takes_a_table
def contingency(
    table: Contingency,
    /,
    *,
    max_clusters: int = 40,
    clusters: Literal["largest", "worst"] = "largest",
    noise_true: Noise = None,
    noise_pred: RunNoise = UNSTATED,
    unassigned: Unassigned = "raise",
    ax: Axes | None = None,
) -> Axes:
    """Draw a heat map of the largest true clusters, with their matched partners on the diagonal.

    The predicted clusters that take most of their other items follow. All remaining clusters share
    a last row and column, so every item is drawn. The scale is logarithmic, and empty cells are
    white.

    Parameters
    ----------
    table : Contingency
        The result of `contingency`. It must have an item that is in a cluster on both sides.
    max_clusters : int, default=40
        The most rows, and the most columns, to draw, beside those for the others.
    clusters : {"largest", "worst"}, default="largest"
        Which true clusters to draw. The worst have the most items outside their partner.
    noise_true, noise_pred : label or list of labels, optional
        What means "no cluster" on that side, such as -1 or [0, 255]. A null label always does.
        A run whose only negative label is -1 needs `noise_pred`: None makes -1 a cluster.
    unassigned : {"raise", "drop", "singletons", "cluster"} or a pair of them, default="raise"
        How items without a cluster count: they are refused, left out, each a cluster of its own, or
        all one cluster. A pair is for the true side and the predicted one.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> table = fastcluster_metrics.contingency(["cat", "cat", "dog"], [1, 1, 0])
    >>> plot.contingency(table).figure.savefig("heat_map.png")
    """
    check_positive_integer("max_clusters", max_clusters)
    check_choice("clusters", clusters, ("largest", "worst"))
    policies = policies_of(noise_true, noise_pred, unassigned)
    scored, names = named_table(unwrapped(table), policies, Context())
    shown = _chosen_clusters(scored, names, max_clusters, clusters == "worst")
    counts = _with_others(scored, shown)
    if not counts[:-1, :-1].any():
        raise ValueError("table has no item that is in a cluster on both sides: nothing to draw.")
    counts = counts[: None if counts[-1].any() else -1, : None if counts[:, -1].any() else -1]
    ticks = [
        [*own[chosen].tolist(), "other"][:length]
        for own, chosen, length in zip(names, shown, counts.shape, strict=True)
    ]
    ax = ax or grid_axes(*ticks)
    norm = LogNorm(0.7, max(10, counts.max()))  # From below 1, so that a single item is not white.
    image = ax.imshow(
        np.ma.masked_equal(counts, 0), "Blues", norm, aspect="auto", interpolation="nearest"
    )
    ax.figure.colorbar(image, ax=ax, label="items", format=StrMethodFormatter("{x:,.0f}"))
    name_ticks(ax, *ticks)
    for line, chosen, own in zip((ax.axhline, ax.axvline), shown, ticks, strict=True):
        if len(own) > len(chosen):
            line(len(chosen) - 0.5, color="black", linewidth=0.8)
    if counts.max() < 10**4:
        number_cells(ax, image, "d")
    sides = zip(("true", "predicted"), map(len, shown), map(len, names), strict=True)
    true, pred = (f"{side} cluster" + (f" ({n} of {m:,})" if n < m else "") for side, n, m in sides)
    ax.set(ylabel=true, xlabel=pred)
    if len(shown[TRUE]) < len(names[TRUE]):
        ax.set_title(f"The {clusters} true clusters", size="medium")
    return ax


def pairwise(
    matrix: Any,
    /,
    *,
    names: Sequence[Any] | None = None,
    truth_names: Sequence[Any] | None = None,
    metric: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the scores of all pairs as a heat map.

    The scale spans the scores, or the metric's range if they are all equal. NaN is grey.

    Parameters
    ----------
    matrix : array-like of shape (n_truths, n_runs)
        The result of `pairwise_scores`.
    names : sequence, optional
        The name of each run. They also serve the rows of a square matrix.
    truth_names : sequence, optional
        The name of each row.
    metric : str, optional
        The title of the scale.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> matrix = pairwise_scores([[0, 0, 1, 1], [0, 0, 0, 1]])
    >>> plot.pairwise(matrix, names=["a", "b"], metric="ari").figure.savefig("pairs.png")
    """
    scores = np.asarray(matrix, float)
    if scores.ndim != 2 or not scores.size:
        raise ValueError(f"matrix must be 2-D and not empty, but has shape {scores.shape}.")
    height, width = scores.shape
    columns = list(range(width) if names is None else names)
    default_rows = columns if height == width else range(height)
    rows = list(default_rows if truth_names is None else truth_names)
    if (len(rows), len(columns)) != scores.shape:
        raise ValueError(
            f"matrix has {height} truths and {width} runs, but {len(rows)} and {len(columns)} "
            "names were given."
        )
    ax = ax or grid_axes(rows, columns)
    low, high = _scale(scores, metric)
    image = ax.imshow(scores, "Blues", vmin=low, vmax=high, aspect="auto", interpolation="nearest")
    image.set_cmap(image.cmap.with_extremes(bad="lightgrey"))
    bar = ax.figure.colorbar(image, ax=ax, format=ScalarFormatter(useOffset=False))
    bar.set_label(as_text(metric or ""), parse_math=False)
    name_ticks(ax, rows, columns)
    number_cells(ax, image, f".{max(2, 1 - math.floor(math.log10(high - low)))}f")
    ax.set(ylabel="truth", xlabel="run")
    return ax


def _items(scored: ScoredTable) -> Integers:
    return scored.counts if scored.repeats is None else scored.counts * scored.repeats


def _chosen_clusters(
    scored: ScoredTable, names: list[Array], most: int, takes_worst: bool
) -> tuple[Integers, Integers]:
    """The rows and columns to draw, with the matched pairs that share items first and in step."""
    (true, pred), (height, width) = scored.sides, map(len, names)
    partner = np.full(len(true.sizes), -1)
    matched_rows, matched_columns = matched_clusters(scored, names)
    partner[matched_rows] = matched_columns
    is_matched = partner[true.clusters] == pred.clusters
    partner[np.isin(np.arange(len(partner)), true.clusters[is_matched], invert=True)] = -1
    strays = true.sizes - totals_by(true.clusters, scored.counts * is_matched, len(partner))
    rows = np.argsort(-(strays if takes_worst else true.sizes)[:height], stable=True)[:most]
    rows = rows[np.argsort(partner[rows] < 0, stable=True)]
    diagonal = partner[rows][partner[rows] >= 0]
    taken = totals_by(pred.clusters, _items(scored) * np.isin(true.clusters, rows), len(pred.sizes))
    others = np.lexsort((-pred.sizes[:width], -taken[:width]))
    others = others[np.isin(others, diagonal, invert=True)]
    return rows, np.concatenate([diagonal, others[: most - len(diagonal)]])


def _with_others(scored: ScoredTable, shown: tuple[Integers, Integers]) -> Integers:
    """The counts of these rows and columns, with a last one of each for all others."""
    cells = []
    for side, chosen in zip(scored.sides, shown, strict=True):
        places = np.full(len(side.sizes), len(chosen))
        places[chosen] = np.arange(len(chosen))
        cells.append(places[side.clusters])
    counts = np.zeros([len(chosen) + 1 for chosen in shown], np.int64)
    np.add.at(counts, (cells[TRUE], cells[PRED]), _items(scored))
    counts[-1, -1] += scored.n_isolated
    return counts


def _scale(scores: Array, metric: str | None) -> tuple[float, float]:
    """The range of the scores, or if they are all alike, that of the metric."""
    finite = scores[np.isfinite(scores)] if np.isfinite(scores).any() else np.zeros(1)
    low, high = float(finite.min()), float(finite.max())
    if high - low > 1e-12:
        return low, high
    floor = METRICS[metric].low if metric in METRICS else 0.0
    return min(low, floor if math.isfinite(floor) else 0.0), max(high, 1.0)
