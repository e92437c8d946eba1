"""Where finished runs are kept: a folder with one file a run, and a compact CSV table."""

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from evofeat.atomic import replacing
from evofeat.experiments.keys import make_key

if TYPE_CHECKING:
    from filelock import BaseFileLock

#: Format 2 adds the fields "auc", "r2", "size" and "equation" to a row. Format 1 reads as it is.
FORMAT = 2
#: What names a row of the compact table.
INDEX = ["dataset", "method", "seed"]
_TEXT = ["dataset", "method", "status", "formulas", "equation", "reliability", "error", "key"]

Row = dict[str, Any]


class StoreError(RuntimeError):
    """A stored file is damaged, or was written by a newer release."""


class Store:
    """A folder of runs, `KEY.jsonl` each: a line with the format and the row, a line of details."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser().absolute()

    def keys(self) -> set[str]:
        """The keys of all finished runs."""
        return {path.stem for path in self.folder.glob("*.jsonl")}

    def row(self, key: str) -> Row | None:
        """A run's row of the compact table, or None if the run is not stored."""
        try:
            return self._read(key, lines=1)[0]["row"]
        except FileNotFoundError:
            return None

    def details(self, key: str) -> dict[str, Any]:
        """What the compact table leaves out, such as versions and test predictions."""
        return self._read(key, lines=2)[1]

    def write(self, key: str, result: Row) -> Row:
        """Store a result and return its row: all of it but the entry "details", plus the key."""
        row = {name: value for name, value in result.items() if name != "details"} | {"key": key}
        lines = [
            json.dumps(line, default=lambda array: array.tolist())
            for line in ({"format": FORMAT, "row": row}, result.get("details", {}))
        ]
        write_atomically(self.folder / f"{key}.jsonl", "\n".join(lines) + "\n")
        return json.loads(lines[0])["row"]

    def lock(self, key: str) -> "BaseFileLock":
        """The claim on a run in progress. The system drops it if its process dies."""
        from filelock import FileLock

        (self.folder / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / "locks" / key)

    def _read(self, key: str, lines: int) -> list[Any]:
        path = self.folder / f"{key}.jsonl"
        try:
            with path.open(encoding="utf-8") as file:
                header = json.loads(file.readline())
                if header["format"] > FORMAT:
                    raise StoreError(f"{path} is from a newer release of evofeat. Upgrade.")
                return [header, *(json.loads(file.readline()) for _ in range(lines - 1))]
        except (ValueError, KeyError, TypeError) as error:
            raise StoreError(f"{path} is damaged. Delete it, and the run is repeated.") from error


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(text.encode())


def read_runs(path: str | Path) -> pd.DataFrame:
    """Read a compact table. A file that does not exist yet is an empty table."""
    if not Path(path).exists():
        return pd.DataFrame(columns=[*INDEX, "key"])
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(_TEXT, str),
        keep_default_na=False,
        na_values=[""],
    )
    if "key" not in table:
        raise StoreError(f"{path} is not a table of runs: it has no column 'key'.")
    return table


def write_table(runs: pd.DataFrame, path: str | Path, index: Iterable[str] = INDEX) -> None:
    """Merge runs into the compact table at `path`, atomically and sorted.

    The table holds one row for each value of the `index` columns: a new row replaces the old one,
    unless it is a failure of a run that has a score under the same key. All other rows stay.
    """
    from filelock import FileLock

    path, index = Path(path).expanduser().resolve(), list(index)
    if runs.empty:
        return
    if runs.drop_duplicates("key").duplicated(index).any():
        raise ValueError(f"Several different runs share one {', '.join(index)}; write one of them.")
    with FileLock(Path(tempfile.gettempdir(), f"evofeat-{make_key(str(path))}.lock")):
        merged = pd.concat([read_runs(path), runs]) if path.exists() else runs
        if "status" in merged:
            failed = merged["status"] == "failed"
            merged = merged[~(failed & merged["key"].isin(merged["key"][~failed]))]
        merged = merged.drop_duplicates(index, keep="last").sort_values(index)
        write_atomically(path, merged.to_csv(index=False, lineterminator="\n"))
