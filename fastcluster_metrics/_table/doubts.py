"""Labels that would be scored as something that their user hardly means. Only an axis is read."""

import numpy as np

from fastcluster_metrics._arrays import Array, Floats
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.twins import check_twins
from fastcluster_metrics._labels.values import NOISE_SPELLINGS, Label

MEASURED = (
    "has {:,} different fractional values, so it looks like measurements or probabilities, not "
    "labels. Threshold, round or bin them."
)
_FEWEST_MEASUREMENTS = 4
_MOST_SHARES = 32  # More distinct fractions between 0 and 1 than this are rounded probabilities.
_MOST_NAMES, _MOST_ENDINGS = 100, 16
_CLASSES = {-1, 1, "-1", "1", "-1.0", "1.0", b"-1", b"1"}  # as in an SVM


def look_measured(fractions: Floats, n_items: int) -> bool:
    """Whether these distinct labels, which up to `n_items` items have, are measurements."""
    if len(fractions) >= max(_FEWEST_MEASUREMENTS, 1 + n_items // 2):
        return True
    if len(fractions) > _MOST_SHARES and 0 < fractions.min() < fractions.max() < 1:
        return True
    # Names such as 2.5 have few endings, and measurements many, even if they were rounded.
    return len(fractions) > _MOST_NAMES and len(np.unique((fractions % 1).round(6))) > _MOST_ENDINGS


def check_names(labels: Array, name: str, n_items: int) -> None:
    """Refuse measurements, and a number beside its own text. Up to `n_items` have a fraction."""
    if (types := set(map(type, labels))) == {str}:
        return
    fractions = np.array([x for x in labels if type(x) is float] if float in types else [])
    if look_measured(fractions, n_items):
        raise ValueError(
            f"{name} {MEASURED.format(len(fractions))} If each value names a cluster, convert all "
            "but the nulls to text."
        )
    check_twins(labels, name)


def likely_noise(axis: Axis) -> Label | None:
    """-1, or its text, if no other label is negative and the labels are not just -1 and 1."""
    if not axis.may_have_noise() or not len(labels := axis.labels):
        return None
    if not labels.dtype.hasobject:
        marks: list[Label] = [-1] if labels.item(labels.argmin()) == -1 else []
    elif marks := sorted(NOISE_SPELLINGS.intersection(labels), key=repr):
        marks = marks if sum(map(_is_negative, labels)) == len(marks) else []
    if not marks or (len(labels) == 2 and _CLASSES.issuperset(labels.tolist())):
        return None
    return marks[0]


def _is_negative(label: Label) -> bool:
    if isinstance(label, str | bytes):
        return label[:1] in ("-", b"-") and label[1:2].isdigit()
    return label < 0
