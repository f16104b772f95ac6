"""What looks like a mistake in the labels. Findings add up over chunks, and are worded here."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fastcluster_metrics._errors import warn

N_EXAMPLES = 3

_FRACTIONAL = (
    "{name} has fractional values, which look like measurements rather than labels. Each distinct "
    "value is scored as a cluster; bin or round them if that is not meant."
)
_ONE_HOT = (
    "The labels look like one-hot matrices, but are scored as images, with every entry an item. "
    "Pass .argmax(axis={axis}) of each to score their classes."
)
_KINDS = (
    "The {name} labels are {kinds} in different chunks, and labels of different kinds never "
    "match: 1 and '1' are two clusters. Convert the chunks to one kind if that is not meant."
)
UNMATCHED = "Ids of {name} not in {other}: {count:,} ({examples})."
REPEATED = (
    "{name} repeats ids with the same {other} ({count:,} extra, such as {examples}). Each id "
    "counts once."
)
COORDINATES = (
    "{name} and {other} have different coordinates, but are paired by position. Line them up with "
    "xarray.align, or pass their .values if that is meant."
)


class Findings(NamedTuple):
    fractional: frozenset[str] = frozenset()  # the arguments with floats that are not whole
    kinds: frozenset[tuple[str, str]] = frozenset()  # a side, and the one kind of label in a chunk
    one_hot: frozenset[int] | None = None  # the axes along which all labels so far were one-hot
    # By its sentence and the two names in it: how many ids a finding concerns, and some of them.
    ids: Mapping[tuple[str, str, str], tuple[int, list[str]]] = {}

    def plus(self, other: "Findings") -> "Findings":
        if not other.ids and (other is self or other == self):
            return self
        ids = dict(self.ids)
        for key, (count, examples) in other.ids.items():
            n_before, earlier = ids.get(key, (0, []))
            ids[key] = n_before + count, [*earlier, *examples][:N_EXAMPLES]
        axes = [x.one_hot for x in (self, other) if x.one_hot is not None]
        one_hot = axes[0] & axes[-1] if axes else None
        return Findings(self.fractional | other.fractional, self.kinds | other.kinds, one_hot, ids)

    def warn(self, known: "Findings | None" = None) -> None:
        """Warn of everything that is not known already. Unmatched ids are left to the policy."""
        if self is not known and self is not CLEAN:
            said = known.warnings() if known else {}
            for key, sentence in self.warnings().items():
                if key not in said:
                    warn(sentence)

    @property
    def unmatched(self) -> str:
        return " ".join(self._about_ids(key) for key in self.ids if key[0] == UNMATCHED)

    @property
    def n_unmatched(self) -> int:
        return sum(count for key, (count, _) in self.ids.items() if key[0] == UNMATCHED)

    def warnings(self) -> dict[Any, str]:
        """Each sentence, by a key that stays the same as its counts grow."""
        if self is CLEAN:
            return {}
        found: dict[Any, str] = {x: self._about_ids(x) for x in self.ids if x[0] != UNMATCHED}
        for name in sorted(self.fractional):
            found[_FRACTIONAL, name] = _FRACTIONAL.format(name=name)
        for name in sorted({name for name, _ in self.kinds}):
            if len(kinds := sorted(kind for side, kind in self.kinds if side == name)) > 1:
                found[_KINDS, name] = _KINDS.format(name=name, kinds=" and ".join(kinds))
        if self.one_hot:
            found[_ONE_HOT] = _ONE_HOT.format(axis=max(self.one_hot))
        return found

    def _about_ids(self, key: tuple[str, str, str]) -> str:
        (sentence, name, other), (count, examples) = key, self.ids[key]
        listed = ", ".join(examples + ["..."] * (count > len(examples)))
        return sentence.format(name=name, other=other, count=count, examples=listed)


CLEAN = Findings(one_hot=frozenset())  # Labels were seen, and nothing was found.


def fractional(argument: str, found: bool) -> Findings:
    return CLEAN._replace(fractional=frozenset([argument])) if found else CLEAN
