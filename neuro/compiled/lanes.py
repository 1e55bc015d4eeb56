"""`Lanes`: a SIMD vector of floats for compiled code.

Arithmetic on it reads like scalar code and is one LLVM vector instruction, so nothing depends on the
auto-vectoriser. A scalar operand is broadcast in the vector's precision, so one source serves float32
and float64 at any width. Only float32 may fuse a multiply with an add: float64 results are the same
to the last bit at every width.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

from neuro.compiled.jit import helper

_LINE = 64  # bytes in a cache line


class Lanes(Protocol):
    """The annotation for such a vector. It has no instances in Python."""

    def __add__(self, other: Self | float) -> Self: ...
    def __radd__(self, other: float) -> Self: ...
    def __sub__(self, other: Self | float) -> Self: ...
    def __rsub__(self, other: float) -> Self: ...
    def __mul__(self, other: Self | float) -> Self: ...
    def __rmul__(self, other: float) -> Self: ...
    def __truediv__(self, other: Self | float) -> Self: ...
    def __rtruediv__(self, other: float) -> Self: ...
    def __neg__(self) -> Self: ...
    def __abs__(self) -> Self: ...


class _LanesType(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype} x {width})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.width))


def _broadcast(context: Any, builder: Any, value: Any, source: Any, kind: _LanesType) -> Any:
    if source == kind:
        return value
    vector = ir.Constant(context.get_value_type(kind), None)
    first = builder.insert_element(vector, context.cast(builder, value, source, kind.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, vector, ir.VectorType(ir.IntType(32), kind.width)(None))


def _elementwise(function: Callable[..., Any], arity: int, emit: Callable[..., Any]) -> None:
    """Teach Numba `function` on lanes; `emit(builder, kind, *vectors)` writes its instructions."""

    def result(*operands: Any) -> _LanesType | None:
        kinds = {operand for operand in operands if not isinstance(operand, types.Number)}
        return kinds.pop() if len(kinds) == 1 and isinstance(next(iter(kinds)), _LanesType) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = signature.return_type
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, kind, *(_broadcast(context, builder, *pair, kind) for pair in pairs))

    type_callable(function)(lambda _: (lambda a: result(a)) if arity == 1 else (lambda a, b: result(a, b)))
    unary = [(_LanesType,)]
    binary = [(_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)]
    for operands in unary if arity == 1 else binary:
        lower_builtin(function, *operands)(lower)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    def emit(builder: Any, kind: _LanesType, a: Any, b: Any) -> Any:
        return getattr(builder, instruction)(a, b, flags=["contract"] if kind.dtype == types.float32 else [])

    return emit


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, kind: _LanesType, x: Any) -> Any:
        symbol = f"llvm.{name}.v{kind.width}f{kind.dtype.bitwidth}"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(x.type, [x.type]), symbol)
        return builder.call(function, [x])

    return emit


def _primitive(arity: int, emit: Callable[..., Any]) -> Callable[..., Lanes]:
    def function(*_: Lanes | float) -> Lanes:
        raise TypeError("lanes exist only in compiled code")

    _elementwise(function, arity, emit)
    return function


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _elementwise(getattr(operator, _name), 2, _arithmetic(_instruction))
    _elementwise(getattr(operator, f"i{_name}"), 2, _arithmetic(_instruction))
_elementwise(operator.neg, 1, lambda builder, _, x: builder.fneg(x))
_elementwise(abs, 1, _llvm("fabs"))

# A NaN in the first operand gives the second.
maximum = _primitive(2, lambda ops, _, a, b: ops.select(ops.fcmp_ordered(">", a, b), a, b))
# 1 where a > b, else 0.
exceeds = _primitive(
    2,
    lambda ops, kind, a, b: ops.select(ops.fcmp_ordered(">", a, b), a.type([1.0] * kind.width), a.type(None)),
)
# fill(template, x): x in every lane.
fill = _primitive(2, lambda _builder, _kind, _template, value: value)


@intrinsic(prefer_literal=True)
def zeros(_: Any, array: Any, width: Any) -> Any:
    """`width` zeros in the precision of `array`. The width is a constant."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    kind = _LanesType(array.dtype, width.literal_value)
    return kind(array, width), lambda context, *_: context.get_value_type(kind)(None)


@intrinsic
def width(_: Any, x: Any) -> Any:
    return types.intp(x), lambda context, *_: context.get_constant(types.intp, x.width)


@intrinsic
def total(_: Any, x: Any) -> Any:
    """The sum of the lanes, by halves. The width is a power of two."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, width = values[0], x.width
        while width > 1:
            width //= 2
            halves = (ir.VectorType(ir.IntType(32), width)(list(range(i, i + width))) for i in (0, width))
            vector = builder.fadd(*(builder.shuffle_vector(vector, vector, half) for half in halves))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return x.dtype(x), emit


def _aligned(rows: int, columns: int, dtype: DTypeLike) -> NDArray[Any]:
    """An empty matrix that starts on a cache line. A vector that straddles two lines loads at half the speed."""
    raw = np.empty(rows * columns + _LINE, dtype)
    first = (_LINE - np.int64(raw.ctypes.data) % _LINE) // raw.itemsize
    return raw[first : first + rows * columns].reshape((rows, columns))


aligned = helper(_aligned)


def aligned_zeros(rows: int, columns: int, dtype: DTypeLike) -> NDArray[Any]:
    """For Python."""
    matrix = _aligned(rows, columns, dtype)
    matrix.fill(0)
    return matrix


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    matrix = context.make_array(signature.args[0])(context, builder, values[0])
    index = [context.cast(builder, values[i], signature.args[i], types.intp) for i in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, signature.args[0], matrix, index)
    return builder.bitcast(pointer, context.get_value_type(signature.args[3]).as_pointer())


def _holds(matrix: Any, kind: Any) -> bool:
    return (matrix.ndim, matrix.layout, matrix.dtype) == (2, "C", kind.dtype)


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any, template: Any) -> Any:
    """`matrix[row, column : column + width]`, as wide as `template`. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=template.dtype.bitwidth // 8)

    return (template(matrix, row, column, template), emit) if _holds(matrix, template) else None


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """`matrix[row, column : column + width] = value`. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[3], _address(context, builder, signature, values), align=value.dtype.bitwidth // 8)
        return context.get_dummy_value()

    return (types.none(matrix, row, column, value), emit) if _holds(matrix, value) else None
