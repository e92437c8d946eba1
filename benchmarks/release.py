"""The defaults' accuracy beside release 0.2.0's, on the `develop` halves, paired over three seeds.

    python -m benchmarks.release PYTHON

PYTHON is an interpreter that has 0.2.0 installed.
"""

import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy import stats
from sklearn.metrics import log_loss, recall_score, roc_auc_score

from benchmarks.measuring import print_header, print_row
from evofeat import EvoFeatClassifier
from evofeat.experiments.datasets import load_dataset, manifest, real_tables
from evofeat.experiments.splits import split_rows

ROOT = Path(__file__).parents[1]
OUTPUT = ROOT / "output" / "release"  # scores are kept here; delete a file to compute it again
SEEDS = (0, 1, 2)
REAL = real_tables().query("half == 'develop' and task == 'classification'").set_index("name")
PMLB = manifest().query("suite == 'pmlb' and half == 'develop'").index
RELEASED = """
import pickle, sys, evofeat
while sys.stdin.buffer.peek():
    X, y, X_test, seed = pickle.load(sys.stdin.buffer)
    model = evofeat.EvoFeatClassifier(random_state=seed).fit(X, y)
    pickle.dump(model.predict_proba(X_test), sys.stdout.buffer)
    sys.stdout.flush()
"""


def load_pmlb(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    X, y = load_dataset(name)
    return X.astype(float), y.to_numpy()


def load_real(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    X, y = load_dataset(f"{REAL.at[name, 'package']}::{name}")
    return X, y.to_numpy()


def current(X: Any, y: Any, X_test: Any, seed: int, **parameters: Any) -> np.ndarray:
    return EvoFeatClassifier(random_state=seed, **parameters).fit(X, y).predict_proba(X_test)


@cache
def start_release(python: str) -> Any:
    pipe, elsewhere = subprocess.PIPE, tempfile.gettempdir()
    return subprocess.Popen([python, "-c", RELEASED], stdin=pipe, stdout=pipe, cwd=elsewhere)


def released(python: str, *problem: Any) -> np.ndarray:
    process = start_release(python)
    pickle.dump(problem, process.stdin)
    process.stdin.flush()
    return pickle.load(process.stdout)


def lightgbm(X: Any, y: Any, X_test: Any, seed: int) -> np.ndarray:
    """With its own handling of categories."""
    both = pd.concat([X, X_test])
    both = both.astype(dict.fromkeys(both.select_dtypes("str"), "category"))
    model = LGBMClassifier(random_state=seed, n_jobs=1, verbosity=-1).fit(both[: len(X)], y)
    return model.predict_proba(both[len(X) :])


def scores(label: str, predict: Callable[..., np.ndarray], tables: dict[str, Any]) -> pd.DataFrame:
    file, rows = OUTPUT / f"{label}.csv", []
    for name, loader in {} if file.exists() else tables.items():
        X, y = loader(name)
        classes, y = np.unique(y, return_inverse=True)
        for seed in SEEDS:
            (train, test), start = split_rows(y, seed), time.process_time()
            proba, truth = predict(X.iloc[train], y[train], X.iloc[test], seed), y[test]
            row = {"dataset": name, "seed": seed, "fit_seconds": time.process_time() - start}
            recall = recall_score(
                truth, proba.argmax(axis=1), labels=np.unique(truth), average=None
            )
            row["balanced_accuracy"] = recall.mean()
            row["log_loss"] = log_loss(truth, proba, labels=range(len(classes)))
            if name == "InstEval":
                row["auc"] = roc_auc_score(truth, proba, multi_class="ovr")
            rows.append(row)
    if rows:
        OUTPUT.mkdir(parents=True, exist_ok=True)
        pd.DataFrame(rows).to_csv(file, index=False)
    return pd.read_csv(file, index_col=["dataset", "seed"])


def compare(title: str, new: pd.DataFrame, old: pd.DataFrame) -> None:
    for score in ("balanced_accuracy", "log_loss"):
        change = (new[score] - old[score].loc[new.index]).groupby("dataset").mean()
        low, high = stats.ttest_1samp(change, 0).confidence_interval()
        extremes = (f"{name} {change[name]:+.3f}" for name in (change.idxmin(), change.idxmax()))
        interval = f"{change.mean():+.4f} [{low:+.4f}, {high:+.4f}]"
        print_row(title, len(change), score, new[score].mean(), interval, *extremes)


def main(python: str) -> None:
    real = dict.fromkeys(REAL.index, load_real)
    pmlb = dict.fromkeys(PMLB, load_pmlb)
    old, new = scores("real-0.2.0", partial(released, python), real), scores("real", current, real)
    print_header("tables", "count", "score", "now", "change, 95% interval", "lowest", "highest")
    compare("real", new, old)
    before = scores("pmlb-0.2.0", partial(released, python), pmlb)
    compare("PMLB", scores("pmlb", current, pmlb), before)
    booster = scores("lightgbm", lightgbm, {"InstEval": load_real})
    aucs = (table.loc["InstEval", "auc"].mean() for table in (old, new, booster))
    print("\nInstEval's AUC: {:.4f} in 0.2.0, {:.4f} now, {:.4f} for LightGBM".format(*aucs))


if __name__ == "__main__":
    main(sys.argv[1])
