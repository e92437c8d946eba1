"""What an equation is fitted to, and samples of it in the form that the kernels take."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evofeat.formulas.expression import Expression
from evofeat.kernels.equations.probe import PROBE_ROWS
from evofeat.kernels.simd.vectors import padded
from evofeat.tables.rows import sample_rows
from evofeat.tables.table import Table
from evofeat.tables.task import Regression, Task


@dataclass(frozen=True)
class Training:
    """All the rows of positive weight, with any target encoding cross-fitted."""

    table: Table
    inputs: Sequence[Expression]  # the table's, then any seed formulas
    y: np.ndarray
    weight: np.ndarray
    groups: np.ndarray | None


class Rows:
    """A sample in random order, filled up to whole vectors by repeats of no weight."""

    def __init__(self, data: Training, task: Task, limit: int, rng: np.random.Generator) -> None:
        rows, correction = sample_rows(task.strata(data.y), limit, rng)
        targets = task.equation_targets(data.y[rows])
        self.centre, self.scale = task.units(targets)
        targets = (targets - self.centre) / self.scale
        weight = data.weight[rows] * correction
        groups = None if data.groups is None else data.groups[rows]
        weight = weight * effective_rows(targets, weight, groups) / weight.sum()

        order = np.resize(rng.permutation(len(rows)), max(PROBE_ROWS, padded(len(rows))))
        self.task, self.table, self.y = task, data.table.take(rows[order]), data.y[rows[order]]
        self.targets = np.ascontiguousarray(targets[:, order], np.float32)  # (lines, rows)
        self.weight = (weight[order] * (np.arange(len(order)) < len(rows))).astype(np.float32)

    def in_units(self, values: np.ndarray) -> np.ndarray:
        """Values fitted to `targets`, as the equation will give them."""
        return values.astype(float) * self.scale + self.centre

    def errors(self, values: np.ndarray) -> np.ndarray:
        """Of a regression's predictions, as shares of the largest target."""
        assert isinstance(self.task, Regression)
        values = self.in_units(values)
        shift = self.task.intercept_shifts(self.y, self.weight, values)
        return (self.task.predictions(values[0] + shift) - self.y) / np.abs(self.y).max()

    def mean_loss(self, values: np.ndarray) -> float:
        with np.errstate(over="ignore"):
            losses = self.task.equation_losses(self.y, self.in_units(values))[self.weight > 0]
            return float(np.average(losses, weights=self.weight[self.weight > 0]))


def effective_rows(targets: np.ndarray, weight: np.ndarray, groups: np.ndarray | None) -> float:
    """How many independent rows of equal weight would say as much about the targets' means."""
    errors = weight * (targets - np.average(targets, axis=1, weights=weight)[:, None])
    variance = (errors**2).sum()
    if groups is not None:
        variance = max(variance, sum((np.bincount(groups, line) ** 2).sum() for line in errors))
    one_row = (errors**2 / weight).sum() / weight.sum()
    return min(len(weight), weight.sum() ** 2 * one_row / variance) if variance else len(weight)
