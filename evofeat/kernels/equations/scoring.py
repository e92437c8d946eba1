"""How much a candidate term would lower a model's loss, without fitting it.

With each row's slope g and curvature h, a term z gains (z·g)² / (2 z·hz), once the terms already
in the model are projected out of it. That is a few dot products, for any loss.
"""

from typing import Any

import numpy as np

from evofeat.kernels.equations.probe import PROBE_ROWS
from evofeat.kernels.gp.interpreter import CHUNK, STACK_DEPTH, evaluate_tree
from evofeat.kernels.jit import inner, kernel
from evofeat.kernels.simd.matrices import add_scaled, dot
from evofeat.kernels.simd.vectors import (
    FULL,
    LANES,
    full,
    lanewise,
    load,
    maximum,
    minimum,
    store,
    total,
)

NOVELTY = 2e-5  # the share of a term's variance below which what is new in it is rounding error


@kernel
def orthonormalise(basis: np.ndarray) -> None:
    """Gram–Schmidt on the rows. The last is made orthogonal to the others, but keeps its scale."""
    for i in range(len(basis)):
        for j in range(i):
            add_scaled(basis[i], basis[j], -dot(basis[i], basis[j]), basis[i])
        if i < len(basis) - 1:
            factor = 1 / np.sqrt(dot(basis[i], basis[i]) + 1e-12)
            for row in range(0, basis.shape[1], LANES):
                store(basis[i], row, load(basis[i], row) * factor)


@lanewise(FULL)
def _exceeds(values: Any, other: Any) -> Any:
    return np.where(values > other, 1.0, 0.0)


@inner
def _order_statistics(z: np.ndarray, low_rank: int, high_rank: int, ranks: np.ndarray) -> Any:
    """The values of those ranks among the first `PROBE_ROWS`; infinite for a rank beyond them."""
    for row in range(0, PROBE_ROWS, LANES):
        smaller = full(0.0)
        for other in range(PROBE_ROWS):
            smaller = smaller + _exceeds(load(z, row), z[other])
        store(ranks, row, smaller)
    low = high = np.float32(-np.inf)
    for row in range(PROBE_ROWS):
        low = max(low, z[row] if ranks[row] <= low_rank else low)
        high = max(high, z[row] if ranks[row] <= high_rank else high)
    return low, high if high_rank < PROBE_ROWS else np.float32(np.inf)


@kernel
def score_trees(
    nodes: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    root_curvature: np.ndarray,
    basis: np.ndarray,
    ridge: float,
    low_rank: int,
    high_rank: int,
    gains: np.ndarray,
) -> None:
    """Fill `gains` with each tree's gain.

    basis : (terms + 2, rows) from `orthonormalise`: √h times the intercept and each term, and g/√h
    ridge : the penalty on the weight of a standardised term
    A tree's values are first winsorized at the two ranks, unless that would leave a constant.
    """
    rows = columns.shape[1]
    z, ranks = np.empty(rows, np.float32), np.empty(PROBE_ROWS, np.float32)
    stack, held = np.empty((STACK_DEPTH, CHUNK), np.float32), np.empty(STACK_DEPTH, np.int64)
    for t in range(len(gains)):
        evaluate_tree(nodes[offsets[t] : offsets[t + 1]], columns, stack, held, z)
        low, high = np.float32(-np.inf), np.float32(np.inf)
        if low_rank >= 0 or high_rank < PROBE_ROWS:
            bounds = _order_statistics(z, low_rank, high_rank, ranks)
            if bounds[0] < bounds[1]:
                low, high = bounds
        centre = total(minimum(maximum(load(z, 0), full(low)), full(high))) / LANES
        squares = weighted_squares = full(0.0)
        for row in range(0, rows, LANES):
            values = minimum(maximum(load(z, row), full(low)), full(high)) - centre
            squares = squares + values * values
            values = values * load(root_curvature, row)
            weighted_squares = weighted_squares + values * values
            store(z, row, values)
        variance = total(squares) / rows
        unexplained = total(weighted_squares) * (1 + NOVELTY)
        for j in range(len(basis) - 1):
            unexplained -= np.float64(dot(z, basis[j])) ** 2
        gain = np.float64(dot(z, basis[-1])) ** 2 / (2 * (unexplained + ridge * variance))
        varies = variance > 1e-10 * centre * centre
        gains[t] = gain if varies and 0 < gain < np.inf else 0.0
