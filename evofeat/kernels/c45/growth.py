"""Grows a C4.5 tree by gain ratio.

A search grows millions of trees that differ in one column. So the best cut of a column in a set of
rows is remembered from tree to tree, and a column is put in order for a node only if its cut there
is not known.
"""

import math

import numpy as np

from evofeat.kernels.c45.tree import BIT, CLASS, GAP, LEAF, TOLERANCE, Columns, Growth, Tree, divide
from evofeat.kernels.jit import inner
from evofeat.kernels.rng import scramble
from evofeat.kernels.simd.vectors import get, put

GAIN, RATIO, MIDPOINT = range(3)


@inner
def _sort_node(tree: Tree, growth: Growth, at: int, j: int, ranked: np.ndarray) -> None:
    """Bring column `j`'s order down to node `at`, from the nearest ancestor that has it."""
    nodes, place, path, steps = tree.nodes, tree.place, tree.spare, 0
    while at and not growth.ready[at, j]:
        at = path[steps] = nodes[at].parent
        steps += 1
    if not growth.ready[at, j]:
        out, size, training = growth.order[0, j], 0, nodes[0].stop
        for entry in ranked:
            put(out, size, entry)
            size += get(place, entry >> 8) < training
        growth.ready[0, j] = True
    for step in range(steps - 1, -1, -1):
        node = nodes[path[step]]
        source, out = growth.order[node.depth & 1, j], growth.order[~node.depth & 1, j]
        low = node.start
        high = middle = nodes[node.left].stop
        for position in range(node.start, node.stop):
            entry = get(source, position)
            left = np.int64(get(place, entry >> 8) < middle)
            put(out, high + (low - high & -left), entry)
            low += left
            high += 1 - left
        growth.ready[node.left, j] = growth.ready[node.left + 1, j] = True


@inner
def _best_cut(
    order: np.ndarray,
    values: np.ndarray,
    counts: np.ndarray,
    least: int,
    nlogn: np.ndarray,
    below: np.ndarray,
) -> tuple[float, float, float]:
    """The corrected gain, gain ratio and midpoint of a column's best cut; zeros if it has none."""
    rows = len(order)
    for k in range(len(below)):
        below[k] = 0
    # A gain is summed over rows. `purity` is Σ n·log n over the classes on both sides of the cut,
    # less the same for the uncut node, plus the node's own n·log n.
    purity, margin = nlogn[rows], int(TOLERANCE * BIT * rows)
    to_beat, cut, admissible = margin, 0, 0
    upper = get(values, order[0] >> 8)
    for size in range(1, rows - least + 1):
        k = get(order, size - 1) & CLASS
        left = get(below, k)
        right = get(counts, k) - left
        put(below, k, left + 1)
        purity += (
            get(nlogn, left + 1) - get(nlogn, left) + get(nlogn, right - 1) - get(nlogn, right)
        )
        lower, upper = upper, get(values, get(order, size) >> 8)
        allowed = (lower + GAP < upper) & (size >= least)
        admissible += allowed
        gain = purity - get(nlogn, size) - get(nlogn, rows - size) & -np.int64(allowed)
        better = to_beat - gain >> 63  # a mask, since a branch here is often mispredicted
        cut = max(cut, size & better)
        to_beat = max(to_beat, gain + margin & better)
    if not cut:
        return 0.0, 0.0, 0.0
    gain = to_beat - margin - nlogn[admissible] // admissible  # the MDL cost of naming one cut
    if gain < margin:
        return 0.0, 0.0, 0.0
    lower, upper = values[order[cut - 1] >> 8], values[order[cut] >> 8]
    midpoint = lower / 2 + upper / 2
    ratio = gain / (nlogn[rows] - nlogn[cut] - nlogn[rows - cut])
    return gain / (rows * BIT), ratio, midpoint if midpoint < upper else lower


@inner
def _choose(cuts: np.ndarray) -> int:
    """The column with the best gain ratio, among those with at least the mean gain."""
    total, useful = 0.0, 0
    for j in range(len(cuts)):
        total += cuts[j, GAIN]
        useful += cuts[j, GAIN] > 0
    best, ratio, enough = LEAF, 0.0, total / max(useful, 1) - 1e-3
    for j in range(len(cuts)):
        if (cuts[j, GAIN] >= enough) & (cuts[j, RATIO] - ratio > TOLERANCE):
            best, ratio = j, cuts[j, RATIO]
    return best


@inner
def grow(tree: Tree, growth: Growth, columns: Columns, chosen: np.ndarray) -> int:
    """Split the root again and again on the `chosen` columns, and return the number of nodes."""
    nodes, cuts, classes = tree.nodes, growth.cuts, tree.counts.shape[1]
    for j in range(len(chosen)):
        growth.ready[0, j] = False
    at, size = np.int64(0), 1
    while at < size:
        node = nodes[at]
        node.column, rows = LEAF, node.stop - node.start
        least = growth.min_leaf
        if rows > 10 * classes * least:
            least = min(25, math.ceil(0.1 * rows / classes - TOLERANCE))
        if node.errors and rows >= 2 * max(least, growth.min_leaf):
            for j, column in enumerate(chosen):
                mark = scramble(node.subset ^ columns.marks[column])
                known = growth.memo[mark & np.uint64(len(growth.memo) - 1)]
                key = float(np.int64(mark >> np.uint64(11)))
                if known[3] != key:
                    _sort_node(tree, growth, at, j, columns.ranked[column])
                    known[GAIN], known[RATIO], known[MIDPOINT] = _best_cut(
                        growth.order[node.depth & 1, j][node.start : node.stop],
                        columns.values[column],
                        tree.counts[at],
                        least,
                        growth.nlogn,
                        growth.below,
                    )
                    known[3] = key
                for field in range(3):
                    cuts[j, field] = known[field]
            best = _choose(cuts)
            if best != LEAF:
                node.column, node.threshold, node.left = chosen[best], cuts[best, MIDPOINT], size
                for child in range(size, size + 2):
                    nodes[child].parent, nodes[child].depth = at, node.depth + 1
                    for j in range(len(chosen)):
                        growth.ready[child, j] = False
                size += 2
                divide(tree, at, columns.values)
        at += 1
    return size
