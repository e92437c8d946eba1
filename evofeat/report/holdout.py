"""Tunes the baselines, and has every model predict rows that none of them has seen."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from evofeat.report.rows import Rows, Split, make_splits
from evofeat.report.tasks import Task
from evofeat.tables.encoding import cross_fit
from evofeat.tables.schema import find_inputs
from evofeat.tables.table import Table

TUNING_ROWS = 20_000
TREE_SHAPES = ({"num_leaves": 4, "min_data_in_leaf": 5}, {"num_leaves": 31, "min_data_in_leaf": 20})

BOOSTED, EVOFEAT, EQUATION = "LightGBM", "EvoFeat", "one equation"


def with_formulas(baseline: str) -> str:
    return f"{baseline} + formulas"


def predict_all(
    equation: Any, model: Any, train: Rows, test: pd.DataFrame, seed: int
) -> dict[str, np.ndarray]:
    """Each model's predictions for `test`, given an equation and an ensemble fitted on `train`.

    The others are tuned and fitted here, on the same encoded columns that the ensemble had.
    """
    task = train.task
    y = task.encode(train.y)
    tables = [Table(X[model.feature_names_in_]) for X in (train.X, test)]
    target = model._target(tables[0], train.y, groups=train.groups)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The text columns")  # the model has said so
        inputs = find_inputs(tables[0], target)
    tables[0] = cross_fit(tables[0], inputs, target)
    if not inputs:
        raise ValueError("No column varies among the training rows, so there is nothing to learn")
    raw = [np.column_stack([table.read(wanted) for wanted in inputs]) for table in tables]
    raw[1] = raw[1].clip(raw[0].min(axis=0), raw[0].max(axis=0))  # as the model does
    seen = model._training_features(train.X, train.y, groups=train.groups)
    new = np.asarray(model.transform(test))
    new = new.clip(seen.min(axis=0), seen.max(axis=0))  # or one quotient could swamp a linear model
    built = np.flatnonzero(model.formulas_["size"] > 1)  # a column twice only eases its penalty
    wider = [np.hstack([X, more[:, built]]) for X, more in zip(raw, (seen, new), strict=True)]

    inner = _tuning_splits(train, seed)
    predictions = {task.guess: task.constant(y, len(test))}
    for label, (X, X_test) in ((str, raw), (with_formulas, wider)):
        for name, tuned in ((task.linear, _tuned_linear), (BOOSTED, _tuned_booster)):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # from the weakest penalties
                baseline = tuned(task, X, y, inner, seed).fit(X, y)
            predictions[label(name)] = task.predict(baseline, X_test)
    ours = {EVOFEAT: model, EQUATION: equation}
    return predictions | {name: task.predict(one, test) for name, one in ours.items()}


def _tuning_splits(train: Rows, seed: int) -> list[Split]:
    splits, rng, strata = [], np.random.default_rng(seed), train.task.strata(train.y)
    try:
        folds = make_splits(train, seed, folds=3)
    except ValueError:  # too few moments to tune on later ones
        folds = make_splits(train._replace(time=None), seed, folds=3)
    for fit, check in folds:
        if len(fit) > TUNING_ROWS:
            fit = rng.choice(fit, TUNING_ROWS, replace=False)
        absent = ~np.isin(strata, strata[fit])  # every model must know every class
        first = np.flatnonzero(absent)[np.unique(strata[absent], return_index=True)[1]]
        fit = np.union1d(fit, first)
        splits.append((fit, rng.permutation(check)[:TUNING_ROWS]))
    return splits


def _tuned_linear(task: Task, X: np.ndarray, y: np.ndarray, splits: list[Split], seed: int) -> Any:
    def loss(penalty: float) -> float:
        models = [task.linear_model(seed, penalty).fit(X[fit], y[fit]) for fit, _ in splits]
        return _validation_loss(task, models, X, y, splits)

    with threadpool_limits(1):  # on these small products, BLAS's threads mostly wait for each other
        return task.linear_model(seed, min(task.penalties, key=loss))


def _tuned_booster(task: Task, X: np.ndarray, y: np.ndarray, splits: list[Split], seed: int) -> Any:
    trials = []
    for shape in TREE_SHAPES:
        options: dict[str, Any] = {"learning_rate": 0.08, "feature_fraction": 0.7, **shape}
        options["lambda_l2"] = 1.0
        models = [
            task.booster(seed, 1000, 30, **options).fit(X[fit], y[fit], (X[check], y[check]))
            for fit, check in splits
        ]
        rounds = round(1.2 * np.mean([model.rounds_ for model in models]))  # for the extra rows
        loss = _validation_loss(task, models, X, y, splits)
        trials.append((loss, task.booster(seed, rounds, **options)))
    return min(trials, key=lambda trial: trial[0])[1]


def _validation_loss(
    task: Task, models: list[Any], X: np.ndarray, y: np.ndarray, splits: list[Split]
) -> float:
    pairs = zip(models, splits, strict=True)
    return sum(task.losses(task.predict(m, X[check]), y[check]).sum() for m, (_, check) in pairs)
