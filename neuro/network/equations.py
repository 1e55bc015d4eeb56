"""A network as a page of equations. The page is valid Python too, so that it can be run as well as read."""

import keyword
import re
import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from neuro.errors import InputError
from neuro.network.graph import VALUE_LIMIT, Network, Node

DIGITS = 6
_WIDTH, _INDENT = 92, "    "
_GLUE = "\0"  # a space at which no line may end
_DEFINITIONS = {
    "relu": "def relu(x): return max(x, 0)",
    "step": "def step(x): return 1 if x > 0 else 0",
    "logistic": "def logistic(x): return (1 + tanh(x/2)) / 2",
    "gauss": "def gauss(x): return exp(-x*x/2)",
    "square": "def square(x): return x*x",
    "sin_pi": "def sin_pi(x): return sin(pi*x)",
    "cos_pi": "def cos_pi(x): return cos(pi*x)",
    "softmax": "def softmax(x): return [exp(a - max(x)) / sum(exp(b - max(x)) for b in x) for a in x]",
    "clip": "def clip(x, limit): return max(-limit, min(x, limit))",
    "wrap": "def wrap(angle): return (angle + pi) % (2*pi) - pi",
}
_CALLS = {"linear": "", "negate": "-", "sin": "sin_pi", "cos": "cos_pi"}  # the others go by their own names
_TAKEN = {*_DEFINITIONS, "abs", "asinh", "cos", "exp", "k", "max", "min", "pi", "shares", "sin", "sum", "tanh"}


class Reading(NamedTuple):
    """An input is scale · factor · signal. The terms that share a factor are written together."""

    signal: str  # an expression
    scale: float = 1.0
    factor: str = ""


def network_page(
    network: Network, inputs: Sequence[str] | None, outputs: Sequence[str] | None, digits: int = DIGITS
) -> str:
    inputs = [f"x{i}" for i in range(network.n_inputs)] if inputs is None else inputs
    outputs = [f"y{i}" for i in range(len(network.outputs))] if outputs is None else outputs
    if (len(inputs), len(outputs)) != (network.n_inputs, len(network.outputs)):
        raise InputError(f"give {network.n_inputs} names for the inputs and {len(network.outputs)} for the outputs")
    names, now = identifiers([*inputs, *outputs]), "[k]" * network.remembers
    readings = [Reading(name + now) for name in names[: len(inputs)]]
    return page(node_lines(network, readings, node_names(network, names[len(inputs) :]), now, digits), now)


def identifiers(names: Iterable[object]) -> list[str]:
    """Users' names as distinct variables, which can be neither code nor one of the page's own names."""
    found: list[str] = []
    for name in names:
        word = "".join(each if f"_{each}".isidentifier() else "_" for each in unicodedata.normalize("NFKC", str(name)))
        word = word if word.isidentifier() else f"_{word}"
        while word in found or word in _TAKEN or keyword.iskeyword(word) or re.fullmatch(r"h\d+", word):
            word += "_"
        found.append(word)
    return found


def node_names(network: Network, outputs: Sequence[str]) -> list[str]:
    """h1, h2 and so on for the hidden nodes."""
    named, hidden = dict(zip(network.outputs, outputs, strict=True)), iter(range(1, len(network.nodes) + 1))
    return [named.get(value) or f"h{next(hidden)}" for value in range(network.n_inputs + 1, network.n_values)]


def page(lines: Iterable[str], now: str, heading: Sequence[str] = ()) -> str:
    """With the definitions of the functions that the lines call. `now` is "[k]" for a page with memory."""
    body, notes = "\n".join(lines), list(heading)
    if now:
        notes.append("Run the lines in order for k = 0, 1, 2 and so on. Every signal is 0 before k = 0.")
    if re.search(r"^h\d", body, re.MULTILINE):
        notes.append(f"A node is also held within {VALUE_LIMIT:g} of 0, which matters only if it runs away.")
    comments = [_wrapped(note, "# ", "# ") for note in notes]
    defined = [line for name, line in _DEFINITIONS.items() if re.search(rf"\b{name}\(", body)]
    known = sorted(set(re.findall(r"\b(pi\b|(?:asinh|cos|exp|sin|tanh)(?=\())", "\n".join([*defined, body]))))
    imports = [f"from math import {', '.join(known)}"] if known else []
    return "\n\n".join(filter(None, ("\n".join(comments), "\n".join(imports + defined), body))) + "\n"


def node_lines(
    network: Network, inputs: Sequence[Reading], names: Sequence[str], now: str, digits: int = DIGITS
) -> Iterator[str]:
    """An equation for each node."""
    first = network.n_inputs + 1
    for target, node in enumerate(network.nodes, start=first):
        sums: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))  # by factor and signal
        for source, weight in sorted(node.links, key=lambda link: (link[0] == first - 1, link[0])):  # the bias last
            if source < first:
                signal, scale, factor = [*inputs, Reading("")][source]
            else:
                signal, scale, factor = Reading(names[source - first] + (now if source < target else "[k-1]"))
            sums[factor][signal] += weight * scale
        yield _equation(names[target - first], now, node, _rows(sums, digits), digits)


def _rows(sums: Mapping[str, Mapping[str, float]], digits: int) -> list[str]:
    """A row for each factor, and then one for the terms that have none."""
    rows = []
    for factor in sorted(sums, key=lambda factor: not factor):
        terms = " ".join(_term(weight, signal, digits) for signal, weight in sums[factor].items())
        rows.append(f"+{_GLUE}{factor}*({_leading(terms)})" if factor else terms)
    return [_leading(rows[0]), *rows[1:]] if rows else ["0"]


def _term(weight: float, signal: str, digits: int) -> str:
    size = number(abs(weight), digits)
    product = signal if signal and size == "1" else f"{size}*{signal}" if signal else size
    return f"{'-' if weight < 0 else '+'} {product}".replace(" ", _GLUE)


def _leading(terms: str) -> str:
    return terms[0].strip("+") + terms[2:]


def number(value: float, digits: int) -> str:
    if not 1 <= digits <= 17:
        raise InputError(f"digits is {digits}; give a number from 1 to 17")
    return repr(float(f"{value:.{digits}g}")).removesuffix(".0")


def _equation(name: str, now: str, node: Node, rows: Sequence[str], digits: int) -> str:
    call, total = _CALLS.get(node.activation, node.activation), " ".join(rows)
    if node.time_constant > 1:
        steps = number(node.time_constant, digits)
        call = f"(1 - 1/{steps})*{name}[k-1] + 1/{steps}*{call}"
    text = f"{name}{now} = {call}({total})" if call else f"{name}{now} = {total}"
    if len(text) > _WIDTH:
        later = _INDENT if len(rows) == 1 else 2 * _INDENT  # so that each row stands out
        lines = (_wrapped(row, _INDENT, later) for row in rows)
        text = "\n".join([f"{name}{now} = {call}(", *lines, ")"])
    return text.replace(_GLUE, " ")


def _wrapped(text: str, first: str, later: str) -> str:
    """With these indents."""
    return textwrap.TextWrapper(_WIDTH, first, later, break_long_words=False, break_on_hyphens=False).fill(text)
