"""The linear learner for numbers: ridge regression, with one pass over the rows for all folds.

A fold's model needs the Gram matrix of the rows outside it, which is the whole less its own.
"""

import numpy as np

from evofeat.kernels.jit import inner, kernel
from evofeat.kernels.learners.logistic import margins
from evofeat.kernels.simd.matrices import add_gram
from evofeat.kernels.simd.vectors import LANES, full, load, store

BATCH = 128  # rows that are summed in float32
JITTER = 1e-6  # of the diagonal, which keeps collinear features positive definite


@inner
def _solve(system: np.ndarray, count: int, w: np.ndarray) -> None:
    """By Cholesky's method, in place. Row `count` of `system` is the right-hand side."""
    for j in range(count):
        floor = JITTER * system[j, j] + 1e-30
        for i in range(j, count + 1):
            rest = system[i, j]
            for k in range(j):
                rest -= system[i, k] * system[j, k]
            system[i, j] = np.sqrt(max(rest, 0.0) + floor) if i == j else rest / system[j, j]
    for j in range(count - 1, -1, -1):
        w[j] = system[count, j] = system[count, j] / system[j, j]
        for k in range(j):
            system[count, k] -= system[count, j] * system[j, k]


@inner
def _add_rows(
    Z: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    first: int,
    rows: int,
    batch: np.ndarray,
    gram: np.ndarray,
    system: np.ndarray,
) -> None:
    """Add up to `BATCH` rows to `system`. The last row of `gram`'s scratch takes Σ weight·y·z."""
    width, count = batch.shape[1], system.shape[1]
    for j in range(0, gram.size, LANES):
        store(gram, j, full(0.0))
    for block in range(len(Z)):
        products = full(0.0)
        for i in range(rows):
            root = np.sqrt(weight[first + i])
            values = load(Z, (block * Z.shape[1] + first + i) * LANES) * root
            store(batch, i * width + block * LANES, values)
            products = products + values * (root * y[first + i])
        store(gram, width * width + block * LANES, products)
    add_gram(batch, rows, gram[:width])
    for i in range(count):
        system[count, i] += gram[width, i]
        for j in range(i + 1):
            system[i, j] += gram[i, j]


@kernel
def fit_ridge(
    Z: np.ndarray,
    intercept: int,
    y: np.ndarray,
    weight: np.ndarray,
    penalty: float,
    bounds: np.ndarray,
    coef: np.ndarray,
    predicted: np.ndarray,
) -> None:
    """Fit a model for each fold on the rows outside it, and predict the rows inside it.

    intercept : the lane that holds ones, whose weight has no penalty
    bounds    : (folds + 1,) fold `f` is rows `bounds[f]` to `bounds[f + 1]`
    coef      : (folds, 1, width) receives the weights
    predicted : (1, padded rows) receives the out-of-fold predictions
    """
    folds, width, count = len(coef), coef.shape[2], intercept + 1
    batch, gram = np.empty((BATCH, width), np.float32), np.empty((width + 1, width), np.float32)
    parts, vector = np.zeros((folds + 2, count + 1, count)), np.empty(LANES, np.float32)
    whole, system = parts[folds], parts[folds + 1]
    for f in range(folds + 1):  # the last part is the rows that no fold holds out
        end = bounds[f + 1] if f < folds else len(y)
        for first in range(bounds[f], end, BATCH):
            _add_rows(Z, y, weight, first, min(BATCH, end - first), batch, gram, parts[f])
    for i in range(count + 1):
        for j in range(count):
            for f in range(folds):
                whole[i, j] += parts[f, i, j]
    for f in range(folds):
        for i in range(count + 1):
            for j in range(count):
                system[i, j] = whole[i, j] - parts[f, i, j] + penalty * (i == j and i != intercept)
        _solve(system, count, coef[f, 0])
        for row in range(bounds[f] // LANES * LANES, bounds[f + 1], LANES):
            store(vector, 0, margins(Z, row, coef[f, 0]))
            for at in range(max(row, bounds[f]), min(row + LANES, bounds[f + 1])):
                predicted[0, at] = vector[at - row]


@kernel
def predict_ridge(Z: np.ndarray, coef: np.ndarray, predicted: np.ndarray) -> None:
    """Fill `predicted` (1, padded rows) from `coef` (1, width)."""
    for row in range(0, Z.shape[1], LANES):
        store(predicted, row, margins(Z, row, coef[0]))
