"""The lowest four-scenario cost that planned voltages are known to reach on `qube-servo-2`.

python benchmarks/optimum.py [--seed 0]

Each scenario is planned on its own, in three stages:

1. Several CMA-ES searches each look for coarse voltages that bring the pendulum to where an LQR can catch it.
2. Iterative LQR (iLQR) refines each search's result, with one free voltage for every step.
3. `rip_env.simulate` scores the best plan over the whole 10 s, with feedback, since upright is unstable.

Both optimisers are local, so the result is an upper bound on the true optimum. Arrays of states have (θ, α, θ̇, α̇) on
their last axis, and time on their first.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from equations import slope
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

import rip_env
from neuro import Evaluation
from neuro.cma import CMA

Floats = NDArray[np.float64]

RIG = rip_env.load_rig("qube-servo-2")
MAX_VOLTS = RIG.motor.max_voltage
SCENARIOS = ("stabilize", "stabilize-arm", "swing-up", "swing-up-arm")
PERIOD = 0.01  # s
WEIGHTS = PERIOD / np.array([np.pi, np.pi, 30, 30])  # of each state variable's size in a step's cost
HORIZON = 160  # steps that are planned; the LQR holds the pendulum after them
FINAL_WEIGHT = 20  # the plan's last state counts as this many steps, since it stands for the rest of the episode
CATCH_ANGLE = 0.5  # rad from upright, within which the LQR acts

SEARCHES, SAMPLES, GENERATIONS = 16, 48, 80
KNOTS, KNOT_STEPS = 16, 6  # a coarse plan is this many voltages, each held for this many steps

SMOOTHINGS = (0.1, 0.03, 0.01, 3e-3, 1e-3, 1e-4)  # iLQR sees |x| as √(x² + smoothing²), ever sharper
CYCLES = 15  # through the dampings, for each smoothing
STEP_SIZES = np.array([0, 0.01, 0.03, 0.1, 0.25, 0.5, 1, 2])  # with 0, a plan never gets worse
# The cost put on a squared change of voltage. Light damping moves fast, and heavy damping frees a plan that has stalled
# against the voltage limit.
DAMPINGS = (1e-7, 1e-6, 1e-5, 1e-4)


def step(states: Floats, volts: Floats) -> Floats:
    """One period of RK4."""
    x = np.moveaxis(states, -1, 0)
    k1 = np.array(slope(x, 0, RIG, volts))
    k2 = np.array(slope(x + PERIOD / 2 * k1, 0, RIG, volts))
    k3 = np.array(slope(x + PERIOD / 2 * k2, 0, RIG, volts))
    k4 = np.array(slope(x + PERIOD * k3, 0, RIG, volts))
    return np.moveaxis(x + PERIOD / 6 * (k1 + 2 * k2 + 2 * k3 + k4), 0, -1)


def wrapped(states: ArrayLike) -> Floats:
    """A copy with α in [−π, π)."""
    errors = np.array(states, np.float64)
    errors[..., 1] = (errors[..., 1] + np.pi) % (2 * np.pi) - np.pi
    return errors


def roll_out(starts: Floats, law: Callable[[int, Floats], Floats]) -> tuple[Floats, Floats]:
    """The states (HORIZON + 1, ..., 4) and the voltages (HORIZON, ...) under `law(step number, states)`."""
    states, volts = [starts], []
    for now in range(HORIZON):
        volts.append(law(now, states[-1]).clip(-MAX_VOLTS, MAX_VOLTS))
        states.append(step(states[-1], volts[-1]))
    return np.array(states), np.array(volts)


def cost(states: Floats, smoothing: float = 0) -> Floats:
    """The cost of each run."""
    steps = np.sqrt(wrapped(states[1:]) ** 2 + smoothing**2) @ WEIGHTS
    return steps[:-1].sum(axis=0) + FINAL_WEIGHT * steps[-1]


def search(start: Floats, gain: Floats, seed: int) -> tuple[Floats, Floats]:
    """The states and voltages of each CMA-ES search's best run. The searches are simulated side by side."""

    def run(knots: Floats) -> tuple[Floats, Floats]:
        def law(now: int, states: Floats) -> Floats:
            errors = wrapped(states)
            planned = MAX_VOLTS * knots[..., min(now // KNOT_STEPS, KNOTS - 1)]
            return np.where(np.abs(errors[..., 1]) < CATCH_ANGLE, -errors @ gain, planned)

        return roll_out(np.broadcast_to(start, (*knots.shape[:-1], 4)), law)

    searches = [CMA(np.zeros(KNOTS), 0.7, SAMPLES, own) for own in np.random.SeedSequence(seed).spawn(SEARCHES)]
    best, best_costs = np.zeros((SEARCHES, KNOTS)), np.full(SEARCHES, np.inf)
    for _ in range(GENERATIONS):
        knots = np.array([each.ask() for each in searches])
        costs = cost(run(knots)[0])
        for index, each in enumerate(searches):
            each.tell(Evaluation(costs[index]))
            if costs[index].min() < best_costs[index]:
                best[index], best_costs[index] = knots[index, costs[index].argmin()], costs[index].min()
    return run(best)


def jacobians(states: Floats, volts: Floats, nudge: float = 1e-6) -> Floats:
    """(HORIZON, plans, 4, 5): the derivatives of each step by its state and its voltage, from finite differences."""
    nudged = np.concatenate([states[:-1], volts[..., None]], axis=-1)[..., None, :] + nudge * np.eye(5)
    return ((step(nudged[..., :4], nudged[..., 4]) - states[1:, :, None]) / nudge).mT


def backward_pass(states: Floats, volts: Floats, smoothing: float, damping: float) -> tuple[Floats, Floats]:
    """Each step's change of voltage (HORIZON, plans), and its feedback gain (HORIZON, plans, 4).

    Each √(x² + smoothing²) is modelled by the parabola that touches it from above, as in reweighted least squares.
    """
    errors = wrapped(states[1:])
    curvatures = WEIGHTS / np.sqrt(errors**2 + smoothing**2)
    curvatures[-1] *= FINAL_WEIGHT
    derivatives = jacobians(states, volts)
    changes, gains = np.zeros_like(volts), np.zeros_like(errors)
    gradient, hessian = np.zeros_like(errors[0]), np.zeros((volts.shape[1], 4, 4))  # of the cost still to come
    for now in reversed(range(HORIZON)):
        F = derivatives[now]
        q = np.einsum("pij,pi->pj", F, gradient + curvatures[now] * errors[now])
        Q = F.mT @ (hessian + curvatures[now, :, None] * np.eye(4)) @ F
        q_x, q_u, Q_xx, Q_xu, Q_uu = q[:, :4], q[:, 4], Q[:, :4, :4], Q[:, :4, 4], Q[:, 4, 4] + damping
        wanted = volts[now] - q_u / Q_uu
        changes[now] = wanted.clip(-MAX_VOLTS, MAX_VOLTS) - volts[now]
        gains[now] = -Q_xu * ((np.abs(wanted) < MAX_VOLTS) / Q_uu)[:, None]  # a saturated motor gives no feedback
        gradient = q_x + Q_xu * changes[now, :, None]
        hessian = Q_xx + Q_xu[:, :, None] * gains[now, :, None]
        hessian = (hessian + hessian.mT) / 2
    return changes, gains


def improve(states: Floats, volts: Floats, smoothing: float, damping: float) -> tuple[Floats, Floats]:
    """One iteration of iLQR on every plan. Each plan takes the step size that suits it best."""
    changes, gains = backward_pass(states, volts, smoothing, damping)

    def law(now: int, tried: Floats) -> Floats:
        return volts[now] + STEP_SIZES[:, None] * changes[now] + ((tried - states[now]) * gains[now]).sum(axis=-1)

    new_states, new_volts = roll_out(np.broadcast_to(states[0], (len(STEP_SIZES), *states[0].shape)), law)
    best, plans = np.nanargmin(cost(new_states, smoothing), axis=0), np.arange(volts.shape[1])
    return new_states[:, best, plans], new_volts[:, best, plans]


@dataclass
class Tracker:
    """A controller that plays a plan, corrects deviations from it near upright, and is a plain LQR after it."""

    states: Floats
    volts: Floats
    gain: Floats
    now: int = 0

    def reset(self) -> None:
        self.now = 0

    def act(self, state: ArrayLike) -> float:
        target, volts = (self.states[self.now], self.volts[self.now]) if self.now < HORIZON else (np.zeros(4), 0.0)
        self.now += 1
        near_upright = abs(wrapped(target)[1]) < CATCH_ANGLE
        return float(volts - near_upright * wrapped(state - target) @ self.gain)


def plan(scenario: str, lqr: rip_env.LQR, seed: int) -> Tracker:
    states, volts = search(rip_env.simulate(lqr, RIG, scenario).states[0], lqr.gain, seed)
    for smoothing in SMOOTHINGS:
        for damping in DAMPINGS * CYCLES:
            states, volts = improve(states, volts, smoothing, damping)
    best = cost(states).argmin()
    return Tracker(states[:, best], volts[:, best], lqr.gain)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    began, lqr, total = time.perf_counter(), rip_env.LQR(RIG), 0.0
    print("scenario | planned cost | simulated cost | solved and quiet")
    for scenario in SCENARIOS:
        tracker = plan(scenario, lqr, seed)
        run = rip_env.simulate(tracker, RIG, scenario)
        total += run.cost
        print(f"{scenario} | {cost(tracker.states):.4f} | {run.cost:.4f} | {run.solved and run.quiet}", flush=True)
    print(f"four-scenario cost: {total:.4f}, in {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
