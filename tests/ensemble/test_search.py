"""Each part of Algorithm 1 is wired into the loop, so that no ablation stops working unseen."""

import itertools

import numpy as np
import pytest

from evofeat.ensemble.archive import Archive
from evofeat.ensemble.fitness import Evaluator
from evofeat.ensemble.population import Genomes
from evofeat.ensemble.problem import Problem
from evofeat.ensemble.search import Generation, evolve
from evofeat.ensemble.variation import Settings, fingerprints
from evofeat.kernels.gp.prefix import node_columns
from evofeat.kernels.threads import Workers
from tests import naive
from tests.samples import small, xor

SIZE, COLUMNS = 40, 80
SETTINGS = Settings(SIZE, 2, ("logistic",), ("sin",), False, False, 0, 0, 4, COLUMNS, 0)
X, Y = xor(64, COLUMNS)
EVALUATE = Evaluator(
    Problem.build(naive.as_columns(X), Y, np.ones(64), naive.task_of(Y), np.arange(64) // 32),
    SETTINGS.n_features,
    Workers(1),
)


def population_of(*individuals):
    trees = naive.tree_array([naive.encode(*tree) for trees in individuals for tree in trees])
    count = len(individuals)
    return EVALUATE(Genomes(trees, np.full(count, "logistic"), np.zeros(count, np.uint64)))


def distinct_population():
    """Individual i is the sines of columns 2i and 2i + 1."""
    return population_of(*([("sin", 2 * i), ("sin", 2 * i + 1)] for i in range(SIZE)))


def step(population, members=None, **changes):
    members = members or population
    last = Generation(0, population, Archive(members, np.ones(len(members), int), 0.0), frozenset())
    return next(evolve(EVALUATE, SETTINGS._replace(**changes), 0, last))


def columns_in(population):
    columns = node_columns(population.genomes.trees.nodes)
    return columns[columns >= 0]


def test_the_archive_keeps_an_old_member_that_no_child_can_match():
    best = population_of([("mul", 0, 1), ("sin", 5)])
    archive = step(distinct_population(), best + best + best + best).archive
    assert fingerprints(best.genomes)[0] in fingerprints(archive.members.genomes)


@pytest.mark.parametrize("lexicase", [True, False])
def test_lexicase_breeds_from_the_individual_that_is_best_on_every_row(lexicase):
    population = distinct_population()
    population.losses[:] = 1
    population.losses[7] = 0
    share = np.mean(columns_in(step(population, lexicase=lexicase).population) // 2 == 7)
    assert share == 1 if lexicase else share < 0.2


def test_mutation_draws_the_terminals_that_the_archive_relies_on():
    members = population_of(*[[("sin", 33), ("sin", 33)]] * 200)
    children = step(distinct_population(), members, mutation_rate=1).population
    assert np.mean(columns_in(children) == 33) > 0.3  # 1 / 80 if uniform


@pytest.mark.parametrize("self_competitive", [True, False])
def test_crossover_spreads_important_trees_only_if_self_competitive(self_competitive):
    population = distinct_population()
    population.importance[:] = [1, 0]
    children = step(population, crossover_rate=1, self_competitive=self_competitive).population
    share = np.mean(columns_in(children) % 2 == 0)
    assert share == 1 if self_competitive else share < 0.7


def test_each_switch_of_the_estimator_changes_the_search():
    switches = itertools.product([True, False], repeat=2)
    models = [small(lexicase=a, self_competitive=b).fit(*xor()) for a, b in switches]
    assert len({model.history_["archive_loss"].iloc[-1] for model in models}) == 4
