"""Clusters given as lists of their members."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal

from fastcluster_metrics._errors import ArgumentError, check_choice


def from_clusters(
    clusters: Iterable[Iterable[Hashable]] | Mapping[Any, Iterable[Hashable]],
    /,
    *,
    overlap: Literal["raise", "drop"] = "raise",
) -> dict[Any, Any]:
    """Turn lists of members into {id: label}, which `evaluate` joins by id.

    A cluster's label is its position, or its key in a mapping. An id in two clusters is refused;
    `overlap="drop"` leaves it out of both, so that it is unassigned.

    >>> from_clusters([["a", "b"], ["c"]])
    {'a': 0, 'b': 0, 'c': 1}
    """
    check_choice("overlap", overlap, ("raise", "drop"))
    labels: dict[Any, Any] = {}
    shared = set()
    if hasattr(clusters, "to_pylist"):
        clusters = clusters.to_pylist()
    for label, members in clusters.items() if hasattr(clusters, "items") else enumerate(clusters):
        if isinstance(members, str | bytes) or not isinstance(members, Iterable):
            raise ArgumentError(
                f"clusters must hold a collection of ids for each cluster, but holds "
                f"{members!r:.40}. Put a lone id in a list."
            )
        # A tensor's elements hash by identity, and Arrow's do not equal Python's.
        as_list = getattr(members, "tolist", None) or getattr(members, "to_pylist", None)
        for member in as_list() if as_list else members:
            if labels.setdefault(member, label) is label:
                continue
            if overlap == "raise":
                raise ValueError(
                    f"The id {member!r} is in the clusters {labels[member]!r} and {label!r}, but "
                    "an item has one cluster. Pass overlap='drop' to leave such ids unassigned."
                )
            shared.add(member)
    return {member: label for member, label in labels.items() if member not in shared}
