"""C4.5 on numeric columns, as WEKA's J48 does it: grow, collapse, prune, set the thresholds."""

import numpy as np

from evofeat.kernels.c45.growth import grow
from evofeat.kernels.c45.pruning import collapse, prune
from evofeat.kernels.c45.tree import (
    LEAF,
    Columns,
    Growth,
    Pruning,
    Tree,
    descend,
    goes_left,
    settle,
)
from evofeat.kernels.jit import inner, kernel
from evofeat.kernels.simd.vectors import get, put


@inner
def _lower_thresholds(tree: Tree, columns: Columns, stack: np.ndarray) -> None:
    """Move each threshold from its midpoint down to the nearest value in the training set.

    No training row changes sides, so this can wait until pruning has left few nodes.
    """
    stack[0], top = 0, 1
    while top:
        top -= 1
        node = tree.nodes[stack[top]]
        if node.column == LEAF:
            continue
        values, ranked = columns.values[node.column], columns.ranked[node.column]
        low, count = 0, len(ranked)
        while count > 1:
            half = count >> 1
            low += half * goes_left(get(values, get(ranked, low + half) >> 8), node.threshold)
            count -= half
        while tree.place[ranked[low] >> 8] >= tree.nodes[0].stop:
            low -= 1
        node.threshold = values[ranked[low] >> 8]
        stack[top], stack[top + 1] = node.left, node.left + 1
        top += 2


@inner
def induce(
    tree: Tree,
    growth: Growth,
    pruning: Pruning,
    columns: Columns,
    chosen: np.ndarray,
    y: np.ndarray,
    held_out: np.ndarray,
) -> int:
    """Build `tree` on the `chosen` columns and the rows not `held_out`; return the nodes used."""
    training = np.int64(0)
    for row in range(len(y)):
        put(tree.spare, training, row << 8 | y[row])
        tree.place[row] = len(y)
        training += not held_out[row]
    settle(tree, np.int64(0), np.int64(0), training)
    size = grow(tree, growth, columns, chosen)
    collapse(tree.nodes[:size])
    if pruning.confidence:
        prune(tree, columns.values, pruning)
    _lower_thresholds(tree, columns, pruning.stack)
    return size


@kernel
def fit_tree(
    tree: Tree,
    growth: Growth,
    pruning: Pruning,
    columns: Columns,
    chosen: np.ndarray,
    y: np.ndarray,
    held_out: np.ndarray,
) -> int:
    """`induce`, for Python."""
    return induce(tree, growth, pruning, columns, chosen, y, held_out)


@kernel
def find_leaves(nodes: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """Write each row's leaf to `out`. `values` is (columns, rows)."""
    for row in range(len(out)):
        out[row] = descend(nodes, np.int64(0), values, row)
