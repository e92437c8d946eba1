"""Time and peak memory of `read_table`, beside pandas' own reader: python -m benchmarks.files"""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measuring import peak_megabytes
from evofeat import read_table

SHAPES = ((1_000, 10), (100_000, 10), (1_000_000, 10), (1_000, 1_000))
WORKBOOK_CELLS = 1_000_000  # writing a larger one takes minutes
EUROPEAN = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"}
#: File name: format, options for writing it, and options that pandas needs to read it.
FILES: dict[str, tuple[str, dict[str, Any], dict[str, Any]]] = {
    "plain.csv": ("csv", {}, {}),
    "european.csv": ("csv", EUROPEAN, EUROPEAN),
    "table.parquet": ("parquet", {}, {}),
    "table.xlsx": ("excel", {}, {"engine": "calamine"}),
}


def mixed_table(rows: int, columns: int) -> pd.DataFrame:
    """In each ten columns: six of decimals, one of them with gaps; integers; dates; two of text."""
    rng = np.random.default_rng(0)
    makers = [lambda: rng.normal(50, 20, rows).round(4)] * 5 + [
        lambda: np.where(rng.random(rows) < 0.1, np.nan, rng.random(rows).round(4)),
        lambda: rng.integers(10_000, size=rows),
        lambda: np.datetime64("2015-01-01") + rng.integers(3_000, size=rows),
        lambda: rng.choice(["north", "south", "east", "west"], rows),
        lambda: rng.choice(["Zürich", "São Paulo", "Oslo"], rows),
    ]
    return pd.DataFrame({f"c{j}": makers[j % 10]() for j in range(columns)})


def write(path: Path, rows: int, columns: int) -> None:
    kind, options, _ = FILES[path.name]
    getattr(mixed_table(rows, columns), f"to_{kind}")(path, index=False, **options)


def measure(path: Path, small: Path, ours: bool) -> tuple[float, float]:
    """CPU seconds and added peak megabytes, once a small file has loaded the libraries."""

    def read(file: Path, columns: int | None = None) -> pd.DataFrame:
        if ours:
            return read_table(file)
        kind, _, options = FILES[file.name]
        if kind == "csv":
            options = options | {"parse_dates": list(range(7, columns or 10, 10))}
        return getattr(pd, f"read_{kind}")(file, **options)

    read(small)
    before, start = peak_megabytes(), time.process_time()
    read(path, int(path.parent.name))
    return time.process_time() - start, peak_megabytes() - before


def main() -> None:
    print("| file | rows | columns | file MB | CPU s | peak MB | pandas CPU s | pandas peak MB |")
    print("|---|---|---|---|---|---|---|---|")
    server = multiprocessing.get_context("forkserver")  # each job gets a fresh memory peak
    server.set_forkserver_preload(["evofeat"])
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, server, max_tasks_per_child=1) as pool,
    ):
        for name, (kind, _, _) in FILES.items():
            small = Path(folder, name)
            pool.submit(write, small, 100, 10).result()
            for rows, columns in SHAPES:
                if kind == "excel" and rows * columns > WORKBOOK_CELLS:
                    continue
                path = Path(folder, str(columns), name)
                path.parent.mkdir(exist_ok=True)
                pool.submit(write, path, rows, columns).result()
                runs = [pool.submit(measure, path, small, ours).result() for ours in (True, False)]
                figures = " | ".join(f"{seconds:.3f} | {memory:.0f}" for seconds, memory in runs)
                size = path.stat().st_size / 1e6
                print(f"| {name} | {rows:,} | {columns:,} | {size:.1f} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
