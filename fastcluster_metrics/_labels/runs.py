"""The forms that a collection of runs can take."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sized
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._errors import ArgumentError

from .containers import library_of

Named = Iterable[tuple[Hashable, Any]]


class Runs(NamedTuple):
    named: Named
    length: int | None  # None for a generator, which may refill one buffer


def read_runs(runs: Any, argument: str) -> Runs:
    """The name and the labels of each run, fetched one at a time."""
    library, shape = library_of(runs.__class__), getattr(runs, "shape", None)
    named: Named
    length = len(runs) if isinstance(runs, Sized) and shape != () else None
    if library == "pandas" and runs.ndim == 2:
        named, length = runs.items(), runs.shape[1]
    elif hasattr(runs.__class__, "column_names"):  # Arrow
        named, length = zip(runs.column_names, runs.columns, strict=True), runs.num_columns
    elif hasattr(runs.__class__, "get_columns"):  # Polars
        named, length = ((column.name, column) for column in runs.get_columns()), runs.width
    elif isinstance(runs, Mapping) or (library == "pandas" and hasattr(runs, "items")):
        named = runs.items()
    elif library == "pyarrow":
        named = enumerate(run.as_py() for run in runs)
    elif shape:
        named, length = ((row, runs[row]) for row in range(shape[0])), shape[0]
    elif isinstance(runs, Iterator) or (length is not None and not isinstance(runs, str | set)):
        named = enumerate(runs)
    else:
        raise ArgumentError(
            f"{argument} must be a 2-D array, a sequence, a mapping, a DataFrame or a generator of "
            f"labellings, not a {type(runs).__name__}."
        )
    return Runs(_checked(named, argument), None if isinstance(runs, Iterator) else length)


def _checked(named: Named, argument: str) -> Named:
    names = set()
    for name, labels in named:
        if isinstance(labels, Integral | str | np.bool_):
            raise ArgumentError(
                f"{argument} holds single values such as {labels!r:.40}, but each of its entries "
                "must be a whole labelling. Wrap one labelling in a list."
            )
        if name in names:
            raise ValueError(f"{argument} has two runs named {name!r}. Give each its own name.")
        names.add(name)
        yield name, labels
    if not names:
        raise ValueError(f"{argument} is empty. Pass at least one labelling.")
