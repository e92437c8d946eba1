"""All that differs between a report on classes and one on numbers.

A prediction is (rows, classes) probabilities, or (rows,) numbers.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support, r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from evofeat import EvoFeatClassifier, EvoFeatRegressor, FormulaClassifier, FormulaRegressor
from evofeat.baselines import LightGBM, LightGBMRegressor, logistic, ridge
from evofeat.tables.rows import assign_folds

FLOOR = 1e-4  # under a probability, so that one confident mistake cannot decide a comparison
FOLDS = 5  # in which one column alone predicts the target
STRATUM_ROWS = 2_000  # of each class, on which it does so
SUSPECT = 0.9  # its score, from which it may be a leak

#: Given rows' values and one-hot strata, the mean of the strata's means, and its interval.
Mean = Callable[..., np.ndarray]


class Classes:
    name, loss, score, digits = "classification", "log loss", "balanced accuracy", ".3f"
    guess, linear = "class shares alone", "logistic regression"
    equation, ensemble, booster = FormulaClassifier, EvoFeatClassifier, LightGBM
    penalties = (0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0, 100.0)  # values of C
    leak = 0.98

    def summarise(self, y: np.ndarray) -> pd.DataFrame:
        return pd.Series(y, name="class").value_counts().to_frame("rows")

    def encode(self, y: np.ndarray) -> np.ndarray:
        """The target as the baselines and the losses take it."""
        return np.unique(y, return_inverse=True)[1]

    def strata(self, y: np.ndarray) -> np.ndarray:
        """What every fold needs some of."""
        return pd.factorize(y)[0]

    def linear_model(self, seed: int, penalty: float) -> Any:
        return logistic(seed, C=penalty, max_iter=1000)

    def predict(self, model: Any, X: Any) -> np.ndarray:
        return model.predict_proba(X)

    def constant(self, y: np.ndarray, rows: int) -> np.ndarray:
        """The best prediction that uses no column."""
        return np.tile(np.bincount(y) / len(y), (rows, 1))

    def align(self, predicted: np.ndarray, y: np.ndarray, train: np.ndarray) -> np.ndarray:
        """A class that first occurs after the training rows has no chance."""
        if predicted.shape[1] > y.max():
            return predicted
        return predicted @ np.eye(y.max() + 1)[np.unique(y[train])]

    def losses(self, predicted: np.ndarray, y: np.ndarray) -> np.ndarray:
        return -np.log(np.maximum(predicted[np.arange(len(y)), y], FLOOR))

    def scored(
        self, predicted: np.ndarray, y: np.ndarray, guess: np.ndarray, rows: int, mean: Mean
    ) -> np.ndarray:
        """Balanced accuracy, whose best decision divides by the class shares."""
        shares = np.maximum(guess, 10 / rows)  # or a class of a few stray rows wins everywhere
        shares[:, ~np.isin(np.arange(shares.shape[1]), y)] = np.inf
        hits = (predicted / shares).argmax(axis=1) == y
        return mean(hits.astype(float), strata=pd.get_dummies(y).to_numpy(float)).clip(0, 1)

    def gives_away(self, x: np.ndarray, ordered: bool, y: np.ndarray) -> tuple[float, str | None]:
        """The score of a column's codes alone, and the evidence if it is suspect."""
        classes, y, counts = np.unique(y, return_inverse=True, return_counts=True)
        leaves = 2 * len(classes) if ordered else None
        tree = DecisionTreeClassifier(max_leaf_nodes=leaves, class_weight="balanced")
        predicted = _cross_validated(tree, x, y, y)
        precision, recall, _, _ = precision_recall_fscore_support(y, predicted, zero_division=0)
        if (score := recall.mean()) >= SUSPECT:
            return score, f"alone it predicts the target with balanced accuracy {score:.2f}"
        told = classes[(np.minimum(precision, recall) >= self.leak) & (counts >= 20)].tolist()
        return score, f"alone it picks out the class {told[0]!r}" if told else None


class Numbers:
    name, loss, score, digits = "regression", "squared error", "R²", ".4g"
    guess, linear = "the mean alone", "ridge regression"
    equation, ensemble, booster = FormulaRegressor, EvoFeatRegressor, LightGBMRegressor
    penalties = (1e4, 1e3, 100.0, 30.0, 10.0, 1.0, 0.1, 0.001)  # values of alpha
    leak = 0.99

    def summarise(self, y: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({"target": y}).describe().T

    def encode(self, y: np.ndarray) -> np.ndarray:
        return y

    def strata(self, y: np.ndarray) -> np.ndarray:
        return np.zeros(len(y), np.int64)

    def linear_model(self, seed: int, penalty: float) -> Any:
        return ridge(seed, alpha=penalty)

    def predict(self, model: Any, X: Any) -> np.ndarray:
        return model.predict(X)

    def constant(self, y: np.ndarray, rows: int) -> np.ndarray:
        return np.full(rows, y.mean())

    def align(self, predicted: np.ndarray, y: np.ndarray, train: np.ndarray) -> np.ndarray:
        return predicted

    def losses(self, predicted: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (predicted - y) ** 2

    def scored(
        self, predicted: np.ndarray, y: np.ndarray, guess: np.ndarray, rows: int, mean: Mean
    ) -> np.ndarray:
        """R², which is one less a ratio of two means. Its interval is by the delta method."""
        errors, spread = self.losses(predicted, y), (y - y.mean()) ** 2
        if np.ptp(y) == 0:
            return np.full(3, np.nan)
        ratio = errors.mean() / spread.mean()
        return np.minimum(mean(1 - ratio - (errors - ratio * spread) / spread.mean()), 1)

    def gives_away(self, x: np.ndarray, ordered: bool, y: np.ndarray) -> tuple[float, str | None]:
        """On the target's ranks, so that neither a long tail nor a logarithm hides a leak."""
        ranks = pd.Series(y).rank()
        tree = DecisionTreeRegressor(max_leaf_nodes=64 if ordered else None)
        score = r2_score(ranks, _cross_validated(tree, x, ranks, self.strata(y)))
        if ordered and np.ptp(x):  # a tree's steps are too coarse for a copy in a small table
            score = max(score, ranks.corr(pd.Series(x).rank()) ** 2)
        evidence = f"alone it predicts the target's rank with R² {score:.3f}"
        return score, evidence if score >= SUSPECT else None


Task = Classes | Numbers
CLASSES, NUMBERS = Classes(), Numbers()
TASKS: dict[str, Task] = {CLASSES.name: CLASSES, NUMBERS.name: NUMBERS}


def _cross_validated(tree: Any, x: np.ndarray, y: Any, strata: np.ndarray) -> np.ndarray:
    folds = assign_folds(FOLDS, strata, None, np.arange(len(y)), np.random.default_rng(0))
    tree.set_params(random_state=0)
    return cross_val_predict(tree, x[:, None], y, cv=PredefinedSplit(folds))
