"""Walks over a forest of merges. Merge m joins the two nodes `children[m]`, and makes a new one.

The leaves are the first nodes, so an array over all nodes is longer than `children` by them.
"""

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers

from .compiler import kernel, prefetch, unsigned

NONE = -1
LOOKAHEAD = 16  # merges or cells


@kernel
def first_fault(children: Indexes, is_used: Array) -> int:
    """The first merge that takes a node which is not made yet, or was merged already."""
    n_leaves = len(is_used) - len(children)
    for merge in range(len(children)):
        for node in children[merge, 0], children[merge, 1]:
            if node >= n_leaves + merge or is_used[unsigned(node)]:
                return merge
            is_used[unsigned(node)] = True
    return NONE


@kernel
def _top(parents: Indexes, leaf: int) -> int:
    """A union-find's search, which halves the path. A top has minus its size as its parent."""
    while parents[unsigned(leaf)] >= 0:
        parent = parents[unsigned(leaf)]
        if parents[unsigned(parent)] < 0:
            return int(parent)
        parents[unsigned(leaf)] = parents[unsigned(parent)]
        leaf = parents[unsigned(leaf)]
    return leaf


@kernel
def link(pairs: Indexes, n_leaves: int, children: Indexes, causes: Integers) -> int:
    """Write the merges that these pairs of leaves cause in turn, and the pair behind each."""
    parents, nodes = np.full(n_leaves, -1, np.int32), np.arange(n_leaves)
    n_merges = 0
    for pair in range(len(pairs)):
        ahead = min(pair + LOOKAHEAD, len(pairs) - 1)
        prefetch(parents, pairs[ahead, 0])
        prefetch(parents, pairs[ahead, 1])
        one, other = _top(parents, pairs[pair, 0]), _top(parents, pairs[pair, 1])
        if one != other:
            children[n_merges, 0], children[n_merges, 1] = nodes[one], nodes[other]
            if parents[one] > parents[other]:
                one, other = other, one
            parents[one] += parents[other]
            parents[other], nodes[one], causes[n_merges] = one, n_leaves + n_merges, pair
            n_merges += 1
    return n_merges


@kernel
def _prefetch_children(array: Array, children: Indexes, merge: int) -> None:
    if 0 <= merge < len(children):
        prefetch(array, children[unsigned(merge), 0])
        prefetch(array, children[unsigned(merge), 1])


@kernel
def fold(children: Indexes, values: Array, takes_largest: bool, of_children: Array) -> None:
    """Give each node the total or the largest of the values in its subtree.

    `of_children` gets the results of each merge's two children.
    """
    n_leaves = len(values) - len(children)
    for merge in range(len(children)):
        _prefetch_children(values, children, merge + LOOKAHEAD)
        one, other = values[unsigned(children[merge, 0])], values[unsigned(children[merge, 1])]
        node, of_children[0, merge], of_children[1, merge] = unsigned(n_leaves + merge), one, other
        values[node] = (
            max(values[node], one, other) if takes_largest else values[node] + one + other
        )


@kernel
def number_trees(children: Indexes, trees: Indexes) -> int:
    """Give all nodes of each tree one number, from 1. `trees` starts as zeros."""
    n_leaves, n_trees = len(trees) - len(children), 0
    for node in range(len(trees) - 1, -1, -1):
        if not trees[node]:
            n_trees += 1
            trees[node] = n_trees
        if node >= n_leaves:
            merge = node - n_leaves
            _prefetch_children(trees, children, merge - LOOKAHEAD)
            trees[unsigned(children[merge, 0])] = trees[unsigned(children[merge, 1])] = trees[node]
    return n_trees


@kernel
def lay_out(children: Indexes, n_cells: Indexes, starts: Indexes, gaps: Indexes) -> None:
    """Put the cells in tree order, where those under any node are neighbours.

    `n_cells` are those under each node, and `starts` gets the place of its first. `gaps` gets, for
    each place, the merge that unites its cell with the one before: none within a leaf, and one past
    the last between two trees. Both start as NONE.
    """
    n_leaves = len(starts) - len(children)
    end = 0
    for node in range(len(starts) - 1, -1, -1):
        if starts[node] == NONE:
            starts[node], gaps[unsigned(end)] = end, len(children)
            end += n_cells[node]
        if node >= n_leaves:
            merge = node - n_leaves
            _prefetch_children(starts, children, merge - LOOKAHEAD)
            _prefetch_children(n_cells, children, merge - LOOKAHEAD)
            one, other = unsigned(children[merge, 0]), unsigned(children[merge, 1])
            starts[one], starts[other] = starts[node], starts[node] + n_cells[one]
            if 0 < n_cells[one] < n_cells[node]:
                gaps[unsigned(starts[other])] = merge


