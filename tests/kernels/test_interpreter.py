import math
import operator

import numpy as np
import pytest
from deap import gp

from evofeat.formulas.primitive_trees import primitive_set, to_primitive_tree
from evofeat.formulas.trees import NAMES, TreeArray, make_primitives, to_expression
from evofeat.kernels.gp.breeding import ramped_trees
from evofeat.kernels.gp.operators import OPERATORS
from tests import naive

# Written apart from the operator table, from the papers' definitions.
PLAIN = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "aq": lambda a, b: a / math.hypot(1, b),
    "div": lambda a, b: a / b if b else 1.0,
    "max": max,
    "min": min,
    "lt": operator.lt,
    "gt": operator.gt,
    "eq": operator.eq,
    "neg": operator.neg,
    "abs": abs,
    "square": lambda a: a**2,
    "sqrt": lambda a: abs(a) ** 0.5,
    "log": lambda a: math.log(abs(a)) if a else 0.0,
    "ln": lambda a: math.log(max(a, 1e-12)),
    "root": lambda a: max(a, 0) ** 0.5,
    "sin": math.sin,
    "cos": math.cos,
}


@pytest.mark.parametrize("name", OPERATORS)
def test_each_operator_matches_its_definition(name):
    values = np.float32([0, 1, -1, 0.5, -2.5, 1e-6, 3.1415927, 40, -700, 1e4])
    X = np.array([(a, b) for a in values for b in values], dtype=float)
    arity = OPERATORS[name].arity
    expected = [PLAIN[name](*row[:arity]) for row in X.tolist()]
    found = naive.tree_array([naive.encode(name, *range(arity))]).evaluate(naive.as_columns(X))
    np.testing.assert_allclose(found[0, : len(X)], expected, rtol=2e-6, atol=2e-6)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(OPERATORS[name].function(*X.T[:arity]), expected, rtol=1e-12)


@pytest.mark.parametrize("rows", [1, 33, 1100])
def test_random_trees_agree_with_deap(rows):
    smooth = [
        name
        for name in NAMES
        if name not in ("div", "log", "lt", "gt", "eq", "square", "ln", "root")
    ]
    X = np.random.default_rng(rows).normal(size=(rows, 4)).astype("f4").astype(float)
    state, names = np.array([rows], np.uint64), ["a", "b", "c", "d"]
    trees = TreeArray(*ramped_trees(state, make_primitives(smooth, np.ones(5)), 1, 5, 150))
    found = trees.evaluate(naive.as_columns(X))[:, :rows]
    primitives = primitive_set(names)
    for t in range(len(trees)):
        tree = to_primitive_tree(to_expression(trees[t], names.__getitem__))
        assert 1 <= tree.height <= 5
        expected = np.broadcast_to(gp.compile(tree, primitives)(*X.T), rows)
        np.testing.assert_allclose(found[t], expected, rtol=2e-3, atol=2e-3, err_msg=str(tree))


def test_overflow_becomes_zero_and_sine_stays_bounded():
    X = np.array([[1e30], [2.0], [-3e38]])
    trees = naive.tree_array([naive.encode("mul", 0, 0), naive.encode("sin", 0), naive.encode(0.5)])
    square, sine, constant = trees.evaluate(naive.as_columns(X))[:, :3]
    assert square.tolist() == [0, 4, 0]
    assert np.abs(sine).max() <= 1
    assert constant.tolist() == [0.5] * 3
