"""The tests' oracle: every metric straight from its definition, in fractions and 80 digits.

It shares no code and no numerical rearrangement with the package.
"""

import math
from collections import Counter
from fractions import Fraction
from functools import cache

import mpmath
import numpy as np
from scipy.optimize import linear_sum_assignment, minimize_scalar

AVERAGE_METHODS = ("arithmetic", "geometric", "min", "max")
PAIR_METRICS = (
    *("rand", "ari", "fowlkes_mallows", "pair_precision", "pair_recall", "pair_f1"),
    *("pair_jaccard", "pair_correlation", "adjusted_fowlkes_mallows", "adapted_rand_error"),
)
INFORMATION_METRICS = (
    *("entropy_true", "entropy_pred", "mi", "emi", "nmi", "ami"),
    *("homogeneity", "completeness", "v_measure", "vi_split", "vi_merge", "vi", "nvi", "nid"),
)
OVERLAP_METRICS = (
    *("purity", "inverse_purity", "bcubed_precision", "bcubed_recall", "bcubed_f1"),
    *("cluster_precision", "cluster_recall", "cluster_f1", "element_centric"),
    *("n_true_clusters", "n_pred_clusters", "best_iou"),
)
MATCHING_METRICS = ("acc", "nca", "psi", "npa", "matched_iou")
METRIC_NAMES = PAIR_METRICS + INFORMATION_METRICS + OVERLAP_METRICS + MATCHING_METRICS
METRIC_NAMES += ("reduced_nmi",)
IN_NATS = ("entropy_true", "entropy_pred", "mi", "emi", "vi_split", "vi_merge", "vi")

TOLERANCE = 1e-12
MAX_CLUSTERS_MATCHED_EXACTLY = 6

# A private context, so that the precision does not leak to other users of mpmath.
mp = mpmath.mp.clone()
mp.dps = 80
NEGLIGIBLE_WEIGHT = mp.mpf("1e-40")
log = cache(mp.log)


class Table:
    """The non-empty cells and their margins, in Python integers."""

    def __init__(self, counts):
        self.cells = {pair: int(count) for pair, count in counts.items() if count}
        self.true_sizes, self.pred_sizes = Counter(), Counter()
        for (true, pred), count in self.cells.items():
            self.true_sizes[true] += count
            self.pred_sizes[pred] += count
        self.n_items = sum(self.cells.values())
        self.identical = len(self.cells) == len(self.true_sizes) == len(self.pred_sizes)
        # (n, a, b): a cell's count, its true cluster's size and its predicted cluster's size.
        self.triples = [
            (count, self.true_sizes[true], self.pred_sizes[pred])
            for (true, pred), count in self.cells.items()
        ]


def cells(true, pred):
    return Counter(zip(_as_list(true), _as_list(pred), strict=True))


def cells_of_counts(counts):
    """The cells of a dense table with true clusters in rows."""
    return {
        (row, column): count
        for row, row_counts in enumerate(_as_list(counts))
        for column, count in enumerate(row_counts)
        if count
    }


def scores(true, pred, metrics=None, *, average_method="arithmetic", base=math.e):
    return scores_of_cells(cells(true, pred), metrics, average_method=average_method, base=base)


def scores_of_cells(cells, metrics=None, *, average_method="arithmetic", base=math.e):
    names = [metrics] if isinstance(metrics, str) else list(metrics or METRIC_NAMES)
    wanted = set(names)
    table = Table(cells)
    values = {}
    if wanted.intersection(PAIR_METRICS):
        values |= _pair_scores(table)
    if wanted.intersection(INFORMATION_METRICS):
        with_chance = bool(wanted & {"emi", "ami"})
        values |= _information_scores(table, average_method, base, with_chance)
    if wanted.intersection(OVERLAP_METRICS):
        values |= _overlap_scores(table)
    if wanted.intersection(MATCHING_METRICS):
        values |= _matching_scores(table)
    if "reduced_nmi" in wanted:
        values["reduced_nmi"] = _reduced_nmi(table)
    return {name: float(values[name]) for name in names}


