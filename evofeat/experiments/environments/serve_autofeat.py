"""AutoFeat as released. Runs in its own environment."""

import os
import pickle

# AutoFeat compiles each small numpy expression, which takes longer than evaluating it.
os.environ["NUMBA_DISABLE_JIT"] = "1"

import numpy as np
from autofeat import AutoFeatClassifier


def fit(X: list, y: list, seed: int, options: dict) -> str:
    np.random.seed(seed)
    model = AutoFeatClassifier(**options)
    model.fit(np.array(X), np.array(y))
    return pickle.dumps(model).hex()


def transform(model: str, X: list) -> list:
    """The new columns alone."""
    fitted = pickle.loads(bytes.fromhex(model))
    return np.asarray(fitted.transform(np.array(X)))[:, len(X[0]) :].tolist()
