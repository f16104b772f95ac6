"""Clusters given as lists of their members."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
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

    See Also
    --------
    evaluate_overlapping : Score lists of members as they are, with ids in several clusters.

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
    for label, members in each_cluster(clusters, "clusters"):
        for member in as_python(members):
            try:
                if labels.setdefault(member, label) is label:
                    continue
            except TypeError:
                raise unhashable(f"the cluster {label!r}", member) from None
            if overlap == "raise":
                raise ValueError(
                    f"The id {member!r} is in the clusters {labels[member]!r} and {label!r}, but "
                    "an item has one cluster. Score such clusters with evaluate_overlapping, or "
                    "pass overlap='drop' to leave those ids unassigned."
                )
            shared.add(member)
    return {member: label for member, label in labels.items() if member not in shared}


def each_cluster(clusters: Any, argument: str) -> Iterator[tuple[Any, Iterable[Any]]]:
    if hasattr(clusters, "to_pylist"):
        clusters = clusters.to_pylist()
    if not isinstance(clusters, Iterable) and not hasattr(clusters, "__getitem__"):
        kind = type(clusters).__name__
        raise ArgumentError(f"{argument} must hold each cluster's members, but is a {kind}.")
    for label, members in clusters.items() if hasattr(clusters, "items") else enumerate(clusters):
        if type(members) is not list and (
            isinstance(members, str | bytes) or not isinstance(members, Iterable)
        ):
            raise ArgumentError(
                f"{argument} must hold a collection of ids for each cluster, but holds "
                f"{members!r:.40}. Put a lone id in a list. If these are the items' labels, "
                "pass them to evaluate."
            )
        yield label, members


def as_python(members: Any) -> Any:
    """A tensor's elements hash by identity, and Arrow's do not equal Python's."""
    as_list = getattr(members, "tolist", None) or getattr(members, "to_pylist", None)
    return as_list() if as_list else members


def unhashable(holder: str, member: object) -> ArgumentError:
    return ArgumentError(
        f"An id must be hashable, but {holder} holds {member!r:.40}. Make each such id a tuple, or "
        "remove one level of nesting."
    )