def _pair_scores(table):
    pairs = math.comb(table.n_items, 2)
    in_both = sum(math.comb(n, 2) for n in table.cells.values())
    in_true = sum(math.comb(a, 2) for a in table.true_sizes.values())
    in_pred = sum(math.comb(b, 2) for b in table.pred_sizes.values())
    in_either = in_true + in_pred - in_both
    by_chance = _ratio(in_true * in_pred, pairs, 0)
    spread = mp.sqrt(in_true * in_pred * (pairs - in_true) * (pairs - in_pred))
    perfect = int(table.identical)
    return {
        "rand": _ratio(in_both + pairs - in_either, pairs, 1),
        "ari": _ratio(in_both - by_chance, Fraction(in_true + in_pred, 2) - by_chance, perfect),
        "fowlkes_mallows": _ratio(in_both, mp.sqrt(in_true * in_pred), 0),
        "pair_precision": _ratio(in_both, in_pred, 1),
        "pair_recall": _ratio(in_both, in_true, 1),
        "pair_f1": _ratio(2 * in_both, in_true + in_pred, perfect),
        "pair_jaccard": _ratio(in_both, in_either, perfect),
        "pair_correlation": _ratio(pairs * in_both - in_true * in_pred, spread, perfect),
        "adjusted_fowlkes_mallows": _ratio(
            pairs * in_both - in_true * in_pred,
            pairs * mp.sqrt(in_true * in_pred) - in_true * in_pred,
            perfect,
        ),
        "adapted_rand_error": 1 - _ratio(2 * in_both, in_true + in_pred, perfect),
    }


def _information_scores(table, average_method, base, with_chance):
    total = table.n_items
    true_sizes, pred_sizes = table.true_sizes.values(), table.pred_sizes.values()
    entropy_true = mp.fsum(a * (log(total) - log(a)) for a in true_sizes) / total
    entropy_pred = mp.fsum(b * (log(total) - log(b)) for b in pred_sizes) / total
    split = mp.fsum(n * (log(a) - log(n)) for n, a, _ in table.triples) / total
    merge = mp.fsum(n * (log(b) - log(n)) for n, _, b in table.triples) / total
    mi = mp.fsum(n * (log(total * n) - log(a * b)) for n, a, b in table.triples) / total
    homogeneity = _ratio(mi, entropy_true, 1)
    completeness = _ratio(mi, entropy_pred, 1)
    average = {
        "arithmetic": (entropy_true + entropy_pred) / 2,
        "geometric": mp.sqrt(entropy_true * entropy_pred),
        "min": min(entropy_true, entropy_pred),
        "max": max(entropy_true, entropy_pred),
    }[average_method]
    unit = log(base)
    values = {
        "entropy_true": entropy_true / unit,
        "entropy_pred": entropy_pred / unit,
        "mi": mi / unit,
        "nmi": _ratio(mi, average, int(table.identical)),
        "homogeneity": homogeneity,
        "completeness": completeness,
        "v_measure": _harmonic_mean(homogeneity, completeness),
        "vi_split": split / unit,
        "vi_merge": merge / unit,
        "vi": (split + merge) / unit,
        "nvi": _ratio(split + merge, entropy_true + split, 0),
        "nid": 1 - _ratio(mi, max(entropy_true, entropy_pred), 1),
    }
    if with_chance:
        emi = expected_mutual_information(true_sizes, pred_sizes)
        # Against one cluster or singletons every shuffle has the same MI, so the ratio is 0 or
        # 0/0. Rounding would hide those zeros at any precision.
        shuffling_is_futile = {len(true_sizes), len(pred_sizes)} & {1, total}
        values["emi"] = emi / unit
        values["ami"] = (
            int(table.identical) if shuffling_is_futile else (mi - emi) / (average - emi)
        )
    return values


def expected_mutual_information(true_sizes, pred_sizes):
    """The mean MI, in nats, over all labellings with these cluster sizes."""
    true_histogram = Counter(int(size) for size in true_sizes if size)
    pred_histogram = Counter(int(size) for size in pred_sizes if size)
    total = sum(true_histogram.elements())
    return mp.fsum(
        true_repeats * pred_repeats * _expected_cell_information(min(a, b), max(a, b), total)
        for a, true_repeats in true_histogram.items()
        for b, pred_repeats in pred_histogram.items()
    )


@cache
def _expected_cell_information(a, b, total):
    weights = _overlap_weights(a, b, total)
    log_mean = log(a * b) - log(total)
    information = mp.fsum(weight * n * (log(n) - log_mean) for n, weight in weights.items() if n)
    return information / mp.fsum(weights.values()) / total


