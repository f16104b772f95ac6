"""The result of `diff`."""

from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from fastcluster_metrics._arrays import Array, Integers, read_only
from fastcluster_metrics._display import Display, Displayed, as_text
from fastcluster_metrics._metrics.events import KINDS, NO_EVENT

if TYPE_CHECKING:
    from pandas import DataFrame

_CHANGES = "moved", "added", "removed"
_MOST_EVENTS, _MOST_NAMED = 10, 3  # in the printed summary


class Diff(Displayed):
    """The result of `diff`: what became of each cluster, and which items moved.

    It prints a summary with the largest events. ``len`` counts the events.

    Examples
    --------
    >>> found = diff({"a": 0, "b": 0, "c": 1, "d": 1}, {"a": 5, "b": 6, "c": 7, "d": 7, "e": 7})
    >>> found.to_pandas()["kind"].tolist(), found.added.tolist()
    (['kept', 'split'], ['e'])
    """

    def __init__(self, _state: Any = None, /) -> None:
        if type(_state) is not dict:
            raise TypeError("Make a Diff with diff(old, new).")
        self._state = _state

    def __len__(self) -> int:
        return len(self._state["kinds"])

    def __reduce__(self) -> tuple[Any, ...]:
        return Diff, (self._state,)

    @cached_property
    def _changes(self) -> Array:
        """For each item that changed, a position in `_CHANGES`."""
        old, new = map(np.take, self._state["of_clusters"], self._state["clusters"])
        return np.asarray((old == NO_EVENT) + np.int8(2) * (new == NO_EVENT))

    @property
    def moved(self) -> Array:
        """The ids of the items whose two clusters are in different events.

        Items without ids go by their position; in an image, that in ``image.ravel()``.
        """
        return np.asarray(self._state["ids"][self._changes == 0])

    @property
    def added(self) -> Array:
        """The items that only the new clustering assigns, likewise."""
        return np.asarray(self._state["ids"][self._changes == 1])

    @property
    def removed(self) -> Array:
        """The items that only the old clustering assigns, likewise."""
        return np.asarray(self._state["ids"][self._changes == 2])

    @property
    def names(self) -> tuple[str, str]:
        """The paths of the two files, or else "old" and "new"."""
        old, new = self._state["names"]
        return old or "old", new or "new"

    @property
    def n_unassigned(self) -> int:
        """The number of items that one side, or both, leave without a cluster."""
        rows, columns, counts = self._state["cells"]
        old, new = map(np.take, self._state["of_clusters"], (rows, columns))
        return int(counts[(old == NO_EVENT) | (new == NO_EVENT)].sum())

    @property
    def n_events(self) -> dict[str, int]:
        """How many there are of each kind."""
        counts = np.bincount(self._state["kinds"], minlength=len(KINDS))
        return dict(zip(KINDS, counts.tolist(), strict=True))

    @property
    def summary(self) -> tuple[str, str]:
        """A sentence on the events, and one on the items."""
        events = ", ".join(f"{n:,} {kind}" for kind, n in self.n_events.items() if n) or "none"
        counts = np.bincount(self._changes, minlength=len(_CHANGES)).tolist()
        items = ", ".join(f"{n:,} {x}" for n, x in zip(counts, _CHANGES, strict=True))
        return f"Events: {events}.", f"Items: {items}."

    def _labels(self, side: int, clusters: Integers) -> Array:
        """None for what is no cluster."""
        labels, is_cluster = (
            np.full(len(clusters), None),
            self._state["of_clusters"][side][clusters] >= 0,
        )
        labels[is_cluster] = self._state["labels"][side][
            clusters[is_cluster] - self._state["has_nulls"][side]
        ]
        return labels

    def events(self, most: int | None = None) -> dict[str, list[Any]]:
        """List the events as plain columns, the largest change first.

        Parameters
        ----------
        most : int, optional
            How many to give. By default, all.

        Returns
        -------
        dict of str to list
            ``kind``; the labels of the ``old`` and the ``new`` clusters, each a list with the
            largest first; their ``old_sizes`` and ``new_sizes``; the totals of those, ``old_size``
            and ``new_size``; and ``changed``, the items of those clusters that are not in the
            largest overlap of an old and a new one.

        Examples
        --------
        >>> diff([0, 0, 0, 1], [5, 6, 6, 7]).events(1)["new"]
        [[6, 5]]
        """
        state, n_events = self._state, len(self._state["kinds"][:most])
        lists = {}
        for side, name in enumerate(("old", "new")):
            events, sizes = state["of_clusters"][side], state["sizes"][side]
            clusters = np.flatnonzero((events >= 0) & (events < n_events))
            clusters = clusters[np.lexsort((-sizes[clusters], events[clusters]))]
            spans = list(pairwise(events[clusters].searchsorted(np.arange(n_events + 1)).tolist()))
            for column, values in (
                (name, self._labels(side, clusters)),
                (f"{name}_sizes", sizes[clusters]),
            ):
                every = values.tolist()
                lists[column] = [every[start:stop] for start, stop in spans]
        totals = {"old_size": "old_sizes", "new_size": "new_sizes", "changed": "n_changed"}
        return {
            "kind": [KINDS[kind] for kind in state["kinds"][:most].tolist()],
            **{name: lists[name] for name in ("old", "new", "old_sizes", "new_sizes")},
            **{name: state[key][:most].tolist() for name, key in totals.items()},
        }

    def to_pandas(self) -> "DataFrame":
        """Copy the events into pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each event, the largest change first, with the columns of `events`.

        Examples
        --------
        >>> diff([0, 0, 1, 1], [5, 5, 5, 5]).to_pandas().loc[0, ["kind", "old"]].tolist()
        ['merged', [0, 1]]
        """
        import pandas as pd

        return pd.DataFrame(self.events())

    def items(self) -> dict[str, Array]:
        """List the items that moved, or were added or removed, with their clusters.

        Returns
        -------
        dict of str to numpy.ndarray
            Each one's ``id``, its ``change``, and its ``old`` and ``new`` label, or None.

        Examples
        --------
        >>> {name: x.tolist() for name, x in diff([0, 0, 1], [5, 5, None]).items().items()}
        {'id': [2], 'change': ['removed'], 'old': [1], 'new': [None]}
        """
        old, new = map(self._labels, (0, 1), self._state["clusters"])
        changes = np.array(_CHANGES, object).take(self._changes)
        return {"id": read_only(self._state["ids"]), "change": changes, "old": old, "new": new}

    def flows(self, event: int) -> list[tuple[Any, Any, int, str]]:
        """List where the items of one event's clusters came from and went.

        Parameters
        ----------
        event : int
            Its row.

        Returns
        -------
        list of tuple
            An old label, a new label, their shared items, and one of "stayed" within the event,
            "moved out", "moved in", "removed" and "added". The largest come first.

        Examples
        --------
        >>> diff([0, 0, 0, 0], [5, 6, 6, None]).flows(0)
        [(0, 6, 2, 'stayed'), (0, None, 1, 'removed'), (0, 5, 1, 'stayed')]
        """
        (rows, columns, counts), event = self._state["cells"], range(len(self))[event]
        old, new = map(np.take, self._state["of_clusters"], (rows, columns))
        own = np.flatnonzero((old == event) | (new == event))
        own = own[np.argsort(-counts[own], stable=True)]
        old, new = old[own], new[own]
        cases = [old == new, new == NO_EVENT, old == NO_EVENT, old == event]
        how = np.select(cases, ["stayed", "removed", "added", "moved out"], "moved in")
        every = self._labels(0, rows[own]), self._labels(1, columns[own]), counts[own], how
        return list(zip(*(column.tolist() for column in every), strict=True))

    def _display(self, most: int = _MOST_EVENTS, most_named: int = _MOST_NAMED) -> Display:
        n_changed = int(np.count_nonzero(self._state["n_changed"]))
        events = self.events(min(most, n_changed))
        columns = {"kind": events["kind"]}
        for side in "old", "new":
            pairs = zip(events[side], events[f"{side}_sizes"], strict=True)
            columns[f"{side} (size)"] = [_named(*pair, most_named) for pair in pairs]
        columns["changed"] = [f"{n:,}" for n in events["changed"]]
        more = [f"... and {n_changed - most:,} more with a change"] if n_changed > most else []
        rows = list(zip(*columns.values(), strict=True))
        return Display(list(columns), rows, [*more, *self.summary], n_keys=3)


def _named(labels: list[Any], sizes: list[int], most: int) -> str:
    named = [
        f"{as_text(str(x), 8 * most)} ({n:,})" for x, n in zip(labels[:most], sizes, strict=False)
    ]
    return ", ".join(named) + (f" and {len(labels) - most:,} more" if labels[most:] else "") or "-"
