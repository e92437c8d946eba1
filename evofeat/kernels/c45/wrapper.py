"""Scores teams of formula trees by the cross-validated accuracy of C4.5 on their values.

Whatever was worked out for an earlier team is used again: a tree's sorted values, a column's best
cut in a set of rows, and the score of a team whose values are all the same. Each is found by a
fingerprint of everything that decides it, so a score never depends on what came before.
"""

from typing import NamedTuple

import numpy as np

from evofeat.kernels.c45.induction import induce
from evofeat.kernels.c45.tree import Columns, Growth, Pruning, Tree, descend
from evofeat.kernels.gp.interpreter import CHUNK, STACK_DEPTH, evaluate_tree
from evofeat.kernels.jit import inner, kernel
from evofeat.kernels.rng import scramble
from evofeat.kernels.simd.vectors import aligned_zeros, get, padded, put

_CELLS = 1 << 16  # of columns kept beyond one team's, so that they stay in the processor's cache


class Shelf(NamedTuple):
    """Recent trees' values. Each position in a team has its own slots, so members never clash."""

    columns: Columns
    trees: np.ndarray  # (slots,) the fingerprint of the tree in each slot
    unsorted: np.ndarray  # (slots,) whether `columns.ranked` is still to do
    chosen: np.ndarray  # (width,) the slots of the current team
    teams: np.ndarray  # (a power of two, 2) uint64: a team's fingerprint and its score
    stack: np.ndarray
    held: np.ndarray
    output: np.ndarray  # (padded rows,) float32
    buckets: np.ndarray  # (4, 256)


def new_shelf(rows: int, width: int) -> Shelf:
    slots = width * int(np.clip(_CELLS // (rows * width), 1, 64))
    marks = np.zeros(slots, np.uint64)
    return Shelf(
        Columns(np.empty((slots, rows)), np.empty((slots, rows), np.int64), marks),
        marks.copy(),
        np.ones(slots, np.bool_),
        np.empty(width, np.int64),
        np.zeros((1 << 14, 2), np.uint64),
        aligned_zeros(STACK_DEPTH, CHUNK),
        np.empty(STACK_DEPTH, np.int64),
        aligned_zeros(padded(rows)),
        np.empty((4, 256), np.int64),
    )


@inner
def _rank(
    values: np.ndarray, y: np.ndarray, out: np.ndarray, spare: np.ndarray, buckets: np.ndarray
) -> None:
    """Write the entries to `out` by rising value: a radix sort of the values' float32 bits."""
    for digit in range(4):
        for bucket in range(256):
            buckets[digit, bucket] = 0
    for row in range(len(y)):
        bits = np.int64(np.float32(values[row]).view(np.int32))
        key = (bits ^ (bits >> 31 | 1 << 31)) & 0xFFFFFFFF
        out[row] = key << 32 | row << 8 | y[row]
        for digit in range(4):
            buckets[digit, key >> 8 * digit & 255] += 1
    source, target = out, spare
    for digit in range(4):
        starts, total, keep = buckets[digit], 0, -1 if digit < 3 else 0xFFFFFFFF
        for bucket in range(256):
            starts[bucket], total = total, total + starts[bucket]
        for position in range(len(y)):
            item = source[position]
            bucket = item >> 32 + 8 * digit & 255
            put(target, get(starts, bucket), item & keep)
            starts[bucket] += 1
        source, target = target, source


@inner
def _stock(shelf: Shelf, slot: int, formula: np.ndarray, inputs: np.ndarray) -> None:
    evaluate_tree(formula, inputs, shelf.stack, shelf.held, shelf.output)
    values, mark = shelf.columns.values[slot], np.uint64(0)
    for row in range(len(values)):
        values[row] = shelf.output[row]
        bits = np.int64(np.float32(shelf.output[row]).view(np.uint32))
        mark += scramble(np.uint64(row + 1 << 32 | bits))
    shelf.columns.marks[slot], shelf.unsorted[slot] = mark, True


@kernel
def score_teams(
    nodes: np.ndarray,
    offsets: np.ndarray,
    hashes: np.ndarray,
    teams: np.ndarray,
    inputs: np.ndarray,
    y: np.ndarray,
    held_out: np.ndarray,
    shelf: Shelf,
    tree: Tree,
    growth: Growth,
    pruning: Pruning,
    out: np.ndarray,
) -> int:
    """Write each team's number of rows predicted right to `out`; return how many were new.

    teams    : (teams, width) positions of trees in `offsets` and `hashes`
    inputs   : (terminals, padded rows) float32
    held_out : (folds, rows) bool
    """
    columns, chosen, new = shelf.columns, shelf.chosen, 0
    ways = len(shelf.trees) // len(chosen)
    for i in range(len(teams)):
        mark = np.uint64(1)
        for j in range(len(chosen)):
            t = teams[i, j]
            slot = chosen[j] = j * ways + np.int64(hashes[t] >> np.uint64(33)) % ways
            if shelf.trees[slot] != hashes[t]:
                shelf.trees[slot] = hashes[t]
                _stock(shelf, slot, nodes[offsets[t] : offsets[t + 1]], inputs)
            mark = scramble(mark + columns.marks[slot])
        known = shelf.teams[mark & np.uint64(len(shelf.teams) - 1)]
        if known[0] != mark:
            for slot in chosen:
                if shelf.unsorted[slot]:
                    shelf.unsorted[slot] = False
                    _rank(columns.values[slot], y, columns.ranked[slot], tree.spare, shelf.buckets)
            right = 0
            for fold in range(len(held_out)):
                induce(tree, growth, pruning, columns, chosen, y, held_out[fold])
                for row in range(len(y)):
                    if held_out[fold, row]:
                        leaf = descend(tree.nodes, np.int64(0), columns.values, row)
                        right += tree.nodes[leaf].majority == y[row]
            known[0], known[1] = mark, right
            new += 1
        out[i] = known[1]
    return new
