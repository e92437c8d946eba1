"""Formulas as DEAP's `PrimitiveTree`, for inspecting, drawing and breeding by hand."""

from collections.abc import Iterable, Iterator
from typing import Any

from deap import gp

from evofeat.formulas.expression import Call, Expression
from evofeat.kernels.gp.operators import OPERATORS


def primitive_set(names: Iterable[str], operators: Iterable[str] = OPERATORS) -> gp.PrimitiveSet:
    """The operator table for `gp.compile` and DEAP's generators, over the named arguments."""
    names = list(names)
    primitives = gp.PrimitiveSet("formula", len(names))
    primitives.renameArguments(**{f"ARG{j}": name for j, name in enumerate(names)})
    for name in operators:
        primitives.addPrimitive(OPERATORS[name].function, OPERATORS[name].arity, name)
    return primitives


def to_primitive_tree(expression: Expression) -> gp.PrimitiveTree:
    """Leaves become symbolic terminals under their text."""

    def prefix(part: Any) -> Iterator[Any]:
        if isinstance(part, Call):
            yield gp.Primitive(part.operator, [object] * len(part.operands), object)
            for operand in part.operands:
                yield from prefix(operand)
        elif isinstance(part, float):
            yield gp.Terminal(part, False, object)
        else:
            yield gp.Terminal(part if isinstance(part, str) else part.spellings()[0], True, object)

    return gp.PrimitiveTree(prefix(expression))
