"""One value in two forms, such as 1 and "1", as when a file's chunks are parsed differently."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import shortened

from .values import kinds

_BOOLEANS = {"true": 1, "false": 0}


def kind_of(value: object) -> type:
    return str if isinstance(value, str) else bytes if isinstance(value, bytes) else object


def twins_among(values: Iterable[Any]) -> str:
    """Two of the values of which one spells the other, for a message. Empty if there are none."""
    known = {value: value for value in values}
    for value in known:
        for form in other_forms(value):
            if form in known:
                return f"{shortened(known[form])} and {shortened(value)}"
    return ""


def other_forms(value: object) -> list[Any]:
    """What a text would be in another kind."""
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        return [text, *other_forms(text)]
    if not isinstance(value, str):
        return []
    for parse in int, float:
        with suppress(ValueError):
            return [parse(value)]
    return [_BOOLEANS[value.lower()]] if value.lower() in _BOOLEANS else []


def check_twins(labels: Array, name: str) -> None:
    if len(kinds(labels)) > 1 and (twins := twins_among(labels)):
        raise ValueError(
            f"{name} has both {twins}, which could be one label or two. If one, give all labels "
            "one type: for pandas.read_csv, pass dtype=str. If two, rename one of them."
        )
