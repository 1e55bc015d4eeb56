"""A controller's gains at its rest, and what they leave out."""

import math
from typing import NamedTuple

from neuro.network.equations import node_names
from rip_env.controllers.equations import shown_network
from rip_env.controllers.neural import Controller
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.linear_loop import Gains
from rip_env.training.baselines import LQR

_FARTHEST = math.pi  # rad from the target, at which the arm may rest


class Linearized(NamedTuple):
    gains: Gains
    rests: bool  # whether upright is a rest of the loop at all
    corners: tuple[str, ...] = ()  # the nodes that rest on one
    arm: float = 0.0  # rad from the target, at that rest


def linearized(controller: Controller | LQR, rig: Rig) -> Linearized:
    if isinstance(controller, LQR):
        return Linearized(controller.law.gains(), True)
    arm = 0.0 if controller.mirror else _resting_arm(controller, rig)
    rest = arm or 0.0, _holding(controller, rig, arm or 0.0)
    # The nodes that count, by the names that the equations give them.
    network = shown_network(controller)
    shown = controller.law.with_network(network).linearization(*rest)
    named = zip(node_names(network, ["total"]), network.numbered, strict=True)
    corners = tuple(f"{name} ({node.activation})" for name, (value, node) in named if shown.cornered[0, value])
    return Linearized(controller.law.gains(*rest), arm is not None and bool(shown.rests.all()), corners, rest[0])


def _holding(controller: Controller, rig: Rig, arm: float) -> float:
    """The action that holds the arm there against the cable's spring."""
    plant = Plant.of(rig)
    return plant.spring * arm / plant.torque_per_unit / controller.rig.command_limit


def _resting_arm(controller: Controller, rig: Rig) -> float | None:
    """Without a mirror, a bias moves the arm until its angle cancels it. The rest that is nearest to the target."""

    from scipy.optimize import brentq  # which is slow to import

    def surplus(arm: float) -> float:
        action = _holding(controller, rig, arm)
        output = controller.law.linearization(arm, action).values[0, controller.network.outputs[0]]
        return controller.output_scale * output - action

    centre = surplus(0.0)
    for halvings in range(8, -1, -1):
        for end in (_FARTHEST / 2**halvings, -_FARTHEST / 2**halvings):
            if centre * surplus(end) <= 0:
                return brentq(surplus, 0.0, end)
    return None
