"""The GLASS study's intervals and tests, and the paper's claims set against them.

The unit is the run. Methods with one seed share their split and folds, so they are compared in
pairs. Accuracies are in percent, and their differences in points.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from evofeat.experiments.claims import Claim, Verdict, verdict
from evofeat.experiments.glass.study import CCA, EQUAL, GP, LABELS, RAW, run_study

TRAIN, TEST = "fitness", "test_accuracy"
ALPHA = 0.02  # the paper's level for its t-tests
PUBLISHED_RAW = 62.5
ABOUT_TEN = 7.5, 12.5  # how we read "about 10 points"


class Mean(NamedTuple):
    """A mean over runs, with its 95% t interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, values: pd.Series) -> "Mean":
        half = stats.t.ppf(0.975, len(values) - 1) * values.sem()
        return cls(values.mean(), values.mean() - half, values.mean() + half)

    def __str__(self) -> str:
        return f"{self.mean:+.1f} points [{self.low:+.1f}, {self.high:+.1f}]"


def scores(runs: pd.DataFrame, method: str, measure: str) -> pd.DataFrame:
    """Seeds by numbers of features. The raw attributes' score is repeated for each number."""
    own = runs[runs["method"] == method]
    table = 100 * own.pivot(index="seed", columns="n_features", values=measure)
    if method == RAW:
        sizes = sorted(set(runs.loc[runs["method"] != RAW, "n_features"]))
        table = pd.DataFrame(dict.fromkeys(sizes, table.iloc[:, 0]))
    return table.rename_axis(columns="n")


def lead(runs: pd.DataFrame, method: str, other: str, measure: str) -> pd.DataFrame:
    """`method` less `other`, by seed and number of features."""
    return (scores(runs, method, measure) - scores(runs, other, measure)).round(9)


def gap(runs: pd.DataFrame, method: str) -> pd.DataFrame:
    """Fitness less test accuracy, by seed and number of features."""
    return scores(runs, method, TRAIN) - scores(runs, method, TEST)


def by_size(table: pd.DataFrame) -> pd.DataFrame:
    """Each column's mean and interval."""
    return pd.DataFrame([Mean.of(table[n]) for n in table], index=table.columns)


def overall(table: pd.DataFrame) -> Mean:
    """Averaged within each run first, since the columns share that run's split."""
    return Mean.of(table.mean(axis="columns"))


def t_tests(runs: pd.DataFrame, method: str, other: str, measure: str) -> pd.DataFrame:
    """For each n: both means, the lead with its interval, and two-sided t-tests."""
    a, b = scores(runs, method, measure), scores(runs, other, measure)
    difference = lead(runs, method, other, measure)
    table = pd.DataFrame({LABELS[method]: a.mean(), LABELS[other]: b.mean()})
    table = table.join(by_size(difference)).rename(columns={"mean": "lead"}).round(1)
    varying = [n for n in a if difference[n].nunique() > 1]
    table["p, paired"] = pd.Series({n: stats.ttest_rel(a[n], b[n]).pvalue for n in varying})
    table["p, unpaired"] = pd.Series({n: stats.ttest_ind(a[n], b[n]).pvalue for n in varying})
    return table


def wilcoxon(runs: pd.DataFrame, method: str, other: str, measure: str) -> float:
    """The paper's overall test: two-sided signed ranks of the means for each n."""
    means = lead(runs, method, other, measure).mean().round(9)
    return stats.wilcoxon(means[means != 0]).pvalue if means.any() else 1.0


def contributions(runs: pd.DataFrame, n: int) -> np.ndarray:
    """Training rows that GP-CCA gets wrong without a species: (runs, generations, species)."""
    texts = runs.loc[(runs["method"] == CCA) & (runs["n_features"] == n), "contributions"]
    return np.array([[line.split() for line in text.split(";")] for text in texts], dtype=int)


def sharing(runs: pd.DataFrame) -> pd.DataFrame:
    """For each n, means over GP-CCA's runs: how the species end up, and how long they change."""
    table = {}
    for n in scores(runs, CCA, TRAIN):
        rows = contributions(runs, n)
        unlike_the_end = (rows != rows[:, -1:]).any(axis=2)
        table[n] = {
            "largest": rows[:, -1].max(axis=1).mean(),
            "smallest": rows[:, -1].min(axis=1).mean(),
            "restarts": (rows[:, :-1] <= 0).sum(axis=(1, 2)).mean(),
            "last change": (unlike_the_end * np.arange(1, rows.shape[1] + 1)).max(axis=1).mean(),
        }
    return pd.DataFrame(table).T.rename_axis("n").round(1)


