"""How a network is joined to the pendulum: the signals it reads, and the command it gives."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.elementary import clip
from neuro.compiled.jit import inline
from neuro.compiled.lanes import Lanes, fill, load, maximum, store, width
from neuro.network import Networks, propagate
from rip_env.physics.dynamics import State, load_state, store_state, wrap
from rip_env.physics.plant import Factors, Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.rates import estimate_rate, weight_at

STATE = ("arm", "pendulum", "arm_rate", "pendulum_rate", "sin_pendulum", "cos_pendulum")
COMMANDS = ("command_1", "command_2", "command_3")  # so many steps ago, as shares of the limit
PLAIN = (*STATE, "energy", *COMMANDS)
EVEN = ("cos_pendulum", "energy")  # they keep their sign in a mirror
# A zone's weight is max(cos α, 0), 1 − |cos α| or max(−cos α, 0). They add up to 1.
ZONES = ("when_up", "when_level", "when_down")
ZONED = tuple(f"{name}_{zone}" for zone in ZONES for name in ("arm", "sin_pendulum", "arm_rate", "pendulum_rate"))
# Each signal's plain signal and zone, where it has one.
SIGNALS: dict[str, tuple[str, str | None]] = {name: (name, None) for name in PLAIN} | {
    f"{name}_{zone}": (name, zone) for zone in ZONES for name in PLAIN if name not in ("pendulum", "cos_pendulum")
}
# Rows after a network's values: the last angles and rates, whether there are any, PLAIN, and the zones' weights.
_STARTED, _PLAIN = 4, 5
_ACTIONS, _ZONES = _PLAIN + PLAIN.index(COMMANDS[0]), _PLAIN + len(PLAIN)
MEMORY = _ZONES + len(ZONES) + 1
STEEPNESS = 100.0  # of the dead zone's inverse at 0, where a jump would let rounding flip the command
_COS, _ENERGY = (PLAIN.index(name) for name in EVEN)
_Row = tuple[Lanes, ...]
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
    signal: NDArray[np.uint8]  # (inputs,) into PLAIN
    zone: NDArray[np.uint8]  # (inputs,) into ZONES, or past its end for none
    scale: NDArray[np.float64]  # (inputs,)
    mirror: bool
    output_scale: float
    command_limit: float  # what an action of 1 asks for
    period: float  # s
    rate_filter: float  # the weight at this period; 0 takes the rates as they are given
    kinetic: float  # s²: the energy is kinetic · α̇² + cos α − 1, in units of m g l
    extended: bool  # whether any input is the energy or a command
    dead_zone: float  # a share of the limit, which is added to the size of every action

    @classmethod
    def of(
        cls,
        inputs: Mapping[str, float],
        mirror: bool,
        rig: Rig,
        rate_filter: float | None,
        dead_zone: float = 0.0,
        output_scale: float = 1.0,
    ) -> Self:
        signals = np.array([PLAIN.index(SIGNALS[name][0]) for name in inputs], np.uint8)
        zones = np.array([(*ZONES, None).index(SIGNALS[name][1]) for name in inputs], np.uint8)
        scales = np.array(list(inputs.values()), np.float64)
        plant, weight = Plant.scaled(rig, Factors(), 0.0), weight_at(rig.period, rate_filter or 0.0)
        extended = bool(signals.max() >= _ENERGY)
        return cls(
            signals,
            zones,
            scales,
            mirror,
            output_scale,
            rig.command_limit,
            rig.period,
            weight,
            plant.B / plant.G / 2,
            extended,
            dead_zone / rig.command_limit,
        )

    @property
    def negated(self) -> list[int]:
        """The inputs that change their sign in the mirror image. Without a mirror there are none."""
        return [number for number, signal in enumerate(self.signal) if self.mirror and PLAIN[signal] not in EVEN]

    def at_upright(self, arm: float, action: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The inputs at rest, and their slopes (inputs, 7) on the last three actions and on θ, α, θ̇ and α̇."""
        values = np.array([arm, 0, 0, 0, 0, 1, 0, action, action, action])  # of PLAIN
        slopes = np.zeros((len(PLAIN), 7))
        slopes[[7, 8, 9, 0, 1, 2, 3, 4], [0, 1, 2, 3, 4, 5, 6, 4]] = 1.0
        scale = self.scale * np.array([1, 0, 0, 1])[self.zone]
        return scale * values[self.signal], scale[:, None] * slopes[self.signal]


