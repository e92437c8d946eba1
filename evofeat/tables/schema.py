"""Decides which inputs a training table offers, and holds later tables to its columns."""

import warnings
from dataclasses import dataclass
from typing import Any

from evofeat.tables.inputs import Input
from evofeat.tables.kinds import choose_parser
from evofeat.tables.levels import level_inputs, may_be_codes, quantity_or_codes
from evofeat.tables.quantities import quantity_inputs
from evofeat.tables.table import Table, listed
from evofeat.tables.target import Target

MAX_ROWS = 10_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 1_000_000_000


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


def find_inputs(table: Table, target: Target | None = None, clean: bool = True) -> list[Input]:
    """The inputs that vary in a training table.

    With a `target`, a column of many levels is target-encoded: train on `cross_fit`'s table, not on
    this one. With `clean`, wild cells are clipped or taken for gaps.
    """
    check_size(table.rows, len(table.names))
    inputs: list[Input] = []
    unusable = []
    for name in table.names:
        parser = choose_parser(table, name)
        found = []
        if parser != "labels":
            found = quantity_inputs(name, parser, table.parse(name, parser), clean)
        if parser == "labels" or (parser == "numerals" and may_be_codes(table, name)):
            levels = level_inputs(table, name, target, gap=not found)
            found = quantity_or_codes(table, found, levels)
        only_gaps = all(one.arguments == (None,) and not one.label for one in found)
        if parser == "labels" and only_gaps and table.column(name).nunique() > 1:
            unusable.append(name)
        inputs += found
    if unusable:
        warnings.warn(
            f"The text columns {listed(unusable)} look like identifiers, and are left out: no "
            "value is common enough to learn from, or they hold e-mail addresses.",
            stacklevel=4,
        )
    check_size(table.rows, len(inputs), "encoded columns")
    return inputs
