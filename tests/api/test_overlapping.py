"""Covers, against their definitions."""

import itertools
import tracemalloc

import cover_reference
import numpy as np
import pandas as pd
import pytest
import reference
import scipy.sparse

import fastcluster_metrics as fcm
from fastcluster_metrics._covers import omega, walks

TRUE = [[0, 1, 2, 3], [3, 4, 5, 6], [6, 7, 8, 9]]
PRED = [[0, 1, 2], [2, 3, 4, 5, 6], [7, 8, 9], [0, 9]]


def scores(true, pred, **options):
    return fcm.evaluate_overlapping(
        true, pred, **{"metrics": "all", "unassigned": "keep"} | options
    )


def random_covers(seed):
    """From a few large clusters to many small ones, and from chance to nearly equal."""
    rng = np.random.default_rng(seed)
    n_items = int(rng.choice([4, 8, 16, 40, 150]))

    def draw():
        shares = rng.beta(1, rng.choice([0.5, 3, 20]), (rng.choice([1, 3, 12, 80]), 1))
        return rng.random((len(shares), n_items)) < shares

    true = draw()
    pred = draw() if seed % 3 else true ^ (rng.random(true.shape) < 0.05)
    true[0, 0] = pred[0, 0] = True
    return [[np.flatnonzero(row).tolist() for row in cover] for cover in (true, pred)]


def as_matrix(cover, n_items):
    return scipy.sparse.csr_array([[item in x for x in cover] for item in range(n_items)])


@pytest.mark.parametrize(
    ("n_items", "right"),
    [
        (None, [0.49463077983936293, 0.5300446263942208, 0.5794392523364486, 0.8009259259259259]),
        (12, [0.5224363083967823, 0.5538357454636721, 0.6501766784452296, 0.8009259259259259]),
    ],
)
def test_known_values(n_items, right):
    right = dict(zip(cover_reference.NAMES, right, strict=True))
    reference.assert_close(scores(TRUE, PRED, n_items=n_items), right)
    reference.assert_close(cover_reference.scores(TRUE, PRED, n_items), right)
    assert list(fcm.evaluate_overlapping(TRUE, PRED)) == ["onmi", "omega", "average_f1"]


def test_a_disjoint_cluster_may_be_the_best_partner():
    true = [range(90), [90, 91, 92], [93], range(94, 100)]
    pred = [range(88), [88, 89, 90], [91], [92, 93, 94], range(94, 100)]
    reference.assert_close(scores(true, pred)["onmi"], 0.5696051161454214)


@pytest.mark.parametrize("seed", range(60))
def test_random_covers(seed, monkeypatch):
    monkeypatch.setattr(walks, "BUDGET", [50, 10**6][seed % 2])
    (true, pred), n_items = random_covers(seed), [None, None, 150, 10**15][seed % 4]
    options = {"n_items": n_items, "listed_by": "cluster"}
    found = scores(true, pred, n_threads=3, **options)
    reference.assert_close(found, cover_reference.scores(true, pred, n_items))
    renamed = [[[f"id{-x}" for x in y[::-1]] for y in cover[::-1]] for cover in (pred, true)]
    assert scores(*renamed, n_threads=1, **options) == found
    assert set(scores(true, true[::-1], **options).values()) == {1.0}


def test_every_pair_of_clusters_among_eight_items():
    """Some have an exact tie in the rule on which partners count, as h(N/2) = h(N/4)."""
    for n, only_a, only_b in itertools.product(range(9), repeat=3):
        if n + only_a + only_b <= 8 and n + min(only_a, only_b):
            true, pred = [range(n + only_a), [0]], [range(only_a, only_a + n + only_b), [0]]
            found = scores(true, pred, n_items=8)
            reference.assert_close(found, cover_reference.scores(true, pred, 8))


@pytest.mark.parametrize("n_clusters", [1, 7, 2000])
def test_omega_of_partitions_is_ari(n_clusters):
    rng = np.random.default_rng(0)
    true = rng.integers(n_clusters, size=5000)
    pred = np.where(rng.random(5000) < 0.3, rng.integers(9, size=5000), true)
    covers = (pd.Series(x).groupby(x).indices for x in (true, pred))
    assert scores(*covers)["omega"] == fcm.adjusted_rand_score(true, pred)


