"""What the formulas read: the sums of one table as numbers, or of many tables as arrays.

A formula uses only arithmetic and the functions here, and so serves both.
"""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any, Protocol, TypeAlias, TypeVar, cast

import numpy as np

from fastcluster_metrics._arrays import Floats
from fastcluster_metrics._counting.cells import PRED, TRUE

Function = TypeVar("Function", bound=Callable[..., Any])
Number: TypeAlias = Any  # a Python number or bool, or an array with one for each table
Pairs: TypeAlias = tuple[Number, Number, Number, Number]
Term: TypeAlias = Callable[..., Floats]  # of the cells' counts, and of their clusters' sizes


class Sums(Protocol):
    """n is a cell's count, and a and b are the sizes of its true and its predicted cluster."""

    def n_items(self) -> Number: ...

    def n_clusters(self, side: int, /) -> Number: ...

    def identical(self) -> Number:
        """Whether the two sides are the same partition."""

    def pairs(self) -> Pairs:
        """The pairs of items together on both sides, in the truth only, in pred only, on neither.

        They are floats for groups and cuts. Otherwise they are exact, and so are products of two.
        """

    def entropy(self, side: int, /) -> Number: ...

    def conditional_entropy(self, side: int, /) -> Number:
        """The entropy left in `side` once the other is known."""

    def expected_mi(self) -> Number:
        """The mean MI of all labellings with these cluster sizes."""

    def expected_entropy(self, side: int, /) -> Number:
        """The mean of their `conditional_entropy`."""

    def n_in_largest(self, side: int, /) -> Number:
        """The total of each cluster's largest cell."""

    def mean_share(self, side: int, /) -> Number:
        """The mean over items of n/a for the truth, or of n/b."""

    def mean_share_of_larger(self) -> Number:
        """The mean over items of n/max(a, b)."""

    def n_recovered(self) -> Number:
        """The number of clusters that are the same on both sides."""

    def n_matched(self) -> Number:
        """The items in the cells of the best one-to-one matching."""

    def matched(self, share: Term, /) -> Number:
        """The best matching's total of `share(n, a, b)`. One table gives an exact fraction."""

    def share_paired_by_size(self) -> Number:
        """The total of min(a, b)/N, where the clusters are paired in the order of their sizes."""


def shared(method: Function) -> Function:
    """Compute a sum once, however many metrics ask for it. It is kept in the object's `memo`."""

    @wraps(method)
    def remembering(sums: Any, *arguments: Any) -> Any:
        key = method, arguments
        if (value := sums.memo.get(key)) is None:
            value = sums.memo[key] = method(sums, *arguments)
        return value

    return cast(Function, remembering)


def choose(condition: Number, one: Number, other: Number) -> Number:
    if type(condition) is bool:
        return one if condition else other
    return np.where(condition, one, other)


def smaller(one: Number, other: Number) -> Number:
    return choose(one <= other, one, other)


def larger(one: Number, other: Number) -> Number:
    return choose(one < other, other, one)


def ratio(part: Number, whole: Number, if_no_whole: Number) -> Number:
    if type(whole) is not np.ndarray:
        return part / whole if whole else if_no_whole
    if np.result_type(whole, np.asarray(part)).hasobject:  # Python's numbers would raise.
        return np.where(whole != 0, part / np.where(whole != 0, whole, 1), if_no_whole)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(whole != 0, part / whole, if_no_whole)


def root(square: Number) -> Number:
    return (
        np.sqrt(square.astype(float, copy=False))
        if type(square) is np.ndarray
        else math.sqrt(square)
    )


def unbounded(count: Number) -> Number:
    """Integers in a form in which products of any size are exact."""
    return count.astype(object) if type(count) is np.ndarray and count.dtype.kind == "i" else count


def on_side(is_true: Number, value: Callable[[int], Number]) -> Number:
    """`value` of the true side or of the predicted one. One table computes only that side."""
    if type(is_true) is bool:
        return value(TRUE if is_true else PRED)
    return np.where(is_true, value(TRUE), value(PRED))


def one_if_identical(formula: Callable[..., Number]) -> Callable[..., Number]:
    """Identical partitions score exactly 1, even where the formula is 0/0."""

    @wraps(formula)
    def checked(sums: Sums, *options: Any) -> Number:
        identical = sums.identical()
        return 1.0 if identical is True else choose(identical, 1.0, formula(sums, *options))

    return checked
