"""Which columns of a table are its ids, its runs and its weights."""

from collections.abc import Sequence
from typing import NamedTuple

from .arguments import FileOptions
from .errors import InputError
from .header import names_ids

_UNNAMED = "", "Unnamed: 0", "...1", "__index_level_0__"


class Selection(NamedTuple):
    """Positions from 0."""

    id: int | None
    labels: list[int]
    weight: int | None


def names_a_column(options: FileOptions, first_row: Sequence[str]) -> bool:
    wanted = options.id_column, options.label_column, options.weight_column
    return any(name in first_row for name in wanted if name and not name.isdecimal())


def select(
    path: str, options: FileOptions, names: Sequence[str] | None, rows: Sequence[Sequence[str]]
) -> Selection:
    """`rows` are the top ones below any header."""
    width = len(names or rows[0])

    def find(noun: str, required: bool = True) -> int | None:
        wanted: str | None = getattr(options, f"{noun}_column")
        if wanted is None:
            return None
        found = {place for place, name in enumerate(names or ()) if name == wanted}
        if wanted.isdecimal() and 1 <= int(wanted) <= width:
            found.add(int(wanted) - 1)
        if len(found) == 1 or not (found or required):
            return next(iter(found), None)
        listed = (
            ", ".join(map(repr, names[:20])) if names else f"numbered 1 to {width}, with no header"
        )
        raise InputError(
            path,
            f"{'several columns are' if found else 'no column is'} {wanted!r}; they are "
            f"{listed}. Choose one with {options.flag(f'{noun}-column')}.",
        )

    # The weights need be in only one of the two files.
    id_, label, weight = find("id"), find("label"), find("weight", required=False)
    others = [place for place in range(width) if place not in (id_, label, weight)]
    chosen = [place for place in (id_, label, weight) if place is not None]
    if len(set(chosen)) < len(chosen):
        raise InputError(
            path, "one column was chosen twice. Ids, labels and weights each need their own."
        )
    if names:
        is_last_resort = id_ is None and not options.by_position
        indexes = [
            place for place in others if names[place] in _UNNAMED and (place == 0 or names[place])
        ]
        if indexes and is_last_resort:
            holds_ids = _index_holds_ids(indexes[0], others, label, names, rows)
            if holds_ids is None:
                flag = options.flag("id-column")
                raise InputError(
                    path,
                    f"the unnamed index or the next column could hold the ids. Choose with {flag}.",
                )
            id_ = indexes[0] if holds_ids else None
        others = [place for place in others if place not in indexes and names[place] != "_LENGTH"]
    if id_ is None and not options.by_position and len(others) + (label is not None) > 1:
        named = [place for place in others if names and names_ids(names[place])]
        repeats = len({row[others[0]] for row in rows}) < len(rows)
        id_ = named[0] if repeats and len(named) == 1 else others[0]
        others.remove(id_)
    labels = others if label is None else [label]
    if not labels:
        raise InputError(
            path, f"no column is left for the labels. Name it with {options.flag('label-column')}."
        )
    if options.is_truth and len(labels) > 1:
        raise InputError(
            path, f"{len(labels)} columns could be the truth. Choose one with --truth-label-column."
        )
    return Selection(None if options.by_position else id_, labels, weight)


def _index_holds_ids(
    index: int,
    others: list[int],
    label: int | None,
    names: Sequence[str],
    rows: Sequence[Sequence[str]],
) -> bool | None:
    """The unnamed column of pandas or R holds the ids, unless the rows have their own.

    None if the next column could be ids, or a run of singletons.
    """
    rest = [place for place in others if place != index]
    if len(rest) + (label is not None) < 2:
        return True
    name, cells = names[rest[0]], {row[rest[0]] for row in rows}
    if names_ids(name):
        return False
    if len(cells) < len(rows) or not all(row[index].isdecimal() for row in rows):
        return True
    return None if all(cell.isdecimal() for cell in cells) else False
