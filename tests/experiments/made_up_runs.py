"""Made-up tables of runs, with known effects, for testing the reports."""

import json

import numpy as np
import pandas as pd

from evofeat.experiments.analysis.results import Study
from evofeat.experiments.datasets import resolve_datasets


def made_up_runs(effects, datasets, seeds=(0,), noise=0.01, seed=0):
    """Each method scores its dataset's own level, plus its effect, plus noise."""
    rng = np.random.default_rng(seed)
    levels = dict(zip(datasets, rng.uniform(0.6, 0.9, len(datasets)), strict=True))
    return pd.DataFrame(
        {
            "dataset": dataset,
            "method": method,
            "seed": run_seed,
            "balanced_accuracy": levels[dataset] + effect + noise * rng.normal(),
            "fit_seconds": float(len(method)),
            "status": "ok",
            "trials": 0 if method.startswith("evofeat") else 20,
            "formulas": json.dumps(["X0 * X5 * X2", "X1"]),
            "key": f"{dataset}-{method}-{run_seed}",
        }
        for method, effect in effects.items()
        for dataset in datasets
        for run_seed in seeds
    )


def made_up_study(effects, datasets=("pmlb",), seeds=(0,), **options):
    names = resolve_datasets(datasets)
    return Study(made_up_runs(effects, names, seeds, **options), names, list(effects))


def without(study, query):
    """The study before the runs that match `query` were made."""
    return Study(study.runs.query(f"not ({query})"), study.datasets, study.methods)


def failing(study, query):
    """The study had the runs that match `query` failed."""
    runs = study.runs.copy()
    runs.loc[runs.eval(query), ["balanced_accuracy", "status", "trials"]] = [np.nan, "failed", 0]
    return Study(runs, study.datasets, study.methods)
