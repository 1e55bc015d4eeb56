"""`rip-env tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rip_env.cli import basics, options

if TYPE_CHECKING:
    from rip_env.controllers.neural import Controller
    from rip_env.desk.tune.procedure import Tried
    from rip_env.desk.tune.stations import Station
    from rip_env.physics.rig import Rig
    from rip_env.runs.result import EvolutionResult

_STAND_IN_COUNTS = 4096.0  # until they are measured


def tune(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="For the controller, its rig, its report and the logs.")],
    port: options.PortOption = None,
    board: Annotated[str | None, typer.Option(metavar=options.BOARDS, help="With --port.")] = None,
    device: options.DeviceOption = None,
    card: options.CardOption = None,
    limit: basics.LimitOption = None,
    drive: basics.DriveOption = None,
    arm_limit: basics.ArmLimitOption = None,
    counts: basics.CountsOption = None,
    pendulum_counts: basics.PendulumCountsOption = None,
    steps: basics.StepsOption = None,
    max_speed: basics.MaxSpeedOption = None,
    config: options.PinsOption = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the run and the logs in --out.")] = False,
) -> None:
    """From a wired rig to a controller of its own: record, fit, evolve, and try the result. The motor will move."""
    from neuro.errors import InputError
    from neuro.io.console import command, exit_on_interrupt, messages, say
    from neuro.io.files import locked_folder
    from rip_env.desk.tune import procedure
    from rip_env.desk.tune.stations import BoardStation, DeviceStation
    from rip_env.report.page import write_report

    def interrupted() -> None:
        messages.show_cursor()
        say(f"\nInterrupted. The drive is off, and any logs are in {out}.")

    with command(), exit_on_interrupt(interrupted):
        if bool(port) == bool(device) or bool(port) != bool(board):
            raise InputError("give either --port and --board, for a board, or --device")
        if (port and card) or (device and config):
            raise InputError("--config is for a board, and --card for a QUBE; leave the other one out")
        procedure.check_folder(out, overwrite)
        known = basics.Basics(limit, drive, arm_limit, counts, pendulum_counts, steps, max_speed)
        station: Station = (
            DeviceStation(device, card)
            if device
            else BoardStation(str(port), str(board), out / "firmware", config, overwrite)
        )
        with locked_folder(out):
            tried = procedure.tune(station, _on_this_rig(station, _asked_for(known, device)), out, _evolve)
            _print_choice(tried, out)
            write_report(tried[0].controller, out / procedure.REPORT_FILE, overwrite=True)
            station.leave(tried[0].controller)
    say(f"Wrote {out}. Its {procedure.REPORT_FILE} has the verdict and the margins.")
    if not tried[0].held:
        raise typer.Exit(1)


def _asked_for(known: basics.Basics, device: str | None) -> basics.Basics:
    """With the drive's figures, which no hand can measure. A QUBE's are known."""
    from neuro.errors import InputError
    from neuro.io.console import ask
    from rip_env.desk.devices.opening import built_in
    from rip_env.physics.rig import load_rig

    if model := built_in(device or ""):
        rig = load_rig(model)
        own = basics.Basics(rig.command_limit, None, str(rig.hardware.arm_limit), rig.hardware.encoder_counts)
        return own._replace(**{name: value for name, value in known._asdict().items() if value is not None})
    kind = (known.drive or "voltage").strip().lower()
    units = {"current": "largest current, in A", "stepper": "largest acceleration, in rad/s²"}
    questions = {"limit": f"What is the drive's {units.get(kind, 'supply, in V')}?"}
    if kind == "stepper":
        questions["steps"] = "How many steps make one turn of the arm?"
        questions["max_speed"] = "What is the arm's top speed, in rad/s?"
    for name, question in questions.items():
        if getattr(known, name) is None:
            try:
                known = known._replace(**{name: float(answer := ask(question))})  # type: ignore[arg-type]
            except ValueError:
                raise InputError(f"{answer!r:.60} is no number; give one like 12 or 0.5, without its unit") from None
    return known


def _on_this_rig(station: "Station", known: basics.Basics) -> "Controller":
    """any-rig, with the counts and the stops that are given or else measured."""
    from neuro.io.console import ask
    from rip_env.controllers.neural import ANY_RIG, Controller
    from rip_env.desk.tune.measuring import Measured, measured

    general = Controller.load(ANY_RIG)
    needs_counts, needs_stops = station.reads_counts and not known.counts, known.arm_limit is None
    if not (needs_counts or needs_stops):
        return general.on(known.rig())
    rig = known._replace(counts=known.counts or _STAND_IN_COUNTS).rig()
    given = Measured(known.counts if station.reads_counts else None, known.pendulum_counts, rig.hardware.arm_limit)
    with station.by_hand(general.on(rig)) as read:
        found = measured(read, given, needs_counts, needs_stops)
    if not station.reads_counts:  # a board asks before each run
        ask("Centre the arm, let the pendulum hang, stand clear, and press Enter. The motor will move.")
    counts = found.arm_counts or known.counts
    known = known._replace(counts=counts, pendulum_counts=found.pendulum_counts, arm_limit=str(found.arm_limit))
    return general.on(known.rig())


def _evolve(rig: "Rig", folder: Path) -> "EvolutionResult":
    import rip_env
    from rip_env.cli.progress import training_progress

    with training_progress(folder) as progress:
        return rip_env.evolve_controller(rig, out=folder, overwrite=True, callback=progress)


def _print_choice(tried: list["Tried"], folder: Path) -> None:
    from neuro.io.console import print_table, show
    from rip_env.evaluation.cells import yes_no

    rows = [
        [each.name, yes_no(each.held), f"{run.cost:.2f}", f"{run.rms:.2f}", f"{run.peak_arm:.2f}"]
        for each in tried
        if (run := each.verdict)
    ]
    unit = tried[0].controller.rig.motor.unit
    print_table(["on the rig"], ["held", "cost", f"final RMS ({unit})", "arm's peak (rad)"], rows)
    reason = "did best on the rig" if tried[0].held else "came nearest, though NO RUN WAS HELD"
    show(f"Kept {tried[0].name}, which {reason}, as {folder / 'controller.json'}.")
