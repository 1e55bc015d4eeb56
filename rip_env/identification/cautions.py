"""What a user should know about a fit that was accepted."""

import math

from neuro.errors import InputError
from rip_env.identification.enough import RECORD_NEXT
from rip_env.identification.logs import Log
from rip_env.identification.model import Model, of_one_size
from rip_env.physics.drives import Stepper
from rip_env.physics.linear import check_motor
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig


def cautions(rig: Rig, start: Rig, model: Model, logs: list[Log]) -> list[str]:
    notes, unit = [], rig.motor.unit
    if model.delay < 0:
        notes.append(
            f"The motor leads the logged command by {-1000 * model.delay:.1f} ms, as when a row holds the command "
            "before it. The fit allows for that, and the rig keeps the start's delay."
        )
    for log, gain, lean, bias in zip(logs, model.gain, model.lean, model.bias, strict=True):
        if abs(lean) > 0.01 and log.visits_upright:
            notes.append(f"{log.source}: the pendulum reads {lean:.3f} rad at upright, after its sign and zero.")
        if not log.peak:
            notes.append(f"{log.source}: the motor is off, so this log shows the pendulum and not the drive.")
        elif abs(bias) > 0.02 * rig.command_limit:
            notes.append(
                f"{log.source}: a steady pull worth {bias:.2f} {unit} acts on the arm; a rig file cannot hold it."
            )
        if abs(gain - 1) > 0.01:
            notes.append(f"{log.source}: the arm accelerates {gain:.3f} times as fast as asked; check motor.steps.")
    for joint, terms in zip(("arm", "pendulum"), model.runout, strict=True):
        if (size := math.degrees(math.hypot(*terms))) > 0.5:
            notes.append(
                f"The {joint}'s sensor is off by up to about {size:.1f}° once a turn, as with a magnet that is not "
                "centred. The fit allows for that, and a controller does not."
            )
    if not any(log.peak for log in logs):
        notes.append(f"The arm and the drive keep the start rig's values. {RECORD_NEXT}.")
    if of_one_size(logs) and not isinstance(rig.motor, Stepper):
        notes.append(
            "The commands are all of one size, so a dead zone cannot be told from a weaker motor. The motor's values "
            f"hold only if the dead zone is {rig.hardware.dead_zone:g} {unit}; log steps of several sizes."
        )
    old, new = Plant.of(start), Plant.of(rig)
    gain = new.torque_per_unit / new.A / (old.torque_per_unit / old.A)
    if not (0.55 < gain < 1.8 or isinstance(rig.motor, Stepper)) and any(log.peak for log in logs):
        notes.append(
            f"1 {unit} accelerates the arm {gain:.2g} times as much as in the start rig. A wrong --counts or "
            "--volts-scale would look the same, so check them."
        )
    if not 2 / 3 < rig.arm.length / start.arm.length < 1.5:
        notes.append(
            f"The arm came out {rig.arm.length:.3g} m long. Measure it: a wrong clock, or encoders that differ, "
            "would look the same."
        )
    try:
        check_motor(rig)
    except InputError as error:
        notes.append(f"evolve will refuse {error}.")
    return notes
