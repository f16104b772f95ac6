"""Single passes over the codes that prepare their counting."""

from fastcluster_metrics._arrays import Array, Integers

from .compiler import kernel, unsigned


@kernel
def bounds(codes: Array) -> tuple[int, int]:
    low = high = codes[0]
    for item in range(len(codes)):
        low = min(low, codes[item])
        high = max(high, codes[item])
    return low, high


@kernel
def find_streaks(true: Array, pred: Array, starts: Integers) -> int:
    """Write where each streak of one pair starts, and return the number of streaks."""
    starts[0] = 0
    n_streaks = 1
    for previous in range(len(true) - 1):
        item = unsigned(previous + 1)
        starts[unsigned(n_streaks)] = item
        n_streaks += (true[item] != true[previous]) | (pred[item] != pred[previous])
    return n_streaks
