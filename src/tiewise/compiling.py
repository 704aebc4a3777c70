"""Numba's options and its cache on disk, in one place."""

import hashlib
import inspect
import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

import numba
from llvmlite import binding as llvm
from numba.core.caching import FunctionCache, NullCache
from numba.core.ccallback import CFunc
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from tiewise.errors import TiewiseError

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_SETTING = threading.RLock()
_OPTIONS = {"error_model": "numpy"}
_HELPERS: list[Any] = []
"""Numba's types hold only weak references to them."""
_DECLARATION = re.compile(rb"@(?:compiled|inlined|callee|intrinsic)\b")
_CONSTANTS = {"compiling.py", "model/actors/variances.py"}
"""Files that compile nothing, but hold options or constants that compiled code takes in."""


def compiled_sources(package: Path) -> dict[Path, bytes]:
    """`_CONSTANTS`, and each file at any depth whose functions or structures can be compiled into another's.

    A file with nothing but terms' kernels is called only by address, and Numba itself sees it change.
    """
    constants = {package / name for name in _CONSTANTS}
    # Every start reads all the files, so only the few that are kept are sorted.
    texts = ((path, path.read_bytes()) for path in package.rglob("*.py"))
    return dict(
        sorted(
            (path, text)
            for path, text in texts
            if path in constants or b"(Struct):" in text or _DECLARATION.search(text)
        )
    )


@cache
def _cache_folder() -> Path:
    """Named by the compiled sources. Numba alone keeps stale code after a callee in another file changes."""
    digest = hashlib.sha256(b"".join(compiled_sources(_PACKAGE).values())).hexdigest()
    return Path(os.environ.get("TIEWISE_CACHE") or user_cache_path("tiewise")).absolute() / digest[:16]


class _DispensableCache(FunctionCache):  # type: ignore[misc]
    """A cache only saves time, so no fault of its files or of the disk may stop a fit.

    Unpickling a damaged file can raise nearly any exception.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            if not hasattr(self, "_load_overload"):  # a later Numba may have renamed it
                return super().load_overload(signature, context)
            # Numba would first import all that it needs to compile, which is a fifth of a small fit.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, code)


def _cache_for(function: Callable[..., Any]) -> Any:
    """No cache for a user's own function, whose callees are unknown, or if the folder cannot be written."""
    if not Path(inspect.getfile(function)).is_relative_to(_PACKAGE):
        return NullCache()
    # Numba reads this setting as it makes a cache; the user's own kernels keep theirs.
    with _SETTING:
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_cache_folder())
        try:
            found = _DispensableCache(function)
        except (RuntimeError, OSError):
            return NullCache()
        finally:
            numba.config.CACHE_DIR = previous
    # Numba falls back on folders of its own, which no hash keeps fresh.
    return found if Path(found.cache_path).is_relative_to(_cache_folder()) else NullCache()


def _refuse_to_interpret(*_: object) -> NoReturn:
    raise TiewiseError(
        "NUMBA_DISABLE_JIT is set, and tiewise's models run only as compiled code. "
        "Set NUMBA_DISABLE_JIT=0 in the environment, and start again."
    )


def compiled(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_to_interpret)
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    dispatcher._cache = _cache_for(function)
    return cast(Function, dispatcher)


class _UnfinishedLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A helper's code, which is optimised and made into machine code only as a part of its callers.

    With `_Helper`, this halves the time of a first fit. Should Numba rename these private parts, helpers
    compile in its usual way, and a test says so.
    """

    _final_module: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        # Numba stores the helper's environment in a global variable, so that alone must exist.
        code = self._final_module
        variables = [str(variable) for variable in code.global_variables if "NumbaEnv" in variable.name]
        self._final_module = llvm.parse_assembly("\n".join(variables))
        super()._finalize_final_module()
        self._final_module = code


class _HelperCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        library = _UnfinishedLibrary(self.state.targetctx.codegen(), function.__qualname__)
        if hasattr(library, "_final_module"):
            self.state.library = library
        return super().compile_extra(function)


class _Helper(CPUDispatcher):  # type: ignore[misc]
    """Compiled once for its arguments' types, not again for each constant and each kind of caller."""

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        return super().get_call_template(tuple(map(numba.types.unliteral, arguments)), keywords)


def _for_compiled_callers(function: Function, inline: bool) -> Function:
    options = {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": inline}
    helper = _Helper(function, {}, options | _OPTIONS, _HelperCompiler)
    function._numba_type_ = numba.types.Dispatcher(helper)  # type: ignore[attr-defined]
    _HELPERS.append(helper)
    return function


def inlined(function: Function) -> Function:
    """Compile a small function into its compiled callers. Python cannot call it."""
    return _for_compiled_callers(function, inline=True)


def callee(function: Function) -> Function:
    """Compile a larger function for compiled callers alone."""
    return _for_compiled_callers(function, inline=False)


def _stamp(function: Callable[..., Any]) -> tuple[int, int] | None:
    """When a function's file was last written, and its size; None if it has none."""
    with suppress(OSError):
        state = Path(inspect.getfile(function)).stat()
        return state.st_mtime_ns, state.st_size
    return None


def addressable(function: Callable[..., Any], signature: Any) -> Callable[[], int]:
    """A way to get the address at which compiled code can call a function, which compiles on first use."""
    if numba.config.DISABLE_JIT:
        return _refuse_to_interpret
    # The state of the sources is noted now, since they could be upgraded before that.
    _cache_folder()
    stamp = _stamp(function)
    built: list[Any] = []

    def address() -> int:
        with _SETTING:
            if not built:
                callback = CFunc(function, (signature.args, signature.return_type), {}, dict(_OPTIONS))
                callback._cache = _cache_for(function) if _stamp(function) == stamp else NullCache()
                callback.compile()
                built.append(callback)
        return int(built[0].address)

    return address


def intrinsic(generator: Callable[..., Any]) -> Callable[..., int]:
    """A function for compiled callers, written as the machine code that it stands for."""
    return cast(Callable[..., int], numba.extending.intrinsic(generator))
