"""What `fit` was given, checked, and cut into the problems that the search and the refit solve."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from evofeat.ensemble.problem import Problem
from evofeat.ensemble.rescaling import Rescaling
from evofeat.formulas.terminals import Terminals
from evofeat.kernels.simd.vectors import aligned_zeros
from evofeat.tables.encoding import cross_fit
from evofeat.tables.inputs import Input
from evofeat.tables.rows import assign_folds, check_groups, sample_rows
from evofeat.tables.table import Table
from evofeat.tables.target import Target
from evofeat.tables.task import Regression, Task, task_of

STACKING_FOLDS = 5


def automatic_sample(classes: int) -> int:
    """Rows for the search, whose time and memory grow with rows × classes."""
    return min(10_000, max(2_000, 100_000 // classes))


class TrainingSet:
    def __init__(
        self,
        table: Table,
        target: Target,
        groups: Any,
        class_weight: Any,
        cv: Any,
        max_samples: Any,
        seed: int,
    ) -> None:
        y, weight = target.y, target.weight
        groups = check_groups(groups, table.rows)
        kept = target.weighty_rows()
        if len(kept) == 1 and target.classes is None:
            raise ValueError("X has only 1 sample of any weight; at least two are needed")
        self.table = table if len(kept) == table.rows else table.take(kept)
        self.y, self.weight = y[kept], weight[kept] / weight[kept].mean()
        self.target = target.take(kept)
        self.task = task_of(self.target, class_weight)
        self.rescaling: Rescaling | None = None

        rng = np.random.default_rng([seed, 0, 1])
        limit = automatic_sample(self.task.outputs) if max_samples == "auto" else max_samples
        rows, correction = sample_rows(self.task.strata(self.y), limit or len(kept), rng)
        fold = target.search_folds(cv, self.task.strata(y), groups, kept[rows], rng)
        order = np.argsort(fold, kind="stable")
        self._rows, self._fold = rows[order], fold[order]
        self._sample_weight = (self.weight[rows] * correction)[order]
        self.sampled = len(rows) < len(kept)
        self._cv, self._seed = cv, seed
        self.groups = None if groups is None else groups[kept]

    def cross_fit(self, inputs: Iterable[Input]) -> None:
        """From now on, no row's target encoding holds its own label."""
        self.table = cross_fit(self.table, inputs, self.target)

    def modelled_as(self, form: Task) -> "TrainingSet":
        """With the target in one of the task's forms. Learners take numbers standardised."""
        data = copy.copy(self)
        if isinstance(form, Regression):
            data.task, data.rescaling = form, Rescaling.fit(form, self.target.y)
            data.y = data.rescaling.standardise(self.target.y)
        return data

    def without(self, held_out: np.ndarray) -> "TrainingSet | None":
        """The search's other rows, unless they are too few to search on."""
        rest, kept = copy.copy(self), ~held_out
        rest._rows, rest._sample_weight = self._rows[kept], self._sample_weight[kept]
        rest._fold, rest.sampled = np.unique(self._fold[kept], return_inverse=True)[1], False
        if not rest._fold.any() and self.groups is None:
            rest._fold = np.arange(kept.sum()) * 2 // kept.sum()
        rest._cv = 2 if isinstance(self._cv, Integral) else self._cv
        return rest if rest._fold.any() and np.ptp(self.y[rest._rows]) else None

    def folded(self, terminals: Terminals) -> Problem:
        """The search's problem."""
        sample = self.table.take(self._rows)
        return self._on_sample(terminals.standardise(sample.read, sample.rows), self._fold)

    def extended(self, folded: Problem, more: Terminals) -> Problem:
        """The search's problem, with more terminals after its own."""
        columns = aligned_zeros(len(folded.columns) + len(more), folded.columns.shape[1])
        return replace(
            folded, columns=np.concatenate([folded.columns, self.folded(more).columns], out=columns)
        )

    def refolded(self, folded: Problem) -> Problem:
        """The same rows in new folds, five if they allow it. The user's own splits are kept."""
        if not isinstance(self._cv, Integral):
            return folded
        most = np.bincount(self.task.strata(folded.y)).max()
        if self.groups is not None:
            most = min(most, len(np.unique(self.groups[self._rows])))
        folds = max(int(self._cv), min(STACKING_FOLDS, most))
        rng = np.random.default_rng([self._seed, 0, 2])
        fold = assign_folds(folds, self.task.strata(self.y), self.groups, self._rows, rng)
        order = np.argsort(fold, kind="stable")
        columns = aligned_zeros(*folded.columns.shape)
        np.take(folded.columns, order, axis=1, out=columns[:, : folded.rows])
        return self._on_sample(columns, fold[order], order)

    def unfolded(self, folded: Problem) -> Problem:
        """The same rows, none held out."""
        return self._on_sample(folded.columns, None)

    def _on_sample(
        self, columns: np.ndarray, fold: np.ndarray | None, order: np.ndarray | slice = slice(None)
    ) -> Problem:
        y, weight = self.y[self._rows][order], self._sample_weight[order]
        return Problem.build(columns, y, weight, self.task, fold)

    def whole(self, terminals: Terminals, used: np.ndarray) -> Problem:
        """All rows, none held out."""
        columns = terminals.standardise(self.table.read, self.table.rows, used)
        return Problem.build(columns, self.y, self.weight, self.task)

    def subsample(self, rows: int) -> Table:
        """At most that many of the search's rows, evenly spread."""
        return self.table.take(self._rows[:: -(-len(self._rows) // rows)])
