"""Every branch of the expected mutual information, to a relative error near rounding."""

import mpmath
import numpy as np
import pytest
import reference

import fastcluster_metrics as fcm
from fastcluster_metrics._context import Context
from fastcluster_metrics._metrics import chance

HUGE = 2**61


def mean_deviance(a, b, n):
    """E[x log(x/m)], over 14 standard deviations and 40 more terms each way."""
    with mpmath.workdps(90):
        mean = mpmath.mpf(a) * b / n
        reach = 40 + int(14 * mpmath.sqrt(mean * (n - a) * (n - b)) / n)
        overlaps = range(max(1, a + b - n, int(mean) - reach), min(a, b, int(mean) + reach) + 1)

        def log_choose(whole, part):
            log_gamma = mpmath.loggamma
            return log_gamma(whole + 1) - log_gamma(part + 1) - log_gamma(whole - part + 1)

        ways = log_choose(n, b)
        return float(
            sum(
                x
                * mpmath.log(x / mean)
                * mpmath.exp(log_choose(a, x) + log_choose(n - a, b - x) - ways)
                for x in overlaps
            )
        )


BRANCHES = {
    "one cluster": (50, 7, 50),
    "rare": (30, 40, 5000),
    "rare, mean near 1": (999, 1000, 10**6),
    "rare singletons": (1, 1, HUGE),
    "walked": (300, 200, 5000),
    "walked, whole support": (3, 4, 9),
    "walked, just under the switch": (20_000, 20_000, 10**6),
    "walked, true complemented": (4900, 200, 5000),
    "walked, pred complemented": (2000, 4000, 5000),
    "walked, both complemented": (4000, 4500, 5000),
    "walked, a singleton against nearly all": (1, HUGE - 3, HUGE),
    "walked, two giants": (HUGE - 5, HUGE - 9, HUGE),
    "walked, half against a few": (HUGE // 2, 11, HUGE),
    "sampled, just over the switch": (20_500, 20_500, 10**6),
    "sampled, halves": (3300, 3300, 6600),
    "sampled, complemented": (900_000, 990_000, 10**6),
    "sampled, huge": (2**35, 2**36, HUGE),
}


@pytest.mark.parametrize("branch", BRANCHES)
def test_term_matches_the_definition(branch):
    a, b, n = BRANCHES[branch]
    ((term,),) = chance.pair_terms(np.array([a]), np.array([b]), n, Context())
    assert term == pytest.approx(mean_deviance(a, b, n), rel=2e-14, abs=1e-70)


@pytest.mark.parametrize(
    "logs",
    [
        (0, 9),
        (0, 12),
        (0, 15),
        (0, 18),
        (4.86, 5.15),
        (4.86, 8.3),
        (9, 9.01),
        (9, 9.6),
        (33, 33 + 1e-12),
    ],
)
def test_condensed_sizes_sum_as_all_sizes_do(logs):
    rng = np.random.default_rng(0)
    sizes = np.unique(np.exp(rng.uniform(*logs, 900)).astype(np.int64))
    times = rng.integers(1, 9, len(sizes))
    n_items = int(sizes @ times)
    others = np.array([1, 2, 77, n_items // 1000, n_items // 3, n_items - 5])
    nodes, weights = chance.condense(sizes, times, n_items)
    assert len(nodes) < len(sizes)
    np.testing.assert_allclose(
        weights @ chance.pair_terms(nodes, others, n_items, Context(2)),
        times @ chance.pair_terms(sizes, others, n_items, Context(1)),
        rtol=2e-14,
    )


def test_a_crowded_octave_matches_the_reference():
    sizes = list(range(128, 256, 3))
    counts = np.array([[size - 5, 4, 1] for size in sizes])
    expected = reference.expected_mutual_information(sizes, counts.sum(axis=0).tolist())
    actual = fcm.expected_mutual_information(counts, sum(sizes))
    assert actual == pytest.approx(float(expected), rel=2e-14, abs=0)
