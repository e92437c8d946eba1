"""The final round: the search's best feature sets, and plain columns, under every learner.

The search's learners suit clean tables. Noisy or lopsided ones want larger leaves, a heavier
penalty, or no formulas at all. Individuals that share a learner and an origin form a panel, and
only whole panels are weighed: so few weights leave little room to overfit.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from evofeat.ensemble.archive import Archive
from evofeat.ensemble.fitness import Evaluator
from evofeat.ensemble.learners import FINAL_LEARNERS, VARIANTS
from evofeat.ensemble.population import Genomes, Population
from evofeat.ensemble.problem import Problem
from evofeat.ensemble.variation import draw_seeds, fingerprints, guided_weights
from evofeat.formulas.forest import Forest
from evofeat.kernels.prefix import COLUMN, CONSTANT

RIDGE = 10.0  # on the panels' squared weights, in rows' worth of Brier loss
PICKS = 30  # for each finalist; a panel whose members round to none is dropped
#: Whether a panel's sets are plain, and its learner.
PANELS = [
    (plain, kind)
    for plain in (False, True)
    for kind in FINAL_LEARNERS
    if plain or not VARIANTS[kind].plain_only
]


def entrants(
    archive: Archive, terminals: int, count: int, learners: Sequence[str], rng: np.random.Generator
) -> Genomes:
    """`count` individuals for each panel, in turns, so that a deadline thins all panels alike."""
    evolved = archive.members.genomes
    best = np.resize(np.argsort(-archive.picks, kind="stable")[:count], count)
    guide = guided_weights(archive.members, terminals)[:-1]
    sets = Forest.join(evolved.take(best).trees, _plain(guide, count, evolved.n_features, rng))
    allowed = [(plain, kind) for plain, kind in PANELS if VARIANTS[kind].family in learners]
    origin, kind = np.tile(allowed, (count, 1)).T
    turn = np.arange(count).repeat(len(allowed))
    trees = sets.take(origin * count + turn, evolved.n_features)
    genomes = Genomes(trees, kind, draw_seeds(len(kind), rng))
    seed_if_used = np.where(genomes.linear, 0, genomes.seed)  # a repeated linear model is the same
    marks = np.array([fingerprints(genomes), kind, seed_if_used], np.uint64)
    return genomes.take(np.sort(np.unique(marks, axis=1, return_index=True)[1]))


def _plain(guide: np.ndarray, count: int, n_features: int, rng: np.random.Generator) -> Forest:
    """Sets of bare terminals, drawn by `guide` if not all fit, and filled up with zeros."""
    nodes, width = np.full((count, n_features), CONSTANT), min(len(guide), n_features)
    for row in nodes if width else ():
        row[:width] = rng.choice(len(guide), width, False, guide / guide.sum()) << 32 | COLUMN
    return Forest.from_sizes(nodes.ravel(), np.ones(nodes.size))


def final_round(
    genomes: Genomes, evaluate: Evaluator, deadline: float
) -> tuple[Population, np.ndarray]:
    """The entrants that earn a weight, and their weights."""
    finalists = evaluate(genomes, deadline)
    genomes = finalists.genomes
    plain = genomes.trees.sizes.reshape(len(genomes), -1).max(axis=1) == 1
    _, panel, sizes = np.unique(2 * genomes.learner + plain, False, True, True)
    weights = _weigh_panels(finalists, panel, evaluate.problem)
    picks = np.rint(PICKS * sizes.max() * weights / sizes).astype(np.int64)[panel]
    chosen = np.flatnonzero(picks)
    return finalists.take(chosen), picks[chosen]


def _weigh_panels(finalists: Population, panel: np.ndarray, problem: Problem) -> np.ndarray:
    """The non-negative weights, summing to 1, with the least penalised Brier loss.

    A multiple of them minimises w·Gw − 2Σw, which is a least-squares problem.
    """
    truth = np.arange(problem.classes)[:, None] == problem.y
    share = problem.weight / problem.weight.sum(dtype=float)
    residuals = np.array(
        [finalists.mean_proba(panel == p, problem.rows) - truth for p in np.unique(panel)]
    )
    gram = np.einsum("icr,jcr->ij", residuals * share, residuals)
    root = np.linalg.cholesky(gram + RIDGE / problem.rows * np.eye(len(gram)))
    weights = nnls(root.T, np.linalg.solve(root, np.ones(len(gram))))[0]
    return weights / weights.sum()
