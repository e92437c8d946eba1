"""How kernels are compiled and cached."""

import functools
import hashlib
import inspect
import re
import sys
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

_njit: Any = numba.njit  # its stubs know only the common options


@functools.cache
def _digest(module: str) -> str:
    """Of a module's source and of the kernel modules that it imports, however indirectly."""
    source = inspect.getsource(sys.modules[module])
    imported = re.findall(r"^from (evofeat\.kernels\.\S+) import", source, re.MULTILINE)
    return hashlib.sha256("".join([source, *map(_digest, imported)]).encode()).hexdigest()[:8]


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    # numba notices a change only in a function's own file, but kernels inline their neighbours'
    # code. A digest of those in the cache's file name keeps stale machine code out.
    function.__qualname__ += "_" + _digest(function.__module__)
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return _njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable: compile in each process
        return _njit(**options)(function)


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call.

    It cannot allocate or return arrays, and in exchange counts no references: those atomic
    counters are slow in a hot loop, above all on arrays that threads share.
    """
    return _njit(error_model="numpy", no_cfunc_wrapper=True, no_cpython_wrapper=True, _nrt=False)(
        function
    )


class _CompileNotice(event.Listener):
    """Explains the pause, once, when a kernel is not in the cache."""

    shown = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.shown and module.startswith("evofeat."):
            self.shown = True
            print(
                "evofeat: compiling kernels for this processor (up to half a minute; then cached)",
                file=sys.stderr,
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
