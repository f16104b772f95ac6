"""Files from Python, beside the same labels in memory."""

import gc
import io
import logging
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import fastcluster_metrics as fcm
from fastcluster_metrics._io import pairing, store

RNG, N_ITEMS = np.random.default_rng(0), 900
KINDS = RNG.integers(0, 6, N_ITEMS)
CELLS = pd.DataFrame(
    {
        "kind": [f"type {x}" for x in KINDS],
        "good": np.where(RNG.random(N_ITEMS) < 0.9, KINDS, 7),
        "fair": np.where(RNG.random(N_ITEMS) < 0.6, KINDS, RNG.integers(0, 9, N_ITEMS)),
        "donor": RNG.choice(list("abcde"), N_ITEMS),
        "reads": RNG.integers(1, 4, N_ITEMS),
    },
    pd.Index([f"cell{x}" for x in range(N_ITEMS)], name="id"),
)
SHUFFLED, RUNS = CELLS.sample(frac=1, random_state=0), ["good", "fair"]
POINTS = pd.DataFrame(KINDS[:, None] + RNG.normal(size=(N_ITEMS, 2)), CELLS.index, ["x", "y"])
each_limit = pytest.mark.parametrize("limit", ["1GB", "20KB"])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pairing, "CHUNK_SIZE", 200)
    monkeypatch.setattr(store, "_SLICE", 300)
    CELLS.kind.to_csv("truth.csv")
    SHUFFLED[RUNS].to_csv("runs.csv")
    CELLS.to_csv("cells.csv")


def same(one, other):
    pd.testing.assert_frame_equal(one.to_pandas(), other.to_pandas(), check_exact=True)
    return True


def test_labels_tell_what_was_read():
    runs = fcm.read("runs.csv")
    assert (runs.names, list(runs), runs.titles[0]) == (("good", "fair"), RUNS, "runs.csv:good")
    assert "900 rows, separated by commas, a header; ids in 'id'" in repr(runs)
    layout = {"format": "table", "separator": "comma", "header": True}
    assert runs.options == layout | {"skip": 0, "skip_footer": 0, "encoding": "utf-8"}
    assert runs.to_pandas().to_dict() == SHUFFLED[RUNS].to_dict()
    assert runs["fair"].to_pandas().columns.tolist() == ["fair"]
    with pytest.raises(KeyError, match="'good', 'fair'"):
        runs["best"]
    with pytest.raises(TypeError, match="Pass the path"):
        pickle.dumps(runs)


def test_weights_groups_nulls_and_lists_in_pandas():
    truth = fcm.read("cells.csv:kind", weight_column="reads", group_column=5)
    expected = CELLS[["kind", "reads", "donor"]].set_axis(["kind", "weight", "group"], axis=1)
    assert truth.to_pandas(details=True).to_dict() == expected.to_dict()
    Path("odd.csv").write_text(f"id,label\na,NA\nb,{2**60 + 1}\n")
    assert fcm.read("odd.csv").to_pandas()["label"].tolist() == [None, 2**60 + 1]
    Path("lists.csv").write_text("id,label\na,x;y\nb,y\n")
    lists = fcm.read("lists.csv", label_separator=";").to_pandas()["label"]
    assert lists.tolist() == [["x", "y"], ["y"]]


def test_a_path_object_is_only_a_path():
    Path("runs.csv:good").write_text("id,label\n" + "".join(f"{x},1\n" for x in CELLS.index))
    Path("-").write_text(Path("truth.csv").read_text())
    assert fcm.evaluate(Path("-"), Path("runs.csv:good"))["ari"] == 0
    with pytest.raises(FileNotFoundError, match=r"runs\.csv:fair: No such file"):
        fcm.evaluate("truth.csv", Path("runs.csv:fair"))


