"""A weight is a repeat count."""

import numpy as np
import pandas as pd
import pytest

import fastcluster_metrics as fcm

LONG = 140_000  # Weights of this many items are checked inside the counting kernel.


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32, np.uint64, np.float32, float, object])
def test_any_number_type(dtype):
    true, pred, weights = np.random.default_rng(0).integers(0, 2, (3, LONG))
    table = fcm.contingency(true, pred, sample_weight=weights.astype(dtype))
    assert table == fcm.contingency(true.repeat(weights), pred.repeat(weights))


@pytest.mark.parametrize("n_items", [5, LONG])
def test_zero_weights_leave_no_trace(n_items):
    true, weights = ["gone", None, *["a"] * n_items], [0, 0, *[1] * n_items]
    pred = np.r_[2**60, 7, np.zeros(n_items, int)]
    assert fcm.contingency(true, pred, sample_weight=weights) == fcm.contingency(true[2:], pred[2:])
    assert fcm.contingency(true, pred, sample_weight=0 * pred) == fcm.contingency([], [])


@pytest.mark.parametrize("n_items", [3, LONG])
@pytest.mark.parametrize("n_clusters", [2, LONG])
@pytest.mark.parametrize("bad", [-1, -1.0, 0.5, np.nan, np.inf, 2**62, 1e19, np.uint64(2**63)])
def test_a_bad_weight_is_refused(n_items, n_clusters, bad):
    labels, weights = np.arange(n_items) % n_clusters, np.ones(n_items, type(bad))
    weights[1] = bad
    with pytest.raises(ValueError, match="sample_weight"):
        fcm.evaluate(labels, labels, sample_weight=weights)


@pytest.mark.parametrize("bad", [[1], [1, None], ["1", "2"], 2, [[1, 1]], pd.array([1, None])])
def test_what_is_no_weight_for_each_item_is_refused(bad):
    with pytest.raises(ValueError, match="sample_weight"):
        fcm.evaluate([0, 1], [0, 1], sample_weight=bad)


@pytest.mark.parametrize("n_items", [2, LONG])
def test_the_total_may_reach_2_to_the_62_but_not_wrap(n_items):
    labels, weights = np.zeros(n_items, int), np.ones(n_items, int)
    weights[0] = 2**62 - n_items + 1
    assert fcm.contingency(labels, labels, sample_weight=weights).n_items == 2**62
    with pytest.raises(ValueError, match=r"2\*\*62"):
        fcm.contingency(labels, labels, sample_weight=np.full(n_items, 2**62))


def test_a_large_integer_beside_a_float_is_not_rounded():
    assert fcm.contingency([0, 0], [0, 0], sample_weight=[2**53 + 1, 2.0]).n_items == 2**53 + 3


def test_a_table_takes_no_weights():
    with pytest.raises(ValueError, match="sample_weight"):
        fcm.evaluate(fcm.contingency([0], [0]), sample_weight=[2])
