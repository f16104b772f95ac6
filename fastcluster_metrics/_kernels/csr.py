"""Distances between the rows of two CSR matrices whose indices are sorted."""

from fastcluster_metrics._arrays import Floats, Integers

from .compiler import compiled_kernel

# Row starts, features, and the high and low part of each value.
Rows = tuple[Integers, Integers, Floats, Floats]

CANCELLED = 1e-3  # A Gram form below this share of its terms has lost digits.


@compiled_kernel
def _distance(left: Rows, row: int, right: Rows, other: int, squared: bool) -> float:
    (starts, features, high, low), (other_starts, other_features, other_high, other_low) = (
        left,
        right,
    )
    i, j, total = starts[row], other_starts[other], 0.0
    while i < starts[row + 1] or j < other_starts[other + 1]:
        has_left, has_right = i < starts[row + 1], j < other_starts[other + 1]
        if has_left and has_right:
            has_left, has_right = features[i] <= other_features[j], features[i] >= other_features[j]
        gap = (high[i] if has_left else 0.0) - (other_high[j] if has_right else 0.0)
        gap += (low[i] if has_left else 0.0) - (other_low[j] if has_right else 0.0)
        total += gap * gap if squared else abs(gap)
        i, j = i + has_left, j + has_right
    return total


@compiled_kernel
def exact_squares(left: Rows, rows: Integers, right: Rows, others: Integers, out: Floats) -> None:
    for pair in range(len(rows)):
        out[pair] = _distance(left, rows[pair], right, others[pair], True)


@compiled_kernel
def squares_from_products(
    left: Rows, rows: Integers, right: Rows, norms: tuple[Floats, Floats], tile: Floats
) -> None:
    """Turn dot products into squared distances in place, measuring close pairs directly."""
    for place in range(len(rows)):
        for other in range(tile.shape[1]):
            both = norms[0][rows[place]] + norms[1][other]
            square = both - 2 * tile[place, other]
            if square < CANCELLED * both:
                square = _distance(left, rows[place], right, other, True)
            tile[place, other] = square


@compiled_kernel
def manhattan(points: Rows, rows: Integers, tile: Floats) -> None:
    for place in range(len(rows)):
        for other in range(tile.shape[1]):
            tile[place, other] = _distance(points, rows[place], points, other, False)
