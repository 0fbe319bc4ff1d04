"""Compile options, array types and the cache of compiled code."""

import atexit
import inspect
import logging
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import numba
import numpy as np
from numba import types
from numba.core import codegen, config, event
from numba.extending import register_jitable
from numpy.typing import NDArray

from .cache import cache_root, fingerprint
from .checked_files import CheckedFiles

Function = TypeVar("Function", bound=Callable[..., Any])

# C-contiguous arrays by element type and number of axes. A kernel's annotations are its signature.
F32_1D = Annotated[NDArray[np.float32], types.float32[::1]]
F32_2D = Annotated[NDArray[np.float32], types.float32[:, ::1]]
F32_3D = Annotated[NDArray[np.float32], types.float32[:, :, ::1]]
F64_1D = Annotated[NDArray[np.float64], types.float64[::1]]
F64_2D = Annotated[NDArray[np.float64], types.float64[:, ::1]]
F64_3D = Annotated[NDArray[np.float64], types.float64[:, :, ::1]]
Bool1D = Annotated[NDArray[np.bool_], types.boolean[::1]]
I64_1D = Annotated[NDArray[np.int64], types.int64[::1]]
I64_2D = Annotated[NDArray[np.int64], types.int64[:, ::1]]

CPU_FEATURES: str = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES

# No `fastmath`: it assumes finite values, and log weights are not. `_nrt` is reference counting.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
_compiling = threading.Lock()
_ahead: dict[Callable[..., Any], subprocess.Popen[bytes]] = {}
_COMPILE = "import gc; gc.disable(); from {} import _compile; from {} import {} as kernel; _compile(kernel.__wrapped__)"


def helper(function: Function) -> Function:
    """Make a function callable from kernels, which inline it."""
    options = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, register_jitable(**options)(function))


def kernel(function: Function) -> Function:
    """Compile a function on its first call, for exactly the types in its annotations.

    One signature per kernel is what makes Numba's cache safe between processes: two that race
    write the same code under the same name.
    """
    compiled: Callable[..., Any] | None = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            with _compiling:
                compiled = compiled or _compile(function)
        return compiled(*arguments)

    return cast(Function, call)


def compile_ahead(call: Callable[..., Any]) -> None:
    """If the cache lacks this kernel, have another process put it there. Numba compiles on one core at a time."""
    function = inspect.unwrap(call)
    module, folder = function.__module__, _cache_folder(function)
    if folder and function not in _ahead and not any(folder.glob(f"*/*.{function.__name__}-*.nbi")):
        program = [sys.executable, "-P", "-c", _COMPILE.format(__name__, module, function.__name__)]
        _ahead[function] = subprocess.Popen(program, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        atexit.register(_ahead[function].wait)
        atexit.register(_ahead[function].kill)


@cache
def code_version(folder: Path = Path(__file__).parent) -> str:
    """Names this build of a folder of kernels. Numba's own check misses edits to callees in other files.

    A kernel may therefore call helpers only from its own folder and from this one.
    """
    sources = {*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")}
    return fingerprint(sources, numba.__version__, config.CPU_NAME, CPU_FEATURES, config.BOUNDSCHECK)


def _compile(function: Callable[..., Any]) -> Callable[..., Any]:
    if function in _ahead:
        _ahead[function].wait()
    signature = _field_types(function)
    with event.install_listener("numba:compile", _CompileNotice()):
        dispatcher = _caching_dispatcher(function)
        try:
            dispatcher.compile(signature)
        except OSError:  # no room in the cache
            dispatcher = numba.njit(signature, **_OPTIONS)(function)
    dispatcher.disable_compile()
    return cast(Callable[..., Any], dispatcher)


def _cache_folder(function: Callable[..., Any]) -> Path | None:
    root = cache_root()
    return root and root / f"code-{code_version(Path(inspect.getfile(function)).parent)}"


def _caching_dispatcher(function: Callable[..., Any]) -> Any:
    dispatcher = numba.njit(**_OPTIONS)(function)
    if folder := _cache_folder(function):
        # Numba reads the setting once, here, so the caller's own kernels keep their folder.
        theirs, config.CACHE_DIR = config.CACHE_DIR, str(folder)
        try:
            dispatcher.enable_caching()
            dispatcher._cache._cache_file.__class__ = CheckedFiles
        finally:
            config.CACHE_DIR = theirs
    return dispatcher


def _field_types(annotated: Any) -> tuple[types.Type, ...]:
    hints = get_type_hints(annotated, include_extras=True)
    return tuple(_numba_type(hint) for name, hint in hints.items() if name != "return")


def _numba_type(hint: Any) -> types.Type:
    if hasattr(hint, "__metadata__"):
        return hint.__metadata__[0]
    if hint in _SCALARS:
        return _SCALARS[hint]
    return types.BaseTuple.from_types(_field_types(hint), hint)


class _CompileNotice(event.Listener):
    announced = False

    def on_start(self, event: event.Event) -> None:
        if not _CompileNotice.announced:
            _CompileNotice.announced = True
            logging.getLogger("skillkit").warning("Compiling kernels for this machine; later runs reuse them.")

    def on_end(self, event: event.Event) -> None:
        pass
