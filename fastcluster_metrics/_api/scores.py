"""The result of an evaluation."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any


class Scores(Mapping[str, float]):
    """An immutable mapping from metric names to values, which prints as a table."""

    __module__ = "fastcluster_metrics"  # Pickles must not name a private module.
    __slots__ = ("_coverage", "_n_items", "_options", "_values")

    def __init__(
        self, values: Mapping[str, float], n_items: int, coverage: float, options: Mapping[str, Any]
    ) -> None:
        self._values, self._options = dict(values), dict(options)
        self._n_items, self._coverage = n_items, coverage

    @property
    def n_items(self) -> int:
        """The number of items scored, after any were dropped."""
        return self._n_items

    @property
    def coverage(self) -> float:
        """Of the items that the truth assigns, the share that the prediction assigns too."""
        return self._coverage

    @property
    def options(self) -> Mapping[str, Any]:
        """The conventions that the scores were computed with, by argument name."""
        return MappingProxyType(self._options)

    def __getitem__(self, name: str) -> float:
        if name not in self._values:
            raise KeyError(f"{name!r} is not among the metrics computed: {', '.join(self)}")
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scores, (self._values, self._n_items, self._coverage, self._options)

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        digits = max([9, *(len(f"{value:.6f}") for value in self.values())])
        lines = [f"{name:<{width}}  {value:{digits}.6f}" for name, value in self.items()]
        return "\n".join([*lines, f"{self.n_items:,} items, coverage {self.coverage:.6g}"])
