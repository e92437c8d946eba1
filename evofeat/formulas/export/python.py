"""Writes formulas as a Python module."""

import ast
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from evofeat.formulas.export.names import Formulas, input_names
from evofeat.formulas.expression import (
    Call,
    Expression,
    finite,
    leaves,
    render,
)
from evofeat.kernels.gp.operators import OPERATORS


def _source(function: Callable[..., Any]) -> str:
    """A function's definition, less its decorator and annotations."""
    definition = ast.parse(inspect.getsource(function)).body[0]
    assert isinstance(definition, ast.FunctionDef)
    definition.decorator_list, definition.returns = [], None
    for argument in definition.args.args:
        argument.annotation = None
    return ast.unparse(definition)


def _operators(expression: Expression) -> Iterator[str]:
    if isinstance(expression, Call):
        yield expression.operator
        for operand in expression.operands:
            yield from _operators(operand)


_MODULE = '''"""Features constructed by evofeat. Needs only NumPy and pandas."""

import numpy as np
import pandas as pd


def transform(frame):
    """The features for a table with the training columns, as a DataFrame."""
    table = inputs(frame)
    x = {{name: table[name].to_numpy() for name in table.columns}}
    features = {{}}
    with np.errstate(all="ignore"):
{features}
    features = {{name: finite(values, len(table)) for name, values in features.items()}}
    return pd.DataFrame(features, index=table.index)


def inputs(frame):
    """The numbers that the formulas read, with gaps filled by the training medians."""
    frame = {opening}
    x = {{}}
{inputs}
    return pd.DataFrame(x, index=frame.index)


{functions}
'''


def to_python(formulas: Formulas, columns: list[str], named: bool) -> str:
    """The source of a module. Users' text enters it only through `ascii`, as literals."""
    names = input_names(formulas)

    def code(part: Expression) -> str:
        if isinstance(part, Call):
            operands = [code(operand) for operand in part.operands]
            if not any(leaves(part)):  # Python's own floats would raise on a / 0
                operands[0] = f"np.float64({operands[0]})"
            return f"{OPERATORS[part.operator].function.__name__}({', '.join(operands)})"
        return repr(part) if isinstance(part, float) else f"x[{names[part]!a}]"

    features, reading = [], []
    for name, formula in formulas.items():
        comment = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in render(formula))
        features += [f"# {comment}", f"features[{name!a}] = {code(formula)}"]
    for leaf, name in names.items():
        parser, extractor = (function.__name__ for function in leaf.functions)
        arguments = ", ".join([f"{parser}(frame[{leaf.column!a}])", *map(ascii, leaf.arguments)])
        reading.append(f"x[{name!a}] = {extractor}({arguments})")
    functions = [OPERATORS[name].function for f in formulas.values() for name in _operators(f)]
    functions += [function for leaf in names for function in leaf.functions] + [finite]
    by_position = (
        f"pd.DataFrame(frame).set_axis([f'x{{j}}' for j in range({len(columns)})], axis=1)"
    )
    return _MODULE.format(
        features="\n".join(" " * 8 + line for line in features or ["pass"]),
        opening="frame.rename(columns=str)" if named else by_position,
        inputs="\n".join(" " * 4 + line for line in reading),
        functions="\n\n\n".join(map(_source, dict.fromkeys(functions))),
    )
