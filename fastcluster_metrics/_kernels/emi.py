"""The terms of the expected mutual information.

Under random relabelling, clusters of sizes a and b share x of the N items. x is hypergeometric
with mean m = ab/N, and the pair adds E[x log(x/m)]/N (Vinh, Epps and Bailey, 2010). As E[x - m]
is zero, that is the mean of the deviance x log(x/m) - (x - m), whose terms never cancel.
"""

import math

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Integers

from .compiler import costly_kernel, kernel, reordering_kernel, unsigned

Histograms = tuple[Integers, Integers, Integers]  # where each group's start; sizes; their numbers
Weighted = tuple[Integers, Array]  # distinct sizes, and how much each counts

WIDE = 20.0  # From this standard deviation on, sampling the overlaps beats walking them all.
NEGLIGIBLE = 1e-19
_X_LOG_X = np.array([0.0] + [x * math.log(x) for x in range(1, 32)])
_CURVATURES = np.array(
    [0.0, math.log(4)] + [2 * math.atanh(1 / x) + x * math.log1p(-1 / x**2) for x in range(2, 1024)]
)


@kernel
def _deviance(x: float, mean: float, excess: float) -> float:
    """x log(x/mean) - excess, where the caller knows excess = x - mean without cancellation."""
    if abs(excess) >= 0.1 * (x + mean):
        return x * math.log(x / mean) - excess if x > 0 else mean
    # log(x/mean) is 2 atanh(v), and the first term of its series cancels against the excess.
    v = excess / (x + mean)
    v2 = v * v
    v4 = v2 * v2
    near = (1 / 3 + v2 * (1 / 5)) + v4 * (1 / 7 + v2 * (1 / 9))
    far = (1 / 11 + v2 * (1 / 13)) + v4 * (1 / 15 + v2 * (1 / 17))
    return v * (excess + 2 * x * v2 * (near + v4 * v4 * far))


@kernel
def _rare(a: int, b: int, n: int, mean: float) -> float:
    """For a mean below 1, both parts of E[x log x] - m log m are positive: one logarithm does."""
    weight = weights = 1.0
    total = 0.0
    for x in range(1, min(a, b, len(_X_LOG_X) - 1) + 1):
        weight *= float(a - x + 1) * float(b - x + 1) / (x * float(n - a - b + x))
        weights += weight
        total += weight * _X_LOG_X[x]
        if weight < NEGLIGIBLE * mean:
            break
    return total / weights - mean * math.log(mean)


@kernel
def _curvature(x: int) -> float:
    """The second difference of x log x, and so of the deviance."""
    if x < len(_CURVATURES):
        return float(_CURVATURES[unsigned(x)])
    inverse = 1 / x
    return inverse * (1 + inverse * inverse * (1 / 6 + inverse * inverse * (1 / 15)))


@kernel
def _walked(a: int, b: int, n: int, mean: float) -> float:
    """Walk outward from the mean by the ratio of neighbouring probabilities.

    The deviance follows from its second differences, so a step needs no logarithm.
    """
    # The walk is over y, the smallest cell of the 2 x 2 table, and x = origin + sign * y.
    origin, sign = 0, 1
    if a > n - a:
        origin, sign, a = b, -1, n - a
    if b > n - b:
        origin, sign, b = origin + sign * a, -sign, n - b
    small_mean = float(a) * float(b) / n
    cutoff = NEGLIGIBLE * min(1.0, small_mean)
    below = int(small_mean)
    at_below = _deviance(float(origin + sign * below), mean, sign * (below - small_mean))
    at_above = _deviance(float(origin + sign * (below + 1)), mean, sign * (below + 1 - small_mean))
    weights, total = 1.0, at_below

    y, weight, deviance, slope = below, 1.0, at_above, at_above - at_below
    while weight > cutoff and y < min(a, b):
        weight *= float(a - y) * float(b - y) / ((y + 1) * float(n - a - b + y + 1))
        y += 1
        weights += weight
        total += weight * deviance
        slope += _curvature(origin + sign * y)
        deviance += slope

    y, weight, deviance, slope = below, 1.0, at_below, at_below - at_above
    while weight > cutoff and y > 0:
        slope += _curvature(origin + sign * y)
        deviance += slope
        weight *= y * float(n - a - b + y) / (float(a - y + 1) * float(b - y + 1))
        y -= 1
        weights += weight
        total += weight * deviance
    return total / weights


