"""What each database says in its own way. Lower-case words are filled in by `Query.native`."""

from typing import NamedTuple


class Dialect(NamedTuple):
    name: str  # sqlglot's
    constant: str  # a float64, from a literal with an exponent
    text: str  # any value as text that compares exactly
    type: str  # a value's type, in lower case
    number: str  # a number, a boolean or a numeral as float64, with NULL for NaN
    fail: str  # stops the query, with a message
    utc: str  # ISO 8601 text as a time in UTC
    parts: dict[str, str]  # of such a time
    interval: str  # the seconds in a value of that type, from its text
    inlines: bool  # whether it copies a step's expressions into each use, unless stopped
    has_nan: bool  # whether arithmetic gives a NaN, which then compares above all numbers
    overflows: bool  # whether arithmetic gives an infinity, and not an error
    folds_case: bool  # of quoted names


DUCKDB = Dialect(
    name="duckdb",
    constant="a",
    text='CAST(a AS TEXT) COLLATE "C"',
    type="LOWER(TYPEOF(a))",
    number="NULLIF(CAST(a AS DOUBLE), 'NaN')",
    fail="CAST(ERROR(message) AS DOUBLE)",
    utc="CASE WHEN zoned THEN CAST(a AS TIMESTAMPTZ) AT TIME ZONE 'UTC' "
    "ELSE CAST(a AS TIMESTAMP) END",
    parts={
        "seconds": "EXTRACT(EPOCH FROM a)",
        "month": "EXTRACT(MONTH FROM a)",
        "weekday": "EXTRACT(ISODOW FROM a) - 1",
        "hour": "EXTRACT(HOUR FROM a)",
    },
    interval="EXTRACT(EPOCH FROM CAST(a AS INTERVAL))",
    inlines=False,
    has_nan=True,
    overflows=True,
    folds_case=True,
)

POSTGRES = DUCKDB._replace(
    name="postgres",
    constant="CAST(a AS DOUBLE PRECISION)",
    type="CAST(PG_TYPEOF(a) AS TEXT)",
    number="""NULLIF(CASE CAST(PG_TYPEOF(a) AS TEXT)
        WHEN 'boolean' THEN CAST(CAST(CAST(a AS TEXT) AS BOOLEAN) AS INT)
        WHEN 'real' THEN CAST(CAST(a AS TEXT) AS REAL)
        ELSE CAST(CAST(a AS TEXT) AS DOUBLE PRECISION) END, 'NaN')""",
    fail="CAST(message AS DOUBLE PRECISION)",
    inlines=True,
    has_nan=False,
    overflows=False,
    folds_case=False,
)

SQLITE = Dialect(
    name="sqlite",
    constant="a",
    text="CAST(a AS TEXT) COLLATE BINARY",
    type="TYPEOF(a)",
    # A cast takes any text for 0, but only a numeral equals its own cast. Infinity is refused.
    number="CASE WHEN CAST(a AS REAL) = a OR TYPEOF(a) IN ('integer', 'null') "
    "THEN CAST(a AS REAL) ELSE 9e999 END",
    fail="JSON_TYPE('0', message)",  # which is no path
    utc="DATETIME(a)",
    parts={
        "seconds": "STRFTIME('%s', a)",
        "month": "STRFTIME('%m', a)",
        "weekday": "(STRFTIME('%w', a) + 6) % 7",
        "hour": "STRFTIME('%H', a)",
    },
    interval="NULL",
    inlines=True,
    has_nan=False,
    overflows=True,
    folds_case=True,
)

DIALECTS = {"duckdb": DUCKDB, "postgres": POSTGRES, "postgresql": POSTGRES, "sqlite": SQLITE}
