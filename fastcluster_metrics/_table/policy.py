"""Which items count as having no cluster, and the rule by which they are scored."""

from collections.abc import Collection, Mapping, Sequence, Set, ValuesView
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes
from fastcluster_metrics._errors import ArgumentError, OptionError, check_choice
from fastcluster_metrics._labels.values import Label, canonical, kinds, label_array

from .cells import Axis

Rule: TypeAlias = Literal["raise", "drop", "singletons", "cluster"]
Unassigned: TypeAlias = Rule | tuple[Rule, Rule]
Noise: TypeAlias = Label | Collection[Label] | None

RULES = get_args(Rule)
_MOST_LISTED = 5  # noise labels in a message


class Policy(NamedTuple):
    """For one labelling: an item is unassigned if its label is null, or is a noise label."""

    name: str  # of the labelling
    option: str = ""  # that gave the noise labels
    noise: Label | tuple[Label, ...] | None = None
    rule: Rule = "raise"

    @classmethod
    def of(cls, name: str, option: str, noise: Any, rule: Any) -> "Policy":
        check_choice("unassigned", rule, RULES)
        if noise is None or type(noise) is int:
            return cls(name, option, noise, rule)
        if isinstance(noise, Mapping):
            raise ArgumentError(f"{option} must be a label or a list of labels, not a mapping.")
        is_several = isinstance(noise, list | tuple | Set | ValuesView) or np.ndim(noise)
        if not is_several or isinstance(noise, bytearray):
            return cls(name, option, canonical(noise, option), rule)
        labels = [x for x in dict.fromkeys(canonical(x, option) for x in noise) if x is not None]
        labels = sorted(labels, key=repr) if isinstance(noise, Set) else labels
        return cls(name, option, tuple(labels) or None, rule)

    @property
    def noise_labels(self) -> tuple[Label, ...]:
        noise = self.noise
        return () if noise is None else noise if isinstance(noise, tuple) else (noise,)

    @property
    def noise_name(self) -> Label | None:
        """What the unassigned items go by, as one cluster."""
        return next(iter(self.noise_labels), None)

    def positions(self, axis: Axis) -> list[int]:
        """Where the axis has its nulls and its noise labels. As one cluster they take the first."""
        positions = [0] if axis.has_nulls else []
        if self.noise is None:
            return positions
        found = axis.positions(self.noise_labels)
        if None in found and (present := kinds(axis.labels)):
            for label in self.noise_labels:
                if not present & kinds(label_array([label])):
                    raise OptionError(
                        f"The noise label {label!r} can match no label of {self.name}, since they "
                        f"are all {' and '.join(sorted(present))}. Give it as they have it: -1, "
                        "'-1' or b'-1'.",
                        self.option,
                    )
        return positions + [position for position in found if position is not None]

    def names(self, axis: Axis) -> Array:
        """The label at each position of the axis. The nulls go by the `noise_name`."""
        if not axis.has_nulls:
            return axis.labels
        return np.insert(axis.labels.astype(object), 0, np.array(self.noise_name, dtype=object))


def homes(out: list[int], n_clusters: int) -> Indexes:
    """For each cluster: -1, or if it is among the unassigned, the one that gathers them all."""
    found = np.empty(n_clusters, np.int32)
    found.fill(-1)
    for position in out:
        found[position] = out[0]
    return found


def check_rules(
    policies: Sequence[Policy], n_unassigned: Sequence[int], n_items: int, unmatched: str = ""
) -> None:
    """Refuse unassigned items that have no rule. `unmatched` tells of the ids that a side lacks."""
    found = []
    for policy, count in zip(policies, n_unassigned, strict=True):
        if count and policy.rule == "raise":
            noise = " or ".join(map(repr, policy.noise_labels[:_MOST_LISTED]))
            cause = noise and f" or the noise label {noise}"
            found.append(f"{count:,} in {policy.name} (a null label{cause})")
    if found:
        absent = f" An absent id is a null label. {unmatched}" if unmatched else ""
        raise OptionError(
            f"Some of the {n_items:,} items are unassigned: {' and '.join(found)}.{absent} Scores "
            "depend on how they count.",
            "unassigned",
            RULES[1:],
        )
