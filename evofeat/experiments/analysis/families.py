"""Which datasets are related: the manifest's families, and a check of them by shared rows."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
import pandas as pd

from evofeat.experiments.datasets import load_dataset, manifest, srbench_sets


def family_of(datasets: pd.Index) -> pd.Series:
    """Each dataset's family. One that no manifest lists is a family of its own."""
    families = pd.concat([manifest()["family"], srbench_sets()["family"]])
    return families.reindex(datasets).fillna(datasets.to_series())


def overlaps(datasets: Iterable[str]) -> pd.DataFrame:
    """The pairs of datasets that share at least half of the smaller one's rows.

    A row is known by its sorted values, so that the order of the columns does not matter, or by
    how often each value occurs in its column, which a recoding keeps.
    """
    rows, by_value, by_count = {}, {}, {}
    for name in datasets:
        X, _ = load_dataset(name)
        counts = X.apply(lambda column: column.map(column.value_counts()))
        rows[name], by_value[name], by_count[name] = len(X), _distinct(X), _distinct(counts)
    pairs = []
    for a, b in combinations(rows, 2):
        shared = max(len(by_value[a] & by_value[b]), len(by_count[a] & by_count[b]))
        if shared >= min(rows[a], rows[b]) / 2:
            pairs.append((a, b, shared, family_of(pd.Index([a, b])).nunique() == 1))
    return pd.DataFrame(pairs, columns=["dataset", "other", "shared rows", "one family"])


def _distinct(X: pd.DataFrame) -> set[bytes]:
    return {row.tobytes() for row in np.sort(X.to_numpy(dtype=float), axis=1)}
