"""One method against another over datasets, some of which are related.

Each dataset counts once in a mean, as in the paper. Related datasets are no independent evidence,
so intervals resample whole families, and tests take one difference from each family.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from evofeat.experiments.analysis.families import family_of

#: With fewer families than this, no interval or p-value is given.
FEWEST = 5
DECIMALS = 10  # scores that agree this far are ties; the rest is rounding in the mean


@dataclass(frozen=True)
class Gain:
    """How far one method is ahead of another."""

    value: float = np.nan
    low: float = np.nan  #: with `high`, the 95% interval
    high: float = np.nan
    p: float = np.nan
    median: float = np.nan  #: over datasets
    best_family: str = ""  #: the family whose removal lowers `value` most
    without_best: float = np.nan
    won_tied_lost: str = "–"
    datasets: int = 0
    unit: str = ""
    seeds: str = "0"
    planned: int = 0  #: the datasets that the whole study has
    note: str = ""  #: what was changed from the standard settings

    def __str__(self) -> str:
        interval = "" if np.isnan(self.low) else f" [{self.low:+.2f}, {self.high:+.2f}]"
        return f"{self.value:+.2f}{self.unit}{interval}" if self.datasets else "no runs"


def compare(a: pd.Series, b: pd.Series, relative: bool = False) -> Gain:
    """The mean of `a` less that of `b`, both by dataset; if `relative`, in percent of the second.

    If all the datasets are of one family, they are resampled themselves.
    """
    if a.empty:
        return Gain()
    difference = (a - b).round(DECIMALS)
    terms = pd.DataFrame({"difference": difference, "base": b / 100 if relative else 1.0})
    families = family_of(a.index)
    groups = terms.groupby(families if families.nunique() > 1 else a.index)
    sums = groups.sum()
    low = high = np.nan
    if len(sums) >= FEWEST:
        resampled = stats.bootstrap(sums.T.values, _ratio, paired=True, method="percentile", rng=0)
        low, high = resampled.confidence_interval
    others = sums.sum() - sums
    without = (others["difference"] / others["base"]).sort_values(kind="stable")
    return Gain(
        value=_ratio(*sums.T.values),
        low=low,
        high=high,
        p=wilcoxon(groups["difference"].mean()),
        median=(difference / terms["base"]).median(),
        best_family=without.index[0],
        without_best=without.iloc[0],
        won_tied_lost=f"{sum(difference > 0)}-{sum(difference == 0)}-{sum(difference < 0)}",
        datasets=len(a),
        unit="%" if relative else "",
    )


def wilcoxon(differences: pd.Series) -> float:
    """The two-sided p-value of Wilcoxon's signed-rank test."""
    if len(differences) < FEWEST:
        return np.nan
    # Wilcoxon's own rule drops ties. Doing it here spares scipy a slow permutation test.
    untied = differences.round(DECIMALS).loc[lambda values: values != 0]
    return stats.wilcoxon(untied).pvalue if len(untied) else 1.0


def holm(p_values: pd.Series) -> pd.Series:
    """Holm's correction. A test that cannot be made yet stays NaN, but counts among the tests."""
    if p_values.empty:
        return p_values
    return p_values.mask(p_values.notna(), multipletests(p_values.fillna(1), method="holm")[1])


def span(counts: pd.Series) -> str:
    """Whole numbers in brief: "3" if they agree, "1–3" if not, "0" if there are none."""
    low, high = (int(counts.min()), int(counts.max())) if len(counts) else (0, 0)
    return str(low) if low == high else f"{low}–{high}"


def _ratio(differences: np.ndarray, bases: np.ndarray, axis: int = -1) -> float:
    return differences.sum(axis) / bases.sum(axis)
