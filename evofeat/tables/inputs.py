"""An input is one number for each row, taken from one column: a terminal's raw material."""

import keyword
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from evofeat.kernels.gp.operators import OPERATORS
from evofeat.tables import readers

PARSERS = {f.__name__: f for f in (readers.numbers, readers.labels, readers.dates)}
EXTRACTORS: dict[str, Callable[..., Any]] = {
    f.__name__: f for f in (readers.fill, readers.missing, readers.equals, readers.calendar)
}
DATE_PARTS = ("days", "month", "weekday", "hour")


def quote(name: str) -> str:
    """A column's name as formulas write it: bare if Python would read it so, else in backticks."""
    bare = name.isidentifier() and unicodedata.is_normalized("NFKC", name)
    if bare and not keyword.iskeyword(name) and name not in OPERATORS:
        return name
    return "`" + name.replace("`", "``") + "`"


@dataclass(frozen=True)
class Input:
    """`EXTRACTORS[extractor](PARSERS[parser](table[column]), *arguments)`"""

    column: str
    parser: str
    extractor: str
    arguments: tuple[Any, ...] = ()
    had_gaps: bool = False  # in training; only then does the formula's text mention the filling

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Input":
        found = replace(cls(**fields), arguments=tuple(fields["arguments"]))
        if found.parser not in PARSERS or found.extractor not in EXTRACTORS:
            raise ValueError(f"unknown kind of input: {fields}")
        return found

    @property
    def functions(self) -> tuple[Callable[..., Any], Callable[..., Any]]:
        return PARSERS[self.parser], EXTRACTORS[self.extractor]

    def spellings(self, name: str | None = None) -> tuple[str, str]:
        """The input as text, in full and without the filling of gaps."""
        name = quote(self.column) if name is None else name
        if self.extractor == "missing" or self.arguments == (None,):
            return (f"missing({name})",) * 2
        if self.extractor == "equals":
            return (f"({name} == {self.arguments[0]!r})",) * 2
        short = f"{self.arguments[0]}({name})" if self.extractor == "calendar" else name
        return f"fill({short}, {self.arguments[-1]:.15g})" if self.had_gaps else short, short
