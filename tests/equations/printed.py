"""Evaluates `equation_` as a reader would: from its text alone, with nothing of the package's."""

import ast
import re

import numpy as np
import pandas as pd

FUNCTIONS = {
    "abs": np.abs, "sqrt": np.sqrt, "ln": np.log, "sin": np.sin, "cos": np.cos,
    "max": np.maximum, "min": np.minimum,
    "fill": lambda x, median: x.fillna(median),
    "clip": lambda x, low, high: x.clip(low, high),
    "nullif": lambda x, *markers: x.mask(x.isin(markers)),
    "missing": lambda x: x.isna() * 1.0,
    "days": lambda x: (x - pd.Timestamp("1970")) / pd.Timedelta(days=1),
    "weekday": lambda x: x.dt.day_of_week,
    "month": lambda x: x.dt.month, "hour": lambda x: x.dt.hour,
}  # fmt: skip
_NAME = r"`((?:[^`]|``)*)`"


def as_printed(column):
    if column.dtype == "category":
        return column.astype(str)
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    return column.astype(float) if column.dtype.kind in "fiub" else column


class Indicators(ast.NodeTransformer):
    """A comparison is 1 or 0. NumPy would add two booleans with `or`."""

    def visit_Compare(self, node):
        return ast.BinOp(ast.Constant(1.0), ast.Mult(), self.generic_visit(node))


def printed_predictions(model, X):
    """The probabilities or the numbers that the text gives."""
    columns = {str(name): as_printed(column) for name, column in X.items()}
    text = re.sub(_NAME, lambda m: f"_[{m[1].replace('``', '`')!r}]", model.equation_)
    lines = text.replace("\n    ", " ").split("\n")
    bounds = lines.pop().split(" <= ") if " <= " in lines[-1] else None
    names = {"_": columns, **columns, **FUNCTIONS}
    sums = [Indicators().visit(ast.parse(line.partition(" = ")[2])) for line in lines]
    values = [np.zeros(len(X)) + eval(ast.unparse(total), names) for total in sums]
    if bounds:
        values = np.exp(values[0]) if text.startswith("ln(") else values[0]
        return np.clip(np.asarray(values), float(bounds[0]), float(bounds[-1]))
    scores = np.column_stack([np.zeros(len(X))] * text.startswith("log_odds") + values)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
