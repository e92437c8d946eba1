"""ε-lexicase selection, with ε the median absolute deviation over the survivors."""

import numpy as np

from evofeat.kernels.jit import inner, kernel
from evofeat.kernels.rng import below
from evofeat.kernels.simd.vectors import LANES, get, load, maximum, minimum, put, store


@inner
def _median(values: np.ndarray, count: int) -> np.float32:
    """The median of the first `count` values, which it reorders (quickselect)."""
    middle, low, high = count // 2, 0, count
    while high - low > 1:
        pivot = values[(low + high) // 2]
        smaller = low
        for i in range(low, high):  # no branch depends on the data
            value = get(values, i)
            put(values, i, get(values, smaller))
            put(values, smaller, value)
            smaller += value < pivot
        if middle < smaller:
            high = smaller
            continue
        low = smaller
        for i in range(smaller, high):
            value = get(values, i)
            put(values, i, get(values, low))
            put(values, low, value)
            low += value <= pivot
        if middle < low:
            break
    if count % 2:
        return values[middle]
    lower = values[0]
    for i in range(middle):
        lower = max(lower, get(values, i))
    return (lower + values[middle]) / np.float32(2)


@kernel
def lexicase(
    losses: np.ndarray, rows: int, group: np.ndarray, state: np.ndarray, chosen: np.ndarray
) -> None:
    """Fill `chosen` with members of `group`, each by its own selection.

    losses : (individuals, padded rows) float32
    """
    stride = losses.shape[1]
    spread = np.empty(stride, np.float32)
    for row in range(0, stride, LANES):
        low = high = load(losses, group[0] * stride + row)
        for member in group:
            values = load(losses, member * stride + row)
            low, high = minimum(low, values), maximum(high, values)
        store(spread, row, high - low)
    cases, useful = np.empty(rows, np.int64), 0
    for row in range(rows):  # a row on which all agree filters nobody
        cases[useful] = row
        useful += spread[row] > 0

    alive = np.empty(len(group), np.int64)
    errors, scratch = np.empty(len(group), np.float32), np.empty(len(group), np.float32)
    for pick in range(len(chosen)):
        count = len(group)
        for i in range(count):
            alive[i] = group[i]
        for seen in range(useful):
            if count == 1:
                break
            other = seen + below(state, useful - seen)
            cases[seen], cases[other] = cases[other], cases[seen]
            case, limit, best = cases[seen], np.float32(np.inf), 0
            for i in range(count):
                error = get(losses, get(alive, i) * stride + case)
                put(errors, i, error)
                limit = min(limit, error)
            for i in range(count):
                put(scratch, i, get(errors, i))
                best += get(errors, i) == limit
            if best == count:
                continue
            if 2 * best <= count:  # otherwise most deviations are 0
                median = _median(scratch, count)
                for i in range(count):
                    put(scratch, i, abs(get(errors, i) - median))
                limit += _median(scratch, count)
            kept = 0
            for i in range(count):
                put(alive, kept, get(alive, i))
                kept += get(errors, i) <= limit
            count = kept
        chosen[pick] = alive[below(state, count)]
