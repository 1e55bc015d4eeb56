"""How a network is joined to the pendulum: the signals it reads, and the command it gives."""

from collections.abc import Sequence
from typing import NamedTuple

from neuro.symbolic import Memory, Real, clip, maximum, named, wrap
from rip_env.controllers.traced import STEEPNESS, cancel_dead_zone, past_commands, remember_command
from rip_env.physics.dynamics import State
from rip_env.simulation.linear_loop import COMMANDS
from rip_env.simulation.rates import estimate_rates
from rip_env.simulation.task import energy_error

STATE = ("arm", "pendulum", "arm_rate", "pendulum_rate", "sin_pendulum", "cos_pendulum")
PLAIN = (*STATE, "energy", *COMMANDS)
EVEN = ("cos_pendulum", "energy")  # they keep their sign in a mirror
# A zone's weight is max(cos α, 0), 1 − |cos α| or max(−cos α, 0). They add up to 1.
ZONES = ("when_up", "when_level", "when_down")
ZONED = tuple(f"{name}_{zone}" for zone in ZONES for name in ("arm", "sin_pendulum", "arm_rate", "pendulum_rate"))
# Each signal's plain signal and zone, where it has one.
SIGNALS: dict[str, tuple[str, str | None]] = {name: (name, None) for name in PLAIN} | {
    f"{name}_{zone}": (name, zone) for zone in ZONES for name in PLAIN if name not in ("pendulum", "cos_pendulum")
}
_SYMBOLS = ("θ", "α", "dθ/dt", "dα/dt", "sin α", "cos α", "energy", "u[k−1]", "u[k−2]", "u[k−3]")


def label(name: str) -> str:
    """A signal's name in a picture."""
    plain, zone = SIGNALS[name]
    symbol = _SYMBOLS[PLAIN.index(plain)]
    return f"{symbol} {zone.replace('_', ' ')}" if zone else symbol


def check_signals(names: Sequence[str]) -> None:
    if not names or len(set(names)) < len(names) or not set(names) <= set(SIGNALS):
        raise ValueError(f"the inputs are {list(names)}; choose one or more of {', '.join(SIGNALS)}, each once")


class Wiring(NamedTuple):
    """The signals are in SI units and the drive's own, since the inputs' scales are folded into the weights."""

    signals: tuple[str, ...]
    mirror: bool
    gain: float  # the command for an output of 1
    command_limit: float
    period: float  # s
    rate_filter: float  # the weight at this period; 0 takes the rates as they are given
    kinetic: float  # of the energy
    dead_zone: float  # which is added to the size of every command

    @property
    def negated(self) -> list[int] | None:
        """The inputs that change their sign in the mirror image, if there is one.

        The plant is symmetric under (x, u) → (−x, −u). With a mirror the output is ½ (f(x) − f(−x)), so what is learned
        on one side holds on the other, and upright at rest gets a command of exactly 0.
        """
        if not self.mirror:
            return None
        return [number for number, name in enumerate(self.signals) if SIGNALS[name][0] not in EVEN]

    def inputs(self, memory: Memory, x: State, target: Real) -> list[Real]:
        if self.rate_filter:
            changes = wrap(x.theta - memory.arm), wrap(x.alpha - memory.pendulum)
            theta_dot, alpha_dot = estimate_rates(memory, self.rate_filter, self.period, *changes)
            x = x._replace(theta_dot=theta_dot, alpha_dot=alpha_dot)
            memory.arm = x.theta
            memory.pendulum = x.alpha
        arm = named("arm_error", x.theta - target)
        energy = named("energy", energy_error(self.kinetic, x))
        values = arm, wrap(x.alpha), x.theta_dot, x.alpha_dot, x.sin, x.cos, energy, *past_commands(memory)
        plain = dict(zip(PLAIN, values, strict=True))
        zones = {
            "when_up": named("up", maximum(x.cos, 0.0)),
            "when_level": named("level", 1.0 - abs(x.cos)),
            "when_down": named("down", maximum(-x.cos, 0.0)),
        }
        parts = [SIGNALS[name] for name in self.signals]
        return [named(f"{name}_{zone}", plain[name] * zones[zone]) if zone else plain[name] for name, zone in parts]

    def command(self, memory: Memory, output: Real) -> Real:
        command = named("u", clip(self.gain * output, self.command_limit))
        remember_command(memory, command)
        return cancel_dead_zone(command, STEEPNESS, self.dead_zone, self.command_limit) if self.dead_zone else command
