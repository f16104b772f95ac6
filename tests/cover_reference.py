"""The metrics of covers, straight from their definitions, on sets and in 80 digits."""

import math
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations

from reference import mp

NAMES = "onmi", "onmi_lfk", "omega", "average_f1"


def scores(true, pred, n_items=None):
    true, pred = ([set(x) for x in cover if len(x)] for cover in (true, pred))
    items = set().union(*true, *pred)
    n_items = n_items or len(items)
    values = *_information(true, pred, n_items), _omega(true, pred, items, n_items), _f1(true, pred)
    return dict(zip(NAMES, map(float, values), strict=True))


def _information(true, pred, n_items):
    @cache
    def h(count):
        return -mp.mpf(count) / n_items * mp.log(mp.mpf(count) / n_items) if count else 0

    def entropy(x):
        return h(len(x)) + h(n_items - len(x))

    def given(x, y):
        alike = h(len(x & y)) + h(n_items - len(x | y))
        unlike = h(len(x - y)) + h(len(y - x))
        return entropy(x) if alike < unlike - mp.mpf("1e-70") else alike + unlike - entropy(y)

    known, unknown = 0, 0
    for own, other in (true, pred), (pred, true):
        for x in own:
            least = min(given(x, y) for y in other)
            known += entropy(x) - least
            unknown += (least / entropy(x) if entropy(x) else mp.mpf(x not in other)) / len(own)
    most = max(sum(map(entropy, true)), sum(map(entropy, pred)))
    return known / 2 / most if most else 1, 1 - unknown / 2


def _omega(true, pred, items, n_items):
    n_pairs = math.comb(n_items, 2)
    joint = Counter({(0, 0): n_pairs - math.comb(len(items), 2)})
    held = [[{k for k, x in enumerate(cover) if i in x} for cover in (true, pred)] for i in items]
    joint.update((len(x[0] & y[0]), len(x[1] & y[1])) for x, y in combinations(held, 2))
    with_x, with_y = Counter(), Counter()
    for (x, y), count in joint.items():
        with_x[x] += count
        with_y[y] += count
    if not n_pairs:
        return 1
    observed = Fraction(sum(count for (x, y), count in joint.items() if x == y), n_pairs)
    expected = Fraction(sum(with_x[x] * with_y[x] for x in with_x), n_pairs**2)
    return (observed - expected) / (1 - expected) if expected < 1 else 1


def _f1(true, pred):
    def mean_best(own, other):
        best = (max(Fraction(2 * len(x & y), len(x) + len(y)) for y in other) for x in own)
        return sum(best) / len(own)

    return (mean_best(true, pred) + mean_best(pred, true)) / 2
