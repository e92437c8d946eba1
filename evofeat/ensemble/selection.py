"""Chooses pairs of parents, within and across the learners' subgroups."""

import numpy as np

from evofeat.ensemble.population import Population
from evofeat.kernels.chance import new_state
from evofeat.kernels.lexicase import lexicase
from evofeat.kernels.threads import Workers

MIXED_MATING = 0.25


def select_parents(
    population: Population,
    rows: int,
    pairs: int,
    by_lexicase: bool,
    rng: np.random.Generator,
    workers: Workers,
) -> np.ndarray:
    """(pairs, 2) individuals. A tree's losses and a linear model's are never compared."""
    learner = population.genomes.learner
    groups = [np.flatnonzero(learner == kind) for kind in np.unique(learner)]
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
