"""A listing as LLVM's instructions, in which each value is a vector of lanes.

Nothing depends on the auto-vectoriser. Only in float32 may the compiler choose which multiplies to fuse with adds, so
float64 results are the same to the last bit at every width.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from llvmlite import ir

from neuro.symbolic.listing import Instruction

INDEX = ir.IntType(64)
_LANE = ir.IntType(32)
_ARITHMETIC = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv"}
_COMPARISONS = {"less": "<", "at_most": "<=", "equal": "=="}
_INTRINSICS = {"abs": "fabs", "floor": "floor", "nearest": "rint", "sqrt": "sqrt", "multiply_add": "fmuladd"}
_LOGIC = {"and": "and_", "or": "or_", "not": "not_", "where": "select", "negate": "fneg"}
_SPLITMIX = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB))  # a shift and a factor for each round
_GOLDEN = 0x9E3779B97F4A7C15


class _OpenLoop(NamedTuple):
    before: ir.Block
    body: ir.Block
    count: Any
    done: Any  # the rounds so far
    variables: list[Any]


class Emitter:
    """`scalar(kind, index)` gives a "constant" or a "parameter", and `row(number)` a vector."""

    def __init__(
        self, builder: ir.IRBuilder, lanes: ir.VectorType, scalar: Callable[[str, Any], Any], row: Callable[[int], Any]
    ) -> None:
        self._builder = builder
        self._lanes = lanes
        self._scalar = scalar
        self._row = row
        self._bits = 32 if lanes.element == ir.FloatType() else 64
        self._flags = ["contract"] if self._bits == 32 else []
        self._mantissa, self._bias = (23, 127) if self._bits == 32 else (52, 1023)
        self._zero = lanes(None)
        self._first_lane = ir.VectorType(_LANE, lanes.count)(None)
        self._loops: list[_OpenLoop] = []
        self._arrays: dict[tuple[int, ...], Any] = {}

    def emit(self, instructions: Iterable[Instruction]) -> list[Any]:
        """Returns each one's value."""
        values: list[Any] = []
        for operation, places, detail in instructions:
            values.append(self._emit(operation, [values[place] for place in places], detail))
        return values

    def _emit(self, operation: str, operands: list[Any], detail: Any) -> Any:
        builder = self._builder
        if operation in _ARITHMETIC:
            return getattr(builder, _ARITHMETIC[operation])(*operands, flags=self._flags)
        if operation in _COMPARISONS:
            return builder.fcmp_ordered(_COMPARISONS[operation], *operands)
        if operation in _LOGIC:
            return getattr(builder, _LOGIC[operation])(*operands)
        if operation in _INTRINSICS:
            name = f"llvm.{_INTRINSICS[operation]}.v{self._lanes.count}f{self._bits}"
            signature = ir.FunctionType(self._lanes, [self._lanes] * len(operands))
            return builder.call(builder.module.declare_intrinsic(name, fnty=signature), operands)
        if operation in ("minimum", "maximum"):
            return builder.select(builder.fcmp_ordered("<" if operation == "minimum" else ">", *operands), *operands)
        if operation in ("constant", "parameter"):
            return self._broadcast(self._scalar(operation, INDEX(detail)))
        if operation == "zero":
            return self._zero
        if operation == "row":
            return self._row(detail)
        return getattr(self, f"_emit_{operation}")(operands, detail)

    def _broadcast(self, scalar: Any) -> Any:
        first = self._builder.insert_element(self._zero, scalar, _LANE(0))
        return self._builder.shuffle_vector(first, first, self._first_lane)

    def _whole(self, bits: int, value: int) -> Any:
        """An integer in each lane."""
        return ir.VectorType(ir.IntType(bits), self._lanes.count)([value] * self._lanes.count)

    def _to_whole(self, x: Any, bits: int) -> Any:
        """Of a number that fits 32 bits, since AVX2 converts to no more."""
        narrow = self._builder.fptosi(x, self._whole(32, 0).type)
        return narrow if bits == 32 else self._builder.sext(narrow, self._whole(bits, 0).type)

    def _add_product(self, total: Any, weight: Any, value: Any) -> Any:
        return self._builder.fadd(total, self._builder.fmul(weight, value, flags=self._flags), flags=self._flags)

    def _emit_dot(self, operands: Sequence[Any], detail: None) -> Any:
        total, *factors = operands
        for weight, value in zip(factors[::2], factors[1::2], strict=True):
            total = self._add_product(total, weight, value)
        return total

    def _emit_long_dot(self, operands: Sequence[Any], first_weight: int) -> Any:
        """The nodes of a layer share the array of their values."""
        start, *values = operands
        builder, key = self._builder, tuple(map(id, values))
        if key not in self._arrays:
            with builder.goto_entry_block():
                self._arrays[key] = builder.alloca(self._lanes, len(values))
            for place, value in enumerate(values):
                builder.store(value, builder.gep(self._arrays[key], [INDEX(place)]))
        term = self._open(INDEX(len(values)))
        total = self._emit_carried([start], None)
        weight = self._broadcast(self._scalar("parameter", builder.add(term, INDEX(first_weight))))
        total = self._add_product(total, weight, builder.load(builder.gep(self._arrays[key], [term])))
        self._emit_end([total], None)
        return total

    def _emit_reciprocal(self, operands: Sequence[Any], detail: None) -> Any:
        return self._builder.fdiv(self._broadcast(self._lanes.element(1.0)), operands[0])

    def _emit_power_of_two(self, operands: Sequence[Any], detail: None) -> Any:
        """Of a whole number within the exponent's range."""
        builder = self._builder
        biased = builder.add(self._to_whole(operands[0], self._bits), self._whole(self._bits, self._bias))
        return builder.bitcast(builder.shl(biased, self._whole(self._bits, self._mantissa)), self._lanes)

    def _emit_exponent(self, operands: Sequence[Any], detail: None) -> Any:
        """⌊log₂ x⌋, for x above 0."""
        builder, bias = self._builder, self._whole(self._bits, self._bias)
        biased = builder.lshr(builder.bitcast(operands[0], bias.type), self._whole(self._bits, self._mantissa))
        return builder.sitofp(builder.sub(biased, bias), self._lanes)

    def _emit_hash(self, operands: Sequence[Any], detail: None) -> Any:
        builder = self._builder
        seed, counter = (self._to_whole(each, 64) for each in operands)
        z = builder.mul(builder.add(builder.shl(seed, self._whole(64, 36)), counter), self._whole(64, _GOLDEN))
        for shift, factor in _SPLITMIX:
            z = builder.mul(builder.xor(z, builder.lshr(z, self._whole(64, shift))), self._whole(64, factor))
        return builder.xor(z, builder.lshr(z, self._whole(64, 31)))

    def _emit_bits(self, operands: Sequence[Any], detail: tuple[int, int]) -> Any:
        builder, (lowest, count) = self._builder, detail
        shifted = builder.trunc(builder.lshr(operands[0], self._whole(64, lowest)), self._whole(32, 0).type)
        return builder.uitofp(builder.and_(shifted, self._whole(32, 2**count - 1)), self._lanes)

    def _open(self, count: Any) -> Any:
        """Begin a loop of at least one round. Returns the round's number."""
        builder = self._builder
        before, body = builder.block, builder.append_basic_block()
        builder.branch(body)
        builder.position_at_end(body)
        done = builder.phi(INDEX)
        done.add_incoming(INDEX(0), before)
        self._loops.append(_OpenLoop(before, body, count, done, []))
        return done

    def _emit_loop(self, operands: Sequence[Any], count: int) -> None:
        self._open(self._builder.fptosi(self._scalar("constant", INDEX(count)), INDEX))

    def _emit_carried(self, first: Sequence[Any], detail: None) -> Any:
        variable = self._builder.phi(self._lanes)
        variable.add_incoming(first[0], self._loops[-1].before)
        self._loops[-1].variables.append(variable)
        return variable

    def _emit_end(self, following: Sequence[Any], detail: None) -> None:
        builder, loop = self._builder, self._loops.pop()
        done = builder.add(loop.done, INDEX(1))
        for variable, value in zip((loop.done, *loop.variables), (done, *following), strict=True):
            variable.add_incoming(value, builder.block)
        after = builder.append_basic_block()
        builder.cbranch(builder.icmp_signed("<", done, loop.count), loop.body, after)
        builder.position_at_end(after)
