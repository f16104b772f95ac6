"""The sums of a bucket, against a Counter."""

from collections import Counter

import numpy as np
import pytest

from fastcluster_metrics._kernels import sorting


@pytest.mark.parametrize("order", [np.asarray, np.sort])
@pytest.mark.parametrize("n_items", [1, 3, 70, 5000])
@pytest.mark.parametrize(
    ("key_bits", "weight_bits"), [(0, None), (0, 20), (11, None), (33, 30), (60, None), (60, 3)]
)
def test_counts_may_outgrow_the_bits_beside_their_keys(key_bits, weight_bits, n_items, order):
    rng, shift = np.random.default_rng(0), weight_bits or 0
    common = np.array([0, 2**key_bits - 1, *rng.integers(0, 2**key_bits, n_items // 9)])
    keys, weights = order(rng.choice(common, n_items)), rng.integers(0, 2**shift, n_items)
    edges = np.array([0, n_items // 3, n_items // 3, n_items])
    expected = Counter()
    for item, key in enumerate(keys.tolist()):
        bucket = 0 if item < edges[1] else 2
        expected[bucket << key_bits | key] += int(weights[item]) if weight_bits else 1
    found, counts = np.empty((2, n_items), np.int64)
    records = keys << shift | weights
    length = sorting.sum_buckets(records, edges, key_bits, weight_bits, (found, counts))
    pairs = zip(found[:length].tolist(), counts[:length].tolist(), strict=True)
    assert list(pairs) == sorted((+expected).items())
