"""Labels from memory in the form of a file, so that they pair with one part by part."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.chunks import is_stored
from fastcluster_metrics._counting.counts import whole_counts
from fastcluster_metrics._labels.containers import as_array, computed, library_of
from fastcluster_metrics._labels.encoding import WEIGHTS, encode, encode_weights
from fastcluster_metrics._labels.id_numbers import ids_as_text
from fastcluster_metrics._labels.ids import Align, asks_for_join, ids_of
from fastcluster_metrics._labels.labelling import Labelling, compact, of_same_labels

from .columns import Column
from .files import File
from .options import FileArgument, Options
from .rows import Batch, Rows, Volume
from .store import Store


def held_file(labels: Any, name: str, how: Align, context: Context) -> File:
    """A stored array stays where it is."""
    (labels,) = computed([labels])
    if is_stored(labels) or (getattr(labels, "ndim", 1) > 1 and hasattr(labels, "dtype")):
        array = labels if is_stored(labels) else as_array(labels)
        file = File(Options(FileArgument(name)), Volume(array), context)
        file.index = ids_of(labels)
        return file
    labelling = compact(encode(labels, name, context), context)
    shift = int(labelling.null is None and not labelling.codes.all())  # A file's code 0 is null.
    decode = labelling.decode
    codes = labelling.codes + shift
    shifted = of_same_labels(lambda used: decode(used - shift), decode)
    cell_labels = Labelling(np.arange(1 + codes.max(initial=0)), shifted, 0, labelling.findings)
    return _of_rows(replace(labelling, codes=codes), None, cell_labels, how, context)


def held_weights(weights: Any, how: Align, context: Context) -> File:
    given = encode_weights(weights)
    counts, _ = whole_counts(given.codes.reshape(-1), WEIGHTS)
    rows = replace(given, codes=np.zeros(given.codes.shape, np.int32))
    return _of_rows(rows, counts, Labelling(np.zeros(1, np.int32), null=0), how, context)


def _of_rows(
    rows: Labelling, weights: Array | None, cell_labels: Labelling, how: Align, context: Context
) -> File:
    """An index holds the ids, unless the other file has none."""

    def with_ids(ids: Any) -> File:
        batch = Batch(ids, [rows.codes.reshape(-1)], weights)
        file = _coded_file(
            rows.name, _coded([batch], cell_labels, ids is not None, weights is not None), context
        )
        file.shape = tuple(side for side in rows.codes.shape if side != 1) or file.shape
        file.index = None if asks_for_join(rows.ids, None) else rows.ids
        return file

    if how == "position" or rows.ids is None or library_of(rows.ids) == "xarray":
        return with_ids(None)
    file = with_ids(ids_as_text(rows))
    file.drop_ids = None if file.index is None else partial(with_ids, None)
    return file


def stored_codes(
    blocks: Iterable[tuple[Any, Array, Array]],
    has_ids: bool,
    context: Context,
    beside: Column | None,
) -> Column:
    """Blocks of ids, codes and weights, written to disk, in the file of `beside` if any."""
    batches = (Batch(ids, [codes], weights) for ids, codes, weights in blocks)
    rows = _coded(batches, Labelling(np.empty(0), null=0), has_ids, has_weights=True)
    store = Store(beside.file.sheet.store if beside else None)
    return Column(_coded_file("a run", rows, context, store), 0, context)


def _coded(
    batches: Iterable[Batch], cell_labels: Labelling, has_ids: bool, has_weights: bool
) -> Rows:
    """The batches have one column of codes, in which 0 is a null. `cell_labels` decodes them."""
    return Rows(batches, "", [lambda *_: cell_labels], (), has_ids, has_weights, are_coded=True)


def _coded_file(name: str, rows: Rows, context: Context, store: Store | None = None) -> File:
    return File(Options(FileArgument(name)), rows, context, store)
