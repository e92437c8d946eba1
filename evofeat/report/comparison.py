"""Scores the models on held-out rows, and says which differences are clear."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

from evofeat.report.holdout import BOOSTED, EQUATION, EVOFEAT, with_formulas
from evofeat.report.rows import Rows, Split

GAIN_LEVEL = 0.99  # of the intervals for differences, since nine are looked at


class Comparison:
    """Pools the predictions for the test rows of some splits.

    Intervals treat those rows, or their groups, as a sample. They leave out how much a model would
    change with other training rows.
    """

    def __init__(
        self, rows: Rows, splits: Sequence[Split], predictions: Sequence[dict[str, np.ndarray]]
    ) -> None:
        self.task = task = rows.task
        self.raw = (task.linear, BOOSTED)
        self.constructed = (*map(with_formulas, self.raw), EVOFEAT, EQUATION)
        tested, y = np.concatenate([test for _, test in splits]), task.encode(rows.y)
        self.rows, self._all_rows, self._y = len(tested), len(y), y[tested]
        self._units = tested if rows.groups is None else pd.factorize(rows.groups[tested])[0]
        parts = list(zip(predictions, splits, strict=True))
        self._predicted = {
            name: np.concatenate([task.align(part[name], y, train) for part, (train, _) in parts])
            for name in (task.guess, *self.raw, *self.constructed)
        }
        self._losses = {name: task.losses(p, self._y) for name, p in self._predicted.items()}

    def scores(self) -> pd.DataFrame:
        """Each model's loss, and its balanced accuracy or R², with 95% intervals."""
        task, table = self.task, {}
        guess = self._predicted[task.guess]
        for name, predicted in self._predicted.items():
            score = task.scored(predicted, self._y, guess, self._all_rows, self._mean)
            table[name] = [*np.maximum(self._mean(self._losses[name]), 0), *score]
        columns = [task.loss, "loss from", "loss to", task.score, "from", "to"]
        return pd.DataFrame.from_dict(table, orient="index", columns=columns).rename_axis("model")

    def gains(self) -> pd.DataFrame:
        """The fall in loss from each raw-column model to each one with formulas, paired."""
        pairs = [(name, rival) for rival in self.raw for name in self.constructed]
        index = pd.MultiIndex.from_tuples(pairs, names=["model", "against"])
        return pd.DataFrame([self._gain(*pair) for pair in pairs], index, ["gain", "from", "to"])

    def costs(self) -> pd.DataFrame:
        """The rise in loss from the ensemble and each raw-column model to the equation, paired."""
        index = pd.Index([EVOFEAT, *self.raw], name="beside")
        costs = [self._gain(name, EQUATION) for name in index]
        return pd.DataFrame(costs, index, ["cost", "from", "to"])

    def rounded(self, table: pd.DataFrame) -> pd.DataFrame:
        """One of the tables above, with the digits that are worth reading."""
        shown = table.map(lambda number: float(format(number, self.task.digits)))
        if self.task.score in table:  # which has no unit
            shown.iloc[:, 3:] = table.iloc[:, 3:].round(3)
        return shown

    def equation_verdict(self) -> str:
        """What reading the model costs, in one sentence."""
        findings = []
        for name, (_, low, high) in self.costs().iterrows():
            word = "worse than" if low > 0 else "better than"
            word = "not clearly different from" if low <= 0 <= high else word
            findings.append(f"{word} {name} ({self._loss(str(name))})")
        return (
            f"With a held-out {self.task.loss} of {self._loss(EQUATION)}, the equation is "
            f"{findings[0]}, {findings[1]} and {findings[2]}."
        )

    def verdict(self) -> tuple[str, str]:
        """Whether construction helps: a headline, and the reason."""
        task, loss = self.task, {name: losses.mean() for name, losses in self._losses.items()}
        raw, built = (min(names, key=loss.__getitem__) for names in (self.raw, self.constructed))
        winners = [n for n in self.constructed if all(self._beats(n, rival) for rival in self.raw)]
        built = min(winners, key=loss.__getitem__, default=built)
        gain, low, high = (format(x, f"+{task.digits}") for x in self._gain(built, raw))
        reason = (
            f"On {self.rows:,} held-out rows, {built} has a {task.loss} of {self._loss(built)}, "
            f"against {self._loss(raw)} for the better model on the raw columns, {raw}: a gain of "
            f"{gain} ({GAIN_LEVEL:.0%} interval {low} to {high})."
        )
        if not any(self._beats(name, task.guess) for name in self.raw + self.constructed):
            return "No model clearly beats guessing, with or without construction.", reason
        if winners:
            return "Construction helps on this table.", reason
        if self._beats(with_formulas(task.linear), task.linear):
            limit = f"nothing clearly beats {BOOSTED} without them"
            return f"The formulas help {task.linear}, but {limit}.", reason
        if loss[built] < loss[raw]:
            return "Construction does not clearly help: its lead could be chance.", reason
        return f"Construction does not help on this table. Use {raw} on the raw columns.", reason

    def _loss(self, name: str) -> str:
        return format(self._losses[name].mean(), self.task.digits)

    def _beats(self, name: str, rival: str) -> bool:
        return self._gain(name, rival)[1] > 0

    def _gain(self, name: str, rival: str) -> np.ndarray:
        return self._mean(self._losses[rival] - self._losses[name], GAIN_LEVEL)

    def _mean(self, values: np.ndarray, level: float = 0.95, strata: Any = None) -> np.ndarray:
        """The mean (of the strata's means) and its interval, from cluster-robust errors."""
        strata = np.ones((len(values), 1)) if strata is None else strata
        fit = OLS(values, strata).fit(
            cov_type="cluster", cov_kwds={"groups": self._units}, use_t=True
        )
        test = fit.t_test(np.full(strata.shape[1], 1 / strata.shape[1]))
        return np.array([test.effect[0], *test.conf_int(1 - level)[0]])
