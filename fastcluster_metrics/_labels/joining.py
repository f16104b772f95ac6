"""Joining labellings by id: all their rows, or one block that has every row of its ids."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import AmbiguityError, ConflictError, shortened
from fastcluster_metrics._kernels import pool

from .arrays import with_nulls
from .findings import CLEAN, N_EXAMPLES, REPEATED, UNMATCHED, Findings
from .id_numbers import ids_as_text, is_native, listed_ids, number_ids
from .ids import is_from_a_file, plain
from .labelling import Labelling, Paired
from .numbering import BLOCK, Keys, number
from .samples import spread
from .twins import kind_of, twins_among

_N_SAMPLED = 32  # ids


class Joined(NamedTuple):
    """Which id each item of a join has."""

    labellings: Sequence[Labelling]  # as they were given
    places: Sequence[Array]  # for each of those, the number of each row's id
    present: Sequence[Array]  # for each of those, whether it has each number
    items: Array | slice  # the numbers that are items

    def lacks(self, place: int) -> Array:
        """For each item, whether this labelling has no row for it."""
        return ~self.present[place][self.items]

    def first_rows(self) -> Integers:
        """Each item's first row, among the rows of all the labellings end to end."""
        numbers = np.concatenate(self.places)
        first = np.full(len(self.present[0]), len(numbers))
        np.minimum.at(first, numbers, np.arange(len(numbers)))
        return first[self.items]

    def ids(self, rows: Integers) -> Any:
        """The ids of some of those rows. Beside a file's ids, all are text."""
        first, *others = every = [side.ids for side in self.labellings]
        if any(map(is_from_a_file, every)):
            return self.ids_as_text(rows)
        if all(is_native(ids) and ids.dtype == first.dtype for ids in every):
            return first.append(others).take(rows)
        listed = [id_ for side in self.labellings for id_ in listed_ids(side)]
        return [listed[row] for row in rows.tolist()]

    def ids_as_text(self, rows: Integers) -> Any:
        import pyarrow as pa

        chunks = [chunk for side in self.labellings for chunk in ids_as_text(side).chunks]
        return pa.chunked_array(chunks, pa.string()).take(rows)


@dataclass(slots=True)
class Items:
    """Flat labellings with the same item at each position."""

    labellings: Sequence[Labelling]
    weights: Array | None
    groups: Array | None  # numbered as in `Paired`
    findings: Findings
    joined: Joined | None = None  # unless they were paired by position

    def paired(self) -> Paired:
        """For the items of just two labellings."""
        true, pred = self.labellings
        return Paired(true, pred, self.weights, self.findings, self.groups, self.joined)


class _Values(NamedTuple):
    """The labels, weights or groups of some rows."""

    owner: Labelling  # that has the rows' ids
    values: Array
    places: Array  # the numbers of those ids


class _Spread(NamedTuple):
    """A value for each number of an id."""

    values: Array
    present: Array
    repeats: Findings


def join(
    labellings: Sequence[Labelling],
    weights: Labelling | None,
    groups: Labelling | None,
    context: Context,
    is_block: bool = False,
) -> Items:
    """One item for each id, which is null in a labelling that lacks it.

    If every labelling has its own groups, an id is matched within its group, so it may recur.
    `is_block` says that there are other rows. The findings need `of_whole_join`,
    once those of all blocks were added.
    """
    n_labellings, columns = len(labellings), [*labellings, *filter(None, [weights, groups])]
    places, n_ids = number_ids(columns, context)
    if all(side.groups is not None for side in labellings):
        if weights or groups:
            raise ValueError(
                "Ids are matched within their groups, so a weight or a group cannot go by id "
                "alone. Give it for each row of true, in the same file or with the same index."
            )
        places, n_ids = within_groups(labellings, places, context)
    own = list(zip(labellings, places, strict=False))
    labels = [_spread([_Values(x, x.codes, at)], "label", n_ids, context) for x, at in own]
    present = [side.present for side in labels]
    is_item = reduce(np.logical_or, present)  # The other numbers are unused, or have only a weight.
    n_items = np.count_nonzero(is_item)
    items = slice(n_ids - n_items, None) if is_item[n_ids - n_items :].all() else is_item
    joined = Joined(labellings, places[:n_labellings], present, items)
    findings = reduce(Findings.plus, [side.findings for side in labellings]).plus(
        unmatched(labellings, places, present, is_block or n_labellings > 2)
    )
    findings = findings.plus(_repeats(joined, labels, is_block))

    item_weights = item_groups = None
    parts = [_Values(x, x.weights, at) for x, at in own if x.weights is not None]
    if parts := parts + (
        [_Values(weights, weights.codes, places[n_labellings])] if weights else []
    ):
        spread = _spread(parts, "weight", n_ids, context)
        _check_weighed(joined, spread.present, parts[-1].owner.name)
        item_weights = spread.values[items]
        findings = findings.plus(spread.repeats) if weights else findings
    parts = [_Values(x, x.groups, at) for x, at in own if x.groups is not None]
    if parts := parts + ([_Values(groups, groups.codes, places[-1])] if groups else []):
        spread = _spread(parts, "group", n_ids, context)
        item_groups = (spread.values * spread.present)[items]
        findings = findings.plus(spread.repeats) if groups else findings
    filled = [_filled(joined, place, x.values[items], context) for place, x in enumerate(labels)]
    return Items(filled, item_weights, item_groups, findings, joined)


