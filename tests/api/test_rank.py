"""Rankings against pandas and SciPy, and the gate against a baseline."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

import fastcluster_metrics as fcm
from fastcluster_metrics import plot
from fastcluster_metrics._inference import signed_ranks


def long(table, metric="ari"):
    frame = pd.DataFrame(table).rename_axis(index="dataset").reset_index()
    return frame.melt("dataset", var_name="method", value_name=metric)


def wilcoxon(gaps):
    """SciPy's test, where it needs no permutations. Otherwise those are counted here."""
    if not gaps.any():
        return 1
    if len(gaps) <= 13:
        ranks, signs = (
            stats.rankdata(abs(gaps)) * (gaps != 0),
            [*product([-1, 1], repeat=len(gaps))],
        )
        return np.mean(abs(signs @ ranks) >= abs(np.sign(gaps) @ ranks))
    is_exact = len(gaps) <= 50 and gaps.all() and len(set(abs(gaps))) == len(gaps)
    return stats.wilcoxon(
        gaps, zero_method="pratt", method="exact" if is_exact else "approx"
    ).pvalue


@pytest.mark.parametrize("n_datasets", [1, 5, 11, 13, 14, 30, 50, 51])
@pytest.mark.parametrize("places", [1, 9])
@pytest.mark.parametrize("metric", ["ari", "vi"])
def test_against_the_definitions(n_datasets, places, metric):
    rng, sign = np.random.default_rng([n_datasets, places]), 1 if metric == "ari" else -1
    table = pd.DataFrame(
        (rng.random((n_datasets, 4)) + np.arange(4) / 9).round(places), columns=[*"abcd"]
    )
    ranking = fcm.rank(long(table, metric).sample(frac=1, random_state=0), metric)
    found, best = ranking.to_pandas(), ranking.methods[0]
    assert (sign * found["mean"].round(12)).is_monotonic_decreasing
    assert ranking.table.sort_index().to_numpy().tolist() == table[found.index].to_numpy().tolist()

    def tally(one, other):
        gaps = (sign * (table[one] - table[other])).round(12).to_numpy()
        return [sum(gaps > 0), sum(gaps == 0), sum(gaps < 0), wilcoxon(gaps)]

    mean_ranks = (-sign * table).rank(axis=1).mean()
    for name, row in found.iterrows():
        right = [table[name].mean(), table[name].median(), mean_ranks[name], *tally(name, best)]
        assert row.tolist()[:-1] == pytest.approx(right, rel=1e-9)
        assert row["contender"] == (right[-1] >= 0.05 / 3)
    assert list(ranking.pairs.index) == list(combinations(ranking.methods, 2))
    for (one, other), row in ranking.pairs.iterrows():
        assert row.tolist()[:-1] == pytest.approx(
            [(table[one] - table[other]).mean(), *tally(one, other)]
        )
    assert ("under six" in repr(ranking)) == (n_datasets < 6)


def test_holm_and_ties_to_twelve_places():
    assert signed_ranks.holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx(
        [0.09, 0.04, 0.09, 0.6]
    )
    ranking = fcm.rank(
        long({"a": [0.3, np.inf], "b": [0.1 + 0.2, np.inf]}, "calinski_harabasz"),
        "calinski_harabasz",
    )
    assert (ranking["ties"].tolist(), ranking["mean_rank"].tolist()) == ([2, 2], [1.5, 1.5])


GAPS = long({"a": [0.9, np.nan, 0.8], "b": [0.5, 0.5, 0.5], "c": [0.2, 0.3, 0.4]})[:-1]


@pytest.mark.parametrize(
    ("missing", "means", "left_out"),
    [
        ("drop_datasets", {"a": 0.9, "b": 0.5, "c": 0.2}, [1, 2]),
        ("drop_methods", {"b": 0.5}, ["a", "c"]),
        ("worst", {"a": 1.7 / 3, "b": 0.5, "c": 0.5 / 3}, []),
    ],
)
def test_missing(missing, means, left_out):
    with pytest.raises(ValueError, match=rf"'a' \(2 of 3\).*missing=.*{missing}"):
        fcm.rank(GAPS, "ari")
    ranking = fcm.rank(GAPS, "ari", missing=missing)
    assert ranking.to_pandas()["mean"].to_dict() == pytest.approx(means)
    assert list(ranking.left_out) == left_out
    assert ("Left out 2 of 3" if left_out else "counts as 0") in ranking._repr_html_()


