"""The rows that learners see, and how they are weighted, sampled and folded."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, check_cv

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


def _shuffled_by_class(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    order = rng.permutation(len(y))
    return order[np.argsort(y[order].astype(np.int16), kind="stable")]


def sample_rows(
    y: np.ndarray, limit: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """About `limit` rows, stratified, and the weights that restore the class frequencies.

    A rare class keeps more than its share, so that the search has enough of it to learn from.
    """
    if len(y) <= limit:
        return np.arange(len(y)), np.ones(len(y))
    counts = np.bincount(y)
    floor = np.minimum(counts, max(1, limit // (10 * len(counts))))
    quota = floor + (counts - floor) * (limit - floor.sum()) // (len(y) - floor.sum())
    order = _shuffled_by_class(y, rng)
    starts = np.cumsum(counts) - counts
    rows = np.sort(np.concatenate([order[a : a + n] for a, n in zip(starts, quota, strict=True)]))
    return rows, counts[y[rows]] / quota[y[rows]] * (len(rows) / len(y))


def check_groups(groups: Any, rows: int) -> np.ndarray | None:
    """Each row's group as an integer."""
    if groups is None:
        return None
    if np.shape(groups) != (rows,):
        raise ValueError(f"groups has shape {np.shape(groups)}, but X has {rows:,} rows")
    codes = pd.factorize(pd.Series(groups))[0]
    if codes.min() < 0:
        raise ValueError(f"groups has a missing value, first at position {codes.argmin()}")
    return codes


def assign_folds(
    cv: Any, y: np.ndarray, groups: np.ndarray | None, rows: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The fold, counted from 0, of each of `rows`."""
    if isinstance(cv, Integral):
        y, groups = y[rows], None if groups is None else groups[rows]
        rows = np.arange(len(rows))
        if groups is None:  # dealt like cards, which also suits classes rarer than the folds
            return np.argsort(_shuffled_by_class(y, rng)) % int(cv)
        if (count := len(np.unique(groups))) < int(cv):
            raise ValueError(f"groups has {count} distinct values, too few for cv={cv} folds")
        cv = StratifiedGroupKFold(int(cv), shuffle=True, random_state=int(rng.integers(2**31)))
    fold, tested = np.zeros(len(y), np.int64), np.zeros(len(y), np.int64)
    for f, (train, test) in enumerate(check_cv(cv).split(np.empty((len(y), 0)), y, groups)):
        fold[test] = f
        tested[test] += 1
        if len(train) + len(test) != len(y) or tested.max() > 1:
            tested[:] = 0
            break
    if not tested.all():
        raise ValueError("cv must hold out each row exactly once and train on all the others")
    if groups is not None and len(np.unique(groups * (fold.max() + 1) + fold)) > len(set(groups)):
        raise ValueError("cv splits a group across folds; use an integer or a group-aware splitter")
    fold = np.unique(fold[rows], return_inverse=True)[1]
    if not fold.any():
        raise ValueError("cv leaves all rows in one fold")
    return fold
