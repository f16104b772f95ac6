"""Items without a cluster on one side or both, and the three ways to score them."""

from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._errors import ArgumentError, check_choice
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.values import Label, canonical, kinds, label_array

from .cells import Counted, Items, Window
from .overlaps import Overlaps, Side
from .sorting import count_by_sorting
from .tally import Axis, Tally

Rule: TypeAlias = Literal["raise", "drop", "singletons", "cluster"]
Unassigned: TypeAlias = Rule | tuple[Rule, Rule]

RULES = get_args(Rule)
_SIDE_NAMES = "true", "pred"


class Policy(NamedTuple):
    """For the true side and the predicted one: the label that means no cluster, and what to do."""

    noise: tuple[Label | None, Label | None]
    rules: tuple[Rule, Rule]

    @classmethod
    def of(cls, noise_true: Any, noise_pred: Any, unassigned: Any) -> "Policy":
        rules = tuple(unassigned) if isinstance(unassigned, tuple | list) else (unassigned,) * 2
        if len(rules) != 2:
            raise ArgumentError(
                f"unassigned must be one policy or a (true, pred) pair, not {unassigned!r}."
            )
        for rule in rules:
            check_choice("unassigned", rule, RULES)
        noise = noise_label(noise_true, "noise_true"), noise_label(noise_pred, "noise_pred")
        return cls(noise, rules)

    @property
    def is_symmetric(self) -> bool:
        return self.noise[0] == self.noise[1] and self.rules[0] == self.rules[1]


class Resolved(NamedTuple):
    """A tally under a policy."""

    overlaps: Overlaps
    coverage: float = 1.0
    # On each side, every listed cluster's position in the tally; past its end for a new singleton.
    # None if nothing has moved.
    origins: tuple[Integers, Integers] | None = None


def resolve(tally: Tally, policy: Policy, n_threads: int, unmatched: str = "") -> Resolved:
    """Apply the policy. A refusal quotes `unmatched`, which says what ids a side lacks."""
    true_out = unassigned_positions(tally.true, policy.noise[0], "noise_true")
    pred_out = unassigned_positions(tally.pred, policy.noise[1], "noise_pred")
    if not true_out and not pred_out:
        return Resolved(Overlaps.of(tally.cells, n_threads))
    return pool.interruptibly(
        lambda: _reassign(tally, policy, (true_out, pred_out), n_threads, unmatched),
        len(tally.cells.counts),
    )


def _reassign(
    tally: Tally, policy: Policy, out: tuple[list[int], list[int]], n_threads: int, unmatched: str
) -> Resolved:
    cells, (true_out, pred_out) = tally.cells, out
    no_true, no_pred = np.isin(cells.rows, true_out), np.isin(cells.columns, pred_out)
    kept = np.ones(len(cells.counts), bool)
    for rule, missing in zip(policy.rules, (no_true, no_pred), strict=True):
        if rule == "drop":
            kept &= ~missing
    _refuse_without_rule(tally, policy, (no_true & kept, no_pred & kept), unmatched)
    n_assigned = int(cells.counts.sum(where=~no_true))
    n_covered = int(cells.counts.sum(where=~(no_true | no_pred)))

    # The nulls and the noise label of a side become one cluster,
    rows = np.where(no_true, true_out[0], cells.rows) if true_out else cells.rows
    columns = np.where(no_pred, pred_out[0], cells.columns) if pred_out else cells.columns
    # or else a new cluster for each cluster that they meet on the other side.
    height, width = len(cells.row_sizes), len(cells.column_sizes)
    lone_true = no_true & (policy.rules[0] == "singletons")
    lone_pred = no_pred & (policy.rules[1] == "singletons")
    items = Items(
        np.where(lone_true, np.int64(height) + columns, rows),
        np.where(lone_pred, np.int64(width) + rows, columns),
        cells.counts,
    )
    isolated = lone_true & lone_pred
    window = Window(0, height + width, 0, height + width)
    counted = count_by_sorting(items.select(kept & ~isolated), window, n_threads)
    n_isolated = int(cells.counts.sum(where=isolated))
    return Resolved(
        _with_singletons(counted, (height, width), n_isolated, n_threads),
        n_covered / n_assigned if n_assigned else 1.0,
        (counted.row_codes, counted.column_codes),
    )


