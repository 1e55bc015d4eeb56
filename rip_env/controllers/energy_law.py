"""The classical control law, compiled: energy pumping (Åström and Furuta, 2000) that hands over to a linear gain."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neuro.compiled.elementary import clip
from neuro.compiled.jit import inline, kernel
from neuro.compiled.lanes import Lanes, exceeds, fill, load, minimum, store, zeros
from neuro.compiled.threads import Threads
from rip_env.physics.dynamics import State, accelerations, flushed, load_state, step, wrap
from rip_env.physics.plant import Plant
from rip_env.simulation.scoring import BLOCK, TALLIES, Scores, count_step, hold_steps, new_tally, store_tally
from rip_env.task.scenarios import EPISODE_STEPS, energy_error

# A law is 13 numbers: the four gains K, then these. They have no units, so one guess suits any rig.
CATCH_ANGLE, CATCH_ENERGY, ARM_CLIP, PUMP, PUMP_LIMIT, SHARPNESS, SURPLUS, CENTRING, ARM_DAMPING = range(4, 13)
_KICK = 0.2  # tips the pumping one way, or it would never leave exactly hanging at rest


@inline
def _volts(model: Plant, laws: NDArray[Any], column: int, x: State) -> Lanes:
    def setting(row: int) -> Lanes:
        return load(laws, row, column, x.theta)

    alpha, energy, omega = wrap(x.alpha), energy_error(model, x), math.sqrt(model.G / model.B)
    # A far-off arm must not use up the voltage that the catch needs.
    balance = -(setting(0) * clip(x.theta, setting(ARM_CLIP)) + setting(1) * alpha)
    balance -= setting(2) * x.theta_dot + setting(3) * x.alpha_dot
    # dE/dt = C α̇ cos α · θ̈, so accelerating the arm along α̇ cos α adds energy.
    direction = clip(setting(SHARPNESS) * x.alpha_dot * x.cos * (1 / omega) + _KICK, 1.0)
    pump = clip(setting(PUMP) * (setting(SURPLUS) - energy), setting(PUMP_LIMIT)) * direction * (model.G / model.C)
    wanted = pump - setting(CENTRING) * omega**2 * x.theta - setting(ARM_DAMPING) * omega * x.theta_dot
    idle = accelerations(model, x, fill(alpha, 0.0))[0]
    swing = (wanted - idle) / (accelerations(model, x, fill(alpha, 1.0))[0] - idle)  # θ̈ is linear in volts
    caught = minimum(exceeds(setting(CATCH_ANGLE), abs(alpha)), exceeds(setting(CATCH_ENERGY), abs(energy)))
    return clip(caught * balance + (1.0 - caught) * swing, model.max_voltage)


@kernel
def act(model: Plant, law: NDArray[np.float64], states: NDArray[np.float64], volts: NDArray[np.float64]) -> None:
    """`law` is one column, and the others have one for each pendulum."""
    for i in range(states.shape[1]):
        store(volts, 0, i, _volts(model, law, 0, load_state(states, i, zeros(states, 1))))


def run_laws(
    plant: Plant,
    model: Plant,
    laws: NDArray[np.float64],
    starts: NDArray[np.float64],
    threads: Threads,
    dtype: DTypeLike = np.float64,
) -> Scores:
    """Each of `laws` (laws, 13), designed for `model`, on `plant` from each of `starts` (starts, 4)."""
    runs = len(laws) * len(starts)
    lanes = np.arange(-(-runs // BLOCK) * BLOCK) % runs
    settings, states = (a.T.astype(dtype, order="C") for a in (laws[lanes // len(starts)], starts[lanes % len(starts)]))
    totals = np.empty((TALLIES, len(lanes)), dtype)
    threads.split(lambda a, b: _run_blocks(plant, model, settings, states, a, b, totals), len(lanes) // BLOCK)
    return Scores.of(totals[:, :runs].reshape(TALLIES, len(laws), len(starts)))


@kernel
def _run_blocks(
    plant: Plant, model: Plant, laws: NDArray[Any], starts: NDArray[Any], first: int, stop: int, totals: NDArray[Any]
) -> None:
    zero, hold = zeros(starts, BLOCK), hold_steps(EPISODE_STEPS)
    for lane in range(first * BLOCK, stop * BLOCK, BLOCK):
        x, tally = load_state(starts, lane, zero), new_tally(zero)
        for t in range(EPISODE_STEPS):
            volts = _volts(model, laws, lane, x)
            x = flushed(step(plant, x, volts))
            tally = count_step(tally, plant, x, volts * (1 / model.max_voltage), t, t >= EPISODE_STEPS - hold)
        store_tally(totals, lane, tally, EPISODE_STEPS)
