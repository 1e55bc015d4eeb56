"""A traced program as a flat list of instructions.

What does not vary in a loop stands before it, and what no result needs is left out. The program's numbers are listed
apart, so two programs that differ only in those have one listing, and are compiled once.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from neuro.symbolic.memory import operands_through_loops
from neuro.symbolic.symbols import Loop, Real, Symbol, needed_by

_LONG_DOT = 24  # terms, from which a loop is far quicker to compile than an instruction for each


class Instruction(NamedTuple):
    """A loop is a "loop", a "carried" with each variable's first value, the body, and an "end" with the next values."""

    operation: str
    operands: tuple[int, ...] = ()  # places in the listing
    detail: Any = None


class Listing:
    def __init__(self, results: Sequence[Real]) -> None:
        self.constants: list[float] = []
        self._instructions: list[Instruction] = []
        self._places: dict[Symbol | float, int] = {}
        self._scopes: dict[Loop | None, list[Symbol]] = defaultdict(list)
        self._listed_loops: set[Loop] = set()
        symbols = needed_by(results, _operands)
        for symbol in symbols:
            self._scopes[symbol.loop].append(symbol)
        for value in (*results, *(operand for symbol in symbols for operand in _operands(symbol))):
            if not isinstance(value, Symbol) and value not in self._places:
                self._places[value] = self._constant(value)
        self._list(None)
        self.results = tuple(self._places[result] for result in results)
        self.instructions = tuple(self._instructions)

    def _append(self, operation: str, operands: Sequence[Real] = (), detail: Any = None) -> int:
        self._instructions.append(Instruction(operation, tuple(self._places[each] for each in operands), detail))
        return len(self._instructions) - 1

    def _constant(self, value: float) -> int:
        if value == 0:  # which a processor makes from nothing
            return self._append("zero")
        self.constants.append(value)
        return self._append("constant", detail=len(self.constants) - 1)

    def _list(self, loop: Loop | None) -> None:
        for symbol in self._scopes[loop]:
            if symbol.operation == "result":
                self._list_loop(symbol.detail[0])
                self._places[symbol] = self._places[_operands(symbol)[0]]
            elif _is_long_dot(symbol):
                self._places[symbol] = self._append("long_dot", _operands(symbol), symbol.arguments[1].detail)
            elif symbol.operation != "carried":
                self._places[symbol] = self._append(symbol.operation, symbol.arguments, symbol.detail)

    def _list_loop(self, loop: Loop) -> None:
        if loop in self._listed_loops:
            return
        self._listed_loops.add(loop)
        variables = [symbol for symbol in self._scopes[loop] if symbol.operation == "carried"]
        self.constants.append(loop.count)
        self._append("loop", detail=len(self.constants) - 1)
        for variable in variables:
            self._places[variable] = self._append("carried", [loop.first[variable.detail]])
        self._list(loop)
        self._append("end", [loop.following[variable.detail] for variable in variables])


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
