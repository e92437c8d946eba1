"""`FormulaClassifier` beside EBM's defaults in CPU time, and on a large table."""

import time
from functools import partial

from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from benchmarks.measuring import (
    in_fresh_process,
    peak_megabytes,
    print_header,
    print_row,
    seconds,
    synthetic,
)
from evofeat import FormulaClassifier
from evofeat.experiments.datasets import at_even_steps, load_dataset, real_tables
from evofeat.experiments.methods.rivals import Ebm
from evofeat.experiments.running.protocol import split_dataset

DATASETS = at_even_steps(real_tables().query("half == 'confirm' and classes == 2").index, 6)
LARGE = 100_000, 50


def load_kernels() -> None:
    FormulaClassifier(generations=2, random_state=0).fit(*synthetic(200, 20))


def beside_ebm(name: str) -> float:
    X, y = load_dataset(name)
    train = split_dataset(name, y, 0)[0]
    theirs, ours = (
        seconds(partial(model.fit, X.iloc[train], y.iloc[train]), clock=time.process_time)
        for model in (Ebm(0), FormulaClassifier(n_jobs=1, random_state=0))
    )
    print_row(name, f"{len(X):,} × {X.shape[1]}", theirs, ours, theirs / ours)
    return theirs / ours


def large(classes: int) -> list[object]:
    load_kernels()
    X, y = synthetic(*LARGE, classes)
    model = FormulaClassifier(n_jobs=1, random_state=0)
    fit = seconds(lambda: model.fit(X, y))
    predict = seconds(lambda: model.predict_proba(X))
    return [f"{len(X):,} × {X.shape[1]}", classes, fit, predict, peak_megabytes()]


def main() -> None:
    load_kernels()
    Ebm(0, outer_bags=1, max_rounds=1).fit(*synthetic(200, 5))  # its imports
    print_header("table", "rows × columns", "EBM, s", "ours, s", "ratio")
    with threadpool_limits(1):
        ratios = list(map(beside_ebm, DATASETS))
    print(f"\nGeometric mean {gmean(ratios):.1f}x, lowest {min(ratios):.1f}x.\n")
    print_header("table", "classes", "fit, s", "predict_proba, s", "peak, MB")
    for classes in (2, 5):
        print_row(*in_fresh_process(large, classes))


if __name__ == "__main__":
    main()