def axis_names(tally: Tally, policy: Policy, side: int) -> Array:
    """The label at each position of a side. The nulls go by the noise label, or else None."""
    axis = (tally.true, tally.pred)[side]
    if not axis.has_nulls:
        return axis.labels
    return np.insert(axis.labels.astype(object), 0, np.array(policy.noise[side], dtype=object))


def cluster_names(tally: Tally, policy: Policy, resolved: Resolved, side: int) -> Array:
    """The labels of a side's resolved clusters. The new singletons, which come last, have none."""
    names = axis_names(tally, policy, side)
    if resolved.origins is None:
        return names
    origins = resolved.origins[side]
    return names.take(origins[origins < len(names)])


def unassigned_positions(axis: Axis, noise: Label | None, argument: str) -> list[int]:
    """Where the axis has its nulls and its noise label."""
    positions = [0] if axis.has_nulls else []
    if noise is None:
        return positions
    position = axis.position(noise)
    if position is not None:
        return [*positions, position]
    found = kinds(axis.labels)
    if found and not found & kinds(label_array([noise])):
        raise ArgumentError(
            f"{argument}={noise!r} can match no label, since they are all "
            f"{' and '.join(sorted(found))}. Give it as the labels have it: -1, '-1' or b'-1'."
        )
    return positions


def noise_label(value: Any, argument: str) -> Label | None:
    if value is None:
        return None
    if isinstance(value, list | tuple | set) or np.ndim(value):
        raise ArgumentError(f"{argument} must be a single label, not {value!r}.")
    return canonical(value, argument)


def _refuse_without_rule(
    tally: Tally, policy: Policy, missing: tuple[Array, Array], unmatched: str
) -> None:
    found = []
    for name, noise, rule, cells in zip(_SIDE_NAMES, *policy, missing, strict=True):
        if rule == "raise" and cells.any():
            cause = (
                "a null label" if noise is None else f"a null label or the noise label {noise!r}"
            )
            found.append(f"{int(tally.cells.counts.sum(where=cells)):,} in {name} ({cause})")
    if found:
        raise ValueError(
            f"Some of the {tally.n_items:,} items are unassigned: {' and '.join(found)}. Scores "
            "depend on how they count, so choose unassigned='drop', 'singletons' or 'cluster'."
            + (f" An absent id is a null label. {unmatched}" if unmatched else "")
        )


def _with_singletons(
    counted: Counted, shape: tuple[int, int], n_isolated: int, n_threads: int
) -> Overlaps:
    """Shrink each cluster that lies past the old shape to one singleton with a repeat count."""
    cells = counted.cells
    n_items = cells.n_items + n_isolated
    lone_rows, lone_columns = counted.row_codes >= shape[0], counted.column_codes >= shape[1]

    def side(clusters: Array, sizes: Integers, lone: Array) -> Side:
        n_unlisted = int((sizes[lone] - 1).sum()) + n_isolated
        return Side(clusters, np.where(lone, 1, sizes), n_unlisted)

    sides = (
        side(cells.rows, cells.row_sizes, lone_rows),
        side(cells.columns, cells.column_sizes, lone_columns),
    )
    lone = lone_rows[cells.rows] | lone_columns[cells.columns]
    if not lone.any():
        return Overlaps(cells.counts, sides, n_items, n_threads, None, n_isolated)
    counts, repeats = np.where(lone, 1, cells.counts), np.where(lone, cells.counts, 1)
    return Overlaps(counts, sides, n_items, n_threads, repeats, n_isolated)