def test_degenerate_covers():
    plain, everything = scores(TRUE, PRED), range(10)
    assert scores([[], *TRUE, set()], [x + x[:1] for x in PRED]) == plain
    assert scores(TRUE + TRUE[:1], PRED) != plain
    for true, pred in [
        (TRUE + TRUE[:1], PRED),
        ([everything], PRED),
        ([everything, *TRUE], [everything, *PRED]),
        ([everything], [everything] * 2),
    ]:
        reference.assert_close(scores(true, pred), cover_reference.scores(true, pred))
    assert list(scores([everything], PRED).values())[:2] == [0, 0]
    for cover in [everything], [["only"]], [[1], [2]]:
        assert set(scores(cover, cover).values()) == {1.0}


@pytest.mark.parametrize(
    "form",
    [
        lambda cover: {f"c{k}": set(x) for k, x in enumerate(cover)},
        lambda cover: (iter(x) for x in cover),
        lambda cover: [np.array(x, np.uint8) for x in cover],
        lambda cover: [np.array(x, float) for x in cover],
        lambda cover: pd.Series(list(map(pd.Index, cover))),
        lambda cover: as_matrix(cover, 10),
        lambda cover: scipy.sparse.csc_matrix(as_matrix([*cover, []], 10), dtype=float),
    ],
)
def test_the_forms_of_a_cover(form):
    right = scores(TRUE, PRED)
    assert scores(form(TRUE), form(PRED)) == scores(form(TRUE), PRED) == right


def test_long_lists_of_ids_of_mixed_types():
    true = [[*range(3000), 0.5], [*range(2000, 5000), "seven", 2**70]]
    assert scores(true, [range(3000), range(3000, 5000)]).n_items == 5003


def test_ids_in_one_cover_only():
    true, pred = [*TRUE, [9, 10, 11]], [*PRED, [12], [0, 13]]
    with pytest.raises(ValueError, match=r"true not in pred: 2 \(10, 11\).*'keep' or 'drop'"):
        fcm.evaluate_overlapping(true, pred)
    for rules, right, n_items in [
        ("keep", (true, pred), 14),
        ("drop", ([*TRUE, [9]], [*PRED, [0]]), 10),
        (("drop", "keep"), (true, [*PRED, [0]]), 12),
    ]:
        found = scores(true, pred, unassigned=rules)
        reference.assert_close(found, cover_reference.scores(*right))
        assert (found.n_items, found.coverage) == (n_items, 10 / 12)
        assert scores(as_matrix(true, 14), as_matrix(pred, 14), unassigned=rules) == found
        assert scores(true, pred, unassigned=rules, n_items=20).n_items == n_items + 6


def test_the_empty_rows_of_a_matrix_are_items():
    found = fcm.evaluate_overlapping(as_matrix(TRUE, 12), as_matrix(PRED[:2], 12), metrics="all")
    assert found == scores(TRUE, PRED[:2], n_items=12)


@pytest.mark.parametrize(
    ("true", "options", "words"),
    [
        ([], {}, "true has no cluster"),
        ([[], []], {}, "true has no cluster"),
        ([["0", "1"]], {}, "share no id"),
        ([0, 1, 1], {}, "a collection of ids for each cluster"),
        (None, {}, "must hold each cluster's members"),
        ([[0, None]], {}, "null id"),
        ([[0, [1]]], {}, "must be hashable"),
        (as_matrix(TRUE, 10).toarray(), {}, "looks like a matrix"),
        (np.full((10, 3), 0.3), {}, "looks like a matrix"),
        ([np.arange(10) < 4], {}, "a mask"),
        ([np.where(np.arange(10) < 4)], {}, "must be hashable"),
        (pd.DataFrame(as_matrix(TRUE, 10).toarray()).to_dict(), {}, "Choose a threshold"),
        ([pd.DataFrame({"id": x}) for x in TRUE], {}, "only its column of ids"),
        (as_matrix(TRUE, 10) * 0.5, {}, "holds 0.5.*threshold"),
        (pd.DataFrame({"id": [0, 1], "cluster": [2, 3]}), {}, "groupby"),
        (TRUE, {"n_items": 9}, "name 10 items"),
        (TRUE, {"n_items": 12.0}, "positive integer"),
        (TRUE, {"unassigned": "singletons"}, "'raise', 'keep', 'drop'"),
        (TRUE, {"metrics": "ari"}, "one cluster for each item"),
    ],
)
def test_refusals(true, options, words):
    with pytest.raises(ValueError, match=words):
        scores(true, PRED, **options)


