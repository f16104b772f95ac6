"""Bad input is refused with a message that names the argument, the cause and the remedy."""

import datetime
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from optional import pl

import fastcluster_metrics as fcm

REFUSAL = (ValueError, TypeError)
LABELS = [0, 0, 1]
each_entry_point = pytest.mark.parametrize("function", [fcm.evaluate, fcm.contingency])


def mentioning(*words):
    """A pattern for a message with a word that starts with each of these, in any order."""
    return "(?s)" + "".join(rf"(?=.*(?<!\w){re.escape(str(word))})" for word in words)


@each_entry_point
def test_unequal_lengths(function):
    with pytest.raises(ValueError, match=mentioning("true", "pred", 13, 17)):
        function([0] * 13, [0] * 17)


def test_the_drop_ins_use_their_own_argument_names():
    with pytest.raises(ValueError, match=mentioning("labels_true", "labels_pred", 13, 17)):
        fcm.adjusted_rand_score([0] * 13, [0] * 17)


@each_entry_point
@pytest.mark.parametrize("shape", [(3, 2), (6,), (1, 2, 3)])
def test_unequal_shapes(function, shape):
    with pytest.raises(ValueError, match=mentioning("true", "pred", "shape")):
        function(np.arange(6).reshape(2, 3), np.arange(6).reshape(shape))


@each_entry_point
@pytest.mark.parametrize(
    "nested", [[[0, 1], [2, 3]], [[0], [1, 2]], [0, [1]], [{0}, {1}], [np.arange(2), np.arange(2)]]
)
def test_nested_lists(function, nested):
    with pytest.raises(REFUSAL, match=mentioning("true")):
        function(nested, nested)


@each_entry_point
@pytest.mark.parametrize(
    "pred",
    [
        [0, 1, np.inf],
        ["a", "b", -np.inf],
        np.array([0, np.nan, -np.inf]),
        np.array([0, 1, np.inf], dtype=np.float32),
        pd.Categorical([0, 1, np.inf]),
    ],
)
def test_infinite_labels(function, pred):
    with pytest.raises(ValueError, match=mentioning("pred", "inf")):
        function(LABELS, pred)


@pytest.mark.parametrize(
    "pred",
    [
        [datetime.date(2020, 1, 1)] * 3,
        np.array(["2020-01-01"] * 3, dtype="datetime64[ns]"),
        np.array([1, 2, 3], dtype="timedelta64[ns]"),
        pd.Series(pd.date_range("2020-01-01", periods=3)),
        pl.Series([datetime.date(2020, 1, 1)] * 3),
        pa.array([1, 2, 3], type=pa.timestamp("ns")),
        pd.Series([(0, 1), (0, 1), (1, 1)]),
        pd.cut([1, 2, 3], 2),
        [1j, 2j, 3j],
        np.array([1j, 2j, 3j]),
        [0, 1, object()],
    ],
)
def test_labels_that_are_neither_numbers_nor_text(pred):
    with pytest.raises(TypeError, match=mentioning("pred")):
        fcm.evaluate(LABELS, pred)


@each_entry_point
@pytest.mark.parametrize(
    "true",
    [
        b"aab",
        {0, 1, 2},
        3,
        None,
        np.array(3),
        pd.DataFrame({"label": LABELS}),
        pl.DataFrame({"label": LABELS}),
    ],
)
def test_things_that_are_no_sequence_of_labels(function, true):
    with pytest.raises(REFUSAL, match=mentioning("true")):
        function(true, LABELS)


@each_entry_point
def test_a_mapping_beside_a_list(function):
    with pytest.raises(REFUSAL, match=mentioning("pred", "align")):
        function({"a": 0, "b": 1}, [0, 1])


@each_entry_point
def test_series_with_different_indexes(function):
    with pytest.raises(ValueError, match=mentioning("true", "pred", "index")):
        function(pd.Series(LABELS), pd.Series(LABELS, index=[2, 1, 0]))


@pytest.mark.parametrize("side", ["true", "pred"])
@pytest.mark.parametrize("missing", [None, np.nan, -1])
def test_unassigned_items_without_a_policy(side, missing):
    labels = {"true": [0] * 20, "pred": [0] * 20, side: [0] * 7 + [missing] * 13}
    words = mentioning(side, 13, "unassigned", "drop", "singletons", "cluster")
    with pytest.raises(ValueError, match=words):
        fcm.evaluate(labels["true"], labels["pred"], **{f"noise_{side}": -1})


def test_a_policy_for_one_side_does_not_cover_the_other():
    with pytest.raises(ValueError, match=mentioning("pred", "unassigned")):
        fcm.evaluate([0, None, 1], [0, 0, None], unassigned=("drop", "raise"))


@pytest.mark.parametrize(("pred", "noise"), [(["a", "b", "-1"], -1), ([0, 1, -1], "-1")])
def test_a_noise_label_of_the_wrong_kind(pred, noise):
    with pytest.raises(REFUSAL, match=mentioning("noise_pred")):
        fcm.evaluate(LABELS, pred, noise_pred=noise, unassigned="drop")


def test_adding_a_table_of_text_to_one_of_numbers():
    with pytest.raises(REFUSAL, match=mentioning("pred")):
        fcm.contingency([0], [1]) + fcm.contingency([0], ["1"])


def test_adding_past_the_largest_total():
    table = fcm.Contingency.from_counts([[2**62 - 1]])
    with pytest.raises(ValueError, match="62"):
        table + table


