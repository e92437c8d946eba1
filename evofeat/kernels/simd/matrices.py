"""Small dense linear algebra, on one thread and with the same sums in every run.

Widths are multiples of `LANES`; everything is float32.
"""

import numpy as np

from evofeat.kernels.jit import inner
from evofeat.kernels.simd.vectors import LANES, full, get, load, load_half, store, total


@inner
def add_gram(rows: np.ndarray, count: int, gram: np.ndarray) -> None:
    """Add `rows[:count].T @ rows[:count]` to the lower triangle of `gram`, and a little above."""
    width = len(gram)
    for i in range(0, width, 4):
        for j in range(0, i + 1, LANES // 2):
            at = i * width + j
            a, b = load_half(gram, at), load_half(gram, at + width)
            c, d = load_half(gram, at + 2 * width), load_half(gram, at + 3 * width)
            for row in range(0, count * width, width):
                part = load_half(rows, row + j)
                a, b = a + part * get(rows, row + i), b + part * get(rows, row + i + 1)
                c, d = c + part * get(rows, row + i + 2), d + part * get(rows, row + i + 3)
            store(gram, at, a)
            store(gram, at + width, b)
            store(gram, at + 2 * width, c)
            store(gram, at + 3 * width, d)


@inner
def dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    sums = full(0.0)
    for j in range(0, len(a), LANES):
        sums = sums + load(a, j) * load(b, j)
    return total(sums)


@inner
def add_scaled(a: np.ndarray, b: np.ndarray, factor: np.float32, out: np.ndarray) -> None:
    """out = a + factor * b"""
    for j in range(0, len(a), LANES):
        store(out, j, load(a, j) + load(b, j) * factor)


@inner
def multiply(symmetric: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    width = len(vector)
    for j in range(0, width, LANES):
        sums = full(0.0)
        for i in range(width):
            sums = sums + load(symmetric, i * width + j) * get(vector, i)
        store(out, j, sums)


@inner
def add_outer(matrix: np.ndarray, a: np.ndarray, b: np.ndarray, factor: np.float32) -> None:
    """matrix += factor * outer(a, b)"""
    width = len(a)
    for j in range(0, width, LANES):
        part = load(b, j) * factor
        for i in range(width):
            store(matrix, i * width + j, load(matrix, i * width + j) + part * get(a, i))


@inner
def invert_ridge(matrix: np.ndarray, pivot_row: np.ndarray, sweep_row: np.ndarray) -> None:
    """Replace the Gram matrix in the lower triangle by about the inverse of (identity + it).

    The sweep operator inverts in place by one outer product for each pivot. The diagonal is
    raised by 1e-5 of itself, which keeps collinear features positive definite in float32.
    """
    width = len(matrix)
    for i in range(width):
        matrix[i, i] = matrix[i, i] * np.float32(1.00001) + np.float32(1)
        for j in range(i):
            matrix[j, i] = matrix[i, j]
    for k in range(width):
        reciprocal = np.float32(1) / max(matrix[k, k], np.float32(1))
        for j in range(0, width, LANES):
            store(pivot_row, j, load(matrix[k], j))
            store(sweep_row, j, load(matrix[k], j) * reciprocal)
        add_outer(matrix, pivot_row, sweep_row, np.float32(-1))
        sweep_row[k] = -reciprocal
        for i in range(width):
            matrix[i, k] = sweep_row[i]
        for j in range(0, width, LANES):
            store(matrix[k], j, load(sweep_row, j))
    for j in range(0, width * width, LANES):
        store(matrix, j, load(matrix, j) * -1.0)
