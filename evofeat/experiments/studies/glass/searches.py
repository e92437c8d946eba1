"""The runs of the GLASS study: each method, for each number of features, on each run's split."""

import time
from collections.abc import Iterable
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split

from evofeat.coevolution.c45 import C45Classifier
from evofeat.coevolution.estimator import CoevolutionTransformer
from evofeat.experiments.datasets import DATA, Dataset, load_dataset
from evofeat.experiments.keys import make_key
from evofeat.experiments.running.execution import Job, run_jobs
from evofeat.experiments.store import Row

#: Raise this when a change to the code changes the results, so that no stale run is reused.
REVISION = 1
RESULTS = DATA / "results" / "glass.csv"
TEST_ROWS = 72
SIZES, SEEDS = range(2, 10), range(20)
#: The seed of the one split that stands in for the paper's, which it does not name.
FIXED_SPLIT = 0

RAW, GP, CCA, EQUAL = "raw", "gp", "gp-cca", "gp-equal"
LABELS = {CCA: "GP-CCA", GP: "GP", EQUAL: "GP, equal calls", RAW: "raw attributes"}
INDEX = ["method", "n_features", "seed", "split"]


def load_glass() -> Dataset:
    return load_dataset("glass-uci")


def split_glass(y: pd.Series, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of 142 training rows and 72 test rows, stratified."""
    return train_test_split(np.arange(len(y)), test_size=TEST_ROWS, stratify=y, random_state=seed)


def make_search(
    method: str, n_features: int, seed: int, population_size: int = 100, generations: int = 50
) -> CoevolutionTransformer:
    """One run's search. All methods with one seed share their three folds."""
    return CoevolutionTransformer(
        n_features,
        cooperative=method == CCA,
        population_size=population_size * (n_features if method == EQUAL else 1),
        generations=generations,
        cv=_folds(seed),
        random_state=seed,
    )


def _search_and_test(
    search: CoevolutionTransformer | None, seed: int, train: Dataset, test: Dataset
) -> dict[str, Any]:
    """Evolve features on the training rows, grow a tree on them, and test it.

    Without a `search`, the features are the raw attributes. `fitness` is the search's own score,
    in float32. `formula_fitness` is the same, worked out afresh from the printed formulas.
    """
    (X, y), (X_test, y_test) = train, test
    start, result = time.process_time(), {}
    if search is not None:
        history = search.fit(X, y).history_
        X, X_test = search.transform(X), search.transform(X_test)
        result = {
            "fitness": history["best_fitness"].iloc[-1],
            "evaluations": history["evaluations"].iloc[-1],
            "restarts": history["restarts"].sum(),
            "details": {"formulas": search.formulas_["formula"].tolist()},
        }
        if search.cooperative:  # in rows, a generation at a time
            rows = (history.filter(like="contribution") * len(y)).round().astype(int)
            result["contributions"] = ";".join(" ".join(map(str, row)) for row in rows.to_numpy())
    formula_fitness = np.mean(cross_val_predict(C45Classifier(), X, y, cv=_folds(seed)) == y)
    return {
        "fitness": formula_fitness,
        "formula_fitness": formula_fitness,
        "test_accuracy": C45Classifier().fit(X, y).score(X_test, y_test),
        "cpu_seconds": round(time.process_time() - start, 3),
    } | result


def run_searches(
    sizes: Iterable[int] = SIZES,
    seeds: Iterable[int] = SEEDS,
    *,
    population_size: int = 100,
    generations: int = 50,
    split: int | None = None,
    store: str | Path = Path("output/store"),
    workers: int = 1,
    scheduler: str | None = None,
    fit: bool = True,
) -> pd.DataFrame:
    """One row for each run, fitting those that `store` lacks. `fit=False` reads `RESULTS`.

    Each seed has its own split of the rows, unless `split` names one seed's for them all.
    """
    sizes, seeds = _whole_numbers("sizes", sizes, 1), _whole_numbers("seeds", seeds, 0)
    if len(seeds) < 2:
        raise ValueError("seeds must list at least two seeds, or there are no intervals.")
    if split is not None:
        (split,) = _whole_numbers("split", [split], 0)
    X, y = load_glass()
    table, jobs = make_key([X.to_numpy(), y.tolist()]), []
    plan = [(RAW, X.shape[1])] + [(method, n) for n in sizes for method in (GP, CCA, EQUAL)]
    for seed in seeds:
        split_seed = seed if split is None else split
        for method, n in plan:
            search, seconds = None, 0.02
            if method != RAW:
                search = make_search(method, n, seed, population_size, generations)
                seconds = 3e-5 * population_size * (generations + 1) * (2 if method == GP else n)
            names = {"method": method, "n_features": n, "seed": seed, "split": split_seed}
            key = make_key(["glass", REVISION, table, names, search])
            jobs.append(Job(key, partial(_run, names, search), seconds))
    reuse = None if fit else RESULTS
    rows = run_jobs(jobs, store=store, reuse=reuse, workers=workers, scheduler=scheduler, fit=fit)
    if len(rows) < len(jobs):
        raise ValueError(
            f"{len(jobs) - len(rows)} of these {len(jobs)} runs are not in the committed results. "
            "Set fit to true to run them."
        )
    return pd.DataFrame(rows)


def _run(names: Row, search: CoevolutionTransformer | None) -> Row:
    X, y = load_glass()
    train, test = ((X.iloc[rows], y.iloc[rows]) for rows in split_glass(y, names["split"]))
    return names | _search_and_test(search, names["seed"], train, test)


def _folds(seed: int) -> StratifiedKFold:
    return StratifiedKFold(3, shuffle=True, random_state=seed)


def _whole_numbers(name: str, values: Any, least: int) -> list[int]:
    listed = list(values) if isinstance(values, Iterable) else []
    if not listed or not all(isinstance(v, Integral) and least <= int(v) < 2**31 for v in listed):
        raise ValueError(f"{name} takes whole numbers from {least}, not {values!r}.")
    return list(dict.fromkeys(map(int, listed)))
