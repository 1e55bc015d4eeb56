"""How a network is joined to the pendulum: the signals it reads, and the voltage it sets."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neuro.elementary import clip
from neuro.jit import inline
from neuro.lanes import Lanes, fill, load, store
from neuro.network import Networks, propagate
from rip_env.dynamics import State, load_state, store_state, wrap
from rip_env.hardware.rates import estimate_rate

# A signal "when low" is multiplied by (1 − cos α)/2, which is 0 upright and 1 hanging.
SIGNALS = (
    "arm",
    "pendulum",
    "arm_rate",
    "pendulum_rate",
    "sin_pendulum",
    "cos_pendulum",
    "arm_when_low",
    "arm_rate_when_low",
    "pendulum_rate_when_low",
)
MEMORY = 5  # rows after a network's values: the last angles and rates, and whether there are any
_COS = SIGNALS.index("cos_pendulum")  # the one signal that keeps its sign in a mirror


def check_signals(names: Sequence[str]) -> None:
    if not names or len(set(names)) < len(names) or not set(names) <= set(SIGNALS):
        raise ValueError(f"the inputs are {list(names)}; choose one or more of {', '.join(SIGNALS)}, each once")


class Wiring(NamedTuple):
    signal: NDArray[np.int64]  # (inputs,) into SIGNALS
    scale: NDArray[np.float64]  # (inputs,)
    mirror: bool
    max_voltage: float  # what an action of 1 asks for
    rate_filter: float  # 0 takes the rates as they are given

    @classmethod
    def of(cls, inputs: Mapping[str, float], mirror: bool, max_voltage: float, rate_filter: float | None) -> Self:
        signals = np.array([SIGNALS.index(name) for name in inputs], np.int64)
        return cls(signals, np.array(list(inputs.values()), np.float64), mirror, max_voltage, rate_filter or 0.0)


@inline
def _with_estimated_rates(weight: float, x: State, memory: NDArray[Any]) -> State:
    last, started = load_state(memory, 0, x.theta), load(memory, 4, 0, x.theta)
    theta_dot = estimate_rate(weight, x.theta, last.theta, last.theta_dot, started)
    alpha_dot = estimate_rate(weight, x.alpha, last.alpha, last.alpha_dot, started)
    x = State(x.theta, x.alpha, theta_dot, alpha_dot, x.sin, x.cos)
    store_state(memory, 0, x)
    store(memory, 4, 0, fill(started, 1.0))
    return x


@inline
def sense(wiring: Wiring, x: State, values: NDArray[Any]) -> None:
    """Write the inputs into `values` (values + MEMORY, 2 · lanes). The second half of a row is the mirror image."""
    if wiring.rate_filter:
        x = _with_estimated_rates(wiring.rate_filter, x, values[-MEMORY:])
    low = 0.5 - 0.5 * x.cos
    signals = (
        x.theta,
        wrap(x.alpha),
        x.theta_dot,
        x.alpha_dot,
        x.sin,
        x.cos,
        low * x.theta,
        low * x.theta_dot,
        low * x.alpha_dot,
    )
    for row in range(len(wiring.signal)):
        value = wiring.scale[row] * signals[wiring.signal[row]]
        store(values, row, 0, value)
        if wiring.mirror:
            store(values, row, values.shape[1] // 2, value if wiring.signal[row] == _COS else -value)


@inline
def command(wiring: Wiring, networks: Networks, index: int, values: NDArray[Any], column: int, like: Lanes) -> Lanes:
    """One network's action, as a share of the voltage limit.

    The plant is symmetric under (x, V) → (−x, −V). With `mirror` the action is ½ (f(x) − f(−x)), so what
    is learned on one side holds on the other, and upright at rest gets exactly 0 V.
    """
    image, output = column + values.shape[1] // 2, networks.outputs[index, 0]
    for side in range(2 if wiring.mirror else 1):
        propagate(networks, index, values, image if side else column, like)
    action = load(values, output, column, like)
    if wiring.mirror:
        action = 0.5 * (action - load(values, output, image, like))
    return clip(action, 1.0)
