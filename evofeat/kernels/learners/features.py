"""Lays constructed features out for the learners.

Both learners read `Z` of shape (blocks, rows, LANES): feature `j` of a row is
`Z[j // LANES, row, j % LANES]`, so that one vector holds a row's features. The lane after the
last feature is 1, which is the linear learner's intercept, and the remaining lanes are 0.
"""

from typing import Any

import numpy as np
from numba import types

from evofeat.kernels.jit import kernel
from evofeat.kernels.simd.vectors import LANES, full, lanewise, largest, load, maximum, total

FAR = 1e6  # standard deviations at which a new row's feature is clipped


@kernel
def measure(values: np.ndarray, count: int, rows: int, scaling: np.ndarray) -> None:
    """Fill `scaling` (2, width) with the mean and 1 / deviation of the first `count` features.

    A feature that varies only by rounding is constant, and gets a factor of 0. Overwrites the
    padding of `values` (width, padded rows).
    """
    end = values.shape[1]
    for j in range(count):
        feature = values[j]
        first = feature[0]
        for row in range(rows, end):
            feature[row] = first
        peak = full(1.0)
        for row in range(0, end, LANES):
            peak = maximum(peak, maximum(load(feature, row), load(feature, row) * -1.0))
        unit = np.float32(1) / min(largest(peak), np.float32(1e37))  # keeps the squares finite
        sums = full(0.0)
        for row in range(0, end, LANES):
            sums = sums + (load(feature, row) * unit - first * unit)
        mean = first * unit + total(sums) / rows
        for row in range(rows, end):
            feature[row] = mean / unit
        sums = full(0.0)
        for row in range(0, end, LANES):
            gap = load(feature, row) * unit - mean
            sums = sums + gap * gap
        deviation = np.sqrt(total(sums) / rows)
        scaling[0, j] = mean / unit
        scaling[1, j] = unit / deviation if deviation > 1e-5 else 0.0
    for j in range(count, scaling.shape[1]):  # `values` is 0 here
        scaling[0, j] = -1.0
        scaling[1, j] = j == count


@lanewise(types.void)
def _transpose(values: Any, at: Any, stride: Any, scaling: Any, width: Any, out: Any) -> None:
    """Standardise and transpose 8 features of 8 rows."""
    tile, source = [], values + at
    for _ in range(8):
        tile.append(source.load(8))
        source += stride
    for size in (1, 2, 4):  # swap the off-diagonal squares of each size
        for i in (i for i in range(8) if not i & size):
            a, b = tile[i], tile[i + size]
            tile[i] = a.pick([j - size + 8 if j & size else j for j in range(8)], b)
            tile[i + size] = a.pick([j + 8 if j & size else j + size for j in range(8)], b)
    mean, factor = scaling.load(8), (scaling + width).load(8)
    for i, row in enumerate(tile):
        (out + i * LANES).store(np.minimum(np.maximum((row - mean) * factor, -FAR), FAR))


@kernel
def arrange(values: np.ndarray, scaling: np.ndarray, Z: np.ndarray) -> None:
    """Standardise `values` (width, padded rows) into `Z`."""
    width, rows = values.shape
    for start in range(0, rows, LANES):
        for j in range(0, width, 8):
            for row in range(start, start + LANES, 8):
                out = Z[j // LANES, row][j % LANES :]
                _transpose(values, j * rows + row, rows, scaling[0][j:], width, out)
