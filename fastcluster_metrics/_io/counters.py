"""Ids that only count a table's rows, as after `reset_index`, beside the real ones."""

from collections.abc import Mapping
from typing import NamedTuple

from fastcluster_metrics._labels.names import names_ids

from .header import is_numeric
from .options import Options
from .selection import Columns, Selection

_MOST_UNNAMED = 8  # columns that are searched for ids without being called so


class NumberedIds(NamedTuple):
    """What the first rows show of a table's ids, if those are numbers and were not chosen."""

    name: str = ""
    count_rows: bool = False
    others: Mapping[str, Mapping[str, str]] = {}  # by the name of a column: its cell for each id

    @classmethod
    def of(cls, columns: Columns, selection: Selection, options: Options) -> "NumberedIds":
        id_ = selection.id
        if id_ is None or options.format == "pairs":
            return cls()
        name = columns.name(id_)
        if options.id_column or not columns.names or columns.width < 3:
            return cls(name)
        if not all(map(str.isdecimal, ids := columns.top(id_))):
            return cls(name)
        unused = (x for x in range(min(columns.width, _MOST_UNNAMED)) if x not in selection.places)
        texts = [
            x for x in unused if not (columns.repeats(x) or any(map(is_numeric, columns.top(x))))
        ]
        places = [x for x in (*columns.named_ids(), *texts) if x != id_ and [x] != selection.labels]
        others = {columns.name(x): dict(zip(ids, columns.top(x), strict=True)) for x in places}
        return cls(name, all(x in (str(n), str(n + 1)) for n, x in enumerate(ids)), others)

    def better_column(self, other: "NumberedIds") -> str:
        """A column by which the two files would pair other items than by these ids, if any."""
        for name, cells in self.others.items() if self.count_rows else ():
            values, is_named = set(cells.values()), names_ids(name)
            are_numbers = all(map(str.isdecimal, values))
            for its_name, its_cells in other.others.items():
                share_text = not are_numbers and not values.isdisjoint(its_cells.values())
                are_alike = share_text or (is_named and name == its_name)
                if are_alike and any(its_cells.get(id_, x) != x for id_, x in cells.items()):
                    return name
            # The other file may have only this column, as its ids.
            is_vague = are_numbers and self.name.lower() not in ("id", other.name.lower())
            is_another = any(id_ != cell for id_, cell in cells.items())
            if is_another and (other.name == name or is_vague) and name not in other.others:
                return name
        return ""
