"""Which columns of a table are its ids, its runs, its weights and its groups."""

from collections import Counter
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from fastcluster_metrics._errors import listed
from fastcluster_metrics._labels.names import UNNAMED, names_ids, names_labels
from fastcluster_metrics._messages import setting

from .cells import MOST_COLUMNS
from .header import TopCells, is_numeric, pattern_of
from .options import Options


class Columns(NamedTuple):
    names: Sequence[str] | None
    width: int
    top: Callable[[int], TopCells]  # a column's first cells below any header
    indexes: Sequence[int] = ()  # those that the file calls its index
    usual_id: int | None = None  # the one with the ids, if the format says which that is

    def name(self, place: int) -> str:
        return self.names[place] if self.names else ""

    def titles(self) -> list[str]:
        """A column goes by its number unless it has a name of its own."""
        names = self.names or [""] * self.width
        counts = Counter(names)
        return [x if x and counts[x] == 1 else str(place) for place, x in enumerate(names, 1)]

    def repeats(self, place: int) -> bool:
        cells = self.top(place)
        return len(set(cells)) < len(cells)

    def named_ids(self) -> list[int]:
        """The columns that are called as ids are, and whose first cells all differ."""
        return [x for x in range(self.width) if names_ids(self.name(x)) and not self.repeats(x)]

    def find(self, wanted: str | None, how: str, required: bool = True) -> list[int]:
        """The columns of a name, a number from 1, a pattern with *, or a list of those."""
        if wanted is None:
            return []
        found = {place for place, name in enumerate(self.names or ()) if name == wanted}
        if wanted.isdecimal() and 1 <= int(wanted) <= self.width:
            found.add(int(wanted) - 1)
        if not found and "," in wanted:
            each = (self.find(piece, how, required) for piece in wanted.split(","))
            return list(dict.fromkeys(place for places in each for place in places))
        if not found and "*" in wanted:
            pattern = wanted.replace("[", "[[]").replace("?", "[?]")
            if places := [x for x in range(self.width) if fnmatchcase(self.name(x), pattern)]:
                return places
        if len(found) == 1 or not (found or required):
            return list(found)
        known = listed(self.names) if self.names else f"numbered 1 to {self.width}, with no header"
        raise ValueError(
            f"{'several columns are' if found else 'no column is'} {wanted!r}; they are {known}. "
            f"Choose with {how}."
        )


class Selection(NamedTuple):
    """Positions from 0."""

    id: int | None
    labels: list[int]
    weight: int | None = None
    group: int | None = None

    @property
    def coded(self) -> list[int]:
        """The columns that are read as labels: the runs, and then any groups."""
        return self.labels if self.group is None else [*self.labels, self.group]

    @property
    def places(self) -> list[int]:
        """All columns that are read, in the order in which `Batch.of` takes them."""
        return [place for place in (*self.coded, self.id, self.weight) if place is not None]

    def described(self, columns: Columns, options: Options) -> str:
        titles = columns.titles()

        def shown(places: list[int]) -> str:
            is_named = any(titles[x] != str(x + 1) for x in places)
            numbers = f"column {listed([x + 1 for x in places], 8)}"
            return listed([titles[x] for x in places], 8) if is_named else numbers

        ids = "by position" if self.id is None else f"ids in {shown([self.id])}"
        noun = "coordinates" if options.holds_points else "labels"
        noun = "their matches" if options.format == "pairs" else noun
        weights = "" if self.weight is None else f", weights in {shown([self.weight])}"
        groups = "" if self.group is None else f", groups in {shown([self.group])}"
        return f"{ids}, {noun} in {shown(self.labels)}{weights}{groups}"

    def if_ids_repeat(self, columns: Columns, options: Options) -> str:
        """How else the table may have been meant, where its first rows give a reason."""
        if self.id is None or not columns.repeats(self.id):
            return ""
        if (self.id, self.labels, columns.width) == (0, [1], 2):
            one, other = set(columns.top(0)), set(columns.top(1))
            are_alike = {pattern_of(x) for x in one} == {pattern_of(x) for x in other} != {"0"}
            if not columns.repeats(1) and (one <= other or not are_alike):
                return (
                    f"If its first column names clusters, pass {options.advice(format='mmseqs')}."
                )
            if are_alike or any(not is_numeric(x) for x in one & other):
                return f"If its rows are matches, pass {options.advice(format='pairs')}."
        is_named = names_ids(columns.name(self.id))
        return "" if is_named else f"If it has no ids, pass {setting(align='position')}."


def check_width(width: int) -> None:
    if width > MOST_COLUMNS:
        raise ValueError(
            f"it has more than {MOST_COLUMNS:,} columns, which is the limit. Give each item a row, "
            "and each run a column."
        )


