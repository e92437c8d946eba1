"""From the search's last archive to the model that predicts, within the time that is left."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evofeat.ensemble.archive import Archive
from evofeat.ensemble.calibration import Calibration
from evofeat.ensemble.fitness import Evaluator
from evofeat.ensemble.fitted import FittedEnsemble
from evofeat.ensemble.stacking import GROUPS, make_candidates, stack
from evofeat.ensemble.training import STACKING_FOLDS, TrainingSet
from evofeat.formulas.terminals import Terminals


@dataclass(frozen=True)
class EnsembleBuilder:
    data: TrainingSet
    terminals: Terminals
    evaluate: Evaluator  # the search's
    seed: int
    families: Sequence[str]  # of learners
    n_finalists: int  # 0 for no stacking
    calibrated: bool

    def seconds(self, members: float) -> tuple[float, float]:
        """Generous times for stacking and for the refit, at the search's pace."""
        searched, candidates = self.evaluate.problem, len(GROUPS) * self.n_finalists
        one_fit = 2 * self.evaluate.seconds / (searched.folds - 1)
        refit = max(members, candidates / 2) * self.data.table.rows / searched.rows
        return one_fit * candidates * (STACKING_FOLDS - 1) / 2, one_fit * refit

    def build_ensemble(self, archive: Archive, deadline: float) -> FittedEnsemble:
        """Stack, calibrate and refit. With no time left, it is the archive as it stands."""
        data, problem, workers = self.data, self.evaluate.problem, self.evaluate.workers
        members, picks, calibration = archive.members, archive.picks, None
        in_time = time.monotonic() < deadline
        if self.n_finalists and in_time:
            rng = np.random.default_rng([self.seed, 0, 3])
            candidates = make_candidates(
                archive, len(self.terminals), self.n_finalists, self.families, rng
            )
            _, refit_seconds = self.seconds(len(members))
            problem = data.refolded(problem)
            evaluate = Evaluator(problem, candidates.n_features, workers)
            members, picks = stack(candidates, evaluate, deadline - refit_seconds)
        if self.calibrated and in_time:
            calibration = Calibration.fit(members.mean_proba(picks, problem.rows), problem)

        everything = sample = data.unfolded(self.evaluate.problem)
        if data.sampled and time.monotonic() < deadline:
            everything = data.whole(self.terminals, members.genomes.trees.columns())
        return FittedEnsemble.refit(
            members.genomes, picks, calibration, everything, sample, workers, deadline
        )
