"""Each call of a default model on two threads, by the size of the table."""

import tempfile
from pathlib import Path

from benchmarks.measuring import (
    in_fresh_process,
    load_kernels,
    peak_megabytes,
    print_header,
    print_row,
    seconds,
    synthetic,
)
from evofeat import EvoFeatClassifier, load

SHAPES = ((1_000, 50), (100_000, 50), (1_000_000, 50), (1_000, 1_000))


def measure(rows: int, columns: int) -> list[object]:
    load_kernels()
    X, y = synthetic(rows, columns)
    model, row = EvoFeatClassifier(n_jobs=2, random_state=0), X.head(1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.evofeat")
        return [
            f"{rows:,} × {columns:,}",
            seconds(lambda: model.fit(X, y)),
            seconds(lambda: model.predict_proba(X)),
            1000 * seconds(lambda: model.predict_proba(row), 50),
            seconds(lambda: model.transform(X)),
            seconds(model.export),
            seconds(lambda: model.save(path)),
            seconds(lambda: load(path)),
            path.stat().st_size / 1e6,
            peak_megabytes(),
        ]


def main() -> None:
    print_header(
        "table", "fit, s", "predict_proba, s", "one row, ms", "transform, s", "export, s",
        "save, s", "load, s", "file, MB", "peak, MB",
    )  # fmt: skip
    for shape in SHAPES:
        print_row(*in_fresh_process(measure, *shape))


if __name__ == "__main__":
    main()
