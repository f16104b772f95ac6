"""Pairing many labellings of the same items, each encoded once."""

import itertools
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import ArgumentError

from .containers import as_container, as_numbers, encode, ids_of, shape_of, values_of
from .joining import Keyed, check_ids, join, listed
from .labelling import Labelling
from .pairing import (
    WEIGHTS,
    Align,
    Paired,
    check_align,
    check_shapes,
    joins_by_id,
    warn_if_fractional,
    warn_if_one_hot,
)

_NAMES = "the truth", "the run"


@dataclass
class Encoded:
    """A labelling that is ready to be paired with any other."""

    source: Any  # kept only if it has ids
    shape: tuple[int, ...]
    labelling: Labelling
    keyed: Keyed | None = None  # once it has been joined

    @classmethod
    def of(cls, labels: Any, argument: str, title: str, copy: bool = False) -> "Encoded":
        """An error is about `argument`, and a warning about `title`.

        With `copy`, the caller may refill the labels' buffer afterwards.
        """
        container = as_container(values_of(labels), argument)
        shape = shape_of(container)
        if not shape:
            raise ArgumentError(f"{argument} is a single value. Pass a sequence of labels.")
        labelling = encode(container if len(shape) == 1 else container.reshape(-1), argument)
        warn_if_fractional([labelling.fractional], [title])
        warn_if_one_hot(container, container)
        if copy:
            labelling = labelling._replace(codes=labelling.codes.copy())
            labels = dict.fromkeys(labels) if isinstance(labels, Mapping) else labels
        return cls(labels if ids_of(labels) is not None else (), shape, labelling)


class Sweep:
    """What all pairs share: the weights, the way to align, and one numbering of the ids."""

    def __init__(self, weights: Any, align: Align) -> None:
        check_align(align)
        self._source, self._align = weights, align
        self.weights = None if weights is None else as_numbers(values_of(weights), WEIGHTS)
        self._keyed_weights: Keyed | None = None
        self._numbers: dict[Any, int] = defaultdict(itertools.count().__next__)
        self._lock = threading.Lock()

    def pair(self, true: Encoded, pred: Encoded) -> Paired:
        sources = {_NAMES[0]: true.source, _NAMES[1]: pred.source, WEIGHTS: self._source}
        if joins_by_id(sources, self._align):
            return self._join(true, pred)
        check_shapes(true.shape, pred.shape, _NAMES)
        if self.weights is None:
            return Paired(true.labelling, pred.labelling)
        check_shapes(true.shape, self.weights.shape, (_NAMES[0], WEIGHTS))
        return Paired(true.labelling, pred.labelling, self.weights.reshape(-1))

    def is_positional(self, runs: Sequence[Encoded]) -> bool:
        """Whether any two of the runs pair by position without complaint."""
        sources = {str(place): run.source for place, run in enumerate(runs)}
        try:
            return len({run.shape for run in runs}) == 1 and not joins_by_id(sources, self._align)
        except ValueError:
            return False

    def _join(self, true: Encoded, pred: Encoded) -> Paired:
        sides = []
        with self._lock:
            for run, name in zip((true, pred), _NAMES, strict=True):
                run.keyed = run.keyed or self._keyed(name, run.source, run.labelling.codes)
                sides.append(run.keyed._replace(argument=name))
            if self.weights is not None and not self._keyed_weights:
                self._keyed_weights = self._keyed(WEIGHTS, self._source, self.weights)
        labellings = true.labelling, pred.labelling
        return Paired(*join(sides[0], sides[1], labellings, self._keyed_weights))

    def _keyed(self, argument: str, source: Any, values: Array) -> Keyed:
        keyed = Keyed.of(argument, source, values)
        check_ids(keyed)
        numbers = np.fromiter(map(self._numbers.__getitem__, listed(keyed.ids)), np.int64)
        return keyed._replace(numbers=numbers)