@kernel
def _stirling_remainder(x: float) -> float:
    """log(x!) - log(sqrt(2 pi x) (x/e)**x), to rounding error from x = 200 on."""
    inverse = 1 / x
    square = inverse * inverse
    return inverse * (1 / 12 - square * (1 / 360 - square * (1 / 1260)))


@kernel
def _sampled(a: int, b: int, n: int, deviation: float) -> float:
    """The trapezoid rule over ten standard deviations each way, with an error below rounding.

    The probability is a constant over the factorials of the 2 x 2 table. Each log-gamma is written
    as a deviance and a Stirling remainder: differences of plain ones lose log10(N log N) digits.
    """
    means = (
        float(a) * float(n - b) / n,
        float(n - a) * float(n - b) / n,
        float(n - a) * float(b) / n,
        float(a) * float(b) / n,  # The overlap comes last, so that its deviance is kept.
    )
    weights = total = 0.0
    for step in range(-15, 16):
        excess = step * deviation / 1.5
        log_gammas, product, deviance = 0.0, 1.0, 0.0
        for mean in means:
            deviance = _deviance(mean + excess, mean, excess)
            log_gammas += deviance + _stirling_remainder(mean + excess)
            product *= mean + excess
            excess = -excess
        weight = math.exp(-log_gammas) / math.sqrt(product)
        weights += weight
        total += weight * deviance
    return total / weights


@kernel
def _mean_deviance(a: int, b: int, n: int) -> float:
    mean = float(a) * float(b) / n
    variance = mean * ((n - a) / n) * ((n - b) / n)
    if variance == 0:
        return 0.0
    if variance >= WIDE**2:
        return _sampled(a, b, n, math.sqrt(variance))
    return _rare(a, b, n, mean) if mean < 1 and max(a, b) <= n // 2 else _walked(a, b, n, mean)


@costly_kernel(100)
def mean_deviances(sizes: Integers, other_sizes: Integers, n: int, terms: Floats) -> None:
    """Write E[x log(x/m)] for every pair of a size and one on the other side."""
    for row in range(len(sizes)):
        for column in range(len(other_sizes)):
            terms[row, column] = _mean_deviance(sizes[row], other_sizes[column], n)


@kernel
def _add(total: tuple[float, float], term: float) -> tuple[float, float]:
    """A total with its rounding error, which is carried along."""
    new = total[0] + term
    moved = new - total[0]
    return new, total[1] + ((total[0] - (new - moved)) + (term - moved))


@kernel
def over_truth(size: int, true: Weighted, n: int) -> tuple[float, float]:
    """A predicted size's terms, summed over all true sizes, and over those above 1."""
    (sizes, weights), rest, single = true, (0.0, 0.0), 0.0
    for place in range(len(sizes)):
        term = _mean_deviance(size, sizes[place], n) * weights[place]
        if sizes[place] == 1:
            single = term
        else:
            rest = _add(rest, term)
    whole = _add(rest, single)
    return whole[0] + whole[1], rest[0] + rest[1]


@costly_kernel(300)
def fill_over_truth(sizes: Integers, true: Weighted, n: int, sums: Floats) -> None:
    for place in range(len(sizes)):
        sums[place, 0], sums[place, 1] = over_truth(sizes[place], true, n)


