"""Error bars, against deleting each unit and scoring the rest."""

import dataclasses
import math
import pickle
import re
import warnings

import numpy as np
import pandas as pd
import pytest
import reference
from scipy.optimize import linear_sum_assignment

import fastcluster_metrics as fcm
from fastcluster_metrics._context import Context
from fastcluster_metrics._inference import by_items, comparison, triples
from fastcluster_metrics._inference.folds import assign_folds
from fastcluster_metrics._registry import METRICS
from fastcluster_metrics._scoring.request import Request, policies_of

pytestmark = pytest.mark.filterwarnings("ignore:.*(too narrow|untested)")

FIVE = ["ari", "ami", "nmi", "acc", "vi"]
MATCHED = [name for name in METRICS if METRICS[name].needs == "matching"]
RESCORED = [name for name in METRICS if METRICS[name].needs == "sums"]
RULES = ["drop", "singletons", "cluster"]
NOISY = {"noise_true": -1, "noise_pred": -1}
ITEMS = {"unit": "items"}
counts = fcm.Contingency.from_counts

KNOWN = [
    (
        [counts([[30, 10], [20, 40]])],
        {},
        [
            (0.1517747858, 0.0751418225, -0.0110015229, 0.2883432935),
            (0.11979933, 0.0599485578, -0.0074604133, 0.230983958),
            (0.1263463936, 0.0594921489, 5.70252e-05, 0.2366858479),
            (0.7, 0.0460566186, 0.5936406409, 0.7785211587),
            (1.1935496041, 0.0821920156, 1.0412247433, 1.3681586676),
        ],
    ),
    (
        [counts(np.diag([50, 30, 20]))],
        {},
        [
            (1.0, 0.0, 0.866840081, 1.0),
            (1.0, 0.0, 0.8194323642, 1.0),
            (1.0, 0.0, 0.8230545918, 1.0),
            (1.0, 0.0, 0.9610186444, 1.0),
            (0.0, 0.0, 0.0, 0.3640717842),
        ],
    ),
    (
        [counts([[12, 2, 0, 1], [1, 9, 3, 0], [0, 0, 7, 0]])],
        {},
        [
            (0.5075840844, 0.1453097073, 0.1107411597, 0.7273308705),
            (0.5193733425, 0.1318286979, 0.1665866236, 0.7228242425),
            (0.560245449, 0.1178000395, 0.2469736415, 0.7431908419),
            (0.8, 0.0685994341, 0.6037761451, 0.8990469667),
            (0.986819993, 0.2680347946, 0.5720795581, 1.7022347416),
        ],
    ),
    (
        [counts([[12, 2, 3], [1, 9, 4]])],
        {"noise_pred": 2, "unassigned": "singletons"},
        [
            (0.3308602291, 0.1485198677, -0.0488971963, 0.5731249597),
            (0.2495743034, 0.1484900876, -0.121086698, 0.4976849452),
            (0.3702168469, 0.1194350528, 0.0745307026, 0.5714316823),
            (0.6774193548, 0.0853468165, 0.44977822, 0.810879401),
            (1.3829751097, 0.3278541424, 0.8561540466, 2.2339673119),
        ],
    ),
    (
        [counts([[12, 2, 3], [1, 9, 4]])],
        {"noise_pred": 2, "unassigned": "drop"},
        [
            (0.5432384155, 0.227040622, -0.2121002917, 0.8278763345),
            (0.4420041161, 0.2597165375, -0.3973642587, 0.7771809287),
            (0.4602139084, 0.2508323686, 0.0, 0.7841513222),
            (0.875, 0.0692973454, 0.6322563624, 0.9575111616),
            (0.7388938535, 0.3429849056, 0.2957410704, 1.8460882889),
        ],
    ),
    (
        [
            np.repeat(range(8), [4, 3, 3, 2, 2, 2, 1, 1]),
            [0, 0, 0, 1, 2, 2, 2, 3, 3, 3, 3, 3, 4, 4, 5, 6, 7, 8],
        ],
        {"unit": "clusters"},
        [
            (0.6511627907, 0.2068161632, -0.5, 0.9055851732),
            (0.7486285363, 0.1332298463, -0.8687753123, 0.9229954109),
            (0.9024055468, 0.0618224017, 0.1981363303, 0.975560356),
            (0.7777777778, 0.1309079998, 0.1849539377, 0.9394111347),
            (0.3889274041, 0.2188404158, 0.1116584639, 3.1460850975),
        ],
    ),
]
KNOWN_DIFFERENCES = [
    (0.2262977076, 0.1017880476, 0.024328138, 0.4282672772, 0.0284745879),
    (0.2076127572, 0.0951062012, 0.0189014206, 0.3963240938, 0.0314026891),
    (0.2060965146, 0.0944018442, 0.0187827751, 0.393410254, 0.0313855465),
    (0.08, 0.0367354726, 0.0071088525, 0.1528911475, 0.0318012641),
    (-0.2864619853, 0.130767204, -0.5459324882, -0.0269914824, 0.0308256518),
]


