"""The labelled rows of a user's table, and their splits into training and test rows."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evofeat.tables.kinds import choose_parser
from evofeat.tables.levels import same_word
from evofeat.tables.names import check_names
from evofeat.tables.rows import assign_folds
from evofeat.tables.table import Table, listed
from evofeat.tables.target import encode_target

MIN_ROWS = 20
MAX_NUMBERED_CLASSES = 12  # a target of more numbers than this is a quantity
ENOUGH_HELD_OUT = 5_000  # rows; a large table reaches this without using all five folds
NO_LABEL = ("na", "n/a", "n.a.", "nan", "null", ".")

Split = tuple[np.ndarray, np.ndarray]


class Rows(NamedTuple):
    """Labelled rows, with the group of each if rows are related, and its time if they ascend."""

    X: pd.DataFrame
    y: np.ndarray
    groups: np.ndarray | None = None
    time: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Rows":
        groups, time = (None if part is None else part[rows] for part in (self.groups, self.time))
        return Rows(self.X.iloc[rows], self.y[rows], groups, time)


def labelled_rows(
    table: pd.DataFrame,
    target: Any,
    groups: Any = None,
    drop: Sequence[Any] | None = None,
    time: Any = None,
    keep: Sequence[Any] | None = None,
) -> Rows:
    """The rows that have a target, split into inputs, labels, groups and times.

    A target that is named in `keep` is taken for classes exactly as it is written. Names are
    compared as text, since papermill passes a column called 2024 as a number.
    """
    table = table.rename(columns=str)
    if target is None:
        raise ValueError(f"Name the column to predict, as in: -p target {table.columns[-1]!r}")
    special = [str(name) for name in (target, groups, time, *(drop or ())) if name is not None]
    target, keep = str(target), [str(name) for name in keep or ()]
    check_names("column", special + keep, table.columns)
    if target not in keep:
        table = table.assign(**{target: _tidy_labels(table[target])})
    table = table.dropna(subset=target)
    if len(table) < MIN_ROWS:
        raise ValueError(f"{len(table)} rows have a target; a comparison needs at least {MIN_ROWS}")
    if table.columns.difference(special).empty:
        raise ValueError("The table has no column left to predict from")
    y = _classes(table[target], as_written=target in keep)
    group = None if groups is None else pd.factorize(table[str(groups)])[0]
    if group is not None and group.min() < 0:
        raise ValueError(f"The groups column {groups!r} is empty in {(group < 0).sum():,} rows")
    rows = Rows(table.drop(columns=special), y, group)
    if time is None:
        return rows
    moments = _moments(table, str(time))
    return rows._replace(time=moments).take(np.argsort(moments, kind="stable"))


def _tidy_labels(labels: pd.Series) -> pd.Series:
    """With NA as a gap, and Yes and yes under the commoner spelling."""
    if pd.api.types.infer_dtype(labels.astype(object)) != "string":
        return labels
    remedy = f"Mend the file, or pass -p keep {labels.name!r} if each is a class as it stands."
    written = labels.value_counts().index.to_series().astype(str)
    words = written.str.strip().str.lower()
    if (
        "NA" in written
        and written.drop(["NA", "NO", "OK"], errors="ignore").str.fullmatch("[A-Z]{2}").any()
    ):
        raise ValueError(
            f"'NA' in the target {labels.name!r} could be a gap or a code like the others. "
            f'{remedy} For a gap, pass -p read "{{missing: [NA]}}".'
        )
    tidy: dict[str, str] = {}
    for word, spellings in written.groupby(words):
        if word not in NO_LABEL:
            if not same_word(spellings.tolist()):
                both = listed(spellings.tolist())
                raise ValueError(f"In the target {labels.name!r}, are {both} one class? {remedy}")
            tidy |= dict.fromkeys(spellings, spellings.iloc[0])
    return labels.astype(object).map(tidy)


def _classes(labels: pd.Series, as_written: bool) -> np.ndarray:
    try:
        classes, codes = encode_target(labels.convert_dtypes().tolist(), len(labels))
    except ValueError as error:
        raise ValueError(f"The target {labels.name!r} does not hold classes. {error}") from None
    numbered = choose_parser(Table(labels.to_frame()), str(labels.name)) != "labels"
    most = MAX_NUMBERED_CLASSES if numbered else max(10, len(labels) / 5)
    if len(classes) > most and not as_written:
        raise ValueError(
            f"The target {labels.name!r} has {len(classes)} values in {len(labels):,} rows, which "
            "looks like a quantity or an identifier. This report predicts classes; if these are "
            f"classes, pass -p keep {labels.name!r}."
        )
    return classes[codes]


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
    y = pd.factorize(rows.y)[0]
    groups = np.arange(len(y)) if rows.groups is None else pd.factorize(rows.groups)[0]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        given = None if rows.groups is None else groups
        fold = assign_folds(folds, y, given, np.arange(len(y)), np.random.default_rng(seed))
    confined = pd.Series(fold).groupby(y).transform("nunique").to_numpy() == 1
    fold[np.isin(groups, groups[confined])] = -1
    if fold.max() < 0:
        raise ValueError("No rows can be held out: each class lies in too few rows or groups")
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
            "No rows can be held out: there must be earlier rows of two classes, and later rows "
            "from other groups"
        )
    return splits
