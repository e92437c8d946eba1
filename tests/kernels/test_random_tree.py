import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from evofeat.ensemble.learners import Trainer
from evofeat.ensemble.problem import Problem
from tests import naive


def make(features, classes, discrete=False, seed=0):
    shares = np.arange(1, classes + 1) / sum(range(classes + 1))
    X, y = make_classification(
        300, features, n_informative=5, n_classes=classes, weights=list(shares), random_state=seed
    )
    return (X > 0).astype(float) if discrete else X, y


@pytest.mark.parametrize(
    ("features", "classes", "discrete"), [(30, 2, False), (8, 4, True), (40, 5, False)]
)
def test_matches_the_random_splitter_in_distribution(features, classes, discrete):
    ours, theirs = [], []
    for seed in range(150):
        # On binary columns a tree is nearly fixed by its data, so there the data must vary.
        X, y = make(features, classes, discrete, seed * discrete)
        problem, proba, importance = naive.cross_validate(X, y, "tree", seed, folds=2)
        test = problem.fold == 0
        tree = DecisionTreeClassifier(splitter="random", random_state=seed)
        tree.fit(X[~test], y[~test], sample_weight=problem.weight[~test])
        pairs = (
            (proba[test], importance[0]),
            (tree.predict_proba(X[test]), tree.feature_importances_),
        )
        for record, (p, theta) in zip((ours, theirs), pairs, strict=True):
            record.append([p[np.arange(len(p)), y[test]].mean(), *theta])
    ours, theirs = np.round(ours, 4), np.round(theirs, 4)
    assert ks_2samp(ours[:, 0], theirs[:, 0], method="asymp").pvalue > 0.001
    error = (ours - theirs).std(axis=0) / np.sqrt(len(ours))
    assert np.all(np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 4 * error + 1e-4)


def refit_and_predict(X, y, weight, sample_rows=None):
    problem = Problem.build(naive.as_columns(X), y, weight, naive.task_of(y))
    trainer = Trainer(X.shape[1], problem, sample_rows)
    trees = naive.tree_array([naive.encode(j) for j in range(X.shape[1])])
    fitted = trainer.refit(trees.nodes, trees.offsets, "tree", np.uint64(0))
    proba = np.empty((problem.task.outputs, problem.columns.shape[1]), "f4")
    trainer.construct(trees.nodes, trees.offsets, fitted.scaling, problem.columns)
    trainer.predict(fitted, proba)
    return fitted.model, proba[:, : len(y)].T


@pytest.mark.parametrize("features", [7, 32, 70])
def test_a_full_tree_fits_its_rows_exactly(features):
    X, y = make(features, 6)
    tree, proba = refit_and_predict(X, y, np.ones(len(y)))
    assert np.array_equal(proba, np.eye(6)[y])
    assert (
        len(refit_and_predict(X, y, np.ones(len(y)), len(y) // 20)[0].feature)
        < len(tree.feature) / 3
    )


def test_identical_rows_share_a_leaf_by_weight():
    X, y = np.array([[0.0], [0], [0], [1]]), np.array([0, 1, 1, 0])
    _, proba = refit_and_predict(X, y, np.array([6.0, 1, 1, 1]))
    np.testing.assert_allclose(proba, [[0.75, 0.25]] * 3 + [[1, 0]])


def test_a_class_of_negligible_weight_wins_no_leaf():
    X, y = make(7, 2)
    _, proba = refit_and_predict(X, y, np.where(y, 1e-4, 1e3))
    assert not proba.argmax(axis=1).any()


def test_tied_features_win_equally_often():
    X, y = make(7, 2, discrete=True)
    copies = np.repeat(X[:, :1], 40, axis=1)
    wins = sum(naive.cross_validate(copies, y, "tree", seed)[2].sum(axis=0) for seed in range(400))
    assert wins.min() > 25
    assert wins.max() < 80  # 50 expected