def numbers(found):
    fields = "value", "standard_error", "low", "high", "p_value"
    return np.array([[getattr(x, y) for y in fields if hasattr(x, y)] for x in found.values()])


def errors(found):
    return numbers(found)[:, 1]


def jackknife(replicates):
    replicates = np.array(replicates)
    return np.sqrt((len(replicates) - 1) * replicates.var(axis=0))


def sample(seed, n_runs=1, noise=False):
    """From one cluster to all singletons on each side, and from chance to identical."""
    rng = np.random.default_rng(seed)
    n_items = int(rng.choice([3, 4, 6, 12, 30]))

    def draw():
        n_clusters = rng.choice([1, 2, 3, 6, n_items, 10 * n_items])
        labels = rng.integers(0, n_clusters, n_items)
        if rng.random() < 0.2:  # One item from the end of the range.
            labels = (
                np.r_[0, np.arange(n_items - 1)]
                if rng.random() < 0.5
                else np.eye(n_items, dtype=int)[0]
            )
        return labels

    true = draw()
    runs = [
        np.where(rng.random(n_items) < rng.choice([0, 0.1, 0.5, 1]), draw(), true)
        for _ in range(n_runs)
    ]
    return [np.where(rng.random(n_items) < 0.3 * noise, -1, x) for x in (true, *runs)]


def options_of(seed):
    rng = np.random.default_rng(seed)
    options = {
        "average_method": reference.AVERAGE_METHODS[seed % 4],
        "base": [2, math.e][seed % 3 > 0],
    }
    return options | NOISY | {"unassigned": tuple(rng.choice(RULES, 2).tolist())}


def rescored(true, pred, left_out, metrics, **options):
    """The scores without each of these masks of items, or None if one leaves nothing."""
    try:
        return np.array(
            [
                [*fcm.evaluate(true[~x], pred[~x], metrics=metrics, **options).values()]
                for x in left_out
            ]
        )
    except ValueError:
        return None


def n_scored(true, pred, options):
    return fcm.evaluate(true, pred, unassigned=options["unassigned"], **NOISY).n_items


def each_item(labels):
    return np.eye(len(labels), dtype=bool)


def with_matching_kept(true, pred, rule, seed):
    """The matching metrics without each item, under one of the best matchings of all items."""
    true, pred = (
        np.where((x < 0) & (rule == "singletons"), 10**6 + np.arange(len(x)), x)
        for x in (true, pred)
    )
    rows, columns = (np.unique(x, return_inverse=True)[1] for x in (true, pred))
    whole = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(whole, (rows, columns), 1)

    def weights(n):
        a, b = n.sum(1, keepdims=True), n.sum(0, keepdims=True)
        return (
            n,
            n / np.maximum(a, 1),
            n / np.maximum(np.maximum(a, b), 1),
            n / np.maximum(a + b - n, 1),
        )

    jitter = 1e-9 * np.random.default_rng(seed).random(whole.shape)
    matchings = [linear_sum_assignment(x + jitter, maximize=True) for x in weights(whole)]
    replicates = []
    for cell in zip(rows, columns, strict=True):
        n = whole.copy()
        n[cell] -= 1
        acc, nca, psi, iou = (
            x[cells].sum() for x, cells in zip(weights(n), matchings, strict=True)
        )
        a, b = (sorted(filter(None, n.sum(axis)), reverse=True) for axis in (1, 0))
        identical, most = np.count_nonzero(n) == len(a) == len(b), max(len(a), len(b))
        chance = sum(map(min, a, b)) / n.sum()
        nca = (nca - 1) / (len(a) - 1) if len(a) > 1 else identical
        psi = 1 if identical else max(0, psi - chance) / (most - chance)
        npa = max(0, most * acc / n.sum() - 1) / (most - 1) if most > 1 else 1
        replicates.append([acc / n.sum(), nca, psi, npa, iou / len(a)])
    return np.array(replicates)


