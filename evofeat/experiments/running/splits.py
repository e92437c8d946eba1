"""Stratified splits that depend on the labels and the seed alone, not on a library's version."""

import numpy as np

FOLDS = 5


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