def claims(runs: pd.DataFrame | None = None) -> list[Claim]:
    """The paper's claims, then two that it leaves untested; by default on the committed runs."""
    runs = run_study(fit=False) if runs is None else runs
    splits = runs["split"].nunique()
    basis = f"{runs['seed'].nunique()} runs on {splits} split{'s' * (splits > 1)}"
    sizes = scores(runs, GP, TEST).columns

    def ahead(text: str, published: str, other: str, measure: str) -> Claim:
        mean, p = overall(lead(runs, CCA, other, measure)), wilcoxon(runs, CCA, other, measure)
        ours = f"{mean}; Wilcoxon p = {p:.3f}"
        return Claim(text, published, ours, verdict(mean.low, mean.high), basis)

    def significant(text: str, measure: str, named: Iterable[int]) -> Claim:
        table = t_tests(runs, CCA, GP, measure)
        found = table.index[(table["p, paired"] < ALPHA) & (table["lead"] > 0)]
        each = by_size(lead(runs, CCA, GP, measure))
        judged = _for_each(named, found, each.index[each["high"] < 0])
        return Claim(text, f"at {_listed(named)}", f"at {_listed(found)}", judged, basis)

    def above_raw(method: str, named: Iterable[int]) -> Claim:
        difference = lead(runs, method, RAW, TEST)
        each = by_size(difference)
        found = each.index[each["low"] > 0]
        ours = f"at {_listed(found)}"
        if len(both := sizes.intersection(list(named))):
            ours += f"; {overall(difference[both])} over {_listed(both)}"
        judged = _for_each(named, found, each.index[each["high"] < 0])
        text = f"{LABELS[method]}'s features beat the raw attributes on test rows"
        return Claim(text, f"at {_listed(named)}", ours, judged, basis)

    raw = scores(runs, RAW, TEST).iloc[:, 0]
    usual: Verdict = "holds" if raw.min() <= PUBLISHED_RAW <= raw.max() else "does not hold"
    excess = overall((gap(runs, GP) + gap(runs, CCA)) / 2)
    smaller_gap = min((overall(gap(runs, method)) for method in (GP, CCA)), key=lambda m: m.low)
    near: Verdict = "cannot tell"
    if ABOUT_TEN[0] <= excess.low and excess.high <= ABOUT_TEN[1]:
        near = "holds"
    elif excess.high < ABOUT_TEN[0] or excess.low > ABOUT_TEN[1]:
        near = "does not hold"
    return [
        ahead("GP-CCA reaches a higher fitness than GP", "Wilcoxon p = 0.012", GP, TRAIN),
        significant(f"Its lead in fitness passes a t-test at {ALPHA}", TRAIN, range(4, 10)),
        ahead("GP-CCA is more accurate than GP on test rows", "Wilcoxon p = 0.017", GP, TEST),
        significant(f"Its lead on test rows passes a t-test at {ALPHA}", TEST, (4, 7)),
        above_raw(CCA, range(4, 10)),
        above_raw(GP, (6, 8, 9)),
        Claim(
            "C4.5's test accuracy on the raw attributes",
            f"{PUBLISHED_RAW}%",
            f"mean {raw.mean():.1f}%, from {raw.min():.1f}% to {raw.max():.1f}% by split",
            usual if splits >= 10 else "cannot tell",
            basis,
        ),
        Claim(
            "Fitness overstates test accuracy",
            "for both methods",
            f"GP {overall(gap(runs, GP))}; GP-CCA {overall(gap(runs, CCA))}",
            verdict(smaller_gap.low, smaller_gap.high),
            basis,
        ),
        Claim("It does so by about 10 points", "about 10", str(excess), near, basis),
        ahead("GP-CCA reaches a higher fitness than GP with equal calls", "untested", EQUAL, TRAIN),
        ahead("GP-CCA is more accurate than GP with equal calls", "untested", EQUAL, TEST),
    ]


def _for_each(named: Iterable[int], shown: Iterable[int], refuted: Iterable[int]) -> Verdict:
    """A claim about several n holds if it is shown at all of them, and fails if refuted at one."""
    if set(named) <= set(shown):
        return "holds"
    return "does not hold" if set(named) & set(refuted) else "cannot tell"


def _listed(sizes: Iterable[int]) -> str:
    return f"n = {listed}" if (listed := ", ".join(map(str, sizes))) else "no n"
