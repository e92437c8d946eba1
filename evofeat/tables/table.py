"""A user's X, checked and addressed by column name."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from evofeat.tables.inputs import PARSERS, Input

_SMALL = 2**22  # cells; below this, converting a frame's numbers at once beats going by column


def listed(names: Sequence[Any], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiub"


class Table:
    """A DataFrame's columns go by `str(label)`, and an array's by x0, x1, ..."""

    def __init__(self, X: Any) -> None:
        if sparse.issparse(X):
            raise TypeError("Sparse input is not supported: pass a dense array, as X.toarray()")
        if not isinstance(X, pd.DataFrame) and hasattr(X, "to_pandas"):  # Polars, Arrow
            X = X.to_pandas()
        self.named = isinstance(X, pd.DataFrame)
        self._frame: pd.DataFrame | None = None
        plain: Sequence[int] = ()  # the columns that are also in _matrix
        if self.named:
            self._frame = X
            self.rename([str(label) for label in X.columns.tolist()])
            if X.size < _SMALL:
                plain = [j for j, dtype in enumerate(X.dtypes.tolist()) if _is_plain(dtype)]
                self._matrix = X.take(plain, axis=1).to_numpy(dtype=float)
        else:
            X = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
            X = check_array(X, dtype=None, ensure_all_finite=False)
            self.rename([f"x{j}" for j in range(X.shape[1])])
            if _is_plain(X.dtype):
                self._matrix, plain = X, range(X.shape[1])
            else:
                self._frame = pd.DataFrame(X).infer_objects()
        self._in_matrix = {j: at for at, j in enumerate(plain)}
        self.rows, self._source = len(X), X
        if not self.rows or not self.names:
            raise ValueError(f"X has {self.rows} rows and {len(self.names)} columns: it is empty")
        self._parsed: tuple[Any, Any] = (None, None)
        self.cross_fitted: dict[Input, np.ndarray] = {}  # read in place of those inputs

    def rename(self, names: list[str]) -> None:
        self.names = names
        self._positions = {name: j for j, name in enumerate(names)}
        if len(self._positions) < len(names):
            repeated = [name for name, count in Counter(names).items() if count > 1]
            raise ValueError(f"X has duplicate column names: {listed(repeated)}")

    def take(self, rows: np.ndarray) -> "Table":
        part = Table(self._source.iloc[rows] if self.named else self._source[rows])
        part.rename(self.names)
        part.cross_fitted = {found: values[rows] for found, values in self.cross_fitted.items()}
        return part

    def column(self, name: str) -> pd.Series:
        at = self._positions[name]
        return pd.Series(self._matrix[:, at]) if self._frame is None else self._frame.iloc[:, at]

    def holds_numbers(self, name: str) -> bool:
        """Whether the column is known to be numeric without a look at it."""
        return self._positions[name] in self._in_matrix

    def parse(self, name: str, parser: str) -> Any:
        """The column as `parser` reads it. The last one is kept, for its other inputs."""
        if self._parsed[0] != (name, parser):
            at = self._in_matrix.get(self._positions[name]) if parser == "numbers" else None
            column = self.column(name) if at is None else self._matrix[:, at]
            try:
                self._parsed = (name, parser), PARSERS[parser](column)
            except ValueError as error:
                raise ValueError(f"Cannot read column {name!r} as {parser}: {error}") from None
            except TypeError as error:
                raise TypeError(
                    f"Cannot read column {name!r} as {parser}: each cell of the X argument must be "
                    f"a string, a number or a date ({error})"
                ) from None
        return self._parsed[1]

    def read(self, wanted: Input) -> np.ndarray:
        if self.cross_fitted and wanted in self.cross_fitted:
            return self.cross_fitted[wanted]
        parsed = self.parse(wanted.column, wanted.parser)
        try:
            return wanted.functions[1](parsed, *wanted.arguments)
        except ValueError as error:
            raise ValueError(f"Cannot read column {wanted.column!r}: {error}") from None
