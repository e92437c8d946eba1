"""A user's X, checked and addressed by column name."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from evofeat.tables.inputs import PARSERS, Input

_SMALL = 2**20  # cells; below this, one conversion of a whole frame beats one for each column


def listed(names: Sequence[Any], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


class Table:
    """A DataFrame's columns go by `str(label)`, and an array's by x0, x1, ..."""

    def __init__(self, X: Any) -> None:
        if sparse.issparse(X):
            raise TypeError("Sparse input is not supported: pass a dense array, as X.toarray()")
        if not isinstance(X, pd.DataFrame) and hasattr(X, "to_pandas"):  # Polars, Arrow
            X = X.to_pandas()
        self.named = isinstance(X, pd.DataFrame)
        self._matrix: np.ndarray | None = None
        if self.named:
            self._frame = X
            self.rename([str(label) for label in X.columns.tolist()])
            plain = (isinstance(kind, np.dtype) and kind.kind in "fiub" for kind in X.dtypes.array)
            if X.size < _SMALL and all(plain):
                self._matrix = X.to_numpy(dtype=float)
        else:
            X = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
            X = check_array(X, dtype=None, ensure_all_finite=False)
            self.rename([f"x{j}" for j in range(X.shape[1])])
            if X.dtype.kind in "fiub":
                self._matrix = X
            else:
                self._frame = pd.DataFrame(X).infer_objects()
        self.rows, self._source = len(X), X
        if not self.rows or not self.names:
            raise ValueError(f"X has {self.rows} rows and {len(self.names)} columns: it is empty")
        self._parsed: tuple[Any, Any] = (None, None)

    def rename(self, names: list[str]) -> None:
        self.names = names
        self._positions = {name: j for j, name in enumerate(names)}
        if len(self._positions) < len(names):
            repeated = [name for name, count in Counter(names).items() if count > 1]
            raise ValueError(f"X has duplicate column names: {listed(repeated)}")

    def take(self, rows: np.ndarray) -> "Table":
        part = Table(self._source.iloc[rows] if self.named else self._source[rows])
        part.rename(self.names)
        return part

    def column(self, name: str) -> pd.Series:
        at = self._positions[name]
        return self._frame.iloc[:, at] if self._matrix is None else pd.Series(self._matrix[:, at])

    def holds_numbers(self) -> bool:
        return self._matrix is not None

    def parse(self, name: str, parser: str) -> Any:
        """The column as `parser` reads it. The last one is kept, for its other inputs."""
        if self._parsed[0] != (name, parser):
            direct = self._matrix is not None and parser == "numbers"
            column = self._matrix[:, self._positions[name]] if direct else self.column(name)  # type: ignore[index]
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
        return wanted.functions[1](self.parse(wanted.column, wanted.parser), *wanted.arguments)
