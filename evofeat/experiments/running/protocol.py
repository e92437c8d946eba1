"""One run: split a dataset, tune and fit a method on the training rows, score it on the rest."""

import json
import platform
import traceback
import warnings
from dataclasses import asdict, dataclass, field
from functools import cache, partial
from importlib import import_module, metadata
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.metrics import r2_score, roc_auc_score
from threadpoolctl import threadpool_limits

import evofeat
from evofeat.experiments.datasets import (
    Dataset,
    load_dataset,
    manifest,
    real_tables,
    score_of,
    srbench_sets,
)
from evofeat.experiments.keys import as_json
from evofeat.experiments.methods import Method
from evofeat.experiments.methods.constructors import Constructor
from evofeat.experiments.methods.sizes import size_of
from evofeat.experiments.methods.tuning import Race, Trial, balanced_accuracy, cpu_seconds, tune
from evofeat.experiments.splits import split_rows, srbench_rows
from evofeat.experiments.store import Row
from evofeat.tables.encoding import cross_fit
from evofeat.tables.schema import find_inputs
from evofeat.tables.table import Table
from evofeat.tables.target import class_target

#: Part of every key. Raise it when a change to the splits or the scores alters results.
PROTOCOL = 1
#: How many of EvoFeat's formulas a run on DIGEN keeps.
TOP_FORMULAS = 5

_LIBRARIES = (
    "evofeat numpy scipy scikit-learn numba optuna lightgbm xgboost xgboost-cpu catboost "
    "interpret-core imodels"
)


@dataclass
class Tuned:
    """A method's final model, and how it was chosen."""

    model: Any
    parameters: dict[str, Any]
    trials: list[Trial] = field(default_factory=list)
    timed_out: bool = False


def fit_method(method: Method, X: Any, y: np.ndarray, seed: int, tuner: str = "optuna") -> Tuned:
    """Tune the method if it has a space, then fit it on all of `X`. Labels are 0 to C - 1."""
    build = partial(method.build, seed, **method.settings)
    if not method.space:
        model = build().fit(X, y)
        if isinstance(model, Constructor):
            return Tuned(model, model.chosen_, timed_out=model.timed_out_)
        return Tuned(model, {})
    race = Race(build, X, y, seed, method.validation_rows)
    tune(race, method.space, method.budget, tuner, seed, method.max_seconds)
    parameters = race.winner() | dict(method.refit)
    model = build(**parameters).fit(X, y)
    return Tuned(model, parameters, race.trials, len(race.trials) < method.budget)


def run_once(
    dataset: str,
    name: str,
    method: Method,
    seed: int,
    tuner: str = "optuna",
    registered: Dataset | None = None,
) -> Row:
    """Return a run's row and details. A method that raises gives a row with status "failed".

    Missing data or libraries are the machine's fault, not the method's: those errors propagate.
    A `registered` table comes with its run, since a worker in another process cannot load it.
    """
    frame, labels = registered or load_dataset(dataset)
    score = score_of(dataset)
    train, test = split_dataset(dataset, labels, seed)
    classes = pd.Index([] if score == "r2" else np.unique(labels.iloc[train]))
    y = labels.to_numpy(float) if score == "r2" else classes.get_indexer(labels)
    X_train, X_test = frame.iloc[train], frame.iloc[test]
    if method.kind not in ("evofeat", "rival"):
        X_train, X_test = as_numbers(X_train, X_test, y[train])
    # An equation on a real table is kept to be read, so it gets the target's name and classes.
    named = method.kind == "evofeat" and dataset in real_tables().index
    warm_up(method)

    row = {"dataset": dataset, "method": name, "seed": seed}
    row |= dict.fromkeys(["balanced_accuracy", "log_loss", "fit_seconds"])
    row |= {"status": "failed", "trials": 0, "formulas": None, "reliability": None, "error": None}
    details: dict[str, Any] = {"versions": _versions(), "classes": classes.tolist()}
    # On small tables, scikit-learn's checks of our own settings would be a third of the time.
    unchecked = config_context(skip_parameter_validation=method.kind == "classical")
    with threadpool_limits(1), unchecked, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # tuning tries settings that do not converge
        start = cpu_seconds()
        try:
            try:
                fitted = fit_method(
                    method, X_train, labels.iloc[train] if named else y[train], seed, tuner
                )
            finally:
                row["fit_seconds"] = round(cpu_seconds() - start, 3)
            if score == "r2":
                predicted, probabilities = np.ravel(fitted.model.predict(X_test)), None
                row["r2"] = round(r2_score(y[test], predicted), 6)
            else:
                predicted, probabilities = _predict(fitted.model, X_test)
                predicted = classes.get_indexer(predicted) if named else predicted
                row |= _scores(y[test], predicted, probabilities)
            if score == "auc" and probabilities is not None:
                row["auc"] = round(auc(y[test], probabilities), 6)
            if method.kind in ("evofeat", "rival"):
                row["size"] = size_of(fitted.model)
            if named:
                row["equation"] = getattr(fitted.model, "equation_", None)
            if method.kind == "evofeat" and manifest()["suite"].get(dataset) == "digen":
                top = fitted.model.formulas_["formula"].head(TOP_FORMULAS)
                row["formulas"] = json.dumps(top.tolist(), ensure_ascii=False)
            if method.reliability and probabilities is not None:
                row["reliability"] = json.dumps(
                    reliability(y[test], probabilities), separators=(",", ":")
                )
        except ImportError:
            raise
        except Exception as error:
            row["error"] = f"{type(error).__name__}: {str(error).strip()}".splitlines()[0][:200]
            return row | {"details": details | {"traceback": traceback.format_exc()}}

    row |= {"status": "timeout" if fitted.timed_out else "ok", "trials": len(fitted.trials)}
    details |= {
        "tuner": tuner if method.space else None,
        "parameters": as_json(fitted.parameters),
        "trials": [as_json(asdict(trial)) for trial in fitted.trials],
        "test_rows": test,
        "predicted": predicted,
        "probabilities": probabilities if probabilities is None else probabilities.round(6),
    }
    return row | {"details": details}


