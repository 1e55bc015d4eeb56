"""The flashed controller and its guard, traced and printed."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from neuro.symbolic import Memory, Tape
from neuro.symbolic.languages import C, Language, Matlab
from neuro.symbolic.printing import PrintedStep
from rip_env.controllers.flashed import FlashedLaw
from rip_env.controllers.guard import guard_step
from rip_env.controllers.limits import Limits
from rip_env.controllers.traced import TracedController

_TANH_END = 6.0  # where it is within 2e-5 of 1
# On a 16 MHz AVR, the cycles of each operation or call, and of the rest of a step with its guard. They are timed in
# simavr, and benchmarks/avr_step.py checks their sum.
_CYCLES = {"term": 135, "multiply": 145, "add": 115, "subtract": 115, "bounded": 45, "square": 145}
_CYCLES |= {"tanh": 550, "logistic": 950, "sin": 700, "cos": 700, "sin_pi": 1600, "cos_pi": 1600, "gauss": 900}
_CYCLES |= {"bounded_exp": 650, "divide": 480, "relu": 50, "clip": 45}
_CYCLES |= {"atan2": 2870, "log": 2330, "sqrt": 480, "exp": 760, "floor": 170}
_FIXED_CYCLES, _MEGAHERTZ = 3500, 16
_FIXED_BYTES, _BYTES_AN_OPERATION = 5600, 28


class BoardC(C):
    """In float, on the functions of functions.h, which are quick without a floating-point unit."""

    real = "float"
    inline = "RIP_INLINE"
    product = "RIP_TIMES({}, {})"
    multiply_add = "RIP_TIMES_PLUS({}, {}, {})"
    add_product = "RIP_ADD({}, {}, {});"
    forms: Mapping[str, str] = {
        **C.forms,
        "abs": "fabsf({})",
        "minimum": "rip_min({}, {})",
        "maximum": "rip_max({}, {})",
        "nearest": "rintf({})",
        "sin": "rip_sin({})",
        "cos": "rip_cos({})",
        "exp": "rip_expf({})",
        **{name: f"{name}f({{}})" for name in ("floor", "log", "sqrt", "asinh")},
    }
    built_in: Mapping[str, str] = {
        "beyond": "rip_beyond({}, {})",
        "clip": "rip_clip({}, {})",
        "wrap": "rip_wrap({})",
        "tanh": "rip_tanh({})",
        "atan2": "atan2f({}, {})",
        "is_angle": "rip_is_angle({})",
        "agree": "rip_agree({}, {})",
    }

    def number(self, value: float) -> str:
        return f"{np.float32(value)!s}f"


HEADER, PYTHON, MATLAB = BoardC("rip_"), Language(), Matlab()
BY_SUFFIX = {".h": HEADER, ".hpp": HEADER, ".hh": HEADER, ".py": PYTHON, ".m": MATLAB}
_FIELDS = {"h": "{owner}->{name}", "py": "self.{name}", "m": "{owner}.{name}"}
_TAKEN = ("c", "g", "self", "math")


def _field(language: Language, owner: str, name: str) -> str:
    return _FIELDS[language.suffix].format(owner=owner, name=name)


def printed_controller(controller: TracedController, language: Language) -> PrintedStep:
    """From `arm`, `pendulum` and `target` to `command`, with its memory in `c`."""
    tape, law = Tape(), FlashedLaw.of(controller)
    memory, inputs = Memory(tape.memory), map(tape.input, ("arm", "pendulum", "target"))
    command = law.rule.unguarded(law.parameters[0].tolist(), memory, *inputs)
    updates = memory.updates([command])
    return PrintedStep(
        language, {"command": command}, updates, lambda name: _field(language, "c", name), (*_TAKEN, "target")
    )


def printed_guard(limits: Limits, language: Language) -> PrintedStep:
    """From `arm`, `pendulum` and `command` to its memory in `g`, which has the command that it gives."""
    tape = Tape()
    memory, inputs = (
        Memory(tape.memory),
        map(tape.input, ("arm", "pendulum", "command", _field(language, "g", "hanging"))),
    )
    guard_step(limits, memory, *inputs)
    return PrintedStep(language, {}, memory.written(), lambda name: _field(language, "g", name), _TAKEN)


def avr_tables() -> dict[str, Any]:
    """What avr.h reads."""
    steps = np.linspace(0, 1, 257)
    return {
        "sines": np.rint(65535 * np.sin(np.pi / 2 * steps)).astype(int),
        "sine_scale": 2**24 / (np.pi / 2),
        "tanhs": np.rint(65535 * np.tanh(_TANH_END * steps)).astype(int),
        "powers": np.rint(65535 * (2**steps - 1)).astype(int),
        "power_scale": 2**16 / np.log(2),
        "tanh_end": _TANH_END,
    }


class Footprint(NamedTuple):
    """What a header takes of a 16 MHz AVR, estimated from the operations in its step."""

    state: int  # bytes of a rip_controller, where an int has 4
    flash: int  # bytes
    seconds: float  # a step with its guard

    @classmethod
    def of(cls, controller: TracedController) -> Self:
        step, counts = printed_controller(controller, HEADER), Counter[str]()
        for symbol in step.program:
            if symbol.operation == "dot":
                counts["term"] += len(symbol.arguments) // 2
            else:
                counts[symbol.detail.name if symbol.operation == "call" else symbol.operation] += 1
        cycles = _FIXED_CYCLES + sum(_CYCLES.get(name, 0) * count for name, count in counts.items())
        flash = _FIXED_BYTES + _BYTES_AN_OPERATION * counts.total()
        return cls(4 * (len(step.fields) + 1), flash, cycles / _MEGAHERTZ / 1e6)

    def describe(self) -> str:
        return (
            f"The controller keeps {self.state:,} bytes of state. On a 16 MHz AVR, it and its guard take about "
            f"{self.flash / 1000:.0f} kB of flash, and {1000 * self.seconds:.1f} ms a step."
        )