def test_the_names_of_runs():
    def names(runs):
        return fcm.evaluate_many("truth.csv", runs).names

    assert names("runs.csv") == names(fcm.read("runs.csv")) == ("good", "fair")
    assert names(["runs.csv", "x=runs.csv:good"]) == ("runs.csv:good", "runs.csv:fair", "x")
    assert names({"a": "runs.csv", "b": "runs.csv:fair"}) == ("a:good", "a:fair", "b")
    assert names(["truth.csv", CELLS.good, "truth.csv"]) == ("truth.csv", 1, "truth.csv (2)")
    assert names(Path().glob("truth.*")) == ("truth.csv",)
    assert names(pd.Series(["truth.csv"], ["same"])) == ("same",)


def test_a_file_that_cannot_be_read_fails_only_its_run():
    Path("bad.csv").write_text("id,a,b\ncell0,1,1\ncell0,1,2\n")
    runs = ["absent.csv", "runs.csv:good", "bad.csv"]
    with pytest.warns(UserWarning, match="repeats ids"):
        board = fcm.evaluate_many("truth.csv", runs, unassigned="singletons", on_error="nan")
    assert list(board.errors) == ["absent.csv", "bad.csv:b"]
    assert board["ari"][1] == fcm.evaluate(CELLS.kind, CELLS.good)["ari"]
    assert "read(..., overlap='drop')" in pickle.loads(pickle.dumps(board)).errors["bad.csv:b"]
    with pytest.raises(ValueError, match=r"absent\.csv"):
        fcm.evaluate_many("truth.csv", runs)
    for truth in "absent.csv", "bad.csv:b":
        with pytest.raises(ValueError, match=r"absent\.csv|two different labels"):
            fcm.evaluate_many(truth, ["runs.csv"], on_error="nan")


@pytest.mark.parametrize(
    ("text", "words", "options"),
    [
        ("My results\n{}", r"read\(..., skip=1\)", {"skip": 1}),
        ("\xe9,1\n{}", r"read\(..., encoding='cp1252'\)", {"encoding": "cp1252", "skip": 1}),
    ],
)
def test_advice_is_spelled_as_keywords(text, words, options):
    Path("run.csv").write_text(text.format(CELLS.good.to_csv(header=False)), "cp1252")
    with pytest.raises(ValueError, match=words):
        fcm.evaluate("truth.csv", "run.csv")
    found = fcm.evaluate("truth.csv", fcm.read("run.csv", **options))
    assert found == fcm.evaluate(CELLS.kind, CELLS.good)


@pytest.mark.parametrize(
    "options",
    [{"format": "csv"}, {"skip": -1}, {"encoding": "utf9"}, {"memory_limit": "much"}],
    ids=str,
)
def test_a_bad_option_is_refused_at_once(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        fcm.read("truth.csv", **options)


@pytest.mark.parametrize("option", ["weight_column", "group_column", "label_column"])
def test_a_mistyped_column_is_refused(option):
    with pytest.raises(ValueError, match="no column is 'raeds'"):
        fcm.evaluate(fcm.read("truth.csv", **{option: "raeds"}), "runs.csv:good")


def test_a_file_that_is_replaced_before_it_is_read_is_refused():
    early, late = fcm.read("truth.csv"), fcm.read("truth.csv")
    assert early.names == ("kind",)
    CELLS.good.to_csv("truth.csv")
    assert fcm.evaluate(early, CELLS.kind)["ari"] == 1
    with pytest.raises(ValueError, match="has changed"):
        fcm.evaluate(late, CELLS.kind)


def test_a_file_is_read_once_and_runs_are_let_go(caplog, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    Path("temporary").mkdir()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("cells.csv").read_bytes())))
    truth, runs = fcm.read("truth.csv"), [fcm.read("-:good"), fcm.read("-:fair")]
    with caplog.at_level(logging.INFO, "fastcluster_metrics"):
        assert same(fcm.evaluate_many(truth, runs), fcm.evaluate_many(truth, runs))
    assert [message.partition(":")[0] for message in caplog.messages] == ["truth.csv", *"----"]
    assert len(list(Path("temporary").iterdir())) == 1
    del runs
    gc.collect()
    assert not list(Path("temporary").iterdir())


