"""The `rip-env` command. Each command imports what it needs when it runs, which keeps `--help` quick."""

import typer

from neuro.compiled.collector import collect_seldom
from rip_env.cli.animate import animate
from rip_env.cli.compare import compare
from rip_env.cli.evaluate import evaluate
from rip_env.cli.evolve import evolve
from rip_env.cli.export import export
from rip_env.cli.firmware import firmware
from rip_env.cli.identify import identify
from rip_env.cli.play import play
from rip_env.cli.plot import plot
from rip_env.cli.record import record
from rip_env.cli.report import report
from rip_env.cli.study import study
from rip_env.cli.tune import tune

app = typer.Typer(
    help="Evolve, evaluate and plot controllers for a rotary inverted pendulum.",
    callback=collect_seldom,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for function in (
    evolve,
    evaluate,
    report,
    play,
    plot,
    compare,
    animate,
    identify,
    export,
    firmware,
    record,
    tune,
    study,
):
    app.command()(function)
