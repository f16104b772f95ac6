"""Input with another likely reading is refused, and each way through gives that reading's score."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xarray as xr
from optional import pl
from sklearn.metrics import adjusted_rand_score as ari

import fastcluster_metrics as fcm
from fastcluster_metrics import plot

TRUE = np.repeat([0, 1, 2], 4)
PRED = np.array([0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 0, 0])
NOISY = np.repeat([0, 1, -1], 4)
X = (10 * TRUE + np.arange(12) % 4)[:, None]
IDS, ORDER = [f"g{x:02}" for x in range(12)], [7, 2, 11, 0, 5, 9, 3, 8, 1, 10, 6, 4]
ITEMS = {"unit": "items", "sample_weight": [9] * 12}


def score(true, pred=None, **options):
    return fcm.evaluate(true, pred, **options)["ari"]


def table(pred):
    return fcm.contingency(TRUE, pred)


def chain(n_leaves):
    return np.c_[np.r_[0, n_leaves + np.arange(n_leaves - 2)], np.arange(1, n_leaves)]


OF_A_RUN = {
    "evaluate": lambda x, **k: score(TRUE, x, **k),
    "a table": lambda x, **k: score(table(x), **k),
    "evaluate_many": lambda x, **k: fcm.evaluate_many(TRUE, [x], **k)["ari"][0],
    "pairwise_scores": lambda x, **k: fcm.pairwise_scores([TRUE], [x], **k)[0, 0],
    "evaluate_groups": lambda x, **k: fcm.evaluate_groups(TRUE, x, groups=0 * TRUE, **k)["ari"][0],
    "evaluate_cuts": lambda x, **k: fcm.evaluate_cuts(table(x), chain(len(set(x))), **k)["ari"][-1],
    "over items": lambda x, **k: fcm.intervals(TRUE, x, **ITEMS, **k)["ari"].value,
    "over clusters": lambda x, **k: fcm.intervals(TRUE, x, unit="clusters", **k)["ari"].value,
    "over groups": lambda x, **k: fcm.intervals(TRUE, x, groups=X[:, 0] % 10, **k)["ari"].value,
    "compare": lambda x, **k: fcm.compare(TRUE, x, TRUE + 5, **ITEMS, **k)["ari"].value,
    "contenders": lambda x, **k: fcm.contenders(TRUE, [x], **ITEMS, **k).intervals[0].value,
    "best_match": lambda x, **k: len(fcm.best_match(table(x), **k)),
    "per_cluster": lambda x, **k: fcm.per_cluster(table(x), **k)["f1"].sum(),
    "relabel": lambda x, **k: np.mean(fcm.relabel(TRUE, x, **k) == TRUE),
    "plot.contingency": lambda x, **k: len(plot.contingency(table(x), **k).lines),
}
OF_ONE_LABELLING = {
    "stability": lambda x, **k: fcm.stability([TRUE + 5, x], **k).value,
    "evaluate_internal": lambda x, **k: fcm.evaluate_internal(X, x, **k)["silhouette"],
    "many": lambda x, **k: fcm.evaluate_internal_many(X, [x], **k)["silhouette"][0],
    "silhouettes": lambda x, **k: fcm.silhouettes(X, x, **k).mean(),
    "estimate_silhouette": lambda x, **k: fcm.estimate_silhouette(X, x, **k).value,
    "plot.silhouette": lambda x, **k: plot.silhouette(X, x, **k).lines[0].get_xdata()[0],
}
each_entry = pytest.mark.parametrize(
    ("entry", "option"),
    [pytest.param(x, "noise_pred", id=name) for name, x in OF_A_RUN.items()]
    + [pytest.param(x, "noise", id=name) for name, x in OF_ONE_LABELLING.items()],
)


@each_entry
@pytest.mark.filterwarnings("ignore:.*(too narrow|untested)")
def test_noise_is_named(entry, option):
    for policy in {}, {"unassigned": "drop"}:
        with pytest.raises(ValueError, match=f"{option}=-1.*{option}=None"):
            entry(NOISY, **policy)
    assert entry(NOISY, **{option: None}) == entry(NOISY, unassigned="cluster") == entry(TRUE)
    as_noise = entry(NOISY, **{option: -1}, unassigned="singletons")
    assert as_noise == entry(TRUE, **{option: 2}, unassigned="singletons") != entry(TRUE)


@each_entry
def test_measurements_and_twins_are_no_labels(entry, option):
    with pytest.raises(ValueError, match="measurements"):
        entry(np.arange(12) / 7 + 0.01)
    with pytest.raises(ValueError, match=r"both (\d) and '\1'"):
        entry([*PRED[:6].tolist(), *map(str, PRED[6:])])


LONG_NOISY = np.tile(NOISY, 500)
WORDS = LONG_NOISY.astype(str).tolist()


@pytest.mark.parametrize(
    "held",
    [
        lambda: LONG_NOISY.astype(np.float32),
        lambda: np.where(LONG_NOISY == 1, 2**60, LONG_NOISY),
        lambda: np.where(LONG_NOISY == 1, np.nan, LONG_NOISY),
        lambda: np.where(LONG_NOISY == 1, "b", LONG_NOISY.astype(object)),
        lambda: LONG_NOISY.astype(float).astype(str),
        lambda: LONG_NOISY.astype("S"),
        lambda: LONG_NOISY.astype("U2"),
        lambda: WORDS,
        lambda: pd.Categorical(LONG_NOISY),
        lambda: pd.Categorical(WORDS),
        lambda: pa.array(WORDS),
        lambda: pa.array(WORDS, pa.binary()),
        lambda: pa.array(WORDS).dictionary_encode(),
        lambda: pl.Series(WORDS),
        lambda: pl.Series(WORDS, dtype=pl.Categorical),
        lambda: pl.Series(WORDS, dtype=pl.Enum(["1", "-1", "0"])),
    ],
)
@pytest.mark.parametrize("chunk_size", [None, 1000])
def test_minus_one_in_any_form(held, chunk_size):
    with pytest.raises(ValueError, match="If it is noise"):
        score(np.tile(TRUE, 500), held(), chunk_size=chunk_size, unassigned="drop")


@pytest.mark.parametrize(
    "pred",
    [
        np.where(PRED, 1, -1),
        np.where(PRED, "1", "-1"),
        PRED - 2,
        (PRED - 2).astype(str),
        pd.Categorical(PRED.astype(str), ["-1", "0", "1", "2"]),
        np.array(["-10", "a-1", "-"])[PRED],
        np.array([0.5, 1, 2.5])[PRED],
        pd.Categorical(np.array([0.25, 0.5, 0.75])[PRED]),
        np.array([1, 2, "X"], object)[PRED],
    ],
)
def test_look_alikes_are_scored(pred):
    right = ari(TRUE, list(map(str, pred)))
    assert score(TRUE, pred) == score(TRUE, pred, chunk_size=5) == pytest.approx(right)
    assert score(TRUE - 1, pred) == score(TRUE, pred)


def test_no_run_is_best_while_another_s_noise_is_unexplained():
    board = fcm.evaluate_many(TRUE, {"noisy": NOISY, "poor": PRED}, on_error="nan")
    with pytest.raises(ValueError, match=r"may be 'noisy'.*noise_pred=-1"):
        board.best("ari")


def test_a_group_is_not_judged_by_itself():
    pred = [[-1, -1, 0, 0], [-2, -2, 0, 0]]
    assert fcm.evaluate_groups(pred, pred, metrics="all")["best_iou"].tolist() == [1, 1]


def test_each_run_of_a_square_matrix_is_a_truth_too():
    runs = [NOISY, PRED]
    with pytest.raises(ValueError, match="noise_true=-1 and noise_pred=-1"):
        fcm.pairwise_scores(runs)
    with pytest.raises(ValueError, match="noise_true=-1"):
        fcm.pairwise_scores(runs, noise_pred=-1, unassigned="singletons")
    found = fcm.pairwise_scores(runs, noise_true=-1, noise_pred=-1, unassigned="singletons")
    assert found[0, 1] == found[1, 0] == score(PRED, [0] * 4 + [1] * 4 + [2, 3, 4, 5])
    assert fcm.pairwise_scores(runs, noise_pred=None)[0, 1] == score(TRUE, PRED)


def test_many_fractions():
    rng, true = np.random.default_rng(0), np.arange(20_000) % 300
    blurred = np.where(rng.random(len(true)) < 0.1, rng.random(len(true)) * 300, true)
    for measured in blurred, rng.random(len(true)).round(2), rng.normal(size=len(true)).round(2):
        with pytest.raises(ValueError, match="measurements"):
            score(true, measured)
    assert score(true, blurred.astype(str)) == pytest.approx(ari(true, blurred.astype(str)))
    for named in true + 0.5, pd.Categorical(true / 8), pa.array(true / 8).dictionary_encode():
        assert score(true, named) == score(true, named, chunk_size=100) == 1


@pytest.mark.parametrize(
    ("one", "other"), [(7, "007"), (1, "1.0"), (0.5, "0.5"), (True, "True"), ("a", b"a")]
)
def test_one_value_in_two_forms(one, other):
    labels = [one, one, other, other]
    with pytest.raises(ValueError, match=r"dtype=str.*rename"):
        score(labels, [0, 0, 1, 1])
    with pytest.raises(ValueError, match="groups has both"):
        fcm.evaluate_groups([0] * 4, [0] * 4, groups=labels)
    assert score(list(map(repr, labels)), [0, 0, 1, 1]) == 1


def test_chunks_that_pandas_parses_differently():
    def chunks(**options):
        text = "t,p\n" + "".join(f"{x % 2 + 1},{x % 2}\n" for x in range(14)) + "X,2\nX,2\n"
        return ((x.t, x.p) for x in pd.read_csv(io.StringIO(text), chunksize=8, **options))

    with pytest.raises(ValueError, match="dtype=str"):
        score(chunks())
    assert score(chunks(dtype=str)) == 1


# Tables of runs

OF_RUNS = {
    "evaluate_many": lambda x, **k: fcm.evaluate_many(TRUE, x, **k)["ari"],
    "pairwise_scores": lambda x, **k: fcm.pairwise_scores([TRUE], x, **k)[0],
    "as truths": lambda x, **k: fcm.pairwise_scores(x, [TRUE], **k)[:, 0],
    "stability": lambda x, **k: fcm.stability(x, **k).per_run,
    "contenders": lambda x, **k: fcm.contenders(TRUE, x, **ITEMS, **k).to_pandas()["value"],
}
each_of_runs = pytest.mark.parametrize("entry", OF_RUNS.values(), ids=list(OF_RUNS))


@each_of_runs
@pytest.mark.parametrize("frame", [pd.DataFrame, pa.table, pl.DataFrame])
@pytest.mark.parametrize(
    ("name", "ids"), [("gene", IDS), ("cell_id", ORDER), ("sample", ORDER), ("Unnamed: 0", ORDER)]
)
def test_a_column_of_ids_is_no_run(entry, frame, name, ids):
    with pytest.raises(ValueError, match=f"{name}.*looks like ids.*dict"):
        entry(frame({name: ids, "a": PRED}))
    for singletons in "strict", "cluster_id":
        assert [*entry(frame({singletons: ORDER, "a": PRED}))] == [*entry({name: ids, "a": PRED})]


def test_a_column_of_ids_fails_by_itself():
    frame = pd.DataFrame({"id": IDS, "a": PRED})
    assert fcm.evaluate_many(TRUE, frame, on_error="nan").best("nmi") == "a"
    assert list(fcm.evaluate_internal_many(X, frame, on_error="nan").errors) == ["id"]


@each_of_runs
def test_the_indexes_of_runs_agree(entry):
    runs = [pd.Series(PRED), pd.Series(PRED).iloc[ORDER]]
    with pytest.raises(ValueError, match=r"different indexes.*align='position'"):
        entry(runs)
    assert [*entry(runs, align="position")] == [*entry([PRED, PRED[ORDER]])]
    assert [*entry([runs[0], runs[1].sort_index()])] == [*entry([PRED, PRED])]


def test_no_run_is_blamed_for_indexes_that_differ():
    runs = {"shuffled": pd.Series(PRED).iloc[ORDER], "plain": pd.Series(PRED)}
    with pytest.raises(ValueError, match="different indexes"):
        fcm.evaluate_many(TRUE, runs, on_error="nan")
    with pytest.raises(ValueError, match="different indexes"):
        fcm.evaluate_internal_many(X, runs, on_error="nan")
    assert list(fcm.evaluate_many(pd.Series(TRUE), runs, on_error="nan").errors) == ["shuffled"]
    assert set(fcm.evaluate_many(pd.Series(TRUE), runs, align="id")["ari"]) == {score(TRUE, PRED)}
    with_a_short_one = {"short": pd.Series(PRED[1:]), "plain": pd.Series(PRED)}
    assert list(fcm.evaluate_many(TRUE, with_a_short_one, on_error="nan").errors) == ["short"]


def seeds(n_runs, n_items):
    """Runs that mostly agree, each with its own names for the clusters."""
    rng = np.random.default_rng(0)
    true = rng.integers(0, 4, n_items)
    runs = np.where(rng.random((n_runs, n_items)) < 0.1, rng.integers(0, 4, n_items), true)
    return np.array([rng.permutation(4)[run] for run in runs])


@pytest.mark.parametrize("shape", [(3, 12), (30, 40)])
@pytest.mark.parametrize("entry", [fcm.pairwise_scores, lambda x: fcm.stability(x).per_run])
def test_runs_along_the_other_axis(entry, shape):
    runs = seeds(*shape)
    for wrong, as_it_is in (runs.T, list), (pd.DataFrame(runs), dict):
        with pytest.raises(ValueError, match=f"transpose.*{as_it_is.__name__}"):
            entry(wrong)
        assert np.array_equal(entry(wrong.T), entry(list(runs)))
        assert len(entry(as_it_is(wrong))) == shape[1]


def test_more_runs_than_items():
    assert len(fcm.pairwise_scores(seeds(40, 30))) == 40
    assert fcm.pairwise_scores([TRUE], seeds(40, 12)).shape == (1, 40)


# Keys


@pytest.mark.parametrize(
    ("ids", "dtype"),
    [(range(12), "Int64"), (range(12), "int64[pyarrow]"), (IDS, "string[pyarrow]")],
)
def test_equal_indexes_of_two_dtypes_pair(ids, dtype):
    ours, theirs = pd.Index(list(ids), object if ids is IDS else int), pd.Index(ids, dtype)
    levels = [pd.MultiIndex.from_arrays([index, TRUE]) for index in (ours, theirs)]
    for one, other in (ours, theirs), levels:
        assert score(pd.Series(TRUE, one), pd.Series(PRED, other)) == score(TRUE, PRED)
        with pytest.raises(ValueError, match="different indexes"):
            score(pd.Series(TRUE, one), pd.Series(PRED, other[::-1]))


DAYS = (np.datetime64("2020-01-01") + np.arange(14)).astype("datetime64[ns]")


@pytest.mark.parametrize(
    "places", [np.arange(14), np.arange(14) / 4, DAYS, np.array([*IDS, *"yz"])]
)
def test_shifted_coordinates(places):
    labels = np.r_[TRUE, 2, 2]
    true, pred = (xr.DataArray(labels[x], {"x": places[x]}) for x in (slice(12), slice(2, 14)))
    with pytest.raises(ValueError, match=r"xarray\.align.*\.values"):
        score(true, pred)
    assert score(*xr.align(true, pred)) == 1
    assert score(true.values, pred.values) == score(true, pred, align="position") < 1


@pytest.mark.parametrize("places", [np.arange(12) + 0.5, np.arange(12) * 40 + 3, IDS])
def test_coordinates_in_other_units(places):
    with pytest.warns(UserWarning, match="other units"):
        found = score(xr.DataArray(TRUE, {"x": range(12)}), xr.DataArray(PRED, {"x": places}))
    assert found == score(TRUE, PRED)


def test_ids_that_both_sides_repeat():
    true, pred = (pd.concat([pd.Series(x)] * 2) for x in ([0, 0, 1, 1], [0, 0, 0, 1]))
    for entry in score, lambda *x, **k: fcm.stability(x, **k).per_run[0]:
        with pytest.raises(ValueError, match=r"both repeat.*align='position'"):
            entry(true, pred, align="id")
        assert entry(true, pred, align="position") == pytest.approx(ari(true, pred))


def test_one_repeated_id_is_counted_once_in_the_warning():
    runs = [pd.Series([0, 0, 1, 0], list("abca")), pd.Series([0, 0, 1], list("abc"))]
    for entry in fcm.stability, fcm.pairwise_scores:
        with pytest.warns(UserWarning, match=r"\(1 extra") as caught:
            entry(runs, align="id")
        assert len(caught) == 1


# No run wins by leaving items out

UNEQUAL = {"lazy": [0, 0, -1, -1, 1, 1] + [-1] * 6, "good": [0] * 4 + [1] * 4 + [2, 2, 2, 1]}
DROP, ALONE = ({"noise_pred": -1, "unassigned": rule} for rule in ("drop", "singletons"))


def test_the_best_run():
    board = fcm.evaluate_many(TRUE, UNEQUAL, metrics="all", **DROP)
    with pytest.raises(ValueError, match=r"'lazy'.*'singletons'.*min_coverage=0\.33"):
        board.best("ari")
    assert [board.best("ari", min_coverage=x) for x in (0.33, 0.5, 1)] == ["lazy", "good", "good"]
    fair = fcm.evaluate_many(TRUE, UNEQUAL, metrics="all", **ALONE)
    assert fair.best("ari") == "good"
    with pytest.raises(ValueError, match="such as ari"):
        fair.best("purity")
    with pytest.raises(ValueError, match=r"No run covers 0.5"):
        fcm.evaluate_many(TRUE, [UNEQUAL["lazy"]], **DROP).best("ari", min_coverage=0.5)
    with pytest.raises(ValueError, match="from 0 to 1"):
        board.best("ari", min_coverage=90)


@pytest.mark.parametrize(("n_left_out", "wins"), [(1, True), (2, False)])
def test_a_winner_may_cover_a_hundredth_less(n_left_out, wins):
    true = np.arange(100) % 2
    runs = {"lazy": np.r_[[-1] * n_left_out, true[n_left_out:]], "full": np.r_[1, true[1:]]}
    board = fcm.evaluate_many(true, runs, **DROP)
    if wins:
        assert board.best("ari") == "lazy"
    else:
        with pytest.raises(ValueError, match="coverage"):
            board.best("ari")


def test_winners_that_gain_nothing_by_leaving_items_out():
    poor = [0, 1, -1, -1, 0, 1, 0, 1, 2, 2, 0, 1]
    assert fcm.evaluate_many(TRUE, {"poor": poor, "full": TRUE}, **DROP).best("ari") == "full"
    board = fcm.evaluate_many(np.r_[TRUE[:-2], 9, 9], [PRED, TRUE], noise_true=9, unassigned="drop")
    assert board.best("ari") == 1


def test_an_index_that_rewards_singletons():
    board = fcm.evaluate_internal_many(X, UNEQUAL, noise=-1, unassigned="singletons")
    assert board.best("silhouette") == "good"
    with pytest.raises(ValueError, match="by the silhouette"):
        board.best("davies_bouldin")


def test_compare_and_contenders():
    for runs in UNEQUAL.values(), reversed(UNEQUAL.values()):
        with pytest.raises(ValueError, match=r"min_coverage=0.33"):
            fcm.compare(TRUE, *runs, **ITEMS, **DROP)
    with pytest.raises(ValueError, match=r"only the coverage 0.333"):
        fcm.compare(TRUE, *UNEQUAL.values(), min_coverage=0.5, **ITEMS, **DROP)
    assert fcm.compare(TRUE, *UNEQUAL.values(), min_coverage=0.33, **ITEMS, **DROP)["ari"].value > 0
    metrics = ["ari", "purity"]
    assert fcm.compare(TRUE, *UNEQUAL.values(), metrics=metrics, **ITEMS, **ALONE)["ari"].value < 0
    with pytest.raises(ValueError, match=r"min_coverage=0.33"):
        fcm.contenders(TRUE, UNEQUAL, **ITEMS, **DROP)
    assert fcm.contenders(TRUE, UNEQUAL, min_coverage=0.33, **ITEMS, **DROP)[0] == "lazy"
    assert fcm.contenders(TRUE, UNEQUAL, min_coverage=0.5, **ITEMS, **DROP) == ["good"]
