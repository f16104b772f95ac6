"""Which replicate each item has in a run, so that two runs can be compared item by item."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.chunks import CHUNK_SIZE
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._errors import InputError
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.alignment import pair
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._table.lookup import Lookup

from .by_items import ByItems, replicates_of
from .replicates import UNCHANGED, PairedSums
from .triples import merge_equal_items

if TYPE_CHECKING:
    from fastcluster_metrics._io.columns import Column
    from fastcluster_metrics._io.file_pair import FilePair

BLOCK = 2**16  # items
_PAIRED_UNALIKE = "One pairs with the truth by id, and the other by position."


class HeldReplicates(NamedTuple):
    """A run's items in memory. Their replicates are looked up when they are needed."""

    paired: Paired
    codes: list[Integers]  # as `count_codes` gives them
    run: ByItems
    is_merged: bool  # together with the run that it will be compared with

    def lookup(self) -> Lookup:
        return self.run.lookup(self.codes, len(self.paired.true.codes))

    def by_id(self) -> Labelling:
        """An id that the run and the truth both lack is a null, and leaves it `UNCHANGED`."""
        paired, joined = self.paired, self.paired.joined
        assert joined
        rows, numbers = joined.first_rows(), [side.id_numbers for side in joined.labellings]
        codes = replicates_of(self.lookup(), paired.true.codes, paired.pred.codes)
        found = Labelling(codes, null=UNCHANGED, ids=joined.ids(rows), weights=_weights(paired))
        if all(own is not None for own in numbers):
            found.id_numbers = np.concatenate(cast(list[Array], numbers))[rows]
        return found

    def add_with(self, other: "HeldReplicates", sums: PairedSums, context: Context) -> None:
        if (self.paired.joined is None) != (other.paired.joined is None):
            raise ValueError(_PAIRED_UNALIKE)
        if self.paired.joined:
            _add(pair(self.by_id(), other.by_id(), None, "id", context), sums, context)
            return
        pairs = self.paired, other.paired
        pairs = pairs if self.is_merged else merge_equal_items(*pairs, context)
        true, weights = pairs[0].true.codes, pairs[0].weights
        lookups = context.map(HeldReplicates.lookup, [self, other], len(true) > BLOCK)

        def add(span: slice) -> None:
            ours, theirs = (
                replicates_of(lookup, true[span], paired.pred.codes[span])
                for lookup, paired in zip(lookups, pairs, strict=True)
            )
            own = np.ones_like(ours) if weights is None else weights[span]
            sums.add((ours, theirs, own.astype(np.int64, copy=False)))

        context.map(add, pool.spans(len(true), BLOCK))


class StoredReplicates:
    """A run's items on disk, where they wait until the best run is known."""

    def __init__(
        self, run: ByItems, pair: "FilePair", table: Table, beside: "StoredReplicates | None"
    ) -> None:
        """The runs share one temporary file, as few files can be open at once."""
        from fastcluster_metrics._io.held import stored_codes

        lookup = run.lookup([np.arange(len(axis)) for axis in table.parts[1:]], CHUNK_SIZE)

        def blocks() -> Iterator[tuple[Any, Array, Array]]:
            for paired in pair.positions():
                joined = paired.joined
                ids = joined.ids_as_text(joined.first_rows()) if joined else None
                codes = replicates_of(lookup, paired.true.codes, paired.pred.codes)
                yield ids, codes.astype(np.int32), _weights(paired)

        self._column: Column = stored_codes(
            blocks(), pair.has_ids, pair.context, beside._column if beside else None
        )

    def add_with(self, other: "StoredReplicates", sums: PairedSums, context: Context) -> None:
        from fastcluster_metrics._io.file_pair import FilePair
        from fastcluster_metrics._io.pairing import Pairing

        ours, theirs = self._column, other._column
        if ours.file.has_ids != theirs.file.has_ids:
            raise ValueError(_PAIRED_UNALIKE)
        try:
            for paired in FilePair(Pairing(ours, theirs.file, None), theirs).blocks():
                _add(paired, sums, context)
        except InputError:
            raise ValueError(
                "They give the items different weights. Put those in the truth."
            ) from None


def _weights(paired: Paired) -> Array:
    return np.ones(len(paired.true.codes), np.int8) if paired.weights is None else paired.weights


def _add(replicates: Paired, sums: PairedSums, context: Context) -> None:
    assert replicates.weights is not None
    columns = replicates.true.codes, replicates.pred.codes, replicates.weights

    def add(span: slice) -> None:
        ours, theirs, weights = (column[span].astype(np.int64, copy=False) for column in columns)
        sums.add((ours, theirs, weights))

    context.map(add, pool.spans(len(replicates.weights), BLOCK))
