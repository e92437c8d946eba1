"""Writes an evolved tree in the user's units, as briefly as C4.5 allows."""

import math

import numpy as np

from evofeat.formulas.expression import Expression, Reader, call, evaluate
from evofeat.formulas.simplify import simplify, standardised
from evofeat.kernels.c45.tree import GAP

_COMPARED_ROWS = 500


def shorten(exact: Expression, read: Reader, rows: int) -> Expression:
    """A simpler formula that puts the training rows in the same order, with the same ties.

    `simplify` drops a feature's sign and scale, but C4.5 sees both: it sets a threshold at the
    lower side of a cut, and takes values within `GAP` for equal. So they are put back as needed.
    """
    target = evaluate(exact, read, rows)
    compared = slice(None, None, math.ceil(rows / _COMPARED_ROWS))
    ranks = _ranks(target[compared])
    for tolerance in (1e-3, 1e-4, 1e-6, 1e-9, 1e-13):
        short = simplify(exact, read, rows, tolerance)
        values = evaluate(short, read, rows)
        with np.errstate(all="ignore"):
            scale = float(np.ptp(target) / np.ptp(values))
        factors = [1.0]
        if 1e-300 < scale < 1e300:
            factors += [10.0 ** round(math.log10(scale)), float(f"{scale:.3g}"), scale]
        sign = -1.0 if standardised(values) @ standardised(target) < 0 else 1.0
        for factor in factors:
            if np.array_equal(_ranks(sign * factor * values[compared]), ranks):
                if factor != 1:
                    return call("mul", sign * factor, short)
                return short if sign > 0 else call("neg", short)
    return exact


def _ranks(values: np.ndarray) -> np.ndarray:
    """Each value's rank, counting only the steps at which C4.5 may cut."""
    order = np.argsort(values, kind="stable")
    steps = values[order[:-1]] + GAP < values[order[1:]]
    return np.concatenate([[0], np.cumsum(steps)])[np.argsort(order)]
