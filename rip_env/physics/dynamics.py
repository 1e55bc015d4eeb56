"""The equations of motion and their integrators, as plain functions. Every simulation is traced from these."""

from typing import TYPE_CHECKING, NamedTuple

from neuro.symbolic import Memory, Real, clip, cos, is_zero, maximum, named, sign, sin

if TYPE_CHECKING:
    from rip_env.physics.plant import Plant

Pair = tuple[Real, Real]  # the arm's, and the pendulum's
_Slope = tuple[Real, Real, Real, Real]
_TINY = 1e-30  # makes 0/0 come out as 0


class State(NamedTuple):
    """Unwrapped angles and their rates, with sin α and cos α so that each is computed once."""

    theta: Real
    alpha: Real
    theta_dot: Real
    alpha_dot: Real
    sin: Real
    cos: Real

    @classmethod
    def of(cls, theta: Real, alpha: Real, theta_dot: Real, alpha_dot: Real) -> "State":
        sine, cosine = named("sin_pendulum", sin(alpha)), named("cos_pendulum", cos(alpha))
        return cls(theta, alpha, theta_dot, alpha_dot, sine, cosine)

    @classmethod
    def load(cls, memory: Memory) -> "State":
        return cls(*(memory[name] for name in cls._fields))

    def store(self, memory: Memory) -> None:
        for name, value in self._asdict().items():
            memory[name] = value


def _inertias(p: "Plant", x: State) -> Pair:
    """The arm's, and the coupling of the two joints."""
    inertia, coupling = p.A + p.B * x.sin * x.sin, p.C * x.cos
    return named("inertia", inertia, is_shown=False), named("coupling", coupling, is_shown=False)


def _momenta(p: "Plant", x: State) -> Pair:
    inertia, coupling = _inertias(p, x)
    return inertia * x.theta_dot - coupling * x.alpha_dot, p.B * x.alpha_dot - coupling * x.theta_dot


def _torques(p: "Plant", x: State, command: Real) -> Pair:
    """The right-hand sides, but for dry friction, of

    (A + B s²) θ̈ − C c α̈ = τ − b_arm θ̇ − k θ − f_arm − 2 B s c θ̇ α̇ − C s α̇²
       − C c θ̈ +   B α̈   = G s − b_pend α̇ − f_pend + B s c θ̇²
    """
    centrifugal = named("centrifugal", p.B * x.sin * x.cos * x.theta_dot, is_shown=False)
    arm = p.torque_per_unit * command - p.arm_damping * x.theta_dot - p.spring * x.theta
    arm = arm - (2.0 * centrifugal + p.C * x.sin * x.alpha_dot) * x.alpha_dot
    pendulum = p.G * x.sin - p.pendulum_damping * x.alpha_dot + centrifugal * x.theta_dot
    if not is_zero(p.tilt):  # it adds the potential tilt · (G s cos θ − m g r sin θ)
        arm = arm + p.tilt * (p.G * x.sin * sin(x.theta) + p.arm_weight * cos(x.theta))
        pendulum = pendulum - p.tilt * p.G * x.cos * cos(x.theta)
    return named("arm_torque", arm), named("pendulum_torque", pendulum)


def _beyond_holding(effort: Real, holding: Real) -> Real:
    return effort if is_zero(holding) else effort - clip(effort, holding)


def _against_friction(p: "Plant", x: State, arm: Real, pendulum: Real, holding: Pair) -> Pair:
    """Accelerations from torques, or rates from momenta, where each joint can cancel up to `holding` of its own.

    This is a quadratic programme in a box. With two unknowns, clipping one, the other, and the first again solves it.
    """
    inertia, coupling = _inertias(p, x)
    ratio = coupling * (1 / p.B)
    free = pendulum
    if not is_zero(holding[1]):
        free = pendulum - clip(pendulum + coupling / inertia * _beyond_holding(arm, holding[0]), holding[1])
    theta_ddot = _beyond_holding(arm + ratio * free, holding[0]) / (inertia - ratio * coupling)
    if all(map(is_zero, holding)):
        return theta_ddot, pendulum * (1 / p.B) + ratio * theta_ddot  # the same, in fewer steps after θ̈
    return theta_ddot, _beyond_holding(pendulum + coupling * theta_ddot, holding[1]) * (1 / p.B)


def _frictions(p: "Plant") -> Pair:
    return (p.arm_friction, p.pendulum_friction) if p.sticks else (0.0, 0.0)


def accelerations(p: "Plant", x: State, command: Real, start: State) -> Pair:
    """θ̈ and α̈. Each joint slides the way that it did at `start`, or sticks if it was at rest there."""
    arm, pendulum = _torques(p, x, command)
    arm_friction, pendulum_friction = _frictions(p)
    arm_sliding = arm_friction * sign(start.theta_dot)
    pendulum_sliding = pendulum_friction * sign(start.alpha_dot)
    holding = arm_friction - abs(arm_sliding), pendulum_friction - abs(pendulum_sliding)
    return _against_friction(p, x, arm - arm_sliding, pendulum - pendulum_sliding, holding)


def command_for(p: "Plant", x: State, theta_ddot: Real) -> Real:
    """The command that gives the arm this acceleration, leaving out the pendulum's dry friction."""
    arm, pendulum = _torques(p, x, 0.0)
    inertia, coupling = _inertias(p, x)
    torque = inertia * theta_ddot - coupling * (pendulum + coupling * theta_ddot) * (1 / p.B)
    return (torque - arm + p.arm_friction * sign(x.theta_dot)) * (1 / p.torque_per_unit)


