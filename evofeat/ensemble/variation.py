"""The first population, and children by self-competitive crossover and guided mutation."""

from typing import NamedTuple

import numpy as np

from evofeat.ensemble.population import Genomes, Population
from evofeat.formulas.trees import NAMES, TreeArray, make_primitives
from evofeat.kernels.gp.breeding import breed, hash_trees, ramped_trees
from evofeat.kernels.gp.prefix import CONSTANT, KIND, column_nodes, node_columns
from evofeat.kernels.rng import new_state

CONSTANTS = (-1.0, 0.0, 1.0)
INVERSE_TEMPERATURE = 20  # in the softmax over importances


class Settings(NamedTuple):
    """The estimator's parameters that steer the search, and what the table adds to them."""

    population_size: int
    n_features: int
    learners: tuple[str, ...]  # names in LEARNERS
    operators: tuple[str, ...]
    lexicase: bool
    self_competitive: bool
    crossover_rate: float
    mutation_rate: float
    max_height: int
    terminals: int
    n_seed_formulas: int  # they are the last of the terminals
    pairs: np.ndarray | None = None  # (pairs, 2) terminals worth multiplying, best first


def draw_seeds(count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(2**63, size=count, dtype=np.uint64)


def first_population(settings: Settings, rng: np.random.Generator) -> Genomes:
    """Random trees of height 1 or 2.

    The user's formulas take up to half of each individual. Its last tree is the product of one of
    the screened pairs, the r-th best with a chance in proportion to 1 / r.
    """
    count, k = settings.population_size, settings.n_features
    primitives = make_primitives(settings.operators, np.ones(settings.terminals + 1), CONSTANTS)
    trees = TreeArray(*ramped_trees(new_state(rng), primitives, 1, 2, count * k))
    slots = np.arange(count * k).reshape(count, k)
    if settings.pairs is not None and (pairs := len(settings.pairs)):
        nodes = np.column_stack([np.full(pairs, NAMES.index("mul")), column_nodes(settings.pairs)])
        chances = 1 / np.arange(1, pairs + 1)
        slots[:, -1] = len(trees) + rng.choice(pairs, count, p=chances / chances.sum())
        trees = TreeArray.join(trees, TreeArray.from_sizes(nodes.ravel(), np.full(pairs, 3)))
    if n_given := settings.n_seed_formulas:
        given = TreeArray.of_columns(np.arange(settings.terminals - n_given, settings.terminals))
        taken = min(n_given, (k + 1) // 2)
        orders = rng.permuted(np.tile(np.arange(n_given), (count, 1)), axis=1)
        slots[:, :taken] = len(trees) + orders[:, :taken]
        trees = TreeArray.join(trees, given)
    learner = rng.choice(settings.learners, count)
    return Genomes(trees.take(slots.ravel()), learner, draw_seeds(count, rng))


def guided_weights(archive: Population, terminals: int) -> np.ndarray:
    """1 + each terminal's occurrences in the archive, weighted by importance; constants last."""
    trees = archive.genomes.trees
    column, theta = node_columns(trees.nodes), np.repeat(archive.importance.ravel(), trees.sizes)
    weights = np.bincount(column[column >= 0], theta[column >= 0], terminals)
    return 1 + np.append(weights, theta[trees.nodes & KIND == CONSTANT].sum())


def make_children(
    population: Population,
    terminal_weights: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
    parents: np.ndarray,
) -> Genomes:
    """Two children for each pair. Each starts as a copy of one parent, and keeps its learner."""
    trees = population.genomes.trees
    preference = np.exp(INVERSE_TEMPERATURE * settings.self_competitive * population.importance)
    nodes, offsets = breed(
        trees.nodes,
        trees.offsets,
        parents,
        np.cumsum(preference, axis=1),
        np.cumsum(1 / preference, axis=1),
        make_primitives(settings.operators, terminal_weights, CONSTANTS),
        float(settings.crossover_rate),
        float(settings.mutation_rate),
        int(settings.max_height),
        new_state(rng),
    )
    learner = population.genomes.learner[parents.ravel()]
    return Genomes(TreeArray(nodes, offsets), learner, draw_seeds(parents.size, rng))


def fingerprints(genomes: Genomes) -> list[int]:
    """Equal for individuals with the same trees, in any order."""
    hashes = hash_trees(genomes.trees.nodes, genomes.trees.offsets)
    return hashes.reshape(len(genomes), -1).sum(axis=1).tolist()
