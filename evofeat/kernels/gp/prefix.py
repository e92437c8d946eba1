"""Formula trees as flat int64 arrays in prefix order, like DEAP's `PrimitiveTree`.

A node's low byte is its kind: an operator's position in the table, `COLUMN` or `CONSTANT`. The
high 32 bits hold a column's number or a constant's float32 bits. Many trees share one array:
tree `t` is `nodes[offsets[t]:offsets[t + 1]]`.
"""

from typing import Any, NamedTuple

import numpy as np

from evofeat.kernels.gp.operators import OPERATORS
from evofeat.kernels.jit import inner
from evofeat.kernels.rng import below, uniform, weighted

COLUMN, CONSTANT = 254, 255
KIND = 255  # mask
ARITY = np.zeros(256, np.int8)
ARITY[: len(OPERATORS)] = [operator.arity for operator in OPERATORS.values()]
MAX_HEIGHT = 12  # of any tree that a kernel sees


def column_nodes(columns: np.ndarray) -> np.ndarray:
    """The nodes that refer to these columns."""
    return columns << 32 | COLUMN


def constant_nodes(values: Any) -> np.ndarray:
    """The nodes that hold these numbers."""
    return np.asarray(values, np.float32).view(np.int32).astype(np.int64) << 32 | CONSTANT


def node_constants(nodes: np.ndarray) -> np.ndarray:
    """The numbers that these constant nodes hold."""
    return (nodes >> 32).astype(np.int32).view(np.float32)


def node_columns(nodes: np.ndarray) -> np.ndarray:
    """The column that each node refers to, or -1 for an operator or a constant."""
    return np.where(nodes & KIND == COLUMN, nodes >> 32, -1)


class Primitives(NamedTuple):
    """What random trees are made of."""

    functions: np.ndarray  # int64 kinds, equally likely
    terminals: np.ndarray  # running total of the weights of each column and, last, of a constant
    constants: np.ndarray  # float32, equally likely; if empty, uniform on [-1, 1)


@inner
def constant_node(value: Any) -> Any:
    return np.int64(np.float32(value).view(np.int32)) << 32 | CONSTANT


@inner
def constant_value(node: int) -> np.float32:
    return np.int32(node >> 32).view(np.float32)


@inner
def subtree_end(tree: np.ndarray, start: int) -> int:
    """The position just past the subtree rooted at `start`."""
    missing = 1
    while missing:
        missing += ARITY[tree[start] & KIND] - 1
        start += 1
    return start


@inner
def height(tree: np.ndarray) -> int:
    """Edges on the longest path from the root; below 32."""
    waiting = depth = deepest = 0  # two bits a level count the operands still to come
    for node in tree:
        deepest = max(deepest, depth)
        if ARITY[node & KIND]:
            waiting = waiting << 2 | ARITY[node & KIND]
            depth += 1
            continue
        waiting -= 1
        while depth and not waiting & 3:
            waiting = (waiting >> 2) - 1
            depth -= 1
    return deepest


@inner
def copy(source: np.ndarray, out: np.ndarray, at: int) -> int:
    """Write `source` into `out` from `at`, and return where it ends."""
    for node in source:
        out[at] = node
        at += 1
    return at


@inner
def splice(tree: np.ndarray, at: int, branch: np.ndarray, out: np.ndarray) -> int:
    """Write `tree` to `out` with `branch` in place of the subtree at `at`; return its size."""
    size = copy(branch, out, copy(tree[:at], out, np.int64(0)))
    return copy(tree[subtree_end(tree, at) :], out, size)


@inner
def random_tree(
    state: np.ndarray, primitives: Primitives, full_to: int, limit: int, out: np.ndarray
) -> int:
    """Write a random tree to `out` and return its size.

    Nodes above depth `full_to` are functions and nodes at depth `limit` are terminals. Between
    them each primitive is equally likely. So `full_to == limit` is Koza's full method, and less
    is his grow method.
    """
    functions, terminals, constants = primitives
    terminal_share = len(terminals) / (len(terminals) + len(functions))
    waiting = depth = size = 0
    while True:
        size += 1
        if depth < limit and (depth < full_to or uniform(state) >= terminal_share):
            out[size - 1] = functions[below(state, len(functions))]
            waiting = waiting << 2 | ARITY[out[size - 1]]
            depth += 1
            continue
        column = weighted(state, terminals)
        if column < len(terminals) - 1:
            out[size - 1] = column << 32 | COLUMN
        else:
            value = np.float32(2 * uniform(state) - 1)
            if len(constants):
                value = constants[below(state, len(constants))]
            out[size - 1] = constant_node(value)
        waiting -= 1
        while depth and not waiting & 3:
            waiting = (waiting >> 2) - 1
            depth -= 1
        if not depth:
            return size
