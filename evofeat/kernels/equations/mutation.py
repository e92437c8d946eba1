"""Small changes to formulas in raw units, whose new constants are drawn from the data."""

import numpy as np

from evofeat.kernels.equations.pricing import ADD, COS, DIV, MAX_NODES, MUL, SIN
from evofeat.kernels.equations.probe import PROBE_ROWS, Probe, moments
from evofeat.kernels.gp.prefix import (
    ARITY,
    CONSTANT,
    KIND,
    constant_node,
    constant_value,
    copy,
    height,
    splice,
    subtree_end,
)
from evofeat.kernels.gp.prefix import MAX_HEIGHT as INTERPRETER_HEIGHT
from evofeat.kernels.jit import inner, kernel
from evofeat.kernels.rng import below, uniform, weighted


@inner
def _step(tree: np.ndarray, at: int, probe: Probe) -> float:
    """A large change for the constant at `at`: itself if a factor, else its partner's spread."""
    parent, operands = at, 0
    while parent and (operands < 1 or parent == at or subtree_end(tree, parent) <= at):
        parent -= 1
        operands = ARITY[tree[parent] & KIND]
    if tree[parent] & KIND in (MUL, DIV):
        return 0.0 if parent == at - 1 else abs(constant_value(tree[at]))
    return moments(tree[parent + 1 : at], probe)[1] if parent < at - 1 else 0.0


@kernel
def constant_steps(tree: np.ndarray, probe: Probe) -> np.ndarray:
    """For each node, the scale on which it can be changed: 0 unless it is a free constant."""
    steps = np.zeros(len(tree))
    for at in range(1, len(tree)):
        if tree[at] & KIND == CONSTANT:
            steps[at] = _step(tree, at, probe)
    return steps


@inner
def _grow(
    part: np.ndarray, kind: int, donor: np.ndarray, probe: Probe, state: np.ndarray, out: np.ndarray
) -> int:
    """Write `kind` applied to `part` and, if it takes two, to the donor or a constant."""
    out[0], one = kind, np.int64(1)
    if kind in (SIN, COS):
        out[1] = MUL
        size = copy(part, out, one + 1)
        out[size] = constant_node((0.3 + 2 * uniform(state)) / moments(part, probe)[1])
        return size + 1
    if ARITY[kind] == 1:
        return copy(part, out, one)
    if kind in (MUL, DIV) or uniform(state) < 0.5:
        if uniform(state) < 0.5:
            return copy(part, out, copy(donor, out, one))
        return copy(donor, out, copy(part, out, one))
    size, spread = copy(part, out, one), moments(part, probe)[1]
    value = probe.values[below(state, PROBE_ROWS)]
    out[size] = constant_node(2 * spread * uniform(state) if kind == ADD else value)
    return size + 1


@inner
def _mutate(
    tree: np.ndarray,
    donor: np.ndarray,
    functions: np.ndarray,
    probe: Probe,
    state: np.ndarray,
    branch: np.ndarray,
    out: np.ndarray,
) -> int:
    """Write the tree to `out` with one node or subtree changed, and return its size."""
    at, choice, zero = below(state, len(tree)), uniform(state), np.int64(0)
    part, arity = tree[at : subtree_end(tree, at)], ARITY[tree[at] & KIND]
    kind = functions[below(state, len(functions))]
    if tree[at] & KIND == CONSTANT:
        change = _step(tree, at, probe) * 2 * (2 * choice - 1) ** 3
        branch[0], size = constant_node(constant_value(tree[at]) + change), 1
    elif choice < 0.2 and at:
        size = copy(donor, branch, zero)
    elif choice < 0.35 and arity:  # keep one operand
        start = subtree_end(part, 1) if arity == 2 and uniform(state) < 0.5 else 1
        size = copy(part[start : subtree_end(part, start)], branch, zero)
    elif choice < 0.55 and arity == ARITY[kind]:
        size = copy(part, branch, zero)
        branch[0] = kind
    else:
        size = _grow(part, kind, donor, probe, state, branch)
    return splice(tree, at, branch[:size], out)


@kernel
def mutate(
    nodes: np.ndarray,
    offsets: np.ndarray,
    parents: np.ndarray,
    donors: np.ndarray,
    functions: np.ndarray,
    probe: Probe,
    count: int,
    repeat: float,
    state: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """`count` children, each a parent after one mutation and, with chance `repeat`, another.

    parents, donors : running totals of each tree's chance of that role
    """
    out, ends = np.empty(count * MAX_NODES, np.int64), np.zeros(count + 1, np.int64)
    branch, child = np.empty(3 * MAX_NODES, np.int64), np.empty(3 * MAX_NODES, np.int64)
    for i in range(count):
        t = weighted(state, parents)
        end = copy(nodes[offsets[t] : offsets[t + 1]], out, ends[i])
        while True:
            t = weighted(state, donors)
            donor = nodes[offsets[t] : offsets[t + 1]]
            size = _mutate(out[ends[i] : end], donor, functions, probe, state, branch, child)
            if size <= MAX_NODES and height(child[:size]) <= INTERPRETER_HEIGHT:
                end = copy(child[:size], out, ends[i])
            if uniform(state) >= repeat:
                break
        ends[i + 1] = end
    return out[: ends[count]], ends
