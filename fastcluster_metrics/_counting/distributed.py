"""Counting Dask arrays and Series where their blocks are. Only tables travel."""

import itertools
import uuid
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.containers import library_of, shape_of
from fastcluster_metrics._labels.pairing import Align, check_shapes, pair
from fastcluster_metrics._table.adding import add
from fastcluster_metrics._table.tally import Tally

from .blocks import as_block, common_shape, is_stored, read, sliceable, stored_chunks
from .total import tally_in_order

_FAN_IN = 4


class Partial(NamedTuple):
    tally: Tally
    fractional: tuple[bool, bool]


def is_dask(source: Any) -> bool:
    return library_of(source.__class__) == "dask"


def count_with_dask(
    sources: Mapping[str, Any], align: Align, n_threads: int, progress: bool
) -> Partial:
    """`n_threads` is for each task. Tasks change nothing, so running one twice is harmless."""
    if align == "id":
        raise ValueError("Dask collections pair by position. Join them by id with Dask's merge.")
    sources = {name: _checked(source, name) for name, source in sources.items()}
    is_flat = all(getattr(source, "ndim", 1) == 1 for source in sources.values())
    graph = _Graph()
    blocks = _flat_blocks(sources, graph) if is_flat else _array_blocks(sources, graph)
    partials = [graph.task(_count_block, align, n_threads, *block) for block in blocks]
    while len(partials) > _FAN_IN:
        groups = pool.spans(len(partials), _FAN_IN)
        partials = [graph.task(_add_partials, n_threads, *partials[group]) for group in groups]
    total = graph.ending_in(graph.task(_add_partials, n_threads, *partials))
    result: Partial = _with_progress(total) if progress else total.compute()
    return result


def gathered(sources: Mapping[str, Any]) -> dict[str, Any]:
    """The sources in memory. They are computed together, for the reason given in `_Graph.parts`."""
    from dask.base import compute

    lazy = {name: _checked(source, name) for name, source in sources.items() if is_dask(source)}
    return {
        **sources,
        **dict(zip(lazy, compute(*lazy.values(), optimize_graph=False), strict=True)),
    }


class _Graph:
    """Our tasks as one layer. A `delayed` call for each would make Dask's culling quadratic."""

    def __init__(self) -> None:
        self._name, self._tasks = f"contingency-{uuid.uuid4().hex}", dict[Any, Any]()
        self._inputs: list[Any] = []

    def parts(self, collection: Any) -> list[Any]:
        """References to a collection's blocks."""
        from dask.task_spec import TaskRef

        # Optimised one by one, two columns of a shuffled frame would each get a shuffle of their
        # own, and so their own order of rows.
        parts = collection.to_delayed(optimize_graph=False)
        parts = parts if isinstance(parts, list) else list(parts.flat)
        self._inputs += parts[:1]
        return [TaskRef(part.key) for part in parts]

    def task(self, function: Callable[..., Any], *arguments: Any) -> Any:
        from dask.task_spec import Task, TaskRef

        key = self._name, len(self._tasks)
        self._tasks[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def ending_in(self, task: Any) -> Any:
        from dask.delayed import Delayed
        from dask.highlevelgraph import HighLevelGraph

        layers = HighLevelGraph.from_collections(self._name, dict(self._tasks), self._inputs)
        return Delayed(task.key, layers, layer=self._name)


class _Stored:
    """A stored array without its `copy` method, which Dask would call on the whole."""

    def __init__(self, array: Any) -> None:
        self._array, self.chunks = array, stored_chunks(array)
        self.shape, self.dtype, self.ndim = array.shape, array.dtype, array.ndim

    def __getitem__(self, where: Any) -> Any:
        return np.asarray(self._array[where])


def _checked(source: Any, argument: str) -> Any:
    import dask.array as da

    if is_stored(source):
        return da.from_array(_Stored(source), name=False)
    if not is_dask(source):
        return sliceable(source, argument)
    if hasattr(source.__class__, "columns") and source.ndim == 2:
        raise ArgumentError(f"{argument} is a DataFrame. Pass the one column that it should be.")
    if not hasattr(source.__class__, "ndim"):
        raise ArgumentError(f"{argument} must be a Dask array or Series, not {source!r:.60}.")
    return source


def _array_blocks(sources: Mapping[str, Any], graph: _Graph) -> list[list[Any]]:
    import dask.array as da

    arrays = {name: da.asanyarray(source) for name, source in sources.items()}
    for name, array in arrays.items():
        if np.isnan(array.shape).any():
            arrays[name] = array.copy().compute_chunk_sizes()
    common_shape(arrays)
    chunks = next(arrays[name].chunks for name, source in sources.items() if is_dask(source))
    grids = [graph.parts(array.rechunk(chunks)) for array in arrays.values()]
    return [list(block) for block in zip(*grids, strict=True)]


def _flat_blocks(sources: Mapping[str, Any], graph: _Graph) -> list[list[Any]]:
    """Cut every source wherever any of them has a boundary."""
    parts = {name: graph.parts(source) for name, source in sources.items() if is_dask(source)}
    lengths = {name: _lengths(sources[name]) for name in parts}
    starts = {name: np.cumsum([0, *lengths[name]]) for name in parts}
    totals = {
        name: (int(starts[name][-1]),) if name in parts else shape_of(source)
        for name, source in sources.items()
    }
    for name, total in totals.items():
        check_shapes(totals["true"], total, ("true", name))

    def piece(name: str, start: int, stop: int) -> Any:
        if name not in parts:
            return read(sources[name], (slice(start, stop),))
        part = int(starts[name].searchsorted(start, "right")) - 1
        offset, length = int(starts[name][part]), int(lengths[name][part])
        return graph.task(_cut, parts[name][part], length, start - offset, stop - offset)

    cuts = np.unique(np.concatenate(list(starts.values()))).tolist()
    return [[piece(name, *span) for name in sources] for span in itertools.pairwise(cuts)]


def _lengths(source: Any) -> list[int]:
    if hasattr(source.__class__, "chunks") and not np.isnan(source.shape[0]):
        return list(source.chunks[0])
    graph = _Graph()
    lengths = [graph.task(len, part) for part in graph.parts(source)]
    return list(graph.ending_in(graph.task(_as_tuple, *lengths)).compute())


def _as_tuple(*values: int) -> tuple[int, ...]:
    return values


def _cut(part: Any, length: int, start: int, stop: int) -> Any:
    if len(part) != length:
        raise ValueError(
            f"A Dask block has {len(part)} items where {length} were expected. Check the array's "
            "chunks, or persist a collection that changes each time it is computed."
        )
    return read(part, (slice(start, stop),))


def _count_block(align: Align, n_threads: int, *parts: Any) -> Partial:
    true, pred, weights = as_block(parts)
    paired = pair(true, pred, weights, align, n_threads)
    return Partial(tally_in_order(paired, n_threads), paired.fractional)


def _add_partials(n_threads: int, *partials: Partial) -> Partial:
    true, pred = (any(partial.fractional[side] for partial in partials) for side in (0, 1))
    return Partial(add([partial.tally for partial in partials], n_threads), (true, pred))


def _with_progress(task: Any) -> Any:
    from dask.base import get_scheduler
    from tqdm.dask import TqdmCallback

    if not getattr(get_scheduler(), "__module__", "").startswith("distributed"):
        with TqdmCallback(desc="Counting"):
            return task.compute()
    from distributed import progress  # A cluster does not call Dask's local callbacks.

    running = task.persist()
    progress(running, notebook=False)
    return running.compute()
