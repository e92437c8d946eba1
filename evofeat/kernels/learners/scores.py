"""What selection and crossover need to know about a cross-validated individual."""

from typing import Any

import numpy as np

from evofeat.kernels.jit import kernel
from evofeat.kernels.simd.vectors import FULL, LANES, get, lanewise, load, put, store


@lanewise(FULL)
def _log_loss(probability: Any) -> Any:
    return -np.log(np.maximum(probability, 1e-15))


@kernel
def summarise(
    proba: np.ndarray, y: np.ndarray, per_fit: np.ndarray, losses: np.ndarray, theta: np.ndarray
) -> None:
    """Fill each row's loss, and each feature's largest importance, scaled to sum 1.

    That is the log loss or, for one row of `proba`, the squared error from the numbers `y`.
    The losses carry no row weights: lexicase compares within a row, where a weight cancels.
    """
    if len(proba) == 1:
        for row in range(len(y)):
            losses[row] = (proba[0, row] - y[row]) ** 2
    else:
        for row in range(len(y)):
            put(losses, row, get(proba, np.int64(get(y, row)) * len(losses) + row))
        for row in range(0, len(losses), LANES):
            store(losses, row, _log_loss(load(losses, row)))
    whole = 0.0
    for j in range(len(theta)):
        peak = 1e-30
        for fit in range(len(per_fit)):
            peak = max(peak, abs(per_fit[fit, j]))
        theta[j] = peak
        whole += peak
    for j in range(len(theta)):
        theta[j] /= whole
