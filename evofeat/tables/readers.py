"""How a raw column becomes numbers.

A parser reads a whole column once, and an extractor takes one input from what it read. The
Python export copies these functions, so they use nothing but NumPy and pandas.
"""

from typing import Any

import numpy as np
import pandas as pd


def numbers(column: Any) -> Any:
    """Floats, with NaN for a gap. A duration counts in seconds."""
    if column.dtype == object:
        column = column.infer_objects()
    if column.dtype.kind == "M" and column.isna().all():  # pandas takes a lone NaT for a date
        return np.full(len(column), np.nan)
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "Mc":
        raise ValueError(f"it holds {column.dtype} values where real numbers are needed")
    if isinstance(column, pd.Series):
        column = column.to_numpy(dtype=float, na_value=np.nan)
    values = np.asarray(column, dtype=float)
    if np.isinf(values).any():
        raise ValueError("it holds an infinity; replace that with NaN or a finite number")
    return values


def labels(column: Any) -> Any:
    """Each row's code and each code's text, None for a gap. 1, 1.0 and "1" are one level."""
    codes, levels = pd.factorize(column)
    whole = (float, np.floating)
    texts = [str(int(v) if isinstance(v, whole) and v.is_integer() else v) for v in levels.tolist()]
    return codes, np.array([*texts, None], dtype=object)


def dates(column: Any) -> Any:
    """Times in UTC. Text must be in ISO 8601 form, which cannot confuse days and months."""
    if column.dtype.kind in "fiub" and column.notna().any():
        raise ValueError("it holds numbers where dates are needed")
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    return pd.DatetimeIndex(pd.to_datetime(column, utc=True, format="ISO8601")).as_unit("us")


def fill(values: Any, median: float) -> Any:
    return np.where(np.isnan(values), median, values)


def missing(values: Any) -> Any:
    return pd.isna(values).astype(float)


def equals(coded: Any, level: str | None) -> Any:
    codes, texts = coded
    return (texts == level)[codes].astype(float)


def calendar(times: Any, part: str, median: float) -> Any:
    """The days since 1970, or the month, weekday (Monday is 0) or hour."""
    field = "day_of_week" if part == "weekday" else part
    values = times.asi8 / 86_400e6 if part == "days" else np.asarray(getattr(times, field), float)
    return np.where(times.isna(), median, values)
