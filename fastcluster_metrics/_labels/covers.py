"""Covers as users hold them, to the number of each member's id and of its cluster."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError

from .containers import library_of
from .findings import Findings
from .ids import lacked, number_ids
from .labelling import Labelling
from .members import as_python, each_cluster, unhashable

NO_CLUSTER = -1  # that of an id which is listed, but is in none


class Memberships(NamedTuple):
    """An entry for each time that an item is listed in a cluster."""

    name: str
    items: Array
    clusters: Array


def listing_of(cover: Any, name: str) -> Labelling:
    """An id for each time that one is listed, with the number of that cluster as its code."""
    if library_of(cover) == "scipy":
        return _of_matrix(cover, name)
    if hasattr(type(cover), "columns"):
        raise ArgumentError(
            f"{name} is a {type(cover).__name__}. For a row for each membership, pass "
            "frame.groupby(cluster)[id].agg(list); for a column for each cluster, a sparse matrix."
        )
    lists: list[Any] = [members for _, members in each_cluster(cover, name)]
    ids: Any
    if lists and all(_are_integers(members) for members in lists):
        ids, ends = np.concatenate(lists, dtype=np.int64), np.cumsum(list(map(len, lists)))
    else:
        ids, ends = [], np.empty(len(lists), np.int64)
        for place, members in enumerate(lists):
            ids.extend(members if type(members) is list else as_python(members))
            ends[place] = len(ids)
    sizes = np.diff(ends, prepend=0)
    if len(sizes) > 1 and len(ids) > 4 and not np.ptp(sizes) and _are_shares(ids):
        raise ArgumentError(
            f"{name} looks like a matrix of memberships, but its rows would be read as lists of "
            "ids. Pass scipy.sparse.csr_array(matrix), with a row for each item."
        )
    return Labelling(np.repeat(np.arange(len(sizes), dtype=np.int32), sizes), name=name, ids=ids)


def _are_integers(members: Any) -> bool:
    return type(members) is np.ndarray and members.ndim == 1 and np.can_cast(members.dtype, "i8")


def _are_shares(ids: Any) -> bool:
    return all(isinstance(x, int | float | np.number | np.bool_) and 0 <= x <= 1 for x in ids)


def _of_matrix(matrix: Any, name: str) -> Labelling:
    """The ids are the numbers of the rows, and an empty row is listed too."""
    if matrix.ndim != 2:
        raise ArgumentError(f"{name} must have a row for each item and a column for each cluster.")
    entries = matrix.tocoo()
    if len(odd := entries.data[(entries.data != 0) & (entries.data != 1)]):
        raise ValueError(
            f"{name} holds {odd[0]}, but a membership is 0 or 1. Choose a threshold, as in "
            "matrix > 0.5."
        )
    rows, columns = entries.row[entries.data != 0], entries.col[entries.data != 0]
    empty = np.flatnonzero(np.bincount(rows, minlength=matrix.shape[0]) == 0)
    clusters = np.append(columns, np.full(len(empty), NO_CLUSTER))
    return Labelling(clusters, name=name, ids=np.append(rows, empty))


class Listed(NamedTuple):
    """Two covers with common numbers for their ids."""

    sides: list[Memberships]
    is_item: Array  # for each number
    is_listed: Array  # for each side and number. An item that a side does not list needs a rule.
    findings: Findings

    @classmethod
    def of(cls, listings: Sequence[Labelling], context: Context) -> "Listed":
        try:
            places, n_ids = number_ids(listings, context)
        except TypeError:
            for listing in listings:
                _check_hashable(listing)
            raise
        is_listed, sides, findings = np.zeros((2, n_ids), bool), [], Findings()
        for listing, items, own in zip(listings, places, is_listed, strict=True):
            own[items] = True
            has_none = listing.codes.min(initial=0) == NO_CLUSTER
            members = listing.codes != NO_CLUSTER if has_none else slice(None)
            sides.append(Memberships(listing.name, items[members], listing.codes[members]))
        for side, other in (0, 1), (1, 0):
            if (is_listed[side] > is_listed[other]).any():
                found = lacked(listings[side], places[side], sides[other].name, is_listed[other])
                findings = findings.plus(found)
        return cls(sides, is_listed[0] | is_listed[1], is_listed, findings)


def _check_hashable(listing: Labelling) -> None:
    for id_ in listing.ids:
        try:
            hash(id_)
        except TypeError:
            raise unhashable(listing.name, id_) from None
