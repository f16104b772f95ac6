"""Each row of `evaluate_cuts` and `evaluate_thresholds` is `evaluate` on that cut."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import reference
from optional import pl
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import AgglomerativeClustering

import fastcluster_metrics as fcm
from fastcluster_metrics._context import Context
from fastcluster_metrics._metrics import chance
from fastcluster_metrics._registry import METRICS

RULES = "drop", "singletons", "cluster"
WITHOUT_MATCHING = [name for name in METRICS if METRICS[name].needs == "sums"]


def components(pairs, n_items):
    graph = coo_array((np.ones(len(pairs)), np.reshape(pairs, (-1, 2)).T), (n_items, n_items))
    return connected_components(graph, directed=False)[1]


def cut(children, n_clusters):
    n_leaves = len(children) + 1
    merged = children[: n_leaves - n_clusters].ravel()
    links = np.column_stack([merged, n_leaves + np.arange(len(merged)) // 2])
    return components(links, 2 * n_leaves)[:n_leaves]


def random_tree(order, rng):
    """It merges neighbours in that order of the leaves."""
    nodes, children = list(order), []
    while len(nodes) > 1:
        place = rng.integers(len(nodes) - 1)
        children.append(rng.permutation(nodes[place : place + 2]))
        nodes[place : place + 2] = [len(order) + len(children) - 1]
    return np.array(children, int).reshape(-1, 2)


def chain(n_leaves):
    grown = np.append(0, n_leaves + np.arange(n_leaves - 2))
    return np.column_stack([grown, np.arange(1, n_leaves)])


def after(merges, n_leaves):
    clusters = np.arange(n_leaves)
    for row, nodes in enumerate(merges):
        clusters[np.isin(clusters, nodes)] = n_leaves + row
    return clusters


@pytest.mark.parametrize("seed", range(12))
def test_a_forest_has_the_cuts_that_exist(seed):
    """igraph gives such merges, as a list of tuples, for a disconnected graph."""
    rng = np.random.default_rng(seed)
    n_leaves = int(rng.choice([3, 6, 40]))
    true, roots, merges = rng.integers(0, 3, n_leaves), list(range(n_leaves)), []
    for row in range(max(0, n_leaves - 2 - seed % 3)):
        merges.append(tuple(roots.pop(rng.integers(len(roots))) for _ in range(2)))
        roots.append(n_leaves + row)
    board = fcm.evaluate_cuts(true, merges, metrics=["ari", "ami", "vi", "bcubed_f1"])
    assert board.names == tuple(range(len(roots), n_leaves + 1))
    check(board, true, lambda n_clusters: after(merges[: n_leaves - n_clusters], n_leaves))
    first = fcm.evaluate_cuts(true, merges, at=len(roots), metrics="all")
    check(first, true, lambda _: after(merges, n_leaves))


def test_a_whole_tree_of_fewer_leaves_is_no_forest():
    with pytest.raises(ValueError, match="whole hierarchy of 30 leaves, but there are 32"):
        fcm.evaluate_cuts(np.arange(32) % 3, chain(30).tolist())


def check(board, true, clusters_of, rows=None, **options):
    for row in range(len(board)) if rows is None else rows:
        expected = fcm.evaluate(true, clusters_of(board.names[row]), metrics=board, **options)
        found = {name: board[name][row] for name in board}
        assert found == pytest.approx(dict(expected), abs=1e-11, rel=0), board.names[row]
        assert (board.n_items[row], board.coverage[row]) == (expected.n_items, expected.coverage)


@pytest.mark.parametrize("seed", range(45))
def test_random_trees_with_weights_and_unassigned_items(seed):
    rng = np.random.default_rng(seed)
    n_items = int(rng.choice([1, 2, 5, 25]))
    true = np.append(0, rng.integers(-1, rng.choice([1, 3, 30]), n_items - 1))
    order = np.argsort(true + rng.normal(0, rng.choice([0.01, 3]), n_items))
    children = chain(n_items) if seed % 5 == 0 and n_items > 1 else random_tree(order, rng)
    giants = rng.integers(0, 2 ** rng.integers(1, 56, n_items))
    weights = [None, rng.integers(0, 4, n_items), giants][seed % 3]
    options = {
        "noise_true": -1,
        "unassigned": RULES[seed // 3 % 3],
        "average_method": reference.AVERAGE_METHODS[seed % 4],
        "sample_weight": None if weights is None else weights + (np.arange(n_items) == 0),
    }
    board = fcm.evaluate_cuts(true, children, metrics="all", at=range(1, n_items + 1), **options)
    check(board, true, lambda k: cut(children, k), **options)
    every = fcm.evaluate_cuts(true, children, metrics=WITHOUT_MATCHING, **options)
    assert every.to_pandas().equals(board.to_pandas()[WITHOUT_MATCHING])


def test_a_linkage_matches_the_reference():
    rng = np.random.default_rng(0)
    true = rng.integers(0, 3, 14)
    points = true[:, None] + rng.normal(0, 0.4, (14, 2))
    tree = linkage(points, "ward")
    board = fcm.evaluate_cuts(true, tree, metrics=WITHOUT_MATCHING)
    assert board.names == tuple(range(1, 15))
    for row, labels in enumerate(cut_tree(tree).T[::-1]):
        expected = reference.scores(true, labels, WITHOUT_MATCHING)
        reference.assert_close({name: board[name][row] for name in board}, expected)
    model = AgglomerativeClustering(3).fit(points)
    board = fcm.evaluate_cuts(true, model.children_, at=3)
    assert list(board) == ["ari", "ami", "nmi"]
    check(board, true, lambda _: model.labels_)


ITEMS = np.arange(40_000)
TRUTHS = {
    "skewed": np.random.default_rng(0).zipf(1.3, len(ITEMS)) % 2000,
    "one stray item": ITEMS == 777,
    "one pair": np.maximum(ITEMS, 1),
    "pairs far apart": ITEMS % (len(ITEMS) // 2),
    "blocks": ITEMS // 9000,
}


@pytest.mark.parametrize("true", TRUTHS.values(), ids=list(TRUTHS))
@pytest.mark.parametrize("shape", ["chain", "balanced"])
def test_both_ends_of_a_long_hierarchy(true, shape):
    children = (
        chain(len(ITEMS)) if shape == "chain" else np.arange(2 * len(ITEMS) - 2).reshape(-1, 2)
    )
    for method in "min", "geometric":
        board = fcm.evaluate_cuts(true, children, metrics=WITHOUT_MATCHING, average_method=method)
        rows = [0, 1, 2, 200, 20_001, 39_000, -3, -2, -1]
        check(board, true, lambda k: cut(children, k), rows, average_method=method)


@pytest.mark.parametrize("n_items", [2, 300, 2047, 2048, 10**5, 10**12, 2**61])
def test_the_curve_has_the_terms_of_every_size(n_items):
    rng = np.random.default_rng(0)
    small = np.unique(np.geomspace(1, max(1, n_items // 50), 6).astype(np.int64))
    true = np.append(small, max(2, n_items - small.sum())), np.ones(len(small) + 1, np.int64)
    true = true if n_items > 2 else (np.array([1]), np.array([2]))
    near = np.exp(rng.uniform(0, np.log(n_items * 0.6), 300)).astype(np.int64)
    sizes = np.concatenate([near, n_items - near, [0, n_items, n_items // 2]])
    expected = chance.sums_over_truth(chance.condense(*true, n_items), sizes, n_items, Context(1)).T
    found = chance.Curve(true, n_items, Context(1)).at(sizes)
    np.testing.assert_allclose(found, expected, rtol=2e-13)


@pytest.mark.parametrize("seed", range(27))
def test_a_table_of_fragments(seed):
    rng = np.random.default_rng(seed)
    fragments = np.append(np.arange(9), rng.integers(0, 9, 80))
    true = np.where(rng.random(89) < 0.7, fragments // 2, rng.integers(0, 6, 89))
    is_null, names = np.append([False] * 9, rng.random(80) < 0.1), np.arange(9) * 7 + 1
    table = fcm.contingency(true, np.ma.array(names[fragments], mask=is_null))
    options = {"noise_true": 0, "unassigned": (RULES[seed % 3], RULES[seed // 3 % 3])}
    is_out = is_null | (fragments == 4)

    def merged(clusters):
        return np.ma.array(clusters[fragments], mask=is_out)

    children, asked = random_tree(range(9), rng), {"metrics": "all", "noise_pred": 29, **options}
    board = fcm.evaluate_cuts(table, children, at=range(9, 0, -1), **asked)
    check(board, true, lambda k: merged(cut(children, k)), **options)
    pairs, scores = rng.integers(0, 9, (7, 2)), rng.random(7)
    board = fcm.evaluate_thresholds(table, names[pairs], scores, at=scores, **asked)
    check(board, true, lambda x: merged(components(pairs[scores >= x], 9)), **options)


@pytest.mark.parametrize("seed", range(18))
def test_random_pairs(seed):
    rng = np.random.default_rng(seed)
    true, pairs = rng.integers(-1, 8, 30), rng.integers(0, 30, (rng.choice([1, 15, 90]), 2))
    scores = [rng.integers(-3, 9, len(pairs)), rng.random(len(pairs)).round(1)][seed % 2]
    options = {"noise_true": -1, "unassigned": RULES[seed % 3]}
    options["sample_weight"] = rng.integers(0, 5, 30) if seed > 8 else None
    board = fcm.evaluate_thresholds(true, pairs, scores, metrics=WITHOUT_MATCHING, **options)
    assert board.names == tuple(np.unique(scores).tolist())
    check(board, true, lambda x: components(pairs[scores >= x], 30), **options)
    at = [np.inf, 0.45, -9]
    board = fcm.evaluate_thresholds(true, pairs, scores, at=at, metrics="all", **options)
    assert board.names == tuple(at)
    check(board, true, lambda x: components(pairs[scores >= x], 30), **options)


TRUE, PAIRS = [0, 0, 1, 1, 2], np.array([[0, 1], [3, 2], [1, 2], [4, 4], [1, 0]])
SCORES, WEIGHTS = [0.9, 0.7, 0.2, 0.5, 0.1], [1, 2, 3, 4, 5]


@pytest.mark.parametrize("ids", [list("edcba"), [4, 0, 3, 1, 2], np.arange(5, dtype="u8") + 2**63])
@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize(
    "held_as",
    [
        np.asarray,
        np.ndarray.tolist,
        pd.DataFrame,
        lambda x: pd.DataFrame(x).astype("category"),
        lambda x: pd.MultiIndex.from_arrays(x.T),
        lambda x: pl.DataFrame({"a": x[:, 0], "b": x[:, 1]}),
        lambda x: pa.table({"a": x[:, 0], "b": x[:, 1]}),
    ],
)
def test_pairs_hold_ids_if_the_truth_has_them(ids, weights, held_as):
    def scores(true, pairs, weights, **options):
        board = fcm.evaluate_thresholds(true, pairs, SCORES, sample_weight=weights, **options)
        return pytest.approx(board.to_pandas().to_numpy(), abs=1e-14)

    expected, series = scores(TRUE, held_as(PAIRS), weights).expected, pd.Series(TRUE, ids)
    pairs, by_id = held_as(np.array(ids)[PAIRS]), weights and pd.Series(weights, ids)[::-1]
    assert scores(series, pairs, weights) == expected
    assert scores(series, pairs, by_id, align="id") == expected
    assert scores(series.to_dict(), pairs, by_id) == expected
    assert scores(series, held_as(PAIRS), weights, align="position") == expected


def test_a_repeated_id_is_one_item():
    with pytest.warns(UserWarning, match="repeats ids"):
        board = fcm.evaluate_thresholds(pd.Series([0, 0, 1, 0], list("abca")), [("a", "b")], [1])
    assert (board.n_items[0], board["ari"][0]) == (3, 1)
    with pytest.raises(ValueError, match="two different labels"):
        fcm.evaluate_thresholds(pd.Series([0, 0, 1], list("aba")), [("a", "b")], [1])


def test_a_threshold_is_compared_in_the_precision_of_the_similarities():
    board = fcm.evaluate_thresholds(TRUE, PAIRS, np.array(SCORES, np.float32), at=0.7)
    assert (board.names, board["ari"].tolist()) == ((0.7,), [1])


def test_no_pairs_leave_singletons():
    board = fcm.evaluate_thresholds(TRUE, [], [], at=0.5, metrics="n_pred_clusters")
    assert board["n_pred_clusters"].tolist() == [5]


GOOD = [[0, 1], [2, 3]]


@pytest.mark.parametrize(
    ("tree", "options", "words"),
    [
        (np.array([[0, 1]]), {}, "whole hierarchy of 2 leaves, but there are 3 items of true"),
        ([[0, 2, 0.5, 2]], {}, "whole hierarchy of 2 leaves"),
        ([[0, 1], [2, 3], [4, 5]], {}, "whole hierarchy of 4 leaves"),
        ([(0, 1)], {"at": 1}, "from 2 to 3"),
        ([[0, 1], [1, 2]], {}, r"Row 1 of tree merges \[1, 2\]"),
        ([[0, 0], [1, 2]], {}, "Row 0"),
        ([[0, 3], [1, 2]], {}, "Row 0"),
        ([[0, 1], [2, 2**32 + 3]], {}, "Row 1"),
        ([[-1, -2], [-3, 1]], {}, "Row 0"),
        ([[0, 1.5], [2, 3]], {}, "Row 0"),
        ([[0, 1], [np.nan, 3]], {}, "Row 1"),
        (np.ma.masked_equal(GOOD, 2), {}, "Row 1"),
        ([[0, 1, 1], [2, 3, 1]], {}, "linkage matrix"),
        ([[0, 1], [2]], {}, "linkage matrix"),
        (AgglomerativeClustering(), {}, "children_"),
        (GOOD, {"metrics": ["ari", "acc"]}, "^acc .* at="),
        (GOOD, {"at": 0}, "from 1 to 3"),
        (GOOD, {"at": [1, 4]}, "from 1 to 3"),
        (GOOD, {"at": 1.5}, "whole numbers"),
        (GOOD, {"at": []}, "one or more"),
        (GOOD, {"noise_pred": 0}, "not a Contingency"),
        (GOOD, {"noise_true": 0}, "unassigned"),
        (GOOD, {"noise_true": [0, 1], "unassigned": "drop"}, "all 3 were dropped"),
        (GOOD, {"sample_weight": [1, 1]}, "differ in length"),
        (GOOD, {"sample_weight": [0, 0, 0]}, "no items"),
        (GOOD, {"align": "id"}, "no ids"),
    ],
)
def test_a_bad_tree_or_option(tree, options, words):
    with pytest.raises(ValueError, match=words):
        fcm.evaluate_cuts([0, 0, 1], tree, **options)


@pytest.mark.parametrize(
    ("true", "pairs", "scores", "words"),
    [
        (TRUE, [[0, 1], [1, 2]], [1, np.nan], "NaN in row 1"),
        (TRUE, [[0, 1], [1, 2]], [1, None], "NaN in row 1"),
        (TRUE, [[0, 1]], np.ma.masked_all(1), "NaN in row 0"),
        (TRUE, [[0, 1]], ["high"], "a number for each"),
        (TRUE, [[0, 1]], [1, 2], "each of the 1 pairs"),
        (TRUE, [[0, 1], [5, 0]], [1, 2], r"Row 1 of pairs is \[5, 0\]"),
        (TRUE, [[0, -1]], [1], "from 0 to 4"),
        (TRUE, [["a", "b"]], [1], "must hold positions"),
        (TRUE, PAIRS.T, SCORES, "column_stack"),
        (TRUE, [], [], "pairs is empty"),
        (
            {"a": 0, "b": 0},
            [("a", "b"), ("a", "z")],
            [1, 2],
            "Row 1 of pairs has 'z', which is no id",
        ),
        ({"a": 0, "b": 0}, [("a", None)], [1], "null id"),
        (pd.Series([0, 0], [7, 8]), [(0, 1)], [1], "align='position'"),
        (fcm.contingency([0, 0], [7, 8]), [(7, 9)], [1], "pred_clusters"),
        (TRUE, pd.DataFrame(PAIRS), pd.Series(SCORES)[::-1], "different indexes"),
        (np.eye(2), [(0, 1)], [1], "1-D"),
    ],
)
def test_bad_pairs(true, pairs, scores, words):
    with pytest.raises(ValueError, match=words):
        fcm.evaluate_thresholds(true, pairs, scores)


def test_a_null_in_arrow_s_dictionary_links_nothing():
    def with_null(value):
        return pa.chunked_array([pa.array([value, None]).dictionary_encode()])

    with pytest.raises(ValueError, match="null id"):
        fcm.evaluate_thresholds(
            {"a": 0, "b": 0}, pa.table({"x": with_null("a"), "y": ["b", "b"]}), [1, 1]
        )
    with pytest.raises(ValueError, match="NaN in row 1"):
        fcm.evaluate_thresholds([0, 0], [[0, 1], [1, 0]], with_null(0.5))


def test_a_pair_may_be_a_set():
    assert fcm.evaluate_thresholds([0, 0, 1], [frozenset([0, 1])], [1])["ari"].tolist() == [1]
