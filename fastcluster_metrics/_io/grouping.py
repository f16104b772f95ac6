"""The groups of paired files, with common numbers."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import listed, warn
from fastcluster_metrics._labels.groups import common_groups
from fastcluster_metrics._labels.values import Label

from .columns import Column
from .files import File


class FileGroups:
    """`columns` are those of groups, by the place of their file among the paired ones."""

    def __init__(self, columns: Mapping[int, Column], context: Context) -> None:
        self.columns = columns
        numbers, self.names = common_groups([x.cell_labels for x in columns.values()], context)
        self._numbers = dict(zip(columns, numbers, strict=True))  # of each distinct cell
        for one, other in itertools.permutations(columns.values(), 2):
            known = set(group_names(other))
            if lacking := [name for name in group_names(one) if name not in known]:
                warn(f"{other.file.path} lacks groups that {one.file.path} has: {listed(lacking)}.")

    @classmethod
    def of(
        cls, files: Sequence[File], given: Column | None, context: Context
    ) -> "FileGroups | None":
        """A column of groups comes before CAMI's samples, which count only if there are several."""
        own = {
            x: Column.of_groups(file, context) for x, file in enumerate(files) if file.rows.groups
        }
        names = {place: group_names(column) for place, column in own.items()}
        places = [place for place in own if files[place].rows.groups == "column"]
        samples = {place: names[place] for place in own if place not in places}
        if places and any(set(names[places[0]]) <= set(x) for x in samples.values()):
            places = list(own)
        elif not places and any(x[1:] for x in samples.values()):
            places = list(samples)
        if given and places:
            raise ValueError(f"{files[places[0]].path} has its own groups. Leave out groups=.")
        if given or places:
            return cls({len(files) - 1: given} if given else {x: own[x] for x in places}, context)
        for options in files[1].options, files[0].options:
            if name := options.group_column:
                option = options.advice_for_all(group_column=[])
                raise ValueError(f"neither it nor the truth has {name!r}. Check {option}.")
        if len(samples) == 2 and all(samples.values()) and samples[0] != samples[1]:
            both = f"{samples[1][0]!r}, but the truth's is {samples[0][0]!r}"
            warn(f"{files[1].path}: its sample is {both}. Check that they belong together.")
        return None

    def numbers(self, part: range) -> dict[int, Array]:
        """The group of each row in a part, by the place of the file."""
        return {x: self._numbers[x].take(column.cells(part)) for x, column in self.columns.items()}


def group_names(column: Column) -> list[Label]:
    """The groups that have some rows."""
    cell_labels = column.cell_labels
    names: list[Label] = cell_labels.decode(
        np.unique(cell_labels.codes[cell_labels.codes > 0])
    ).tolist()
    return names