def keyed(scores):
    index = pd.MultiIndex.from_product(
        [["d"], [*"xy"], [*"ab"], [0, 1]], names=["dataset", "truth", "run", "seed"]
    )
    return pd.DataFrame({"ari": scores}, index)


def test_best_of_and_mean_of():
    frame = keyed([0.1, 0.9, 0.3, 0.3, 0.6, 0.6, 0.2, 0.0])
    ranking = fcm.rank(frame, "ari", best_of="truth", mean_of="seed")
    assert ranking.table.to_dict("records") == [{"a": 0.6, "b": 0.3}]
    assert fcm.rank(frame, "ari", best_of=["truth", "seed"])["mean"].tolist() == [0.9, 0.3]
    assert fcm.rank(frame, "ari", methods=["run", "seed"], mean_of="truth").methods[0] == ("a", 1)
    assert fcm.rank(frame, "ari", datasets="truth", mean_of="seed").datasets == ("x", "y")
    with pytest.raises(ValueError, match="best_of='truth'"):
        fcm.rank(frame, "ari", mean_of="seed")
    with pytest.raises(ValueError, match="mean_of='seed'"):
        fcm.rank(frame, "ari", methods="run", best_of="truth")
    for lacking in keyed([np.nan] + [0.5] * 7), frame[2:]:
        found = fcm.rank(lacking, "ari", best_of=["truth", "seed"], missing="drop_methods")
        assert list(found.left_out) == ["a"]


def test_scores_from_elsewhere(tmp_path):
    frame = long({"a": [3, 4], "b": [2, 1]}, "loss").assign(
        seconds=[0.1, 0.2, 0.3, 0.4], size=[7, 8] * 2
    )
    with pytest.raises(ValueError, match="direction='max' or 'min'"):
        fcm.rank(frame, "loss")
    frame.to_csv(tmp_path / "a.csv", sep=";", decimal=",", encoding="utf-8-sig")
    for scores in frame, pa.table(frame), tmp_path / "a.csv", [frame[:3], tmp_path / "a.csv"]:
        assert fcm.rank(scores, "loss", direction="min").to_pandas()["mean"].to_dict() == {
            "b": 1.5,
            "a": 3.5,
        }
    with pytest.raises(ValueError, match="several rows, which differ"):
        fcm.rank([frame, frame.assign(loss=0)], "loss", direction="min")
    with pytest.raises(ValueError, match="none is called 'dataset'"):
        fcm.rank(fcm.evaluate_many([0, 1], [[0, 1]]), "ari")


def test_internal_indices():
    runs = {"mixed": [0, 1] * 3, "apart": [0, 0, 0, 1, 1, 1]}
    boards = {x: fcm.evaluate_internal_many(np.arange(6)[:, None] ** x, runs) for x in (1, 2)}
    for metric in "silhouette", "davies_bouldin":
        assert fcm.rank(boards, metric).methods == ("apart", "mixed")


def test_no_method_wins_by_leaving_items_out():
    truths = dict.fromkeys("ab", (0, 0, 0, 1, 1, 1))
    runs = {x: {"lazy": [0, 0, -1, 1, 1, -1], "full": [0, 0, 0, 1, 1, 0]} for x in truths}
    with pytest.raises(ValueError, match="best run may be 'lazy'"):
        fcm.rank(fcm.evaluate_suite(truths, runs), "ari", missing="drop_methods")
    board = fcm.evaluate_suite(truths, runs, noise_pred=-1, unassigned="drop")
    for scores in board, board.to_pandas(details=True):
        with pytest.raises(ValueError, match="leaving hard items out"):
            fcm.rank(scores, "ari")
        found = fcm.rank(scores, "ari", min_coverage=0.9).to_pandas()
        assert found["contender"].to_dict() == {"full": True, "lazy": False}
    fair = fcm.evaluate_suite(truths, runs, noise_pred=-1, unassigned="singletons")
    assert fcm.rank(fair, "ari").methods[0] == "lazy"


def test_scores_under_two_policies_are_not_mixed():
    truths, run = {"d": [0, 0, 1, 1, 2, 2]}, [0, 0, 0, 1, 1, 1]
    dropped = fcm.evaluate_suite(truths, {"d": {"a": run}}, noise_true=0, unassigned="drop")
    with pytest.raises(ValueError, match="one policy"):
        fcm.rank(
            [dropped.to_pandas(details=True), fcm.evaluate_suite(truths, {"d": {"b": run}})], "ari"
        )


