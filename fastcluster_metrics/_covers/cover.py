"""Two covers of the same items, as sparse matrices."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers
from fastcluster_metrics._counting.cells import MOST_ITEMS, PRED, TRUE
from fastcluster_metrics._errors import AllDroppedError, OptionError
from fastcluster_metrics._kernels import as_input
from fastcluster_metrics._labels.covers import Listed

Rule: TypeAlias = Literal["raise", "keep", "drop"]

RULES = get_args(Rule)
MOST_MEMBERSHIPS = 2**31 - 1


class Cover(NamedTuple):
    """No cluster is empty, and none has an item twice. Some rows may be no items."""

    by_item: Any  # SciPy's CSR, of items x clusters
    by_cluster: Any  # the same as CSC
    sizes: Integers

    @classmethod
    def of(cls, items: Array, clusters: Array, n_rows: int) -> "Cover":
        from scipy.sparse import coo_array

        is_used = np.bincount(clusters) > 0
        places = items, (is_used.cumsum(dtype=np.int32) - 1).take(clusters)
        shape = n_rows, np.count_nonzero(is_used)
        by_item = coo_array((np.ones(len(items), bool), places), shape).tocsr()
        by_cluster = by_item.tocsc()
        return cls(by_item, by_cluster, np.diff(by_cluster.indptr).astype(np.int64))


def as_lists(matrix: Any) -> tuple[Integers, Indexes]:
    """The entries of a CSR matrix's rows or of a CSC matrix's columns, as the kernels take them."""
    entries = matrix.indices.astype(np.int32, copy=False)
    return as_input(matrix.indptr.astype(np.int64)), as_input(entries)


class Covers(NamedTuple):
    sides: tuple[Cover, Cover]
    n_items: int
    coverage: float

    @classmethod
    def of(cls, listed: Listed, rules: Sequence[str], n_items: int | None) -> "Covers":
        """A side's rule is for the items that it puts in no cluster."""
        sides, is_item = listed.sides, listed.is_item
        _check(listed, rules, n_ids := int(np.count_nonzero(is_item)), n_items)
        is_assigned, is_kept = np.zeros_like(listed.is_listed), is_item
        for side, own, rule in zip(sides, is_assigned, rules, strict=True):
            own[side.items] = True
            is_kept = is_kept & own if rule == "drop" else is_kept
        covers = []
        for side in sides:
            kept = is_kept.take(side.items) if "drop" in rules else slice(None)
            if not len(items := side.items[kept]):
                cause = f"All members of {side.name} were dropped, as the other side assigns none."
                raise AllDroppedError(cause, "unassigned")
            covers.append(Cover.of(items, side.clusters[kept], is_item.size))
        n_scored = int(np.count_nonzero(is_kept)) + (n_items - n_ids if n_items else 0)
        coverage = int(is_assigned.all(axis=0).sum()) / int(is_assigned[TRUE].sum())
        return cls((covers[TRUE], covers[PRED]), n_scored, coverage)


def _check(listed: Listed, rules: Sequence[str], n_ids: int, n_items: int | None) -> None:
    for side in listed.sides:
        if len(side.items) > MOST_MEMBERSHIPS:
            raise ValueError(f"{side.name} lists over {MOST_MEMBERSHIPS:,} members in all.")
    n_listed = np.count_nonzero(listed.is_listed, axis=1)
    each = zip(listed.sides, (n_ids - n_listed).tolist(), rules, strict=True)
    if found := [f"{n:,} in {side.name}" for side, n, rule in each if n and rule == "raise"]:
        cause = f"Some of the {n_ids:,} items have no cluster: {' and '.join(found)}."
        raise OptionError(
            f"{cause} {listed.findings.unmatched}".rstrip()
            + " Scores depend on whether they count.",
            "unassigned",
            RULES[1:],
        )
    if n_items is not None and not n_ids <= n_items <= MOST_ITEMS:
        raise OptionError(
            f"The covers name {n_ids:,} items, so the number of all items must be from that to "
            f"2**62, and not {n_items:,}.",
            "n_items",
        )
