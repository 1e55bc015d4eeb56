"""The slopes of a traced program, by the complex step: f(x + ih) = f(x) + ih f′(x), to rounding, for a tiny h.

A corner gets the mean of its two slopes.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.symbolic.symbols import Real, Symbol, Tape, needed_by

Array = NDArray[np.float64]
_STEP = 2.0**-100
_TIED = ("minimum", "maximum", "less", "at_most", "abs")  # they have a corner where their operands are equal, or at 0


def _larger(a: Any, b: Any) -> Any:
    gap = np.real(a) - np.real(b)
    if np.min(gap) > 0:  # as it is for most limits
        return a
    share = np.heaviside(gap, 0.5)
    return share * a + (1 - share) * b


def _dot(start: Any, *factors: Any) -> Any:
    return sum(map(operator.mul, factors[::2], factors[1::2]), start)


_ON_COMPLEX: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negate": operator.neg,
    "dot": _dot,
    "abs": lambda x: x * np.sign(np.real(x)),
    "maximum": _larger,
    "minimum": lambda a, b: -_larger(-a, -b),
    "floor": lambda x: np.floor(np.real(x)),
    "nearest": lambda x: np.rint(np.real(x)),
    "sin": np.sin,
    "cos": np.cos,
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "less": lambda a, b: np.real(a) < np.real(b),
    "at_most": lambda a, b: np.real(a) <= np.real(b),
    "equal": lambda a, b: np.real(a) == np.real(b),
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
    "where": np.where,
}


class Linearization(NamedTuple):
    """Any leading axes are those of the point."""

    values: Array  # (..., results)
    slopes: Array  # (..., results, variables)


class Derivative:
    """Of some results, on the inputs and the memory that are named as `variables`."""

    def __init__(self, results: Sequence[Real], variables: Sequence[str]) -> None:
        self._results = results
        self._program = needed_by(results)
        self._steps = dict(zip(variables, 1j * _STEP * np.eye(len(variables)), strict=True))

    def at(self, point: Mapping[str, ArrayLike], corners: set[Symbol] | None = None) -> Linearization:
        """`point` has a value, or an array of them, for each input and each memory.

        `corners` gets the operations that rest on a corner which the variables move them across.
        """
        given = {name: np.asarray(value)[..., None] for name, value in point.items()}
        given |= {name: given[name] + step for name, step in self._steps.items()}
        values = _evaluate(self._program, given, corners)
        shape = np.broadcast_shapes(*{each.shape for each in given.values()})
        table = np.empty((*shape[:-1], len(self._results), shape[-1]), complex)
        for row, result in enumerate(self._results):
            table[..., row, :] = values[result] if isinstance(result, Symbol) else result
        return Linearization(table[..., 0].real, table.imag / _STEP)


def _evaluate(program: Sequence[Symbol], given: Mapping[str, Any], corners: set[Symbol] | None) -> dict[Symbol, Any]:
    values: dict[Symbol, Any] = {}
    for symbol in program:
        operands = [values[each] if isinstance(each, Symbol) else each for each in symbol.arguments]
        if symbol.operation in ("input", "memory"):
            values[symbol] = given[symbol.detail]
        elif symbol.operation == "call":
            called, inner = symbol.detail, None if corners is None else set[Symbol]()
            arguments = dict(zip(called.parameters, operands, strict=True))
            values[symbol] = _evaluate(called.program, arguments, inner)[called.result]
            if corners is not None and inner:
                corners.add(symbol)
        else:
            values[symbol] = _ON_COMPLEX[symbol.operation](*operands)
            if corners is not None and symbol.operation in _TIED and _is_crossed(operands):
                corners.add(symbol)
    return values


def _is_crossed(operands: Sequence[Any]) -> bool:
    gap = operands[0] - sum(operands[1:])
    return bool(np.any((np.real(gap) == 0) & (np.imag(gap) != 0)))


def slopes(function: Callable[..., Sequence[Real]], point: Sequence[float]) -> Array:
    """The Jacobian (results, arguments) of a plain function."""
    names = [str(place) for place in range(len(point))]
    results = function(*map(Tape().input, names))
    return Derivative(results, names).at(dict(zip(names, map(float, point), strict=True))).slopes
