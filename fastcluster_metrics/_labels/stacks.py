"""Stacks of images that each number their objects anew, and so are not one clustering."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import StackError

from .arrays import encode_array
from .samples import FEW_PLACES, MANY_PLACES, Sample, spread_shares, stack_axes

_FEWEST_OBJECT_ITEMS = 2**9  # in a sample. With fewer, a larger one is taken.
_MOST_CODES = 2**12
_FEWEST_PAIRS = 16  # that agree beyond chance
_FEWEST_OBJECTS = 20
_FEWEST_REUSED = 3  # labels that an earlier slice has too


class _Slices(NamedTuple):
    """One side's sample, with a row for each slice. Its commonest label is the background."""

    labels: Array
    codes: Integers
    is_object: Array

    @classmethod
    def of(cls, labels: Array) -> "_Slices":
        codes = small_codes(labels)
        return cls(labels, codes, codes != np.bincount(codes.ravel()).argmax())

    def kept_in(self, others: Integers | slice) -> float:
        """The share of objects' items that have the same label in each even slice's other one."""
        is_object = self.is_object[0::2] | self.is_object[others]
        n_kept = np.count_nonzero(is_object & (self.codes[0::2] == self.codes[others]))
        return int(n_kept) / max(1, int(np.count_nonzero(is_object)))

    def is_volume(self) -> bool:
        """Whether a slice is much like its neighbour, or more so than it is like a distant one."""
        if (near := self.kept_in(slice(1, None, 2))) >= 0.6:
            return True
        n_slices = len(self.codes)
        distant = (np.arange(0, n_slices, 2) + n_slices // 2) % n_slices
        return near >= 0.2 + (self.kept_in(distant) if n_slices > 2 else 0.1)


class PairCounts(NamedTuple):
    """Pairs of items that share a true and a predicted cluster, one of each, or neither."""

    both: Array
    true: Array
    pred: Array
    every: Array

    @classmethod
    def within(cls, groups: Integers, true: Integers, pred: Integers) -> "PairCounts":
        """For each group. All three arguments are small codes."""

        def count(keys: Integers) -> Array:
            n_keys = int(keys.max()) + 1
            cells, sizes = np.unique(groups * n_keys + keys, return_counts=True)
            return np.bincount(cells // n_keys, sizes * (sizes - 1) / 2)

        sizes = np.bincount(groups)
        both = count(true * (int(pred.max()) + 1) + pred)
        return cls(both, count(true), count(pred), sizes * (sizes - 1) / 2)

    def beyond_chance(self) -> tuple[float, float]:
        """The numerator and the denominator of the ARI, each summed over the groups."""
        by_chance = self.true * self.pred / np.maximum(self.every, 1)
        return (self.both - by_chance).sum(), ((self.true + self.pred) / 2 - by_chance).sum()


def small_codes(labels: Array) -> Integers:
    """Codes from 0 for a sample, of which there are not many more than it has entries."""
    if labels.dtype.kind not in "iub":
        labels = encode_array(labels.ravel(), "labels", Context(1)).codes.reshape(labels.shape)
    if labels.min() >= 0 and labels.max() < _MOST_CODES:
        return labels.astype(np.int64)
    return np.unique(labels, return_inverse=True)[1].reshape(labels.shape)


def check_stack(true: Sample, pred: Sample, names: Sequence[str], axes: Sequence[int] = ()) -> None:
    for axis in axes or stack_axes(true.shape):
        for n_places in FEW_PLACES, MANY_PLACES:
            if (ours := _Slices.of(true.slices(axis, n_places))).is_volume():
                break
            is_whole = ours.codes.shape[1] * true.shape[axis] == np.prod(true.shape)
            is_enough = is_whole or np.count_nonzero(ours.is_object) >= _FEWEST_OBJECT_ITEMS
            if is_enough or n_places == MANY_PLACES:
                _check_slices(ours, _Slices.of(pred.slices(axis, n_places)), names, axis)
                break


def row_of(codes: Array) -> Array:
    """What `check_rows` needs of one image, which is flat."""
    return codes.take((spread_shares(min(len(codes), MANY_PLACES)) * len(codes)).astype(np.int64))


def check_rows(rows: Sequence[Sequence[Array]], names: Sequence[str]) -> None:
    """For images that come one by one, in any sizes: each has a `row_of` its two sides."""
    width = min((len(true) for true, _ in rows), default=0)
    if width and len(rows) > 1:
        true, pred = (Sample.of(np.array([x[side][:width] for x in rows])) for side in (0, 1))
        check_stack(true, pred, names, axes=[0])


def _check_slices(true: _Slices, pred: _Slices, names: Sequence[str], axis: int) -> None:
    if _share_partners(true, pred) and not _are_numbered_in_order(true, pred):
        return
    if pred.is_volume() or not _agree_only_one_by_one(true, pred):
        return
    moved = f", with axis {axis} moved first" if axis else ""
    raise StackError(
        f"{' and '.join(names)} look like stacks of unrelated images that each number their "
        "objects anew: they agree image by image, but a label does not mean one cluster in all.",
        f"To score each image by itself, use evaluate_groups{moved}.",
    )


def _are_numbered_in_order(true: _Slices, pred: _Slices) -> bool:
    """Whether slices count their objects from 1, each as far as it needs, as `ndimage.label` does.

    Each object then has one partner, and most have one label on both sides. But a missed object
    shifts all later ones.
    """
    tops = [side.codes.max(axis=1) for side in (true, pred)]
    if np.count_nonzero(tops[0] != tops[1]) < max(2, len(tops[0]) / 8):
        return False
    rows, is_object = np.arange(len(true.codes))[:, None], true.is_object & pred.is_object
    partners = np.zeros((len(rows), tops[0].max() + 1), np.int64)
    partners[is_object.nonzero()[0], true.codes[is_object]] = pred.codes[is_object]
    n_split = np.count_nonzero(is_object & (partners[rows, true.codes] != pred.codes))
    if n_split > 0.15 * np.count_nonzero(is_object):
        return False
    for side, top in zip((true, pred), tops, strict=True):
        is_seen = np.zeros((len(rows), top.max() + 1), bool)
        is_seen[rows, side.codes] = True
        if np.count_nonzero(is_seen[:, 1:]) < 0.8 * top.sum():
            return False
    return True


def _share_partners(true: _Slices, pred: _Slices) -> bool:
    """A quick proof that most objects' labels pair alike in neighbouring slices."""
    is_object, partners = true.is_object & pred.is_object, np.full(true.codes.max() + 1, -1)
    even, odd = is_object[0::2], is_object[1::2]
    partners[true.codes[0::2][even]] = pred.codes[0::2][even]
    are_alike = partners.take(true.codes[1::2][odd]) == pred.codes[1::2][odd]
    n_labels = max(1, int(np.count_nonzero(partners >= 0)))
    return bool(np.count_nonzero(are_alike) > max(0.5, 2.5 / n_labels) * len(are_alike))


def _agree_only_one_by_one(true: _Slices, pred: _Slices) -> bool:
    """Backgrounds are left out, as their pairs would outnumber all others."""
    chosen = true.is_object & pred.is_object
    if not (chosen.any() and np.ptp(true.codes[chosen]) and np.ptp(pred.codes[chosen])):
        chosen = np.ones_like(chosen)  # The masks are binary.
    slices, ours, theirs = chosen.nonzero()[0], true.codes[chosen], pred.codes[chosen]
    n_agreeing, n_possible = PairCounts.within(slices, ours, theirs).beyond_chance()
    if n_agreeing < max(_FEWEST_PAIRS, 0.3 * n_possible):
        return False
    # Objects count alike from here on, or a few large ones would decide.
    objects = _one_item_of_each_object(slices, ours, theirs)
    are_equal = (true.labels[chosen] == pred.labels[chosen])[objects]
    slices, ours, theirs = slices[objects], ours[objects], theirs[objects]
    n_reused = len(objects) - min(len(np.unique(ours)), len(np.unique(theirs)))
    if n_reused < max(_FEWEST_REUSED, len(objects) / 3):
        return False
    # A model that confuses classes may do so in every one of a few objects. But it also merges
    # some, so its slices are not nearly perfect.
    is_nearly_perfect = n_agreeing > 0.95 * n_possible
    if not is_nearly_perfect and len(objects) < _FEWEST_OBJECTS:
        return False
    most = 0.4 if is_nearly_perfect else 0.15
    if is_nearly_perfect and len(objects) >= _FEWEST_OBJECTS and _are_numbered_in_order(true, pred):
        most = 0.9
    if _equal_beyond_chance(are_equal, ours) >= most:
        return False
    return _agreement_across(slices, ours, theirs) < most


def _one_item_of_each_object(slices: Integers, true: Integers, pred: Integers) -> Integers:
    """For each true label in each slice, an item that has its commonest predicted label."""
    objects = slices * (int(true.max()) + 1) + true
    cells = objects * (int(pred.max()) + 1) + pred
    _, items, sizes = np.unique(cells, return_index=True, return_counts=True)
    items = items[np.argsort(-sizes, stable=True)]
    return items.take(np.unique(objects[items], return_index=True)[1])


def _equal_beyond_chance(are_equal: Array, true: Integers) -> float:
    by_chance = np.square(np.bincount(true) / len(true)).sum()
    return float((are_equal.mean() - by_chance) / (1 - by_chance)) if by_chance < 1 else 0.0


def _agreement_across(slices: Integers, true: Integers, pred: Integers) -> float:
    """The ARI over the pairs that are in two different slices."""
    pooled = PairCounts.within(np.zeros_like(slices), true, pred)
    within = PairCounts.within(slices, true, pred)
    across = PairCounts(*(total - own.sum() for total, own in zip(pooled, within, strict=True)))
    n_agreeing, n_possible = across.beyond_chance()
    return n_agreeing / n_possible if n_possible else 1.0