def test_integer_ids_join_a_file_s_by_their_digits():
    numbered = CELLS.reset_index(drop=True)
    numbered.good[::-1].to_csv("run.csv", index_label="id")
    expected = fcm.evaluate(CELLS.kind, CELLS.good)
    for truth in numbered.kind, numbered.kind.to_dict(), numbered.kind.rename(str).to_dict():
        assert fcm.evaluate(truth, "run.csv") == expected
        assert fcm.pairwise_scores([truth, "run.csv"])[0, 1] == expected["ari"]
    with pytest.raises(ValueError, match="align='position'"):
        fcm.evaluate(KINDS, "run.csv")
    assert fcm.evaluate(KINDS[::-1], "run.csv:good", align="position") == expected


def test_columns_of_one_file_need_no_ids():
    CELLS[["donor", "kind", "good"]].to_csv("plain.csv", index=False)
    by_donor = fcm.evaluate_groups("plain.csv:kind", "plain.csv:good", groups=list(CELLS.donor))
    assert same(by_donor, fcm.evaluate_groups(CELLS.kind, CELLS.good, groups=list(CELLS.donor)))
    assert fcm.evaluate("plain.csv:kind", "plain.csv:good") == fcm.evaluate(CELLS.kind, CELLS.good)


@each_limit
def test_weights_and_unmatched_ids(limit):
    SHUFFLED.good[7:].to_csv("part.csv")
    run, policy = fcm.read("part.csv", memory_limit=limit), {"unassigned": "singletons"}
    weighed = {"sample_weight": CELLS.reads, "align": "id", **policy}
    expected = fcm.evaluate(CELLS.kind, SHUFFLED.good[7:], **weighed)
    found = fcm.evaluate(fcm.read("cells.csv:kind", weight_column="reads"), run, **policy)
    assert found == expected == fcm.evaluate("truth.csv", run, **weighed)
    assert found.n_unmatched == expected.n_unmatched == (7, 0)
    assert repr(found).endswith("ids only in the truth: 7; only in the run: 0")
    board = fcm.evaluate_many("truth.csv", [run, "runs.csv:good"], **policy)
    assert board.n_unmatched.tolist() == [[7, 0], [0, 0]]
    assert "ids only in truth" in repr(board)


@each_limit
def test_groups(limit):
    truth = fcm.read("cells.csv:kind", group_column="donor", memory_limit=limit)
    expected = fcm.evaluate_many(CELLS.kind, CELLS[RUNS], groups=CELLS.donor, keep_tables=True)
    assert (expected.names[6], expected.key_names) == (("fair", "b"), ("run", "group"))
    of_b = CELLS[CELLS.donor == "b"]
    assert expected["ari"][6] == pytest.approx(fcm.evaluate(of_b.kind, of_b.fair)["ari"], abs=1e-12)
    assert expected.tables["fair", "b"] == fcm.contingency(of_b.kind, of_b.fair)
    assert same(fcm.evaluate_many(truth, "runs.csv"), expected)
    for groups in CELLS.donor, "cells.csv:donor":
        assert same(fcm.evaluate_many("truth.csv", "runs.csv", groups=groups), expected)
    assert fcm.evaluate_groups(truth, "runs.csv:fair")["ari"][1] == expected["ari"][6]
    for function in fcm.evaluate, fcm.contingency, fcm.relabel:
        with pytest.raises(ValueError, match="in groups"):
            function(truth, "runs.csv:fair")


def test_a_null_group_is_refused():
    CELLS.replace({"donor": {"a": "NA"}}).to_csv("cells.csv")
    with pytest.raises(ValueError, match="have no group"):
        fcm.evaluate_groups(fcm.read("cells.csv:kind", group_column="donor"), "runs.csv:good")


