"""The base learners, on one individual's features at a time."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evofeat.ensemble.problem import Problem
from evofeat.kernels.gp.interpreter import evaluate_trees
from evofeat.kernels.learners.features import arrange, measure
from evofeat.kernels.learners.logistic import fit_logistic, predict_logistic
from evofeat.kernels.learners.random_tree import Tree, empty_tree, fit_trees, predict_tree
from evofeat.kernels.simd.vectors import LANES, aligned_zeros, padded

FAMILIES = ("tree", "linear")


class Fitted(NamedTuple):
    """A refitted learner."""

    scaling: np.ndarray  # (2, width): each feature's mean and 1 / deviation
    model: Tree | np.ndarray  # a tree, or weights of shape (problems, width)


class FeatureBuffer:
    """One thread's room for an individual's features, so that no fit allocates its own."""

    def __init__(self, n_features: int, padded_rows: int) -> None:
        width = padded(n_features + 1)
        self.values = aligned_zeros(width, padded_rows)
        self.Z = aligned_zeros(width // LANES, padded_rows, LANES)

    def construct(
        self, nodes: np.ndarray, offsets: np.ndarray, scaling: np.ndarray, columns: np.ndarray
    ) -> None:
        evaluate_trees(nodes, offsets, columns, self.values)
        arrange(self.values, scaling, self.Z)

    def predict(self, fitted: Fitted, proba: np.ndarray) -> None:
        """From the features last constructed."""
        predictor = predict_tree if isinstance(fitted.model, Tree) else predict_logistic
        predictor(self.Z, fitted.model, proba)


class Trainer(FeatureBuffer):
    """Fits any of `LEARNERS` on a problem's folds.

    Given the `sample_rows` that the search saw, a tree stops splitting at the resolution that it
    had there, so a model's size does not grow with the table.
    """

    def __init__(self, n_features: int, problem: Problem, sample_rows: int | None = None) -> None:
        super().__init__(n_features, problem.columns.shape[1])
        self.n_features, self.problem = n_features, problem
        self.sample_rows, classes = sample_rows or problem.rows, problem.task.outputs
        width, problems = len(self.values), 1 if classes == 2 else classes
        self.scaling = aligned_zeros(2, width)
        self.tree = empty_tree(problem.rows, classes)
        self.gini = aligned_zeros(problem.folds, width)
        self.coef = aligned_zeros(problem.folds, problems, width)
        self.tree_size = (0, 0)

    def cross_validate(
        self, nodes: np.ndarray, offsets: np.ndarray, learner: str, seed: Any, proba: np.ndarray
    ) -> np.ndarray:
        """Fill `proba` out of fold; return the importances, signed, with one row for each fit."""
        evaluate_trees(nodes, offsets, self.problem.columns, self.values)
        measure(self.values, self.n_features, self.problem.rows, self.scaling)
        arrange(self.values, self.scaling, self.Z)
        return LEARNERS[learner].fit(self, seed, proba)

    def refit(self, nodes: np.ndarray, offsets: np.ndarray, learner: str, seed: Any) -> Fitted:
        """For a problem with no rows held out."""
        no_rows = np.empty((self.problem.task.outputs, 0), np.float32)
        self.cross_validate(nodes, offsets, learner, seed, no_rows)
        return Fitted(self.scaling.copy(), LEARNERS[learner].model(self))


@dataclass(frozen=True)
class RandomTree:
    """A decision tree with one random threshold for each feature at each node."""

    split_power: float = 0.0  # it splits nodes of at least rows ** split_power rows
    family = "tree"

    def fit(self, trainer: Trainer, seed: Any, proba: np.ndarray) -> np.ndarray:
        p, sample_rows = trainer.problem, trainer.sample_rows
        min_split = math.ceil(max(2, round(sample_rows**self.split_power)) * p.rows / sample_rows)
        rows = p.by_class, p.weight, p.fold, p.folds
        trainer.tree_size = fit_trees(
            trainer.Z, *rows, min_split, seed, trainer.tree, proba, trainer.gini
        )
        return trainer.gini

    def model(self, trainer: Trainer) -> Tree:
        count, distributions = trainer.tree_size
        feature, threshold, child = (array[:count].copy() for array in trainer.tree[:3])
        threshold[feature < 0] = 0  # leaves hold whatever an earlier tree left there
        return Tree(feature, threshold, child, trainer.tree.leaves[:distributions].copy())


@dataclass(frozen=True)
class Logistic:
    """L2 logistic regression, one class against the rest."""

    C: float = 1.0  # the inverse of the penalty
    weighs_rest: bool = True  # whether "the rest" carry their class weights too
    family = "linear"

    def fit(self, trainer: Trainer, seed: Any, proba: np.ndarray) -> np.ndarray:
        p, coef = trainer.problem, trainer.coef
        weight = p.weight * np.float32(self.C)
        rest_weight = weight if self.weighs_rest else p.rest_weight
        fit_logistic(trainer.Z, trainer.n_features, p.y, weight, rest_weight, p.bounds, coef, proba)
        return coef.reshape(-1, coef.shape[-1])

    def model(self, trainer: Trainer) -> np.ndarray:
        return trainer.coef[0].copy()


#: The search's two, then those that only stacking tries. Model files number them in this order.
LEARNERS: dict[str, RandomTree | Logistic] = {
    "tree": RandomTree(),
    "logistic": Logistic(weighs_rest=False),
    "tree, small leaves": RandomTree(1 / 3),
    "tree, medium leaves": RandomTree(1 / 2),
    "tree, large leaves": RandomTree(2 / 3),
    "logistic, strong penalty": Logistic(0.3),
    "logistic, weak penalty": Logistic(30.0),
    "logistic, no penalty": Logistic(1e5),
}
