from functools import partial

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict

from evofeat import baselines
from evofeat.experiments.methods import METHODS, peers
from evofeat.experiments.methods.samplers import TUNERS, check_space, decode
from evofeat.experiments.methods.tuning import Race, balanced_accuracy, tune

X = np.random.RandomState(0).normal(size=(200, 3))
Y = (X[:, 0] * X[:, 1] > 0.3).astype(int)
TREE = partial(baselines.tree, 0)
SPACE = {"class_weight": ["balanced"], "max_depth": (1, 8)}


def test_balanced_accuracy_is_scikit_learns():
    y, predicted = np.random.RandomState(0).choice([0, 1, 3], (2, 50), p=[0.7, 0.2, 0.1])
    assert balanced_accuracy(y, predicted) == pytest.approx(balanced_accuracy_score(y, predicted))


def test_a_trials_score_is_plain_cross_validation():
    race = Race(TREE, X, Y, 0)
    folds = [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in race.held_out]
    predicted = cross_val_predict(TREE(max_depth=4), X, Y, cv=folds)
    assert race.run({"max_depth": 4}) == pytest.approx(balanced_accuracy_score(Y, predicted))


def test_large_tables_use_fewer_folds_unless_a_class_is_rare():
    rows = np.arange(4000)
    assert len(Race(TREE, rows, rows % 2, 0).held_out) == 1
    assert len(Race(TREE, rows, (rows < 40).astype(int), 0).held_out) == 5


def test_hopeless_and_failing_trials_are_dropped():
    race = Race(TREE, X, Y, 0)
    for depth in [None, 1, -1]:
        race.run({"max_depth": depth})
    good, hopeless, failed = race.trials
    assert len(good.scores) == 5 > len(hopeless.scores)
    assert "max_depth" in failed.error
    assert race.winner() == {"max_depth": None}


def test_defaults_come_first_then_class_weights_and_the_seed_fixes_the_rest():
    races = [Race(TREE, X, Y, 0) for _ in range(2)]
    for race in races:
        tune(race, SPACE, 12, "optuna", 0)
    trials = races[0].trials
    assert [trial.parameters for trial in trials[:2]] == [{}, {"class_weight": "balanced"}]
    assert len(trials) == 12
    assert trials == races[1].trials
    assert races[0].leader.score == max(trial.score for trial in trials)


@pytest.mark.parametrize("booster", ["lightgbm", "xgboost", "catboost"])
def test_early_stopping_keeps_the_model_of_its_best_round(booster):
    noisy = np.where(np.arange(200) % 4, Y, 1 - Y)
    method = METHODS[booster]
    build = partial(method.build, 0, **{**method.settings, "learning_rate": 0.3})
    stopped = build(rounds=200, patience=5).fit(X[:150], noisy[:150], (X[150:], noisy[150:]))
    assert stopped.rounds_ < 100
    again = build(rounds=stopped.rounds_).fit(X[:150], noisy[:150])
    np.testing.assert_allclose(stopped.predict_proba(X), again.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("tuner", TUNERS)
def test_a_sampler_stays_in_its_space_and_improves_on_chance(tuner):
    if tuner == "hebo" and not peers.is_built("hebo"):
        pytest.skip(f"needs: {peers.build_command('hebo')}")
    space = {"x": (0.0, 1.0), "n": (1, 100, "log"), "kind": [None, "b"]}
    drawn = []
    with TUNERS[tuner](space, 0) as (ask, tell):
        for _ in range(9 if tuner == "hebo" else 30):
            drawn.append(decode(space, ask()))
            tell(drawn[-1]["x"])
    assert all(0 <= p["x"] <= 1 and p["n"] in range(1, 101) for p in drawn)
    assert {p["kind"] for p in drawn} == {None, "b"}
    assert np.mean([p["x"] for p in drawn[7:]]) > 0.65


@pytest.mark.parametrize("values", [[], (2, 1), (0, 1, "log"), ("a", "b"), 3, (1, 2, "exp")])
def test_a_bad_space_is_named(values):
    with pytest.raises(ValueError, match="space of 'depth'"):
        check_space({"depth": values})
