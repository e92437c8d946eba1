"""Quick models, and a target of each kind that follows one signal."""

import numpy as np
import pandas as pd

from evofeat import FormulaClassifier, FormulaRegressor
from tests.samples import mixed

TASKS = ["two classes", "three classes", "number", "logarithm"]


def quick(task, **parameters):
    estimator = FormulaClassifier if "classes" in task else FormulaRegressor
    return estimator(**{"generations": 3, "population_size": 200, "random_state": 0} | parameters)


def target(task, signal, noise=0.2):
    signal = np.asarray(signal, float)
    signal = (signal - signal.mean()) / signal.std()
    signal += noise * np.random.default_rng(1).normal(size=len(signal))
    if "classes" in task:
        labels = ["no", "yes"] if task == "two classes" else ["low", "mid", "top"]
        return np.array(pd.qcut(signal, len(labels), labels).tolist())
    return np.exp(1.5 * signal) if task == "logarithm" else 10 * signal


def outputs(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


def clinic(rows=600, seed=0, colours=("red", "green", "blue")):
    """A table with gaps, levels, a date and a duration, and a signal that needs them all."""
    X = mixed(rows, seed, colours)[0]
    signal = (X.dose.fillna(50) - 50).clip(0) / 3 + 2 * (X.colour == "red") + 2 * X.visits.isna()
    signal += X.seen.dt.hour.fillna(12) / 6 + X.wait.dt.total_seconds().fillna(300) / 200
    return X, signal + X.smoker * X.change
