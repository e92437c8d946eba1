import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from evofeat import C45Classifier
from evofeat.coevolution.wrapper import Wrapper
from evofeat.formulas.trees import TreeArray, make_primitives
from evofeat.kernels.gp.breeding import ramped_trees
from evofeat.kernels.gp.operators import OPERATORS
from evofeat.kernels.simd.vectors import aligned_zeros, padded
from evofeat.kernels.threads import Workers
from tests.coevolution.plain_c45 import PlainC45


def random_table(rng, rows, columns, classes):
    X = rng.normal(size=(rows, columns)).round(rng.integers(0, 3))
    signal = X[:, 0] + X[:, -1] ** 2 + rng.normal(scale=0.6, size=rows)
    return X, np.argsort(np.argsort(signal)) * classes // rows


def test_the_kernel_matches_plain_c45_on_random_tables():
    raised = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        classes = int(rng.integers(2, 7))
        X, y = random_table(rng, rng.integers(classes, 150), rng.integers(1, 5), classes)
        unseen = np.r_[X, rng.normal(size=(50, X.shape[1])).round(2)]
        plain = PlainC45(X, y, classes)
        counts = np.array([plain.leaf_counts(x) for x in unseen])
        found = C45Classifier().fit(X, y).predict_proba(unseen)
        assert np.array_equal(found, counts / counts.sum(axis=1, keepdims=True)), seed
        raised += plain.raised
    assert raised >= 10  # or subtree raising would go untested


def test_a_very_deep_tree_needs_no_recursion():
    x = np.arange(40_000.0)[:, None]
    y = (x[:, 0] // 40 % 2).astype(int)
    model = C45Classifier().fit(x, y)
    assert model.n_leaves_ == 1000
    assert model.score(x, y) == 1
    assert max(line.count("|") for line in model.export_text().splitlines()) > 900


def problem(rows, classes, width, n_jobs=1):
    rng = np.random.default_rng(rows)
    X, y = random_table(rng, rows, 4, classes)
    inputs, fold = aligned_zeros(4, padded(rows)), rng.permutation(rows) % 3
    inputs[:, :rows] = X.T
    primitives = make_primitives(OPERATORS, np.ones(5))
    trees = TreeArray(*ramped_trees(np.ones(1, np.uint64), primitives, 1, 3, 12))
    values = trees.evaluate(inputs)[:, :rows].T

    def expected(team):
        found = cross_val_predict(C45Classifier(), values[:, team], y, cv=PredefinedSplit(fold))
        return np.mean(found == y)

    return Wrapper(inputs, y, fold, width, Workers(n_jobs)), trees, expected


@pytest.mark.filterwarnings("ignore:C4.5 takes values")
@pytest.mark.parametrize(("rows", "classes", "width"), [(142, 6, 3), (31, 2, 1), (9000, 3, 8)])
def test_the_wrapper_is_cross_validated_c45(rows, classes, width):
    wrapper, trees, expected = problem(rows, classes, width)
    teams = np.random.default_rng(0).integers(len(trees), size=(40 if rows < 1000 else 3, width))
    assert wrapper(trees, teams).tolist() == [expected(team) for team in teams]


def test_a_score_does_not_depend_on_what_was_scored_before():
    wrapper, trees, _ = problem(142, 6, 3)
    teams = np.random.default_rng(1).integers(len(trees), size=(1500, 3))
    scores = wrapper(trees, teams)
    assert wrapper.new_calls < wrapper.calls == len(teams)
    backwards = problem(142, 6, 3, n_jobs=2)[0](trees, teams[::-1].copy())
    assert np.array_equal(scores, backwards[::-1])
    for i in range(1480, 1500):
        assert problem(142, 6, 3)[0](trees, teams[i : i + 1]) == scores[i]


@pytest.mark.filterwarnings("ignore:C4.5 takes values")
def test_a_contribution_is_the_accuracy_lost_without_a_column():
    wrapper, trees, expected = problem(142, 6, 4)
    team = np.arange(4, 8)
    lost = [expected(team) - expected(np.delete(team, j)) for j in range(4)]
    assert any(lost)
    assert wrapper.contributions(trees.take(team)).tolist() == lost
