"""The table: building, comparing, adding and matching."""

import contextlib
import copy
import pickle

import numpy as np
import pytest
import reference
import scipy.sparse

import fastcluster_metrics as fcm

COUNTS = [[3, 1, 0], [0, 4, 2]]
from_counts = fcm.Contingency.from_counts


def contents(table):
    return table.true_clusters.tolist(), table.pred_clusters.tolist(), table.to_dense().tolist()


def test_rows_are_true_clusters_and_columns_are_predicted_ones():
    table = fcm.contingency(["b", "a", "b", "b"], [10, -5, 10, 3])
    assert contents(table) == (["a", "b"], [-5, 3, 10], [[1, 0, 0], [0, 1, 2]])
    assert table.n_items == 4
    assert table.to_dense().dtype == np.int64
    assert isinstance(table.to_sparse(), scipy.sparse.csr_array)
    assert table.to_sparse().nnz == 3
    assert table.to_sparse().toarray().tolist() == table.to_dense().tolist()


def test_no_items_give_an_empty_table_that_adds_nothing():
    empty = fcm.contingency([], [])
    assert empty.n_items == 0
    assert empty.to_dense().shape == empty.to_sparse().shape == (0, 0)
    for table in (from_counts(COUNTS), fcm.contingency(["a"], ["b"])):
        assert empty + table == table + empty == table


@pytest.mark.parametrize(
    "convert",
    [
        list,
        np.array,
        np.asfortranarray,
        lambda counts: np.array(counts, dtype=np.uint8),
        lambda counts: np.array(counts, dtype=np.uint64),
        lambda counts: np.array(counts, dtype=">i4"),
        lambda counts: np.array(counts, dtype=float),
        scipy.sparse.csr_array,
        scipy.sparse.csr_matrix,
        scipy.sparse.csc_array,
        scipy.sparse.coo_array,
        scipy.sparse.lil_array,
    ],
)
def test_from_counts_takes_dense_and_sparse_tables(convert):
    assert contents(from_counts(convert(COUNTS))) == ([0, 1], [0, 1, 2], COUNTS)


def test_from_counts_orders_the_clusters():
    table = from_counts(COUNTS, true_clusters=["z", "a"], pred_clusters=[5, "x", -1])
    assert contents(table) == (["a", "z"], [-1, 5, "x"], [[2, 0, 4], [0, 3, 1]])


def test_from_counts_drops_empty_rows_and_columns():
    table = from_counts([[0, 0, 0], [2, 0, 1], [0, 0, 5]], pred_clusters=["a", "b", "c"])
    assert contents(table) == ([1, 2], ["a", "c"], [[2, 1], [0, 5]])


def test_from_counts_sums_repeated_entries_and_ignores_stored_zeros():
    counts = scipy.sparse.coo_array(([2, 3, 0, 1], ([0, 0, 1, 2], [0, 0, 1, 2])))
    assert contents(from_counts(counts)) == ([0, 2], [0, 2], [[5, 0], [0, 1]])
    assert counts.data.tolist() == [2, 3, 0, 1]


def test_from_counts_sums_repeated_entries_past_their_dtype():
    counts = scipy.sparse.coo_array((np.array([200, 200], dtype=np.uint8), ([0, 0], [0, 0])))
    assert from_counts(counts).n_items == 400


def test_from_counts_never_densifies():
    table = from_counts(scipy.sparse.eye_array(200_000, dtype=np.int64))
    assert table.to_sparse().nnz == table.n_items == 200_000


def test_giant_counts_stay_exact():
    table = from_counts([[2**61 + 1, 0], [1, 2**53 + 1]])
    assert table.n_items == 2**61 + 2**53 + 3
    assert table.to_dense().tolist() == [[2**61 + 1, 0], [1, 2**53 + 1]]


def test_tables_are_equal_however_they_were_built():
    table = fcm.contingency([0, 0, 1], ["a", "b", "b"])
    assert table == fcm.contingency(np.array([True, False, False]), np.array(["b", "b", "a"]))
    assert table == fcm.contingency(np.array([0, 0, 1], dtype=np.uint64), ["a", "b", "b"])
    assert table == from_counts([[1, 1], [0, 1]], pred_clusters=["a", "b"])


@pytest.mark.parametrize(
    ("true", "pred"),
    [
        ([0, 0, 2], [0, 1, 1]),
        ([0, 0, 1], ["0", "1", "1"]),
        ([0, 1, 1], [0, 0, 1]),
        ([0, 0, 1, 1], [0, 1, 1, 1]),
        ([0, 0, 1, None], [0, 1, 1, None]),
    ],
)
def test_labels_counts_and_nulls_all_matter_to_equality(true, pred):
    assert fcm.contingency(true, pred) != fcm.contingency([0, 0, 1], [0, 1, 1])


