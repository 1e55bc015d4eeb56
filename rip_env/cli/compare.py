"""`rip-env compare`."""

from pathlib import Path
from typing import Annotated

import typer

from neuro.io.options import OverwriteOption
from rip_env.cli import options


def compare(
    controllers: Annotated[
        list[str] | None, typer.Argument(metavar="[CONTROLLER]...", help=options.CONTROLLER_HELP)
    ] = None,
    rig: options.RigOption = None,
    start: options.StartOption = "swing-up",
    seed: options.SeedOption = 0,
    push: options.PushOption = None,
    push_at: options.PushAtOption = None,
    target: options.TargetOption = None,
    target_at: options.TargetAtOption = None,
    until: options.UntilOption = None,
    baselines: Annotated[bool, typer.Option(help="Add EnergySwingUp and LQR, designed for the rig.")] = True,
    hardware: options.HardwareOption = False,
    uncertainty: options.UncertaintyOption = None,
    as_json: options.JsonOption = False,
    csv: options.CsvOption = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .png, .svg or .pdf.")] = Path("compare.png"),
    overwrite: OverwriteOption = False,
) -> None:
    """Overlay controllers and the baselines, with their figures. The rig defaults to the first controller's."""
    import rip_env
    from neuro.io.console import command, say
    from neuro.io.outputs import write_csv
    from neuro.io.plots import save_figure
    from rip_env.cli.arguments import (
        check_outputs,
        load_several,
        parse_push,
        parse_start,
        parse_target,
        trial_realism,
    )
    from rip_env.cli.tables import print_json, print_parts
    from rip_env.evaluation.trajectory import stack

    with command():
        check_outputs(out, csv, overwrite)
        scenario, names = parse_start(start or "swing-up"), controllers or []
        loaded, shared, uncertainty = load_several(names, rig, uncertainty)
        result = rip_env.compare(
            loaded,
            shared,
            scenario,
            seed=seed,
            push=parse_push(push, push_at),
            realism=trial_realism(hardware, uncertainty),
            uncertainty=uncertainty,
            baselines=baselines,
            **parse_target(target, target_at),
        )
        save_figure(result.plot(until=until), out, overwrite)
        if csv:
            write_csv(csv, stack(result.runs, "controller"), overwrite)
        if as_json:
            print_json(result.to_pandas().to_dict("records"))
        else:
            print_parts(result.describe())
    say(f"Wrote {out}" + (f" and {csv}" if csv else ""))
