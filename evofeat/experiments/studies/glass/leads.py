"""The GLASS study's intervals and tests, and the paper's claims set against them.

The unit is the run. Methods with one seed share their split and folds, so they are compared in
pairs. Accuracies are in percent, and their differences in points.
"""

import numpy as np
import pandas as pd
from scipy import stats

from evofeat.experiments.analysis import verdicts
from evofeat.experiments.analysis.statistics import holm, wilcoxon
from evofeat.experiments.analysis.tables import captioned, p_text
from evofeat.experiments.studies.glass.searches import CCA, EQUAL, GP, LABELS, RAW

TRAIN, TEST = "fitness", "test_accuracy"
ALPHA = 0.02  # the paper's level for its t-tests
PUBLISHED_RAW = 62.5
PUBLISHED_GAP = 10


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


def t_interval(values: pd.Series) -> tuple[float, float]:
    """The 95% t interval of a mean over runs."""
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return values.mean() - half, values.mean() + half


def t_tests(runs: pd.DataFrame, method: str, other: str, measure: str) -> pd.DataFrame:
    """For each n: both means, the lead with its interval, and two-sided t-tests."""
    a, b = scores(runs, method, measure), scores(runs, other, measure)
    table = pd.DataFrame({LABELS[method]: a.mean(), LABELS[other]: b.mean()})
    table["lead"] = (a - b).mean()
    table[["low", "high"]] = [t_interval(a[n] - b[n]) for n in a]
    p_values = {"p, paired": stats.ttest_rel(a, b)[1], "p, unpaired": stats.ttest_ind(a, b)[1]}
    return table.round(1).assign(**p_values)


def glass_claims(runs: pd.DataFrame) -> pd.DataFrame:
    """The paper's claims, then two that it leaves untested."""
    gap = sum(scores(runs, name, TRAIN) - scores(runs, name, TEST) for name in (GP, CCA)) / 2
    cca_over_raw = lead(runs, CCA, RAW, TEST).filter(range(4, 10))
    gp_over_raw = lead(runs, GP, RAW, TEST).filter([6, 8, 9])
    claims = {  # the differences that each is about, and the n at which the paper finds them
        "GP-CCA beats GP in fitness": (lead(runs, CCA, GP, TRAIN), "4 5 6 7 8 9"),
        "GP-CCA beats GP on test rows": (lead(runs, CCA, GP, TEST), "4 7"),
        "GP-CCA beats the raw attributes at the paper's n": (cca_over_raw, "4 5 6 7 8 9"),
        "GP beats the raw attributes at the paper's n": (gp_over_raw, "6 8 9"),
        "Fitness overstates test accuracy": (gap, None),
        "With equal calls, GP-CCA beats GP in fitness": (lead(runs, CCA, EQUAL, TRAIN), None),
        "With equal calls, GP-CCA beats GP on test rows": (lead(runs, CCA, EQUAL, TEST), None),
    }
    claims = {claim: entry for claim, entry in claims.items() if not entry[0].empty}
    by_run = {claim: table.mean(axis="columns") for claim, (table, _) in claims.items()}
    corrected = holm(pd.Series({c: stats.ttest_1samp(v, 0).pvalue for c, v in by_run.items()}))
    rows = {}
    for claim, (table, published) in claims.items():
        low, high = t_interval(by_run[claim])
        ahead = table.columns[(stats.ttest_1samp(table, 0).pvalue < ALPHA) & (table.mean() > 0)]
        rows[claim] = {
            "splits": runs["split"].nunique(),
            "seeds": len(table),
            "ours": f"{by_run[claim].mean():+.1f} [{low:+.1f}, {high:+.1f}]",
            "p (Holm)": p_text(corrected[claim]),
            "direction": verdicts.direction(low, high, corrected[claim]),
            "size": verdicts.size(low, high, PUBLISHED_GAP) if table is gap else None,
            "ahead at n": " ".join(map(str, ahead)) or "none",
            "in the paper, at n": published,
            "Wilcoxon p": p_text(wilcoxon(table.mean().round(6))),
        }
    caption = (
        "Points, averaged over n within each run, with a 95% t interval and a t-test over runs. "
        f"The last three columns are the paper's tests: at {ALPHA} for each n, and over the n."
    )
    return captioned(rows, "claim", caption)


def contributions(runs: pd.DataFrame, n: int) -> np.ndarray:
    """Training rows that GP-CCA gets wrong without a species: (runs, generations, species)."""
    texts = runs.loc[(runs["method"] == CCA) & (runs["n_features"] == n), "contributions"]
    return np.array([[line.split() for line in text.split(";")] for text in texts], dtype=int)
