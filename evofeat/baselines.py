"""The classical baselines and the boosters, on one thread, each able to weight classes.

Classifiers take labels 0 to C - 1, with every class present in the rows that they are fitted on.
"""

import math
from typing import Any, Self

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

Rows = tuple[np.ndarray, np.ndarray]
#: Inputs, labels and row weights.
Weighted = tuple[np.ndarray, np.ndarray, np.ndarray]

#: A fall in validation loss smaller than this does not count as progress.
MIN_PROGRESS = 1e-3


def class_weights(y: np.ndarray, class_weight: str | None) -> np.ndarray:
    """One weight a class: equal, or with "balanced" inverse to the class's size."""
    if class_weight not in (None, "balanced"):
        raise ValueError(f'class_weight must be None or "balanced", not {class_weight!r}')
    counts = np.bincount(y)
    return len(y) / (len(counts) * counts) if class_weight else np.ones(len(counts))


class _Logistic(LogisticRegression):
    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        if X.shape[1] * y.max() <= 200:
            self.set_params(solver="newton-cholesky", tol=1e-7)
        return super().fit(X, y)


def logistic(seed: int, **parameters: Any) -> Pipeline:
    """Solved exactly where the Hessian is small: L-BFGS stops short on correlated columns."""
    return make_pipeline(StandardScaler(), _Logistic(random_state=seed, **parameters))


def ridge(seed: int, **parameters: Any) -> Pipeline:
    return make_pipeline(StandardScaler(), Ridge(random_state=seed, **parameters))


def tree(seed: int, **parameters: Any) -> DecisionTreeClassifier:
    return DecisionTreeClassifier(random_state=seed, **parameters)


class _Forest(RandomForestClassifier):
    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        if isinstance(self.max_features, float):
            self.set_params(max_features=min(math.ceil(self.max_features * X.shape[1]), 24))
        return super().fit(X, y)


def forest(seed: int, **parameters: Any) -> RandomForestClassifier:
    """A random forest in which a fractional `max_features` means at most 24, to bound the cost."""
    return _Forest(random_state=seed, **parameters)


def extra_trees(seed: int, **parameters: Any) -> ExtraTreesClassifier:
    return ExtraTreesClassifier(random_state=seed, **parameters)


class Neighbours:
    """Nearest neighbours on scaled inputs, each vote multiplied by its class's weight."""

    def __init__(
        self, seed: int, scaler: str = "standard", class_weight: str | None = None, **options: Any
    ) -> None:
        self.scaler = {"standard": StandardScaler, "range": MinMaxScaler}[scaler]()
        self.knn = KNeighborsClassifier(**options)
        self.class_weight = class_weight

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.knn.set_params(n_neighbors=min(self.knn.n_neighbors, len(y)))
        self.knn.fit(self.scaler.fit_transform(X), y)
        self.weights_ = class_weights(y, self.class_weight)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        votes = self.knn.predict_proba(self.scaler.transform(X)) * self.weights_
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)


class Iterative:
    """A model trained in `rounds`: boosting rounds or epochs.

    Given `patience` and validation rows, training stops once their loss has not fallen for that
    many rounds, and the best round, `rounds_`, is kept. Other options go to the library.
    """

    def __init__(
        self,
        seed: int,
        rounds: int = 100,
        patience: int | None = None,
        class_weight: str | None = None,
        **options: Any,
    ) -> None:
        self.seed, self.rounds, self.patience = seed, rounds, patience
        self.class_weight, self.options = class_weight, options

    def fit(self, X: np.ndarray, y: np.ndarray, validation: Rows | None = None) -> Self:
        weights = class_weights(y, self.class_weight)
        self.classes = len(weights)
        watch = (*validation, weights[validation[1]]) if validation and self.patience else None
        self.rounds_ = self._train((X, y, weights[y]), watch)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        p = self._probabilities(X)
        return np.column_stack([1 - p, p]) if p.ndim == 1 else p

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)

    def _train(self, train: Weighted, watch: Weighted | None) -> int:
        """Fit, and return the number of rounds kept."""
        raise NotImplementedError

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class LightGBM(Iterative):
    def _objective(self) -> dict[str, Any]:
        return {
            "objective": "binary" if self.classes == 2 else "multiclass",
            "num_class": 1 if self.classes == 2 else self.classes,
        }

    def _train(self, train: Weighted, watch: Weighted | None) -> int:
        import lightgbm

        options = {
            **self._objective(),
            "seed": self.seed,
            "num_threads": 1,
            "verbosity": -1,
            "deterministic": True,
            "force_row_wise": True,  # otherwise it times both layouts, and may pick either
            **self.options,
        }
        data = lightgbm.Dataset(train[0], train[1], weight=train[2])
        watched = []
        if watch:
            watched = [data.create_valid(watch[0], watch[1], weight=watch[2])]
            options |= {
                "early_stopping_round": self.patience,
                "early_stopping_min_delta": MIN_PROGRESS,
            }
        self.booster = lightgbm.train(
            options, data, self.rounds, valid_sets=watched, keep_training_booster=True
        )
        return self.booster.best_iteration or self.rounds

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.booster.predict(X, num_threads=1))


class LightGBMRegressor(LightGBM):
    """Under squared error, on a standardised target, so that `MIN_PROGRESS` suits any unit."""

    def fit(self, X: np.ndarray, y: np.ndarray, validation: Rows | None = None) -> Self:
        self.centre, self.scale = y.mean(), y.std() or 1.0

        def standardised(X: np.ndarray, y: np.ndarray) -> Weighted:
            return X, (y - self.centre) / self.scale, np.ones(len(y))

        watch = standardised(*validation) if validation and self.patience else None
        self.rounds_ = self._train(standardised(X, y), watch)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.centre + self.scale * np.asarray(self.booster.predict(X, num_threads=1))

    def _objective(self) -> dict[str, Any]:
        return {"objective": "regression", "metric": "rmse"}


class XGBoost(Iterative):
    def _train(self, train: Weighted, watch: Weighted | None) -> int:
        import xgboost

        options = {"objective": "binary:logistic", "seed": self.seed, "nthread": 1, **self.options}
        if self.classes > 2:
            options |= {"objective": "multi:softprob", "num_class": self.classes}
        data = xgboost.DMatrix(train[0], train[1], weight=train[2], nthread=1)
        watched, stop = [], []
        if watch:
            watched = [(xgboost.DMatrix(watch[0], watch[1], weight=watch[2], nthread=1), "watch")]
            stop = [xgboost.callback.EarlyStopping(rounds=self.patience, min_delta=MIN_PROGRESS)]
        self.booster = xgboost.train(
            options, data, self.rounds, evals=watched, callbacks=stop, verbose_eval=False
        )
        return self.booster.best_iteration + 1 if watch else self.rounds

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        return self.booster.inplace_predict(X, iteration_range=(0, self.rounds_))


class CatBoost(Iterative):
    def _train(self, train: Weighted, watch: Weighted | None) -> int:
        from catboost import CatBoostClassifier, Pool

        self.booster = CatBoostClassifier(
            iterations=self.rounds,
            random_seed=self.seed,
            thread_count=1,
            logging_level="Silent",
            allow_writing_files=False,
            **self.options,
        ).fit(
            Pool(train[0], train[1], weight=train[2], thread_count=1),
            eval_set=Pool(watch[0], watch[1], weight=watch[2], thread_count=1) if watch else None,
            early_stopping_rounds=self.patience if watch else None,
        )
        return self.booster.tree_count_

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        return self.booster.predict_proba(X, thread_count=1)
