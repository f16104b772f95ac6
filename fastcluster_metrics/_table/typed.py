"""Noise labels as they were typed on a command line, where -1 and "-1" look the same."""

import itertools
import math

from fastcluster_metrics._errors import shortened
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.spelling import is_number, label_of
from fastcluster_metrics._labels.values import Label, kinds, label_array


class TypedLabels(tuple[str, ...]):
    """Each text names whichever label of a labelling it spells."""

    def on(self, axis: Axis) -> list[Label]:
        """The labels in the form in which this axis holds its own."""
        labels = []
        for text in self:
            label, pieces = _as_held(text, axis), [x.strip() for x in text.split(",")]
            if pieces[1:] and axis.position(label) is None:
                if all(map(is_number, pieces)):
                    labels += [_as_held(piece, axis) for piece in pieces]
                    continue
                if any(axis.position(_as_held(piece, axis)) is not None for piece in pieces):
                    raise ValueError(
                        f"No label is {shortened(text)}. For several noise labels, repeat the flag."
                    )
            labels.append(label)
        return list(dict.fromkeys(labels))


def _as_held(text: str, axis: Axis) -> Label:
    forms: list[Label] = [label_of(text), text, text.encode()]
    forms += [float(text)] if is_number(text) and math.isfinite(float(text)) else []
    present = (form for form in forms if axis.position(form) is not None)
    # If it does not occur, any form of the right kind says so without an error.
    fitting = (form for form in forms if kinds(label_array([form])) & kinds(axis.labels))
    return next(itertools.chain(present, fitting, forms))
