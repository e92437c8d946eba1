"""Which rows a run trains on: our stratified splits, and SRBench's."""

import numpy as np
from sklearn.model_selection import train_test_split

FOLDS = 5
#: What our seeds 0 to 9 stand for when a set of SRBench is split.
SRBENCH_SEEDS = [23654, 15795, 860, 5390, 16850, 29910, 4426, 21962, 14423, 28020]


def deal_folds(y: np.ndarray, seed: int) -> np.ndarray:
    """Give each row a fold from 0 to 4, by shuffling and dealing out one class after another.

    The only row of a class gets -1 and is never held out, so every training part has every class.
    """
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    order = np.random.RandomState(seed).permutation(len(y))  # a stream that numpy has frozen
    order = order[np.argsort(codes[order], kind="stable")]
    folds = np.empty(len(y), dtype=int)
    folds[order] = np.arange(len(y)) % FOLDS
    folds[counts[codes] == 1] = -1
    return folds


def split_rows(y: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of a run's training rows (80%) and test rows, the same for every method.

    Training rows come shuffled, since many tables are sorted by class.
    """
    held_out = deal_folds(y, seed) == 0
    train = np.random.RandomState([seed, 1]).permutation(np.flatnonzero(~held_out))
    return train, np.flatnonzero(held_out)


def srbench_rows(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """SRBench's own training rows (75%) and test rows, for seeds 0 to 9. Later ones are new."""
    state = SRBENCH_SEEDS[seed] if seed < len(SRBENCH_SEEDS) else seed
    return train_test_split(np.arange(rows), train_size=0.75, test_size=0.25, random_state=state)
