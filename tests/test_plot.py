"""What the pictures show."""

import io

import numpy as np
import pytest
from matplotlib import pyplot
from pytest import approx

import fastcluster_metrics as fcm
from fastcluster_metrics import plot


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def shown(ax):
    return ax.images[0].get_array().filled(0)


def test_matched_clusters_are_on_the_diagonal():
    table = fcm.Contingency.from_counts([[0, 1, 5, 0], [9, 2, 0, 1]], ["a", "b"], list("wxyz"))
    _, ax = pyplot.subplots()
    assert plot.contingency(table, ax=ax) is ax
    assert (ticks(ax.yaxis), ticks(ax.xaxis)) == (["b", "a"], ["w", "y", "x", "z"])
    assert shown(ax).tolist() == [[9, 0, 2, 1], [0, 5, 1, 0]]


def test_scattered_items_are_drawn_and_the_worst_can_be_chosen():
    true = np.arange(50).repeat(20)
    pred = np.where((np.arange(1000) % 2) & (true > 5), 50 + np.arange(1000), true)
    ax = plot.contingency(table := fcm.contingency(true, pred))
    assert shown(ax).sum(axis=1).tolist() == [20] * 40 + [200]
    assert (shown(ax)[6:40, -1].tolist(), ticks(ax.xaxis)[-1]) == ([10] * 34, "other")
    assert ticks(plot.contingency(table, max_clusters=2, clusters="worst").yaxis)[:2] == ["6", "7"]
    noisy = fcm.contingency([0, 0, 0, None, None], [5, None, None, 5, None])
    assert shown(plot.contingency(noisy, unassigned="singletons")).tolist() == [[1, 2], [1, 1]]


def test_long_names_and_negative_scores_stay_legible():
    runs = {f"/data/{'deep/' * 9}run_{n}/clusters.tsv": [0, n % 2, 1 - n % 2, 1] for n in range(73)}
    ax = plot.leaderboard(fcm.evaluate_many([0, 0, 1, 1], runs), max_runs=73)
    assert {text.get_text() for text in ax.texts} == {"1.0000", "-0.5000"}
    assert min(text.xy[0] for text in ax.texts) == 0
    pairs = plot.pairwise(fcm.pairwise_scores(runs), names=list(runs))
    assert ticks(pairs.xaxis) == [f"run_{n}" for n in range(73)]
    assert sorted(ticks(ax.yaxis)) == sorted(ticks(pairs.yaxis))


def test_a_huge_table_shows_its_largest_clusters():
    true = np.r_[np.arange(100_000), np.arange(40).repeat(np.arange(40) + 1)]
    ax = plot.contingency(fcm.contingency(true, -true))
    assert np.array_equal(shown(ax), np.diag([*range(41, 1, -1), 99_960]))
    assert "40 of 100,000" in ax.get_ylabel()


@pytest.mark.parametrize(("policy", "names"), [("cluster", ["unassigned", "7"]), ("drop", ["7"])])
def test_unassigned_items_follow_the_policy(policy, names):
    ax = plot.contingency(fcm.contingency([0, 0, 1], [None, None, 7]), unassigned=policy)
    assert ticks(ax.xaxis) == names


def test_the_leaderboard_has_the_best_on_top():
    runs = {"fair": [0, 0, 0, 1], "bad": [0], "good": [0, 0, 1, 1]}
    board = fcm.evaluate_many([0, 0, 1, 1], runs, metrics=["acc", "vi"], on_error="nan")
    ax = plot.leaderboard(board)
    assert ticks(ax.yaxis) == ticks(plot.leaderboard(board, metric="vi").yaxis)
    assert ticks(ax.yaxis) == ["good", "fair", "bad"] and ax.yaxis_inverted()
    assert [bar.get_width() for bar in ax.patches] == [1, 0.75, 0]


def test_the_pairwise_matrix():
    ax = plot.pairwise([[1, 0.5], [np.nan, 1]], names=["a", "b"], metric="ari")
    assert ticks(ax.yaxis) == ticks(ax.xaxis) == ["a", "b"]
    assert [text.get_text() for text in ax.texts] == ["1.00", "0.50", "1.00"]
    with pytest.raises(ValueError, match="names"):
        plot.pairwise(np.eye(3), names=["a"])


def test_the_scale_of_equal_scores_is_the_metric_s_range():
    assert plot.pairwise(np.ones((3, 3)), metric="ari").images[0].get_clim() == (-0.5, 1)
    assert plot.pairwise(np.ones((3, 3))).images[0].get_clim() == (0, 1)


def test_close_scores_get_enough_digits():
    ax = plot.pairwise([[1, 0.9991], [0.9982, 1]])
    assert [text.get_text() for text in ax.texts] == ["1.0000", "0.9991", "0.9982", "1.0000"]


