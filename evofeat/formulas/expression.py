"""A formula over a user's raw columns, evaluated in float64."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from evofeat.kernels.gp.operators import ATOM, OPERATORS, PRODUCT


class Leaf(Protocol):
    """What a formula needs from an input; `tables.inputs.Input` provides it."""

    @property
    def column(self) -> str: ...
    @property
    def arguments(self) -> tuple[Any, ...]: ...
    @property
    def functions(self) -> tuple[Callable[..., Any], Callable[..., Any]]: ...
    def spellings(self, name: str | None = None) -> tuple[str, str]: ...
    def __hash__(self) -> int: ...


class Call(NamedTuple):
    operator: str
    operands: tuple[Any, ...]  # of Expression


Expression: TypeAlias = Call | Leaf | float
Reader: TypeAlias = Callable[[Any], np.ndarray]  # from a leaf to its values


def call(operator: str, *operands: Expression) -> Call:
    return Call(operator, operands)


def leaves(expression: Expression) -> Iterator[Leaf]:
    if isinstance(expression, Call):
        for operand in expression.operands:
            yield from leaves(operand)
    elif not isinstance(expression, float):
        yield expression


def size(expression: Expression) -> int:
    """The number of nodes, leaving out constants that only shift or scale."""
    if not isinstance(expression, Call):
        return 1
    varying = [operand for operand in expression.operands if not isinstance(operand, float)]
    if len(varying) == 1 and (
        expression.operator in ("add", "sub", "mul")
        or (expression.operator == "div" and isinstance(expression.operands[1], float))
    ):
        return size(varying[0])
    return 1 + sum(map(size, expression.operands))


def _compute(expression: Expression, read: Reader) -> Any:
    if isinstance(expression, Call):
        operands = [_compute(operand, read) for operand in expression.operands]
        return OPERATORS[expression.operator].function(*operands)
    return np.float64(expression) if isinstance(expression, float) else read(expression)


def finite(values: Any, rows: int) -> Any:
    """A feature's values: anything that overflowed becomes 0."""
    return np.where(np.isfinite(values), values, np.zeros(rows))


def evaluate(expression: Expression, read: Reader, rows: int) -> np.ndarray:
    with np.errstate(all="ignore"):
        return finite(_compute(expression, read), rows)


def number_text(number: float) -> str:
    return repr(number).removesuffix(".0")


def render(
    expression: Expression,
    notation: str = "text",
    leaf: Callable[[Leaf], str] = lambda leaf: leaf.spellings()[0],
    number: Callable[[float], str] = number_text,
    brackets: str = "({})",
) -> str:
    """Write with the operator table's `text` or `latex` templates."""

    def write(part: Expression, needed: int) -> str:
        if isinstance(part, Call):
            operator = OPERATORS[part.operator]
            operands = map(write, part.operands, operator.operands)
            text, binding = getattr(operator, notation).format(*operands), operator.binding
        elif isinstance(part, float):
            text, binding = number(part), PRODUCT if part < 0 else ATOM
        else:
            text, binding = leaf(part), ATOM
        return text if binding >= needed else brackets.format(text)

    return write(expression, 0)


def to_json(expression: Expression, leaf: Callable[[Any], dict[str, Any]]) -> Any:
    """A call as [operator, *operands], a leaf as an object and a constant as itself."""
    if isinstance(expression, Call):
        return [expression.operator, *(to_json(part, leaf) for part in expression.operands)]
    return expression if isinstance(expression, float) else leaf(expression)


def from_json(item: Any, leaf: Callable[[dict[str, Any]], Leaf]) -> Expression:
    if not isinstance(item, list):
        return leaf(item) if isinstance(item, dict) else float(item)
    if len(item) - 1 != OPERATORS[item[0]].arity:
        raise ValueError(f"{item[0]} has the wrong number of operands")
    return call(item[0], *(from_json(part, leaf) for part in item[1:]))
