"""The inputs of a column of numbers, durations or dates, and the wild cells among its values."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evofeat.tables import readers
from evofeat.tables.inputs import DATE_PARTS, Input

LEAP = 10  # a wild value is this many times farther from the middle than any ordinary one
WILD_SHARE = 0.05  # of the distinct values at most, or else three of them
ORDINARY_ROWS = 15
MARKER_ROWS = 3  # a wild value that recurs this often stands for "no data"


class Wild(NamedTuple):
    """A column's bounds, on the sides that have stray wild cells, and its no-data markers."""

    low: float | None = None
    high: float | None = None
    markers: tuple[float, ...] = ()


def find_wild(values: np.ndarray, markers: bool = True) -> Wild:
    """Wild values lie beyond a leap. A heavy tail, however long, thins out without one."""
    distinct, counts = np.unique(values, return_counts=True)
    most = min(max(3, int(WILD_SHARE * len(distinct))), (len(distinct) - 1) // 2)
    distance = np.abs(distinct / 2 - distinct[len(distinct) // 2] / 2)
    farthest = np.sort(distance)[-most - 1 :]
    leaps = np.flatnonzero(farthest[1:] / LEAP > farthest[:-1])
    if not len(leaps):
        return Wild()
    wild = distance > farthest[leaps[0]]
    marker = wild & (counts >= MARKER_ROWS) & markers
    nines = all(re.fullmatch(r"-?[6-9]+\d?(\.9+)?", f"{v:.15g}") for v in distinct[marker])
    if counts[~wild].sum() < ORDINARY_ROWS or (marker.sum() > 1 and not nines):
        return Wild()  # too few rows to tell, or a scale such as 1, 2, 5, 100, 500
    ordinary, strays = distinct[~wild], distinct[wild & ~marker]
    low = _as_printed(ordinary[0]) if (strays < ordinary[0]).any() else None
    high = _as_printed(ordinary[-1]) if (strays > ordinary[-1]).any() else None
    return Wild(low, high, tuple(distinct[marker].tolist()))


def quantity_inputs(name: str, parser: str, parsed: Any, clean: bool) -> list[Input]:
    gaps = pd.isna(parsed)
    if gaps.all():
        return []
    had_gaps = bool(gaps.any())
    known = parsed[~gaps] if had_gaps else parsed
    if parser == "dates":
        return _date_inputs(name, known, had_gaps, clean) + had_gaps * [
            Input(name, parser, "missing")
        ]
    wild = find_wild(known) if clean else Wild()
    if wild.markers:
        known, had_gaps = known[~np.isin(known, wild.markers)], True
    inputs = []
    if wild != Wild():
        arguments = (_median(known), wild.low, wild.high, *wild.markers)
        inputs.append(Input(name, parser, "clip", arguments, had_gaps))
    elif known.min() < known.max():
        inputs.append(Input(name, parser, "fill", (_median(known),), had_gaps))
    return inputs + had_gaps * [Input(name, parser, "missing", wild.markers)]


def _date_inputs(name: str, times: pd.DatetimeIndex, had_gaps: bool, clean: bool) -> list[Input]:
    if times.name == "mixed":
        raise ValueError(f"Only some times in column {name!r} have a time zone. Give one to all")
    inputs = []
    for part in DATE_PARTS:
        values = readers.calendar(times, part, 0)
        if values.min() < values.max():
            wild = find_wild(values, markers=False) if clean and part == "days" else Wild()
            arguments = (part, _median(values), times.name, wild.low, wild.high)
            inputs.append(Input(name, "dates", "calendar", arguments, had_gaps))
    return inputs


def _median(values: np.ndarray) -> float:
    return _as_printed(np.partition(values, len(values) // 2)[len(values) // 2])


def _as_printed(number: float) -> float:
    return float(f"{number:.15g}")