def select(columns: Columns, options: Options) -> Selection:
    check_width(columns.width)

    def one(noun: str, wanted: str | None, required: bool) -> int | None:
        found = columns.find(wanted, options.advice(**{f"{noun}_column": []}), required)
        if found[1:]:
            raise ValueError(f"several columns are {wanted!r}. The {noun}s must be in one.")
        return found[0] if found else None

    wanted, how = options.label_column, options.choosing_labels()
    labels = columns.find(wanted, how, not options.may_lack_label_column)
    names = enumerate(columns.names or ())
    unnamed = [place for place, name in names if name in UNNAMED or (place, name) == (0, "")]
    indexes = list(dict.fromkeys([*columns.indexes, *unnamed]))
    if options.format == "pairs":
        return _select_pair(labels or [x for x in range(columns.width) if x not in indexes])
    id_ = one("id", options.id_column, required=True)
    id_ = columns.usual_id if id_ is None else id_
    weight = one("weight", options.weight_column, required=False)  # `File` checks these two.
    group = one("group", options.group_column, required=False)
    if "*" in (wanted or ""):
        first = [0] if names_ids(columns.name(0)) else []
        labels = [x for x in labels if x not in (id_, weight, group, *indexes, *first)] or labels
    chosen = [place for place in (id_, *labels, weight, group) if place is not None]
    if len(set(chosen)) < len(chosen):
        raise ValueError(
            "a column was chosen twice. Ids, labels, weights and groups need their own."
        )

    taken, indexes = {*chosen, *indexes}, [x for x in indexes if x not in chosen]
    others = [x for x in range(columns.width) if x not in taken and columns.name(x) != "_LENGTH"]
    if id_ is None and options.holds_points:
        id_ = _ids_of_points(columns, others, indexes, options)
    elif id_ is None and not options.by_position:
        id_ = _ids_of_items(columns, others, indexes, bool(labels), options)
    elif id_ is None and not labels and others[1:]:
        id_ = next((place for place in columns.named_ids() if place in others), None)
    others = [place for place in others if place != id_]
    if wanted and not labels and len(others) != 1:
        columns.find(wanted, how)  # Only a file with one label column may lack it.
    labels = labels or others
    if not labels:
        raise ValueError(f"no column is left for the labels. Name it with {how}.")
    return Selection(None if options.by_position else id_, labels, weight, group)


def _select_pair(places: list[int]) -> Selection:
    if len(places) != 2:
        raise ValueError(
            f"pairs take 2 columns, not {len(places):,}. Choose them, as in pairs:FILE:ONE,TWO. "
            "Every row counts as a match, so first remove those that are none."
        )
    return Selection(places[0], places[1:])


def _ids_of_items(
    columns: Columns, others: list[int], indexes: list[int], has_labels: bool, options: Options
) -> int | None:
    """The index holds the ids, unless the rows have their own: as a rule, in the first column."""
    if options.is_only_file:
        return None
    may_be_ids = (names_ids(columns.name(x)) or not columns.repeats(x) for x in others)
    if options.is_beside_no_ids and columns.names and not indexes and not any(may_be_ids):
        return None
    if len(others) + has_labels < 2:
        return indexes[0] if indexes else None
    first, named = others[0], [place for place in others if names_ids(columns.name(place))]
    # A run's first rows may all be singletons. Among more columns, "target" may well hold ids.
    name = columns.name(first)
    is_run = not has_labels and names_labels(name) and (not others[2:] or "cluster" in name.lower())
    if is_run and len(named) == 1 and not columns.repeats(named[0]):
        return named[0]
    if indexes and first not in named:
        if columns.repeats(first) or not all(map(str.isdecimal, columns.top(indexes[0]))):
            return indexes[0]
        if all(map(str.isdecimal, columns.top(first))):  # A run of singletons looks the same.
            raise ValueError(
                "the index or the next column could hold the ids. Choose with "
                f"{options.advice(id_column=[])}."
            )
    return named[0] if len(named) == 1 and columns.repeats(first) else first


def _ids_of_points(
    columns: Columns, others: list[int], indexes: list[int], options: Options
) -> int | None:
    """Coordinates are numbers too, so a column of numbers holds ids only if its name says so."""
    named = [place for place in others if names_ids(columns.name(place))]
    if named and not (columns.repeats(named[0]) and all(map(is_numeric, columns.top(named[0])))):
        return named[0]
    cells = columns.top(0) if others[:1] == [0] else []
    if indexes:
        return indexes[0]
    if not any(map(is_numeric, cells)):
        return 0 if cells else None
    if all(map(str.isdecimal, cells)) and not (columns.repeats(0) or options.by_position):
        raise ValueError(
            f"its first column could hold ids or coordinates. Pass {options.advice(id_column='1')} "
            f"for ids, or else {setting(align='position')}."
        )
    return None
