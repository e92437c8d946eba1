"""Formulas planted in the real tables' own columns, by a rule, and noisy labels made from them."""

import re
from functools import cache

import numpy as np
import pandas as pd
from scipy import special, stats

from evofeat.experiments.datasets import DATA, load_dataset, real_tables

PLANTED = DATA / "planted.csv"
#: Each template, and its columns that must be alike in mean and spread. A and B are medians.
TEMPLATES = {
    "a / b": "",
    "a * b": "",
    "a - b": "ab",
    "a / b**2": "",
    "a * b / c": "",
    "(a - b) / c": "ab",
    "a / (b + c)": "bc",
    "a + b + c": "abc",
    "((a - A)**2 + (b - B)**2)**0.5": "ab",
    "a * b / (c * d)": "",
}
NOISES = ["logistic", "flips"]
MAX_ROWS, MAX_DRAWS = 2000, 5000
TWINS = 0.98  # the rank correlation above which a column is a copy of an earlier one
NEEDED = 0.95  # without any one of its columns, a formula must correlate less than this with itself


def planted() -> pd.DataFrame:
    """What `plant` gave, indexed by names such as "confirm-07": half, table, formula and noise."""
    return pd.read_csv(PLANTED, index_col="name")


def plant() -> pd.DataFrame:
    """In each half of the real tables, every template twice: once with each kind of noise.

    A template for which no columns qualify passes its turn to the next.
    """
    rows = {}
    for stream, half in enumerate(["develop", "confirm"]):
        rng = np.random.RandomState([15, stream])
        taken: set[frozenset[str]] = set()
        tables = real_tables().query("half == @half").index.tolist()
        for number in range(2 * len(TEMPLATES)):
            templates = np.roll(list(TEMPLATES), -number).tolist()
            found = next(filter(None, (draw(t, tables, rng, taken) for t in templates)), None)
            if found is None:
                raise ValueError(f"No columns of the {half} tables qualify for any template.")
            noise = NOISES[(number + number // len(TEMPLATES)) % 2]
            rows[f"{half}-{number:02}"] = half, *found, noise
    columns = ["half", "table", "formula", "noise"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("name")


@cache
def host(table: str) -> pd.DataFrame:
    """Up to 2,000 complete rows of a table's inputs, without near copies of a column."""
    X = load_dataset(table)[0]
    X = X.dropna(axis="columns", thresh=0.9 * len(X)).dropna()
    X = X.iloc[np.random.RandomState(0).permutation(len(X))[:MAX_ROWS]].reset_index(drop=True)
    alike = X.select_dtypes("number").corr("spearman").abs()
    return X.drop(columns=alike.columns[np.tril(alike > TWINS, -1).any(axis=1)])


@cache
def _numbers(table: str) -> tuple[pd.DataFrame, pd.Index]:
    """A host's numeric columns, and the names of the positive ones with 20 values or more."""
    numbers = host(table).select_dtypes("number")
    return numbers, numbers.columns[(numbers.min() > 0) & (numbers.nunique() >= 20)]


def draw(
    template: str, tables: list[str], rng: np.random.RandomState, taken: set[frozenset[str]]
) -> tuple[str, str] | None:
    """A random table, and the template in random positive columns of it that qualify, if any do.

    The choice joins `taken`, so that no template gets the same columns twice.
    """
    letters = sorted(set(re.findall("[a-d]", template)))
    for _ in range(MAX_DRAWS):
        table = tables[rng.randint(len(tables))]
        numbers, usable = _numbers(table)
        if len(usable) < len(letters):
            continue
        chosen = dict(zip(letters, rng.choice(usable, len(letters), replace=False), strict=True))
        like = numbers[[chosen[letter] for letter in TEMPLATES[template]]]
        if any(moment.max() > 2 * moment.min() for moment in (like.mean(), like.std())):
            continue
        words = {letter: f"`{name}`" for letter, name in chosen.items()}
        words |= {k.upper(): f"{numbers[name].median():.4g}" for k, name in chosen.items()}
        formula = template.translate(str.maketrans(words))
        choice = frozenset([table, template, *chosen.values()])
        if choice not in taken and identifiable(formula, numbers):
            taken.add(choice)
            return table, formula
    return None


def identifiable(formula: str, numbers: pd.DataFrame) -> bool:
    """Whether it seldom ties, and no column can be dropped or swapped for its nearest neighbour."""
    values = numbers.eval(formula)
    for name in columns_of(formula):
        nearest = numbers.drop(columns=name).rank().corrwith(numbers[name].rank()).abs().idxmax()
        for stand_in in (numbers[name].median(), numbers[nearest]):
            if rank_correlation(numbers.assign(**{name: stand_in}).eval(formula), values) >= NEEDED:
                return False
    return values.value_counts().max() < 0.1 * len(values)


def columns_of(formula: str) -> set[str]:
    return set(re.findall("`(.*?)`", formula))


def rank_correlation(a: np.ndarray, b: np.ndarray) -> float:
    """The size of Spearman's correlation, and 0 for a constant."""
    return abs(stats.spearmanr(a, b).statistic) if len(np.unique(a)) > 1 else 0.0


def noisy_labels(values: np.ndarray, noise: str, rng: np.random.RandomState) -> np.ndarray:
    """Whether 3 × the normal score + logistic noise > 0, or above the median with 10% flipped."""
    if noise == "logistic":
        score = special.ndtri(stats.rankdata(values) / (len(values) + 1))
        return (3 * score + rng.logistic(size=len(values)) > 0).astype(int)
    return ((values > np.median(values)) ^ (rng.uniform(size=len(values)) < 0.1)).astype(int)
