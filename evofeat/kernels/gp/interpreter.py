"""Evaluates prefix trees on columns of float32."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from evofeat.kernels.gp.operators import OPERATORS
from evofeat.kernels.gp.prefix import ARITY, COLUMN, CONSTANT, KIND, MAX_HEIGHT
from evofeat.kernels.jit import inner, kernel
from evofeat.kernels.simd.vectors import LANES, full, lanewise, load, store

CHUNK = 512  # rows at a time, so that the stack stays in the first-level cache
STACK_DEPTH = MAX_HEIGHT + 2


@lanewise(types.void)
def _apply(kind: Any, a: Any, b: Any, out: Any, rows: Any) -> None:
    """A switch with one vector loop for each operator in the table."""
    builder, index = out.builder, ir.IntType(64)
    done = builder.append_basic_block()
    switch = builder.switch(kind, done)
    for number, operator in enumerate(OPERATORS.values()):
        case = builder.append_basic_block()
        switch.add_case(index(number), case)
        builder.position_at_end(case)
        with cgutils.for_range_slice(builder, index(0), rows, index(LANES)) as (row, _):
            operands = [(array + row).load(LANES) for array in (a, b)[: operator.arity]]
            (out + row).store(operator.function(*operands))
        builder.branch(done)
    builder.position_at_end(done)


@lanewise(types.void)
def _store_finite(out: Any, at: Any, values: Any) -> None:
    (out + at).store(np.where(np.abs(values) < np.inf, values, 0.0))


@inner
def evaluate_tree(
    tree: np.ndarray, columns: np.ndarray, stack: np.ndarray, held: np.ndarray, out: np.ndarray
) -> None:
    """Write the tree's value on each row to `out`; a value that is not finite becomes 0.

    columns : (inputs, rows) with rows a multiple of `LANES`
    stack   : (STACK_DEPTH, CHUNK) float32 scratch
    held    : (STACK_DEPTH,) int64 scratch: the column that a stack level stands for, or -1
    """
    for start in range(0, columns.shape[1], CHUNK):
        rows = min(CHUNK, columns.shape[1] - start)
        top = -1
        for position in range(len(tree) - 1, -1, -1):
            kind, payload = tree[position] & KIND, tree[position] >> 32
            first = top
            top += 1 - ARITY[kind]
            if kind == COLUMN:
                held[top] = payload
                continue
            if kind == CONSTANT:
                for row in range(0, rows, LANES):
                    store(stack[top], row, full(np.int32(payload).view(np.float32)))
            else:
                a = stack[first] if held[first] < 0 else columns[held[first]][start:]
                b = stack[top] if held[top] < 0 else columns[held[top]][start:]
                _apply(kind, a, b, stack[top], rows)
            held[top] = -1
        result = stack[0] if held[0] < 0 else columns[held[0]][start:]
        for row in range(0, rows, LANES):
            _store_finite(out, start + row, load(result, row))


@kernel
def evaluate_trees(
    nodes: np.ndarray, offsets: np.ndarray, columns: np.ndarray, out: np.ndarray
) -> None:
    """Write tree `t`'s values to `out[t]`, for each tree that `offsets` bounds."""
    stack = np.empty((STACK_DEPTH, CHUNK), np.float32)
    held = np.empty(STACK_DEPTH, np.int64)
    for t in range(len(offsets) - 1):
        evaluate_tree(nodes[offsets[t] : offsets[t + 1]], columns, stack, held, out[t])
