"""Ridge regression and regression trees, beside scikit-learn's."""

import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeRegressor

from evofeat.ensemble.learners import LEARNERS, Trainer
from evofeat.ensemble.problem import Problem
from evofeat.kernels.learners.greedy import residual_gram
from evofeat.kernels.simd.vectors import aligned_zeros, padded
from evofeat.tables.task import Regression
from tests import naive


def make(features, rows=301, seed=0):
    X, y = make_friedman1(rows, features, noise=1, random_state=seed)
    return scale(X), scale(y), np.random.default_rng(seed).uniform(0.2, 2, rows)


def prepare(X, y, weight, folds):
    fold = np.arange(len(y)) * folds // len(y) if folds else None
    problem = Problem.build(naive.as_columns(X), y.astype("f4"), weight, Regression(-9, 9), fold)
    trees = naive.tree_array([naive.encode(j) for j in range(X.shape[1])])
    return Trainer(X.shape[1], problem), trees, aligned_zeros(1, padded(len(y)))


def cross_validate(X, y, weight, learner, seed=0, folds=2):
    trainer, trees, out = prepare(X, y, weight, folds)
    per_fit = trainer.cross_validate(trees.nodes, trees.offsets, learner, np.uint64(seed), out)
    return trainer.problem.fold, out[0, : len(y)], per_fit[:, : X.shape[1]]


def refit(X, y, weight, learner):
    trainer, trees, out = prepare(X, y, weight, None)
    fitted = trainer.refit(trees.nodes, trees.offsets, learner, np.uint64(0))
    trainer.predict(fitted, out)
    return out[0, : len(y)]


@pytest.mark.parametrize("features", [5, 31, 32, 70])
@pytest.mark.parametrize("learner", ["ridge", "ridge, strong penalty", "ridge, no penalty"])
def test_ridge_matches_scikit_learn_in_each_fold_and_on_all_rows(features, learner):
    X, y, weight = make(features)
    theirs = Ridge(LEARNERS[learner].penalty)
    fold, predicted, coef = cross_validate(X, y + 3, weight, learner, folds=5)
    for f in range(5):
        theirs.fit(X[fold != f], y[fold != f] + 3, weight[fold != f])
        np.testing.assert_allclose(coef[f], theirs.coef_, atol=1e-4)
        np.testing.assert_allclose(predicted[fold == f], theirs.predict(X[fold == f]), atol=1e-4)
    expected = theirs.fit(X, y, weight).predict(X)
    np.testing.assert_allclose(refit(X, y, weight, learner), expected, atol=1e-4)


@pytest.mark.parametrize("rows", [10, 5000])
def test_ridge_bears_repeated_and_constant_features(rows):
    X, y, weight = make(5, rows)
    wide = np.hstack([X] * 5 + [np.ones((rows, 2))])
    expected = Ridge(0.003).fit(wide, y, weight).predict(wide)
    np.testing.assert_allclose(refit(wide, y, weight, "ridge, no penalty"), expected, atol=2e-3)


@pytest.mark.parametrize(
    ("features", "learner", "min_split"),
    [(8, "regression tree, single rows", 2), (40, "regression tree", 7)],
)
def test_a_tree_matches_the_random_splitter_in_distribution(features, learner, min_split):
    (X, y, weight), ours, theirs = make(features), [], []
    for seed in range(200):
        fold, predicted, gains = cross_validate(X, y, weight, learner, seed)
        test = fold == 0
        tree = DecisionTreeRegressor(
            splitter="random", min_samples_split=min_split, random_state=seed
        ).fit(X[~test], y[~test], weight[~test])
        ours.append([np.mean((predicted - y)[test] ** 2), *gains[0] / gains[0].sum()])
        theirs.append([np.mean((tree.predict(X) - y)[test] ** 2), *tree.feature_importances_])
    ours, theirs = np.array(ours), np.array(theirs)
    assert ks_2samp(ours[:, 0], theirs[:, 0], method="asymp").pvalue > 0.001
    error = (ours - theirs).std(axis=0) / np.sqrt(len(ours))
    assert np.all(np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 4 * error + 1e-4)


@pytest.mark.parametrize("features", [7, 32, 70])
def test_a_full_tree_fits_its_rows_exactly(features):
    X, y, weight = make(features)
    np.testing.assert_allclose(refit(X, y, weight, "regression tree, single rows"), y, atol=1e-5)


def test_on_binary_features_boosting_is_scikit_learns(monkeypatch):
    """There a random threshold is the only threshold."""
    X, y, weight = make(5, 600)
    X = (X > 0).astype(float)
    monkeypatch.setitem(LEARNERS, "boosted", type(LEARNERS["regression tree"])(0.0, 5, 2, 0.3))
    theirs = GradientBoostingRegressor(n_estimators=5, max_depth=2, learning_rate=0.3, init="zero")
    fold, predicted, _ = cross_validate(X, y, weight, "boosted")
    theirs.fit(X[fold == 1], y[fold == 1], weight[fold == 1])
    np.testing.assert_allclose(predicted[fold == 0], theirs.predict(X[fold == 0]), atol=1e-4)
    expected = theirs.fit(X, y, weight).predict(X)
    np.testing.assert_allclose(refit(X, y, weight, "boosted"), expected, atol=1e-4)


@pytest.mark.parametrize("learner", ["ridge", "regression tree", "ridge, boosted, deep"])
def test_a_folds_targets_do_not_reach_its_own_predictions(learner):
    X, y, weight = make(6)
    fold, before, _ = cross_validate(X, y, weight, learner, folds=3)
    _, after, _ = cross_validate(X, np.where(fold == 1, -y, y), weight, learner, folds=3)
    np.testing.assert_allclose(after[fold == 1], before[fold == 1], atol=1e-5)


def test_the_archives_gram_matrix_is_of_the_errors():
    X, y, weight = (array.astype("f4") for array in make(7))
    gram = aligned_zeros(32, 32)
    residual_gram(np.ascontiguousarray(X.T[:, None]), y, weight, gram)
    expected = (X.T - y) * weight @ (X.T - y).T
    np.testing.assert_allclose(np.tril(gram[:7, :7]), np.tril(expected), rtol=1e-4)
