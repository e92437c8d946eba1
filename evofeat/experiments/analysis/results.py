"""A study's runs, which may be far from complete, and fair comparisons from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from evofeat.experiments.analysis.statistics import DECIMALS, Gain, compare, span
from evofeat.experiments.datasets import manifest

#: The share of a study's datasets that a method needs to enter rankings, or to settle a claim.
NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Study:
    """The runs that exist of every method on every dataset.

    Methods are compared on the (dataset, seed) pairs that they all finished: the mean over seeds
    first, then over datasets, as in the paper.
    """

    runs: pd.DataFrame
    datasets: Sequence[str]
    methods: Sequence[str]
    score: str = "balanced_accuracy"  #: the column of `runs` to compare
    note: str = ""  #: for captions: what was changed from the standard settings

    def only(self, datasets: Iterable[str]) -> "Study":
        """The same study on those of its datasets that are among `datasets`."""
        wanted = set(datasets)
        kept = [name for name in self.datasets if name in wanted]
        return replace(self, runs=self.runs[self.runs["dataset"].isin(kept)], datasets=kept)

    def whole_seeds(self, *methods: str) -> "Study":
        """The same study on the seeds that `methods` have tried on every set that they share."""
        tried = self.shared(*methods, failures=True).index.to_frame(index=False)
        counts = tried.groupby("seed").size()
        whole = counts.index[counts == tried["dataset"].nunique()]
        return replace(self, runs=self.runs[self.runs["seed"].isin(whole)])

    def split(self, column: str) -> dict[str, "Study"]:
        """The study in parts, by a column of the manifest such as "suite" or "half"."""
        values = manifest()[column].reindex(self.datasets).fillna("other")
        return {value: self.only(part.index) for value, part in values.groupby(values, sort=False)}

    def attempts(self, method: str) -> pd.DataFrame:
        """A method's runs, failed ones included."""
        return self.runs[self.runs["method"] == method]

    @cached_property
    def _grid(self) -> pd.DataFrame:
        """Scores by (dataset, seed) and method: NaN where not yet run, -inf where failed."""
        runs = self.runs.assign(score=self.runs[self.score].astype(float).fillna(-np.inf))
        return runs.pivot(index=["dataset", "seed"], columns="method", values="score")

    def shared(self, *methods: str, failures: bool = False) -> pd.DataFrame:
        """Scores by (dataset, seed), where all `methods` finished, or with `failures` tried."""
        cells = self._grid.reindex(columns=list(dict.fromkeys(methods))).astype(float)
        return (cells if failures else cells.replace(-np.inf, np.nan)).dropna()

    def scores(self, *methods: str, failures: bool = False) -> pd.DataFrame:
        """The means of `shared` by dataset."""
        means = self.shared(*methods, failures=failures).groupby("dataset").mean()
        return means.fillna(-np.inf).round(DECIMALS)

    def seeds(self, *methods: str, failures: bool = False) -> str:
        """How many seeds a dataset has in `shared`."""
        return span(self.shared(*methods, failures=failures).groupby("dataset").size())

    def gain(self, method: str, other: str, relative: bool = True) -> Gain:
        """How far `method` is ahead: in percent, as the paper's "Imp." is, or else in points."""
        scores = 100 * self.scores(method, other)
        gain = compare(scores[method], scores[other], relative)
        seeds = self.seeds(method, other)
        return replace(gain, seeds=seeds, planned=len(self.datasets), note=self.note)

    def ranked_methods(self) -> list[str]:
        """The methods with runs on nearly all the datasets of the furthest-along method.

        A ranking needs every method on the same runs, so a half-finished method is left out
        rather than allowed to shrink it.
        """
        done = {method: self.attempts(method)["dataset"].nunique() for method in self.methods}
        return [name for name in done if done[name] >= NEARLY_ALL * max(done.values())]

    def ranks(self, ties: str = "average") -> pd.DataFrame:
        """By dataset, each ranked method's place on the runs that all tried. A failure is last."""
        scores = self.scores(*self.ranked_methods(), failures=True)
        return scores.rank(axis="columns", ascending=False, method=ties)
