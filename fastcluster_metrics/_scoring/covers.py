"""Covers, in memory or in files, to their scores."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._errors import AmbiguityError, ArgumentError, check_choice
from fastcluster_metrics._files import naming_file
from fastcluster_metrics._io.handle import Use
from fastcluster_metrics._io.labels import handle_of
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.containers import library_of
from fastcluster_metrics._labels.covers import (
    UNLISTED,
    Listed,
    ListedBy,
    count_if_by_item,
    listing_of,
)
from fastcluster_metrics._labels.encoding import NAMES
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._table.policy import Policy

from .request import Request, for_both_sides
from .runs import is_column


class GivenCover(NamedTuple):
    source: Any  # as the user gave it, or the column of its file
    listing: Labelling
    listed_by: ListedBy


class TrueCover:
    """The true cover, which is read once for all runs."""

    def __init__(self, truth: Any, listed_by: Any, request: Request, context: Context) -> None:
        self._request, self._context = request, context
        self._ways = for_both_sides("listed_by", listed_by)
        for way in filter(None, self._ways):
            check_choice("listed_by", way, ("cluster", "item"))
        self.uses = [Use(context, None, x, keeps_overlap=True) for x in request.policies]
        self._true = self._given(truth, TRUE)

    def _given(self, cover: Any, side: int) -> GivenCover:
        if handle := handle_of(cover):
            cover = handle.column(self.uses[side], ("the truth", "the run")[side])
        if not is_column(cover):
            listing = listing_of(cover, NAMES[side], self._ways[side])
        elif self._ways[side] == "item":
            raise ArgumentError("A file that has each item's clusters is read as lfr:PATH.")
        else:
            from fastcluster_metrics._io.whole import whole_listing

            listing = whole_listing(cover)
        return GivenCover(
            cover, _without_noise(listing, self._request.policies[side]), self._ways[side]
        )

    def score(self, run: Any) -> Scores:
        covers = self._true, self._given(run, PRED)
        if columns := [cover.source for cover in covers if is_column(cover.source)]:
            from fastcluster_metrics._io.whole import settled

            for column in columns:
                settled(column, columns)
                with naming_file(column.title):
                    column.check()
        listed = Listed.of([cover.listing for cover in covers], self._context)
        if columns:
            from fastcluster_metrics._io.file_pair import check_ids

            check_ids(listed.findings, [column.file for column in columns], None)
        for side, cover in enumerate(covers):
            if cover.listed_by is None:
                _check_not_by_item(listed, side, cover.source)
        return self._request.score_covers(listed, self._context)


def _without_noise(listing: Labelling, policy: Policy) -> Labelling:
    if policy.noise is None:
        return listing
    used = np.flatnonzero(np.bincount(listing.codes[listing.codes >= 0]))
    is_noise = np.isin(listing.codes, used[policy.positions(Axis(used, False, listing.decode))])
    return replace(listing, codes=np.where(is_noise, UNLISTED, listing.codes))


def _check_not_by_item(listed: Listed, side: int, cover: Any) -> None:
    n_ids, has_keys = int(listed.is_listed[side].sum()), hasattr(cover, "keys")
    if not (n_clusters := count_if_by_item(listed.sides[side], n_ids, has_keys)):
        return
    if is_column(cover):
        from fastcluster_metrics._io.whole import check_listed_by_cluster

        check_listed_by_cluster(cover.file, n_clusters, n_ids)
        return
    cause = f"{NAMES[side]} would be {n_clusters:,} clusters of only {n_ids:,} ids."
    if library_of(cover) == "scipy":
        raise AmbiguityError(
            f"{cause} If it has a row for each cluster, pass its transpose.",
            {"If each of its columns is a cluster": {"listed_by": "cluster"}},
        )
    raise AmbiguityError(
        cause,
        {
            "If both covers give each item's clusters": {"listed_by": "item"},
            "If both give each cluster's members": {"listed_by": "cluster"},
            "If they differ, name the way of each: for example": {"listed_by": ("cluster", "item")},
        },
    )
