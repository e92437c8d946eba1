"""Koza's breeding, with the defaults of the ECJ package: tournaments, crossover and mutation."""

import numpy as np

from evofeat.kernels.gp.prefix import (
    ARITY,
    KIND,
    Primitives,
    copy,
    height,
    random_tree,
    splice,
    subtree_end,
)
from evofeat.kernels.jit import inner, kernel
from evofeat.kernels.rng import below, uniform

FUNCTION_SHARE = 0.9  # of the nodes picked for crossover or mutation


@inner
def _tournament(state: np.ndarray, fitness: np.ndarray, size: int) -> int:
    winner = below(state, len(fitness))
    for _ in range(size - 1):
        rival = below(state, len(fitness))
        if fitness[rival] > fitness[winner]:
            winner = rival
    return winner


@inner
def _pick_node(state: np.ndarray, tree: np.ndarray) -> int:
    function = len(tree) > 1 and uniform(state) < FUNCTION_SHARE
    while True:
        at = below(state, len(tree))
        if (ARITY[tree[at] & KIND] > 0) == function:
            return at


@kernel
def breed_population(
    nodes: np.ndarray,
    offsets: np.ndarray,
    fitness: np.ndarray,
    primitives: Primitives,
    tournament_size: int,
    crossover_rate: float,
    max_height: int,
    state: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """As many children as parents. An individual is a run of trees, and has one `fitness`.

    Two winners of tournaments swap subtrees, or else each has one replaced by a random tree. Only
    one tree of each changes, and stays as it was if it would grow too high.
    """
    width, room = (len(offsets) - 1) // len(fitness), 2 << max_height
    out = np.empty(len(offsets) * room, np.int64)
    out_offsets, spare = np.empty(len(offsets), np.int64), np.empty(room, np.int64)
    trees, points = np.empty(2, np.int64), np.empty(2, np.int64)
    written = out_offsets[0] = np.int64(0)
    crossing = False
    for child in range(len(fitness)):
        side = child % 2
        if side == 0:
            crossing = uniform(state) < crossover_rate
            for parent in range(2):
                winner = _tournament(state, fitness, tournament_size)
                t = trees[parent] = winner * width + below(state, width)
                points[parent] = _pick_node(state, nodes[offsets[t] : offsets[t + 1]])
        if crossing:
            root = offsets[trees[1 - side]] + points[1 - side]
            branch = nodes[root : subtree_end(nodes, root)]
        else:
            branch = spare[: random_tree(state, primitives, np.int64(0), max_height, spare)]
        for j in range(width):
            t = trees[side] - trees[side] % width + j
            tree, rest = nodes[offsets[t] : offsets[t + 1]], out[written:]
            size = splice(tree, points[side], branch, rest) if t == trees[side] else 0
            if not size or height(rest[:size]) > max_height:
                size = copy(tree, rest, np.int64(0))
            written = out_offsets[child * width + j + 1] = written + size
    return out[:written], out_offsets
