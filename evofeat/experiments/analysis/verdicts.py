"""The two verdicts on a claim: is its direction right, and is its size within our interval?"""

import numpy as np

#: The level for p-values, after Holm's correction over the claims of one experiment.
LEVEL = 0.05


def direction(low: float, high: float, corrected_p: float) -> str:
    """Judge the claim that an effect is positive. The interval and the test must agree."""
    if corrected_p < LEVEL and low > 0:
        return "holds"
    if corrected_p < LEVEL and high < 0:
        return "refuted"
    return "cannot tell"


def size(low: float, high: float, published: float) -> str:
    """Where our 95% interval lies, beside the published figure."""
    if np.isnan(low):
        return "cannot tell"
    if high < published:
        return "ours is lower"
    return "ours is higher" if low > published else "consistent"
