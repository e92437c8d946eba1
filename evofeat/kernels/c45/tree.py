"""The arrays in which a C4.5 tree is built, and what growing and pruning both do to them.

A row is handled as an *entry*, `row << 8 | class`, so that one load gives both.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from evofeat.kernels.jit import inner
from evofeat.kernels.rng import scramble
from evofeat.kernels.simd.vectors import get, put

TOLERANCE = 1e-6  # of every comparison, as in WEKA
GAP = 1e-5  # values closer than this are never separated
BIT = 2**32  # information is counted in integers, which add up exactly and quickly
CLASS = 255  # mask
LEAF = -1

NODE = np.dtype(
    [
        ("column", "i8"),  # or LEAF
        ("threshold", "f8"),
        ("left", "i8"),  # the right child is the next node
        ("parent", "i8"),
        ("depth", "i8"),
        ("start", "i8"),  # the node's entries are `entries[start:stop]`
        ("stop", "i8"),
        ("subset", "u8"),  # a fingerprint of those entries, whatever their order
        ("majority", "i8"),
        ("errors", "i8"),  # on training rows, were it a leaf
        ("estimate", "f8"),  # errors of the whole subtree: on training rows, then pessimistic
        ("visitors", "i8"),  # other nodes' rows in a leaf, while a raising is tried
    ]
)


class Columns(NamedTuple):
    """Columns of numbers, ready for any number of trees."""

    values: np.ndarray  # (columns, rows) float64
    ranked: np.ndarray  # (columns, rows) entries, by rising value
    marks: np.ndarray  # (columns,) uint64, equal only for equal values


class Tree(NamedTuple):
    nodes: np.ndarray  # of NODE; the root is the first
    counts: np.ndarray  # (nodes, classes)
    entries: np.ndarray  # (rows,) the training rows, node by node
    place: np.ndarray  # (rows,) each row's position in `entries`; past the root if held out
    spare: np.ndarray  # (rows + 1,)


class Growth(NamedTuple):
    min_leaf: int
    nlogn: np.ndarray  # (rows + 1,) n · log₂ n · BIT
    order: np.ndarray  # (2, width, rows) entries by node and then value, for even and odd depths
    ready: np.ndarray  # (nodes, width) whether `order` holds that node's entries yet
    cuts: np.ndarray  # (width, 3) each column's gain, gain ratio and midpoint in one node
    memo: np.ndarray  # (a power of two, 4) a column and subset's fingerprint, then its cut
    below: np.ndarray  # (classes,)


class Pruning(NamedTuple):
    confidence: float  # 0 for no pruning
    z: float
    memo: np.ndarray  # estimated errors of small leaves, by rows and errors; 0 if not yet known
    stack: np.ndarray


def allocate(
    rows: int, width: int, classes: int, confidence: float, min_leaf: int, memo: int = 1
) -> tuple[Tree, Growth, Pruning]:
    """Room for one tree at a time on `width` columns, remembering up to `memo` cuts."""
    nodes, sizes = 2 * rows // min_leaf + 2, np.arange(rows + 1)
    tree = Tree(
        np.zeros(nodes, NODE),
        np.empty((nodes, classes), np.int32),
        *(np.empty(rows + 1, np.int64) for _ in range(3)),
    )
    growth = Growth(
        int(min_leaf),
        np.rint(xlogy(sizes, sizes) / np.log(2) * BIT).astype(np.int64),
        np.empty((2, width, rows + 1), np.int64),
        np.empty((nodes, width), np.bool_),
        np.empty((width, 3)),
        np.full((memo, 4), -1.0),
        np.empty(classes, np.int64),
    )
    z = NormalDist().inv_cdf(1 - confidence) if confidence else 0.0
    pruning = Pruning(float(confidence), z, np.zeros((256, 256)), np.empty(2 * nodes, np.int64))
    return tree, growth, pruning


@inner
def goes_left(value: float, threshold: float) -> bool:
    return value - threshold < TOLERANCE


@inner
def descend(nodes: np.ndarray, at: int, values: np.ndarray, row: int) -> int:
    """The leaf that a row reaches from node `at`."""
    while nodes[np.uint64(at)].column != LEAF:
        node = nodes[np.uint64(at)]
        value = get(values, node.column * values.shape[1] + row)
        at = node.left + 1 - goes_left(value, node.threshold)
    return at


@inner
def settle(tree: Tree, at: int, start: int, stop: int) -> None:
    """Make `spare[start:stop]` the entries of node `at`, and count their classes."""
    node, counts, subset = tree.nodes[at], tree.counts[at], np.uint64(0)
    for k in range(len(counts)):
        counts[k] = 0
    for position in range(start, stop):
        entry = get(tree.spare, position)
        put(tree.entries, position, entry)
        put(tree.place, entry >> 8, position)
        counts[entry & CLASS] += 1
        subset += scramble(np.uint64(entry + 1))
    best = 0
    for k in range(len(counts)):  # the largest count, and of equals the lowest class
        best = max(best, counts[k] << 8 | CLASS - k)
    node.start, node.stop, node.subset = start, stop, subset
    node.majority, node.errors = CLASS - (best & CLASS), stop - start - (best >> 8)


@inner
def divide(tree: Tree, at: int, values: np.ndarray) -> None:
    """Share out the entries of node `at` between its children."""
    node = tree.nodes[at]
    column, threshold, low, high = values[node.column], node.threshold, node.start, node.stop - 1
    for position in range(node.start, node.stop):
        entry = get(tree.entries, position)
        put(tree.spare, low, entry)  # writing to both ends saves an unpredictable branch
        put(tree.spare, high, entry)
        left = goes_left(get(column, entry >> 8), threshold)
        low += left
        high += left - 1
    settle(tree, node.left, node.start, low)
    settle(tree, node.left + 1, low, node.stop)
