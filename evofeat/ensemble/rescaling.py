"""Between a numeric target and the standardised numbers that the learners take."""

from typing import NamedTuple

import numpy as np

from evofeat.ensemble.problem import Problem
from evofeat.tables.task import Regression


class Rescaling(NamedTuple):
    """A learner's value v stands for v · scale + centre: the target, or its logarithm."""

    form: Regression
    centre: float
    scale: float

    @classmethod
    def fit(cls, form: Regression, y: np.ndarray) -> "Rescaling":
        return cls(form, *form.units(form.equation_targets(y)))

    def standardise(self, y: np.ndarray) -> np.ndarray:
        return ((self.form.equation_targets(y)[0] - self.centre) / self.scale).astype(np.float32)

    def unbiased(self, predicted: np.ndarray, problem: Problem) -> "Rescaling":
        """Moved so that out-of-fold predictions of a logarithm give the target's own mean."""
        values, y = predicted * self.scale + self.centre, self.apply(problem.y)
        shift = self.form.intercept_shifts(y, problem.weight, values)[0]
        return self._replace(centre=float(self.centre + shift))

    def apply(self, values: np.ndarray) -> np.ndarray:
        return self.form.predictions(values.astype(float) * self.scale + self.centre)