def test_the_side_and_the_partner_of_a_null_matter_to_equality():
    table = fcm.contingency([0, 1, 0], [0, 1, None])
    assert table != fcm.contingency([0, 1, 1], [0, 1, None])
    assert table != fcm.contingency([0, 1, None], [0, 1, 0])


def test_a_table_neither_equals_nor_adds_to_other_types():
    assert from_counts(COUNTS) != COUNTS
    with pytest.raises(TypeError):
        from_counts(COUNTS) + 1


@pytest.mark.parametrize(
    "names",
    [
        [3, -7, 0, 12, 10**12],
        ["pear", "fig", "", "äpple", "Fig"],
        [-1, 2**63, 2**63 + 1, 2**70, 0],
        [None, 0, 1, 2, 3],
        [None, "a", "b", "c", "d"],
    ],
)
def test_the_sum_of_the_parts_is_the_table_of_the_whole(names):
    rng = np.random.default_rng(0)
    true, pred = ([names[code] for code in rng.integers(5, size=30)] for _ in range(2))
    for cut in (1, 3, 15, 29):
        head, tail = (
            fcm.contingency(true[:cut], pred[:cut]),
            fcm.contingency(true[cut:], pred[cut:]),
        )
        assert head + tail == tail + head == fcm.contingency(true, pred)


def test_adding_signed_and_unsigned_labels_keeps_them_distinct():
    signed = fcm.contingency(np.array([-1, 2**53 + 1]), [0, 0])
    unsigned = fcm.contingency(np.array([2**64 - 1, 2**53], dtype=np.uint64), [0, 0])
    assert (signed + unsigned).true_clusters.tolist() == [-1, 2**53, 2**53 + 1, 2**64 - 1]


def test_adding_leaves_the_operands_alone():
    table = total = from_counts(COUNTS)
    total += table
    assert table.to_dense().tolist() == COUNTS
    assert total == from_counts(2 * np.array(COUNTS))


@pytest.mark.parametrize("attribute", ["true_clusters", "pred_clusters", "n_items"])
def test_attributes_cannot_be_set(attribute):
    with pytest.raises(AttributeError):
        setattr(from_counts(COUNTS), attribute, 0)


@pytest.mark.parametrize(
    "restore", [lambda table: table, copy.deepcopy, lambda table: pickle.loads(pickle.dumps(table))]
)
def test_copies_are_equal_and_their_clusters_are_read_only(restore):
    table = fcm.contingency([0, 0, 1, None], ["a", None, "b", "b"])
    restored = restore(table)
    assert restored == table
    assert not restored.true_clusters.flags.writeable
    assert not restored.pred_clusters.flags.writeable


def test_writing_to_an_exported_matrix_leaves_the_table_alone():
    table = from_counts(COUNTS)
    sparse = table.to_sparse()
    for array in (table.to_dense(), sparse.data, sparse.indices, sparse.indptr):
        with contextlib.suppress(ValueError):  # A read-only export protects the table too.
            array[...] = 0
    assert table == from_counts(COUNTS)


@pytest.mark.parametrize("convert", [np.array, scipy.sparse.csr_array])
def test_writing_to_the_source_leaves_the_table_alone(convert):
    counts, clusters = convert(COUNTS), np.array([0, 1])
    table = from_counts(counts, true_clusters=clusters)
    counts[0, 0], clusters[0] = 99, -1
    assert table == from_counts(COUNTS)


def test_scores_survive_pickling():
    scores = fcm.evaluate([0, 0, 1], [0, 1, None], unassigned="singletons")
    restored = pickle.loads(pickle.dumps(scores))
    assert dict(restored) == dict(scores)
    assert (restored.n_items, restored.coverage) == (scores.n_items, scores.coverage)
    assert dict(restored.options) == dict(scores.options)


def test_best_match_maps_predicted_to_true_labels_and_is_not_greedy():
    table = from_counts([[3, 2], [2, 0]], true_clusters=["cat", "dog"], pred_clusters=[10, 20])
    assert fcm.best_match(table) == {10: "dog", 20: "cat"}


def test_best_match_pairs_clusters_that_share_nothing_when_it_must():
    assert fcm.best_match(from_counts([[9, 1], [1, 0]])) == {0: 0, 1: 1}


@pytest.mark.parametrize("seed", range(20))
def test_best_match_is_a_complete_matching_with_the_total_of_acc(seed):
    rng = np.random.default_rng(seed)
    true, pred = (rng.integers(rng.integers(1, 25), size=40) for _ in range(2))
    match, cells = fcm.best_match(fcm.contingency(true, pred)), reference.cells(true, pred)
    assert len(match) == len(set(match.values())) == min(len(set(true)), len(set(pred)))
    assert set(match) <= set(pred)
    assert set(match.values()) <= set(true)
    matched = sum(cells[true_label, pred_label] for pred_label, true_label in match.items())
    assert matched == reference.best_matching_total(cells)
    assert matched / 40 == fcm.clustering_accuracy(true, pred)