def test_labels_are_not_read_as_formulas():
    name = r"$\nonsense{$"
    board = fcm.evaluate_many([0], {name: [0]})
    for ax in plot.contingency(fcm.contingency([name], [name])), plot.leaderboard(board):
        ax.figure.savefig(io.BytesIO())
        assert ticks(ax.yaxis) == [name]
    figure = plot.pairwise([[1]], metric=name).figure
    figure.savefig(io.BytesIO())
    assert figure.axes[1].get_ylabel() == name


def test_the_silhouette_plot():
    X, labels = [[0], [1], [10], [11], [14], [50]], ["b", "b", "a", "a", "a", None]
    ax = plot.silhouette(X, labels, unassigned="singletons")
    assert ticks(ax.yaxis) == ["a (3)", "b (2)"]
    values = fcm.silhouette_samples(X, [*labels[:5], "z"])
    assert ax.patches[1].get_data().values.tolist() == sorted(values[:2], reverse=True)
    assert ax.lines[0].get_xdata()[0] == pytest.approx(values.mean())


SIX, NOISY = [0, 0, 0, 1, 1, 1], {"noise_pred": -1, "unassigned": "drop", "on_error": "nan"}


def test_bars_state_the_coverage_where_it_differs():
    board = fcm.evaluate_many(SIX, {"all": SIX, "some": [0, 0, -1, 1, 1, -1]}, **NOISY)
    texts = [text.get_text() for text in plot.leaderboard(board).texts]
    assert texts == ["1.0000  (100% covered)", "1.0000  (66.6% covered)"]


def test_a_sweep_is_in_order_with_the_range_over_seeds():
    runs = {(10, 0): SIX, (10, 1): [0, 0, 1, 1, 1, 1], (10, 2): [0], (2, 0): [0, 0, 0, 0, 0, -1]}
    ax = plot.sweep(fcm.evaluate_many(SIX, runs, metrics=["acc", "vi"], **NOISY))
    lines = {line.get_label(): line.get_xydata().ravel().tolist() for line in ax.lines}
    assert lines == {"acc": approx([2, 0.6, 10, 11 / 12]), "coverage": approx([2, 5 / 6, 10, 1])}
    band = ax.collections[0].get_paths()[0].vertices
    assert sorted(set(band[band[:, 0] == 10, 1])) == [5 / 6, 1]
    assert "1 of 4 failed" in ax.get_title()


def test_a_sweep_of_names_numbers_as_text_and_cuts():
    ax = plot.sweep(fcm.evaluate_many(SIX, {"$z_$": SIX, "a": SIX}), metric="ari")
    ax.figure.savefig(io.BytesIO())
    assert ticks(ax.xaxis) == ["$z_$", "a"]
    ax = plot.sweep(fcm.evaluate_many(SIX, {"10": SIX, "0.5": SIX}))
    assert ax.lines[0].get_xdata().tolist() == [0.5, 10]
    ax = plot.sweep(fcm.evaluate_cuts(np.arange(512) // 8, np.arange(1022).reshape(-1, 2)))
    assert (ax.get_xscale(), ax.get_xlabel(), len(ax.lines)) == ("log", "n_clusters", 3)
    with pytest.raises(ValueError, match="3 parts"):
        plot.sweep(fcm.evaluate_many(SIX, {(1, 2, 3): SIX}))


@pytest.mark.parametrize("names", [["1.1", "1.10", "1.2"], ["1_0", "1_1", "2_0"]])
def test_a_sweep_keeps_names_that_only_look_like_numbers(names):
    ax = plot.sweep(fcm.evaluate_many([0, 1], dict.fromkeys(names, (0, 1))))
    assert [tick.get_text() for tick in ax.get_xticklabels()] == names


def test_intervals():
    true, weights = [0, 0, 1, 1], {"sample_weight": [49, 1, 25, 25], "unit": "items"}
    runs = {"$wrong": [0, 0, 1, 0], "right": true, "close": [0, 1, 1, 1]}
    found = fcm.contenders(true, runs, **weights)
    ax = plot.intervals(found)
    assert (ticks(ax.yaxis), ax.get_title()) == (
        ["right", "close", "$wrong"],
        "95% intervals over 100 items",
    )
    assert [list(line.get_xdata()) for line in ax.lines[::2]] == [
        [x.low, x.high] for x in found.intervals.values()
    ]
    assert [line.get_color() for line in ax.lines[1::2]] == ["tab:blue", "tab:blue", "grey"]
    ax = plot.intervals(fcm.compare(true, true, runs["close"], **weights), max_rows=2)
    assert (ticks(ax.yaxis), ax.get_xlabel()[:10]) == (["ari", "ami"], "difference")
    with pytest.raises(TypeError, match="result of intervals"):
        plot.intervals(fcm.evaluate(true, true))
