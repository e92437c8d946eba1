"""The two base learners, on one individual's features at a time."""

from typing import NamedTuple

import numpy as np

from evofeat.ensemble.problem import Problem
from evofeat.kernels.features import arrange, measure
from evofeat.kernels.interpreter import evaluate_trees
from evofeat.kernels.logistic import fit_logistic, predict_logistic
from evofeat.kernels.random_tree import Tree, empty_tree, fit_trees, predict_tree
from evofeat.kernels.vectors import LANES, aligned_zeros, padded

LEARNERS = ("tree", "linear")
TREE, LINEAR = range(2)


class Fitted(NamedTuple):
    """A refitted learner."""

    scaling: np.ndarray  # (2, width): each feature's mean and 1 / deviation
    model: Tree | np.ndarray  # a tree, or weights of shape (problems, width)


class Bench:
    """One thread's room for an individual's features, so that no fit allocates its own."""

    def __init__(self, n_features: int, padded_rows: int) -> None:
        width = padded(n_features + 1)
        self.values = aligned_zeros(width, padded_rows)
        self.Z = aligned_zeros(width // LANES, padded_rows, LANES)

    def predict(
        self,
        nodes: np.ndarray,
        offsets: np.ndarray,
        fitted: Fitted,
        columns: np.ndarray,
        proba: np.ndarray,
    ) -> None:
        evaluate_trees(nodes, offsets, columns, self.values)
        arrange(self.values, fitted.scaling, self.Z)
        predictor = predict_tree if isinstance(fitted.model, Tree) else predict_logistic
        predictor(self.Z, fitted.model, proba)


class Trainer(Bench):
    """Fits either learner on a problem's folds."""

    def __init__(self, n_features: int, problem: Problem, min_split: int = 2) -> None:
        super().__init__(n_features, problem.columns.shape[1])
        self.n_features, self.problem, self.min_split = n_features, problem, min_split
        width, problems = len(self.values), 1 if problem.classes == 2 else problem.classes
        self.scaling = aligned_zeros(2, width)
        self.tree = empty_tree(problem.rows, problem.classes)
        self.gini = aligned_zeros(problem.folds, width)
        self.coef = aligned_zeros(problem.folds, problems, width)
        self.tree_size = (0, 0)

    def cross_validate(
        self,
        nodes: np.ndarray,
        offsets: np.ndarray,
        learner: int,
        seed: np.uint64,
        proba: np.ndarray,
    ) -> np.ndarray:
        """Fill `proba` out of fold; return the importances, signed, with one row for each fit."""
        p, Z = self.problem, self.Z
        evaluate_trees(nodes, offsets, p.columns, self.values)
        measure(self.values, self.n_features, p.rows, self.scaling)
        arrange(self.values, self.scaling, Z)
        if learner == LINEAR:
            fit_logistic(
                Z, self.n_features, p.y, p.weight, p.rest_weight, p.bounds, self.coef, proba
            )
            return self.coef.reshape(-1, len(self.values))
        self.tree_size = fit_trees(
            Z,
            p.by_class,
            p.weight,
            p.fold,
            p.folds,
            self.min_split,
            seed,
            self.tree,
            proba,
            self.gini,
        )
        return self.gini

    def refit(
        self, nodes: np.ndarray, offsets: np.ndarray, learner: int, seed: np.uint64
    ) -> Fitted:
        """For a problem with no rows held out."""
        self.cross_validate(
            nodes, offsets, learner, seed, np.empty((self.problem.classes, 0), "f4")
        )
        if learner == LINEAR:
            return Fitted(self.scaling.copy(), self.coef[0].copy())
        count, distributions = self.tree_size
        feature, threshold, child = (array[:count].copy() for array in self.tree[:3])
        threshold[feature < 0] = 0  # leaves hold whatever an earlier tree left there
        leaves = self.tree.leaves[:distributions].copy()
        return Fitted(self.scaling.copy(), Tree(feature, threshold, child, leaves))
