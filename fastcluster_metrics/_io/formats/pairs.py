"""Matched pairs of ids, as record linkage writes them. A cluster is a connected group."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fastcluster_metrics._arrays import Array

from ..detection import format_of, reader_of
from ..options import Options
from ..parsers import as_names
from ..rows import Batch, Rows, as_text, is_empty
from ..source import Source

_HAVE_COLUMNS = "parquet", "excel", "json", "jsonl"


def read_pairs(source: Source, options: Options) -> Rows:
    columns = options._replace(
        id_column=None, weight_column=None, group_column=None, by_position=False
    )
    if not options.part:
        columns = columns._replace(label_column=None)
    name = format_of(source, options._replace(format=None))
    table = reader_of(name if name in _HAVE_COLUMNS else "table")(source, columns)
    if not isinstance(table, Rows) or not table.columns:
        raise ValueError("it is no table, but pairs are two columns of ids.")
    batches = list(table.batches)
    sides = [x.ids for x in batches] + [x.labels[0] for x in batches]
    ids = pa.chunked_array([chunk for side in sides for chunk in as_text(side).chunks], pa.string())
    n_pairs = len(ids) // 2
    if (row := pc.index(is_empty(ids), True).as_py()) >= 0:
        raise ValueError(f"data row {row % n_pairs + 1} has one id, but a pair has two. Remove it.")
    if options.two_tables:
        prefixes = pa.array(["left", "right"]).take(np.repeat([0, 1], n_pairs))
        ids = pc.binary_join_element_wise(prefixes, ids, ":")
    nodes = ids.cast(pa.large_string()).combine_chunks().dictionary_encode()
    floats = nodes.dictionary.filter(pc.ends_with(nodes.dictionary, ".0"))
    if twice := floats.filter(pc.is_in(pc.utf8_slice_codeunits(floats, 0, -2), nodes.dictionary)):
        raise ValueError(f"it has the id {twice[0]} both with .0 and without. Write it in one way.")
    ends, n_ids = np.asarray(nodes.indices).reshape(2, n_pairs), len(nodes.dictionary)
    if options.two_tables is None and _may_link_two_tables(ends, nodes.dictionary, table):
        advise = options.advice_for_all
        raise ValueError(
            "its columns seem to hold the ids of two tables, and share some. If such an id is two "
            f"items, pass {advise(two_tables=True)}; if one, {advise(two_tables=False)}."
        )
    graph = coo_array((np.ones(n_pairs, bool), (ends[0], ends[1])), (n_ids, n_ids))
    _, groups = connected_components(graph, directed=False)
    return Rows(
        [Batch(nodes.dictionary, [pa.array(groups)])],
        f"from {n_pairs:,} pairs, {table.summary}",
        [as_names],
        first_row=table.first_row,
        doubts=table.doubts,
        omits_singletons=True,
    )


def _may_link_two_tables(ends: Array, ids: Any, table: Rows) -> bool:
    """Each table numbers its own rows, and a row of one matches few rows of the other."""
    left, right = ends[:, ends[0] != ends[1]]
    if not np.isin(ends[0], ends[1]).any():
        return False
    first_cells = table.first_row.cells if table.first_row else []
    if re.search("ltable|rtable|source_dataset_l", " ".join([*first_cells, *table.columns])):
        return True
    if not np.isin(left, right).any() or not pc.all(pc.utf8_is_decimal(ids)).as_py():
        return False
    # A tool that matches one table with itself lists each pair in order, or in both orders.
    numbers = np.asarray(ids.cast(pa.float64()))
    is_mixed = len(np.unique(numbers[left] < numbers[right])) > 1
    n_ids = np.int64(len(ids))
    is_symmetric = np.isin(left * n_ids + right, right * n_ids + left).all()
    are_one_to_one = all(len(np.unique(side)) > 0.95 * len(side) for side in (left, right))
    return bool(is_mixed and are_one_to_one and not is_symmetric)
