"""FEW as released. Runs in its own environment, on Python 3.7."""

import pickle

import numpy as np
from few import FEW
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import balanced_accuracy_score


def fit(X: list, y: list, seed: int, options: dict) -> str:
    np.random.seed(seed)
    model = FEW(
        ml=ExtraTreesClassifier(options.pop("trees"), class_weight="balanced", random_state=seed),
        classification=True,
        scoring_function=balanced_accuracy_score,
        random_state=seed,
        c=False,  # its C++ lexicase selection cannot be seeded; its Python one can
        **options,
    )
    model.fit(np.array(X), np.array(y))
    return pickle.dumps(model).hex()


def transform(model: str, X: list) -> list:
    """FEW's best feature set, which is the raw columns if nothing beat them."""
    return pickle.loads(bytes.fromhex(model)).transform(np.array(X)).tolist()
