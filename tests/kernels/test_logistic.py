import numpy as np
import pytest
from sklearn.preprocessing import scale

from tests import naive


def make(kind, rows, features, classes, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    scores = X[:, :5] @ rng.normal(size=(min(features, 5), classes))
    if kind == "imbalanced":
        scores[:, 0] += 5
    y = (scores + (kind != "separable") * rng.gumbel(size=scores.shape)).argmax(axis=1)
    y[rng.choice(rows, 3 * classes, replace=False) if kind != "separable" else []] = (
        np.arange(3 * classes) % classes if kind != "separable" else []
    )
    if kind == "constant":
        X[:, ::3] = 7
    if kind == "collinear":
        X[:, 5:] = X[:, rng.integers(5, size=features - 5)] * rng.choice([-1, 2], features - 5)
    if kind == "outliers":
        X[:, 5:] = X[:, 5:] ** 7
        X[:, -1] = np.arange(rows) == 3
    return X.astype("f4").astype(float), np.unique(y, return_inverse=True)[1]


def worst_error(X, y, sample_weight=None):
    problem, proba, _ = naive.cross_validate(X, y, "logistic", sample_weight=sample_weight)
    return np.abs(proba - naive.logistic(scale(X), problem)).max()


@pytest.mark.parametrize("shape", [(60, 30, 2), (2000, 30, 2), (500, 30, 4)])
@pytest.mark.parametrize(
    "kind", ["plain", "separable", "constant", "collinear", "imbalanced", "outliers"]
)
def test_probabilities_match_scikit_learn(kind, shape):
    assert worst_error(*make(kind, *shape)) < 1e-3


@pytest.mark.parametrize(("features", "classes"), [(1, 2), (31, 3), (32, 2), (70, 3), (8, 12)])
def test_any_number_of_features_and_classes(features, classes):
    assert worst_error(*make("plain", 333, features, classes)) < 1e-3


def test_sample_weights():
    X, y = make("plain", 300, 10, 3)
    assert worst_error(X, y, np.random.default_rng(0).lognormal(size=300)) < 1e-3


@pytest.mark.parametrize("classes", [2, 3])
def test_a_class_missing_from_training_gets_probability_zero(classes):
    X, y = make("plain", 100, 6, 2)
    y *= classes - 2
    y[0] = classes - 1
    _, proba, _ = naive.cross_validate(X, y, "logistic")
    assert proba[:20, -1].max() < 1e-15 < proba[20:, -1].min()
    np.testing.assert_allclose(proba.sum(axis=1), 1, atol=1e-6)
