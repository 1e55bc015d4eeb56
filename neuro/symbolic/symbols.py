"""Symbols, and the tape on which their operations are recorded."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

Real: TypeAlias = Any  # a number, an array of numbers, or a symbol
Truth: TypeAlias = Any  # what a comparison of those gives
TRUTHS = ("less", "at_most", "equal", "and", "or", "not")  # the operations that give one


@dataclass(eq=False)
class Repetition:
    """What `repeat` leaves on a tape. Each variable has a value before the first round, and one after each."""

    count: int
    depth: int
    first: dict[str, Real] = field(default_factory=dict)
    carried: dict[str, "Symbol"] = field(default_factory=dict)
    following: dict[str, Real] = field(default_factory=dict)


class Symbol:
    """The result of one operation. An operation that changes nothing, such as adding 0, is not recorded."""

    __slots__ = ("arguments", "detail", "is_shown", "loop", "name", "note", "number", "operation", "tape")
    __array_ufunc__ = None  # so that a NumPy number leaves the operation to the symbol

    def __init__(
        self, tape: "Tape", operation: str, arguments: tuple[Real, ...], detail: Any, loop: Repetition | None
    ) -> None:
        self.tape = tape
        self.operation = operation
        self.arguments = arguments
        self.detail = detail  # what else the operation needs, such as an input's name
        self.loop = loop  # the innermost one in which it varies
        self.number = len(tape.symbols)
        self.name = ""
        self.note = ""
        self.is_shown = False  # whether printed code gives it a line of its own
        tape.symbols.append(self)

    def __bool__(self) -> bool:
        raise TypeError("a symbol is neither true nor false; use where() in place of if")

    def __add__(self, other: Real) -> Real:
        return self if is_zero(other) else self.tape.record("add", self, other)

    def __radd__(self, other: Real) -> Real:
        return self if is_zero(other) else self.tape.record("add", other, self)

    def __sub__(self, other: Real) -> Real:
        return self if is_zero(other) else self.tape.record("subtract", self, other)

    def __rsub__(self, other: Real) -> Real:
        return -self if is_zero(other) else self.tape.record("subtract", other, self)

    def __mul__(self, other: Real) -> Real:
        return self.tape.record("multiply", self, other) if isinstance(other, Symbol) else self.__rmul__(other)

    def __rmul__(self, other: float) -> Real:
        if other == 0:
            return 0.0
        if abs(other) == 1:
            return self if other > 0 else -self
        if self.operation == "multiply" and _is_half(self.arguments[0]) and not self.is_shown:
            return (0.5 * other) * self.arguments[1]  # which is exact
        return self.tape.record("multiply", other, self)

    def __truediv__(self, other: Real) -> Real:
        return self.tape.record("divide", self, other)

    def __rtruediv__(self, other: Real) -> Real:
        return self.tape.record("divide", other, self)

    def __neg__(self) -> Real:
        return self.arguments[0] if self.operation == "negate" else self.tape.record("negate", self)

    def __abs__(self) -> Real:
        return self.tape.record("abs", self)

    def __lt__(self, other: Real) -> Truth:
        return self.tape.record("less", self, other)

    def __gt__(self, other: Real) -> Truth:
        return self.tape.record("less", other, self)

    def __le__(self, other: Real) -> Truth:
        return self.tape.record("at_most", self, other)

    def __ge__(self, other: Real) -> Truth:
        return self.tape.record("at_most", other, self)

    def __and__(self, other: Truth) -> Truth:
        if isinstance(other, Symbol):
            return self.tape.record("and", self, other)
        return self if other else False

    def __or__(self, other: Truth) -> Truth:
        if isinstance(other, Symbol):
            return self.tape.record("or", self, other)
        return True if other else self

    __rand__ = __and__
    __ror__ = __or__


class Tape:
    """One trace. An operation that has been recorded is not recorded again.

    A tape for a compiler has `expansions`, which write some operations with simpler ones, and it inlines routines.
    """

    def __init__(self, expansions: Mapping[str, Callable[..., Real]] | None = None) -> None:
        self.expansions = expansions
        self.symbols: list[Symbol] = []
        self.loops: list[Repetition] = []  # those that are being traced, the outermost first
        self._recorded: dict[tuple[Any, ...], Symbol] = {}

    def input(self, name: str) -> Symbol:
        return self.record("input", detail=name)

    def memory(self, name: str) -> Symbol:
        """The value that the last step left."""
        return self.record("memory", detail=name)

    def record(self, operation: str, *arguments: Real, detail: Any = None) -> Any:
        if self.expansions and operation in self.expansions:
            return self.expansions[operation](*arguments)
        arguments = tuple(each.item() if isinstance(each, np.generic) else each for each in arguments)
        key = operation, detail, arguments, tuple(map(type, arguments))  # 1 counts, and 1.0 measures
        if key not in self._recorded:
            loops = [each.loop for each in arguments if isinstance(each, Symbol) and each.loop]
            innermost = max(loops, key=lambda loop: loop.depth, default=None)
            self._recorded[key] = Symbol(self, operation, arguments, detail, innermost)
        return self._recorded[key]


def is_zero(value: Real) -> bool:
    """Whether it is the number 0, so that what it multiplies can be left out. A symbol never is."""
    return isinstance(value, int | float | np.number) and bool(value == 0)


def _is_half(value: Real) -> bool:
    return isinstance(value, float) and value == 0.5


def tape_of(values: Iterable[Real]) -> Tape | None:
    for value in values:
        if isinstance(value, Symbol):
            return value.tape
    return None


def named(name: str, value: Real, note: str = "", *, is_shown: bool = True) -> Real:
    """`value`, with a name and a comment for printed code. One that is not shown is named only if it needs a line."""
    if isinstance(value, Symbol) and not value.is_shown and (is_shown or not value.name):
        value.name = name
        value.note = note
        value.is_shown = is_shown
    return value


def needed_by(
    roots: Iterable[Real], operands: Callable[[Symbol], Sequence[Real]] = lambda symbol: symbol.arguments
) -> list[Symbol]:
    """The program of the roots: every symbol that they depend on, in the order of the tape."""
    found: set[Symbol] = set()
    pending = list(roots)
    while pending:
        value = pending.pop()
        if isinstance(value, Symbol) and value not in found:
            found.add(value)
            pending += operands(value)
    return sorted(found, key=lambda symbol: symbol.number)


class routine:
    """A decorator for a function that printed code defines once and calls by name."""

    counts = False

    def __init__(self, function: Callable[..., Real]) -> None:
        self.function = function
        self.name = function.__name__
        self.parameters = list(inspect.signature(function).parameters)

    def __call__(self, *arguments: Real) -> Real:
        tape = tape_of(arguments)
        if tape is None or tape.expansions is not None:
            return self.function(*arguments)
        return tape.record("call", *arguments, detail=self)

    @functools.cached_property
    def result(self) -> Real:
        """On inputs that have its parameters' names."""
        return self.function(*map(Tape().input, self.parameters))

    @functools.cached_property
    def program(self) -> list[Symbol]:
        return needed_by([self.result])


class idempotent_routine(routine):
    """One that leaves its own result as it is, so that printed code never calls it on that."""

    def __call__(self, *arguments: Real) -> Real:
        (x,) = arguments
        return x if isinstance(x, Symbol) and x.detail is self else super().__call__(x)


class counting_routine(routine):
    """One that takes and gives whole numbers."""

    counts = True
