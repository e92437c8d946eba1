"""Makes EvoFeat's individuals: the first population, crossover and mutation."""

import numpy as np

from evofeat.kernels.gp.prefix import Primitives, copy, height, random_tree, splice, subtree_end
from evofeat.kernels.jit import inner, kernel
from evofeat.kernels.rng import below, scramble, uniform, weighted


@kernel
def ramped_trees(
    state: np.ndarray, primitives: Primitives, low: int, high: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Ramped half-and-half: a height from `low` to `high`, and a coin picks full or grow."""
    nodes, offsets = np.empty(count << high + 1, np.int64), np.empty(count + 1, np.int64)
    offsets[0] = 0
    for t in range(count):
        limit = low + below(state, high - low + 1)
        full_to = limit if uniform(state) < 0.5 else low
        size = random_tree(state, primitives, full_to, limit, nodes[offsets[t] :])
        offsets[t + 1] = offsets[t] + size
    return nodes[: offsets[count]], offsets


@inner
def _graft(
    slot: np.ndarray, at: int, branch: np.ndarray, max_height: int, spare: np.ndarray
) -> bool:
    """Put `branch` at node `at` of the tree in `slot`, unless it would grow too high.

    A slot holds a tree's size, then its nodes.
    """
    size = splice(slot[1 : slot[0] + 1], at, branch, spare)
    if size > max_height + 1 and height(spare[:size]) > max_height:
        return False
    slot[0] = copy(spare[:size], slot[1:], np.int64(0))
    return True


@kernel
def breed(
    nodes: np.ndarray,
    offsets: np.ndarray,
    parents: np.ndarray,
    donors: np.ndarray,
    acceptors: np.ndarray,
    primitives: Primitives,
    crossover_rate: float,
    mutation_rate: float,
    max_height: int,
    state: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The trees of two children for each pair of parents, with as many rounds as there are trees.

    parents           : (pairs, 2)
    donors, acceptors : (individuals, trees) running totals of each tree's chance of that role
    """
    trees, room = donors.shape[1], 2 << max_height
    for t in range(len(offsets) - 1):  # a resumed search may have had a higher limit
        room = max(room, offsets[t + 1] - offsets[t] + 1)
    slots, spare = np.empty((2, trees, room), np.int64), np.empty((2, 2 * room), np.int64)
    out = np.empty(2 * len(nodes) + slots.size, np.int64)
    out_offsets = np.empty(parents.size * trees + 1, np.int64)
    written = out_offsets[0] = np.int64(0)
    for pair in range(len(parents)):
        if written + slots.size > len(out):
            full, out = out, np.empty(2 * len(out), np.int64)
            copy(full[:written], out, np.int64(0))
        for side in range(2):
            for t in range(trees):
                tree = parents[pair, side] * trees + t
                source = nodes[offsets[tree] : offsets[tree + 1]]
                slots[side, t, 0] = copy(source, slots[side, t][1:], np.int64(0))
        for _ in range(trees):
            crossing = uniform(state) < crossover_rate
            for turn in range(0 if crossing else 2, 4):  # two transfers, then two mutations
                side = turn % 2
                if turn < 2:
                    t = weighted(state, acceptors[parents[pair, side]])
                    donor = slots[1 - side, weighted(state, donors[parents[pair, 1 - side]])]
                    if donor[0] == 1 or slots[side, t, 0] == 1:
                        continue
                    at = 1 + below(state, slots[side, t, 0] - 1)
                    root = 2 + below(state, donor[0] - 1)
                    branch = donor[root : subtree_end(donor, root)]
                elif uniform(state) < mutation_rate:
                    t, tall = below(state, trees), int(uniform(state) * 3)
                    at = below(state, slots[side, t, 0])
                    branch = spare[1][: random_tree(state, primitives, tall, tall, spare[1])]
                else:
                    continue
                if not _graft(slots[side, t], at, branch, max_height, spare[0]):
                    tree = parents[pair, int(uniform(state) * 2)] * trees + t
                    source = nodes[offsets[tree] : offsets[tree + 1]]
                    slots[side, t, 0] = copy(source, slots[side, t][1:], np.int64(0))
        for side in range(2):
            for t in range(trees):
                written = copy(slots[side, t][1 : slots[side, t, 0] + 1], out, written)
                out_offsets[(2 * pair + side) * trees + t + 1] = written
    return out[:written], out_offsets


@kernel
def hash_trees(nodes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A 64-bit fingerprint of each tree."""
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for t in range(len(hashes)):
        bits = np.uint64(1)
        for node in nodes[offsets[t] : offsets[t + 1]]:
            bits = scramble(bits + np.uint64(node))
        hashes[t] = bits
    return hashes
