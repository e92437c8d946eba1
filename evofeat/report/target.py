"""Reads the target column of a user's table, as classes or as numbers."""

import json
import shlex
from typing import Any

import numpy as np
import pandas as pd

from evofeat.report.tasks import CLASSES, NUMBERS, TASKS, Task
from evofeat.tables.kinds import choose_parser
from evofeat.tables.levels import same_word
from evofeat.tables.names import check_names
from evofeat.tables.quantities import find_wild
from evofeat.tables.readers import clip
from evofeat.tables.table import Table, listed
from evofeat.tables.target import MAX_CLASSES, encode_target

FEW_NUMBERS = 12  # a target of no more whole numbers than this is taken for classes
LONG_RUN = 30  # and a close run of more than this, such as ages, for a quantity
NO_LABEL = ("na", "n/a", "n.a.", "nan", "null", ".")


def setting(name: str, value: Any) -> str:
    """How to set a parameter of the notebook, in its first cell or on the command line."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"{name} = {value!r} (papermill: -p {name} {shlex.quote(text)})"


def read_target(column: pd.Series, task: str | None, as_written: bool) -> tuple[pd.Series, Task]:
    """The target of the rows that have one, and the task: the one named, or else the evident one.

    Unless `as_written`, spellings of one class are merged, and a wild number counts as a gap.
    """
    check_names("task", [] if task is None else [task], TASKS)
    column = (column if as_written else _tidy_labels(column)).dropna()
    if column.nunique() < 2:
        raise ValueError(f"The target {column.name!r} has fewer than two different values")
    numbers = _as_numbers(column, insist=task == NUMBERS.name)
    if TASKS.get(task or _evident_task(column, numbers)) is CLASSES:
        return _as_classes(column), CLASSES
    assert numbers is not None
    if not as_written:
        low, high, markers = find_wild(numbers.to_numpy())
        numbers = numbers[clip(numbers.to_numpy(), np.nan, low, high, *markers) == numbers]
    return numbers, NUMBERS


def _evident_task(column: pd.Series, numbers: pd.Series | None) -> str:
    count = column.nunique()
    many = count > min(MAX_CLASSES, max(10, len(column) / 5))
    if numbers is None:
        if many:
            raise ValueError(
                f"The target {column.name!r} has {count:,} values in {len(column):,} rows, which "
                f"looks like an identifier. If they are classes, set "
                f"{setting('task', CLASSES.name)}."
            )
        return CLASSES.name
    if many or column.dtype.kind == "m" or (column.dtype.kind == "f" and (numbers % 1).any()):
        return NUMBERS.name
    if count <= FEW_NUMBERS:
        return CLASSES.name
    if count > max(LONG_RUN, np.ptp(numbers) / 2) and numbers.min() not in (0, 1):
        return NUMBERS.name  # numbered classes start from 0 or 1, or lie far apart
    raise ValueError(
        f"The {count} values of the target {column.name!r} could be a quantity or numbered "
        f"classes. Set {setting('task', NUMBERS.name)} or {setting('task', CLASSES.name)}."
    )


def _as_numbers(column: pd.Series, insist: bool) -> pd.Series | None:
    table, name = Table(column.to_frame()), str(column.name)
    if (parser := choose_parser(table, name)) in ("numbers", "numerals", "seconds"):
        return pd.Series(table.parse(name, parser), column.index, float).dropna()
    if not insist:
        return None
    try:
        return column.astype(object).astype(float)
    except (ValueError, TypeError) as error:
        raise ValueError(f"Regression needs numbers in the target {name!r}: {error}") from None


def _as_classes(labels: pd.Series) -> pd.Series:
    if labels.dtype.kind == "f" and (labels % 1).any():  # such as half stars
        labels = labels.astype(str)
    try:
        classes, codes = encode_target(labels.convert_dtypes().tolist(), len(labels))
    except ValueError as error:
        raise ValueError(f"The target {labels.name!r} does not hold classes. {error}") from None
    return pd.Series(classes[codes], labels.index, classes.dtype)


def _tidy_labels(labels: pd.Series) -> pd.Series:
    """With NA as a gap, and Yes and yes under the commoner spelling."""
    if pd.api.types.infer_dtype(labels.astype(object)) != "string":
        return labels
    remedy = f"Mend the file or, if each is a class, set {setting('keep', [labels.name])}."
    written = labels.value_counts().index.to_series().astype(str)
    words = written.str.strip().str.lower()
    if (
        "NA" in written
        and written.drop(["NA", "NO", "OK"], errors="ignore").str.fullmatch("[A-Z]{2}").any()
    ):
        raise ValueError(
            f"'NA' in the target {labels.name!r} could be a gap or a code like the others. "
            f"{remedy} For a gap, set {setting('read', {'missing': ['NA']})}."
        )
    tidy: dict[str, str] = {}
    for word, spellings in written.groupby(words):
        if word not in NO_LABEL:
            if not same_word(spellings.tolist()):
                both = listed(spellings.tolist())
                raise ValueError(f"In the target {labels.name!r}, are {both} one class? {remedy}")
            tidy |= dict.fromkeys(spellings, spellings.iloc[0])
    return labels.astype(object).map(tidy)
