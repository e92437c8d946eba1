"""The cost of a wrapper call beside scikit-learn's, and of both GLASS estimators by table size.

python -m benchmarks.coevolution
"""

import time
from functools import partial
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks.measuring import seconds
from evofeat import C45Classifier, CoevolutionTransformer
from evofeat.coevolution.wrapper import Wrapper
from evofeat.experiments.studies.glass.searches import CCA, GP, load_glass, make_search, split_glass

SEEDS = (100, 101, 102)  # not the study's


cpu_seconds = partial(seconds, clock=time.process_time)


def wrapper_calls() -> pd.DataFrame:
    """Whole fits on GLASS, breeding and simplifying included, divided by their evaluations.

    A new call is one whose feature values the search had not scored before. scikit-learn
    cross-validates a tree on the evolved features, with the same folds.
    """
    X, y = load_glass()
    y, rows, wrappers = pd.Series(pd.factorize(y)[0]), [], []

    def watched(*arguments: object) -> Wrapper:
        wrappers.append(Wrapper(*arguments))
        return wrappers[-1]

    for method in (GP, CCA):
        for n in (2, 5, 9):
            for seed in SEEDS:
                train, search = split_glass(y, seed)[0], make_search(method, n, seed)
                inputs, labels = X.iloc[train], y.iloc[train].to_numpy()
                with mock.patch("evofeat.coevolution.estimator.Wrapper", watched):
                    ours = cpu_seconds(partial(search.fit, inputs, labels))
                tree, features = DecisionTreeClassifier(random_state=0), search.transform(inputs)
                theirs = cpu_seconds(
                    partial(cross_val_score, tree, features, labels, cv=search.cv), repeats=10
                )
                calls = search.history_["evaluations"].iloc[-1]
                rows.append((method, n, theirs, ours / calls, ours / wrappers.pop().new_calls))
    columns = ["method", "n", "scikit-learn µs", "call µs", "new call µs"]
    table = 1e6 * pd.DataFrame(rows, columns=columns).groupby(["method", "n"]).mean()
    table["ratio"] = table["scikit-learn µs"] / table["call µs"]
    table["ratio, new calls"] = table["scikit-learn µs"] / table["new call µs"]
    return table.round().astype(int)


def by_size() -> pd.DataFrame:
    """CPU seconds on generated tables of 20 columns and 3 classes."""
    table = {}
    for rows in (1_000, 10_000, 100_000):
        X, y = make_classification(rows, 20, n_informative=8, n_classes=3, random_state=0)
        c45, cart = C45Classifier(), DecisionTreeClassifier(criterion="entropy", random_state=0)
        search = CoevolutionTransformer(generations=5, random_state=0)
        table[rows] = {
            "C4.5 fit": cpu_seconds(partial(c45.fit, X, y)),
            "scikit-learn's tree fit": cpu_seconds(partial(cart.fit, X, y)),
            "C4.5 predict": cpu_seconds(partial(c45.predict, X), repeats=3),
            "search, 5 generations": cpu_seconds(partial(search.fit, X, y)),
            "transform": cpu_seconds(partial(search.transform, X), repeats=3),
        }
    return pd.DataFrame(table).rename_axis(columns="rows").round(4)


def main() -> None:
    X, y = np.eye(6), np.arange(6) % 2  # compile or load the kernels first
    C45Classifier().fit(CoevolutionTransformer(generations=1).fit_transform(X, y), y).predict(
        X[:, :4]
    )
    print("CPU time of a wrapper call on GLASS", wrapper_calls().to_string(), sep="\n")
    print("\nCPU seconds by table size", by_size().to_string(), sep="\n")


if __name__ == "__main__":
    main()
