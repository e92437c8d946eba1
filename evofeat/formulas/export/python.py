"""Writes formulas as a Python module."""

import ast
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from evofeat.formulas.export.names import Formulas, input_names
from evofeat.formulas.export.predictor import Predictor, softmax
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


_MODULE = '''"""{title} by evofeat. Needs only NumPy and pandas."""

import numpy as np
import pandas as pd
{model}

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


_CLASSES = '''
CLASSES = np.array({classes}, dtype={dtype})


def predict(frame):
    """The likeliest class of each row."""
    return CLASSES[scores(frame).argmax(axis=1)]


def predict_proba(frame):
    """The probabilities, of shape (rows, classes), in the order of CLASSES."""
    return softmax(scores(frame))
'''

_NUMBER = '''

def predict(frame):
    """{summary}, held between {low} and {high}."""
    return {prediction}
'''

_SCORES = '''

def scores(frame):
    """{summary}."""
    table = inputs(frame)
    x, rows = {{name: table[name].to_numpy() for name in table.columns}}, len(table)
    sums = []
    with np.errstate(all="ignore"):
{sums}
    return np.column_stack(sums)
'''


def _comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _model(predictor: Predictor, code: Callable[[Expression], str]) -> str:
    """The functions that predict."""
    lines = ["sums.append(np.zeros(rows))"] * (len(predictor.classes) == 2)
    for intercept, terms in predictor.sums:
        lines.append(f"total = np.full(rows, {intercept!r})")
        for sign, term in terms:
            operator = "+" if sign > 0 else "-"
            lines.append(_comment(f"{operator} {render(term)}"))
            lines.append(f"total {operator}= finite({code(term)}, rows)")
        lines.append("sums.append(finite(total, rows))")
    sums = "\n".join(" " * 8 + line for line in lines)
    if classes := list(predictor.classes):
        dtype = "object" if any(isinstance(label, str) for label in classes) else "None"
        scores = _SCORES.format(summary="Each class's score, of shape (rows, classes)", sums=sums)
        return _CLASSES.format(classes=ascii(classes), dtype=dtype) + scores
    bounds = ", ".join(repr(bound).replace("inf", "np.inf") for bound in predictor.sum_bounds())
    held = f"scores(frame)[:, 0].clip({bounds})"
    return _NUMBER.format(
        summary="The exponential of the equation" if predictor.log else "The equation's value",
        low=predictor.bounds[0],
        high=predictor.bounds[1],
        prediction=f"np.exp({held})" if predictor.log else held,
    ) + _SCORES.format(summary="The equation's value, of shape (rows, 1)", sums=sums)


def to_python(
    formulas: Formulas, columns: list[str], named: bool, predictor: Predictor | None = None
) -> str:
    """The source of a module. Users' text enters it only through `ascii`, as literals."""
    names = input_names(formulas, predictor)

    def code(part: Expression) -> str:
        if isinstance(part, Call):
            operands = [code(operand) for operand in part.operands]
            if not any(leaves(part)):  # Python's own floats would raise on a / 0
                operands[0] = f"np.float64({operands[0]})"
            return f"{OPERATORS[part.operator].function.__name__}({', '.join(operands)})"
        return repr(part) if isinstance(part, float) else f"x[{names[part]!a}]"

    features, reading = [], []
    for name, formula in formulas.items():
        features += [_comment(render(formula)), f"features[{name!a}] = {code(formula)}"]
    for leaf, name in names.items():
        parser, extractor = (function.__name__ for function in leaf.functions)
        arguments = ", ".join([f"{parser}(frame[{leaf.column!a}])", *map(ascii, leaf.arguments)])
        reading.append(f"x[{name!a}] = {extractor}({arguments})")
    expressions = [*formulas.values(), *(predictor.terms() if predictor else ())]
    functions = [OPERATORS[name].function for f in expressions for name in _operators(f)]
    functions += [function for leaf in names for function in leaf.functions] + [finite]
    functions += [softmax] if predictor and predictor.classes else []
    by_position = (
        f"pd.DataFrame(frame).set_axis([f'x{{j}}' for j in range({len(columns)})], axis=1)"
    )
    return _MODULE.format(
        title="A model found" if predictor else "Features constructed",
        model=_model(predictor, code) if predictor else "",
        features="\n".join(" " * 8 + line for line in features or ["pass"]),
        opening="frame.rename(columns=str)" if named else by_position,
        inputs="\n".join(" " * 4 + line for line in reading),
        functions="\n\n\n".join(map(_source, dict.fromkeys(functions))),
    )
