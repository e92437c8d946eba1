"""CPU time of the defaults beside `paper()`'s, on eight sets of PMLB's `confirm` half."""

import time
from functools import partial

from scipy.stats import gmean

from benchmarks.measuring import load_kernels, print_header, print_row, seconds
from evofeat.experiments.datasets import at_even_steps, load_dataset, manifest, resolve_datasets
from evofeat.experiments.methods import METHODS
from evofeat.experiments.splits import split_rows

_CONFIRM = manifest().loc[resolve_datasets(["pmlb-confirm"])]
DATASETS = at_even_steps(_CONFIRM.sort_values("rows", kind="stable").index, 8)


def share(name: str) -> float:
    X, y = load_dataset(name)
    train = split_rows(y.to_numpy(), 0)[0]
    rows = X.iloc[train].astype(float), y.iloc[train]
    models = (METHODS[method].estimator() for method in ("evofeat-paper", "evofeat"))
    paper, own = (seconds(partial(model.fit, *rows), clock=time.process_time) for model in models)
    print_row(name, f"{len(X):,} × {X.shape[1]}, {y.nunique()}", paper, own, own / paper)
    return own / paper


def main() -> None:
    load_kernels()
    print_header("dataset", "rows × inputs, classes", "paper(), s", "defaults, s", "share")
    print(f"\nGeometric mean {gmean(list(map(share, DATASETS))):.2f}.")


if __name__ == "__main__":
    main()
