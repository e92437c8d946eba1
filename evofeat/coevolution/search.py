"""The paper's two searches. Each yields one generation after another, for ever."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evofeat.coevolution.wrapper import Wrapper
from evofeat.formulas.trees import TreeArray
from evofeat.kernels.gp.breeding import ramped_trees
from evofeat.kernels.gp.koza import breed_population
from evofeat.kernels.gp.prefix import Primitives


@dataclass(frozen=True)
class Breeder:
    """Makes populations. `state` is the stream of random numbers, and moves on with each call."""

    primitives: Primitives
    tournament_size: int
    crossover_rate: float
    max_height: int
    state: np.ndarray

    def random(self, trees: int) -> TreeArray:
        return TreeArray(*ramped_trees(self.state, self.primitives, 1, self.max_height, trees))

    def children(self, parents: TreeArray, fitness: np.ndarray) -> TreeArray:
        rules = self.primitives, self.tournament_size, self.crossover_rate, self.max_height
        return TreeArray(
            *breed_population(parents.nodes, parents.offsets, fitness, *rules, self.state)
        )


class Generation(NamedTuple):
    team: TreeArray  # the best set of features evaluated in this generation
    fitness: float  # of that team
    mean_fitness: float
    mean_size: float  # nodes in a tree
    contributions: np.ndarray  # of each species' representative, or each tree of `team`
    restarts: int  # species to be re-initialised


def plain_gp(wrapper: Wrapper, breeder: Breeder, size: int, width: int) -> Iterator[Generation]:
    """One population, in which each of `size` individuals holds `width` trees."""
    population, teams = breeder.random(size * width), np.arange(size * width).reshape(size, width)
    while True:
        fitness = wrapper(population, teams)
        best = _fittest(fitness, population.sizes.reshape(size, width).sum(axis=1))
        team = population.take(teams[best])
        contributions = wrapper.contributions(team)
        yield Generation(
            team, fitness[best], fitness.mean(), population.sizes.mean(), contributions, 0
        )
        population = breeder.children(population, fitness)


def cooperative_gp(
    wrapper: Wrapper, breeder: Breeder, size: int, width: int
) -> Iterator[Generation]:
    """`width` species of single trees. They take turns to be judged beside the others' best."""
    species = [breeder.random(size) for _ in range(width)]
    team = TreeArray.join(*(trees.take(np.array([0])) for trees in species))  # random, to start
    while True:
        fitness, teams_found = np.empty((width, size)), []
        for j, trees in enumerate(species):
            pool, teams = TreeArray.join(team, trees), np.tile(np.arange(width), (size, 1))
            teams[:, j] = width + np.arange(size)
            fitness[j] = wrapper(pool, teams)
            team = pool.take(teams[_fittest(fitness[j], trees.sizes)])
            teams_found.append(team)
        contributions = wrapper.contributions(team)
        idle = contributions <= 0
        best = _fittest(fitness.max(axis=1), np.array([len(t.nodes) for t in teams_found]))
        mean_size = sum(len(trees.nodes) for trees in species) / fitness.size
        yield Generation(
            teams_found[best], fitness.max(), fitness.mean(), mean_size, contributions, idle.sum()
        )
        species = [
            breeder.random(size) if idle[j] else breeder.children(trees, fitness[j])
            for j, trees in enumerate(species)
        ]


def _fittest(fitness: np.ndarray, sizes: np.ndarray) -> int:
    """Of equally fit candidates, the shortest."""
    return int(np.where(fitness == fitness.max(), sizes, np.inf).argmin())
