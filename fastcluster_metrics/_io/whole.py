"""A column of a file as one labelling in memory, for the functions that hold their labels whole."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from fastcluster_metrics._errors import ConflictError, InputError
from fastcluster_metrics._files import naming_file
from fastcluster_metrics._labels.containers import as_array
from fastcluster_metrics._labels.covers import UNLISTED
from fastcluster_metrics._labels.encoding import encode
from fastcluster_metrics._labels.ids import Align, ids_of
from fastcluster_metrics._labels.joining import check_one_label_each
from fastcluster_metrics._labels.labelling import Labelling

from .axes import check_axes_alike
from .columns import Column, ids_in, warn_of_overlap
from .files import File
from .grouping import group_names
from .held import held_file
from .settling import settled_file


def settled(column: Column, others: Iterable[Any], how: Align = None) -> Column:
    """The column as it goes with other labellings, which may tell what its first row is."""
    file = column.file
    others = [x for x in others if not isinstance(x, Column) or x.file is not file]
    if any(not x.file.has_ids if isinstance(x, Column) else ids_of(x) is None for x in others):
        file = file.without_ids()
    if file.rows.first_row or file.rows.doubts or file.rows.numbered_ids.others:
        each = (
            x.file if isinstance(x, Column) else held_file(x, "the other", None, column.context)
            for x in others
        )
        file = settled_file(file, next(each, None))
    volumes = [x.file for x in others if isinstance(x, Column) and x.file.volume]
    for other in volumes if file.volume and how != "position" else ():
        with naming_file(file.path):
            check_axes_alike(file, other)
    if file.rows.groups and (
        file.rows.groups == "column" or group_names(Column.of_groups(file, column.context))[1:]
    ):
        raise InputError(file.path, "its items are in groups, which are scored apart. Split it.")
    return column.in_file(file)


def whole_labelling(column: Column) -> Labelling:
    file, context = column.file, column.context
    with naming_file(file.path):
        if file.array is not None:
            array = as_array(file.array)
            file.check_unchanged()
            is_flat = file.options.flatten or len(file.shape) < 2
            return encode(array.reshape(-1) if is_flat else array, file.path, context)
        column.check()
        labelling = column.labelling(file.whole)
        if not file.has_ids:
            return labelling
        ((labelling.ids, numbers),) = ids_in([file], file.whole, context)
        labelling.spare_codes = column.spare_codes()
        if file.options.overlap == "drop":
            labelling, n_ids = column.without_overlap(
                replace(labelling, id_numbers=numbers), file.whole
            )
            warn_of_overlap(column, n_ids)
            return replace(labelling, id_numbers=None)
        try:
            column.check_single_labels()
            check_one_label_each(labelling, numbers, context)
        except ConflictError as error:
            raise ValueError(f"{error}{column.about_overlap([(file.whole, numbers)])}") from None
        return labelling


def whole_listing(column: Column) -> Labelling:
    """As `listing_of`. The rows are held whole, since a cluster's members may be in any shard."""
    file = column.file
    if not file.has_ids:
        raise InputError(file.path, "it has no ids, but clusters that overlap need them.")
    if file.rows.has_weights:
        raise InputError(file.path, "clusters that overlap are scored without weights.")
    rows, codes = column.memberships(file.whole)
    ids = file.ids()
    ids = ids.take(rows) if column.has_label_lists else ids
    listing = Labelling(
        np.where(codes, codes, UNLISTED), column.cell_labels.decode, name=file.path, ids=ids
    )
    listing.spare_codes = column.spare_codes()
    return listing


def check_listed_by_cluster(file: File, n_clusters: int, n_ids: int) -> None:
    """For a file that has more clusters than ids. A format or an id column says how it is meant."""
    if file.options.format or file.options.id_column:
        return
    other = "check its columns" if file.is_table else f"read it as lfr:{file.path}"
    raise InputError(
        file.path,
        f"it would be {n_clusters:,} clusters of only {n_ids:,} ids. If it has each item's "
        f"clusters, {other}. If not, read it as {file.rows.format or 'table'}:{file.path}.",
    )


def labels_of_points(labels: Any, points: File | None, rows: Labelling) -> Any:
    """A run of points, of which either is in a file. `rows` has the points' ids."""
    column = labels if isinstance(labels, Column) else None
    if points:
        settled_file(points, column.file if column else None)
    if not column:
        return labels
    return whole_labelling(settled(column, [Column(points, 0, column.context) if points else rows]))
