"""--overlap keep: two files as covers."""

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.covers import Listed, Memberships, count_if_by_item
from fastcluster_metrics._labels.ids import unmatched
from fastcluster_metrics._table.policy import Policy

from .errors import InputError
from .files import File
from .formats import FORMATS
from .joining import Pairing
from .meanings import with_noise
from .store import ALL_SHARDS


class CoverPairing(Pairing):
    """The rows are held whole, since a cluster's members may be in any shard."""

    def __init__(self, truth: File, pred: File, align: str | None) -> None:
        if samples := next((x for x in (truth, pred) if x.samples[1:]), None):
            raise ValueError(f"--overlap keep takes one sample, and {samples.path} has several.")
        super().__init__(truth, pred, align)

    def listed(self, run: int) -> Listed:
        """An id with only null or noise labels is an item, but one that its file does not list."""
        rows, sides = self._numbered(ALL_SHARDS), []
        is_named = np.zeros((2, 1 + max(x.codes.max(initial=0) for x in rows)), bool)
        is_listed = is_named.copy()
        for own, numbered in zip(is_named, rows, strict=True):
            own[numbered.codes] = True
        is_item = is_named[0] | is_named[1]
        for side, (file, column) in enumerate(zip(self._files, (0, run), strict=True)):
            items, clusters = _members(file, column, rows[side].codes)
            if file.rows.omits_singletons:
                alone = np.flatnonzero(is_item > is_named[side])
                more = self.first_unused_code + np.arange(len(alone))
                items, clusters = np.append(items, alone), np.append(clusters, more)
                is_named[side] = is_item
            is_listed[side, items] = True
            sides.append(Memberships(file.path, items, clusters))
            _check_not_by_item(file, sides[-1], int(is_listed[side].sum()))
        found = unmatched(rows, [x.codes for x in rows], is_named)
        self._warn(found)
        return Listed(sides, is_item, is_listed, found)


def _check_not_by_item(file: File, members: Memberships, n_ids: int) -> None:
    """A format or an id column that the user gave says how the file is meant."""
    is_stated = file.options.format or file.options.id_column
    if not is_stated and (n_clusters := count_if_by_item(members, n_ids, has_keys=False)):
        format_ = file.rows.format or "table"
        other = "check its columns" if FORMATS[format_].is_table else f"read it as lfr:{file.path}"
        raise InputError(
            file.path,
            f"it would be {n_clusters:,} clusters of only {n_ids:,} ids. If it has each item's "
            f"clusters, {other}. If not, read it as {format_}:{file.path}.",
        )


def _members(file: File, run: int, ids: Array) -> tuple[Array, Array]:
    items, codes = file.memberships(run, ids, ALL_SHARDS)
    legend, used = file.legend(run), np.unique(codes)
    axis = Axis.of_codes(used.astype(np.int64), 0, legend.decode)
    option = "noise_pred" if file.options.role == "run" else "noise_true"
    out = with_noise(Policy(file.path, option), file.options.noise, axis).positions(axis)
    is_member = ~np.isin(codes, used[out])
    return items[is_member], codes[is_member]
