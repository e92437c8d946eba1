"""Finds the columns of a user's table that name a row or give away its label."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from sklearn.metrics import recall_score
from sklearn.tree import DecisionTreeClassifier

from evofeat.experiments.splits import FOLDS, deal_folds

LEAK, SUSPECT = 0.98, 0.9  # balanced accuracy from one column alone
MIN_DISTINCT = 15  # values, for a column to count as an identifier
MAX_ROWS = 5_000  # on which a column's accuracy is measured
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key|index|serial)$|^id[\W_])|[a-z]I[dD]$")


def screen(X: pd.DataFrame, y: np.ndarray, keep: Collection[str] = ()) -> pd.DataFrame:
    """One row for each doubtful column: `finding`, `evidence`, and whether it is `used`.

    Give it training rows only. Columns in `keep` are reported but used all the same.
    """
    sample = np.random.default_rng(0).permutation(len(y))[:MAX_ROWS]
    found = {}
    for name, column in X.items():
        if evidence := _identifies(str(name), column.dropna()):
            found[name] = "identifier", evidence, name in keep
        elif (score := _accuracy_alone(column.iloc[sample], y[sample])) >= SUSPECT:
            evidence = f"alone it predicts the target with balanced accuracy {score:.2f}"
            finding = "probable leak" if score >= LEAK else "possible leak"
            found[name] = finding, evidence, score < LEAK or name in keep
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


def _accuracy_alone(column: pd.Series, y: np.ndarray) -> float:
    """Cross-validated balanced accuracy of a tree on the column's ranks, with gaps as a value."""
    classes, y = np.unique(y, return_inverse=True)
    ordered = column.dtype.kind in "iufbmM"
    x = pd.factorize(column, sort=ordered)[0].astype(np.float32)[:, None]
    leaves = 2 * len(classes) if ordered else None
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, class_weight="balanced", random_state=0)
    fold, predicted = deal_folds(y, 0), np.zeros_like(y)
    for held_out in (fold == number for number in range(FOLDS)):
        if held_out.any():
            predicted[held_out] = tree.fit(x[~held_out], y[~held_out]).predict(x[held_out])
    tested = np.unique(y[fold >= 0])
    if len(tested) < 2:
        return 0.0
    return recall_score(y[fold >= 0], predicted[fold >= 0], labels=tested, average="macro")
