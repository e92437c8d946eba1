"""Rewrites a formula into a short one in the user's units.

Learners do not care about a feature's scale, sign or offset, so those are pulled out of each
operator and dropped at the root: `((a - 3) / 2) * ((b - 5) / 4)` becomes `(a - 3) * (b - 5)`.
Sample rows decide what algebra cannot: that an operator does nothing on this data, and how many
digits a constant needs. The result is checked against the original on those rows.
"""

import math
from typing import NamedTuple

import numpy as np

from evofeat.formulas.expression import Call, Expression, Reader, call, evaluate, render
from evofeat.kernels.gp.operators import OPERATORS

# f(k · a) = k^power · f(a) for these; the even ones ignore the sign of k
_EVEN_POWERS = {"abs": 1.0, "square": 2.0, "sqrt": 0.5}


class _Sum(NamedTuple):
    """offset + Σ coefficient · term, with the value of each term and of the whole."""

    terms: dict[Expression, tuple[float, np.ndarray]]
    offset: float

    @property
    def values(self) -> np.ndarray | float:
        return sum((k * values for k, values in self.terms.values()), self.offset)

    @property
    def lead(self) -> float:
        return next(iter(self.terms.values()))[0] if self.terms else self.offset or 1.0

    def scaled(self, factor: float, shift: float = 0.0) -> "_Sum":
        terms = {term: (k * factor, values) for term, (k, values) in self.terms.items() if factor}
        return _Sum(terms, self.offset * factor + shift)

    def plus(self, other: "_Sum") -> "_Sum":
        terms = dict(self.terms)
        for term, (k, values) in other.terms.items():
            merged = terms.get(term, (0.0,))[0] + k
            terms[term] = merged, values
            if abs(merged) <= 1e-9 * abs(k):
                del terms[term]
        return _Sum(terms, self.offset + other.offset)


def _round(number: float, digits: int, relative_to: float) -> float:
    """Round to what are `digits` significant digits of `relative_to`."""
    if not relative_to or not math.isfinite(relative_to * number):
        return float(number)
    return round(float(number), digits - 1 - math.floor(math.log10(abs(relative_to)))) + 0.0


