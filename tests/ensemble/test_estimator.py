import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from evofeat import EvoFeatClassifier
from evofeat.ensemble import fitness
from evofeat.ensemble.variation import fingerprints
from evofeat.tables.rows import assign_folds, sample_rows
from tests.samples import mixed, small, xor

EXEMPT = {
    "check_sample_weight_equivalence_on_dense_data": "Repeating a row changes the random folds "
    "and so the search, as it changes a random forest's bootstrap."
}


@parametrize_with_checks([small(population_size=10)], expected_failed_checks=lambda _: EXEMPT)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.fixture
def evaluated(monkeypatch):
    """The genomes of each call to the evaluator."""
    calls, evaluate = [], fitness.Evaluator.__call__

    def spy(self, genomes, *deadline):
        calls.append(genomes)
        return evaluate(self, genomes, *deadline)

    monkeypatch.setattr(fitness.Evaluator, "__call__", spy)
    return calls


def test_the_paper_evaluates_6200_distinct_individuals(evaluated):
    model = EvoFeatClassifier.paper(random_state=0).fit(*xor(60))
    assert [(len(genomes), genomes.n_features) for genomes in evaluated] == [(200, 30)] * 31
    assert len({mark for genomes in evaluated for mark in fingerprints(genomes)}) == 6200
    assert model.history_["generation"].tolist() == list(range(31))
    assert (model.class_weight, model.max_samples) == ("balanced", None)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"learners": ("tree",)},
        {"learners": ["linear"]},
        {"lexicase": False, "self_competitive": False},
        {"n_features": 1, "population_size": 61},
        {"n_features": 32},
        {"n_features": 70, "max_height": 12},
    ],
)
def test_solves_what_raw_columns_cannot(parameters):
    model = small(**{"generations": 6} | parameters).fit(*xor())
    assert model.score(*xor(seed=1)) > 0.85


def test_the_features_serve_another_model():
    assert make_pipeline(small(), LogisticRegression()).fit(*xor()).score(*xor(seed=1)) > 0.9


def test_a_search_that_can_make_nothing_new_still_ends():
    model = small(crossover_rate=0, mutation_rate=0).fit(*xor())
    assert len(model.history_) == 4


def test_noise_scores_near_chance():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2150, 50)), rng.integers(2, size=2150)
    model = small(generations=10).fit(X[:150], y[:150])
    assert model.score(X[150:], y[150:]) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("max_samples", [None, 600])
def test_class_weights_and_calibration(max_samples):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(9000, 3))
    y = (X[:, 0] + 2 * rng.logistic(size=9000) > 7).astype(int)  # about 3%
    plain, balanced, by_hand = (
        small(class_weight=weights, max_samples=max_samples).fit(X[:3000], y[:3000])
        for weights in (None, "balanced", {1: 30})
    )
    assert plain.predict_proba(X[3000:])[:, 1].mean() == pytest.approx(y.mean(), abs=0.01)
    for weighted in (balanced, by_hand):
        assert weighted.predict_proba(X[3000:])[:, 1].mean() > 2 * y.mean()


def test_sample_weights_settle_conflicting_rows_and_only_ratios_matter():
    X, y = xor()
    both, labels, weight = np.vstack([X, X]), np.append(y, 1 - y), np.repeat([1.0, 16], 300)
    model = small().fit(both, labels, sample_weight=weight)
    assert model.score(X, 1 - y) > 0.95
    scaled = small().fit(both, labels, sample_weight=weight * 2.0**100)
    assert np.array_equal(model.predict_proba(X), scaled.predict_proba(X))


def test_rows_of_zero_weight_have_no_influence():
    X, y = xor()
    junk = small().fit(np.vstack([X, X * 99]), np.append(y, 1 - y), np.repeat([1, 0], 300))
    assert np.array_equal(junk.predict_proba(X), small().fit(X, y).predict_proba(X))


@pytest.mark.parametrize("cv", [4, GroupKFold(4)])
def test_folds_respect_groups(cv):
    rng = np.random.default_rng(0)
    patient = rng.permutation(np.repeat(np.arange(40), 8))
    y = rng.integers(2, size=40)[patient]
    fold = assign_folds(cv, y, patient, np.arange(320), rng)
    assert pd.Series(fold).groupby(patient).nunique().max() == 1
    X = rng.normal(size=(40, 5))[patient]  # identifies the patient, and says nothing else
    X += rng.normal(0, 0.001, X.shape)  # or the rows would be merged as copies
    fooled, honest = small().fit(X, y), small(cv=cv).fit(X, y, groups=[f"p{p}" for p in patient])
    assert fooled.history_["archive_loss"].iloc[-1] < 0.05 < honest.history_["archive_loss"].min()


