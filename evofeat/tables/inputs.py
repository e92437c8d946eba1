"""An input is one number for each row, taken from one column: a terminal's raw material."""

import keyword
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evofeat.kernels.gp.operators import OPERATORS
from evofeat.tables import readers

PARSERS: dict[str, Callable[..., Any]] = {
    name: getattr(readers, name)
    for name in ("numbers", "numerals", "seconds", "words", "labels", "dates")
}
EXTRACTORS: dict[str, Callable[..., Any]] = {
    name: getattr(readers, name)
    for name in ("fill", "clip", "missing", "equals", "rank", "average", "calendar")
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
    label: str | None = None  # as formulas print it: the level of `equals`, the class of `average`

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Input":
        arguments = (tuple(a) if isinstance(a, list) else a for a in fields["arguments"])
        found = replace(cls(**fields), arguments=tuple(arguments))
        if found.parser not in PARSERS or found.extractor not in EXTRACTORS:
            raise ValueError(f"unknown kind of input: {fields}")
        return found

    @property
    def functions(self) -> tuple[Callable[..., Any], Callable[..., Any]]:
        return PARSERS[self.parser], EXTRACTORS[self.extractor]

    def spellings(self, name: str | None = None) -> tuple[str, str]:
        """The input as text, in full and without the mending of gaps and wild cells."""
        name = quote(self.column) if name is None else name
        match self.extractor, self.arguments:
            case "fill", (median,):
                return self._mended(name, median), name
            case "clip", (median, low, high, *markers):
                return self._mended(_without(name, markers), median, low, high), name
            case "calendar", (part, median, *rest):
                return self._mended(f"{part}({name})", median, *rest[1:]), f"{part}({name})"
            case "missing", markers:
                return f"missing({_without(name, markers)})", f"missing({name})"
            case "equals", (None,) if self.label is None:
                text = f"missing({name})"
            case "equals", (level,):
                text = f"({name} == {self.label or repr(level)})"
            case "average", _:
                text = f"share({name}, {self.label})" if self.label else f"mean({name})"
            case _:
                text = f"{self.extractor}({name})"
        return text, text

    def _mended(self, text: str, median: float, low: Any = None, high: Any = None) -> str:
        if self.had_gaps:
            text = f"fill({text}, {median:.15g})"
        if low is None and high is None:
            return text
        bounds = ("None" if bound is None else f"{bound:.15g}" for bound in (low, high))
        return f"clip({text}, {', '.join(bounds)})"


def _without(name: str, markers: Sequence[float]) -> str:
    return f"nullif({name}, {', '.join(f'{m:.15g}' for m in markers)})" if markers else name
