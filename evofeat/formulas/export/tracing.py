"""Runs the operator table's NumPy code on another language's expressions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from evofeat.kernels.gp.operators import OPERATORS


def trace(
    operator: str,
    operands: Sequence[Any],
    apply: Callable[..., Any],
    number: Callable[[float], Any],
) -> Any:
    """`apply(function, *values)` stands in for each NumPy function, and `number` for a constant."""

    class Traced(np.lib.mixins.NDArrayOperatorsMixin):
        def __init__(self, value: Any) -> None:
            self.value = value

        def __array_function__(self, function: Any, _: Any, operands: Any, __: Any) -> "Traced":
            values = [o.value if isinstance(o, Traced) else number(o) for o in operands]
            return Traced(apply(function, *values))

        def __array_ufunc__(self, function: Any, _: Any, *operands: Any) -> "Traced":  # type: ignore[override]
            return self.__array_function__(function, (), operands, {})

    return OPERATORS[operator].function(*map(Traced, operands)).value
