"""A hierarchy as a user holds it, or scored pairs, as the two nodes of each merge."""

from collections.abc import Sized
from typing import Any

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Indexes, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError, shortened

from .containers import as_array, library_of
from .id_numbers import number_ids
from .ids import check_same_order, ids_of, is_from_a_file, plain
from .labelling import Labelling
from .values import label_array

MOST_LEAVES = 2**30  # so that every node has an int32
_FEW_MERGES = 8

_TREES = "a SciPy linkage matrix of shape (n - 1, 4) or scikit-learn's children_ of (n - 1, 2)"


def _as_matrix(data: Any) -> Array:
    try:
        return as_array(data)
    except ValueError:  # Its rows are ragged.
        return np.array(None)


def _outside(numbers: Array, limit: int) -> int | None:
    """The first row with an entry that is no whole number from 0 to below the limit."""
    if not numbers.size or (
        numbers.dtype.kind != "f" and 0 <= numbers.min() <= numbers.max() < limit
    ):
        return None
    is_good = ((numbers >= 0) & (numbers < limit) & (numbers == np.floor(numbers))).all(axis=1)
    return None if is_good.all() else int(is_good.argmin())


def check_leaves(n_leaves: int) -> None:
    if n_leaves > MOST_LEAVES:
        raise ValueError(f"A hierarchy has at most 2**30 leaves, not {n_leaves:,}.")


def read_tree(tree: Any, n_leaves: int, leaves: str) -> Indexes:
    """`leaves` says what they are, for a message."""
    check_leaves(n_leaves)
    matrix = _as_matrix(tree)
    matrix = np.empty((0, 2)) if matrix.shape == (0,) else matrix
    if matrix.ndim != 2 or matrix.shape[1] not in (2, 4) or matrix.dtype.kind not in "iuf":
        found = f"{matrix.dtype} of shape {matrix.shape}" if matrix.ndim else type(tree).__name__
        raise ArgumentError(f"tree must be {_TREES}, not this {found}.")
    if len(matrix) >= n_leaves or (len(matrix) < n_leaves - 1 and not _is_forest(tree, matrix)):
        raise ValueError(
            f"tree is a whole hierarchy of {len(matrix) + 1:,} leaves, but there are {n_leaves:,} "
            f"{leaves}. Check that it is theirs. If it is a forest of those, add the merges that "
            "join its roots."
        )
    nodes = np.ma.filled(matrix[:, :2], 2 * n_leaves) if np.ma.is_masked(matrix) else matrix[:, :2]
    if (row := _outside(nodes, 2 * n_leaves - 1)) is None:
        children = np.array(nodes, np.int32, order="C")
        row = _kernels.trees.first_fault(children, np.zeros(2 * n_leaves - 1, bool))
    if row >= 0:
        raise ValueError(
            f"Row {row} of tree merges {nodes[row].tolist()}, but may only take two different "
            f"nodes from 0 to {n_leaves + row - 1} that no earlier row has merged. Leaves are "
            f"numbered from 0, and row i makes the node {n_leaves} + i."
        )
    return children


def _is_forest(tree: Any, matrix: Array) -> bool:
    """Whether too few merges leave several roots, as igraph's do for a disconnected graph.

    A whole tree of fewer leaves is a valid forest too, and is far more likely a mistake. Only a
    very small forest is such a tree by chance, and igraph gives it as a list.
    """
    if matrix.shape[1] == 4:  # A linkage matrix is always whole.
        return False
    if isinstance(tree, list) and len(matrix) < _FEW_MERGES:
        return True
    first_unmade = len(matrix) + 1 + np.arange(len(matrix))
    return bool((matrix.max(axis=1) >= first_unmade).any())


def _two_columns(pairs: Any) -> list[Any]:
    columns = []
    if hasattr(pairs, "get_level_values"):  # A MultiIndex, as record linkage gives.
        columns = [pairs.get_level_values(level) for level in range(pairs.nlevels)]
    elif library_of(pairs) == "pandas" and pairs.ndim == 2:
        columns = [column for _, column in pairs.items()]
    elif library_of(pairs) in ("polars", "pyarrow") and hasattr(pairs.__class__, "columns"):
        columns = pairs.get_columns() if hasattr(pairs, "get_columns") else pairs.columns
    elif isinstance(pairs, list | tuple):
        if all(isinstance(x, Sized) and len(x) == 2 and not isinstance(x, str) for x in pairs):
            columns = [[one for one, _ in pairs], [other for _, other in pairs]]
    else:
        matrix = _as_matrix(pairs)
        columns = list(matrix.T) if matrix.ndim == 2 and not np.ma.is_masked(matrix) else []
    if len(columns) != 2:
        shape = f" of shape {tuple(pairs.shape)}" if hasattr(pairs, "shape") else ""
        raise ArgumentError(
            f"pairs must have a row of two items for each pair, unlike this {type(pairs).__name__}"
            f"{shape}. For two arrays, pass np.column_stack([first, second])."
        )
    return columns


