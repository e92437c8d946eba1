"""Cross-validates a population, one individual at a time on each thread."""

import math
import time

import numpy as np

from evofeat.ensemble.learners import Trainer
from evofeat.ensemble.population import Genomes, Population
from evofeat.ensemble.problem import Problem
from evofeat.kernels.learners.scores import summarise
from evofeat.kernels.threads import Workers

ALWAYS_EVALUATED = 16  # individuals, however short the time


class Evaluator:
    def __init__(self, problem: Problem, n_features: int, workers: Workers) -> None:
        self.problem, self.workers = problem, workers
        self.trainers = [Trainer(n_features, problem) for _ in range(workers.count)]
        self.seconds = 0.0  # for each individual of the last population, all threads working

    def __call__(self, genomes: Genomes, deadline: float = math.inf) -> Population:
        """The individuals that were reached by `deadline`, a value of `time.monotonic`."""
        count, y, rows = len(genomes), self.problem.y, self.problem.columns.shape[1]
        predicted = [np.empty((self.problem.task.outputs, rows), np.float32) for _ in range(count)]
        losses = np.zeros((count, rows), np.float32)
        importance = np.full((count, genomes.n_features), np.nan)

        def evaluate(i: int, worker: int) -> None:
            if i < ALWAYS_EVALUATED or time.monotonic() < deadline:
                per_fit = self.trainers[worker].cross_validate(
                    *genomes.features(i), genomes.learner[i], genomes.seed[i], predicted[i]
                )
                summarise(predicted[i], y, per_fit, losses[i], importance[i])

        start = time.monotonic()
        self.workers.run(evaluate, count)
        reached = np.flatnonzero(~np.isnan(importance[:, 0]))
        self.seconds = (time.monotonic() - start) / len(reached)
        population = Population(genomes, predicted, losses, importance)
        return population if len(reached) == count else population.take(reached)
