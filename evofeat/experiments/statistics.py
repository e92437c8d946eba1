"""Fair comparisons from a table of runs that may be far from complete.

Two methods are compared on the (dataset, seed) pairs that both finished: the mean over seeds
first, then over datasets, as in the paper. Intervals and tests treat the dataset as the unit.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

#: With fewer datasets than this, no interval or p-value is given.
FEWEST = 5
#: The share of a study's datasets that a method needs to enter rankings, or to settle a claim.
NEARLY_ALL = 0.9
_DECIMALS = 10  # scores that agree this far are ties; the rest is rounding in the mean


@dataclass(frozen=True)
class Gain:
    """One method against another. `percent` is the paper's "Imp.": 100 (mean / other mean - 1)."""

    mean: float
    other_mean: float
    percent: float
    low: float
    high: float
    p: float
    wins: int
    ties: int
    losses: int
    seeds: str

    @property
    def datasets(self) -> int:
        return self.wins + self.ties + self.losses

    def __str__(self) -> str:
        if not self.datasets:
            return "no runs"
        interval = "" if np.isnan(self.low) else f" [{self.low:+.2f}, {self.high:+.2f}]"
        return f"{self.percent:+.2f}%{interval}"


@dataclass(frozen=True)
class Study:
    """The runs that exist of a planned grid. The others are set against the first method.

    With `sources`, a map from dataset to source, the datasets of a source are averaged and count
    as one. `note` is added to every caption, to say what was changed from the usual settings.
    """

    runs: pd.DataFrame
    datasets: Sequence[str]
    methods: Sequence[str]
    seeds: Sequence[int]
    sources: Mapping[str, str] = field(default_factory=dict)
    note: str = ""

    @property
    def reference(self) -> str:
        return self.methods[0]

    @property
    def size(self) -> int:
        """The number of datasets planned, those of one source counting as one if grouped."""
        return len({self.sources.get(name, name) for name in self.datasets})

    def only(self, datasets: Iterable[str]) -> "Study":
        """The same study on those of its datasets that are among `datasets`."""
        keep = set(datasets)
        return replace(self, datasets=[name for name in self.datasets if name in keep])

    def on(self, datasets: Sequence[str], methods: Sequence[str]) -> "Study":
        """The same runs, measured against another plan."""
        return replace(self, datasets=datasets, methods=methods)

    def grouped(self, sources: pd.Series) -> "Study":
        """The same study with each source counted once."""
        return replace(self, sources=sources.to_dict())

    def attempts(self, method: str) -> pd.DataFrame:
        """A method's runs within the plan, failed ones included."""
        runs = self.runs[self.runs["method"] == method]
        return runs[runs["dataset"].isin(self.datasets) & runs["seed"].isin(self.seeds)]

    def column(self, method: str, name: str) -> pd.Series:
        """A column of the method's runs, by (dataset, seed)."""
        return self.attempts(method).set_index(["dataset", "seed"])[name]

    @cached_property
    def _grid(self) -> pd.DataFrame:
        """Scores by (dataset, seed) and method: NaN where not yet run, -inf where failed."""
        runs = self.runs[self.runs["dataset"].isin(self.datasets)]
        runs = runs[runs["seed"].isin(self.seeds)]
        runs = runs.assign(score=runs["balanced_accuracy"].astype(float).fillna(-np.inf))
        return runs.pivot(index=["dataset", "seed"], columns="method", values="score")

    def shared(self, methods: Sequence[str], failures: bool = False) -> pd.DataFrame:
        """Scores by (dataset, seed), where all `methods` finished, or with `failures` tried."""
        cells = self._grid.reindex(columns=list(dict.fromkeys(methods))).astype(float)
        cells = (cells if failures else cells.replace(-np.inf, np.nan)).dropna()
        return cells if methods else cells.iloc[:0]

    def scores(self, *methods: str) -> pd.DataFrame:
        """Mean balanced accuracy by dataset, over the seeds that all of `methods` finished."""
        scores = self.shared(methods).groupby("dataset").mean()
        if self.sources:
            scores = scores.groupby(lambda name: self.sources.get(name, name)).mean()
        return scores.round(_DECIMALS)

    def points(self, method: str, other: str) -> pd.Series:
        """By dataset, how many points of balanced accuracy `method` is ahead."""
        scores = self.scores(method, other)
        return 100 * (scores[method] - scores[other])

    def gain(self, method: str, other: str) -> Gain:
        """How far `method` is ahead, with a paired bootstrap interval and Wilcoxon's test."""
        if (method, other) not in self._gains:
            self._gains[method, other] = self._gain(method, other)
        return self._gains[method, other]

    @cached_property
    def _gains(self) -> dict[tuple[str, str], Gain]:
        return {}

    def _gain(self, method: str, other: str) -> Gain:
        scores = self.scores(method, other)
        a, b = scores[method], scores[other]
        difference = (a - b).round(_DECIMALS)
        low, high = _bootstrap(_percent, a.to_numpy(), b.to_numpy())
        return Gain(
            mean=a.mean(),
            other_mean=b.mean(),
            percent=_percent(a.to_numpy(), b.to_numpy()) if len(a) else np.nan,
            low=low,
            high=high,
            p=_wilcoxon(difference),
            wins=int((difference > 0).sum()),
            ties=int((difference == 0).sum()),
            losses=int((difference < 0).sum()),
            seeds=span(self.shared([method, other]).groupby("dataset").size()),
        )

    def ranked_methods(self) -> list[str]:
        """The methods with runs on nearly all the datasets of the furthest-along method.

        A ranking needs every method on the same runs, so a half-finished method is left out
        rather than allowed to shrink it.
        """
        done = {method: self.attempts(method)["dataset"].nunique() for method in self.methods}
        most = max(done.values(), default=0)
        return [method for method in self.methods if done[method] >= max(1, NEARLY_ALL * most)]

    def ranking(self) -> "Ranking":
        """The ranked methods on the runs that they all attempted. A failure ranks last."""
        cells = self.shared(self.ranked_methods(), failures=True)
        scores = cells.groupby("dataset").mean().round(_DECIMALS).fillna(-np.inf).clip(lower=0)
        return Ranking(scores, span(cells.groupby("dataset").size()))


