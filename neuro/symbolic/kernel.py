"""A traced program as machine code that runs on the columns of a table."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import DTypeLike, NDArray

from neuro.symbolic.elementary import expansions
from neuro.symbolic.emitter import INDEX, Emitter
from neuro.symbolic.listing import Instruction, Listing
from neuro.symbolic.machine import MachineCode
from neuro.symbolic.memory import Memory
from neuro.symbolic.symbols import Real, Symbol, Tape

LANES = 32  # stepped together: enough independent work to hide the latency of an integrator's chain
_TABLES = ("constant", "parameter", "source", "target")


class Trace(Tape):
    """The tape of a kernel. Each lane has its own column of the rows, and a page's lanes share the parameters."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)
        super().__init__(expansions(8 * self.dtype.itemsize))

    def row(self, number: int) -> Symbol:
        return self.record("row", detail=number)

    def parameter(self, number: int) -> Symbol:
        return self.record("parameter", detail=number)


class Kernel:
    """It writes `results` into the rows that are their keys, after it has read all that it needs."""

    def __init__(self, trace: Trace, results: Mapping[int, Real], lanes: int = LANES) -> None:
        listing = Listing(list(results.values()))
        self.dtype = trace.dtype
        self.lanes = lanes
        self.constants = np.array(listing.constants, trace.dtype)
        self._sizes = {kind: _size(listing.instructions, kind) for kind in ("parameter", "row")}
        self._sizes["result"] = max(results) + 1
        self.code = _compiled(
            listing.instructions, tuple(zip(results, listing.results, strict=True)), self.dtype, lanes
        )

    def on(self, source: NDArray[Any], target: NDArray[Any], parameters: NDArray[Any] | None = None) -> "BoundKernel":
        """The tables are (rows, columns) or (pages, rows, columns), and the parameters (count,) or (pages, count)."""
        parameters = np.empty(0, self.dtype) if parameters is None else parameters
        target = target if target.ndim == 3 else target[None]
        source = np.broadcast_to(source, (len(target), source.shape[-2], target.shape[2]))
        parameters = np.broadcast_to(parameters, (len(target), parameters.shape[-1]))
        # The machine code checks nothing.
        for table, kind in ((parameters, "parameter"), (source, "row"), (target, "result")):
            is_packed = table.shape[-1] <= 1 or table.strides[-1] == table.itemsize
            if table.dtype != self.dtype or table.shape[1] < self._sizes[kind] or not is_packed:
                raise ValueError(f"the table of each {kind} does not fit the kernel")
        if target.shape[2] % self.lanes:
            raise ValueError(f"the columns do not fill blocks of {self.lanes}")
        return BoundKernel(self, parameters, source, target)


class BoundKernel:
    """A kernel on its tables. Its work is numbered: the blocks of lanes of the first page, then of the next."""

    def __init__(self, kernel: Kernel, parameters: NDArray[Any], source: NDArray[Any], target: NDArray[Any]) -> None:
        tables = kernel.constants[None], parameters, source, target
        blocks = target.shape[2] // kernel.lanes
        self.size = len(target) * blocks
        # Each table's address, and its bytes from page to page and from row to row.
        layout = [number for table in tables for number in (table.ctypes.data, *table.strides[:2])]
        self._layout = np.array([*layout, blocks], np.int64)
        self._alive = kernel, tables
        self._code = kernel.code.call
        self.addresses = kernel.code.address, self._layout.ctypes.data  # for `neuro.compiled.traced.run_blocks`

    def run(self) -> None:
        """In order, so a page may read what the one before it wrote."""
        self._code(self.addresses[1], 0, self.size, None)

    def share(self, turn: NDArray[np.int64]) -> None:
        """As one of several threads, each of which takes the block numbered `turn[0]` as it comes free."""
        self._code(self.addresses[1], 0, self.size, turn.ctypes.data)


def _size(instructions: tuple[Instruction, ...], kind: str) -> int:
    sizes = [each.detail + 1 for each in instructions if each.operation == kind]
    if kind == "parameter":
        sizes += [each.detail + len(each.operands[1:]) for each in instructions if each.operation == "long_dot"]
    return max(sizes, default=0)


