"""`rip-env record`."""

from pathlib import Path
from typing import Annotated

import typer

from rip_env.cli.options import TargetAtOption, TargetOption


def record(
    port: Annotated[str, typer.Option("--port", metavar="PORT", help="The board's, like /dev/ttyACM0 or COM3.")],
    out: Annotated[Path, typer.Option(metavar="LOG.csv", help="The log to write.")],
    seconds: Annotated[
        float | None, typer.Option(metavar="N", help="If left out, 20 of the logger, or a controller until Ctrl-C.")
    ] = None,
    target: TargetOption = None,
    target_at: TargetAtOption = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the log, once a run has begun.")] = False,
) -> None:
    """Start the firmware, and write its run as a log. The motor will move."""
    from neuro.errors import InputError
    from neuro.support.console import command, on_interrupt, say
    from neuro.support.files import check_writable
    from neuro.support.progress import progress_bar
    from rip_env.cli.arguments import parse_target
    from rip_env.firmware.recorder import Recorder

    with command():
        if out.suffix.lower() != ".csv":
            raise InputError(f"{out}: end the name after --out in .csv")
        if out.exists() and not overwrite:
            raise InputError(f"{out} exists; choose another --out, or replace it with --overwrite")
        if seconds is not None and not 0 < seconds <= 86_400:
            raise InputError(f"--seconds is {seconds:g}; give more than 0, and up to a day")
        if not 0 <= (target_at or 0) < (seconds or 86_400):
            raise InputError(f"--target-at is {target_at:g}; give a time from 0 to the end of the run")
        check_writable(out)
        recorder = Recorder(out, seconds, **parse_target(target, target_at), on_change=say)
        with (
            progress_bar("seconds", None, True) as show,
            on_interrupt(lambda *_: setattr(recorder, "interrupted", True)),
        ):
            recorder.on_progress = lambda done: show(
                int(done), f"{recorder.decoder.damaged} damaged lines", recorder.seconds
            )
            recorder.run(port)
    if recorder.rows:
        damage = f"{recorder.decoder.damaged} damaged lines, {recorder.lost} samples lost"
        say(f"Wrote {out}: {recorder.rows:,} samples in {recorder.elapsed:.1f} s; {damage}.")
    if recorder.late:
        say(f"The board missed {len(recorder.late)} deadlines, by up to {max(recorder.late) / 1000:.1f} ms.", "yellow")
    if recorder.interrupted:
        say("Interrupted; the board was told to stop the motor.")
        raise typer.Exit(130)
    if recorder.problem:
        say(f"{'The run ended early' if recorder.rows else 'Nothing was recorded'}: {recorder.problem}.", "red")
        raise typer.Exit(1)
