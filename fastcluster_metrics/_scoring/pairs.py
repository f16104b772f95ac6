"""From the truth and a run, in memory or in files, to their paired items."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.batch import count
from fastcluster_metrics._counting.cells import TRUE
from fastcluster_metrics._counting.dispatch import Mode, count_anywhere
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._io.handle import Use, check_extra
from fastcluster_metrics._io.labels import handle_of, is_file
from fastcluster_metrics._labels.groups import pair_with_groups
from fastcluster_metrics._labels.ids import Align
from fastcluster_metrics._labels.labelling import Paired
from fastcluster_metrics._labels.ragged import is_listed
from fastcluster_metrics._table.groups import Grouped, count_groups
from fastcluster_metrics._table.policy import Policy

from .runs import as_labels, has_files, is_column, uses_of

if TYPE_CHECKING:
    from fastcluster_metrics._io.file_pair import FilePair
    from fastcluster_metrics._io.truth import FileTruth


class HeldPair(NamedTuple):
    """The truth and one run in memory. It has the members that `FilePair` has for counting."""

    paired: Paired
    group_names: Array | None = None

    def table(self, context: Context) -> Table:
        return count(self.paired, context)

    def grouped(self, context: Context) -> Grouped:
        assert self.group_names is not None
        with context.bar(n_items := len(self.paired.true.codes), "items") as advance:
            grouped = count_groups(self.paired, len(self.group_names), context)
            advance(n_items)
        return grouped


Pair: TypeAlias = "HeldPair | FilePair"
# Whether there are groups, and if so whether each is scored by itself, or all together.
Grouping: TypeAlias = Literal["apart", "pooled"] | None


def count_labels(
    true: Any,
    pred: Any,
    weights: Any,
    how: Align,
    context: Context,
    mode: Mode = "auto",
    chunk_size: int | None = None,
    policies: Sequence[Policy] = (Policy("true"), Policy("pred")),
) -> Table:
    """`count_anywhere`, and files too. The noise labels of `policies` help in reading those."""
    if not (is_file(true) or is_file(pred)):
        return count_anywhere(true, pred, weights, how, context, mode, chunk_size)
    return pair_once(true, pred, weights, None, how, policies, context, None).table(context)


def pair_once(
    true: Any,
    pred: Any,
    weights: Any,
    groups: Any,
    how: Align,
    policies: Sequence[Policy],
    context: Context,
    grouping: Grouping,
) -> Pair:
    """For labellings that are in files, or in groups."""
    true, pred, groups = map(as_labels, (true, pred, groups))
    uses = uses_of([true, pred], [weights, groups], policies, how, context)
    if is_paired_as_files(true, [pred, groups], uses[TRUE], grouping):
        return file_truth(true, weights, groups, uses, "true").pair(pred, "pred")
    true, pred, groups = loaded([true, pred, groups], [*uses, uses[TRUE]])
    return HeldPair(
        *pair_with_groups(true, pred, weights, groups, how, context, grouping == "pooled")
    )


def file_truth(
    truth: Any, weights: Any, groups: Any, uses: Sequence[Use], name: str
) -> "FileTruth":
    """The readers are imported only now, so that a missing extra is named first."""
    check_extra()
    from fastcluster_metrics._io.truth import FileTruth

    return FileTruth(truth, weights, groups, uses, name)


def is_paired_as_files(truth: Any, others: Iterable[Any], use: Use, grouping: Grouping) -> bool:
    """The groups of a stack of images go by its axes, so a stack is loaded whole."""
    if handle := handle_of(truth):
        return not grouping or len(handle.file(use).shape) < 2
    is_stack = is_listed(truth) or getattr(truth, "ndim", 1) > 1
    return has_files(others) and not (grouping and is_stack)


def loaded(sources: Sequence[Any], uses: Sequence[Use]) -> list[Any]:
    """The sources, with a whole `Labelling` for each file."""
    if not any(is_file(x) or is_column(x) for x in sources):
        return list(sources)
    check_extra()
    from fastcluster_metrics._io.whole import settled, whole_labelling

    opened = [
        handle.column(use._replace(is_whole=True), "the labels") if handle else source
        for source, handle, use in zip(sources, list(map(handle_of, sources)), uses, strict=True)
    ]
    given = [x for x in opened if x is not None]
    return [whole_labelling(settled(x, given, uses[0].how)) if is_column(x) else x for x in opened]