def split_dataset(dataset: str, target: pd.Series, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the training rows and the test rows that every method gets."""
    if dataset in srbench_sets().index:
        return srbench_rows(len(target), seed)
    strata = np.zeros(len(target)) if score_of(dataset) == "r2" else target.to_numpy()
    return split_rows(strata, seed)


def as_numbers(train: pd.DataFrame, test: pd.DataFrame, y: np.ndarray) -> list[np.ndarray]:
    """Both parts as arrays. Text, dates and gaps are encoded as EvoFeat does, learnt on `train`."""
    parts = train, test
    numeric = all(dtype.kind in "fiub" for dtype in train.dtypes)
    if numeric and all(np.isfinite(part.to_numpy(float, na_value=np.nan)).all() for part in parts):
        return [np.ascontiguousarray(part, dtype=float) for part in parts]
    table = Table(train)
    target = class_target(table, y)
    inputs = find_inputs(table, target)
    tables = cross_fit(table, inputs, target), Table(test)
    return [np.column_stack(list(map(each.read, inputs))) for each in tables]


def _predict(model: Any, X: Any) -> tuple[np.ndarray, np.ndarray | None]:
    probabilities = None
    if hasattr(model, "predict_proba"):
        probabilities = np.asarray(model.predict_proba(X), dtype=float)
        if not np.isfinite(probabilities).all():
            raise ValueError("The model's probabilities are not finite.")
        if not hasattr(model, "predict"):
            return probabilities.argmax(axis=1), probabilities
    return np.ravel(model.predict(X)), probabilities


def _scores(y: np.ndarray, predicted: np.ndarray, probabilities: np.ndarray | None) -> Row:
    scores = {"balanced_accuracy": round(balanced_accuracy(y, predicted), 6)}
    if probabilities is not None:
        chance = probabilities[np.arange(len(y)), y].clip(1e-15)
        scores["log_loss"] = round(float(np.mean(np.log(1 / chance))), 6)
    return scores


def auc(y: np.ndarray, probabilities: np.ndarray) -> float:
    """The area under the ROC curve of each class in `y` against the rest, averaged."""
    return float(np.mean([roc_auc_score(y == c, probabilities[:, c]) for c in np.unique(y)]))


def reliability(y: np.ndarray, probabilities: np.ndarray) -> list[list[float]]:
    """By tenths of the likeliest class's probability: the rows, its sum, and the rows right."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == y
    tenth = np.minimum(10 * confidence, 9).astype(int)
    rows, claimed, correct = (np.bincount(tenth, part) for part in (None, confidence, right))
    return [[int(rows[b]), round(claimed[b], 2), int(correct[b])] for b in np.flatnonzero(rows)]


def warm_up(method: Method) -> None:
    """Import and compile before the clock starts, and before thread pools are limited."""
    for module in method.needs + (("optuna",) if method.space else ()):
        import_module(module)
    if method.kind == "evofeat":
        _compile(type(method.estimator()).__name__)
    if method.kind == "deep":
        import_module("torch._dynamo")  # the first optimiser imports it, which takes seconds


@cache
def _compile(name: str) -> None:
    estimator = getattr(evofeat, name)
    X = np.random.RandomState(0).normal(size=(30, 3))
    estimator(population_size=12, generations=1, random_state=0, n_jobs=1).fit(X, np.arange(30) % 3)


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "machine": platform.machine()}
    for library in [*_LIBRARIES.split(), "torch"]:
        for found in metadata.distributions(name=library):
            versions.setdefault(library, found.version)
    return versions
