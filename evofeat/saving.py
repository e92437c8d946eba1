"""Model files: a ZIP of one JSON description and plain arrays. See docs/saving.md."""

import io
import json
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import evofeat
from evofeat.atomic import replacing
from evofeat.ensemble import packing
from evofeat.estimators import FormulaEstimator
from evofeat.formulas.expression import from_json, to_json
from evofeat.tables.inputs import Input
from evofeat.tables.schema import Schema

FORMAT, VERSION = "evofeat-model", 3
_ESTIMATORS = ("EvoFeatClassifier", "CoevolutionTransformer")
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError,
    ValueError, LookupError, TypeError, AttributeError,
)  # fmt: skip


class _NewerFormat(Exception):
    pass


def save(model: FormulaEstimator, path: str | PathLike[str]) -> None:
    """Write beside `path`, then rename: a failure leaves any earlier file whole."""
    kind = next(name for name in _ESTIMATORS if isinstance(model, getattr(evofeat, name)))
    description = {
        "format": FORMAT,
        "version": VERSION,
        "estimator": kind,
        "parameters": {name: _plain(value) for name, value in model.get_params().items()},
        "columns": model._schema.columns,
        "named": model._schema.named,
        "formulas": [to_json(formula, vars) for formula in model._formulas.values()],
        "importances": model.formulas_["importance"].tolist(),
        "history": model.history_.to_dict("list"),
    }
    arrays: dict[str, np.ndarray] = {}
    if isinstance(model, evofeat.EvoFeatClassifier):
        arrays = packing.pack(model, description)
    text = json.dumps(description, indent=1)

    path = Path(path).resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot save {path.name}: there is no folder {path.parent}")
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle,
    ):
        bundle.writestr("model.json", text)
        for name, array in arrays.items():
            with bundle.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def load(path: str | PathLike[str]) -> Any:
    """Read a model that `save` wrote. Nothing in the file is executed."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as bundle:
                return _read(bundle)
        except _NewerFormat as newer:
            raise ValueError(
                f"{path} is in model format {newer}, from a newer evofeat; this one reads up to "
                f"{VERSION}. Upgrade evofeat to open it."
            ) from None
        except _DAMAGE as error:
            raise ValueError(f"{path} is damaged, or is not an evofeat model: {error}") from error


def _read(bundle: zipfile.ZipFile) -> Any:
    description = json.loads(bundle.read("model.json"))
    if description["format"] != FORMAT:
        raise ValueError(f"its format is {description['format']!r}")
    if description["version"] > VERSION:
        raise _NewerFormat(description["version"])
    kind = _ESTIMATORS[_ESTIMATORS.index(description["estimator"])]
    arrays = {  # `read` verifies each entry's checksum
        name.removesuffix(".npy"): np.load(io.BytesIO(bundle.read(name)), allow_pickle=False)
        for name in bundle.namelist()
        if name.endswith(".npy")
    }
    if (kind, description["version"]) == ("EvoFeatClassifier", 1):
        packing.upgrade_format_1(description, arrays)
    parameters = {name: _restored(value) for name, value in description["parameters"].items()}
    model = getattr(evofeat, kind)(**parameters)
    if isinstance(model, evofeat.EvoFeatClassifier):
        packing.unpack(model, description, arrays)
    model.history_ = pd.DataFrame(description["history"])
    formulas = [from_json(formula, Input.from_json) for formula in description["formulas"]]
    schema = Schema(description["columns"], description["named"])
    model._publish(schema, formulas, description["importances"])
    return model


def _plain(value: Any) -> Any:
    """A parameter as JSON. An object, such as a splitter or a generator, becomes null."""
    if isinstance(value, dict):
        return {"dict": [[_plain(key), _plain(item)] for key, item in value.items()]}
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return {"tuple": list(value)} if isinstance(value, tuple) else value
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else None


def _restored(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return tuple(value["tuple"]) if "tuple" in value else dict(value["dict"])
