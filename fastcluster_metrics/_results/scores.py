"""The scores of one clustering."""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NoReturn

from fastcluster_metrics._display import Display


class Scores(dict[str, float]):
    """The result of `evaluate` or `evaluate_internal`: an immutable dict from metric to value.

    The metrics are in the order in which they were asked for. It prints as a table, and works in
    ``json.dumps`` and ``pandas.DataFrame``. ``dict(scores)`` gives a plain copy.

    Parameters
    ----------
    values : mapping of str to float
        The score by each metric.
    n_items, coverage, options, n_unmatched
        The attributes of those names.

    Examples
    --------
    >>> scores = evaluate([0, 0, 1, 1], [0, 0, 1, None], metrics="ari", unassigned="drop")
    >>> scores["ari"], scores.n_items, scores.coverage
    (1.0, 3, 0.75)
    """

    __slots__ = ("_coverage", "_n_items", "_n_unmatched", "_options")

    # The defaults are for code that rebuilds any dict by its type, as `dataclasses.asdict` does.
    def __init__(
        self,
        values: Mapping[str, float],
        n_items: int = 0,
        coverage: float = math.nan,
        options: Mapping[str, Any] | None = None,
        n_unmatched: tuple[int, int] = (0, 0),
    ) -> None:
        super().__init__(values)
        self._options = dict(options or {})
        self._n_items, self._coverage, self._n_unmatched = n_items, coverage, n_unmatched

    @property
    def n_items(self) -> int:
        """The number of items scored, after any were dropped."""
        return self._n_items

    @property
    def coverage(self) -> float:
        """Of the items that the truth assigns, the share that the prediction assigns too.

        For the internal indices, it is the share of the points that are assigned.
        """
        return self._coverage

    @property
    def n_unmatched(self) -> tuple[int, int]:
        """After a join by id: how many ids only the truth has, and how many only the prediction."""
        return self._n_unmatched

    @property
    def options(self) -> Mapping[str, Any]:
        """The conventions that the scores were computed with, by argument name."""
        return MappingProxyType(self._options)

    def __missing__(self, name: str) -> NoReturn:
        raise KeyError(f"{name!r} is not among the metrics computed: {', '.join(self)}")

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("Scores cannot be changed. dict(scores) gives a copy that can.")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return Scores, (dict(self), self._n_items, self._coverage, self._options, self._n_unmatched)

    def _display(self) -> Display:
        # A space stands for the sign, so that results line up with each other.
        rows = [(name, f"{value:9.6f}") for name, value in self.items()]
        summary = f"{self.n_items:,} items, coverage {self.coverage:.6g}"
        return Display(["metric", "value"], rows, [summary, *about_unmatched(self.n_unmatched)])

    def __repr__(self) -> str:
        _, rows, notes, _ = self._display()
        return Display(rows[0], rows[1:], notes).text() if rows else notes[0]

    def _repr_html_(self) -> str:
        return self._display().html()


def about_unmatched(n_unmatched: Sequence[int], run: object = None) -> list[str]:
    """A line to print below the scores, if any id is unmatched."""
    n_true, n_pred = n_unmatched
    line = f"ids only in the truth: {n_true:,}; only in the run: {n_pred:,}"
    return [line if run is None else f"{run}: {line}"] if n_true or n_pred else []