class _Simplifier:
    def __init__(self, read: Reader, digits: int) -> None:
        self.read, self.digits = read, digits

    def reduce(self, expression: Expression) -> _Sum:
        if isinstance(expression, float):
            return _Sum({}, expression)
        if not isinstance(expression, Call):
            return _Sum({expression: (1.0, self.read(expression))}, 0.0)
        name, operands = expression.operator, [self.reduce(part) for part in expression.operands]
        a, b = operands[0], operands[-1]
        if name in ("add", "sub"):
            return a.plus(b.scaled(1.0 if name == "add" else -1.0))
        if name == "neg":
            return a.scaled(-1.0)
        if name == "div" and not b.terms and b.offset:
            return a.scaled(1 / b.offset)
        values = OPERATORS[name].function(*(np.asarray(part.values) for part in operands))
        return self.shortcut(values, operands) or self.factor_out(name, a, b, values)

    def shortcut(self, values: np.ndarray, operands: list[_Sum]) -> _Sum | None:
        """A constant, or a rescaled operand, if that is all that the operator makes."""
        mean = float(values.mean())
        centred = np.ravel(values - mean)
        variance = centred @ centred
        if variance <= 1e-24 * mean * mean * centred.size:
            return _Sum({}, mean)
        for operand in (operand for operand in operands if operand.terms):
            centre = float(np.mean(operand.values))
            other = np.asarray(operand.values) - centre
            slope = (other @ centred) / (other @ other)
            if slope * (other @ centred) >= variance * (1 - max(100.0 ** (1 - self.digits), 1e-13)):
                return operand.scaled(slope, mean - slope * centre)
        return None

    def factor_out(self, name: str, a: _Sum, b: _Sum, values: np.ndarray) -> _Sum:
        """The call as factor · term + shift, with plain numbers left inside the term."""
        shift, write = 0.0, self.write
        term: Expression
        if name in ("max", "min", "lt", "gt", "eq"):  # put both in the first operand's units
            if not a.terms:
                a, b, name = b, a, {"lt": "gt", "gt": "lt"}.get(name, name)
            if a.lead < 0:
                name = {"max": "min", "min": "max", "lt": "gt", "gt": "lt"}.get(name, name)
            first, second = (side.scaled(1 / a.lead, -a.offset / a.lead) for side in (a, b))
            spread = float(np.std(first.values))
            term = call(name, write(_Sum(first.terms, 0.0)), write(second, spread))
            factor, shift = (a.lead, a.offset) if name in ("max", "min") else (1.0, 0.0)
        elif name == "mul":
            left, right = sorted((write(s.scaled(1 / s.lead)) for s in (a, b)), key=render)
            term = call("square", left) if left == right else _product(left, right)
            factor = a.lead * b.lead
        elif name == "aq":
            upright = b.scaled(math.copysign(1, b.lead))
            term, factor = call(name, write(a.scaled(1 / a.lead)), write(upright)), a.lead
        elif name in _EVEN_POWERS:
            term = call(name, write(a.scaled(1 / a.lead)))
            factor = float(np.abs(a.lead) ** _EVEN_POWERS[name])
        elif name in ("sin", "cos"):
            sign = math.copysign(1, a.lead)
            term, factor = call(name, write(a.scaled(sign))), sign if name == "sin" else 1.0
        else:
            term, factor = call(name, *map(write, (a, b)[: OPERATORS[name].arity])), 1.0
        return _Sum({term: (factor, (values - shift) / factor)}, shift)

    def write(self, total: _Sum, spread: float = 0.0) -> Expression:
        """A sum as an expression, its constants rounded."""
        if not total.terms:
            return _round(total.offset, self.digits, spread or total.offset)
        if len(total.terms) == 1 and total.offset and abs(total.lead - 1) > 1e-12:
            inside = self.write(total.scaled(1 / total.lead))  # 0.5 * (a - 3) names a's own level
            return _scale(_round(total.lead, self.digits, total.lead), inside)
        result: Expression | None = None
        offset = total.offset
        for term, (exact, values) in total.terms.items():
            k = _round(exact, self.digits, exact)
            if offset:
                offset += (exact - k) * float(values.mean())
            if result is None:
                result = _scale(k, term)
            else:
                result = call("add" if k > 0 else "sub", result, _scale(abs(k), term))
        assert result is not None
        offset = offset and _round(offset, self.digits, float(np.std(total.values)))
        return call("add" if offset > 0 else "sub", result, abs(offset)) if offset else result


def _product(left: Expression, right: Expression) -> Expression:
    """left * right, leaning left so that a chain of factors needs no brackets."""
    if isinstance(right, Call) and right.operator in ("mul", "aq"):
        first, second = right.operands
        return call(right.operator, _product(left, first), second)
    return call("mul", left, right)


def _scale(k: float, term: Expression) -> Expression:
    return term if k == 1 else call("neg", term) if k == -1 else _product(float(k), term)


def standardised(values: np.ndarray) -> np.ndarray:
    """Centred and of unit length along the last axis, or zeros if constant."""
    unit = np.abs(values).max(axis=-1, keepdims=True)
    centred = values / np.where(unit > 0, unit, 1)
    centred = centred - centred.mean(axis=-1, keepdims=True)
    length = np.sqrt((centred * centred).sum(axis=-1, keepdims=True))
    return centred / np.where(length > 1e-13 * math.sqrt(values.shape[-1]), length, np.inf)


def simplify(
    expression: Expression, read: Reader, rows: int, tolerance: float = 0.01
) -> Expression:
    """An expression that equals a rescaled `expression` on the sample rows.

    Their root-mean-square difference is at most `tolerance` standard deviations.
    """
    target = standardised(evaluate(expression, read, rows))
    for digits in (3, 4, 6, 9, 15):
        simplifier = _Simplifier(read, digits)
        try:
            with np.errstate(all="ignore"):
                total = simplifier.reduce(expression)
                short = simplifier.write(_Sum(total.terms, 0.0).scaled(1 / total.lead))
        except ArithmeticError:  # a constant left the range of float64
            break
        found = standardised(evaluate(short, read, rows))
        gap = min(np.linalg.norm(found - target), np.linalg.norm(found + target))
        if gap <= tolerance and np.isfinite(list(_numbers(short))).all():
            return short
    return expression


def _numbers(expression: Expression) -> list[float]:
    if isinstance(expression, Call):
        return [number for operand in expression.operands for number in _numbers(operand)]
    return [expression] if isinstance(expression, float) else []
