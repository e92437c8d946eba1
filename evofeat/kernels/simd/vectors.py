"""Vectors of 32 floats as values in numba code."""

import functools
import inspect
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from evofeat.kernels.simd.lanes import FLOAT, Lanes, Memory, splat

LANES = 32


def padded(count: int) -> int:
    """The next multiple of the vector width."""
    return -(-count // LANES) * LANES


def aligned_zeros(*shape: int) -> np.ndarray:
    """A float32 array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    memory = np.zeros(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)


class Vector(types.Type):
    """numba's name for an LLVM vector of float32."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Vector{width}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(FLOAT, vector.width))


def _unwrap(context: Any, builder: ir.IRBuilder, kind: Any, value: ir.Value) -> Any:
    if isinstance(kind, Vector):
        return Lanes(builder, value)
    if isinstance(kind, types.Array):
        return Memory(builder, context.make_array(kind)(context, builder, value).data)
    scalar = types.float32 if isinstance(kind, types.Float) else types.int64
    return context.cast(builder, value, kind, scalar)


def _emit(function: Callable[..., Any], context: Any, builder: Any, sig: Any, values: Any) -> Any:
    result = function(*map(functools.partial(_unwrap, context, builder), sig.args, values))
    if isinstance(result, tuple):
        return context.make_tuple(builder, sig.return_type, [lanes.value for lanes in result])
    if result is None:
        return context.get_dummy_value()
    return result.value if isinstance(result, Lanes) else result


def lanewise(returns: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function of `Lanes` callable from kernels, where it is always inlined.

    It receives vectors as `Lanes`, arrays as `Memory`, and scalars as float32 or int64 values.
    `returns` is a numba type, or a function from the arguments' types to one.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        @functools.wraps(function)
        def typer(_: Any, *kinds: Any) -> Any:
            if any(isinstance(kind, types.Array) and kind.layout != "C" for kind in kinds):
                return None
            result = returns if isinstance(returns, types.Type) else returns(*kinds)
            return result(*kinds), functools.partial(_emit, function)

        parameters = inspect.signature(function).parameters.values()
        context = inspect.Parameter("_", inspect.Parameter.POSITIONAL_OR_KEYWORD)
        typer.__signature__ = inspect.Signature([context, *parameters])  # type: ignore[attr-defined]
        return intrinsic(typer)

    return decorate


FULL, HALF = Vector(LANES), Vector(LANES // 2)


def _define_operator(function: Callable[..., Any]) -> None:
    @type_callable(function)
    def _(context: Any) -> Any:
        def typer(a: Any, b: Any) -> Any:
            return a if isinstance(a, Vector) and (a == b or isinstance(b, types.Float)) else None

        return typer

    for second in (Vector, types.Float):
        lower_builtin(function, Vector, second)(functools.partial(_emit, function))


for _function in (operator.add, operator.sub, operator.mul, operator.truediv):
    _define_operator(_function)  # vector ∘ vector and vector ∘ float


@lanewise(FULL)
def load(array: Any, at: Any) -> Any:
    return (array + at).load(LANES)


@lanewise(HALF)
def load_half(array: Any, at: Any) -> Any:
    return (array + at).load(LANES // 2)


@lanewise(types.void)
def store(array: Any, at: Any, vector: Any) -> None:
    (array + at).store(vector)


@lanewise(lambda array, at: array.dtype)
def get(array: Any, at: Any) -> Any:
    """`array.flat[at]`, without the test for a negative position."""
    return array.builder.load((array + at).pointer)


@lanewise(types.void)
def put(array: Any, at: Any, value: Any) -> None:
    """`array.flat[at] = value` for int64 or float32, without the test for a negative position."""
    array.builder.store(value, (array + at).pointer)


def _full(_: Any, value: Any) -> Any:
    """A vector with `value` in every lane."""

    def emit(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        return splat(builder, context.cast(builder, values[0], value, types.float32), LANES).value

    return FULL(value), emit


full: Any = intrinsic(_full)


@lanewise(FULL)
def minimum(a: Any, b: Any) -> Any:
    return np.minimum(a, b)


@lanewise(FULL)
def maximum(a: Any, b: Any) -> Any:
    return np.maximum(a, b)


@lanewise(types.float32)
def total(vector: Any) -> Any:
    return vector.fold(np.add)


@lanewise(types.float32)
def largest(vector: Any) -> Any:
    return vector.fold(np.maximum)
