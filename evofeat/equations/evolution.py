"""Evolves formulas that explain what an equation leaves unexplained."""

from collections.abc import Callable

import numpy as np

from evofeat.equations.selection import best_distinct
from evofeat.equations.terms import Grammar
from evofeat.formulas.trees import TreeArray
from evofeat.kernels.equations.mutation import mutate
from evofeat.kernels.gp.breeding import hash_trees
from evofeat.kernels.rng import new_state

STEPS = 4
SURVIVORS = 24
BLOCKS = 600  # random formulas of one operator, from which the first children are built
#: How often mutation draws an operator, if not once.
FREQUENCY = {"mul": 10, "div": 6, "sub": 6, "add": 3, "gt": 3, "square": 3, "max": 2, "min": 2}

Fitness = Callable[[TreeArray, np.ndarray], np.ndarray]  # of trees, given their prices


def evolve_formulas(
    grammar: Grammar,
    fitness: Fitness,
    ancestors: TreeArray,
    column_weights: np.ndarray,
    size: int,
    rng: np.random.Generator,
) -> TreeArray:
    """The best of about `size` formulas, by a (μ + λ) search from the columns and `ancestors`."""
    functions = grammar.kinds.repeat([FREQUENCY.get(name, 1) for name in grammar.operators])
    state = new_state(rng)
    seen = np.empty(0, np.uint64)

    def vary(
        pool: TreeArray, parents: np.ndarray, donors: np.ndarray, count: int, repeat: float
    ) -> TreeArray:
        roles = np.cumsum(parents), np.cumsum(donors)
        trees = pool.nodes, pool.offsets
        return TreeArray(*mutate(*trees, *roles, functions, grammar.probe, count, repeat, state))

    def evaluate(trees: TreeArray) -> tuple[TreeArray, np.ndarray, np.ndarray]:
        """The trees that are new and allowed, with their prices and fitness."""
        nonlocal seen
        prices, known = grammar.prices(trees), len(seen)
        seen, first = np.unique(np.append(seen, hash_trees(trees.nodes, trees.offsets)), True)
        new = np.sort(first[first >= known]) - known
        new = new[prices[new, 1] < np.inf]
        trees = trees.take(new)
        return trees, prices[new], fitness(trees, prices[new])

    columns = TreeArray.of_columns(np.arange(len(column_weights)))
    blocks = (
        vary(columns, column_weights, column_weights, BLOCKS, 0.0) if len(functions) else columns
    )
    blocks, prices, scores = evaluate(TreeArray.join(ancestors, columns, blocks))
    population, best = _fittest(blocks, scores)
    simple = _shares(np.exp(-prices[:, 1] / 3) * (blocks.sizes > 1))
    pool = TreeArray.join(columns, blocks)
    for step in range(STEPS if len(functions) else 0):
        ranked = _shares(1 / (2.0 + np.arange(len(population))))
        exploring = 0.5 if step == 0 else 0.1
        parents = np.concatenate([0 * column_weights, exploring * simple, (1 - exploring) * ranked])
        donors = np.concatenate([0.65 * _shares(column_weights), 0.25 * simple, 0.1 * ranked])
        born = vary(TreeArray.join(pool, population), parents, donors, -(-size // STEPS), 0.3)
        born, _, scores = evaluate(born)
        population, best = _fittest(TreeArray.join(population, born), np.append(best, scores))
    return population


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / (weights.sum() or 1.0)


def _fittest(trees: TreeArray, fitness: np.ndarray) -> tuple[TreeArray, np.ndarray]:
    order = best_distinct(fitness, SURVIVORS)
    return trees.take(order), fitness[order]
