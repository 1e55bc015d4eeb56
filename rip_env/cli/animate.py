"""`rip-env animate`."""

from pathlib import Path
from typing import Annotated

import typer

from neuro.io.options import OverwriteOption
from rip_env.cli import options


def animate(
    controller: options.ControllerArgument,
    rig: options.RigOption = None,
    start: options.StartOption = "swing-up",
    seed: options.SeedOption = 0,
    push: options.PushOption = None,
    push_at: options.PushAtOption = None,
    target: options.TargetOption = None,
    target_at: options.TargetAtOption = None,
    until: options.UntilOption = None,
    generation: options.GenerationOption = None,
    speed: Annotated[float, typer.Option(metavar="X", help="1 is real time.")] = 0.5,
    size: Annotated[int, typer.Option(metavar="PIXELS", help="Width and height.")] = 480,
    out: Annotated[Path, typer.Option(metavar="FILE.gif")] = Path("animation.gif"),
    overwrite: OverwriteOption = False,
) -> None:
    """Write a GIF of one run."""
    import rip_env
    from neuro.io.console import command, say
    from rip_env.cli.arguments import load_controller, parse_push, parse_start, parse_target

    with command():
        scenario, loaded = parse_start(start or "swing-up"), load_controller(controller, rig, generation)
        run = rip_env.simulate(
            loaded, rig, scenario, seed=seed, push=parse_push(push, push_at), **parse_target(target, target_at)
        )
        rip_env.plots.animate(run, out, until=until, speed=speed, size=size, overwrite=overwrite)
    say(f"Wrote {out}")
