"""`rip-env record`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rip_env.cli import basics, options

if TYPE_CHECKING:
    from rip_env.desk.devices.recorder import DeviceRecorder


def record(
    out: Annotated[Path, typer.Option(metavar="LOG.csv", help="The log to write.")],
    subject: Annotated[
        str | None, typer.Argument(metavar=f"[{options.SUBJECT}]", help=f"With --device. {options.SUBJECT_HELP}")
    ] = None,
    port: options.PortOption = None,
    device: options.DeviceOption = None,
    card: options.CardOption = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="N", help="If left out, 20 of the logger, or a controller until Ctrl-C.")
    ] = None,
    target: options.TargetOption = None,
    target_at: options.TargetAtOption = None,
    limit: basics.LimitOption = None,
    drive: basics.DriveOption = None,
    arm_limit: basics.ArmLimitOption = None,
    counts: basics.CountsOption = None,
    pendulum_counts: basics.PendulumCountsOption = None,
    steps: basics.StepsOption = None,
    max_speed: basics.MaxSpeedOption = None,
    rig: options.BaselineRigOption = None,
    force: Annotated[bool, typer.Option("--force", help="Run a controller that fails its verdict.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the log, once a run has begun.")] = False,
) -> None:
    """Run the logger or a controller on a board or a device, and write the run as a log. The motor will move."""
    from neuro.errors import InputError
    from neuro.io.console import command, say
    from neuro.io.outputs import check_output
    from rip_env.cli.arguments import parse_target
    from rip_env.desk.showing import on_board, print_run

    with command():
        if bool(port) == bool(device):
            raise InputError("give either --port, for a board with the firmware, or --device")
        known = basics.Basics(limit, drive, arm_limit, counts, pendulum_counts, steps, max_speed)
        if port and (subject or rig or force or card or known.flags):
            raise InputError(
                "a board runs what was uploaded to it; with --port, leave out the run, its rig, --card and --force"
            )
        if out.suffix.lower() != ".csv":
            raise InputError(f"{out}: end the name after --out in .csv")
        if seconds is not None and not 0 < seconds <= 86_400:
            raise InputError(f"--seconds is {seconds:g}; give more than 0, and up to a day")
        if not 0 <= (target_at or 0) < (seconds or 86_400):
            raise InputError(f"--target-at is {target_at:g}; give a time from 0 to the end of the run")
        check_output(out, overwrite)
        run = {"out": out, "seconds": seconds, "on_change": say, **parse_target(target, target_at)}
        recorder = _on_device(device, card, subject, rig, known, force, run) if device else on_board(str(port), run)
    verdict = print_run(recorder)
    if recorder.problem or (verdict and not verdict.held):
        raise typer.Exit(1)


def _on_device(
    name: str,
    card: str | None,
    subject: str | None,
    rig: str | None,
    known: basics.Basics,
    force: bool,
    run: dict[str, Any],
) -> "DeviceRecorder":
    """With no progress bar, whose thread would make the loop late."""
    from neuro.errors import InputError
    from neuro.io.console import say
    from rip_env.cli.arguments import baseline_named, load_subject
    from rip_env.cli.tables import print_export_verdict
    from rip_env.controllers.neural import names_any_rig
    from rip_env.desk.devices.opening import built_in, opener, rig_on_device
    from rip_env.desk.devices.recorder import DeviceRecorder
    from rip_env.desk.devices.supervisor import Supervisor
    from rip_env.physics.unknown import outside_the_family

    if not subject:
        subject, rig = rig or built_in(name), None
    if subject and (baseline_named(subject) or (names_any_rig(subject) and not known.flags)):
        rig = rig or built_in(name)
    if not subject or (baseline_named(subject) and not rig):
        raise InputError(f"--device {name} needs to know its rig; give a run, a rig, or a baseline with --rig")
    loaded = load_subject(subject, rig, None, known, "arm_limit")
    own = rig_on_device(name, loaded, force)
    open_device = opener(name, own, card)
    supervisor = Supervisor(loaded, own, force)
    recorder = DeviceRecorder(supervisor, **run)
    say(f"It will run on rig {own.name}.")
    if supervisor.verdict:
        print_export_verdict(supervisor.verdict)
    for warning in outside_the_family(own):
        say(warning, "yellow")
    recorder.run(open_device)
    return recorder
