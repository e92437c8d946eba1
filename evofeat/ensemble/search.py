"""Algorithm 1 of the EvoFeat paper."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from evofeat.ensemble.archive import Archive, select_archive
from evofeat.ensemble.fitness import Evaluator
from evofeat.ensemble.population import Genomes, Population
from evofeat.ensemble.selection import select_parents
from evofeat.ensemble.variation import (
    Settings,
    fingerprints,
    first_population,
    guided_weights,
    make_children,
)

RETRIES = 10  # rounds of breeding, after which a child may repeat an earlier individual


class Generation(NamedTuple):
    number: int
    population: Population
    archive: Archive
    seen: frozenset[int]  # fingerprints of all individuals so far


def evolve(
    evaluate: Evaluator,
    settings: Settings,
    seed: int,
    last: Generation | None = None,
    deadline: Callable[[], float] = lambda: math.inf,
) -> Iterator[Generation]:
    """Yield generation after generation, following `last` if given, until one runs out of time.

    Each has its own random stream, so a search that stops and resumes is the same search.
    """
    problem, workers = evaluate.problem, evaluate.workers
    if last is None:
        rng = np.random.default_rng([seed, 0])
        population = evaluate(first_population(settings, rng), deadline())
        archive = select_archive(population, problem, rng, workers)
        last = Generation(0, population, archive, frozenset(fingerprints(population.genomes)))
        yield last
    while True:
        rng = np.random.default_rng([seed, last.number + 1])
        children, seen = _new_children(last, evaluate, settings, rng)
        population = evaluate(children, deadline())
        if len(population) < len(children):
            return
        archive = select_archive(population + last.archive.members, problem, rng, workers)
        last = Generation(last.number + 1, population, archive, seen)
        yield last


def _new_children(
    last: Generation, evaluate: Evaluator, settings: Settings, rng: np.random.Generator
) -> tuple[Genomes, frozenset[int]]:
    """A population's worth of children that the search has not met before."""
    guide = guided_weights(last.archive.members, settings.terminals)
    wanted, fresh, batches = settings.population_size, set(), []
    for attempt in range(RETRIES + 1):
        pairs, rows = (wanted + 1) // 2, evaluate.problem.rows
        parents = select_parents(
            last.population, rows, pairs, settings.lexicase, rng, evaluate.workers
        )
        children, kept = make_children(last.population, parents, guide, settings, rng), []
        for i, mark in enumerate(fingerprints(children)[:wanted]):
            if attempt == RETRIES or not (mark in last.seen or mark in fresh):
                fresh.add(mark)
                kept.append(i)
        if kept:
            batches.append(
                children if len(kept) == len(children) else children.take(np.array(kept))
            )
        wanted -= len(kept)
        if not wanted:
            break
    return sum(batches[1:], batches[0]), last.seen | fresh
