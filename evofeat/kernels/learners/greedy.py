"""Greedy ensemble selection under the Brier loss or the squared error.

An ensemble's residual is the mean of its members' residuals, so its loss is a sum of entries of
their Gram matrix, and a greedy step never touches the rows.
"""

import numpy as np

from evofeat.kernels.jit import kernel
from evofeat.kernels.rng import below, uniform
from evofeat.kernels.simd.matrices import add_gram
from evofeat.kernels.simd.vectors import get, put

BAGS = 20
BAG_SHARE = 0.25
FIRST_PICKS = 5
MAX_PICKS = 100
BATCH = 32


@kernel
def residual_gram(
    proba: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    gram: np.ndarray,
) -> None:
    """Add Σ weight · residualᵢ · residualⱼ over the rows to `gram`'s lower triangle.

    proba : (candidates, classes, rows); with one "class", `y` holds the numbers predicted
    gram  : (padded candidates, padded candidates)
    """
    candidates, classes, rows = proba.shape
    width = len(gram)
    batch, terms = np.zeros((BATCH, width), np.float32), np.empty((2, BATCH), np.float32)
    copies = np.float32(2 if classes == 2 else 1)  # two classes' residuals mirror each other
    for label in range(classes == 2, classes):
        for first in range(0, rows, BATCH):
            count = min(BATCH, rows - first)
            for r in range(count):
                terms[0, r] = y[first + r] if classes == 1 else y[first + r] == label
                terms[1, r] = np.sqrt(copies * weight[first + r])
            for i in range(candidates):
                at = (i * classes + label) * rows + first
                for r in range(count):
                    residual = (get(proba, at + r) - get(terms, r)) * get(terms, BATCH + r)
                    put(batch, r * width + i, residual)
            add_gram(batch, count, gram)


@kernel
def bagged_selection(
    gram: np.ndarray, ranking: np.ndarray, state: np.ndarray, picks: np.ndarray
) -> float:
    """Add to `picks` how often each candidate is picked, and return that ensemble's loss.

    gram    : the lower triangle is read, and mirrored
    ranking : the candidates, best first
    """
    for i in range(len(ranking)):
        for j in range(i):
            gram[j, i] = gram[i, j]
    bag, overlap = np.empty(len(ranking), np.int64), np.empty(len(ranking), np.float64)
    for _ in range(BAGS):
        size = 0
        for candidate in ranking:
            bag[size] = candidate
            overlap[candidate] = 0  # with the sum of the residuals picked so far
            size += uniform(state) < BAG_SHARE
        if size == 0:
            bag[0], size = ranking[below(state, len(ranking))], 1
        square = 0.0  # of that sum
        for count in range(MAX_PICKS):
            best = -1
            if count < min(FIRST_PICKS, size):
                best = bag[count]
            else:
                lowest = square * ((count + 1) / count) ** 2 * (1 - 1e-6)
                for i in range(max(1, size // 2)):
                    other = i + below(state, size - i)
                    bag[i], bag[other] = bag[other], bag[i]
                    grown = square + 2 * overlap[bag[i]] + gram[bag[i], bag[i]]
                    if grown < lowest:
                        best, lowest = bag[i], grown
                if best < 0:
                    break
            picks[best] += 1
            square += 2 * overlap[best] + gram[best, best]
            for i in range(size):
                overlap[bag[i]] += gram[best, bag[i]]
    square, count = 0.0, 0
    for i in range(len(picks)):
        count += picks[i]
        for j in range(len(picks) if picks[i] else 0):
            square += picks[i] * picks[j] * gram[i, j]
    return square / count**2
