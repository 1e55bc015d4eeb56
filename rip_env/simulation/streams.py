"""One random stream for each pendulum, drawn from in compiled code.

The numbers are those that each generator's own methods would give. They come through NumPy's `bitgen_t`, since a call
from Python for each pendulum would take longer than a step of all of them.
"""

import ctypes
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from neuro.compiled.jit import inline

SEEDS = 2**24  # a world's seed is below this, so that it is exact in float32
_NEXT_UINT32, _NEXT_DOUBLE = 2, 3  # their places in a bitgen_t, after the state and next_uint64
_open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Streams:
    """`addresses` are for kernels, and hold for as long as this object lives. A place with no generator has 0."""

    def __init__(self, generators: Sequence[np.random.Generator | None]) -> None:
        self._generators = list(generators)
        self.addresses = np.array([_address(each) for each in generators], np.uint64)

    def __len__(self) -> int:
        return len(self._generators)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._generators)

    def __getitem__(self, index: int) -> Any:
        return self._generators[index]

    def __setitem__(self, index: int, generator: np.random.Generator | None) -> None:
        self._generators[index], self.addresses[index] = generator, _address(generator)

    def __reduce__(self) -> tuple[Any, ...]:
        return Streams, (self._generators,)


def _address(generator: np.random.Generator | None) -> int:
    return 0 if generator is None else _open_capsule(generator.bit_generator.capsule, b"BitGenerator")


def _method(place: int, result: Any) -> Any:
    @intrinsic
    def call(_: Any, address: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            pointer = ir.IntType(8).as_pointer()
            fields = builder.inttoptr(values[0], pointer.as_pointer())
            function = builder.load(builder.gep(fields, [ir.IntType(32)(place)]))
            kind = ir.FunctionType(context.get_value_type(result), [pointer])
            return builder.call(builder.bitcast(function, kind.as_pointer()), [builder.load(fields)])

        return result(address), emit

    return call


_next_double, _next_uint32 = _method(_NEXT_DOUBLE, types.float64), _method(_NEXT_UINT32, types.uint32)


@inline
def uniform(stream: int, low: float, high: float) -> float:
    return low + (high - low) * _next_double(stream)


@inline
def new_seed(stream: int) -> float:
    """As `Generator.integers(SEEDS)`."""
    return float(_next_uint32(stream) >> 8)
