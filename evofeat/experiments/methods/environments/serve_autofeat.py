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


def construct(X: list, y: list, new: list, count: int, seed: int, options: dict) -> list:
    """For each feature: its formula, its nodes, and its values on `X` and then `new`.

    The best are those that move AutoFeat's own logistic regression most.
    """
    model = pickle.loads(bytes.fromhex(fit(X, y, seed, options)))
    if not model.new_feat_cols_:
        return []
    table = model.transform(np.array(X + new))
    spread = table[model.good_cols_].head(len(X)).std()
    effect = spread * np.abs(model.prediction_model_.coef_).max(axis=0)
    features = []
    for name in effect[model.new_feat_cols_].nlargest(count).index:
        formula = model.feature_formulas_[name]
        nodes = formula.count_ops() + sum(map(formula.count, formula.free_symbols))
        features.append([name, int(nodes), table[name].tolist()])
    return features
