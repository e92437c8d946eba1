"""Memory on awkward tables, and how promptly a time limit and Ctrl-C end a fit. Two threads."""

import os
import signal
import threading
import time
from functools import partial

from benchmarks.measuring import (
    in_fresh_process,
    load_kernels,
    peak_megabytes,
    print_header,
    print_row,
    seconds,
    synthetic,
)
from evofeat import EvoFeatClassifier

SHAPES = ((10_000, 20, 10), (48_000, 83, 2), (100, 20_000, 2), (5_000, 20, 100))


def fit(rows: int, columns: int, classes: int) -> tuple[float, float]:
    load_kernels()
    X, y = synthetic(rows, columns, classes)
    return seconds(lambda: EvoFeatClassifier(n_jobs=2, random_state=0).fit(X, y)), peak_megabytes()


def many_fits() -> list[float]:
    X, y = synthetic(1_000, 20)
    peaks = []
    for seed in range(50):
        EvoFeatClassifier(generations=3, n_jobs=2, random_state=seed).fit(X, y).predict(X)
        peaks.append(peak_megabytes())
    return peaks


def stopping() -> None:
    load_kernels()
    X, y = synthetic(110_000, 50)
    X_new, y_new, X, y = X[100_000:], y[100_000:], X[:100_000], y[:100_000]
    print_header("on 100,000 × 50", "fit returns after, s", "generations", "held-out accuracy")
    endless = partial(EvoFeatClassifier, generations=1_000, n_jobs=2, random_state=0)
    for limit in (5, 0.01):
        model = endless(max_time=limit)
        took = seconds(lambda model=model: model.fit(X, y))
        print_row(f"max_time={limit}", took, len(model.history_), model.score(X_new, y_new))
    model, start = endless(), time.perf_counter()
    threading.Timer(3, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        model.fit(X, y)
    except KeyboardInterrupt:
        took = time.perf_counter() - start
        print_row("Ctrl-C at 3 s", took, len(model.history_), model.score(X_new, y_new))


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell ignores it
    print_header("table", "classes", "fit, s", "peak, MB")
    for rows, columns, classes in SHAPES:
        print_row(
            f"{rows:,} × {columns:,}", classes, *in_fresh_process(fit, rows, columns, classes)
        )
    peaks = in_fresh_process(many_fits)
    print(f"\nFits in a loop: {peaks[9]:.0f} MB at the peak after 10, {peaks[-1]:.0f} after 50.\n")
    stopping()


if __name__ == "__main__":
    main()
