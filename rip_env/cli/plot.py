"""`rip-env plot`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from neuro.io.options import OverwriteOption
from rip_env.cli import options

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rip_env.controllers import Actor

STEP, STEP_AT = 0.5, 4.0  # rad and s, of a step response


class Kind(StrEnum):
    TRAJECTORIES = "trajectories"
    PHASE = "phase"
    RECOVERY = "recovery"
    NETWORK = "network"
    ADAPTATION = "adaptation"
    STEP = "step"
    TOLERANCE = "tolerance"


def plot(
    controller: options.ControllerArgument,
    kind: Annotated[Kind, typer.Option(case_sensitive=False, help="What to draw.")] = Kind.TRAJECTORIES,
    rig: options.RigOption = None,
    start: options.StartOption = None,
    seed: options.SeedOption = 0,
    push: options.PushOption = None,
    push_at: options.PushAtOption = None,
    target: options.TargetOption = None,
    target_at: options.TargetAtOption = None,
    hardware: options.HardwareOption = False,
    uncertainty: options.UncertaintyOption = None,
    until: options.UntilOption = None,
    generation: options.GenerationOption = None,
    csv: options.CsvOption = None,
    log: Annotated[
        Path | None, typer.Option(metavar="LOG.csv", help="A run from rip-env record, to lay over its simulation.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .png, .svg or .pdf; KIND.png if left out.")
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Draw what a controller does, from all four scenarios unless --start is given."""
    import rip_env
    from neuro.io.console import command, say, show
    from neuro.io.outputs import write_csv
    from neuro.io.plots import save_figure
    from rip_env.cli.arguments import (
        check_outputs,
        load_controller,
        parse_push,
        parse_start,
        parse_target,
        trial_realism,
    )
    from rip_env.cli.tables import print_parts
    from rip_env.evaluation.cells import runs_table
    from rip_env.evaluation.trajectory import stack
    from rip_env.evaluation.trials import own_uncertainty
    from rip_env.plots.step import step_figures
    from rip_env.simulation.scenarios import SCENARIOS

    with command():
        out = out or Path("recorded.png" if log else f"{kind}.png")
        check_outputs(out, csv, overwrite)
        if log:
            if kind is not Kind.TRAJECTORIES or start or hardware or uncertainty or csv or parse_push(push, push_at):
                raise rip_env.InputError("--log sets the run; leave out --kind, --start, --push, --hardware and --csv")
            actor = load_controller(controller, rig, generation)
            save_figure(_recorded(log, actor, rig, until, parse_target(target, target_at)), out, overwrite)
            return say(f"Wrote {out}")
        if kind is Kind.STEP:
            start = start or "swing-up"
            target, target_at = STEP if target is None else target, STEP_AT if target_at is None else target_at
        starts, tap = [parse_start(start)] if start else list(SCENARIOS), parse_push(push, push_at)
        aim = parse_target(target, target_at)
        has_no_run = kind in (Kind.RECOVERY, Kind.NETWORK, Kind.ADAPTATION, Kind.TOLERANCE)
        if has_no_run and (start or tap or hardware or target is not None):
            raise rip_env.InputError(
                f"the {kind} plot shows no single run; leave out --start, --push, --target and --hardware"
            )
        if uncertainty and not (hardware or kind is Kind.TOLERANCE):
            raise rip_env.InputError("--uncertainty needs --hardware, or --kind tolerance")
        if kind not in (Kind.TRAJECTORIES, Kind.STEP) and until is not None:
            raise rip_env.InputError(f"the {kind} plot has no time axis to set; leave out --until")
        loaded = load_controller(controller, rig, generation, uncertainty)
        realism = trial_realism(hardware, uncertainty or own_uncertainty(loaded))
        runs = [rip_env.simulate(loaded, rig, each, seed=seed, push=tap, realism=realism, **aim) for each in starts]
        draw = {
            Kind.TRAJECTORIES: lambda: rip_env.plots.plot_trajectories(runs, until=until),
            Kind.PHASE: lambda: rip_env.plots.plot_phase(runs),
            Kind.RECOVERY: lambda: rip_env.plots.plot_recovery(loaded, rig),
            Kind.NETWORK: lambda: rip_env.plots.plot_network(loaded),
            Kind.ADAPTATION: lambda: rip_env.plots.plot_adaptation(loaded, rig),
            Kind.STEP: lambda: rip_env.plots.plot_step(runs[0], until=until),
            Kind.TOLERANCE: lambda: _tolerance(loaded, rig, uncertainty),
        }
        save_figure(draw[kind](), out, overwrite)
        if hardware:
            print_parts(runs_table({run.name: run for run in runs}, "scenario"))
        if kind is Kind.STEP:
            show(f"The arm's step: {step_figures(runs[0])}")
        if csv:
            write_csv(csv, stack({run.name: run for run in runs}, "scenario"), overwrite)
    say(f"Wrote {out}" + (f" and {csv}" if csv else ""))


def _tolerance(actor: "Actor", rig: str | None, uncertainty: str | None) -> "Figure":
    from rip_env.cli.tables import print_tolerance
    from rip_env.evaluation.tolerance import Tolerance
    from rip_env.plots.tolerance import draw_tolerance

    print_tolerance(tolerance := Tolerance.of(actor, rig, uncertainty))
    return draw_tolerance(tolerance)


def _recorded(path: Path, actor: "Actor", rig: str | None, until: float | None, aim: dict[str, Any]) -> "Figure":
    from neuro.io.console import say
    from rip_env.evaluation.trajectory import rig_for
    from rip_env.identification.runs import read_run
    from rip_env.plots.recorded import plot_recorded, simulate_like

    notes: list[str] = []
    log = read_run(path, own := rig_for(actor, rig), notes)
    for note in notes:
        say(note, "yellow")
    return plot_recorded(log, simulate_like(log, actor, own, **aim), until)
