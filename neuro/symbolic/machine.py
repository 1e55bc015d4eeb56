"""LLVM's code for this processor, which is kept on disk for later runs."""

import ctypes
import functools
import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import llvmlite.binding as llvm
import numba
import platformdirs
from llvmlite import ir

_SIGNATURE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_void_p)
_SLOTS = 4096  # files. Programs share them, so the cache never needs clearing
_DIGEST = hashlib.sha256().digest_size


def cache_root() -> Path:
    return Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir()) / "rip-neuro"


class MachineCode:
    """The function `run` of the module that `build` makes. `program` is text that differs wherever that would."""

    def __init__(self, program: str, build: Callable[[], ir.Module]) -> None:
        machine = llvm.Target.from_default_triple().create_target_machine(*_processor(), opt=2, jit=True)
        key = hashlib.sha256(_compiler() + program.encode()).digest()
        path = cache_root() / "loops" / str(int.from_bytes(key) % _SLOTS)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        if not (code := _stored(path, key)):
            code = machine.emit_object(llvm.parse_assembly(str(build())))
            _store(path, key, code)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        self.address: int = self._engine.get_function_address("run")
        self.call: Callable[..., None] = _SIGNATURE(self.address)  # it releases the GIL


@functools.cache
def _processor() -> tuple[str, str]:
    """Its name and its features. Numba's settings choose them, so that all compiled code is for the same one."""
    features = numba.config.CPU_FEATURES
    features = llvm.get_host_cpu_features().flatten() if features is None else features
    return numba.config.CPU_NAME or llvm.get_host_cpu_name(), features


@functools.cache
def _compiler() -> bytes:
    """All that the code depends on, besides the program."""
    sources = (Path(__file__).with_name(f"{name}.py").read_bytes() for name in ("emitter", "kernel", "machine"))
    return b"".join(sources) + repr((llvm.llvm_version_info, llvm.get_default_triple(), _processor())).encode()


def _stored(path: Path, key: bytes) -> bytes | None:
    """The digest tells another program's code from this one's, and a file that is cut off or half written."""
    with suppress(OSError):
        data = path.read_bytes()
        if data[:_DIGEST] == hashlib.sha256(key + data[_DIGEST:]).digest():
            return data[_DIGEST:]
    return None


def _store(path: Path, key: bytes, code: bytes) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(hashlib.sha256(key + code).digest() + code)


llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
