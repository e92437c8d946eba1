"""Finds the table in a grid: its header, its data rows, and the titles and totals around them."""

import re
from collections import Counter
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evofeat.io.cells import Column
from evofeat.io.grids import TOP_ROWS, Grid
from evofeat.io.spellings import GAPS, SPACES, is_date, is_number, tidy
from evofeat.tables.table import listed

_SUMMARY = re.compile(r"(?i)((grand |sub-?)?totals?|sum|summe|gesamt|average|mean|合计|合計):?")


def find_columns(grid: Grid, header_row: int | None, skip_rows: list[int] | None) -> list[Column]:
    """The named columns below the header, with spaces trimmed and blank rows left out."""
    cells = grid.columns
    filled = np.zeros(len(grid.rows), int)
    for j, column in enumerate(cells):
        cells[j] = pc.utf8_trim(column, SPACES)
        filled += pc.binary_length(cells[j]).to_numpy() > 0
    skipped = set(skip_rows or ())
    kept = (filled > 0) & ~np.isin(grid.rows, list(skipped))
    ragged = {n: list(map(tidy, row)) for n, row in grid.ragged.items() if n not in skipped}
    ragged = {number: row for number, row in ragged.items() if any(row)}

    first = np.flatnonzero(kept & (grid.rows >= (header_row or 1)))[:TOP_ROWS]
    if not len(first):
        raise ValueError("it holds no rows" + (f" from {header_row=} on" if header_row else ""))
    top_cells = (column[: first[-1] + 1].take(first).to_pylist() for column in cells)
    top = dict(zip(grid.rows[first].tolist(), map(list, zip(*top_cells, strict=True)), strict=True))
    top |= {number: row for number, row in ragged.items() if number < grid.rows[first[-1]]}
    if header_row is None:
        header_row = _find_header(dict(sorted(top.items())))
    elif header_row and header_row not in top:
        raise ValueError(f"{header_row=} is an empty or skipped row")
    names = [" ".join(tidy(name).split()) for name in top.get(header_row, [])]
    if header_row in ragged and len(names) == len(cells) - 1 and top[max(top)][-1]:
        names.insert(0, "")  # R writes no field above its row names

    for number, row in ragged.items():
        if number > header_row or (number == header_row and any(row[len(cells) :])):
            raise ValueError(
                f"row {number} has {len(row)} fields where most have {len(cells)}: "
                f"{listed(row, 3)}. Mend it or pass skip_rows=[{number}]. If the file is split "
                "wrongly, pass separator= or header_row=."
            )
    kept &= grid.rows > header_row
    if not kept.any():
        raise ValueError("it has column names but no rows of data")
    rows, names = grid.rows[kept], names + [""] * len(cells)
    columns = []
    for j, name in enumerate(names[: len(cells)]):
        text = cells.pop(0).filter(kept)  # the grid's copy is freed as we go
        if name or pc.max(pc.binary_length(text)).as_py():
            stored = grid.stored_numbers[j][kept] if grid.stored_numbers else None
            columns.append(Column(name or f"column_{j + 1}", text, rows, stored))
    counts = Counter(column.name for column in columns)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise ValueError(
            f"row {header_row} repeats the column names {listed(repeated)}. Rename them, or pass "
            "header_row= if the names are in another row (0 if there are none)."
        )
    if skip_rows is None:
        _check_extra_headers(columns)
        _check_comments(columns[0])
        _check_last_row(columns)
    return columns


