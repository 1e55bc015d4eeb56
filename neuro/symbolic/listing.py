"""A traced program as a flat list of instructions.

What does not vary in a loop stands before it, and what no result needs is left out. The program's numbers are listed
apart, so two programs that differ only in those have one listing, and are compiled once.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from neuro.symbolic.memory import operands_through_loops
from neuro.symbolic.symbols import Real, Repetition, Symbol, needed_by

_LONG_DOT = 24  # terms, from which a loop is far quicker to compile than an instruction for each


class Instruction(NamedTuple):
    """A loop is a "loop", a "carried" with each variable's first value, the body, and an "end" with the next values."""

    operation: str
    operands: tuple[int, ...] = ()  # places in the listing
    detail: Any = None


class Listing:
    """A constant or a parameter is listed again in each loop that uses it. That is quicker than to keep it."""

    def __init__(self, results: Sequence[Real]) -> None:
        self._constants: dict[float, int] = {}
        self._instructions: list[Instruction] = []
        self._places: dict[Symbol, int] = {}
        self._scalars: dict[Instruction, int] = {}  # since the last start or end of a loop
        self._scopes: dict[Repetition | None, list[Symbol]] = defaultdict(list)
        self._listed_loops: set[Repetition] = set()
        for symbol in needed_by(results, _operands):
            self._scopes[symbol.loop].append(symbol)
        self._list(None)
        self.results = tuple(map(self._place, results))
        self.instructions = tuple(self._instructions)
        self.constants = list(self._constants)

    def _append(self, operation: str, places: Iterable[int] = (), detail: Any = None) -> int:
        instruction = Instruction(operation, tuple(places), detail)
        self._instructions.append(instruction)
        return len(self._instructions) - 1

    def _constant(self, value: float) -> int:
        return self._constants.setdefault(value, len(self._constants))

    def _place(self, value: Real) -> int:
        if not isinstance(value, Symbol):
            scalar = Instruction("constant", (), self._constant(value)) if value else Instruction("zero")
        elif value.operation == "parameter":
            scalar = Instruction("parameter", (), value.detail)
        else:
            return self._places[value]
        if scalar not in self._scalars:
            self._scalars[scalar] = self._append(*scalar)
        return self._scalars[scalar]

    def _list(self, loop: Repetition | None) -> None:
        for symbol in self._scopes[loop]:
            if symbol.operation == "result":
                self._list_loop(symbol.detail[0])
                self._places[symbol] = self._place(_operands(symbol)[0])
            elif _is_long_dot(symbol):
                first_weight = symbol.arguments[1].detail
                self._places[symbol] = self._append("long_dot", map(self._place, _operands(symbol)), first_weight)
            elif symbol.operation not in ("carried", "parameter"):
                self._places[symbol] = self._append(symbol.operation, map(self._place, symbol.arguments), symbol.detail)

    def _list_loop(self, loop: Repetition) -> None:
        if loop in self._listed_loops:
            return
        self._listed_loops.add(loop)
        variables = [symbol for symbol in self._scopes[loop] if symbol.operation == "carried"]
        firsts = [self._place(loop.first[variable.detail]) for variable in variables]
        self._append("loop", detail=self._constant(loop.count))
        self._scalars = {}
        for variable, first in zip(variables, firsts, strict=True):
            self._places[variable] = self._append("carried", [first])
        self._list(loop)
        self._append("end", [self._place(loop.following[variable.detail]) for variable in variables])
        self._scalars = {}


def _is_long_dot(symbol: Symbol) -> bool:
    """Whether it has many terms, whose weights are parameters that follow one another."""
    if symbol.operation != "dot" or len(symbol.arguments) < 2 * _LONG_DOT:
        return False
    weights = symbol.arguments[1::2]
    if not all(isinstance(weight, Symbol) and weight.operation == "parameter" for weight in weights):
        return False
    return all(weight.detail == weights[0].detail + place for place, weight in enumerate(weights))


def _operands(symbol: Symbol) -> tuple[Real, ...]:
    return symbol.arguments[::2] if _is_long_dot(symbol) else operands_through_loops(symbol)