def _overlap_weights(a, b, total):
    """Hypergeometric probabilities of each overlap, relative to that of the mode."""
    mode = (a + 1) * (b + 1) // (total + 2)
    weights = {mode: mp.one}
    n = mode
    while n < min(a, b) and weights[n] > NEGLIGIBLE_WEIGHT:
        weights[n + 1] = weights[n] * ((a - n) * (b - n)) / ((n + 1) * (total - a - b + n + 1))
        n += 1
    n = mode
    while n > max(0, a + b - total) and weights[n] > NEGLIGIBLE_WEIGHT:
        weights[n - 1] = weights[n] * (n * (total - a - b + n)) / ((a - n + 1) * (b - n + 1))
        n -= 1
    return weights


def _reduced_nmi(table):
    true, pred, counts = (
        tuple(sorted(x.values())) for x in (table.true_sizes, table.pred_sizes, table.cells)
    )
    if table.identical or len(true) in (1, table.n_items):
        return int(table.identical)
    return _reduced_information(true, pred, counts) / _reduced_information(true, true, true)


@cache
def _reduced_information(true, pred, counts):
    def log_factorials(numbers):
        return mp.fsum(mp.loggamma(x + 1) for x in numbers)

    whole = (sum(true),)
    plain = log_factorials(whole + counts) - log_factorials(true + pred)
    return plain + _least_cost(whole, true, len(true)) - _least_cost(pred, counts, len(true))


@cache
def _least_cost(sizes, counts, n_labels):
    """The least over t of the sum of D(size, Rt) less that of D(count, t)."""

    def d(x, t):
        """lgamma(x + t) - lgamma(t) - lgamma(x + 1). Small tables are much faster in floats."""
        if sum(sizes) < 500:
            return math.fsum(math.log((t + i) / (i + 1)) for i in range(x))
        return mp.loggamma(x + mp.mpf(t)) - mp.loggamma(t) - mp.loggamma(x + 1)

    def cost(log_t):
        t = math.exp(log_t) if sum(sizes) < 500 else mp.exp(log_t)
        of_sizes = sum(times * d(x, n_labels * t) for x, times in Counter(sizes).items())
        return of_sizes - sum(times * d(x, t) for x, times in Counter(counts).items())

    grid = np.linspace(math.log(1e-4), math.log(1e4), 13).tolist()
    least, best = min((cost(x), place) for place, x in enumerate(grid))
    around = grid[max(best - 1, 0)], grid[min(best + 1, 12)]
    found = minimize_scalar(
        lambda x: float(cost(x) - least), bounds=around, options={"xatol": 1e-7}
    )
    return min(least, cost(found.x))


def _overlap_scores(table):
    total, n_true, n_pred = table.n_items, len(table.true_sizes), len(table.pred_sizes)
    largest_of_true, largest_of_pred = Counter(), Counter()
    best_ious = Counter()
    for (true, pred), count in table.cells.items():
        iou = _iou(count, table.true_sizes[true], table.pred_sizes[pred])
        best_ious[true] = max(best_ious[true], iou)
        largest_of_true[true] = max(largest_of_true[true], count)
        largest_of_pred[pred] = max(largest_of_pred[pred], count)
    precision = sum(Fraction(n * n, b) for n, _, b in table.triples) / total
    recall = sum(Fraction(n * n, a) for n, a, _ in table.triples) / total
    recovered = sum(n == a == b for n, a, b in table.triples)
    return {
        "n_true_clusters": n_true,
        "n_pred_clusters": n_pred,
        "purity": Fraction(largest_of_pred.total(), total),
        "inverse_purity": Fraction(largest_of_true.total(), total),
        "bcubed_precision": precision,
        "bcubed_recall": recall,
        "bcubed_f1": _harmonic_mean(precision, recall),
        "cluster_precision": Fraction(recovered, n_pred),
        "cluster_recall": Fraction(recovered, n_true),
        "cluster_f1": Fraction(2 * recovered, n_true + n_pred),
        "element_centric": sum(Fraction(n * n, max(a, b)) for n, a, b in table.triples) / total,
        "best_iou": best_ious.total() / n_true,
    }


def _iou(n, a, b):
    return Fraction(n, a + b - n)


