"""Counting Dask arrays and Series where their blocks are. Only tables travel."""

import itertools
import uuid
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.alignment import check_samples, pair_blocks
from fastcluster_metrics._labels.containers import as_array, check_one_column, is_dask, library_of
from fastcluster_metrics._labels.encoding import NAMES, encode_both, encode_weights
from fastcluster_metrics._labels.findings import CLEAN, Findings
from fastcluster_metrics._labels.ids import Align, asks_for_join, check_same_order, ids_of
from fastcluster_metrics._labels.joining import join, of_whole_join
from fastcluster_metrics._labels.samples import Piece, Sample, pieces_in
from fastcluster_metrics._labels.shapes import common_shape, shape_of

from .batch import count
from .cells import PRED, TRUE
from .chunks import CHUNK_SIZE, block_shape, is_stored, read, sliceable
from .shuffle import as_series, by_id
from .table import Table, add

_FAN_IN = 4


class _Counted(NamedTuple):
    """What a task returns."""

    table: Table
    findings: Findings
    pieces: list[list[Piece]]  # of each side's sample
    n_ids: int = 0  # that were joined


def count_with_dask(sources: Mapping[str, Any], align: Align, context: Context) -> Table:
    """Tasks change nothing, so running one twice is harmless."""
    graph, each = _Graph(), Context(context.chosen_threads or 1)  # Dask uses every core already.
    if any(asks_for_join(ids_of(source), align) for source in sources.values()):
        partitions = graph.parts(by_id(sources))
        results = [graph.task(_join_block, each, x, len(sources)) for x in partitions]
        total = _sum(graph, results, each, context)
        return add([total.table], context, of_whole_join(total.findings, total.n_ids, NAMES))
    held = [(name, ids_of(source)) for name, source in sources.items()]
    found = check_same_order(held, align)
    sources = {name: _checked(source, name) for name, source in sources.items()}
    is_flat = all(getattr(source, "ndim", 1) == 1 for source in sources.values())
    shape, blocks = ((), _flat_blocks(sources, graph)) if is_flat else _array_blocks(sources, graph)
    results = [graph.task(_count_block, align, each, shape, *block) for block in blocks]
    total = _sum(graph, results, each, context)
    check_samples([Sample.of_pieces(shape, own) for own in total.pieces])
    return add([total.table], context, total.findings.plus(found))


def _sum(graph: "_Graph", results: list[Any], each: Context, context: Context) -> _Counted:
    """Add the tasks' results up in a tree, and compute that. `each` is the context of a task."""
    while len(results) > _FAN_IN:
        groups = pool.spans(len(results), _FAN_IN)
        results = [graph.task(_add_results, each, *results[group]) for group in groups]
    task = graph.ending_in(graph.task(_add_results, each, *results))
    total: _Counted = _with_progress(task) if context.progress else task.compute()
    return total


class _Graph:
    """Our tasks as one layer. A `delayed` call for each would make Dask's culling quadratic."""

    def __init__(self) -> None:
        self._name, self._tasks = f"contingency-{uuid.uuid4().hex}", dict[Any, Any]()
        self._inputs: list[Any] = []

    def parts(self, collection: Any) -> list[Any]:
        """References to a collection's blocks."""
        from dask.task_spec import TaskRef

        # Unoptimised, for the reason given in `computed`.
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
        self._array, self.shape, self.dtype, self.ndim = array, array.shape, array.dtype, array.ndim

    def __getitem__(self, where: Any) -> Any:
        return as_array(self._array[where])


def _checked(source: Any, argument: str) -> Any:
    import dask.array as da

    if is_stored(source):
        # Dask cannot choose the blocks of text, whose size in bytes it does not know.
        block = tuple(block_shape(source.shape, [source], CHUNK_SIZE))
        return da.from_array(_Stored(source), block, name=False)
    if library_of(source) == "xarray" and source.ndim == 1:  # Its blocks keep their coordinates.
        return source.compute()
    if not is_dask(source):
        return sliceable(source, argument)
    if not hasattr(source.__class__, "ndim"):
        raise ArgumentError(f"{argument} must be a Dask array or Series, not {source!r:.60}.")
    check_one_column(source, argument)
    return source


def _array_blocks(
    sources: Mapping[str, Any], graph: _Graph
) -> tuple[tuple[int, ...], list[list[Any]]]:
    """The shape, and for each block its origin and a reference to each source's part of it."""
    import dask.array as da

    arrays = {name: da.asanyarray(source) for name, source in sources.items()}
    for name, array in arrays.items():
        if np.isnan(array.shape).any():
            arrays[name] = array.copy().compute_chunk_sizes()
    shape = common_shape({name: array.shape for name, array in arrays.items()})
    lead = next(arrays[name] for name, source in sources.items() if is_dask(source))
    origins = itertools.product(*(itertools.accumulate(x[:-1], initial=0) for x in lead.chunks))
    grids = [graph.parts(array.rechunk(lead.chunks)) for array in arrays.values()]
    return shape, [list(block) for block in zip(origins, *grids, strict=True)]


def _flat_blocks(sources: Mapping[str, Any], graph: _Graph) -> list[list[Any]]:
    """Cut every source wherever any of them has a boundary."""
    parts = {name: graph.parts(source) for name, source in sources.items() if is_dask(source)}
    lengths = {name: _lengths(sources[name]) for name in parts}
    starts = {name: np.cumsum([0, *lengths[name]]) for name in parts}
    totals = {name: (int(starts[name][-1]),) for name in parts}
    common_shape({name: totals.get(name) or shape_of(x) for name, x in sources.items()})

    def piece(name: str, start: int, stop: int) -> Any:
        if name not in parts:
            return read(sources[name], (slice(start, stop),))
        part = int(starts[name].searchsorted(start, "right")) - 1
        offset, length = int(starts[name][part]), int(lengths[name][part])
        return graph.task(_cut, parts[name][part], length, start - offset, stop - offset)

    cuts = np.unique(np.concatenate(list(starts.values()))).tolist()
    return [[(), *(piece(name, *span) for name in sources)] for span in itertools.pairwise(cuts)]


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


def _count_block(
    align: Align,
    context: Context,
    shape: tuple[int, ...],
    origin: tuple[int, ...],
    true: Any,
    pred: Any,
    weights: Any = None,
) -> _Counted:
    """Flat sources have no sample, and come with an empty shape and origin."""
    table = count(pair_blocks(true, pred, weights, align, context), context)
    table.ordered(context)  # The table then no longer depends on its block.
    return _Counted(table, table.findings, pieces_in((true, pred), origin, shape))


def _join_block(context: Context, partition: Any, n_sources: int) -> _Counted:
    """The partition has every row of its ids: in the truth, the run and any weights."""
    true, pred, *weights = as_series(partition, n_sources)
    sides = encode_both(true, pred, NAMES, context)
    items = join(
        sides, encode_weights(weights[0]) if weights else None, None, context, is_block=True
    )
    table = count(items.paired(), context)
    table.ordered(context)
    return _Counted(table, items.findings, [[], []], len(items.labellings[0].codes))


def _add_results(context: Context, *results: _Counted) -> _Counted:
    table = add([x.table for x in results], context)
    pieces = [[piece for x in results for piece in x.pieces[side]] for side in (TRUE, PRED)]
    findings = reduce(Findings.plus, (x.findings for x in results), CLEAN)
    return _Counted(table, findings, pieces, sum(x.n_ids for x in results))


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
