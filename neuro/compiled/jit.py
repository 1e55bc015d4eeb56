"""Numba decorators, with a disk cache that notices an edit to any callee."""

import functools
import hashlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from filelock import FileLock
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

from neuro.compiled.pipelines import CalleeCompiler, KernelCompiler
from neuro.symbolic.machine import cache_root

F = TypeVar("F", bound=Callable[..., Any])

# nogil with Python threads, since parallel=True kills forked children. No fastmath: it breaks isnan.
_OPTIONS = {"nogil": True, "no_cfunc_wrapper": True, "error_model": "numpy", "pipeline_class": KernelCompiler}
_CALLEE = {**_OPTIONS, "no_cpython_wrapper": True, "pipeline_class": CalleeCompiler}
_IMPORT = re.compile(rb"^(?:from|import) ([\w.]+)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


def inline(function: F) -> F:
    """A piece of a hot loop, inlined into its compiled callers. It cannot allocate."""
    return numba.njit(forceinline=True, _nrt=False, **_CALLEE)(function)  # _nrt: no reference counts


def outlined(function: F) -> F:
    """A piece that is too large to inline. It cannot allocate, and must return no array."""
    return numba.njit(_nrt=False, **_CALLEE)(function)


def helper(function: F) -> F:
    """A function that only compiled code can call. It may allocate, and so takes longer to compile."""
    return numba.njit(**_CALLEE)(function)


def kernel(function: F) -> F:
    """An entry point from Python, cached on disk where a folder is writable."""
    return _cached(function, numba.njit(**_OPTIONS)(function))


def in_place_kernel(function: F) -> F:
    """One that takes only numbers and arrays, and allocates nothing. It counts no references, and compiles sooner."""
    return _cached(function, numba.njit(_nrt=False, **_OPTIONS)(function))


def _cached(function: F, compiled: Any) -> F:
    folder = _cache_folder(function.__module__)
    if folder is None:
        return compiled
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        compiled._cache = _SharedCache(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    return compiled


class _SharedCache(FunctionCache):
    """Two processes that save at once could otherwise give two signatures the same file."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a file that was cut off fails in many ways, and is compiled again
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError), FileLock(Path(self.cache_path).parent / ".lock"):
            super().save_overload(signature, result)


@intrinsic
def take_turn(_: Any, counter: Any) -> Any:
    """`counter[0]`, which is raised by 1 atomically: threads that share it get each number once."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        address = context.make_array(counter)(context, builder, values[0]).data
        return builder.atomic_rmw("add", address, address.type.pointee(1), "monotonic")

    return counter.dtype(counter), emit


@functools.cache
def _cache_folder(module: str) -> Path | None:
    folder = cache_root() / _source_hash(module)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def _source_hash(module: str) -> str:
    """Hash a module with all that it imports from its own package and this one.

    Numba's own key covers only the kernel's file, not its callees or their constants.
    """
    packages = {module.partition(".")[0], "neuro"}
    sources: dict[str, bytes] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        file = getattr(sys.modules.get(name), "__file__", None)
        if name in sources or file is None or name.partition(".")[0] not in packages:
            continue
        sources[name] = Path(file).read_bytes()
        for parent, names in _IMPORT.findall(sources[name]):
            pending.append(parent.decode())
            pending += [f"{parent.decode()}.{child}" for child in re.findall(r"\w+", names.decode())]
    return hashlib.sha256(b"".join(sources[name] for name in sorted(sources))).hexdigest()[:16]


@contextmanager
def on_first_compilation(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` once if, inside the block, a kernel is not in the cache."""
    once = functools.cache(notify)

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            once()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
