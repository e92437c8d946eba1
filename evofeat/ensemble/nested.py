"""Nested cross-validation, for an ensemble whose score could be luck.

The search chooses among thousands of formulas on the rows that also calibrate the ensemble, so it
finds something even in noise. Only rows that a whole search never saw can tell.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import log_softmax, softmax

from evofeat.ensemble.fitted import FittedEnsemble
from evofeat.ensemble.problem import Problem
from evofeat.ensemble.training import TrainingSet
from evofeat.kernels.simd.vectors import aligned_zeros, padded
from evofeat.kernels.threads import Workers

OUTER_FOLDS = 3
TRUSTS = np.linspace(0, 1, 41)
#: Before the check, no trust, full trust and anything between are equally likely.
PRIOR = np.where(TRUSTS % 1 == 0, 1, 1 / (len(TRUSTS) - 2))


def could_be_luck(proba: np.ndarray, problem: Problem) -> bool:
    """Whether `proba` (classes, rows) beats the class shares by no more than a search can fake."""
    shares = problem.class_shares[problem.y]
    gain = np.log(proba[problem.y, np.arange(problem.rows)] / proba.sum(axis=0) / shares + 1e-9)
    saved = np.average(gain, weights=problem.weight) * problem.rows
    return saved < 8 + 2.5 * np.log(len(problem.columns) + 1) ** 2  # about twice what noise gives


def measure_trust(
    data: TrainingSet,
    problem: Problem,
    fit: Callable[[TrainingSet], FittedEnsemble | None],
    workers: Workers,
) -> float:
    """How much of its departure from the class shares `fit`'s model should keep, from 0 to 1.

    It is the posterior mean, given the rows of the folds for which `fit` had time.
    """
    log_shares = np.log(problem.class_shares + 1e-12)
    weight, evidence = problem.weight / problem.weight.mean(), []
    for fold in range(min(OUTER_FOLDS, problem.folds)):
        held_out = problem.fold % OUTER_FOLDS == fold
        rest = data.without(held_out)
        if rest is None or (ensemble := fit(rest)) is None:
            continue
        rows = np.flatnonzero(held_out)
        columns = aligned_zeros(len(problem.columns), padded(len(rows)))
        columns[:, : len(rows)] = problem.columns[:, rows]
        departure = np.log(ensemble.predict(columns, len(rows), workers) + 1e-12) - log_shares
        logs = log_softmax(log_shares + TRUSTS[:, None, None] * departure, axis=2)
        learnt = np.isin(problem.y[rows], problem.y[~held_out])
        evidence.append(logs[:, np.arange(len(rows)), problem.y[rows]] @ (weight[rows] * learnt))
    if not evidence:
        return 1.0
    return float(softmax(np.sum(evidence, axis=0) + np.log(PRIOR)) @ TRUSTS)
