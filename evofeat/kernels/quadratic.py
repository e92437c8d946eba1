"""The quadratic learner: a normal distribution for each class, over the first block of features.

It sees what neither other learner can afford to: classes that differ in how many columns vary
together. Each class's covariance is pulled towards the pooled one, so a few rows are enough.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evofeat.kernels.jit import kernel
from evofeat.kernels.vectors import LANES, full, get, load, total

POOLING = 0.3  # rows' worth of the pooled covariance, for each feature
RIDGE = 0.01  # added to the standardised features' variances
TEMPERATURE = 2.0  # real classes are not normal, and the model would be too sure of itself
MIN_ROWS = 3  # a smaller class is left out: its mean and covariance would give its rows away
ABSENT = -1e30  # the bias of a class that is left out


class Quadratic(NamedTuple):
    """A class's logit is `bias - |z @ whitening - centre|²`. Unused lanes are 0."""

    whitening: np.ndarray  # (classes, features, LANES) float32
    centre: np.ndarray  # (classes, LANES) float32
    bias: np.ndarray  # (classes,) float32


@kernel
def _moments(Z: np.ndarray, y: np.ndarray, weight: np.ndarray, sums: np.ndarray) -> None:
    """Add each row's `weight · outer(z, z)` to its class's sums, z being its features and a 1."""
    z = np.ones(sums.shape[1])
    for row in range(len(y)):
        for j in range(len(z) - 1):
            z[j] = Z[row, j]
        own = sums[y[row]]
        for i in range(len(z)):
            factor = weight[row] * z[i]
            for j in range(len(z)):
                own[i, j] += factor * z[j]


def _solve(sums: np.ndarray, rows: np.ndarray) -> Quadratic:
    """From each class's moments and number of rows. Weights count within a class, and as priors."""
    count, present = sums.shape[1] - 1, rows >= MIN_ROWS
    mass = np.where(present, sums[:, -1, -1], np.inf)
    mean = sums[:, -1, :-1] / mass[:, None]
    scatter = sums[:, :-1, :-1] / mass[:, None, None] - mean[:, :, None] * mean[:, None]
    rows = rows * present
    scatter *= rows[:, None, None]
    pooling = POOLING * max(count, 1)
    pooled = scatter.sum(axis=0) / max(rows.sum(), 1)
    covariance = (scatter + pooling * pooled) / (rows + pooling)[:, None, None]
    root = np.linalg.cholesky(covariance + RIDGE * np.eye(count))
    whitening = np.zeros((len(rows), count, LANES))
    whitening[:, :, :count] = np.linalg.inv(root).swapaxes(1, 2) / np.sqrt(2 * TEMPERATURE)
    bias = np.log(mass) - np.log(root.diagonal(0, 1, 2)).sum(axis=1)
    centre = np.einsum("ci,cij->cj", mean, whitening)
    parts = whitening, centre, np.where(present, bias / TEMPERATURE, ABSENT)
    return Quadratic(*(part.astype(np.float32) for part in parts))


def fit_quadratic(
    Z: np.ndarray,
    count: int,
    y: np.ndarray,
    weight: np.ndarray,
    bounds: np.ndarray,
    proba: np.ndarray,
) -> Quadratic:
    """Fit a model for each fold on the rows outside it, predict those inside, and return the last.

    count  : how many of the first features it uses, at most LANES
    bounds : (folds + 1,) fold `f` is rows `bounds[f]` to `bounds[f + 1]`
    proba  : (classes, padded rows) receives the out-of-fold probabilities
    """
    classes = len(proba)
    for start, end in pairwise(bounds.tolist()):
        sums, rows = np.zeros((classes, count + 1, count + 1)), np.zeros(classes)
        for part in (slice(start), slice(end, len(y))):
            _moments(Z[0, part], y[part], weight[part], sums)
            rows += np.bincount(y[part], minlength=classes)
        model = _solve(sums, rows)
        _predict(Z, model, start, end, proba)
    return model


@kernel
def _predict(Z: np.ndarray, model: Quadratic, start: int, end: int, proba: np.ndarray) -> None:
    whitening, centre, bias = model
    classes, count, _ = whitening.shape
    logits = np.empty(classes)
    for row in range(start, end):
        peak, whole = -np.inf, 0.0
        for label in range(classes):
            away = full(0.0) - load(centre, label * LANES)
            for j in range(count):
                away = away + load(whitening, (label * count + j) * LANES) * get(Z, row * LANES + j)
            logits[label] = bias[label] - total(away * away)
            peak = max(peak, logits[label])
        for label in range(classes):
            logits[label] = np.exp(logits[label] - peak)
            whole += logits[label]
        for label in range(classes):
            proba[label, row] = logits[label] / whole


def predict_quadratic(Z: np.ndarray, model: Quadratic, proba: np.ndarray) -> None:
    """Fill `proba` (classes, padded rows)."""
    _predict(Z, model, 0, Z.shape[1], proba)