def _find_header(top: dict[int, list[str]]) -> int:
    """The first row that names every column in use. Rows above it are titles."""
    # The first column may go unnamed, as pandas and R write an index.
    filled = {number: 1 + sum(map(bool, row[1:])) for number, row in top.items()}
    margin = not any(row[0] for row in top.values())
    wide = [n for n in top if 2 * filled[n] > max(filled.values()) + margin]
    usage = Counter(j for number in wide for j, cell in enumerate(top[number]) if cell)
    used = sorted(j for j, count in usage.items() if count > len(wide) / 2)[1:]
    complete = [n for n in wide if all(j < len(top[n]) and top[n][j] for j in used)]
    header = (complete or wide)[0]
    below = [row for number, row in top.items() if number > header][:10]
    numeric = {j for row in below for j, cell in enumerate(row) if is_number(cell)}
    numbers = [cell for cell in top[header] if is_number(cell)]

    if header != wide[0] and (numbers or not numeric):
        raise ValueError(
            f"row {wide[0]} leaves some columns without a name. Pass header_row={wide[0]} if it "
            "holds the names all the same, or the number of the row that does."
        )
    counting = len(numbers) > 1 and all(cell.isdecimal() for cell in numbers)  # 0 1 2, or years
    counting = counting and set(np.diff([int(cell) for cell in numbers])) == {1}
    named = [j for j in numeric if j < len(top[header]) and not is_number(top[header][j])]
    if numbers and not counting and len(named) < len(numbers):
        raise ValueError(
            f"row {header} looks like data, not column names: {listed(top[header], 4)}. Pass "
            f"header_row=0 if the file has no names, or header_row={header} if these are they."
        )
    return header


def _check_extra_headers(columns: list[Column]) -> None:
    """Surveys put questions and codes under the names, and joined files repeat the names."""
    count, suspects = len(columns[0].rows), []
    for at in range(min(3, count) if count >= 10 else 0):
        cells = [(column, column.text[at].as_py()) for column in columns]
        if any(is_number(cell) or is_date(cell) for _, cell in cells):
            break
        alone = [
            pc.sum(pc.equal(column.text, cell)).as_py() == 1
            for column, cell in cells
            if cell and pc.count_distinct(column.text).as_py() <= 3 + count / 10
        ]
        unlike = any(not cell and is_number(c.text[count // 2].as_py()) for c, cell in cells)
        if not any(alone) or not (unlike or all(alone)):
            break
        suspects.append(at)
    repeats = np.flatnonzero(pc.equal(columns[0].text, columns[0].name))[:TOP_ROWS]
    suspects += [at for at in repeats if all(c.text[at].as_py() == c.name for c in columns[:9])]
    if suspects:
        _refuse_rows(columns[0].rows[np.unique(suspects)].tolist(), "more of the header")


def _check_comments(first: Column) -> None:
    marked = pc.and_not(pc.starts_with(first.text, "#"), pc.is_in(first.text, pa.array(GAPS)))
    if 0 < len(rows := first.rows[marked.to_numpy()]) < len(first.rows) / 2:
        _refuse_rows(rows[:TOP_ROWS].tolist(), "comments")


def _refuse_rows(rows: list[int], what: str) -> NoReturn:
    raise ValueError(
        f"the rows {rows} look like {what}. Pass skip_rows={rows} to leave them out, or "
        "skip_rows=[] to keep them. If the column names are among them, pass header_row=."
    )


def _check_last_row(columns: list[Column]) -> None:
    last = [(column, cell) for column in columns if (cell := column.text[-1].as_py())]
    column, cell = last[0]
    alone = len(last) == 1 and len(columns) > 2 and column is columns[0] and not is_number(cell)
    if (alone or _SUMMARY.fullmatch(cell)) and pc.sum(pc.equal(column.text, cell)).as_py() == 1:
        _refuse_last_row(column.rows[-1], f"it starts with {cell!r}")


def check_for_sums(frame: pd.DataFrame) -> None:
    """Catch totals under any label: a last row with an empty cell and a column's sum."""
    if frame.iloc[-1].isna().any():
        for name, column in frame.select_dtypes("number").items():
            above, last = column.iloc[:-1], column.iloc[-1]
            if abs(above.sum() - last) < 1e-6 * abs(last) and last > above.max() > 1:
                _refuse_last_row(frame.index[-1], f"it holds the sum of {name!r}")


def _refuse_last_row(number: int, reason: str) -> NoReturn:
    raise ValueError(
        f"the last row looks like totals or a note: {reason}. "
        f"Pass skip_rows=[{number}] to leave it out, or skip_rows=[] to keep it."
    )