def _ahead(x: State, h: Real, slope: _Slope) -> State:
    return State.of(*(value + h * rate for value, rate in zip(x[:4], slope, strict=True)))


def derivatives(p: "Plant", x: State, command: Real, start: State) -> _Slope:
    return x.theta_dot, x.alpha_dot, *accelerations(p, x, command, start)


def _runge_kutta(p: "Plant", x: State, command: Real, h: Real) -> State:
    k1 = derivatives(p, x, command, x)
    k2 = derivatives(p, _ahead(x, 0.5 * h, k1), command, x)
    k3 = derivatives(p, _ahead(x, 0.5 * h, k2), command, x)
    k4 = derivatives(p, _ahead(x, h, k3), command, x)
    theta, alpha, theta_dot, alpha_dot = (a + 2.0 * (b + c) + d for a, b, c, d in zip(k1, k2, k3, k4, strict=True))
    return _ahead(x, h / 6, (theta, alpha, theta_dot, alpha_dot))


def _time_since_stopping(before: Real, after: Real, h: Real) -> Real:
    overshoot = maximum(-sign(before) * after, 0.0)
    return h * overshoot / (overshoot + abs(before) + _TINY)


def _stop_joints(p: "Plant", start: State, x: State, h: Real) -> State:
    """Correct a step in which a joint's rate passed through 0, after which friction pushed it the wrong way.

    That impulse is taken back. Friction may then spend as much to keep the joint at rest, and reverses if it cannot.
    """
    arm_time = _time_since_stopping(start.theta_dot, x.theta_dot, h)
    pendulum_time = _time_since_stopping(start.alpha_dot, x.alpha_dot, h)
    arm, pendulum = _momenta(p, x)
    arm = arm + p.arm_friction * sign(start.theta_dot) * arm_time
    pendulum = pendulum + p.pendulum_friction * sign(start.alpha_dot) * pendulum_time
    holding = (  # a joint that is stuck has had the whole step
        p.arm_friction * (arm_time + h * (1.0 - abs(sign(x.theta_dot)))),
        p.pendulum_friction * (pendulum_time + h * (1.0 - abs(sign(x.alpha_dot)))),
    )
    theta_dot, alpha_dot = _against_friction(p, x, arm, pendulum, holding)
    half = 0.5 * maximum(arm_time, pendulum_time)
    theta = x.theta + half * (theta_dot - x.theta_dot)
    alpha = x.alpha + half * (alpha_dot - x.alpha_dot)
    return State.of(theta, alpha, theta_dot, alpha_dot)


def _excess_speed(p: "Plant", start: State, command: Real, h: Real) -> Real:
    """By how much this acceleration would take a stepper past its top speed."""
    speed = start.theta_dot + h * command
    return speed - clip(speed, maximum(abs(start.theta_dot), p.max_speed))


def integrate(p: "Plant", start: State, command: Real, h: Real) -> State:
    """One step of RK4, of h seconds, corrected where a joint stops or a stepper reaches its top speed."""
    if is_zero(p.max_speed):
        x = _runge_kutta(p, start, command, h)
    else:
        # RK4 gets the step's mean acceleration. The true one comes first and is then 0, which leads by this angle.
        excess = _excess_speed(p, start, command, h)
        lead = 0.5 * (h * command - excess) * abs(excess) / (abs(command) + _TINY)
        x = _runge_kutta(p, start, command - excess / (h + _TINY), h)
        x = State.of(x.theta + lead, x.alpha + lead * x.cos * (p.C / p.B), x.theta_dot, x.alpha_dot)
    return _stop_joints(p, start, x, h) if p.sticks else x


def midpoint(p: "Plant", start: State, command: Real, h: Real) -> State:
    """One step of Moreau's midpoint rule, which is of second order and has dry friction as impulses.

    M(q½) (v₁ − v₀) = h · torques(q½, (v₀ + v₁) / 2) is solved in two passes, with the arm's damping implicit.
    """
    if not is_zero(p.max_speed):
        command = command - _excess_speed(p, start, command, h) / (h + _TINY)
    half = 0.5 * h
    x = _ahead(start, half, (start.theta_dot, start.alpha_dot, 0.0, 0.0))
    arm_momentum, pendulum_momentum = _momenta(p, x)
    drag = half * p.arm_damping
    damped = p._replace(A=p.A + drag)
    arm_friction, pendulum_friction = _frictions(p)
    holding = h * arm_friction, h * pendulum_friction
    theta_dot, alpha_dot, mean = x.theta_dot, x.alpha_dot, x
    for _ in range(2):
        arm, pendulum = _torques(p, mean, command)
        arm = arm_momentum + h * arm + drag * theta_dot
        theta_dot, alpha_dot = _against_friction(damped, x, arm, pendulum_momentum + h * pendulum, holding)
        mean = x._replace(theta_dot=0.5 * (x.theta_dot + theta_dot), alpha_dot=0.5 * (x.alpha_dot + alpha_dot))
    return State.of(x.theta + half * theta_dot, x.alpha + half * alpha_dot, theta_dot, alpha_dot)


def tap(p: "Plant", x: State, rate: Real) -> State:
    """An impulse about the pendulum's pivot that adds `rate`. The arm recoils, since its own momentum is kept."""
    recoil = rate * p.C * x.cos / _inertias(p, x)[0]
    return x._replace(theta_dot=x.theta_dot + recoil, alpha_dot=x.alpha_dot + rate)
