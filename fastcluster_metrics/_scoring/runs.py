"""The forms in which users give many runs, and the name of each run."""

import sys
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._io.handle import Handle, Use, are_parts_of_one_file
from fastcluster_metrics._io.labels import Labels, handle_of, is_file
from fastcluster_metrics._labels.containers import is_dask, library_of, named_columns
from fastcluster_metrics._labels.ids import Align, ids_of
from fastcluster_metrics._table.policy import Policy

if TYPE_CHECKING:
    from fastcluster_metrics._io.columns import Column


class RunFiles(dict[int, Labels]):
    """Files by number, whose runs are named by a `FileRun`."""


class FileRun(NamedTuple):
    file: Hashable
    column: str | None  # or a header that says more than "label". None if the file is bad.
    title: str
    is_alone: bool = True

    def __repr__(self) -> str:
        return repr(self.title)


def as_labels(source: Any) -> Any:
    """`Labels` for a path. Anything else comes back as it is."""
    return Labels(Handle.of(source)) if is_file(source) and type(source) is not Labels else source


def with_labels(runs: Any) -> Any:
    """The runs, with `Labels` for each path that can be seen without reading them.

    Making all before any is read lets several arguments share one pipe.
    """
    if isinstance(runs, dict) and type(runs) is not RunFiles and has_files(runs.values()):
        return {name: as_labels(run) for name, run in runs.items()}
    if isinstance(runs, list | tuple) and has_files(runs):
        texts = [run for run in runs if isinstance(run, str)]
        are_labels = len(set(texts)) < len(texts) and not names_a_file(texts[0])
        return runs if are_labels else list(map(as_labels, runs))
    return as_labels(runs)


def has_files(sources: Iterable[Any]) -> bool:
    one_of_each_type = {type(source): source for source in sources}
    return any(map(is_file, one_of_each_type.values()))


def names_a_file(text: str) -> bool:
    return Handle.of(text).location.exists


def visible_entries(runs: Any) -> Collection[Any]:
    """The entries that can be seen without reading any."""
    if isinstance(runs, dict):
        return runs.values()
    return runs if isinstance(runs, list | tuple) else [runs]


def uses_of(
    labellings: Collection[Any],
    others: Collection[Any],
    policies: Sequence[Policy],
    how: Align,
    context: Context,
) -> list[Use]:
    """How to read the files of each side that has a policy. `others` are any weights and groups."""
    keyed = [x for x in others if is_file(x) or is_dask(x) or ids_of(x) is not None]
    sources = [*labellings, *keyed]
    is_only_file = how != "id" and all(map(is_file, sources))
    is_only_file = is_only_file and are_parts_of_one_file(list(map(handle_of, sources)))
    return [Use(context, how, policy, is_only_file) for policy in policies]


def is_column(labels: Any) -> "TypeGuard[Column]":
    """Whether this is a run of an opened file. Asking does not load the readers."""
    module = sys.modules.get("fastcluster_metrics._io.columns")
    return module is not None and type(labels) is module.Column


def holds_dask(runs: Any) -> bool:
    return any(map(is_dask, visible_entries(runs)))


def named_runs(runs: Any, argument: str) -> tuple[Iterable[tuple[Hashable, Any]], int | None]:
    """The name and the labels of each run, fetched one at a time, and their number if known."""
    if is_file(runs):
        return [(0, runs)], 1
    if (columns := named_columns(runs)) is not None:
        return columns, len(runs.columns)
    library = library_of(runs)
    if isinstance(runs, Mapping) or (library == "pandas" and hasattr(runs, "items")):
        return runs.items(), len(runs)
    if library == "pyarrow" and hasattr(runs, "__len__"):
        return enumerate(run.as_py() for run in runs), len(runs)
    shape = getattr(runs, "shape", None)
    if shape and isinstance(shape[0], Integral) and (len(shape) > 1 or not is_dask(runs)):
        return ((row, runs[row]) for row in range(shape[0])), int(shape[0])
    if isinstance(runs, Iterator):
        return enumerate(runs), None
    if shape is None and hasattr(runs, "__len__") and not isinstance(runs, set):
        return enumerate(runs), len(runs)
    raise ArgumentError(
        f"{argument} must be a 2-D array, a sequence, a mapping, a DataFrame, a file or a "
        f"generator of labellings, not a {type(runs).__name__}."
    )


def key_names_of(runs: Any) -> tuple[Hashable, ...]:
    """What pandas calls the runs' names, or each of their parts."""
    if library_of(runs) != "pandas":
        return ()
    index = getattr(runs, "columns" if runs.ndim == 2 else "index", None)
    return tuple(getattr(index, "names", ()))
