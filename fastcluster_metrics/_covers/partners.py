"""The metrics that give each cluster its best partner in the other cover."""

from functools import partial
from typing import NamedTuple

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Floats, Indexes, Integers
from fastcluster_metrics._context import Context

from .cover import Covers, as_lists
from .walks import walk_all


class Partners(NamedTuple):
    """For each cluster of one cover. The entropies are in nats, times the number of items."""

    entropies: Floats
    least_entropies: Floats  # given the partner that leaves least
    best_f1: Floats
    n_shared_pairs: Integers  # summed over all partners

    @classmethod
    def of(cls, covers: Covers, side: int, context: Context) -> "Partners":
        own, other, kernels = covers.sides[side], covers.sides[1 - side], _kernels.covers
        largest_union = min(covers.n_items, int(own.sizes.max() + other.sizes.max()))
        inside, outside = np.empty((2, 1 + largest_union))
        kernels.fill_surprises(covers.n_items, inside, outside)
        n_clusters, n_others = len(own.sizes), len(other.sizes)
        found = np.empty(n_clusters), np.empty(n_clusters), np.empty(n_clusters, np.int64)
        walk = partial(
            kernels.find_partners,
            as_lists(own.by_cluster),
            as_lists(other.by_item),
            other.sizes,
            np.argsort(-other.sizes),
            covers.n_items,
            (inside, outside),
            found,
        )

        def scratch() -> tuple[Indexes, Indexes]:
            return np.zeros(n_others, np.int32), np.empty(n_others + 1, np.int32)

        walk_all(walk, scratch, n_clusters, "clusters", context)
        return cls(inside.take(own.sizes) + outside.take(own.sizes), *found)
