"""What was noticed in reading the labels. Findings add up over chunks, and are worded here."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from fastcluster_metrics._errors import warn

N_EXAMPLES = 3

FRACTIONAL = (
    "{name} has fractional values, which look like measurements rather than labels. Each distinct "
    "value is scored as a cluster; bin or round them if that is not meant."
)
UNMATCHED = "Ids of {name} not in {other}: {count:,} ({examples})."
REPEATED = (
    "{name} repeats ids with the same {other} ({count:,} extra, such as {examples}). Each id "
    "counts once."
)
COORDINATES = (
    "The coordinates of {name} and {other} look like one grid in other units or names, so they "
    "are paired by position. Pass align='position' to confirm that."
)


class Findings(NamedTuple):
    # By argument: at most how many of its items have a label that is not whole.
    fractional: Mapping[str, int] = {}
    # By its sentence and the two names in it: how many ids a finding concerns, and some of them.
    ids: Mapping[tuple[str, str, str], tuple[int, list[str]]] = {}
    rows: tuple[Any, ...] = ()  # a sample of both sides of each of a stream's first images
    n_unmatched: tuple[int, int] = (0, 0)  # the ids that only the truth has, and only the run
    noise_words: frozenset[str] = frozenset()  # a file's labels, such as "outlier"
    truth_file: str = ""  # to be named for the truth's own faults, once the items are all paired

    def plus(self, other: "Findings") -> "Findings":
        if other is CLEAN or other is self:
            return self
        if self is CLEAN:
            return other
        ids = dict(self.ids)
        for key, (count, examples) in other.ids.items():
            n_before, earlier = ids.get(key, (0, []))
            ids[key] = n_before + count, [*earlier, *examples][:N_EXAMPLES]
        fractional = Counter(self.fractional) + Counter(other.fractional)
        ours, theirs = self.n_unmatched, other.n_unmatched
        n_unmatched = ours[0] + theirs[0], ours[1] + theirs[1]
        words = self.noise_words | other.noise_words
        return Findings(fractional, ids, self.rows + other.rows, n_unmatched, words)

    def most_fractional(self, n_items: int) -> int:
        """At most how many items of a side have a fraction. Unlike `n_items`, it has no weights."""
        return min(n_items, max(self.fractional.values())) if self.fractional else n_items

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

    def lacked_by(self, name: str) -> str:
        """The part of `unmatched` about the ids that this labelling lacks."""
        keys = (key for key in self.ids if key[0] == UNMATCHED and key[2] == name)
        return " ".join(map(self._about_ids, keys))

    def warnings(self) -> dict[Any, str]:
        """Each sentence, by a key that stays the same as its counts grow."""
        return {key: self._about_ids(key) for key in self.ids if key[0] != UNMATCHED}

    def _about_ids(self, key: tuple[str, str, str]) -> str:
        (sentence, name, other), (count, examples) = key, self.ids[key]
        listed = ", ".join([*examples, "..."] if count > len(examples) else examples)
        return sentence.format(name=name, other=other, count=count, examples=listed)


CLEAN = Findings()


def fractional(argument: str, n_items: int) -> Findings:
    return Findings({argument: n_items}) if n_items else CLEAN
