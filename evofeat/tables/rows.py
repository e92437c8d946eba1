"""Samples a table's rows, and deals them into folds."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, check_cv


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
    fold, tested = np.full(len(y), -1), np.zeros(len(y), np.int64)
    complementary = forward = True
    for f, (train, test) in enumerate(check_cv(cv).split(np.empty((len(y), 0)), y, groups)):
        fold[test] = f
        tested[test] += 1
        complementary &= len(train) + len(test) == len(y)
        forward &= np.max(train, initial=-1) < np.min(test, initial=len(y))
        if tested.max() > 1:
            break
    if tested.max() > 1 or not (forward or (complementary and tested.all())):
        raise ValueError(
            "cv must hold out each row exactly once and train on all the others, or else train on "
            "earlier rows than it holds out, as TimeSeriesSplit does"
        )
    fold -= fold.min()  # the earliest rows, which a forward splitter never holds out, are one more
    if groups is not None and len(np.unique(groups * (fold.max() + 1) + fold)) > len(set(groups)):
        raise ValueError("cv splits a group across folds; use an integer or a group-aware splitter")
    fold = np.unique(fold[rows], return_inverse=True)[1]
    if not fold.any():
        raise ValueError("cv leaves all rows in one fold")
    return fold
