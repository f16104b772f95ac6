"""The result of `stability`."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from fastcluster_metrics._arrays import Floats
from fastcluster_metrics._display import Display, Displayed, as_text

from .order import best_first, direction_of


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Displayed):
    """The result of `stability`.

    Parameters
    ----------
    value : float
        The mean of `per_item`, with any weights: 1 if all runs are the same partition.
    per_item : numpy.ndarray
        For each item, the mean over pairs of runs of n/max(a, b): the share of the larger of its
        two clusters that is in both. It is NaN for an item that no pair scores.
    per_run : numpy.ndarray
        Each run's mean `metric`, with each of the others as the truth.
    most_central : hashable
        The name of the run with the best of those; the first, if several tie.
    names : tuple
        The runs' names, in the order of `per_run`.
    ids : sequence or None
        The items' ids, in the order of `per_item`, if the runs have any.
    metric : str
        The metric of `per_run`.

    Examples
    --------
    >>> stability([[0, 0, 1, 1], [0, 0, 1, 2]]).per_item.tolist()
    [1.0, 1.0, 0.5, 0.5]
    """

    value: float
    per_item: Floats
    per_run: Floats
    most_central: Hashable
    names: tuple[Hashable, ...]
    ids: Any
    metric: str

    def _display(self) -> Display:
        order = best_first(self.per_run, direction_of(self.metric))
        columns = {"run": [str(self.names[run]) for run in order], self.metric: self.per_run[order]}
        summary = f"stability {as_text(self.value)} over {self.per_item.size:,} items"
        return Display.of(columns, len(order), [summary])
