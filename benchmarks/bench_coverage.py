"""How often the intervals hold the mean score, in simulation. It writes the docs' tables."""

import warnings
from functools import partial

import numpy as np
import report

import fastcluster_metrics as fcm

PAGE = report.PAGE.with_name("error-bars.md")
METRICS = ["ari", "ami", "nmi", "acc", "vi", "pair_f1", "bcubed_f1"]
N_SAMPLES = 1000
MOST_FALSE = 8  # per cent of comparisons of equal runs, wherever there is a target


def items(n_items, n_clusters, sizes="uniform", noise=0.3, *, rng):
    """A truth, two equally good runs and no groups. Each run redraws a share of the items."""
    weights = np.ones(n_clusters) if sizes == "uniform" else 1 / np.arange(1, n_clusters + 1)
    true, *others = rng.choice(n_clusters, (3, n_items), p=weights / weights.sum())
    return true, *np.where(rng.random((2, n_items)) < noise, others, true), None


def clusters(n_clusters, draw_sizes, *, rng):
    """Each run merges a tenth of the clusters into others, and splits a fifth."""
    true = np.repeat(np.arange(n_clusters), draw_sizes(rng, n_clusters))

    def run():
        own = np.arange(n_clusters)
        merged = np.where(rng.random(n_clusters) < 0.1, rng.permutation(own), own)
        leaves = (rng.random(n_clusters) < 0.2)[true] & (rng.random(len(true)) < 0.5)
        return np.where(leaves, n_clusters + true, merged[true])

    return true, run(), run(), None


def donors(n_donors, *, rng):
    """100 items in 5 classes from each donor, on whom each run has an error rate of its own."""
    groups = np.arange(100 * n_donors) // 100
    true, *others = rng.integers(0, 5, (3, len(groups)))
    is_redrawn = rng.random((2, len(groups))) < rng.beta(3, 7, (2, n_donors))[:, groups]
    return true, *np.where(is_redrawn, others, true), groups


def entities(rng, count):
    return 1 + rng.poisson(1.5, count)


def identities(rng, count):
    return 1 + rng.poisson(19, count)


def heavy_tailed(rng, count):
    return np.minimum(1 + rng.pareto(1.2, count), 1000).astype(int)


# What is sampled, how, the unit, and the least coverage in per cent if there is a target.
GRID = [
    (f"{n:,} items, {k} {name} clusters", partial(items, n, k, sizes), "items", 92)
    for n in (100, 1000, 100_000)
    for k in (3, 20, 300)
    for name, sizes in (("even", "uniform"), ("Zipf", "zipf"))
]
REGIMES = [
    *GRID,
    ("100 items, 3 clusters, 1% redrawn", partial(items, 100, 3, noise=0.01), "items", None),
    ("1,000 items, 20 clusters, at chance", partial(items, 1000, 20, noise=1), "items", None),
    ("100 entities of 2.5 items", partial(clusters, 100, entities), "clusters", 93),
    ("3,000 entities of 2.5 items", partial(clusters, 3000, entities), "clusters", 93),
    ("30 identities of 20 items", partial(clusters, 30, identities), "clusters", 93),
    ("300 identities of 20 items", partial(clusters, 300, identities), "clusters", 93),
    *((f"{n} donors", partial(donors, n), "groups", 90) for n in (3, 10, 60)),
]
FAILURES = [
    ("300 identities, with the wrong unit", partial(clusters, 300, identities), "items", None),
    ("10 donors, with the wrong unit", partial(donors, 10), "items", None),
    ("300 clusters of heavy-tailed sizes", partial(clusters, 300, heavy_tailed), "clusters", None),
    ("100 items, 3,000 clusters: few pairs", partial(items, 100, 3000), "items", None),
    ("1,000 items, 2 clusters, at chance", partial(items, 1000, 2, noise=1), "items", None),
]


def row(title, sample, unit, least):
    rng, bounds, p_values, n_warned = np.random.default_rng(0), [], [], 0
    for _ in range(N_SAMPLES):
        true, a, b, groups = sample(rng=rng)
        options = {"metrics": METRICS, "unit": unit, "groups": groups if unit == "groups" else None}
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            bounds.append(
                [(x.low, x.value, x.high) for x in fcm.intervals(true, a, **options).values()]
            )
            n_warned += bool(caught)
            p_values.append([x.p_value for x in fcm.compare(true, a, b, **options).values()])
    low, value, high = np.transpose(bounds)
    mean = value.mean(axis=1, keepdims=True)
    covered = 100 * ((low <= mean) & (mean <= high)).mean(axis=1)
    false = 100 * (np.array(p_values) < 0.05).mean(axis=0).max()
    numbers = [*(f"{x:.1f}" for x in (*covered, false)), f"{100 * n_warned / N_SAMPLES:.0f}"]
    is_met = least is None or (covered.min() >= least and false <= MOST_FALSE)
    return f"| {' | '.join([title, unit, *numbers])} |", is_met


def write(section, regimes):
    """Returns the rows that miss their targets."""
    header, rows = ["Test set", "Unit", *METRICS, "False", "Warned"], [row(*x) for x in regimes]
    lines = [f"| {' | '.join(header)} |", "|---" * len(header) + "|", *(line for line, _ in rows)]
    report.replace(PAGE, section, "\n".join(lines))
    return [line for line, is_met in rows if not is_met]


def test_coverage():
    write("failures", FAILURES)
    assert not write("coverage", REGIMES)


def test_a_best_run_is_kept():
    rng, n_kept = np.random.default_rng(0), 0
    for _ in range(N_SAMPLES):
        true, *others = rng.integers(0, 5, (11, 1000))
        runs = np.where(rng.random((10, 1000)) < 0.3, others, true)
        n_kept += 0 in fcm.contenders(true, runs, unit="items")
    share = 100 * n_kept / N_SAMPLES
    text = (
        f"Of ten equally good runs on 1,000 items, a given one was kept {share:.1f}% of the time."
    )
    report.replace(PAGE, "kept", text)
    assert share >= 93