def test_regressions():
    before = pd.DataFrame(
        {"run": [*"abcdefg"], "ari": [0.5] * 6 + [np.nan], "vi": 1.0, "coverage": 1.0}
    )
    now = before[1:].assign(ari=[0.49, 0.6, np.nan, 0.5, 0.5, np.nan], vi=[1, 1.2, 1, 1, 0.1, 1])
    now.loc[4, "coverage"] = 0.9
    found = fcm.regressions(now, before, tolerance=0.01).to_pandas()
    assert found[["row", "change", "metric"]].to_numpy().tolist() == [
        ["a", "gone", ""],
        ["c", "worse", "vi"],
        ["d", "failed", ""],
        ["e", "worse", "coverage"],
    ]
    assert len(fcm.regressions(now, before)) == 5
    assert not fcm.regressions(now, now)
    with pytest.raises(ValueError, match="none of the metrics"):
        fcm.regressions(now[["run", "ari"]], before[["run", "vi"]])


@pytest.mark.parametrize("n_methods", [1, 3, 45])
def test_pictures(n_methods):
    scores = np.random.default_rng(0).random((12, n_methods)) / 5 + np.linspace(0, 0.8, n_methods)
    ranking = fcm.rank(long(pd.DataFrame(scores).add_prefix("$_")), "ari")
    shown = list(ranking.methods[:40])
    axes = [draw(ranking) for draw in (plot.ranking, plot.ranking_table, plot.ranking_pairs)]
    labels = axes[0].get_yticklabels()
    assert (
        [x.get_text() for x in labels] == [x.get_text() for x in axes[1].get_xticklabels()] == shown
    )
    assert [x.get_fontweight() == "bold" for x in labels] == ranking["contender"][:40].tolist()
    assert sorted(axes[1].images[0].get_array()[:, 0]) == sorted(ranking.table[shown[0]])
    if n_methods > 1:
        assert axes[2].images[0].get_array()[0, 1] == ranking.pairs["difference"].iloc[0] > 0
    for ax in axes:
        ax.figure.draw_without_rendering()


def test_the_winner_is_judged_under_its_own_policy():
    truths = dict.fromkeys("ab", (0, 0, 0, 1, 1, 1))
    lazy = fcm.evaluate_suite(
        truths, {x: {"lazy": [0, 0, None, 1, 1, None]} for x in truths}, unassigned="drop"
    )
    full = fcm.evaluate_suite(truths, {x: {"full": [0, 0, 0, 1, 1, 0]} for x in truths})
    for scores in lazy, lazy.to_pandas(details=True):
        with pytest.raises(ValueError, match="leaving hard items out"):
            fcm.rank([full, scores], "ari")


def test_a_crashed_seed_or_an_error_leaves_no_score():
    frame = pd.concat([long({"a": [0.1, 0.2], "b": [0.5, 0.5]}).assign(seed=x) for x in range(3)])
    with pytest.raises(ValueError, match="2 rows to average, and 3"):
        fcm.rank(frame[1:], "ari", mean_of="seed")
    with pytest.raises(ValueError, match=r"methods=\('method', 'seed'\)"):
        fcm.rank(frame, "ari")
    failed = frame[:4].assign(error=["timeout", None, None, None])
    assert "timeout" in repr(fcm.rank(failed, "ari", missing="worst"))


def test_other_columns_and_capitals_do_not_matter():
    frame = long({"a": [0.1, 0.2], "b": [0.5, 0.5]}).rename(columns=str.upper)
    assert fcm.rank(frame.assign(seconds=range(4)), "ARI").methods == ("b", "a")
    assert not fcm.regressions(frame.assign(seconds=range(4)), frame.assign(seconds=9))


def test_other_conventions_are_not_compared():
    one, other = (
        fcm.evaluate_suite({"d": [0, 0, 1]}, {"d": {x: [0, 1, 2]}}, average_method=x)
        for x in ("min", "max")
    )
    assert len(fcm.rank([one, other], "ari")) == 2
    for judge in lambda: fcm.rank([one, other], "nmi"), lambda: fcm.regressions(one, other):
        with pytest.raises(ValueError, match="average_method is min"):
            judge()
