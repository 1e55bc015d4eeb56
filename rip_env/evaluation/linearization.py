"""A controller's gains at its rest, and what they leave out."""

import math
from typing import NamedTuple

from rip_env.controllers.equations import effective_law
from rip_env.controllers.neural import Controller
from rip_env.controllers.traced import TracedController
from rip_env.evaluation.adaptation import Learning, learning_of
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.linear_loop import ControlLaw, Gains, Rest, Upright

_FARTHEST = math.pi  # rad from the target, at which the arm may rest
_SETTLING = 30  # steps
_NO_COMMAND = 1e-9  # of the limit


class Linearized(NamedTuple):
    gains: Gains
    rests: bool  # whether upright is a rest of the loop at all
    corners: tuple[str, ...] = ()  # the nodes that rest on one
    arm: float = 0.0  # rad from the target, at that rest
    learning: Learning | None = None  # the swing-up after which an adaptive controller was linearised


def linearized(controller: TracedController, rig: Rig) -> Linearized:
    if not isinstance(controller, Controller):
        return _of_any_law(controller.law, rig)
    learning = learning_of(controller, rig) if controller.law.adapts else None
    # Only the nodes that count, by the names that the equations give them.
    law = learning.settled if learning else effective_law(controller.law)
    upright, topology = Upright(law), law.networks.topology
    upright.rest(settling=_SETTLING)
    arm = 0.0 if controller.mirror else _resting_arm(upright, rig)
    rest = upright.rest(arm or 0.0, _holding(rig, arm or 0.0), with_corners=True)
    nodes = zip(topology.node_names(["total"]), topology.nodes, strict=True)
    names = {symbol.name for symbol in rest.corners}
    corners = tuple(f"{name} ({node.activation})" for name, node in nodes if f"{name}_{node.activation}" in names)
    return Linearized(rest.gains, arm is not None and rest.is_found, corners, arm or 0.0, learning)


def _of_any_law(law: ControlLaw, rig: Rig) -> Linearized:
    centred = Upright(law).rest(settling=_SETTLING, with_corners=True)
    if abs(centred.command.item()) < _NO_COMMAND * rig.command_limit:
        return Linearized(centred.gains, centred.is_found, _jumps(centred))
    arm = _resting_arm(Upright(law), rig)
    rest = Upright(law).rest(arm or 0.0, _holding(rig, arm or 0.0), _SETTLING, with_corners=True)
    return Linearized(rest.gains, arm is not None and rest.is_found, _jumps(rest), arm or 0.0)


def _jumps(rest: Rest) -> tuple[str, ...]:
    """A size, as in |α| < 0.4, has a corner at 0 that changes nothing, and so has atan2's first guess."""
    kinds = (each.detail.name if each.operation == "call" else each.operation for each in rest.corners)
    return tuple(kind for kind in kinds if kind not in ("abs", "beyond", "atan2"))


def _holding(rig: Rig, arm: float) -> float:
    """The command that holds the arm there against the cable's spring."""
    plant = Plant.of(rig)
    return plant.spring * arm / plant.torque_per_unit


def _resting_arm(upright: Upright, rig: Rig) -> float | None:
    """Without a mirror, a bias moves the arm until its angle cancels it. The rest that is nearest to the target."""
    from scipy.optimize import brentq  # few controllers need it, and it is slow to import

    def surplus(arm: float) -> float:
        command = _holding(rig, arm)
        return upright.rest(arm, command).command.item() - command

    centre = surplus(0.0)
    for halvings in range(8, -1, -1):
        for end in (_FARTHEST / 2**halvings, -_FARTHEST / 2**halvings):
            if centre * surplus(end) <= 0:
                return brentq(surplus, 0.0, end)
    return None
