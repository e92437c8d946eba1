"""A text file or a worksheet as a grid of text cells, with nothing interpreted yet."""

import csv
import io
import itertools
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

TOP_ROWS = 100  # in which the separator and the header are looked for
SEPARATORS = "\t;|,"  # a tie goes to the first, since commas also occur in numbers and prose


class Grid(NamedTuple):
    columns: list[pa.ChunkedArray]  # of strings
    rows: np.ndarray  # each row's number in the file, from 1
    ragged: dict[int, list[str]]  # by number, rows left out for having another count of fields
    stored_numbers: list[np.ndarray] | None = None  # the cells that a workbook holds as numbers


def from_text(
    file: Path, encoding: str | None, separator: str | None, header_row: int | None
) -> Grid:
    data = _decode(file, encoding).encode() + b"\n"
    try:
        shapes = {mark: _shape(data, mark, header_row) for mark in separator or SEPARATORS}
        separator = max(shapes, key=lambda mark: shapes[mark][:-1])
        if len(shapes) > 1 and shapes[separator][-1] == 1 and not data.isspace():
            raise ValueError(
                "no tab, semicolon, bar or comma divides its rows. Pass separator= (any, if it has "
                "one column), or header_row= if the table starts further down."
            )
        if f'{separator} "'.encode() in data:  # Arrow opens a quote only right after a separator
            rewritten = io.StringIO()
            csv.writer(rewritten, delimiter=separator).writerows(_records(data, separator, True))
            data = rewritten.getvalue().encode()
        grid = _split(data, separator, shapes[separator][-1])
        if b'"' in data and (grid.ragged or any(map(_has_line_break, grid.columns))):
            for _ in _records(data, separator, True):  # an unclosed quote would swallow rows
                pass
    except csv.Error as error:
        raise ValueError(f"{error}. Is a quotation mark not closed?") from None
    return grid


def _decode(file: Path, encoding: str | None) -> str:
    with pa.input_stream(file) as stream:  # unpacks .gz and .bz2
        data = stream.read()
    try:  # json's rule for telling UTF-8, UTF-16 and UTF-32 apart suits any text
        return data.decode(encoding or json.detect_encoding(data)).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not {error.encoding} text, and a file does not say which other "
            'encoding it has. Pass encoding="cp1252" for Western European Windows, or another '
            'such as "cp1250", "cp1251", "gbk" or "shift_jis".'
        ) from None
    except LookupError:
        raise ValueError(f"encoding={encoding!r} is not one that Python knows") from None


def _records(data: bytes, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for record in reader:
            yield record
            start = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"the row that starts on line {start} cannot be split ({error})") from None


def _shape(data: bytes, separator: str, header_row: int | None) -> tuple[bool, int, int, int]:
    """How well a separator fits, as a sort key, and last the number of fields that it gives.

    General sniffers give the header no weight, and so split `1,5;2,5` or `7,a;b;c` wrongly.
    """
    first = (header_row or 1) - 1
    top = itertools.islice(_records(data, separator), first, first + TOP_ROWS)
    widths = [len(record) for record in top if "".join(record).strip()] or [1]
    count, width = max((count, width) for width, count in Counter(widths).items())
    return width > 1, count, -widths.index(width), width


def _split(data: bytes, separator: str, width: int) -> Grid:
    ragged: dict[int, list[str]] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number] = next(_records(row.text.encode(), separator), [])
        return "skip"

    names = [str(j) for j in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        # Arrow numbers the rows only on one thread. Large blocks keep a wide table in few pieces.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    rows = np.arange(1, table.num_rows + len(ragged) + 1)
    return Grid(table.columns, np.delete(rows, [number - 1 for number in ragged]), ragged)


def _has_line_break(column: pa.ChunkedArray) -> bool:
    return pc.any(pc.match_substring_regex(column, "[\r\n]")).as_py()


def from_workbook(file: Path, sheet: str | None) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

    try:
        with file.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            name = _only_table(book) if sheet is None else str(sheet)
            if name not in book.sheet_names:
                raise ValueError(f"there is no sheet {name!r}, only {book.sheet_names}")
            found = book.get_sheet_by_name(name, load_merged_cells=True)
            rows = found.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise ValueError(f"it is damaged, locked or not a workbook ({error})") from None
    with suppress(MergedCellsNotSupported):
        for (top, j), (bottom, _) in found.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1]:  # a value merged down holds for all its rows
                row[j : j + 1] = rows[top][j : j + 1]
    columns, stored_numbers = [], []
    for cells in zip(*rows, strict=True):
        stored = [type(cell) is float for cell in cells]
        texts = [repr(c).removesuffix(".0") if type(c) is float else str(c) for c in cells]
        columns.append(pa.chunked_array([texts], pa.string()))
        stored_numbers.append(np.array(stored))
    return Grid(columns, np.arange(1, len(rows) + 1), {}, stored_numbers)


def _only_table(book: Any) -> str:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    names = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]
    if len(names) > 1:
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        names = [sheet.name for sheet in sheets if min(sheet.width, sheet.height) > 1] or names
    if len(names) != 1:
        raise ValueError(f"the sheets {names} could each be the table. Choose one with sheet=.")
    return names[0]
