"""Formulas as SymPy expressions, built by running the operator table's NumPy code on symbols."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy

from evofeat.formulas.export.names import Formulas, input_names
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


class _Traced(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, value: Any) -> None:
        self.value = value

    def __array_function__(self, function: Any, _: Any, operands: Any, __: Any) -> "_Traced":
        values = [o.value if isinstance(o, _Traced) else _number(o) for o in operands]
        namesake = function.__name__.replace("arc", "a")
        return _Traced((_COUNTERPARTS.get(function) or getattr(sympy, namesake))(*values))

    def __array_ufunc__(self, function: Any, _: Any, *operands: Any) -> "_Traced":  # type: ignore[override]
        return self.__array_function__(function, (), operands, {})


def _number(value: float) -> Any:
    whole = float(value).is_integer() and abs(value) < 1e15
    return sympy.Integer(int(value)) if whole else sympy.Float(repr(value))


def _apply(name: str, *operands: Any) -> Any:
    return OPERATORS[name].function(*map(_Traced, operands)).value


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


def to_sympy(formulas: Formulas) -> dict[str, Any]:
    """An expression for each feature, over real symbols named as in the module's `inputs`."""
    names = input_names(formulas)
    return {name: to_symbolic(formula, names) for name, formula in formulas.items()}
