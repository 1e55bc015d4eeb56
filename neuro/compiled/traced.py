"""Where Numba's kernels meet traced programs: a plain function on `Lanes`, and calls of machine code."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from neuro.symbolic.emitter import Emitter
from neuro.symbolic.kernel import Trace
from neuro.symbolic.listing import Listing
from neuro.symbolic.symbols import Real

Function = Callable[[Real], Real]


def _emit(builder: ir.IRBuilder, function: Function, x: Any) -> Any:
    trace = Trace(np.float32 if x.type.element == ir.FloatType() else np.float64)
    listing = Listing([function(trace.row(0))])

    def constant(_kind: str, index: ir.Constant) -> ir.Constant:
        return x.type.element(float(listing.constants[index.constant]))

    return Emitter(builder, x.type, constant, lambda _: x).emit(listing.instructions)[listing.results[0]]


def on_lanes(function: Function) -> Any:
    """A plain function of one number, for kernels."""

    @intrinsic
    def traced(_: Any, x: Any) -> Any:
        return x(x), lambda _context, builder, _signature, values: _emit(builder, function, values[0])

    return traced


def one_of(functions: Sequence[Function]) -> Any:
    """`one_of(functions)(n, x)` is `functions[n](x)` in a kernel."""

    def emit(_context: Any, builder: ir.IRBuilder, _signature: Any, values: Any) -> Any:
        number, x = values
        *cases, end = (builder.append_basic_block() for _ in range(len(functions) + 1))
        switch = builder.switch(number, cases[0])
        results = []
        for place, (case, function) in enumerate(zip(cases, functions, strict=True)):
            switch.add_case(place, case)
            builder.position_at_end(case)
            results.append(_emit(builder, function, x))
            builder.branch(end)
        builder.position_at_end(end)
        chosen = builder.phi(x.type)
        for case, result in zip(cases, results, strict=True):
            chosen.add_incoming(result, case)
        return chosen

    @intrinsic
    def traced(_: Any, number: Any, x: Any) -> Any:
        return x(types.intp, x), emit

    return traced


def foreign(result: Any, count: int) -> Any:
    """`foreign(result, count)(address, arguments)` calls C code with a tuple of addresses or 64-bit integers."""

    def emit(context: Any, builder: ir.IRBuilder, _signature: Any, values: Any) -> Any:
        returned = ir.VoidType() if result is types.none else context.get_value_type(result)
        function = builder.inttoptr(values[0], ir.FunctionType(returned, [ir.IntType(64)] * count).as_pointer())
        value = builder.call(function, [builder.extract_value(values[1], place) for place in range(count)])
        return context.get_dummy_value() if result is types.none else value

    @intrinsic
    def call(_: Any, address: Any, arguments: Any) -> Any:
        return result(types.int64, types.UniTuple(types.int64, count)), emit

    return call


run_blocks = foreign(types.none, 4)  # of a `Job`: run_blocks(addresses[0], (addresses[1], first, stop, 0))
