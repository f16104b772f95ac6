"""The report on each cluster, against a count of its items."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

import fastcluster_metrics as fcm

RULES = ["drop", "singletons", "cluster"]


def plain_rows(own, other, rules):
    """For labels in which None and -1 are unassigned."""
    sides = [[-1 if label is None else label for label in side] for side in (own, other)]
    items = [
        tuple(
            ("lone", item) if x == -1 and rule == "singletons" else x
            for x, rule in zip(pair, rules, strict=True)
        )
        for item, pair in enumerate(zip(*sides, strict=True))
        if (-1, "drop") not in zip(pair, rules, strict=True)
    ]
    other_sizes = Counter(theirs for _, theirs in items)
    rows = {}
    for cluster in set(sides[0]) - (set() if rules[0] == "cluster" else {-1}):
        met = [theirs for ours, theirs in zip(*sides, strict=True) if ours == cluster]
        pieces = Counter(theirs for ours, theirs in items if ours == cluster)
        size = pieces.total()
        entropy = sum(n * math.log2(size / n) for n in pieces.values()) / max(len(items), 1)
        scores = [None, math.nan, math.nan, math.nan]
        if pieces:
            best = min(pieces, key=lambda x: (-pieces[x], isinstance(x, tuple), other_sizes[x], x))
            n, theirs = pieces[best], other_sizes[best]
            name = None if isinstance(best, tuple) else best
            scores = [name, n / theirs, n / size, 2 * n / (size + theirs)]
        rows[cluster] = [len(met), met.count(-1), *scores, len(pieces), entropy]
    return rows


@pytest.mark.parametrize("rules", list(itertools.product(RULES, RULES)))
@pytest.mark.parametrize("side", ["true", "pred"])
def test_rows_match_the_items(side, rules):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        pool = np.array([0, 1, 2, 3, 4, -1, None][: 5 + seed % 3], object)
        own, other = rng.choice(pool, (2, 1 + 2 * seed)).tolist()
        step = 1 if side == "true" else -1
        table = fcm.contingency(*(own, other)[::step])
        options = {"noise_true": -1, "noise_pred": -1, "unassigned": rules[::step], "base": 2}
        report = fcm.per_cluster(table, side=side, **options)
        vi = "vi_split" if side == "true" else "vi_merge"
        names = [
            "size",
            "unassigned",
            "counterpart",
            *("precision", "recall")[::step],
            "f1",
            "pieces",
            vi,
        ]
        expected = plain_rows(own, other, rules)
        assert sorted(report["cluster"]) == sorted(expected)
        for row, cluster in enumerate(report["cluster"]):
            actual = [report[name][row] for name in names]
            assert actual == pytest.approx(expected[cluster], abs=1e-13, nan_ok=True)
        assert report[vi].tolist() == sorted(report[vi], reverse=True)
        if report[vi].any():
            whole = fcm.evaluate(table, metrics=vi, **options)[vi]
            assert report["share"] == pytest.approx(report[vi] / whole, abs=1e-13)


def test_printing_and_pandas():
    report = fcm.per_cluster(fcm.contingency(np.arange(100) // 2, [0, *range(99)]))
    assert len(report) == len(report.to_pandas()) == 50
    assert report.to_pandas().iloc[-1]["cluster"] == 0
    assert repr(report).endswith("and 20 more")


def test_an_empty_table_has_no_rows():
    assert len(fcm.per_cluster(fcm.contingency([], []))) == 0


def test_refusals():
    with pytest.raises(ValueError, match="unassigned"):
        fcm.per_cluster(fcm.contingency([0], [None]))
    with pytest.raises(ValueError, match="side"):
        fcm.per_cluster(fcm.contingency([0], [0]), side="both")
    with pytest.raises(TypeError, match="Contingency"):
        fcm.per_cluster([[1]])
