"""`ReferenceEvoFeat` beside `paper()` at one small size: do they search equally well?

The datasets follow a rule, and none is left out for its result: in the `develop` half, all of
DIGEN, and the first PMLB set of each source with at most 1,000 rows, 50 inputs and 5 classes and
no leaking column.
"""

import time
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

from benchmarks.measuring import load_kernels, print_header, print_row
from evofeat import EvoFeatClassifier
from evofeat.experiments.datasets import load_dataset, manifest
from evofeat.experiments.splits import split_rows
from evofeat.reference import ReferenceEvoFeat

SIZE = {"population_size": 30, "n_features": 10}
GENERATIONS = 10
SEEDS = (0, 1, 2)
BUILDERS = {"reference": ReferenceEvoFeat, "paper()": EvoFeatClassifier.paper}


def datasets() -> pd.Series:
    """The suite of each chosen dataset."""
    table = manifest().query("half == 'develop' and leaking_column.isna()")
    table = table.query("rows <= 1000 and features <= 50 and classes <= 5")
    return table["suite"][(table["suite"] == "digen") | ~table["source"].duplicated()]


def archive_loss(model: Any) -> float:
    """The weighted Brier loss of the archive's out-of-fold predictions."""
    if not isinstance(model, ReferenceEvoFeat):
        return model.history_["archive_loss"].iloc[-1]
    residuals, weights = zip(*((one.residuals, one.weight) for one in model.archive_), strict=True)
    return np.square(np.average(residuals, axis=0, weights=weights)).sum(axis=1).mean()


def measure(model: Any, name: str, seed: int) -> dict[str, float]:
    X, y = (table.to_numpy() for table in load_dataset(name))
    train, test = split_rows(y, seed)
    start = time.process_time()
    model.fit(X[train].astype(float), y[train])
    return {
        "seconds": time.process_time() - start,
        "accuracy": balanced_accuracy_score(y[test], model.predict(X[test].astype(float))),
        "archive loss": archive_loss(model),
    }


def run(names: Any, seeds: Any, generations: int, **size: int) -> pd.DataFrame:
    """A row for each dataset and seed; a column for each measure and method."""
    runs = {
        (name, seed, method): measure(
            build(generations=generations, random_state=seed, **size), name, seed
        )
        for name in names
        for seed in seeds
        for method, build in BUILDERS.items()
    }
    return pd.DataFrame(runs).T.unstack()


def interval(differences: pd.Series) -> str:
    """The mean and its 95% t interval, over datasets: one's seeds are not independent."""
    by_dataset = differences.groupby(level=0).mean()
    low, high = stats.ttest_1samp(by_dataset, 0).confidence_interval()
    return f"{by_dataset.mean():+.4f} ({low:+.4f} to {high:+.4f})"


def main() -> None:
    load_kernels()
    suites = datasets()
    first, last = (run(suites.index, SEEDS, count, **SIZE) for count in (0, GENERATIONS))
    groups = {suite.upper(): suites.index[suites == suite] for suite in ("digen", "pmlb")}
    print_header("measure", "sets", "pairs", *BUILDERS, "difference (95% interval)")
    for name in "accuracy", "archive loss":
        for group, names in (groups | {"all": suites.index}).items():
            slow, fast = (last.loc[names, (name, method)] for method in BUILDERS)
            print_row(name, group, len(slow), slow.mean(), fast.mean(), interval(slow - fast))
    print()
    print_header("on DIGEN", "generation 0", f"generation {GENERATIONS}", "gain (95% interval)")
    for method in BUILDERS:
        before, after = (runs.loc[groups["DIGEN"], ("accuracy", method)] for runs in (first, last))
        print_row(method, before.mean(), after.mean(), interval(after - before))
    slow, fast = (last["seconds", method].sum() for method in BUILDERS)
    print(f"\nCPU seconds: reference {slow:.0f}, paper() {fast:.1f}; ratio {slow / fast:.0f}")


if __name__ == "__main__":
    main()
