"""The rows that learners see, and how they are weighted."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evofeat.tables.table import listed


@dataclass(frozen=True)
class Problem:
    """Rows in the order of their folds. With no fold held out, it is a problem to refit on."""

    columns: np.ndarray  # (terminals, padded rows) float32
    y: np.ndarray  # (rows,) positions in classes_
    classes: int
    weight: np.ndarray  # (rows,) float32: sample weight times class weight
    rest_weight: np.ndarray  # (rows,) float32: a row's weight as one of "the rest"
    fold: np.ndarray  # (rows,) -1 for a row that is never held out
    bounds: np.ndarray  # (folds + 1,)
    by_class: np.ndarray  # (rows,) class << 32 | row, sorted

    @classmethod
    def build(
        cls,
        columns: np.ndarray,
        y: np.ndarray,
        sample_weight: np.ndarray,
        class_weight: np.ndarray,
        fold: np.ndarray | None = None,
    ) -> "Problem":
        weight = (sample_weight * class_weight[y]).astype(np.float32)
        # liblinear's habit, which the authors inherit: class weights skip "the rest"
        rest_weight = weight if len(class_weight) == 2 else sample_weight.astype(np.float32)
        if fold is None:
            fold, bounds = np.full(len(y), -1), np.zeros(2, np.int64)
        else:
            bounds = np.concatenate([[0], np.cumsum(np.bincount(fold))])
        by_class = np.sort(y << 32 | np.arange(len(y)))
        return cls(columns, y, len(class_weight), weight, rest_weight, fold, bounds, by_class)

    @property
    def rows(self) -> int:
        return len(self.y)

    @property
    def folds(self) -> int:
        return len(self.bounds) - 1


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
