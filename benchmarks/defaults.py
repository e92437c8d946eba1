"""CPU time of the defaults beside `paper()`, on every third of PMLB's `confirm` sets."""

import time
from functools import partial

import numpy as np

from benchmarks.measuring import load_kernels, print_header, print_row, seconds
from evofeat.experiments.datasets import load_dataset, resolve_datasets
from evofeat.experiments.methods import METHODS
from evofeat.experiments.splits import split_rows


def both(name: str) -> list[float]:
    X, y = load_dataset(name)
    train = split_rows(y.to_numpy(), 0)[0]
    rows = X.iloc[train].astype(float), y.iloc[train]
    models = (METHODS[method].estimator() for method in ("evofeat", "evofeat-paper"))
    return [seconds(partial(model.fit, *rows), clock=time.process_time) for model in models]


def main() -> None:
    load_kernels()
    ours, paper = np.array([both(name) for name in resolve_datasets(["pmlb-confirm"])[::3]]).T
    print_header("datasets", "defaults, s", "paper(), s", "ratio", "lowest", "median", "highest")
    spread = np.percentile(ours / paper, [0, 50, 100])
    print_row(len(ours), ours.sum(), paper.sum(), ours.sum() / paper.sum(), *spread)


if __name__ == "__main__":
    main()
