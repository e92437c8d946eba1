"""Chooses pairs of parents, within and across the learners' subgroups."""

import numpy as np

from evofeat.ensemble.learners import LEARNERS
from evofeat.ensemble.population import Population
from evofeat.kernels.gp.lexicase import lexicase
from evofeat.kernels.rng import new_state
from evofeat.kernels.threads import Workers

MIXED_MATING = 0.25


def select_parents(
    population: Population,
    rows: int,
    by_lexicase: bool,
    rng: np.random.Generator,
    workers: Workers,
    children: int,
) -> np.ndarray:
    """(pairs, 2) parents for that many children. Two learners' losses are never compared."""
    learner, pairs = population.genomes.learner, (children + 1) // 2
    groups = [np.flatnonzero(learner == name) for name in LEARNERS if name in learner]
    first = rng.integers(len(groups), size=pairs)
    second = (first + (rng.random(pairs) < MIXED_MATING)) % len(groups)
    source = np.column_stack([first, second])
    chosen = [rng.choice(group, np.count_nonzero(source == g)) for g, group in enumerate(groups)]
    if by_lexicase:
        states = [new_state(rng) for _ in groups]
        workers.run(
            lambda g, _: lexicase(population.losses, rows, groups[g], states[g], chosen[g]),
            len(groups),
        )
    parents = np.empty_like(source)
    for g, members in enumerate(chosen):
        parents[source == g] = members
    return parents
