"""Checks and encodes targets and row weights."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit
from sklearn.utils import column_or_1d

from evofeat.tables import readers
from evofeat.tables.copies import find_originals
from evofeat.tables.quantities import find_wild
from evofeat.tables.rows import assign_folds, check_groups
from evofeat.tables.table import Table

MAX_CLASSES = 200
ENCODING_FOLDS = 5
MIN_WEIGHT = 1e-9  # of the mean; a lighter row vanishes in float32 sums, and is dropped


class Target(NamedTuple):
    """What target encoding learns from. Each array but `classes` has an entry for each row."""

    y: np.ndarray  # positions in `classes`, or numbers
    classes: np.ndarray | None  # None for numbers
    weight: np.ndarray
    fold: np.ndarray  # a row is encoded by the other folds' rows

    def take(self, rows: np.ndarray) -> "Target":
        return Target(self.y[rows], self.classes, self.weight[rows], self.fold[rows])

    def weighty_rows(self) -> np.ndarray:
        return np.flatnonzero(self.weight > MIN_WEIGHT * self.weight.mean())

    def search_folds(
        self, cv: Any, strata: np.ndarray, groups: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """As `assign_folds`, but a splitter has had its one turn, and `fold` is what it gave."""
        if isinstance(cv, Integral):
            return assign_folds(cv, strata, groups, rows, rng)
        return assign_folds(PredefinedSplit(self.fold), strata, None, rows, rng)


def class_target(
    table: Table,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    cv: Any = ENCODING_FOLDS,
    clean: bool = True,
) -> Target:
    """What `fit` was given beside X, checked.

    The folds are a splitter's own, or else five that keep groups whole and need no seed, so that
    `fit` and `fit_transform` agree on them. With `clean`, a row takes over its copies' weight.
    """
    classes, y = encode_target(y, table.rows)
    return _target(
        table, y, classes, y, check_weights(sample_weight, table.rows), groups, cv, clean
    )


def number_target(
    table: Table,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    cv: Any = ENCODING_FOLDS,
    clean: bool = True,
) -> Target:
    """As `class_target`, for numbers. With `clean`, a row whose target is wild has no weight."""
    y, weight = _one_for_each_row(y, table.rows), check_weights(sample_weight, table.rows)
    try:
        y = readers.numbers(pd.Series(y))
    except (ValueError, TypeError) as error:
        raise ValueError(f"y must hold real numbers, or use a classifier: {error}") from None
    if clean:
        low, high, markers = find_wild(y[weight > 0])
        weight = weight * (readers.clip(y, np.nan, low, high, *markers) == y)
    return _target(table, y, None, np.zeros(len(y), np.int64), weight, groups, cv, clean)


def _target(
    table: Table,
    y: np.ndarray,
    classes: np.ndarray | None,
    strata: np.ndarray,
    weight: np.ndarray,
    groups: Any,
    cv: Any,
    clean: bool,
) -> Target:
    groups = check_groups(groups, table.rows)
    rows, rng = np.arange(table.rows), np.random.default_rng(0)
    originals = find_originals(table, strata) if clean else rows
    originals = np.where(y[originals] == y, originals, rows)
    if groups is not None:
        originals = np.where(groups[originals] == groups, originals, rows)
    if isinstance(cv, Integral):
        fold = rng.permutation(table.rows)[rows if groups is None else groups] % ENCODING_FOLDS
    else:
        fold = assign_folds(cv, strata, groups, rows, rng)
    weight = np.bincount(originals, weight / weight.max(), table.rows)
    return Target(y, classes, weight, fold[originals])


def _one_for_each_row(y: Any, rows: int) -> np.ndarray:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None")
    y = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    y = column_or_1d(y, warn=True)
    if len(y) != rows:
        raise ValueError(f"X has {rows:,} rows but y has {len(y):,} labels")
    if (gaps := np.flatnonzero(pd.isna(y))).size:
        raise ValueError(
            f"y has a missing label (NaN) in {gaps.size:,} rows, first at position {gaps[0]}: "
            "drop those rows"
        )
    return y


def encode_target(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's position among them."""
    codes, classes = pd.factorize(_one_for_each_row(y, rows), sort=True)
    if classes.dtype == object and pd.api.types.infer_dtype(classes) != "string":
        classes = pd.Series(classes).infer_objects().to_numpy()
    if classes.dtype.kind == "f" and np.isinf(classes).any():
        raise ValueError("y holds an infinity, which is not a class label")
    if classes.dtype.kind in "mM" or (classes.dtype.kind == "f" and (classes % 1).any()):
        raise ValueError("Unknown label type: y is continuous, and a classifier needs classes")
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; at least two are needed")
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES}. "
            "Is it continuous, or an identifier?"
        )
    return classes, codes.astype(np.int64)


def check_weights(sample_weight: Any, rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(rows)
    weight = np.asarray(sample_weight, dtype=float)
    if weight.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weight.shape}, but X has {rows:,} rows")
    if not np.all(np.isfinite(weight) & (weight >= 0)):
        raise ValueError("sample_weight must be finite and not negative")
    if not weight.any():
        raise ValueError("sample_weight is zero for all rows; some weight must be non-zero")
    return weight
