"""What the benchmarks of the regressors share: six of SRBench's sets, and a table of ratios."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import gmean
from sklearn.metrics import r2_score
from threadpoolctl import threadpool_limits

from benchmarks.measuring import print_header, print_row, seconds
from evofeat.experiments.datasets import at_even_steps, load_dataset, srbench_sets
from evofeat.experiments.running.protocol import split_dataset

_SETS = srbench_sets().query("half == 'confirm' and 200 <= rows <= 1000").drop_duplicates("family")
DATASETS = at_even_steps(_SETS.sort_values("rows", kind="stable").index, 6)


def side_by_side(models: dict[str, Any], peer: Callable[..., Any]) -> None:
    """`peer(X=, y=, X_test=)` takes lists, and gives its fit's CPU seconds and its predictions."""
    own = [title for label in models for title in (f"{label}, s", "ratio", "its R²")]
    print_header("dataset", "rows × columns", "theirs, s", "their R²", *own)
    ratios: dict[str, list[float]] = {label: [] for label in models}
    for name in DATASETS:
        frame, target = load_dataset(name)
        X, y = frame.to_numpy(float), target.to_numpy(float)
        train, test = split_dataset(name, target, 0)
        theirs, predicted = peer(X=X[train].tolist(), y=y[train].tolist(), X_test=X[test].tolist())
        cells = [theirs, r2_score(y[test], predicted) if np.isfinite(predicted).all() else -np.inf]
        for label, model in models.items():
            with threadpool_limits(1):  # the median of three leaves out the loading of the kernels
                ours = seconds(partial(model.fit, X[train], y[train]), 3, time.process_time)
            ratios[label].append(theirs / ours)
            cells += [ours, theirs / ours, r2_score(y[test], model.predict(X[test]))]
        print_row(name, f"{len(X):,} × {X.shape[1]}", *cells)
    for label, found in ratios.items():
        print(f"\nFor {label}: geometric mean {gmean(found):.1f}x, lowest {min(found):.1f}x.")
