"""How each language spells a program: C, Python, MATLAB, and the page of equations."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from neuro.errors import InputError

Kind = Literal["real", "whole", "truth"]
GLUE = "\0"  # a space at which no line may end
INDENT = "    "


class Language:
    """Its defaults are Python's, which run on MicroPython too."""

    suffix = "py"
    width = 108  # of a line, before the indentation of its place in a file
    longest_inline = 80  # characters; a longer expression gets a name
    line_break = r" (?=(?:[-+?:]|&&|\|\||and|or|if|else) )"  # before a weak operator
    has_long_max = False  # whether max takes any number of values
    times = " * "
    product = ""  # a quicker way to multiply
    multiply_add = ""  # likewise, for a · b + c
    add_product = ""  # likewise, a statement for each term of a weighted sum
    forms: Mapping[str, str] = {
        "where": "{1} if {0} else {2}",
        "and": "{} and {}",
        "or": "{} or {}",
        "not": "not {}",
        "abs": "abs({})",
        "minimum": "min({}, {})",
        "maximum": "max({}, {})",
        "nearest": "round({})",
        **{name: f"math.{name}({{}})" for name in ("floor", "sin", "cos", "exp", "log", "sqrt", "asinh")},
    }
    built_in: Mapping[str, str] = {"atan2": "math.atan2({}, {})"}  # the calls of routines that need no definition
    prefix = "_"  # of the routines' names

    def number(self, value: float) -> str:
        return repr(float(value))

    def as_real(self, whole: str) -> str:
        return whole

    def variable(self, name: str) -> str:
        return name

    def comment(self, text: str) -> str:
        return f"# {text}"

    def declare(self, name: str, kind: Kind, text: str, changes: bool = False) -> list[str]:
        return self.assign(self.variable(name), text)

    def assign(self, target: str, text: str) -> list[str]:
        if len(target) + len(text) + 3 <= self.width:
            return [f"{target} = {text}"]
        return [f"{target} = (", *self._wrapped(text), ")"]

    def only_if(self, condition: str, body: Sequence[str]) -> list[str]:
        return [f"if {condition}:", *indented(body)]

    def function(
        self, name: str, parameters: Mapping[str, Kind], kind: Kind, body: Sequence[str], result: str
    ) -> list[str]:
        return [f"def {name}({', '.join(parameters)}):", *indented([*body, f"return {result}"]), "", ""]

    def _wrapped(self, text: str) -> list[str]:
        """Indented lines."""
        first, *pieces = re.split(self.line_break, text)
        lines = [INDENT + first]
        for piece in pieces:
            if len(lines[-1]) + 1 + len(piece) <= self.width:
                lines[-1] += f" {piece}"
            else:
                lines.append(INDENT + piece)
        return lines


class C(Language):
    """In double, on the maths library."""

    suffix = "h"
    real = "double"
    inline = "static inline"
    forms: Mapping[str, str] = {
        "where": "{} ? {} : {}",
        "and": "{} && {}",
        "or": "{} || {}",
        "not": "!{}",
        "abs": "fabs({})",
        "minimum": "fmin({}, {})",
        "maximum": "fmax({}, {})",
        "nearest": "rint({})",
        **{name: f"{name}({{}})" for name in ("floor", "sin", "cos", "exp", "log", "sqrt", "asinh")},
    }
    built_in: Mapping[str, str] = {"tanh": "tanh({})", "atan2": "atan2({}, {})"}

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix

    def type_of(self, kind: Kind) -> str:
        return self.real if kind == "real" else "int"

    def as_real(self, whole: str) -> str:
        return f"({self.real}){whole}"

    def comment(self, text: str) -> str:
        return f"/* {text} */"

    def declare(self, name: str, kind: Kind, text: str, changes: bool = False) -> list[str]:
        return self.assign(f"{'' if changes else 'const '}{self.type_of(kind)} {name}", text)

    def assign(self, target: str, text: str) -> list[str]:
        if len(target) + len(text) + 4 <= self.width:
            return [f"{target} = {text};"]
        return [f"{target} =", *self._wrapped(f"{text};")]

    def only_if(self, condition: str, body: Sequence[str]) -> list[str]:
        return [f"if ({condition}) {{", *indented(body), "}"]

    def function(
        self, name: str, parameters: Mapping[str, Kind], kind: Kind, body: Sequence[str], result: str
    ) -> list[str]:
        declared = ", ".join(f"{self.type_of(each)} {parameter}" for parameter, each in parameters.items())
        heading = f"{self.inline} {self.type_of(kind)} {name}({declared}) {{"
        return [heading, *indented([*body, f"return {result};"]), "}", ""]


class Matlab(Language):
    """It needs a function `either`, since it has no conditional expression."""

    suffix = "m"
    prefix = "rip_"
    forms: Mapping[str, str] = {
        **C.forms,
        "where": "either({}, {}, {})",
        "not": "~{}",
        "abs": "abs({})",
        "minimum": "min({}, {})",
        "maximum": "max({}, {})",
        "nearest": "round({})",
    }
    built_in: Mapping[str, str] = {"tanh": "tanh({})", "atan2": "atan2({}, {})"}

    def comment(self, text: str) -> str:
        return f"% {text}"

    def assign(self, target: str, text: str) -> list[str]:
        if len(target) + len(text) + 4 <= self.width:
            return [f"{target} = {text};"]
        *lines, last = f"{target} =", *self._wrapped(f"{text};")
        return [*(f"{line} ..." for line in lines), last]

    def only_if(self, condition: str, body: Sequence[str]) -> list[str]:
        return [f"if {condition}", *indented(body), "end"]

    def function(
        self, name: str, parameters: Mapping[str, Kind], kind: Kind, body: Sequence[str], result: str
    ) -> list[str]:
        return [f"function y = {name}({', '.join(parameters)})", *body, f"y = {result};", "end", ""]


class Equations(Language):
    """Difference equations that are valid Python. `now` is "[k]" for a program with memory."""

    width = 92
    longest_inline = 2_000
    line_break = rf"{Language.line_break}|(?<=,) "
    has_long_max = True
    times = "*"
    prefix = ""
    forms: Mapping[str, str] = {name: form.removeprefix("math.") for name, form in Language.forms.items()}
    # The page says in words that a node is bounded.
    built_in: Mapping[str, str] = {"tanh": "tanh({})", "exp": "exp({})", "bounded": "{}"}

    def __init__(self, now: str, digits: int) -> None:
        if not 1 <= digits <= 17:
            raise InputError(f"digits is {digits}; give a number from 1 to 17")
        self._now = now
        self._digits = digits

    def number(self, value: float) -> str:
        for name, exact in (("pi", np.pi), ("tau", 2 * np.pi), ("(1/tau)", 1 / (2 * np.pi))):
            if value == exact:  # a rounded turn would add up
                return name
        return repr(float(f"{value:.{self._digits}g}")).removesuffix(".0")

    def variable(self, name: str) -> str:
        return name + self._now

    def function(
        self, name: str, parameters: Mapping[str, Kind], kind: Kind, body: Sequence[str], result: str
    ) -> list[str]:
        return [f"def {name}({', '.join(parameters)}): {'; '.join([*body, f'return {result}'])}"]


def indented(lines: Sequence[str]) -> list[str]:
    return [INDENT + line if line else line for line in lines]
