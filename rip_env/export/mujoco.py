"""A rig as a MuJoCo model, with the coefficients that our own simulator takes."""

import jinja2

from neuro.errors import InputError
from neuro.io.files import PathLike
from neuro.io.outputs import write_derived
from rip_env.physics.drives import Stepper
from rip_env.physics.plant import GRAVITY, Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.scenarios import SCENARIOS

_LEAST_INERTIA = 1e-9  # of B: MuJoCo takes no moment of 0, which a thin rod has about its length


def left_out(rig: Rig) -> list[str]:
    """What the rig's file has, and the model does not."""
    table, stepper = rig.hardware, rig.motor if isinstance(rig.motor, Stepper) else None
    parts = {
        "the delay": rig.delay,
        "the encoders' steps": table.encoder_counts or table.arm_counts or table.pendulum_counts or stepper,
        "the sensors' noise": table.angle_noise,
        "the dead zone": table.dead_zone,
        "the backlash": table.backlash,
        'the end stops (set limited="true" on the arm\'s joint)': table.arm_limit,
        "the stepper's top speed": stepper,
        "the stepper's stall": stepper and stepper.max_torque,
    }
    return [name for name, size in parts.items() if size]


def describe(rig: Rig) -> list[str]:
    plant = Plant.of(rig)
    lines = [
        f"Its qpos is the arm's angle and the pendulum's, which is 0 upright. Its ctrl is in {rig.motor.unit}.",
        f"Hold each command for {plant.substeps} step(s), which is the period of {rig.period:g} s.",
    ]
    if missing := left_out(rig):
        lines.append(f"It leaves out {', '.join(missing)}.")
    if plant.sticks:
        lines.append("MuJoCo's dry friction is soft, so a joint creeps where ours sticks.")
    return lines


def write_model(rig: Rig, path: PathLike, overwrite: bool) -> None:
    if rig.is_unknown:
        raise InputError(f"the arm and the pendulum of rig {rig.name} are not known; name a rig that has them")
    plant = Plant.of(rig)
    least = _LEAST_INERTIA * plant.B
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("rip_env.export"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
    )
    text = templates.get_template("rig.xml.jinja").render(
        rig=rig,
        plant=plant,
        notes=describe(rig),
        gravity=GRAVITY,
        scenarios=SCENARIOS,
        arm_inertia=plant.A - rig.pendulum.mass * rig.arm.length**2,
        pendulum_inertia=max(rig.pendulum.inertia_about_com, least),
        least_inertia=least,
        size=round(max(rig.arm.length, 2 * rig.pendulum.center_of_mass), 6),
    )
    write_derived(path, text, overwrite)