def test_explicit_splits_are_used():
    X, y = xor()
    a, b = (small(cv=cv).fit(X, y) for cv in (KFold(3), PredefinedSplit(np.arange(300) // 100)))
    assert a.history_.equals(b.history_)


@pytest.mark.parametrize(
    ("cv", "groups", "message"),
    [
        (5, np.arange(299), "groups has shape"),
        (5, np.arange(300) % 3, "3 distinct values, too few"),
        (5, [None, *range(299)], "groups has a missing value"),
        (GroupKFold(3), None, "'groups' parameter should not be None"),
        (PredefinedSplit(np.arange(300) % 2), np.arange(300) // 10, "splits a group"),
        (ShuffleSplit(random_state=0), None, "each row exactly once"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_bad_folds_name_their_cause(cv, groups, message, evaluated):
    with pytest.raises(ValueError, match=message):
        small(cv=cv).fit(*xor(), groups=groups)
    assert not evaluated


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("population_size", 1), ("population_size", 2.5), ("generations", -1), ("n_features", 0),
        ("learners", "tree"), ("learners", ["forest"]), ("learners", []), ("operators", ["tan"]),
        ("operators", "add"), ("seed_formulas", "x0"), ("lexicase", "no"), ("crossover_rate", 2),
        ("mutation_rate", float("nan")), ("max_height", 13), ("cv", 1), ("cv", "five"),
        ("class_weight", "Balanced"), ("class_weight", {5: 1}), ("class_weight", {0: -1}),
        ("n_formulas", 0), ("max_samples", "all"), ("max_time", 0), ("n_jobs", 0),
        ("n_pairs", 0), ("n_finalists", 1.5), ("calibration", "isotonic"),
        ("random_state", "x"), ("random_state", -1), ("verbose", -1),
    ],
)  # fmt: skip
def test_bad_parameters_fail_by_name_before_the_search(name, value, evaluated):
    with pytest.raises((ValueError, TypeError), match=name):
        small(**{name: value}).fit(*xor())
    assert not evaluated


def test_sampling_is_stratified_and_keeps_rare_classes():
    y = np.repeat([0, 1, 2], [9000, 995, 5])
    rows, weight = sample_rows(y, 1000, np.random.default_rng(0))
    assert 997 <= len(set(rows)) <= 1000
    assert np.sum(y[rows] == 2) == 5
    np.testing.assert_allclose(np.bincount(y[rows], weight) / weight.sum(), [0.9, 0.0995, 0.0005])


def test_a_sampled_search_refits_on_all_rows():
    X = np.random.default_rng(0).normal(size=(20_000, 2))
    y = (np.sin(6 * X[:, 0]) > 0.8 * X[:, 1]).astype(int)
    model = small(max_samples=500, learners=["tree"], n_finalists=None).fit(X, y)
    nodes = [len(fitted.model.feature) for fitted in model._ensemble.fitted]
    assert 300 < np.mean(nodes) < 4000  # more than 500 rows could make, but no tree of 20,000
    assert balanced_accuracy_score(y, model.predict(X)) > 0.95


@pytest.mark.parametrize("through_pickle", [False, True])
def test_warm_start_continues_the_same_search(through_pickle):
    X, y = mixed()
    whole, halves = small(generations=20).fit(X, y), small(generations=10).fit(X, y)
    if through_pickle:
        halves = pickle.loads(pickle.dumps(halves))
    halves.set_params(warm_start=True, generations=20).fit(X, y)
    assert np.array_equal(whole.predict_proba(X), halves.predict_proba(X))
    assert whole.formulas_.equals(halves.formulas_)
    assert whole.history_.equals(halves.history_)


def test_warm_start_refuses_what_it_cannot_continue_and_keeps_the_model():
    X, y = xor()
    model = small(warm_start=True).fit(X, y)
    before = model.predict_proba(X)
    with pytest.raises(ValueError, match="same classes"):
        model.fit(X, y + 1)
    with pytest.raises(ValueError, match="is a total"):
        model.set_params(generations=2).fit(X, y)
    with pytest.raises(ValueError, match="n_features cannot change"):
        model.set_params(generations=5, n_features=9).fit(X, y)
    assert np.array_equal(model.predict_proba(X), before)
    assert len(model.set_params(n_features=8, max_height=2).fit(X, y).history_) == 6


def test_operators_and_seed_formulas_steer_the_search():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"weight kg": rng.uniform(45, 120, 400), "height": rng.uniform(1.5, 2, 400)})
    bmi = X["weight kg"] / X["height"] ** 2
    seeds = ["`weight kg` / height**2"]
    model = small(operators=["add", "mul"], seed_formulas=seeds).fit(X, bmi > 25)
    assert model.formulas_["formula"].iloc[0] == seeds[0]
    np.testing.assert_allclose(model.transform(X)[:, 0], bmi)
    assert not model.formulas_["formula"].str.contains("sin|cos|max|min|sqrt").any()


def test_progress_bar(capsys):
    small().fit(*xor())
    assert "generation" not in capsys.readouterr().err
    small(verbose=1).fit(*xor())
    assert "4/4" in capsys.readouterr().err
