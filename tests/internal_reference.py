"""The internal indices straight from their definitions.

Float64 is enough, as only coordinates are subtracted, and every sum is of positive terms.
"""

import mpmath
import numpy as np


def _scaled(X):
    """No index depends on the scale, and an exact power of two keeps the squares in range."""
    X = np.asarray(X, float)
    return np.ldexp(X, -np.frexp(abs(X).max())[1])


def _unit_vector(point):
    with mpmath.workdps(40):
        length = mpmath.norm(point.tolist()) or 1
        unit = [value / mpmath.mpf(length) for value in point.tolist()]
        return np.array([(float(x), float(x - float(x))) for x in unit])


def distances(X, name):
    X = _scaled(X)
    if name == "cosine":
        # 1 - cos is half the squared distance between unit vectors, here to 30 digits.
        high, low = np.array([_unit_vector(point) for point in X]).transpose(2, 0, 1)
        matrix = np.array(
            [((high - x + (low - y)) ** 2).sum(axis=1) / 2 for x, y in zip(high, low, strict=True)]
        )
        matrix[~X.any(axis=1)] = matrix[:, ~X.any(axis=1)] = 1
        return matrix * (1 - np.eye(len(X)))
    if name == "manhattan":
        return np.array([abs(X - point).sum(axis=1) for point in X])
    squares = np.array([((X - point) ** 2).sum(axis=1) for point in X])
    return squares if name == "sqeuclidean" else np.sqrt(squares)


def silhouettes(X, labels, name="euclidean"):
    _, clusters, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    values = np.zeros(len(clusters))
    for point, (row, own) in enumerate(zip(distances(X, name), clusters, strict=True)):
        sums = np.bincount(clusters, row)
        if sizes[own] > 1:
            a, b = sums[own] / (sizes[own] - 1), np.delete(sums / sizes, own).min()
            values[point] = (b - a) / max(a, b) if max(a, b) else 0
    return values


def _clusters(X, labels):
    """Each cluster as one member, the offset of the mean from it, and the squares to the mean."""
    for label in np.unique(labels):
        points = _scaled(X)[np.asarray(labels) == label]
        offsets = points - points[0]
        yield points[0], offsets.mean(axis=0), ((offsets - offsets.mean(axis=0)) ** 2).sum(axis=1)


def calinski_harabasz(X, labels):
    members, shifts, squares = zip(*_clusters(X, labels), strict=True)
    means, sizes = np.array(members) - members[0] + shifts, np.array([len(x) for x in squares])
    between = sizes @ ((means - sizes @ means / len(X)) ** 2).sum(axis=1)
    within = sum(x.sum() for x in squares)
    return float(between * (len(X) - len(sizes)) / (within * (len(sizes) - 1)))


def davies_bouldin(X, labels):
    clusters = [(member, shift, np.sqrt(x).mean()) for member, shift, x in _clusters(X, labels)]
    worst = []
    for member, shift, spread in clusters:
        gaps = [(np.sqrt(((member - m + (shift - s)) ** 2).sum()), r) for m, s, r in clusters]
        worst.append(max((spread + other) / gap for gap, other in gaps if gap))
    return float(np.mean(worst))


def dbcv(X, labels, is_sorted=True):
    """Noise is -1. Every distance is held, and the powers are taken in logarithms."""
    X, labels, clusters = np.asarray(X, float), np.asarray(labels), []

    def reaches(one, its_cores, other, their_cores):
        squares = ((one[:, None] - other) ** 2).sum(axis=2)
        return np.maximum(squares, np.maximum(its_cores[:, None], their_cores))

    for label in set(labels.tolist()) - {-1}:
        own = X[labels == label].tolist()
        own = np.array(sorted(own) if is_sorted else own)
        if (size := len(own)) == 1:
            continue
        cores = np.zeros(size)
        for place, squares in enumerate(reaches(own, cores, own, cores)):
            if len(squares := np.sort(squares[squares > 0])):
                total = np.exp(-X.shape[1] * np.log(squares / squares[0])).sum()
                cores[place] = squares[0] * (total / (size - 1)) ** (-1 / X.shape[1])
        reach, outside, edges = reaches(own, cores, own, cores), list(range(1, size)), []
        parents = dict.fromkeys(outside, 0)
        while outside:
            newest = min(outside, key=lambda x: reach[x, parents[x]])
            outside.remove(newest)
            edges.append((newest, parents[newest]))
            parents |= {x: newest for x in outside if reach[x, newest] < reach[x, parents[x]]}
        is_inner = np.bincount(np.ravel(edges)) > 1
        is_inner |= not is_inner.any()
        between = [edge for edge in edges if is_inner[list(edge)].all()] or edges
        clusters.append((size, max(reach[x] for x in between), own[is_inner], cores[is_inner]))
    total = 0
    for place, (size, sparseness, *inner) in enumerate(clusters):
        others = clusters[:place] + clusters[place + 1 :]
        separation = min(reaches(*inner, *other[2:]).min() for other in others)
        total += size * (separation - sparseness) / (max(separation, sparseness) or 1)
    return total / len(X)
