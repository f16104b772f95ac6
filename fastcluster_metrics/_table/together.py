"""Several tables as one, in which no cell joins the clusters of two."""

from collections.abc import Sequence
from typing import NamedTuple

from fastcluster_metrics._arrays import Integers

from .scored import ScoredTable


class Together(NamedTuple):
    whole: ScoredTable
    of_cells: Integers  # the table of each
    of_clusters: Sequence[Integers]  # the same for each side's listed clusters
    n_isolated: Integers  # in each table
    n_unlisted: Sequence[Integers]  # on each side, in each table
