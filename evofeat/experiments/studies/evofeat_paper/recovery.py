"""Whether evolved formulas find the columns that DIGEN's generating formulas depend on."""

import ast
import json
import re
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from evofeat.experiments.analysis.results import Study
from evofeat.experiments.analysis.tables import captioned, label
from evofeat.experiments.datasets import manifest
from evofeat.experiments.running.protocol import TOP_FORMULAS

#: A column matters if drawing it afresh changes the class of at least this share of the rows.
MATTERS = 0.01

_FUNCTIONS: dict[str, Callable[..., np.ndarray]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "safeDiv": np.divide,  # no divisor in the 40 formulas is ever zero
    "min": np.minimum,
    "max": np.maximum,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}


def _evaluate(node: ast.expr, X: np.ndarray) -> np.ndarray:
    match node:
        case ast.Call(func=ast.Name(id=name), args=args):
            return _FUNCTIONS[name](*(_evaluate(arg, X) for arg in args)).astype(float)
        case ast.Name(id=name):
            return X[:, int(name.removeprefix("X"))]
        case _:
            return np.full(len(X), float(ast.literal_eval(node)))


def true_classes(formula: str, X: np.ndarray) -> np.ndarray:
    """The classes that a DIGEN formula gives rows: the upper half of its values, and the rest."""
    values = _evaluate(ast.parse(formula, mode="eval").body, X)
    splits = (values > np.median(values), values >= np.median(values))
    return min(splits, key=lambda upper: abs(upper.mean() - 0.5))


@cache
def true_columns(formula: str) -> frozenset[str]:
    """The columns that a DIGEN formula depends on, which can be fewer than it mentions."""
    X, fresh = np.random.default_rng(0).normal(size=(2, 5000, 10))
    classes = true_classes(formula, X)
    return frozenset(
        f"X{j}"
        for j in range(10)
        if (true_classes(formula, np.where(np.arange(10) == j, fresh, X)) != classes).mean()
        >= MATTERS
    )


def columns(formula: str) -> frozenset[str]:
    """The DIGEN columns, X0 to X9, that an evolved formula mentions."""
    return frozenset(re.findall(r"\bX\d\b", formula))


def recovered(dataset: str, formulas: list[str]) -> dict[str, bool]:
    """Three tests of a run's top formulas."""
    truth = true_columns(manifest().at[dataset, "true_formula"])
    used = [columns(formula) for formula in formulas]
    return {
        "first formula exact": used[:1] == [truth],
        "a top formula exact": truth in used,
        "exact together": truth == frozenset().union(*used),
    }


def recovery(study: Study) -> pd.DataFrame:
    """How often each method's top formulas pass those tests, on the DIGEN runs that all share."""
    study = study.only(manifest()["true_formula"].dropna().index)
    methods = study.ranked_methods()
    shared = study.shared(*methods).index
    rows = {}
    for method in methods if len(shared) else []:
        stored = study.attempts(method).set_index(["dataset", "seed"]).loc[shared, "formulas"]
        tests = [recovered(name, json.loads(text)) for (name, _), text in stored.items()]
        by_dataset = pd.DataFrame(tests, index=shared).groupby("dataset")
        rows[label(method)] = {
            **(100 * by_dataset.mean().mean()).round(1).add_suffix(" %"),
            "datasets": f"{by_dataset.ngroups} of {len(study.datasets)}",
            "seeds": study.seeds(*methods),
        }
    caption = (
        "Share of DIGEN runs that recover the true columns: those whose redrawing changes the "
        f"class of at least {MATTERS:.0%} of rows. A formula is exact if it mentions all of them "
        f"and no other. The top formulas, the {TOP_FORMULAS} most important, are exact "
        "together if that is so of them taken as one, as when a rule is spread over several. The "
        "right columns do not prove the right formula. Nothing is tuned."
    )
    return captioned(rows, "method", caption, study.note)
