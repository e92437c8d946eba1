"""What matters among an ensemble's thousands of trees: the paper's list, and the columns."""

import functools
from collections.abc import Sequence

import numpy as np

from evofeat.ensemble.archive import Archive
from evofeat.formulas.expression import Expression, Reader, evaluate, leaves
from evofeat.formulas.simplify import simplify, standardised
from evofeat.formulas.terminals import Terminals
from evofeat.formulas.trees import TreeArray
from evofeat.kernels.gp.breeding import hash_trees
from evofeat.kernels.gp.prefix import node_columns

MAX_SIZE = 15
SAME = 0.99  # correlation at which two features are one
CANDIDATES = 15  # for each formula asked for


def top_formulas(
    archive: Archive, terminals: Terminals, read: Reader, rows: int, count: int
) -> tuple[list[Expression], list[float]]:
    """Up to `count` short, distinct formulas, best first, with their shares of the importance.

    A tree's importance is its θ times its individual's weight, summed over the archive. Trees
    that compute nearly the same feature on the sample rows pool theirs, under the shortest.
    """
    read = functools.cache(read)
    trees = archive.members.genomes.trees
    shares = (archive.members.importance * (archive.picks / archive.picks.sum())[:, None]).ravel()
    _, first, copies = np.unique(
        hash_trees(trees.nodes, trees.offsets), return_index=True, return_inverse=True
    )
    shares = np.bincount(copies, shares)
    order = np.argsort(-shares, kind="stable")
    order = order[trees.sizes[first[order]] <= MAX_SIZE][: CANDIDATES * count]
    if not len(order):
        return [], []
    trees, shares = trees.take(first[order]), shares[order]
    values = trees.evaluate(terminals.standardise(read, rows, trees.columns()))[:, :rows]
    varies = np.ptp(values.astype(float), axis=1) > 1e-4 * np.maximum(1, np.abs(values).max(axis=1))
    values = standardised(values.astype(float)).astype(np.float32)

    families, free = [], np.flatnonzero(varies)
    while len(free):
        alike = np.abs(np.einsum("ij,j", values[free], values[free[0]])) >= SAME
        alike[0] = True
        family, free = free[alike], free[~alike]
        families.append((float(shares[family].sum()), family[trees.sizes[family].argmin()]))

    formulas, importances, taken = [], [], []  # type: ignore[var-annotated]
    for share, t in sorted(families, key=lambda family: -family[0]):
        formula = simplify(terminals.spell_out(trees[t]), read, rows)
        feature = standardised(evaluate(formula, read, rows))
        rivals = taken + [standardised(read(leaf)) for leaf in set(leaves(formula))]
        if feature.any() and all(abs((feature * rival).sum()) < SAME for rival in rivals):
            formulas.append(formula)
            importances.append(share)
            taken.append(feature)
            if len(formulas) == count:
                break
    return formulas, importances


def column_importances(
    trees: TreeArray, shares: np.ndarray, terminals: Terminals, columns: Sequence[str]
) -> np.ndarray:
    """Each tree's share, split evenly among its terminals and then among their columns.

    They sum to 1, unless no tree uses any column.
    """
    terminal, tree = node_columns(trees.nodes), np.repeat(np.arange(len(trees)), trees.sizes)
    terminal, tree = terminal[terminal >= 0], tree[terminal >= 0]
    by_terminal = np.bincount(terminal, shares[tree] / np.bincount(tree)[tree], len(terminals))
    positions, found = {name: j for j, name in enumerate(columns)}, np.zeros(len(columns))
    for expression, share in zip(terminals.expressions, by_terminal, strict=True):
        used = list({positions[leaf.column] for leaf in leaves(expression)})
        found[used] += share / max(len(used), 1)
    return found / (found.sum() or 1.0)
