"""The parsers and extractors of `tables.readers`, under the same names, for a column of any type.

A query cannot know its columns' types, so most values are read from their text. SQLite has no
regular expressions; `_shape` does their work in all the dialects.
"""

import functools
import itertools
import sys
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from evofeat.formulas.export.sql.query import Query, Sql
from evofeat.formulas.expression import Leaf

DIGITS = "0123456789"
_SAME_WORDS = dict.fromkeys(["", "?", "na", "n/a", "nan", "null", "none"])
_SAME_WORDS |= {"true": "1", "yes": "1", "false": "0", "no": "0"}
_DECIMALS = ["0", "0.", "0.0", ".0"]
_UNITS = {86_400.0: "d day days", 3600.0: "h hour hours", 60.0: "m min minute minutes"}
_UNITS |= {1.0: "s sec second seconds"}
_REPLACES_IN_A_STEP = 12  # SQLite's parser has a shallow stack


class Times(NamedTuple):
    utc: Sql
    fraction: Sql  # of a second
    zoned: Sql
    text: Sql


class Column:
    """Reads the inputs that come from one column of the user's table."""

    def __init__(self, query: Query, name: str, inputs: Sequence[Leaf]) -> None:
        self.query, self.name, self.dialect = query, name, query.dialect
        self.levels = {level for leaf in inputs for level in _levels(leaf) if level is not None}

    def read(self, leaf: Leaf) -> Sql:
        parser, extractor = (getattr(self, function.__name__) for function in leaf.functions)
        return self.query.name(extractor(parser(), *leaf.arguments), "input")

    def numbers(self) -> Sql:
        value = self._first(self.dialect.number, "number")
        template = "CASE WHEN ABS(a) > most THEN fail ELSE a END"
        fail = self._fail("a finite number", value)
        return self._step("number", template, a=value, most=sys.float_info.max, fail=fail)

    def numerals(self) -> Sql:
        text = self._lowered()
        shapes = itertools.product(["", "+", "-"], _DECIMALS, ["", "e0", "e+0", "e-0"])
        start = self._step("text", "LTRIM(a, '-−(<>=≤≥$€£¥₹ ')", a=text)
        unit = self._step("text", "LTRIM(a, '0123456789.,'' ')", a=start)
        template = """CASE
            WHEN plain AND (a NOT LIKE '%e%' OR LENGTH(a) - LENGTH(RTRIM(a, digits)) < 3)
                THEN CAST(a AS DOUBLE PRECISION)
            WHEN LTRIM(start, digits) <> start AND (
                unit IN ('', ')', '%', '$', '€', '£')
                OR LENGTH(unit) <= 6 AND SUBSTRING(start, LENGTH(start) - LENGTH(unit), 1) = ' '
                    AND unit_shape NOT LIKE '%0%' AND unit NOT LIKE '% %'
            ) THEN fail END"""
        return self._step(
            "number",
            template,
            a=text,
            plain=self._shape(text).isin(*map("".join, shapes)),
            start=start,
            unit=unit,
            unit_shape=self._shape(unit),
            fail=self._fail("a plain number", text),
        )

    def seconds(self) -> Sql:
        text, step = self._lowered(), self._step
        day = step("place", "STRPOS(a, ' day')", a=text)
        after_days = "CASE WHEN day > 0 THEN LTRIM(SUBSTRING(a, day + 4), 's, +') ELSE a END"
        clock = step("text", f"RTRIM({after_days}, 'apm ')", a=text, day=day)
        rest = step("text", "SUBSTRING(a, STRPOS(a, ':') + 1) || ':0'", a=clock)
        days = f"CASE WHEN day > 0 THEN {_before(' day')} ELSE 0 END"
        shapes = itertools.product(["0:0", "0:0:0", "0:0:0.0"], ["", "am", "pm", " am", " pm"])
        timed = self._shape(step("text", f"LTRIM({after_days}, '-')", a=text, day=day))
        shape = self._shape(text)
        is_clock = self.query.sql(
            "timed AND (day = 0 OR shape LIKE '0 day%' OR shape LIKE '-0 day%')",
            timed=timed.isin(*map("".join, shapes)),
            day=day,
            shape=shape,
        )
        on_clock = self.query.sql(
            """86400 * days + CASE WHEN clock LIKE '-%' THEN -1 ELSE 1 END * (3600 * CASE
                WHEN a LIKE '%m'
                THEN CAST(ABS(hours) AS INT) % 12 + CASE WHEN a LIKE '%pm' THEN 12 ELSE 0 END
                ELSE ABS(hours) END + 60 * minutes + seconds)""",
            a=text,
            clock=clock,
            days=self.query.sql(days, a=text, day=day),
            hours=self.query.sql(_before(":"), a=clock),
            minutes=self.query.sql(_before(":"), a=rest),
            seconds=self.query.sql(
                _before(":"), a=step("text", "SUBSTRING(a, STRPOS(a, ':') + 1) || ':'", a=rest)
            ),
        )
        units = {
            f"{sign}{number}{space}{word}": seconds
            for seconds, words in _UNITS.items()
            for word, space in itertools.product(words.split(), ["", " "])
            for sign, number in (("", "0"), ("", "0.0"), ("-", "0"))
        }
        template = """CASE WHEN type = 'interval' THEN typed WHEN is_clock THEN on_clock
            WHEN unit > 0 THEN unit * CAST(RTRIM(a, ' acdehimnorstuy') AS DOUBLE PRECISION)
            WHEN shape LIKE '%0%' THEN fail END"""
        return step(
            "number",
            template,
            a=text,
            type=self._first(self.dialect.type, "type"),
            typed=self.query.native(self.dialect.interval, a=self._text()),
            is_clock=is_clock,
            on_clock=on_clock,
            unit=self.query.name(self.query.case(shape, units, None), "number"),
            shape=shape,
            fail=self._fail("h:mm:ss, or one number with its unit", text),
        )

    def words(self) -> Sql:
        letters = "".join(self.levels)
        alphabet = set(letters.replace("ς", "σ"))
        capitals = [pair for pair in _capitals() if pair[1][0] in alphabet]
        text = self._lowered(capitals)
        if "ς" in letters:  # which a capital sigma becomes at the end of a word
            text = self._step("text", "REPLACE(a, 'ς', 'σ')", a=text)
            restored = {level.replace("ς", "σ"): level for level in self.levels if "ς" in level}
            text = self.query.name(self.query.case(text, restored, text), "text")
        if any(level.strip("-.").replace(".", "").isdecimal() for level in self.levels):
            template = """CASE WHEN shape IN ('0', '0.', '0.0', '.0', '-0', '-0.', '-0.0', '-.0')
                THEN CASE WHEN LTRIM(a, '0') || '.' LIKE '.%' THEN '0' ELSE '' END || RTRIM(RTRIM(
                    LTRIM(a, '0') || CASE WHEN a LIKE '%.%' THEN '' ELSE '.' END, '0'), '.')
                ELSE a END"""
            text = self._step("text", template, a=text, shape=self._shape(text))
        return self.query.name(self.query.case(text, _SAME_WORDS, text), "level")

    def labels(self) -> Sql:
        booleans = {"true": "True", "false": "False"}
        kinds = ["boolean"]
        if self.dialect.name == "sqlite" and {"True", "False"} & self.levels:  # held as 1 and 0
            booleans, kinds = {"1": "True", "0": "False"}, ["integer"]
        text, kind = self._text(), self._first(self.dialect.type, "type")
        template = """CASE WHEN is_boolean THEN word
            WHEN type NOT IN ('real', 'float', 'double', 'double precision') THEN a
            WHEN a LIKE '%.0' THEN SUBSTRING(a, 1, LENGTH(a) - 2)
            WHEN LOWER(a) NOT LIKE '%nan' THEN a END"""
        word = self.query.case(text, booleans, text)
        return self._step(
            "level", template, a=text, type=kind, is_boolean=kind.isin(*kinds), word=word
        )

    def dates(self) -> Times:
        step, text = self._step, self._text()
        text = step("text", "NULLIF(NULLIF(REPLACE(TRIM(a), '/', '-'), ''), 'NaT')", a=text)
        zoned = step("zoned", "LTRIM(SUBSTRING(a, 11), ' T:.' || digits) <> ''", a=text)
        zone = "LTRIM(SUBSTRING(a, 20), '.' || digits)"
        fraction = f"SUBSTRING(a, 20, LENGTH(a) - 19 - LENGTH({zone}))"
        precise = "a LIKE '____-__-_____:__:__.%'"
        whole = f"""CASE WHEN {precise} THEN SUBSTRING(a, 1, 19) || {zone}
            WHEN a LIKE '____-__-__%' THEN a END"""
        utc = self.query.native(self.dialect.utc, a=step("text", whole, a=text), zoned=zoned)
        fraction = (
            f"CASE WHEN {precise} THEN CAST('0' || {fraction} AS DOUBLE PRECISION) ELSE 0 END"
        )
        return Times(self.query.name(utc, "time"), step("number", fraction, a=text), zoned, text)

    def fill(self, values: Sql, median: float) -> Sql:
        return self.query.sql("COALESCE(a, median)", a=values, median=float(median))

    def clip(self, values: Sql, median: float, low: Any, high: Any, *markers: float) -> Sql:
        return self.query.held(self.fill(self._without(values, markers), median), low, high)

    def missing(self, values: Sql | Times, *markers: float) -> Sql:
        values = self._part(values, "hour") if isinstance(values, Times) else values
        return self.equals(self._without(values, markers), None)

    def equals(self, levels: Sql, level: str | None) -> Sql:
        return self.query.case(levels, {level: 1.0}, 0.0)

    def rank(self, levels: Sql, known: Sequence[str], median: float) -> Sql:
        return self.average(levels, known, range(1, len(known) + 1), median)

    def average(self, levels: Sql, known: Sequence[Any], means: Any, overall: float) -> Sql:
        results = dict(zip(known, map(float, means), strict=True))
        return self.query.case(levels, results, float(overall))

    def calendar(
        self,
        times: Times,
        part: str,
        median: float,
        zone: Any = None,
        low: Any = None,
        high: Any = None,
    ) -> Sql:
        values = self._part(times, "seconds" if part == "days" else part)
        if part == "days":
            values = self.query.sql("(a + b) / day", a=values, b=times.fraction, day=86_400.0)
        if zone is not None:
            wanted = f"a time {'with' if zone == 'zoned' else 'without'} a zone, as in training"
            values = self.query.sql(
                "CASE WHEN zoned <> trained THEN fail ELSE a END",
                a=values,
                zoned=times.zoned,
                trained=zone == "zoned",
                fail=self._fail(wanted, times.text),
            )
        return self.query.held(self.fill(values, median), low, high)

    def _part(self, times: Times, part: str) -> Sql:
        return self.query.sql(
            "CASE WHEN utc IS NULL AND a IS NOT NULL THEN fail ELSE CAST(b AS FLOAT8) END",
            a=times.text,
            b=self.query.native(self.dialect.parts[part], a=times.utc),
            utc=times.utc,
            fail=self._fail("a date in the form 2024-01-31", times.text),
        )

    def _without(self, values: Sql, markers: Sequence[float]) -> Sql:
        return self.query.case(values, dict.fromkeys(map(float, markers)), values)

    def _first(self, template: str, kind: str) -> Sql:
        return self.query.name(self.query.native(template, a=self.query.raw(self.name)), kind)

    def _step(self, kind: str, template: str, **values: Any) -> Sql:
        return self.query.name(self.query.sql(template, digits=DIGITS, **values), kind)

    def _text(self) -> Sql:
        return self._first(self.dialect.text, "text")

    def _lowered(self, capitals: Sequence[tuple[str, str]] = ()) -> Sql:
        """Stripped, and in lower case. Beyond ASCII databases differ, so `capitals` says how."""
        spaces = self._step("spaces", " || ".join(f"CHR({code})" for code in _spaces()))
        text = self._replaced(self._text(), capitals)
        return self._step("text", "LOWER(TRIM(a, spaces))", a=text, spaces=spaces)

    def _shape(self, lowered: Sql) -> Sql:
        """The text with 0 for each run of digits."""
        runs = [(digit, "AZ") for digit in DIGITS] + [("ZA", ""), ("AZ", "0")]
        return self._replaced(lowered, runs)

    def _replaced(self, text: Sql, pairs: Sequence[tuple[str, str]]) -> Sql:
        for count, (old, new) in enumerate(pairs, 1):
            text = self.query.sql("REPLACE(a, old, new)", a=text, old=old, new=new)
            if count % _REPLACES_IN_A_STEP == 0:
                text = self.query.name(text, "text")
        return text

    def _fail(self, wanted: str, value: Sql) -> Sql:
        start = f"Cannot read column {self.name!r} as {wanted}: "
        message = self.query.sql("start || CAST(a AS TEXT)", start=start, a=value)
        return self.query.native(self.dialect.fail, message=message)


def _before(separator: str) -> str:
    """A template for the number with which `a` begins."""
    return f"CAST(SUBSTRING(a, 1, STRPOS(a, '{separator}') - 1) AS DOUBLE PRECISION)"


def _levels(leaf: Leaf) -> Collection[str | None]:
    extractor = leaf.functions[1].__name__
    if extractor in ("rank", "average"):
        return leaf.arguments[0]
    return leaf.arguments if extractor == "equals" else ()


@functools.cache
def _capitals() -> list[tuple[str, str]]:
    letters = map(chr, range(128, 0x20000))
    return [(letter, letter.lower()) for letter in letters if letter.lower() != letter]


@functools.cache
def _spaces() -> list[int]:
    return [code for code in range(0x10000) if chr(code).isspace()]
