"""Which texts are numbers, and the label that a text stands for."""

import re

from .values import Label

# Arrow's kernels take this pattern too. Its bounds keep the time to match it linear.
NUMBER = r"[-+]?(\d{1,99}(\.\d{0,99})?|\.\d{1,99})([eE][-+]?\d{1,3})?"
_NUMBER = re.compile(NUMBER, re.ASCII)

# As people, pandas and np.savetxt write whole numbers. 007 is not one.
_INTEGER = re.compile(r"0|-?[1-9]\d{0,29}", re.ASCII)
_WHOLE_FLOAT = re.compile(r"-?(0|[1-9]\d{0,14})\.0++|-?\d\.\d{18}e\+0\d", re.ASCII)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def label_of(text: str) -> Label:
    """A whole number is the label that it is in an array. Anything else is text."""
    if _INTEGER.fullmatch(text):
        return int(text)
    if _WHOLE_FLOAT.fullmatch(text) and float(text).is_integer():
        return int(float(text))
    return text
