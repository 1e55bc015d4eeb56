"""Plain functions that leave a straight-line program when they are called on symbols.

`kernel` compiles such a program, `printing` writes it as code or as equations, and `derivative` gives its slopes.

A function that is to be traced uses arithmetic, comparisons, `&`, `|` and the names below. It may branch in Python on
anything but a symbol. It works on numbers and on NumPy arrays too.
"""

from neuro.symbolic.functions import (
    beyond,
    clip,
    cos,
    dot,
    equal,
    exp,
    floor,
    is_not,
    maximum,
    minimum,
    nearest,
    sign,
    sin,
    tanh,
    where,
    wrap,
)
from neuro.symbolic.memory import Memory, repeat
from neuro.symbolic.symbols import Real, Tape, Truth, is_zero, named, routine

__all__ = [
    "Memory",
    "Real",
    "Tape",
    "Truth",
    "beyond",
    "clip",
    "cos",
    "dot",
    "equal",
    "exp",
    "floor",
    "is_not",
    "is_zero",
    "maximum",
    "minimum",
    "named",
    "nearest",
    "repeat",
    "routine",
    "sign",
    "sin",
    "tanh",
    "where",
    "wrap",
]
