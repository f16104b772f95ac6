"""The scores of one clustering."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NoReturn

from fastcluster_metrics._display import Display, as_text


class Scores(dict[str, float]):
    """The result of `evaluate` or `evaluate_internal`: an immutable dict from metric to value.

    The metrics are in the order in which they were asked for. It prints as a table, and works in
    ``json.dumps`` and ``pandas.DataFrame``. ``dict(scores)`` gives a plain copy.

    Parameters
    ----------
    values : mapping of str to float
        The score by each metric.
    n_items, coverage, options
        The attributes of those names.

    Examples
    --------
    >>> scores = evaluate([0, 0, 1, 1], [0, 0, 1, None], metrics="ari", unassigned="drop")
    >>> scores["ari"], scores.n_items, scores.coverage
    (1.0, 3, 0.75)
    """

    __slots__ = ("_coverage", "_n_items", "_options")

    # The defaults are for code that rebuilds any dict by its type, as `dataclasses.asdict` does.
    def __init__(
        self,
        values: Mapping[str, float],
        n_items: int = 0,
        coverage: float = math.nan,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(values)
        self._options = dict(options or {})
        self._n_items, self._coverage = n_items, coverage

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
        return Scores, (dict(self), self._n_items, self._coverage, self._options)

    @property
    def _summary(self) -> str:
        return f"{self.n_items:,} items, coverage {self.coverage:.6g}"

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        digits = max([9, *(len(f"{value:.6f}") for value in self.values())])
        lines = [f"{name:<{width}}  {value:{digits}.6f}" for name, value in self.items()]
        return "\n".join([*lines, self._summary])

    def _repr_html_(self) -> str:
        rows = [(name, as_text(value)) for name, value in self.items()]
        return Display(["metric", "value"], rows, [self._summary]).html()
