"""Runs kernels side by side.

Kernels release the GIL, so plain threads serve. numba's own `parallel=True` is avoided: its
thread layers can abort a process that forks or that fits from several threads.
"""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Self

from joblib import cpu_count


class Workers:
    """The calling thread and `n_jobs - 1` others; `n_jobs` means what it does in scikit-learn."""

    def __init__(self, n_jobs: int | None) -> None:
        n_jobs = n_jobs or 1
        self.count = n_jobs if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs)
        self._pool = ThreadPoolExecutor(max(1, self.count - 1))  # starts threads on demand

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def run(self, task: Callable[[int, int], object], items: int) -> None:
        """Call `task(item, worker)` for each item. An error or Ctrl-C stops every thread."""
        tickets, stopped = itertools.count(), False

        def work(worker: int) -> None:
            nonlocal stopped
            try:
                while not stopped and (item := next(tickets)) < items:
                    task(item, worker)
            finally:
                stopped = True

        others = [self._pool.submit(work, worker) for worker in range(1, min(self.count, items))]
        try:
            work(0)
        finally:
            wait(others)
        for other in others:
            other.result()
