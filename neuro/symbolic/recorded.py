"""A program as plain data, which can be compared, and run again on numbers or on another tape."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from neuro.symbolic import functions as f
from neuro.symbolic.symbols import Real, Symbol, named, needed_by

_OPERATIONS: dict[str, Callable[..., Real]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negate": operator.neg,
    "abs": abs,
    "less": operator.lt,
    "at_most": operator.le,
    "and": operator.and_,
    "or": operator.or_,
    "not": f.is_not,
    **{name: getattr(f, name) for name in ("equal", "where", "minimum", "maximum", "floor", "nearest")},
    **{name: getattr(f, name) for name in ("sin", "cos", "log", "sqrt")},
}


class Place(NamedTuple):
    """Of an earlier operation."""

    number: int


Arguments = tuple[Place | float, ...]


class Operation(NamedTuple):
    name: str
    arguments: Arguments
    detail: Any  # an input's name, or a routine
    label: str  # for printed code


class Program(NamedTuple):
    operations: tuple[Operation, ...]
    results: Arguments

    @classmethod
    def of(cls, results: Sequence[Real]) -> Self:
        places = {symbol: Place(place) for place, symbol in enumerate(needed_by(results))}

        def listed(values: Sequence[Real]) -> Arguments:
            return tuple(places[each] if isinstance(each, Symbol) else float(each) for each in values)

        operations = (Operation(each.operation, listed(each.arguments), each.detail, each.name) for each in places)
        return cls(tuple(operations), listed(results))

    def run(self, inputs: Mapping[str, Real]) -> list[Real]:
        values: list[Real] = []

        def given(arguments: Arguments) -> list[Real]:
            return [values[each.number] if isinstance(each, Place) else each for each in arguments]

        for name, arguments, detail, label in self.operations:
            if name == "input":
                values.append(inputs[detail])
            else:
                value = (detail if name == "call" else _OPERATIONS[name])(*given(arguments))
                values.append(named(label, value, is_shown=False) if label else value)
        return given(self.results)
