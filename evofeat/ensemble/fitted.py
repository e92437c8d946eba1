"""The ensemble's members, refitted: the model that predicts."""

import itertools
import math
import time
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evofeat.ensemble.calibration import Calibration
from evofeat.ensemble.learners import FeatureBuffer, Fitted, Trainer
from evofeat.ensemble.population import Genomes
from evofeat.ensemble.problem import Problem
from evofeat.ensemble.rescaling import Rescaling
from evofeat.kernels.simd.vectors import aligned_zeros
from evofeat.kernels.threads import Workers

CHUNK = 2048  # rows predicted at a time, which keeps the features in cache


@dataclass(frozen=True)
class FittedEnsemble:
    genomes: Genomes
    picks: np.ndarray
    fitted: list[Fitted]
    outputs: int
    calibration: Calibration | Rescaling | None
    limits: np.ndarray | None = None  # (2, terminals): the range to which new rows are held

    @classmethod
    def refit(
        cls,
        genomes: Genomes,
        picks: np.ndarray,
        calibration: Calibration | Rescaling | None,
        everything: Problem,
        sample: Problem,
        workers: Workers,
        deadline: float = math.inf,
    ) -> "FittedEnsemble":
        """Fit the heaviest members first, on `everything` until `deadline`, then on `sample`."""
        order = np.argsort(-picks, kind="stable")
        trainers: dict[tuple[int, int], Trainer] = {}
        fitted: dict[int, Fitted] = {}

        def fit(turn: int, worker: int) -> None:
            problem, i = everything if time.monotonic() < deadline else sample, order[turn]
            if (key := (worker, problem.rows)) not in trainers:
                trainers[key] = Trainer(genomes.n_features, problem, sample.rows)
            fitted[i] = trainers[key].refit(
                *genomes.features(i), genomes.learner[i], genomes.seed[i]
            )

        workers.run(fit, len(genomes))
        members = [fitted[i] for i in range(len(genomes))]
        return cls(genomes, picks, members, sample.task.outputs, calibration)

    @cached_property
    def columns(self) -> list[int]:
        """The terminals that prediction needs."""
        return self.genomes.trees.columns().tolist()

    @cached_property
    def _runs(self) -> list[list[int]]:
        """Runs of members that share their features, which are then constructed only once."""

        def features(i: int) -> bytes:
            nodes, offsets = self.genomes.features(i)
            return nodes[offsets[0] : offsets[-1]].tobytes() + self.fitted[i].scaling.tobytes()

        return [list(run) for _, run in itertools.groupby(range(len(self.fitted)), features)]

    def predict(self, columns: np.ndarray, rows: int, workers: Workers) -> np.ndarray:
        """The weighted mean of the members' predictions, of shape (rows, outputs)."""
        result, runs, picks = np.empty((rows, self.outputs)), self._runs, self.picks.tolist()

        def predict(part: int, _: int) -> None:
            chunk = np.ascontiguousarray(columns[:, part * CHUNK : (part + 1) * CHUNK])
            if self.limits is not None:
                np.clip(chunk, *self.limits[:, :, None], out=chunk)
            buffer = FeatureBuffer(self.genomes.n_features, chunk.shape[1])
            member, whole = aligned_zeros(2, self.outputs, chunk.shape[1])
            for run in runs:
                buffer.construct(*self.genomes.features(run[0]), self.fitted[run[0]].scaling, chunk)
                for i in run:
                    buffer.predict(self.fitted[i], member)
                    whole += picks[i] * member
            if self.calibration:
                whole = self.calibration.apply(whole / self.picks.sum())
            out = result[part * CHUNK : (part + 1) * CHUNK]
            if self.outputs > 1:
                whole = whole / sum(whole, np.zeros(whole.shape[1]))
            out[:] = whole.T[: len(out)]

        workers.run(predict, -(-rows // CHUNK))
        return result