def within_groups(
    labellings: Sequence[Labelling], places: Sequence[Array], context: Context
) -> tuple[list[Array], int]:
    """A number for each pair of a group and an id."""
    keys = [
        Keys.of_integers(np.asarray(side.groups, np.int64) << 32 | own)
        for side, own in zip(labellings, places, strict=True)
    ]
    numbers, distinct = number(keys, context)
    return np.split(numbers, np.cumsum([len(own) for own in places[:-1]])), len(distinct)


def _filled(joined: Joined, place: int, codes: Array, context: Context) -> Labelling:
    """A labelling of the items, from its codes for the ids that it has."""
    side, is_absent = joined.labellings[place], joined.lacks(place)
    labelling = Labelling(codes, side.decode, side.null, side.findings, side.name)
    if side.spare_codes is None:
        return with_nulls(labelling, is_absent, context)
    labelling.codes = codes.astype(np.int64)
    labelling.codes[is_absent] = np.fromiter(side.spare_codes, np.int64, int(is_absent.sum()))
    return labelling


def _spread(parts: Sequence[_Values], noun: str, n_ids: int, context: Context) -> _Spread:
    """All rows of an id must agree, in every part."""
    kind = np.result_type(*(part.values for part in parts))
    values, present = np.empty(n_ids, kind), np.zeros(n_ids, bool)
    filler = parts[0].values[0] if len(parts[0].values) else 0

    def put(task: tuple[_Values, slice]) -> None:
        part, span = task
        at = part.places[span].astype(np.intp, copy=False)
        values[at], present[at] = part.values[span], True

    context.map(lambda span: values[span].fill(filler), pool.spans(n_ids, 16 * BLOCK))
    context.map(put, [(x, span) for x in parts for span in pool.spans(len(x.places), BLOCK)])
    n_repeats = sum(len(part.places) for part in parts) - int(np.count_nonzero(present))
    if not n_repeats:
        return _Spread(values, present, CLEAN)
    names = list(dict.fromkeys(part.owner.name for part in parts))
    for owner, own, places in parts:
        if (conflicts := values[places] != own).any():
            id_ = shortened(plain(owner.ids[int(conflicts.argmax())]))
            raise ConflictError(
                f"{' and '.join(names)} {'give' if names[1:] else 'gives'} the id {id_} two "
                f"different {noun}s. Keep one {noun} for each id.",
                owner,
                noun,
            )
    if parts[1:]:
        return _Spread(values, present, CLEAN)
    example = np.flatnonzero(np.bincount(places)[places] > 1)[:1]
    return _Spread(values, present, _finding(REPEATED, owner, noun, n_repeats, example))


def check_one_label_each(labelling: Labelling, id_numbers: Array, context: Context) -> None:
    n_ids = 1 + int(id_numbers.max(initial=0))
    _spread([_Values(labelling, labelling.codes, id_numbers)], "label", n_ids, context)


def _repeats(joined: Joined, labels: Sequence[_Spread], is_block: bool) -> Findings:
    """Ids that repeat on two sides are rather row numbers, as of frames that were concatenated."""
    # A labelling that is paired with itself has one name, and so counts once.
    by_name = {
        x.name: place for place, x in enumerate(joined.labellings) if labels[place].repeats.ids
    }
    n_ids, repeated = len(joined.present[0]), dict[int, Array]()
    for place in by_name.values() if len(by_name) > 1 else ():
        ours = np.bincount(joined.places[place], minlength=n_ids) > 1
        for earlier, theirs in repeated.items():
            if (both := ours & theirs).any():
                raise _both_repeat(joined, earlier, place, both, is_block)
        repeated[place] = ours
    return reduce(Findings.plus, (labels[place].repeats for place in by_name.values()), CLEAN)


def _both_repeat(
    joined: Joined, one: int, other: int, is_repeated: Array, is_block: bool
) -> AmbiguityError:
    first, second = joined.labellings[one], joined.labellings[other]
    id_ = shortened(plain(first.ids[int(is_repeated.take(joined.places[one]).argmax())]))
    count = f"{'at least ' if is_block else ''}{is_repeated.sum():,}"
    return AmbiguityError(
        f"{first.name} and {second.name} both repeat some ids ({count}, such as {id_}), so the ids "
        "may not tell the items apart. If those rows are copies, remove them.",
        {"If each row is an item, and both have one order": {"align": "position"}},
    )


