"""`rip-env identify`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from neuro.io.options import DecimalOption, EncodingOption, HeaderRowOption, OverwriteOption, SheetOption
from rip_env.cli import basics

if TYPE_CHECKING:
    from rip_env.identification.result import Identification


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def identify(
    logs: Annotated[list[Path], typer.Argument(metavar="LOG...", help="CSV, TSV, xlsx or .mat, gzipped or not.")],
    out: Annotated[Path, _option("RIG.toml", "Where to write the fitted rig.")],
    rig: Annotated[str | None, _option("NAME|FILE", "A rig to start from: a built-in name or a TOML file.")] = None,
    limit: basics.LimitOption = None,
    drive: basics.DriveOption = None,
    arm_limit: basics.ArmLimitOption = None,
    steps: basics.StepsOption = None,
    max_speed: basics.MaxSpeedOption = None,
    plot: Annotated[Path | None, _option("FILE", "A .png, .svg or .pdf; RIG.png if left out.")] = None,
    time: Annotated[str, _option("COL", "The column of times.")] = "time",
    command: Annotated[
        str | None, _option("COL", "The column of commands, if not 'volts' or 'command'; none for a free swing.")
    ] = None,
    volts: Annotated[str | None, _option("COL", "The same as --command.")] = None,
    arm: Annotated[str, _option("COL", "The column of arm angles.")] = "arm",
    pendulum: Annotated[str, _option("COL", "The column of pendulum angles.")] = "pendulum",
    time_unit: Annotated[str | None, _option("s|ms|us|ns", "Found if left out.")] = None,
    angle_unit: Annotated[str | None, _option("rad|deg|counts", "Found if left out.")] = None,
    counts: Annotated[float | None, _option("N", "Encoder counts a turn; the rig's if left out.")] = None,
    pendulum_counts: Annotated[float | None, _option("N", "The pendulum's, where they differ.")] = None,
    volts_scale: Annotated[float | None, _option("VOLTS", "V, A or rad/s² in a unit of the column.")] = None,
    arm_sign: Annotated[str | None, _option("normal|reversed", "Found if left out.")] = None,
    pendulum_sign: Annotated[str | None, _option("normal|reversed", "Found if left out.")] = None,
    pendulum_zero: Annotated[
        str | None, _option("upright|hanging|N", "Where it reads 0, or its reading at upright. Found if left out.")
    ] = None,
    skip: Annotated[float, _option("SECONDS", "Leave out the start of each log.")] = 0.0,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    header_row: HeaderRowOption = None,
    decimal: DecimalOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Fit a rig to logs of time, the command and the two angles."""
    import rip_env
    from neuro.io import console
    from neuro.io.console import exit_on_interrupt, say
    from neuro.io.plots import save_figure

    with console.command():
        known = basics.Basics(limit, drive, arm_limit, steps=steps, max_speed=max_speed)
        if rig and known.flags:
            raise rip_env.InputError(f"{rig} says what {known.flags[0]} would; leave one of them out")
        start = rig or known.rig()
        plot = _check_outputs(out, plot, [*logs, *([Path(rig)] if rig else [])], overwrite)
        with exit_on_interrupt(lambda: say("Interrupted; nothing was written.")):
            result = rip_env.identify(
                logs,
                start,
                name=out.stem.encode(errors="replace").decode()[:200],
                time=time,
                volts=volts,
                command=command,
                arm=arm,
                pendulum=pendulum,
                time_unit=time_unit,
                angle_unit=angle_unit,
                counts=counts,
                pendulum_counts=pendulum_counts,
                volts_scale=volts_scale,
                arm_sign=arm_sign,
                pendulum_sign=pendulum_sign,
                pendulum_zero=pendulum_zero,
                skip=skip,
                encoding=encoding or "utf-8",
                sheet=sheet,
                header_row=header_row,
                decimal=decimal,
            )
        for note in result.notes:
            say(note, "yellow")
        result.save(out, overwrite=overwrite)
        if plot:
            save_figure(result.plot(), plot, overwrite)
        else:
            say(f"Drew no picture, since {out.with_suffix('.png')} is yours; name another with --plot.", "yellow")
        _report(result)
    say(f"Wrote {out}" + (f" and {plot}" if plot else ""))


def _check_outputs(out: Path, plot: Path | None, inputs: list[Path], overwrite: bool) -> Path | None:
    """Before any work. Returns the picture's path, or None if its usual name is taken by a file of the user's."""
    from neuro.errors import InputError
    from neuro.io.outputs import check_output, is_replaceable
    from neuro.io.plots import picture_format

    check_output(out, overwrite, *inputs)
    if out.suffix.lower() != ".toml":
        raise InputError(f"{out}: --out takes a rig file's name; end it in .toml")
    if not plot:
        return usual if is_replaceable(usual := out.with_suffix(".png")) else None
    picture_format(plot)
    check_output(plot, overwrite, *inputs)
    return plot


def _report(result: "Identification") -> None:
    from neuro.io.console import print_table, show
    from rip_env.identification.model import BACKLASH, DEAD_ZONE, DELAY, value_of
    from rip_env.identification.result import verdicts

    motor, rows = result.rig.motor, []
    units = {DELAY: " (s)", BACKLASH: " (rad)", DEAD_ZONE: f" ({motor.unit})"}
    for key, verdict in verdicts(result).items():
        values = (f"{value_of(rig, key):.5g}" for rig in (result.start, result.rig))
        error = f"{result.errors[key]:.2g}" if key in result.errors else ""
        rows.append((key + units.get(key, ""), verdict, *values, error))
    print_table(("parameter", ""), ("start", "result", "standard error"), rows)
    show("\nRMS error 0.1 s ahead, on held-out windows:")
    errors = {"before": result.error_before, "after": result.error_after}
    rows = [(when, *(f"{1000 * error:.1f}" for error in pair)) for when, pair in errors.items()]
    print_table(("",), ("arm (mrad)", "pendulum (mrad)"), rows)
    delay = f"{1000 * result.delay:.1f} ms" if result.delay else "none shows"
    show(f"\nDelay from the logged {motor.quantity} to the motor: {delay}")
    if DELAY in result.undetermined:
        show("The rig keeps the start's delay.")
    else:
        show("If the log stamps a command when it is sent, add the time since the sensors were read to hardware.delay.")
    for conventions, (zero, spread) in zip(result.conventions, result.zeros, strict=True):
        show(f"Conventions of {conventions.source}: {conventions.flags()}")
        if not math.isnan(zero):
            show(f"With those, the pendulum reads {zero:.5f} ± {spread:.2g} rad at upright; no rig file holds that.")
    show(
        "Controllers take radians, 0 upright, and normal signs: "
        f"at upright, a positive {motor.quantity} increases both angles."
    )
