"""Target encoding: a level stands for the target's mean among its training rows.

A row's own label is part of that mean, so a model must train on `cross_fit`'s values instead.
"""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from evofeat.tables import readers
from evofeat.tables.inputs import Input
from evofeat.tables.table import Table
from evofeat.tables.target import Target

MAX_ENCODINGS = 16  # of one column; each is one class's share
MIN_EVIDENCE = 2.5  # √rows times the correlation of the cross-fitted values with the target


def encode_levels(
    table: Table, name: str, parser: str, levels: tuple[Any, ...], target: Target
) -> list[Input]:
    """The column's encodings that say something about rows in other folds, the strongest first."""
    codes, found = _positions(table, name, parser, levels), []
    for label, y in _outcomes(target):
        means, overall, held_out = _shrunk_means(codes, len(levels), y, target)
        (variance, covariance), (_, other) = np.cov(held_out, y, ddof=0, aweights=target.weight)
        if (
            np.ptp(held_out)
            and covariance * len(y) ** 0.5 > MIN_EVIDENCE * (variance * other) ** 0.5
        ):
            arguments = levels, tuple(float(f"{mean:.7g}") for mean in means), overall
            strength = covariance**2 / (variance * other)
            found.append((strength, Input(name, parser, "average", arguments, label=label)))
    return [encoded for _, encoded in sorted(found, key=lambda pair: -pair[0])[:MAX_ENCODINGS]]


def cross_fit(table: Table, inputs: Iterable[Input], target: Target) -> Table:
    """The training table, reading each target encoding from the rows of the other folds alone."""
    table, encoded = copy.copy(table), {one for one in inputs if one.extractor == "average"}
    table.cross_fitted = {}
    for label, y in _outcomes(target) if encoded else ():
        for one in (one for one in encoded if one.label == label):
            codes = _positions(table, one.column, one.parser, one.arguments[0])
            table.cross_fitted[one] = _shrunk_means(codes, len(one.arguments[0]), y, target)[2]
    return table


def _outcomes(target: Target) -> Iterator[tuple[str | None, np.ndarray]]:
    """The numbers to average, and their class as printed. Of two classes, one is enough."""
    if target.classes is None:
        yield None, target.y.astype(float)
        return
    for position, label in enumerate(target.classes.tolist()):
        if position or len(target.classes) > 2:
            yield repr(label), (target.y == position).astype(float)


def _positions(table: Table, name: str, parser: str, levels: tuple[Any, ...]) -> np.ndarray:
    """Each row's place among `levels`, from 1, and 0 for any other."""
    return readers.rank(table.parse(name, parser), levels, 0).astype(np.int64)


def _shrunk_means(
    codes: np.ndarray, levels: int, y: np.ndarray, target: Target
) -> tuple[np.ndarray, float, np.ndarray]:
    """Each level's mean, the overall mean, and each row's level's mean outside the row's fold."""
    weight = target.weight / target.weight[target.weight > 0].mean()
    overall = float(np.average(y, weights=weight))
    weight, folds = weight * (codes > 0), target.fold.max() + 1
    cell = codes * folds + target.fold
    mass, total = (
        np.bincount(cell, part, (levels + 1) * folds).reshape(-1, folds)
        for part in (weight, weight * (y - overall))
    )
    level_mass, level_total = mass.sum(axis=1), total.sum(axis=1)
    prior = _prior_rows(level_mass, level_total, (weight * (y - overall) ** 2).sum())
    outside = (level_total[:, None] - total) / (level_mass[:, None] - mass + prior)
    means = overall + level_total / (level_mass + prior)
    return means[1:], overall, overall + outside.ravel()[cell]


def _prior_rows(mass: np.ndarray, total: np.ndarray, squares: float) -> float:
    """The rows that the overall mean counts for: the variance within levels over that between."""
    rows, seen = mass.sum(), mass > 0
    explained = (total[seen] ** 2 / mass[seen]).sum()
    within = (squares - explained) / max(rows - seen.sum(), 1)
    between = (explained - seen.sum() * within) / max(rows, 1)
    return max(1.0, within / between) if between > 0 else max(1.0, rows)
