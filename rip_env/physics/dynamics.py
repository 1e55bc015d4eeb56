"""The equations of motion and their integrator. Every simulation in the project inlines this one step."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from neuro.compiled.elementary import TAU, clip, sincos_turns
from neuro.compiled.jit import inline
from neuro.compiled.lanes import Lanes, exceeds, fill, floor, is_single, load, maximum, store
from rip_env.physics.plant import Plant

Pair = tuple[Lanes, Lanes]  # the arm's, and the pendulum's
_TINY = 1e-30  # makes 0/0 come out as 0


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
def _sign(x: Lanes) -> Lanes:
    return exceeds(x, 0.0) - exceeds(0.0, x)


@inline
def _torques(p: Plant, x: State, command: Lanes) -> Pair:
    """The right-hand sides, but for dry friction, of

    (A + B s²) θ̈ − C c α̈ = τ − b_arm θ̇ − k θ − f_arm − 2 B s c θ̇ α̇ − C s α̇²
       − C c θ̈ +   B α̈   = G s − b_pend α̇ − f_pend + B s c θ̇²
    """
    centrifugal = p.B * x.sin * x.cos * x.theta_dot
    arm = p.torque_per_unit * command - p.arm_damping * x.theta_dot - p.spring * x.theta
    arm -= (2.0 * centrifugal + p.C * x.sin * x.alpha_dot) * x.alpha_dot
    return arm, p.G * x.sin - p.pendulum_damping * x.alpha_dot + centrifugal * x.theta_dot


@inline
def _against_friction(p: Plant, x: State, arm: Lanes, pendulum: Lanes, holding: Pair) -> Pair:
    """Accelerations from torques, or rates from momenta, where each joint can cancel up to `holding` of its own.

    This is a quadratic programme in a box. With two unknowns, clipping one, the other, and the first again solves it.
    """
    inertia, coupling = p.A + p.B * x.sin * x.sin, p.C * x.cos
    ratio = coupling * (1 / p.B)
    free = pendulum
    if p.pendulum_friction:
        free -= clip(pendulum + coupling / inertia * (arm - clip(arm, holding[0])), holding[1])
    arm += ratio * free
    arm -= clip(arm, holding[0])
    inertia -= ratio * coupling
    theta_ddot = arm * (1 / inertia) if is_single(arm) else arm / inertia  # the reciprocal need not wait for the torque
    pendulum += coupling * theta_ddot
    if p.pendulum_friction:
        pendulum -= clip(pendulum, holding[1])
    return theta_ddot, pendulum * (1 / p.B)


@inline
def accelerations(p: Plant, x: State, command: Lanes, start: State) -> Pair:
    """θ̈ and α̈. Each joint slides the way that it did at `start`, or sticks if it was at rest there."""
    arm, pendulum = _torques(p, x, command)
    if p.sticks:
        sliding = p.arm_friction * _sign(start.theta_dot), p.pendulum_friction * _sign(start.alpha_dot)
        holding = p.arm_friction - abs(sliding[0]), p.pendulum_friction - abs(sliding[1])
        return _against_friction(p, x, arm - sliding[0], pendulum - sliding[1], holding)
    coupling = p.C * x.cos
    ratio = coupling * (1 / p.B)
    theta_ddot = (arm + ratio * pendulum) / (p.A + p.B * x.sin * x.sin - ratio * coupling)
    return theta_ddot, pendulum * (1 / p.B) + ratio * theta_ddot


@inline
def command_for(p: Plant, x: State, theta_ddot: Lanes) -> Lanes:
    """The command that gives the arm this acceleration, leaving out the pendulum's dry friction."""
    (arm, pendulum), coupling = _torques(p, x, fill(theta_ddot, 0.0)), p.C * x.cos
    torque = (p.A + p.B * x.sin * x.sin) * theta_ddot - coupling * (pendulum + coupling * theta_ddot) * (1 / p.B)
    return (torque - arm + p.arm_friction * _sign(x.theta_dot)) * (1 / p.torque_per_unit)


@inline
def _ahead(x: State, h: Lanes | float, slope: tuple[Lanes, Lanes, Lanes, Lanes]) -> State:
    return make_state(
        x.theta + h * slope[0], x.alpha + h * slope[1], x.theta_dot + h * slope[2], x.alpha_dot + h * slope[3]
    )


@inline
def _slope(p: Plant, x: State, command: Lanes, start: State) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    theta_ddot, alpha_ddot = accelerations(p, x, command, start)
    return x.theta_dot, x.alpha_dot, theta_ddot, alpha_ddot


