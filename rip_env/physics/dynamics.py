"""The equations of motion and their integrator. Every simulation in the project inlines this one step."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from neuro.compiled.elementary import TAU, clip, sincos_turns
from neuro.compiled.jit import inline
from neuro.compiled.lanes import Lanes, floor, is_single, load, store
from rip_env.physics.plant import Plant


class State(NamedTuple):
    """Unwrapped angles and their rates, with sin α and cos α so that each is computed once."""

    theta: Lanes
    alpha: Lanes
    theta_dot: Lanes
    alpha_dot: Lanes
    sin: Lanes
    cos: Lanes


@inline
def make_state(theta: Lanes, alpha: Lanes, theta_dot: Lanes, alpha_dot: Lanes) -> State:
    sin, cos = sincos_turns(alpha * (1 / TAU))
    return State(theta, alpha, theta_dot, alpha_dot, sin, cos)


@inline
def load_state(states: NDArray[Any], column: int, template: Lanes) -> State:
    """From a (4, lanes) array."""
    theta, alpha = load(states, 0, column, template), load(states, 1, column, template)
    return make_state(theta, alpha, load(states, 2, column, template), load(states, 3, column, template))


@inline
def store_state(states: NDArray[Any], column: int, x: State) -> None:
    for row in range(4):
        store(states, row, column, x[row])


@inline
def wrap(angle: Lanes) -> Lanes:
    """Into [−π, π)."""
    return angle - TAU * floor(angle * (1 / TAU) + 0.5)


@inline
def accelerations(p: Plant, x: State, command: Lanes) -> tuple[Lanes, Lanes]:
    """θ̈ and α̈ from

    (A + B s²) θ̈ − C c α̈ = τ − b_arm θ̇ − k θ − f_arm − 2 B s c θ̇ α̇ − C s α̇²
       − C c θ̈ +   B α̈   = G s − b_pend α̇ − f_pend + B s c θ̇²
    """
    coupling = p.C * x.cos
    centrifugal = p.B * x.sin * x.cos * x.theta_dot
    arm = p.torque_per_unit * command - p.arm_damping * x.theta_dot - p.spring * x.theta
    arm -= (2.0 * centrifugal + p.C * x.sin * x.alpha_dot) * x.alpha_dot
    pendulum = p.G * x.sin - p.pendulum_damping * x.alpha_dot + centrifugal * x.theta_dot
    if p.arm_friction + p.pendulum_friction > 0:
        arm -= clip(p.arm_friction_slope * x.theta_dot, p.arm_friction)
        pendulum -= clip(p.pendulum_friction_slope * x.alpha_dot, p.pendulum_friction)
    ratio = coupling * (1 / p.B)
    theta_ddot = (arm + ratio * pendulum) / (p.A + p.B * x.sin * x.sin - ratio * coupling)
    return theta_ddot, pendulum * (1 / p.B) + ratio * theta_ddot


@inline
def _ahead(x: State, h: float, slope: tuple[Lanes, Lanes, Lanes, Lanes]) -> State:
    return make_state(
        x.theta + h * slope[0], x.alpha + h * slope[1], x.theta_dot + h * slope[2], x.alpha_dot + h * slope[3]
    )


@inline
def _slope(p: Plant, x: State, command: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    theta_ddot, alpha_ddot = accelerations(p, x, command)
    return x.theta_dot, x.alpha_dot, theta_ddot, alpha_ddot


@inline
def integrate(p: Plant, x: State, command: Lanes, h: float) -> State:
    """One step of RK4, of h seconds."""
    k1 = _slope(p, x, command)
    k2 = _slope(p, _ahead(x, h / 2, k1), command)
    k3 = _slope(p, _ahead(x, h / 2, k2), command)
    k4 = _slope(p, _ahead(x, h, k3), command)
    total = (
        k1[0] + 2.0 * (k2[0] + k3[0]) + k4[0],
        k1[1] + 2.0 * (k2[1] + k3[1]) + k4[1],
        k1[2] + 2.0 * (k2[2] + k3[2]) + k4[2],
        k1[3] + 2.0 * (k2[3] + k3[3]) + k4[3],
    )
    return _ahead(x, h / 6, total)


@inline
def step(p: Plant, x: State, command: Lanes) -> State:
    """One period with the command, clipped to its limit, held."""
    command = clip(command, p.command_limit)
    for _ in range(p.substeps):
        x = integrate(p, x, command, p.period / p.substeps)
    return x


@inline
def tap(p: Plant, x: State, rate: Lanes) -> State:
    """An impulse about the pendulum's pivot that adds `rate`. The arm recoils, since its own momentum is kept."""
    recoil = rate * p.C * x.cos / (p.A + p.B * x.sin * x.sin)
    return State(x.theta, x.alpha, x.theta_dot + recoil, x.alpha_dot + rate, x.sin, x.cos)


@inline
def flushed(x: State) -> State:
    """In float32, round away less than 1e-10: a perfect balance would decay to subnormal floats, which are slow."""
    if not is_single(x.theta):
        return x
    q = 2.0**-10
    return State((x.theta + q) - q, (x.alpha + q) - q, (x.theta_dot + q) - q, (x.alpha_dot + q) - q, x.sin, x.cos)
