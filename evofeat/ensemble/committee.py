"""The archive's members, refitted: the model that predicts."""

import math
import time
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evofeat.ensemble.learners import Bench, Fitted, Trainer
from evofeat.ensemble.population import Genomes
from evofeat.ensemble.problem import Problem
from evofeat.kernels.threads import Workers
from evofeat.kernels.vectors import aligned_zeros

CHUNK = 2048  # rows predicted at a time, which keeps the features in cache


@dataclass(frozen=True)
class Committee:
    genomes: Genomes
    picks: np.ndarray
    fitted: list[Fitted]
    classes: int

    @classmethod
    def refit(
        cls,
        genomes: Genomes,
        picks: np.ndarray,
        everything: Problem,
        sample: Problem,
        workers: Workers,
        deadline: float = math.inf,
    ) -> "Committee":
        """Fit the heaviest members first, on `everything` until `deadline`, then on `sample`.

        A tree on all rows stops splitting at the resolution that it had in the search's sample,
        so a model's size does not grow with the table.
        """
        order = np.argsort(-picks, kind="stable")
        trainers: dict[tuple[int, int], Trainer] = {}
        fitted: dict[int, Fitted] = {}

        def fit(turn: int, worker: int) -> None:
            problem, i = everything if time.monotonic() < deadline else sample, order[turn]
            if (key := (worker, problem.rows)) not in trainers:
                min_split = math.ceil(2 * problem.rows / sample.rows)
                trainers[key] = Trainer(genomes.n_features, problem, min_split)
            fitted[i] = trainers[key].refit(
                *genomes.features(i), genomes.learner[i], genomes.seed[i]
            )

        workers.run(fit, len(genomes))
        return cls(genomes, picks, [fitted[i] for i in range(len(genomes))], sample.classes)

    @cached_property
    def columns(self) -> list[int]:
        """The terminals that prediction needs."""
        return self.genomes.trees.columns().tolist()

    def predict_proba(self, columns: np.ndarray, rows: int, workers: Workers) -> np.ndarray:
        """The weighted mean of the members' probabilities, of shape (rows, classes)."""
        result = np.empty((rows, self.classes))

        def predict(part: int, _: int) -> None:
            chunk = np.ascontiguousarray(columns[:, part * CHUNK : (part + 1) * CHUNK])
            bench = Bench(self.genomes.n_features, chunk.shape[1])
            proba, whole = aligned_zeros(2, self.classes, chunk.shape[1])
            for i, (fitted, picks) in enumerate(zip(self.fitted, self.picks.tolist(), strict=True)):
                bench.predict(*self.genomes.features(i), fitted, chunk, proba)
                whole += picks * proba
            out = result[part * CHUNK : (part + 1) * CHUNK]
            out[:] = (whole / sum(whole, np.zeros(whole.shape[1]))).T[: len(out)]

        workers.run(predict, -(-rows // CHUNK))
        return result
