"""The steps that the defaults add to the paper's: pairs, stacking and calibration."""

import itertools

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.metrics import balanced_accuracy_score, log_loss

from evofeat import EvoFeatClassifier
from evofeat.ensemble import stacking
from evofeat.ensemble.calibration import Calibration
from evofeat.ensemble.population import Population
from evofeat.ensemble.problem import Problem
from evofeat.ensemble.training import TrainingSet
from evofeat.formulas import pairs
from evofeat.formulas.terminals import Terminals
from evofeat.tables.schema import find_inputs
from evofeat.tables.table import Table
from evofeat.tables.target import class_target
from tests import naive
from tests.samples import small, xor


def problem_of(X, y, weight=None):
    weight = np.ones(len(y)) if weight is None else weight
    fold = np.arange(len(y)) * 5 // len(y)
    return Problem.build(naive.as_columns(X), y, weight, naive.task_of(y), fold)


@pytest.mark.parametrize("seed", range(3))
def test_pairs_rank_as_a_plain_analysis_of_variance_does(seed):
    rng = np.random.default_rng(seed)
    X, y, weight = rng.normal(size=(90, 7)), rng.integers(3, size=90), rng.uniform(0.2, 3, 90)
    Z = X.clip(-3, 3) - np.average(X.clip(-3, 3), axis=0, weights=weight)

    def share(pair):
        product = Z[:, pair[0]] * Z[:, pair[1]]
        product -= np.average(product, weights=weight)
        between = np.bincount(y, weight * product) ** 2 / np.bincount(y, weight)
        return between.sum() / (weight * product**2).sum()

    expected = sorted(itertools.combinations(range(7), 2), key=share, reverse=True)
    for count in (5, 100):
        found = pairs.best_pairs(naive.as_columns(X), y, weight.astype("f4"), count)
        assert [tuple(sorted(pair)) for pair in found.tolist()] == expected[:count]


def test_beyond_its_limit_the_screen_keeps_the_columns_that_show_most_alone(monkeypatch):
    monkeypatch.setattr(pairs, "MAX_COLUMNS", 2)
    X, y = xor(200, 9)
    X[:, [4, 7]] += y[:, None]
    assert pairs.best_pairs(naive.as_columns(X), y, np.ones(200, "f4"), 10).tolist() == [[7, 4]]


def test_the_screen_finds_an_interaction_among_hundreds_of_columns():
    train, test = xor(300, 400), xor(300, 400, seed=1)
    assert small(equation_generations=None).fit(*train).score(*test) > 0.9
    assert small(equation_generations=None, n_pairs=None).fit(*train).score(*test) < 0.6


def test_the_screen_brings_in_no_operator_that_was_not_asked_for():
    model = small(operators=["max", "min"]).fit(*xor())
    nodes = model._checkpoint.population.trees.nodes
    assert naive.encode("mul")[0] not in nodes


@pytest.mark.parametrize("optimism", [np.zeros(4), np.array([0, 0, 5, 30])])
def test_group_weights_are_those_of_a_general_optimiser(optimism):
    rng = np.random.default_rng(0)
    y, weight, group = rng.integers(3, size=64), rng.uniform(0.5, 2, 64), np.arange(8) // 2
    truth = np.arange(3)[:, None] == y
    proba = [softmax(rng.normal(size=(3, 64)) + skill * truth, axis=0) for skill in group * 0.7]
    problem = problem_of(np.zeros((64, 1)), y, weight)
    found = stacking._weigh_groups(Population(None, proba, None, None), group, optimism, problem)

    def brier(weights):
        mean = np.tensordot(weights[group] / 2, proba, 1)
        return np.average(((mean - truth) ** 2).sum(axis=0), weights=weight)

    extra = optimism * min(map(brier, np.eye(4)))
    expected = minimize(
        lambda weights: 64 * brier(weights) + (stacking.RIDGE * weights + extra) @ weights,
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
    ).x
    np.testing.assert_allclose(found, expected, atol=1e-3)
    assert found[0] == 0


@pytest.mark.parametrize("family", ["tree", "linear"])
def test_stacking_keeps_to_the_chosen_learners(family):
    ensemble = small(learners=[family]).fit(*xor())._ensemble
    assert set(ensemble.genomes.linear) == {family == "linear"}


def test_stacking_helps_trees_on_noisy_lopsided_classes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 3))
    y = (X[:, 0] + 0.7 * rng.logistic(size=6000) > 2.5).astype(int)
    shared = {"learners": ["tree"], "class_weight": "balanced", "calibration": None}
    models = (small(n_finalists=count, **shared).fit(X[:1000], y[:1000]) for count in (12, None))
    new, old = (balanced_accuracy_score(y[1000:], model.predict(X[1000:])) for model in models)
    assert new > old + 0.05


def test_a_faint_difference_between_nearly_equal_columns_is_found():
    rng = np.random.default_rng(0)
    faint = rng.normal(size=(1000, 8))
    X, y = 1000 * rng.normal(size=(1000, 1)) + faint, faint @ np.tile([1, -1], 4) > 0
    assert small(learners=["linear"]).fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.93


@pytest.mark.parametrize("patients", [3, 4, 30])
def test_the_final_folds_are_new_and_keep_groups_whole(patients):
    rng = np.random.default_rng(0)
    patient, y = np.arange(120) % patients, rng.integers(2, size=120)
    table = Table(np.column_stack([patient, y]))
    data = TrainingSet(table, class_target(table, y, clean=False), patient, None, 3, None, 0)
    terminals = Terminals.fit(find_inputs(data.table), data.table.read, 120)
    final = data.refolded(data.folded(terminals))
    patient, label = final.columns[:, :120]
    assert final.folds == min(patients, 5)
    assert len(set(zip(patient, final.fold, strict=True))) == patients
    assert np.array_equal(label > 0, final.y)


def test_calibration_undoes_a_known_distortion():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(3, 20_000)) * 2
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=0)
    hedged = softmax(logits / 2 + [[0.5], [0], [-0.5]], axis=0)
    calibration = Calibration.fit(hedged, problem_of(np.zeros((len(y), 1)), y))
    corrected = calibration.apply(hedged)
    assert calibration.power == pytest.approx(2, abs=0.1)
    np.testing.assert_allclose(corrected / corrected.sum(axis=0), softmax(logits, 0), atol=0.03)


def test_a_few_dozen_rows_of_noise_give_no_confidence():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2050, 15)), rng.integers(2, size=2050)
    model = EvoFeatClassifier(random_state=0).fit(X[:50], y[:50])
    assert log_loss(y[50:], model.predict_proba(X[50:])) < 0.85


def test_two_mistyped_labels_do_not_take_over_a_balanced_model():
    X, y = xor()
    y[:2] = 2
    assert small(class_weight="balanced").fit(X, y).score(*xor(seed=1)) > 0.93


def test_a_class_of_no_weight_is_never_predicted():
    X, y = xor()
    y[:30] = 2
    assert not small().fit(X, y, sample_weight=y < 2).predict_proba(X)[:, 2].any()