@each_limit
def test_an_id_is_matched_within_its_group(limit):
    recurring = CELLS.set_axis("c" + CELLS.groupby("donor").cumcount().astype(str)).rename_axis(
        "id"
    )
    other = recurring.sample(frac=1, random_state=1)
    expected = fcm.evaluate_groups(CELLS.kind, CELLS.fair, groups=CELLS.donor)
    for pred, groups in (other, (recurring.donor, other.donor)), (recurring, recurring.donor):
        found = fcm.evaluate_groups(recurring.kind, pred.fair, groups=groups, align="id")
        assert same(found, expected)
    with pytest.raises(ValueError, match=r"groups=\(true_groups, pred_groups\)"):
        fcm.evaluate_groups(recurring.kind, other.fair, groups=recurring.donor, align="id")
    recurring.to_csv("a.csv"), other.to_csv("b.csv")
    options = {"group_column": "donor", "memory_limit": limit}
    both = fcm.read("a.csv:kind", **options), fcm.read("b.csv:fair", **options)
    assert same(fcm.evaluate_groups(*both), expected)


@each_limit
@pytest.mark.parametrize("unit", ["items", "clusters", "groups"])
@pytest.mark.filterwarnings("ignore:.*few true clusters")
def test_error_bars(limit, unit):
    SHUFFLED[RUNS][9:].to_csv("runs.csv")
    options = {"unit": unit, "unassigned": "singletons", "metrics": ["ari", "acc"]}
    held = {"groups": CELLS.donor if unit == "groups" else None, "align": "id", **options}
    group_column = "donor" if unit == "groups" else None
    truth = fcm.read("cells.csv:kind", group_column=group_column, memory_limit=limit)
    runs = SHUFFLED[RUNS][9:]
    expected = fcm.compare(CELLS.kind, runs.good, runs.fair, **held)
    assert fcm.compare(truth, "runs.csv:good", runs.fair, **options) == expected
    assert expected.n_unmatched == (9, 0)
    found = fcm.contenders(truth, ["runs.csv", "absent.csv"], on_error="nan", **options)
    assert (found, list(found.board.errors)) == (["runs.csv:good"], ["absent.csv"])
    assert found.all_intervals["runs.csv:fair"] == fcm.intervals(CELLS.kind, runs.fair, **held)
    assert found.differences["runs.csv:fair"].p_value == expected["ari"].p_value
    assert "absent.csv failed" in repr(found)


def test_runs_with_no_truth():
    assert np.array_equal(fcm.pairwise_scores("runs.csv"), fcm.pairwise_scores(CELLS[RUNS]))
    found = fcm.stability(["truth.csv", "runs.csv"])
    expected = fcm.stability(CELLS[["kind", *RUNS]])
    assert (found.ids, found.value) == (list(CELLS.index), expected.value)
    assert np.array_equal(found.per_item, expected.per_item)
    weighed = fcm.read("cells.csv:good,fair", weight_column="reads")
    expected = fcm.pairwise_scores(CELLS[RUNS], sample_weight=CELLS.reads)
    assert np.array_equal(fcm.pairwise_scores(weighed), expected)


def test_a_file_of_pairs_omits_its_singletons():
    Path("pairs.csv").write_text("id1,id2\ns1,s2\ns2,s3\n")
    pairs = fcm.read("pairs:pairs.csv", header=True)
    truth, meant = (
        dict(zip(["s1", "s2", "s3", "s4", "s5"], [0, 0, 1, 1, 2], strict=True)),
        [0, 0, 0, 1, 2],
    )
    expected = fcm.evaluate(list(truth.values()), meant)
    assert fcm.evaluate(truth, pairs) == expected
    assert fcm.evaluate(truth, pairs).n_unmatched == (0, 0)
    assert fcm.pairwise_scores([truth, pairs])[0, 1] == expected["ari"]
    assert fcm.stability([truth, pairs]).per_run[0] == expected["ari"]
    covers = [["s1", "s2"], ["s3", "s4"], ["s5"]], pairs
    assert fcm.evaluate_overlapping(*covers)["omega"] == pytest.approx(expected["ari"])


