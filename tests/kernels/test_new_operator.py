"""An operator is one entry in one table, even if no kernel has heard of its NumPy functions."""

import shutil
import subprocess
import sys
from pathlib import Path

import evofeat

ENTRY = """

@_operator("tanh({0})", r"\\tanh({0})", ATOM, SUM)
def tanh(a):
    return np.tanh(a)
"""
PROGRAM = """
import numpy as np, sympy
from evofeat.formulas.export.symbolic import to_symbolic
from evofeat.formulas.trees import NAMES, TreeArray, to_expression
from evofeat.kernels.gp.prefix import COLUMN

tree = TreeArray.from_sizes(np.array([NAMES.index("tanh"), COLUMN]), [2])
x = np.linspace(-3, 3, 32, dtype="f4")[None]
np.testing.assert_allclose(tree.evaluate(x), np.tanh(x), rtol=1e-6)
assert to_symbolic(to_expression(tree[0], str), {"0": "x"}).func == sympy.tanh
"""


def test_tanh_is_evaluated_and_exported(tmp_path):
    copy = tmp_path / "evofeat"
    shutil.copytree(Path(evofeat.__file__).parent, copy, ignore=lambda *_: ["__pycache__"])
    with (copy / "kernels/gp/operators.py").open("a") as table:
        table.write(ENTRY)
    subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, check=True)
