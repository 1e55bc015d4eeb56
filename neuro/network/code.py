"""A network as C or Python that needs no library. A few tables hold it, so the code is the same at any size."""

import math
import re
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2

from neuro.errors import InputError
from neuro.io.files import PathLike
from neuro.io.outputs import write_derived
from neuro.network.graph import VALUE_LIMIT, Network

_SUFFIXES = {".h": "h", ".hpp": "h", ".hh": "h", ".py": "py"}
# Of x, in C and in Python.
_ACTIVATIONS = {
    "linear": ("x", "x"),
    "step": ("x > 0", "float(x > 0)"),
    "sin": (f"sin({math.pi} * x)", "math.sin(math.pi * x)"),
    "gauss": ("exp(-x * x / 2)", "math.exp(-x * x / 2)"),
    "tanh": ("tanh(x)", "math.tanh(x)"),
    "logistic": ("(1 + tanh(x / 2)) / 2", "(1 + math.tanh(x / 2)) / 2"),
    "negate": ("-x", "-x"),
    "abs": ("fabs(x)", "abs(x)"),
    "relu": ("x > 0 ? x : 0", "max(x, 0.0)"),
    "cos": (f"cos({math.pi} * x)", "math.cos(math.pi * x)"),
    "square": ("x * x", "x * x"),
}


def language_of(path: PathLike) -> str:
    if not (language := _SUFFIXES.get(Path(path).suffix.lower())):
        raise InputError(f"{path}: end the name in .h for C, or in .py for Python")
    return language


def export_network(
    network: Network, path: PathLike, overwrite: bool, template: str = "neuro.network/network", **values: Any
) -> None:
    """`template` is a package and the stem of its two templates, which include "evaluator" to run the network."""
    language, (package, stem) = language_of(path), template.split("/")
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in (package, "neuro.network")]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    literal = _c_literal if language == "h" else ascii
    environment.filters |= {"literal": literal, "listed": lambda items: _listed(map(literal, items))}
    used = sorted({node.activation for node in network.nodes})
    text = environment.get_template(f"{stem}.{language}.jinja").render(
        values,
        name=_prefix(Path(path).stem),
        network=network,
        links=network.links,
        kinds=[used.index(node.activation) for node in network.nodes],
        activations=[_ACTIVATIONS[name][language == "py"] for name in used],
        limit=VALUE_LIMIT,
    )
    write_derived(path, text, overwrite)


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
