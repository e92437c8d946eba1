import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from evofeat.kernels import quadratic
from evofeat.kernels.vectors import LANES, aligned_zeros, padded


def table(seed, rows, count, classes):
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) % classes
    mixing = np.eye(count) + rng.normal(size=(classes, count, count)) / (2 * count)
    X = np.einsum("ri,rij->rj", rng.normal(size=(rows, count)), mixing[y]) + y[:, None] / count
    return X.astype("f4").astype(float), y, rng.uniform(0.2, 3, rows).astype("f4")


def fitted(X, y, weight, bounds, classes):
    Z = aligned_zeros(1, padded(len(y)), LANES)
    Z[0, : len(y), : X.shape[1]] = X
    proba = aligned_zeros(classes, Z.shape[1])
    return Z, quadratic.fit_quadratic(Z, X.shape[1], y, weight, np.array(bounds), proba), proba


def plain(X, y, weight, new):
    rows, count = np.bincount(y), X.shape[1]
    own = [np.cov(X[y == c].T, aweights=weight[y == c], bias=True) for c in range(len(rows))]
    pooled, pull, logits = np.average(own, 0, rows), quadratic.POOLING * count, []
    for c, n in enumerate(rows):
        covariance = (n * own[c] + pull * pooled) / (n + pull) + quadratic.RIDGE * np.eye(count)
        normal = multivariate_normal(np.average(X[y == c], 0, weight[y == c]), covariance)
        logits.append(normal.logpdf(new) + np.log(weight[y == c].sum()))
    return softmax(np.array(logits) / quadratic.TEMPERATURE, axis=0)


@pytest.mark.parametrize(("rows", "count", "classes"), [(50, 1, 2), (101, 7, 3), (75, 32, 5)])
def test_each_fold_is_predicted_as_by_plain_densities_of_the_other_rows(rows, count, classes):
    X, y, weight = table(rows, rows, count, classes)
    bounds = [0, 13, 31, rows]
    proba = fitted(X, y, weight, bounds, classes)[2][:, :rows]
    fold = np.searchsorted(bounds, np.arange(rows), "right")
    for held in fold == np.unique(fold)[:, None]:
        expected = plain(X[~held], y[~held], weight[~held], X[held])
        np.testing.assert_allclose(proba[:, held], expected, atol=1e-4)


def test_without_its_regularisation_it_is_scikit_learns(monkeypatch):
    for name, value in {"POOLING": 0, "RIDGE": 0, "TEMPERATURE": 1}.items():
        monkeypatch.setattr(quadratic, name, value)
    X, y, _ = table(0, 3200, 5, 3)
    Z, model, proba = fitted(X, y, np.ones(3200, "f4"), [0, 0], 3)
    quadratic.predict_quadratic(Z, model, proba)
    expected = QuadraticDiscriminantAnalysis().fit(X, y).predict_proba(X)
    np.testing.assert_allclose(proba.T, expected, atol=2e-3)


@pytest.mark.parametrize("count", [0, 4])
def test_a_class_without_rows_gets_nothing_even_far_away(count):
    X, y, weight = table(0, 64, 4, 2)
    Z, model, proba = fitted(X[:, :count], 2 * y, weight, [0, 0], 3)
    Z[0, :10] = 1e6
    quadratic.predict_quadratic(Z, model, proba)
    assert not proba[1].any()
    np.testing.assert_allclose(proba.sum(axis=0), 1, atol=1e-6)


@pytest.mark.parametrize("rows", [1, 2])
def test_a_tiny_class_leaves_no_trace_in_the_model(rows):
    X, y, weight = table(0, 64, 4, 2)
    y[:rows] = 2
    model = fitted(X, y, weight, [0, 0], 3)[1]
    X[:rows] += 5
    for before, after in zip(model, fitted(X, y, weight, [0, 0], 3)[1], strict=True):
        assert np.array_equal(before, after)
