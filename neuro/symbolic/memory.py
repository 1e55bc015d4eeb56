"""Named values that outlast a step, and the loops that carry them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Self

from neuro.symbolic.functions import where
from neuro.symbolic.symbols import Real, Repetition, Symbol, Tape, Truth, named, needed_by


class Memory:
    """Its fields are attributes or items. One that has not been set comes from `recall`, or is 0."""

    _recall: Callable[[str], Real]
    _recalled: dict[str, Real]
    _written: dict[str, Real]
    _prefix: str

    def __init__(self, recall: Callable[[str], Real] = lambda name: 0) -> None:
        vars(self).update(_recall=recall, _recalled={}, _written={}, _prefix="")

    def __getitem__(self, name: str) -> Real:
        return self._read(self._prefix + name)

    def __setitem__(self, name: str, value: Real) -> None:
        self._written[self._prefix + name] = named(name, value, is_shown=False)

    def __getattr__(self, name: str) -> Real:
        return self[name]

    def __setattr__(self, name: str, value: Real) -> None:
        self[name] = value

    def _read(self, key: str) -> Real:
        if key in self._written:
            return self._written[key]
        if key not in self._recalled:
            self._recalled[key] = self._recall(key)
        return self._recalled[key]

    def part(self, name: str) -> Self:
        """A view whose fields cannot clash with this one's."""
        view = type(self)()
        vars(view).update(vars(self), _prefix=f"{self._prefix}{name}.")
        return view

    @contextmanager
    def only_if(self, condition: Truth) -> Iterator[None]:
        """What is set inside the block is kept only where the condition holds. NumPy's `+=` would bypass that."""
        before = dict(self._written)
        yield
        inside = dict(self._written)
        self._written.clear()
        self._written.update(before)
        for key, value in inside.items():
            if value is not before.get(key):
                self._written[key] = named(key, where(condition, value, self._read(key)), is_shown=False)

    def written(self) -> dict[str, Real]:
        return dict(self._written)

    def updates(self, results: Iterable[Real]) -> dict[str, Real]:
        """The new value of each field that was set and that these results depend on, in this step or a later one."""
        keys = {value: key for key, value in self._recalled.items() if isinstance(value, Symbol)}

        def operands(symbol: Symbol) -> tuple[Real, ...]:
            return (self._read(keys[symbol]),) if symbol in keys else operands_through_loops(symbol)

        needed = {keys[symbol] for symbol in needed_by(results, operands) if symbol in keys}
        return {key: value for key, value in self._written.items() if key in needed}


def repeat(count: int, body: Callable[[Memory], None], first: Mapping[str, Real], tape: Tape | None) -> Memory:
    """The memory after `count` rounds of `body`, at least one. On a `tape` the body is traced once, as a loop."""
    if tape is None or count == 1:
        memory = Memory(lambda name: first.get(name, 0))
        for _ in range(count):
            body(memory)
        return memory
    outer = tape.loops[-1] if tape.loops else None
    loop = Repetition(count, len(tape.loops))

    def carried(name: str) -> Symbol:
        loop.first[name] = first.get(name, 0)
        loop.carried[name] = Symbol(tape, "carried", (), name, loop)
        return loop.carried[name]

    memory = Memory(carried)
    tape.loops.append(loop)
    body(memory)
    tape.loops.pop()
    loop.following = loop.carried | memory.written()
    results = {name: Symbol(tape, "result", (), (loop, name), outer) for name in loop.following}
    return Memory(lambda name: results[name] if name in results else first.get(name, 0))


def operands_through_loops(symbol: Symbol) -> tuple[Real, ...]:
    if symbol.operation == "carried" and symbol.loop:
        return symbol.loop.first[symbol.detail], symbol.loop.following[symbol.detail]
    if symbol.operation == "result":
        loop, name = symbol.detail
        return (loop.following[name],)
    return symbol.arguments
