"""The groups of paired files, with common numbers."""

from collections.abc import Mapping, Sequence

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED
from fastcluster_metrics._errors import InputError, listed, warn
from fastcluster_metrics._labels.findings import Findings
from fastcluster_metrics._labels.groups import common_groups
from fastcluster_metrics._labels.values import Label
from fastcluster_metrics._messages import setting

from .columns import Column
from .files import File


class FileGroups:
    """`columns` are those of groups, by the place of their file among the paired ones."""

    def __init__(self, columns: Mapping[int, Column], context: Context) -> None:
        self.columns = columns
        numbers, self.names = common_groups([x.cell_labels for x in columns.values()], context)
        self._numbers = dict(zip(columns, numbers, strict=True))  # of each distinct cell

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


def check_same_groups(
    files: Sequence[File], groups: FileGroups | None, found: Findings, remedy: str
) -> None:
    """Unmatched ids may come from two names for one group, or from the wrong sample's file."""
    if not all(file.rows.groups for file in files) or (groups and len(groups.columns) < 2):
        return
    true, pred = (group_names(Column.of_groups(file, Context(1))) for file in files)
    only_true, only_pred = sorted({*true} - {*pred}, key=repr), sorted({*pred} - {*true}, key=repr)
    if only_true and only_pred and not found.n_unmatched[PRED]:
        both = f"{listed(only_pred)}, and the truth's {listed(only_true)}"
        warn(f"{files[PRED].path}: its sample is {both}. The truth has all its ids.")
    elif only_true and only_pred:
        noun = "groups" if files[PRED].rows.groups == "column" else "samples"
        remedy = f" {remedy}" if noun == "groups" else ""
        raise InputError(
            files[PRED].path,
            f"it has the {noun} {listed(only_pred, 5)}, where the truth has "
            f"{listed(only_true, 5)}, and ids that the truth lacks. If they are the same {noun}, "
            f"name them alike.{remedy} To score the files as they are, pass "
            f"{setting(align='id')}.",
        )
