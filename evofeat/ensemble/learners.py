"""The two base learners, on one individual's features at a time."""

import math
from typing import NamedTuple

import numpy as np

from evofeat.ensemble.problem import Problem
from evofeat.kernels.features import arrange, measure
from evofeat.kernels.interpreter import evaluate_trees
from evofeat.kernels.logistic import fit_logistic, predict_logistic
from evofeat.kernels.random_tree import Tree, empty_tree, fit_trees, predict_tree
from evofeat.kernels.vectors import LANES, aligned_zeros, padded

LEARNERS = ("tree", "linear")


class Variant(NamedTuple):
    """A learner at one strength of regularisation."""

    family: str
    split_power: float = 0.0  # a tree splits nodes of at least rows ** split_power rows
    C: float = 1.0  # a linear model's inverse penalty
    plain_only: bool = False  # too supple for formulas that were chosen on the same rows


#: The search's two, then those that only the final round tries. Model files number them so.
VARIANTS = (
    *map(Variant, LEARNERS),
    *(Variant("tree", split_power=power) for power in (1 / 3, 1 / 2, 2 / 3)),
    *(Variant("linear", C=C) for C in (0.3, 30.0)),
    Variant("linear", C=1e5, plain_only=True),
)
TREE, LINEAR = range(2)
FINAL_LEARNERS = (TREE, *range(2, len(VARIANTS)))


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

    def construct(
        self, nodes: np.ndarray, offsets: np.ndarray, scaling: np.ndarray, columns: np.ndarray
    ) -> None:
        evaluate_trees(nodes, offsets, columns, self.values)
        arrange(self.values, scaling, self.Z)

    def predict(self, fitted: Fitted, proba: np.ndarray) -> None:
        """From the features last constructed."""
        predictor = predict_tree if isinstance(fitted.model, Tree) else predict_logistic
        predictor(self.Z, fitted.model, proba)


class Trainer(Bench):
    """Fits any of `VARIANTS` on a problem's folds.

    Given the `sample_rows` that the search saw, a tree stops splitting at the resolution that it
    had there, so a model's size does not grow with the table.
    """

    def __init__(self, n_features: int, problem: Problem, sample_rows: int | None = None) -> None:
        super().__init__(n_features, problem.columns.shape[1])
        self.n_features, self.problem = n_features, problem
        self.sample_rows = sample_rows or problem.rows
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
        p, Z, variant = self.problem, self.Z, VARIANTS[learner]
        evaluate_trees(nodes, offsets, p.columns, self.values)
        measure(self.values, self.n_features, p.rows, self.scaling)
        arrange(self.values, self.scaling, Z)
        if variant.family == "linear":
            weight = p.weight * np.float32(variant.C)
            rest_weight = p.rest_weight if learner == LINEAR else weight
            fit_logistic(Z, self.n_features, p.y, weight, rest_weight, p.bounds, self.coef, proba)
            return self.coef.reshape(-1, len(self.values))
        min_split = max(2, round(self.sample_rows**variant.split_power))
        self.tree_size = fit_trees(
            Z,
            p.by_class,
            p.weight,
            p.fold,
            p.folds,
            math.ceil(min_split * p.rows / self.sample_rows),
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
        if VARIANTS[learner].family == "linear":
            return Fitted(self.scaling.copy(), self.coef[0].copy())
        count, distributions = self.tree_size
        feature, threshold, child = (array[:count].copy() for array in self.tree[:3])
        threshold[feature < 0] = 0  # leaves hold whatever an earlier tree left there
        leaves = self.tree.leaves[:distributions].copy()
        return Fitted(self.scaling.copy(), Tree(feature, threshold, child, leaves))
