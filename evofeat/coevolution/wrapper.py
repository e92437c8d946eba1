"""The fitness of a team of formulas: how well C4.5 does on them in cross-validation."""

import numpy as np

from evofeat.formulas.trees import TreeArray
from evofeat.kernels.c45.tree import allocate
from evofeat.kernels.c45.wrapper import new_shelf, score_teams
from evofeat.kernels.gp.breeding import hash_trees
from evofeat.kernels.gp.prefix import CONSTANT
from evofeat.kernels.threads import Workers

CONFIDENCE, MIN_LEAF = 0.25, 2  # J48's defaults
_ZERO = TreeArray(np.array([CONSTANT]), np.array([0, 1]))
_BATCH = 500_000  # rows × formulas in one kernel call, which Ctrl-C cannot interrupt


class Wrapper:
    """Scores teams of `width` formulas on the same folds.

    `inputs` is (terminals, padded rows) float32, and `y` and `fold` count from 0.
    """

    def __init__(
        self, inputs: np.ndarray, y: np.ndarray, fold: np.ndarray, width: int, workers: Workers
    ) -> None:
        self.rows, self.workers = len(y), workers
        self.calls = self.new_calls = 0  # all teams scored, and those not met before
        self._problem = inputs, y, fold == np.arange(fold.max() + 1)[:, None]
        self._scratch = [
            (
                new_shelf(self.rows, width),
                *allocate(self.rows, width, y.max() + 1, CONFIDENCE, MIN_LEAF, memo=1 << 14),
            )
            for _ in range(workers.count)
        ]

    def __call__(self, trees: TreeArray, teams: np.ndarray) -> np.ndarray:
        """The accuracy of each row of `teams`, which holds positions in `trees`."""
        arrays = trees.nodes, trees.offsets, hash_trees(trees.nodes, trees.offsets)
        right, new = np.empty(len(teams), np.int64), []
        step = min(-(-len(teams) // self.workers.count), _BATCH // teams[0].size // self.rows or 1)

        def score(batch: int, worker: int) -> None:
            part, scratch = slice(batch * step, (batch + 1) * step), self._scratch[worker]
            new.append(score_teams(*arrays, teams[part], *self._problem, *scratch, right[part]))

        self.workers.run(score, -(-len(teams) // step))
        self.calls += len(teams)
        self.new_calls += sum(new)
        return right / self.rows

    def contributions(self, team: TreeArray) -> np.ndarray:
        """The accuracy that the team loses without each member. C4.5 ignores a constant."""
        width = len(team)
        teams = np.where(np.eye(width + 1, width, dtype=bool), width, np.arange(width))
        accuracy = self(TreeArray.join(team, _ZERO), teams)
        return accuracy[-1] - accuracy[:-1]
