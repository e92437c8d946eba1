"""Plain versions of the kernels, and the glue that lets tests call kernels on plain arrays."""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from evofeat.ensemble.learners import Trainer
from evofeat.ensemble.problem import Problem
from evofeat.formulas.trees import NAMES, TreeArray
from evofeat.kernels.gp.prefix import COLUMN, CONSTANT
from evofeat.kernels.simd.vectors import aligned_zeros, padded
from evofeat.tables.task import Classification, class_weights


def as_columns(X):
    columns = aligned_zeros(X.shape[1], padded(len(X)))
    columns[:, : len(X)] = X.T
    return columns


def encode(*nodes):
    """A prefix tree from operator names, column numbers and float constants."""
    return np.array(
        [
            NAMES.index(node) if isinstance(node, str)
            else node << 32 | COLUMN if isinstance(node, int)
            else int(np.float32(node).view(np.int32)) << 32 | CONSTANT
            for node in nodes
        ]
    )  # fmt: skip


def tree_array(trees):
    return TreeArray.from_sizes(np.concatenate(trees), [len(tree) for tree in trees])


def task_of(y):
    return Classification(np.arange(y.max() + 1), np.ones(y.max() + 1))


def cross_validate(X, y, learner, seed=0, sample_weight=None, folds=5):
    """Run a learner with X's columns as its features, in contiguous, class-balanced folds."""
    weight = np.ones(len(y)) if sample_weight is None else sample_weight
    balance = class_weights("balanced", np.unique(y), y, weight)
    task = Classification(np.unique(y), balance)
    problem = Problem.build(as_columns(X), y, weight, task, np.arange(len(y)) * folds // len(y))
    trainer = Trainer(X.shape[1], problem)
    trees = tree_array([encode(j) for j in range(X.shape[1])])
    proba = aligned_zeros(problem.task.outputs, padded(len(y)))
    per_fit = trainer.cross_validate(trees.nodes, trees.offsets, learner, np.uint64(seed), proba)
    return problem, proba[:, : len(y)].T, per_fit[:, : X.shape[1]]


def logistic(Z, problem):
    """Out-of-fold probabilities from liblinear, one class against the rest."""
    proba = np.zeros((len(Z), problem.task.outputs))
    for fold in range(problem.folds):
        train = problem.fold != fold
        for label in np.unique(problem.y[train]):
            own = problem.y == label
            weight = np.where(own, problem.weight, problem.rest_weight).astype(float)
            model = LogisticRegression(solver="liblinear", tol=1e-10, max_iter=10_000)
            model.fit(Z[train], own[train], sample_weight=weight[train])
            proba[~train, label] = expit(model.decision_function(Z[~train]))
    return proba / proba.sum(axis=1, keepdims=True)


def lexicase(losses, rng):
    alive = np.arange(len(losses))
    for case in rng.permutation(losses.shape[1]):
        errors = losses[alive, case]
        alive = alive[errors <= errors.min() + np.median(np.abs(errors - np.median(errors)))]
        if len(alive) == 1:
            break
    return rng.choice(alive)


def brier(proba, y, weight):
    """Of `proba` with shape (classes, rows)."""
    return np.average(((proba - np.eye(len(proba))[:, y]) ** 2).sum(axis=0), weights=weight)


def bagged_selection(proba, y, weight, rng):
    """Each candidate's picks, by rescoring the rows at every step."""
    picks = np.zeros(len(proba), int)
    own = np.array([brier(candidate, y, weight) for candidate in proba])
    for _ in range(20):
        bag = np.flatnonzero(rng.random(len(proba)) < 0.25)
        team = list(bag[np.argsort(own[bag])][:5])
        while team and len(team) < 100:
            trial = rng.choice(bag, max(1, len(bag) // 2), replace=False)
            losses = [brier(proba[[*team, i]].mean(axis=0), y, weight) for i in trial]
            if min(losses) >= brier(proba[team].mean(axis=0), y, weight):
                break
            team.append(trial[np.argmin(losses)])
        np.add.at(picks, team, 1)
    return picks


def nodes_in(expression):
    return 1 + sum(map(nodes_in, getattr(expression, "operands", ())))