def test_an_id_that_overlaps_is_unassigned_on_its_side():
    Path("true.txt").write_text("a b c\nd e f\n"), Path("run.txt").write_text("a b c\nc d e f\n")
    run = fcm.read("members:run.txt", overlap="drop")
    with pytest.warns(UserWarning, match="several labels: 1"):
        found = fcm.evaluate("members:true.txt", run, unassigned="singletons")
    alone = fcm.from_clusters([list("abc"), list("cdef")], overlap="drop")
    assert found == fcm.evaluate([0, 0, 0, 1, 1, 1], [0, 0, 9, 1, 1, 1])
    assert found == fcm.evaluate("members:true.txt", alone, unassigned="singletons")
    assert found.coverage == 5 / 6


def test_covers():
    true, pred = [[0, 1, 2, 3], [3, 4, 5]], {"x": [0, 1, 2], "y": [2, 3, 4], "none": [5]}
    Path("run.txt").write_text("x: 0 1 2\ny: 2 3 4\nnone: 5\n")
    assert fcm.evaluate_overlapping(true, "members:run.txt") == fcm.evaluate_overlapping(true, pred)
    runs = {"file": "members:run.txt", "held": pred, "absent": "absent.txt"}
    options = {"noise_pred": "none", "unassigned": "keep", "on_error": "nan"}
    board = fcm.evaluate_overlapping_many(true, runs, **options)
    expected = fcm.evaluate_overlapping(true, [pred["x"], pred["y"]], unassigned="keep")
    assert board["onmi"][:2].tolist() == [expected["onmi"]] * 2
    assert list(board.errors) == ["absent"]
    with pytest.raises(ValueError, match="evaluate_overlapping scores them"):
        fcm.evaluate(dict.fromkeys(range(6), 0), "members:run.txt")


def test_points_and_labels_join_by_id():
    POINTS.to_csv("points.csv"), np.save("points.npy", POINTS)
    expected = fcm.evaluate_internal(POINTS, CELLS.good)
    for points in POINTS, "points.csv", fcm.read("points.csv"):
        for labels in "runs.csv:good", SHUFFLED.good.to_dict(), CELLS.good.to_numpy():
            assert fcm.evaluate_internal(points, labels) == pytest.approx(expected, rel=1e-12)
    assert fcm.evaluate_internal(POINTS, SHUFFLED.good, align="id") == expected
    assert fcm.evaluate_internal_many(POINTS, "runs.csv").best("silhouette") == "good"
    lacking = fcm.evaluate_internal(POINTS, SHUFFLED.good[3:], align="id", unassigned="drop")
    assert (lacking.n_items, lacking.n_unmatched) == (N_ITEMS - 3, (3, 0))
    with pytest.raises(ValueError, match="align='id'"):
        fcm.evaluate_internal(POINTS, SHUFFLED.good)
    with pytest.raises(ValueError, match="has none"):
        fcm.evaluate_internal("points.npy", "runs.csv:good")
    with pytest.raises(ValueError, match="Every id needs a point"):
        fcm.silhouettes(POINTS[1:], "runs.csv:good")


def test_the_functions_that_hold_one_labelling():
    expected = fcm.relabel(CELLS.kind, SHUFFLED.good, align="id")
    assert np.array_equal(fcm.relabel("truth.csv", "runs.csv:good"), expected)
    pairs = [("cell0", "cell1"), ("cell1", "cell7")], [2, 1]
    assert same(*(fcm.evaluate_thresholds(x, *pairs) for x in ("truth.csv", CELLS.kind)))
    chain = np.c_[[0, *range(N_ITEMS, 2 * N_ITEMS - 2)], range(1, N_ITEMS)]
    found = fcm.evaluate_cuts("truth.csv:kind", chain, align="position")
    assert same(found, fcm.evaluate_cuts(KINDS, chain))
    with pytest.raises(ValueError, match="leaves have no ids"):
        fcm.evaluate_cuts("truth.csv", chain)


