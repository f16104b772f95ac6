"""Many labellings of the same items, each encoded once."""

import copy
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any, NamedTuple

from fastcluster_metrics._errors import ArgumentError

from .containers import (
    as_container,
    as_numbers,
    encode,
    ids_of,
    is_single_value,
    library_of,
    shape_of,
    values_of,
)
from .labelling import Labelling
from .pairing import (
    WEIGHTS,
    Align,
    Paired,
    check_shapes,
    joins_by_id,
    pair_by_id,
    warn_if_fractional,
)


class Runs(NamedTuple):
    named: Iterator[tuple[Hashable, Any]]
    length: int | None  # None until a generator ends


def read_runs(runs: Any, argument: str) -> Runs:
    """The name and the labels of each run. A generator is not advanced yet."""
    if isinstance(runs, Iterator):
        return Runs(_checked(enumerate(map(_own_copy, runs)), argument), None)
    if library_of(runs.__class__) == "pandas" and runs.ndim == 2:
        named = list(runs.items())
    elif hasattr(runs.__class__, "column_names"):  # Arrow
        named = list(zip(runs.column_names, runs.columns, strict=True))
    elif hasattr(runs.__class__, "get_columns"):  # Polars
        named = [(column.name, column) for column in runs.get_columns()]
    elif isinstance(runs, Mapping) or ids_of(runs) is not None:
        named = list(runs.items())
    elif shape := getattr(runs, "shape", None):  # A stored array's rows are read one at a time.
        return Runs(_checked(((row, runs[row]) for row in range(shape[0])), argument), shape[0])
    elif isinstance(runs, Iterable) and isinstance(runs, Sized) and not isinstance(runs, str | set):
        named = list(enumerate(runs))
    else:
        raise ArgumentError(
            f"{argument} must be a 2-D array, a sequence, a mapping, a DataFrame or a generator of "
            f"labellings, not a {type(runs).__name__}."
        )
    if len(dict(named)) < len(named):
        raise ValueError(f"{argument} has two runs of one name. Give each a name of its own.")
    return Runs(_checked(iter(named), argument), len(named))


def _own_copy(labels: Any) -> Any:
    """A generator may refill its buffer while earlier runs are still being counted."""
    return labels.clone() if library_of(labels.__class__) == "torch" else copy.copy(labels)


def _checked(
    named: Iterator[tuple[Hashable, Any]], argument: str
) -> Iterator[tuple[Hashable, Any]]:
    n_runs = 0
    for name, labels in named:
        if not n_runs and labels is not None and is_single_value(labels):
            raise ArgumentError(
                f"{argument} holds single values such as {labels!r:.40}, but each of its entries "
                "must be a whole labelling. Wrap one labelling in a list."
            )
        n_runs += 1
        yield name, labels
    if not n_runs:
        raise ValueError(f"{argument} is empty. Pass at least one labelling.")


class Encoded(NamedTuple):
    """A labelling that is ready to be paired with any other."""

    source: Any  # kept only if it has ids
    shape: tuple[int, ...]
    labelling: Labelling

    @classmethod
    def of(cls, labels: Any, argument: str, title: str) -> "Encoded":
        """An error is about `argument`, and a warning about `title`."""
        container = as_container(values_of(labels), argument)
        shape = shape_of(container)
        if not shape:
            raise ArgumentError(f"{argument} is a single value. Pass a sequence of labels.")
        labelling = encode(container if len(shape) == 1 else container.reshape(-1), argument)
        warn_if_fractional([labelling.fractional], [title])
        return cls(labels if ids_of(labels) is not None else (), shape, labelling)


def pair_by_position_alike(runs: Sequence[Encoded], align: Align) -> bool:
    """Whether any two of the runs pair by position without complaint."""
    if len({run.shape for run in runs}) > 1:
        return False
    try:
        return not joins_by_id({str(place): run.source for place, run in enumerate(runs)}, align)
    except ValueError:
        return False


def pair_encoded(true: Encoded, pred: Encoded, weights: Any, align: Align) -> Paired:
    names = "the truth", "the run"
    if joins_by_id({names[0]: true.source, names[1]: pred.source, WEIGHTS: weights}, align):
        labellings = true.labelling, pred.labelling
        return pair_by_id(true.source, pred.source, weights, labellings, names)
    check_shapes(true.shape, pred.shape, names)
    if weights is not None:
        weights = as_numbers(values_of(weights), WEIGHTS)
        check_shapes(true.shape, weights.shape, (names[0], WEIGHTS))
        weights = weights.reshape(-1)
    return Paired(true.labelling, pred.labelling, weights)
