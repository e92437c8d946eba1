"""Wild cells, far-out rows, and tables with nothing to learn."""

import numpy as np
import pytest
from sklearn.metrics import log_loss
from sklearn.model_selection import TimeSeriesSplit

from evofeat import EvoFeatClassifier
from tests.samples import small, xor


@pytest.mark.parametrize(("cells", "value"), [(1, 1e12), (2, -99999), (20, -999)])
def test_wild_cells_change_little(cells, value):
    X, y = xor(400)
    X[:cells, 0] = value
    assert small().fit(X, y).score(*xor(seed=1)) > 0.95


def test_the_papers_settings_leave_cells_alone():
    X, y = xor()
    X[0, 0] = 1e12
    model = EvoFeatClassifier.paper(population_size=10, generations=0).fit(X, y)
    assert {one.extractor for one in model._terminals.expressions} == {"fill"}
    assert model._ensemble.limits is None


def test_a_far_out_value_counts_as_the_edge_of_the_training_range():
    X, _ = xor()
    model = small().fit(X, X[:, 0] > 0)
    far = np.outer([X[:, 0].max(), 50, 1e9, 1e300], [1, 0, 0, 0])
    proba = model.predict_proba(far)[:, 1]
    assert proba.min() == proba.max() > 0.9


@pytest.mark.parametrize(("rows", "columns", "copies"), [(40, 10, 1), (200, 300, 1), (150, 10, 5)])
def test_noise_gives_the_class_shares(rows, columns, copies):
    rng, excess = np.random.default_rng(1), []
    for _ in range(4):
        X, y = rng.normal(size=(rows + 500, columns)), rng.random(rows + 500) < 0.3
        model = small(n_features=30).fit(X[:rows].repeat(copies, 0), y[:rows].repeat(copies))
        shares = np.full(500, y[:rows].mean())
        excess.append(
            log_loss(y[rows:], model.predict_proba(X[rows:])) - log_loss(y[rows:], shares)
        )
    assert np.mean(excess) < 0.025


def test_a_small_table_with_a_signal_keeps_its_confidence():
    X, _ = xor(540)
    y = X[:, 0] > 0
    assert log_loss(y[40:], small().fit(X[:40], y[:40]).predict_proba(X[40:])) < 0.3


def test_folds_can_follow_time():
    assert small(cv=TimeSeriesSplit(3)).fit(*xor()).score(*xor(seed=1)) > 0.9
