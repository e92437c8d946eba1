"""The rows that learners see, and how they are weighted."""

from dataclasses import dataclass

import numpy as np

from evofeat.kernels.learners.random_tree import entries_by_class
from evofeat.tables.task import Task


@dataclass(frozen=True)
class Problem:
    """Rows in the order of their folds. With no fold held out, it is a problem to refit on."""

    columns: np.ndarray  # (terminals, padded rows) float32
    y: np.ndarray  # (rows,) positions in classes_, or standardised numbers in float32
    task: Task
    weight: np.ndarray  # (rows,) float32: sample weight times class weight
    rest_weight: np.ndarray  # (rows,) float32: a row's weight as one of "the rest"
    fold: np.ndarray  # (rows,) -1 for a row that is never held out
    bounds: np.ndarray  # (folds + 1,)
    by_class: np.ndarray  # (rows,) in the order in which a tree takes them

    @classmethod
    def build(
        cls,
        columns: np.ndarray,
        y: np.ndarray,
        sample_weight: np.ndarray,
        task: Task,
        fold: np.ndarray | None = None,
    ) -> "Problem":
        weight = task.weigh(y, sample_weight).astype(np.float32)
        # liblinear's habit, which the authors inherit: class weights skip "the rest"
        rest_weight = weight if task.outputs == 2 else sample_weight.astype(np.float32)
        if fold is None:
            fold, bounds = np.full(len(y), -1), np.zeros(2, np.int64)
        else:
            bounds = np.concatenate([[0], np.cumsum(np.bincount(fold))])
        by_class = entries_by_class(task.strata(y))
        return cls(columns, y, task, weight, rest_weight, fold, bounds, by_class)

    @property
    def rows(self) -> int:
        return len(self.y)

    @property
    def class_shares(self) -> np.ndarray:
        """Of the weight."""
        mass = np.bincount(self.y, self.weight, self.task.outputs)
        return mass / mass.sum()

    @property
    def folds(self) -> int:
        return len(self.bounds) - 1
