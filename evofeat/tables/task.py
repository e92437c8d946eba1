"""What depends on the kind of target. The searches ask a task, and never look at the kind."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from evofeat.tables.table import listed
from evofeat.tables.target import Target

MARGIN = 0.5  # of the targets' range, by which a prediction may leave it


@dataclass(frozen=True)
class Classification:
    """`y` holds positions in `classes`, and a prediction is (classes, rows) probabilities."""

    classes: np.ndarray
    class_weight: np.ndarray
    #: The search's learner of each family, by its name in `ensemble.learners.LEARNERS`.
    learners: ClassVar = {"tree": "tree", "linear": "logistic"}
    #: Whether an equation gives log-odds, under the log loss, or the target, under the squared.
    logistic: ClassVar = True

    @classmethod
    def of(cls, target: Target, class_weight: Any) -> "Classification":
        """For a target whose rows all have some weight."""
        assert target.classes is not None
        if target.y.min() == target.y.max():
            raise ValueError("sample_weight leaves only one class; at least two are needed")
        weight = target.weight / target.weight.mean()
        return cls(target.classes, class_weights(class_weight, target.classes, target.y, weight))

    @property
    def outputs(self) -> int:
        """The numbers that are predicted for each row."""
        return len(self.classes)

    def strata(self, y: np.ndarray) -> np.ndarray:
        """The groups of rows that samples and folds keep in proportion."""
        return y

    def contrasts(self, y: np.ndarray) -> np.ndarray:
        """The groups of rows that a useful feature tells apart."""
        return y

    def weigh(self, y: np.ndarray, sample_weight: np.ndarray) -> np.ndarray:
        """Each row's weight in the loss."""
        return sample_weight * self.class_weight[y]

    def residuals(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """(outputs, rows), whose squares sum to the Brier loss."""
        return predicted - (np.arange(self.outputs)[:, None] == y)

    def forms(self, y: np.ndarray) -> list["Classification"]:
        """The ways in which an equation might model this target."""
        return [self]

    def equation_targets(self, y: np.ndarray) -> np.ndarray:
        """(lines, rows): what each line of an equation models. Two classes need only one."""
        return np.arange(self.outputs == 2, self.outputs)[:, None] == y

    def units(self, targets: np.ndarray) -> tuple[float, float]:
        """A centre and a scale that bring those targets near 1."""
        return 0.0, 1.0

    def equation_losses(self, y: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Each row's log loss, given the lines' values."""
        scores = np.pad(values, ((self.outputs - len(values), 0), (0, 0)))
        return np.logaddexp.reduce(scores) - scores[y, np.arange(len(y))]

    def intercept_shifts(self, y: np.ndarray, weight: np.ndarray, values: np.ndarray) -> np.ndarray:
        """What is added to the fitted lines. A class weight multiplies that class's odds."""
        logs = np.log(np.maximum(self.class_weight, 1e-9))
        return logs[1:] - logs[0] if self.outputs == 2 else logs


@dataclass(frozen=True)
class Regression:
    """`y` holds numbers. Predictions are held between `low` and `high`."""

    low: float
    high: float
    log: bool = False  # whether a model is of the logarithm of `y`
    learners: ClassVar = {"tree": "regression tree", "linear": "ridge"}
    logistic: ClassVar = False
    outputs: ClassVar = 1

    @classmethod
    def of(cls, target: Target) -> "Regression":
        """With round bounds, `MARGIN` beyond the targets but never of a sign that they lack."""
        least, most = float(target.y.min()), float(target.y.max())
        if least == most:
            return cls(least, most)
        margin = MARGIN * most - MARGIN * least
        digits = 1 - math.floor(math.log10(2 * margin))
        low, high = round(least - margin, digits), round(most + margin, digits)
        return cls(max(low, 0.0) if least >= 0 else low, min(high, 0.0) if most <= 0 else high)

    def strata(self, y: np.ndarray) -> np.ndarray:
        return np.zeros(len(y), np.int64)

    def contrasts(self, y: np.ndarray) -> np.ndarray:
        return y > np.median(y)

    def weigh(self, y: np.ndarray, sample_weight: np.ndarray) -> np.ndarray:
        return sample_weight

    def residuals(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return predicted - y

    def forms(self, y: np.ndarray) -> list["Regression"]:
        skewed = y.min() > 0 and y.max() > 3 * y.min() and y.mean() > np.median(y)
        return [self, replace(self, log=True)] if skewed else [self]

    def equation_targets(self, y: np.ndarray) -> np.ndarray:
        return np.log(y)[None] if self.log else y[None]

    def units(self, targets: np.ndarray) -> tuple[float, float]:
        largest = np.abs(targets).max() or 1.0
        return (targets / largest).mean() * largest, (targets / largest).std() * largest or 1.0

    def held(self, values: np.ndarray) -> np.ndarray:
        """An equation's values, within the bounds."""
        with np.errstate(divide="ignore"):
            return values.clip(*self.equation_targets(np.array([self.low, self.high]))[0])

    def predictions(self, values: np.ndarray) -> np.ndarray:
        return np.exp(self.held(values)) if self.log else self.held(values)

    def equation_losses(self, y: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Each row's squared error, in the target's own units."""
        return (self.predictions(values[0]) - y) ** 2

    def intercept_shifts(self, y: np.ndarray, weight: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The exponential of a mean logarithm falls short of the mean, by a factor."""
        if not self.log:
            return np.zeros(1)
        return np.log([(weight * y).sum() / (weight * self.predictions(values[0])).sum()])


Task = Classification | Regression


def task_of(target: Target, class_weight: Any = None) -> Task:
    if target.classes is None:
        return Regression.of(target)
    return Classification.of(target, class_weight)


def class_weights(
    setting: Any, classes: np.ndarray, y: np.ndarray, sample_weight: np.ndarray
) -> np.ndarray:
    if setting is None:
        return np.ones(len(classes))
    if isinstance(setting, str) and setting == "balanced":
        mass = np.bincount(y, sample_weight, len(classes))
        return mass.sum() / np.count_nonzero(mass) / np.where(mass > 0, mass, np.inf)
    if not isinstance(setting, dict):
        raise ValueError(f"class_weight must be None, 'balanced' or a dict, not {setting!r}")
    labels = classes.tolist()
    if unknown := [label for label in setting if label not in labels]:
        raise ValueError(f"class_weight names labels that are not in y: {listed(unknown)}")
    weights = np.array([setting.get(label, 1.0) for label in labels], dtype=float)
    if not np.all((weights >= 1e-6) & (weights <= 1e6)):
        raise ValueError(f"class_weight values must lie between 1e-6 and 1e6, unlike {setting!r}")
    return weights
