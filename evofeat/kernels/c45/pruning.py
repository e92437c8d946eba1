"""C4.5's collapse, pessimistic pruning and subtree raising."""

import math

import numpy as np

from evofeat.kernels.c45.tree import CLASS, LEAF, TOLERANCE, Pruning, Tree, descend, divide
from evofeat.kernels.jit import inner

SLACK = 0.1 + TOLERANCE  # estimated errors that a smaller tree may add


@inner
def collapse(nodes: np.ndarray) -> None:
    """Make a leaf of each subtree that corrects no training error. Children follow parents."""
    for at in range(len(nodes) - 1, -1, -1):
        node = nodes[at]
        node.estimate = node.errors
        if node.column != LEAF:
            node.estimate = nodes[node.left].estimate + nodes[node.left + 1].estimate
            if node.estimate >= node.errors:
                node.column = LEAF


@inner
def _pessimistic(rows: int, errors: int, pruning: Pruning) -> float:
    """A leaf's errors at the upper confidence limit of its error rate."""
    small = rows < len(pruning.memo)
    if small and pruning.memo[rows, errors]:
        return pruning.memo[rows, errors]
    if errors:  # Wilson's bound, with a continuity correction
        z, f = pruning.z, (errors + 0.5) / rows
        spread = z * math.sqrt(f * (1 - f) / rows + z * z / (4 * rows * rows))
        estimate = rows * (f + z * z / (2 * rows) + spread) / (1 + z * z / rows)
    else:
        estimate = rows * (1 - pruning.confidence ** (1 / rows))
    if small:
        pruning.memo[rows, errors] = estimate
    return estimate


@inner
def _if_raised(tree: Tree, large: int, small: int, values: np.ndarray, pruning: Pruning) -> float:
    """The estimated errors of subtree `large`, were it given the rows of `small` as well."""
    nodes, counts, reached = tree.nodes, tree.counts, tree.spare
    start, stop, estimate = nodes[small].start, nodes[small].stop, nodes[large].estimate
    for position in range(start, stop):
        entry = tree.entries[position]
        at = reached[position] = descend(nodes, large, values, entry >> 8)
        counts[at, entry & CLASS] += 1
        nodes[at].visitors += 1
    for position in range(start, stop):
        at = reached[position]
        leaf = nodes[at]
        if leaf.visitors:
            rows, most = leaf.stop - leaf.start + leaf.visitors, 0
            for count in counts[at]:
                most = max(most, count)
            estimate += _pessimistic(rows, rows - most, pruning) - leaf.estimate
            leaf.visitors = 0
        counts[at, tree.entries[position] & CLASS] -= 1
    return estimate


@inner
def prune(tree: Tree, values: np.ndarray, pruning: Pruning) -> None:
    """From the leaves up, keep each subtree, make it a leaf, or raise its larger branch."""
    nodes, stack = tree.nodes, pruning.stack
    # The stack holds 4 · node + step: enter it, share out its rows and enter it, or judge it.
    enter, refill, judge = 0, 1, 2
    stack[0], top = enter, 1
    while top:
        top -= 1
        at, step = stack[top] >> 2, stack[top] & 3
        node = nodes[at]
        if node.column != LEAF and step != judge:
            if step == refill:
                divide(tree, at, values)
            stack[top] = 4 * at + judge
            stack[top + 1], stack[top + 2] = 4 * node.left + step, 4 * node.left + 4 + step
            top += 3
            continue
        node.estimate = as_leaf = _pessimistic(node.stop - node.start, node.errors, pruning)
        if node.column == LEAF:
            continue
        middle = nodes[node.left].stop
        large = node.left + (node.stop - middle >= middle - node.start)
        small = 2 * node.left + 1 - large
        as_it_is, raised = nodes[large].estimate + nodes[small].estimate, as_leaf
        if nodes[large].column != LEAF:
            raised = _if_raised(tree, large, small, values, pruning)
        if as_leaf < min(as_it_is, raised) + SLACK:
            node.column = LEAF
        elif raised < as_it_is + SLACK:
            branch = nodes[large]
            node.column, node.threshold, node.left = branch.column, branch.threshold, branch.left
            stack[top] = 4 * at + refill
            top += 1
        else:
            node.estimate = as_it_is
