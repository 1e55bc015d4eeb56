"""`rip-env record`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rip_env.cli import options

if TYPE_CHECKING:
    from rip_env.desk.devices.recorder import DeviceRecorder
    from rip_env.desk.firmware.recorder import Recorder


def record(
    out: Annotated[Path, typer.Option(metavar="LOG.csv", help="The log to write.")],
    subject: Annotated[
        str | None, typer.Argument(metavar=f"[{options.SUBJECT}]", help=f"With --device. {options.SUBJECT_HELP}")
    ] = None,
    port: Annotated[
        str | None, typer.Option("--port", metavar="PORT", help="A board's, like /dev/ttyACM0 or COM3.")
    ] = None,
    device: Annotated[
        str | None,
        typer.Option(metavar="qube-servo-2|qube-servo-3|MODULE:CLASS", help="Run the loop on this computer."),
    ] = None,
    card: Annotated[
        str | None, typer.Option(metavar="ID", help="A QUBE's identifier, if it is not 0, as for one in QLabs.")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="N", help="If left out, 20 of the logger, or a controller until Ctrl-C.")
    ] = None,
    target: options.TargetOption = None,
    target_at: options.TargetAtOption = None,
    rig: options.BaselineRigOption = None,
    force: Annotated[bool, typer.Option("--force", help="Run a controller that fails its verdict.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the log, once a run has begun.")] = False,
) -> None:
    """Run the logger or a controller on a board or a device, and write the run as a log. The motor will move."""
    from neuro.errors import InputError
    from neuro.io.console import command, say
    from neuro.io.outputs import check_output
    from rip_env.cli.arguments import parse_target

    with command():
        if bool(port) == bool(device):
            raise InputError("give either --port, for a board with the firmware, or --device")
        if port and (subject or rig or force or card):
            raise InputError(
                "a board runs what was uploaded to it; with --port, leave out the run, --rig, --card and --force"
            )
        if out.suffix.lower() != ".csv":
            raise InputError(f"{out}: end the name after --out in .csv")
        if seconds is not None and not 0 < seconds <= 86_400:
            raise InputError(f"--seconds is {seconds:g}; give more than 0, and up to a day")
        if not 0 <= (target_at or 0) < (seconds or 86_400):
            raise InputError(f"--target-at is {target_at:g}; give a time from 0 to the end of the run")
        check_output(out, overwrite)
        run = {"out": out, "seconds": seconds, "on_change": say, **parse_target(target, target_at)}
        recorder = _on_device(device, card, subject, rig, force, run) if device else _on_board(str(port), run)
    if recorder.rows:
        say(f"Wrote {out}: {recorder.rows:,} samples in {recorder.elapsed:.1f} s{recorder.losses}.")
    if recorder.late:
        say(f"{len(recorder.late)} ticks were late, by up to {1000 * max(recorder.late):.1f} ms.", "yellow")
    if recorder.problem:
        say(f"{'The run ended early' if recorder.rows else 'Nothing was recorded'}: {recorder.problem}.", "red")
    is_good = _judge(recorder)
    if recorder.interrupted:
        say("Interrupted; the motor was told to stop.")
        raise typer.Exit(130)
    if recorder.problem or not is_good:
        raise typer.Exit(1)


def _judge(recorder: "Recorder | DeviceRecorder") -> bool:
    """Print the verdict on a controller's run. The logger's has none."""
    import numpy as np

    from neuro.io.console import show
    from rip_env.evaluation.recorded import RunVerdict

    if not (recorder.expectation and recorder.rows):
        return True
    time, commands, *angles = np.loadtxt(recorder.out, delimiter=",", skiprows=1, ndmin=2, unpack=True)
    target = (recorder.target or 0.0) if time[-1] >= recorder.target_at else 0.0
    verdict = RunVerdict.of(time, np.array(angles), commands, recorder.expectation, target)
    for line in verdict.describe():
        show(line)
    return verdict.held


def _on_board(port: str, run: dict[str, Any]) -> "Recorder":
    from neuro.io.console import on_interrupt, progress_bar
    from rip_env.desk.firmware.recorder import Recorder

    recorder = Recorder(**run)
    with progress_bar("seconds", None, True) as show, on_interrupt(lambda *_: setattr(recorder, "interrupted", True)):
        recorder.on_progress = lambda done: show(
            int(done), f"{recorder.decoder.damaged} damaged lines", recorder.seconds
        )
        recorder.run(port)
    return recorder


def _on_device(
    name: str, card: str | None, subject: str | None, rig: str | None, force: bool, run: dict[str, Any]
) -> "DeviceRecorder":
    """With no progress bar, whose thread would make the loop late."""
    from neuro.errors import InputError
    from neuro.io.console import say
    from rip_env.cli.arguments import baseline_named, load_subject
    from rip_env.cli.tables import print_export_verdict
    from rip_env.desk.devices.opening import built_in, opener, rig_on_device
    from rip_env.desk.devices.recorder import DeviceRecorder
    from rip_env.desk.devices.supervisor import Supervisor

    if not subject:
        subject, rig = rig or built_in(name), None
    if subject and baseline_named(subject):
        rig = rig or built_in(name)
    if not subject or (baseline_named(subject) and not rig):
        raise InputError(f"--device {name} needs to know its rig; give a run, a rig, or a baseline with --rig")
    loaded = load_subject(subject, rig, None)
    own = rig_on_device(name, loaded, force)
    open_device = opener(name, own, card)
    supervisor = Supervisor(loaded, own, force)
    recorder = DeviceRecorder(supervisor, **run)
    say(f"It will run on rig {own.name}.")
    if supervisor.verdict:
        print_export_verdict(supervisor.verdict)
    recorder.run(open_device)
    return recorder
