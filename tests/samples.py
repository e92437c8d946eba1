"""Tables and small models that several test files use."""

import numpy as np
import pandas as pd

from evofeat import EvoFeatClassifier

AWKWARD_NAMES = [
    "N", "E", "lambda", "fat %", "a b", "a_b", "温度", "x1", "x10", 7, "it's \"so\"", "$x^$",
    "<b>bold</b>", "max", "back`tick", "new\nline", "\\input{x}", "{0}", "ﬁ",
]  # fmt: skip


def small(**parameters):
    defaults = {"population_size": 24, "generations": 3, "n_features": 8, "random_state": 0}
    return EvoFeatClassifier(**defaults | {"equation_generations": 3} | parameters)


def xor(rows=300, columns=4, seed=0):
    X = np.random.default_rng(seed).normal(size=(rows, columns))
    return X, (X[:, 0] * X[:, 1] > 0).astype(int)


def mixed(rows=300, seed=0, colours=("red", "green", "blue")):
    """A column of each kind, with gaps. The label follows dose × colour."""
    rng = np.random.default_rng(seed)

    def gappy(values, dtype=None):
        return pd.Series(values, dtype=dtype).mask(rng.random(rows) < 0.1)

    dose, colour = rng.normal(50, 10, rows).round(1), rng.choice(colours, rows)
    X = pd.DataFrame(
        {
            "dose": gappy(dose),
            "change": rng.integers(-2, 3, rows),
            "colour": gappy(colour),
            "grade": pd.Categorical(rng.choice([10, 20, 30], rows)),
            "smoker": rng.random(rows) < 0.4,
            "insured": gappy(rng.random(rows) < 0.4, "boolean"),
            "visits": gappy(rng.poisson(2, rows), "Int64"),
            "seen": gappy(
                pd.Timestamp("2020") + pd.to_timedelta(rng.integers(9000, size=rows), "h")
            ),
            "wait": gappy(pd.to_timedelta(rng.integers(600, size=rows), "s")),
            "empty": np.nan,
        }
    )
    return X, pd.Series(np.where((dose > 50) == (colour == "red"), "yes", "no"))


def districts(rows=2000):
    """A hundred levels, each of which decides the label but for a tenth of its rows."""
    rng = np.random.default_rng(0)
    level = rng.integers(100, size=rows)
    X = pd.DataFrame({"district": [f"D{n}" for n in level], "other": rng.normal(size=rows)})
    return X, np.where((rng.random(100) < 0.5)[level] ^ (rng.random(rows) < 0.1), "yes", "no")


def every_input(rows=600, seed=0):
    """`mixed`, with a column for each input that format 4 added."""
    (X, y), rng = mixed(rows, seed), np.random.default_rng([seed, 1])
    X["doctor"] = [f"Dr {n}" for n in rng.integers(30, size=rows) + 10 * (y == "yes")]
    X["size"] = pd.Categorical(rng.choice([*"SML"], rows), [*"SML"], ordered=True)
    X["weight"] = np.where(
        rng.random(rows) < 0.1, "?", rng.normal(70, 9, rows).round(1).astype(str)
    )
    X["age"] = np.where(np.arange(rows) % 9, rng.integers(20, 60, rows), -999)
    X.loc[1, "age"] = 99999
    return X, y
