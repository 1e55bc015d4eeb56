"""A traced program as statements that a person can read.

A value gets a variable if it is shown, if it is long, or if it is used twice and is not short. Memory is stored last.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from neuro.symbolic.languages import GLUE, Kind, Language
from neuro.symbolic.symbols import TRUTHS, Real, Symbol, is_zero, needed_by, routine, tape_of

# How tightly an expression binds.
_CHOICE, _LOGIC, _COMPARISON, _SUM, _PRODUCT, _UNARY, _ATOM = range(7)
_COMPARISONS = {"less": ("<", ">"), "at_most": ("<=", ">="), "equal": ("==", "==")}  # and with the operands swapped
_LEAVES = ("input", "memory")
_SHORT = 36  # characters
_MOST_TERMS = 200  # in one statement, since Python's compiler recurses on each
_MOST_BRACKETS = 40  # likewise


class _Expression(NamedTuple):
    text: str
    binding: int = _ATOM
    reads: frozenset[str] = frozenset()  # fields of the memory

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


class _Store(NamedTuple):
    field: str
    conditions: tuple[str, ...]  # the outermost first
    text: str


class PrintedStep:
    """`lines` give each of the `results` to a variable of its name, and the `updates` to the memory.

    `field` spells a field of the memory. Without it, a field is read as "[k-1]" of what it was set to.
    No variable gets a name that is `taken`. A routine's result is `returned`, and needs none.
    """

    def __init__(
        self,
        language: Language,
        results: Mapping[str, Real],
        updates: Mapping[str, Real] = {},
        field: Callable[[str], str] | None = None,
        taken: Collection[str] = (),
        returned: Real = 0.0,
        inputs: Kind = "real",
    ) -> None:
        self._language = language
        self._updates = updates
        self._field = field
        self._inputs = inputs
        self._lines: list[str] = []
        self._expressions: dict[Symbol, _Expression] = {}
        self._names: dict[Symbol, str] = {}
        roots = [*results.values(), *updates.values(), returned]
        self.program = needed_by(roots)
        self._uses = Counter([*roots, *(each for symbol in self.program for each in symbol.arguments)])
        self._taken = {*taken, *results, *(symbol.detail for symbol in self.program if symbol.operation == "input")}
        self._kinds: dict[Symbol, Kind] = {}
        self.fields = self._kinds_of_fields()

        for name, value in results.items():
            if _is_operation(value) and value not in self._names and (value.name == name or not value.is_shown):
                self._names[value] = name
        remembered = {} if field else self._name_the_past()
        stores = {name: self._conditional(name, value) for name, value in updates.items()} if field else {}
        merged = {symbol for conditions, _ in stores.values() for symbol in conditions}
        for symbol in self.program:
            if symbol not in merged:
                self._print(symbol)
        for name, value in (remembered | dict(results)).items():
            if not isinstance(value, Symbol) or self._names.get(value) != name:
                self._lines += language.declare(name, self._kind(value), self._expression(value).text)
        if field:
            self._lines += self._stores(stores, field)
        self.lines = [line.replace(GLUE, " ") for line in self._lines[self._lines[:1] == [""] :]]
        self.returned = self._text(returned)
        self.kind = self._kind(returned)

    def reads(self, name: str) -> bool:
        return any((symbol.operation, symbol.detail) == ("input", name) for symbol in self.program)

    def _text(self, value: Real) -> str:
        return self._expression(value).text.replace(GLUE, " ")

    def _kind(self, value: Real) -> Kind:
        if isinstance(value, Symbol):
            return self._kinds[value]
        return "whole" if isinstance(value, int) else "real"

    def _kinds_of_fields(self) -> dict[str, Kind]:
        """A field counts, unless it is ever given a real number."""
        fields: dict[str, Kind] = dict.fromkeys(self._updates, "whole")
        while True:
            for symbol in self.program:
                is_field = symbol.operation == "memory"
                self._kinds[symbol] = fields[symbol.detail] if is_field else self._kind_of_operation(symbol)
            found = {name: self._kind(value) for name, value in self._updates.items()}
            if found == fields:
                return fields
            fields = found

    def _kind_of_operation(self, symbol: Symbol) -> Kind:
        if symbol.operation == "input":
            return self._inputs
        if symbol.operation == "call" and symbol.detail.counts:
            return "whole"
        if (symbol.detail.result if symbol.operation == "call" else symbol).operation in TRUTHS:
            return "truth"
        if symbol.operation in ("add", "subtract", "negate", "where") and self._are_whole(symbol.arguments[-2:]):
            return "whole"
        return "real"

    def _are_whole(self, values: Iterable[Real]) -> bool:
        return all(self._kind(value) == "whole" for value in values)

    def _new_name(self, wanted: str) -> str:
        numbered = (f"{wanted}_{number}" for number in itertools.count(2))
        name = next(each for each in itertools.chain([wanted, f"new_{wanted}"], numbered) if each not in self._taken)
        self._taken.add(name)
        return name

    def _name(self, symbol: Symbol) -> str:
        if symbol not in self._names:
            self._names[symbol] = self._new_name(symbol.name or f"t{len(self._names)}")
        return self._names[symbol]

    def _name_the_past(self) -> dict[str, Real]:
        """Spell each field as an earlier step of a variable. Returns the variables that need a line for that alone."""
        extra = {}
        for symbol in self.program:
            if symbol.operation != "memory":
                continue
            fields, value = [symbol.detail], self._updates[symbol.detail]
            while isinstance(value, Symbol) and value.operation == "memory" and value.detail not in fields:
                fields.append(value.detail)
                value = self._updates[value.detail]
            if _is_operation(value):
                name = self._name(value)
            elif isinstance(value, Symbol) and value.operation == "input":
                name = value.detail
            else:
                name = self._new_name(fields[-1])
                extra[name] = value
            self._expressions[symbol] = _Expression(f"{name}[k-{len(fields)}]")
        return extra

    def _conditional(self, field: str, value: Real) -> tuple[list[Symbol], Real]:
        """The choices between a new value and the field's own, which become `if`s, and that value."""
        choices = []
        while _is_operation(value) and value.operation == "where" and self._uses[value] == 1 and not value.is_shown:
            kept = value.arguments[2]
            if not (isinstance(kept, Symbol) and (kept.operation, kept.detail) == ("memory", field)):
                break
            choices.append(value)
            value = value.arguments[1]
        return choices, value

    def _stores(self, stores: Mapping[str, tuple[list[Symbol], Real]], spell: Callable[[str], str]) -> list[str]:
        """Grouped by their conditions. What reads a field that is stored before it gets a variable first."""
        conditions = {name: [each.arguments[0] for each in choices] for name, (choices, _) in stores.items()}
        order = sorted(stores, key=lambda name: [each.number for each in conditions[name]])
        stored: set[str] = set()
        rows = []
        for name in order:
            for condition in conditions[name]:
                if self._expressions[condition].reads:
                    self._declare(condition, self._expressions[condition].text)
            value = stores[name][1]
            expression = self._operand(value, self.fields[name] == "whole")
            text = expression.text
            if expression.reads & stored:
                text = self._new_name(name)
                self._lines += self._language.declare(text, self.fields[name], expression.text)
            if text != spell(name):
                rows.append(_Store(spell(name), tuple(map(self._text, conditions[name])), text))
            stored.add(name)
        return ["", *self._nested(rows)] if rows else []

    def _nested(self, stores: Sequence[_Store]) -> list[str]:
        lines = []
        for outermost, group in itertools.groupby(stores, lambda store: store.conditions[:1]):
            if outermost:
                inner = [store._replace(conditions=store.conditions[1:]) for store in group]
                lines += self._language.only_if(outermost[0], self._nested(inner))
            else:
                lines += [line for store in group for line in self._language.assign(store.field, store.text)]
        return lines

    def _print(self, symbol: Symbol) -> None:
        language = self._language
        if symbol.operation == "input":
            self._expressions[symbol] = _Expression(language.variable(symbol.detail).replace(" ", GLUE))
        elif symbol.operation == "memory":
            if self._field:
                self._expressions[symbol] = _Expression(self._field(symbol.detail), reads=frozenset([symbol.detail]))
        elif symbol.operation == "dot" and (language.add_product or len(symbol.arguments) > 2 * _MOST_TERMS):
            self._accumulate(symbol)
        else:
            text, binding = self._operation(symbol)
            is_long = len(text) > language.longest_inline or _depth(text) > _MOST_BRACKETS
            is_shared = self._uses[symbol] > 1 and (bool(symbol.name) or len(text) > _SHORT)
            if symbol in self._names or symbol.is_shown or is_shared or is_long:
                self._declare(symbol, text)
            else:
                reads = frozenset[str]().union(*(self._expression(each).reads for each in symbol.arguments))
                self._expressions[symbol] = _Expression(text, binding, reads)

    def _declare(self, symbol: Symbol, text: str, changes: bool = False) -> str:
        language, name = self._language, self._name(symbol)
        lines = language.declare(name, self._kinds[symbol], text, changes)
        if symbol.note or changes:
            self._lines.append("")
        if symbol.note:
            self._lines.append(language.comment(symbol.note))
        self._lines += lines
        self._expressions[symbol] = _Expression(language.variable(name))
        return language.variable(name)

    def _accumulate(self, symbol: Symbol) -> None:
        """A weighted sum that takes several statements."""
        language, terms = self._language, _terms(symbol)
        if language.add_product:
            biases = [term for term in terms if tape_of(term) is None]
            total = self._declare(symbol, self._sum(biases, self._start(symbol)) or language.number(0), changes=True)
            for term in filter(tape_of, terms):
                self._lines.append(language.add_product.format(total, *(self._operand(each).text for each in term)))
            return
        total = self._declare(symbol, self._sum(terms[:_MOST_TERMS], self._start(symbol)), changes=True)
        for first in range(_MOST_TERMS, len(terms), _MOST_TERMS):
            self._lines += language.assign(total, self._sum(terms[first : first + _MOST_TERMS], total))

    def _start(self, dot: Symbol) -> str:
        return "" if is_zero(dot.arguments[0]) else self._operand(dot.arguments[0]).within(_SUM)

    def _sum(self, terms: Iterable[tuple[Real, Real]], text: str) -> str:
        for weight, value in terms:
            if not isinstance(weight, Symbol) and not isinstance(value, Symbol):
                term = self._language.number(weight * value)
            elif not isinstance(weight, Symbol) and abs(weight) == 1:
                term = ("-" if weight < 0 else "") + self._operand(value).within(_ATOM)
            else:
                term = self._product(weight, value)
            text = _added(text, term.replace(" ", GLUE)) if text else term.replace(" ", GLUE)
        return text

    def _product(self, left: Real, right: Real) -> str:
        return self._operand(left).within(_PRODUCT) + self._language.times + self._operand(right).within(_ATOM)

    def _expression(self, value: Real) -> _Expression:
        return self._operand(value, self._kind(value) == "whole")

    def _operand(self, value: Real, is_whole: bool = False) -> _Expression:
        """As a real number, unless `is_whole` or it is a truth."""
        if not isinstance(value, Symbol):
            text = str(value) if is_whole else self._language.number(value)
            return _Expression(text, _UNARY if text.startswith("-") else _ATOM)
        expression = self._expressions[value]
        if is_whole or self._kinds[value] != "whole":
            return expression
        return _Expression(self._language.as_real(expression.within(_ATOM)), reads=expression.reads)

    def _is_inline(self, value: Real, operation: str) -> bool:
        return _is_operation(value) and value.operation == operation and value not in self._names

    def _operation(self, symbol: Symbol) -> tuple[str, int]:
        """Its text, and how tightly that binds."""
        language, operation, arguments = self._language, symbol.operation, symbol.arguments
        is_whole = self._kinds[symbol] == "whole" or (operation in _COMPARISONS and self._are_whole(arguments))
        operands = [self._operand(each, is_whole) for each in arguments]
        if operation == "dot":
            return self._sum(_terms(symbol), self._start(symbol)), _SUM
        if operation == "add" and language.multiply_add:
            for product, other in zip(arguments, operands[::-1], strict=True):
                if self._is_inline(product, "multiply"):
                    factors = (self._operand(each).text for each in product.arguments)
                    return language.multiply_add.format(*factors, other.text), _ATOM
        if operation == "add":
            return _added(operands[0].within(_SUM), operands[1].within(_PRODUCT)), _SUM
        if operation == "subtract":
            right = operands[1].within(_PRODUCT)
            return _added(operands[0].within(_SUM), right[1:] if right.startswith("-") else f"-{right}"), _SUM
        if operation == "multiply" and language.product:
            return language.product.format(*(each.text for each in operands)), _ATOM
        if operation == "multiply":
            return self._product(*arguments), _PRODUCT
        if operation == "divide":
            return f"{operands[0].within(_PRODUCT)} / {operands[1].within(_ATOM)}", _PRODUCT
        if operation == "negate":
            return f"-{operands[0].within(_ATOM)}", _UNARY
        if operation in _COMPARISONS:
            is_swapped = not isinstance(arguments[0], Symbol)
            left, right = (each.within(_SUM) for each in (operands[::-1] if is_swapped else operands))
            return f"{left} {_COMPARISONS[operation][is_swapped]} {right}", _COMPARISON
        if operation == "maximum" and language.has_long_max and self._is_inline(arguments[0], operation):
            return f"{operands[0].text.removesuffix(')')}, {operands[1].text})", _ATOM
        if operation == "call":
            called = symbol.detail.name
            form = language.built_in.get(called, f"{language.prefix}{called}({', '.join(['{}'] * len(operands))})")
        else:
            form = language.forms[operation]
        if form.endswith(")") or form == "{}":
            return form.format(*(each.text for each in operands)), operands[0].binding if form == "{}" else _ATOM
        if operation == "not":
            return form.format(operands[0].within(_ATOM)), _UNARY
        if operation == "where":
            return form.format(operands[0].within(_LOGIC), operands[1].within(_LOGIC), operands[2].text), _CHOICE
        chained = (_LOGIC if each.operation == operation else _COMPARISON for each in arguments)
        return form.format(*map(_Expression.within, operands, chained)), _LOGIC


