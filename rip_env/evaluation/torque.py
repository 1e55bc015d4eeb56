"""The torque that a controller asks of a stepper, where the rig's file does not say how much there is."""

import numpy as np

from rip_env.controllers import Actor
from rip_env.controllers.traced import only_balances
from rip_env.evaluation.trajectory import simulate
from rip_env.physics.drives import Stepper
from rip_env.physics.dynamics import State
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.world import Load

_RUNS = 4


def unchecked_torque(actor: Actor, rig: Rig, uncertainty: str) -> str | None:
    """Say what the trials took for granted. None for any other rig."""
    if not isinstance(rig.motor, Stepper) or rig.motor.max_torque:
        return None
    start, load, plant = "stabilize" if only_balances(actor) else "swing-up", Load.of(rig), Plant.of(rig)
    runs = [simulate(actor, rig, start, realism=uncertainty, seed=seed) for seed in range(_RUNS)]
    states, commands = np.vstack([run.states for run in runs]), np.hstack([run.volts for run in runs])
    torque = np.nanmax(np.abs(load.torque(plant, State.of(*states.T), commands)))
    own = (
        "" if rig.arm.inertia_about_axis else f", plus {np.nanmax(np.abs(commands)):.3g} rad/s² times the arm's inertia"
    )
    return f"The stepper's torque was not checked, since the rig has no max_torque. It needs {torque:.2g} Nm{own}"
