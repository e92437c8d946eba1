"""Stacking: the search's best feature sets, and plain columns, under learners of every strength.

The search's learners suit clean tables. Noisy or lopsided ones want larger leaves, a heavier
penalty, or no formulas at all. Candidates that share a learner and an origin form a model group,
and only whole groups are weighed: so few weights leave little room to overfit.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from evofeat.ensemble.archive import Archive
from evofeat.ensemble.fitness import Evaluator
from evofeat.ensemble.learners import LEARNERS
from evofeat.ensemble.population import Genomes, Population
from evofeat.ensemble.problem import Problem
from evofeat.ensemble.variation import draw_seeds, fingerprints, guided_weights
from evofeat.formulas.trees import TreeArray
from evofeat.kernels.gp.prefix import CONSTANT, column_nodes

RIDGE = 10.0  # on the groups' squared weights, in rows' worth of Brier loss
PICKS = 30  # for each finalist; a group whose members round to none is dropped
_REGULARISED = [
    "tree",
    "tree, small leaves",
    "tree, medium leaves",
    "tree, large leaves",
    "logistic, strong penalty",
    "logistic, weak penalty",
]
#: Whether a group's features are plain columns, and its learner. With no penalty, a model would
#: overfit formulas that were chosen on the same rows.
GROUPS = [(plain, name) for plain in (False, True) for name in _REGULARISED]
GROUPS += [(True, "logistic, no penalty")]


def make_candidates(
    archive: Archive, terminals: int, count: int, families: Sequence[str], rng: np.random.Generator
) -> Genomes:
    """`count` individuals for each group, in turns, so that a deadline thins all groups alike."""
    evolved = archive.members.genomes
    best = np.resize(np.argsort(-archive.picks, kind="stable")[:count], count)
    guide = guided_weights(archive.members, terminals)[:-1]
    sets = TreeArray.join(evolved.take(best).trees, _plain(guide, count, evolved.n_features, rng))
    groups = [(plain, name) for plain, name in GROUPS if LEARNERS[name].family in families]
    chosen = np.array([plain * count + turn for turn in range(count) for plain, _ in groups])
    learner = np.array([name for _, name in groups] * count)
    genomes = Genomes(sets.take(chosen, evolved.n_features), learner, draw_seeds(len(chosen), rng))
    seed_if_used = np.where(genomes.linear, 0, genomes.seed)  # a repeated linear model is the same
    marks = np.array([fingerprints(genomes), genomes.learner_numbers, seed_if_used], np.uint64)
    return genomes.take(np.sort(np.unique(marks, axis=1, return_index=True)[1]))


def _plain(guide: np.ndarray, count: int, n_features: int, rng: np.random.Generator) -> TreeArray:
    """Sets of bare terminals, drawn by `guide` if not all fit, and filled up with zeros."""
    nodes, width = np.full((count, n_features), CONSTANT), min(len(guide), n_features)
    for row in nodes if width else ():
        row[:width] = column_nodes(rng.choice(len(guide), width, False, guide / guide.sum()))
    return TreeArray.from_sizes(nodes.ravel(), np.ones(nodes.size))


def stack(genomes: Genomes, evaluate: Evaluator, deadline: float) -> tuple[Population, np.ndarray]:
    """The candidates that earn a weight, and their weights."""
    candidates = evaluate(genomes, deadline)
    genomes = candidates.genomes
    plain = genomes.trees.sizes.reshape(len(genomes), -1).max(axis=1) == 1
    _, group, sizes = np.unique(2 * genomes.learner_numbers + plain, False, True, True)
    weights = _weigh_groups(candidates, group, evaluate.problem)
    picks = np.rint(PICKS * sizes.max() * weights / sizes).astype(np.int64)[group]
    chosen = np.flatnonzero(picks)
    return candidates.take(chosen), picks[chosen]


def _weigh_groups(candidates: Population, group: np.ndarray, problem: Problem) -> np.ndarray:
    """The non-negative weights, summing to 1, with the least penalised Brier loss.

    A multiple of them minimises w·Gw − 2Σw, which is a least-squares problem.
    """
    share = problem.weight / problem.weight.sum(dtype=float)
    means = [candidates.mean_proba(group == g, problem.rows) for g in np.unique(group)]
    residuals = np.array([problem.task.residuals(problem.y, mean) for mean in means])
    gram = np.einsum("icr,jcr->ij", residuals * share, residuals)
    root = np.linalg.cholesky(gram + RIDGE / problem.rows * np.eye(len(gram)))
    weights = nnls(root.T, np.linalg.solve(root, np.ones(len(gram))))[0]
    return weights / weights.sum()
