"""The standardised columns on which the search builds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from evofeat.formulas.expression import Call, Expression, Reader, call, evaluate
from evofeat.formulas.trees import to_expression
from evofeat.kernels.simd.vectors import aligned_zeros, padded


@dataclass(frozen=True)
class Terminals:
    """Column `j` is `(expressions[j] - centre[j]) / scale[j]`.

    An expression is one input, or a formula that the user gave as a seed. Standardising in
    float64 before rounding to float32 keeps a narrow column with a huge mean usable.
    """

    expressions: Sequence[Expression]
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, expressions: Sequence[Expression], read: Reader, rows: int) -> "Terminals":
        centre, scale = np.zeros(len(expressions)), np.ones(len(expressions))
        for j, expression in enumerate(expressions):
            values = _values(expression, read, rows)
            unit = np.abs(values).max() or 1.0  # so that 1e-300 and 1e300 can be squared
            values = values / unit
            centre[j], scale[j] = values.mean() * unit, values.std() * unit or 1.0
        return cls(expressions, centre, scale)

    def __len__(self) -> int:
        return len(self.expressions)

    def standardise(
        self, read: Reader, rows: int, which: Iterable[int] | None = None
    ) -> np.ndarray:
        """(terminals, padded rows) float32. Terminals outside `which` are left as zeros."""
        columns = aligned_zeros(len(self), padded(rows))
        with np.errstate(over="ignore"):
            for j in range(len(self)) if which is None else which:
                values = _values(self.expressions[j], read, rows)
                columns[j, :rows] = (values - self.centre[j]) / self.scale[j]
        return columns

    def spell_out(self, tree: np.ndarray) -> Expression:
        """The tree as an expression over raw inputs."""

        def column(j: int) -> Expression:
            centred = call("sub", self.expressions[j], float(self.centre[j]))
            return call("div", centred, float(self.scale[j]))

        return to_expression(tree, column)


def _values(expression: Expression, read: Reader, rows: int) -> np.ndarray:
    if isinstance(expression, Call | float):
        return evaluate(expression, read, rows)
    return read(expression)
