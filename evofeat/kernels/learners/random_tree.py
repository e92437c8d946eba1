"""The tree learner: one random threshold for each feature, and the best Gini decrease wins.

All features of a block are scored at once, one in each lane. A node's rows stay grouped by class,
so a class's weight on the left is one running vector sum, whatever the number of classes.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from evofeat.kernels.jit import inner, kernel
from evofeat.kernels.rng import scramble
from evofeat.kernels.simd.lanes import FLOAT, INT
from evofeat.kernels.simd.vectors import (
    FULL,
    LANES,
    full,
    get,
    lanewise,
    load,
    maximum,
    minimum,
    put,
    store,
)

ROW = 0xFFFFFFFF  # an entry is class << 32 | row
CONSTANT_RANGE = 1e-7  # scikit-learn's threshold for a constant feature
MIN_IMPURITY = 1e-6  # below it, float32 gains are noise, and the light rows should not win leaves


class Tree(NamedTuple):
    """Node 0 is the root. A row above the threshold goes to node `child + 1`, else to `child`.

    A leaf has feature -1, and its `child` is a row of `leaves`. The first rows of `leaves` are
    the identity matrix, which all pure leaves share.
    """

    feature: np.ndarray  # (nodes,) int64
    threshold: np.ndarray  # (nodes,) float32
    child: np.ndarray  # (nodes,) int64
    leaves: np.ndarray  # (distributions, classes) float32


def entries_by_class(y: np.ndarray) -> np.ndarray:
    """The rows in the form that `fit_trees` takes."""
    return np.sort(y << 32 | np.arange(len(y)))


def empty_tree(rows: int, classes: int) -> Tree:
    """Room for any tree on that many rows."""
    leaves = np.zeros((classes + rows // 2 + 1, classes), np.float32)
    np.fill_diagonal(leaves[:classes], 1)
    nodes = 2 * rows + 1
    return Tree(np.zeros(nodes, "i8"), np.zeros(nodes, "f4"), np.zeros(nodes, "i8"), leaves)


@lanewise(FULL)
def _random_bits(model: Any, seed: Any) -> Any:
    """An independent hash of `seed` in each lane."""
    bits = model.reinterpret().like(np.random.default_rng(0).integers(2**31, size=LANES))
    bits = (bits ^ model.builder.trunc(seed, INT)) * 0x7FEB352D
    bits = (bits ^ (bits >> 15)) * 0x846CA68B
    return (bits ^ (bits >> 16)).reinterpret()


@lanewise(FULL)
def _thresholds(low: Any, high: Any, bits: Any) -> Any:
    fraction = ((bits.reinterpret() >> 9) | 0x3F800000).reinterpret() - 1
    threshold = low + (high - low) * fraction
    return np.where(threshold < high, threshold, low)


@lanewise(FULL)
def if_left(row: Any, thresholds: Any, weight: Any) -> Any:
    return np.where(row <= thresholds, thresholds.like(weight), 0.0)


@lanewise(types.int32)
def best_lane(gain: Any, spread: Any, bits: Any) -> Any:
    """The largest gain's float bits with its lane in the lowest five, or -1 if none may split.

    A random 0.05% is added to each gain, so that ties are broken fairly.
    """
    key = np.maximum(gain, 1e-30).reinterpret() + (bits.reinterpret() & 0xFFF)
    key = key & -LANES | np.arange(LANES)
    allowed: Any = np.where(spread > CONSTANT_RANGE, key, -1)
    return allowed.fold(np.maximum)


@lanewise(types.float32)
def gain_of(model: Any, key: Any) -> Any:
    return model.builder.bitcast(model.builder.trunc(key, INT), FLOAT)


@inner
def draw_cuts(Z: np.ndarray, base: int, entries: np.ndarray, seed: np.uint64) -> Any:
    """For the block at `base`: a threshold for each feature, its range, and the random bits."""
    low = high = load(Z, base + (get(entries, 0) & ROW) * LANES)
    bits = _random_bits(low, np.int64(scramble(seed)))
    for i in range(1, len(entries), 2):  # in pairs; an odd row out counts twice
        a = load(Z, base + (get(entries, i) & ROW) * LANES)
        b = load(Z, base + (get(entries, min(i + 1, len(entries) - 1)) & ROW) * LANES)
        low, high = minimum(minimum(low, a), b), maximum(maximum(high, a), b)
    return _thresholds(low, high, bits), high - low, bits


@inner
def partition(
    Z: np.ndarray, j: int, cut: np.float32, entries: np.ndarray, count: int, start: int, end: int
) -> tuple[tuple[int, int], tuple[int, int]]:
    """Split a node's entries by feature `j`, and return each child's start and end.

    Left rows fill the other half upwards and right rows downwards: classes stay together.
    """
    column = (j >> 5) * Z.shape[1] * LANES + (j & LANES - 1)
    first = start + count if start < count else start - count
    last = first + end - start
    middle, back = first, last - 1
    for i in range(start, end):
        entry = get(entries, i)
        goes_left = get(Z, column + (entry & ROW) * LANES) <= cut
        put(entries, middle, entry)
        put(entries, back, entry)
        middle += goes_left
        back += goes_left - 1
    return (first, middle), (middle, last)


@inner
def _grow(
    Z: np.ndarray,
    weight: np.ndarray,
    entries: np.ndarray,
    count: int,
    min_split: int,
    seed: np.uint64,
    pending: np.ndarray,
    candidates: np.ndarray,
    tree: Tree,
    importance: np.ndarray,
) -> tuple[int, int]:
    """Grow `tree` on the first `count` entries; return its numbers of nodes and distributions.

    entries : (2 * count,) a split moves a node's entries from one half to the other
    pending : (count + 1, 3) scratch: the node, start and end of each impure node still to split
    """
    feature, threshold, child, leaves = tree
    block_size = Z.shape[1] * LANES
    nodes, distributions = 1, leaves.shape[1]
    feature[0], child[0] = -1, entries[0] >> 32
    pending[0, 0], pending[0, 1], pending[0, 2] = 0, 0, count
    top = 3 * (entries[0] >> 32 != entries[count - 1] >> 32)
    while top:
        top -= 3
        node, start, end = get(pending, top), get(pending, top + 1), get(pending, top + 2)
        best, best_block, cut = -1, 0, np.float32(0)
        for block in range(Z.shape[0] if end - start >= min_split else 0):
            base = block * block_size
            seed += np.uint64(1)
            cuts, spread, bits = draw_cuts(Z, base, entries[start:end], seed)
            left = right = left_squares = right_squares = full(1e-30)
            whole = squares = np.float32(0)
            i = start
            while i < end:
                entry = get(entries, i)
                label, on_left, in_class = entry >> 32, full(0.0), np.float32(0)
                while True:
                    w = get(weight, entry & ROW)
                    on_left = on_left + if_left(load(Z, base + (entry & ROW) * LANES), cuts, w)
                    in_class += w
                    i += 1
                    entry = get(entries, i)
                    if (i == end) | (entry >> 32 != label):
                        break
                on_right = full(in_class) - on_left
                left, left_squares = left + on_left, left_squares + on_left * on_left
                right, right_squares = right + on_right, right_squares + on_right * on_right
                whole, squares = whole + in_class, squares + in_class * in_class
            gain = (left_squares * right + right_squares * left) / (left * right) - squares / whole
            key = best_lane(gain, spread, bits)
            if key > best and squares < whole * whole * (1 - MIN_IMPURITY):
                store(candidates, 0, cuts)
                best, best_block, cut = key, block, get(candidates, key % LANES)
        if best < 0:  # an impure leaf
            shares, whole = leaves[distributions], np.float32(0)
            for label in range(len(shares)):
                shares[label] = 0
            for i in range(start, end):
                whole += weight[entries[i] & ROW]
            for i in range(start, end):
                shares[entries[i] >> 32] += weight[entries[i] & ROW] / whole
            child[node] = distributions
            distributions += 1
            continue

        chosen = best_block * LANES + best % LANES
        put(importance, chosen, get(importance, chosen) + gain_of(full(0.0), best))
        put(feature, node, chosen)
        put(threshold, node, cut)
        put(child, node, nodes)
        children = partition(Z, chosen, cut, entries, count, start, end)
        for start, end in children:
            label = get(entries, start) >> 32
            put(feature, nodes, -1)
            put(child, nodes, label)
            put(pending, top, nodes)
            put(pending, top + 1, start)
            put(pending, top + 2, end)
            top += 3 * (label != get(entries, end - 1) >> 32)
            nodes += 1
    return nodes, distributions


@inner
def descend(Z: np.ndarray, tree: Tree, entries: np.ndarray, count: int, out: np.ndarray) -> None:
    """Write the leaf distribution of the first `count` rows in `entries` to `out` (classes, rows).

    All rows step down together, so that the processor overlaps their waits for memory.
    """
    feature, threshold, child, leaves = tree
    block_size = Z.shape[1] * LANES
    moving = count if count and feature[entries[0] >> 32] >= 0 else 0
    while moving:  # an entry is now node << 32 | row; those that reach a leaf sink to the end
        kept = 0
        for i in range(moving):
            node, row = get(entries, i) >> 32, get(entries, i) & ROW
            j = get(feature, node)
            value = get(Z, (j >> 5) * block_size + row * LANES + (j & LANES - 1))
            node = get(child, node) + (value > get(threshold, node))
            put(entries, i, get(entries, kept))
            put(entries, kept, node << 32 | row)
            kept += get(feature, node) >= 0
        moving = kept
    for i in range(count):
        shares = leaves[child[entries[i] >> 32]]
        for label in range(len(shares)):
            put(out, label * out.shape[1] + (entries[i] & ROW), shares[label])


@kernel
def fit_trees(
    Z: np.ndarray,
    by_class: np.ndarray,
    weight: np.ndarray,
    fold: np.ndarray,
    folds: int,
    min_split: int,
    seed: np.uint64,
    tree: Tree,
    proba: np.ndarray,
    importance: np.ndarray,
) -> tuple[int, int]:
    """Grow a tree for each fold on the rows outside it, and predict the rows inside it.

    by_class   : (rows,) the entries, sorted
    proba      : (classes, padded rows) receives the out-of-fold probabilities
    importance : (folds, width) receives each tree's Gini importances
    Returns the numbers of nodes and distributions of the last tree, which stays in `tree`.
    """
    rows = len(by_class)
    entries, held_out = np.empty(2 * rows + 1, np.int64), np.empty(rows + 1, np.int64)
    pending = np.empty((rows + 1, 3), np.int64)
    candidates = np.empty(LANES, np.float32)
    sizes = (0, 0)
    for f in range(folds):
        count = held = 0
        for entry in by_class:
            put(entries, count, entry)
            put(held_out, held, entry & ROW)
            count += get(fold, entry & ROW) != f
            held += get(fold, entry & ROW) == f
        gains, whole = importance[f], 1e-30
        for j in range(len(gains)):
            gains[j] = 0
        seed = scramble(seed)
        sizes = _grow(Z, weight, entries, count, min_split, seed, pending, candidates, tree, gains)
        descend(Z, tree, held_out, held, proba)
        for gain in gains:
            whole += gain
        for j in range(len(gains)):
            gains[j] /= whole
    return sizes


@kernel
def predict_tree(Z: np.ndarray, tree: Tree, proba: np.ndarray) -> None:
    """Fill `proba` (classes, padded rows)."""
    entries = np.empty(Z.shape[1], np.int64)
    for row in range(len(entries)):
        entries[row] = row
    descend(Z, tree, entries, len(entries), proba)