@kernel
def over_both(pred: Weighted, sums: Floats) -> tuple[float, float, float]:
    """The total of all terms, and that less the true or the predicted singletons.

    `sums` has a row with `over_truth` of each predicted size.
    """
    (sizes, weights), without_true, without_pred, single = pred, (0.0, 0.0), (0.0, 0.0), 0.0
    for place in range(len(sizes)):
        without_true = _add(without_true, sums[place, 1] * weights[place])
        if sizes[place] == 1:
            single = sums[place, 0] * weights[place]
        else:
            without_pred = _add(without_pred, sums[place, 0] * weights[place])
    total = _add(without_pred, single)
    return total[0] + total[1], without_true[0] + without_true[1], without_pred[0] + without_pred[1]


@costly_kernel(300)
def sum_by_group(
    groups: Integers, true: Histograms, pred: Histograms, n_items: Integers, totals: Floats
) -> None:
    """Write `over_both` of each group."""
    for group in groups:
        rows = slice(true[0][group], true[0][group + 1])
        columns = slice(pred[0][group], pred[0][group + 1])
        sums = np.empty((columns.stop - columns.start, 2))
        fill_over_truth(pred[1][columns], (true[1][rows], true[2][rows]), n_items[group], sums)
        found = over_both((pred[1][columns], pred[2][columns]), sums)
        totals[0, group], totals[1, group], totals[2, group] = found


@kernel
def place_nodes(low: int, high: int, nodes: Integers) -> None:
    """Chebyshev nodes on a logarithmic scale, rounded to distinct sizes from `low` to `high`."""
    last, span = len(nodes) - 1, math.log1p((high - low) / low)
    for node in range(len(nodes)):
        share = (1 - math.cos(math.pi * node / last)) / 2
        nodes[node] = low + min(round(low * math.expm1(share * span)), high - low - (last - node))
        if node:
            nodes[node] = max(nodes[node], nodes[node - 1] + 1)


@kernel
def _barycentric(nodes: Integers) -> tuple[Floats, Floats]:
    """The nodes on a logarithmic scale, and the inverse of each one's barycentric weight."""
    logs, scales = np.empty(len(nodes)), np.empty(len(nodes))
    for node in range(len(nodes)):
        logs[node] = math.log1p((nodes[node] - nodes[0]) / nodes[0])
    for node in range(len(nodes)):
        scales[node] = 1.0
        for other in range(len(nodes)):
            scales[node] *= (logs[node] - logs[other]) / logs[-1] + (node == other)
    return logs, scales


@kernel
def _lagrange_basis(size: int, low: int, logs: Floats, scales: Floats, basis: Floats) -> float:
    """Write a size's share of each node, and return the total that they are shares of."""
    total, log = 0.0, math.log1p((size - low) / low)
    for node in range(len(logs)):  # A size on a node goes wholly to that node.
        basis[node] = 1 / (scales[node] * (log - logs[node] + 1e-100))
    for node in range(len(logs)):
        total += basis[node]
    return total


@costly_kernel(40)
def lagrange_weights(sizes: Integers, times: Integers, nodes: Integers, weights: Floats) -> None:
    """Add each size's share of each node."""
    (logs, scales), basis = _barycentric(nodes), np.empty(len(nodes))
    for place in range(len(sizes)):
        total = _lagrange_basis(sizes[place], nodes[0], logs, scales, basis)
        for node in range(len(nodes)):
            weights[node] += basis[node] * (times[place] / total)


@reordering_kernel
def interpolate(sizes: Integers, nodes: Integers, known: Floats, values: Floats) -> None:
    """Write each function's values at these sizes, from its row of those `known` at the nodes."""
    (logs, scales), basis = _barycentric(nodes), np.empty(len(nodes))
    for place in range(len(sizes)):
        total = _lagrange_basis(sizes[place], nodes[0], logs, scales, basis)
        for function in range(len(known)):
            value = 0.0
            for node in range(len(nodes)):
                value += basis[node] * known[function, node]
            values[function, place] = value / total
