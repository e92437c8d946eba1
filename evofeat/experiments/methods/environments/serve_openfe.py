"""OpenFE as released. Runs in its own environment."""

import os
import tempfile

import pandas as pd
from openfe import OpenFE, tree_to_formula


def construct(X: list, y: list, new: list, count: int, seed: int, options: dict) -> list:
    """For each feature: its formula, its nodes, and its values on `X` and then `new`."""
    rows = pd.DataFrame(X + new).add_prefix("x")
    known = rows.head(len(X))
    with tempfile.TemporaryDirectory() as folder:
        found = OpenFE().fit(
            known.copy(),
            pd.DataFrame({"y": y}),
            task="classification",
            tmp_save_path=os.path.join(folder, "table.feather"),
            seed=seed,
            verbose=False,
            **options,
        )

    def values(feature, frame: pd.DataFrame) -> list:  # type: ignore[no-untyped-def]
        feature.calculate(frame, is_root=True)
        # A count must not be larger for the new rows only because their table is longer.
        scale = len(X) / len(frame) if feature.name in ("freq", "CombineThenFreq") else 1
        return (scale * feature.data.astype(float)).tolist()

    # OpenFE's own transform pools both tables for counts and group means. Here the training
    # rows' values come from them alone, so that nothing is fitted on what the new rows hold.
    return [
        [tree_to_formula(f), 1 + len(f.children), values(f, known) + values(f, rows)[len(X) :]]
        for f in found[:count]
    ]
