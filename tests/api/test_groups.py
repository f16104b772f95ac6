"""Each row of `evaluate_groups` is `evaluate` on that group."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import reference
import xarray as xr
from optional import torch

import fastcluster_metrics as fcm

RULES = "drop", "singletons", "cluster"


def check(board, groups, **options):
    """`groups` has the true labels, the predicted ones and the weights of each, by name."""
    assert board.names == tuple(groups)
    for row, (name, (true, pred, weights)) in enumerate(groups.items()):
        found = {metric: board[metric][row] for metric in board}
        try:
            expected = fcm.evaluate(true, pred, sample_weight=weights, metrics=board, **options)
        except ValueError as error:
            assert board.errors[name] == str(error)
            assert np.isnan([*found.values(), board.coverage[row]]).all()
            assert board.n_items[row] == 0
        else:
            reference.assert_close(found, expected)
            assert (board.n_items[row], board.coverage[row]) == (
                expected.n_items,
                expected.coverage,
            )
            assert name not in board.errors


def split(true, pred, groups, weights=None):
    masks = {name: groups == name for name in np.unique(groups).tolist()}
    return {
        name: (true[own], pred[own], None if weights is None else weights[own])
        for name, own in masks.items()
    }


@pytest.mark.parametrize("seed", range(54))
def test_random_groups_under_every_policy(seed):
    rng = np.random.default_rng(seed)
    groups = np.minimum(rng.geometric(0.15, 150), 14) * rng.choice([1, -7, 2**40])
    true = rng.integers(-2, rng.choice([1, 3, 40]), 150)
    pred = np.where(rng.random(150) < rng.choice([0.2, 0.9]), rng.integers(-2, 5, 150), true)
    true = np.ma.array(true * rng.choice([1, 1, 2**50]), mask=rng.random(150) < 0.05)
    pred = np.where(rng.random(150) < 0.05, None, pred.astype(str))
    weights = [None, rng.integers(0, 3, 150), rng.integers(0, 2**40, 150)][seed % 3]
    options = {
        "noise_true": [-1, -2],
        "noise_pred": ["-1", "-2"],
        "unassigned": (RULES[seed // 3 % 3], RULES[seed // 9 % 3]),
        "average_method": reference.AVERAGE_METHODS[seed % 4],
        "base": 2,
    }
    board = fcm.evaluate_groups(
        true, pred, groups=groups, metrics="all", sample_weight=weights, **options
    )
    check(board, split(true, pred, groups, weights), **options)


def test_every_pair_of_labellings_of_three_items_matches_the_reference():
    labellings = np.array(list(np.ndindex(3, 3, 3)))
    true, pred = labellings.repeat(27, axis=0), np.tile(labellings, (27, 1))
    board = fcm.evaluate_groups(true, pred, metrics="all")
    for row in range(0, len(true), 4):
        found = {name: board[name][row] for name in board}
        reference.assert_close(found, reference.scores(true[row], pred[row]))


def test_long_groups_with_many_sizes():
    rng = np.random.default_rng(0)
    true, other = rng.zipf(1.3, (2, 200_000)) % 3000
    pred, groups = np.where(rng.random(len(true)) < 0.3, other, true), rng.zipf(2, len(true)) % 5
    check(fcm.evaluate_groups(true, pred, groups=groups, metrics="all"), split(true, pred, groups))


def test_order_names_and_threads_change_no_bit():
    rng = np.random.default_rng(0)
    true, pred, groups = rng.integers(0, 30, (3, 5000))
    order, names = rng.permutation(5000), rng.permutation(30)
    one = fcm.evaluate_groups(true, pred, groups=groups, metrics="all", n_threads=1)
    other = fcm.evaluate_groups(
        names[true][order], names[pred][order].astype(str), groups=groups[order], metrics="all"
    )
    assert one.to_pandas().equals(other.to_pandas())


MASKS = np.random.default_rng(0).integers(0, 4, (2, 5, 6, 7))
MASKS[0, 3] = 0
FOREGROUND = {"noise_true": 0, "unassigned": "drop"}


@pytest.mark.parametrize(
    "held_as",
    [
        np.asarray,
        np.asfortranarray,
        torch.tensor,
        list,
        np.ndarray.tolist,
        lambda x: list(torch.tensor(x)),
        lambda x: x.astype(np.uint8),
        lambda x: x.astype(np.uint64),
    ],
)
def test_the_first_axis_has_the_groups(held_as):
    true, pred = MASKS
    board = fcm.evaluate_groups(held_as(true), held_as(pred), **FOREGROUND)
    check(board, {x: (true[x], pred[x], None) for x in range(5)}, **FOREGROUND)
    assert list(board.errors) == [3]
    assert board.best("ari") != 3  # Groups have different items anyway, so there is no warning.


def test_a_list_of_labellings_of_any_sizes_and_kinds():
    true = [
        MASKS[0, 0],
        [1, "one", 1, np.nan],
        pd.Series([2**60, 2**60 + 1, None], dtype="Int64"),
        [],
    ]
    pred = [np.ma.masked_equal(MASKS[1, 0], 1), [0, 0, 1, 1], pd.Series([1, 1, 2]), []]
    weights = [MASKS[1, 1], [1, 2, 3, 4], [1, 1, 1], []]
    board = fcm.evaluate_groups(true, pred, sample_weight=weights, unassigned="singletons")
    check(board, dict(enumerate(zip(true, pred, weights, strict=True))), unassigned="singletons")


def test_a_group_for_each_image():
    (true, pred), patients = MASKS, np.array(list("babab"))
    check(fcm.evaluate_groups(true, pred, groups=patients), split(true, pred, patients))


def test_groups_join_by_id_and_a_dropped_item_needs_none():
    frame = pd.DataFrame({"true": [0, 0, 1, 0, 1, 1], "donor": list("yyyxxx")}, list("abcdef"))
    pred = dict(zip("gfedcba", [9, 1, 1, 1, 2, 3, 3], strict=True))
    board = fcm.evaluate_groups(frame.true, pred, groups=frame.donor[::-1], unassigned="drop")
    assert board["ari"].tolist() == [0, 1]
    assert board.to_pandas(details=True).index.name == "donor"
    assert pickle.loads(pickle.dumps(board)).names == ("x", "y")
    with pytest.raises(ValueError, match="1 of the items to score have no group"):
        fcm.evaluate_groups(frame.true, pred, groups=frame.donor, unassigned="singletons")


def test_all_groups_may_have_nothing_to_score():
    board = fcm.evaluate_groups(np.zeros((2, 3)), np.ones((2, 3)), metrics="all", **FOREGROUND)
    assert all("all 3 were dropped" in board.errors[image] for image in (0, 1))


@pytest.mark.parametrize(
    ("true", "pred", "groups", "words"),
    [
        ([0, 1], [0, 1], None, "Pass groups="),
        ([0, 1], [0, 1], [0], "true and groups differ in length"),
        ([0, 1], [0, 1], [0, None], "no group"),
        ([0, 1], [0, 1], [None, None], "no group"),
        ([0, None], [0, 1], [0, 1], "unassigned"),
        ([], [], [], "no items"),
        (MASKS[0], MASKS[1], np.arange(6), "differ in shape"),
        ([[0, 1], [0]], [[0], [0, 1]], None, r"true\[0\] and pred\[0\] differ"),
        ([[0, 1], [0]], [[0, 1]], None, "differ in length"),
        ([{"a": 0}], [{"a": 0}], None, "groups= by id"),
        (pd.Series([0, 1]), pd.Series([0, 1]), pd.Series([0, 1], [1, 0]), "different indexes"),
        ([pd.Series([0, 1])], [pd.Series([0, 1], [1, 0])], None, "different indexes"),
    ],
)
def test_bad_groups(true, pred, groups, words):
    with pytest.raises(ValueError, match=words):
        fcm.evaluate_groups(true, pred, groups=groups)


def test_a_list_of_images_with_groups():
    true, pred = [[[0, 0], [1, 1]], [0, 1, 1], [2, 2]], [[[5, 5], [6, 6]], [5, 5, 6], [7, 8]]
    flat = [0, 0, 1, 1, 0, 1, 1, 2, 2], [5, 5, 6, 6, 5, 5, 6, 7, 8]
    expected = fcm.evaluate_groups(*flat, groups=list("bbbbaaabb")).to_pandas()
    for groups in list("bab"), [[["b"] * 2] * 2, ["a"] * 3, ["b"] * 2]:
        assert fcm.evaluate_groups(true, pred, groups=groups).to_pandas().equals(expected)
    with pytest.raises(ValueError, match="groups"):
        fcm.evaluate_groups(true, pred, groups=["a", "b"])
    with pytest.raises(TypeError, match="pred must be"):
        fcm.evaluate_groups(true, None)


def test_arrow_s_nulls_stay_null_in_a_list():
    names = pa.chunked_array([pa.array(["a", None, "b"]).dictionary_encode()])
    for true in names, pa.array([2**60, None, 2**60 + 1]):
        board = fcm.evaluate_groups([true], [[0, 1, 1]], unassigned="drop")
        assert (board["ari"][0], board.n_items[0]) == (1, 2)


def test_groups_along_a_later_dimension_are_refused():
    images = xr.DataArray(np.zeros((2, 2, 2), int), dims=["y", "x", "image"])
    with pytest.raises(ValueError, match="transpose"):
        fcm.evaluate_groups(images, images, groups=xr.DataArray(["a", "b"], dims="image"))
