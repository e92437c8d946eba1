"""A few rows on which any part of a formula can be tried, to learn its size and spread."""

from typing import NamedTuple

import numpy as np

from evofeat.kernels.gp.interpreter import CHUNK, STACK_DEPTH, evaluate_tree
from evofeat.kernels.jit import inner
from evofeat.kernels.simd.vectors import LANES, load, total

PROBE_ROWS = 2 * LANES


class Probe(NamedTuple):
    columns: np.ndarray  # (inputs, PROBE_ROWS)
    values: np.ndarray  # (PROBE_ROWS,) of the tree last tried
    stack: np.ndarray  # scratch for the interpreter
    held: np.ndarray


def make_probe(columns: np.ndarray) -> Probe:
    """From the first rows, which are in random order."""
    scratch = np.empty((STACK_DEPTH, CHUNK), np.float32), np.empty(STACK_DEPTH, np.int64)
    return Probe(columns[:, :PROBE_ROWS].copy(), np.empty(PROBE_ROWS, np.float32), *scratch)


@inner
def moments(tree: np.ndarray, probe: Probe) -> tuple[float, float]:
    """The tree's mean and standard deviation. Its values are left in `probe.values`."""
    evaluate_tree(tree, probe.columns, probe.stack, probe.held, probe.values)
    a, b = load(probe.values, 0), load(probe.values, LANES)
    mean = total(a + b) / PROBE_ROWS
    a, b = a - mean, b - mean
    return mean, np.sqrt(total(a * a + b * b) / PROBE_ROWS)
