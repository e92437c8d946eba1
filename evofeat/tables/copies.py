"""Finds the copies that oversampling made, which would sit on both sides of every fold."""

import numpy as np
import pandas as pd

from evofeat.tables.table import Table

COPIED = 0.3  # of some class's rows; a bootstrap sample has 0.37
MIN_COPIES = 10
CHANCE = 1e-3  # below this many expected twins, were the columns independent, a twin is a copy


def find_originals(table: Table, strata: np.ndarray) -> np.ndarray:
    """Each row's own position, or that of the row it copies. Twins in coarse columns are none."""
    rows, sizes = np.arange(table.rows), np.bincount(strata)
    twins, log_chance = strata, np.full(table.rows, np.log(table.rows))

    def many(copies: np.ndarray) -> bool:
        counts = np.bincount(strata[copies], minlength=len(sizes))
        return bool((counts >= np.maximum(MIN_COPIES, COPIED * sizes)).any())

    for name in table.names:
        try:
            codes = pd.factorize(table.column(name), use_na_sentinel=False)[0]
        except TypeError:  # reading the column will say why
            return rows
        twins = pd.factorize(twins * table.rows + codes)[0]
        if not many(pd.Index(twins).duplicated()):
            return rows
        log_chance += np.log(np.bincount(codes) / table.rows)[codes]
    first = np.unique(twins, return_index=True)[1][twins]
    return first if many((first != rows) & (log_chance < np.log(CHANCE))) else rows