@inline
def _with_estimated_rates(wiring: Wiring, x: State, memory: NDArray[Any]) -> State:
    last, started = load_state(memory, 0, x.theta), load(memory, _STARTED, 0, x.theta)
    theta_dot = estimate_rate(wiring.rate_filter, wiring.period, x.theta, last.theta, last.theta_dot, started)
    alpha_dot = estimate_rate(wiring.rate_filter, wiring.period, x.alpha, last.alpha, last.alpha_dot, started)
    x = State(x.theta, x.alpha, theta_dot, alpha_dot, x.sin, x.cos)
    store_state(memory, 0, x)
    store(memory, _STARTED, 0, fill(started, 1.0))
    return x


@inline
def is_even(signal: int) -> bool:
    return _COS <= signal <= _ENERGY


@inline
def signals_of(wiring: Wiring, x: State, target: float, values: NDArray[Any]) -> tuple[_Row, _Row]:
    """This step's PLAIN signals, and the weight of each zone and of none. `values` ends in the rows of MEMORY."""
    memory = values[-MEMORY:]
    if wiring.rate_filter:
        x = _with_estimated_rates(wiring, x, memory)
    energy = wiring.kinetic * x.alpha_dot * x.alpha_dot + x.cos - 1.0
    state = x.theta - target, wrap(x.alpha), x.theta_dot, x.alpha_dot, x.sin, x.cos, energy
    past = load(memory, _ACTIONS, 0, energy), load(memory, _ACTIONS + 1, 0, energy), load(memory, _ZONES - 1, 0, energy)
    return state + past, (maximum(x.cos, 0.0), 1.0 - abs(x.cos), maximum(-x.cos, 0.0), fill(x.cos, 1.0))


@inline
def sense(wiring: Wiring, x: State, target: float, values: NDArray[Any]) -> None:
    """Write the inputs into `values` (values + MEMORY, 2 · lanes). The second half of a row is the mirror image."""
    memory = values[-MEMORY:]
    signals, zones = signals_of(wiring, x, target, values)
    # Through the table, since a tuple with a variable index is copied to the stack for every input.
    for row, value in enumerate(signals + zones):
        store(memory, _PLAIN + row, 0, value)
    for row in range(len(wiring.signal)):
        signal = wiring.signal[row]
        zone = load(memory, _ZONES + wiring.zone[row], 0, x.cos)
        value = wiring.scale[row] * zone * load(memory, _PLAIN + signal, 0, x.cos)
        store(values, row, 0, value)
        if wiring.mirror:
            store(values, row, width(value), value if is_even(signal) else -value)


@inline
def command(wiring: Wiring, networks: Networks, values: NDArray[Any], template: Lanes) -> Lanes:
    """The first network's action, times the drive's limit."""
    propagate(networks, 0, values, 0, template, wiring.mirror)
    return to_command(wiring, values, networks.outputs[0, 0], template)


@inline
def to_command(wiring: Wiring, values: NDArray[Any], output: int, template: Lanes) -> Lanes:
    """From the network's value in row `output`.

    The plant is symmetric under (x, u) → (−x, −u). With `mirror` the action is ½ (f(x) − f(−x)), so what
    is learned on one side holds on the other, and upright at rest gets a command of exactly 0.
    """
    action = load(values, output, 0, template)
    if wiring.mirror:
        action = 0.5 * (action - load(values, output, width(template), template))
    action, memory = clip(wiring.output_scale * action, 1.0), values[-MEMORY:]
    if wiring.extended:
        for row in range(_ZONES - 1, _ACTIONS, -1):
            store(memory, row, 0, load(memory, row - 1, 0, template))
        store(memory, _ACTIONS, 0, action)
    if wiring.dead_zone:
        action = clip(action + clip(STEEPNESS * action, wiring.dead_zone), 1.0)
    return action * wiring.command_limit
