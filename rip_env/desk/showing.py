"""A run on a real rig, as the commands show it."""

from typing import Any

from neuro.io.console import on_interrupt, print_table, progress_bar, say, show
from rip_env.desk.devices.recorder import DeviceRecorder
from rip_env.desk.firmware.project import Project
from rip_env.desk.firmware.recorder import Recorder
from rip_env.desk.judging import verdict_on_recording
from rip_env.evaluation.recorded import RunVerdict


def print_wiring(project: Project) -> None:
    print_table(("pin", "goes to"), (), project.wiring)
    for caution in project.cautions:
        show(caution)


def on_board(port: str, run: dict[str, Any]) -> Recorder:
    recorder = Recorder(**run)
    with progress_bar("seconds", None, True) as bar, on_interrupt(lambda *_: setattr(recorder, "interrupted", True)):
        recorder.on_progress = lambda done: bar(
            int(done), f"{recorder.decoder.damaged} damaged lines", recorder.seconds
        )
        recorder.run(port)
    return recorder


def print_run(recorder: Recorder | DeviceRecorder) -> RunVerdict | None:
    """The logger's has no verdict. After Ctrl-C it ends the command."""
    if recorder.rows:
        say(f"Wrote {recorder.out}: {recorder.rows:,} samples in {recorder.elapsed:.1f} s{recorder.losses}.")
    if recorder.late:
        say(f"{len(recorder.late)} ticks were late, by up to {1000 * max(recorder.late):.1f} ms.", "yellow")
    if recorder.problem:
        say(f"{'The run ended early' if recorder.rows else 'Nothing was recorded'}: {recorder.problem}.", "red")
    verdict = verdict_on_recording(recorder)
    for line in verdict.describe() if verdict else ():
        show(line)
    if recorder.interrupted:
        say("Interrupted; the motor was told to stop.")
        raise SystemExit(130)
    return verdict
