import numpy as np
import pandas as pd
import pytest

from evofeat.formulas.expression import evaluate, render, size
from evofeat.formulas.parse import parse
from evofeat.formulas.simplify import simplify, standardised
from evofeat.formulas.terminals import Terminals
from evofeat.formulas.trees import NAMES, TreeArray, make_primitives
from evofeat.kernels.gp.breeding import ramped_trees
from evofeat.tables.schema import find_inputs
from evofeat.tables.table import Table
from tests.samples import mixed, small

RNG = np.random.default_rng(0)
TABLE = Table(
    pd.DataFrame(
        {
            "a": RNG.normal(40, 10, 500),
            "b": RNG.normal(0, 1, 500),
            "t": RNG.normal(1.7e9, 10, 500),
            "c": RNG.choice(["x", "y", "z"], 500),
        }
    )
)
INPUTS = find_inputs(TABLE)


@pytest.mark.parametrize(
    ("text", "expected", "nodes"),
    [
        ("((a - 40.0123) / 10) * (-(b - 0.5) / 4)", "(a - 40) * (b - 0.5)", 3),
        ("(a - 40) / 10 + b - b", "a", 1),
        ("(t - 1700000003.21) * (t - 1700000003.21) * 5", "(t - 1700000003.2)**2", 2),
        ("max((a - 40) / 10, 1)", "max(a, 50)", 3),
        ("max(-b, 1)", "min(b, -1)", 3),
        ("max(a, b) * b", "a * b", 3),
        ("sin((c == 'x') * 2 - 1) * b", "((c == 'x') - 0.5) * b", 3),
        ("cos((40 - a) / 3)", "cos(0.333 * (a - 40))", 2),
    ],
)
def test_simplifies_to_the_users_units(text, expected, nodes):
    short = simplify(*parse([text], INPUTS), TABLE.read, 500)
    assert (render(short), size(short)) == (expected, nodes)


@pytest.mark.parametrize("tolerance", [0.01, 1e-6])
def test_simplified_formulas_stay_within_tolerance(tolerance):
    terminals = Terminals.fit(INPUTS, TABLE.read, 500)
    primitives = make_primitives(NAMES, np.ones(len(INPUTS) + 1), [-1, 0, 1])
    trees = TreeArray(*ramped_trees(np.ones(1, np.uint64), primitives, 1, 4, 200))
    shortened = 0
    for t in range(len(trees)):
        long = terminals.spell_out(trees[t])
        short = simplify(long, TABLE.read, 500, tolerance)
        a, b = (standardised(evaluate(formula, TABLE.read, 500)) for formula in (long, short))
        assert min(np.linalg.norm(a - b), np.linalg.norm(a + b)) <= tolerance
        shortened += len(render(short)) < len(render(long))
    assert shortened > 180


def test_ten_formulas_are_short_ranked_and_distinct():
    X, y = mixed()
    model = small(equation_generations=None, population_size=60, n_features=30).fit(X, y)
    assert model.formulas_["importance"].is_monotonic_decreasing
    assert model.formulas_["size"].between(2, 15).all()
    correlations = np.corrcoef(model.transform(X).T)
    assert correlations.shape == (10, 10)
    assert np.abs(correlations - np.eye(10)).max() < 0.99


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').getcwd()", "neither an input"),
        ("a.real", "neither an input"),
        ("aa * b", "Similar inputs: a"),
        ("c * 2", "neither an input"),
        ("c == 'w'", "Similar inputs: .c == "),
        ("a ** 99999999", "neither an input"),
        ("1e999 * a", "neither an input"),
        ("sin(a, b)", "takes 1 argument"),
        ("fat % of a", "backticks"),
        ("a + " * 1000 + "a", "longer than"),
        ("(" * 30 + "a" + ")**3" * 30, "too large"),
    ],
)
def test_formulas_are_parsed_and_never_run(text, message):
    with pytest.raises(ValueError, match=message):
        parse([text], INPUTS)
