"""How people write gaps, numbers and dates in one cell."""

import re
import unicodedata

SPACES = " \t\r\n\0\u00a0\u2009\u202f\u200b\u3000"
#: Gaps in any column.
GAPS = ("", "?", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", r"\N", "<NA>")
#: Gaps among numbers, dates and truth values. In text they are levels: NA is also Namibia.
GAP_WORDS = tuple(
    spelling
    for word in ("NA", "N/A", "n.a.", "NaN", "NaT", "Null", "None", "Missing", *"-–—.", "--")
    for spelling in {word, word.lower(), word.upper()}
)

_THOUSANDS = {".": ", '’", ",": ". '’"}
_NUMBER = {
    mark: re.compile(
        rf"(?ai)[+-]?((?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{groups}]\d{{3}})+"
        rf"|[1-9]\d?([{groups}]\d\d)+{',' if mark == '.' else '(?!)'}\d{{3}})"  # 12,34,567 in India
        rf"([{mark}]\d*)?(e[+-]?\d+)?|inf(inity)?)"
    )
    for mark, groups in _THOUSANDS.items()
}
_TO_PYTHON = {mark: str.maketrans(mark, ".", groups) for mark, groups in _THOUSANDS.items()}
UNIT = re.compile(" ?([$€£¥₹%]) ?")
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")  # as accountants write it

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_YEAR_AND_TIME = r"(?P<year>\d{4}|\d\d)(?P<time>,?[ T]\d\d?:\d\d.*)?"
ISO_DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?([ T]\d\d?:\d\d.*)?")
#: 31/01/2024 or 1/31/24, but not the version 1.2.10
NUMERIC_DATE = re.compile(
    rf"(?!\d[.-]\d\d?[.-]\d\d$)(?P<first>\d\d?)([-/.])(?P<second>\d\d?)\2{_YEAR_AND_TIME}"
)
WORDED_DATE = re.compile(
    rf"(?i)(?P<day>\d\d?\.?[ /-]{_MONTH}|{_MONTH}\.? \d\d?)[.,]?[ /-]{_YEAR_AND_TIME}"
)


def tidy(text: str) -> str:
    """One spelling for text that looks the same."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").strip(SPACES)


def read_number(cell: str, mark: str) -> float | None:
    """The cell's value if `mark` is the decimal mark, or None if it is then no number."""
    scale = 1
    if not _NUMBER[mark].fullmatch(cell):
        scale = 100 if "%" in cell else 1
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-")
        cell = UNIT.sub("", cell, count=1)
        if negative := _NEGATIVE.fullmatch(cell):
            cell = f"-{negative[1] or negative[2]}"
        if not _NUMBER[mark].fullmatch(cell):
            return None
    return float(cell.translate(_TO_PYTHON[mark])) / scale


def is_number(cell: str, marks: str = ".,") -> bool:
    return any(read_number(cell, mark) is not None for mark in marks)


def is_date(cell: str) -> bool:
    return any(form.fullmatch(cell) for form in (ISO_DATE, NUMERIC_DATE, WORDED_DATE))
