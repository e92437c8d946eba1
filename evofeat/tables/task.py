"""What depends on the kind of target. The searches ask a task, and never look at the kind."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from evofeat.tables.table import listed


@dataclass(frozen=True)
class Classification:
    """`y` holds positions in `classes`, and a prediction is (classes, rows) probabilities."""

    classes: np.ndarray
    class_weight: np.ndarray
    #: The search's learner of each family, by its name in `ensemble.learners.LEARNERS`.
    learners: ClassVar = {"tree": "tree", "linear": "logistic"}

    @property
    def outputs(self) -> int:
        """The numbers that are predicted for each row."""
        return len(self.classes)

    def strata(self, y: np.ndarray) -> np.ndarray:
        """The groups of rows that samples and folds keep in proportion."""
        return y

    def weigh(self, y: np.ndarray, sample_weight: np.ndarray) -> np.ndarray:
        """Each row's weight in the loss."""
        return sample_weight * self.class_weight[y]

    def residuals(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """(outputs, rows), whose squares sum to the Brier loss."""
        return predicted - (np.arange(self.outputs)[:, None] == y)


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
