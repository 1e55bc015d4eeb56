"""A program as a page of equations. The page is valid Python too, so that it can be run as well as read."""

import keyword
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from neuro.errors import InputError
from neuro.network.activations import ACTIVATIONS, VALUE_LIMIT
from neuro.network.graph import Network
from neuro.network.step import step_network
from neuro.symbolic import Memory, Real, Tape, routine
from neuro.symbolic.languages import Equations
from neuro.symbolic.printing import PrintedStep, definitions

DIGITS = 6
_FROM_MATH = ("asinh", "cos", "exp", "floor", "log", "pi", "sin", "sqrt", "tanh", "tau")
_ROUTINES = [function.name for function in ACTIVATIONS.values() if isinstance(function, routine)]
_TAKEN = {*_FROM_MATH, *_ROUTINES, "abs", "clip", "k", "max", "min", "round", "wrap"}


def network_page(
    network: Network, inputs: Sequence[str] | None, outputs: Sequence[str] | None, digits: int = DIGITS
) -> str:
    inputs = [f"x{i}" for i in range(network.n_inputs)] if inputs is None else inputs
    outputs = [f"y{i}" for i in range(len(network.outputs))] if outputs is None else outputs
    if (len(inputs), len(outputs)) != (network.n_inputs, len(network.outputs)):
        raise InputError(f"give {network.n_inputs} names for the inputs and {len(network.outputs)} for the outputs")
    names = identifiers([*inputs, *outputs])
    inputs, outputs = names[: len(inputs)], names[len(inputs) :]
    tape = Tape()
    memory = Memory(tape.memory)
    results = step_network(network, memory, [tape.input(name) for name in inputs], outputs)
    return page(dict(zip(outputs, results, strict=True)), memory, digits, taken=names)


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


def page(
    results: Mapping[str, Real],
    memory: Memory,
    digits: int,
    heading: Sequence[str] = (),
    *,
    taken: Iterable[str] = (),
    before: Sequence[str] = (),
    after: Sequence[str] = (),
    has_steps: bool = False,
) -> str:
    """The heading, the functions that are called, and the equations between the lines `before` and `after`.

    Each signal is one of step [k] if there is any memory, or with `has_steps`.
    """
    updates = memory.updates(results.values())
    now = "[k]" if updates or has_steps else ""
    step = PrintedStep(Equations(now, digits), results, updates, taken={*_TAKEN, *taken})
    body = "\n".join([*before, *step.lines, *(line.replace("[k]", now) for line in after)])
    notes = list(heading)
    if now:
        notes.append("Run the lines in order for k = 0, 1, 2 and so on. Every signal is 0 before k = 0.")
    if re.search(r"^h\d", body, re.MULTILINE):
        notes.append(f"A node is also held within {VALUE_LIMIT:g} of 0, which matters only if it runs away.")
    wrapper = textwrap.TextWrapper(Equations.width, "# ", "# ", break_long_words=False, break_on_hyphens=False)
    defined = definitions(Equations("", digits), [step])
    words = set(re.findall(r"\w+", "\n".join([*defined, body])))
    known = [name for name in _FROM_MATH if name in words]
    imports = [f"from math import {', '.join(known)}"] if known else []
    parts = "\n".join(map(wrapper.fill, notes)), "\n".join(imports + defined), body
    return "\n\n".join(filter(None, parts)) + "\n"