@kernel
def place_cells(leaves: Indexes, starts: Indexes, order: Indexes) -> None:
    """List the cells in tree order."""
    for cell in range(len(leaves)):
        prefetch(starts, leaves[min(cell + LOOKAHEAD, len(leaves) - 1)])
        leaf = unsigned(leaves[cell])
        order[unsigned(starts[leaf])] = cell
        starts[leaf] += 1


@kernel
def find_meetings(rows: Indexes, n_rows: int, gaps: Indexes, n_merges: int) -> None:
    """Replace each gap by the merge at which that cell meets the one before it in its row.

    It is the latest in the gaps between them. The stack has the gaps that no later one exceeds.
    """
    last = np.full(n_rows, NONE, np.int32)
    places, merges, depth = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32), 0
    for place in range(len(rows)):
        while depth and merges[unsigned(depth - 1)] <= gaps[place]:
            depth -= 1
        places[unsigned(depth)], merges[unsigned(depth)] = place, gaps[place]
        depth += 1
        before, last[unsigned(rows[place])] = last[unsigned(rows[place])], place
        low, length = 0, depth
        while length > 1:
            half = length >> 1
            low += half * (places[unsigned(low + half - 1)] <= before)
            length -= half
        gaps[place] = n_merges if before == NONE else merges[unsigned(low)]


@kernel
def find_joins(
    cells: tuple[Indexes, Integers], meetings: Indexes, n_rows: int, joined: Integers
) -> None:
    """For each cell, write the counts of the two cells that its meeting joins.

    They are the items of its row back to the last later meeting, and on to the next. So each row
    has a stack of its meetings that no later one has followed yet, linked by `below`.
    """
    rows, counts = cells
    tops, below = np.full(n_rows, NONE, np.int32), np.empty(len(rows), np.int32)
    since_top = np.zeros(n_rows, np.int64)
    for place in range(len(rows)):
        row = unsigned(rows[place])
        top, total = tops[row], since_top[row]
        while top != NONE and meetings[unsigned(top)] < meetings[place]:
            joined[1, unsigned(top)] = total
            total += joined[0, unsigned(top)]
            top = below[unsigned(top)]
        below[place], joined[0, place] = top, total
        tops[row], since_top[row] = place, counts[place]
    for row in range(n_rows):
        top, total = tops[row], since_top[row]
        while top != NONE:
            joined[1, unsigned(top)] = total
            total += joined[0, unsigned(top)]
            top = below[unsigned(top)]


@kernel
def sort_by_merge(meetings: Indexes, ends: Indexes, order: Indexes) -> None:
    """A counting sort. `ends` starts as zeros, and gets where each merge's meetings start."""
    for place in range(len(meetings)):
        prefetch(ends, meetings[min(place + LOOKAHEAD, len(meetings) - 1)])
        ends[unsigned(meetings[place])] += 1
    for merge in range(1, len(ends)):
        ends[merge] += ends[merge - 1]
    for place in range(len(meetings)):
        prefetch(ends, meetings[min(place + LOOKAHEAD, len(meetings) - 1)])
        merge = unsigned(meetings[place])
        ends[merge] -= 1
        order[unsigned(ends[merge])] = place


@kernel
def raise_records(rows: Indexes, counts: Integers, records: Integers) -> None:
    """Replace each count by how far it exceeds all earlier ones of its row."""
    for place in range(len(rows)):
        record = records[rows[place]]
        records[rows[place]] = max(record, counts[place])
        counts[place] = records[rows[place]] - record


@kernel
def climb(children: Indexes, sizes: Integers, nodes: Integers, wanted: Integers) -> None:
    """Move each of the nodes up until it has the wanted size, or else past the last node.

    Myers's (1983) skew-binary jumps make that take a logarithmic number of steps.
    """
    sky, n_leaves = len(sizes), len(sizes) - len(children)
    parents, jumps, depths = (
        np.full(sky + 1, sky),
        np.full(sky + 1, sky),
        np.ones(sky + 1, np.int64),
    )
    depths[sky] = 0
    for merge in range(len(children) - 1, -1, -1):
        node = n_leaves + merge
        near = jumps[node]
        is_even = depths[node] - depths[near] == depths[near] - depths[jumps[near]]
        for child in children[merge, 0], children[merge, 1]:
            parents[child], depths[child] = node, depths[node] + 1
            jumps[child] = jumps[near] if is_even else node
    for place in range(len(nodes)):
        node = nodes[place]
        while node != sky and sizes[node] < wanted[place]:
            jump = jumps[node]
            node = jump if jump != sky and sizes[jump] < wanted[place] else parents[node]
        nodes[place] = node
