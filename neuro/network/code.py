"""A program as a file of C or Python that needs no library."""

import re
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2

from neuro.errors import InputError
from neuro.io.files import PathLike
from neuro.io.outputs import write_derived
from neuro.network.graph import Network
from neuro.network.step import step_network
from neuro.symbolic import Memory, Real, Tape
from neuro.symbolic.languages import C, Language
from neuro.symbolic.printing import PrintedStep, definitions

_SUFFIXES = {".h": "h", ".hpp": "h", ".hh": "h", ".py": "py"}


def language_of(path: PathLike) -> str:
    if not (language := _SUFFIXES.get(Path(path).suffix.lower())):
        raise InputError(f"{path}: end the name in .h for C, or in .py for Python")
    return language


class Code:
    """An export. A template puts the lines of its steps into functions, below the `definitions` that they call."""

    def __init__(self, path: PathLike) -> None:
        self._path = path
        self._name = _prefix(Path(path).stem)
        self._is_c = language_of(path) == "h"
        self._language = C(f"{self._name}_f_") if self._is_c else Language()
        self._steps: dict[str, PrintedStep] = {}

    def add(self, name: str, results: Mapping[str, Real], memory: Memory | None = None) -> None:
        """A step, which the template knows by this name."""
        updates = memory.updates(results.values()) if memory else {}
        self._steps[name] = PrintedStep(
            self._language, results, updates, ("state->{}" if self._is_c else "self._{}").format
        )

    def add_network(self, network: Network) -> None:
        """From the array `inputs` to y0, y1 and so on."""
        tape, names = Tape(), [f"y{place}" for place in range(len(network.outputs))]
        memory = Memory(tape.memory)
        outputs = step_network(network, memory, array_of(tape, "inputs", network.n_inputs), names)
        self.add("propagation", dict(zip(names, outputs, strict=True)), memory)

    def write(self, template: str, overwrite: bool, **values: Any) -> None:
        """`template` is a package, and the stem of its two templates."""
        package, stem = template.split("/")
        environment = templates(package, "neuro.network")
        literal = _c_literal if self._is_c else ascii
        environment.filters |= {"literal": literal, "listed": lambda items: _listed(map(literal, items))}
        text = environment.get_template(f"{stem}.{self._language.suffix}.jinja").render(
            values | self._steps, name=self._name, definitions=definitions(self._language, self._steps.values())
        )
        write_derived(self._path, text, overwrite)


def array_of(tape: Tape, name: str, size: int) -> list[Real]:
    return [tape.input(f"{name}[{place}]") for place in range(size)]


def templates(*packages: str) -> jinja2.Environment:
    """For code. The filter `block` joins lines and indents them."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in packages]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["block"] = lambda lines, spaces=0: textwrap.indent("\n".join(lines), " " * spaces)
    return environment


def _prefix(stem: str) -> str:
    """Of the names in C, so that a program can include several exports."""
    word = re.sub(r"\W", "_", stem, flags=re.ASCII).lower()
    return word if word[:1].isalpha() else f"net_{word}"


def _c_literal(value: str | float) -> str:
    """Text is UTF-8. With these characters escaped it is also safe in a comment, and has no trigraph."""
    if not isinstance(value, str):
        return repr(value)
    escaped = re.sub(rb'[^ -~]|["\\?*]', lambda byte: b"\\%03o" % byte[0][0], value.encode(errors="replace"))
    return f'"{escaped.decode()}"'


def _listed(items: Iterable[str]) -> str:
    """Indented lines of items with commas. An item is never broken."""
    text = " ".join(item.replace(" ", "\0") + "," for item in items)
    wrapper = textwrap.TextWrapper(116, "    ", "    ", break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(text).replace("\0", " ")
