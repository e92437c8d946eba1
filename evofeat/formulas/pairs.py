"""Finds pairs of terminals whose product tells the classes apart.

Among a thousand columns, a random tree joins the right two once in half a million tries, and
neither may show anything alone. A Gram matrix for each class scores every pair at once.
"""

import numpy as np

from evofeat.kernels.learners.greedy import residual_gram
from evofeat.kernels.simd.vectors import aligned_zeros, padded

MAX_COLUMNS = 2000  # beyond it, those whose class means differ most; time grows with its square
CLIP = 3.0  # standard deviations, so that no single row makes a pair


def best_pairs(columns: np.ndarray, y: np.ndarray, weight: np.ndarray, count: int) -> np.ndarray:
    """Up to (count, 2) standardised columns, by the share of their product's variance that lies
    between the classes of `y`."""
    weight = weight / weight.sum()
    classes = [y == label for label in np.unique(y)]
    values = columns[:, : len(y)].clip(-CLIP, CLIP)
    values -= np.einsum("ij,j", values, weight)[:, None]
    alone = sum(np.einsum("ij,j", values[:, c], weight[c]) ** 2 / weight[c].sum() for c in classes)
    kept = np.sort(np.argsort(-alone, kind="stable")[:MAX_COLUMNS])
    values = values[kept]

    mean, between = np.zeros((2, len(kept), len(kept)), np.float32)
    for rows in classes:
        part = _products(values[:, rows], weight[rows])
        mean += part
        between += part**2 / weight[rows].sum()
    variance = _products(values**2, weight) - mean**2
    pairs = np.column_stack(np.tril_indices(len(kept), -1))
    scores = ((between - mean**2) / (np.abs(variance) + 1e-6))[*pairs.T]
    return kept[pairs[np.argsort(-scores, kind="stable")[:count]]]


def _products(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Σ weight · valuesᵢ · valuesⱼ in the lower triangle: the residuals from a target of zeros."""
    count, rows = values.shape
    gram = aligned_zeros(padded(count), padded(count))
    residual_gram(np.ascontiguousarray(values[:, None]), np.zeros(rows, "f4"), weight, gram)
    return gram[:count, :count]