@functools.lru_cache(128)
def _compiled(*program: Any) -> MachineCode:
    return MachineCode(repr(program), lambda: _module(*program))


def _module(
    instructions: tuple[Instruction, ...], stores: tuple[tuple[int, int], ...], dtype: np.dtype[Any], width: int
) -> ir.Module:
    """run(layout, first, stop, turn). The listing is already minimal, so no pass runs before code generation."""
    module = ir.Module()
    signature = ir.FunctionType(ir.VoidType(), [INDEX.as_pointer(), INDEX, INDEX, INDEX.as_pointer()])
    function = ir.Function(module, signature, "run")
    function.attributes.alignstack = 64  # or most vectors that are spilled straddle two cache lines
    function.attributes.add("nounwind")  # llvmlite writes the alignment only beside another attribute
    layout, first, stop, turn = function.args
    entry, choose, work, end = (function.append_basic_block() for _ in range(4))
    builder = ir.IRBuilder(entry)
    builder.branch(choose)

    builder.position_at_end(choose)
    following = builder.phi(INDEX)
    following.add_incoming(first, entry)
    with builder.if_then(builder.icmp_unsigned("!=", turn, turn.type(None))):
        taking, taken = builder.block, builder.atomic_rmw("add", turn, INDEX(1), "monotonic")
    item = builder.phi(INDEX)
    item.add_incoming(following, choose)
    item.add_incoming(taken, taking)
    builder.cbranch(builder.icmp_signed("<", item, stop), work, end)

    builder.position_at_end(work)
    block = _Block(builder, layout, item, dtype, width)
    values = Emitter(builder, block.lanes, block.scalar, block.load).emit(instructions)
    for row, place in stores:
        block.store(row, values[place])
    following.add_incoming(builder.add(item, INDEX(1)), builder.block)
    builder.branch(choose)

    builder.position_at_end(end)
    builder.ret_void()
    return module


class _Block:
    """Where one block of lanes lies in a job's tables."""

    def __init__(self, builder: ir.IRBuilder, layout: Any, item: Any, dtype: np.dtype[Any], width: int) -> None:
        self._builder = builder
        self._alignment = dtype.itemsize
        self.lanes = ir.VectorType(ir.FloatType() if dtype == np.float32 else ir.DoubleType(), width)
        *fields, blocks = (builder.load(builder.gep(layout, [INDEX(place)])) for place in range(3 * len(_TABLES) + 1))
        page = builder.udiv(item, blocks)
        self._column = builder.mul(builder.urem(item, blocks), INDEX(width * dtype.itemsize))
        self._row_bytes = dict(zip(_TABLES, fields[2::3], strict=True))
        self._starts = {"constant": fields[0]}
        for table, address, page_bytes in zip(_TABLES[1:], fields[3::3], fields[4::3], strict=True):
            self._starts[table] = builder.add(address, builder.mul(page, page_bytes))

    def scalar(self, table: str, index: Any) -> Any:
        start = self._builder.inttoptr(self._starts[table], self.lanes.element.as_pointer())
        return self._builder.load(self._builder.gep(start, [index]))

    def _pointer(self, table: str, row: int) -> Any:
        builder = self._builder
        offset = builder.add(builder.mul(self._row_bytes[table], INDEX(row)), self._column)
        return builder.inttoptr(builder.add(self._starts[table], offset), self.lanes.as_pointer())

    def load(self, row: int) -> Any:
        return self._builder.load(self._pointer("source", row), align=self._alignment)

    def store(self, row: int, value: Any) -> None:
        self._builder.store(value, self._pointer("target", row), align=self._alignment)


class MemoryRows:
    """The rows of a table in which a memory lies between the calls of a kernel. Each name gets one when first asked."""

    def __init__(self, first: int = 0) -> None:
        self.size = first
        self._numbers: dict[str, int] = {}

    def __getitem__(self, name: str) -> int:
        if name not in self._numbers:
            self._numbers[name] = self.size
            self.size += 1
        return self._numbers[name]

    def memory(self, trace: Trace) -> Memory:
        return Memory(lambda name: trace.row(self[name]))

    def placed(self, values: Mapping[str, Real]) -> dict[int, Real]:
        """As a kernel's results."""
        return {self[name]: value for name, value in values.items()}
