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
    """Turn lists of members into a mapping from id to label, which `evaluate` joins by id.

    Parameters
    ----------
    clusters : iterable of iterables, or mapping of name to iterable
        The ids of each cluster's members, as graph libraries return communities. A cluster's label
        is its position, or its key in a mapping.
    overlap : {"raise", "drop"}, default="raise"
        An id in two clusters is refused, or left out of both, so that it is unassigned.

    Returns
    -------
    dict
        The label of each id. An empty cluster, or an id listed twice in one, leaves no trace.

    Examples
    --------
    >>> from_clusters([["a", "b"], ["c"]])
    {'a': 0, 'b': 0, 'c': 1}
    >>> evaluate(from_clusters([{1, 2}, {3, 4}]), from_clusters([{4, 3}, {2, 1}]))["ari"]
    1.0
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
            try:
                if labels.setdefault(member, label) is label:
                    continue
            except TypeError:
                raise ArgumentError(
                    f"An id must be hashable, but the cluster {label!r} holds {member!r:.40}. Make "
                    "each such id a tuple, or remove one level of nesting."
                ) from None
            if overlap == "raise":
                raise ValueError(
                    f"The id {member!r} is in the clusters {labels[member]!r} and {label!r}, but "
                    "an item has one cluster. Pass overlap='drop' to leave such ids unassigned."
                )
            shared.add(member)
    return {member: label for member, label in labels.items() if member not in shared}
