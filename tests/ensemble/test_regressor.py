"""What is particular to numbers, and the users' cases over again."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score
from sklearn.model_selection import TimeSeriesSplit
from sklearn.utils.estimator_checks import parametrize_with_checks

from evofeat import EvoFeatRegressor, load
from evofeat.ensemble import learners
from evofeat.tables.task import Regression
from tests.ensemble.test_estimator import EXEMPT
from tests.samples import AWKWARD_NAMES, districts, every_input


def small(**parameters):
    sizes = {"population_size": 12, "generations": 2, "equation_generations": 3, "n_finalists": 8}
    return EvoFeatRegressor(**sizes | {"n_features": 10, "random_state": 0} | parameters)


def smooth(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(1, 5, (rows, 4))
    return X, X[:, 0] / X[:, 1] - 3 + rng.normal(0, 0.1, rows)


def messy(rows=600, seed=0):
    X, label = every_input(rows, seed)
    return X, 10.0 * (label == "yes") + X["change"]


@parametrize_with_checks([small()], expected_failed_checks=lambda _: EXEMPT)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"learners": ["tree"]},
        {"learners": ["linear"]},
        {"equation_generations": None},
        {"n_finalists": None, "n_pairs": None, "cleaning": None},
        {"n_features": 40},
        {"cv": TimeSeriesSplit(3)},
        {"max_samples": 200},
    ],
)
def test_learns_a_ratio(parameters):
    assert small(**parameters).fit(*smooth()).score(*smooth(seed=1)) > 0.9


def test_lists_the_formula_and_the_columns_that_matter():
    model = small(equation_generations=10).fit(*smooth())
    assert model.formulas_["formula"].iloc[0] == "x0 / x1"
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.feature_importances_[:2].sum() > 0.9


def test_a_messy_table_fits_and_its_export_equals_transform():
    model, (X, y) = small().fit(*messy()), messy(seed=1)
    assert model.score(X, y) > 0.6
    exec(model.export("python"), module := {})
    np.testing.assert_allclose(np.asarray(module["transform"](X)), model.transform(X))
    assert np.array_equal(model.predict(X[X.columns[::-1]]), model.predict(X))
    assert model.predict(X[:1]) == model.predict(X)[0]


def test_many_levels_and_odd_names():
    X, label = districts()
    X.columns, y = AWKWARD_NAMES[10:12], 5.0 * (label == "yes")
    assert small().fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]) > 0.5


@pytest.mark.parametrize(("factor", "shift"), [(1e-200, 0), (1e200, 0), (10, 1.7e9)])
def test_the_targets_units_do_not_matter(factor, shift):
    (X, y), (new, truth) = smooth(), smooth(seed=1)
    predicted = small().fit(X, y * factor + shift).predict(new)
    assert r2_score(truth, (predicted - shift) / factor) > 0.95


def test_a_logarithm_gives_positive_predictions_with_the_targets_own_mean(monkeypatch):
    monkeypatch.setattr(Regression, "forms", lambda task, y: [replace(task, log=True)])
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 3))
    y = np.exp(0.7 * X.sum(axis=1) + rng.normal(0, 0.5, 6000))
    model = small().fit(X[:1000], y[:1000])
    predicted = model.predict(X[1000:])
    assert model.log_target_
    assert predicted.min() > 0
    assert predicted.mean() == pytest.approx(y[1000:].mean(), rel=0.07)
    assert r2_score(y[1000:], predicted) > 0.6


@pytest.mark.parametrize("wild", [[1e9], [-9999] * 5])
def test_wild_targets_change_little(wild):
    X, y = smooth()
    y[: len(wild)] = wild
    assert small().fit(X, y).score(*smooth(seed=1)) > 0.95


def test_far_rows_stay_near_the_targets_range():
    X, y = smooth()
    far = np.vstack([X * 1e6, X * -1e300, X * 0])
    predicted = small().fit(X, y).predict(far)
    assert np.all(np.abs(predicted - (y.min() + y.max()) / 2) < 1.05 * np.ptp(y))


@pytest.mark.parametrize(("rows", "columns"), [(40, 10), (150, 50)])
def test_noise_gives_about_the_mean(rows, columns):
    rng, excess = np.random.default_rng(0), []
    for _ in range(5):
        X, y = rng.normal(size=(rows + 500, columns)), rng.normal(size=rows + 500)
        model = small(population_size=40, generations=8, n_features=30).fit(X[:rows], y[:rows])
        excess.append(np.mean((model.predict(X[rows:]) - y[:rows].mean()) ** 2))
    assert np.mean(excess) < 0.06


@pytest.mark.parametrize("rows", [3, 12])
def test_tiny_and_constant_tables(rows):
    X, y = smooth(rows)
    assert np.isfinite(small().fit(X, y).predict(X)).all()
    np.testing.assert_allclose(small().fit(X * 0, y).predict(X), y.mean(), atol=0.5)
    assert small().fit(X, np.full(rows, 7.5)).predict(X).tolist() == [7.5] * rows


@pytest.mark.parametrize(
    ("bad", "message"), [(np.nan, "missing"), (np.inf, "infinit"), ("tall", "real numbers")]
)
def test_a_bad_target_names_its_cause(bad, message):
    X, y = smooth()
    with pytest.raises(ValueError, match=message):
        small().fit(X, [bad, *y[1:]])


def test_weights_settle_conflicting_rows_and_zero_leaves_a_row_out():
    X, y = smooth()
    both, targets = np.vstack([X, X]), np.append(y, y + 10)
    heavy = small().fit(both, targets, np.repeat([1, 9], 300))
    assert np.mean(heavy.predict(X) - y) == pytest.approx(9, abs=0.4)
    without = small().fit(both, targets, np.repeat([1, 0], 300))
    assert np.array_equal(without.predict(X), small().fit(X, y).predict(X))


def test_groups_keep_the_search_from_recognising_a_patient():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 8)
    X = rng.normal(size=(40, 5))[patient] + rng.normal(0, 0.001, (320, 5))
    y = rng.normal(size=40)[patient]
    fooled, honest = small().fit(X, y), small().fit(X, y, groups=patient)
    assert fooled.history_["archive_loss"].min() < 0.2 < honest.history_["archive_loss"].min()


def test_threads_files_pickles_and_warm_starts_change_nothing(tmp_path):
    X, y = messy()
    y = np.exp(y / 4)
    whole, half = small(generations=4).fit(X, y), small(n_jobs=2).fit(X, y)
    half.save(tmp_path / "half")
    for kept in (load(tmp_path / "half"), pickle.loads(pickle.dumps(half))):
        assert np.array_equal(kept.predict(X), half.predict(X))
        assert np.array_equal(kept.feature_importances_, half.feature_importances_)
        assert kept.log_target_ == half.log_target_
        kept.set_params(warm_start=True, generations=4).fit(X, y)
        assert np.array_equal(kept.predict(X), whole.predict(X))
        pd.testing.assert_frame_equal(kept.formulas_, whole.formulas_)


def test_a_root_outside_its_trees_never_reaches_a_kernel(tmp_path):
    model = small(learners=["tree"]).fit(*smooth())
    model._ensemble.fitted[0].model.roots[0] = 10**6
    model.save(tmp_path / "bad")
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "bad")


@pytest.mark.parametrize("max_time", [1e-9, 0.3])
def test_a_time_limit_leaves_a_usable_model(max_time):
    endless = {"generations": 10**9, "equation_generations": 10**9}
    model = small(**endless, max_time=max_time, max_samples=1000).fit(*smooth(3000))
    assert model.score(*smooth(seed=1)) > 0.8


def test_an_interrupt_propagates_and_leaves_a_model(monkeypatch):
    calls, cross_validate = iter(range(1000)), learners.Trainer.cross_validate

    def interrupted(*arguments):
        if next(calls) == 30:
            raise KeyboardInterrupt
        return cross_validate(*arguments)

    monkeypatch.setattr(learners.Trainer, "cross_validate", interrupted)
    model = small()
    with pytest.raises(KeyboardInterrupt):
        model.fit(*smooth())
    assert model.score(*smooth(seed=1)) > 0.8
