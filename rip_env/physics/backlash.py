"""Play between the motor and the arm. The drive, its back-EMF and the dry friction are on the motor's side."""

from collections.abc import Callable
from typing import NamedTuple

from neuro.symbolic import Real, clip, is_zero, maximum, minimum
from rip_env.physics.dynamics import State
from rip_env.physics.plant import Plant

Integrator = Callable[[Plant, State, Real, Real], State]
_TINY = 1e-30


class Play(NamedTuple):
    """The motor's angle and rate, less the arm's."""

    angle: Real
    rate: Real


def step_with_play(
    integrator: Integrator, p: Plant, gap: Real, start: State, play: Play, command: Real, h: Real
) -> tuple[State, Play]:
    """Each side takes a step alone. An impulse between them, with no bounce, then keeps the play within ±gap/2."""
    inertia, damping = p.motor_inertia_share * p.A, p.motor_damping_share * p.arm_damping
    arm = p._replace(
        A=p.A - inertia,
        arm_damping=p.arm_damping - damping,
        arm_friction=0.0,
        sticks=p.sticks and not is_zero(p.pendulum_friction),
    )
    x = integrator(arm, start, 0.0, h)
    leverage = p.C * x.cos * (1 / p.B)
    arm_inertia = arm.A + p.B * x.sin * x.sin - leverage * p.C * x.cos  # with the pendulum free to turn

    # The back-EMF is taken at the step's middle, or later where the motor's own rate would then ring.
    drag = h * damping
    late = maximum(0.5, 1.0 - inertia / (drag + _TINY))
    momentum = (inertia - (1.0 - late) * drag) * (start.theta_dot + play.rate) + h * p.torque_per_unit * command

    def motor_rate(momentum: Real, carried: Real) -> Real:
        return (momentum - clip(momentum, h * p.arm_friction)) / (inertia + late * drag + carried)

    per_step = 1 / (h + _TINY)
    free = motor_rate(momentum, 0.0) - x.theta_dot
    rate = minimum(maximum(free, (-0.5 * gap - play.angle) * per_step), (0.5 * gap - play.angle) * per_step)
    kick = motor_rate(momentum + arm_inertia * (x.theta_dot + rate), arm_inertia) - rate - x.theta_dot
    theta, alpha = x.theta + 0.5 * h * kick, x.alpha + 0.5 * h * leverage * kick
    return State.of(theta, alpha, x.theta_dot + kick, x.alpha_dot + leverage * kick), Play(play.angle + h * rate, rate)
