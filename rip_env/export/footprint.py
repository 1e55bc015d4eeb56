"""What a header takes of a 16 MHz AVR, estimated from the operations in its step."""

import re
from collections import Counter
from typing import NamedTuple, Self

from rip_env.evaluation.analysis import Analysable
from rip_env.export.languages import C
from rip_env.export.source import program_of

# Cycles of each operation or call, and of the rest of a step with its guard. benchmarks/avr_step.py checks them.
_CYCLES = {"RIP_ADD": 135, "*": 145, "+": 115, "-": 115, "+=": 115, "rip_linear": 25, "rip_square": 145}
_CYCLES |= {"rip_tanh": 550, "rip_logistic": 950, "rip_sin": 1600, "rip_cos": 1600, "rip_gauss": 2900}
_FIXED_CYCLES, _MEGAHERTZ = 7700, 16
_FIXED_BYTES, _BYTES_AN_OPERATION = 5500, 42


class Footprint(NamedTuple):
    state: int  # bytes of a rip_controller, where an int has 4
    flash: int  # bytes
    seconds: float  # a step with its guard

    @classmethod
    def of(cls, controller: Analysable) -> Self:
        program = program_of(controller, C)
        words = Counter(re.findall(r"RIP_ADD|rip_\w+|(?<= )[-+*]=?(?= )", " ".join(program.statements)))
        cycles = _FIXED_CYCLES + sum(_CYCLES.get(word, 0) * count for word, count in words.items())
        numbers = program.values + 8 + 3 * bool(program.kinetic)
        return cls(4 * numbers, _FIXED_BYTES + _BYTES_AN_OPERATION * words.total(), cycles / _MEGAHERTZ / 1e6)

    def describe(self) -> str:
        return (
            f"The controller keeps {self.state:,} bytes of state. On a 16 MHz AVR, it and its guard take about "
            f"{self.flash / 1000:.0f} kB of flash, and {1000 * self.seconds:.1f} ms a step."
        )
