"""The labelled rows of a user's table, and their splits into training and test rows."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evofeat.report.target import read_target, setting
from evofeat.report.tasks import CLASSES, Task
from evofeat.tables.kinds import choose_parser
from evofeat.tables.names import check_names
from evofeat.tables.rows import assign_folds
from evofeat.tables.table import Table

MIN_ROWS = 20
ENOUGH_HELD_OUT = 5_000  # rows; a large table reaches this without using all five folds

Split = tuple[np.ndarray, np.ndarray]


class Rows(NamedTuple):
    """Labelled rows, with the group of each if rows are related, and its time if they ascend."""

    X: pd.DataFrame
    y: np.ndarray
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    task: Task = CLASSES
    target: str = "y"

    def take(self, rows: np.ndarray) -> "Rows":
        groups, time = (None if part is None else part[rows] for part in (self.groups, self.time))
        return self._replace(X=self.X.iloc[rows], y=self.y[rows], groups=groups, time=time)

    def fit(self, model: Any, columns: Sequence[str]) -> Any:
        """Fit one of evofeat's estimators on these rows. An equation learns the target's name."""
        y = pd.Series(self.y, self.X.index, name=self.target)
        return model.fit(self.X[columns], y, groups=self.groups)


def labelled_rows(
    table: pd.DataFrame,
    target: Any,
    groups: Any = None,
    drop: Sequence[Any] | None = None,
    time: Any = None,
    keep: Sequence[Any] | None = None,
    task: str | None = None,
) -> Rows:
    """The rows that have a target, split into inputs, labels, groups and times.

    A target that is named in `keep` is taken exactly as it is written. Names are compared as text,
    since papermill passes a column called 2024 as a number.
    """
    table = table.rename(columns=str).reset_index(drop=True)
    if target is None:
        raise ValueError(
            f"Name the column to predict, as in {setting('target', table.columns[-1])}"
        )
    special = [str(name) for name in (target, groups, time, *(drop or ())) if name is not None]
    target, keep = str(target), [str(name) for name in keep or ()]
    check_names("column", special + keep, table.columns)
    y, kind = read_target(table[target], task, as_written=target in keep)
    table = table.loc[y.index]
    if len(table) < MIN_ROWS:
        raise ValueError(f"{len(table)} rows have a target; a comparison needs at least {MIN_ROWS}")
    if table.columns.difference(special).empty:
        raise ValueError("The table has no column left to predict from")
    group = None if groups is None else pd.factorize(table[str(groups)])[0]
    if group is not None and group.min() < 0:
        raise ValueError(f"The groups column {groups!r} is empty in {(group < 0).sum():,} rows")
    rows = Rows(table.drop(columns=special), y.to_numpy(), group, None, kind, target)
    if time is None:
        return rows
    moments = _moments(table, str(time))
    return rows._replace(time=moments).take(np.argsort(moments, kind="stable"))


def _moments(frame: pd.DataFrame, name: str) -> np.ndarray:
    """Each row's time, as a rank."""
    table = Table(frame[[name]])
    if (parser := choose_parser(table, name)) == "labels":
        raise ValueError(f"The time column {name!r} holds text, where dates or numbers are needed")
    moments = pd.factorize(table.parse(name, parser), sort=True)[0]
    if moments.min() < 0:
        raise ValueError(f"The time column {name!r} is empty in {(moments < 0).sum():,} rows")
    return moments


def make_splits(rows: Rows, seed: int, folds: int = 5) -> list[Split]:
    """Stratified (train, test) positions that keep groups whole.

    A class that would fall into one fold is never held out, so that every model knows every class.
    Rows that have times are split by those instead.
    """
    if rows.time is not None:
        return _forward_splits(rows, rows.time, folds)
    y = rows.task.strata(rows.y)
    groups = np.arange(len(y)) if rows.groups is None else pd.factorize(rows.groups)[0]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        given = None if rows.groups is None else groups
        fold = assign_folds(folds, y, given, np.arange(len(y)), np.random.default_rng(seed))
    confined = pd.Series(fold).groupby(y).transform("nunique").to_numpy() == 1
    fold[np.isin(groups, groups[confined])] = -1
    if fold.max() < 0:
        raise ValueError("No rows can be held out: the target lies in too few rows or groups")
    splits: list[Split] = []
    for number in np.unique(fold[fold >= 0]):
        if sum(len(test) for _, test in splits) < ENOUGH_HELD_OUT:
            splits.append((np.flatnonzero(fold != number), np.flatnonzero(fold == number)))
    return splits


def _forward_splits(rows: Rows, time: np.ndarray, folds: int) -> list[Split]:
    """Periods of the later half, latest first, each tested after training on all that came before.

    Rows of one moment stay together, and a group that was trained on is not tested.
    """
    cuts = np.searchsorted(time, time[(folds + np.arange(folds)) * len(time) // (2 * folds)])
    splits: list[Split] = []
    for start, end in reversed(list(zip(cuts, [*cuts[1:], len(time)], strict=True))):
        train, test = np.arange(start), np.arange(start, end)
        if rows.groups is not None:
            test = test[~np.isin(rows.groups[test], rows.groups[train])]
        wanted = sum(len(test) for _, test in splits) < ENOUGH_HELD_OUT
        if wanted and len(test) and len(set(rows.y[train])) > 1:
            splits.append((train, test))
    if not splits:
        raise ValueError(
            "No rows can be held out: there must be earlier rows whose targets differ, and later "
            "rows from other groups"
        )
    return splits
