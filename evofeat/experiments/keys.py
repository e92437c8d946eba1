"""Turn everything that decides a run's result into a short key, the same on every machine."""

import hashlib
import inspect
import json
from collections.abc import Mapping
from functools import partial
from types import CodeType
from typing import Any

import numpy as np

#: Estimator parameters that cannot change a result.
_NEUTRAL = {"n_jobs", "verbose"}


def make_key(identity: Any) -> str:
    """Sixteen hexadecimal digits that change whenever `as_json(identity)` does."""
    text = json.dumps(as_json(identity), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def as_json(value: Any) -> Any:
    """Reduce settings, estimators included, to JSON values. Never relies on `repr`."""
    if isinstance(value, np.generic | np.ndarray):
        return as_json(value.tolist())
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return float(f"{value:.12g}")  # the last bits of a computed value vary by machine
    if isinstance(value, Mapping):
        return {str(name): as_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [as_json(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(make_key, value))
    if isinstance(value, partial):
        return as_json([value.func, value.args, value.keywords])
    if isinstance(value, CodeType):
        constants = [c if c is not ... else "..." for c in value.co_consts]
        return as_json([value.co_code.hex(), value.co_names, constants])
    if isinstance(value, type) or inspect.isroutine(value) or isinstance(value, np.ufunc):
        return _describe_code(value)
    if hasattr(value, "get_params"):
        # Leaving out None lets an estimator gain an option that is off without losing its runs.
        parameters = value.get_params(deep=False).items()
        kept = {name: v for name, v in parameters if v is not None and name not in _NEUTRAL}
        return as_json([type(value), kept])
    if hasattr(value, "__dict__"):
        return as_json([type(value), vars(value)])
    raise TypeError(f"A {type(value).__name__} cannot be part of a run's key; use a plain value.")


def _describe_code(code: Any) -> Any:
    """A library's class or function by its name; the user's own also by what it does."""
    package = (getattr(code, "__module__", None) or "").partition(".")[0]
    name = f"{package}.{code.__name__}"
    file = getattr(inspect.getmodule(code), "__file__", None) or ""
    installed = package == "evofeat" or "site-packages" in file or "dist-packages" in file
    if installed and package != "__main__":
        return name
    if inspect.isfunction(code):
        # A method that calls super() holds its own class in a cell.
        cells = [cell.cell_contents for cell in code.__closure__ or ()]
        cells = [cell for cell in cells if not isinstance(cell, type) and cell is not code]
        return as_json([name, code.__code__, code.__defaults__, cells])
    if isinstance(code, type):
        members = {n: m for n, m in vars(code).items() if inspect.isfunction(m)}
        return as_json([name, members, code.__bases__])
    return name
