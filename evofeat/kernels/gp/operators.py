"""The one table of operators.

Each function is written once, in NumPy's terms. Called on arrays it computes `transform`, on
`Lanes` it becomes the interpreter's machine code, on symbols it builds the SymPy export, and its
source is copied into the Python export. A new operator is one more function, at the end.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

# How tightly the written form of an operator binds.
SUM, PRODUCT, POWER, ATOM = range(4)


class Operator(NamedTuple):
    name: str
    function: Callable[..., Any]
    text: str
    latex: str
    binding: int
    operands: tuple[int, ...]  # an operand that binds less tightly than this gets brackets

    @property
    def arity(self) -> int:
        return len(self.operands)


OPERATORS: dict[str, Operator] = {}


def _operator(text: str, latex: str, binding: int, *operands: int) -> Callable[..., Any]:
    def add_to_table(function: Callable[..., Any]) -> Callable[..., Any]:
        name = function.__name__.rstrip("_")
        OPERATORS[name] = Operator(name, function, text, latex, binding, operands)
        return function

    return add_to_table


@_operator("{0} + {1}", "{0} + {1}", SUM, SUM, PRODUCT)
def add(a: Any, b: Any) -> Any:
    return a + b


@_operator("{0} - {1}", "{0} - {1}", SUM, SUM, PRODUCT)
def sub(a: Any, b: Any) -> Any:
    return a - b


@_operator("{0} * {1}", r"{0} \cdot {1}", PRODUCT, PRODUCT, POWER)
def mul(a: Any, b: Any) -> Any:
    return a * b


@_operator("{0} / sqrt(1 + {1}**2)", r"\frac{{{0}}}{{\sqrt{{1 + {1}^2}}}}", PRODUCT, PRODUCT, ATOM)
def aq(a: Any, b: Any) -> Any:
    """The analytic quotient: a division that has no pole."""
    return a / np.sqrt(1 + b * b)


@_operator("{0} / {1}", r"\frac{{{0}}}{{{1}}}", PRODUCT, PRODUCT, POWER)
def div(a: Any, b: Any) -> Any:
    """Protected division: a / 0 is 1."""
    return np.where(b == 0, 1.0, a / b)


@_operator("max({0}, {1})", r"\max\left({0}, {1}\right)", ATOM, SUM, SUM)
def max_(a: Any, b: Any) -> Any:
    return np.maximum(a, b)


@_operator("min({0}, {1})", r"\min\left({0}, {1}\right)", ATOM, SUM, SUM)
def min_(a: Any, b: Any) -> Any:
    return np.minimum(a, b)


@_operator("({0} < {1})", r"\left[{0} < {1}\right]", ATOM, SUM, SUM)
def lt(a: Any, b: Any) -> Any:
    return np.where(a < b, 1.0, 0.0)


@_operator("({0} > {1})", r"\left[{0} > {1}\right]", ATOM, SUM, SUM)
def gt(a: Any, b: Any) -> Any:
    return np.where(a > b, 1.0, 0.0)


@_operator("({0} == {1})", r"\left[{0} = {1}\right]", ATOM, SUM, SUM)
def eq(a: Any, b: Any) -> Any:
    return np.where(a == b, 1.0, 0.0)


@_operator("-{0}", "-{0}", PRODUCT, POWER)
def neg(a: Any) -> Any:
    return -a


@_operator("abs({0})", r"\left|{0}\right|", ATOM, SUM)
def abs_(a: Any) -> Any:
    return np.abs(a)


@_operator("{0}**2", "{0}^2", POWER, ATOM)
def square(a: Any) -> Any:
    return a * a


@_operator("sqrt(abs({0}))", r"\sqrt{{\left|{0}\right|}}", ATOM, SUM)
def sqrt(a: Any) -> Any:
    """The root of the absolute value."""
    return np.sqrt(np.abs(a))


@_operator("log(abs({0}))", r"\ln\left|{0}\right|", ATOM, SUM)
def log(a: Any) -> Any:
    """The natural logarithm of the absolute value; log 0 is 0."""
    return np.where(a == 0, 0.0, np.log(np.abs(a)))


@_operator("sin({0})", r"\sin\left({0}\right)", ATOM, SUM)
def sin(a: Any) -> Any:
    return np.sin(a)


@_operator("cos({0})", r"\cos\left({0}\right)", ATOM, SUM)
def cos(a: Any) -> Any:
    return np.cos(a)


@_operator("ln({0})", r"\ln\left({0}\right)", ATOM, SUM)
def ln(a: Any) -> Any:
    """The natural logarithm of a positive quantity; anything below 1e-12 counts as that."""
    return np.log(np.maximum(a, 1e-12))


@_operator("{0}**0.5", "{{{0}}}^{{1/2}}", POWER, ATOM)
def root(a: Any) -> Any:
    """The square root of a quantity that is not negative; anything below 0 counts as 0."""
    return np.sqrt(np.maximum(a, 0.0))
