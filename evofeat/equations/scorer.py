"""Scores many candidate terms against a fit at once."""

import numpy as np

from evofeat.equations.objective import Fit
from evofeat.formulas.trees import TreeArray
from evofeat.kernels.equations.probe import PROBE_ROWS
from evofeat.kernels.equations.scoring import orthonormalise, score_trees
from evofeat.kernels.simd.vectors import aligned_zeros
from evofeat.kernels.threads import Workers

BATCH = 1 << 19  # rows × trees for one thread at a time


class Scorer:
    """With a `limit`, it looks at that many rows, drawn by how much they have to say."""

    def __init__(self, fit: Fit, columns: np.ndarray, workers: Workers, limit: int = 0) -> None:
        X, slope, curvature = fit.X, fit.slope, fit.curvature
        if fit.objective.logistic:  # a row that is confidently wrong would promise too much
            curvature = np.maximum(curvature, np.abs(slope) / 8)
        if 0 < limit < len(slope):
            rows, factor = _informative_rows(np.abs(slope) * fit.variance**-0.5 + curvature, limit)
            X, columns = X.take(rows, axis=1), columns.take(rows, axis=1)
            slope, curvature = slope[rows] * factor, curvature[rows] * factor
        self.root = np.sqrt(curvature)
        self.basis = aligned_zeros(len(X) + 1, len(self.root))
        np.multiply(X, self.root, out=self.basis[:-1])
        self.basis[-1] = slope / (self.root + 1e-20)
        orthonormalise(self.basis)
        self.columns, self.workers, self.fit = columns, workers, fit

    def __call__(self, trees: TreeArray, quantiles: tuple[float, float] = (0, 1)) -> np.ndarray:
        """The nats that each tree would gain, if winsorized at `quantiles` and added to the fit."""
        gains, batch = np.empty(len(trees)), max(1, BATCH // len(self.root))
        low, high = (round(q * (PROBE_ROWS + 1)) - 1 for q in quantiles)
        model = self.columns, self.root, self.basis, self.fit.objective.ridge, low, high

        def score(part: int, _: int) -> None:
            start, end = part * batch, (part + 1) * batch
            score_trees(trees.nodes, trees.offsets[start : end + 1], *model, gains[start:end])

        self.workers.run(score, -(-len(trees) // batch))
        return gains / self.fit.variance


def _informative_rows(say: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows at even steps through the running total of `say`, and the weights that undo that."""
    total = np.cumsum(say, dtype=float)
    rows = np.searchsorted(total, (np.arange(count) + 0.5) * total[-1] / count)
    return rows, np.float32(total[-1] / count) / (say[rows] + np.float32(1e-30))
