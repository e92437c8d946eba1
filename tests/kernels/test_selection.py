import numpy as np
import pytest
from scipy.stats import chi2_contingency

from evofeat.kernels.gp.lexicase import lexicase
from evofeat.kernels.learners.greedy import bagged_selection, residual_gram
from evofeat.kernels.simd.vectors import aligned_zeros, padded
from tests import naive


@pytest.mark.parametrize("kind", ["continuous", "binary", "levels", "identical"])
def test_lexicase_frequencies_match_the_plain_version(kind):
    rng = np.random.default_rng(0)
    losses = {
        "continuous": rng.exponential(size=(14, 9)),
        "binary": 34.5 * (rng.random((14, 9)) < 0.3),
        "levels": rng.integers(4, size=(14, 9)),
        "identical": np.ones((14, 9)),
    }[kind].astype("f4")
    group, chosen = np.arange(2, 14), np.empty(50_000, np.int64)
    lexicase(naive.as_columns(losses.T), 9, group, np.ones(1, np.uint64), chosen)
    plain = [group[naive.lexicase(losses[group], rng)] for _ in range(2500)]
    counts = np.array([np.bincount(picks, minlength=14) for picks in (chosen, plain)])
    assert not counts[0, :2].any()
    assert chi2_contingency(counts[:, counts.any(axis=0)]).pvalue > 0.001


def candidates(classes, count=40, rows=70):
    rng = np.random.default_rng(classes)
    y, weight = rng.integers(classes, size=rows), rng.uniform(0.5, 2, rows).astype("f4")
    proba = rng.random((count, classes, rows)) ** 3
    proba += np.linspace(0, 0.3, count)[:, None, None] * np.eye(classes)[:, y]
    proba = (proba / proba.sum(axis=1, keepdims=True)).astype("f4")
    gram = aligned_zeros(padded(count), padded(count))
    residual_gram(proba, y, weight, gram)
    return proba, y, weight, gram


@pytest.mark.parametrize("classes", [2, 5])
def test_gram_matrix(classes):
    proba, y, weight, gram = candidates(classes)
    residuals = ((proba - np.eye(classes)[:, y]) * np.sqrt(weight)).reshape(len(proba), -1)
    np.testing.assert_allclose(np.tril(gram[:40, :40]), np.tril(residuals @ residuals.T), rtol=1e-5)


def test_bagged_selection_matches_the_plain_version():
    proba, y, weight, gram = candidates(3)
    ranking, rng = np.argsort(gram.diagonal()[:40]), np.random.default_rng(0)
    ours = np.zeros((300, 40), np.int64)
    for seed, picks in enumerate(ours):
        loss = bagged_selection(gram, ranking, np.array([seed], np.uint64), picks)
    blend = np.average(proba, axis=0, weights=ours[-1])
    assert loss / weight.sum() == pytest.approx(naive.brier(blend, y, weight), rel=1e-5)
    plain = np.array([naive.bagged_selection(proba, y, weight, rng) for _ in range(20)])
    error = np.sqrt(ours.var(axis=0) * (1 / 300 + 1 / 20))
    assert np.all(np.abs(ours.mean(axis=0) - plain.mean(axis=0)) < 4 * error + 0.1)
