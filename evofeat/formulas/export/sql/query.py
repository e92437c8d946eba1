"""Builds a query in steps, each of which adds named columns to the one before."""

import functools
import sys
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from sqlglot import exp, parse_one

from evofeat.formulas.export.sql.dialects import Dialect
from evofeat.formulas.expression import number_text

Sql: TypeAlias = Any  # an expression of sqlglot's

SOURCE = "source"  # the user's table; SQLite would take an unknown name without one for text


@functools.cache
def _parse(template: str, dialect: str) -> Sql:
    return parse_one(template, read=dialect)


def identifier(name: str) -> Sql:
    return exp.to_identifier(name, quoted=True)


class Query:
    """Users' text enters only as sqlglot's literals and identifiers, never through a template."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._columns: dict[Sql, str] = {}
        self._steps: dict[str, int] = {}

    def sql(self, template: str, **values: Any) -> Sql:
        """A template in PostgreSQL's words, which sqlglot translates, with `values` filled in."""
        return self.fill(_parse(template, "postgres"), values)

    def native(self, template: str, **values: Any) -> Sql:
        """As `sql`, for one of the dialect's own templates."""
        return self.fill(_parse(template, self.dialect.name), values)

    def fill(self, template: Sql, values: Mapping[str, Any]) -> Sql:
        def replace(node: Sql) -> Sql:
            if not (isinstance(node, exp.Column) and node.name in values):
                return node
            value, operations = self.value(values[node.name]), (exp.Binary, exp.Neg, exp.In)
            nested = isinstance(node.parent, operations) and isinstance(value, operations)
            return exp.Paren(this=value) if nested else value

        return template.transform(replace)

    def value(self, value: Any) -> Sql:
        if not isinstance(value, float):
            return exp.convert(value, copy=True)
        digits = number_text(float(abs(value)))
        literal = exp.Literal(this=digits if "e" in digits else f"{digits}e0", is_string=False)
        constant = self.native(self.dialect.constant, a=literal)
        return exp.Neg(this=constant) if value < 0 else constant

    def raw(self, column: str) -> Sql:
        """A column of the user's table, which only the first step sees."""
        return exp.column(identifier(column), table=SOURCE)

    def name(self, value: Sql, kind: str) -> Sql:
        """A column that holds the value, so that it is written and computed once."""
        if value not in self._columns:
            used = (column.name for column in value.find_all(exp.Column) if not column.table)
            step = 1 + max((self._steps.get(name, 0) for name in used), default=0)
            name = self._columns[value.copy()] = f"{kind}_{len(self._columns) + 1}"
            self._steps[name] = step
        return exp.column(self._columns[value])

    def case(self, subject: Sql, results: Mapping[Any, Any], otherwise: Any) -> Sql:
        """A look-up, in which the key None stands for NULL."""
        ifs = [
            exp.If(this=self.value(key), true=self.value(result))
            for key, result in results.items()
            if key is not None
        ]
        found = self.value(otherwise)
        found = exp.Case(this=subject.copy(), ifs=ifs, default=found) if ifs else found
        if None not in results:
            return found
        return self.sql(
            "CASE WHEN a IS NULL THEN b ELSE c END", a=subject, b=results[None], c=found
        )

    def held(self, value: Sql, low: float | None, high: float | None) -> Sql:
        """A number that is not NULL, between the bounds that are given."""
        for function, bound in (("GREATEST", low), ("LEAST", high)):
            value = value if bound is None else self.extreme(function, [value, self.value(bound)])
        return value

    def extreme(self, function: str, values: Sequence[Sql]) -> Sql:
        """The GREATEST or LEAST of numbers that are neither NULL nor NaN."""
        if len(values) > 100:  # SQLite limits a function's arguments
            values = [*values[:50], self.extreme(function, values[50:])]
        if self.dialect.name == "sqlite":
            function = {"GREATEST": "MAX", "LEAST": "MIN"}[function]
        return exp.Anonymous(this=function, expressions=[value.copy() for value in values])

    def finite(self, value: Sql) -> Sql:
        """0 for a value that overflowed."""
        if not self.dialect.overflows:
            return value
        template = "CASE WHEN ABS(a) <= most THEN a ELSE zero END"
        return self.sql(template, a=value, most=sys.float_info.max, zero=0.0)

    def select(self, table: Sequence[str], outputs: Mapping[str, Sql]) -> str:
        parts = dict(zip(("table", "db", "catalog"), map(identifier, table[::-1]), strict=False))
        source = exp.table_(**parts, alias=SOURCE)
        query = exp.select(*(value.as_(identifier(name)) for name, value in outputs.items()))
        for step in range(1, max(self._steps.values(), default=0) + 1):
            added = [v.as_(name) for v, name in self._columns.items() if self._steps[name] == step]
            select = exp.select(*["*"] * (step > 1), *added).from_(source, copy=False)
            if self.dialect.inlines:
                select.offset(0, copy=False)
            query.with_(f"evofeat_step_{step}", select, copy=False)
            source = exp.table_(f"evofeat_step_{step}")
        return query.from_(source, copy=False).sql(self.dialect.name, pretty=True)