def pairs_by_position(pairs: Any, n_items: int) -> Indexes:
    check_leaves(n_items)
    ends = np.column_stack([_as_matrix(column) for column in _two_columns(pairs)])
    if ends.dtype.kind not in "iuf":
        raise ArgumentError(
            f"true has no ids, so pairs must hold positions, not {ends.dtype} values. For ids, "
            "pass true as a mapping or a pandas Series."
        )
    if (row := _outside(ends, n_items)) is not None:
        raise ValueError(
            f"Row {row} of pairs is {ends[row].tolist()}, but the positions in true are the whole "
            f"numbers from 0 to {n_items - 1}."
        )
    return np.array(ends, np.int32, order="C")


def pairs_by_id(pairs: Any, ids: Any, missing: str, context: Context) -> tuple[Indexes, Array, int]:
    """The pairs and the ids as numbers, and how many numbers there are. Some may be unused.

    `missing` is the end of the message for an unknown id.
    """
    named = [("true", ids), *(("pairs", column) for column in _two_columns(pairs))]
    sides = [Labelling(np.empty(0), name=name, ids=_as_ids(x, ids)) for name, x in named]
    (known, *ends), n_numbers = number_ids(sides, context)
    check_leaves(n_numbers)
    is_known = np.zeros(n_numbers, bool)
    is_known[known] = True
    for side, numbers in zip(sides[1:], ends, strict=True):
        if not (found := is_known.take(numbers)).all():
            id_ = shortened(plain(side.ids[row := int(found.argmin())]))
            raise ValueError(f"Row {row} of pairs has {id_}, which is {missing}")
    return np.column_stack(ends).astype(np.int32, copy=False), known, n_numbers


def _as_ids(column: Any, known: Any) -> Any:
    """In a form that `number_ids` takes, and where it can be, that of the known ids."""
    is_index = library_of(known) == "pandas" or isinstance(known, list) or is_from_a_file(known)
    if isinstance(column, list) or (column is known and is_index):
        return column
    array = column if library_of(column) == "pandas" else as_array(column)
    if library_of(known) == "pandas":
        import pandas as pd

        return pd.Index(array, tupleize_cols=False)
    if isinstance(array.dtype, np.dtype) and array.dtype.kind in "iu":
        array = label_array(np.asarray(array))
    return array if array.dtype == np.int64 else array.tolist()


def check_same_rows(pairs: Any, similarities: Any) -> None:
    """Two pandas objects whose indexes differ would give each pair another's similarity."""
    n_levels = getattr(ids_of(similarities), "nlevels", 0)
    is_the_index = hasattr(pairs, "get_level_values") and pairs.nlevels == n_levels
    ids = [
        ("pairs", pairs if is_the_index else ids_of(pairs)),
        ("similarities", ids_of(similarities)),
    ]
    if all(library_of(x) == "pandas" for _, x in ids):
        check_same_order(
            ids, None, "Take both from one frame, or reindex similarities by the pairs."
        )


def read_similarities(similarities: Any, n_pairs: int) -> Array:
    values = _as_matrix(similarities)
    if np.ma.is_masked(values) or values.dtype == object:
        try:
            values = np.ma.filled(values.astype(np.float64), np.nan)
        except (TypeError, ValueError):
            raise ArgumentError("similarities must be numbers, with no text or nulls.") from None
    if values.dtype.kind not in "biuf" or values.shape != (n_pairs,):
        raise ArgumentError(
            f"similarities must have a number for each of the {n_pairs:,} pairs, but is "
            f"{values.dtype} of shape {values.shape}."
        )
    if values.dtype.kind == "f" and (is_nan := np.isnan(values)).any():
        raise ValueError(
            f"similarities has NaN in row {is_nan.argmax()}, which no threshold can be compared "
            "with. Give those pairs a number, or remove them."
        )
    return np.asarray(values.astype(np.int64) if values.dtype.kind == "b" else values)


def single_linkage(pairs: Indexes, order: Integers, n_leaves: int) -> tuple[Indexes, Integers]:
    """The merges that the pairs cause in this order, and the place in it of each one's pair."""
    most = min(len(pairs), n_leaves)
    children, causes = np.empty((most, 2), np.int32), np.empty(most, np.int64)
    n_merges = _kernels.trees.link(pairs.take(order, axis=0), n_leaves, children, causes)
    return children[:n_merges], causes[:n_merges]
