"""Compares models with and without constructed features, on rows that none of them has seen."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from statsmodels.regression.linear_model import OLS
from threadpoolctl import threadpool_limits

from evofeat.baselines import LightGBM, logistic
from evofeat.report.rows import Rows, Split, make_splits
from evofeat.tables.encoding import cross_fit
from evofeat.tables.schema import find_inputs
from evofeat.tables.table import Table
from evofeat.tables.target import class_target

TUNING_ROWS = 20_000
PENALTIES = (0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0, 100.0)  # values of C
TREE_SHAPES = ({"num_leaves": 4, "min_data_in_leaf": 5}, {"num_leaves": 31, "min_data_in_leaf": 20})
FLOOR = 1e-4  # under a probability, so that one confident mistake cannot decide a comparison

GUESS, LINEAR, BOOSTED, EVOFEAT = "class shares alone", "logistic regression", "LightGBM", "EvoFeat"
RAW = (LINEAR, BOOSTED)
CONSTRUCTED = (f"{LINEAR} + formulas", f"{BOOSTED} + formulas", EVOFEAT)
GAIN_LEVEL = 0.99  # of the intervals for gains, since six are looked at


def predict_all(model: Any, train: Rows, test: pd.DataFrame, seed: int) -> dict[str, np.ndarray]:
    """Each model's probabilities for `test`. `model` is an EvoFeatClassifier fitted on `train`.

    The others are tuned and fitted here, on the same encoded columns that it had.
    """
    y = np.unique(train.y, return_inverse=True)[1]
    tables = [Table(X[model.feature_names_in_]) for X in (train.X, test)]
    target = class_target(tables[0], train.y, groups=train.groups, cv=model.cv)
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
    wider = [np.hstack(pair) for pair in zip(raw, (seen, new), strict=True)]

    inner = _tuning_splits(train, seed)
    predictions = {GUESS: np.tile(np.bincount(y) / len(y), (len(test), 1))}
    for names, (X, X_test) in ((RAW, raw), (CONSTRUCTED[:2], wider)):
        for name, tuned in zip(names, (_tuned_logistic, _tuned_booster), strict=True):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # from the weakest penalties
                predictions[name] = tuned(X, y, inner, seed).fit(X, y).predict_proba(X_test)
    return predictions | {EVOFEAT: model.predict_proba(test)}


def _tuning_splits(train: Rows, seed: int) -> list[Split]:
    splits, rng = [], np.random.default_rng(seed)
    try:
        folds = make_splits(train, seed, folds=3)
    except ValueError:  # too few moments to tune on later ones
        folds = make_splits(train._replace(time=None), seed, folds=3)
    for fit, check in folds:
        if len(fit) > TUNING_ROWS:
            fit = rng.choice(fit, TUNING_ROWS, replace=False)
        absent = ~np.isin(train.y, train.y[fit])  # every model must know every class
        first = np.flatnonzero(absent)[np.unique(train.y[absent], return_index=True)[1]]
        fit = np.union1d(fit, first)
        splits.append((fit, rng.permutation(check)[:TUNING_ROWS]))
    return splits


def _losses(probabilities: np.ndarray, y: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(probabilities[np.arange(len(y)), y], FLOOR))


def _tuned_logistic(X: np.ndarray, y: np.ndarray, splits: list[Split], seed: int) -> Any:
    def loss(C: float) -> float:
        models = (logistic(seed, C=C, max_iter=300).fit(X[fit], y[fit]) for fit, _ in splits)
        return _validation_loss(list(models), X, y, splits)

    with threadpool_limits(1):  # on these small products, BLAS's threads mostly wait for each other
        return logistic(seed, C=min(PENALTIES, key=loss), max_iter=1000)


def _tuned_booster(X: np.ndarray, y: np.ndarray, splits: list[Split], seed: int) -> Any:
    trials = []
    for shape in TREE_SHAPES:
        options: dict[str, Any] = {"learning_rate": 0.08, "feature_fraction": 0.7, **shape}
        options["lambda_l2"] = 1.0
        models = [
            LightGBM(seed, 1000, 30, **options).fit(X[fit], y[fit], (X[check], y[check]))
            for fit, check in splits
        ]
        rounds = round(1.2 * np.mean([model.rounds_ for model in models]))  # for the extra rows
        trials.append((_validation_loss(models, X, y, splits), LightGBM(seed, rounds, **options)))
    return min(trials, key=lambda trial: trial[0])[1]


def _validation_loss(models: list[Any], X: np.ndarray, y: np.ndarray, splits: list[Split]) -> float:
    pairs = zip(models, splits, strict=True)
    return sum(
        _losses(model.predict_proba(X[check]), y[check]).sum() for model, (_, check) in pairs
    )


class Comparison:
    """Pools the predictions for the test rows of some splits.

    Intervals treat those rows, or their groups, as a sample. They leave out how much a model would
    change with other training rows.
    """

    def __init__(
        self, rows: Rows, splits: Sequence[Split], predictions: Sequence[dict[str, np.ndarray]]
    ) -> None:
        tested = np.concatenate([test for _, test in splits])
        self.rows = len(tested)
        y = np.unique(rows.y, return_inverse=True)[1][tested]
        self._units = tested if rows.groups is None else pd.factorize(rows.groups[tested])[0]
        self._classes = pd.get_dummies(y).to_numpy(float)
        classes = np.unique(rows.y)

        def widen(p: np.ndarray, train: np.ndarray) -> np.ndarray:
            """A class that first occurs after the training rows has no chance."""
            return (
                p
                if p.shape[1] == len(classes)
                else p @ (np.unique(rows.y[train])[:, None] == classes)
            )

        parts = list(zip(predictions, splits, strict=True))
        pooled = {
            name: np.vstack([widen(part[name], train) for part, (train, _) in parts])
            for name in predictions[0]
        }
        self._losses = {name: _losses(p, y) for name, p in pooled.items()}
        # Dividing by the class shares gives the decision that suits balanced accuracy. The floor
        # keeps a class of a few stray rows from winning everywhere.
        shares = np.maximum(pooled[GUESS], 10 / len(rows.y))
        shares[:, ~np.isin(np.arange(shares.shape[1]), y)] = np.inf
        self._hits = {name: (p / shares).argmax(axis=1) == y for name, p in pooled.items()}

    def scores(self) -> pd.DataFrame:
        """Each model's log loss and balanced accuracy, with 95% intervals."""
        table = {}
        for name in (GUESS, *RAW, *CONSTRUCTED):
            accuracy = self._mean(self._hits[name].astype(float), 0.95, self._classes)
            table[name] = [
                *np.maximum(self._mean(self._losses[name], 0.95), 0),
                *accuracy.clip(0, 1),
            ]
        columns = ["log loss", "loss from", "loss to", "balanced accuracy", "from", "to"]
        return pd.DataFrame.from_dict(table, orient="index", columns=columns).rename_axis("model")

    def gains(self) -> pd.DataFrame:
        """The fall in log loss from each raw-column model to each one with formulas, paired."""
        pairs = [(name, rival) for rival in RAW for name in CONSTRUCTED]
        index = pd.MultiIndex.from_tuples(pairs, names=["model", "against"])
        return pd.DataFrame([self._gain(*pair) for pair in pairs], index, ["gain", "from", "to"])

    def verdict(self) -> tuple[str, str]:
        """Whether construction helps: a headline, and the reason."""
        loss = {name: losses.mean() for name, losses in self._losses.items()}
        raw, built = (min(names, key=loss.__getitem__) for names in (RAW, CONSTRUCTED))
        winners = [name for name in CONSTRUCTED if all(self._beats(name, rival) for rival in RAW)]
        built = min(winners, key=loss.__getitem__, default=built)
        gain, low, high = self._gain(built, raw)
        reason = (
            f"On {self.rows:,} held-out rows, {built} has a log loss of {loss[built]:.3f}, against "
            f"{loss[raw]:.3f} for the better model on the raw columns, {raw}: a gain of "
            f"{gain:+.3f} ({GAIN_LEVEL:.0%} interval {low:+.3f} to {high:+.3f})."
        )
        if not any(self._beats(name, GUESS) for name in RAW + CONSTRUCTED):
            return "No model clearly beats guessing, with or without construction.", reason
        if winners:
            return "Construction helps on this table.", reason
        if self._beats(CONSTRUCTED[0], LINEAR):
            headline = (
                f"The formulas help {LINEAR}, but nothing clearly beats {BOOSTED} without them."
            )
            return headline, reason
        if gain > 0:
            return "Construction does not clearly help: its lead could be chance.", reason
        return f"Construction does not help on this table. Use {raw} on the raw columns.", reason

    def _beats(self, name: str, rival: str) -> bool:
        return self._gain(name, rival)[1] > 0

    def _gain(self, name: str, rival: str) -> np.ndarray:
        return self._mean(self._losses[rival] - self._losses[name], GAIN_LEVEL)

    def _mean(self, values: np.ndarray, level: float, strata: Any = None) -> np.ndarray:
        """The mean (of the strata's means) and its interval, from cluster-robust errors."""
        strata = np.ones((len(values), 1)) if strata is None else strata
        fit = OLS(values, strata).fit(
            cov_type="cluster", cov_kwds={"groups": self._units}, use_t=True
        )
        test = fit.t_test(np.full(strata.shape[1], 1 / strata.shape[1]))
        return np.array([test.effect[0], *test.conf_int(1 - level)[0]])
