"""The tree learner for numbers: as `random_tree`, but the best decrease in squared error wins.

Several trees in a row, each on the residuals of the last, are gradient boosting. They share one
`Tree`, in which each has its root.
"""

from typing import NamedTuple

import numpy as np

from evofeat.kernels.jit import inner, kernel
from evofeat.kernels.learners.logistic import margins
from evofeat.kernels.learners.random_tree import (
    Tree,
    best_lane,
    descend,
    draw_cuts,
    gain_of,
    if_left,
    partition,
)
from evofeat.kernels.rng import scramble
from evofeat.kernels.simd.vectors import LANES, full, get, load, maximum, put, store


class Growth(NamedTuple):
    min_split: int  # rows
    max_depth: int
    rate: float  # the share of its leaves' means that a tree predicts
    prior: float  # rows of residual 0 that each leaf is taken to hold as well


@inner
def _best_split(
    Z: np.ndarray,
    residual: np.ndarray,
    weight: np.ndarray,
    entries: np.ndarray,
    mean: np.float32,
    whole: np.float32,
    prior: np.float32,
    seed: np.uint64,
    candidates: np.ndarray,
) -> tuple[int, int, np.float32]:
    """The best gain as `best_lane` gives it, its feature and its threshold."""
    best, chosen, cut = -1, 0, np.float32(0)
    for block in range(len(Z)):
        base = block * Z.shape[1] * LANES
        cuts, spread, bits = draw_cuts(Z, base, entries, seed + np.uint64(block))
        left = excess = full(0.0)
        for row in entries:
            on_left = if_left(load(Z, base + row * LANES), cuts, get(weight, row))
            left, excess = left + on_left, excess + on_left * (get(residual, row) - mean)
        right = maximum(full(whole) - left, full(whole * 1e-6))
        squares = excess * excess
        key = best_lane(squares / (left + prior) + squares / (right + prior), spread, bits)
        if key > best:
            store(candidates, 0, cuts)
            best, chosen, cut = key, block * LANES + key % LANES, get(candidates, key % LANES)
    return best, chosen, cut


@inner
def _grow(
    Z: np.ndarray,
    residual: np.ndarray,
    weight: np.ndarray,
    entries: np.ndarray,
    count: int,
    growth: Growth,
    seed: np.uint64,
    pending: np.ndarray,
    candidates: np.ndarray,
    tree: Tree,
    sizes: tuple[int, int],
    gains: np.ndarray,
) -> tuple[int, int]:
    """Add a tree on the first `count` entries, and take its predictions from their `residual`.

    pending : (count + 1, 4) scratch: the node, start, end and depth of each node still to visit
    sizes   : the nodes and leaves of `tree` that are in use; the new sizes are returned
    """
    feature, threshold, child, leaves = tree
    nodes, used, top, prior = sizes[0] + 1, sizes[1], 1, np.float32(growth.prior)
    pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = sizes[0], 0, count, 0
    while top:
        top -= 1
        node, start, end, depth = pending[top, 0], pending[top, 1], pending[top, 2], pending[top, 3]
        rows, first_value = entries[start:end], get(residual, get(entries, start))
        whole, total, varies = np.float32(0), np.float32(0), False
        for row in rows:
            whole += get(weight, row)
            total += get(weight, row) * get(residual, row)
            varies |= get(residual, row) != first_value
        best, chosen, cut = -1, 0, np.float32(0)
        if varies and len(rows) >= growth.min_split and depth < growth.max_depth:
            seed = scramble(seed)
            best, chosen, cut = _best_split(
                Z, residual, weight, rows, total / whole, whole, prior, seed, candidates
            )
        if best < 0:
            value = np.float32(growth.rate) * total / (whole + prior)
            for row in rows:
                put(residual, row, get(residual, row) - value)
            feature[node], threshold[node], child[node], leaves[used, 0] = -1, 0, used, value
            used += 1
            continue
        gains[chosen] += gain_of(full(0.0), best) * growth.rate * (2 - growth.rate)
        feature[node], threshold[node], child[node] = chosen, cut, nodes
        for part in partition(Z, chosen, cut, entries, count, start, end):
            pending[top, 0], pending[top, 3] = nodes, depth + 1
            pending[top, 1], pending[top, 2] = part
            top += 1
            nodes += 1
    return nodes, used


@inner
def _add_tree(
    Z: np.ndarray, tree: Tree, root: int, rows: np.ndarray, scratch: np.ndarray, out: np.ndarray
) -> None:
    """Add the tree's predictions for `rows` to `out[0]`, by way of `out[1]`."""
    for i in range(len(rows)):
        put(scratch, i, root << 32 | get(rows, i))
    descend(Z, tree, scratch, len(rows), out[1:])
    for row in rows:
        out[0, row] += out[1, row]


@kernel
def fit_regression_trees(
    Z: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    bounds: np.ndarray,
    coef: np.ndarray,
    growth: Growth,
    seed: np.uint64,
    tree: Tree,
    roots: np.ndarray,
    predicted: np.ndarray,
    gains: np.ndarray,
) -> tuple[int, int]:
    """Grow `len(roots)` trees for each fold on the rows outside it, and predict those inside it.

    coef      : (folds, 1, width) the linear models on whose residuals the first trees grow
    predicted : (1, padded rows) receives the out-of-fold predictions
    gains     : (folds, width) has each feature's decrease in squared error added to it
    Returns the numbers of nodes and leaves of the last fold's trees, which stay in `tree`.
    """
    rows = len(y)
    entries, everyone = np.empty(2 * rows + 1, np.int64), np.arange(rows)
    pending, candidates = np.empty((rows + 1, 4), np.int64), np.empty(LANES, np.float32)
    out, residual = np.empty((2, Z.shape[1]), np.float32), np.empty(rows, np.float32)
    sizes = (0, 0)
    for f in range(len(coef)):
        held_out, sizes = everyone[bounds[f] : bounds[f + 1]], (0, 0)
        count = rows - len(held_out)
        for row in range(0, Z.shape[1], LANES):
            store(out, row, margins(Z, row, coef[f, 0]))
        for row in range(rows):
            residual[row] = y[row] - out[0, row]
        for turn in range(len(roots)):
            for i in range(count):
                put(entries, i, i + len(held_out) * (i >= bounds[f]))
            roots[turn], seed = sizes[0], scramble(seed + np.uint64(1))
            sizes = _grow(
                Z, residual, weight, entries, count, growth, ~seed,
                pending, candidates, tree, sizes, gains[f],
            )  # fmt: skip
            _add_tree(Z, tree, roots[turn], held_out, entries, out)
        for row in held_out:
            predicted[0, row] = out[0, row]
    return sizes


@kernel
def add_regression_trees(
    Z: np.ndarray, tree: Tree, roots: np.ndarray, predicted: np.ndarray
) -> None:
    """Add the trees' predictions to `predicted` (1, padded rows)."""
    rows, scratch = np.arange(Z.shape[1]), np.empty(Z.shape[1], np.int64)
    out = np.zeros((2, len(rows)), np.float32)
    for root in roots:
        _add_tree(Z, tree, root, rows, scratch, out)
    for row in rows:
        predicted[0, row] += out[0, row]