def definitions(language: Language, steps: Iterable[PrintedStep]) -> list[str]:
    """The routines that these steps call, each after those that it calls."""
    defined: dict[routine, list[str]] = {}

    def define(program: Iterable[Symbol]) -> None:
        for called in (symbol.detail for symbol in program if symbol.operation == "call"):
            if called not in defined and called.name not in language.built_in:
                define(called.program)
                defined[called] = _definition(language, called)

    for step in steps:
        define(step.program)
    return [line for lines in defined.values() for line in lines]


def _definition(language: Language, called: routine) -> list[str]:
    inputs: Kind = "whole" if called.counts else "real"
    body = PrintedStep(language, {}, returned=called.result, inputs=inputs)
    return language.function(
        language.prefix + called.name, dict.fromkeys(called.parameters, inputs), body.kind, body.lines, body.returned
    )


def _terms(dot: Symbol) -> list[tuple[Real, Real]]:
    return list(zip(dot.arguments[1::2], dot.arguments[2::2], strict=True))


def _is_operation(value: Real) -> bool:
    return isinstance(value, Symbol) and value.operation not in _LEAVES


def _added(left: str, right: str) -> str:
    return f"{left} - {right[1:]}" if right.startswith("-") else f"{left} + {right}"


def _depth(text: str) -> int:
    return max(itertools.accumulate((each == "(") - (each == ")") for each in text))