@inline
def _runge_kutta(p: Plant, x: State, command: Lanes, h: Lanes | float) -> State:
    k1 = _slope(p, x, command, x)
    k2 = _slope(p, _ahead(x, h / 2, k1), command, x)
    k3 = _slope(p, _ahead(x, h / 2, k2), command, x)
    k4 = _slope(p, _ahead(x, h, k3), command, x)
    total = (
        k1[0] + 2.0 * (k2[0] + k3[0]) + k4[0],
        k1[1] + 2.0 * (k2[1] + k3[1]) + k4[1],
        k1[2] + 2.0 * (k2[2] + k3[2]) + k4[2],
        k1[3] + 2.0 * (k2[3] + k3[3]) + k4[3],
    )
    return _ahead(x, h / 6, total)


@inline
def _time_since_stopping(before: Lanes, after: Lanes, h: Lanes | float) -> Lanes:
    overshoot = maximum(-_sign(before) * after, 0.0)
    return h * overshoot / (overshoot + abs(before) + _TINY)


@inline
def _stop_joints(p: Plant, start: State, x: State, h: Lanes | float) -> State:
    """Correct a step in which a joint's rate passed through 0, after which friction pushed it the wrong way.

    That impulse is taken back. Friction may then spend as much to keep the joint at rest, and reverses if it cannot.
    """
    arm_time = _time_since_stopping(start.theta_dot, x.theta_dot, h)
    pendulum_time = _time_since_stopping(start.alpha_dot, x.alpha_dot, h)
    arm = (p.A + p.B * x.sin * x.sin) * x.theta_dot - p.C * x.cos * x.alpha_dot
    pendulum = p.B * x.alpha_dot - p.C * x.cos * x.theta_dot
    arm += p.arm_friction * _sign(start.theta_dot) * arm_time
    pendulum += p.pendulum_friction * _sign(start.alpha_dot) * pendulum_time
    holding = (  # a joint that is stuck has had the whole step
        p.arm_friction * (arm_time + h * (1.0 - abs(_sign(x.theta_dot)))),
        p.pendulum_friction * (pendulum_time + h * (1.0 - abs(_sign(x.alpha_dot)))),
    )
    theta_dot, alpha_dot = _against_friction(p, x, arm, pendulum, holding)
    half = 0.5 * maximum(arm_time, pendulum_time)
    theta, alpha = x.theta + half * (theta_dot - x.theta_dot), x.alpha + half * (alpha_dot - x.alpha_dot)
    return make_state(theta, alpha, theta_dot, alpha_dot)


@inline
def integrate(p: Plant, start: State, command: Lanes, h: Lanes | float) -> State:
    """One step of RK4, of h seconds, corrected where a joint stops or a stepper reaches its top speed."""
    lead = fill(command, 0.0)
    if p.max_speed:
        # RK4 gets the step's mean acceleration. The true one comes first and is then 0, which leads by this angle.
        speed = start.theta_dot + h * command
        excess = speed - clip(speed, maximum(abs(start.theta_dot), p.max_speed))
        lead = 0.5 * (h * command - excess) * abs(excess) / (abs(command) + _TINY)
        command -= excess / (h + _TINY)
    x = _runge_kutta(p, start, command, h)
    if p.max_speed:
        x = make_state(x.theta + lead, x.alpha + lead * x.cos * (p.C / p.B), x.theta_dot, x.alpha_dot)
    return _stop_joints(p, start, x, h) if p.sticks else x


@inline
def midpoint(p: Plant, start: State, command: Lanes, h: Lanes | float) -> State:
    """One step of Moreau's midpoint rule, which is of second order and has dry friction as impulses.

    M(q½) (v₁ − v₀) = h · torques(q½, (v₀ + v₁) / 2) is solved in two passes, with the arm's damping implicit.
    """
    if p.max_speed:
        speed = clip(start.theta_dot + h * command, maximum(abs(start.theta_dot), p.max_speed))
        command = (speed - start.theta_dot) / (h + _TINY)
    half = 0.5 * h
    x = _ahead(start, half, (start.theta_dot, start.alpha_dot, fill(command, 0.0), fill(command, 0.0)))
    arm_momentum = (p.A + p.B * x.sin * x.sin) * x.theta_dot - p.C * x.cos * x.alpha_dot
    pendulum_momentum = p.B * x.alpha_dot - p.C * x.cos * x.theta_dot
    drag = half * p.arm_damping
    damped = Plant(p.A + drag, *p[1:])  # type: ignore[arg-type]
    holding = h * p.arm_friction, h * p.pendulum_friction
    theta_dot, alpha_dot = x.theta_dot, x.alpha_dot
    for _ in range(2):
        mean = State(x.theta, x.alpha, 0.5 * (x.theta_dot + theta_dot), 0.5 * (x.alpha_dot + alpha_dot), x.sin, x.cos)
        arm, pendulum = _torques(p, mean, command)
        arm = arm_momentum + h * arm + drag * theta_dot
        theta_dot, alpha_dot = _against_friction(damped, x, arm, pendulum_momentum + h * pendulum, holding)
    return make_state(x.theta + half * theta_dot, x.alpha + half * alpha_dot, theta_dot, alpha_dot)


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