def _check_weighed(joined: Joined, has_weight: Array, name: str) -> None:
    for side, places, present in zip(*joined[:3], strict=True):
        if lacked := _lacked(side, places, present > has_weight, name).unmatched:
            raise ValueError(f"Every item needs a weight. {lacked}")


def unmatched(
    labellings: Sequence[Labelling],
    places: Sequence[Array],
    present: Sequence[Array],
    checks_twins: bool = False,
) -> Findings:
    """For each labelling that lacks some ids: those of the first other that has any of them.

    For each labelling, `places` has the numbers of its ids, and `present` a flag for each number.
    """
    is_shared, findings = reduce(np.logical_and, present), CLEAN
    if not (others := [place for place, own in enumerate(present) if (own > is_shared).any()]):
        return CLEAN
    for side, own in zip(labellings[::-1], present[::-1], strict=True):
        other = next((place for place in others if (present[place] > own).any()), None)
        if other is not None:
            lacked = _lacked(labellings[other], places[other], present[other] > own, side.name)
            findings = findings.plus(lacked)
    if checks_twins or is_shared.any():  # Otherwise `of_whole_join` refuses them.
        _check_twin_ids(labellings, places, is_shared)
    n_true, n_pred = (int(np.count_nonzero(own > is_shared)) for own in present[:2])
    return findings._replace(n_unmatched=(n_true, n_pred))


def _check_twin_ids(
    labellings: Sequence[Labelling], places: Sequence[Array], is_shared: Array
) -> None:
    """Refuse an id that is unmatched because another labelling has it as a number, or as text."""
    every = [side.ids for side in labellings]
    if any(map(is_from_a_file, every)) or not any(map(_may_mix_kinds, every)):
        return
    kinds = set()
    for ids, own in zip(every, places, strict=False):
        lacked = np.flatnonzero(~is_shared[own])
        chosen = np.append(lacked[spread(len(lacked), _N_SAMPLED)], spread(len(ids), _N_SAMPLED))
        kinds |= {kind_of(ids[at]) for at in chosen.tolist()}
    if len(kinds) > 1 and (twins := twins_among(plain(id_) for ids in every for id_ in ids)):
        names = "The runs" if labellings[2:] else " and ".join(side.name for side in labellings)
        raise ValueError(
            f"{names} have the ids {twins}, which could be one item or two. If one, give all ids "
            "one type: for pandas.read_csv, pass dtype=str. If two, rename one of them."
        )


def _may_mix_kinds(ids: Any) -> bool:
    return isinstance(ids, list) or str(getattr(ids, "dtype", "")) in ("object", "category")


def _lacked(side: Labelling, places: Array, is_lacked: Array, other: str) -> Findings:
    """`is_lacked` flags the numbers of the ids that `side` has, and the other has not."""
    if not (count := int(np.count_nonzero(is_lacked))):
        return CLEAN
    rows = np.flatnonzero(is_lacked[places])
    firsts = np.sort(rows[np.unique(places[rows], return_index=True)[1]])
    return _finding(UNMATCHED, side, other, count, firsts)


def _finding(sentence: str, side: Labelling, other: str, count: int, rows: Array) -> Findings:
    examples = [shortened(plain(side.ids[row])) for row in rows[:N_EXAMPLES].tolist()]
    return Findings(ids={(sentence, side.name, other): (count, examples)})


def of_whole_join(
    findings: Findings,
    n_items: int,
    names: Sequence[str],
    omit_singletons: Sequence[bool] = (False, False),
) -> Findings:
    """Refuse two labellings that share no id. An id that is omitted as a singleton is matched."""
    kept = findings
    if any(omit_singletons):
        omitting = set(itertools.compress(names, omit_singletons))
        ids = {x: y for x, y in findings.ids.items() if x[0] != UNMATCHED or x[2] not in omitting}
        (n_true, n_pred), (true_omits, pred_omits) = findings.n_unmatched, omit_singletons
        counts = 0 if pred_omits else n_true, 0 if true_omits else n_pred
        kept = findings._replace(ids=ids, n_unmatched=counts)
    # A labelling that omits singletons may have no rows, as when no pair was matched.
    if sum(findings.n_unmatched) == n_items and (
        any(kept.n_unmatched) or all(findings.n_unmatched)
    ):
        raise ValueError(
            f"{' and '.join(names)} share no id. {findings.unmatched} Check that both name the "
            "items in the same way: 1 is not '1', and as text, 007 is not 7."
        )
    return kept
