"""The benchmark tables: PMLB and DIGEN by pinned download, and a few that need no network."""

import hashlib
import os
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd

from evofeat.tables.names import check_names

_PACKAGE = Path(__file__).resolve().parents[1]
#: The data folder: inside the package in a wheel, beside it in a checkout.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"

ADDRESSES = {
    "pmlb": "https://github.com/EpistasisLab/pmlb/raw/"
    "8eec4f9d1578c7ff1cbfa3efd8338a301adebe52/datasets/",
    "digen": "https://github.com/EpistasisLab/digen/raw/"
    "ce69e7eb5b8bb2d7403b123dd96c974568003001/datasets/",
}
_SUFFIXES = {"pmlb": ".tsv.gz", "digen": ".tsv"}  # both are gzip files

Table = tuple[pd.DataFrame, pd.Series]


class DatasetError(OSError):
    """A dataset's file cannot be had, or is not the pinned one."""


def _glass() -> Table:
    frame = pd.read_csv(DATA / "glass.csv")
    return frame.drop(columns="Type"), frame["Type"]


def _bundled(loader: str) -> Table:
    from sklearn import datasets

    return getattr(datasets, loader)(return_X_y=True, as_frame=True)


def _generated(values: np.ndarray, labels: np.ndarray) -> Table:
    # Rounding hides the last bits, in which machines' sines and logarithms may differ.
    columns = [f"x{i}" for i in range(values.shape[1])]
    return pd.DataFrame(values.round(4), columns=columns), pd.Series(labels, name="target")


def _moons() -> Table:
    from sklearn.datasets import make_moons

    return _generated(*make_moons(300, noise=0.3, random_state=0))


def _interaction() -> Table:
    """Eight normal columns; the class is x0 * x1 > x2 * x3, so no column tells anything alone."""
    x = np.random.RandomState(0).normal(size=(400, 8))
    return _generated(x, (x[:, 0] * x[:, 1] > x[:, 2] * x[:, 3]).astype(int))


EMBEDDED: dict[str, Callable[[], Table]] = {
    "glass-uci": _glass,
    "wine-uci": partial(_bundled, "load_wine"),
    "wdbc-uci": partial(_bundled, "load_breast_cancer"),
    "two-moons": _moons,
    "two-products": _interaction,
}


@cache
def _manifest() -> pd.DataFrame:
    return pd.read_csv(DATA / "manifest.csv", index_col="name")


def manifest() -> pd.DataFrame:
    """One row for each of the 119 PMLB and 40 DIGEN sets, indexed by name."""
    return _manifest().copy()


def resolve_datasets(names: str | Iterable[str]) -> list[str]:
    """Expand dataset and group names into dataset names, in order and without repeats.

    The groups are "pmlb", "pmlb-small" (up to 2,000 rows), "digen", "embedded", the two
    halves of the manifest, "develop" and "confirm", and "pmlb-confirm".
    """
    names = [names] if isinstance(names, str) else list(names)
    table = _manifest()
    pmlb = table["suite"] == "pmlb"
    groups = {
        "pmlb": table.index[pmlb],
        "pmlb-small": table.index[pmlb & (table["rows"] <= 2000)],
        "digen": table.index[table["suite"] == "digen"],
        "embedded": EMBEDDED,
        "develop": table.index[table["half"] == "develop"],
        "confirm": table.index[table["half"] == "confirm"],
        "pmlb-confirm": table.index[pmlb & (table["half"] == "confirm")],
    }
    check_names("dataset", names, [*groups, *EMBEDDED, *table.index])
    return list(dict.fromkeys(member for name in names for member in groups.get(name, [name])))


def load_dataset(name: str) -> Table:
    """Return a dataset's inputs and labels, downloading it if need be.

    Rows with missing values are dropped, as `pmlb.fetch_data` drops them.
    """
    if name in EMBEDDED:
        return EMBEDDED[name]()
    frame = pd.read_csv(fetch(name), sep="\t", compression="gzip")
    frame = frame.dropna().reset_index(drop=True)
    return frame.drop(columns="target"), frame["target"]


@cache
def data_hash(name: str) -> str:
    """The SHA-256 that identifies a dataset's contents. Needs no download."""
    if name not in EMBEDDED:
        return _manifest().at[name, "sha256"]
    X, y = load_dataset(name)
    text = X.assign(target=y).to_csv(index=False, float_format="%.8g", lineterminator="\n")
    return hashlib.sha256(text.encode()).hexdigest()


def data_home() -> Path:
    """The folder that holds `pmlb/` and `digen/`: EVOFEAT_DATA, or else the user's cache."""
    if folder := os.environ.get("EVOFEAT_DATA"):
        return Path(folder).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("evofeat") / "data"


def fetch(name: str) -> Path:
    """Return the path of a PMLB or DIGEN file whose hash matches the manifest."""
    check_names("dataset", [name], [*_manifest().index, *EMBEDDED])
    suite, sha256 = _manifest().loc[name, ["suite", "sha256"]]
    relative = f"{name}/{name}{_SUFFIXES[suite]}"
    path = data_home() / suite / relative
    if not path.exists():
        _download(name, ADDRESSES[suite] + quote(relative), sha256, path)
    elif hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
        raise DatasetError(
            f"{path} is not the pinned version of dataset {name!r}: its SHA-256 differs from "
            "the manifest's. Move or delete the file, and it will be downloaded again."
        )
    return path


def _download(name: str, url: str, sha256: str, path: Path) -> None:
    import pooch

    try:  # pooch checks the hash of a temporary file, and only then moves it into place
        pooch.retrieve(url, f"sha256:{sha256}", fname=path.name, path=path.parent)
    except (OSError, ValueError) as error:
        raise DatasetError(
            f"Could not download dataset {name!r} from {url} ({error}). Try again with a working "
            f"connection, save that file as {path}, or point EVOFEAT_DATA at a folder that has it."
        ) from error
