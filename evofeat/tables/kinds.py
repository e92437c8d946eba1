"""Decides what a training column holds, whatever its dtype: numbers, times, dates or levels."""

import pandas as pd

from evofeat.tables.table import Table

MAX_LEVELS = 32  # a column with no more values than this loses nothing as levels
MOST = 0.6  # of a text column's distinct values, to decide its kind
SAMPLE = 1000  # distinct values

_PARSER_FOR = dict.fromkeys(
    ["integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty", "complex"],
    "numbers",
)
_PARSER_FOR |= dict.fromkeys(["timedelta64", "timedelta", "time"], "seconds")
_PARSER_FOR |= dict.fromkeys(["datetime64", "datetime", "date", "period"], "dates")
_PARSER_FOR["categorical"] = "labels"

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
#: What text looks like if it is meant for a parser, which may yet refuse it.
_LOOKS = {
    "dates": r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-.]\d\d?[-.]\d{4}|\d\d?/\d\d?/\d{2,4}"
    rf"|(\d\d?[ -]{_MONTH}|{_MONTH} \d\d?,?)[ -]\d{{2,4}})([ t]\d\d?:.*)?",
    "seconds": r"(-?\d+ days?,? \+?)?-?\d+:\d\d(:[\d.]+)?(\s?[ap]m)?"
    r"|[\d.]+ ?(days?|hours?|h|min|minutes?|sec|seconds?)( ?\d.*)?|p(\d+d)?t[\d.hms]+",
    "numerals": r"[-+−(<>=≤≥$€£¥₹ ]*\d*[.,]?\d+(e[+-]?\d+|[)%$€£]| [^\d ]{1,6})?"
    r"|[-−($€£¥₹ ]*\d{1,3}([.,' ]\d{3})+([.,]\d+)?([)%$€£]| [^\d ]{1,6})?",
}
_CODE = r"\+?0\d+|\d{16,}"  # as a number it would lose its leading zero or its last digits


def choose_parser(table: Table, name: str) -> str:
    """The name of the column's parser, with "labels" for any levels.

    Text that is plainly a quantity, yet has no single reading, raises a ValueError.
    """
    if table.holds_numbers(name):
        return "numbers"
    if parser := _PARSER_FOR.get(pd.api.types.infer_dtype(table.column(name))):
        return parser
    distinct = table.parse(name, "labels")[1][:-1]
    texts = pd.Series(distinct[:SAMPLE], dtype=str).str.strip().str.lower()
    for parser, looks in _LOOKS.items():
        alike = texts[texts.str.fullmatch(looks)]
        if len(alike) < max(3, MOST * len(texts)) or alike.str.fullmatch(_CODE).any():
            continue
        try:
            table.parse(name, parser)
            if parser == "seconds":
                _check_clock(name, alike)
        except ValueError as error:
            if len(distinct) <= MAX_LEVELS:
                break
            raise ValueError(
                f"{str(error).splitlines()[0].partition(' You might')[0].rstrip('.')}. Convert the "
                "column, as read_table, pd.to_numeric, pd.to_datetime or pd.to_timedelta would, or "
                "use .astype('category') if it holds levels."
            ) from None
        return parser
    return "labels"


def _check_clock(name: str, texts: pd.Series) -> None:
    """59:30 beside 1:02:03 is minutes and seconds to a runner, and hours and minutes to others."""
    long = texts[texts.str.fullmatch(r"(2[4-9]|[3-5]\d):\d\d")]
    if len(long) and (texts.str.count(":") == 2).any():
        raise ValueError(f"In column {name!r}, {long.iloc[0]!r} could start with hours or minutes")
