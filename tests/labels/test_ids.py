"""Pairing by id."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import fastcluster_metrics as fcm

TRUTH = dict(zip("abcdef", [0, 0, 0, 1, 1, 1], strict=True))
PARTIAL = dict(zip("edba", "yyxx", strict=True))


def series(labels, index):
    return pd.Series(labels, index=list(index))


@pytest.mark.parametrize("form", [dict, pd.Series])
@pytest.mark.parametrize(
    ("policy", "ari"), [("drop", 1), ("singletons", 0.375), ("cluster", 8 / 33)]
)
def test_an_absent_id_is_unassigned(form, policy, ari):
    scores = fcm.evaluate(form(TRUTH), form(PARTIAL), align="id", unassigned=policy)
    assert (scores["ari"], scores.coverage) == (ari, 4 / 6)


def test_series_in_another_order():
    true, pred = series([0, 0, 1, 1], "abcd"), series([0, 1, 0, 1], "acbd")
    with pytest.raises(ValueError, match="align"):
        fcm.evaluate(true, pred)
    assert fcm.evaluate(true, pred, align="id")["ari"] == 1.0
    assert fcm.evaluate(true, pred, align="position")["ari"] == -0.5
    assert fcm.evaluate(true.to_dict(), pred)["ari"] == 1.0


@pytest.mark.parametrize("seed", range(12))
def test_a_join_equals_looking_each_id_up(seed):
    rng = np.random.default_rng(seed)
    name = [int, str, lambda x: (x, "node"), lambda x: 2**53 + x][seed % 4]
    ids = [name(x) for x in range(60)]
    labels = [[-(2**63), 0, 5], ["a", None, "b"], [1.0, np.nan, 2.0]][seed % 3]
    true, pred = (
        {ids[x]: labels[rng.integers(3)] for x in rng.permutation(60)[:45]} for _ in range(2)
    )
    weights = {id_: int(rng.integers(3)) for id_ in [*ids, name(99)]}
    joined = list(true | pred)
    expected = fcm.contingency(
        *([side.get(id_) for id_ in joined] for side in (true, pred)),
        sample_weight=[weights[id_] for id_ in joined],
    )
    assert fcm.contingency(true, pred, sample_weight=weights) == expected
    true, pred, weights = map(pd.Series, (true, pred, weights))
    assert fcm.contingency(true, pred, sample_weight=weights, align="id") == expected
    stream = fcm.Accumulator()
    stream.update(true, pred, sample_weight=weights, align="id")
    assert stream.contingency() == expected


def test_large_ids_of_different_dtypes_stay_distinct():
    ids = np.array([2**60, 2**60 + 1])
    true, pred = pd.Series([0, 1], ids), pd.Series([1, 0], ids[::-1].astype(np.uint64))
    assert fcm.contingency(true, pred, align="id") == fcm.contingency([0, 1], [0, 1])


def test_a_repeated_id():
    with pytest.warns(UserWarning, match=r"pred repeats.*'a'"):
        assert fcm.contingency({"a": 0, "b": 1}, series([5, 6, 5], "aba")).n_items == 2
    with pytest.raises(ValueError, match=r"pred.*'a'.*two different labels"):
        fcm.contingency({"a": 0, "b": 1}, series([5, 6, 7], "aba"))


def test_unmatched_ids_are_reported_from_each_side():
    report = r"true not in pred: 2 \('c', 'f'\).*pred not in true: 1 \('z'\)"
    with pytest.raises(ValueError, match=report):
        fcm.evaluate(TRUTH, PARTIAL | {"z": "x"})


@pytest.mark.parametrize("policy", ["raise", "drop", "singletons", "cluster"])
@pytest.mark.parametrize("pred", [{"1": 0, "2": 0}, {}])
def test_no_shared_id_is_an_error(policy, pred):
    with pytest.raises(ValueError, match="share no id"):
        fcm.evaluate({1: 0, 2: 0}, pred, unassigned=policy)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([0], [0]), {"align": "id"}, "no ids"),
        ((TRUTH, TRUTH), {"sample_weight": [1] * 6}, "no ids in sample_weight"),
        ((TRUTH, TRUTH), {"sample_weight": {"a": 1}}, "needs a weight.*'b'"),
        ((TRUTH, TRUTH), {"sample_weight": dict.fromkeys(TRUTH, np.nan)}, "sample_weight"),
        (({None: 0, 1: 0}, {1: 0}), {}, "true has a null id"),
        ((series([0], [1.0]), series([0, 0], [1, np.nan])), {"align": "id"}, "pred has a null id"),
        ((series([0, 1], "ab"), [0, 1]), {"sample_weight": series([1, 2], "ba")}, "align"),
    ],
)
def test_what_cannot_be_joined(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        fcm.contingency(*arguments, **options)


def test_member_lists():
    assert fcm.from_clusters([["a", "b", "c", "a"], [], {"d"}]) == {"a": 0, "b": 0, "c": 0, "d": 2}
    assert fcm.from_clusters({"x": np.array([1, 2])}) == {1: "x", 2: "x"}
    with pytest.raises(ValueError, match=r"'b'.*0 and 1.*overlap='drop'"):
        fcm.from_clusters([["a", "b"], ["b"]])
    assert fcm.from_clusters([["a", "b"], ["b", "c"], ["b"]], overlap="drop") == {"a": 0, "c": 1}
    with pytest.raises(TypeError, match="collection of ids"):
        fcm.from_clusters(["ab", "cd"])


def test_a_multi_index_matches_whole_ids():
    index = pd.MultiIndex.from_product([[1, 2], [1, 2]], names=["x", "y"])
    true = pd.Series([0, 0, 1, 1], index)
    assert fcm.evaluate(true, true[::-1], align="id")["ari"] == 1
    with pytest.raises(ValueError, match="reorder_levels"):
        fcm.evaluate(true, true.swaplevel(), align="id")
    deeper = pd.Series([0, 0, 1, 1], pd.MultiIndex.from_product([[1, 2], [1, 2], [7]]))
    with pytest.raises(ValueError, match="share no id"):
        fcm.evaluate(true, deeper, align="id")


def test_a_sweep_by_id_with_weights_equals_evaluate():
    runs, weights = [PARTIAL, TRUTH | {"z": 3}], dict(zip("zfedcba", range(7), strict=True))
    options = {"unassigned": "singletons", "sample_weight": weights}
    expected = [fcm.evaluate(TRUTH, run, **options)["ari"] for run in runs]
    assert fcm.evaluate_many(TRUTH, iter(runs), **options)["ari"].tolist() == expected
    with pytest.raises(ValueError, match="needs a weight"):
        fcm.evaluate_many(TRUTH, runs, sample_weight={"a": 1}, on_error="nan")


@pytest.mark.parametrize("dtype", [object, "string[python]", "string[pyarrow]"])
def test_ids_that_differ_after_a_nul_stay_apart(dtype):
    true, pred = (pd.Series([0, 1], pd.Index(["b", x], dtype)) for x in ("a\0x", "a\0y"))
    scores = fcm.evaluate(true, pred, align="id", unassigned="singletons")
    assert (scores.n_items, scores.coverage) == (3, 0.5)


IMAGE = xr.DataArray(np.arange(16).reshape(4, 4) // 4, {"y": range(4), "x": range(4)})
ROW = xr.DataArray([0, 0, 0, 1, 1, 2], {"item": range(6)})


def test_an_xarray_variable_has_dimensions_but_no_coordinates():
    assert fcm.evaluate(IMAGE.variable, IMAGE)["ari"] == 1
    with pytest.raises(ValueError, match="different orders"):
        fcm.evaluate(IMAGE.variable, IMAGE.variable.T)


@pytest.mark.parametrize(
    "call",
    [
        lambda: fcm.evaluate(IMAGE, IMAGE.T, sample_weight=da.ones((4, 4), dtype=int)),
        lambda: fcm.evaluate(iter([IMAGE, IMAGE]), IMAGE.T.expand_dims(z=2)),
        lambda: fcm.evaluate(IMAGE.stack(z=("y", "x")), IMAGE.stack(z=("x", "y"))),
        lambda: fcm.evaluate(IMAGE.to_series(), IMAGE.T.to_series()),
        lambda: fcm.evaluate_internal(ROW.expand_dims("feature", 1), ROW[::-1]),
        lambda: fcm.evaluate_internal(
            dd.from_pandas(ROW.to_series().to_frame(), 2), ROW.to_series()[::-1]
        ),
    ],
)
def test_another_order_is_refused_on_every_path(call):
    with pytest.raises(ValueError, match=r"different (orders|indexes)"):
        call()


@pytest.mark.parametrize("series", [ROW.to_series(), dd.from_pandas(ROW.to_series(), 2)])
def test_an_xarray_beside_a_series_with_another_order_is_refused(series):
    with pytest.raises(ValueError, match=r"different orders|different coordinates"):
        fcm.evaluate(ROW[::-1], series)
