"""Counting labels as they arrive."""

import threading
from typing import Any

from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.dispatch import is_in_memory
from fastcluster_metrics._counting.table import Table, check_comparable
from fastcluster_metrics._counting.total import Part, Total, as_part
from fastcluster_metrics._io.labels import is_file
from fastcluster_metrics._labels.alignment import encode_and_pair
from fastcluster_metrics._labels.findings import Findings
from fastcluster_metrics._labels.ids import Align, check_align
from fastcluster_metrics._results.contingency import Contingency, unwrapped
from fastcluster_metrics._scoring.pairs import count_labels


class Accumulator:
    """Builds a `Contingency` from chunks of labels, in memory that follows its non-zero cells.

    Any split or order of the items gives the same table. An accumulator can be pickled, and
    updated from several threads.

    Parameters
    ----------
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.

    Notes
    -----
    A change is made whole or not at all. After an error it was not made. Ctrl-C can also arrive
    just after it: compare `n_items` with its earlier value to tell which.

    Examples
    --------
    >>> stream = Accumulator()
    >>> stream.update([0, 0], ["a", "a"])
    >>> stream.update([1, 1], ["a", "b"])
    >>> evaluate(stream)["acc"]
    0.75
    """

    def __init__(self, *, n_threads: int | None = None) -> None:
        self._context = Context(n_threads)
        self._total = Total()  # Replaced whole, as the last step of a change.
        self._lock = threading.Lock()

    @property
    def n_items(self) -> int:
        """The number of items so far, with weights."""
        return self._total.n_items

    def update(
        self, true: Any, pred: Any, /, *, sample_weight: Any = None, align: Align = None
    ) -> None:
        """Add a chunk of items. Its arrays may be reused at once.

        Parameters
        ----------
        true, pred : array-like, mapping, iterator or file
            A label for each item, in any form that `contingency` takes. Integer arrays and tensors
            are the cheapest.
        sample_weight : array-like of int, optional
            How many times each item counts: whole numbers from 0, laid out as the labels are.
        align : {"id", "position"}, optional
            "id" joins pandas Series by index, and an id that one side lacks is unassigned there.
            "position" pairs the items in order. By default mappings join by key, and Series must
            have equal indexes.

        Warns
        -----
        UserWarning
            If one side repeats an id with the same label, or two xarrays seem to be in other units.
            Each warning is given once.

        Examples
        --------
        >>> stream = Accumulator()
        >>> stream.update([0, 1], [5, 5], sample_weight=[2, 3])
        >>> stream.n_items
        5
        """
        check_align(align)
        if pred is None:
            raise TypeError("pred is None. update takes two labellings, true and pred.")
        context = self._context
        is_held = is_in_memory(true) and is_in_memory(pred) and is_in_memory(sample_weight)
        if is_held and not (is_file(true) or is_file(pred)):
            is_new = not self._total.n_items
            chunk = encode_and_pair(true, pred, sample_weight, align, context, checks_stack=is_new)
            part = self._total.prepare(chunk, context)
        else:
            table = count_labels(true, pred, sample_weight, align, context)
            part = as_part(table, context)
        with self._lock:
            total = self._total.plus(part, context)
            total.findings.warn(known=self._total.findings)
            self._total = total

    def merge(self, other: "Contingency | Accumulator", /) -> None:
        """Add a table, or all that another accumulator has counted.

        Parameters
        ----------
        other : Contingency or Accumulator
            It is added by label value, and is not changed.

        Raises
        ------
        ValueError
            If a side's labels are all numbers in one and all text in the other.

        Examples
        --------
        >>> stream = Accumulator()
        >>> stream.merge(contingency([0, 1], [5, 5]))
        >>> stream.merge(stream)
        >>> stream.n_items
        4
        """
        table = counted(other)
        if not isinstance(table, Table):
            raise TypeError(
                f"merge takes a Contingency or an Accumulator, not a {type(other).__name__}. "
                "Add labels with update, and open a saved table with Contingency.load."
            )
        table.ordered(self._context)  # Sorting its labels needs no lock.
        with self._lock:
            total = self._total.in_labels(self._context) if self._total.codings else self._total
            check_comparable(total.labelled, table)
            part = Part(
                table, Findings(table.findings.fractional, noise_words=table.findings.noise_words)
            )
            self._total = total.plus(part, self._context)

    def reset(self) -> None:
        """Forget all items, as at the start of an epoch. Tables taken earlier stay as they are.

        Examples
        --------
        >>> stream = Accumulator()
        >>> stream.update([0, 1], [5, 5])
        >>> stream.reset()
        >>> stream.n_items
        0
        """
        with self._lock:
            self._total = Total()

    def contingency(self) -> Contingency:
        """Sum everything so far, at a cost in proportion to the table.

        Returns
        -------
        Contingency
            The table. Updates can go on, and do not change it.

        Examples
        --------
        >>> stream = Accumulator()
        >>> stream.update([0, 0, 1], [5, 5, 6])
        >>> stream.contingency().to_dense().tolist()
        [[2, 0], [0, 1]]
        """
        with self._lock:
            self._total = self._total.summed(self._context)
            return Contingency(self._total.table(self._context))

    def __getstate__(self) -> dict[str, Any]:
        return {"table": self.contingency(), "n_threads": self._context.chosen_threads}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Accumulator.__init__(self, n_threads=state["n_threads"])
        self.merge(state["table"])

    def __repr__(self) -> str:
        return f"<Accumulator of {self.n_items:,} items>"


def counted(source: Any) -> Any:
    """The `Table` of a `Contingency` or an `Accumulator`. Anything else comes back as it is."""
    return unwrapped(source.contingency() if isinstance(source, Accumulator) else source)