@pytest.mark.parametrize(("typo", "nearest"), [("purety", "purity"), ("vmeasure", "v_measure")])
def test_an_unknown_metric_suggests_the_nearest_names(typo, nearest):
    with pytest.raises(ValueError, match=mentioning("metric", typo, nearest)):
        fcm.evaluate(LABELS, LABELS, metrics=["ari", typo])


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("metrics", 3),
        ("metrics", [None]),
        ("average_method", "mean"),
        ("average_method", None),
        *[("base", base) for base in (1, 0, -2, np.nan, np.inf, "2")],
        *[("unassigned", policy) for policy in ("ignore", None, ("drop",), ("drop", "ignore"))],
        ("noise_pred", [[-1, 0]]),
        *[("n_threads", count) for count in (0, 1.5, "2")],
    ],
)
def test_bad_options(option, value):
    with pytest.raises(REFUSAL, match=mentioning(option)):
        fcm.evaluate(LABELS, LABELS, **{option: value})


def test_evaluate_on_no_items():
    with pytest.raises(ValueError, match="item"):
        fcm.evaluate([], [])
    with pytest.raises(ValueError, match="item"):
        fcm.evaluate(fcm.contingency([], []))


def test_evaluate_when_every_item_is_dropped():
    with pytest.raises(ValueError, match="drop"):
        fcm.evaluate([0, None], [None, 0], unassigned="drop")


def test_evaluate_takes_two_labellings_or_one_table():
    with pytest.raises(TypeError, match=mentioning("pred")):
        fcm.evaluate(LABELS)
    with pytest.raises(TypeError, match="Contingency"):
        fcm.evaluate(fcm.contingency(LABELS, LABELS), LABELS)


def test_best_match_takes_a_table():
    with pytest.raises(TypeError, match=r"[Cc]ontingency"):
        fcm.best_match([[1, 0], [0, 1]])


@pytest.mark.parametrize("convert", [list, np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize("count", [-1, 0.5, np.nan, np.inf])
def test_counts_that_are_not_natural_numbers(convert, count):
    with pytest.raises(ValueError, match=mentioning("counts")):
        fcm.Contingency.from_counts(convert([[3, count], [0, 2]]))


@pytest.mark.parametrize("counts", [3, [1, 2], [[[1]]], [[1, 2], [3]], [["1", "2"]], [[1, None]]])
def test_counts_that_are_no_matrix_of_numbers(counts):
    with pytest.raises(REFUSAL, match=mentioning("counts")):
        fcm.Contingency.from_counts(counts)


@pytest.mark.parametrize(
    "counts",
    [
        [[2**62, 1]],
        [[2**62, 2**62], [2**62, 2**62 + 1]],  # The total wraps to 1 in 64 bits.
        [[2**70]],
        [[1e30]],
        np.array([[2**64 - 1, 2]], dtype=np.uint64),
    ],
)
def test_totals_that_are_too_large(counts):
    with pytest.raises(ValueError, match="62"):
        fcm.Contingency.from_counts(counts)


@pytest.mark.parametrize("argument", ["true_clusters", "pred_clusters"])
@pytest.mark.parametrize(
    "clusters", [["a"], [0, 1, 2], ["a", "a"], [1, 1.0], [0, None], [0, np.nan]]
)
def test_cluster_labels_that_do_not_name_each_cluster_once(argument, clusters):
    with pytest.raises(ValueError, match=mentioning(argument)):
        fcm.Contingency.from_counts([[1, 2], [3, 4]], **{argument: clusters})


def test_fractional_labels_warn_in_the_drop_ins():
    with pytest.warns(UserWarning, match=mentioning("labels_true", "measurement")) as caught:
        assert fcm.adjusted_rand_score([0.25, 0.25, 0.75], LABELS) == 1.0
    assert [warning.filename for warning in caught] == [__file__]


def test_ordinary_binary_images_do_not_warn(recwarn):
    image = np.array([[0, 1, 1], [0, 0, 1], [0, 0, 0]])
    fcm.evaluate(image, image.T)
    assert not recwarn


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda: fcm.best_match(LABELS, LABELS), "best_match(contingency(true, pred))"),
        (lambda: fcm.per_cluster(LABELS, LABELS), "per_cluster(contingency(true, pred))"),
        (lambda: fcm.rand_score([(0, 1), (2,)], [(0,), (1, 2)]), "from_clusters"),
        (lambda: fcm.evaluate([[0, 1], [2]], [[0], [1, 2]]), "from_clusters"),
        (lambda: fcm.evaluate([{0, 1}, {2}], [{0}, {1, 2}]), "from_clusters"),
        (lambda: fcm.from_clusters([[[0, 1]], [[2, 3]]]), "tuple"),
        (lambda: fcm.silhouette_samples(np.eye(3), LABELS, noise=-1), "evaluate_internal"),
    ],
)
def test_a_wrong_call_names_the_right_one(call, remedy):
    with pytest.raises(TypeError, match=re.escape(remedy)):
        call()


@pytest.mark.parametrize("name", ["adjusted_wallace", "f_measure", "nmd", "rmi"])
def test_another_measure_is_not_offered_as_a_correction(name):
    with pytest.raises(ValueError, match="Choose from"):
        fcm.evaluate(LABELS, LABELS, metrics=name)


def test_a_drop_in_suggests_evaluate_only_where_that_works():
    column = np.array(LABELS)[:, None]
    with pytest.raises(ValueError, match=r"\.ravel\(\)\.$"):
        fcm.adjusted_rand_score(column, LABELS)
    with pytest.raises(ValueError, match="or use evaluate"):
        fcm.adjusted_rand_score(column, column)
    assert fcm.evaluate(column, column)["ari"] == 1
