"""From the search's last archive to the model that predicts, within the time that is left."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evofeat.ensemble.archive import Archive
from evofeat.ensemble.calibration import Calibration
from evofeat.ensemble.committee import Committee
from evofeat.ensemble.finals import PANELS, entrants, final_round
from evofeat.ensemble.fitness import Evaluator
from evofeat.ensemble.training import FINAL_FOLDS, TrainingSet
from evofeat.formulas.terminals import Terminals


@dataclass(frozen=True)
class Conclusion:
    data: TrainingSet
    terminals: Terminals
    evaluate: Evaluator  # the search's
    seed: int
    learners: Sequence[str]
    finalists: int  # 0 for no final round
    calibrated: bool

    def seconds(self, members: float) -> tuple[float, float]:
        """Generous times for the final round and for the refit, at the search's pace."""
        searched, entered = self.evaluate.problem, len(PANELS) * self.finalists
        one_fit = 2 * self.evaluate.seconds / (searched.folds - 1)
        refit = max(members, entered / 2) * self.data.table.rows / searched.rows
        return one_fit * entered * (FINAL_FOLDS - 1) / 2, one_fit * refit

    def committee(self, archive: Archive, deadline: float) -> Committee:
        """With no time left, it is the archive as it stands."""
        data, problem, workers = self.data, self.evaluate.problem, self.evaluate.workers
        (members, picks, _), calibration = archive, None
        in_time = time.monotonic() < deadline
        if self.finalists and in_time:
            rng = np.random.default_rng([self.seed, 0, 3])
            genomes = entrants(archive, len(self.terminals), self.finalists, self.learners, rng)
            problem, until = data.refolded(problem), deadline - self.seconds(len(members))[1]
            judge = Evaluator(problem, genomes.n_features, workers)
            members, picks = final_round(genomes, judge, until)
        if self.calibrated and in_time:
            calibration = Calibration.fit(members.mean_proba(picks, problem.rows), problem)

        everything = sample = data.unfolded(self.evaluate.problem)
        if data.sampled and time.monotonic() < deadline:
            everything = data.whole(self.terminals, members.genomes.trees.columns())
        return Committee.refit(
            members.genomes, picks, calibration, everything, sample, workers, deadline
        )