def _matching_scores(table):
    def best_total(weight):
        weights = (weight(*triple) for triple in table.triples)
        return best_matching_total(dict(zip(table.cells, weights, strict=True)))

    n_true, n_pred = len(table.true_sizes), len(table.pred_sizes)
    ranked_true = sorted(table.true_sizes.values(), reverse=True)
    ranked_pred = sorted(table.pred_sizes.values(), reverse=True)
    by_chance = Fraction(sum(map(min, ranked_true, ranked_pred)), table.n_items)
    recall = best_total(lambda n, a, b: Fraction(n, a))
    similarity = best_total(lambda n, a, b: Fraction(n, max(a, b)))
    perfect, acc = int(table.identical), Fraction(best_total(lambda n, a, b: n), table.n_items)
    return {
        "acc": acc,
        "npa": _ratio(max(n_true, n_pred) * acc - 1, max(n_true, n_pred) - 1, perfect),
        "matched_iou": best_total(_iou) / n_true,
        "nca": _ratio(recall - 1, n_true - 1, perfect),
        "psi": _ratio(max(0, similarity - by_chance), max(n_true, n_pred) - by_chance, perfect),
    }


def best_matching_total(weights):
    """The largest sum of {(row, column): weight} that uses each row and column at most once."""
    rows = list(dict.fromkeys(row for row, _ in weights))
    columns = list(dict.fromkeys(column for _, column in weights))
    if len(columns) > len(rows):
        return best_matching_total({pair[::-1]: weight for pair, weight in weights.items()})
    if len(columns) > MAX_CLUSTERS_MATCHED_EXACTLY:
        dense = [[float(weights.get((row, column), 0)) for column in columns] for row in rows]
        matched = zip(*linear_sum_assignment(dense, maximize=True), strict=True)
        return sum(weights.get((rows[i], columns[j]), 0) for i, j in matched)
    best_by_columns_used = {frozenset(): 0}
    for row in rows:
        for used, total in list(best_by_columns_used.items()):
            for column in columns:
                if column not in used and (row, column) in weights:
                    extended = used | {column}
                    best_by_columns_used[extended] = max(
                        best_by_columns_used.get(extended, 0), total + weights[row, column]
                    )
    return max(best_by_columns_used.values())


def apply_policy(true, pred, *, noise_true=None, noise_pred=None, unassigned="raise"):
    """The two label lists rewritten so that every item left has a cluster on both sides."""
    true_policy, pred_policy = (unassigned,) * 2 if isinstance(unassigned, str) else unassigned
    kept = [
        (true_label, pred_label)
        for true_label, pred_label in zip(_as_list(true), _as_list(pred), strict=True)
        if not (true_policy == "drop" and is_unassigned(true_label, noise_true))
        and not (pred_policy == "drop" and is_unassigned(pred_label, noise_pred))
    ]
    return (
        _assign([label for label, _ in kept], noise_true, true_policy),
        _assign([label for _, label in kept], noise_pred, pred_policy),
    )


def _assign(labels, noise, policy):
    if policy == "raise" and any(is_unassigned(label, noise) for label in labels):
        raise ValueError("unassigned items need a policy")
    return [
        (policy, item if policy == "singletons" else None) if is_unassigned(label, noise) else label
        for item, label in enumerate(labels)
    ]


def is_unassigned(label, noise=None):
    return label is None or (isinstance(label, float) and math.isnan(label)) or label == noise


def _floor(name, expected):
    """The size below which an error is absolute. MI, a difference of entropies, has theirs."""
    if name == "mi":
        return min(expected.get(side, 1) for side in ("entropy_true", "entropy_pred")) + 1e-60
    return 1e-60 if name in IN_NATS else 1


def assert_close(actual, expected):
    """Two numbers, or two mappings of them, agree to 1e-12, as docs/design.md says."""
    if not hasattr(expected, "keys"):
        actual, expected = {"value": actual}, {"value": expected}
    assert set(actual) == set(expected), f"names differ: {set(actual) ^ set(expected)}"
    misses = {
        name: (actual[name], float(value))
        for name, value in expected.items()
        if not abs(actual[name] - float(value))
        <= TOLERANCE * max(_floor(name, expected), abs(value))
    }
    assert not misses, f"(actual, expected): {misses}"


def _ratio(numerator, denominator, if_undefined):
    if denominator == 0:
        return if_undefined
    if isinstance(numerator, int) and isinstance(denominator, int):
        return Fraction(numerator, denominator)
    return numerator / denominator


def _harmonic_mean(first, second):
    return _ratio(2 * first * second, first + second, 0)


def _as_list(values):
    return values.tolist() if isinstance(values, np.ndarray) else list(values)
