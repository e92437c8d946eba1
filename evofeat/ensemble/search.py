"""Algorithm 1 of the EvoFeat paper."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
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


class Checkpoint(NamedTuple):
    """What `warm_start` needs to go on. No row of the table is in it."""

    seed: int
    population: Genomes
    archive: Genomes
    picks: np.ndarray  # the archive's
    seen: np.ndarray
    n_seed_formulas: int
    n_terms: int  # the equation's, which follow the search's own terminals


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
    while time.monotonic() < deadline():
        rng = np.random.default_rng([seed, last.number + 1])
        guide = guided_weights(last.archive.members, settings.terminals)
        select = partial(
            select_parents, last.population, problem.rows, settings.lexicase, rng, workers
        )
        vary = partial(make_children, last.population, guide, settings, rng)

        parents = select(settings.population_size)
        children = vary(parents)
        children, seen = _replace_repeats(children, last.seen, settings, select, vary)
        population = evaluate(children, deadline())
        if len(population) < len(children):
            return
        archive = select_archive(population + last.archive.members, problem, rng, workers)
        last = Generation(last.number + 1, population, archive, seen)
        yield last


def _replace_repeats(
    children: Genomes, seen: frozenset[int], settings: Settings, select: Callable, vary: Callable
) -> tuple[Genomes, frozenset[int]]:
    """Breed others in place of the children that the search has met before."""
    wanted, met, batches = settings.population_size, set(seen), []
    for attempt in range(RETRIES + 1):
        kept = []
        for i, mark in enumerate(fingerprints(children)[:wanted]):
            if attempt == RETRIES or mark not in met:
                met.add(mark)
                kept.append(i)
        if kept:
            batches.append(children.take(np.array(kept)))
        wanted -= len(kept)
        if not wanted:
            break
        children = vary(select(wanted))
    return sum(batches[1:], batches[0]), frozenset(met)
