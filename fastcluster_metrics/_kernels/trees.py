"""Walks over a forest of merges. Merge m joins the two nodes `children[m]`, and makes a new one.

The leaves are the first nodes, so an array over all nodes is longer than `children` by them.
"""

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers

from .compiler import costly_kernel, kernel, unsigned
from .memory import prefetch

Cells = tuple[Indexes, Integers]  # the row and the count of each

NONE = -1
LOOKAHEAD = 32  # merges or cells


@kernel
def _prefetch_children(array: Array, children: Indexes, merge: int) -> None:
    if 0 <= merge < len(children):
        prefetch(array, children[unsigned(merge), 0])
        prefetch(array, children[unsigned(merge), 1])


@kernel
def first_fault(children: Indexes, is_used: Array) -> int:
    """The first merge that takes a node which is not made yet, or was merged already."""
    n_leaves = len(is_used) - len(children)
    for merge in range(len(children)):
        _prefetch_children(is_used, children, merge + LOOKAHEAD)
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
def lay_out(children: Indexes, n_cells: Integers, starts: Indexes, gaps: Indexes) -> int:
    """Put the cells in tree order, where those under any node are neighbours.

    `n_cells` are those under the two children of each merge, and `starts` gets the place of each
    node's first. `gaps` gets, for each place, the merge that unites its cell with the one before:
    none within a leaf, and one past the last between two trees. Both start as NONE. Returns the
    number of places. A leaf that never merges gets none.
    """
    n_leaves = len(starts) - len(children)
    end = 0
    for merge in range(len(children) - 1, -1, -1):
        _prefetch_children(starts, children, merge - LOOKAHEAD)
        ahead = unsigned(max(merge - LOOKAHEAD, 0))
        prefetch(gaps, starts[unsigned(n_leaves) + ahead] + n_cells[0, ahead])
        start, n_first, n_second = starts[n_leaves + merge], n_cells[0, merge], n_cells[1, merge]
        if start == NONE:
            start, gaps[unsigned(end)] = end, len(children)
            end += n_first + n_second
        starts[unsigned(children[merge, 0])] = start
        starts[unsigned(children[merge, 1])] = start + n_first
        if n_first and n_second:
            gaps[unsigned(start + n_first)] = merge
    return end


@kernel
def place_cells(leaves: Indexes, cells: Cells, starts: Indexes, placed: Cells) -> None:
    """Copy the cells to tree order. Those of a leaf that never merges are left out."""
    last = len(leaves) - 1
    for cell in range(len(leaves)):
        prefetch(starts, leaves[min(cell + 2 * LOOKAHEAD, last)])
        ahead = starts[unsigned(leaves[min(cell + LOOKAHEAD, last)])]
        prefetch(placed[0], ahead)
        prefetch(placed[1], ahead)
        leaf = unsigned(leaves[cell])
        if starts[leaf] != NONE:
            place = unsigned(starts[leaf])
            placed[0][place], placed[1][place] = cells[0][cell], cells[1][cell]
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
def sort_by_merge(meetings: Indexes, starts: Indexes, ranks: Indexes) -> None:
    """A counting sort. `starts` begins as zeros, and gets the first rank of each merge."""
    for place in range(len(meetings)):
        prefetch(starts, meetings[min(place + LOOKAHEAD, len(meetings) - 1)])
        starts[unsigned(meetings[place])] += 1
    for merge in range(1, len(starts)):
        starts[merge] += starts[merge - 1]
    for place in range(len(meetings)):
        prefetch(starts, meetings[min(place + LOOKAHEAD, len(meetings) - 1)])
        merge = unsigned(meetings[place])
        starts[merge] -= 1
        ranks[place] = starts[merge]


@kernel
def find_joins(cells: Cells, n_rows: int, ranks: Indexes, below: Indexes, joined: Integers) -> None:
    """Write, at the rank of each meeting, the counts of the two cells that it joins.

    They are the items of its row back to the last later meeting, and on to the next. So each row
    has a stack, linked by `below`, of the meetings that no later one has followed yet. A cell's
    count is overwritten with the first of its meeting's two.
    """
    rows, counts = cells
    tops, since_top = np.full(n_rows, NONE, np.int32), np.zeros(n_rows, np.int64)
    for place in range(len(rows) + n_rows):  # A last round empties every stack.
        is_cell = place < len(rows)
        row = unsigned(rows[place] if is_cell else place - len(rows))
        top, total, rank = tops[row], since_top[row], ranks[place] if is_cell else len(rows)
        while top != NONE and ranks[unsigned(top)] < rank:
            at = unsigned(top)
            joined[unsigned(ranks[at]), 0], joined[unsigned(ranks[at]), 1] = counts[at], total
            total += counts[at]
            top = below[at]
        if is_cell:
            prefetch(joined, 2 * rank)
            below[place], tops[row], since_top[row] = top, place, counts[place]
            counts[place] = total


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
    root, n_leaves = len(sizes), len(sizes) - len(children)  # One more node is above all trees.
    parents, jumps = np.full(root + 1, root), np.full(root + 1, root)
    depths = np.ones(root + 1, np.int64)
    depths[root] = 0
    for merge in range(len(children) - 1, -1, -1):
        node = n_leaves + merge
        near = jumps[node]
        is_even = depths[node] - depths[near] == depths[near] - depths[jumps[near]]
        for child in children[merge, 0], children[merge, 1]:
            parents[child], depths[child] = node, depths[node] + 1
            jumps[child] = jumps[near] if is_even else node
    for place in range(len(nodes)):
        node = nodes[place]
        while node != root and sizes[node] < wanted[place]:
            jump = jumps[node]
            node = jump if jump != root and sizes[jump] < wanted[place] else parents[node]
        nodes[place] = node


@kernel
def _root(parents: Indexes, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@costly_kernel(3)
def number_parts(ones: Indexes, others: Indexes, parts: Indexes) -> int:
    """Write the connected part of each node, numbered by their first nodes. Returns how many."""
    for node in range(len(parts)):
        parts[node] = node
    for link in range(len(ones)):
        one, other = _root(parts, ones[link]), _root(parts, others[link])
        parts[max(one, other)] = min(one, other)
    n_parts = 0
    for node in range(len(parts)):  # A parent comes before its child, and so has its number.
        is_root = parts[node] == node
        parts[node] = n_parts if is_root else parts[parts[node]]
        n_parts += is_root
    return n_parts
