"""Turns NumPy-style arithmetic into vector instructions.

Calling a plain function on `Lanes` values runs no arithmetic: each `+` or `np.sqrt` appends one
LLVM instruction on a whole vector. LLVM's vector types are portable, so the same code becomes
AVX-512, AVX2 or NEON. `vectors.py` makes such functions callable from numba.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

FLOAT, INT = ir.FloatType(), ir.IntType(32)

#: For each ufunc, the instruction for floats and that for 32-bit patterns.
_ARITHMETIC: dict[Any, tuple[str, str]] = {
    np.add: ("fadd", "add"),
    np.subtract: ("fsub", "sub"),
    np.multiply: ("fmul", "mul"),
    np.divide: ("fdiv", ""),
    np.bitwise_and: ("", "and_"),
    np.bitwise_or: ("", "or_"),
    np.bitwise_xor: ("", "xor"),
    np.left_shift: ("", "shl"),
    np.right_shift: ("", "lshr"),
}
_COMPARISONS = {np.less: "<", np.less_equal: "<=", np.greater: ">", np.equal: "=="}
_BUILT_IN = {np.sqrt: "sqrt", np.absolute: "fabs", np.rint: "rint"}


class Lanes(np.lib.mixins.NDArrayOperatorsMixin):
    """A vector of float32, int32 or truth values in a function under construction."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.value = builder, value
        self.width: int = value.type.count
        self.is_float: bool = value.type.element == FLOAT

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **_: Any) -> "Lanes":
        builder = self.builder
        if ufunc in _SERIES:
            return _SERIES[ufunc](self)
        values = [self.like(operand).value for operand in inputs]
        if ufunc in _BUILT_IN:
            return self._call(_BUILT_IN[ufunc], self.value.type)
        if ufunc is np.negative:
            return self._new(builder.fneg(self.value))
        if ufunc in (np.maximum, np.minimum):
            first_wins = (np.greater if ufunc is np.maximum else np.less)(*inputs)
            return self._new(builder.select(first_wins.value, *values))
        if ufunc in _COMPARISONS:
            compare = builder.fcmp_ordered if self.is_float else builder.icmp_signed
            return self._new(compare(_COMPARISONS[ufunc], *values))
        if ufunc not in _ARITHMETIC:
            return self._lane_by_lane(ufunc, values)
        on_floats, on_bits = _ARITHMETIC[ufunc]
        if self.is_float:  # "contract" allows fused multiply-add, and nothing else of fast-math
            return self._new(getattr(builder, on_floats)(*values, flags=["contract"]))
        return self._new(getattr(builder, on_bits)(*values))

    def __array_function__(self, function: Any, _: Any, args: Any, kwargs: Any) -> "Lanes":
        if function is not np.where:
            return NotImplemented
        mask, *branches = args
        model = next((b for b in branches if isinstance(b, Lanes)), None)
        if model is None:
            model = self._new(ir.Constant(ir.VectorType(FLOAT, self.width), None))
        return self._new(self.builder.select(mask.value, *(model.like(b).value for b in branches)))

    def _new(self, value: ir.Value) -> "Lanes":
        return Lanes(self.builder, value)

    def _call(self, name: str, result: ir.Type) -> "Lanes":
        function = cgutils.get_or_insert_function(
            self.builder.module,
            ir.FunctionType(result, [self.value.type]),
            f"llvm.{name}.v{self.width}f32",
        )
        return self._new(self.builder.call(function, [self.value]))

    def _lane_by_lane(self, ufunc: np.ufunc, values: list[ir.Value]) -> "Lanes":
        """Any other function of floats, by numba's code for one number: correct, but slower."""
        signature = types.float32(*[types.float32] * len(values))
        function, result = cpu_target.target_context.get_function(ufunc, signature), self.value
        for lane in map(INT, range(self.width)):
            operands = [self.builder.extract_element(value, lane) for value in values]
            result = self.builder.insert_element(result, function(self.builder, operands), lane)
        return self._new(result)

    def like(self, other: Any) -> "Lanes":
        """`other` as a vector of this type: a number, a list or a scalar known at run time."""
        if isinstance(other, Lanes):
            return other
        if isinstance(other, ir.Value):
            return splat(self.builder, other, self.width)
        numbers = np.broadcast_to(other, self.width).astype("f4" if self.is_float else "i4")
        return self._new(ir.Constant(self.value.type, numbers.tolist()))

    def reinterpret(self) -> "Lanes":
        """The same bits, seen as integers if they were floats and the other way round."""
        element = INT if self.is_float else FLOAT
        return self._new(self.builder.bitcast(self.value, ir.VectorType(element, self.width)))

    def convert(self) -> "Lanes":
        """The same numbers, as integers if they were floats and the other way round."""
        if self.is_float:
            return self._new(self.builder.fptosi(self.value, ir.VectorType(INT, self.width)))
        return self._new(self.builder.sitofp(self.value, ir.VectorType(FLOAT, self.width)))

    def pick(self, lanes: Sequence[int], other: "Lanes | None" = None) -> "Lanes":
        """The given lanes of this vector followed by `other`."""
        mask = ir.Constant(ir.VectorType(INT, len(lanes)), list(lanes))
        second = self if other is None else other
        return self._new(self.builder.shuffle_vector(self.value, second.value, mask))

    def split(self, width: int) -> list["Lanes"]:
        return [self.pick(range(at, at + width)) for at in range(0, self.width, width)]

    def fold(self, combine: Any) -> ir.Value:
        """Reduce all lanes to one scalar, half against half."""
        if self.width == 1:
            return self.builder.extract_element(self.value, INT(0))
        return combine(*self.split(self.width // 2)).fold(combine)


def splat(builder: ir.IRBuilder, scalar: ir.Value, width: int) -> Lanes:
    single = ir.Constant(ir.VectorType(scalar.type, 1), None)
    return Lanes(builder, builder.insert_element(single, scalar, INT(0))).pick([0] * width)


class Memory:
    """A contiguous array, addressed by flat, unchecked positions."""

    def __init__(self, builder: ir.IRBuilder, pointer: ir.Value) -> None:
        self.builder, self.pointer = builder, pointer

    def __add__(self, offset: "int | ir.Value") -> "Memory":
        offset = ir.IntType(64)(offset) if isinstance(offset, int) else offset
        return Memory(self.builder, self.builder.gep(self.pointer, [offset], inbounds=True))

    def _as(self, width: int) -> ir.Value:
        return self.builder.bitcast(self.pointer, ir.VectorType(FLOAT, width).as_pointer())

    def load(self, width: int) -> Lanes:
        return Lanes(self.builder, self.builder.load(self._as(width), align=4))

    def store(self, lanes: Lanes) -> None:
        self.builder.store(lanes.value, self._as(lanes.width), align=4)


# The C library's sin, exp and log take one number at a time. These series are good to float32.


def _polynomial(x: Any, coefficients: Sequence[float]) -> Any:
    result = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        result = result * x + coefficient
    return result


def _sine(x: Any, quarter_turns: int = 0) -> Any:
    half_turns = np.rint(x * (1 / math.pi) + quarter_turns / 2)
    shift = half_turns - quarter_turns / 2
    rest = x - shift * 3.140625 - shift * (math.pi - 3.140625)  # π in two parts keeps the digits
    rest = np.minimum(2.0, np.maximum(-2.0, rest))  # stays bounded where float32 has none left
    sign = 1 - 4 * np.abs(half_turns * 0.5 - np.rint(half_turns * 0.5))
    series = [(-1) ** k / math.factorial(2 * k + 1) for k in range(6)]
    return sign * rest * _polynomial(rest * rest, series)


def _exp(x: Any) -> Any:
    """For |x| below 87."""
    twos = np.rint(x * (1 / math.log(2)))
    series = _polynomial(x - twos * math.log(2), [1 / math.factorial(k) for k in range(7)])
    return series * ((twos.convert() + 127) << 23).reinterpret()


def _log(x: Any) -> Any:
    """For positive, normal x."""
    twos = ((x * math.sqrt(2)).reinterpret() >> 23) - 127
    mantissa = (x.reinterpret() - (twos << 23)).reinterpret()
    s = (mantissa - 1) / (mantissa + 1)
    return s * _polynomial(s * s, [2, 2 / 3, 2 / 5, 2 / 7]) + twos.convert() * math.log(2)


_SERIES: dict[np.ufunc, Any] = {
    np.sin: _sine,
    np.cos: lambda x: _sine(x, 1),
    np.exp: _exp,
    np.log: _log,
}
