"""Covers as users hold them, to the number of each member's id and of its cluster."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import AmbiguityError, ArgumentError

from .containers import library_of
from .findings import Findings
from .id_numbers import number_ids
from .joining import of_whole_join, unmatched
from .labelling import Decoder, Labelling
from .members import as_python, each_cluster, unhashable

ListedBy: TypeAlias = Literal["cluster", "item"] | None

NO_CLUSTER = -1  # the code of an id that is listed as being in none
UNLISTED = -2  # the code of an id that has only a null or a noise label, and so needs a rule
_NUMBER = int | float | np.number | np.bool_
_INTEGERS = set(map(np.dtype, ["i1", "i2", "i4", "i8", "u1", "u2", "u4"]))
_N_INSPECTED = 100_000  # ids
_FOR_A_MATRIX = "Pass a matrix as scipy.sparse.csr_array(matrix), with a row for each item."


class Memberships(NamedTuple):
    """An entry for each time that an item is listed in a cluster."""

    name: str
    items: Array
    clusters: Array


def listing_of(cover: Any, name: str, listed_by: ListedBy) -> Labelling:
    """An id for each time that one is listed, with the number of that cluster as its code."""
    if library_of(cover) == "scipy":
        return _of_matrix(cover, name)
    if hasattr(type(cover), "columns"):
        raise ArgumentError(
            f"{name} is a {type(cover).__name__}. For a row for each membership, pass "
            "frame.groupby(cluster)[id].agg(list); for a column for each cluster, a sparse matrix."
        )
    if listed_by == "item":
        return _of_items(cover, name)
    clusters = list(each_cluster(cover, name))
    lists: list[Any] = [members for _, members in clusters]
    ids: Any
    if lists and all(_are_integers(members) for members in lists):
        ids, ends = np.concatenate(lists, dtype=np.int64), np.cumsum(list(map(len, lists)))
    else:
        ids, ends = [], np.empty(len(lists), np.int64)
        for place, members in enumerate(lists):
            ids.extend(members if type(members) in (list, set) else _checked(members, name))
            ends[place] = len(ids)
    sizes = np.diff(ends, prepend=0)
    if len(ids) and not np.ptp(sizes):
        _check_rectangle(ids, int(sizes[0]), name, is_stated=listed_by is not None)
    codes = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    return Labelling(codes, _naming(key for key, _ in clusters), name=name, ids=ids)


def _naming(names: Iterable[Any]) -> Decoder:
    """A cluster's name is its key, or its position in a list."""
    every = cache(lambda: np.fromiter(names, object))
    return lambda used: every()[used]


def _of_items(cover: Any, name: str) -> Labelling:
    """From each item's clusters. In a list, an item's position is its id."""
    numbers: dict[Any, int] = defaultdict(itertools.count().__next__)
    ids, clusters = [], []
    for id_, names in each_cluster(cover, name):
        try:
            own = [numbers[cluster] for cluster in _checked(names, name)] or [NO_CLUSTER]
        except TypeError:
            raise ArgumentError(f"{name} has a cluster name that is not hashable.") from None
        ids += [id_] * len(own)
        clusters += own
    return Labelling(np.array(clusters, np.int32), _naming(numbers), name=name, ids=ids)


def _are_integers(members: Any) -> bool:
    """Whether the members are an array of integers that fit int64, and not a mask."""
    return type(members) is np.ndarray and members.ndim == 1 and members.dtype in _INTEGERS


def _checked(members: Any, name: str) -> Any:
    """Iterating over some collections gives something else than members."""
    if hasattr(type(members), "columns"):
        raise ArgumentError(f"{name} has a table as a cluster. Pass only its column of ids.")
    if isinstance(members, Mapping) and any(
        isinstance(x, _NUMBER) and x != 1 for x in members.values()
    ):
        raise ArgumentError(
            f"{name} has a mapping to numbers as a cluster, but a membership has no strength. "
            "Choose a threshold, and pass the ids that reach it."
        )
    if getattr(getattr(members, "dtype", None), "kind", "") == "b":
        raise ArgumentError(
            f"{name} looks like a matrix or masks. Pass a mask as np.flatnonzero(mask). "
            + _FOR_A_MATRIX
        )
    return as_python(members)


