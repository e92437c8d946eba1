"""The plain Algorithm 1: its operators, its manners, and its agreement with the fast engine."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from deap import creator, gp
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError

from benchmarks.reference import archive_loss
from evofeat import EvoFeatClassifier, reference
from evofeat.reference import Individual, ReferenceEvoFeat

WINE = load_wine(return_X_y=True)
PSET = reference.primitive_set(4)


def tiny(seed=0):
    return ReferenceEvoFeat(population_size=4, generations=1, random_state=seed, n_features=4)


def individual(*formulas, importance):
    trees = [gp.PrimitiveTree.from_string(formula, PSET) for formula in formulas]
    return Individual(trees=trees, learner="linear", importance=np.array(importance))


def global_state():
    numpy = np.random.get_state()
    deap = set(vars(creator)), set(gp.MetaEphemeral.cache)
    return random.getstate(), numpy[1].tolist(), numpy[2:], np.geterr(), deap


def two_products(seed, rows):
    X = np.random.default_rng(seed).normal(size=(rows, 8))
    return X, X[:, 0] * X[:, 1] > X[:, 2] * X[:, 3]


def mean_scores(build, generations, seeds):
    """Test accuracy and archive loss, on a table in which no column tells anything alone."""
    size = {"population_size": 20, "n_features": 10, "generations": generations}
    models = [build(random_state=s, **size).fit(*two_products(s, 200)) for s in range(seeds)]
    return np.mean([(m.score(*two_products(99, 2000)), archive_loss(m)) for m in models], axis=0)


def test_it_agrees_with_the_engine_and_both_beat_generation_0():
    slow, fast = mean_scores(ReferenceEvoFeat, 8, 7), mean_scores(EvoFeatClassifier.paper, 8, 28)
    assert slow == pytest.approx(fast, abs=0.075)  # three standard errors: a run's s.d. is 0.06
    assert slow[0] > mean_scores(ReferenceEvoFeat, 0, 4)[0] + 0.15
    assert fast[0] > mean_scores(EvoFeatClassifier.paper, 0, 28)[0] + 0.15


def test_generation_0_agrees_with_the_engine_on_three_classes():
    size = {"population_size": 30, "n_features": 10, "generations": 0}
    slow, fast = (
        np.mean([archive_loss(build(random_state=s, **size).fit(*WINE)) for s in range(seeds)])
        for build, seeds in ((ReferenceEvoFeat, 3), (EvoFeatClassifier.paper, 20))
    )
    assert slow == pytest.approx(fast, abs=0.015)


def test_lexicase_keeps_specialists_and_compares_within_a_learner():
    def scored(learner, *losses):
        return Individual(learner=learner, fitness=SimpleNamespace(values=losses, weights=(-1, -1)))

    specialists = [scored("linear", 0, 9), scored("linear", 9, 0)]
    population = [*specialists, scored("linear", 9, 9), scored("tree", 35, 35)]
    random.seed(0)
    pairs = [reference.select(population) for _ in range(1000)]
    shares = [sum(pair.count(one) for pair in pairs) / 2000 for one in population]
    assert shares == pytest.approx([0.25, 0.25, 0, 0.5], abs=0.04)
    assert np.mean([a.learner != b.learner for a, b in pairs]) == pytest.approx(0.25, abs=0.04)


def test_crossover_copies_from_a_strong_tree_into_a_weak_one(monkeypatch):
    monkeypatch.setattr(reference, "MUTATION_RATE", 0)
    monkeypatch.setattr(reference, "CROSSOVER_RATE", 1)
    parents = [
        individual("sin(x0)", "cos(x1)", importance=[1, 0]),
        individual("neg(x2)", "sqrt(x3)", importance=[0, 1]),
    ]
    random.seed(0)
    children = reference.vary(PSET, parents, [])
    assert [list(map(str, one.trees)) for one in children + parents] == [
        ["sin(x0)", "cos(x3)"],
        ["neg(x0)", "sqrt(x3)"],
        ["sin(x0)", "cos(x1)"],
        ["neg(x2)", "sqrt(x3)"],
    ]


def test_new_leaves_follow_the_archive():
    archive = [individual("mul(x1, x1)", "x2", importance=[0.75, 0.25])] * 4
    random.seed(0)
    drawn = [reference.draw_leaves(PSET, gp.genFull(PSET, 0, 0), archive) for _ in range(3000)]
    leaves = list(map(str, drawn))
    shares = [leaves.count(leaf) / 3000 for leaf in ("x0", "x1", "x2", "-1.0", "0.0", "1.0")]
    assert shares == pytest.approx(np.array([1, 7, 2, 1 / 3, 1 / 3, 1 / 3]) / 12, abs=0.025)


def test_trees_stay_within_the_height_limit(monkeypatch):
    monkeypatch.setattr(reference, "MAX_HEIGHT", 3)
    random.seed(0)
    pair, heights = [reference.random_individual(PSET, 10) for _ in range(2)], set()
    for _ in range(100):
        for one in pair:
            one.importance = np.full(10, 0.1)
        pair = reference.vary(PSET, pair, [])
        heights |= {tree.height for one in pair for tree in one.trees}
    assert max(heights) == 3


def test_the_old_archive_competes_again(monkeypatch):
    calls, update = [], reference.update_archive

    def recorded(candidates):
        calls.append((len(candidates), update(candidates)))
        return calls[-1][1]

    monkeypatch.setattr(reference, "update_archive", recorded)
    tiny().fit(*WINE)
    assert [count for count, _ in calls] == [4, 4 + len(calls[0][1])]


def test_no_global_state_changes():
    before = global_state()
    tiny(seed=None).fit(*WINE).predict(WINE[0])
    assert global_state() == before


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_no_global_state_changes_after_an_exception(error, monkeypatch):
    def fail(population):
        raise error

    monkeypatch.setattr(reference, "select", fail)
    before, model = global_state(), tiny()
    with pytest.raises(error):
        model.fit(*WINE)
    assert global_state() == before
    assert not reference.RANDOM_LOCK.locked()
    with pytest.raises(NotFittedError):
        model.predict(WINE[0])


def test_a_seed_fixes_the_result_even_among_threads():
    before = global_state()
    with ThreadPoolExecutor(3) as pool:
        first, again, other = pool.map(
            lambda seed: tiny(seed).fit(*WINE).predict_proba(WINE[0]), [0, 0, 1]
        )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert global_state() == before


def test_it_is_a_scikit_learn_classifier():
    X, y = load_wine(return_X_y=True, as_frame=True)
    y = y.map(dict(enumerate("cab")))
    model = pickle.loads(pickle.dumps(clone(tiny()).fit(X, y)))
    assert model.score(X, y) > 0.9
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)
    assert model.predict_proba(X[:1]) == pytest.approx(model.predict_proba(X)[:1])


@pytest.mark.parametrize(
    ("parameters", "y", "message"),
    [
        ({}, [0] * 10, "more than one class"),
        ({}, [0] * 9 + [1], "two rows of each"),
        ({"population_size": 0}, [0, 1] * 5, "population_size"),
        ({"generations": -1}, [0, 1] * 5, "generations"),
    ],
)
def test_bad_input_is_named(parameters, y, message):
    with pytest.raises(ValueError, match=message):
        tiny().set_params(**parameters).fit(WINE[0][:10], y)
