"""CPU time of each step from `paper()` to the defaults, on PMLB's `confirm` half."""

import time
from functools import partial

import numpy as np

from benchmarks.measuring import load_kernels, print_header, print_row, seconds
from evofeat.experiments.datasets import load_dataset, resolve_datasets
from evofeat.experiments.methods import METHODS
from evofeat.experiments.splits import split_rows
from evofeat.experiments.studies.beyond import STEPS


def each_step(name: str) -> list[float]:
    X, y = load_dataset(name)
    train = split_rows(y.to_numpy(), 0)[0]
    rows = X.iloc[train].astype(float), y.iloc[train]
    models = (METHODS[method].estimator() for method in STEPS)
    return [seconds(partial(model.fit, *rows), clock=time.process_time) for model in models]


def main() -> None:
    load_kernels()
    times = np.array([each_step(name) for name in resolve_datasets(["pmlb-confirm"])]).T
    paper = times[0]
    print_header("up to", "total, s", "share of paper()'s", "lowest", "median", "highest")
    for step, own in zip(STEPS.values(), times, strict=True):
        spread = np.percentile(own / paper, [0, 50, 100])
        print_row(step, own.sum(), own.sum() / paper.sum(), *spread)


if __name__ == "__main__":
    main()