def _check_rectangle(ids: Any, width: int, name: str, is_stated: bool) -> None:
    """Lists of one length may be the rows of a matrix or of a table."""
    head = list(as_python(ids[: max(width, _N_INSPECTED // width * width)]))
    if not all(isinstance(x, _NUMBER | str) for x in head):
        return
    rows = [head[start : start + width] for start in range(0, len(head), width)]
    n_distinct = sum(len(set(row)) for row in rows)
    are_shares = all(not isinstance(x, str) and 0 <= x <= 1 for x in head)
    if len(head) > 4 and are_shares and (n_distinct < len(head) or len(set(head)) > 2):
        raise ArgumentError(f"{name} looks like a matrix of memberships. {_FOR_A_MATRIX}")
    if is_stated:
        return
    if width > 2 and 3 * n_distinct <= 2 * len(head):
        raise AmbiguityError(
            f"The lists of {name} repeat many ids, so they look like labels or a matrix. Pass "
            f"labels to evaluate. {_FOR_A_MATRIX}",
            {"If each list is a cluster's members": {"listed_by": "cluster"}},
        )
    if width == 2 and len(rows) > 2 * min(len(set(head[0::2])), len(set(head[1::2]))):
        raise AmbiguityError(
            f"The pairs of {name} look like an id and its cluster each. If so, gather the ids of "
            "each cluster in a list.",
            {"If each pair is a cluster of two ids": {"listed_by": "cluster"}},
        )


def count_if_by_item(side: Memberships, n_ids: int, has_keys: bool) -> int:
    """The number of clusters, if that makes them look like items, each with its clusters. Or 0.

    A hierarchy has up to twice as many clusters as ids. But it is hardly given as a mapping, and
    its clusters all differ, while many items have the same clusters.
    """
    if n_ids < 2 or side.clusters.max(initial=0) < n_ids:
        return 0
    is_used = np.bincount(side.clusters) > 0
    if (n_clusters := int(np.count_nonzero(is_used))) <= n_ids:
        return 0
    if has_keys or n_clusters >= 2 * n_ids:
        return n_clusters
    marks = np.random.default_rng(0).integers(2**32, size=side.items.max() + 1)
    n_different = len(np.unique(np.bincount(side.clusters, marks.take(side.items))[is_used]))
    return n_clusters if n_different <= 0.9 * n_clusters else 0


def _of_matrix(matrix: Any, name: str) -> Labelling:
    """The ids are the numbers of the rows, and an empty row is listed too."""
    if matrix.ndim != 2:
        raise ArgumentError(f"{name} must have a row for each item and a column for each cluster.")
    entries = matrix.tocoo()
    if len(odd := entries.data[(entries.data != 0) & (entries.data != 1)]):
        raise ValueError(
            f"{name} holds {odd[0]}, but a membership is 0 or 1. Choose a threshold: "
            "matrix > 0.5 for shares, or matrix > 0 for counts."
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
        except (TypeError, ValueError):
            for listing in listings:
                _check_hashable(listing)
            raise
        is_named, is_listed = np.zeros((2, 2, n_ids), bool)
        for items, own in zip(places, is_named, strict=True):
            own[items] = True
        is_item, sides = is_named[0] | is_named[1], []
        for side, listing in enumerate(listings):
            items, clusters = places[side], listing.codes
            if listing.spare_codes is not None:
                alone = np.flatnonzero(is_item > is_named[side])
                items = np.append(items, alone)
                clusters = np.append(clusters, np.fromiter(listing.spare_codes, int, len(alone)))
            has_others = clusters.min(initial=0) < 0
            is_listed[side, items[clusters != UNLISTED] if has_others else items] = True
            members = clusters >= 0 if has_others else slice(None)
            sides.append(Memberships(listing.name, items[members], clusters[members]))
            if not len(sides[-1].items):
                raise ValueError(
                    f"{listing.name} has no cluster with a member, so it cannot be scored."
                )
        findings, n_items = unmatched(listings, places, list(is_named)), int(is_item.sum())
        names, omit = zip(*((x.name, x.spare_codes is not None) for x in listings), strict=True)
        return cls(sides, is_item, is_listed, of_whole_join(findings, n_items, names, omit))


def _check_hashable(listing: Labelling) -> None:
    for id_ in listing.ids:
        try:
            hash(id_)
        except TypeError:
            raise unhashable(listing.name, id_) from None
