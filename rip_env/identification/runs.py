"""Reading the log of a controller's run."""

import dataclasses

import numpy as np

from neuro.errors import InputError
from neuro.io.files import PathLike
from rip_env.identification.logs import Log, read_logs
from rip_env.identification.options import check_options
from rip_env.physics.rig import Rig

_FASTEST = 200.0  # rad/s; a log that seems faster is in another unit


def read_run(path: PathLike, rig: Rig, notes: list[str]) -> Log:
    """As `record` writes it. It need not fit the equations, since a failed run is the one to look at."""
    log = read_logs([path], rig, check_options({}), notes, share=0.1)[-1]
    angles = np.unwrap(log.angles)
    if (
        np.quantile(np.abs(np.diff(log.angles)), 0.95) > min(_FASTEST * log.period, 1.5)
        or log.peak > 1.01 * rig.command_limit
    ):
        raise InputError(
            f"{path}: this is not a run of rig {rig.name} in rad and {rig.motor.unit}; give a log from rip-env record"
        )
    if not log.peak:
        raise InputError(f"{path}: it has no commands, so it is no run of a controller; give a log from rip-env record")
    if abs(log.period / rig.period - 1) > 0.05:
        notes.append(f"{path}: its period is {log.period:.3g} s, and that of rig {rig.name} is {rig.period:g} s.")
    return dataclasses.replace(log, angles=angles)
