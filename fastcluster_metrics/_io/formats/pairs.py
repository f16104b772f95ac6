"""Matched pairs of ids, as record linkage writes them. A cluster is a connected group."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fastcluster_metrics._errors import warn

from ..detection import format_of
from ..options import Options
from ..parsers import as_names
from ..rows import Batch, Rows, as_text, is_empty
from ..source import Source
from .parquet import read_parquet
from .tables import read_table


def read_pairs(source: Source, options: Options) -> Rows:
    columns = options._replace(
        id_column=None, weight_column=None, group_column=None, by_position=False
    )
    if not options.part:
        columns = columns._replace(label_column=None)
    reader = read_parquet if format_of(source, options) == "parquet" else read_table
    table = reader(source, columns)
    batches = list(table.batches)
    sides = [x.ids for x in batches] + [x.labels[0] for x in batches]
    ids = pa.chunked_array([chunk for side in sides for chunk in as_text(side).chunks], pa.string())
    n_pairs = len(ids) // 2
    if (row := pc.index(is_empty(ids), True).as_py()) >= 0:
        raise ValueError(f"data row {row % n_pairs + 1} has one id, but a pair has two. Remove it.")
    nodes = ids.cast(pa.large_string()).combine_chunks().dictionary_encode()
    floats = nodes.dictionary.filter(pc.ends_with(nodes.dictionary, ".0"))
    if twice := floats.filter(pc.is_in(pc.utf8_slice_codeunits(floats, 0, -2), nodes.dictionary)):
        raise ValueError(f"it has the id {twice[0]} both with .0 and without. Write it in one way.")
    if re.search(rb"ltable|source_dataset_l", source.start):
        warn(f"{source.path}: it seems to link two tables. Their ids must not have any in common.")
    ends, n_ids = np.asarray(nodes.indices).reshape(2, n_pairs), len(nodes.dictionary)
    graph = coo_array((np.ones(n_pairs, bool), (ends[0], ends[1])), (n_ids, n_ids))
    _, groups = connected_components(graph, directed=False)
    return Rows(
        [Batch(nodes.dictionary, [pa.array(groups)])],
        f"from {n_pairs:,} pairs, {table.summary}",
        [as_names],
        first_row=table.first_row,
        omits_singletons=True,
    )
