"""What the page's script is told: the rows, the rigs, and which functions each pendulum runs."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from rip_env.controllers.flashed import FlashedLaw
from rip_env.controllers.guard import FAULTS
from rip_env.controllers.neural import Controller
from rip_env.controllers.traced import TracedController, only_balances
from rip_env.physics.drives import Stepper
from rip_env.physics.family import SPANS, Ratios
from rip_env.physics.plant import GRAVITY
from rip_env.physics.rig import ANY, Rig
from rip_env.physics.unknown import at_default_period, central_rig
from rip_env.playground.programs import SHARED, Physics, Programs, most_added_delay, stated_world
from rip_env.simulation.draws import world_of
from rip_env.simulation.episodes import Law
from rip_env.simulation.realism import Realism, stated_realism
from rip_env.simulation.scenarios import NEAR_HANGING, SCENARIOS

_OTHER_RIGS = 60
_MOST_TARGET = 1.0  # rad


def model_of(controllers: Mapping[str, TracedController], rig: Rig) -> tuple[dict[str, Any], list[str]]:
    """Data for JSON, and the sources of the functions that it names by their places."""
    programs = Programs()
    lanes = [_lane(programs, name, each, rig) for name, each in controllers.items()]
    model = {
        "rows": {name: programs.rows[name] for name in SHARED},
        "size": programs.rows.size,
        "lanes": lanes,
        "otherRigs": _other_rigs() if any("family" in lane["modes"] for lane in lanes) else [],
        "faults": list(FAULTS.values()),
        "unit": rig.motor.unit,
        "isStepper": isinstance(rig.motor, Stepper),
        "mostDelay": most_added_delay(rig),
        "mostTarget": min(_MOST_TARGET, 0.6 * (rig.hardware.arm_limit or math.inf)),
    }
    return model, programs.sources


def _lane(programs: Programs, name: str, controller: TracedController, rig: Rig) -> dict[str, Any]:
    rig, watched = at_default_period(rig) if controller.suits_any_rig else rig, controller.law.learned_fields

    def mode(law: Law, rig: Rig, realism: Realism | None) -> dict[str, Any]:
        physics = Physics.of(rig, realism)
        return {
            "push": programs.push(physics),
            "sense": programs.sense(physics),
            "control": programs.control(law, watched),
            "move": programs.move(physics),
            "limit": rig.command_limit,
            "stop": realism and realism.arm_limit,
            "rig": {
                "world": stated_world(rig, realism),
                "arm": rig.arm.length,
                "rod": 2 * rig.pendulum.center_of_mass,
                "text": "",
            },
        }

    modes = {
        "ideal": mode(controller.law.for_ideal_drive(), rig, None),
        "hardware": mode(FlashedLaw.of(controller), rig, stated_realism(rig)),
    }
    if isinstance(controller, Controller) and controller.suits_any_rig:
        central = central_rig()
        modes["family"] = mode(FlashedLaw.of(controller.on(central)), central, Realism.of(central, ANY))
    return {
        "name": name,
        "period": rig.period,
        "start": SCENARIOS["stabilize"] if only_balances(controller) else NEAR_HANGING,
        "learned": {field: programs.rows[f"law.{field}"] for field in watched},
        "modes": modes,
    }


def _other_rigs() -> list[dict[str, Any]]:
    """From the family, each drawn as a uniform rod."""
    central, rigs = central_rig(), []
    for places in np.random.default_rng(0).random((_OTHER_RIGS, len(SPANS))):
        ratios = Ratios.at(places)
        world = [float(f"{each:.5g}") for each in world_of(ratios, central.command_limit, central.period, 0)]
        length = GRAVITY / ratios.falling_rate**2  # of a simple pendulum that swings alike
        arm, rod = round(ratios.reach * length, 3), round(1.5 * length, 3)
        text = f"A pendulum of {100 * rod:.0f} cm on an arm of {100 * arm:.0f} cm: {ratios.describe()}."
        rigs.append({"world": world, "arm": arm, "rod": rod, "text": text})
    return rigs
