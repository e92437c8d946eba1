"""From the search's last archive to the model that predicts, within the time that is left."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evofeat.ensemble.archive import Archive
from evofeat.ensemble.calibration import Calibration
from evofeat.ensemble.fitness import Evaluator
from evofeat.ensemble.fitted import FittedEnsemble
from evofeat.ensemble.nested import could_be_luck, measure_trust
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
    bounded: bool  # whether new rows are held to the training range
    #: Runs the search again on other rows, until a deadline. None skips the nested check.
    search: Callable[[Evaluator, float], Archive] | None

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
            proba = members.mean_proba(picks, problem.rows)
            calibration = Calibration.fit(proba, problem)
            if self.search and could_be_luck(calibration.apply(proba), problem):
                until = deadline - self.seconds(len(members))[1]
                refit = partial(self._fit_again, deadline=until)
                trust = measure_trust(data, self.evaluate.problem, refit, workers)
                calibration = calibration.shrink(trust, problem.class_shares)

        everything = sample = data.unfolded(self.evaluate.problem)
        if data.sampled and time.monotonic() < deadline:
            everything = data.whole(self.terminals, members.genomes.trees.columns())
        ensemble = FittedEnsemble.refit(
            members.genomes, picks, calibration, everything, sample, workers, deadline
        )
        seen = everything.columns[:, : everything.rows]
        limits = np.array([seen.min(axis=1), seen.max(axis=1)]) if self.bounded else None
        return replace(ensemble, limits=limits)

    def _fit_again(self, data: TrainingSet, deadline: float) -> FittedEnsemble | None:
        """The whole procedure on part of the rows, if it ends in time."""
        if self.search is None or time.monotonic() > deadline:
            return None
        n_features = self.evaluate.trainers[0].n_features
        evaluate = Evaluator(data.folded(self.terminals), n_features, self.evaluate.workers)
        builder = replace(self, data=data, evaluate=evaluate, search=None)
        archive = self.search(evaluate, deadline)
        return builder.build_ensemble(archive, deadline) if time.monotonic() < deadline else None
