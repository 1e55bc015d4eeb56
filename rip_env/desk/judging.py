"""The verdict on a run that has just been recorded, or on its log."""

import numpy as np

from neuro.io.files import PathLike
from rip_env.controllers.traced import TracedController
from rip_env.desk.devices.recorder import DeviceRecorder
from rip_env.desk.firmware.recorder import Recorder
from rip_env.evaluation.recorded import Expectation, RunVerdict
from rip_env.evaluation.trials import own_uncertainty, run_trials
from rip_env.identification.runs import read_run
from rip_env.physics.rig import Rig
from rip_env.simulation.realism import Realism


def verdict_on_recording(recorder: Recorder | DeviceRecorder) -> RunVerdict | None:
    """None for the logger, and if nothing was recorded."""
    if not (recorder.expectation and recorder.rows):
        return None
    time, commands, *angles = np.loadtxt(recorder.out, delimiter=",", skiprows=1, ndmin=2, unpack=True)
    target = (recorder.target or 0.0) if time[-1] >= recorder.target_at else 0.0
    return RunVerdict.of(time, np.array(angles), commands, recorder.expectation, target)


def verdict_on_log(
    path: PathLike, controller: TracedController, rig: Rig, uncertainty: str | None, target: float, notes: list[str]
) -> RunVerdict:
    log = read_run(path, rig, notes)
    realism = Realism.of(rig, uncertainty or own_uncertainty(controller))
    trials = run_trials(controller, rig, realism=realism)
    commands = log.volts[np.searchsorted(log.command_time, log.time + 1e-9) - 1]
    return RunVerdict.of(log.time, log.angles, commands, Expectation.of(rig, trials), target)