@pytest.mark.parametrize(("data", "options", "right"), KNOWN)
def test_known_intervals(data, options, right):
    found = fcm.intervals(*data, metrics=FIVE, **ITEMS | options)
    np.testing.assert_allclose(numbers(found), right, rtol=0, atol=1e-9)


def test_known_differences():
    labels = [0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 1, 1, 1, 1, 0, 0], [0, 1, 0, 1, 1, 0, 1, 0]
    found = fcm.compare(*labels, sample_weight=[40, 6, 1, 3, 38, 5, 2, 5], metrics=FIVE, **ITEMS)
    np.testing.assert_allclose(numbers(found), KNOWN_DIFFERENCES, rtol=0, atol=1e-9)


def test_known_folds():
    assert (assign_folds(np.ones(40, bool)) - 1).tolist() == [
        *(2, 18, 1, 7, 3, 12, 4, 29, 8, 6, 14, 27, 21, 22, 26, 20, 19, 28, 5, 31),
        *(0, 25, 3, 13, 1, 23, 16, 9, 24, 4, 5, 6, 2, 0, 30, 15, 10, 7, 17, 11),
    ]


@pytest.mark.parametrize("seed", range(160))
def test_items_are_as_if_deleted_and_rescored(seed):
    (true, a, b), options = sample(seed, 2, noise=seed % 2), options_of(seed // 2)
    of_a, of_b = (rescored(true, x, each_item(true), RESCORED, **options) for x in (a, b))
    options |= {"metrics": RESCORED, "unit": "items"}
    if of_a is None or of_b is None or min(n_scored(true, x, options) for x in (a, b)) < 3:
        with pytest.raises(ValueError, match=r"no items to score|left to score"):
            fcm.compare(true, a, b, min_coverage=0, **options)
        return
    found = fcm.intervals(true, a, **options)
    np.testing.assert_allclose(errors(found), jackknife(of_a), rtol=1e-9, atol=1e-12)
    assert all(x.low <= x.value <= x.high for x in found.values())
    paired = fcm.compare(true, a, b, min_coverage=0, **options)
    np.testing.assert_allclose(errors(paired), jackknife(of_a - of_b), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("rule", ["singletons", "cluster"])
def test_the_matching_is_kept(rule):
    n_checked = 0
    for seed in range(40):
        true, pred = sample(seed, noise=seed % 2)
        found = fcm.intervals(true, pred, unit="items", metrics=MATCHED, unassigned=rule, **NOISY)
        possible = np.array([jackknife(with_matching_kept(true, pred, rule, x)) for x in range(8)])
        is_unique = np.ptp(possible, axis=0) < 1e-12
        np.testing.assert_allclose(errors(found)[is_unique], possible[0, is_unique], atol=1e-12)
        n_checked += is_unique.all()
    assert n_checked >= 25


def test_one_of_equal_singletons_is_matched_in_a_comparison():
    true, a = np.repeat([0, 1, 2], [10, 5, 4]), np.repeat([0, -1, 2], [10, 5, 4])
    b = np.repeat([0, 1, -1], [10, 5, 4])
    found = fcm.compare(
        true, a, b, unit="items", metrics=MATCHED, noise_pred=-1, unassigned="singletons"
    )
    of_a, of_b = (with_matching_kept(true, x, "singletons", 0) for x in (a, b))
    np.testing.assert_allclose(errors(found), jackknife(of_a - of_b), atol=1e-12)


def test_chance_is_right_where_sizes_are_interpolated():
    rng = np.random.default_rng(0)
    sizes = np.r_[1, 1, 2, rng.choice(np.arange(3, 3000), 350, replace=False)]
    cells = np.diag(sizes) + np.roll(np.diag(rng.integers(0, 3, len(sizes))), 1, axis=1)
    rows, columns = cells.nonzero()
    weights = cells[rows, columns]
    table = fcm.contingency(rows, columns, sample_weight=weights)
    request = Request.of(["emi", "ami"], policies_of(None, None, "raise"), "geometric", math.e)
    values = by_items.ByItems(request, table._table, Context())._replicates().values
    for cell in [0, 1, 2, 3, 4, *rng.integers(0, len(rows), 15)]:
        fewer = weights - (np.arange(len(rows)) == cell)
        right = fcm.evaluate(
            rows, columns, sample_weight=fewer, metrics=["emi", "ami"], average_method="geometric"
        )
        assert (abs(values[:, 1 + cell] - [*right.values()]) < 1e-6 * values.std(axis=1)).all()


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("unit", ["clusters", "groups"])
def test_folds_are_as_if_deleted_and_rescored(unit, seed):
    rng, options = np.random.default_rng(seed), options_of(seed)
    n_units = [3, 8, 32, 45][seed % 4]
    true, groups = (rng.permutation(np.arange(150) % n_units) for _ in range(2))
    a, b = (np.where(rng.random(150) < 0.3, rng.integers(-1, 4, 150), true) for _ in range(2))
    true[rng.random(150) < 0.05] = -1
    if unit == "clusters":
        groups, options["unassigned"] = true, ("drop", options["unassigned"][1])
    names, numbers = np.unique(groups[groups >= 0], return_inverse=True)
    folds = np.zeros(150, int)
    folds[groups >= 0] = assign_folds(np.ones(len(names), bool))[numbers]
    left_out, metrics = [folds == x for x in range(1, folds.max() + 1)], ["ari", "ami", "psi", "vi"]
    of_a, of_b = (rescored(true, x, left_out, metrics, **options) for x in (a, b))
    options |= {"metrics": metrics} | ({"unit": unit} if unit == "clusters" else {"groups": groups})
    found = fcm.intervals(true, a, **options)
    paired = fcm.compare(true, a, b, min_coverage=0, **options)
    np.testing.assert_allclose(errors(found), jackknife(of_a), rtol=1e-9)
    np.testing.assert_allclose(errors(paired), jackknife(of_a - of_b), rtol=1e-9)
    assert {(x.unit, x.n_units) for x in [*found.values(), *paired.values()]} == {
        (unit, len(names))
    }


def three(n_items, n_clusters, seed=0):
    """A truth and two runs, which also have the label -2."""
    rng = np.random.default_rng(seed)
    true = rng.integers(0, n_clusters, n_items)
    others = rng.integers(-1, n_clusters, (2, n_items))
    others[others < 0] = -2
    return true, *np.where(rng.random((2, n_items)) < [[0.2], [0.3]], others, true)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("n_clusters", [5, 400])
@pytest.mark.parametrize("unit", ["items", "clusters"])
def test_no_order_or_thread_changes_a_bit(unit, n_clusters, rule, monkeypatch):
    labels = [np.where(x < 0, None, x.astype(str)) for x in three(3000, n_clusters)]
    options = {"metrics": [*FIVE, "nca", "bcubed_f1"], "unit": unit, "unassigned": rule}
    found, paired = fcm.intervals(*labels[:2], **options), fcm.compare(*labels, **options)
    for module in by_items, comparison:
        monkeypatch.setattr(module, "BLOCK", 500)
    order = np.random.default_rng(1).permutation(3000)
    true, a, b = (x[order] for x in labels)
    assert fcm.intervals(true, a, n_threads=3, **options) == found
    assert fcm.intervals(true, a, chunk_size=700, **options) == found
    assert fcm.compare(true, a, b, n_threads=3, **options) == paired
    swapped = numbers(fcm.compare(true, b, a, **options))
    assert np.array_equal(swapped[:, [0, 1, 3, 2, 4]] * [-1, 1, -1, -1, 1], numbers(paired))


@pytest.mark.parametrize("n_clusters", [4, 300])
@pytest.mark.parametrize("offset", [0, 2**40 + 5, -(2**62)])
@pytest.mark.parametrize("step", [1, 10**9])
def test_weights_are_repeated_items_whatever_the_codes(n_clusters, offset, step):
    labels, weights = three(1000, n_clusters), np.random.default_rng(0).integers(0, 4, 1000)
    labels[1][weights == 0] += 7
    options = {"unit": "items", "metrics": FIVE}
    repeated = [x.repeat(weights) for x in labels]
    labels = [x * step + offset for x in labels]
    assert fcm.compare(*labels, sample_weight=weights * 1.0, **options) == fcm.compare(
        *repeated, **options
    )
    assert fcm.intervals(*labels[:2], sample_weight=weights, **options) == fcm.intervals(
        *repeated[:2], **options
    )


@pytest.mark.parametrize("rule", RULES)
def test_each_run_is_joined_with_the_truth(rule):
    rng, labels = np.random.default_rng(0), three(40, 3)
    true, a, b = ({f"id{x}": int(own[x]) for x in rng.permutation(40)[:26]} for own in labels)
    options = {"metrics": ["ari", "ami", "vi"], "unassigned": rule}

    def without(id_, run):
        sides = ({key: x for key, x in side.items() if key != id_} for side in (true, run))
        return np.array([*fcm.evaluate(*sides, **options).values()])

    ids = sorted(true | a | b)
    paired = options | {"unit": "items", "min_coverage": 0}
    found = fcm.compare(true, a, b, **paired)
    assert np.array_equal(numbers(found)[:, 0], without(None, a) - without(None, b))
    right = jackknife([without(x, a) - without(x, b) for x in ids])
    np.testing.assert_allclose(errors(found), right, rtol=1e-10)
    assert found["ari"].n_units == len(ids) > len(true | a)
    series = [pd.Series(x) for x in (true, a, b)]
    assert fcm.compare(*series, align="id", **paired) == found
    weights = pd.Series(1, ids)
    assert fcm.compare(*series, align="id", sample_weight=weights, **paired) == found


def test_images_as_groups():
    true, a, _ = (x.reshape(6, 10, 10) for x in three(600, 4))
    found = fcm.intervals(true.ravel(), a.ravel(), groups=np.arange(600) // 100)
    assert (
        found
        == fcm.intervals(true, a, unit="groups")
        == fcm.intervals(true, a, groups=list("abcdef"))
    )
    assert found == fcm.intervals(list(true), list(a), unit="groups")


def test_a_group_of_weight_0_is_no_unit():
    (true, a, _), groups = three(600, 4), np.arange(600) % 40
    kept = groups != 3
    found = fcm.intervals(true, a, groups=groups, sample_weight=1 * kept)
    assert found == fcm.intervals(true[kept], a[kept], groups=groups[kept])


def test_a_group_that_the_truth_drops_is_no_unit():
    (true, a, b), groups = three(600, 4), np.arange(600) % 40
    kept, options = groups < 4, {"noise_true": -9, "unassigned": "drop"}
    some = np.where(kept, true, -9)
    found = fcm.intervals(some, a, groups=groups, **options)
    assert found == fcm.intervals(true[kept], a[kept], groups=groups[kept])
    assert fcm.compare(some, a, b, groups=groups, **options)["ari"].n_units == 4


@pytest.mark.parametrize("options", [ITEMS, {"unit": "clusters"}, {"groups": np.arange(200) % 5}])
def test_runs_with_different_indexes_are_not_paired_by_position(options):
    true = np.arange(200) % 4
    runs = pd.Series(true), pd.Series(true).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="different indexes"):
        fcm.compare(true, *runs, **options)
    with pytest.raises(ValueError, match="different indexes"):
        fcm.contenders(true, [true, *runs], **options)
    assert fcm.compare(true, *runs, align="position", **options)["ari"].value > 0.9


def test_a_difference_shows_the_lower_coverage():
    true, a, _ = three(500, 4)
    right = np.where(a == true, a, None)
    found = fcm.compare(true, right, a, unassigned="drop", min_coverage=0.5, **ITEMS)
    assert found["ari"].coverage == np.mean(a == true)
    assert "coverage" in repr(found)
    assert "coverage" in repr(found["ari"])


def test_a_difference_of_rounding_is_none():
    runs = [np.arange(44), [0] * 32 + [1] * 12]
    assert len(fcm.contenders([0] * 44, runs, groups=np.arange(44) % 4, metric="psi")) == 2


def test_equal_runs_do_not_differ():
    true, a, _ = three(500, 4)
    for found in fcm.compare(true, a, a.copy(), metrics="all", **ITEMS).values():
        assert dataclasses.astuple(found) == (0, 0, 0, 0, "items", 500, 0.95, 1, 1)


def test_a_metric_without_a_perfect_score_has_symmetric_bounds():
    found = fcm.intervals(counts([[30, 10], [20, 40]]), metrics="entropy_true", level=0.9, **ITEMS)
    (value, error, low, high), t = numbers(found)[0], 1.6603911560169904
    assert [low, high] == pytest.approx([value - t * error, value + t * error], abs=1e-12)


def test_the_most_items():
    table = counts(np.array([[3, 1], [1, 3]]) * 2**37)
    assert fcm.intervals(table, **ITEMS)["acc"].standard_error == pytest.approx(
        math.sqrt(3 / 16 / 2**40), 1e-3
    )
    with pytest.raises(ValueError, match=r"at most 2\*\*40"):
        fcm.intervals(table + counts([[1]]), **ITEMS)


@pytest.mark.parametrize("options", [ITEMS, {"unit": "clusters"}, {"groups": np.arange(900) % 9}])
@pytest.mark.parametrize("metric", ["ari", "vi"])
def test_contenders(metric, options):
    rng, true = np.random.default_rng(0), np.arange(900) // 60
    runs = {name: true.copy() for name in ("poor", "good", "best", "fair")}
    for run, n_wrong in zip(runs.values(), (500, 160, 150, 230), strict=True):
        run[rng.permutation(900)[:n_wrong]] = rng.integers(0, 15, n_wrong)
    found = fcm.contenders(true, runs, metric=metric, **options)
    assert list(found.intervals) == ["best", "good", "fair", "poor"]
    for name, run in runs.items():
        to_best = fcm.compare(true, run, runs["best"], metrics=metric, **options)[metric]
        assert found.differences[name] == to_best
        assert found.intervals[name] == fcm.intervals(true, run, metrics=metric, **options)[metric]
        assert (name in found) == (3 * to_best.p_value >= 0.05)
    assert found[:2] == ["best", "good"]
    assert "poor" not in found


def test_contenders_of_one_run_and_of_a_refilled_buffer():
    true, a, b = three(500, 4)
    assert fcm.contenders(true, [a], **ITEMS) == [0]

    def refilled(buffer):
        for run in b, a:
            buffer[:] = run
            yield buffer

    assert (
        fcm.contenders(true, refilled(a.copy()), **ITEMS).differences
        == fcm.contenders(true, [b, a], **ITEMS).differences
    )


def test_results_show_their_unit_and_survive_a_pickle():
    true, a, b = three(500, 4)
    results = (
        fcm.intervals(true, a, **ITEMS),
        fcm.compare(true, a, b, **ITEMS),
        fcm.contenders(true, {"<a>": a, "b": b}, **ITEMS),
    )
    for result in *results, results[0]["ari"], results[1]["ari"]:
        assert "over 500 items" in repr(result)
        copy = pickle.loads(pickle.dumps(result))
        assert (copy, repr(copy)) == (result, repr(result))
    assert "&lt;a&gt;" in results[2]._repr_html_()
    assert results[1].to_pandas().loc["acc", "p_value"] == results[1]["acc"].p_value


SIX = [0, 0, 1, 1, 2, 2]
REFUSED = [
    ([np.arange(2000) % 4] * 2, {}, "unit='items'.*unit='clusters'.*groups=.*unit='groups'"),
    ([[0, 1], [0, 1]], {"unit": "items"}, "at least 3 items"),
    ([[0, 0, 1], [0, 1, 1]], {"unit": "clusters"}, "at least 3 clusters"),
    ([SIX, SIX], {"groups": [0, 1] * 3}, "at least 3 groups"),
    ([SIX, [0, 0, *[None] * 4]], {"unit": "clusters", "unassigned": "drop"}, "are left to score"),
    ([SIX, [0, *[None] * 5]], {"unit": "items", "unassigned": "drop"}, "are left to score"),
    ([[*SIX, None], [*SIX, 0]], {"unit": "clusters", "unassigned": "cluster"}, "no true cluster"),
    ([[*SIX, None], [*SIX, 0]], {"unit": "clusters"}, "Some of the 7 items are unassigned"),
    ([SIX, SIX], {"groups": [0, 1, 2, 0, 1, None]}, "have no group"),
    ([SIX, SIX], {"groups": SIX, "unit": "items"}, "makes the groups the unit"),
    ([SIX, SIX], {"unit": "groups"}, "Pass groups="),
    ([SIX, SIX], {"unit": SIX}, "as groups="),
    ([SIX, [*SIX[:4], None, None]], {"groups": SIX, "unassigned": "drop"}, "are left to score"),
    ([SIX, SIX], {"unit": "cells"}, "unit must be one of"),
    ([SIX, SIX], {"level": 95, **ITEMS}, "level must be between 0 and 1"),
    ([SIX, SIX], {"level": math.nan, **ITEMS}, "level must be between 0 and 1"),
    *(([[], []], x, "no items") for x in [ITEMS, {"unit": "clusters"}, {"groups": []}]),
]


@pytest.mark.parametrize(("labels", "options", "words"), REFUSED)
def test_refusals(labels, options, words):
    true, pred = labels
    for call in (
        lambda: fcm.intervals(true, pred, **options),
        lambda: fcm.compare(true, pred, pred, **options),
        lambda: fcm.contenders(true, [pred], **options),
    ):
        with pytest.raises(ValueError, match=words):
            call()


def test_other_refusals():
    with pytest.raises(ValueError, match="Groups need the labels"):
        fcm.intervals(counts([[30, 10]]), groups=[0, 1])
    with pytest.raises(ValueError, match="no run is best by it"):
        fcm.contenders(SIX, [SIX], metric="emi")
    with pytest.raises(ValueError, match="In run 'b'"):
        fcm.compare(SIX, SIX, SIX[1:], unit="items")
    true, groups = dict(enumerate(SIX)), dict(enumerate([*SIX, 3]))
    with pytest.raises(ValueError, match="items in different groups"):
        fcm.compare(true, true, groups, groups=groups, unassigned="singletons")


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        ([[20, 0], [0, 9]], {}, "Only 29 items"),
        (np.diag([2] * 9 + [1] * 20), {"unit": "items"}, "10 pairs.* of ari, ami may"),
        (np.diag([10] * 9), {"metrics": ["nmi", "cluster_f1"]}, "10 clusters.* of cluster_f1 may"),
        (np.diag([100] + [3] * 50), {"unit": "clusters"}, "A few true clusters"),
        (np.diag([3] * 10), {"unit": "clusters", "metrics": "all"}, None),
    ],
)
def test_warnings(table, options, words):
    rows, columns = np.nonzero(table)
    options = ITEMS | options | {"sample_weight": np.asarray(table)[rows, columns]}
    for function, labels in (
        (fcm.intervals, [rows, columns]),
        (fcm.compare, [rows, columns, columns]),
    ):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            function(*labels, **options)
        assert [bool(re.search(words, str(x.message))) for x in caught] == [True] * bool(words)