@pytest.mark.parametrize(
    ("cover", "words"),
    [
        ({x: [k for k, own in enumerate(TRUE) if x in own] for x in range(10)}, "item's clusters"),
        (as_matrix(TRUE, 10).T, "10 clusters of only 3 ids"),
        (np.array([0, 0, 1, 1, 2, 2])[:, None], "item's clusters"),
        ([[0, 0, 1, 1, 2, 2]], "look like labels"),
        (as_matrix(TRUE, 10).toarray() * 255, "or a matrix"),
        ([(x, k) for k, own in enumerate(TRUE) for x in own], "an id and its cluster"),
    ],
)
def test_what_only_looks_like_a_cover(cover, words):
    with pytest.raises(ValueError, match=f"(?=.*{words})(?=.*listed_by='cluster')"):
        scores(cover, cover)
    assert set(scores(cover, cover, listed_by="cluster").values()) == {1}


def by_item(cover, n_items):
    return [[k for k, own in enumerate(cover) if x in own] for x in range(n_items)]


def test_covers_given_by_item():
    true = [[0, 1], [1, 2], [2, 3, 4], [4, 5], [6, 7], [8, 9]]
    pred = [[0, 1, 2], [2, 3], [4, 5], [5, 6], [7, 8], [8, 9]]
    for form in list, lambda x: {f"id{item}": own for item, own in enumerate(x)}:
        inverted = form(by_item(true, 10)), form(by_item(pred, 10))
        with pytest.raises(ValueError, match=r"10 clusters of only 6 ids.*listed_by='item'"):
            scores(*inverted)
        assert scores(*inverted, listed_by="item") == scores(true, pred)
    assert scores(true, by_item(pred, 10), listed_by=(None, "item")) == scores(true, pred)
    with_one_more = scores(by_item(true, 11), by_item(pred, 11), listed_by="item")
    assert with_one_more == scores(true, pred, n_items=11)


def test_a_hierarchy_is_no_cover_by_item():
    nodes = [range(start, start + size) for size in (1, 2, 4, 8) for start in range(0, 8, size)]
    assert scores(nodes, nodes[::-1])["onmi"] == 1


def test_other_functions_point_here():
    with pytest.raises(ValueError, match="evaluate_overlapping"):
        fcm.from_clusters(TRUE)
    with pytest.raises(ValueError, match="evaluate_overlapping"):
        fcm.evaluate([0], [0], metrics="omega")


def test_omega_warns_before_any_long_work(monkeypatch):
    cover = [np.flatnonzero(np.arange(1024) >> bit & 1) for bit in range(10)]
    monkeypatch.setattr(walks, "STEPS_PER_MINUTE", 10**6)
    assert scores(cover, cover, metrics="onmi")["onmi"] == 1
    monkeypatch.setattr(omega, "walk_all", None)
    with pytest.raises(UserWarning, match="omega will take roughly"):
        scores(cover, cover)


def test_the_estimate_finds_a_dense_core(monkeypatch):
    """Its rows are the first 1% of those that omega walks."""
    rng = np.random.default_rng(0)
    cover = [*rng.permutation(60_000).reshape(-1, 5), *rng.permutation(60_000).reshape(-1, 5)]
    cover += [60_000 + np.flatnonzero(rng.random(400) < 0.5) for _ in range(40)]
    monkeypatch.setattr(walks, "STEPS_PER_MINUTE", 10**6)
    with pytest.raises(UserWarning, match=r"omega will take roughly [3-5] min"):
        scores(cover, cover)


def test_an_item_in_every_cluster_gets_a_warning():
    cover = [[0, x] for x in range(1, 100_000)] + [[1, 2, 3]]
    with pytest.raises(UserWarning, match="in very many clusters"):
        scores(cover, cover, metrics="onmi")


@pytest.mark.slow
def test_memory_follows_neither_pairs_of_clusters_nor_of_items():
    """One item is in every cluster, and all items are in one."""
    cover = [range(3000), *([0, x] for x in range(1, 3000))]
    scores(TRUE, PRED)
    tracemalloc.start()
    found = scores(cover, cover)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (set(found.values()), peak < 3000**2 / 2) == ({1.0}, True)
