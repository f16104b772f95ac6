"""Which items count as having no cluster, and the rule by which they are scored."""

from collections.abc import Collection, Mapping, Sequence, Set, ValuesView
from enum import Enum
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes
from fastcluster_metrics._errors import AmbiguityError, ArgumentError, OptionError, check_choice
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.findings import Findings
from fastcluster_metrics._labels.values import Label, canonical, kinds, label_array

from .doubts import check_names, likely_noise
from .typed import TypedLabels


class Unstated(Enum):
    """The default of an option for which None has a meaning of its own."""

    UNSTATED = "unstated"

    def __repr__(self) -> str:
        return "<unstated>"


UNSTATED = Unstated.UNSTATED

Rule: TypeAlias = Literal["raise", "drop", "singletons", "cluster"]
Unassigned: TypeAlias = Rule | tuple[Rule, Rule]
Noise: TypeAlias = Label | Collection[Label] | None
RunNoise: TypeAlias = Noise | Unstated

RULES = get_args(Rule)
LOOKS_LIKE_NOISE = (
    "and no other negative one, which is how DBSCAN and others mark the items that are in no "
    "cluster."
)
_MOST_LISTED = 5  # noise labels in a message


class Policy(NamedTuple):
    """For one labelling: an item is unassigned if its label is null, or is a noise label."""

    name: str  # of the labelling
    option: str = ""  # that gives the noise labels; or two, with a space between them
    noise: Label | tuple[Label, ...] | None = None
    rule: Rule = "raise"
    checks_labels: bool = False  # The drop-ins take any labels, as scikit-learn does.
    asks_about_noise: bool = False  # The labelling is a run, and no option says what its -1 is.
    typed: TypedLabels | None = None  # if `noise` is only the likeliest form of these

    @classmethod
    def of(cls, name: str, option: str, noise: Any, rule: Any) -> "Policy":
        check_choice("unassigned", rule, RULES)
        if noise is UNSTATED:
            return cls(name, option, None, rule, True, rule != "cluster")
        if type(noise) is TypedLabels:
            labels = noise.on(Axis(label_array([])))
            shown = tuple(labels) if labels[1:] else next(iter(labels), None)
            return cls(name, option, shown, rule, True, typed=noise)
        is_plain = noise is None or type(noise) is int
        return cls(name, option, noise if is_plain else _noise_labels(noise, option), rule, True)

    def check(self, axis: Axis, n_items: int, findings: Findings) -> None:
        """Refuse the labels of a whole labelling, where their scores would hardly be meant."""
        if not self.checks_labels:
            return
        if not axis.is_text and axis.labels.dtype.hasobject:
            check_names(axis.labels, self.name, findings.most_fractional(n_items))
        if not self.asks_about_noise:
            return
        noise, why = likely_noise(axis), f" {LOOKS_LIKE_NOISE}"
        if noise is None:
            words = (
                word for word in sorted(findings.noise_words) if axis.position(word) is not None
            )
            noise, why = next(words, None), ", which often marks the items that are in no cluster."
        if noise is not None:
            raise AmbiguityError(
                f"{self.name} has the label {noise!r}{why}",
                {
                    "If it is noise": self.naming(noise),
                    "If it is a cluster": dict.fromkeys(self.option.split()),
                },
            )

    def naming(self, noise: Label) -> dict[str, Any]:
        """The options under which this label is noise."""
        rule = {"unassigned": "singletons"} if self.rule == "raise" else {}
        return dict.fromkeys(self.option.split(), noise) | rule

    def for_a_part(self) -> "Policy":
        """For some items of a labelling that was checked whole."""
        return self._replace(checks_labels=False)

    @property
    def noise_labels(self) -> tuple[Label, ...]:
        noise = self.noise
        return () if noise is None else noise if isinstance(noise, tuple) else (noise,)

    @property
    def noise_texts(self) -> tuple[str, ...]:
        """The noise labels as a file would spell them."""
        return self.typed or tuple(map(str, self.noise_labels))

    @property
    def noise_name(self) -> Label | None:
        """What the unassigned items go by, as one cluster."""
        return next(iter(self.noise_labels), None)

    def positions(self, axis: Axis) -> list[int]:
        """Where the axis has its nulls and its noise labels. As one cluster they take the first."""
        positions = [0] if axis.has_nulls else []
        if self.noise is None:
            return positions
        wanted = self.typed.on(axis) if self.typed else self.noise_labels
        found = axis.positions(wanted)
        if None in found and (present := kinds(axis.labels)):
            for label in wanted:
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


NO_POLICY = Policy("labels")  # for labels that are only read


def _noise_labels(noise: Any, option: str) -> Label | tuple[Label, ...] | None:
    if isinstance(noise, Mapping):
        raise ArgumentError(f"{option} must be a label or a list of labels, not a mapping.")
    is_several = isinstance(noise, list | tuple | Set | ValuesView) or np.ndim(noise)
    if not is_several or isinstance(noise, bytearray):
        return canonical(noise, option)
    labels = [x for x in dict.fromkeys(canonical(x, option) for x in noise) if x is not None]
    return tuple(sorted(labels, key=repr) if isinstance(noise, Set) else labels) or None


def noise_targets(out: list[int], n_clusters: int) -> Indexes:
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


def clusters_among(
    axes: Sequence[Axis], policies: Sequence[Policy], n_items: int, findings: Findings
) -> list[Array]:
    """Check each side's labels, and flag the positions that are not of unassigned items."""
    flags = [np.ones(len(axis), bool) for axis in axes]
    for is_cluster, policy, axis in zip(flags, policies, axes, strict=True):
        policy.check(axis, n_items, findings)
        is_cluster[policy.positions(axis)] = False
    return flags
