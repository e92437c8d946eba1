import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sympy

from evofeat.formulas.expression import render
from evofeat.formulas.parse import parse
from evofeat.formulas.simplify import simplify
from evofeat.formulas.terminals import Terminals
from evofeat.formulas.trees import NAMES, TreeArray, make_primitives
from evofeat.kernels.gp.breeding import ramped_trees
from evofeat.tables.schema import Schema, find_inputs
from evofeat.tables.table import Table
from tests.samples import AWKWARD_NAMES, mixed, small, xor


def module(model):
    namespace = {}
    exec(model.export("python"), namespace)
    return namespace


def by_sympy(model, X):
    inputs = module(model)["inputs"](X)
    symbols = [sympy.Symbol(name, real=True) for name in inputs]
    columns = []
    for formula in model.export("sympy").values():
        with np.errstate(all="ignore"):
            values = sympy.lambdify(symbols, formula, dummify=True)(*inputs.to_numpy().T)
        columns.append(np.broadcast_to(values, len(X)))
    return np.column_stack(columns)


def random_model(seed):
    """A table under awkward names, and a model that publishes random formulas on it."""
    rng = np.random.default_rng(seed)
    names = [AWKWARD_NAMES[i] for i in rng.permutation(len(AWKWARD_NAMES))[:10]]
    X = mixed(80, seed)[0].set_axis(names, axis=1)
    unseen = mixed(60, seed + 100, ["red", "it's new"])[0].set_axis(names, axis=1)
    unseen[names[1]] = unseen[names[1]].mask(rng.random(60) < 0.2)
    table = Table(X)
    inputs = find_inputs(table)
    terminals = Terminals.fit(inputs, table.read, table.rows)
    primitives = make_primitives(NAMES, np.ones(len(inputs) + 1))
    trees = TreeArray(*ramped_trees(np.array([seed], np.uint64), primitives, 1, 3, 12))
    formulas = [simplify(terminals.spell_out(trees[t]), table.read, 80) for t in range(12)]
    model = small()
    model._publish(Schema(table.names, True), formulas, np.ones(12))
    return model, inputs, unseen


@pytest.mark.parametrize("seed", range(25))
def test_exports_and_printed_text_equal_transform_on_unseen_rows(seed):
    model, inputs, X = random_model(seed)
    expected = model.transform(X)
    assert np.array_equal(module(model)["transform"](X), expected)
    np.testing.assert_allclose(by_sympy(model, X), expected, rtol=1e-6, atol=1e-6)
    texts = model.formulas_["formula"].tolist()
    model._publish(model._schema, parse(texts, inputs), np.ones(12))
    np.testing.assert_allclose(model.transform(X), expected, rtol=1e-6, atol=1e-6)


def test_the_module_runs_without_the_package(tmp_path):
    X, y = mixed()
    model = small().fit(X, y)
    (tmp_path / "features.py").write_text(model.export("python"), encoding="utf-8")
    unseen = mixed(seed=1)[0].sample(frac=1, random_state=0)
    unseen.to_pickle(tmp_path / "in.pkl")
    code = (
        "import sys; sys.modules.update(evofeat=None, sklearn=None, scipy=None, numba=None);"
        "import features, pandas;"
        "features.transform(pandas.read_pickle('in.pkl')).to_pickle('out.pkl')"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    expected = model.set_output(transform="pandas").transform(unseen)
    pd.testing.assert_frame_equal(pd.read_pickle(tmp_path / "out.pkl"), expected)


def test_a_model_fitted_on_an_array_exports_by_position():
    X, y = xor()
    model = small().fit(X, y)
    assert np.array_equal(module(model)["transform"](X), model.transform(X))
    assert {"mul", "x0", "x1"} <= {node.name for node in model.export("deap")["feature_1"]}
    with pytest.raises(ValueError, match="choose python, sql"):
        model.export("cobol")


def test_names_stay_distinct_and_stay_text():
    X = pd.DataFrame(xor(50, len(AWKWARD_NAMES))[0], columns=AWKWARD_NAMES)
    table, model = Table(X), small()
    inputs = find_inputs(table)
    assert parse([render(leaf) for leaf in inputs], inputs) == inputs
    model._publish(Schema(table.names, True), inputs[::-1], np.ones(len(inputs)))
    assert np.array_equal(module(model)["transform"](X), X.iloc[:, ::-1])
    assert [symbol.name for symbol in model.export("sympy").values()] == table.names[::-1]
    latex = model.export("latex")
    assert r"{\backslash}\text{input}\{\text{x}\}" in latex
    assert not re.search(r"(?<!\\)[$%_]|\^|<b", latex)
    for page in (model._repr_html_(), model._repr_mimebundle_()["text/html"]):
        assert "&lt;b&gt;bold" in page
        assert "<b>" not in page


def test_an_unfitted_model_keeps_scikit_learns_view():
    assert "EvoFeatClassifier" in small()._repr_mimebundle_()["text/html"]


def test_sympy_spells_out_protection_on_request():
    X, y = xor()
    model = small(seed_formulas=["x0 / x1"], operators=["add"]).fit(X, y)
    ratio = next(f for f in model.export("sympy").values() if str(f) == "protected_div(x0, x1)")
    a, b = sympy.symbols("x0 x1", real=True)
    assert ratio.rewrite(sympy.Piecewise) == sympy.Piecewise((1, sympy.Eq(b, 0)), (a / b, True))
    assert (ratio.subs({a: 3, b: 0}), ratio.subs({a: 3, b: 2})) == (1, 1.5)
