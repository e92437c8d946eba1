"""Finds the columns of a user's table that name a row or give away its target."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from evofeat.report.tasks import CLASSES, FOLDS, STRATUM_ROWS, Task
from evofeat.tables.kinds import choose_parser
from evofeat.tables.table import Table

MIN_DISTINCT = 15  # values, for a column to count as an identifier
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key|index|serial)$|^id[\W_])|[a-z]I[dD]$")


def screen(
    X: pd.DataFrame, y: np.ndarray, keep: Collection[str] = (), task: Task = CLASSES
) -> pd.DataFrame:
    """One row for each doubtful column: `finding`, `evidence`, and whether it is `used`.

    Give it training rows only. Columns in `keep` are reported but used all the same.
    """
    labels = pd.Series(task.strata(y)).sample(frac=1, random_state=0)
    labels = labels[labels.map(labels.value_counts()) >= FOLDS]  # a stray label would hide a leak
    sample = labels.groupby(labels).head(STRATUM_ROWS).index.to_numpy()
    table, found = Table(X), {}
    for name, column in X.items():
        if (parser := choose_parser(table, str(name))) == "seconds":
            column = pd.Series(pd.to_timedelta(table.parse(str(name), parser), "s"))
        elif parser in ("numerals", "dates"):
            column = pd.Series(table.parse(str(name), parser))
        if evidence := _identifies(str(name), column.dropna()):
            found[name] = "identifier", evidence, name in keep
        elif leak := _gives_away(column.iloc[sample], y[sample], task):
            found[name] = *leak, leak[0] == "possible leak" or name in keep
    flags = pd.DataFrame.from_dict(found, orient="index", columns=["finding", "evidence", "used"])
    return flags.astype({"used": bool}).rename_axis("column")


def usable(X: pd.DataFrame, flags: pd.DataFrame) -> list[str]:
    """The columns that `screen` did not rule out."""
    columns = X.columns.drop(flags.index[~flags["used"]]).tolist()
    if not columns:
        raise ValueError(
            f"Every column looks like an identifier or a leak: {flags['finding'].to_dict()}. "
            "Name those that are neither in the parameter `keep`."
        )
    return columns


def _identifies(name: str, values: pd.Series) -> str | None:
    distinct = values.nunique()
    whole = values.dtype.kind in "iuf" and (values % 1 == 0).all()
    if distinct < MIN_DISTINCT or not (whole or values.dtype.kind == "O"):
        return None
    if whole and distinct == len(values) > (values.max() - values.min()) / 2:
        return "it counts the rows"
    if not whole and distinct > 0.9 * len(values):
        kind = pd.api.types.infer_dtype(values)
        if kind in ("string", "categorical", "bytes"):
            return "nearly every row has its own text"
    if _ID_NAME.search(name):
        if distinct == len(values):
            return "it is named like one, and no value repeats"
        return "it is named like one; its values repeat, so consider passing it as groups"
    return None


def _gives_away(column: pd.Series, y: np.ndarray, task: Task) -> tuple[str, str] | None:
    """Judges the column by its ranks, with gaps as a value."""
    if len(set(y)) < 2:
        return None
    ordered = column.dtype.kind in "iufbmM"
    codes = pd.factorize(column, sort=ordered)[0].astype(np.float32)
    score, evidence = task.gives_away(codes, ordered, y)
    if evidence is None:
        return None
    return "probable leak" if score >= task.leak else "possible leak", evidence
