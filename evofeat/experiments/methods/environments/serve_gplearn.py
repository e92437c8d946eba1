"""gplearn's SymbolicTransformer as released. Runs in its own environment."""

import numpy as np
from gplearn.genetic import SymbolicTransformer


def construct(X: list, y: list, new: list, count: int, seed: int, options: dict) -> list:
    """For each feature: its formula, its nodes, and its values on `X` and then `new`."""
    rows = np.array(X + new)
    rows = (rows - np.mean(X, axis=0)) / np.where(np.std(X, axis=0) > 0, np.std(X, axis=0), 1)
    model = SymbolicTransformer(n_components=count, random_state=seed, **options)
    model.fit(rows[: len(X)], y)
    return [[str(program), program.length_, program.execute(rows).tolist()] for program in model]


def on_raw_columns(X: list, y: list, seed: int, options: dict) -> list:
    """For each feature, the fittest first: its formula, and its values on `X`."""
    rows = np.array(X)
    model = SymbolicTransformer(random_state=seed, **options).fit(rows, y)
    programs = sorted(model, key=lambda program: -program.fitness_)
    return [[str(program), program.execute(rows).tolist()] for program in programs]