@dataclass(frozen=True)
class Ranking:
    """Several methods' scores by dataset, all on the same seeds."""

    scores: pd.DataFrame
    seeds: str

    def mean_ranks(self) -> pd.Series:
        return self.scores.rank(axis="columns", ascending=False).mean()

    def first_places(self) -> pd.DataFrame:
        """For each method, the datasets where nothing beats it, and where it beats everything."""
        first = self.scores.eq(self.scores.max(axis="columns"), axis="index")
        alone = first[first.sum(axis="columns") == 1]
        return pd.DataFrame({"first or tied": first.sum(), "first alone": alone.sum()})

    def p_values(self) -> pd.DataFrame:
        """Wilcoxon's test of every pair, with Holm's correction over all the pairs."""
        methods = self.scores.columns
        pairs = list(combinations(methods, 2))
        raw = [_wilcoxon((self.scores[a] - self.scores[b]).round(_DECIMALS)) for a, b in pairs]
        matrix = pd.DataFrame(1.0, index=methods, columns=methods)
        for (a, b), p in zip(pairs, holm(raw), strict=True):
            matrix.loc[a, b] = matrix.loc[b, a] = p
        return matrix


def holm(p_values: Iterable[float]) -> np.ndarray:
    """Holm's correction. A test that could not be made stays NaN and is not counted."""
    p = np.array(list(p_values), dtype=float)
    made = ~np.isnan(p)
    if made.any():
        p[made] = multipletests(p[made], method="holm")[1]
    return p


def count_interval(count: int, total: int) -> tuple[float, float]:
    """The 95% Wilson interval for a count of datasets, as counts."""
    low, high = stats.binomtest(count, total).proportion_ci(method="wilson")
    return total * low, total * high


def mean_interval(values: pd.Series) -> tuple[float, float]:
    """The 95% bootstrap interval for the mean of one value a dataset."""
    return _bootstrap(np.mean, values.to_numpy())


def span(counts: pd.Series) -> str:
    """Whole numbers in brief: "3" if they agree, "1–3" if not, "0" if there are none."""
    counts = counts.dropna()
    low, high = (int(counts.min()), int(counts.max())) if len(counts) else (0, 0)
    return str(low) if low == high else f"{low}–{high}"


def _percent(a: np.ndarray, b: np.ndarray, axis: int = -1) -> float:
    return 100 * (a.mean(axis) / b.mean(axis) - 1)


def _bootstrap(statistic: Callable[..., Any], *samples: np.ndarray) -> tuple[float, float]:
    if len(samples[0]) < FEWEST:
        return np.nan, np.nan
    result = stats.bootstrap(samples, statistic, paired=True, method="percentile", rng=0)
    return result.confidence_interval


def _wilcoxon(difference: pd.Series) -> float:
    if len(difference) < FEWEST:
        return np.nan
    # Wilcoxon's own rule drops ties. Doing it here spares scipy a slow permutation test.
    untied = difference[difference != 0]
    return stats.wilcoxon(untied).pvalue if len(untied) else 1.0