@pytest.mark.parametrize("n_runs", [2, 3])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("n_clusters", "step", "offset", "outlier"),
    [
        (4, 1, 0, 0),
        (4, 1, -(2**40), 9),
        (2, 1, 0, 0),
        (300, 1, 0, 0),
        (300, 7, 2**40, 0),
        (300, 10**9, 0, 0),
    ],
)
def test_merging_equal_items_changes_nothing(
    n_clusters, step, offset, outlier, weighted, n_runs, monkeypatch
):
    true, a, b = (x * step + offset for x in three(5003, n_clusters))
    a[1] += outlier
    options = {"unit": "items", "noise_pred": offset - 2 * step, "unassigned": "singletons"}
    options |= {"sample_weight": np.arange(5003) % 4} if weighted else {}
    found = fcm.contenders(true, [a, b, a[::-1]][:n_runs], metric="psi", **options)
    monkeypatch.setattr(triples, "WORTH_SAMPLING", 0)
    merged = fcm.contenders(true, [a, b, a[::-1]][:n_runs], metric="psi", **options)
    assert (merged.intervals, merged.differences) == (found.intervals, found.differences)


@pytest.mark.parametrize("name", [name for name in METRICS if METRICS[name].needs == "table"])
def test_a_metric_without_a_closed_form_has_intervals_over_folds_only(name):
    true, pred = np.arange(60) % 4, np.arange(60) % 4 * (np.arange(60) % 7 > 0)
    for call in (
        lambda: fcm.intervals(true, pred, metrics=["ari", name], **ITEMS),
        lambda: fcm.compare(true, pred, true, metrics=name, unit="items"),
        lambda: fcm.contenders(true, [pred, true], metric=name, **ITEMS),
    ):
        with pytest.raises(ValueError, match=f"no intervals over items for {name}, as no closed"):
            call()
    assert set(fcm.intervals(true, pred, metrics="all", **ITEMS)) == {*MATCHED, *RESCORED}
    found = fcm.intervals(true, pred, metrics="all", unit="clusters")[name]
    right = jackknife(rescored(true, pred, [true == x for x in range(4)], name))
    assert found.standard_error == pytest.approx(right[0], rel=1e-9)
