"""Random numbers for kernels (SplitMix64). A state is a uint64 array of length one."""

import numpy as np

from evofeat.kernels.jit import inner


def new_state(rng: np.random.Generator) -> np.ndarray:
    return rng.integers(2**63, size=1, dtype=np.uint64)


@inner
def scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inner
def uniform(state: np.ndarray) -> float:
    """A float in [0, 1)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return float(np.int64(scramble(state[0]) >> np.uint64(11)) * 2.0**-53)


@inner
def below(state: np.ndarray, count: int) -> int:
    """An integer in [0, count)."""
    return int(uniform(state) * count)


@inner
def weighted(state: np.ndarray, cumulative: np.ndarray) -> int:
    """A position, drawn by the running total of the weights."""
    target = uniform(state) * cumulative[-1]
    low, count = 0, len(cumulative)
    while count > 1:
        half = count // 2
        low += half * (cumulative[low + half - 1] <= target)
        count -= half
    return low