def test_volumes():
    true, pred = (
        np.kron(x.reshape(4, 15, 15), np.ones((1, 2, 2), int))
        for x in (KINDS, CELLS.fair.to_numpy())
    )
    weights = np.arange(true.size).reshape(true.shape) % 3
    np.save("true.npy", true)
    with h5py.File("pred.h5", "w") as file:
        file.create_dataset("labels", data=pred, chunks=(1, 30, 30))
    for run in "pred.h5", pred:
        found = fcm.evaluate("true.npy", run, sample_weight=weights)
        assert found == fcm.evaluate(true, pred, sample_weight=weights)
        assert same(fcm.evaluate_groups("true.npy", run), fcm.evaluate_groups(true, pred))
        found = fcm.compare("true.npy", run, true, unit="items")
        assert found == fcm.compare(true, pred, true, unit="items")


def test_series_beside_a_file_without_ids_need_one_index():
    for name in "kind", "good", "donor":
        np.savetxt(f"{name}.txt", CELLS[name].factorize()[0], "%d")
    expected = fcm.evaluate(CELLS.kind, CELLS.good, sample_weight=CELLS.reads)
    assert fcm.evaluate("kind.txt", CELLS.good, sample_weight=CELLS.reads) == expected
    for call in [
        lambda: fcm.evaluate("kind.txt", CELLS.good, sample_weight=SHUFFLED.reads),
        lambda: fcm.evaluate(CELLS.kind, "good.txt", sample_weight=SHUFFLED.reads),
        lambda: fcm.evaluate_groups(CELLS.kind, SHUFFLED.good, groups="donor.txt"),
        lambda: fcm.evaluate_groups(CELLS.kind, "good.txt", groups=SHUFFLED.donor),
        lambda: fcm.evaluate_many(CELLS.kind, ["runs.csv", SHUFFLED.good]),
        lambda: fcm.evaluate_many("kind.txt", [CELLS.good, SHUFFLED.good]),
    ]:
        with pytest.raises(ValueError, match="different indexes"):
            call()


def test_weights_by_id_go_with_columns_of_one_file():
    expected = fcm.evaluate(CELLS.kind, CELLS.good, sample_weight=CELLS.reads)
    both = "cells.csv:kind", "cells.csv:good"
    for weights in SHUFFLED.reads, SHUFFLED.reads.to_dict(), CELLS.reads.to_numpy():
        assert fcm.evaluate(*both, sample_weight=weights) == expected
        assert fcm.pairwise_scores(both, sample_weight=weights)[0, 1] == expected["ari"]


def test_rows_that_were_spilled_come_back_in_their_order():
    run = fcm.read("runs.csv", label_column=["good"], memory_limit="1KB")
    assert run.to_pandas().index.tolist() == SHUFFLED.index.tolist()
    assert np.array_equal(fcm.relabel("truth.csv", run), fcm.relabel("truth.csv", "runs.csv:good"))


@pytest.mark.parametrize("groups", [None, CELLS.donor.to_numpy()])
def test_a_column_of_ids_is_no_run(groups):
    np.savetxt("kind.txt", KINDS, "%d")
    for truth in "kind.txt", KINDS:
        with pytest.raises(ValueError, match="looks like ids"):
            fcm.evaluate_many(truth, CELLS[RUNS].reset_index(), groups=groups)


@pytest.mark.parametrize(
    "call",
    [
        "evaluate('truth.csv', [0])",
        "relabel('truth.csv', [0])",
        "stability('runs.csv')",
        "read('truth.csv').names",
    ],
)
def test_a_missing_extra_is_named(call):
    code = f"import sys; sys.modules['pyarrow'] = None; import fastcluster_metrics as f; f.{call}"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert said.splitlines()[-1].endswith('pip install ".[files]"')
