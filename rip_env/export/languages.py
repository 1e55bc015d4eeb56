"""The languages that a controller is exported to."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Language(NamedTuple):
    suffix: str
    number: Callable[[float], str]
    either: str  # the first weight if the pendulum is up, else the second
    add_product: str  # to a total
    value: Callable[[int], str]  # a node's value, by its number


def _exact(value: float) -> str:
    return repr(float(value))


C = Language("h", lambda x: f"{np.float32(x)!s}f", "(up ? {} : {})", "RIP_ADD({}, {}, {})", "c->values[{}]".format)
PYTHON = Language("py", _exact, "({} if up else {})", "{} += {} * {}", "values[{}]".format)
MATLAB = Language("m", _exact, "either(up, {}, {})", "{0} = {0} + {1} * {2}", lambda number: f"c.values({number + 1})")
BY_SUFFIX = {".h": C, ".hpp": C, ".hh": C, ".py": PYTHON, ".m": MATLAB}
