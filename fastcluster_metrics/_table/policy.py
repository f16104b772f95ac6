"""Which items count as having no cluster, and the rule by which they are scored."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import ArgumentError, OptionError, check_choice
from fastcluster_metrics._labels.values import Label, canonical, kinds, label_array

from .cells import Axis

Rule: TypeAlias = Literal["raise", "drop", "singletons", "cluster"]
Unassigned: TypeAlias = Rule | tuple[Rule, Rule]

RULES = get_args(Rule)


class Policy(NamedTuple):
    """For one labelling: an item is unassigned if its label is null, or is the noise label."""

    name: str  # of the labelling
    option: str = ""  # that gave the noise label
    noise: Label | None = None
    rule: Rule = "raise"

    @classmethod
    def of(cls, name: str, option: str, noise: Any, rule: Any) -> "Policy":
        check_choice("unassigned", rule, RULES)
        if noise is None or type(noise) is int:
            return cls(name, option, noise, rule)
        if isinstance(noise, list | tuple | set) or np.ndim(noise):
            raise ArgumentError(f"{option} must be a single label, not {noise!r}.")
        return cls(name, option, canonical(noise, option), rule)

    def positions(self, axis: Axis) -> list[int]:
        """Where the axis has its nulls and its noise label."""
        positions = [0] if axis.has_nulls else []
        if self.noise is None:
            return positions
        if (position := axis.position(self.noise)) is not None:
            return [*positions, position]
        found = kinds(axis.labels)
        if found and not found & kinds(label_array([self.noise])):
            raise OptionError(
                f"The noise label {self.noise!r} can match no label of {self.name}, since they are "
                f"all {' and '.join(sorted(found))}. Give it as they have it: -1, '-1' or b'-1'.",
                self.option,
            )
        return positions

    def names(self, axis: Axis) -> Array:
        """The label at each position of the axis. The nulls go by the noise label, or else None."""
        if not axis.has_nulls:
            return axis.labels
        return np.insert(axis.labels.astype(object), 0, np.array(self.noise, dtype=object))


def check_rules(
    policies: Sequence[Policy], n_unassigned: Sequence[int], n_items: int, unmatched: str = ""
) -> None:
    """Refuse unassigned items that have no rule. `unmatched` tells of the ids that a side lacks."""
    found = []
    for (name, _, noise, rule), count in zip(policies, n_unassigned, strict=True):
        if count and rule == "raise":
            cause = "" if noise is None else f" or the noise label {noise!r}"
            found.append(f"{count:,} in {name} (a null label{cause})")
    if found:
        absent = f" An absent id is a null label. {unmatched}" if unmatched else ""
        raise OptionError(
            f"Some of the {n_items:,} items are unassigned: {' and '.join(found)}.{absent} Scores "
            "depend on how they count.",
            "unassigned",
            RULES[1:],
        )
