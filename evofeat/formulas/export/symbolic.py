"""Formulas as SymPy expressions, built by running the operator table's NumPy code on symbols."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy

from evofeat.formulas.export.names import Formulas, input_names
from evofeat.formulas.export.predictor import Predictor
from evofeat.formulas.export.tracing import trace
from evofeat.formulas.expression import Call, Expression, Leaf
from evofeat.kernels.gp.operators import OPERATORS

#: SymPy's versions of NumPy's functions, where they go by another name.
_COUNTERPARTS: dict[Any, Any] = {
    np.add: sympy.Add, np.subtract: lambda a, b: a - b, np.negative: lambda a: -a,
    np.multiply: sympy.Mul, np.divide: lambda a, b: a / b, np.absolute: sympy.Abs,
    np.less: sympy.Lt, np.greater: sympy.Gt, np.equal: sympy.Eq,
    np.maximum: lambda a, b: sympy.Max(a, b, evaluate=False),
    np.minimum: lambda a, b: sympy.Min(a, b, evaluate=False),
    np.where: lambda condition, a, b: sympy.Piecewise((a, condition), (b, True)),
}  # fmt: skip


def _counterpart(function: Any, *values: Any) -> Any:
    namesake = function.__name__.replace("arc", "a")
    return (_COUNTERPARTS.get(function) or getattr(sympy, namesake))(*values)


def _number(value: float) -> Any:
    whole = float(value).is_integer() and abs(value) < 1e15
    return sympy.Integer(int(value)) if whole else sympy.Float(repr(value))


def _apply(name: str, *operands: Any) -> Any:
    return trace(name, operands, _counterpart, _number)


class bracket(sympy.Function):
    """Its argument, kept whole until `doit`."""

    is_real = True
    _imp_ = staticmethod(lambda value: value)

    @classmethod
    def eval(cls, value: Any) -> Any:
        return None if value.free_symbols else value

    def doit(self, **hints: Any) -> Any:
        return self.args[0].doit(**hints)


class _Cases(sympy.Function):
    """An operator defined by cases. `rewrite(Piecewise)` spells them out.

    SymPy cannot reliably nest one `Piecewise` in another's condition, so they stay folded up.
    """

    operator: str
    is_real = True

    def __init_subclass__(cls) -> None:
        cls._imp_ = staticmethod(cls._numeric)  # what `lambdify` calls
        super().__init_subclass__()

    @classmethod
    def _numeric(cls, *operands: Any) -> Any:
        with np.errstate(all="ignore"):
            return OPERATORS[cls.operator].function(*(np.asarray(o, float) for o in operands))

    @classmethod
    def eval(cls, *operands: Any) -> Any:
        if not any(operand.free_symbols for operand in operands):
            return _number(float(cls._numeric(*map(float, operands))))
        return None

    def _eval_rewrite_as_Piecewise(self, *operands: Any, **_: Any) -> Any:
        return _apply(self.operator, *(operand.doit() for operand in operands))


class protected_div(_Cases):
    operator = "div"


class protected_log(_Cases):
    operator = "log"


class is_less(_Cases):
    operator = "lt"


class is_greater(_Cases):
    operator = "gt"


class is_equal(_Cases):
    operator = "eq"


_BY_CASES = {function.operator: function for function in _Cases.__subclasses__()}


def to_symbolic(expression: Expression, names: Mapping[Leaf, str], exact: bool = False) -> Any:
    """With `exact`, sums are not multiplied out, which would lose the zeros that cases test for."""
    if isinstance(expression, float):
        return _number(expression)
    if not isinstance(expression, Call):
        return sympy.Symbol(names[expression], real=True)
    name, operands = expression
    plain_division = name == "div" and isinstance(operands[1], float) and operands[1] != 0
    if name in _BY_CASES and not plain_division:
        return _BY_CASES[name](*(to_symbolic(operand, names, True) for operand in operands))
    values = [to_symbolic(operand, names, exact) for operand in operands]
    if exact:
        values = [bracket(value) if value.is_Add else value for value in values]
    return values[0] / values[1] if plain_division else _apply(name, *values)


def to_sympy(formulas: Formulas, predictor: Predictor | None = None) -> dict[str, Any]:
    """Each feature and any equation, over real symbols named as in the module's `inputs`."""
    names = input_names(formulas, predictor)
    features = {name: to_symbolic(formula, names) for name, formula in formulas.items()}
    if predictor is None:
        return features
    sums = [
        sympy.Add(_number(intercept), *(sign * to_symbolic(term, names) for sign, term in terms))
        for intercept, terms in predictor.sums
    ]
    keys = predictor.names("equation") if len(sums) > 1 else ["equation"]
    return features | dict(zip(keys, sums, strict=True)) | _predictions(predictor, sums)


def _predictions(predictor: Predictor, sums: list[Any]) -> dict[str, Any]:
    def exp(value: Any) -> Any:  # evaluated, it would split off a factor that may underflow
        return sympy.exp(value, evaluate=False)

    if not predictor.classes:
        low, high = map(_number, predictor.bounds)
        value = sympy.Max(exp(sums[0]) if predictor.log else sums[0], low, evaluate=False)
        return {"prediction": sympy.Min(value, high, evaluate=False)}
    with sympy.evaluate(False):
        if len(sums) == 1:
            chances = [1 / (1 + exp(sums[0])), 1 / (1 + exp(-sums[0]))]
        else:
            top = sympy.Max(*sums)
            odds = [exp(score - top) for score in sums]
            chances = [part / sympy.Add(*odds) for part in odds]
    return dict(zip(predictor.names("probability"), chances, strict=True))
