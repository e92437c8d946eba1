"""Decides which inputs a training table offers, and holds later tables to its columns."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evofeat.tables import readers
from evofeat.tables.inputs import DATE_PARTS, Input
from evofeat.tables.table import Table, listed

MAX_ROWS = 10_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 1_000_000_000
MAX_LEVELS = 32  # of one text column; a level also needs two rows and this share of them:
MIN_LEVEL_SHARE = 0.005

_PARSER_FOR = dict.fromkeys(
    ["integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty", "complex"],
    "numbers",
)
_PARSER_FOR |= dict.fromkeys(["timedelta64", "timedelta"], "numbers")
_PARSER_FOR |= dict.fromkeys(["datetime64", "datetime", "date", "period"], "dates")


@dataclass(frozen=True)
class Schema:
    """The training table's column names, and whether the user gave them."""

    columns: list[str]
    named: bool

    def open(self, X: Any, owner: str) -> Table:
        """Match columns by name if both tables have names, and otherwise by position."""
        table = Table(X)
        if self.named and table.named:
            if table.names != self.columns:
                present = set(table.names)
                if absent := [name for name in self.columns if name not in present]:
                    raise ValueError(f"X lacks columns that were seen in fit: {listed(absent)}")
        elif len(table.names) == len(self.columns):
            table.rename(self.columns)
        else:
            raise ValueError(
                f"X has {len(table.names)} features, but {owner} is expecting "
                f"{len(self.columns)} features as input"
            )
        return table


def check_size(rows: int, columns: int, what: str = "columns") -> None:
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, what),
        (rows * columns, MAX_CELLS, f"cells (rows × {what})"),
    ):
        if count > limit:
            raise ValueError(f"X has {count:,} {unit}, and the limit is {limit:,}")


def find_inputs(table: Table) -> list[Input]:
    """The inputs that vary in a training table."""
    check_size(table.rows, len(table.names))
    inputs: list[Input] = []
    unusable = []
    for name in table.names:
        parser = "numbers"
        if not table.holds_numbers(name):
            parser = _PARSER_FOR.get(pd.api.types.infer_dtype(table.column(name)), "labels")
        parsed = table.parse(name, parser)
        if parser != "labels":
            inputs += _measurements(name, parser, parsed)
            continue
        levels = _levels(name, *parsed)
        inputs += levels
        if len(parsed[1]) > 2 and all(level.arguments == (None,) for level in levels):
            unusable.append(name)
    if unusable:
        warnings.warn(
            f"No value is common enough to learn from in the text columns {listed(unusable)}. "
            "If they hold numbers or dates, convert them first.",
            stacklevel=4,
        )
    check_size(table.rows, len(inputs), "encoded columns")
    return inputs


def _measurements(name: str, parser: str, parsed: Any) -> Iterator[Input]:
    gaps = pd.isna(parsed)
    if gaps.all():
        return
    had_gaps = bool(gaps.any())
    known = parsed[~gaps] if had_gaps else parsed
    for part in DATE_PARTS if parser == "dates" else [None]:
        values = readers.calendar(known, part, 0) if part else known
        if values.min() < values.max():
            middle = np.partition(values, len(values) // 2)[len(values) // 2]
            median = float(f"{middle:.15g}")  # as formulas print it
            arguments = (part, median) if part else (median,)
            yield Input(name, parser, "calendar" if part else "fill", arguments, had_gaps)
    if had_gaps:
        yield Input(name, parser, "missing")


def _levels(name: str, codes: np.ndarray, texts: np.ndarray) -> list[Input]:
    counts = pd.Series(np.bincount(codes % len(texts), minlength=len(texts)))
    counts = counts.groupby(pd.factorize(texts, use_na_sentinel=False)[0]).transform("sum")
    common = counts[counts.between(max(2, MIN_LEVEL_SHARE * len(codes)), len(codes) - 1)]
    found = {texts[code]: count for code, count in common.items()}
    levels = sorted(found, key=lambda level: (-found[level], str(level)))[:MAX_LEVELS]
    if len(levels) == 2 and sum(found.values()) == len(codes):  # each is the other's opposite
        levels = levels[1:]
    return [Input(name, "labels", "equals", (level,)) for level in levels]
