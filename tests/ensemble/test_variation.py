import numpy as np
import pytest

from evofeat.ensemble.population import Genomes, Population
from evofeat.ensemble.selection import select_parents
from evofeat.ensemble.terms import PAPER_OPERATORS
from evofeat.ensemble.variation import (
    Settings,
    fingerprints,
    first_population,
    guided_weights,
    make_children,
)
from evofeat.formulas.primitive_trees import to_primitive_tree
from evofeat.formulas.trees import to_expression
from evofeat.kernels.threads import Workers
from tests import naive

SETTINGS = Settings(40, 10, ("tree", "logistic"), PAPER_OPERATORS, True, True, 0.8, 0.05, 4, 6, 0)


def scored(genomes, importance=None):
    count, k = len(genomes), genomes.n_features
    importance = np.full((count, k), 1 / k) if importance is None else np.array(importance, float)
    losses = np.random.default_rng(0).random((count, 32), "f4")
    return Population(genomes, [np.zeros((2, 32), "f4")] * count, losses, importance)


def individuals(*trees_of_each):
    trees = naive.tree_array([naive.encode(*tree) for trees in trees_of_each for tree in trees])
    count = len(trees_of_each)
    return Genomes(trees, np.resize(SETTINGS.learners, count), np.zeros(count, np.uint64))


def heights(genomes):
    trees = [
        to_primitive_tree(to_expression(genomes.trees[t], str)) for t in range(len(genomes.trees))
    ]
    assert [len(tree) for tree in trees] == genomes.trees.sizes.tolist()
    return {tree.height for tree in trees}


def test_first_population_is_ramped():
    genomes = first_population(SETTINGS, np.random.default_rng(0))
    assert (len(genomes), genomes.n_features) == (40, 10)
    assert heights(genomes) == {1, 2}
    assert set(genomes.learner) == {"tree", "logistic"}


@pytest.mark.parametrize("seed", range(3))
def test_children_stay_well_formed_and_within_the_height_limit(seed):
    rng = np.random.default_rng(seed)
    genomes = first_population(SETTINGS, rng)
    for _ in range(15):
        parents = rng.integers(40, size=(20, 2))
        children = make_children(scored(genomes), np.ones(7), SETTINGS, rng, parents)
        assert np.array_equal(children.learner, genomes.learner[parents.ravel()])
        genomes = children
    assert max(heights(genomes)) == 4


@pytest.mark.parametrize("self_competitive", [True, False])
def test_crossover_copies_from_the_best_feature_to_the_worst(self_competitive):
    genomes = individuals([("sin", 0), ("sin", 1)], [("cos", 2), ("cos", 3)])
    settings = SETTINGS._replace(
        crossover_rate=1, mutation_rate=0, self_competitive=self_competitive
    )
    parents, rng = np.tile([0, 1], (50, 1)), np.random.default_rng(0)
    children = make_children(scored(genomes, [[1, 0], [0, 1]]), np.ones(7), settings, rng, parents)
    expected = individuals([("sin", 0), ("sin", 3)], [("cos", 0), ("cos", 3)]).trees.nodes
    assert np.array_equal(children.trees.nodes, np.tile(expected, 50)) == self_competitive


def test_mutation_follows_the_guided_vector():
    genomes = individuals([("mul", 0, 0), ("add", 1, 1.0)], [("sin", 0), ("cos", 2)])
    population = scored(genomes, [[0.75, 0.25], [0.5, 0.5]])
    assert guided_weights(population, 4).tolist() == [3, 1.25, 1.5, 1, 1.25]
    settings, rng = SETTINGS._replace(crossover_rate=0, mutation_rate=1), np.random.default_rng(0)
    guide = np.array([0, 0, 0, 0, 3, 1, 0])
    trees = make_children(population, guide, settings, rng, np.tile([0, 1], (500, 1))).trees
    counts = [np.sum(trees.nodes == naive.encode(column)) for column in (3, 4, 5)]
    assert counts[0] == 0
    assert counts[1] / counts[2] == pytest.approx(3, rel=0.15)


def test_fingerprints_ignore_the_order_of_trees():
    a, b = ("sub", 0, 1), ("sub", 1, 0)
    marks = fingerprints(individuals([a, b], [b, a], [a, a], [b, b]))
    assert marks[0] == marks[1]
    assert len(set(marks)) == 3


@pytest.mark.parametrize("by_lexicase", [True, False])
def test_a_quarter_of_pairs_mix_the_learners(by_lexicase):
    rng = np.random.default_rng(0)
    population = scored(first_population(SETTINGS, rng))
    population.losses[0] = 0
    parents = select_parents(population, 32, by_lexicase, rng, Workers(1), 8000)
    learners = population.genomes.linear[parents]
    assert np.mean(learners[:, 0] != learners[:, 1]) == pytest.approx(0.25, abs=0.03)
    assert learners.mean() == pytest.approx(0.5, abs=0.03)
    assert (np.mean(parents == 0) > 0.2) == by_lexicase
